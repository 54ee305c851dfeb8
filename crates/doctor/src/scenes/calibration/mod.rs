//! A board of eight labelled panels, for judging by eye what cannot be read back, and recipes to try beside it.
//!
//! It is laid out in glTF's axes, and seen from +Z: X runs to the viewer's right, and Y up.

mod panels;
mod worlds;

use std::io;

use glam::{Quat, Vec3};
use resobridge_bridge::{Bridge, Settings, Usage};
use resobridge_scene::components::{Align, Text};
use serde_json::{Value, json};

use super::gltf::{Gltf, push};
use super::shapes::{self, Shape};
use super::{Addition, Generated, recipes};

const NAME: &str = "resobridge calibration";
const UNLIT: &str = "KHR_materials_unlit";
const LIGHTS: &str = "KHR_lights_punctual";

/// In metres.
const PANEL_WIDTH: f32 = 1.4;
const PANEL_HEIGHT: f32 = 1.1;
const GAP: f32 = 0.04;
const TOP_ROW_HEIGHT: f32 = 1.95;
const DISTANCE: f32 = 2.0;

/// A bridge for the calibration scene. It is the same scene on each run, so a sync updates it and an unload removes it.
pub fn calibration(mut settings: Settings) -> io::Result<Bridge> {
    let mut board = Board { gltf: Gltf::default(), labels: Vec::new(), additions: Vec::new(), panel: None };
    board.gltf.json["extensionsUsed"] = json!([UNLIT, LIGHTS]);
    for (index, panel) in panels::PANELS.iter().enumerate() {
        let (column, row) = ((index % 4) as f32 - 1.5, (index / 4) as f32);
        let centre = [column * (PANEL_WIDTH + GAP), TOP_ROW_HEIGHT - row * (PANEL_HEIGHT + GAP), -DISTANCE];
        board.panel = Some(board.gltf.node(None, json!({"name": panel.title, "translation": centre})));
        let (square, dark) = (shapes::square(1.0), board.unlit([0.02, 0.024, 0.035]));
        let back = board.show("Back", &square, dark, Vec3::new(0.0, 0.0, -0.02));
        board.gltf.json["nodes"][back]["scale"] = json!([PANEL_WIDTH, PANEL_HEIGHT, 1.0]);
        board.label(&format!("{}. {}", index + 1, panel.title), Vec3::new(0.0, 0.52, 0.0), 0.085);
        board.label(panel.correct, Vec3::new(0.0, -0.29, 0.0), 0.052);
        (panel.build)(&mut board)?;
    }
    let source = Generated { labels: board.labels, additions: board.additions, ..Generated::new(NAME)? };
    board.gltf.save(source.folder.path())?;
    recipes::save(recipes::BESIDE_THE_BOARD, source.folder.path())?;
    (settings.options.usage, settings.options.exposure) = (Some(Usage::Prop), Some(1.0));
    Ok(Bridge::new(source, settings))
}

struct Board {
    gltf: Gltf,
    labels: Vec<(String, Text)>,
    additions: Vec<(&'static str, Addition)>,
    /// The node that new ones go under.
    panel: Option<usize>,
}

impl Board {
    fn material(&mut self, material: Value) -> usize {
        self.gltf.add("materials", material)
    }

    fn unlit(&mut self, [red, green, blue]: [f32; 3]) -> usize {
        self.unlit_with(json!({"baseColorFactor": [red, green, blue, 1.0]}))
    }

    fn unlit_with(&mut self, colour: Value) -> usize {
        self.material(json!({"pbrMetallicRoughness": colour, "extensions": {UNLIT: {}}}))
    }

    fn show(&mut self, name: &str, shape: &Shape, material: usize, at: Vec3) -> usize {
        let mesh = self.gltf.mesh(name, shape, material);
        self.gltf.node(self.panel, json!({"name": name, "mesh": mesh, "translation": at.to_array()}))
    }

    fn turn(&mut self, node: usize, rotation: Quat) {
        self.gltf.json["nodes"][node]["rotation"] = json!(rotation.to_array());
    }

    /// The text hangs from `top`, in lines of this many metres.
    fn label(&mut self, words: &str, top: Vec3, line: f32) {
        let name = format!("Label {}", self.labels.len() + 1);
        let node = self.gltf.node(self.panel, json!({"name": name, "translation": top.to_array()}));
        // Text is read by someone who looks along its +Z.
        self.turn(node, Quat::from_xyzw(0.0, 1.0, 0.0, 0.0));
        let mut text = Text::new(words);
        (text.size, text.vertical) = (line, Align::Start);
        self.labels.push((name, text));
    }

    fn caption(&mut self, words: &str, x: f32, y: f32) {
        self.label(words, Vec3::new(x, y, 0.0), 0.045);
    }

    /// A spot shines towards the panel.
    fn light(&mut self, light: Value, at: Vec3) {
        let light = push(&mut self.gltf.json["extensions"][LIGHTS]["lights"], light);
        let node = json!({"name": "Lamp", "translation": at.to_array(), "extensions": {LIGHTS: {"light": light}}});
        self.gltf.node(self.panel, node);
    }
}
