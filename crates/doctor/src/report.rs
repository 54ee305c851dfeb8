//! What the doctor found, as data. None of it names a path, a user, a session or a machine.

use serde::Serialize;

/// What became of one assumption.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// The world did what was assumed.
    Holds,
    /// It did something else.
    Miss,
    /// The probe could not tell.
    NotObserved,
}

/// One probe's result.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// The probe's name.
    pub probe: &'static str,
    /// Whether the assumption holds.
    pub verdict: Verdict,
    /// What resobridge takes the engine to do.
    pub assumed: &'static str,
    /// What the world did.
    pub seen: String,
    /// What a miss affects.
    pub affects: &'static str,
    /// Whether even a basic sync depends on it.
    pub basic: bool,
}

/// The outcome of an examination.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// This program's version.
    pub resobridge: &'static str,
    /// The operating system that it runs on.
    pub system: &'static str,
    /// Whether everything that a basic sync depends on was seen to hold.
    pub basic_sync_works: bool,
    /// Whether it was stopped before every probe had run.
    pub interrupted: bool,
    /// How long it took.
    pub seconds: f64,
    /// In the order in which they ran.
    pub probes: Vec<Row>,
}
