//! What a run says as it starts.

use anstyle::Style;
use firebowl_project::{DEFAULT_DATABASE, Database, Emulator, Project};

use super::Mode;
use super::services::{BUILT, Running};
use crate::terminal::{BOLD, CAUTION, DIM, LINK, Terminal, paint};

pub(super) fn print_warnings(project: &Project, terminal: &Terminal) {
    project.warnings.iter().for_each(|warning| terminal.warning(warning));
    let mut asked_for = match &project.settings.only {
        Some(only) => only.emulators.iter().map(|emulator| emulator.name()).collect(),
        None => project.sections.clone(),
    };
    // The log emulator only feeds the official UI.
    asked_for.retain(|name| !matches!(*name, "emulators" | "logging") && BUILT.iter().all(|it| it.name() != *name));
    asked_for.sort_unstable();
    asked_for.dedup();
    if !asked_for.is_empty() {
        terminal.warning(format!("firebowl does not serve {}; starting the rest", asked_for.join(", ")));
    }
}

pub(super) fn print(mode: Mode, project: &Project, running: &Running, terminal: &Terminal) {
    project.assumptions.iter().for_each(|assumption| terminal.note(assumption));
    let version = paint(DIM, env!("CARGO_PKG_VERSION"));
    let strict = if project.settings.strict { " (strict)" } else { "" };
    let title = format!("{} {version}  {}{strict}", paint(BOLD, "firebowl"), paint(Style::new(), &project.id));
    let rules = project.databases.iter().map(|database| (database, rules_line(database, project.databases.len() > 1)));

    if mode == Mode::Exec {
        let services = running.served().filter(|(emulator, _)| !matches!(emulator, Emulator::Ui | Emulator::Hub));
        let list: Vec<_> = services.map(|(emulator, address)| format!("{} {address}", emulator.title())).collect();
        terminal.styled(format!("{title}  {}", paint(DIM, list.join(", "))));
        rules.filter(|(database, _)| database.rules.is_none()).for_each(|(_, line)| terminal.styled(line));
    } else {
        let mut rows = Vec::new();
        for (emulator, address) in running.served() {
            let value = match emulator {
                Emulator::Hosting => format!("{}  {}", paint(LINK, format!("http://{address}")), served_from(project)),
                Emulator::Ui => paint(LINK, running.studio_link()),
                Emulator::Hub => continue,
                _ => address.to_string(),
            };
            rows.push((emulator.title(), value));
        }
        rows.extend(rules.map(|(_, line)| ("Rules", line)));
        let rows: String = rows.iter().map(|(label, value)| format!("  {label:<11}{value}\n")).collect();
        terminal.styled(format!("\n  {title}\n\n{rows}\n  {}\n", paint(DIM, "Ready. Ctrl-C stops.")));
    }
    if running.exposed {
        terminal.warning("other machines can reach this sandbox, and its service ports give anyone admin access");
    }
}

fn served_from(project: &Project) -> String {
    let Some(hosting) = &project.hosting else { return paint(DIM, "no files to serve") };
    match hosting.public.strip_prefix(&project.root) {
        Ok(folder) => paint(DIM, format!("./{}", folder.display())),
        Err(_) => paint(DIM, hosting.public.display()),
    }
}

fn rules_line(database: &Database, several: bool) -> String {
    let mut scope = scope(&database.id);
    if several && scope.is_empty() {
        scope.push_str(" for the default database");
    }
    match &database.rules {
        Some(file) => paint(Style::new(), format!("{}{scope}", file.name)),
        None => paint(CAUTION, format!("No rules are configured{scope}: Firestore access is open to everyone")),
    }
}

/// The words that say which database a message is about. The default one needs none.
pub(super) fn scope(database: &str) -> String {
    if database == DEFAULT_DATABASE { String::new() } else { format!(" for the database {database}") }
}
