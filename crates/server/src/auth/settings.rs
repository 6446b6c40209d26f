//! The project's settings, as client SDKs read them and as tests set them.

use std::collections::BTreeSet;

use axum::http::Uri;
use axum::http::header::{HOST, ORIGIN};
use firebowl_auth::{Config, PASSWORD_LENGTH};
use serde_json::{Value, json};

use super::{Call, Reply};

/// The official emulator's, for every project.
pub(super) const PROJECT_NUMBER: &str = "12345";

/// A request that got this far has passed the host and origin checks, so its page's domain is authorized.
pub(super) fn project(Call { headers, .. }: &Call) -> Reply {
    let hosts = [HOST, ORIGIN].into_iter().filter_map(|name| {
        let address = Uri::try_from(headers.get(name)?.as_bytes()).ok()?;
        address.host().map(str::to_owned)
    });
    let domains: BTreeSet<_> = hosts.chain(["localhost".to_owned()]).collect();
    Ok(json!({"projectId": PROJECT_NUMBER, "authorizedDomains": domains}))
}

pub(super) fn password_policy(_: &Call) -> Reply {
    Ok(json!({
        "customStrengthOptions": {
            "minPasswordLength": PASSWORD_LENGTH.start(),
            "maxPasswordLength": PASSWORD_LENGTH.end(),
        },
        "enforcementState": "ENFORCE",
        "schemaVersion": 1,
    }))
}

/// `initializeRecaptchaConfig` throws without a key. With every provider off, the SDK never uses it.
pub(super) fn recaptcha(_: &Call) -> Reply {
    let off = |provider| json!({"provider": provider, "enforcementState": "OFF"});
    Ok(json!({
        "recaptchaKey": format!("projects/{PROJECT_NUMBER}/keys/unused"),
        "recaptchaEnforcementState": [off("EMAIL_PASSWORD_PROVIDER"), off("PHONE_PROVIDER")],
    }))
}

pub(super) fn config(Call { project, .. }: &Call) -> Reply {
    Ok(config_reply(project.auth().read(|auth, _| auth.config)))
}

pub(super) fn update_config(Call { project, fields, .. }: &Call) -> Reply {
    let flag = |group, name| fields.object(group)?.map_or(Ok(None), |group| group.flag(name));
    let duplicates = flag("signIn", "allowDuplicateEmails")?;
    let privacy = flag("emailPrivacyConfig", "enableImprovedEmailPrivacy")?;
    project.auth().write(|auth, _| {
        let config = &mut auth.config;
        config.allow_duplicate_emails = duplicates.unwrap_or(config.allow_duplicate_emails);
        config.improved_email_privacy = privacy.unwrap_or(config.improved_email_privacy);
        Ok(config_reply(*config))
    })
}

fn config_reply(config: Config) -> Value {
    json!({
        "signIn": {"allowDuplicateEmails": config.allow_duplicate_emails},
        "emailPrivacyConfig": {"enableImprovedEmailPrivacy": config.improved_email_privacy},
    })
}
