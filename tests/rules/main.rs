//! The sync's rules, through the library, on scenes that the tests build and edit in memory.

#![expect(clippy::unwrap_used, reason = "test helpers fail by panicking, as tests do")]

mod attic;
mod broken;
mod converters;
mod faults;
mod foreign;
mod identity;
mod lines;
mod mishaps;
mod random;
mod releases;
mod replacing;
mod resting;
mod stage;
mod stored;
mod values;
