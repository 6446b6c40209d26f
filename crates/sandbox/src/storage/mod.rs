//! Cloud Storage in the sandbox.

mod blobs;

pub use self::blobs::{BlobStore, Draft, MemoryBlobs};
use crate::{Event, RulesError, RulesFile, RulesService, Sandbox};

impl Sandbox {
    /// Sets the folder's rules for one bucket, or with `None` for every bucket that has none of its own.
    /// Broken rules leave the last good ones in force. Either outcome is also an [`Event::Rules`].
    pub fn load_storage_rules(&self, bucket: Option<&str>, file: RulesFile) -> Result<(), RulesError> {
        let (status, outcome) = self.shared.rules.load(RulesService::Storage, bucket, file);
        self.shared.events.emit(&Event::Rules(status));
        outcome
    }
}
