//! The data model, queries and listeners, through the crate's public API.

mod listeners;
mod model;
