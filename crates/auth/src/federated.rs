//! Signing in through another provider, and what happens when its address already has an account.

use std::sync::Arc;

use serde_json::Value;

use crate::session::Session;
use crate::{Auth, Context, Error, Identifier, Identity, Intent, Outcome, PASSWORD_PROVIDER, PHONE_PROVIDER, User};

/// Production never takes these providers' word that an address is verified.
const UNTRUSTED: [&str; 3] = ["facebook.com", "github.com", "twitter.com"];

/// What a provider says about a user.
#[derive(Debug, Clone)]
pub struct Assertion {
    pub identity: Identity,
    pub email_verified: bool,
    /// Becomes the ID token's `firebase.sign_in_attributes`.
    pub attributes: Option<Value>,
}

impl Assertion {
    /// Suites written for the official emulator count on `email_verified` from any provider, so only `--strict` doubts it.
    fn vouches_for_email(&self, cx: &Context) -> bool {
        let doubted = cx.strict && UNTRUSTED.contains(&self.identity.provider.as_str());
        self.email_verified && self.identity.email.is_some() && !doubted
    }
}

#[derive(Debug, Clone)]
pub enum FederatedOutcome {
    Accepted(Outcome),
    /// The address belongs to this user, who must sign in another way and then link the provider.
    NeedsConfirmation(Arc<User>),
}

impl Auth {
    pub fn sign_in_with_provider(
        &mut self,
        cx: &mut Context,
        assertion: &Assertion,
        intent: Intent,
    ) -> Result<FederatedOutcome, Error> {
        let identity = &assertion.identity;
        if [PASSWORD_PROVIDER, PHONE_PROVIDER].contains(&identity.provider.as_str()) {
            return Err(Error::OperationNotAllowed);
        }
        if self.config.disables_provider(&identity.provider) {
            return Err(Error::ProviderDisabled);
        }
        let known = self.accounts.find(&Identifier::at_provider(&identity.provider, &identity.raw_id));
        let email = identity.email.as_ref().filter(|_| !self.config.allow_duplicate_emails);
        let email_owner = email.and_then(|email| self.accounts.find(&Identifier::email(email)));
        let mut user = match (intent, known, email_owner) {
            (Intent::Link { id_token }, ..) => {
                let user = self.user_of(cx, id_token)?;
                if known.is_some() {
                    return Err(Error::IdentityExists);
                }
                if user.federated.iter().any(|linked| linked.provider == identity.provider) {
                    return Err(Error::ProviderAlreadyLinked);
                }
                if email_owner.is_some_and(|owner| owner.uid != user.uid) {
                    return Err(Error::EmailExists);
                }
                User { email: user.email.clone().or(email.cloned()), ..User::clone(user) }
            }
            (_, Some(user), _) => User::clone(user),
            // The web SDK reports this code as a user mismatch. On USER_NOT_FOUND it would sign the user out.
            (Intent::Reauthenticate, None, _) => return Err(Error::EmailNotFound),
            (_, None, Some(owner)) if assertion.vouches_for_email(cx) => taken_over(cx, owner, identity),
            (_, None, Some(owner)) => return Ok(FederatedOutcome::NeedsConfirmation(owner.clone())),
            (_, None, None) => with_profile(User { email: email.cloned(), ..self.new_user(cx, None)? }, identity),
        };
        user.email_verified |= assertion.vouches_for_email(cx) && user.email == identity.email;
        user.link(identity.clone());
        let attributes = assertion.attributes.clone();
        let session = Session { attributes, ..Session::start(cx, &user, &identity.provider) };
        self.pass_first_factor(cx, session, user).map(FederatedOutcome::Accepted)
    }
}

/// Whoever made an account without proving its address loses every way into it.
fn taken_over(cx: &Context, owner: &User, identity: &Identity) -> User {
    let mut user = owner.clone();
    if !user.email_verified {
        (user.password, user.phone_number, user.email_link) = (None, None, false);
        user.federated.clear();
        user.passkeys.clear();
        user.valid_since_seconds = Some(cx.now_seconds());
    }
    with_profile(user, identity)
}

fn with_profile(user: User, identity: &Identity) -> User {
    let display_name = identity.display_name.clone().or(user.display_name);
    User { display_name, photo_url: identity.photo_url.clone().or(user.photo_url), ..user }
}
