//! From a method and a path to the code that serves them.

use axum::http::Method;
use percent_encoding::percent_decode_str;

use super::{ApiError, Handler, admin, client, settings};

const IDENTITY_TOOLKIT: &str = "identitytoolkit.googleapis.com";
const SECURE_TOKEN: &str = "securetoken.googleapis.com";
/// The host of version 3, which the mobile SDKs and web SDKs before 9 call.
const LEGACY: &str = "www.googleapis.com";

pub(super) enum Route {
    /// Needs an API key.
    Client(Handler),
    /// One path that does one thing for a client and another for an admin.
    Either { client: Handler, admin: Handler },
    /// Needs an admin's credential.
    Admin { project: String, handler: Handler },
    /// Gives admin access, and asks for no credential.
    Emulator { project: String, handler: Handler },
}

pub(super) fn find(method: &Method, path: &str) -> Result<Route, ApiError> {
    let segments: Vec<_> = path.split('/').skip(1).map(|part| percent_decode_str(part).decode_utf8_lossy()).collect();
    let segments: Vec<&str> = segments.iter().map(AsRef::as_ref).filter(|part: &&str| !part.is_empty()).collect();
    let verb = method.as_str();
    let route = match *segments.as_slice() {
        [IDENTITY_TOOLKIT, "v1", name] => version_1(verb, name),
        [IDENTITY_TOOLKIT, "v1", "projects", project, name] => {
            project_call(verb, name).map(|handler| Route::Admin { project: project.to_owned(), handler })
        }
        [IDENTITY_TOOLKIT, "v2", "passwordPolicy"] if verb == "GET" => Some(Route::Client(settings::password_policy)),
        [IDENTITY_TOOLKIT, "v2", "recaptchaConfig"] if verb == "GET" => Some(Route::Client(settings::recaptcha)),
        [SECURE_TOKEN, "v1", "token"] if verb == "POST" => Some(Route::Client(client::refresh)),
        [LEGACY, "identitytoolkit", "v3", "relyingparty", name] => renamed(name).and_then(|name| version_1(verb, name)),
        ["emulator", "v1", "projects", project, name] => {
            emulator_call(verb, name).map(|handler| Route::Emulator { project: project.to_owned(), handler })
        }
        [IDENTITY_TOOLKIT | SECURE_TOKEN | "emulator", ..] | [LEGACY, "identitytoolkit", ..] => None,
        _ => return Err(ApiError::NotFound),
    };
    route.ok_or_else(|| ApiError::Unimplemented(format!("{method} {path}")))
}

fn version_1(verb: &str, name: &str) -> Option<Route> {
    Some(match (verb, name) {
        ("POST", "accounts:signUp") => Route::Either { client: client::sign_up, admin: admin::create },
        ("POST", "accounts:lookup") => Route::Either { client: client::lookup, admin: admin::lookup },
        ("POST", "accounts:update") => Route::Either { client: client::update, admin: admin::update },
        ("POST", "accounts:delete") => Route::Either { client: client::delete, admin: admin::delete },
        ("POST", "accounts:signInWithPassword") => Route::Client(client::sign_in_with_password),
        ("POST", "accounts:signInWithCustomToken") => Route::Client(client::sign_in_with_custom_token),
        ("POST", "accounts:createAuthUri") => Route::Client(client::create_auth_uri),
        ("GET", "projects") => Route::Client(settings::project),
        _ => return None,
    })
}

fn renamed(version_3: &str) -> Option<&'static str> {
    Some(match version_3 {
        "signupNewUser" => "accounts:signUp",
        "getAccountInfo" => "accounts:lookup",
        "setAccountInfo" => "accounts:update",
        "deleteAccount" => "accounts:delete",
        "verifyPassword" => "accounts:signInWithPassword",
        "verifyCustomToken" => "accounts:signInWithCustomToken",
        "createAuthUri" => "accounts:createAuthUri",
        "getProjectConfig" => "projects",
        _ => return None,
    })
}

fn project_call(verb: &str, name: &str) -> Option<Handler> {
    Some(match (verb, name) {
        ("POST", "accounts") => admin::create,
        ("POST", "accounts:lookup") => admin::lookup,
        ("POST", "accounts:update") => admin::update,
        ("POST", "accounts:delete") => admin::delete,
        ("POST", "accounts:batchDelete") => admin::delete_many,
        ("GET", "accounts:batchGet") => admin::list,
        _ => return None,
    })
}

fn emulator_call(verb: &str, name: &str) -> Option<Handler> {
    Some(match (verb, name) {
        ("DELETE", "accounts") => admin::delete_all,
        ("GET", "config") => settings::config,
        ("PATCH", "config") => settings::update_config,
        _ => return None,
    })
}
