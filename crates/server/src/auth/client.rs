//! The calls that client SDKs make.

use firebowl_auth::{Change, Credentials, Error, ID_TOKEN_SECONDS};
use serde_json::json;

use super::settings::PROJECT_NUMBER;
use super::{ApiError, Call, Reply, edit, reply};

pub(super) fn sign_up(Call { project, fields, .. }: &Call) -> Reply {
    fields.refuse_unserved("accounts:signUp", &["mfaInfo"])?;
    if fields.filled("localId")?.is_some() {
        return Err(ApiError::refused("UNEXPECTED_PARAMETER : User ID"));
    }
    let id_token = fields.filled("idToken")?;
    let sign_in = if id_token.or(fields.filled("email")?).or(fields.filled("password")?).is_some() {
        let email = fields.required("email", "MISSING_EMAIL")?;
        let credentials = Credentials { email, password: fields.required("password", "MISSING_PASSWORD")? };
        let name = fields.filled("displayName")?;
        project.auth().write(|auth, cx| auth.sign_up_with_password(cx, credentials, name, id_token))?
    } else if fields.has("email") {
        // A sign-up form that was left blank must not make an anonymous user.
        return Err(Error::InvalidEmail.into());
    } else {
        project.auth().write(|auth, cx| auth.sign_up_anonymously(cx))?
    };
    Ok(reply::with_tokens(reply::signed_up(&sign_in.user), &sign_in.tokens))
}

pub(super) fn sign_in_with_password(Call { project, fields, .. }: &Call) -> Reply {
    let email = fields.text("email")?.ok_or_else(|| ApiError::refused("MISSING_EMAIL"))?;
    let credentials = Credentials { email, password: fields.text("password")?.unwrap_or_default() };
    let sign_in = project.auth().write(|auth, cx| auth.sign_in_with_password(cx, credentials))?;
    let reply = json!({
        "kind": "identitytoolkit#VerifyPasswordResponse",
        "registered": true,
        "localId": sign_in.user.uid,
        "email": sign_in.user.email,
        "displayName": sign_in.user.display_name,
    });
    Ok(reply::with_tokens(reply, &sign_in.tokens))
}

pub(super) fn sign_in_with_custom_token(Call { project, fields, .. }: &Call) -> Reply {
    let token = fields.text("token")?.ok_or_else(|| ApiError::refused("MISSING_CUSTOM_TOKEN"))?;
    let sign_in = project.auth().write(|auth, cx| auth.sign_in_with_custom_token(cx, token))?;
    let reply = json!({"kind": "identitytoolkit#VerifyCustomTokenResponse", "isNewUser": sign_in.is_new_user});
    Ok(reply::with_tokens(reply, &sign_in.tokens))
}

pub(super) fn refresh(Call { project, fields, .. }: &Call) -> Reply {
    if fields.required("grantType", "MISSING_GRANT_TYPE")? != "refresh_token" {
        return Err(ApiError::refused("INVALID_GRANT_TYPE"));
    }
    let token = fields.required("refreshToken", "MISSING_REFRESH_TOKEN")?;
    let sign_in = project.auth().write(|auth, cx| auth.refresh(cx, token))?;
    Ok(json!({
        "id_token": sign_in.tokens.id_token,
        "access_token": sign_in.tokens.id_token,
        "refresh_token": sign_in.tokens.refresh_token,
        "expires_in": ID_TOKEN_SECONDS.to_string(),
        "token_type": "Bearer",
        "user_id": sign_in.user.uid,
        "project_id": PROJECT_NUMBER,
    }))
}

pub(super) fn lookup(Call { project, fields, .. }: &Call) -> Reply {
    let id_token = fields.required("idToken", "MISSING_ID_TOKEN")?;
    let user = project.auth().read(|auth, cx| auth.user_of(cx, id_token).cloned())?;
    Ok(reply::looked_up(vec![reply::user(&user)]))
}

pub(super) fn update(Call { project, fields, .. }: &Call) -> Reply {
    fields.refuse_unserved("accounts:update", edit::UNSERVED_IN_UPDATE)?;
    let id_token = fields.required("idToken", "INVALID_REQ_TYPE : Unsupported request parameters.")?;
    if fields.has("customAttributes") || fields.has("linkProviderUserInfo") {
        return Err(ApiError::refused("INSUFFICIENT_PERMISSION"));
    }
    if fields.has("disableUser") {
        return Err(ApiError::refused("OPERATION_NOT_ALLOWED"));
    }
    let edit = edit::basic(fields)?;
    let (user, tokens) = project.auth().write(|auth, cx| auth.update_own_account(cx, id_token, &edit))?;
    let reply = reply::updated(&user, edit.email != Change::Keep);
    Ok(match tokens {
        Some(tokens) => reply::with_tokens(reply, &tokens),
        None => reply,
    })
}

pub(super) fn delete(Call { project, fields, .. }: &Call) -> Reply {
    let id_token = fields.required("idToken", "MISSING_ID_TOKEN")?;
    project.auth().write(|auth, cx| auth.delete_own_account(cx, id_token))?;
    Ok(reply::deleted())
}

pub(super) fn create_auth_uri(Call { project, fields, .. }: &Call) -> Reply {
    const KIND: &str = "identitytoolkit#CreateAuthUriResponse";
    fields.refuse_unserved("accounts:createAuthUri", &["providerId"])?;
    let email = fields.required("identifier", "MISSING_IDENTIFIER")?;
    let continue_uri = fields.required("continueUri", "MISSING_CONTINUE_URI")?;
    let session_id = fields.filled("sessionId")?;
    project.auth().read(|auth, cx| {
        let methods = auth.sign_in_methods(cx, email)?;
        if !has_scheme(continue_uri) {
            return Err(ApiError::refused("INVALID_CONTINUE_URI"));
        }
        let session_id = session_id.map_or_else(|| cx.random_id(), str::to_owned);
        if auth.config.improved_email_privacy {
            return Ok(json!({"kind": KIND, "sessionId": session_id}));
        }
        let (registered, methods) = (methods.is_some(), methods.unwrap_or_default());
        Ok(json!({
            "kind": KIND,
            "sessionId": session_id,
            "registered": registered,
            "allProviders": methods,
            "signinMethods": methods,
        }))
    })
}

/// The web SDK sends the page's address, which may hold characters that a strict URI parser refuses.
fn has_scheme(uri: &str) -> bool {
    uri.split_once(':').is_some_and(|(scheme, _)| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    })
}
