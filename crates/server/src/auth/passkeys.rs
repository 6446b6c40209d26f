//! Passkeys, for the relying party `localhost`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use firebowl_auth::Passkey;
use serde_json::json;

use super::{ApiError, Call, Fields, Reply, reply};

const RELYING_PARTY: &str = "localhost";
/// COSE's numbers for ES256 and RS256.
const ALGORITHMS: [i32; 2] = [-7, -257];

pub(super) fn start_enrollment(Call { pool, fields, .. }: &Call) -> Reply {
    let id_token = fields.required("idToken", "MISSING_ID_TOKEN")?;
    pool.read(|auth, cx| {
        let user = auth.user_of(cx, id_token)?;
        let name = user.email.as_ref().unwrap_or(&user.uid);
        Ok(json!({"credentialCreationOptions": {
            "rp": {"id": RELYING_PARTY, "name": RELYING_PARTY},
            "user": {"id": STANDARD.encode(&user.uid), "name": name, "displayName": user.display_name.as_ref().unwrap_or(name)},
            "challenge": STANDARD.encode(cx.random_id()),
            "pubKeyCredParams": ALGORITHMS.map(|alg| json!({"type": "public-key", "alg": alg})),
            "timeout": 60_000,
            "attestation": "none",
        }}))
    })
}

pub(super) fn finish_enrollment(Call { pool, fields, .. }: &Call) -> Reply {
    let id_token = fields.required("idToken", "MISSING_ID_TOKEN")?;
    let name = fields.filled("name")?.or(fields.filled("displayName")?).unwrap_or("Unnamed Passkey").to_owned();
    let passkey = Passkey { credential_id: credential_id(fields, "authenticatorRegistrationResponse")?, name };
    let done = pool.write(|auth, cx| auth.enroll_passkey(cx, id_token, passkey))?;
    Ok(reply::with_tokens(json!({"localId": done.user.uid}), &done.tokens))
}

pub(super) fn start_sign_in(Call { pool, .. }: &Call) -> Reply {
    pool.read(|_, cx| {
        let challenge = STANDARD.encode(cx.random_id());
        Ok(json!({"credentialRequestOptions": {"challenge": challenge, "rpId": RELYING_PARTY, "userVerification": "required"}}))
    })
}

pub(super) fn finish_sign_in(Call { pool, fields, .. }: &Call) -> Reply {
    let id = credential_id(fields, "authenticatorAuthenticationResponse")?;
    Ok(reply::with_tokens(json!({}), &pool.write(|auth, cx| auth.sign_in_with_passkey(cx, &id))?.tokens))
}

fn credential_id(fields: &Fields, response: &str) -> Result<String, ApiError> {
    let response = fields.object(response)?.ok_or_else(|| ApiError::refused("MISSING_AUTHENTICATOR_RESPONSE"))?;
    response.required("id", "INVALID_CREDENTIAL_ID").map(str::to_owned)
}
