//! Who is calling, and about which project.

use std::sync::Arc;

use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use firebowl_sandbox::{Project, Sandbox, is_admin_token};

use super::route::Route;
use super::{ApiError, Fields, Handler};
use crate::AdminRefused;

/// The project that the request is about, and the handler that its caller has a right to.
pub(super) fn admit(
    sandbox: &Sandbox,
    route: &Route,
    head: &Parts,
    fields: &Fields,
) -> Result<(Arc<Project>, Handler), ApiError> {
    let by_key = || api_key(head, fields).map(|key| sandbox.project_for_api_key(key));
    match route {
        Route::Client(handler) if api_key(head, fields).is_ok() => Ok((by_key()?, *handler)),
        Route::Client(handler) if is_admin(head)? => Ok((target(sandbox, fields)?, *handler)),
        Route::Either { admin, .. } if is_admin(head)? => Ok((target(sandbox, fields)?, *admin)),
        Route::Admin { project, handler } if is_admin(head)? => Ok((sandbox.project(project), *handler)),
        Route::Either { client, .. } if fields.filled("targetProjectId")?.is_none() => Ok((by_key()?, *client)),
        Route::Client(_) | Route::Either { .. } | Route::Admin { .. } => {
            api_key(head, fields)?;
            Err(ApiError::refused(
                "INSUFFICIENT_PERMISSION : Only authenticated requests can specify target_project_id.",
            ))
        }
        Route::Emulator { project, handler } => {
            check_admin_allowed(head)?;
            Ok((sandbox.project(project), *handler))
        }
    }
}

fn api_key<'a>(head: &'a Parts, fields: &'a Fields) -> Result<&'a str, ApiError> {
    let header = || head.headers.get("x-goog-api-key")?.to_str().ok().filter(|key| !key.is_empty());
    fields.filled("key")?.or_else(header).ok_or(ApiError::MissingApiKey)
}

fn target(sandbox: &Sandbox, fields: &Fields) -> Result<Arc<Project>, ApiError> {
    Ok(fields.filled("targetProjectId")?.map_or_else(|| sandbox.default_project(), |id| sandbox.project(id)))
}

fn is_admin(head: &Parts) -> Result<bool, ApiError> {
    let credential = head.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let Some((_, token)) = credential.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
        return Ok(false);
    };
    if !is_admin_token(token) {
        return Err(ApiError::InvalidCredential);
    }
    check_admin_allowed(head)?;
    Ok(true)
}

fn check_admin_allowed(head: &Parts) -> Result<(), ApiError> {
    match head.extensions.get::<AdminRefused>() {
        Some(_) => Err(ApiError::AdminRefused),
        None => Ok(()),
    }
}
