//! Emailed codes: sending, checking and using them.

use firebowl_auth::{Action, ActionCode, Error, LinkTarget, Message, Recipient};
use serde_json::{Value, json};

use super::client::has_scheme;
use super::{ApiError, Call, Reply, reply};

const SENT: &str = "identitytoolkit#GetOobConfirmationCodeResponse";

pub(super) fn send(call: &Call) -> Reply {
    if call.fields.flag("returnOobLink")? == Some(true) {
        return Err(ApiError::refused("INSUFFICIENT_PERMISSION"));
    }
    send_or_return(call)
}

/// An admin may ask for the link in place of an email.
pub(super) fn send_or_return(call @ Call { pool, fields, .. }: &Call) -> Reply {
    let returned = fields.flag("returnOobLink")? == Some(true);
    // An enum comes by name or by number.
    let action = match fields.required("requestType", "MISSING_REQ_TYPE")? {
        "OOB_REQ_TYPE_UNSPECIFIED" | "0" => return Err(ApiError::refused("MISSING_REQ_TYPE")),
        "PASSWORD_RESET" | "1" => Action::ResetPassword,
        "VERIFY_EMAIL" | "4" => Action::VerifyEmail,
        "EMAIL_SIGNIN" | "6" => Action::SignIn,
        "VERIFY_AND_CHANGE_EMAIL" | "7" => Action::ChangeEmail,
        other => return Err(ApiError::Unimplemented(format!("accounts:sendOobCode with requestType {other}"))),
    };
    let continue_url = fields.filled("continueUrl")?;
    if continue_url.is_some_and(|url| !has_scheme(url)) {
        return Err(ApiError::refused("INVALID_CONTINUE_URI : It must be an absolute URL."));
    }
    let new_email =
        (action == Action::ChangeEmail).then(|| fields.required("newEmail", "MISSING_NEW_EMAIL")).transpose()?;
    let recipient = match (action, fields.filled("idToken")?) {
        (Action::VerifyEmail | Action::ChangeEmail, Some(token)) => Recipient::BearerOf(token),
        (Action::VerifyEmail, None) if !returned => return Err(Error::InvalidIdToken.into()),
        (Action::ChangeEmail, None) if !returned => return Err(ApiError::refused("MISSING_ID_TOKEN")),
        _ => Recipient::Address(fields.required("email", "MISSING_EMAIL")?),
    };
    let target = LinkTarget { continue_url, ..call.links };
    pool.write(|auth, cx| match auth.create_action_code(cx, action, recipient, new_email, target) {
        Ok(code) if returned => {
            Ok(json!({"kind": SENT, "email": code.email, "oobCode": code.code, "oobLink": code.link}))
        }
        Ok(code) => {
            let reply = json!({"kind": SENT, "email": code.email});
            cx.sent.push(Message::Email(code));
            Ok(reply)
        }
        Err(Error::EmailNotFound | Error::EmailExists) if auth.config.improved_email_privacy && !returned => {
            let email = match recipient {
                Recipient::Address(email) => Some(email.to_lowercase()),
                Recipient::BearerOf(token) => auth.user_of(cx, token)?.email.clone(),
            };
            Ok(json!({"kind": SENT, "email": email}))
        }
        Err(error) => Err(error.into()),
    })
}

/// Without a new password, this describes a code of any kind.
pub(super) fn reset_password(Call { pool, fields, .. }: &Call) -> Reply {
    let code = fields.required("oobCode", "MISSING_OOB_CODE")?;
    let found = match fields.filled("newPassword")? {
        Some(_) if !pool.read(|auth, _| Ok::<_, Error>(auth.config.methods.password))? => {
            Err(Error::PasswordLoginDisabled)
        }
        Some(password) => pool.write(|auth, cx| auth.reset_password(cx, code, password)),
        None => pool.read(|auth, cx| auth.check_action_code(cx, code)),
    }?;
    Ok(json!({
        "kind": "identitytoolkit#ResetPasswordResponse",
        "requestType": request_type(found.action),
        "email": (found.action != Action::SignIn).then_some(found.email),
        "newEmail": found.new_email,
    }))
}

pub(super) fn apply(call: &Call, code: &str) -> Reply {
    let (code, user) = call.pool.write(|auth, cx| auth.apply_action_code(cx, code, call.links))?;
    Ok(reply::updated(&user, code.action == Action::ChangeEmail))
}

pub(super) fn sign_in(Call { pool, fields, .. }: &Call) -> Reply {
    let (email, code) = (fields.required("email", "MISSING_EMAIL")?, fields.required("oobCode", "MISSING_OOB_CODE")?);
    let id_token = fields.filled("idToken")?;
    let outcome = pool.write(|auth, cx| auth.sign_in_with_email_link(cx, email, code, id_token))?;
    let reply = json!({"kind": "identitytoolkit#EmailLinkSigninResponse", "email": outcome.user().email});
    Ok(reply::with_outcome(reply, &outcome))
}

pub(super) fn list(Call { pool, .. }: &Call) -> Reply {
    pool.read(|auth, _| Ok(json!({"oobCodes": auth.action_codes().map(listed).collect::<Vec<_>>()})))
}

fn listed(code: &ActionCode) -> Value {
    json!({
        "email": code.email,
        "newEmail": code.new_email,
        "requestType": request_type(code.action),
        "oobCode": code.code,
        "oobLink": code.link,
    })
}

fn request_type(action: Action) -> &'static str {
    match action {
        Action::SignIn => "EMAIL_SIGNIN",
        Action::ResetPassword => "PASSWORD_RESET",
        Action::VerifyEmail => "VERIFY_EMAIL",
        Action::ChangeEmail => "VERIFY_AND_CHANGE_EMAIL",
        Action::RecoverEmail => "RECOVER_EMAIL",
    }
}
