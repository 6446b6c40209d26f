//! Per-user folders.

use std::env;
use std::path::PathBuf;

/// Where per-user files live: `$FIREBOWL_HOME`, else `firebowl` in the platform's data folder. It may not exist yet.
pub fn home() -> PathBuf {
    let data = || {
        if cfg!(windows) {
            variable("LOCALAPPDATA")
        } else if cfg!(target_os = "macos") {
            Some(env::home_dir()?.join("Library/Application Support"))
        } else {
            variable("XDG_DATA_HOME").or_else(|| Some(env::home_dir()?.join(".local/share")))
        }
    };
    variable("FIREBOWL_HOME").unwrap_or_else(|| data().unwrap_or_else(env::temp_dir).join("firebowl"))
}

/// The file in which `firebase use` records its choice.
pub fn firebase_cli_config() -> Option<PathBuf> {
    let config = variable("XDG_CONFIG_HOME").or_else(|| Some(env::home_dir()?.join(".config")))?;
    Some(config.join("configstore/firebase-tools.json"))
}

fn variable(name: &str) -> Option<PathBuf> {
    std::path::absolute(env::var_os(name)?).ok()
}
