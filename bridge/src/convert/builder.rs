//! The snapshot while converters are adding to it.

use std::any::{Any, TypeId};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use resobridge_bindings::{Handle, Key};
use resobridge_scene::{Diagnostic, Image, NodeId, Sampler, Scene, SourceComponent, Transform};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::footprints::{Footprints, HELPER_SUFFIX, helper_name_hash};
use super::shared_bindings::SharedBindings;
use super::{ConvertError, MaterialChoice, PreparedMaterial, Selection, Surface};
use crate::snapshot::{Body, Identity, Index, Object, ROOT, Scope, SlotBody, Snapshot};
use crate::{PartRecipe, Repack, TextureRole};

/// Keeps every other key apart from the nodes', which are their indices.
const NOT_A_NODE: u64 = 1 << 63;

pub(crate) fn handle<T>(object: Key) -> Handle<T> {
    Handle::new(object.into())
}

/// Whom declarations belong to.
#[derive(Clone, Copy)]
pub(super) struct Owner {
    pub index: Index,
    pub key: Key,
    pub scope: Scope,
    /// Counts source components of one kind on a node.
    pub ordinal: u64,
}

impl Owner {
    pub fn node(index: Index, scope: Scope, ordinal: u64) -> Self {
        Self { index, key: Key(index as u64), scope, ordinal }
    }

    /// The hash of `key` that worlds remember, and the key that stands for it in this pass.
    pub fn part(&self, key: &str) -> (u64, Key) {
        let local = local_hash(key, self.ordinal);
        (local, part_key(self.key, local))
    }
}

pub(crate) fn local_hash(key: &str, ordinal: u64) -> u64 {
    xxh3_64_with_seed(key.as_bytes(), ordinal)
}

pub(super) fn part_key(owner: Key, local: u64) -> Key {
    Key(xxh3_64(bytemuck::bytes_of(&[owner.0, local])) | NOT_A_NODE)
}

pub(crate) fn scope_of(converter_name: &str) -> Scope {
    xxh3_64(converter_name.as_bytes()) as Scope
}

/// An asset's slot, and the component that holds it.
#[derive(Clone, Copy)]
pub(super) struct Provider {
    pub slot: Index,
    pub key: Key,
}

/// Shared things are told apart by the address of their `Arc`, so each cache keeps that `Arc` alive.
#[derive(Default)]
pub(super) struct Builder {
    pub snapshot: Snapshot,
    pub diagnostics: Vec<Diagnostic>,
    pub footprints: Footprints,
    pub material_choices: Vec<MaterialChoice>,
    /// A mistake of the running converter, which makes it fail.
    pub misuse: Option<String>,
    pub nodes_by_component: FxHashMap<TypeId, Arc<[NodeId]>>,
    pub facts: FxHashMap<TypeId, Box<dyn Any + Send + Sync>>,
    pub meshes: FxHashMap<usize, Vec<(Vec<PartRecipe>, Provider)>>,
    pub textures: FxHashMap<(usize, Sampler, TextureRole), Provider>,
    /// Audio clips and cubemaps, which have one provider however they are used.
    pub plain_assets: FxHashMap<usize, Provider>,
    pub materials: FxHashMap<usize, Vec<(Surface, PreparedMaterial, Index)>>,
    pub repacked: FxHashMap<Repack, Arc<Image>>,
    /// For each repacked image, the colour to show while its inputs are missing, and the address of its first input.
    pub stand_ins: FxHashMap<usize, (Arc<Image>, usize)>,
    pub kept_alive: Vec<Arc<dyn Send + Sync>>,
    pub revisions: super::amend::Revisions,
    /// Source components that converters have given to nodes.
    pub attachments: Vec<(NodeId, Box<dyn SourceComponent>)>,
    pub bindings: SharedBindings,
    assets_slot: Option<Index>,
}

impl Builder {
    pub fn new(scene: &Scene, selection: &Selection) -> Self {
        let mut builder = Self::default();
        builder.footprints.facts.clone_from(&selection.facts);
        builder.footprints.converters.clone_from(&selection.converters);
        let snapshot = &mut builder.snapshot;
        snapshot.node_count = selection.nodes.len();
        snapshot.objects.reserve(snapshot.node_count * 4);
        snapshot.indices.reserve(snapshot.node_count * 2);
        for (place, node) in selection.nodes.iter().map(|&id| &scene[id]).enumerate() {
            let stable_id = node.stable_id.as_ref().map(|id| xxh3_64(id.as_bytes()));
            let parent = node.parent().map(|parent| selection.place_of(parent));
            let slot = SlotBody { parent, name: node.name.clone(), transform: node.transform, active: node.active };
            snapshot.objects.push(Object { identity: Identity::Node { stable_id }, body: Body::Slot(slot.into()) });
            snapshot.incomplete.extend((node.incomplete || node.unreliable).then_some(place));
            snapshot.unreliable.extend(node.unreliable.then_some(place));
        }
        if selection.leaves_out_assets {
            builder.assets_slot();
        }
        builder
    }

    pub fn declare(&mut self, owner: Owner, name: &str, body: Body) -> Key {
        let (local, key) = owner.part(name);
        if self.snapshot.find(key).is_some() {
            self.misuse = Some(format!("the key {name:?} is declared twice"));
        } else {
            self.push(key, Identity::Part { owner: owner.index, local, scope: owner.scope }, body);
        }
        key
    }

    /// Declares the slot of a mesh, texture or material, which is made from what is at the address `origin`.
    pub fn declare_shared(&mut self, kind: &str, name: &str, origin: usize, scope: Scope) -> Owner {
        let parent = Some(self.assets_slot());
        self.footprints.origins.push((self.snapshot.objects.len(), origin));
        let name = if name.is_empty() { kind.to_owned() } else { format!("{kind}: {name}") };
        let key = Key(self.snapshot.objects.len() as u64 | NOT_A_NODE);
        let slot = SlotBody { parent, name, transform: Transform::IDENTITY, active: true };
        Owner { index: self.push(key, Identity::Shared, Body::Slot(slot.into())), key, scope, ordinal: 0 }
    }

    pub fn name_of(&self, owner: Index) -> String {
        match (self.snapshot.objects[owner].identity, self.snapshot.slot(owner)) {
            (Identity::Shared, Some(slot)) => slot.name.clone(),
            _ => self.snapshot.path(owner),
        }
    }

    /// Runs a converter. If it fails or panics, what it declared is withdrawn.
    pub fn attempt<T>(
        &mut self,
        scope: Scope,
        convert: impl FnOnce(&mut Self) -> Result<T, ConvertError>,
    ) -> Result<T, ConvertError> {
        let (first, outer_misuse) = (self.snapshot.objects.len(), self.misuse.take());
        let (checkpoint, attached) = (self.revisions.checkpoint(), self.attachments.len());
        let result = catch_unwind(AssertUnwindSafe(|| convert(self)))
            .unwrap_or_else(|_| Err(ConvertError::new("the converter panicked")));
        let misuse = std::mem::replace(&mut self.misuse, outer_misuse);
        let result = result.and_then(|value| misuse.map_or(Ok(value), |misuse| Err(ConvertError::new(misuse))));
        if result.is_err() {
            self.revisions.roll_back(checkpoint);
            self.attachments.truncate(attached);
            self.snapshot.failed_scopes.insert(scope);
            for object in &mut self.snapshot.objects[first..] {
                // What is owned by a slot made since then belongs to a shared thing, which others may still ask for.
                if matches!(object.identity, Identity::Part { owner, scope: own, .. } if own == scope && owner < first)
                {
                    object.body = Body::Withdrawn;
                }
            }
        }
        result
    }

    pub fn credit(&mut self, owner: Index, converter_name: &str) {
        self.footprints.credit(owner, converter_name);
        if !self.snapshot.converters.contains(converter_name) {
            self.snapshot.converters.insert(converter_name.to_owned());
        }
    }

    pub fn finish(&mut self, scene: &Scene) {
        self.footprints.has_attachments = !self.attachments.is_empty();
        std::mem::take(&mut self.revisions).apply_to(&mut self.snapshot);
        if !self.snapshot.failed_scopes.is_empty() {
            self.snapshot.withdraw_unused_shared();
        }
        self.keep_helper_names_apart(scene);
    }

    fn push(&mut self, key: Key, identity: Identity, body: Body) -> Index {
        let index = self.snapshot.objects.len();
        self.snapshot.objects.push(Object { identity, body });
        self.snapshot.indices.insert(key, index);
        index
    }

    fn assets_slot(&mut self) -> Index {
        if self.assets_slot.is_none() {
            self.assets_slot = Some(self.snapshot.objects.len());
            let name = "Scene assets".to_owned();
            let slot = SlotBody { parent: Some(ROOT), name, transform: Transform::IDENTITY, active: true };
            self.declare(Owner::node(ROOT, 0, 0), "resobridge/assets", Body::Slot(slot.into()));
        }
        self.assets_slot.unwrap_or(ROOT)
    }

    fn keep_helper_names_apart(&mut self, scene: &Scene) {
        let slots = self.snapshot.objects[self.snapshot.node_count..].iter_mut();
        let helpers = slots.filter_map(|own| if let Body::Slot(slot) = &mut own.body { Some(slot) } else { None });
        let (helpers, hashes) = (Vec::from_iter(helpers), &mut self.footprints.helper_names);
        hashes.extend(helpers.iter().map(|helper| helper_name_hash(&helper.name)));
        let names = scene.nodes().map(|(_, node)| &node.name);
        let taken: FxHashSet<&String> = names.filter(|name| hashes.contains(&helper_name_hash(name))).collect();
        for helper in helpers {
            while taken.contains(&helper.name) {
                helper.name.push_str(HELPER_SUFFIX);
            }
        }
    }
}
