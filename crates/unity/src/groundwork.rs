//! What a watch keeps of a scene from one reading to the next: its objects, their tree, and its plain nodes.
//!
//! It serves for as long as the scene's own file stays the same, and its prefabs change in nothing but values. All other
//! components are converted at each reading, on a copy of the tree that shares its nodes.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use resobridge_scene::{Scene, Version};

use crate::assets::{AssetFile, Assets, Contents};
use crate::components::Worklist;
use crate::components::terrain::Grove;
use crate::hierarchy::{self, Tree};
use crate::prefab::{self, Expanded, Sources};
use crate::report::Report;
use crate::settings::ProjectSettings;

pub(crate) struct Groundwork {
    expanded: Expanded,
    /// Only its plain nodes have components.
    tree: Tree,
    worklist: Worklist,
    /// Whether there was nothing to report of the tree. Such a report has the names of nodes in it.
    is_tree_sound: bool,
}

struct Kept {
    groundwork: Groundwork,
    file: Version<Contents>,
    sources: Sources,
    settings: ProjectSettings,
    /// What was reported while the groundwork was laid.
    report: Report,
}

impl Groundwork {
    pub fn lay(expanded: Expanded, file: &AssetFile, path: Option<&Path>, assets: &mut Assets) -> Result<Self, String> {
        let findings = assets.report.count();
        let tree = hierarchy::build(&expanded, (assets.project.stem(file.key), path), &mut assets.report)?;
        let worklist = Worklist::new(&expanded, &tree, &assets.project_settings);
        Ok(Self { expanded, tree, worklist, is_tree_sound: assets.report.count() == findings })
    }

    /// The scene with all its components, and the trees that are still to be planted in it.
    pub fn furnish(&mut self, assets: &mut Assets) -> (Scene, Vec<Grove>) {
        self.worklist.add_plain(&self.expanded, &mut self.tree, assets);
        let plain = self.tree.scene.clone();
        let groves = self.worklist.add_others(&self.expanded, &mut self.tree, assets);
        self.tree.rectangles.clear();
        (std::mem::replace(&mut self.tree.scene, plain), groves)
    }
}

/// The scene or prefab `file`, which the user calls `path`. It builds on the last reading, if a watch has kept that.
pub(crate) fn read(file: &AssetFile, path: &Path, assets: &mut Assets) -> Result<(Scene, Vec<Grove>), String> {
    let shelf = assets.project.files.cached(path, (), |_| Arc::new(Mutex::<Option<Kept>>::default()));
    let mut shelf = shelf.lock().unwrap_or_else(PoisonError::into_inner);
    let sources = Sources::find(assets, file)?;
    let (refreshed, _) = assets.reporting_apart(|assets| shelf.take()?.refreshed(file, &sources, assets));
    let (mut groundwork, report) = match refreshed {
        Some(refreshed) => refreshed,
        None => {
            let (laid, report) = assets.reporting_apart(|assets| {
                Groundwork::lay(prefab::expand_from(&sources, assets, file)?, file, Some(path), assets)
            });
            (laid?, report)
        }
    };
    assets.report.add_all(&report);
    let furnished = groundwork.furnish(assets);
    if file.is_cached() {
        let settings = assets.project_settings.clone();
        *shelf = Some(Kept { groundwork, file: file.version(), sources, settings, report });
    }
    Ok(furnished)
}

impl Kept {
    fn refreshed(self, file: &AssetFile, sources: &Sources, assets: &mut Assets) -> Option<(Groundwork, Report)> {
        (self.file == file.version() && self.settings == assets.project_settings).then_some(())?;
        let Groundwork { expanded, mut tree, mut worklist, is_tree_sound } = self.groundwork;
        let saved = sources.changed_since(&self.sources).filter(|saved| saved.is_empty() || is_tree_sound)?;
        let (expanded, changed) = prefab::refresh(expanded, (file, sources), &saved, assets)?;
        for node in Vec::from_iter(changed.iter().filter_map(|&object| tree.node_of[object])) {
            tree.refresh(&expanded, node);
            worklist.outdate(node);
        }
        Some((Groundwork { expanded, tree, worklist, is_tree_sound }, self.report))
    }
}
