//! Shares the blendshapes out among the face's drivers, since a field accepts only one.

use std::collections::{BTreeMap, BTreeSet};

use resobridge_bindings::engine::{self, IField, Slot, ValueField};
use resobridge_bindings::{Binding, Handle, Target};
use resobridge_bridge::Context;
use resobridge_scene::avatar::ShapeWeight;
use resobridge_scene::behaviour::{State, StateRef};
use resobridge_scene::components::SkinnedMeshRenderer;
use resobridge_scene::{Diagnostic, NodeId};

use crate::behaviour::states::Held;
use crate::behaviour::survey;
use crate::mesh_renderer::RENDERER_KEY;

/// A node, an index into its blendshapes, and whether that is into its states instead.
pub type ShapeId = (NodeId, usize, bool);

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
    pub fn take<'a>(&mut self, id: ShapeId, purpose: &'static str, context: &mut Context<'a>) -> Option<Shape<'a>> {
        let found = if id.2 { find_state(id.0, id.1, context) } else { find(id.0, id.1, context) };
        let Some(mut shape) = found else {
            let path = context.scene().path(id.0);
            self.losses.insert(format!("{path:?} has no blendshape number {} for {purpose}", id.1));
            return None;
        };
        if let Some(owner) = self.taken.get(&id) {
            self.losses.insert(format!("{:?} is driven by {owner}, so it is left out of {purpose}", shape.name));
            return None;
        }
        self.taken.insert(id, purpose);
        if !id.2 && survey::of(context).shapes.contains(&(shape.node, shape.name.to_owned())) {
            let relay = ValueField::<f32>::new().value(shape.rest);
            let relay = context.shared_on(shape.node).add_to(&self.slot, &relay_key(shape.name), relay);
            shape.field = relay.member(ValueField::<f32>::VALUE).upcast();
        }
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
            *weights.entry((shape.node, shape.shape, shape.is_state)).or_default().entry(pose).or_default() +=
                shape.weight;
        }
    }
    weights
}

fn relay_key(shape: &str) -> String {
    format!("avatar/relay/{shape:?}")
}

/// The face drives a field of its own for each blendshape that reactions change too, so that they can let it through.
/// These are those fields, by the blendshape's.
pub fn relays(context: &mut Context<'_>) -> BTreeMap<Target, Target> {
    let survey = survey::of(context);
    let relay = |(node, name): &(NodeId, String)| {
        let relay = context.declared(*node, &relay_key(name))?.handle::<ValueField<f32>>()?;
        Some((field_named(*node, name, context)?, relay.member(ValueField::<f32>::VALUE).into_target()))
    };
    survey.shapes.iter().filter_map(relay).collect()
}

/// The blendshapes of the avatar that reactions change.
pub fn reacting(context: &mut Context<'_>) -> Vec<Target> {
    let survey = survey::of(context);
    let own =
        survey.shapes.iter().filter(|(node, _)| context.scene().ancestors(*node).any(|id| id == context.node_id()));
    own.filter_map(|(node, name)| field_named(*node, name, context)).collect()
}

fn field_named(node: NodeId, name: &str, context: &Context<'_>) -> Option<Target> {
    let names = &context.scene()[node].component::<SkinnedMeshRenderer>()?.renderer.mesh.blend_shapes;
    Some(find(node, names.iter().position(|own| own == name)?, context)?.field.into_target())
}

fn find_state<'a>(node: NodeId, index: usize, context: &mut Context<'a>) -> Option<Shape<'a>> {
    let name = &context.scene()[node].components_of::<State>().nth(index)?.name;
    let state = Held::one(&StateRef::named(node, name), context).ok()?;
    let [.., rest] = state.range("is no number").ok()?;
    Some(Shape { node, name, field: Handle::new(state.field), rest })
}

fn find<'a>(node: NodeId, index: usize, context: &Context<'a>) -> Option<Shape<'a>> {
    let source: &SkinnedMeshRenderer = context.scene()[node].component()?;
    let renderer = context.declared(node, RENDERER_KEY)?.handle::<engine::SkinnedMeshRenderer>()?;
    let field = renderer.member(engine::SkinnedMeshRenderer::BLEND_SHAPE_WEIGHTS).element(index).upcast();
    Some(Shape { node, name: source.renderer.mesh.blend_shapes.get(index)?, field, rest: *source.weights.get(index)? })
}
