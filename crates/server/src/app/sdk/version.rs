use std::fmt;

/// An exact version, such as `12.0.0` or `9.0.0-beta.1`. It is safe as a folder's name, and npm cannot take it for a
/// range, a tag, a file or a URL.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Version {
    text: String,
    major: u16,
}

impl Version {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (release, label) = text.split_once('-').unwrap_or((text, "0"));
        let numbers: Vec<_> = release.split('.').collect();
        let &[major, _, _] = numbers.as_slice() else { return None };
        let is_number = |part: &&str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        // npm reads a name with an archive's ending as a path.
        let is_word = |part: &str| {
            !matches!(part.to_ascii_lowercase().as_str(), "" | "tgz" | "tar" | "gz")
                && part.bytes().all(|byte| byte.is_ascii_alphanumeric())
        };
        let is_valid = text.len() <= 64 && numbers.iter().all(is_number) && label.split(['.', '-']).all(is_word);
        is_valid.then_some(Self { text: text.to_owned(), major: major.parse().ok()? })
    }

    /// From version 9 on, `firebase-app.js` is a module and the classic script is `firebase-app-compat.js`.
    pub(super) fn is_modular(&self) -> bool {
        self.major >= 9
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn takes_only_exact_versions() {
        for text in ["8.10.1", "9.0.0-beta.1", "10.7.1-canary.ab12"] {
            assert_eq!(Version::parse(text).unwrap().to_string(), text);
        }
        for text in ["", "latest", "9", "9.0", "9.0.x", "+9.0.0", "9.0.0-", "9.0.0-a.tgz", "9.0.0-a b", "9.0.0-../a"] {
            assert_eq!(Version::parse(text), None, "{text}");
        }
    }
}
