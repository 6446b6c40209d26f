//! Firestore's v1 messages, in protobuf and JSON.
