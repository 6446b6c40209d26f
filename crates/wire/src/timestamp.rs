use jiff::civil::DateTime;
use jiff::fmt::temporal::Pieces;
use jiff::{SignedDuration, civil};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

/// Civil times, because `jiff::Timestamp` ends a day before Firestore's do.
const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

#[derive(Clone, Copy, PartialEq, Eq, Hash, prost::Message)]
pub struct Timestamp {
    #[prost(int64, tag = "1")]
    pub seconds: i64,
    #[prost(int32, tag = "2")]
    pub nanos: i32,
}

impl Timestamp {
    pub fn from_micros(micros: i64) -> Self {
        Self { seconds: micros.div_euclid(1_000_000), nanos: micros.rem_euclid(1_000_000) as i32 * 1000 }
    }

    pub fn as_micros(self) -> i64 {
        self.seconds.saturating_mul(1_000_000).saturating_add(i64::from(self.nanos / 1000))
    }

    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let invalid = || format!("invalid timestamp {text:?}: expected RFC 3339, such as \"2024-05-01T12:00:00Z\"");
        let pieces = Pieces::parse(text).map_err(|_| invalid())?;
        let (time, offset) = pieces.time().zip(pieces.to_numeric_offset()).ok_or_else(invalid)?;
        let whole = pieces.date().at(time.hour(), time.minute(), time.second(), 0).duration_since(EPOCH);
        Ok(Self { seconds: whole.as_secs() - i64::from(offset.seconds()), nanos: time.subsec_nanosecond() })
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let since_epoch =
            SignedDuration::from_secs(self.seconds).saturating_add(SignedDuration::from_nanos(self.nanos.into()));
        let time = EPOCH.checked_add(since_epoch).map_err(ser::Error::custom)?;
        let digits = [0, 3, 6].into_iter().find(|digits| self.nanos % 10_i32.pow(9 - digits) == 0).unwrap_or(9);
        serializer.collect_str(&format_args!("{time:.*}Z", digits as usize))
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
