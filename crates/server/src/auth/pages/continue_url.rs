//! Where a link leads once its work is done.

use axum::response::Redirect;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{Parameters, encode};

/// Any other scheme may be a native app's.
const UNSAFE_SCHEMES: [&str; 5] = ["javascript", "vbscript", "data", "blob", "file"];
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>');

/// An absolute URL that runs no script and is fit for a header.
pub(super) struct ContinueUrl(String);

impl ContinueUrl {
    pub(super) fn parse(url: &str) -> Option<Self> {
        let (scheme, _) = url.split_once(':')?;
        let is_scheme = scheme.starts_with(|first: char| first.is_ascii_alphabetic())
            && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
        let is_safe = is_scheme && !UNSAFE_SCHEMES.iter().any(|known| scheme.eq_ignore_ascii_case(known));
        is_safe.then(|| Self(utf8_percent_encode(url, ESCAPED).to_string()))
    }

    /// `fields` take the place of the URL's own of the same names.
    pub(super) fn with_query(&self, fields: &[&(String, String)]) -> Self {
        let (url, fragment) = self.0.split_at(self.0.find('#').unwrap_or(self.0.len()));
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let own = Parameters::parse(query.as_bytes());
        let kept = own.0.iter().filter(|(name, _)| fields.iter().all(|(other, _)| other != name));
        let root = if base.starts_with("http") && base.matches('/').count() == 2 { "/" } else { "" };
        Self(format!("{base}{root}?{}{fragment}", encode(kept.chain(fields.iter().copied()))))
    }

    pub(super) fn redirect(&self) -> Redirect {
        Redirect::to(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::ContinueUrl;

    #[test]
    fn a_url_that_could_run_script_is_refused() {
        for url in ["javascript:f()", "JavaScript:f()", " javascript:f()", "java\tscript:f()", "data:,", "/path", ""] {
            assert!(ContinueUrl::parse(url).is_none(), "{url}");
        }
    }

    #[test]
    fn a_query_is_merged_before_the_fragment() {
        let mode = ("mode".to_owned(), "signIn".to_owned());
        for (url, expected) in [
            ("http://localhost:5000", "http://localhost:5000/?mode=signIn"),
            ("https://a.test/é?mode=x&to=b#/c?d", "https://a.test/%C3%A9?to=b&mode=signIn#/c?d"),
            ("my.app://done\r\nX: y", "my.app://done%0D%0AX:%20y?mode=signIn"),
        ] {
            assert_eq!(ContinueUrl::parse(url).map(|url| url.with_query(&[&mode]).0).as_deref(), Some(expected));
        }
    }
}
