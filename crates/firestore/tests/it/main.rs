//! The Firestore engine through its public interface.

#![cfg(test)]

mod listeners;
mod model;
mod past;
mod queries;
