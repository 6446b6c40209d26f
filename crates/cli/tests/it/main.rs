//! The real binary, run as a user runs it.

#![cfg(test)]
#![cfg(unix)]

mod access;
mod children;
mod commands;
mod database;
mod discovery;
mod indexes;
mod ports;
mod projects;
mod rules;
mod rules_commands;
mod storage;
mod support;
