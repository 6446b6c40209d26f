use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;

/// Only a test that has already failed waits this long.
pub(super) const PATIENCE: Duration = Duration::from_secs(60);

/// A firebowl process, in a process group of its own.
pub(crate) struct Run {
    child: Child,
    pub(crate) stdout: Stream,
    pub(crate) stderr: Stream,
    /// What `--json` printed.
    pub(crate) about: Value,
}

pub(crate) struct Ended {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    pub(crate) fn spawn(mut command: Command) -> Self {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let mut child = command.spawn().unwrap();
        let (stdout, stderr) = (Stream::of(child.stdout.take().unwrap()), Stream::of(child.stderr.take().unwrap()));
        Self { child, stdout, stderr, about: Value::Null }
    }

    /// For `dev --json`.
    pub(crate) fn ready(mut self) -> Self {
        self.stderr.wait_for("Ready.");
        self.about = serde_json::from_str(&self.stdout.wait_for("instanceId")).unwrap();
        self
    }

    pub(crate) fn host(&self, emulator: &str) -> String {
        self.about["hosts"][emulator].as_str().unwrap().to_owned()
    }

    pub(crate) fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub(crate) fn stop(self) -> Ended {
        self.end_with(Signal::INT)
    }

    pub(crate) fn end_with(self, signal: Signal) -> Ended {
        kill_process(self.pid(), signal).unwrap();
        self.end()
    }

    /// Every descendant inherits the two streams, so this also waits until the last of them is gone.
    pub(crate) fn end(mut self) -> Ended {
        let (stdout, stderr) = (self.stdout.whole(), self.stderr.whole());
        Ended { status: self.child.wait().unwrap().code().unwrap_or(-1), stdout, stderr }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            _ = kill_process_group(self.pid(), Signal::KILL);
            _ = self.child.wait();
        }
    }
}

pub(crate) struct Stream {
    lines: Receiver<String>,
    seen: String,
}

impl Stream {
    fn of(pipe: impl Read + Send + 'static) -> Self {
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || BufReader::new(pipe).lines().try_for_each(|line| sender.send(line.unwrap())));
        Self { lines, seen: String::new() }
    }

    /// The next line that holds `part`.
    pub(crate) fn wait_for(&mut self, part: &str) -> String {
        let found = std::iter::from_fn(|| self.next_line()).find(|line| line.contains(part));
        found.unwrap_or_else(|| panic!("the output ended without {part:?}:\n{}", self.seen))
    }

    fn whole(&mut self) -> String {
        while self.next_line().is_some() {}
        self.seen.clone()
    }

    fn next_line(&mut self) -> Option<String> {
        match self.lines.recv_timeout(PATIENCE) {
            Ok(line) => {
                self.seen.extend([&line, "\n"]);
                Some(line)
            }
            Err(RecvTimeoutError::Disconnected) => None,
            Err(RecvTimeoutError::Timeout) => panic!("the output stalled after:\n{}", self.seen),
        }
    }
}
