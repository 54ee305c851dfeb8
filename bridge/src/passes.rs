//! Passes: what edits a scene between its importer and the converters.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use resobridge_scene::{Diagnostic, Editor};
use serde::Serialize;

use crate::staging::Memory;
use crate::{ConvertError, SceneOptions};

/// When a pass runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Phase {
    /// On the scene as it was imported, to prepare it for other passes.
    Early,
    /// For changes to what the scene is, such as merging armatures.
    #[default]
    Main,
    /// For choices that depend on the whole finished scene, such as its colliders.
    Late,
    /// Where unloaded storages are left out and instances get their places in pools.
    Staging,
    /// On exactly the nodes that the world will hold.
    Last,
}

/// Edits a scene before it is converted. Whatever concerns more than one node is a pass.
///
/// It gets a fresh copy of the source, and must do the same to the same scene each time. A watch repeats its edits
/// without running it, for as long as the nodes that it read stay the same. Passes run phase by phase, and within a
/// phase by name unless [`after`](Self::after) says otherwise.
pub trait ScenePass: Send + Sync + 'static {
    /// The name that reports and other passes use. A pass replaces one of the same name and a lower rank.
    fn name(&self) -> &str;

    /// When to run.
    fn phase(&self) -> Phase {
        Phase::Main
    }

    /// The names of passes in the same phase that must run first, if they are registered.
    fn after(&self) -> Vec<&str> {
        Vec::new()
    }

    /// Edits the scene. After an error or a panic nothing is sent, as for a source that cannot be read, so
    /// [report](PassContext::report) what concerns only a part of the scene.
    fn run(&self, scene: &mut Editor<'_>, context: &mut PassContext<'_>) -> Result<(), ConvertError>;
}

/// What a pass has besides the scene.
pub struct PassContext<'a> {
    pub(crate) options: &'a SceneOptions,
    pub(crate) diagnostics: &'a mut Vec<Diagnostic>,
    pub(crate) is_update: bool,
    pub(crate) knows_if_update: AtomicBool,
    pub(crate) memory: &'a mut Memory,
}

impl<'a> PassContext<'a> {
    /// The user's choices.
    pub fn options(&self) -> &'a SceneOptions {
        self.options
    }

    /// Whether the world holds an earlier state of the scene, which this sync is going to change.
    pub fn is_update(&self) -> bool {
        self.knows_if_update.store(true, Relaxed);
        self.is_update
    }

    /// Reports something that was dropped or approximated.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }
}

/// One pass that ran.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PassRun {
    /// Its name.
    pub name: String,
    /// When it ran.
    pub phase: Phase,
    /// False if it only read the scene.
    pub edited: bool,
}

/// Makes a [`ScenePass`] value known to [`Registry::discover`](crate::Registry::discover), with
/// [`Rank::User`](crate::Rank::User) unless one is given.
#[macro_export]
macro_rules! register_scene_pass {
    ($pass:expr) => {
        $crate::register_scene_pass!($pass, $crate::Rank::User);
    };
    ($pass:expr, $rank:expr) => {
        $crate::macro_support::submit! {
            $crate::macro_support::Registration(|registry| registry.add_scene_pass($pass, $rank))
        }
    };
}

/// Sorts passes as they run, or says which wait for each other.
pub(crate) fn in_order(mut waiting: Vec<Arc<dyn ScenePass>>) -> Result<Vec<Arc<dyn ScenePass>>, String> {
    waiting.sort_by_cached_key(|pass| (pass.phase(), pass.name().to_owned()));
    let mut ordered = Vec::new();
    while let Some(phase) = waiting.first().map(|first| first.phase()) {
        let peers = &waiting[..waiting.partition_point(|pass| pass.phase() == phase)];
        let is_waiting = |name: &&str| waiting.iter().any(|other| other.name() == *name);
        let Some(ready) = peers.iter().position(|pass| !pass.after().iter().any(is_waiting)) else {
            let wish = |pass: &Arc<dyn ScenePass>| format!("{:?} is to run after {:?}", pass.name(), pass.after());
            let wishes: Vec<String> = peers.iter().map(wish).collect();
            return Err(format!("passes wait for each other, or for a later phase: {}", wishes.join("; ")));
        };
        ordered.push(waiting.remove(ready));
    }
    Ok(ordered)
}
