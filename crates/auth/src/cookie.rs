use std::ops::RangeInclusive;

use crate::{Auth, Context, Error, jwt};

const LIFETIME_SECONDS: RangeInclusive<i64> = 5 * 60..=14 * 24 * 3600;

impl Auth {
    /// A session cookie is the ID token with another issuer and a longer life.
    pub fn create_session_cookie(&self, cx: &Context, id_token: &str, seconds: Option<i64>) -> Result<String, Error> {
        let seconds = seconds.filter(|seconds| *seconds != 0).unwrap_or(*LIFETIME_SECONDS.end());
        if !LIFETIME_SECONDS.contains(&seconds) {
            return Err(Error::InvalidDuration);
        }
        self.user_of(cx, id_token)?;
        let mut claims = jwt::decode_claims(id_token).map_err(|_| Error::InvalidIdToken)?;
        claims.insert("iss".to_owned(), format!("https://session.firebase.google.com/{}", cx.project).into());
        claims.insert("iat".to_owned(), cx.now_seconds().into());
        claims.insert("exp".to_owned(), (cx.now_seconds() + seconds).into());
        Ok(jwt::encode_unsigned(claims))
    }
}
