//! Time-based one-time passwords (RFC 6238) with SHA-1, as authenticator apps make them.

use crate::hash::Digest;

pub const TOTP_DIGITS: usize = 6;
pub const TOTP_PERIOD_SECONDS: i64 = 30;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TotpSecret(pub [u8; 20]);

impl TotpSecret {
    /// The form that authenticator apps take.
    pub fn to_base32(&self) -> String {
        data_encoding::BASE32_NOPAD.encode(&self.0)
    }

    pub fn code_at(&self, seconds: i64) -> String {
        let mac = Digest::Sha1.hmac(&self.0, &seconds.div_euclid(TOTP_PERIOD_SECONDS).to_be_bytes());
        let offset = mac.last().map_or(0, |byte| usize::from(byte & 0xf));
        let word = mac.iter().skip(offset).take(4).fold(0, |word, byte| word << 8 | u32::from(*byte));
        format!("{:0TOTP_DIGITS$}", (word & 0x7fff_ffff) % 10_u32.pow(TOTP_DIGITS as u32))
    }

    pub(crate) fn accepts(&self, code: &str, seconds: i64, adjacent_periods: i64) -> bool {
        (-adjacent_periods..=adjacent_periods).any(|step| self.code_at(seconds + step * TOTP_PERIOD_SECONDS) == code)
    }
}
