//! Shares the blendshapes out among the face's drivers, since a field accepts only one.

use std::collections::{BTreeMap, BTreeSet};

use resobridge_bindings::engine::{self, IField, Slot};
use resobridge_bindings::{Binding, Handle};
use resobridge_bridge::Context;
use resobridge_scene::avatar::ShapeWeight;
use resobridge_scene::components::SkinnedMeshRenderer;
use resobridge_scene::{Diagnostic, NodeId};

use crate::mesh_renderer::RENDERER_KEY;

/// A renderer's node and an index into its blendshapes.
pub type ShapeId = (NodeId, usize);

/// A blendshape that one driver may have.
pub struct Shape<'a> {
    pub node: NodeId,
    pub name: &'a str,
    pub field: Handle<IField<f32>>,
    pub rest: f32,
}

pub struct Face {
    pub slot: Handle<Slot>,
    /// What each blendshape is used for.
    pub taken: BTreeMap<ShapeId, &'static str>,
    /// The components that drive blendshapes, as they were declared.
    pub drivers: Vec<(Handle<Binding>, Binding)>,
    losses: BTreeSet<String>,
}

impl Face {
    pub fn new(slot: Handle<Slot>) -> Self {
        Self { slot, taken: BTreeMap::new(), drivers: Vec::new(), losses: BTreeSet::new() }
    }

    /// `None` if the blendshape does not exist or already has a use.
    pub fn take<'a>(&mut self, id: ShapeId, purpose: &'static str, context: &Context<'a>) -> Option<Shape<'a>> {
        let Some(shape) = find(id, context) else {
            let path = context.scene().path(id.0);
            self.losses.insert(format!("{path:?} has no blendshape number {} for {purpose}", id.1));
            return None;
        };
        if let Some(owner) = self.taken.get(&id) {
            self.losses.insert(format!("{:?} is driven by {owner}, so it is left out of {purpose}", shape.name));
            return None;
        }
        self.taken.insert(id, purpose);
        Some(shape)
    }

    pub fn add_driver<T: Into<Binding>>(&mut self, key: &str, driver: T, context: &mut Context<'_>) -> Handle<T> {
        let binding: Binding = driver.into();
        let handle = context.add_to(&self.slot, key, binding.clone());
        self.drivers.push((handle.clone(), binding));
        handle.cast_unchecked()
    }

    pub fn report(&self, context: &mut Context<'_>) {
        if !self.losses.is_empty() {
            let losses: Vec<&str> = self.losses.iter().map(String::as_str).collect();
            context.report(Diagnostic::warning("blendshape-not-driven", losses.join("; ")));
        }
    }
}

/// For each blendshape that any of `poses` uses, its weight in each that does.
pub fn by_shape<'a, K: Ord + Copy>(
    poses: impl Iterator<Item = (K, &'a Vec<ShapeWeight>)>,
) -> BTreeMap<ShapeId, BTreeMap<K, f32>> {
    let mut weights: BTreeMap<ShapeId, BTreeMap<K, f32>> = BTreeMap::new();
    for (pose, shapes) in poses {
        for shape in shapes {
            *weights.entry((shape.node, shape.shape)).or_default().entry(pose).or_default() += shape.weight;
        }
    }
    weights
}

fn find<'a>((node, index): ShapeId, context: &Context<'a>) -> Option<Shape<'a>> {
    let source: &SkinnedMeshRenderer = context.scene()[node].component()?;
    let renderer = context.declared(node, RENDERER_KEY)?.handle::<engine::SkinnedMeshRenderer>()?;
    let field = renderer.member(engine::SkinnedMeshRenderer::BLEND_SHAPE_WEIGHTS).element(index).upcast();
    Some(Shape { node, name: source.renderer.mesh.blend_shapes.get(index)?, field, rest: *source.weights.get(index)? })
}
