//! Writes a glTF file.

use std::io;
use std::path::Path;

use bytemuck::Pod;
use glam::Vec3;
use serde_json::{Value, json};

use super::FILE;
use super::shapes::Shape;

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const BUFFER: &str = "scene.bin";

pub struct Gltf {
    pub json: Value,
    buffer: Vec<u8>,
    files: Vec<(String, Vec<u8>)>,
}

impl Default for Gltf {
    fn default() -> Self {
        Self { json: json!({"asset": {"version": "2.0"}, "scene": 0, "scenes": [{}]}), buffer: vec![], files: vec![] }
    }
}

/// Appends to a list that may not exist yet, and gives the item's index.
pub fn push(list: &mut Value, item: Value) -> usize {
    let mut items = if let Value::Array(items) = list.take() { items } else { Vec::new() };
    let index = items.len();
    items.push(item);
    *list = items.into();
    index
}

impl Gltf {
    pub fn add(&mut self, list: &str, item: Value) -> usize {
        push(&mut self.json[list], item)
    }

    pub fn node(&mut self, parent: Option<usize>, node: Value) -> usize {
        let index = self.add("nodes", node);
        let siblings = match parent {
            Some(parent) => &mut self.json["nodes"][parent]["children"],
            None => &mut self.json["scenes"][0]["nodes"],
        };
        push(siblings, index.into());
        index
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.add("bufferViews", view)
    }

    fn accessor<T: Pod>(&mut self, items: &[T], component_type: u32) -> usize {
        let kind = ["SCALAR", "VEC2", "VEC3", "VEC4"][size_of::<T>() / 4 - 1];
        let view = self.view(bytemuck::cast_slice(items));
        self.add(
            "accessors",
            json!({"bufferView": view, "componentType": component_type, "count": items.len(), "type": kind}),
        )
    }

    pub fn floats<T: Pod>(&mut self, items: &[T]) -> usize {
        self.accessor(items, FLOAT)
    }

    /// Positions and times must state their range.
    pub fn bounded<T: Pod>(&mut self, items: &[T], min: &[f32], max: &[f32]) -> usize {
        let index = self.floats(items);
        self.json["accessors"][index]["min"] = min.into();
        self.json["accessors"][index]["max"] = max.into();
        index
    }

    pub fn mesh(&mut self, name: &str, shape: &Shape, material: usize) -> usize {
        let corner = |pick: fn(Vec3, Vec3) -> Vec3| shape.positions.iter().copied().reduce(pick).unwrap_or_default();
        let attributes = json!({
            "POSITION": self.bounded(&shape.positions, corner(Vec3::min).as_ref(), corner(Vec3::max).as_ref()),
            "NORMAL": self.floats(&shape.normals),
            "TEXCOORD_0": self.floats(&shape.uvs),
        });
        let indices = self.accessor(&shape.indices, UNSIGNED_INT);
        let primitive = json!({"attributes": attributes, "indices": indices, "material": material});
        self.add("meshes", json!({"name": name, "primitives": [primitive]}))
    }

    /// A sync sends such an image as raw pixels. Gives what a material refers to it by.
    pub fn embedded_texture(&mut self, name: &str, png: &[u8]) -> Value {
        let view = self.view(png);
        self.texture(json!({"name": name, "bufferView": view, "mimeType": "image/png"}))
    }

    /// A sync has the engine open such an image, if it can.
    pub fn file_texture(&mut self, file_name: &str, png: Vec<u8>) -> Value {
        self.files.push((file_name.to_owned(), png));
        self.texture(json!({"uri": file_name}))
    }

    fn texture(&mut self, image: Value) -> Value {
        let source = self.add("images", image);
        json!({"index": self.add("textures", json!({"source": source}))})
    }

    pub fn save(mut self, folder: &Path) -> io::Result<()> {
        self.json["buffers"] = json!([{"uri": BUFFER, "byteLength": self.buffer.len()}]);
        self.files.extend([(BUFFER.to_owned(), self.buffer), (FILE.to_owned(), self.json.to_string().into())]);
        self.files.iter().try_for_each(|(name, contents)| std::fs::write(folder.join(name), contents))
    }
}
