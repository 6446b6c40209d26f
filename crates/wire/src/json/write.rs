use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use firebowl_firestore::{self as engine, Array, Map};
use serde::ser::{Error, SerializeMap};
use serde::{Serialize, Serializer};

use crate::{Contents, Document, Value};

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Json(self.parse().map_err(S::Error::custom)?.view()).serialize(serializer)
    }
}

impl Serialize for Document {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let parsed;
        let fields = match &self.contents {
            Contents::Stored(doc) => doc.fields(),
            Contents::Projected(fields) => fields.view(),
            Contents::Sent(_) => {
                parsed = self.contents.parse().map_err(S::Error::custom)?;
                parsed.view()
            }
        };
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("name", &self.name)?;
        if !fields.is_empty() {
            object.serialize_entry("fields", &Json(fields))?;
        }
        for (key, time) in [("createTime", self.create_time), ("updateTime", self.update_time)] {
            time.map(|time| object.serialize_entry(key, &time)).transpose()?;
        }
        object.end()
    }
}

struct Json<T>(T);

/// An object with one entry, or with none.
struct Wrapped<T>(&'static str, Option<T>);

impl<T: Serialize> Serialize for Wrapped<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.1.iter().map(|value| (self.0, value)))
    }
}

impl Serialize for Json<engine::Value<'_>> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use engine::Value::*;
        #[derive(Serialize)]
        struct LatLng {
            latitude: f64,
            longitude: f64,
        }

        let mut object = serializer.serialize_map(Some(1))?;
        match self.0 {
            Null => object.serialize_entry("nullValue", &()),
            Boolean(value) => object.serialize_entry("booleanValue", &value),
            Integer(value) => object.serialize_entry("integerValue", &format_args!("{value}")),
            Double(value) if value.is_nan() => object.serialize_entry("doubleValue", "NaN"),
            Double(f64::INFINITY) => object.serialize_entry("doubleValue", "Infinity"),
            Double(f64::NEG_INFINITY) => object.serialize_entry("doubleValue", "-Infinity"),
            Double(value) => object.serialize_entry("doubleValue", &value),
            Timestamp(micros) => object.serialize_entry("timestampValue", &crate::Timestamp::from_micros(micros)),
            String(text) => object.serialize_entry("stringValue", text),
            Bytes(bytes) => {
                object.serialize_entry("bytesValue", &format_args!("{}", Base64Display::new(bytes, &STANDARD)))
            }
            Reference(name) => object.serialize_entry("referenceValue", name),
            GeoPoint { latitude, longitude } => {
                object.serialize_entry("geoPointValue", &LatLng { latitude, longitude })
            }
            Array(items) => {
                object.serialize_entry("arrayValue", &Wrapped("values", items.iter().next().map(|_| Json(items))))
            }
            Map(map) | Vector(map) => {
                object.serialize_entry("mapValue", &Wrapped("fields", (!map.is_empty()).then_some(Json(map))))
            }
        }?;
        object.end()
    }
}

impl Serialize for Json<Array<'_>> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(Json))
    }
}

impl Serialize for Json<Map<'_>> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, Json(value))))
    }
}
