//! Unsigned JSON Web Tokens, as the official emulator issues and accepts them.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Map, Value};

/// Why a string is not a JWT.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum MalformedJwt {
    #[error("a JWT has three parts, separated by dots")]
    Parts,
    #[error("the JWT's payload is not base64")]
    Base64,
    #[error("the JWT's payload is not a JSON object")]
    Json,
}

/// Reads a JWT's payload, and checks neither its signature nor any claim.
///
/// Mock tokens come from many libraries, so either base64 alphabet will do, with or without padding.
pub fn decode_claims(jwt: &str) -> Result<Map<String, Value>, MalformedJwt> {
    let mut parts = jwt.split('.');
    let (Some(_header), Some(payload), _signature, None) = (parts.next(), parts.next(), parts.next(), parts.next())
    else {
        return Err(MalformedJwt::Parts);
    };
    let url_safe = payload.trim_end_matches('=').replace('+', "-").replace('/', "_");
    let json = URL_SAFE_NO_PAD.decode(url_safe).map_err(|_| MalformedJwt::Base64)?;
    serde_json::from_slice(&json).map_err(|_| MalformedJwt::Json)
}

pub fn encode_unsigned(claims: Map<String, Value>) -> String {
    let header = URL_SAFE_NO_PAD.encode(r#"{"alg":"none","typ":"JWT"}"#);
    let payload = URL_SAFE_NO_PAD.encode(Value::Object(claims).to_string());
    format!("{header}.{payload}.")
}

/// Whether the token carries a signature, good or bad.
pub(crate) fn is_signed(jwt: &str) -> bool {
    jwt.split('.').nth(2).is_some_and(|signature| !signature.is_empty())
}

/// Whether `exp` has passed. A token without one counts as expired.
pub(crate) fn has_expired(claims: &Map<String, Value>, now_seconds: i64) -> bool {
    seconds(claims, "exp").is_none_or(|expiry| expiry <= now_seconds)
}

/// A time claim, which may have a fraction.
pub(crate) fn seconds(claims: &Map<String, Value>, name: &str) -> Option<i64> {
    claims.get(name).and_then(Value::as_f64).map(|seconds| seconds as i64)
}
