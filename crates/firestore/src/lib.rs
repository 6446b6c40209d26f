//! Firestore's data model and semantics.
