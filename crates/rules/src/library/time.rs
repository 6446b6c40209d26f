//! Timestamps and durations.

use super::{Builtin, function, method, takes};
use crate::fault::{Fault, Outcome};
use crate::value::Value::{self, Duration as Span, Int, Timestamp as Time};
use crate::value::{Duration, Timestamp, shorten};

const MILLISECOND: i128 = 1_000_000;

pub(super) const BUILTINS: &[Builtin] = &[
    function("timestamp.value", &["epochMillis"], takes! { _, [Int(ms)] => timestamp(i128::from(*ms) * MILLISECOND) }),
    function(
        "timestamp.date",
        &["year", "month", "day"],
        takes! { _,
            [Int(year), Int(month), Int(day)] => Timestamp::from_date(*year, *month, *day)
                .map(Time)
                .ok_or_else(|| Fault::error(format!("Date is not valid. year: {year}, month: {month} day: {day}."))),
        },
    ),
    function(
        "duration.value",
        &["magnitude", "unit"],
        takes! { _,
            [Int(count), Value::String(name)] => unit(name).and_then(|unit| duration(i128::from(*count) * unit)),
        },
    ),
    function(
        "duration.time",
        &["hours", "minutes", "seconds", "nanos"],
        takes! { _,
            [Int(hours), Int(minutes), Int(seconds), Int(nanos)] => {
                let [hours, minutes, seconds, nanos] = [*hours, *minutes, *seconds, *nanos].map(i128::from);
                duration(((hours * 60 + minutes) * 60 + seconds) * Duration::SECOND + nanos)
            }
        },
    ),
    function("duration.abs", &["duration"], takes! { _, [Span(span)] => duration(span.as_nanos().abs()) }),
    method("timestamp", "year", &[], takes! { _, [Time(time)] => int(time.civil().year()) }),
    method("timestamp", "month", &[], takes! { _, [Time(time)] => int(time.civil().month()) }),
    method("timestamp", "day", &[], takes! { _, [Time(time)] => int(time.civil().day()) }),
    method("timestamp", "hours", &[], takes! { _, [Time(time)] => int(time.civil().hour()) }),
    method("timestamp", "minutes", &[], takes! { _, [Time(time)] => int(time.civil().minute()) }),
    method(
        "timestamp|duration",
        "seconds",
        &[],
        takes! { _,
            [Time(time)] => int(time.civil().second()),
            [Span(span)] => int(span.seconds),
        },
    ),
    method(
        "timestamp|duration",
        "nanos",
        &[],
        takes! { _,
            [Time(time)] => int(time.civil().subsec_nanosecond()),
            [Span(span)] => int(span.nanos),
        },
    ),
    method(
        "timestamp",
        "dayOfWeek",
        &[],
        takes! { _,
            [Time(time)] => int(time.civil().weekday().to_monday_one_offset()),
        },
    ),
    method("timestamp", "dayOfYear", &[], takes! { _, [Time(time)] => int(time.civil().day_of_year()) }),
    method(
        "timestamp",
        "toMillis",
        &[],
        takes! { _,
            [Time(time)] => int(time.as_nanos().div_euclid(MILLISECOND) as i64),
        },
    ),
    method("timestamp", "date", &[], takes! { _, [Time(time)] => timestamp(time.as_nanos() - since_midnight(*time)) }),
    method("timestamp", "time", &[], takes! { _, [Time(time)] => duration(since_midnight(*time)) }),
];

pub(crate) fn timestamp(nanos: i128) -> Outcome {
    let invalid = || Fault::error("Timestamp is not valid. It must fall in the years 1 to 9999.");
    Timestamp::from_nanos(nanos).map(Time).ok_or_else(invalid)
}

pub(crate) fn duration(nanos: i128) -> Outcome {
    Duration::from_nanos(nanos).map(Span).ok_or_else(|| Fault::error("Duration is not valid. It exceeds 10,000 years."))
}

fn int(number: impl Into<i64>) -> Outcome {
    Ok(Int(number.into()))
}

fn since_midnight(time: Timestamp) -> i128 {
    time.as_nanos().rem_euclid(Duration::DAY)
}

fn unit(name: &str) -> Outcome<i128> {
    Ok(match name {
        "w" => 7 * Duration::DAY,
        "d" => Duration::DAY,
        "h" => 3600 * Duration::SECOND,
        "m" => 60 * Duration::SECOND,
        "s" => Duration::SECOND,
        "ms" => MILLISECOND,
        "ns" => 1,
        _ => return Err(Fault::error(format!("Unknown unit {}. Use w, d, h, m, s, ms or ns.", shorten(name)))),
    })
}
