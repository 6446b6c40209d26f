//! Signing in with a code by SMS.

use firebowl_auth::{Intent, PhoneOutcome, PhoneProof, SmsAnswer};
use serde_json::json;

use super::{ApiError, Call, Fields, Reply, reply};

pub(super) fn send_code(call @ Call { pool, fields, .. }: &Call) -> Reply {
    call.refuse_tenant()?;
    let number = fields.text("phoneNumber")?.unwrap_or_default();
    Ok(json!({"sessionInfo": pool.write(|auth, cx| auth.start_phone_sign_in(cx, number))?}))
}

pub(super) fn sign_in(call @ Call { pool, fields, .. }: &Call) -> Reply {
    call.refuse_tenant()?;
    let proof = match fields.filled("temporaryProof")? {
        Some(proof) => {
            PhoneProof::Temporary { proof, phone_number: fields.required("phoneNumber", "MISSING_PHONE_NUMBER")? }
        }
        None => PhoneProof::Sms(answer(fields)?),
    };
    let intent = match (fields.text("operation")?, fields.filled("idToken")?) {
        (Some("REAUTH" | "2"), _) => Intent::Reauthenticate,
        (_, Some(id_token)) => Intent::Link { id_token },
        (_, None) => Intent::SignIn,
    };
    Ok(match pool.write(|auth, cx| auth.sign_in_with_phone(cx, proof, intent))? {
        PhoneOutcome::SignedIn(done) => reply::with_sign_in(json!({"phoneNumber": done.user.phone_number}), &done),
        PhoneOutcome::Taken { phone_number, proof } => {
            json!({"phoneNumber": phone_number, "temporaryProof": proof, "temporaryProofExpiresIn": "3600"})
        }
    })
}

pub(super) fn list(Call { pool, .. }: &Call) -> Reply {
    pool.read(|auth, _| {
        let codes = auth.sms_codes().map(|(session_info, sent)| {
            json!({"sessionInfo": session_info, "phoneNumber": sent.phone_number, "code": sent.code})
        });
        Ok(json!({"verificationCodes": codes.collect::<Vec<_>>()}))
    })
}

pub(super) fn answer(fields: &Fields) -> Result<SmsAnswer<'_>, ApiError> {
    let session_info = fields.required("sessionInfo", "MISSING_SESSION_INFO")?;
    Ok(SmsAnswer { session_info, code: fields.required("code", "MISSING_CODE")? })
}
