//! From a method and a path to the code that serves them.

use axum::http::Method;
use percent_encoding::percent_decode_str;

use super::{
    ApiError, Handler, actions, admin, client, idp, import, mfa, passkeys, phone, providers, query, settings, tenants,
};

const IDENTITY_TOOLKIT: &str = "identitytoolkit.googleapis.com";
const SECURE_TOKEN: &str = "securetoken.googleapis.com";
/// The host of version 3, which the mobile SDKs and web SDKs before 9 call.
const LEGACY: &str = "www.googleapis.com";

pub(super) enum Route {
    /// Needs an API key.
    Client(Handler),
    /// Needs an API key, and may compute a slow password hash.
    Hashing(Handler),
    /// One path that does one thing for a client and another for an admin.
    Either { client: Handler, admin: Handler },
    /// Needs an admin's credential.
    Admin(Scoped),
    /// Gives admin access, and asks for no credential.
    Emulator(Scoped),
}

/// A call whose path names its project.
pub(super) struct Scoped {
    pub(super) project: String,
    pub(super) tenant: Option<String>,
    /// The segments after those.
    pub(super) path: Vec<String>,
    pub(super) handler: Handler,
    /// Is about settings, which a disabled tenant still has.
    pub(super) manages: bool,
}

impl Route {
    pub(super) fn scope(&self) -> Option<&Scoped> {
        match self {
            Self::Admin(scoped) | Self::Emulator(scoped) => Some(scoped),
            Self::Client(_) | Self::Hashing(_) | Self::Either { .. } => None,
        }
    }
}

pub(super) fn find(method: &Method, path: &str) -> Result<Route, ApiError> {
    let segments: Vec<_> = path.split('/').skip(1).map(|part| percent_decode_str(part).decode_utf8_lossy()).collect();
    let segments: Vec<&str> = segments.iter().map(AsRef::as_ref).filter(|part: &&str| !part.is_empty()).collect();
    let verb = method.as_str();
    let route = match *segments.as_slice() {
        [IDENTITY_TOOLKIT, "v1", name] => version_1(verb, name),
        [IDENTITY_TOOLKIT, "v1", "projects", ref rest @ ..] => {
            scoped(rest, false, |_, path| account_call(verb, path)).map(Route::Admin)
        }
        [IDENTITY_TOOLKIT, "v2" | "v2beta1", "projects", ref rest @ ..]
        | [IDENTITY_TOOLKIT, "admin", "v2", "projects", ref rest @ ..] => {
            scoped(rest, true, |in_tenant, path| settings_call(verb, in_tenant, path)).map(Route::Admin)
        }
        [IDENTITY_TOOLKIT, "v2", ref path @ ..] => version_2(verb, path).map(Route::Client),
        [SECURE_TOKEN, "v1", "token"] if verb == "POST" => Some(Route::Client(client::refresh)),
        [LEGACY, "identitytoolkit", "v3", "relyingparty", name] => renamed(name).and_then(|name| version_1(verb, name)),
        ["emulator", "v1", "projects", ref rest @ ..] => {
            scoped(rest, true, |_, path| emulator_call(verb, path)).map(Route::Emulator)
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
        ("POST", "accounts:signInWithPassword") => Route::Hashing(client::sign_in_with_password),
        ("POST", "accounts:signInWithCustomToken") => Route::Client(client::sign_in_with_custom_token),
        ("POST", "accounts:createAuthUri") => Route::Client(client::create_auth_uri),
        ("POST", "accounts:signInWithIdp") => Route::Client(idp::sign_in),
        ("POST", "accounts:sendOobCode") => Route::Either { client: actions::send, admin: actions::send_or_return },
        ("POST", "accounts:resetPassword") => Route::Client(actions::reset_password),
        ("POST", "accounts:signInWithEmailLink") => Route::Client(actions::sign_in),
        ("POST", "accounts:sendVerificationCode") => Route::Client(phone::send_code),
        ("POST", "accounts:signInWithPhoneNumber") => Route::Client(phone::sign_in),
        ("GET", "recaptchaParams") => Route::Client(settings::recaptcha_parameters),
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
        "verifyAssertion" => "accounts:signInWithIdp",
        "getOobConfirmationCode" => "accounts:sendOobCode",
        "resetPassword" => "accounts:resetPassword",
        "emailLinkSignin" => "accounts:signInWithEmailLink",
        "sendVerificationCode" => "accounts:sendVerificationCode",
        "verifyPhoneNumber" => "accounts:signInWithPhoneNumber",
        "getRecaptchaParam" => "recaptchaParams",
        "getProjectConfig" => "projects",
        _ => return None,
    })
}

fn version_2(verb: &str, path: &[&str]) -> Option<Handler> {
    Some(match (verb, path) {
        ("GET", ["passwordPolicy"]) => settings::password_policy,
        ("GET", ["recaptchaConfig"]) => settings::recaptcha,
        ("POST", ["accounts", "mfaEnrollment:start"]) => mfa::start_enrollment,
        ("POST", ["accounts", "mfaEnrollment:finalize"]) => mfa::finish_enrollment,
        ("POST", ["accounts", "mfaEnrollment:withdraw"]) => mfa::withdraw,
        ("POST", ["accounts", "mfaSignIn:start"]) => mfa::start_sign_in,
        ("POST", ["accounts", "mfaSignIn:finalize"]) => mfa::finish_sign_in,
        ("POST", ["accounts", "passkeyEnrollment:start"]) => passkeys::start_enrollment,
        ("POST", ["accounts", "passkeyEnrollment:finalize"]) => passkeys::finish_enrollment,
        ("POST", ["accounts", "passkeySignIn:start"]) => passkeys::start_sign_in,
        ("POST", ["accounts", "passkeySignIn:finalize"]) => passkeys::finish_sign_in,
        _ => return None,
    })
}

/// Reads `PROJECT[/tenants/TENANT]/PATH`, where a verb on the project or the tenant counts as the path.
fn scoped(segments: &[&str], manages: bool, find: impl FnOnce(bool, &[&str]) -> Option<Handler>) -> Option<Scoped> {
    let mut segments = segments.to_vec();
    let verb = segments.last().and_then(|last| last.rsplit_once(':'));
    if let Some((owner, verb @ ("createSessionCookie" | "queryAccounts"))) = verb {
        segments.pop();
        segments.extend([owner, verb]);
    }
    let (project, tenant, path) = match segments.as_slice() {
        [project, "tenants", tenant, path @ ..] => (*project, Some(*tenant), path),
        [project, path @ ..] => (*project, None, path),
        [] => return None,
    };
    let handler = find(tenant.is_some(), path)?;
    let path = path.iter().copied().map(str::to_owned).collect();
    Some(Scoped { project: project.to_owned(), tenant: tenant.map(str::to_owned), path, handler, manages })
}

fn account_call(verb: &str, path: &[&str]) -> Option<Handler> {
    Some(match (verb, path) {
        ("POST", ["accounts"]) => admin::create,
        ("POST", ["accounts:lookup"]) => admin::lookup,
        ("POST", ["accounts:update"]) => admin::update,
        ("POST", ["accounts:delete"]) => admin::delete,
        ("POST", ["accounts:batchDelete"]) => admin::delete_many,
        ("GET", ["accounts:batchGet"]) => admin::list,
        ("POST", ["accounts:batchCreate"]) => import::import,
        ("POST", ["accounts:query" | "queryAccounts"]) => query::query,
        ("POST", ["accounts:sendOobCode"]) => actions::send_or_return,
        ("POST", ["createSessionCookie"]) => admin::create_session_cookie,
        _ => return None,
    })
}

fn settings_call(verb: &str, in_tenant: bool, path: &[&str]) -> Option<Handler> {
    let is_provider = path.first().is_some_and(|collection| providers::COLLECTIONS.contains(collection));
    Some(match (verb, in_tenant, path) {
        ("GET", false, ["config"]) => settings::config,
        ("PATCH", false, ["config"]) => settings::update_config,
        ("POST", false, ["tenants"]) => tenants::create,
        ("GET", false, ["tenants"]) => tenants::list,
        ("GET", true, []) => tenants::get,
        ("PATCH", true, []) => tenants::update,
        ("DELETE", true, []) => tenants::delete,
        ("POST", _, [_]) if is_provider => providers::create,
        ("GET", _, [_]) if is_provider => providers::list,
        ("GET", _, [_, _]) if is_provider => providers::get,
        ("PATCH", _, [_, _]) if is_provider => providers::update,
        ("DELETE", _, [_, _]) if is_provider => providers::delete,
        _ => return None,
    })
}

fn emulator_call(verb: &str, path: &[&str]) -> Option<Handler> {
    Some(match (verb, path) {
        ("DELETE", ["accounts"]) => admin::delete_all,
        ("GET", ["config"]) => settings::emulator_config,
        ("PATCH", ["config"]) => settings::update_emulator_config,
        ("GET", ["oobCodes"]) => actions::list,
        ("GET", ["verificationCodes"]) => phone::list,
        _ => return None,
    })
}
