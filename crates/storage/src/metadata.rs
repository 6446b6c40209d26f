//! The part of an object that clients may edit.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Error, Result};

/// The custom key under which Firebase keeps an object's download tokens, between commas.
pub const DOWNLOAD_TOKENS: &str = "firebaseStorageDownloadTokens";
const MOST_CUSTOM_BYTES: usize = 8 << 10;
const MOST_ACL_ENTRIES: usize = 100;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Metadata {
    pub fields: BTreeMap<Field, String>,
    pub custom: BTreeMap<String, String>,
    pub acl: Acl,
    pub holds: BTreeSet<Hold>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    CacheControl,
    ContentDisposition,
    ContentEncoding,
    ContentLanguage,
    ContentType,
    CustomTime,
    StorageClass,
}

/// While an object has one, it can be neither replaced nor deleted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hold {
    Temporary,
    EventBased,
}

/// The role of each entity, such as `READER` for `allUsers`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Acl(pub BTreeMap<String, String>);

#[derive(Debug, Clone)]
pub enum AclEdit {
    Replace(Acl),
    Grant { entity: String, role: String },
    Revoke { entity: String },
}

/// `None` removes a value. What a patch does not name stays.
#[derive(Debug, Clone, Default)]
pub struct Patch {
    pub fields: BTreeMap<Field, Option<String>>,
    /// Removes every custom key first.
    pub clear_custom: bool,
    pub custom: BTreeMap<String, Option<String>>,
    pub acl: Option<AclEdit>,
    pub holds: BTreeMap<Hold, bool>,
}

impl Field {
    /// Those that a download sends as headers.
    pub const HEADERS: [Self; 5] =
        [Self::CacheControl, Self::ContentDisposition, Self::ContentEncoding, Self::ContentLanguage, Self::ContentType];

    /// Its name in JSON and in rules.
    pub fn name(self) -> &'static str {
        match self {
            Self::CacheControl => "cacheControl",
            Self::ContentDisposition => "contentDisposition",
            Self::ContentEncoding => "contentEncoding",
            Self::ContentLanguage => "contentLanguage",
            Self::ContentType => "contentType",
            Self::CustomTime => "customTime",
            Self::StorageClass => "storageClass",
        }
    }
}

impl Metadata {
    pub fn get(&self, field: Field) -> Option<&str> {
        self.fields.get(&field).map(String::as_str)
    }

    pub fn download_tokens(&self) -> impl Iterator<Item = &str> {
        self.custom.get(DOWNLOAD_TOKENS).into_iter().flat_map(|all| all.split(',')).filter(|token| !token.is_empty())
    }

    /// The custom keys that Firebase shows to clients and to rules.
    pub fn visible_custom(&self) -> impl Iterator<Item = (&str, &str)> {
        self.custom.iter().map(|(key, value)| (key.as_str(), value.as_str())).filter(|(key, _)| *key != DOWNLOAD_TOKENS)
    }

    pub fn patched(mut self, patch: Patch) -> Result<Self> {
        if patch.clear_custom {
            self.custom.clear();
        }
        merge(&mut self.fields, patch.fields);
        merge(&mut self.custom, patch.custom);
        for (hold, is_on) in patch.holds {
            _ = if is_on { self.holds.insert(hold) } else { self.holds.remove(&hold) };
        }
        self.acl.edit(patch.acl)?;

        if let Some((field, _)) = self.fields.iter().find(|(_, value)| value.contains(is_unfit_for_header)) {
            return Err(Error::invalid(format!("{} holds a control character. Remove it.", field.name())));
        }
        let bytes: usize = self.custom.iter().map(|(key, value)| key.len() + value.len()).sum();
        if bytes > MOST_CUSTOM_BYTES {
            let message = format!("The custom metadata has {bytes} bytes, and may have {MOST_CUSTOM_BYTES} at most.");
            return Err(Error::invalid(message));
        }
        Ok(self)
    }
}

impl Acl {
    pub fn is_public(&self) -> bool {
        self.0.contains_key("allUsers")
    }

    pub(crate) fn edit(&mut self, edit: Option<AclEdit>) -> Result<()> {
        match edit {
            None => {}
            Some(AclEdit::Replace(acl)) => *self = acl,
            Some(AclEdit::Grant { entity, role }) => _ = self.0.insert(entity, role),
            Some(AclEdit::Revoke { entity }) => _ = self.0.remove(&entity),
        }
        if let Some(role) = self.0.values().find(|role| !["READER", "WRITER", "OWNER"].contains(&role.as_str())) {
            return Err(Error::invalid(format!("{role:?} is not a role. Use READER, WRITER or OWNER.")));
        }
        if self.0.len() > MOST_ACL_ENTRIES {
            return Err(Error::invalid(format!("An ACL may have {MOST_ACL_ENTRIES} entries at most.")));
        }
        Ok(())
    }
}

fn is_unfit_for_header(c: char) -> bool {
    c.is_ascii_control() && c != '\t'
}

fn merge<K: Ord>(values: &mut BTreeMap<K, String>, patch: BTreeMap<K, Option<String>>) {
    for (key, value) in patch {
        match value {
            Some(value) => values.insert(key, value),
            None => values.remove(&key),
        };
    }
}
