//! Firebase Auth's accounts and tokens.

mod jwt;

pub use crate::jwt::{MalformedJwt, decode_claims};
