//! `KHR_draco_mesh_compression`.

use draco_core::{DecodeLimits, DecoderBuffer, ErrorKind, MeshDecoder};
use resobridge_scene::limits::{TRIANGLES, VERTICES};
use serde::Deserialize;

use super::Result;
use super::accessor::Format;
use super::json::{Attributes, Int};
use crate::expansion;

/// Less than a face or a point takes while it is decoded.
const BYTES_PER_ELEMENT: u64 = 32;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Extension {
    pub buffer_view: Int,
    /// Draco's own ID for each attribute that it holds.
    pub attributes: Attributes,
}

pub struct Decoded(draco_core::Mesh);

impl Decoded {
    pub fn new(encoded: &[u8]) -> Result<Self> {
        let bytes = expansion::most_bytes(encoded.len()) as u64;
        let limits = DecodeLimits::default()
            .with_max_points(VERTICES.most().min(bytes / BYTES_PER_ELEMENT))
            .with_max_faces(TRIANGLES.most().min(bytes / BYTES_PER_ELEMENT))
            .with_max_decoded_bytes(bytes);
        let mut mesh = draco_core::Mesh::new();
        MeshDecoder::new().decode(&mut DecoderBuffer::new(encoded).with_limits(limits), &mut mesh).map_err(
            |error| match error.kind() {
                ErrorKind::LimitExceeded => format!("{} ({error})", expansion::refusal("its Draco data")),
                _ => format!("the Draco data is damaged: {error}"),
            },
        )?;
        Ok(Self(mesh))
    }

    /// May differ from what the accessors say.
    pub fn vertex_count(&self) -> usize {
        self.0.num_points()
    }

    pub fn triangles(&self) -> Vec<u32> {
        self.0.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// Every component of every vertex.
    pub fn floats(&self, id: u32, format: Format) -> Result<Vec<f32>> {
        let attribute =
            self.0.attribute_by_unique_id(id).ok_or_else(|| format!("the Draco data lacks attribute {id}"))?;
        let mut values = attribute.read_f32s(self.vertex_count(), format.width);
        if attribute.data_type() != draco_core::DataType::Float32 {
            values.iter_mut().for_each(|value| *value = format.dequantize(*value));
        }
        Ok(values)
    }
}
