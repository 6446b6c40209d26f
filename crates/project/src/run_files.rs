//! The files in `.firebowl/` that tell other programs about a running `dev`.
//!
//! Each run keeps its description in `runs/INSTANCE.json` and holds a lock on it, which the system releases on any
//! death. `serve.json` is a copy of the newest live run's.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// A run's claim on `serve.json`. Dropping it hands the file to another live run, or removes it.
pub struct ServeFile {
    folder: PathBuf,
    own: PathBuf,
    contents: String,
    _alive: File,
}

impl ServeFile {
    pub fn publish(root: &Path, instance_id: &str, contents: String) -> io::Result<Self> {
        let folder = state_folder(root)?;
        fs_err::create_dir_all(folder.join("runs"))?;
        let _turn = take_turn(&folder)?;
        let own = folder.join(format!("runs/{instance_id}.json"));
        write_atomically(&own, &contents)?;
        let alive = File::open(&own)?;
        // Where the file system has no locks, the run still serves; it just cannot inherit the file.
        _ = alive.try_lock_shared();
        write_atomically(&folder.join("serve.json"), &contents)?;
        Ok(Self { folder, own, contents, _alive: alive })
    }

    fn withdraw(&self) -> io::Result<()> {
        let _turn = take_turn(&self.folder)?;
        _ = fs_err::remove_file(&self.own);
        let heir = newest_live_run(&self.folder.join("runs"));
        let serve = self.folder.join("serve.json");
        if fs_err::read_to_string(&serve)? != self.contents {
            return Ok(());
        }
        match heir {
            Some(run) => write_atomically(&serve, &fs_err::read_to_string(run)?),
            None => fs_err::remove_file(serve),
        }
    }
}

impl Drop for ServeFile {
    fn drop(&mut self) {
        // A file left behind is harmless: clients check it against `/health`.
        _ = self.withdraw();
    }
}

/// Makes `.firebowl/`, which ignores itself in git.
fn state_folder(root: &Path) -> io::Result<PathBuf> {
    let folder = root.join(".firebowl");
    fs_err::create_dir_all(&folder)?;
    if !folder.join(".gitignore").exists() {
        fs_err::write(folder.join(".gitignore"), "*\n")?;
    }
    Ok(folder)
}

/// Runs that start or stop together change the files one at a time.
fn take_turn(folder: &Path) -> io::Result<File> {
    let file = fs_err::OpenOptions::new().create(true).append(true).open(folder.join("serve.lock"))?.into_file();
    _ = file.lock();
    Ok(file)
}

/// Also clears away the files of runs that were killed.
fn newest_live_run(runs: &Path) -> Option<PathBuf> {
    let live = std::fs::read_dir(runs).ok()?.flatten().filter_map(|entry| {
        if let Err(TryLockError::WouldBlock) = File::open(entry.path()).ok()?.try_lock() {
            return Some((entry.metadata().ok()?.modified().ok()?, entry.path()));
        }
        _ = fs_err::remove_file(entry.path());
        None
    });
    live.max().map(|(_, path)| path)
}

/// Replaces `path` in one step with a file that only its owner can read.
pub fn write_atomically(path: &Path, contents: &str) -> io::Result<()> {
    let draft = path.with_extension(format!("{}.tmp", std::process::id()));
    _ = std::fs::remove_file(&draft);
    let mut options = OpenOptions::new();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let written = fs_err::OpenOptions::from_options(options).open(&draft)?.write_all(contents.as_bytes());
    written.and_then(|()| fs_err::rename(&draft, path)).inspect_err(|_| _ = std::fs::remove_file(&draft))
}
