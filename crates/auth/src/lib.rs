//! Firebase Auth's accounts and tokens.
