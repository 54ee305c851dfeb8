//! Checks what resobridge assumes about Resonite against a running world.
//!
//! [`examine`] runs the probes under one temporary slot and gives a [`Report`]. [`calibration`] is a scene in which a
//! person judges what cannot be read back. This crate serves the command line, and its API is not stable.

mod bench;
mod examination;
mod finding;
mod probes;
mod redact;
mod report;
mod requests;
mod scenes;
mod workspace;

pub use examination::{examine, examine_only};
pub use probes::{checked_types, probe_names};
pub use report::{Report, Row, Verdict};
pub use scenes::calibration;
