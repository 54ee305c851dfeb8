//! Why a request is refused.

/// The sandbox could not start, or its world refused something.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A failure that a correct client can meet too: the object is gone, or the file cannot be read.
    #[error("{0}")]
    Failure(String),
    /// A request that the engine refuses or may misread.
    #[error("{0}")]
    Violation(String),
    /// The port is taken or forbidden.
    #[error("cannot listen on port {port}: {cause}; choose another, or 0 for any free one")]
    #[non_exhaustive]
    Listen {
        /// The port that was asked for.
        port: u16,
        /// What the system said.
        cause: std::io::Error,
    },
    /// Announcements were asked for at an address outside this machine.
    #[error("the sandbox announces itself on loopback only, not to {0}")]
    NotLoopback(std::net::SocketAddr),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn violation(cause: impl ToString) -> Self {
        Self::Violation(cause.to_string())
    }

    pub(crate) fn failure(cause: impl ToString) -> Self {
        Self::Failure(cause.to_string())
    }

    pub(crate) fn not_found(kind: &str, id: &str) -> Self {
        Self::Failure(format!("{kind} with ID '{id}' not found."))
    }
}

/// Returns a violation with this message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Violation(format!($($message)+)));
        }
    }};
}
pub(crate) use require;
