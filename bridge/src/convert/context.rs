//! What a converter can read and declare.

use std::any::TypeId;
use std::borrow::Cow;
use std::sync::Arc;

use glam::Affine3A;
use resobridge_bindings::engine::{Slot, StaticAudioClip, StaticCubemap, StaticMesh, StaticTexture2D};
use resobridge_bindings::{Binding, Handle, Key, Target};
use resobridge_scene::{
    AudioClip, Cubemap, Diagnostic, Image, Material, Mesh, Node, NodeId, Sampler, Scene, SourceComponent, Transform,
};

use super::builder::{Builder, Owner, Provider, handle};
use super::reads::Use;
use super::{Effect, PreparedMaterial, Surface};
use crate::snapshot::{Body, ComponentBody, Index, ROOT, SlotBody};
use crate::{PartRecipe, Repack, SceneOptions, TextureRole, Usage};

/// A converter's view of the scene, and the place where it declares what should exist.
///
/// Everything is declared under a key, which must be the same on every pass and unique on its node or material. Do not
/// build keys from indices that an edit could shift. A second source component of the same kind on a node has keys of
/// its own. All converters share one set of keys, and no built-in one will ever use a key that starts with `user/`.
///
/// After a save, a watch runs a converter again only if what it read has changed. So its result must follow from its
/// source and this context alone. One that reads the whole scene runs after every save.
pub struct Context<'a> {
    pub(super) builder: &'a mut Builder,
    pub(super) inputs: super::Inputs<'a>,
    pub(super) node: NodeId,
    pub(super) owner: Owner,
}

/// A component that some converter has declared in this pass.
#[derive(Clone, Copy, Debug)]
pub struct Declared<'a> {
    key: Key,
    binding: &'a Binding,
}

impl<'a> Declared<'a> {
    /// Its type and the members that were set.
    pub fn binding(&self) -> &'a Binding {
        self.binding
    }

    /// A handle to it, if it is exactly a `T`.
    pub fn handle<T: resobridge_bindings::Component>(&self) -> Option<Handle<T>> {
        (self.binding.type_name == T::type_name()).then(|| handle(self.key))
    }

    /// Its address, for references to members that are chosen at run time.
    pub fn target(&self) -> Target {
        handle::<()>(self.key).into_target()
    }
}

/// Reading the scene.
impl<'a> Context<'a> {
    /// The whole scene. For a few other nodes, [`node_at`](Self::node_at) and its like spare a run after every save.
    pub fn scene(&self) -> &'a Scene {
        self.inputs.reads.reach_out();
        self.inputs.scene
    }

    /// The node being converted. For a material it is the root.
    pub fn node_id(&self) -> NodeId {
        self.inputs.reads.learn_id();
        self.node
    }

    /// The node being converted, with its other components.
    pub fn node(&self) -> &'a Node {
        self.note_own_node_read();
        &self.inputs.scene[self.node]
    }

    /// Any node.
    pub fn node_at(&self, node: NodeId) -> &'a Node {
        self.note_use(node, Use::Look);
        &self.inputs.scene[node]
    }

    /// `node`, its parent, and so on, without the root.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = (NodeId, &'a Node)> {
        self.inputs.scene.ancestors(node).filter(|&id| id != NodeId::ROOT).map(|id| (id, self.node_at(id)))
    }

    /// See [`Scene::path`].
    pub fn path_of(&self, node: NodeId) -> String {
        self.node_at(node);
        self.ancestors(node).for_each(drop);
        self.inputs.scene.path(node)
    }

    /// See [`Scene::root_from_node`].
    pub fn root_from_node(&self, node: NodeId) -> Affine3A {
        self.ancestors(node).for_each(drop);
        self.inputs.scene.root_from_node(node)
    }

    /// The user's choices.
    pub fn options(&self) -> &'a SceneOptions {
        self.inputs.options
    }

    /// What the scene is for.
    pub fn usage(&self) -> Usage {
        self.inputs.options.usage.unwrap_or(Usage::Prop)
    }

    /// The nodes that carry a `T`. They are looked for once per pass.
    pub fn nodes_with<T: SourceComponent>(&mut self) -> Arc<[NodeId]> {
        let nodes = self.scene().nodes();
        let find = || nodes.filter(|(_, node)| node.component::<T>().is_some()).map(|(id, _)| id).collect();
        Arc::clone(self.builder.nodes_by_component.entry(TypeId::of::<T>()).or_insert_with(find))
    }

    /// A fact about the whole scene, worked out once per pass. Its type names it, so use one of your own.
    pub fn scene_fact<T: Clone + Send + Sync + 'static>(&mut self, work_out: impl FnOnce(&'a Scene) -> T) -> T {
        let scene = self.scene();
        if let Some(known) = self.builder.facts.get(&TypeId::of::<T>()).and_then(|fact| fact.downcast_ref::<T>()) {
            return known.clone();
        }
        let fact = work_out(scene);
        self.builder.facts.insert(TypeId::of::<T>(), Box::new(fact.clone()));
        fact
    }

    /// Reports something that was dropped or approximated. It is about this node or material unless it says otherwise.
    pub fn report(&mut self, mut diagnostic: Diagnostic) {
        let is_node = self.owner.index < self.builder.snapshot.node_count;
        let name = || if is_node { self.path_of(self.node) } else { self.builder.name_of(self.owner.index) };
        diagnostic.object.get_or_insert_with(name);
        self.builder.diagnostics.push(diagnostic.clone());
        self.builder.footprints.reports.push((self.owner.index, diagnostic));
    }

    /// A material's node is the root, which is not its own.
    pub(super) fn note_own_node_read(&self) {
        if self.owner.index >= self.builder.snapshot.node_count {
            self.inputs.reads.reach_out();
        }
    }

    fn note_use(&self, node: NodeId, how: Use) {
        self.note_own_node_read();
        if node != self.node {
            self.inputs.reads.note(node, how);
        }
    }

    /// The index of a node's slot.
    pub(super) fn visit(&self, node: NodeId) -> Index {
        self.note_use(node, Use::Visit);
        self.inputs.selection.place_of(node)
    }

    /// Finds a declared object that is to be read or changed.
    pub(super) fn reach(&self, key: Key) -> Option<Index> {
        let index = self.builder.snapshot.find(key);
        let owner = index.map(|index| self.builder.snapshot.owner(index));
        if owner != Some(self.owner.index) {
            match owner.and_then(|owner| self.inputs.selection.nodes.get(owner)) {
                Some(&node) => self.note_use(node, Use::Visit),
                None => self.inputs.reads.reach_out(),
            }
        }
        index
    }
}

/// Referring to things.
impl Context<'_> {
    /// The slot of this node or material.
    pub fn slot(&self) -> Handle<Slot> {
        handle(self.owner.key)
    }

    /// The slot of any node.
    pub fn slot_of(&self, node: NodeId) -> Handle<Slot> {
        handle(Key(self.visit(node) as u64))
    }

    /// Refers to what this converter declares under `key`, now or later. Nothing checks that it is a `T`.
    pub fn handle_to<T>(&self, key: &str) -> Handle<T> {
        handle(self.owner.part(key).1)
    }

    /// The component that any converter has declared on `node` under `key` so far. See [`Stage`](super::Stage).
    pub fn declared(&self, node: NodeId, key: &str) -> Option<Declared<'_>> {
        self.declared_at(Owner::node(self.visit(node), self.owner.scope, 0).part(key).1)
    }

    /// The engine materials that `material` has become so far: one for each kind of surface that it is drawn on.
    pub fn declared_materials(&self, material: &Arc<Material>) -> Vec<Declared<'_>> {
        self.inputs.reads.seek(super::address(material));
        let variants = self.builder.materials.get(&super::address(material)).into_iter().flatten();
        variants.filter_map(|(_, prepared, _)| self.declared_at(prepared.handle.target().object)).collect()
    }

    pub(super) fn declared_at(&self, key: Key) -> Option<Declared<'_>> {
        let component = self.builder.snapshot.component(self.builder.snapshot.find(key)?)?;
        Some(Declared { key, binding: &component.binding })
    }
}

/// Declaring things.
impl Context<'_> {
    /// Declares a component, typed or a plain [`Binding`], on this node's or material's slot.
    pub fn add<T: Into<Binding>>(&mut self, key: &str, component: T) -> Handle<T> {
        self.add_to(&self.slot(), key, component)
    }

    /// Declares a component on any slot.
    pub fn add_to<T: Into<Binding>>(&mut self, slot: &Handle<Slot>, key: &str, component: T) -> Handle<T> {
        let slot = self.slot_index(slot, key);
        let binding = self.builder.bindings.share(component.into());
        let body = Body::Component(ComponentBody { slot, binding, extras: None });
        handle(self.builder.declare(self.owner, key, body))
    }

    /// Declares a helper slot. If a node has the same name, the helper's gets a suffix.
    pub fn add_slot(&mut self, parent: &Handle<Slot>, key: &str, name: &str, transform: Transform) -> Handle<Slot> {
        let parent = Some(self.slot_index(parent, key));
        let body = Body::Slot(SlotBody { parent, name: name.to_owned(), transform, active: true }.into());
        handle(self.builder.declare(self.owner, key, body))
    }

    /// Sorts a helper slot before its siblings. A canvas draws them in that order.
    pub fn sort_first(&mut self, helper: &Handle<Slot>) {
        let index = self.reach(helper.target().object);
        self.builder.snapshot.first_helpers.extend(index);
    }

    /// Says that the elements of a component's list go by these names. When they shift in a later pass, edits made in
    /// the world and references to them follow.
    pub fn name_elements<T>(&mut self, component: &Handle<T>, member: impl Into<Cow<'static, str>>, names: &[String]) {
        let index = self.reach(component.target().object);
        if let Some(Body::Component(body)) = index.map(|index| &mut self.builder.snapshot.objects[index].body) {
            body.extras.get_or_insert_default().element_names.push((member.into(), names.to_vec()));
        }
    }

    /// Declares something that happens once, after everything else has arrived, and never again under this key.
    pub fn once(&mut self, key: &str, effect: Effect) {
        self.inputs.reads.reach_out();
        self.builder.declare(self.owner, key, Body::Effect(Box::new(effect)));
    }

    /// A context whose declarations and keys belong to another node, and so follow that node through edits.
    pub fn on(&mut self, node: NodeId) -> Context<'_> {
        let owner = Owner::node(self.visit(node), self.owner.scope, self.owner.ordinal);
        Context { builder: self.builder, inputs: self.inputs, node, owner }
    }

    /// Like [`on`](Self::on), for keys that are the same whichever of a node's components is being converted. So
    /// several can share what the first of them declares.
    pub fn shared_on(&mut self, node: NodeId) -> Context<'_> {
        let owner = Owner::node(self.visit(node), self.owner.scope, 0);
        Context { builder: self.builder, inputs: self.inputs, node, owner }
    }

    /// Whether anything has been declared under `key` in this context.
    pub fn has(&self, key: &str) -> bool {
        self.builder.snapshot.find(self.owner.part(key).1).is_some()
    }

    /// Says that users, or the world's own logic, write a field that has been set. What they make of it is no edit,
    /// and stays even if the source changes the first value.
    pub fn mark_as_state<T>(&mut self, field: &Handle<T>) {
        self.reach(field.target().object);
        self.builder.snapshot.states.push(field.target().clone());
    }

    /// Gives a node a source component, such as a button, an animation or an avatar, which is converted as if the
    /// scene had it. Passes do not see it. The scene is then converted again, so attach the same each time.
    pub fn attach(&mut self, node: NodeId, component: impl SourceComponent) {
        self.attach_boxed(node, Box::new(component));
    }

    /// [`attach`](Self::attach), for a component whose type is not known.
    pub fn attach_boxed(&mut self, node: NodeId, component: Box<dyn SourceComponent>) {
        self.builder.attachments.push((node, component));
    }

    fn slot_index(&mut self, slot: &Handle<Slot>, key: &str) -> usize {
        self.reach(slot.target().object).filter(|&index| self.builder.snapshot.slot(index).is_some()).unwrap_or_else(
            || {
                self.builder.misuse = Some(format!("{key:?} is put on a slot that has not been declared"));
                ROOT
            },
        )
    }
}

/// Asking for shared things. Each exists once, however many ask, and leaves the world with its last user.
impl Context<'_> {
    /// The provider of `mesh`, prepared with one recipe for each submesh. Missing recipes are the default one.
    pub fn mesh(&mut self, mesh: &Arc<Mesh>, recipes: &[PartRecipe]) -> Handle<StaticMesh> {
        self.ask(|builder| builder.mesh_provider(mesh, recipes))
    }

    /// The provider of `image`. An HDR image keeps its brightness in the role of a colour.
    pub fn texture(&mut self, image: &Arc<Image>, sampler: Sampler, role: TextureRole) -> Handle<StaticTexture2D> {
        let max_size = self.inputs.options.max_texture_size.filter(|&size| size > 0);
        self.ask(|builder| builder.texture_provider(image, sampler, role, max_size))
    }

    /// The provider of `cubemap`.
    pub fn cubemap(&mut self, cubemap: &Arc<Cubemap>) -> Handle<StaticCubemap> {
        let max_size = self.inputs.options.max_texture_size.filter(|&size| size > 0);
        self.ask(|builder| builder.cubemap_provider(cubemap, max_size))
    }

    /// The provider of `clip`.
    pub fn audio_clip(&mut self, clip: &Arc<AudioClip>) -> Handle<StaticAudioClip> {
        self.ask(|builder| builder.audio_provider(clip))
    }

    /// The image that `repack` describes. Equal recipes give the same one.
    pub fn repack(&mut self, repack: Repack) -> Arc<Image> {
        let stand_in = (Arc::new(repack.stand_in()), repack.inputs().first().map_or(0, |input| super::address(input)));
        let image = self.builder.repacked.entry(repack).or_insert_with_key(|repack| Arc::new(repack.image()));
        self.builder.stand_ins.insert(super::address(image), stand_in);
        Arc::clone(image)
    }

    /// The engine material for `material` on this kind of surface. If it cannot be converted, a placeholder.
    pub fn material(&mut self, material: &Arc<Material>, surface: Surface) -> PreparedMaterial {
        let (prepared, slot) = super::materials::prepare(self.builder, self.inputs, material, surface);
        self.builder.footprints.requests.push((self.owner.index as u32, slot as u32));
        prepared
    }

    fn ask<T>(&mut self, provide: impl FnOnce(&mut Builder) -> Provider) -> Handle<T> {
        let Provider { slot, key } = provide(self.builder);
        self.builder.footprints.requests.push((self.owner.index as u32, slot as u32));
        handle(key)
    }
}
