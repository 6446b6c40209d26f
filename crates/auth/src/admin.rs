//! What a caller with admin access may do.

use std::sync::Arc;

use crate::{Accounts, AdminEdit, Auth, Context, Error, Identifier, User};

const MAX_BATCH: usize = 1000;

impl Auth {
    /// Without a uid, the user gets a random one.
    pub fn create_user(&mut self, cx: &mut Context, uid: Option<&str>, edit: &AdminEdit) -> Result<Arc<User>, Error> {
        let mut user = self.new_user(cx, uid)?;
        edit.apply(cx, &mut user)?;
        // An account without a password starts with nothing revoked, so that mock tokens from 1970 can name it.
        if user.password.is_none() {
            user.valid_since_seconds = edit.valid_since_seconds;
        }
        self.accounts.put(user)
    }

    pub fn update_user(&mut self, cx: &mut Context, uid: &str, edit: &AdminEdit) -> Result<Arc<User>, Error> {
        let mut user = User::clone(self.accounts.get(uid).ok_or(Error::UserNotFound)?);
        edit.apply(cx, &mut user)?;
        self.accounts.put(user)
    }

    pub fn delete_user(&mut self, uid: &str) -> Result<Arc<User>, Error> {
        self.accounts.remove(uid).ok_or(Error::UserNotFound)
    }

    /// Deletes the users that are disabled, or all with `force`, and passes over unknown uids.
    /// Returns the position of each user that stays, with the reason.
    pub fn delete_users(&mut self, uids: &[&str], force: bool) -> Result<Vec<(usize, Error)>, Error> {
        if !(1..=MAX_BATCH).contains(&uids.len()) {
            return Err(Error::BatchSize);
        }
        let mut refused = Vec::new();
        for (position, uid) in uids.iter().enumerate() {
            if force || self.accounts.get(uid).is_none_or(|user| user.disabled) {
                self.accounts.remove(uid);
            } else {
                refused.push((position, Error::NotDisabled));
            }
        }
        Ok(refused)
    }

    /// Deletes every user and keeps the settings.
    pub fn delete_all_users(&mut self) {
        self.accounts = Accounts::default();
    }

    /// The bearer of `id_token`, else the owner of `identifier`, else a new user.
    pub(crate) fn linking_or_owning(
        &self,
        cx: &mut Context,
        id_token: Option<&str>,
        identifier: &Identifier,
    ) -> Result<User, Error> {
        match (id_token, self.accounts.find(identifier)) {
            (Some(token), _) => self.user_of(cx, token).map(|user| User::clone(user)),
            (None, Some(owner)) => Ok(User::clone(owner)),
            (None, None) => self.new_user(cx, None),
        }
    }

    /// A user that is not stored yet.
    pub(crate) fn new_user(&self, cx: &mut Context, uid: Option<&str>) -> Result<User, Error> {
        let uid = uid.filter(|uid| !uid.is_empty()).map_or_else(|| cx.random_id(), str::to_owned);
        match self.accounts.get(&uid) {
            Some(_) => Err(Error::UidExists),
            None => Ok(User::new(uid, cx.now_millis)),
        }
    }
}
