//! Accounts and tokens as Identity Toolkit writes them. A null stands for a field that is left out.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use firebowl_auth::{CustomClaims, ID_TOKEN_SECONDS, Identity, PHONE_PROVIDER, Tokens, User};
use jiff::Timestamp;
use serde_json::{Value, json};

/// "REDACTED" in base64. SDKs learn from the field that the user has a password.
const REDACTED_HASH: &str = "UkVEQUNURUQ=";

/// A user as a client may see it.
pub(super) fn user(user: &User) -> Value {
    let last_refresh = user.last_refresh_at_millis.and_then(|millis| Timestamp::from_millisecond(millis).ok());
    let details = json!({
        "phoneNumber": user.phone_number,
        "customAttributes": user.custom_claims.as_ref().map(CustomClaims::as_json),
        "disabled": user.disabled.then_some(true),
        "customAuth": user.custom_auth.then_some(true),
        "passwordUpdatedAt": user.password.as_ref().map(|password| password.updated_at_millis),
        "validSince": user.valid_since_seconds.map(|seconds| seconds.to_string()),
        "createdAt": user.created_at_millis.to_string(),
        "lastLoginAt": user.last_login_at_millis.map(|millis| millis.to_string()),
        "lastRefreshAt": last_refresh.map(|time| format!("{time:.3}")),
    });
    merged(profile(user), details)
}

pub(super) fn user_for_admin(account: &User) -> Value {
    let password = account.password.as_ref();
    let secrets = json!({
        "passwordHash": password.map(|password| URL_SAFE.encode(&password.hash)),
        "salt": password.map(|password| URL_SAFE.encode(&password.salt)),
    });
    merged(user(account), secrets)
}

pub(super) fn signed_up(user: &User) -> Value {
    json!({
        "kind": "identitytoolkit#SignupNewUserResponse",
        "localId": user.uid,
        "email": user.email,
        "displayName": user.display_name,
    })
}

pub(super) fn looked_up(users: Vec<Value>) -> Value {
    json!({"kind": "identitytoolkit#GetAccountInfoResponse", "users": unless_empty(users)})
}

pub(super) fn updated(user: &User, email_was_sent: bool) -> Value {
    let new_email = user.email.as_ref().filter(|_| email_was_sent);
    merged(profile(user), json!({"kind": "identitytoolkit#SetAccountInfoResponse", "newEmail": new_email}))
}

pub(super) fn deleted() -> Value {
    json!({"kind": "identitytoolkit#DeleteAccountResponse"})
}

pub(super) fn with_tokens(reply: Value, tokens: &Tokens) -> Value {
    let lifetime = ID_TOKEN_SECONDS.to_string();
    merged(reply, json!({"idToken": tokens.id_token, "refreshToken": tokens.refresh_token, "expiresIn": lifetime}))
}

pub(super) fn unless_empty(items: Vec<Value>) -> Value {
    if items.is_empty() { Value::Null } else { items.into() }
}

pub(super) fn without_nulls(mut reply: Value) -> Value {
    fn strip(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(strip),
            Value::Object(fields) => {
                fields.retain(|_, field| !field.is_null());
                fields.values_mut().for_each(strip);
            }
            _ => {}
        }
    }
    strip(&mut reply);
    reply
}

fn profile(user: &User) -> Value {
    json!({
        "localId": user.uid,
        "email": user.email,
        "emailVerified": (user.email.is_some() || user.email_verified).then_some(user.email_verified),
        "displayName": user.display_name,
        "photoUrl": user.photo_url,
        "passwordHash": user.password.as_ref().map(|_| REDACTED_HASH),
        "providerUserInfo": unless_empty(user.identities().map(identity).collect()),
    })
}

fn identity(identity: Identity) -> Value {
    json!({
        "providerId": identity.provider,
        "rawId": identity.raw_id,
        "federatedId": (identity.provider != PHONE_PROVIDER).then_some(&identity.raw_id),
        "email": identity.email,
        "phoneNumber": identity.phone_number,
        "displayName": identity.display_name,
        "photoUrl": identity.photo_url,
    })
}

fn merged(mut base: Value, more: Value) -> Value {
    if let (Value::Object(base), Value::Object(more)) = (&mut base, more) {
        base.extend(more);
    }
    base
}
