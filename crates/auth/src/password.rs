use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::{Context, Digest, Error, Scheme};

/// Production's default policy, in UTF-16 units, as the web SDK counts.
pub const PASSWORD_LENGTH: RangeInclusive<usize> = 6..=4096;

/// Unless it was imported, SHA-256 of a random salt and then the password.
///
/// It is fast on purpose, since test suites sign up users by the thousand. It keeps a password from being read,
/// and would not stand up to guessing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Password {
    /// An imported hash's.
    pub scheme: Option<Arc<Scheme>>,
    pub salt: Vec<u8>,
    pub hash: Vec<u8>,
    pub updated_at_millis: i64,
}

impl Password {
    pub(crate) fn new(cx: &mut Context, clear: &str) -> Result<Self, Error> {
        let length = clear.encode_utf16().count();
        if length < *PASSWORD_LENGTH.start() {
            return Err(Error::WeakPassword);
        }
        if length > *PASSWORD_LENGTH.end() {
            return Err(Error::PasswordTooLong);
        }
        Ok(Self::hashed(cx, clear))
    }

    pub(crate) fn hashed(cx: &mut Context, clear: &str) -> Self {
        let mut salt = vec![0; 16];
        cx.rng.fill_bytes(&mut salt);
        let hash = Digest::Sha256.of(&[&salt, clear.as_bytes()].concat());
        Self { scheme: None, hash, salt, updated_at_millis: cx.now_millis }
    }

    pub(crate) fn matches(&self, clear: &str) -> bool {
        self.scheme.as_deref().unwrap_or(&Scheme::OWN).verify(clear.as_bytes(), &self.salt, &self.hash)
    }
}
