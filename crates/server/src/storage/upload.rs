//! What every kind of upload shares, and the kinds that take one request.

use std::sync::Arc;

use firebowl_sandbox::Caller;
use firebowl_sandbox::storage::{Upload, new_token};
use firebowl_storage::{Change, Checksums, Conditions, Content, DOWNLOAD_TOKENS, Field, Key, Metadata, Object, Result};
use serde_json::Value;

use super::body::{Json, Source};
use super::call::{Call, encode};
use super::multipart::Multipart;
use super::{firebase, on_disk, resource};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocol {
    Firebase,
    JsonApi,
}

/// Who writes where.
#[derive(Clone)]
pub(super) struct Target<'a> {
    pub(super) protocol: Protocol,
    pub(super) caller: Caller,
    pub(super) bucket: &'a str,
    /// The name in the URL's path, if it has one.
    pub(super) name: Option<&'a str>,
}

/// All of an upload but its bytes.
#[derive(Clone)]
pub(super) struct Plan {
    pub(super) protocol: Protocol,
    pub(super) caller: Caller,
    pub(super) key: Key,
    pub(super) conditions: Conditions,
    pub(super) metadata: Metadata,
    pub(super) checksums: Checksums,
}

pub(super) async fn simple(call: &mut Call, target: Target<'_>) -> Result<Value> {
    let plan = target.plan(call, &Json::new(), call.header("content-type"))?;
    let content = receive(call.storage().upload(), &mut call.body).await?;
    plan.finish(call, content)
}

pub(super) async fn multipart(call: &mut Call, target: Target<'_>) -> Result<Value> {
    let (upload, boundary) = (call.storage().upload(), call.header("content-type").unwrap_or_default().to_owned());
    let mut parts = Multipart::open(&mut call.body, &boundary).await?;
    parts.part().await?;
    let json = parts.json().await?;
    let content_type = parts.part().await?;
    let content = receive(upload, &mut parts).await?;
    parts.close()?;
    target.plan(call, &json, content_type.as_deref())?.finish(call, content)
}

pub(super) async fn receive(mut upload: Upload, source: &mut impl Source) -> Result<Content> {
    loop {
        let (bytes, is_last) = source.batch().await?;
        let append = move || upload.append(&bytes).map(|()| upload);
        if is_last {
            return on_disk(|| append()?.finish()).await;
        }
        upload = on_disk(append).await?;
    }
}

impl Target<'_> {
    /// `content_type` counts if the JSON has none.
    pub(super) fn plan(self, call: &Call, json: &Json, content_type: Option<&str>) -> Result<Plan> {
        let Self { protocol, caller, bucket, name } = self;
        let key = Key::new(bucket, name.or(call.query("name")).or(resource::text(json, "name")?).unwrap_or_default())?;
        let mut patch = match protocol {
            Protocol::Firebase => firebase::patch(&caller, json)?,
            Protocol::JsonApi => resource::admin_patch(call, json)?,
        };
        let mut default = |field, value: &str| _ = patch.fields.entry(field).or_default().get_or_insert(value.into());
        default(Field::ContentType, content_type.filter(|name| !name.is_empty()).unwrap_or("application/octet-stream"));
        if let Some(encoding) = call.query("contentEncoding") {
            default(Field::ContentEncoding, encoding);
        }
        if protocol == Protocol::Firebase {
            let file_name = key.name().rsplit('/').next().unwrap_or_default();
            default(Field::ContentDisposition, &format!("inline; filename*=utf-8''{}", encode(file_name)));
            default(Field::ContentEncoding, "identity");
            patch.custom.entry(DOWNLOAD_TOKENS.to_owned()).or_default().get_or_insert_with(new_token);
        }
        let conditions = if protocol == Protocol::JsonApi { call.conditions()? } else { Conditions::default() };
        let (metadata, checksums) = (Metadata::default().patched(patch)?, resource::checksums(json)?);
        Ok(Plan { protocol, caller, key, conditions, metadata, checksums })
    }
}

impl Plan {
    /// Only here does the object change, so an upload that stops short leaves the old one whole.
    pub(super) fn put(self, call: &Call, content: Content) -> Result<Arc<Object>> {
        let Self { caller, key, conditions, metadata, checksums, .. } = self;
        content.checksums.verify(&checksums)?;
        content.checksums.verify(&call.checksums())?;
        call.write(&caller, &key.clone(), Change::Put { key, conditions, content, metadata })
    }

    pub(super) fn finish(self, call: &Call, content: Content) -> Result<Value> {
        Ok(match self.protocol {
            Protocol::Firebase => resource::for_firebase(&*self.put(call, content)?),
            Protocol::JsonApi => resource::for_json_api(call, &*self.put(call, content)?),
        })
    }
}
