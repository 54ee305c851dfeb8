//! A small glTF file that tests edit and save.

use base64::Engine;
use serde_json::{Value, json};

use super::Studio;

/// A table with two materials, and a rug with a texture in `rug.png`. Nothing but nodes and materials has a name.
pub struct Model {
    pub json: Value,
    /// The height of each mesh's triangle.
    pub heights: Vec<f32>,
}

impl Model {
    pub fn new() -> Self {
        let primitive = |accessor: usize, material: usize| json!({"attributes": {"POSITION": accessor, "TEXCOORD_0": 0}, "material": material});
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0, 1]}],
            "nodes": [{"name": "Table", "mesh": 0}, {"name": "Rug", "mesh": 1, "translation": [1, 0, 0]}],
            "meshes": [{"primitives": [primitive(1, 0), primitive(1, 1)]}, {"primitives": [primitive(2, 2)]}],
            "materials": [
                {"name": "Oak", "pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.25, 0, 1]}},
                {"name": "Brass"},
                {"name": "Wool", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}},
            ],
            "textures": [{"source": 0}],
            "images": [{"uri": "rug.png"}],
        });
        Self { json, heights: vec![1.0, 2.0] }
    }

    pub fn text(&self) -> String {
        let uvs = [0.0, 0.0, 1.0, 0.0, 0.0, 1.0];
        let positions = self.heights.iter().flat_map(|&height| [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, height, 0.0]);
        let bytes: Vec<u8> = uvs.into_iter().chain(positions).flat_map(f32::to_le_bytes).collect();
        let accessor = |(index, height): (usize, &f32)| json!({"bufferView": 0, "byteOffset": 24 + 36 * index, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, height, 0]});
        let uv_accessor = json!({"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC2"});
        let uri = format!(
            "data:application/octet-stream;base64,{}",
            base64::engine::general_purpose::STANDARD.encode(&bytes)
        );
        let mut json = self.json.clone();
        json["accessors"] = [uv_accessor].into_iter().chain(self.heights.iter().enumerate().map(accessor)).collect();
        json["bufferViews"] = json!([{"buffer": 0, "byteLength": bytes.len()}]);
        json["buffers"] = json!([{"uri": uri, "byteLength": bytes.len()}]);
        json.to_string()
    }

    pub fn save(&self, studio: &Studio) {
        studio.save("room.gltf", self.text());
    }

    /// Saves a new model as `room.gltf`, with its texture.
    pub fn saved(studio: &Studio) -> Self {
        studio.save("rug.png", png(2));
        let model = Self::new();
        model.save(studio);
        model
    }
}

pub fn png(side: u32) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbImage::new(side, side).write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}
