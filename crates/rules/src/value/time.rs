//! Points and spans of time, to the nanosecond.

use std::fmt;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// A time in UTC, in the years 1 to 9999.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp {
    seconds: i64,
    nanos: u32,
}

impl Timestamp {
    const MIN: Self = Self { seconds: -62_135_596_800, nanos: 0 };
    const MAX: Self = Self { seconds: 253_402_300_799, nanos: 999_999_999 };

    /// From the Unix epoch. A time out of range becomes the nearest one in range.
    pub fn from_micros(micros: i64) -> Self {
        Self::from_nanos(i128::from(micros) * 1000).unwrap_or(if micros < 0 { Self::MIN } else { Self::MAX })
    }

    pub fn from_nanos(nanos: i128) -> Option<Self> {
        (Self::MIN.as_nanos()..=Self::MAX.as_nanos()).contains(&nanos).then(|| Self {
            seconds: nanos.div_euclid(Duration::SECOND) as i64,
            nanos: nanos.rem_euclid(Duration::SECOND) as u32,
        })
    }

    pub fn as_nanos(self) -> i128 {
        i128::from(self.seconds) * Duration::SECOND + i128::from(self.nanos)
    }

    pub(crate) fn from_date(year: i64, month: i64, day: i64) -> Option<Self> {
        let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?;
        Self::from_nanos(DateTime::from(date).duration_since(EPOCH).as_nanos())
    }

    pub(crate) fn parse(rfc_3339: &str) -> Option<Self> {
        Self::from_nanos(rfc_3339.parse::<jiff::Timestamp>().ok()?.as_nanosecond())
    }

    pub(crate) fn civil(self) -> DateTime {
        EPOCH.saturating_add(SignedDuration::new(self.seconds, self.nanos as i32))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}Z", self.civil())
    }
}

/// At most 10,000 years either way. Both parts have the same sign.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Duration {
    pub(crate) seconds: i64,
    pub(crate) nanos: i32,
}

impl Duration {
    pub(crate) const SECOND: i128 = 1_000_000_000;
    pub(crate) const DAY: i128 = 86_400 * Self::SECOND;

    pub fn from_nanos(nanos: i128) -> Option<Self> {
        let seconds = nanos / Self::SECOND;
        (seconds.abs() <= 315_576_000_000)
            .then_some(Self { seconds: seconds as i64, nanos: (nanos % Self::SECOND) as i32 })
    }

    pub fn as_nanos(self) -> i128 {
        i128::from(self.seconds) * Self::SECOND + i128::from(self.nanos)
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.as_nanos() < 0 { "-" } else { "" };
        let fraction = format!(".{:09}", self.nanos.abs());
        write!(f, "{sign}{}{}s", self.seconds.abs(), fraction.trim_end_matches('0').trim_end_matches('.'))
    }
}
