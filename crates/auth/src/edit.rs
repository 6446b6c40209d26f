//! Changes to one account, and the checks on each field.

use crate::mfa::set_factors;
use crate::user::{canonical_email, phone_number};
use crate::{Context, CustomClaims, Error, FactorEdit, Identity, PASSWORD_PROVIDER, PHONE_PROVIDER, Password, User};

const MAX_DISPLAY_NAME_CHARS: usize = 256;
const MAX_PHOTO_URL_CHARS: usize = 2048;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Change<'a> {
    #[default]
    Keep,
    Set(&'a str),
    Clear,
}

/// What users may change in their own account.
#[derive(Debug, Clone, Default)]
pub struct Edit<'a> {
    pub email: Change<'a>,
    pub password: Change<'a>,
    pub display_name: Change<'a>,
    pub photo_url: Change<'a>,
    /// Provider ids.
    pub unlink: Vec<&'a str>,
    /// Credential ids.
    pub delete_passkeys: Vec<&'a str>,
}

/// What an admin may change in any account.
#[derive(Debug, Clone, Default)]
pub struct AdminEdit<'a> {
    pub basic: Edit<'a>,
    pub email_verified: Option<bool>,
    pub phone_number: Change<'a>,
    /// A JSON object, as text.
    pub custom_claims: Change<'a>,
    pub disabled: Option<bool>,
    pub link: Option<Identity>,
    /// Replaces every second factor.
    pub factors: Option<Vec<FactorEdit>>,
    pub created_at_millis: Option<i64>,
    pub last_login_at_millis: Option<i64>,
    pub valid_since_seconds: Option<i64>,
}

impl Edit<'_> {
    /// Returns whether the edit ends the user's sessions, as a new password or a new address does.
    pub(crate) fn apply(&self, cx: &mut Context, user: &mut User) -> Result<bool, Error> {
        let old_email = user.email.clone();
        self.email.apply(&mut user.email, |email| canonical_email(cx, email))?;
        self.password.apply(&mut user.password, |clear| Password::new(cx, clear))?;
        self.display_name
            .apply(&mut user.display_name, |name| bounded(cx, "Display name", name, MAX_DISPLAY_NAME_CHARS))?;
        self.photo_url.apply(&mut user.photo_url, |url| bounded(cx, "Photo URL", url, MAX_PHOTO_URL_CHARS))?;
        for provider in &self.unlink {
            match *provider {
                PASSWORD_PROVIDER => (user.email, user.password) = (None, None),
                PHONE_PROVIDER => user.phone_number = None,
                _ => user.federated.retain(|identity| identity.provider != *provider),
            }
        }
        user.passkeys.retain(|passkey| !self.delete_passkeys.contains(&passkey.credential_id.as_str()));
        user.email_link &= user.email.is_some();

        let email_changed = user.email != old_email;
        user.email_verified &= !email_changed;
        let revokes = matches!(self.password, Change::Set(_)) || (email_changed && user.email.is_some());
        if revokes {
            user.valid_since_seconds = Some(cx.now_seconds());
        }
        Ok(revokes)
    }
}

impl AdminEdit<'_> {
    pub(crate) fn apply(&self, cx: &mut Context, user: &mut User) -> Result<(), Error> {
        self.phone_number.apply(&mut user.phone_number, |number| phone_number(cx, number))?;
        self.custom_claims.apply(&mut user.custom_claims, CustomClaims::parse)?;
        self.basic.apply(cx, user)?;
        if let Some(identity) = &self.link {
            link(cx, user, identity)?;
        }
        if let Some(factors) = &self.factors {
            set_factors(cx, user, factors)?;
        }
        user.email_verified = self.email_verified.unwrap_or(user.email_verified);
        user.disabled = self.disabled.unwrap_or(user.disabled);
        user.created_at_millis = self.created_at_millis.unwrap_or(user.created_at_millis);
        user.last_login_at_millis = self.last_login_at_millis.or(user.last_login_at_millis);
        user.valid_since_seconds = self.valid_since_seconds.or(user.valid_since_seconds);
        Ok(())
    }
}

impl Change<'_> {
    fn apply<T>(self, field: &mut Option<T>, parse: impl FnOnce(&str) -> Result<T, Error>) -> Result<(), Error> {
        match self {
            Self::Keep => {}
            Self::Set(text) => *field = Some(parse(text)?),
            Self::Clear => *field = None,
        }
        Ok(())
    }
}

fn link(cx: &mut Context, user: &mut User, identity: &Identity) -> Result<(), Error> {
    match identity.provider.as_str() {
        PASSWORD_PROVIDER => {
            Edit { email: Change::Set(&identity.raw_id), ..Edit::default() }.apply(cx, user)?;
        }
        PHONE_PROVIDER => user.phone_number = Some(phone_number(cx, &identity.raw_id)?),
        _ => user.link(identity.clone()),
    }
    Ok(())
}

fn bounded(cx: &Context, field: &'static str, text: &str, max_chars: usize) -> Result<String, Error> {
    if cx.strict && text.chars().count() > max_chars {
        return Err(Error::ProfileAttributeTooLong(field));
    }
    Ok(text.to_owned())
}
