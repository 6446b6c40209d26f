//! Codes by SMS, and signing in with them.

use rand::RngExt;

use crate::session::Session;
use crate::user::phone_number;
use crate::{Auth, Context, Error, Identifier, Message, PHONE_PROVIDER, SignIn};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SmsCode {
    pub phone_number: String,
    pub code: String,
}

#[derive(Debug, Clone, Copy)]
pub struct SmsAnswer<'a> {
    pub session_info: &'a str,
    pub code: &'a str,
}

#[derive(Debug, Clone, Copy)]
pub enum PhoneProof<'a> {
    Sms(SmsAnswer<'a>),
    /// From [`PhoneOutcome::Taken`].
    Temporary {
        proof: &'a str,
        phone_number: &'a str,
    },
}

#[derive(Debug, Clone)]
pub enum PhoneOutcome {
    SignedIn(SignIn),
    /// The number cannot be linked, since it is another user's. The proof signs in as them without a second code.
    Taken {
        phone_number: String,
        proof: String,
    },
}

/// Why a credential is presented.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intent<'a> {
    SignIn,
    /// Never creates an account.
    Reauthenticate,
    Link {
        id_token: &'a str,
    },
}

impl<'a> Intent<'a> {
    pub(crate) fn id_token(self) -> Option<&'a str> {
        match self {
            Self::Link { id_token } => Some(id_token),
            Self::SignIn | Self::Reauthenticate => None,
        }
    }
}

impl Auth {
    /// The codes that have not been used, oldest first, each after its session info.
    pub fn sms_codes(&self) -> impl Iterator<Item = (&str, &SmsCode)> {
        self.sms_codes.iter()
    }

    /// Returns the session info that must come back with the code.
    pub fn start_phone_sign_in(&mut self, cx: &mut Context, number: &str) -> Result<String, Error> {
        let number = phone_number(cx, number)?;
        if self.accounts.find(&Identifier::phone(&number)).is_some_and(|user| !user.factors.is_empty()) {
            return Err(Error::PhoneAsFirstFactor);
        }
        Ok(self.send_sms(cx, number))
    }

    pub fn sign_in_with_phone(
        &mut self,
        cx: &mut Context,
        proof: PhoneProof,
        intent: Intent,
    ) -> Result<PhoneOutcome, Error> {
        let number = match proof {
            PhoneProof::Sms(answer) => self.redeem_sms(cx, answer)?,
            PhoneProof::Temporary { proof, phone_number } => {
                let proven = self.phone_proofs.get(cx, proof, Error::InvalidTemporaryProof, Error::SessionExpired)?;
                Some(proven).filter(|proven| proven == phone_number).ok_or(Error::InvalidTemporaryProof)?
            }
        };
        let identifier = Identifier::phone(&number);
        let mut user = self.linking_or_owning(cx, intent.id_token(), &identifier)?;
        match (self.accounts.find(&identifier), proof) {
            (None, _) if intent == Intent::Reauthenticate => return Err(Error::UserNotFound),
            (Some(owner), PhoneProof::Sms(_)) if owner.uid != user.uid => {
                let proof = self.phone_proofs.issue(cx, |_| number.clone());
                return Ok(PhoneOutcome::Taken { phone_number: number, proof });
            }
            _ if !user.factors.is_empty() => return Err(Error::PhoneAsFirstFactor),
            _ => user.phone_number = Some(number),
        }
        self.sign_in(cx, Session::start(cx, &user, PHONE_PROVIDER), user).map(PhoneOutcome::SignedIn)
    }

    pub(crate) fn send_sms(&mut self, cx: &mut Context, phone_number: String) -> String {
        let fixed = self.config.test_code(&phone_number);
        let code = fixed.map_or_else(|| cx.rng.random_range(100_000..1_000_000).to_string(), str::to_owned);
        cx.sent.push(Message::Sms { phone_number: phone_number.clone(), code: code.clone() });
        self.sms_codes.issue(cx, |_| SmsCode { phone_number, code })
    }

    /// Returns the number that the code went to.
    pub(crate) fn redeem_sms(&mut self, cx: &Context, answer: SmsAnswer) -> Result<String, Error> {
        let sent = self.sms_codes.get(cx, answer.session_info, Error::InvalidSessionInfo, Error::SessionExpired)?;
        if sent.code != answer.code {
            return Err(Error::InvalidCode);
        }
        self.sms_codes.remove(answer.session_info);
        Ok(sent.phone_number)
    }
}
