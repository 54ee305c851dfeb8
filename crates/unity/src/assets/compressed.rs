//! The vertices of a mesh that was saved with Mesh Compression.

use glam::{Vec2, Vec4};
use resobridge_scene::Influence;

use super::mesh::{Vertices, influence};
use crate::format::Value;

/// Weights are in this many parts.
const WHOLE_WEIGHT: u32 = 31;
const UV_SETS: usize = 8;

/// Of `m_BitSize` bits each, low bits first. `None` if they are cut short.
fn integers(vector: &Value) -> Option<Vec<u32>> {
    let (data, count, bits) = (vector["m_Data"].bytes(), vector["m_NumItems"].size(), vector["m_BitSize"].size());
    let bit = |at: usize| u32::from(data[at / 8] >> (at % 8) & 1);
    let number = |index: usize| (0..bits).fold(0, |sum, own| sum | bit(index * bits + own) << own);
    (bits <= 32 && count.checked_mul(bits)? <= data.len() * 8).then(|| (0..count).map(number).collect())
}

fn floats(vector: &Value) -> Option<Vec<f32>> {
    let (start, range) = (vector["m_Start"].float_or(0.0), vector["m_Range"].float_or(0.0));
    let most = (2_f64.powi(vector["m_BitSize"].size().min(32) as i32) - 1.0).max(1.0) as f32;
    Some(integers(vector)?.into_iter().map(|step| start + range * (step as f32 / most)).collect())
}

fn vectors(numbers: &[f32], width: usize) -> Vec<Vec4> {
    numbers
        .chunks_exact(width)
        .map(|own| Vec4::from([0, 1, 2, 3].map(|at| own.get(at).copied().unwrap_or(0.0))))
        .collect()
}

/// Unit vectors keep x and y. `signs` has a bit for z, and for tangents one more for w.
fn directions(flat: &[f32], signs: &[u32], signs_each: usize) -> Vec<Vec4> {
    let direction = |(xy, signs): (&[f32; 2], &[u32])| {
        let [z, w] = [0, signs_each - 1].map(|at| if signs[at] == 0 { -1.0 } else { 1.0 });
        Vec2::from(*xy).extend((1.0 - Vec2::from(*xy).length_squared()).max(0.0).sqrt() * z).extend(w)
    };
    flat.as_chunks().0.iter().zip(signs.chunks_exact(signs_each)).map(direction).collect()
}

/// Four bits describe each set: 4 if it is there, and its width less one. Old files have none, and pairs only.
fn uv_sets(numbers: &[f32], info: i64, count: usize) -> Option<Vec<Vec<Vec4>>> {
    let described = (0..UV_SETS).map(|set| info >> (4 * set) & 15).filter(|bits| bits & 4 != 0);
    let widths: Vec<usize> = match info {
        0 => vec![2; (numbers.len() / (2 * count).max(1)).min(2)],
        _ => described.map(|bits| (bits & 3) as usize + 1).collect(),
    };
    let mut rest = numbers;
    widths.into_iter().map(|width| Some(vectors(rest.split_off(..width * count)?, width))).take(4).collect()
}

/// A vertex ends when its weights are whole, or with a fourth bone that takes the rest.
fn influences(weights: &[u32], bones: &[u32]) -> Option<Vec<Influence>> {
    let (mut weights, mut bones, mut all) = (weights.iter().peekable(), bones.iter(), Vec::new());
    while weights.peek().is_some() {
        let (mut own_bones, mut own_weights, mut left) = (Vec4::ZERO, Vec4::ZERO, WHOLE_WEIGHT);
        for place in 0..4 {
            let weight = if place == 3 { left } else { left.min(*weights.next()?) };
            (own_bones[place], own_weights[place], left) = (*bones.next()? as f32, weight as f32, left - weight);
            if left == 0 {
                break;
            }
        }
        all.push(influence((own_bones, own_weights)));
    }
    Some(all)
}

/// The longest of its vectors. Equal values take no bits, so the file's size says nothing about it.
pub(super) fn most_items(mesh: &Value) -> usize {
    mesh.fields().iter().map(|(_, vector)| vector["m_NumItems"].size()).max().unwrap_or(0)
}

/// The vertices, and all indices as an index buffer of 32 bits.
pub(super) fn unpack(mesh: &Value) -> Option<(Vertices, Vec<u8>)> {
    let positions = vectors(&floats(&mesh["m_Vertices"])?, 3);
    let vertices = Vertices {
        normals: directions(&floats(&mesh["m_Normals"])?, &integers(&mesh["m_NormalSigns"])?, 1),
        tangents: directions(&floats(&mesh["m_Tangents"])?, &integers(&mesh["m_TangentSigns"])?, 2),
        colors: vectors(&floats(&mesh["m_FloatColors"])?, 4),
        uvs: uv_sets(&floats(&mesh["m_UV"])?, mesh["m_UVInfo"].int_or(0), positions.len())?,
        influences: influences(&integers(&mesh["m_Weights"])?, &integers(&mesh["m_BoneIndices"])?)?,
        positions,
    };
    let lengths = [vertices.normals.len(), vertices.tangents.len(), vertices.colors.len(), vertices.influences.len()];
    let indices = integers(&mesh["m_Triangles"])?.into_iter().flat_map(u32::to_le_bytes).collect();
    lengths.iter().all(|length| [0, vertices.positions.len()].contains(length)).then_some((vertices, indices))
}
