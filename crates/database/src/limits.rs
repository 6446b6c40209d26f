//! Production's limits, from Firebase's "Realtime Database Limits" page. Sizes are bytes.

pub const DEPTH: usize = 32;
pub const KEY_SIZE: usize = 768;
pub const STRING_SIZE: usize = 10 << 20;
pub const SDK_WRITE_SIZE: usize = 16 << 20;
pub const REST_WRITE_SIZE: usize = 256 << 20;
