//! Writes what was edited in a world into scene files.
//!
//! A pull goes in rounds. Duplicates get their nodes first, so that a later round finds what was edited in them.

mod components;
mod duplicates;
mod round;
mod sites;
mod slots;
mod targets;
mod unsaved;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use resobridge_bridge::Bridge;
use resobridge_bridge::pull::WorldCopy;
use resobridge_scene::{Diagnostic, Scene};

use self::round::{Puller, Round};
use super::Changes;
use crate::error::{Error, Result};
use crate::expand::Composed;

/// Where an instance's edits go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Destination {
    /// Into the scene's own file, as overrides.
    #[default]
    Scene,
    /// Into the scene file or prototype that it is an instance of. Those of a model's instance stay overrides.
    Base,
}

/// What to pull, and where to.
#[derive(Clone, Debug, Default)]
pub struct PullOptions {
    /// Where an instance's edits go.
    pub destination: Destination,
    /// Only this node, what is below it and the assets they use. Empty for the whole scene.
    pub path: String,
    /// Writes no file, and claims nothing in the world.
    pub is_dry_run: bool,
}

/// What a pull did, or would do.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Pull {
    /// The scene files that change.
    pub files: BTreeSet<PathBuf>,
    /// A line for each edit.
    pub pulled: Vec<String>,
    /// What cannot be pulled, and so stays only in the world, and what the sync afterwards found.
    pub diagnostics: Vec<Diagnostic>,
}

impl Pull {
    /// Saves the edits in the world of `bridge` to its source, the scene file `scene`, and then syncs. What was added in
    /// the world and saved follows the file from then on.
    pub async fn run(bridge: &mut Bridge, scene: &Path, options: &PullOptions) -> std::result::Result<Self, Error> {
        super::check_is_scene_file(scene)?;
        let mut pull = Self::default();
        pull.run_rounds(bridge, scene, options).await.map_err(|cause| match pull.files.len() {
            1.. if !options.is_dry_run => {
                Error::new(format_args!("some edits are saved; pull again for the rest: {cause}"))
            }
            _ => cause,
        })?;
        Ok(pull)
    }

    async fn run_rounds(&mut self, bridge: &mut Bridge, scene: &Path, options: &PullOptions) -> Result<()> {
        let mut written = BTreeSet::new();
        let (conflicts, is_unsettled) = loop {
            let (before, copy) = read(bridge, scene, &options.path).await?;
            let round = Round::next(&before, &copy, (scene, options.destination), &mut written)?;
            if !options.is_dry_run && !round.pulled.is_empty() {
                bridge.claim(&round.claims, || Ok(round.changes.save()?)).await.map_err(Error::new)?;
            }
            self.files.extend(round.changes.files().map(|(path, _)| path.to_owned()));
            self.pulled.extend(round.pulled);
            // A dry run makes no nodes, so it cannot get to the duplicates that wait for theirs.
            if round.is_last || options.is_dry_run && !round.has_duplicates {
                self.diagnostics = round.diagnostics;
                break (copy.conflicts_elsewhere, copy.is_unsettled);
            }
        };
        if !conflicts.is_empty() {
            let message = "no sync follows this pull, since it would overwrite what also changed in the source";
            let note = Diagnostic::note("sync-held-back", message).about_all(conflicts);
            self.diagnostics.push(note.remedy("undo the change in the source, or sync to let the source win"));
        } else if !options.is_dry_run && (is_unsettled || !self.pulled.is_empty()) {
            self.diagnostics.extend(bridge.sync().await.map_err(Error::new)?.diagnostics);
        }
        Ok(())
    }
}

async fn read(bridge: &mut Bridge, scene: &Path, path: &str) -> Result<(Composed, WorldCopy)> {
    let (synced, copy) = bridge.read_copy(path).await.map_err(Error::new)?;
    if !copy.conflicts.is_empty() {
        return Err(Error::new(format_args!(
            "these changed both in the world and in the source, so nothing was pulled; undo the change in the \
             source, or sync to let the source win: {}",
            copy.conflicts.join(", ")
        )));
    }
    let before = Changes::default().compose(scene)?;
    let outline = |scene: &Scene| scene.nodes().map(|(_, node)| (node.name.clone(), node.parent())).collect::<Vec<_>>();
    if outline(&before.scene) != outline(&synced) {
        return Err(Error::new(format_args!("the scene changed meanwhile; try again: {}", scene.display())));
    }
    Ok((before, copy))
}
