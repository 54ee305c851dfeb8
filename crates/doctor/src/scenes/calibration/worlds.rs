//! The panels for what only Unity scenes have. Their components are added after the glTF is read.

use std::f32::consts::PI;
use std::io;
use std::sync::Arc;

use glam::{Quat, UVec2, Vec2, Vec3, Vec4};
use resobridge_scene::components::{Content, Graphic, Lightmap, Mask, Picture, Rectangle, Text, Widget};
use resobridge_scene::{Asset, Color, ContentId, HdrPixels, Image, Node, NodeId, Pixels, Scene, Texture, Transform};
use serde_json::json;

use super::Board;
use crate::scenes::{Addition, shapes};

const ALBEDO: f32 = 0.2;

/// The last one is brighter than white, which the engine's multiplying may not keep.
pub fn baked_light(board: &mut Board) -> io::Result<()> {
    let patches: [(_, _, Addition); 3] = [
        ("a quarter", 0.25, |scene, node| light(scene, node, 0.25)),
        ("full light", 1.0, |scene, node| light(scene, node, 1.0)),
        ("threefold", 3.0, |scene, node| light(scene, node, 3.0)),
    ];
    let surface = json!({"baseColorFactor": [ALBEDO, ALBEDO, ALBEDO, 1.0], "metallicFactor": 0});
    let grey = board.material(json!({"pbrMetallicRoughness": surface}));
    for ((name, amount, add), x) in patches.into_iter().zip([-0.36, 0.0, 0.36]) {
        board.show(name, &shapes::square(0.24), grey, Vec3::new(x, 0.27, 0.0));
        board.additions.push((name, add));
        let expected = board.unlit([ALBEDO * amount; 3]);
        board.show(&format!("Expected: {name}"), &shapes::square(0.24), expected, Vec3::new(x, 0.02, 0.0));
        board.caption(name, x, -0.13);
    }
    Ok(())
}

fn light(scene: &mut Scene, node: NodeId, amount: f32) {
    let size = UVec2::splat(4);
    let pixels = move || HdrPixels::new(size, [amount, amount, amount, 1.0].repeat(16));
    let pixels = Asset::computed(ContentId::of(&amount.to_le_bytes()), pixels);
    let image = Image::from_hdr(format!("Light {amount}"), size, pixels);
    scene[node].add(Lightmap::new(Some(Texture::new(Arc::new(image)))));
}

pub fn canvas(board: &mut Board) -> io::Result<()> {
    let node = board.gltf.node(board.panel, json!({"name": "Frame", "translation": [0.0, 0.1, 0.0]}));
    board.turn(node, Quat::from_rotation_y(PI));
    board.gltf.json["nodes"][node]["scale"] = json!([0.002, 0.002, 0.002]);
    board.additions.push(("Frame", add_widgets));
    board.caption("borders, a mask, and a canvas in a canvas", 0.0, -0.15);
    Ok(())
}

fn add_widgets(scene: &mut Scene, frame: NodeId) {
    let centred = |width: f32, height: f32| {
        let size = Vec2::new(width, height);
        Rectangle { min: -size / 2.0, size }
    };
    let showing = |area: Rectangle, content: Content, color: Color| {
        let (mut widget, mut graphic) = (Widget::new(area), Graphic::new(area, content));
        graphic.color = color;
        widget.graphic = Some(graphic);
        widget
    };
    let is_inside = |at: u32| (8..24).contains(&at);
    let pixel = |x, y| if is_inside(x) && is_inside(y) { [30, 40, 70, 255] } else { [255, 200, 100, 255] };
    let image = Image::from_pixels("Frame", Pixels::from_fn(UVec2::splat(32), pixel));
    let mut picture = Picture::new(Some(Texture::new(Arc::new(image))));
    (picture.borders, picture.natural_size) = (Vec4::splat(0.3), Vec2::splat(64.0));
    scene[frame].add(showing(centred(560.0, 200.0), Content::Picture(picture), Color::WHITE));

    let mut window = Widget::new(centred(100.0, 100.0));
    window.mask = Some(Mask::Area);
    let window = scene.add(frame, Node::new("Mask").with(window));
    let outside = Rectangle { min: Vec2::new(150.0, -40.0), size: Vec2::splat(80.0) };
    let red = Color::Linear(Vec4::new(1.0, 0.0, 0.0, 1.0));
    scene.add(window, Node::new("Cut off").with(showing(outside, Content::Picture(Picture::new(None)), red)));

    let mut text = Text::new("Tilted");
    text.size = 60.0;
    let word = showing(centred(240.0, 80.0), Content::Text { text, least_size: None }, Color::WHITE);
    let tilt = Transform::new(Vec3::ZERO, Quat::from_rotation_z(0.25), Vec3::ONE);
    scene.add(frame, Node::new("Word").at(tilt).with(word));
}
