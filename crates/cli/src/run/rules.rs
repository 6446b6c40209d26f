//! Handing a database's rules file to the sandbox.

use firebowl_project::{Database, Problem, Reading, Text, UserFile};
use firebowl_sandbox::{RulesFile, RulesStatus, Sandbox};

use super::banner::scope;
use super::reload::Files;
use crate::Failure;
use crate::terminal::{GOOD, Terminal, paint};

/// Rules that are configured but cannot be loaded stop the run, since starting without them would allow everything.
pub(super) fn load(
    database: &Database,
    files: &mut Files,
    sandbox: &Sandbox,
    terminal: &Terminal,
) -> Result<(), Failure> {
    let Some(file) = &database.rules else { return Ok(()) };
    let text = files.read(file, terminal).map_err(|Problem { message, hint }| {
        let hint = format!("{hint}, or correct \"firestore.rules\" in firebase.json");
        Problem::new(format!("cannot load the Firestore rules: {message}"), hint)
    })?;
    sandbox.load_firestore_rules(&database.id, rules_file(file, &text)).map_err(|diagnostics| Failure {
        status: Failure::FINDING,
        text: format!("{} does not compile, so nothing was started\n{diagnostics}", file.name),
    })
}

pub(super) fn reload(database: &str, file: &UserFile, reading: &Reading, sandbox: &Sandbox, terminal: &Terminal) {
    match reading {
        // Either outcome comes back as an event.
        Ok(text) => _ = sandbox.load_firestore_rules(database, rules_file(file, text)),
        Err(Problem { message, hint }) => {
            terminal.error(format!("{message}; keeping the last good rules{}\nhint: {hint}", scope(database)));
        }
    }
}

pub(super) fn print_reload(RulesStatus { scope: name, file, error, .. }: &RulesStatus, terminal: &Terminal) {
    let scope = name.as_deref().map(scope).unwrap_or_default();
    match error {
        None => terminal.styled(paint(GOOD, format!("Reloaded {file}{scope}"))),
        Some(diagnostics) => {
            terminal.error(format!("{file} does not compile; keeping the last good rules{scope}\n{diagnostics}"));
        }
    }
}

fn rules_file(file: &UserFile, text: &Text) -> RulesFile {
    RulesFile { name: file.name.clone(), source: text.content.clone() }
}
