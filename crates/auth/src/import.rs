//! Accounts from elsewhere.

use std::sync::Arc;

use crate::{AdminEdit, Auth, Context, Error, Identity, PASSWORD_PROVIDER, PHONE_PROVIDER, Password, Scheme, User};

#[derive(Debug, Clone)]
pub struct Import<'a> {
    pub uid: &'a str,
    pub edit: AdminEdit<'a>,
    pub identities: Vec<Identity>,
    pub password: Option<ImportedPassword>,
}

#[derive(Debug, Clone)]
pub enum ImportedPassword {
    /// Is hashed whatever its strength.
    Clear(String),
    Hashed {
        scheme: Arc<Scheme>,
        salt: Vec<u8>,
        hash: Vec<u8>,
    },
}

impl Auth {
    pub fn import_user(&mut self, cx: &mut Context, import: Import, overwrite: bool) -> Result<Arc<User>, Error> {
        if !overwrite && self.accounts.get(import.uid).is_some() {
            return Err(Error::UidExists);
        }
        let mut user = User::new(import.uid.to_owned(), cx.now_millis);
        import.edit.apply(cx, &mut user)?;
        let verified = user.email.is_some() && user.email_verified;
        if !user.factors.is_empty() && !verified {
            return Err(Error::UnverifiedEmail);
        }
        for identity in import.identities {
            if ![PASSWORD_PROVIDER, PHONE_PROVIDER].contains(&identity.provider.as_str()) {
                user.link(identity);
            }
        }
        user.password = match import.password {
            None => None,
            Some(ImportedPassword::Clear(clear)) => Some(Password::hashed(cx, &clear)),
            Some(ImportedPassword::Hashed { scheme, salt, hash }) => {
                scheme.check().and(scheme.check_hash(&hash))?;
                Some(Password { scheme: Some(scheme), salt, hash, updated_at_millis: cx.now_millis })
            }
        };
        user.valid_since_seconds = Some(cx.now_seconds());
        self.accounts.put(user)
    }
}
