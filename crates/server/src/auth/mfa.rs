//! Second factors.

use firebowl_auth::{Enrollment, FactorAnswer, TOTP_DIGITS, TOTP_PERIOD_SECONDS};
use serde_json::json;

use super::{ApiError, Call, Reply, phone, reply};

const TOTP_ENROLLMENT_MILLIS: i64 = 3_600_000;
const MISSING_FACTOR: &str = "MISSING_MFA_ENROLLMENT_ID : No second factor identifier is provided.";
const MISSING_PENDING: &str = "MISSING_MFA_PENDING_CREDENTIAL : Request does not have MFA pending credential.";
const MISSING_ANSWER: &str = "INVALID_ARGUMENT : Send phoneVerificationInfo or totpVerificationInfo.";

pub(super) fn start_enrollment(Call { pool, fields, .. }: &Call) -> Reply {
    let id_token = fields.required("idToken", "MISSING_ID_TOKEN")?;
    if let Some(phone) = fields.object("phoneEnrollmentInfo")? {
        let number = phone.text("phoneNumber")?.unwrap_or_default();
        let session_info = pool.write(|auth, cx| auth.start_sms_enrollment(cx, id_token, number))?;
        return Ok(json!({"phoneSessionInfo": {"sessionInfo": session_info}}));
    }
    if !fields.has("totpEnrollmentInfo") {
        return Err(ApiError::refused("INVALID_ARGUMENT : Send phoneEnrollmentInfo or totpEnrollmentInfo."));
    }
    pool.write(|auth, cx| {
        let (session_info, secret) = auth.start_totp_enrollment(cx, id_token)?;
        Ok(json!({"totpSessionInfo": {
            "sharedSecretKey": secret.to_base32(),
            "verificationCodeLength": TOTP_DIGITS,
            "hashingAlgorithm": "SHA1",
            "periodSec": TOTP_PERIOD_SECONDS,
            "sessionInfo": session_info,
            "finalizeEnrollmentTime": reply::time(cx.now_millis + TOTP_ENROLLMENT_MILLIS),
        }}))
    })
}

pub(super) fn finish_enrollment(Call { pool, fields, .. }: &Call) -> Reply {
    let (id_token, name) = (fields.required("idToken", "MISSING_ID_TOKEN")?, fields.filled("displayName")?);
    let (sms, totp) = (fields.object("phoneVerificationInfo")?, fields.object("totpVerificationInfo")?);
    let enrollment = match (&sms, &totp) {
        (Some(sms), _) => Enrollment::Sms(phone::answer(sms)?),
        (None, Some(totp)) => Enrollment::Totp {
            session_info: totp.required("sessionInfo", "MISSING_SESSION_INFO")?,
            code: totp.required("verificationCode", "MISSING_CODE")?,
        },
        (None, None) => return Err(ApiError::refused(MISSING_ANSWER)),
    };
    let done = pool.write(|auth, cx| auth.finish_enrollment(cx, id_token, enrollment, name))?;
    Ok(reply::with_tokens(json!({}), &done.tokens))
}

pub(super) fn withdraw(Call { pool, fields, .. }: &Call) -> Reply {
    let id_token = fields.required("idToken", "MISSING_ID_TOKEN")?;
    let factor_id = fields.required("mfaEnrollmentId", MISSING_FACTOR)?;
    let done = pool.write(|auth, cx| auth.withdraw_factor(cx, id_token, factor_id))?;
    Ok(reply::with_tokens(json!({}), &done.tokens))
}

pub(super) fn start_sign_in(Call { pool, fields, .. }: &Call) -> Reply {
    let pending = fields.required("mfaPendingCredential", MISSING_PENDING)?;
    let factor_id = fields.required("mfaEnrollmentId", MISSING_FACTOR)?;
    let session_info = pool.write(|auth, cx| auth.start_sms_challenge(cx, pending, factor_id))?;
    Ok(json!({"phoneResponseInfo": {"sessionInfo": session_info}}))
}

pub(super) fn finish_sign_in(Call { pool, fields, .. }: &Call) -> Reply {
    let pending = fields.required("mfaPendingCredential", MISSING_PENDING)?;
    let (sms, totp) = (fields.object("phoneVerificationInfo")?, fields.object("totpVerificationInfo")?);
    let answer = match (&sms, &totp) {
        (Some(sms), _) => FactorAnswer::Sms(phone::answer(sms)?),
        (None, Some(totp)) => FactorAnswer::Totp {
            factor_id: fields.required("mfaEnrollmentId", MISSING_FACTOR)?,
            code: totp.required("verificationCode", "MISSING_CODE")?,
        },
        (None, None) => return Err(ApiError::refused(MISSING_ANSWER)),
    };
    let done = pool.write(|auth, cx| auth.finish_challenge(cx, pending, answer))?;
    Ok(reply::with_tokens(json!({}), &done.tokens))
}
