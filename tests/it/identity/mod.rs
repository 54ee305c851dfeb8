//! One scene has one copy, and one node has one slot.

mod files;
mod machines;
mod markers;
mod nodes;
mod undo;

use resobridge::link::{Member, Operation, Slot};

use crate::support::{Model, Studio, test_scene};

const ROOM: &str = "room.gltf";

fn synced() -> (Studio, Model) {
    let studio = Studio::new();
    let model = Model::saved(&studio);
    studio.sync(ROOM, &[]);
    (studio, model)
}

/// An avatar that has been set up, its file and its root.
fn avatar() -> (Studio, String, String) {
    let mut options = resobridge::sandbox::Options::default();
    options.avatar_setup = true;
    let (studio, file) = (Studio::with(options), test_scene("avatar/mannequin.gltf").to_str().unwrap().to_owned());
    let root = studio.sync(&file, &["--json"]).json()["root_id"].as_str().unwrap().to_owned();
    assert!(studio.world.tree().contains("CenteredRoot"));
    (studio, file, root)
}

#[track_caller]
fn slot(studio: &Studio, path: &str) -> String {
    studio.world.slot_id(path).unwrap_or_else(|| panic!("no {path} in\n{}", studio.world.tree()))
}

fn named(studio: &Studio, name: &str) -> Vec<String> {
    studio.world.read(|world| world.root().walk().filter(|slot| slot.name() == name).map(|slot| slot.id()).collect())
}

#[track_caller]
fn set_slot(studio: &Studio, id: &str, name: &str, value: impl Into<Member>) {
    let mut data = Slot::new(id);
    data.set_member(name, value.into()).unwrap();
    studio.world.apply(&Operation::UpdateSlot { data }).unwrap();
}

fn put_under(studio: &Studio, id: &str, parent: &str) {
    set_slot(studio, id, "parent", resobridge::link::Content::Reference(Some(parent.to_owned())));
}

fn add_slot(studio: &Studio, parent: &str, name: &str) -> String {
    let mut data = Slot::new(format!("user_{}", fastrand::u64(..)));
    (data.parent, data.name) = (Some(Some(parent.to_owned()).into()), Some(Some(name.to_owned()).into()));
    studio.world.apply(&Operation::AddSlot { data: data.clone() }).unwrap();
    data.id.unwrap()
}

/// Every slot and value outside the markers, in an order that Undo does not change.
fn contents(studio: &Studio) -> Vec<String> {
    let tree = studio.world.detailed_tree();
    let mut lines: Vec<String> = tree.lines().map(|line| line.replace("#2", "")).collect();
    lines.sort();
    lines
}

/// A further sync writes nothing at all, and warns of nothing.
#[track_caller]
fn assert_settled(studio: &Studio, scene: &str) {
    studio.world.take_log();
    studio.sync(scene, &["--strict"]);
    assert_eq!(studio.take_writes(), (vec![], 0));
}

/// An edit of the source reaches the one rug that the world has.
#[track_caller]
fn assert_follows(studio: &Studio, model: &mut Model) {
    let height = model.json["nodes"][1]["translation"][1].as_f64().unwrap() + 1.0;
    model.json["nodes"][1]["translation"][1] = height.into();
    model.save(studio);
    studio.sync(ROOM, &["--strict"]);
    let [rug] = &named(studio, "Rug")[..] else { panic!("{}", studio.world.tree()) };
    assert_eq!(studio.world.read(|world| world.by_id(rug).unwrap().slot().position().y), height as f32);
    assert_settled(studio, ROOM);
}
