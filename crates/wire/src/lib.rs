//! Firestore's v1 messages, in protobuf and JSON.
//!
//! They are generated at build time, except [`Value`] and [`Document`], which keep their contents encoded: the engine
//! stores that encoding, so a reply copies it.

mod document;
mod json;
mod timestamp;
mod value;

pub use pbjson_types as well_known;

pub use crate::document::{Contents, Document};
pub use crate::google::firestore::v1;
pub use crate::google::rpc;
pub use crate::timestamp::Timestamp;
pub use crate::value::Value;

#[allow(clippy::all, clippy::restriction, reason = "generated code")]
mod google {
    pub(crate) mod firestore {
        pub mod v1 {
            include!(concat!(env!("OUT_DIR"), "/google.firestore.v1.rs"));
            include!(concat!(env!("OUT_DIR"), "/google.firestore.v1.serde.rs"));
        }
    }

    pub mod rpc {
        include!(concat!(env!("OUT_DIR"), "/google.rpc.rs"));
        include!(concat!(env!("OUT_DIR"), "/google.rpc.serde.rs"));
    }
}
