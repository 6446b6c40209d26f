//! The project's settings, as client SDKs read them and as tests set them.

use std::collections::BTreeSet;

use axum::http::Uri;
use axum::http::header::{HOST, ORIGIN};
use firebowl_auth::{Config, Error, PASSWORD_SYMBOLS};
use serde_json::{Value, json};

use super::{Call, Reply, resource};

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

pub(super) fn password_policy(Call { pool, .. }: &Call) -> Reply {
    let policy = pool.read(|auth, _| Ok::<_, Error>(auth.config.password_policy.clone()))?.unwrap_or_default();
    Ok(json!({
        "customStrengthOptions": {
            "minPasswordLength": policy.min_length,
            "maxPasswordLength": policy.max_length,
            "containsLowercaseCharacter": policy.lowercase.then_some(true),
            "containsUppercaseCharacter": policy.uppercase.then_some(true),
            "containsNumericCharacter": policy.numeric.then_some(true),
            "containsNonAlphanumericCharacter": policy.symbol.then_some(true),
        },
        "allowedNonAlphanumericCharacters": policy.symbol.then(|| PASSWORD_SYMBOLS.chars().collect::<Vec<_>>()),
        "enforcementState": "ENFORCE",
        "forceUpgradeOnSignin": policy.force_upgrade.then_some(true),
        "schemaVersion": 1,
    }))
}

/// `RecaptchaVerifier` throws without a site key. No token is ever checked.
pub(super) fn recaptcha_parameters(_: &Call) -> Reply {
    Ok(
        json!({"kind": "identitytoolkit#GetRecaptchaParamResponse", "recaptchaStoken": "unused", "recaptchaSiteKey": "unused"}),
    )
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
    Ok(project.auth().read(|auth, _| project_resource(project.id(), &auth.config)))
}

pub(super) fn update_config(call @ Call { project, .. }: &Call) -> Reply {
    project.auth().write(|auth, _| {
        auth.config.set_project_resource(resource::patched(call, project_resource(project.id(), &auth.config))?)?;
        Ok(project_resource(project.id(), &auth.config))
    })
}

pub(super) fn emulator_config(Call { project, .. }: &Call) -> Reply {
    Ok(project.auth().read(|auth, _| emulator_settings(&auth.config)))
}

pub(super) fn update_emulator_config(Call { project, fields, .. }: &Call) -> Reply {
    let flag = |group, name| fields.object(group)?.map_or(Ok(None), |group| group.flag(name));
    let duplicates = flag("signIn", "allowDuplicateEmails")?;
    let privacy = flag("emailPrivacyConfig", "enableImprovedEmailPrivacy")?;
    project.auth().write(|auth, _| {
        let config = &mut auth.config;
        config.allow_duplicate_emails = duplicates.unwrap_or(config.allow_duplicate_emails);
        config.improved_email_privacy = privacy.unwrap_or(config.improved_email_privacy);
        Ok(emulator_settings(config))
    })
}

fn project_resource(project: &str, config: &Config) -> Value {
    let mut described = config.resource().clone();
    resource::overlay(&mut described, emulator_settings(config));
    resource::overlay(&mut described, json!({"name": format!("projects/{project}/config")}));
    described
}

fn emulator_settings(config: &Config) -> Value {
    json!({
        "signIn": {"allowDuplicateEmails": config.allow_duplicate_emails},
        "emailPrivacyConfig": {"enableImprovedEmailPrivacy": config.improved_email_privacy},
    })
}
