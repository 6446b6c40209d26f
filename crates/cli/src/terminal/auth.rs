//! The links and codes that production would send to a user.

use firebowl_auth::{Action, ActionCode, Message};

use super::{BOLD, GOOD, LINK, Terminal, escape, paint};

impl Terminal {
    pub(crate) fn auth_message(&self, message: &Message) {
        let (purpose, style, secret) = match message {
            Message::Email(code) => (purpose(code), LINK, &code.link),
            Message::Sms { phone_number, code } => (format!("the SMS code for {phone_number} is"), BOLD, code),
            Message::Totp { account, code } => (format!("the authenticator code for {account} is"), BOLD, code),
        };
        // An address may hold a line break, and must not start a line of its own.
        let line = format!("{} {} {}", paint(GOOD, "auth:"), escape(&purpose), paint(style, secret));
        self.styled(line.replace('\n', "\\n"));
    }
}

fn purpose(ActionCode { action, email, new_email, .. }: &ActionCode) -> String {
    match action {
        Action::SignIn => format!("to sign in as {email}, open"),
        Action::ResetPassword => format!("to reset the password of {email}, open"),
        Action::VerifyEmail => format!("to verify {email}, open"),
        Action::ChangeEmail => format!("to change {email} to {}, open", new_email.as_deref().unwrap_or_default()),
        Action::RecoverEmail => format!("to change the address back to {email}, open"),
    }
}
