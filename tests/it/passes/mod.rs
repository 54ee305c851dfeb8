//! Passes, and what composing sources must get right.

mod api;
mod colliders;
mod instances;
mod materials;
mod usage;
mod writers;

use resobridge::sandbox::{ComponentView, World};
use serde_json::{Value, json};

use crate::support::{Run, Studio, test_scene};

const SCENE: &str = "a.scene.toml";

fn save(studio: &Studio, nodes: &str) {
    studio.save(SCENE, format!("version = 1\n{nodes}"));
}

#[track_caller]
fn sync(studio: &Studio, nodes: &str, flags: &[&str]) -> Run {
    save(studio, nodes);
    studio.sync(SCENE, flags)
}

/// Also after a reload, another sync writes nothing.
#[track_caller]
fn assert_settled(studio: &Studio) {
    studio.world.reload();
    studio.world.take_log();
    studio.sync(SCENE, &[]);
    assert_eq!(studio.take_writes(), (vec![], 0));
}

fn copy_in(studio: &Studio, folder: &str, names: &[&str]) {
    names.iter().for_each(|name| studio.save(name, std::fs::read(test_scene(folder).join(name)).unwrap()));
}

/// Not those in the attic.
fn count(studio: &Studio, type_name: &str) -> usize {
    studio.world.read(|world| {
        world.find(SCENE).unwrap().walk().flat_map(|slot| slot.components()).filter(|it| it.is(type_name)).count()
    })
}

/// The first material of the renderer on this slot.
#[track_caller]
fn material<'w>(world: &'w World, path: &str) -> ComponentView<'w> {
    let components = world.find(path).unwrap().components();
    let materials = components.into_iter().find_map(|component| component.member("Materials")).unwrap();
    materials.elements()[0].target().unwrap().component().unwrap()
}

/// Sets a member as a user in the world would.
fn set_member(studio: &Studio, component: &str, member: &str, kind: &str, value: Value) {
    let data = json!({ "id": component, "members": { member: { "$type": kind, "value": value } } });
    studio.world.apply(&serde_json::from_value(json!({ "$type": "updateComponent", "data": data })).unwrap()).unwrap();
}
