//! Which ports a run takes.

use std::collections::HashSet;
use std::net::TcpListener;

use serde_json::json;

use crate::support::{Folder, Run, assert_has, get};

const DEFAULTS: [(&str, u16); 5] =
    [("hosting", 5000), ("ui", 4000), ("hub", 4400), ("firestore", 8080), ("auth", 9099)];

fn occupy() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

#[test]
fn a_default_port_is_used_or_else_moves_with_a_notice() {
    // The port is taken whether or not this succeeds. The others may be in use on a developer's machine.
    let _taken = TcpListener::bind("127.0.0.1:8080");
    let folder = Folder::empty();
    let run = Run::spawn(folder.command(&["dev", "--json"])).ready();
    assert_ne!(run.host("firestore"), "127.0.0.1:8080");
    assert_eq!(get(&run.host("firestore"), "/").status, 200);
    let hosts = DEFAULTS.map(|(name, usual)| (run.host(name), usual));
    let said = run.stop().stderr;
    for (host, usual) in hosts {
        let port = host.strip_prefix("127.0.0.1:").unwrap();
        let notice = said.lines().find(|line| line.starts_with(&format!("Port {usual} is in use")));
        assert!(notice.map_or(port == usual.to_string(), |line| line.ends_with(port)), "{host}: {said}");
    }
}

#[test]
fn configured_ports_are_used_and_are_free_again_at_once() {
    // Below the range from which the system hands out free ports to the other tests.
    let first = 20_000 + (std::process::id() % 1000) as u16 * 10;
    let mut free = (first..).filter(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok());
    let [firestore, auth, app] = [(); 3].map(|()| free.next().unwrap());
    let config = json!({"emulators": {
        "firestore": {"port": firestore}, "auth": {"host": "localhost", "port": auth.to_string()},
        "hosting": {"port": 1}, "ui": {"port": 0}, "hub": {"port": 0},
    }});
    let folder = Folder::with(&[("firebase.json", &config.to_string())]);
    for _ in 0..2 {
        let run = Run::spawn(folder.command(&["dev", "--json", "--port", &app.to_string()])).ready();
        let hosts = ["firestore", "auth", "hosting"].map(|name| run.host(name));
        assert_eq!(hosts, [firestore, auth, app].map(|port| format!("127.0.0.1:{port}")));
        assert_eq!(get(&hosts[0], "/").status, 200);
        run.stop();
    }
}

#[test]
fn a_configured_port_that_is_taken_is_an_error_unless_port_is_0() {
    let (_taken, port) = occupy();
    let folder = Folder::with(&[("firebase.json", &json!({"emulators": {"auth": {"port": port}}}).to_string())]);
    let ended = folder.run(&["dev"]);
    assert_eq!(ended.status, 2);
    assert_has(&ended.stderr, &format!("cannot start auth: port {port} is already in use"));
    assert_has(&ended.stderr, "\"emulators.auth.port\" in firebase.json");
    assert!(!folder.path(".firebowl").exists());
    assert_eq!(get(&folder.dev(&[]).host("auth"), "/").status, 200);

    let ended = Folder::empty().run(&["dev", "--port", &port.to_string()]);
    assert_eq!(ended.status, 2);
    assert_has(&ended.stderr, "change --port");
}

#[test]
fn many_runs_share_one_folder_with_port_0() {
    let folder = Folder::empty();
    let starting: Vec<_> = (0..16).map(|_| Run::spawn(folder.command(&["dev", "--json", "--port", "0"]))).collect();
    let runs: Vec<_> = starting.into_iter().map(Run::ready).collect();
    let hosts: HashSet<_> = runs.iter().flat_map(|run| DEFAULTS.map(|(name, _)| run.host(name))).collect();
    assert_eq!(hosts.len(), runs.len() * DEFAULTS.len());
    for run in runs {
        assert_eq!(get(&run.host("ui"), "/health").json()["instanceId"], run.about["instanceId"]);
        let ended = run.stop();
        assert!(ended.status == 0 && !ended.stderr.contains("warning"), "{}", ended.stderr);
    }
    assert!(!folder.path(".firebowl/serve.json").exists());
}

#[test]
fn a_host_that_is_a_url_is_an_error() {
    let ended = Folder::empty().run(&["dev", "--port", "0", "--host", "http://localhost"]);
    assert_eq!(ended.status, 2);
    assert_has(&ended.stderr, "a host has no scheme, port or path");
}
