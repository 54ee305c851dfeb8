//! How a probe ends.

use resobridge_link::{Error, Refusal};

use crate::redact::redact;

/// Why an assumption is not confirmed. Text that came from the world or the system is already redacted.
#[derive(Debug)]
pub(crate) enum Doubt {
    Miss(String),
    NotObserved(String),
    /// The connection dropped, which may have nothing to do with the probe.
    Dropped,
    /// No answer came.
    Silent(String),
}

pub(crate) type Result<T> = std::result::Result<T, Doubt>;

/// What was seen, if it is what was assumed.
pub(crate) type Finding = Result<String>;

impl From<Refusal> for Doubt {
    fn from(refusal: Refusal) -> Self {
        Self::Miss(format!("refused: {}", redact(&refusal)))
    }
}

impl From<Error> for Doubt {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused { refusal, .. } => refusal.into(),
            Error::Disconnected { .. } => Self::Dropped,
            Error::Timeout { limit, .. } => Self::Silent(format!("no answer within {limit:.0?}")),
            Error::Connect { cause, remedy, .. } => Self::Miss(format!("cannot connect: {}. {remedy}", redact(cause))),
            other => Self::Miss(redact(other)),
        }
    }
}

impl From<resobridge_bridge::Error> for Doubt {
    fn from(error: resobridge_bridge::Error) -> Self {
        match error {
            resobridge_bridge::Error::Link(error) => error.into(),
            other => Self::Miss(redact(other)),
        }
    }
}

impl From<std::io::Error> for Doubt {
    fn from(error: std::io::Error) -> Self {
        Self::NotObserved(format!("cannot write to the temporary folder: {}", error.kind()))
    }
}

/// Ends the probe with a miss unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($seen:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::finding::Doubt::Miss(format!($($seen)+)));
        }
    }};
}
pub(crate) use ensure;
