use std::io;
use std::path::PathBuf;

/// Why a schema could not be dumped, or bindings could not be generated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its fields")]
pub enum Error {
    #[error(transparent)]
    Link(#[from] resobridge_link::Error),
    #[error("{place}: {reason}")]
    Invalid { place: String, reason: String },
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("generating would overwrite a file that was not generated; choose another folder: {}", path.display())]
    NotGenerated { path: PathBuf },
    #[error("the bindings differ from what the schema gives ({}); generate them again", files.join(", "))]
    Drift { files: Vec<String> },
}

impl Error {
    pub(crate) fn invalid(place: impl ToString, reason: impl ToString) -> Self {
        Self::Invalid { place: place.to_string(), reason: reason.to_string() }
    }
}
