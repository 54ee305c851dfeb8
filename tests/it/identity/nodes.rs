//! Nodes without IDs keep their slots through edits that change several things at once.

use resobridge::glam::Vec3;
use serde_json::{Value, json};

use super::{set_slot, slot};
use crate::support::{Model, Studio};

fn thing(name: &str, y: f32) -> Value {
    json!({"name": name, "mesh": 0, "translation": [0, y, 0]})
}

fn group(name: &str, y: f32, children: &[usize]) -> Value {
    let mut node = json!({"name": name, "translation": [0, y, 0]});
    if !children.is_empty() {
        node["children"] = json!(children);
    }
    node
}

fn sync(studio: &Studio, nodes: &[Value]) {
    let is_child = |index: usize| {
        nodes.iter().any(|node| node["children"].as_array().is_some_and(|all| all.contains(&json!(index))))
    };
    let mut model = Model::saved(studio);
    model.json["scenes"][0]["nodes"] = (0..nodes.len()).filter(|&index| !is_child(index)).collect();
    model.json["nodes"] = json!(nodes);
    model.save(studio);
    studio.sync("room.gltf", &["--as", "world"]);
}

/// The slots of the scene's nodes that are at these heights in the world, and are not called `Group`.
fn slots_at(studio: &Studio, heights: &[f32]) -> Vec<String> {
    studio.world.read(|world| {
        let at = |height: &f32| {
            let mut nodes = world.find("room.gltf").unwrap().walk().filter(|slot| !slot.name().starts_with("Group"));
            nodes.find(|slot| (slot.world_matrix().w_axis.y - height).abs() < 1e-3).unwrap().id()
        };
        heights.iter().map(at).collect()
    })
}

/// Each pair is the height of one node before the edit and after it.
#[track_caller]
fn keeps_slots(before: &[Value], after: &[Value], heights: &[(f32, f32)]) {
    let (studio, (were, are)) = (Studio::new(), heights.iter().copied().unzip::<_, _, Vec<_>, Vec<_>>());
    sync(&studio, before);
    let slots = slots_at(&studio, &were);
    sync(&studio, after);
    assert_eq!(slots_at(&studio, &are), slots, "{}", studio.world.tree());
}

#[test]
fn a_node_is_renamed_and_reparented_in_one_save() {
    let before = [group("Group", 30.0, &[]), thing("Crate", 2.0), thing("Other", 3.0)];
    let moved = |node| [group("Group", 30.0, &[1]), node, thing("Other", 3.0)];
    keeps_slots(&before, &moved(thing("Box", -28.0)), &[(2.0, 2.0), (3.0, 3.0)]);
    keeps_slots(&before, &moved(thing("Box", -27.5)), &[(2.0, 2.5), (3.0, 3.0)]);
    keeps_slots(&before, &moved(thing("Box", 2.0)), &[(2.0, 32.0), (3.0, 3.0)]);
}

#[test]
fn an_empty_node_is_renamed_and_reparented_in_one_save() {
    let before = [group("Group", 5.0, &[]), group("Spawn", 2.0, &[])];
    keeps_slots(&before, &[group("Group", 5.0, &[1]), group("Start", -3.0, &[])], &[(2.0, 2.0)]);
}

#[test]
fn namesakes_are_grouped_and_ungrouped() {
    let loose = [thing("Crate", 1.0), thing("Crate", 2.0), thing("Crate", 3.0)];
    let in_place = [(1.0, 1.0), (2.0, 2.0), (3.0, 3.0)];
    // With an offset of 1, a crate's new local pose is another's old one.
    for offset in [0.0, 1.0, 20.0] {
        let [first, second, third] = [3.0, 1.0, 2.0].map(|height| thing("Crate", height - offset));
        let grouped = [group("Group", offset, &[1, 2, 3]), first, second, third];
        keeps_slots(&loose, &grouped, &in_place);
        keeps_slots(&grouped, &loose, &in_place);
    }
    let some = [group("Group", 20.0, &[1, 2]), thing("Crate", -19.0), thing("Crate", -18.0), thing("Crate", 3.5)];
    keeps_slots(&loose, &some, &[(1.0, 1.0), (2.0, 2.0), (3.0, 3.5)]);
    let [first, second, third] = loose.clone();
    keeps_slots(
        &loose,
        &[group("Group", 50.0, &[1, 2, 3]), first, second, third],
        &[(1.0, 51.0), (2.0, 52.0), (3.0, 53.0)],
    );
}

#[test]
fn equal_meshes_are_renamed_and_nudged() {
    let before = [thing("Cube", 1.0), thing("Cube.001", 2.0), thing("Cube.002", 3.0)];
    let shuffled = [thing("Top", 3.1), thing("Bottom", 0.9), thing("Middle", 2.2)];
    keeps_slots(&before, &shuffled, &[(1.0, 0.9), (2.0, 2.2), (3.0, 3.1)]);
    let shifted = [thing("Bottom", 1.7), thing("Middle", 2.7), thing("Top", 3.7)];
    keeps_slots(&before, &shifted, &[(1.0, 1.7), (2.0, 2.7), (3.0, 3.7)]);
}

#[test]
fn a_look_alike_far_away_inherits_nothing() {
    for far_parent in [false, true] {
        let studio = Studio::new();
        sync(&studio, &[group("Group", 41.0, &[]), thing("Crate", 1.0)]);
        let old = slot(&studio, "room.gltf/Crate");
        set_slot(&studio, &old, "scale", Vec3::splat(3.0));
        match far_parent {
            true => sync(&studio, &[group("Group", 41.0, &[1]), thing("Barrel", 0.0)]),
            false => sync(&studio, &[group("Group", 41.0, &[]), thing("Barrel", 41.0)]),
        }
        let new = slots_at(&studio, &[41.0]).remove(0);
        assert_ne!(new, old);
        assert_eq!(studio.world.read(|world| world.by_id(&new).unwrap().slot().world_matrix().x_axis.x), 1.0);
    }
}
