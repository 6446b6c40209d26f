use crate::{Context, CustomClaims, Error, Factor, Passkey, Password};

pub const PASSWORD_PROVIDER: &str = "password";
pub const PHONE_PROVIDER: &str = "phone";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct User {
    pub uid: String,
    /// In lower case.
    pub email: Option<String>,
    pub email_verified: bool,
    pub password: Option<Password>,
    /// Has signed in with an emailed link.
    pub email_link: bool,
    pub phone_number: Option<String>,
    pub display_name: Option<String>,
    pub photo_url: Option<String>,
    /// At most one for each provider, and none for a password or a phone.
    pub federated: Vec<Identity>,
    pub factors: Vec<Factor>,
    pub passkeys: Vec<Passkey>,
    pub custom_claims: Option<CustomClaims>,
    pub disabled: bool,
    /// Has signed in with a custom token.
    pub custom_auth: bool,
    pub created_at_millis: i64,
    pub last_login_at_millis: Option<i64>,
    pub last_refresh_at_millis: Option<i64>,
    /// Tokens and sessions from before this second are revoked.
    pub valid_since_seconds: Option<i64>,
}

/// Who a user is to one sign-in provider.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Identity {
    pub provider: String,
    /// The provider's id for the user.
    pub raw_id: String,
    pub email: Option<String>,
    pub phone_number: Option<String>,
    pub display_name: Option<String>,
    pub photo_url: Option<String>,
}

impl User {
    pub(crate) fn new(uid: String, now_millis: i64) -> Self {
        Self { uid, created_at_millis: now_millis, ..Self::default() }
    }

    /// Every provider that the user can sign in with.
    pub fn identities(&self) -> impl Iterator<Item = Identity> {
        let password =
            self.email.as_ref().filter(|_| self.password.is_some() || self.email_link).map(|email| Identity {
                provider: PASSWORD_PROVIDER.to_owned(),
                raw_id: email.clone(),
                email: Some(email.clone()),
                phone_number: None,
                display_name: self.display_name.clone(),
                photo_url: self.photo_url.clone(),
            });
        let phone = self.phone_number.as_ref().map(|number| Identity {
            provider: PHONE_PROVIDER.to_owned(),
            raw_id: number.clone(),
            phone_number: Some(number.clone()),
            ..Identity::default()
        });
        password.into_iter().chain(phone).chain(self.federated.iter().cloned())
    }

    /// Adds a federated identity, or replaces the one at its provider.
    pub(crate) fn link(&mut self, identity: Identity) {
        match self.federated.iter_mut().find(|linked| linked.provider == identity.provider) {
            Some(linked) => *linked = identity,
            None => self.federated.push(identity),
        }
    }

    /// Checks that the user may go on with a token or a session that dates from `issued_at_seconds`.
    pub(crate) fn check_access(&self, issued_at_seconds: i64) -> Result<(), Error> {
        if self.disabled {
            return Err(Error::UserDisabled);
        }
        if self.valid_since_seconds.is_some_and(|since| issued_at_seconds < since) {
            return Err(Error::TokenExpired);
        }
        Ok(())
    }
}

/// The address as it is stored. The official emulator asks only for one `@`; production wants `name@domain.tld`.
pub(crate) fn canonical_email(cx: &Context, email: &str) -> Result<String, Error> {
    let (name, domain) = email.split_once('@').ok_or(Error::InvalidEmail)?;
    let plausible = !name.is_empty() && !domain.is_empty() && !domain.contains('@');
    let deliverable = || {
        email.chars().count() < 256
            && !email.contains(|c: char| c.is_whitespace() || c.is_control())
            && domain.contains('.')
            && !domain.split('.').any(str::is_empty)
    };
    if plausible && (!cx.strict || deliverable()) { Ok(email.to_lowercase()) } else { Err(Error::InvalidEmail) }
}

/// The number as it is stored, without the punctuation that people type. The official emulator asks only for a `+`.
pub(crate) fn phone_number(cx: &Context, number: &str) -> Result<String, Error> {
    let rest = number.strip_prefix('+').ok_or(Error::InvalidPhoneNumber)?;
    let digits = rest.replace([' ', '-', '.', '(', ')'], "");
    let numeric = digits.bytes().all(|byte| byte.is_ascii_digit());
    if cx.strict && !(numeric && (7..=15).contains(&digits.len())) {
        return Err(Error::InvalidPhoneNumber);
    }
    Ok(if numeric { format!("+{digits}") } else { number.to_owned() })
}
