/// A refusal. It displays as Identity Toolkit's `CODE` or `CODE : detail`, from which every SDK derives its own error.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("INVALID_EMAIL")]
    InvalidEmail,
    #[error("INVALID_IDENTIFIER")]
    InvalidIdentifier,
    #[error("INVALID_PHONE_NUMBER : Invalid format.")]
    InvalidPhoneNumber,
    #[error("INVALID_PROFILE_ATTRIBUTE : {0} too long.")]
    ProfileAttributeTooLong(&'static str),
    #[error("WEAK_PASSWORD : Password should be at least {} characters", crate::PASSWORD_LENGTH.start())]
    WeakPassword,
    #[error(
        "PASSWORD_DOES_NOT_MEET_REQUIREMENTS : Password may contain at most {} characters",
        crate::PASSWORD_LENGTH.end()
    )]
    PasswordTooLong,
    #[error("OPERATION_NOT_ALLOWED : Please verify the new email before changing email.")]
    UnverifiedEmailChange,

    #[error("DUPLICATE_LOCAL_ID")]
    UidExists,
    #[error("EMAIL_EXISTS")]
    EmailExists,
    #[error("PHONE_NUMBER_EXISTS")]
    PhoneNumberExists,
    #[error("FEDERATED_USER_ID_ALREADY_LINKED")]
    IdentityExists,

    #[error("USER_NOT_FOUND")]
    UserNotFound,
    #[error("USER_DISABLED")]
    UserDisabled,
    #[error("EMAIL_NOT_FOUND")]
    EmailNotFound,
    #[error("MISSING_PASSWORD")]
    MissingPassword,
    #[error("INVALID_PASSWORD")]
    WrongPassword,
    #[error("INVALID_LOGIN_CREDENTIALS")]
    InvalidLoginCredentials,

    #[error("INVALID_ID_TOKEN")]
    InvalidIdToken,
    #[error("INVALID_REFRESH_TOKEN")]
    InvalidRefreshToken,
    #[error("TOKEN_EXPIRED")]
    TokenExpired,
    #[error("INVALID_CUSTOM_TOKEN : {0}")]
    InvalidCustomToken(&'static str),
    #[error("MISSING_IDENTIFIER")]
    MissingIdentifier,

    #[error("INVALID_CLAIMS")]
    InvalidClaims,
    #[error("CLAIMS_TOO_LARGE")]
    ClaimsTooLarge,
    #[error("FORBIDDEN_CLAIM : {0}")]
    ForbiddenClaim(&'static str),

    #[error("LOCAL_ID_LIST_EXCEEDS_LIMIT")]
    BatchSize,
    #[error("NOT_DISABLED : Disable the account before batch deletion.")]
    NotDisabled,
}
