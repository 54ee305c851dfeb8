//! End-to-end tests: the real binary, or the library, against a sandbox on loopback.

#![expect(clippy::unwrap_used, reason = "test helpers fail by panicking, as tests do")]

mod animation;
mod choices;
mod looks;
mod scenes;
#[allow(dead_code, unused_imports)]
mod support;
