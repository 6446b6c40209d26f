//! Blobs as numbered files in a temporary folder. No file stays open between calls.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::Arc;

use firebowl_sandbox::storage::{BlobStore, Draft};
use firebowl_storage::Blob;
use parking_lot::Mutex;
use tempfile::TempDir;

/// Freeing a file this large takes long enough to be worth another thread.
const HEAVY_FILE: u64 = 16 << 20;

/// The folder is made for the first blob. Dropping this removes it, whoever still holds the store.
#[derive(Default)]
pub struct TemporaryBlobs(Arc<Store>);

#[derive(Default)]
struct Store(Mutex<Folder>);

#[derive(Default)]
struct Folder {
    made: Option<TempDir>,
    files: u64,
    is_closed: bool,
}

#[derive(Debug)]
struct File {
    path: PathBuf,
    size: u64,
}

impl TemporaryBlobs {
    pub fn store(&self) -> Arc<dyn BlobStore> {
        self.0.clone()
    }
}

impl Drop for TemporaryBlobs {
    fn drop(&mut self) {
        *self.0.0.lock() = Folder { is_closed: true, ..Folder::default() };
    }
}

impl BlobStore for Store {
    fn create(&self) -> io::Result<Box<dyn Draft>> {
        let folder = &mut *self.0.lock();
        let made = match &mut folder.made {
            Some(made) => made,
            None if folder.is_closed => return Err(io::Error::other("firebowl is stopping")),
            none => none.insert(private_folder()?),
        };
        folder.files += 1;
        let path = made.path().join(folder.files.to_string());
        fs_err::File::create(&path)?;
        Ok(Box::new(File { path, size: 0 }))
    }
}

fn private_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("firebowl-storage-").tempdir()
}

impl Draft for File {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut file = fs_err::OpenOptions::new().write(true).open(&self.path)?;
        // A failed write may have left bytes past the end.
        file.seek(SeekFrom::Start(self.size))?;
        file.write_all(bytes)?;
        self.size += bytes.len() as u64;
        Ok(())
    }

    fn finish(self: Box<Self>) -> io::Result<Arc<dyn Blob>> {
        Ok(Arc::new(*self))
    }
}

impl Blob for File {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut file = fs_err::File::open(&self.path)?;
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(buffer)
    }
}

impl Drop for File {
    fn drop(&mut self) {
        let path = std::mem::take(&mut self.path);
        // What cannot be removed now goes with the folder.
        let remove = move || _ = fs_err::remove_file(path);
        match tokio::runtime::Handle::try_current() {
            Ok(runtime) if self.size >= HEAVY_FILE => drop(runtime.spawn_blocking(remove)),
            _ => remove(),
        }
    }
}
