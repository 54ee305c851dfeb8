//! Refuses options that name nothing, before anything is written or remembered.

use std::collections::BTreeSet;

use resobridge_scene::animation::Animation;
use resobridge_scene::{Scene, find_variant};

use crate::SceneOptions;
use crate::error::{Error, Result};

/// Fails if `scene` lacks the variant or a clip that `options` names.
pub fn check_names(options: &SceneOptions, scene: &Scene) -> Result<()> {
    if let Some((wanted, names)) = options.variant.as_ref().zip(scene.variants.as_ref())
        && !wanted.is_empty()
        && find_variant(names, wanted).is_none()
    {
        return Err(unknown("variant", wanted, names.iter().map(String::as_str).collect()));
    }
    // This one answers to `all` and `none` in a scene without clips.
    let still = Animation::new(Vec::new());
    let animations = || scene.nodes().flat_map(|(_, node)| node.components_of::<Animation>()).chain([&still]);
    match options.clips.iter().flatten().find(|wanted| animations().all(|own| own.find(wanted).is_none())) {
        Some(wanted) => {
            Err(unknown("clip", wanted, animations().flat_map(|own| &own.clips).map(|clip| &*clip.name).collect()))
        }
        None => Ok(()),
    }
}

fn unknown(kind: &str, wanted: &str, names: BTreeSet<&str>) -> Error {
    let short_names = names.iter().filter_map(|name| name.rsplit(['|', ':']).next());
    let hint = resobridge_schema::nearest(wanted, names.iter().copied().chain(short_names));
    let listed: Vec<String> = names.iter().map(|name| format!("{name:?}")).collect();
    let choices = if listed.is_empty() { "it has none".to_owned() } else { format!("it has {}", listed.join(", ")) };
    Error::BadTarget(format!("the scene has no {kind} {wanted:?}{hint}; {choices}"))
}
