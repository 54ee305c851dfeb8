//! The ways in which talking to a world fails.

use std::time::Duration;

use crate::Endpoint;

/// Why a request has no result. `step` is what the caller said it was doing, such as "reading the scene".
///
/// After [`Error::Disconnected`] or [`Error::Timeout`] the world may or may not have applied the request.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message shows what its fields are")]
pub enum Error {
    /// No world answered at the address.
    #[error("cannot connect to {endpoint}: {cause}. {remedy}")]
    Connect { endpoint: Endpoint, cause: String, remedy: &'static str },
    /// The connection is gone, and the client with it.
    #[error("the connection to the world was lost while {step}: {cause}")]
    Disconnected { step: String, cause: String },
    /// No reply came in time.
    #[error("the world did not answer within {limit:.0?} while {step}. It may be busy or frozen")]
    Timeout { step: String, limit: Duration },
    /// The world reported a failure, or answered with something other than what was asked.
    #[error("the world refused a request while {step}: {refusal}")]
    Refused { step: String, refusal: Refusal },
    /// The request is wrong or unsafe, and was not sent.
    #[error("a request was not sent while {step}: {cause}")]
    Invalid { step: String, cause: String },
}

impl Error {
    /// The refusal, if that is what this is.
    pub fn refusal(&self) -> Option<&Refusal> {
        if let Self::Refused { refusal, .. } = self { Some(refusal) } else { None }
    }
}

/// A request or operation that did not succeed. Nothing is rolled back, so part of it may have been applied.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    message: String,
}

impl Refusal {
    /// A refusal in these words.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into() }
    }

    /// The reason, usually in the engine's words.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Whether something that the request named by ID is not in the world. For a removal, that means done.
    pub fn is_not_found(&self) -> bool {
        self.message.contains("ID") && self.message.contains("not found")
    }

    /// The ID that was not found: the request's subject, or something that it refers to.
    #[doc(hidden)]
    pub fn missing_id(&self) -> Option<&str> {
        Some(self.message.split_once("ID '")?.1.split_once("' not found")?.0)
    }
}
