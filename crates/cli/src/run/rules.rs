//! Loading the folder's rules, and loading them again on each save.

use std::sync::Arc;

use firebowl_project::{Change, DEFAULT_DATABASE, Emulator, Project, Text, UserFile};
use firebowl_sandbox::{RulesFile, RulesStatus, Sandbox};

use crate::Failure;
use crate::terminal::{GOOD, Terminal, paint};

/// Gives each file that was read, with the text that is in force.
pub(super) fn load(
    project: &Project,
    sandbox: &Sandbox,
    terminal: &Terminal,
) -> Result<Vec<(UserFile, Text)>, Failure> {
    let mut loaded: Vec<(UserFile, Text)> = Vec::new();
    for database in project.databases.iter().filter(|_| project.selects(Emulator::Firestore)) {
        let Some(file) = &database.rules else { continue };
        let text = file.read().map_err(|mut problem| {
            problem.message = format!("cannot load the Firestore rules: {}", problem.message);
            problem.hint.push_str(", or correct \"firestore.rules\" in firebase.json");
            problem
        })?;
        sandbox.load_firestore_rules(&database.id, rules_file(file, &text)).map_err(|diagnostics| Failure {
            status: Failure::FINDING,
            text: format!("{} does not compile, so nothing was started\n{diagnostics}", file.name),
        })?;
        if loaded.iter().all(|(earlier, _)| earlier != file) {
            text.warning.iter().for_each(|warning| terminal.warning(warning));
            loaded.push((file.clone(), text));
        }
    }
    Ok(loaded)
}

pub(super) fn watch(project: &Project, mut files: Vec<(UserFile, Text)>, sandbox: Arc<Sandbox>, terminal: Terminal) {
    let (config, databases) = (project.config.clone(), project.databases.clone());
    files.extend(config.clone().and_then(|file| Some((file.clone(), file.read().ok()?))));
    firebowl_project::watch(&project.root, files, move |change| match change {
        Change::Saved(file, _) | Change::Unreadable(file, _) if Some(file) == config.as_ref() => {
            terminal.note(format!("{} changed. Restart firebowl to apply it.", file.name));
        }
        Change::Saved(file, text) => {
            text.warning.iter().for_each(|warning| terminal.warning(warning));
            for database in databases.iter().filter(|database| database.rules.as_ref() == Some(file)) {
                // Either outcome comes back as an event.
                _ = sandbox.load_firestore_rules(&database.id, rules_file(file, text));
            }
        }
        Change::Unreadable(_, problem) => {
            terminal.error(format!("{}; keeping the last good rules\nhint: {}", problem.message, problem.hint));
        }
        Change::WatchFailed(problem) => terminal.warning(problem),
    });
}

pub(super) fn print_reload(RulesStatus { database, file, error, .. }: &RulesStatus, terminal: &Terminal) {
    let scope = if database == DEFAULT_DATABASE { String::new() } else { format!(" for the database {database}") };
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
