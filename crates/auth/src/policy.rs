use serde_json::Value;

use crate::{Error, PASSWORD_LENGTH};

/// The characters that count as non-alphanumeric.
pub const PASSWORD_SYMBOLS: &str = "^$*.[]{}()?\"!@#%&/\\,><':;|_~`-";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PasswordPolicy {
    pub min_length: usize,
    pub max_length: usize,
    pub lowercase: bool,
    pub uppercase: bool,
    pub numeric: bool,
    pub symbol: bool,
    /// Also refuses a sign-in with an older password that falls short.
    pub force_upgrade: bool,
}

impl Default for PasswordPolicy {
    fn default() -> Self {
        Self {
            min_length: *PASSWORD_LENGTH.start(),
            max_length: *PASSWORD_LENGTH.end(),
            lowercase: false,
            uppercase: false,
            numeric: false,
            symbol: false,
            force_upgrade: false,
        }
    }
}

impl PasswordPolicy {
    /// Reads a `passwordPolicyConfig`. One that is not enforced is no policy.
    pub(crate) fn parse(config: &Value) -> Result<Option<Self>, Error> {
        if config["passwordPolicyEnforcementState"] != "ENFORCE" {
            return Ok(None);
        }
        let option = |name| config.pointer(&format!("/passwordPolicyVersions/0/customStrengthOptions/{name}"));
        let length = |name| option(name).and_then(Value::as_u64).and_then(|length| length.try_into().ok());
        let required = |name| option(name).is_some_and(|flag| *flag == true);
        let policy = Self {
            min_length: length("minPasswordLength").unwrap_or(*PASSWORD_LENGTH.start()),
            max_length: length("maxPasswordLength").unwrap_or(*PASSWORD_LENGTH.end()),
            lowercase: required("containsLowercaseCharacter"),
            uppercase: required("containsUppercaseCharacter"),
            numeric: required("containsNumericCharacter"),
            symbol: required("containsNonAlphanumericCharacter"),
            force_upgrade: config["forceUpgradeOnSignin"] == true,
        };
        if !(6..=30).contains(&policy.min_length) || !(policy.min_length..=4096).contains(&policy.max_length) {
            return Err(Error::InvalidConfig("A password's minimum length is 6 to 30, and its maximum at most 4096."));
        }
        Ok(Some(policy))
    }

    pub(crate) fn check(&self, password: &str) -> Result<(), Error> {
        let length = password.encode_utf16().count();
        let lacks = |required: bool, is: fn(char) -> bool| required && !password.contains(is);
        let faults = [
            (length < self.min_length, format!("must contain at least {} characters", self.min_length)),
            (length > self.max_length, format!("may contain at most {} characters", self.max_length)),
            (lacks(self.lowercase, |c| c.is_ascii_lowercase()), "must contain a lower case character".to_owned()),
            (lacks(self.uppercase, |c| c.is_ascii_uppercase()), "must contain an upper case character".to_owned()),
            (lacks(self.numeric, |c| c.is_ascii_digit()), "must contain a numeric character".to_owned()),
            (
                lacks(self.symbol, |c| PASSWORD_SYMBOLS.contains(c)),
                "must contain a non-alphanumeric character".to_owned(),
            ),
        ];
        let missing: Vec<_> =
            faults.iter().filter(|(fails, _)| *fails).map(|(_, text)| format!("Password {text}")).collect();
        if missing.is_empty() { Ok(()) } else { Err(Error::PasswordPolicy(missing.join(", "))) }
    }
}
