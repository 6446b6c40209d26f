//! Firebase Auth's accounts and tokens.
//!
//! [`Auth`] is one project's state. It knows no socket, file or clock: each call gets what it needs in a [`Context`].

mod accounts;
mod admin;
mod claims;
mod client;
mod custom_token;
mod edit;
mod error;
mod jwt;
mod password;
mod session;
mod user;

use rand::distr::{Alphanumeric, SampleString};

pub use crate::accounts::{Accounts, Identifier};
pub use crate::claims::CustomClaims;
pub use crate::client::{Credentials, SignIn};
pub use crate::edit::{AdminEdit, Change, Edit};
pub use crate::error::Error;
pub use crate::jwt::{MalformedJwt, decode_claims};
pub use crate::password::{PASSWORD_LENGTH, Password};
pub use crate::session::{ID_TOKEN_SECONDS, Tokens};
pub use crate::user::{Identity, PASSWORD_PROVIDER, PHONE_PROVIDER, User};

/// One project's accounts and settings. A clone is a snapshot, and costs the same at any size.
/// A call that fails changes nothing.
#[derive(Debug, Clone, Default)]
pub struct Auth {
    accounts: Accounts,
    pub config: Config,
}

impl Auth {
    pub fn accounts(&self) -> &Accounts {
        &self.accounts
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Config {
    /// Concerns federated sign-in only: two accounts never share the address that a password goes with.
    pub allow_duplicate_emails: bool,
    /// Email enumeration protection: no reply tells a client whether an address has an account.
    pub improved_email_privacy: bool,
}

/// All that a call may learn from outside.
pub struct Context<'a> {
    pub project: &'a str,
    /// Real time, in milliseconds since 1970.
    pub now_millis: i64,
    /// Turns on the production refusals that the official emulator lacks.
    pub strict: bool,
    pub rng: &'a mut dyn rand::Rng,
}

impl Context<'_> {
    /// An id in the form of production's uids.
    pub fn random_id(&mut self) -> String {
        Alphanumeric.sample_string(self.rng, 28)
    }

    fn now_seconds(&self) -> i64 {
        self.now_millis.div_euclid(1000)
    }
}
