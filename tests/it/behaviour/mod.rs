//! What worlds do, operated in the sandbox as a visitor would.

mod effects;
mod fixtures;
mod flux;
mod inputs;
mod mistakes;
mod rust;
mod scripts;

use std::ops::Deref;
use std::time::Duration;

use resobridge::glam::{Quat, Vec3};
use resobridge::link::Value;
use resobridge::sandbox::{TreeStyle, Visitor};

use crate::support::{Run, Studio, test_scene};

const SCENE: &str = "a.scene.toml";
const BOX: &str = "shape = { type = 'box' }";
const PAINTS: &str = "
material.Red = { shader = 'glTF/unlit', baseColorFactor = '#ff0000' }
material.Green = { shader = 'glTF/unlit', baseColorFactor = '#00ff00' }
material.Blue = { shader = 'glTF/unlit', baseColorFactor = '#0000ff' }";

/// A synced scene, and its first visitor.
struct Visit {
    studio: Studio,
    visitor: Visitor,
    text: String,
}

impl Deref for Visit {
    type Target = Visitor;

    fn deref(&self) -> &Visitor {
        &self.visitor
    }
}

impl Visit {
    /// `BOX` and `PAINTS` in the text stand for those constants.
    #[track_caller]
    fn new(text: &str) -> Self {
        Self::in_studio(studio(), text)
    }

    #[track_caller]
    fn in_studio(studio: Studio, text: &str) -> Self {
        let mut visit = Self { visitor: studio.world.join(), studio, text: String::new() };
        visit.sync(text);
        visit
    }

    #[track_caller]
    fn sync(&mut self, text: &str) {
        text.clone_into(&mut self.text);
        save(&self.studio, text);
        self.studio.sync(SCENE, &["--strict", "--as", "world"]);
        assert_eq!(self.studio.world.unplayed(), [""; 0]);
    }

    #[track_caller]
    fn edit(&mut self, old: &str, new: &str) {
        assert!(self.text.contains(old));
        self.sync(&self.text.replace(old, new));
    }

    fn wait(&self, seconds: f32) {
        self.studio.world.advance(Duration::from_secs_f32(seconds));
    }

    /// `holds` is true now, and stays so through a re-sync, an edit of the source and a reload. Nothing counts as an edit.
    #[track_caller]
    fn keeps(&mut self, holds: impl Fn(&Self) -> bool) {
        assert!(holds(self), "it does not hold at all");
        self.assert_settled();
        assert!(holds(self), "a re-sync undid it");
        self.sync(&format!("{}\n[[node]]\nname = 'Added'", self.text));
        assert!(holds(self), "an edit of the source undid it");
        self.studio.world.reload();
        self.assert_settled();
        assert!(holds(self), "a reload undid it");
    }

    #[track_caller]
    fn assert_settled(&self) {
        let status = self.studio.run(&["status", SCENE, "--json"]).ok().json();
        assert_eq!(status["edits"], serde_json::json!([]));
        let before = std::fs::read(self.studio.path(SCENE)).unwrap();
        self.studio.run(&["pull", SCENE]).ok();
        assert_eq!(std::fs::read(self.studio.path(SCENE)).unwrap(), before);
        self.studio.world.take_log();
        self.studio.sync(SCENE, &["--strict"]);
        assert_eq!(self.studio.take_writes(), (vec![], 0));
    }

    #[track_caller]
    fn shows(&self, path: &str) -> bool {
        shows(self, path)
    }

    #[track_caller]
    fn member<T: for<'a> TryFrom<&'a Value>>(&self, path: &str, component: &str, member: &str) -> T {
        self.sees(|world| world.find(path).unwrap().component(component).unwrap().get(member).unwrap())
    }

    #[track_caller]
    fn place(&self, path: &str) -> Vec3 {
        self.sees(|world| world.find(path).unwrap().world_matrix().w_axis.truncate())
    }

    #[track_caller]
    fn turn(&self, path: &str) -> Quat {
        self.sees(|world| world.find(path).unwrap().world_matrix().to_scale_rotation_translation().1)
    }

    fn degrees(&self, path: &str) -> f32 {
        self.turn(path).angle_between(Quat::IDENTITY).to_degrees()
    }

    /// The name of the material that the slot's mesh is drawn with.
    #[track_caller]
    fn paint(&self, path: &str) -> String {
        self.sees(|world| {
            let materials = world.find(path).unwrap().component("MeshRenderer").unwrap().member("Materials").unwrap();
            materials.elements()[0].target().unwrap().slot().name().trim_start_matches("Material: ").to_owned()
        })
    }

    /// As someone in the world would.
    fn move_slot(&self, path: &str, position: Vec3, rotation: Quat) {
        let mut data = resobridge::link::Slot::new(self.studio.world.slot_id(path).unwrap());
        (data.position, data.rotation) = (Some(position.into()), Some(rotation.into()));
        self.studio.world.apply(&resobridge::link::Operation::UpdateSlot { data }).unwrap();
    }
}

/// It has the showcase's door, whose clip `Open` turns `Hinge` by 100 degrees in a second.
fn studio() -> Studio {
    let studio = Studio::new();
    for file in ["showcase/door.gltf", "animation/beacon.gltf"] {
        studio.save(file.rsplit('/').next().unwrap(), std::fs::read(test_scene(file)).unwrap());
    }
    studio
}

fn save(studio: &Studio, text: &str) {
    studio.save(SCENE, format!("version = 1\n{}", text.replace("BOX", BOX).replace("PAINTS", PAINTS)));
}

#[track_caller]
fn shows(visitor: &Visitor, path: &str) -> bool {
    visitor.sees(|world| {
        let slot = world.find(path).unwrap_or_else(|| panic!("no {path} in\n{}", world.tree(TreeStyle::DETAILED)));
        slot.member("isActive").unwrap().get().unwrap()
    })
}

fn is_near(actual: Vec3, expected: [f32; 3]) -> bool {
    actual.abs_diff_eq(expected.into(), 1e-3)
}

#[track_caller]
fn assert_near(actual: Vec3, expected: [f32; 3]) {
    assert!(is_near(actual, expected), "{actual} is not {expected:?}");
}
