//! Widens a page's content security policy just enough to let it reach the sandbox.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use super::origin::Origin;

const SCRIPT_DIRECTIVES: [&str; 3] = ["default-src", "script-src", "script-src-elem"];
const OTHER_DIRECTIVES: [&str; 5] = ["connect-src", "img-src", "media-src", "frame-src", "worker-src"];

/// The hashes, as policy sources, of an inline script as it was and as it is now.
pub(super) struct ChangedScript {
    before: String,
    after: String,
}

impl ChangedScript {
    pub(super) fn new(before: &str, after: &str) -> Self {
        // The browser hashes the text after its parser has normalized line ends.
        let source = |text: &str| format!("'sha256-{}'", STANDARD.encode(Sha256::digest(text.replace("\r\n", "\n"))));
        Self { before: source(before), after: source(after) }
    }
}

pub(super) fn allow_sandbox(policy: &str, origin: &Origin, changed: &[ChangedScript]) -> String {
    let widen = |directive: &str| {
        let mut words: Vec<String> = directive.split_ascii_whitespace().map(str::to_owned).collect();
        let name = words.first().map(|name| name.to_ascii_lowercase()).unwrap_or_default();
        if !SCRIPT_DIRECTIVES.iter().chain(&OTHER_DIRECTIVES).any(|known| *known == name) {
            return words.join(" ");
        }
        // `'none'` must stand alone.
        words.retain(|word| word != "'none'");
        words.extend([origin.sandbox_url(""), origin.sandbox_socket_url()]);
        // A longer hash than SHA-256 cannot be told to belong to a changed script, so it is taken to.
        let has_longer_hash = words.iter().any(|word| word.starts_with("'sha384-") || word.starts_with("'sha512-"));
        for script in changed {
            if has_longer_hash || words.contains(&script.before) {
                words.push(script.after.clone());
            }
        }
        words.join(" ")
    };
    policy.split(';').map(widen).collect::<Vec<_>>().join("; ")
}
