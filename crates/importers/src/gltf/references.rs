//! Takes out the references that lead nowhere, so that each costs only what it was to bring.

use super::accessor::Format;
use super::json::{self, Attributes, Document, Int};
use super::odd_values::OddValues;
use super::primitive::{Mode, Semantic};

/// Gives each node's parent. A node's mesh is left to the node, which keeps what the world has of it.
pub fn prune(document: &mut Document, odd: &mut OddValues) -> Vec<Option<usize>> {
    let mut check = |reference: &mut Option<Int>, count: usize, place: &dyn Fn() -> String| {
        if reference.take_if(|index| index.0 >= count).is_some() {
            odd.note(place());
        }
    };
    check(&mut document.scene, document.scenes.len().max(1), &|| "/scene".into());
    for (index, node) in document.nodes.iter_mut().enumerate() {
        check(&mut node.skin, document.skins.len(), &|| format!("/nodes/{index}/skin"));
        check(&mut node.camera, document.cameras.len(), &|| format!("/nodes/{index}/camera"));
    }
    for (index, texture) in document.textures.iter_mut().enumerate() {
        check(&mut texture.sampler, document.samplers.len(), &|| format!("/textures/{index}/sampler"));
    }
    for (index, mesh) in document.meshes.iter_mut().enumerate() {
        for (part, primitive) in mesh.primitives.iter_mut().enumerate() {
            let place = || format!("/meshes/{index}/primitives/{part}/material");
            check(&mut primitive.material, document.materials.len(), &place);
        }
    }
    for (index, scene) in document.scenes.iter_mut().enumerate() {
        if scene.nodes.extract_if(.., |root| root.0 >= document.nodes.len()).count() > 0 {
            odd.note(format!("/scenes/{index}/nodes"));
        }
    }
    let data =
        Data { accessors: &document.accessors, views: &document.buffer_views, buffer_count: document.buffers.len() };
    for (index, skin) in document.skins.iter_mut().enumerate() {
        if skin.joints.iter().any(|joint| joint.0 >= document.nodes.len()) {
            odd.note(format!("/skins/{index}/joints"));
        }
        let is_odd = |matrices: &mut Int| data.shape(*matrices).is_none_or(|(width, _)| width != 16);
        if skin.inverse_bind_matrices.take_if(is_odd).is_some() {
            odd.note(format!("/skins/{index}/inverseBindMatrices"));
        }
    }
    for (index, mesh) in document.meshes.iter_mut().enumerate() {
        data.prune_mesh(mesh, index, odd);
    }
    make_trees(&mut document.nodes, odd)
}

/// A node stays with its first parent, and a ring of nodes is cut.
fn make_trees(nodes: &mut [json::Node], odd: &mut OddValues) -> Vec<Option<usize>> {
    let mut parents = vec![None; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        for child in node.children.iter().filter(|child| child.0 != index) {
            parents.get_mut(child.0).into_iter().for_each(|parent| *parent = parent.or(Some(index)));
        }
    }
    // Each walk upwards stops where an earlier one passed, so every node is visited once.
    let mut walked_from = vec![None; nodes.len()];
    for start in 0..nodes.len() {
        let mut next = Some(start);
        while let Some(index) = next {
            next = None;
            match walked_from[index] {
                None => (walked_from[index], next) = (Some(start), parents[index]),
                Some(walk) if walk == start => parents[index] = None,
                Some(_) => {}
            }
        }
    }
    for (index, node) in nodes.iter_mut().enumerate() {
        if node.children.extract_if(.., |child| parents.get(child.0) != Some(&Some(index))).count() > 0 {
            odd.note(format!("/nodes/{index}/children"));
        }
    }
    parents
}

struct Data<'a> {
    accessors: &'a [json::Accessor],
    views: &'a [json::BufferView],
    buffer_count: usize,
}

impl Data<'_> {
    /// The numbers in each element and the count of elements, if the accessor fits its view.
    fn shape(&self, index: Int) -> Option<(usize, usize)> {
        let accessor = self.accessors.get(index.0)?;
        let (format, count) = (Format::of(accessor).ok()?, accessor.count.0);
        if let Some(view) = accessor.buffer_view {
            let view = self.views.get(view.0).filter(|view| view.buffer.0 < self.buffer_count)?;
            let last = count.saturating_sub(1).saturating_mul(view.byte_stride.0.max(format.size()));
            let end = last.saturating_add(accessor.byte_offset.0).saturating_add(format.size());
            (end <= view.byte_length.0).then_some(())?;
        }
        Some((format.width, count))
    }

    fn vertex_count(&self, primitive: &json::Primitive) -> Option<usize> {
        let has_indices = primitive.indices.is_none_or(|indices| matches!(self.shape(indices), Some((1, _))));
        let (width, count) = self.shape(*primitive.attributes.get("POSITION")?)?;
        (width == 3 && has_indices && Mode::of(primitive).is_ok()).then_some(count)
    }

    /// A mesh without one sound primitive is left as it is, to be reported as unreadable.
    fn prune_mesh(&self, mesh: &mut json::Mesh, index: usize, odd: &mut OddValues) {
        let has_sound = mesh.primitives.iter().any(|primitive| self.vertex_count(primitive).is_some());
        let mut numbers = 0..;
        mesh.primitives.retain_mut(|primitive| {
            let part = numbers.next().unwrap_or_default();
            let place = || format!("/meshes/{index}/primitives/{part}");
            let Some(vertex_count) = self.vertex_count(primitive) else {
                let stays = !has_sound || !primitive.attributes.contains_key("POSITION");
                if !stays {
                    odd.note(place());
                }
                return stays;
            };
            // Draco's accessors need not agree with its data.
            let count = Some(vertex_count).filter(|_| primitive.extensions.get("KHR_draco_mesh_compression").is_none());
            for name in self.take_misfits(&mut primitive.attributes, count, false) {
                odd.note(format!("{}/attributes/{name}", place()));
            }
            for (number, target) in primitive.targets.iter_mut().enumerate() {
                for name in self.take_misfits(target, count, true) {
                    odd.note(format!("{}/targets/{number}/{name}", place()));
                }
            }
            true
        });
    }

    fn take_misfits(&self, attributes: &mut Attributes, vertex_count: Option<usize>, in_target: bool) -> Vec<String> {
        let fits = |semantic: Semantic, index: Int| {
            self.shape(index).is_some_and(|(width, count)| {
                semantic.allows(width, in_target) && vertex_count.is_none_or(|vertices| vertices == count)
            })
        };
        let is_misfit = |name: &String, index: &mut Int| Semantic::parse(name).is_some_and(|own| !fits(own, *index));
        attributes.extract_if(.., is_misfit).map(|(name, _)| name).collect()
    }
}
