use std::fmt;

/// Why a scene file cannot be read or edited. The message names the place and the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    /// A fault of the whole composition, such as a cycle, which leaving out one instance would only hide.
    pub(crate) is_fatal: bool,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), is_fatal: false }
    }

    pub(crate) fn fatal(self) -> Self {
        Self { is_fatal: true, ..self }
    }
}
