//! Auth's pages: the account picker, the SDK's helper frame, and what the links in emails lead to.

mod action;
mod api;
mod continue_url;
mod helper_frame;
mod html;
mod picker;

use std::sync::Arc;

use axum::Router;
use axum::routing::{get, put};
use firebowl_sandbox::Sandbox;

use self::api::Api;
use self::helper_frame::Mailbox;

struct Pages {
    sandbox: Arc<Sandbox>,
    api: Api,
    mailbox: Mailbox,
}

/// Serves the pages, and hands every other request to `api`.
pub(super) fn around(api: Router, sandbox: Arc<Sandbox>) -> Router {
    let pages = Pages { sandbox, api: Api::new(api.clone()), mailbox: Mailbox::default() };
    let mut router = Router::new().route("/emulator/action", get(action::respond).post(action::respond));
    // An unchanged app asks its `authDomain`, which the app's origin makes the first segment of the path.
    for base in ["/emulator/auth", "/{domain}/__/auth"] {
        router = router
            .route(&format!("{base}/handler"), get(picker::respond))
            .route(&format!("{base}/iframe"), get(helper_frame::respond))
            .route(&format!("{base}/mailbox"), put(helper_frame::deposit).delete(helper_frame::collect));
    }
    router.fallback_service(api).with_state(Arc::new(pages))
}

/// The fields of a query or a form, in their order.
struct Parameters(Vec<(String, String)>);

impl Parameters {
    fn parse(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().collect())
    }

    fn of(uri: &axum::http::Uri) -> Self {
        Self::parse(uri.query().unwrap_or_default().as_bytes())
    }

    /// An empty value is no value.
    fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(key, value)| key == name && !value.is_empty()).map(|(_, value)| value.as_str())
    }

    fn without<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a (String, String)> {
        self.0.iter().filter(move |(key, _)| key != name)
    }
}

fn encode<'a>(fields: impl Iterator<Item = &'a (String, String)>) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish()
}
