//! Resumable uploads in progress. A session is locked only for one write, so a stalled request holds up no retry.

use std::collections::HashMap;
use std::sync::Arc;

use firebowl_sandbox::storage::{Upload, new_token};
use firebowl_storage::{Code, Content, Error, Result};
use parking_lot::Mutex;
use serde_json::Value;

use super::upload::Plan;

const HOUR: i64 = 3_600_000_000;
/// As in production.
const LIFETIME: i64 = 7 * 24 * HOUR;

#[derive(Default)]
pub(super) struct Sessions(Mutex<Table>);

#[derive(Default)]
struct Table {
    by_id: HashMap<String, Arc<Session>>,
    /// Old sessions go when the table has doubled, so that no timer is needed.
    sweep_at: usize,
}

pub(super) struct Session {
    pub(super) plan: Plan,
    /// The size that the client announced at the start.
    pub(super) total: Option<u64>,
    started: i64,
    pub(super) state: Arc<tokio::sync::Mutex<State>>,
}

pub(super) enum State {
    Active(Box<Upload>),
    /// The answer is kept for a client that missed it. It does not keep the object's bytes alive.
    Ended {
        size: u64,
        outcome: Result<Value>,
    },
    Cancelled,
}

impl Sessions {
    /// Gives the session's id, which is all that a client needs to go on.
    pub(super) fn start(&self, plan: Plan, total: Option<u64>, upload: Upload, now: i64) -> String {
        let (id, state) = (new_token(), Arc::new(State::Active(Box::new(upload)).into()));
        let mut table = self.0.lock();
        if table.by_id.len() >= table.sweep_at {
            table.by_id.retain(|_, session| !session.is_stale(now));
            table.sweep_at = table.by_id.len() * 2;
        }
        table.by_id.insert(id.clone(), Arc::new(Session { plan, total, started: now, state }));
        id
    }

    pub(super) fn find(&self, id: &str) -> Result<Arc<Session>> {
        let unknown = || Error::new(Code::NotFound, "No upload has this upload_id. Start the upload again.");
        self.0.lock().by_id.get(id).cloned().ok_or_else(unknown)
    }

    pub(super) fn clear(&self) {
        *self.0.lock() = Table::default();
    }
}

impl Session {
    fn is_stale(&self, now: i64) -> bool {
        let is_over = self.state.try_lock().is_ok_and(|state| !matches!(*state, State::Active(_)));
        now - self.started > if is_over { HOUR } else { LIFETIME }
    }
}

impl State {
    pub(super) fn size(&self) -> u64 {
        match self {
            Self::Active(upload) => upload.size(),
            Self::Ended { size, .. } => *size,
            Self::Cancelled => 0,
        }
    }

    /// Bytes that have arrived before are skipped, as are any after the end. It may block.
    pub(super) fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        let Self::Active(upload) = self else { return Ok(()) };
        let size = upload.size();
        let known = size.checked_sub(offset).ok_or_else(|| {
            Error::invalid(format!("The chunk starts at byte {offset}, but only {size} have arrived. Resume there."))
        })?;
        upload.append(bytes.get(known as usize..).unwrap_or_default())
    }

    /// The content of an active upload, which is then cancelled until it is given its outcome. It may block.
    pub(super) fn take(&mut self) -> Result<Option<Content>> {
        match std::mem::replace(self, Self::Cancelled) {
            Self::Active(upload) => upload.finish().map(Some),
            other => {
                *self = other;
                Ok(None)
            }
        }
    }
}
