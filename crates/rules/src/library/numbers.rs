//! Numbers, places on the globe and vectors.

use super::{Builtin, function, method, takes};
use crate::fault::{Fault, Outcome};
use crate::value::Brief;
use crate::value::Value::{self, Bool, Float, Int, LatLng, String as Text};

const EARTH_RADIUS_METRES: f64 = 6_371_009.0;

pub(super) const BUILTINS: &[Builtin] = &[
    function(
        "int",
        &["value"],
        takes! { _,
            [Int(int)] => Ok(Int(*int)),
            [Float(float)] => Ok(Int(*float as i64)),
            [value @ Text(text)] => text.parse().map(Int).map_err(|_| not_convertible(value, "int")),
        },
    ),
    function(
        "float",
        &["value"],
        takes! { _,
            [Int(int)] => Ok(Float(*int as f64)),
            [Float(float)] => Ok(Float(*float)),
            [value @ Text(text)] => parse_float(text).map(Float).ok_or_else(|| not_convertible(value, "float")),
        },
    ),
    function(
        "math.abs",
        &["number"],
        takes! { _,
            [Int(int)] => Ok(Int(int.wrapping_abs())),
            [Float(float)] => Ok(Float(float.abs())),
        },
    ),
    function(
        "math.round",
        &["number"],
        takes! { _,
            [Int(int)] => Ok(Int(*int)),
            // A half goes up, even below zero.
            [Float(float)] => Ok(Int(if float - float.floor() >= 0.5 { float.ceil() } else { float.floor() } as i64)),
        },
    ),
    function("math.ceil", &["number"], |arguments, _| floats(arguments).map(|[x]| Ok(Float(x.ceil())))),
    function("math.floor", &["number"], |arguments, _| floats(arguments).map(|[x]| Ok(Float(x.floor())))),
    function("math.sqrt", &["number"], |arguments, _| floats(arguments).map(|[x]| Ok(Float(x.sqrt())))),
    function("math.isNaN", &["number"], |arguments, _| floats(arguments).map(|[x]| Ok(Bool(x.is_nan())))),
    function("math.pow", &["base", "exponent"], |arguments, _| floats(arguments).map(|[x, y]| Ok(Float(x.powf(y))))),
    function("latlng.value", &["latitude", "longitude"], |arguments, _| floats(arguments).map(place)),
    method("latlng", "latitude", &[], takes! { _, [LatLng { latitude, .. }] => Ok(Float(*latitude)) }),
    method("latlng", "longitude", &[], takes! { _, [LatLng { longitude, .. }] => Ok(Float(*longitude)) }),
    method(
        "latlng",
        "distance",
        &["latlng"],
        takes! { _,
            [LatLng { latitude: a, longitude: x }, LatLng { latitude: b, longitude: y }] => {
                Ok(Float(distance([*a, *x].map(f64::to_radians), [*b, *y].map(f64::to_radians))))
            }
        },
    ),
    function(
        "vector",
        &["list"],
        takes! { _, [list @ Value::List(items)] => {
            let float = |item: &Value| if let Float(float) = item { Some(*float) } else { None };
            items.iter().map(float).collect::<Option<_>>().map(Value::Vector).ok_or_else(|| not_convertible(list, "vector"))
        }},
    ),
];

pub(crate) fn int_overflow() -> Fault {
    Fault::error(format!("Integer value is out of the [{}, {}] range.", i64::MIN, i64::MAX))
}

fn floats<const N: usize>(arguments: &[Value]) -> Option<[f64; N]> {
    let mut floats = [0.0; N];
    for (float, argument) in floats.iter_mut().zip(arguments) {
        *float = argument.as_float()?;
    }
    Some(floats)
}

fn not_convertible(value: &Value, to: &str) -> Fault {
    let from = value.type_name();
    Fault::error(format!("Type conversion error. Argument: [{}], From type: [{from}], To type: [{to}].", Brief(value)))
}

/// Firebase reads and writes floats as Java does.
fn parse_float(text: &str) -> Option<f64> {
    let text = text.trim_matches(|c| c <= ' ');
    if matches!(text.strip_prefix(['+', '-']).unwrap_or(text), "NaN" | "Infinity") {
        return text.parse().ok();
    }
    let digits = text.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(text);
    digits.parse().ok().filter(|_| digits.contains(|c: char| c.is_ascii_digit()))
}

pub(super) fn float_text(float: f64) -> String {
    if float.is_infinite() {
        return if float < 0.0 { "-Infinity" } else { "Infinity" }.to_owned();
    } else if float.is_nan() || float == 0.0 || (1e-3..1e7).contains(&float.abs()) {
        return format!("{float:?}");
    }
    let text = format!("{float:E}");
    if text.contains('.') { text } else { text.replace('E', ".0E") }
}

fn place([latitude, longitude]: [f64; 2]) -> Outcome {
    if latitude.abs() <= 90.0 && longitude.abs() <= 180.0 {
        return Ok(LatLng { latitude, longitude });
    }
    Err(Fault::error(format!(
        "Latitude should be in [-90,90] range and longitude should be in [-180,180] range. \
         latitude: {latitude:?}, longitude: {longitude:?}."
    )))
}

/// The haversine formula, on a latitude and a longitude in radians.
fn distance([a, x]: [f64; 2], [b, y]: [f64; 2]) -> f64 {
    let haversine = |angle: f64| (angle / 2.0).sin().powi(2);
    let chord = haversine(b - a) + haversine(y - x) * a.cos() * b.cos();
    2.0 * chord.sqrt().atan2((1.0 - chord).max(0.0).sqrt()) * EARTH_RADIUS_METRES
}
