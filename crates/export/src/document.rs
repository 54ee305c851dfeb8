//! The JSON and the buffer of a glTF file, and the container around them.

use std::collections::BTreeSet;

use bytemuck::{Pod, cast_slice};
use serde_json::{Value, json};

const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const VERTEX_BUFFER: u32 = 34962;
const INDEX_BUFFER: u32 = 34963;

#[derive(Default)]
pub(crate) struct Document {
    pub json: Value,
    buffer: Vec<u8>,
    extensions: BTreeSet<&'static str>,
}

/// Appends to a list, which glTF wants absent while it is empty, and gives the index.
pub(crate) fn append(list: &mut Value, item: impl Into<Value>) -> usize {
    let mut items = if let Value::Array(items) = list.take() { items } else { Vec::new() };
    let index = items.len();
    items.push(item.into());
    *list = items.into();
    index
}

impl Document {
    pub fn add(&mut self, list: &str, item: Value) -> usize {
        append(&mut self.json[list], item)
    }

    /// Declares an extension, and gives its name back.
    pub fn extension(&mut self, name: &'static str) -> &'static str {
        self.extensions.insert(name);
        name
    }

    pub fn add_view(&mut self, bytes: &[u8], target: Option<u32>) -> usize {
        let mut view = json!({ "buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len() });
        if let Some(target) = target {
            view["target"] = target.into();
        }
        self.buffer.extend_from_slice(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.add("bufferViews", view)
    }

    /// `T` is `f32`, or a vector or matrix of them.
    pub fn add_floats<T: Pod>(&mut self, items: &[T]) -> usize {
        self.add_bounded(items, None)
    }

    pub fn add_attribute<T: Pod>(&mut self, items: &[T]) -> usize {
        self.add_bounded(items, Some(VERTEX_BUFFER))
    }

    pub fn add_joints(&mut self, joints: &[[u16; 4]]) -> usize {
        self.add_accessor(joints, UNSIGNED_SHORT, 4, Some(VERTEX_BUFFER))
    }

    pub fn add_indices(&mut self, indices: &[u32]) -> usize {
        self.add_accessor(indices, UNSIGNED_INT, 1, Some(INDEX_BUFFER))
    }

    /// Positions and times must state their bounds.
    fn add_bounded<T: Pod>(&mut self, items: &[T], target: Option<u32>) -> usize {
        let (floats, width) = (cast_slice::<T, f32>(items), size_of::<T>() / size_of::<f32>());
        let index = self.add_accessor(items, FLOAT, width, target);
        if matches!(width, 1 | 3) {
            for (name, pick) in [("min", f32::min as fn(f32, f32) -> f32), ("max", f32::max)] {
                let bound = |part| floats.iter().copied().skip(part).step_by(width).reduce(pick);
                self.json["accessors"][index][name] = (0..width).map(bound).collect();
            }
        }
        index
    }

    fn add_accessor<T: Pod>(&mut self, items: &[T], component: u32, width: usize, target: Option<u32>) -> usize {
        let kind = match width {
            1 => "SCALAR".to_owned(),
            16 => "MAT4".to_owned(),
            _ => format!("VEC{width}"),
        };
        let view = self.add_view(cast_slice(items), target);
        let accessor = json!({ "bufferView": view, "componentType": component, "count": items.len(), "type": kind });
        self.add("accessors", accessor)
    }

    /// Nothing if it is too large for the container's lengths.
    pub fn into_glb(mut self) -> Option<Vec<u8>> {
        self.json["asset"] =
            json!({ "version": "2.0", "generator": concat!("resobridge ", env!("CARGO_PKG_VERSION")) });
        for name in self.extensions {
            append(&mut self.json["extensionsUsed"], name);
        }
        if !self.buffer.is_empty() {
            self.json["buffers"] = json!([{ "byteLength": self.buffer.len() }]);
        }
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');

        let length = |bytes: &[u8]| u32::try_from(bytes.len()).ok().map(u32::to_le_bytes);
        let mut glb = b"glTF\x02\0\0\0\0\0\0\0".to_vec();
        for (kind, chunk) in [(b"JSON", text), (b"BIN\0", self.buffer)] {
            if !chunk.is_empty() {
                glb.extend(length(&chunk)?.iter().chain(kind));
                glb.extend(chunk);
            }
        }
        let total = length(&glb)?;
        glb[8..12].copy_from_slice(&total);
        Some(glb)
    }
}
