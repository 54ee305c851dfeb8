//! What is derived from a validated part's triangles: flat normals, tangents and back faces.

use std::hash::Hash;

use bevy_mikktspace::{Geometry, TangentSpace};
use glam::{Vec3, Vec4};
use resobridge_scene::MeshPart;
use rustc_hash::FxHashMap;

/// Gives each face its own normal, in every blendshape too. Tangents made for other normals are discarded.
pub(super) fn shade_flat(part: &mut MeshPart) {
    part.tangents.clear();
    for shape in &mut part.blend_shapes {
        shape.normals.clear();
        shape.tangents.clear();
    }
    let at_rest = face_normals(&part.indices, |vertex| part.positions[vertex]);
    if part.blend_shapes.is_empty() {
        split_vertices(part, |corner| at_rest[corner / 3].to_array().map(|number| (number + 0.0).to_bits()));
    } else {
        // Faces that lie in one plane now may not once they are deformed.
        split_vertices(part, |corner| corner / 3);
    }
    let count = part.positions.len();
    part.normals = per_vertex(&part.indices, vec![Vec3::Y; count], |corner| at_rest[corner / 3]);
    for shape in part.blend_shapes.iter_mut().filter(|shape| !shape.positions.is_empty()) {
        let moved = face_normals(&part.indices, |vertex| part.positions[vertex] + shape.positions[vertex]);
        let delta = |corner: usize| moved[corner / 3] - at_rest[corner / 3];
        shape.normals = per_vertex(&part.indices, vec![Vec3::ZERO; count], delta);
    }
}

fn face_normals(indices: &[u32], position: impl Fn(usize) -> Vec3) -> Vec<Vec3> {
    let normal = |face: &[u32; 3]| {
        // Doubles, because the square of a tiny or huge face's area does not fit a float.
        let [a, b, c] = face.map(|vertex| position(vertex as usize).as_dvec3());
        (b - a).cross(c - a).try_normalize().map_or(Vec3::Y, |normal| normal.as_vec3())
    };
    indices.as_chunks::<3>().0.iter().map(normal).collect()
}

/// MikkTSpace tangents for a part that has normals. Where the UVs give no direction, any tangent serves.
pub(super) fn generate_tangents(part: &mut MeshPart, channel: usize) {
    part.blend_shapes.iter_mut().for_each(|shape| shape.tangents.clear());
    let mut corners = Corners { part, channel, tangents: vec![Vec4::ZERO; part.indices.len()] };
    if !part.indices.is_empty() && part.uvs.get(channel).is_some_and(|uvs| !uvs.is_empty()) {
        // Its error type has no values.
        let _ = bevy_mikktspace::generate_tangents(&mut corners);
    }
    let tangents = corners.tangents;
    split_vertices(part, |corner| tangents[corner].to_array().map(f32::to_bits));
    part.tangents = per_vertex(&part.indices, vec![Vec4::ZERO; part.positions.len()], |corner| tangents[corner]);
    for (tangent, normal) in part.tangents.iter_mut().zip(&part.normals) {
        if tangent.truncate().try_normalize().is_none() {
            *tangent = normal.normalize_or(Vec3::Y).any_orthonormal_vector().extend(1.0);
        }
    }
}

struct Corners<'a> {
    part: &'a MeshPart,
    channel: usize,
    tangents: Vec<Vec4>,
}

impl Corners<'_> {
    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.part.indices[face * 3 + corner] as usize
    }
}

impl Geometry for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.part.indices.len() / 3
    }

    fn num_vertices_of_face(&self, _face: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.part.positions[self.vertex(face, corner)].into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.part.normals[self.vertex(face, corner)].into()
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        self.part.uvs[self.channel][self.vertex(face, corner)].into()
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        self.tangents[face * 3 + corner] = space.map_or(Vec4::ZERO, |space| space.tangent_encoded().into());
    }
}

/// Appends a copy of every face that is seen from the other side, with its whole tangent frame negated.
pub(super) fn add_back_faces(part: &mut MeshPart) {
    let count = part.positions.len() as u32;
    copy_vertices(part, &(0..count).collect::<Vec<_>>());
    let deltas = part.blend_shapes.iter_mut().flat_map(|shape| [&mut shape.normals, &mut shape.tangents]);
    for directions in deltas.chain([&mut part.normals]) {
        directions.iter_mut().skip(count as usize).for_each(|direction| *direction = -*direction);
    }
    part.tangents.iter_mut().skip(count as usize).for_each(|tangent| *tangent = -*tangent);
    let faces = part.indices.as_chunks::<3>().0;
    let reversed: Vec<u32> = faces.iter().flat_map(|&[a, b, c]| [a + count, c + count, b + count]).collect();
    part.indices.extend(reversed);
}

/// Copies vertices until corners with different keys no longer share one.
fn split_vertices<K: Copy + Eq + Hash>(part: &mut MeshPart, key_of_corner: impl Fn(usize) -> K) {
    let count = part.positions.len();
    let mut first_keys = vec![None; count];
    let (mut copies, mut originals) = (FxHashMap::default(), Vec::new());
    for (corner, vertex) in part.indices.iter_mut().enumerate() {
        let key = key_of_corner(corner);
        if *first_keys[*vertex as usize].get_or_insert(key) != key {
            *vertex = *copies.entry((*vertex, key)).or_insert_with(|| {
                originals.push(*vertex);
                (count + originals.len() - 1) as u32
            });
        }
    }
    copy_vertices(part, &originals);
}

/// Appends a copy of each of these vertices, with all its attributes.
fn copy_vertices(part: &mut MeshPart, originals: &[u32]) {
    fn copy<T: Copy>(values: &mut Vec<T>, originals: &[u32]) {
        if !values.is_empty() {
            values.reserve_exact(originals.len());
            originals.iter().for_each(|&original| values.push(values[original as usize]));
        }
    }
    let shapes = part.blend_shapes.iter_mut();
    let deltas = shapes.flat_map(|shape| [&mut shape.positions, &mut shape.normals, &mut shape.tangents]);
    deltas.chain([&mut part.positions, &mut part.normals]).for_each(|values| copy(values, originals));
    part.uvs.iter_mut().for_each(|values| copy(values, originals));
    copy(&mut part.tangents, originals);
    copy(&mut part.colors, originals);
    copy(&mut part.influences, originals);
}

fn per_vertex<T>(indices: &[u32], mut values: Vec<T>, value_of_corner: impl Fn(usize) -> T) -> Vec<T> {
    indices.iter().enumerate().for_each(|(corner, &vertex)| values[vertex as usize] = value_of_corner(corner));
    values
}
