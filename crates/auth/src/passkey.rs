//! Passkeys as the official emulator has them: a credential's id stands for it, and no signature is checked.

use crate::session::Session;
use crate::{Auth, Context, Error, Identifier, SignIn, User};

const PROVIDER: &str = "passkey";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Passkey {
    pub credential_id: String,
    pub name: String,
}

impl Auth {
    pub fn enroll_passkey(&mut self, cx: &Context, id_token: &str, passkey: Passkey) -> Result<SignIn, Error> {
        let mut user = User::clone(self.user_of(cx, id_token)?);
        if self.accounts.find(&Identifier::passkey(&passkey.credential_id)).is_some() {
            return Err(Error::PasskeyExists);
        }
        user.passkeys.push(passkey);
        self.issue_tokens(cx, &Session::start(cx, &user, PROVIDER), user)
    }

    pub fn sign_in_with_passkey(&mut self, cx: &Context, credential_id: &str) -> Result<SignIn, Error> {
        let user = self.accounts.find(&Identifier::passkey(credential_id)).ok_or(Error::PasskeyNotFound)?;
        self.sign_in(cx, Session::start(cx, user, PROVIDER), User::clone(user))
    }
}
