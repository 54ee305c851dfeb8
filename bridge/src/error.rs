//! Why a command could not finish.

use std::io;

/// A failure of a whole sync. Trouble with single objects is reported as diagnostics instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The source cannot be read. Nothing in the world was changed.
    #[error(transparent)]
    Source(Box<dyn std::error::Error + Send + Sync>),
    /// The world cannot be reached, or stopped answering.
    #[error(transparent)]
    Link(#[from] resobridge_link::Error),
    /// The world refused something that the sync cannot do without.
    #[error("the world refused an operation while {step}: {cause}")]
    #[non_exhaustive]
    Refused {
        /// What was being done.
        step: String,
        /// The engine's words.
        cause: String,
    },
    /// The markers in the world do not say what belongs to the scene.
    #[error(
        "this scene's markers in the world {0}, so its objects cannot be told from anyone else's; undo that change in \
         the world, or delete the scene's root there to get a fresh copy"
    )]
    DamagedMarkers(String),
    /// A later release wrote the markers.
    #[error("this scene's markers have format version {0}, which this release does not know; update resobridge")]
    NewerMarkers(u32),
    /// The command needs a copy of the scene, and the world has none.
    #[error("the world holds no copy of this scene; {}", advice(others))]
    #[non_exhaustive]
    NotInWorld {
        /// The names of the scenes that it does hold.
        others: Vec<String>,
    },
    /// The scene has no copy of its own, and may or may not be one that the world holds.
    #[error(
        "this looks like the scene {name:?} in the world, but {doubt}; to take that copy over, sync with --adopt \
         {root}; to keep both, give this one its own --name"
    )]
    #[non_exhaustive]
    Unclear {
        /// The name of that scene.
        name: String,
        /// The ID of its root.
        root: String,
        /// What speaks against its being this one.
        doubt: String,
    },
    /// Another file on this machine has the same `id`, and the scene in the world is that file's.
    #[error(
        "the id {id:?} is taken by {}, whose scene is in this world; to keep both, change the id in this file or \
         give --name; to replace that scene, sync with --adopt {root}",
        original.display()
    )]
    #[non_exhaustive]
    CopiedId {
        /// The `id` of both files.
        id: String,
        /// The file that was synced.
        original: std::path::PathBuf,
        /// The ID of its root.
        root: String,
    },
    /// Another machine came first. A sync then waits, and starts again by itself.
    #[error("another machine changed the scene meanwhile; try again")]
    Overtaken,
    /// The user named a slot, a path, a storage, a clip or a variant that cannot be used.
    #[error("{0}")]
    BadTarget(String),
    /// The lock that keeps two processes apart, or the file watcher, cannot be set up.
    #[error("cannot {action}: {source}")]
    #[non_exhaustive]
    Local {
        /// What was tried.
        action: &'static str,
        /// The system's answer.
        source: io::Error,
    },
}

fn advice(others: &[String]) -> String {
    match others {
        [] => "sync it first".to_owned(),
        _ => format!("it has {others:?}. Give the path or the --name that one was sent with"),
    }
}

impl Error {
    pub(crate) fn refused(step: &str, cause: impl ToString) -> Self {
        Self::Refused { step: step.to_owned(), cause: cause.to_string() }
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;
