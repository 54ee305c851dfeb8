//! Renderers become meshes and skins.

use std::collections::HashSet;

use glam::{Vec2, Vec3, Vec4};
use indexmap::IndexSet;
use resobridge_link::Submesh;
use resobridge_sandbox::{ComponentView, Deltas, Mesh, Target, provided_mesh};
use serde_json::{Value, json};

use crate::document::{Document, append};
use crate::materials::Written;
use crate::{Exporter, Settings, axes};

const POINTS: u32 = 0;

/// A glTF mesh includes its materials: the provider, theirs, and whether bones and blendshapes apply.
pub(crate) type Key = (usize, Vec<Option<usize>>, bool, bool);

impl Exporter {
    pub(crate) fn add_renderer(&mut self, renderer: ComponentView<'_>, slot_node: usize) {
        let settings = Settings(renderer);
        let found = settings.component("Mesh").and_then(|provider| Some((provider, provided_mesh(provider)?)));
        let Some((provider, mesh)) = found else {
            return self.lose(renderer, "it has no mesh whose vertices are known, so it is left out");
        };
        let layout = mesh.layout();
        let materials: Vec<_> = settings.list("Materials").iter().map(|item| item.target()?.component()).collect();
        let is_skinned = !settings.list("Bones").is_empty() && layout.bone_weight_count > 0;
        let is_morphed = renderer.is("SkinnedMeshRenderer") && !layout.blendshapes.is_empty();
        let serials = materials.iter().map(|material| material.map(ComponentView::serial)).collect();
        let key = (provider.serial(), serials, is_skinned, is_morphed);
        if !self.meshes.contains_key(&key) {
            let index = self.add_mesh(provider, &Vertices::of(&mesh, is_skinned, is_morphed), &materials);
            self.meshes.insert(key.clone(), index);
        }
        let Some(index) = self.meshes[&key] else { return };

        let is_taken = self.document.json["nodes"][slot_node].get("mesh").is_some();
        let node = if is_taken { self.add_node(Some(slot_node), json!({ "name": "Renderer" })) } else { slot_node };
        self.document.json["nodes"][node]["mesh"] = index.into();
        if is_skinned {
            self.document.json["nodes"][node]["skin"] = self.add_skin(renderer, &mesh, slot_node).into();
        }
        if is_morphed {
            let weights = settings.list("BlendShapeWeights");
            let weight = |shape: usize| weights.get(shape).and_then(|weight| weight.get()).unwrap_or(0_f32);
            self.document.json["nodes"][node]["weights"] = (0..layout.blendshapes.len()).map(weight).collect();
        }
        self.nodes.insert(renderer.serial(), node);
    }

    /// Nothing if no submesh draws anything.
    fn add_mesh(
        &mut self,
        provider: ComponentView<'_>,
        vertices: &Vertices<'_>,
        materials: &[Option<ComponentView<'_>>],
    ) -> Option<usize> {
        let layout = vertices.mesh.layout();
        let mut mesh = json!({ "name": provider.slot().name().trim_start_matches("Mesh: ") });
        for (index, submesh) in layout.submeshes.iter().enumerate() {
            let mut indices = vertices.mesh.indices(index);
            if indices.is_empty() {
                continue;
            }
            let is_points = matches!(submesh, Submesh::Points { .. });
            if !is_points {
                indices.chunks_exact_mut(3).for_each(|triangle| triangle.swap(1, 2));
            }
            let material = materials.get(index).copied().flatten().map(|material| self.material(material));
            let mut primitive = vertices.write(&indices, material.unwrap_or_default(), &mut self.document);
            if is_points {
                primitive["mode"] = POINTS.into();
            }
            if let Some(material) = material {
                primitive["material"] = material.index.into();
            }
            append(&mut mesh["primitives"], primitive);
        }
        if !vertices.shapes.is_empty() {
            mesh["extras"]["targetNames"] = layout.blendshapes.iter().map(|shape| &*shape.name).collect();
        }
        mesh.get("primitives").is_some().then(|| self.document.add("meshes", mesh))
    }

    fn add_skin(&mut self, renderer: ComponentView<'_>, mesh: &Mesh, slot_node: usize) -> usize {
        let (slots, bones) = (Settings(renderer).list("Bones"), &mesh.layout().bones);
        let (mut joints, mut seen) = (Vec::new(), HashSet::new());
        for (index, bone) in bones.iter().enumerate() {
            let slot = slots.get(index).and_then(|slot| slot.target()).and_then(Target::serial);
            let node = slot.and_then(|slot| self.nodes.get(&slot).copied()).unwrap_or(slot_node);
            // A node can be only one of a skin's joints.
            joints.push(if seen.insert(node) { node } else { self.add_node(Some(node), json!({ "name": bone.name })) });
        }
        let poses: Vec<_> = bones.iter().map(|bone| axes::matrix(bone.bind_pose)).collect();
        let poses = self.document.add_floats(&poses);
        self.document.add("skins", json!({ "joints": joints, "inverseBindMatrices": poses }))
    }
}

/// A mesh's lists, decoded once for all its submeshes.
struct Vertices<'m> {
    mesh: &'m Mesh,
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    tangents: Vec<Vec4>,
    colors: Vec<Vec4>,
    uvs: Vec<Vec<Vec2>>,
    weights: Vec<(i32, f32)>,
    shapes: Vec<Deltas>,
}

impl<'m> Vertices<'m> {
    fn of(mesh: &'m Mesh, is_skinned: bool, is_morphed: bool) -> Self {
        let layout = mesh.layout();
        Self {
            mesh,
            positions: mesh.positions(),
            normals: mesh.normals(),
            tangents: mesh.tangents(),
            colors: mesh.colors(),
            uvs: (0..layout.uv_channel_dimensions.len()).map(|channel| mesh.uvs(channel)).collect(),
            weights: if is_skinned { mesh.bone_weights() } else { Vec::new() },
            shapes: (0..layout.blendshapes.len()).filter(|_| is_morphed).map(|shape| mesh.deltas(shape)).collect(),
        }
    }

    /// A primitive with only the vertices that `indices` use.
    fn write(&self, indices: &[u32], material: Written, document: &mut Document) -> Value {
        let mut used = IndexSet::new();
        let indices: Vec<u32> = indices.iter().map(|index| used.insert_full(*index as usize).0 as u32).collect();
        let mut attributes = json!({ "POSITION": document.add_attribute(&pick(&used, &self.positions, axes::vector)) });
        if !self.normals.is_empty() {
            attributes["NORMAL"] = document.add_attribute(&pick(&used, &self.normals, axes::normal)).into();
            if !self.tangents.is_empty() {
                attributes["TANGENT"] = document.add_attribute(&pick(&used, &self.tangents, axes::tangent)).into();
            }
        }
        if material.has_vertex_colors && !self.colors.is_empty() {
            let colors = pick(&used, &self.colors, |color| color.clamp(Vec4::ZERO, Vec4::ONE));
            attributes["COLOR_0"] = document.add_attribute(&colors).into();
        }
        for channel in 0..self.uvs.len().max(material.uv_channels) {
            let uvs = pick(&used, self.uvs.get(channel).map_or(&[], Vec::as_slice), axes::uv);
            attributes[format!("TEXCOORD_{channel}")] = document.add_attribute(&uvs).into();
        }
        self.write_weights(&used, &mut attributes, document);
        let mut primitive = json!({ "attributes": attributes, "indices": document.add_indices(&indices) });
        for shape in &self.shapes {
            let mut target =
                json!({ "POSITION": document.add_attribute(&pick(&used, &shape.positions, axes::vector)) });
            if !shape.normals.is_empty() && !self.normals.is_empty() {
                target["NORMAL"] = document.add_attribute(&pick(&used, &shape.normals, axes::vector)).into();
            }
            append(&mut primitive["targets"], target);
        }
        primitive
    }

    fn write_weights(&self, used: &IndexSet<usize>, attributes: &mut Value, document: &mut Document) {
        let count = if self.weights.is_empty() { 0 } else { self.mesh.layout().bone_weight_count as usize };
        let vertices: Vec<_> = used.iter().map(|vertex| influences(&self.weights[vertex * count..][..count])).collect();
        for set in 0..count.div_ceil(4) {
            let four =
                |all: &Vec<(u16, f32)>| [0, 1, 2, 3].map(|at| all.get(4 * set + at).copied().unwrap_or_default());
            let joints: Vec<_> = vertices.iter().map(|all| four(all).map(|(joint, _)| joint)).collect();
            let weights: Vec<_> = vertices.iter().map(|all| four(all).map(|(_, weight)| weight)).collect();
            attributes[format!("JOINTS_{set}")] = document.add_joints(&joints).into();
            attributes[format!("WEIGHTS_{set}")] = document.add_attribute(&weights).into();
        }
    }
}

/// The engine reads zero where a mesh lacks a list.
fn pick<T: Copy + Default>(used: &IndexSet<usize>, all: &[T], convert: impl Fn(T) -> T) -> Vec<T> {
    used.iter().map(|index| convert(all.get(*index).copied().unwrap_or_default())).collect()
}

/// glTF wants each joint once, and weights that sum to 1.
fn influences(pairs: &[(i32, f32)]) -> Vec<(u16, f32)> {
    let pairs = || pairs.iter().filter(|(_, weight)| *weight > 0.0).map(|&(bone, weight)| (bone as u16, weight));
    let total: f32 = pairs().map(|(_, weight)| weight).sum();
    let mut merged: Vec<(u16, f32)> = Vec::new();
    for (bone, weight) in pairs() {
        match merged.iter_mut().find(|(known, _)| *known == bone) {
            Some((_, sum)) => *sum += weight / total,
            None => merged.push((bone, weight / total)),
        }
    }
    merged
}
