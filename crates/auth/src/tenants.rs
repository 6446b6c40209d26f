//! A tenant is an [`Auth`] of its own inside a project's.

use std::ops::Bound;
use std::sync::Arc;

use serde_json::Value;

use crate::{Auth, Config, Context, Error};

impl Auth {
    /// A copy of a tenant. Unless `strict`, every id names one, which starts empty and open to every method.
    pub fn tenant(&self, id: &str, strict: bool) -> Result<Self, Error> {
        let mut tenant = match self.tenants.get(id) {
            Some(tenant) => Self::clone(tenant),
            None if strict => return Err(Error::TenantNotFound),
            None => Self { config: Config::open_tenant(), ..Self::default() },
        };
        tenant.config.inherit(&self.config);
        Ok(tenant)
    }

    pub fn put_tenant(&mut self, id: &str, tenant: Self) {
        self.tenants.insert(id.to_owned(), Arc::new(tenant));
    }

    /// Returns the new tenant's id which, as in production, starts with its display name.
    pub fn create_tenant(&mut self, cx: &mut Context, resource: Value) -> Result<String, Error> {
        let name = resource.get("displayName").and_then(Value::as_str).unwrap_or("tenant");
        let stem: String = name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(20).collect();
        let id = loop {
            let id = format!("{stem}-{:.5}", cx.random_id().to_lowercase());
            if !self.tenants.contains_key(&id) {
                break id;
            }
        };
        let mut tenant = Self::default();
        tenant.config.set_tenant_resource(resource)?;
        self.put_tenant(&id, tenant);
        Ok(id)
    }

    pub fn delete_tenant(&mut self, id: &str) {
        self.tenants.remove(id);
    }

    /// The tenants whose ids sort after `id`, in order.
    pub fn tenants_after(&self, id: &str) -> impl Iterator<Item = (&str, &Self)> {
        let rest = self.tenants.range::<_, str>((Bound::Excluded(id), Bound::Unbounded));
        rest.map(|(id, tenant)| (id.as_str(), tenant.as_ref()))
    }
}
