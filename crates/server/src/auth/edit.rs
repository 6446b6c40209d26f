//! The fields of `accounts:update` and `accounts:signUp`, as edits.

use firebowl_auth::{AdminEdit, Change, Edit, FactorEdit, Identity};

use super::{ApiError, Fields};

pub(super) const UNSERVED_IN_UPDATE: &[&str] = &["provider", "upgradeToFederatedLogin"];

pub(super) fn basic(fields: &Fields) -> Result<Edit<'_>, ApiError> {
    let mut edit = Edit {
        email: set(fields, "email")?,
        password: set(fields, "password")?,
        display_name: set_or_clear(fields, "displayName")?,
        photo_url: set_or_clear(fields, "photoUrl")?,
        unlink: fields.texts("deleteProvider")?,
        delete_passkeys: fields.texts("deletePasskey")?,
    };
    // An enum comes by name or by position.
    for attribute in fields.texts("deleteAttribute")? {
        match attribute {
            "USER_ATTRIBUTE_NAME_UNSPECIFIED" | "0" => {}
            "EMAIL" | "1" => edit.email = Change::Clear,
            "DISPLAY_NAME" | "2" => edit.display_name = Change::Clear,
            "PHOTO_URL" | "4" => edit.photo_url = Change::Clear,
            "PASSWORD" | "5" => edit.password = Change::Clear,
            "PROVIDER" | "3" | "RAW_USER_INFO" | "6" => {
                return Err(ApiError::Unimplemented(format!("accounts:update with deleteAttribute {attribute}")));
            }
            _ => {
                let expected = "/deleteAttribute must hold EMAIL, DISPLAY_NAME, PHOTO_URL or PASSWORD";
                return Err(ApiError::InvalidPayload(expected.to_owned()));
            }
        }
    }
    Ok(edit)
}

pub(super) fn by_admin(fields: &Fields) -> Result<AdminEdit<'_>, ApiError> {
    Ok(AdminEdit {
        basic: basic(fields)?,
        email_verified: fields.flag("emailVerified")?,
        phone_number: set(fields, "phoneNumber")?,
        custom_claims: set_or_clear(fields, "customAttributes")?,
        // The first is the name in an update, the second in a sign-up.
        disabled: fields.flag("disableUser")?.or(fields.flag("disabled")?),
        link: fields.object("linkProviderUserInfo")?.as_ref().map(identity).transpose()?,
        factors: factors(fields)?,
        created_at_millis: fields.integer("createdAt")?,
        last_login_at_millis: fields.integer("lastLoginAt")?,
        valid_since_seconds: fields.integer("validSince")?,
    })
}

/// A sign-up and an import have `mfaInfo`, and an update has `mfa.enrollments`.
fn factors(fields: &Fields) -> Result<Option<Vec<FactorEdit>>, ApiError> {
    let listed = match fields.object("mfa")? {
        Some(mfa) => mfa.objects("enrollments")?,
        None if fields.has("mfaInfo") => fields.objects("mfaInfo")?,
        None => return Ok(None),
    };
    let factor = |fields: &Fields| {
        let enrolled_at = fields.filled("enrolledAt")?.map(str::parse::<jiff::Timestamp>).transpose();
        let enrolled_at =
            enrolled_at.map_err(|_| ApiError::InvalidPayload("/enrolledAt must be an RFC 3339 time".to_owned()))?;
        Ok(Some(FactorEdit {
            id: fields.filled("mfaEnrollmentId")?.map(str::to_owned),
            display_name: fields.filled("displayName")?.map(str::to_owned),
            enrolled_at_millis: enrolled_at.map(|time| time.as_millisecond()),
            phone_number: fields.filled("phoneInfo")?.map(str::to_owned),
        }))
    };
    listed.iter().map(factor).collect()
}

pub(super) fn identity(fields: &Fields) -> Result<Identity, ApiError> {
    let optional = |name| fields.filled(name).map(|text| text.map(str::to_owned));
    Ok(Identity {
        provider: fields.required("providerId", "MISSING_PROVIDER_ID")?.to_owned(),
        raw_id: fields.required("rawId", "MISSING_RAW_ID")?.to_owned(),
        email: optional("email")?,
        phone_number: optional("phoneNumber")?,
        display_name: optional("displayName")?,
        photo_url: optional("photoUrl")?,
    })
}

fn set<'a>(fields: &'a Fields, name: &str) -> Result<Change<'a>, ApiError> {
    Ok(fields.filled(name)?.map_or(Change::Keep, Change::Set))
}

fn set_or_clear<'a>(fields: &'a Fields, name: &str) -> Result<Change<'a>, ApiError> {
    Ok(match fields.text(name)? {
        None => Change::Keep,
        Some("") => Change::Clear,
        Some(text) => Change::Set(text),
    })
}
