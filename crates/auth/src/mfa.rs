//! Second factors: enrolling them, and the challenge that follows a first factor.

use std::sync::Arc;

use rand::RngExt;

use crate::session::{ANONYMOUS_PROVIDER, CUSTOM_PROVIDER, Session};
use crate::user::phone_number;
use crate::{Auth, Context, Error, Message, PHONE_PROVIDER, SignIn, SmsAnswer, TotpSecret, User};

const MAX_FACTORS: usize = 5;
const INELIGIBLE_FIRST_FACTORS: [&str; 4] = [ANONYMOUS_PROVIDER, CUSTOM_PROVIDER, PHONE_PROVIDER, "gc.apple.com"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Factor {
    pub id: String,
    pub display_name: Option<String>,
    pub enrolled_at_millis: i64,
    pub kind: FactorKind,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FactorKind {
    Phone(String),
    Totp(TotpSecret),
}

/// A factor as an admin describes it.
#[derive(Debug, Clone, Default)]
pub struct FactorEdit {
    pub id: Option<String>,
    pub display_name: Option<String>,
    pub enrolled_at_millis: Option<i64>,
    /// Without one, `id` must name a TOTP factor that the user has.
    pub phone_number: Option<String>,
}

#[derive(Debug, Clone, Copy)]
pub enum Enrollment<'a> {
    Sms(SmsAnswer<'a>),
    Totp { session_info: &'a str, code: &'a str },
}

#[derive(Debug, Clone, Copy)]
pub enum FactorAnswer<'a> {
    Sms(SmsAnswer<'a>),
    Totp { factor_id: &'a str, code: &'a str },
}

/// Where a good first factor leads.
#[derive(Debug, Clone)]
pub enum Outcome {
    SignedIn(SignIn),
    Challenged { user: Arc<User>, pending_credential: String },
}

impl Outcome {
    pub fn user(&self) -> &User {
        match self {
            Self::SignedIn(SignIn { user, .. }) | Self::Challenged { user, .. } => user,
        }
    }
}

impl Auth {
    /// Returns the session info that must come back with the code.
    pub fn start_sms_enrollment(&mut self, cx: &mut Context, id_token: &str, number: &str) -> Result<String, Error> {
        self.config.check_sms_factor()?;
        let (user, _) = self.enrolling(cx, id_token)?;
        let number = phone_number(cx, number)?;
        check_room(&user, &FactorKind::Phone(number.clone()))?;
        Ok(self.send_sms(cx, number))
    }

    /// Returns the session info that must come back with a code, and the secret that makes codes.
    pub fn start_totp_enrollment(&mut self, cx: &mut Context, id_token: &str) -> Result<(String, TotpSecret), Error> {
        self.config.totp_window()?;
        let (user, _) = self.enrolling(cx, id_token)?;
        let secret = TotpSecret(cx.rng.random());
        check_room(&user, &FactorKind::Totp(secret.clone()))?;
        show_totp(cx, &user, &secret);
        Ok((self.totp_enrollments.issue(cx, |_| (user.uid, secret.clone())), secret))
    }

    pub fn finish_enrollment(
        &mut self,
        cx: &mut Context,
        id_token: &str,
        enrollment: Enrollment,
        display_name: Option<&str>,
    ) -> Result<SignIn, Error> {
        let (mut user, session) = self.enrolling(cx, id_token)?;
        let kind = match enrollment {
            Enrollment::Sms(answer) => {
                self.config.check_sms_factor()?;
                FactorKind::Phone(self.redeem_sms(cx, answer)?)
            }
            Enrollment::Totp { session_info, code } => {
                let (uid, secret) =
                    self.totp_enrollments.get(cx, session_info, Error::InvalidSessionInfo, Error::SessionExpired)?;
                if uid != user.uid {
                    return Err(Error::InvalidSessionInfo);
                }
                self.check_totp(cx, &secret, code)?;
                self.totp_enrollments.remove(session_info);
                FactorKind::Totp(secret)
            }
        };
        check_room(&user, &kind)?;
        let display_name = display_name.map(str::to_owned);
        let factor = Factor { id: cx.random_id(), display_name, enrolled_at_millis: cx.now_millis, kind };
        let session = session.with_factor(&factor);
        user.factors.push(factor);
        self.issue_tokens(cx, &session, user)
    }

    pub fn withdraw_factor(&mut self, cx: &Context, id_token: &str, factor_id: &str) -> Result<SignIn, Error> {
        let (user, mut session) = self.authenticate(cx, id_token)?;
        let mut user = User::clone(user);
        factor(&user, |factor| factor.id == factor_id)?;
        user.factors.retain(|factor| factor.id != factor_id);
        session.second_factor.take_if(|used| used.id == factor_id);
        self.issue_tokens(cx, &session, user)
    }

    /// Returns the session info that must come back with the code.
    pub fn start_sms_challenge(&mut self, cx: &mut Context, pending: &str, factor_id: &str) -> Result<String, Error> {
        self.config.check_sms_factor()?;
        let (user, _) = self.challenged(cx, pending)?;
        match &factor(&user, |factor| factor.id == factor_id)?.kind {
            FactorKind::Phone(number) => Ok(self.send_sms(cx, number.clone())),
            FactorKind::Totp(_) => Err(Error::FactorNotFound),
        }
    }

    pub fn finish_challenge(&mut self, cx: &Context, pending: &str, answer: FactorAnswer) -> Result<SignIn, Error> {
        let (user, session) = self.challenged(cx, pending)?;
        let used = match answer {
            FactorAnswer::Sms(answer) => {
                let kind = FactorKind::Phone(self.redeem_sms(cx, answer)?);
                factor(&user, |factor| factor.kind == kind)?
            }
            FactorAnswer::Totp { factor_id, code } => {
                let used = factor(&user, |factor| factor.id == factor_id)?;
                let FactorKind::Totp(secret) = &used.kind else { return Err(Error::FactorNotFound) };
                self.check_totp(cx, secret, code)?;
                used
            }
        };
        self.challenges.remove(pending);
        self.sign_in(cx, Session { auth_time: cx.now_seconds(), ..session.with_factor(used) }, user)
    }

    pub(crate) fn pass_first_factor(
        &mut self,
        cx: &mut Context,
        session: Session,
        user: User,
    ) -> Result<Outcome, Error> {
        let (sms, totp) = (self.config.check_sms_factor().is_ok(), self.config.totp_window().is_ok());
        let usable = |factor: &Factor| if matches!(factor.kind, FactorKind::Phone(_)) { sms } else { totp };
        if !user.factors.iter().any(usable) {
            return self.sign_in(cx, session, user).map(Outcome::SignedIn);
        }
        user.check_access(session.auth_time)?;
        for factor in &user.factors {
            if let FactorKind::Totp(secret) = &factor.kind {
                show_totp(cx, &user, secret);
            }
        }
        let user = self.accounts.put(user)?;
        Ok(Outcome::Challenged { user, pending_credential: self.challenges.issue(cx, |_| session) })
    }

    fn enrolling(&self, cx: &Context, id_token: &str) -> Result<(User, Session), Error> {
        let (user, session) = self.authenticate(cx, id_token)?;
        if INELIGIBLE_FIRST_FACTORS.contains(&session.provider.as_str()) {
            return Err(Error::UnsupportedFirstFactor);
        }
        if !user.email_verified {
            return Err(Error::UnverifiedEmail);
        }
        Ok((User::clone(user), session))
    }

    fn challenged(&self, cx: &Context, pending: &str) -> Result<(User, Session), Error> {
        let session = self.challenges.get(cx, pending, Error::InvalidPendingCredential, Error::SessionExpired)?;
        let user = self.accounts.get(&session.uid).ok_or(Error::UserNotFound)?;
        user.check_access(session.auth_time)?;
        Ok((User::clone(user), session))
    }

    fn check_totp(&self, cx: &Context, secret: &TotpSecret, code: &str) -> Result<(), Error> {
        let window = self.config.totp_window()?;
        if secret.accepts(code, cx.now_seconds(), window) { Ok(()) } else { Err(Error::InvalidCode) }
    }
}

/// Replaces all of a user's factors. A number that is listed twice counts once.
pub(crate) fn set_factors(cx: &mut Context, user: &mut User, edits: &[FactorEdit]) -> Result<(), Error> {
    let former = std::mem::take(&mut user.factors);
    for edit in edits {
        let kept = former.iter().find(|factor| Some(&factor.id) == edit.id.as_ref());
        let kind = match (&edit.phone_number, kept.map(|factor| &factor.kind)) {
            (Some(number), _) => FactorKind::Phone(phone_number(cx, number).map_err(|_| Error::InvalidFactorPhone)?),
            (None, Some(totp @ FactorKind::Totp(_))) => totp.clone(),
            (None, _) => return Err(Error::InvalidFactorPhone),
        };
        if user.factors.iter().any(|factor| factor.kind == kind) {
            continue;
        }
        check_room(user, &kind)?;
        let id = edit.id.clone().unwrap_or_else(|| cx.random_id());
        if user.factors.iter().any(|factor| factor.id == id) {
            return Err(Error::DuplicateFactorId);
        }
        let enrolled_at_millis =
            edit.enrolled_at_millis.or(kept.map(|factor| factor.enrolled_at_millis)).unwrap_or(cx.now_millis);
        user.factors.push(Factor { id, display_name: edit.display_name.clone(), enrolled_at_millis, kind });
    }
    Ok(())
}

fn factor(user: &User, matches: impl Fn(&Factor) -> bool) -> Result<&Factor, Error> {
    user.factors.iter().find(|factor| matches(factor)).ok_or(Error::FactorNotFound)
}

fn check_room(user: &User, kind: &FactorKind) -> Result<(), Error> {
    if user.factors.iter().any(|factor| factor.kind == *kind) {
        return Err(Error::FactorExists);
    }
    if user.factors.len() >= MAX_FACTORS { Err(Error::TooManyFactors) } else { Ok(()) }
}

fn show_totp(cx: &mut Context, user: &User, secret: &TotpSecret) {
    let account = user.email.as_ref().unwrap_or(&user.uid).clone();
    cx.sent.push(Message::Totp { account, code: secret.code_at(cx.now_seconds()) });
}
