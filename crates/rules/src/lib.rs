//! The Security Rules language of Firestore and Storage.
