//! The meshes that the engine builds itself. Their outlines are its own; their vertices and UVs only resemble them.

use glam::{Quat, Vec2, Vec3};
use resobridge_link::{RawMesh, Submesh};
use resobridge_scene::{MeshPart, Primitive};

use super::Mesh;
use crate::ComponentView;

/// What a mesh provider gives a renderer: an imported mesh, or a simple shape.
pub fn provided_mesh(provider: ComponentView<'_>) -> Option<Mesh> {
    match provider.asset() {
        Some(asset) => asset.mesh().cloned(),
        None => pack(&shape(provider)?),
    }
}

fn shape(provider: ComponentView<'_>) -> Option<MeshPart> {
    let written = |name| provider.member(name).filter(|member| member.is_written());
    let number = |name, default| written(name).and_then(|member| member.get::<f32>()).unwrap_or(default);
    let pair = |name| written(name).and_then(|member| member.get::<Vec2>());
    let triple = |name| written(name).and_then(|member| member.get::<Vec3>());
    let (radius, height) = (number("Radius", 0.5), number("Height", 1.0));
    let primitive = match provider.type_name() {
        "BoxMesh" => Primitive::Box { size: triple("Size").unwrap_or(Vec3::ONE) },
        "QuadMesh" | "GridMesh" => Primitive::Quad { size: pair("Size").unwrap_or(Vec2::ONE) },
        "SphereMesh" | "IcoSphereMesh" => Primitive::Sphere { radius },
        "CapsuleMesh" => Primitive::Capsule { radius, height },
        "CylinderMesh" => Primitive::Cylinder { radius, height },
        "ConeMesh" => Primitive::Cone { radius: number("RadiusBase", 0.5), height },
        "TorusMesh" => Primitive::Torus { radius: number("MajorRadius", 0.5), tube_radius: number("MinorRadius", 0.1) },
        _ => return None,
    };
    let mut part = primitive.mesh().data.load().ok()?.parts.pop()?;
    let rotation = written("Rotation").and_then(|member| member.get::<Quat>()).filter(|turn| turn.is_normalized());
    for vector in part.positions.iter_mut().chain(&mut part.normals) {
        *vector = rotation.unwrap_or_default() * *vector;
    }
    let scale = pair("UVScale").or(triple("UVScale").map(Vec3::truncate)).unwrap_or(Vec2::ONE);
    let offset = pair("UVOffset").unwrap_or_default();
    part.uvs.iter_mut().flatten().for_each(|uv| *uv = *uv * scale + offset);
    Some(part)
}

fn pack(part: &MeshPart) -> Option<Mesh> {
    let mut layout = RawMesh::default();
    layout.vertex_count = part.positions.len() as u32;
    layout.has_normals = true;
    layout.uv_channel_dimensions = vec![2];
    layout.submeshes = vec![Submesh::Triangles { triangle_count: part.indices.len() as u32 / 3 }];
    let vectors = part.positions.iter().chain(&part.normals).flat_map(Vec3::to_array);
    let floats = vectors.chain(part.uvs.first()?.iter().flat_map(Vec2::to_array)).map(f32::to_bits);
    let payload: Vec<u8> = floats.chain(part.indices.iter().copied()).flat_map(u32::to_le_bytes).collect();
    Mesh::new(&layout, &payload.into(), true).ok()
}
