use std::ops::RangeInclusive;

use sha2::{Digest, Sha256};

use crate::{Context, Error};

/// Production's default policy, in UTF-16 units, as the web SDK counts.
pub const PASSWORD_LENGTH: RangeInclusive<usize> = 6..=4096;

/// SHA-256 of a random salt and then the password.
///
/// It is fast on purpose, since test suites sign up users by the thousand. It keeps a password from being read,
/// and would not stand up to guessing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Password {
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
        let mut salt = vec![0; 16];
        cx.rng.fill_bytes(&mut salt);
        Ok(Self { hash: hash(&salt, clear), salt, updated_at_millis: cx.now_millis })
    }

    pub(crate) fn matches(&self, clear: &str) -> bool {
        self.hash == hash(&self.salt, clear)
    }
}

fn hash(salt: &[u8], clear: &str) -> Vec<u8> {
    Sha256::new().chain_update(salt).chain_update(clear).finalize().to_vec()
}
