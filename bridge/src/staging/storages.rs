//! Which storages the world holds.

use std::collections::BTreeSet;

use resobridge_scene::grouping::Storage;
use resobridge_scene::{Editor, Scene};

use crate::error::{Error, Result};
use crate::{ConvertError, PassContext, Phase, SceneOptions, ScenePass};

pub(super) const PASS_NAME: &str = "storages";

pub(super) struct LeaveOutStorages;

impl ScenePass for LeaveOutStorages {
    fn name(&self) -> &str {
        PASS_NAME
    }

    fn phase(&self) -> Phase {
        Phase::Staging
    }

    fn run(&self, scene: &mut Editor<'_>, context: &mut PassContext<'_>) -> std::result::Result<(), ConvertError> {
        let Some(loaded) = &context.options().storages else { return Ok(()) };
        for id in scene.nodes_with::<Storage>() {
            if scene[id].component().is_some_and(|own: &Storage| !loaded.contains(&own.name)) {
                scene.remove(id);
            }
        }
        Ok(())
    }
}

fn storages_of(scene: &Scene) -> BTreeSet<&str> {
    scene.nodes().filter_map(|(_, node)| Some(node.component::<Storage>()?.name.as_str())).collect()
}

/// Turns the wishes to load and unload storages into the set that the world is to remember.
pub(crate) fn settle_storages(options: &mut SceneOptions, scene: &Scene, has_copy: bool) -> Result<()> {
    let (load, unload) = (std::mem::take(&mut options.load_storages), std::mem::take(&mut options.unload_storages));
    if load.is_empty() && unload.is_empty() {
        return Ok(());
    }
    let known = storages_of(scene);
    let was_loaded = |name: &String| options.storages.as_ref().is_some_and(|loaded| loaded.contains(name));
    if let Some(name) = load.iter().chain(&unload).find(|name| !known.contains(name.as_str()) && !was_loaded(name)) {
        let hint = resobridge_schema::nearest(name, known.iter().copied());
        return Err(Error::BadTarget(format!("the scene has no storage {name:?}{hint}; it has {known:?}")));
    }
    if !has_copy && !unload.is_empty() {
        return Err(Error::NotInWorld { others: Vec::new() });
    }
    if options.storages.is_some() || !has_copy || !unload.is_empty() {
        let all = || known.iter().filter(|_| has_copy).map(|name| (*name).to_owned()).collect();
        let loaded = options.storages.get_or_insert_with(all);
        loaded.extend(load);
        loaded.retain(|name| !unload.contains(name));
    }
    Ok(())
}
