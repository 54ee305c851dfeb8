//! The drivers that reach the world, played and compared with their source.

mod beacon;
mod fbx;
mod playback;
mod samples;
mod source;
mod thinning;

use std::path::Path;

use glam::{DVec3, DVec4};
use resobridge_link::{Component, Operation};
use resobridge_sandbox::{ComponentView, MemberView, SlotView, World};
use serde_json::Value;

use crate::support::Studio;
use playback::{Blend, Moment};
use source::Gltf;

/// As docs/animation.md states them.
const POSITION_METRES: f64 = 0.0005;
const ROTATION_DEGREES: f64 = 0.2;
const NUMBER: f64 = 0.001;

fn slot<'w>(world: &'w World, name: &str) -> SlotView<'w> {
    world.root().walk().find(|slot| slot.name() == name).unwrap()
}

fn member<'w>(world: &'w World, type_name: &str, name: &str) -> MemberView<'w> {
    world.components(type_name)[0].member(name).unwrap()
}

fn clip_list(world: &World) -> ComponentView<'_> {
    slot(world, "Animation").component("ValueMultiplexer<string>").unwrap()
}

fn clip_names(studio: &Studio) -> Vec<String> {
    let name = |name: MemberView<'_>| name.text().unwrap().to_owned();
    studio.world.read(|world| clip_list(world).member("Values").unwrap().elements().into_iter().map(name).collect())
}

/// Changes the one field, as someone in the world would.
fn switch_clip(studio: &Studio, index: usize) {
    set_member(studio, studio.world.read(|world| clip_list(world).id()), "Index", index as i32);
}

fn set_member(studio: &Studio, id: String, name: &'static str, value: impl Into<resobridge_link::Member>) {
    let members = [(name.into(), value.into())].into_iter().collect();
    studio.world.apply(&Operation::UpdateComponent { data: Component::update(id, members) }).unwrap();
}

#[track_caller]
fn assert_settled(studio: &Studio, scene: &Path) {
    studio.take_writes();
    studio.sync(scene, &[]);
    assert_eq!(studio.take_writes(), (Vec::new(), 0));
}

/// Compares every named node with the clip at 20 times, in the third loop. What the clip leaves out must be at rest.
#[track_caller]
fn assert_plays(studio: &Studio, scene: &Path, clip_index: usize) {
    let gltf = Gltf::read(scene);
    let clip = &gltf.list("animations")[clip_index];
    let duration = gltf.duration(clip);
    let times = (0..20).map(|step| (f64::from(step) + 0.37) / 20.0 * duration);
    studio.world.read(|world| {
        for (time, blend) in times.flat_map(|time| [(time, Blend::Arc), (time, Blend::Line)]) {
            let moment = Moment { world_time: 2.0 * duration + time, blend };
            for (index, node) in gltf.list("nodes").iter().enumerate() {
                let Some(name) = node["name"].as_str() else { continue };
                // A hidden node's drivers stop, and nobody sees its pose.
                if slot(world, name).ancestors().any(|slot| moment.value(slot.member("isActive").unwrap()).x == 0.0) {
                    continue;
                }
                let expected = |path: &str, default: &[f64]| {
                    let at_rest = || serde_json::from_value(node[path].clone()).unwrap_or_else(|_| default.to_vec());
                    gltf.animated(clip, index, path, time).unwrap_or_else(at_rest)
                };
                let errors = errors_in_tolerances(slot(world, name), moment, expected);
                assert!(errors.iter().all(|&error| error <= 1.0), "{name} at {time} s of {}: {errors:?}", clip["name"]);
            }
        }
    });
}

fn errors_in_tolerances(slot: SlotView<'_>, moment: Moment, expected: impl Fn(&str, &[f64]) -> Vec<f64>) -> Vec<f64> {
    let actual = |name| moment.value(slot.member(name).unwrap());
    let position = DVec3::from_slice(&expected("translation", &[0.0; 3])) * DVec3::new(-1.0, 1.0, 1.0);
    let rotation = DVec4::from_slice(&expected("rotation", &[0.0, 0.0, 0.0, 1.0])) * DVec4::new(1.0, -1.0, -1.0, 1.0);
    let scale = DVec3::from_slice(&expected("scale", &[1.0; 3]));
    let turn = 2.0 * actual("rotation").normalize().dot(rotation.normalize()).abs().min(1.0).acos();
    let mut errors = vec![
        actual("position").truncate().distance(position) / POSITION_METRES,
        turn.to_degrees() / ROTATION_DEGREES,
        actual("scale").truncate().distance(scale) / (NUMBER * f64::from(slot.scale().abs().max_element())),
    ];
    if let Some(renderer) = slot.component("SkinnedMeshRenderer") {
        let weights = renderer.member("BlendShapeWeights").unwrap().elements();
        let expected = expected("weights", &vec![0.0; weights.len()]);
        assert_eq!(weights.len(), expected.len());
        errors
            .extend(weights.into_iter().zip(expected).map(|(weight, to)| (moment.value(weight).x - to).abs() / NUMBER));
    }
    errors
}

fn save_json(studio: &Studio, name: &str, json: &Value) {
    studio.save(name, json.to_string());
}
