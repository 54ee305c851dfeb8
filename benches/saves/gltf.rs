//! Layouts and figures as glTF.

use base64::Engine;
use glam::Quat;
use serde_json::{Value, json};

use crate::layout::{Layout, Tile};

const TRIANGLE_BYTES: usize = 36;

/// One triangle for each kind. Layouts with another `height` share no mesh.
fn document(layout: &Layout, height: f32) -> (Value, Vec<u8>) {
    let kinds = || 0..layout.colours.len();
    let side = |kind: usize| 1.0 + kind as f32 / 64.0;
    let corners = kinds().flat_map(|kind| [0.0, 0.0, 0.0, 0.0, height, 1.0, side(kind), 0.0, 0.0]);
    let buffer: Vec<u8> = corners.flat_map(f32::to_le_bytes).collect();
    let accessor = |kind: usize| {
        json!({
            "bufferView": 0, "byteOffset": kind * TRIANGLE_BYTES, "componentType": 5126, "type": "VEC3", "count": 3,
            "min": [0, 0, 0], "max": [side(kind), height, 1],
        })
    };
    let mesh = |kind: usize| json!({"name": format!("Shape {kind}"), "primitives": [{"attributes": {"POSITION": kind}, "material": kind}]});
    let material = |(kind, [red, green, blue]): (usize, &[f32; 3])| json!({"name": format!("Paint {kind}"), "pbrMetallicRoughness": {"baseColorFactor": [red, green, blue, 1]}});
    let tile = |tile: &Tile| json!({"name": tile.name, "mesh": tile.kind, "translation": tile.position});
    let (mut nodes, mut roots) = (Vec::new(), Vec::new());
    for (number, tiles) in layout.groups.iter().enumerate() {
        let first = nodes.len();
        nodes.extend(tiles.iter().map(tile));
        roots.push(nodes.len());
        nodes.push(json!({"name": format!("Group {number}"), "children": Vec::from_iter(first..nodes.len())}));
    }
    let mut document = json!({
        "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": roots}],
        "meshes": Vec::from_iter(kinds().map(mesh)), "accessors": Vec::from_iter(kinds().map(accessor)),
        "materials": Vec::from_iter(layout.colours.iter().enumerate().map(material)),
        "bufferViews": [{"buffer": 0, "byteLength": buffer.len()}], "buffers": [{"byteLength": buffer.len()}],
    });
    document["nodes"] = nodes.into();
    (document, buffer)
}

pub fn text(layout: &Layout) -> Vec<u8> {
    let (mut document, buffer) = document(layout, 0.5);
    let data = base64::engine::general_purpose::STANDARD.encode(buffer);
    document["buffers"][0]["uri"] = format!("data:application/octet-stream;base64,{data}").into();
    document.to_string().into()
}

pub fn binary(layout: &Layout, height: f32) -> Vec<u8> {
    let (document, buffer) = document(layout, height);
    container(&document, &buffer)
}

/// A chain of bones, which sway by `reach` radians for ten seconds.
pub fn figure(reach: f32) -> Vec<u8> {
    const BONES: usize = 30;
    const KEYS: usize = 300;
    let times = || (0..KEYS).map(|key| key as f32 / 30.0);
    let turns = |bone: usize| {
        times().flat_map(move |time| Quat::from_rotation_z(reach * (time + bone as f32).sin()).to_array())
    };
    let buffer: Vec<u8> = times().chain((0..BONES).flat_map(turns)).flat_map(f32::to_le_bytes).collect();
    let accessor = |first: usize, kind: &str| json!({"bufferView": 0, "byteOffset": 4 * KEYS * first, "componentType": 5126, "type": kind, "count": KEYS});
    let each = |entry: &dyn Fn(usize) -> Value| Vec::from_iter((0..BONES).map(entry));
    let document = json!({
        "asset": {"version": "2.0"},
        "nodes": each(&|bone| json!({"name": format!("Bone {bone}"), "children": Vec::from_iter((bone + 1..BONES).take(1))})),
        "animations": [{
            "samplers": each(&|bone| json!({"input": BONES, "output": bone})),
            "channels": each(&|bone| json!({"sampler": bone, "target": {"node": bone, "path": "rotation"}})),
        }],
        "accessors": ([each(&|bone| accessor(1 + 4 * bone, "VEC4")), vec![accessor(0, "SCALAR")]].concat()),
        "bufferViews": [{"buffer": 0, "byteLength": buffer.len()}], "buffers": [{"byteLength": buffer.len()}],
    });
    container(&document, &buffer)
}

fn container(document: &Value, buffer: &[u8]) -> Vec<u8> {
    let mut json = document.to_string().into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let word = |number: usize| (number as u32).to_le_bytes();
    let header = [*b"glTF", word(2), word(28 + json.len() + buffer.len()), word(json.len()), *b"JSON"];
    [header.as_flattened(), &json, &word(buffer.len()), b"BIN\0", buffer].concat()
}
