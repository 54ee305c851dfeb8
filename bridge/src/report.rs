//! What a command did or found, as data.

use std::time::Duration;

use resobridge_scene::{Diagnostic, Severity};
use serde::Serialize;

/// How much one sync changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// Slots added, markers aside.
    pub slots_added: usize,
    /// Components added, replacements included.
    pub components_added: usize,
    /// Slots and components written to.
    pub updated: usize,
    /// Slots and components taken out of the scene, which a sync parks in the attic. What goes with a slot is not counted.
    pub removed: usize,
    /// Slots that came back from the attic. What comes with a slot is not counted.
    pub returned: usize,
    /// Assets imported.
    pub uploads: usize,
    /// The decoded size of the assets that were sent as raw data.
    pub uploaded_bytes: u64,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.slots_added += other.slots_added;
        self.components_added += other.components_added;
        self.updated += other.updated;
        self.removed += other.removed;
        self.returned += other.returned;
        self.uploads += other.uploads;
        self.uploaded_bytes += other.uploaded_bytes;
    }
}

/// What a sync does to one object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Action {
    /// Creates it.
    Add,
    /// Creates it again after a user deleted it.
    Restore,
    /// Writes some of its members.
    Update,
    /// Swaps the component for a new one, which takes over its edits and the references to it.
    Replace,
    /// Removes it.
    Remove,
    /// Sends its mesh or image.
    Upload,
}

/// One line of a dry run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PlannedChange {
    /// What would happen.
    pub action: Action,
    /// The slot's path, and a component's type.
    pub object: String,
    /// For an update, the members.
    pub members: Vec<String>,
}

/// The outcome of one sync.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The name of the scene's root.
    pub scene: String,
    /// The root's ID, which holds until the world is reloaded.
    pub root_id: Option<String>,
    /// The world did not hold the scene before.
    #[serde(skip)]
    pub is_first_sync: bool,
    /// What changed.
    #[serde(flatten)]
    pub counts: Counts,
    /// An estimate of the video memory that the scene's assets take.
    pub video_memory_bytes: u64,
    /// The converters that ran without failing, sorted. A script goes by its file's name.
    pub converters: Vec<String>,
    /// From reading the source to the last acknowledgement.
    #[serde(rename = "seconds", serialize_with = "as_seconds")]
    pub duration: Duration,
    /// For a dry run, what a sync would do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<Vec<PlannedChange>>,
    /// Everything that was dropped, approximated, overruled or refused, in no fixed order.
    pub diagnostics: Vec<Diagnostic>,
}

impl Report {
    /// The severity of the worst diagnostic.
    pub fn worst(&self) -> Option<Severity> {
        self.diagnostics.iter().map(|diagnostic| diagnostic.severity).max()
    }
}

fn as_seconds<S: serde::Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(duration.as_secs_f64())
}

/// What someone did to the scene in the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum EditKind {
    /// Changed a value, which stays.
    Edited,
    /// Changed a value that the source has changed too. The next sync overwrites it.
    Conflict,
    /// Added a slot or component.
    Added,
    /// Deleted a slot or component of ours.
    Deleted,
}

/// One difference between the world and what was sent to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Edit {
    /// What happened.
    pub kind: EditKind,
    /// The slot's path, and a component's type.
    pub object: String,
    /// The member that was changed.
    pub member: Option<String>,
    /// Its value in the world.
    pub in_world: Option<String>,
    /// Its value in the source, if the source sets it.
    pub in_source: Option<String>,
}

/// How the world and the source differ.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// What was done in the world.
    pub edits: Vec<Edit>,
    /// What the next sync would do.
    pub pending: Vec<PlannedChange>,
}

/// What a [`Bridge`](crate::Bridge) is doing.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A world has answered.
    #[non_exhaustive]
    Connected {
        /// Its address.
        endpoint: &'a resobridge_link::Endpoint,
        /// The version of Resonite that it reports.
        engine_version: &'a str,
    },
    /// The world is out of reach. Changes wait, and the bridge tries again.
    Disconnected(&'a crate::Error),
    /// A world is slow to answer.
    #[non_exhaustive]
    WaitingForWorld {
        /// Its address.
        endpoint: &'a resobridge_link::Endpoint,
        /// About how long it is given, over all attempts.
        at_most: std::time::Duration,
    },
    /// Another process is working on this scene.
    WaitingForLock,
    /// The user is about to be asked a question.
    Asking,
    /// A file that the scene depends on was saved.
    SourceChanged,
    /// The source cannot be read, so the world stays as it is.
    SourceUnreadable(&'a crate::Error),
    /// While watching: the world keeps refusing something that the sync needs. The next save tries again.
    Refused(&'a crate::Error),
    /// The world has acknowledged the slots and components. Assets may still follow.
    StructureSent,
    /// Assets are on their way.
    #[non_exhaustive]
    Uploading {
        /// How many have arrived or failed.
        done: usize,
        /// How many there are in this sync.
        total: usize,
    },
    /// While watching: the world has caught up with the source.
    Synced(&'a Report),
}
