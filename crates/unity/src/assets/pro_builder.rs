//! The mesh that ProBuilder makes from its own fields. A prefab saves only those.

use std::collections::{BTreeMap, HashMap};

use glam::{Vec2, Vec3, Vec4};
use resobridge_scene::{Mesh, MeshData, Topology};

use super::mesh::Vertices;
use crate::format::Value;

pub(crate) fn pro_builder_mesh(name: &str, fields: &Value) -> Result<Mesh, String> {
    const DAMAGED: &str = "a face names a vertex that is not there";
    let positions: Vec<Vec3> = fields["m_Positions"].items().iter().map(|own| own.vec3_or(Vec3::ZERO)).collect();
    // Corners at one place share their normal within a smoothing group. A face without one is flat.
    let (mut submeshes, mut sums, mut keys) =
        (BTreeMap::<usize, Vec<usize>>::new(), HashMap::new(), vec![None; positions.len()]);
    for (number, face) in fields["m_Faces"].items().iter().enumerate() {
        let group = Some(face["m_SmoothingGroup"].int_or(0)).filter(|group| *group > 0).unwrap_or(-1 - number as i64);
        for three in face["m_Indexes"].ints().as_chunks::<3>().0 {
            let three = three.map(|index| index as usize);
            let [Some(a), Some(b), Some(c)] = three.map(|index| positions.get(index).copied()) else {
                return Err(DAMAGED.into());
            };
            for index in three {
                let key = *keys[index].insert((group, (positions[index] + Vec3::ZERO).to_array().map(f32::to_bits)));
                *sums.entry(key).or_insert(Vec3::ZERO) += (b - a).cross(c - a).normalize_or_zero();
            }
            submeshes.entry(face["m_SubmeshIndex"].size()).or_default().extend(three);
        }
    }
    let complete = |name: &str| Some(fields[name].items()).filter(|list| list.len() == positions.len());
    let uv = |own: &Value| own.vec2_or(Vec2::ZERO).extend(0.0).extend(0.0);
    let vertices = Vertices {
        normals: keys.iter().map(|key| key.map_or(Vec3::Y, |key| sums[&key]).extend(0.0)).collect(),
        tangents: Vec::new(),
        colors: complete("m_Colors").unwrap_or_default().iter().map(|own| own.rgba_or(Vec4::ONE)).collect(),
        uvs: complete("m_Textures0").map(|uvs| uvs.iter().map(uv).collect()).into_iter().collect(),
        influences: Vec::new(),
        positions: positions.iter().map(|own| own.extend(1.0)).collect(),
    };
    let parts = submeshes.into_values().map(|indices| vertices.part(Topology::Triangles, indices, &Value::Null));
    Ok(Mesh::from_data(name, MeshData::new(parts.collect::<Option<_>>().ok_or(DAMAGED)?)))
}
