//! The rules engine through its public interface.
//!
//! Unless a test says otherwise, its table holds what the official Firestore emulator answered.

#![cfg(test)]

mod coverage;
mod diagnostics;
mod explanations;
mod expressions;
mod limits;
mod properties;
mod queries;
mod requests;
mod support;
mod test_api;
