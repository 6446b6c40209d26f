use std::{fmt, io};

/// Bytes that never change, and that are deleted with their last handle.
pub trait Blob: Send + Sync + fmt::Debug {
    /// Exactly `length` bytes. It may block.
    fn read(&self, offset: u64, length: usize) -> io::Result<Vec<u8>>;
}
