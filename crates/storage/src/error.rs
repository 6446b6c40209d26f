pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Code {
    Invalid,
    /// A signed URL is past its time.
    Expired,
    Unauthenticated,
    Forbidden,
    NotFound,
    Conflict,
    ConditionNotMet,
    /// A `NotMatch` condition failed.
    NotModified,
    Unimplemented,
    Disk,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::Invalid, message)
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::new(Code::Disk, format!("firebowl cannot use its Storage folder: {cause}. Check the disk's free space."))
    }
}
