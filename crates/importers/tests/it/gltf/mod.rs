//! Each test builds a small file. Expected values follow from the glTF specification and the X mirror.

mod animation;
mod corpus;
mod damage;
mod materials;
mod meshes;
mod nodes;
mod odd_values;
mod vrm;

use std::sync::Arc;

use resobridge_importers::{ImportError, ImportOptions, import};
use resobridge_scene::components::{MeshRenderer, SkinnedMeshRenderer};
use resobridge_scene::{Files, Mesh, MeshPart, Node, Scene};
use serde_json::{Value, json};

use crate::support::{codes, renderer, saved};

const TRIANGLE: [f32; 9] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];

/// A glTF file with one buffer.
#[derive(Clone)]
struct File {
    json: Value,
    buffer: Vec<u8>,
}

impl File {
    fn new(mut json: Value) -> Self {
        json["asset"] = json!({"version": "2.0"});
        Self { json, buffer: Vec::new() }
    }

    /// One node, named `a`, that shows one triangle.
    fn triangle() -> Self {
        let mut file = Self::new(json!({"nodes": [{"name": "a", "mesh": 0}]}));
        let positions = file.floats("VEC3", &TRIANGLE);
        file.push("meshes", json!({"primitives": [{"attributes": {"POSITION": positions}}]}));
        file
    }

    fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    fn push(&mut self, list: &str, entry: Value) -> usize {
        let list = self.json.as_object_mut().unwrap().entry(list).or_insert(json!([])).as_array_mut().unwrap();
        list.push(entry);
        list.len() - 1
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.json["buffers"] = json!([{"byteLength": self.buffer.len()}]);
        self.push("bufferViews", view)
    }

    fn accessor<T: bytemuck::Pod>(&mut self, component_type: u32, kind: &str, values: &[T]) -> usize {
        let width = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        let count = values.len() / width.iter().find(|(name, _)| *name == kind).unwrap().1;
        let view = self.view(bytemuck::cast_slice(values));
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": component_type, "type": kind, "count": count}),
        )
    }

    fn floats(&mut self, kind: &str, values: &[f32]) -> usize {
        self.accessor(5126, kind, values)
    }

    fn set_attribute(&mut self, name: &str, kind: &str, values: &[f32]) {
        self.primitive()["attributes"][name] = self.floats(kind, values).into();
    }

    fn glb(&self) -> Vec<u8> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let header = [*b"glTF", word(2), word(28 + text.len() + self.buffer.len()), word(text.len()), *b"JSON"];
        [header.as_flattened(), &text, &word(self.buffer.len()), b"BIN\0", &self.buffer].concat()
    }

    fn import(&self) -> Scene {
        import_files(&[("scene.glb", &self.glb())], &ImportOptions::default()).unwrap()
    }

    fn error(&self) -> String {
        error_of(&self.glb())
    }

    fn part(&self) -> MeshPart {
        mesh(&self.import(), "a").data.load().unwrap().parts.remove(0)
    }
}

/// Imports the first of these files.
fn import_files(files: &[(&str, &[u8])], options: &ImportOptions) -> Result<Scene, ImportError> {
    let folder = saved(files);
    import(&folder.path().join(files[0].0), &Files::default(), options)
}

fn error_of(bytes: &[u8]) -> String {
    import_files(&[("scene.glb", bytes)], &ImportOptions::default()).unwrap_err().to_string()
}

fn node<'a>(scene: &'a Scene, name: &str) -> &'a Node {
    scene.nodes().map(|(_, node)| node).find(|node| node.name == name).unwrap()
}

fn mesh<'a>(scene: &'a Scene, name: &str) -> &'a Arc<Mesh> {
    &renderer(node(scene, name)).unwrap().mesh
}

#[track_caller]
fn assert_mentions(message: &str, words: &str) {
    assert!(message.contains(words), "{message:?} does not mention {words:?}");
}
