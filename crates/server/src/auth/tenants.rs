//! The Admin API's tenants.

use firebowl_auth::Auth;
use serde_json::{Value, json};

use super::{ApiError, Call, Reply, reply, resource};

pub(super) fn create(call: &Call) -> Reply {
    let mut settings = json!({
        "allowPasswordSignup": false,
        "enableEmailLinkSignin": false,
        "enableAnonymousUser": false,
        "disableAuth": false,
        "mfaConfig": {"state": "DISABLED", "enabledProviders": []},
    });
    resource::overlay(&mut settings, resource::body(call)?);
    call.project.auth().write(|auth, cx| {
        let id = auth.create_tenant(cx, settings)?;
        Ok(described(call, &id, &auth.tenant(&id, cx.strict)?))
    })
}

pub(super) fn list(call: &Call) -> Reply {
    let after = call.fields.text("pageToken")?.unwrap_or_default();
    call.project.auth().read(|auth, _| {
        resource::page(call.fields, "tenants", auth.tenants_after(after).map(|(id, it)| (id, described(call, id, it))))
    })
}

pub(super) fn get(call: &Call) -> Reply {
    call.pool.read(|tenant, cx| Ok(described(call, cx.tenant.unwrap_or_default(), tenant)))
}

pub(super) fn update(call: &Call) -> Reply {
    call.pool.write(|tenant, cx| {
        tenant.config.set_tenant_resource(resource::patched(call, tenant.config.resource().clone())?)?;
        Ok(described(call, cx.tenant.unwrap_or_default(), tenant))
    })
}

pub(super) fn delete(call: &Call) -> Reply {
    call.project.auth().write(|auth, _| {
        auth.delete_tenant(call.pool.tenant().unwrap_or_default());
        Ok::<_, ApiError>(json!({}))
    })
}

fn described(call: &Call, id: &str, tenant: &Auth) -> Value {
    let name = format!("projects/{}/tenants/{id}", call.project.id());
    reply::merged(tenant.config.resource().clone(), json!({"name": name, "tenantId": id}))
}
