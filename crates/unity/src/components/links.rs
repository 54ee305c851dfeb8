//! What a script's references lead to: nodes, materials and assets.

use std::collections::BTreeMap;

use resobridge_scene::components::Generic;
use resobridge_scene::{Link, NodeId};

use crate::assets::{Assets, MAIN_MATERIAL, MAIN_TEXTURE};
use crate::format::{Reference, Value};
use crate::hierarchy::Tree;

/// Unity numbers the one object of an imported file after its class.
const SPRITE: i64 = 21_300_000;
const MESH: i64 = 4_300_000;
const SOUND: i64 = 8_300_000;

/// A script's references that lead out of the scene, by their JSON pointers.
pub(super) struct AssetReferences {
    pub node: NodeId,
    /// The script's place among its node's generic components.
    pub position: usize,
    pub references: Vec<(String, Reference)>,
}

/// Adds each reference in the field `name` of what `outer` points to, with its JSON pointer.
pub(super) fn collect(outer: &str, name: &str, value: &Value, found: &mut Vec<(String, Reference)>) {
    let pointer = || format!("{outer}/{}", name.replace('~', "~0").replace('/', "~1"));
    match value {
        Value::Reference(_) => found.extend(value.reference().map(|reference| (pointer(), reference))),
        Value::List(items) => {
            let pointer = pointer();
            items.iter().enumerate().for_each(|(index, item)| collect(&pointer, &index.to_string(), item, found));
        }
        Value::Map(fields) => {
            let pointer = pointer();
            fields.iter().for_each(|(key, field)| collect(&pointer, key.as_str(), field, found));
        }
        _ => {}
    }
}

/// Call it last. Most scripts are never converted, so what is wrong with an asset that only they use is not reported,
/// and one that cannot be had gets no link.
pub(super) fn link_assets(scripts: Vec<AssetReferences>, tree: &mut Tree, assets: &mut Assets) {
    let mut known = std::collections::HashMap::new();
    for script in scripts {
        let mut links = BTreeMap::new();
        for (pointer, reference) in script.references {
            let link =
                known.entry(reference).or_insert_with(|| assets.reporting_apart(|assets| asset(reference, assets)).0);
            links.extend(link.clone().map(|link| (pointer, link)));
        }
        if let Some(generic) = tree.scene[script.node].components_of_mut::<Generic>().nth(script.position) {
            generic.links.extend(links);
        }
    }
}

fn asset(reference: Reference, assets: &mut Assets) -> Option<Link> {
    let file = assets.locate(reference).ok().filter(|&file| assets.project.check(file).is_ok())?;
    let is_in_model = crate::model::EXTENSIONS.contains(&assets.project.extension(file).as_str());
    let material = |assets: &mut Assets| {
        Some(assets.material(Some(reference), &String::new)).filter(|found| found.is_available).map(Link::Material)
    };
    let mesh = |assets: &mut Assets| assets.mesh(reference, usize::MAX).ok().map(Link::Mesh);
    match reference.id {
        _ if is_in_model => mesh(assets).or_else(|| material(assets)),
        MAIN_MATERIAL => material(assets),
        MESH => mesh(assets),
        MAIN_TEXTURE | SPRITE => {
            Some(assets.texture(reference, "").image).filter(|image| image.size.x > 0).map(Link::Image)
        }
        SOUND => Some(Link::AudioClip(assets.sound(reference, &String::new))),
        _ => None,
    }
}
