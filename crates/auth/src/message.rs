use crate::ActionCode;

/// What production would send to a user, or their authenticator app would show.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Message {
    Email(ActionCode),
    Sms { phone_number: String, code: String },
    Totp { account: String, code: String },
}
