//! An asset as `web/draw/assets.js` reads it: the length of a JSON header, the header, and the blocks that it places.

use std::io::Cursor;

use bytemuck::{Pod, cast_slice};
use image::{ImageFormat, Rgba, RgbaImage};
use resobridge_link::Submesh;
use resobridge_scene::Color;
use serde_json::{Value, json};

use crate::assets::provided_mesh;
use crate::engine::Shared;
use crate::{Asset, Mesh, Texture};

const PICTURE_PIXELS: u32 = 192;

/// `name` is an asset's URL, or the serial number of a procedural mesh.
pub(super) fn packed(shared: &Shared, name: &str) -> Option<Vec<u8>> {
    let asset = {
        let world = &shared.lock().world;
        let procedural = || provided_mesh(world.by_serial(name.parse().ok()?)?.component()?).map(Asset::Mesh);
        world.asset(name).cloned().or_else(procedural)?
    };
    let mut blocks = Blocks::default();
    let header = match &asset {
        Asset::Mesh(mesh) => json!({ "mesh": blocks.mesh(mesh) }),
        Asset::Texture(texture) => json!({ "images": [blocks.image(texture)] }),
        Asset::Cubemap(faces) => json!({ "images": faces.iter().map(|face| blocks.image(face)).collect::<Value>() }),
        Asset::AudioClip { .. } => return None,
    };
    let mut header = header.to_string().into_bytes();
    // Typed arrays must start at a multiple of their element's size.
    header.resize(header.len().next_multiple_of(4), b' ');
    Some([&(header.len() as u32).to_le_bytes()[..], &header, &blocks.0].concat())
}

/// A small PNG of the texture with this URL, or of a cubemap's first face.
pub(super) fn picture(shared: &Shared, url: &str) -> Option<Vec<u8>> {
    let texture = match shared.lock().world.asset(url)? {
        Asset::Cubemap(faces) => faces.first()?.clone(),
        other => other.texture()?.clone(),
    };
    let step = texture.width.max(texture.height).div_ceil(PICTURE_PIXELS).max(1);
    let small = RgbaImage::from_fn(texture.width.div_ceil(step), texture.height.div_ceil(step), |x, y| {
        let [r, g, b, a] = texture.pixel(x * step, y * step).unwrap_or_default();
        let [r, g, b] = [r, g, b].map(|part| if texture.is_hdr { Color::srgb_from_linear(part) } else { part });
        Rgba([r, g, b, a].map(|part| (part * 255.0).round() as u8))
    });
    let mut png = Cursor::new(Vec::new());
    small.write_to(&mut png, ImageFormat::Png).ok()?;
    Some(png.into_inner())
}

#[derive(Default)]
struct Blocks(Vec<u8>);

impl Blocks {
    /// Gives the block's offset and length, in bytes.
    fn add<T: Pod>(&mut self, items: &[T]) -> Value {
        let offset = self.0.len();
        self.0.extend_from_slice(cast_slice(items));
        json!([offset, self.0.len() - offset])
    }

    fn image(&mut self, image: &Texture) -> Value {
        json!({ "width": image.width, "height": image.height, "isHdr": image.is_hdr, "pixels": self.add(image.data()) })
    }

    fn mesh(&mut self, mesh: &Mesh) -> Value {
        let layout = mesh.layout();
        let weights: Vec<_> = mesh.bone_weights().into_iter().map(|(bone, weight)| [bone as f32, weight]).collect();
        let submeshes = layout.submeshes.iter().enumerate().map(|(index, submesh)| {
            json!({ "isPoints": matches!(submesh, Submesh::Points { .. }), "indices": self.add(&mesh.indices(index)) })
        });
        let submeshes: Value = submeshes.collect();
        let shapes = (0..layout.blendshapes.len()).map(|index| mesh.deltas(index));
        let shapes: Value = shapes
            .map(|deltas| json!({ "positions": self.add(&deltas.positions), "normals": self.add(&deltas.normals) }))
            .collect();
        let uvs: Value = (0..layout.uv_channel_dimensions.len()).map(|channel| self.add(&mesh.uvs(channel))).collect();
        json!({
            "positions": self.add(&mesh.positions()),
            "normals": self.add(&mesh.normals()),
            "tangents": self.add(&mesh.tangents()),
            "colors": self.add(&mesh.colors()),
            "uvs": uvs,
            "weights": self.add(&weights),
            "bindPoses": layout.bones.iter().map(|bone| bone.bind_pose.to_cols_array()).collect::<Vec<_>>(),
            "submeshes": submeshes,
            "blendshapes": shapes,
        })
    }
}
