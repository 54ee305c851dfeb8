//! The user's answers about folders outside a project. They stay on this machine, since a scene could forge them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use resobridge_scene::{ContentId, Diagnostic, Withheld};
use serde::{Deserialize, Serialize};

/// Asks whether a scene may read these. `None` if nobody answers.
pub(crate) type Ask = fn(&Path, &[Withheld]) -> Option<bool>;

/// Where answers are kept, and how new ones are had.
#[derive(Clone, Debug, Default)]
pub(crate) struct Consent {
    pub home: Option<PathBuf>,
    pub ask: Option<Ask>,
}

/// Those for one project. Their JSON is a stored format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Answers {
    /// For a person who looks through these files.
    project: String,
    pub allowed: BTreeSet<PathBuf>,
    declined: BTreeSet<PathBuf>,
}

impl Consent {
    fn path(&self, project: &Path) -> Option<PathBuf> {
        let hash = u128::from_be_bytes(*ContentId::of(project.as_os_str().as_encoded_bytes()).as_bytes());
        Some(self.home.as_ref()?.join("allowed-folders").join(format!("{hash:032x}.json")))
    }

    /// A file that is missing or unreadable allows nothing.
    pub fn recall(&self, project: &Path) -> Answers {
        let saved = self.path(project).and_then(|path| fs::read(path).ok()).unwrap_or_default();
        Answers { project: project.to_string_lossy().into(), ..serde_json::from_slice(&saved).unwrap_or_default() }
    }

    /// Gives a warning if the answers cannot be kept.
    pub fn remember(&self, project: &Path, answers: &Answers) -> Option<Diagnostic> {
        let path = self.path(project).filter(|_| self.recall(project) != *answers)?;
        let write = || -> io::Result<()> {
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            fs::write(&path, serde_json::to_vec_pretty(answers)?)
        };
        let message = format!("cannot remember which folders are allowed: {}: {}", write().err()?, path.display());
        Some(Diagnostic::warning("answer-not-kept", message).remedy("give --allow-folder each time"))
    }

    /// Asks about what has no answer yet. Says whether more may be read now.
    pub fn ask_about(&self, scene: &Path, mut withheld: Vec<Withheld>, answers: &mut Answers) -> bool {
        let is_answered = |place: &PathBuf| answers.declined.contains(place) || answers.allowed.contains(place);
        withheld.retain(|folder| !folder.places().iter().all(is_answered));
        let Some(agrees) = self.ask.filter(|_| !withheld.is_empty()).and_then(|ask| ask(scene, &withheld)) else {
            return false;
        };
        let places = if agrees { &mut answers.allowed } else { &mut answers.declined };
        places.extend(withheld.iter().flat_map(Withheld::places));
        agrees
    }
}
