//! What should exist in the world now: the result of phase 1.
//!
//! A snapshot is built anew on every pass, without the nodes that `rest`, and knows nothing of the world. Its keys hold
//! for that pass only; the `identity` module finds out which recorded object each one continues.

use std::borrow::Cow;
use std::sync::Arc;

use resobridge_bindings::{Binding, Key, Setting, Target};
use resobridge_scene::Transform;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Effect;
use crate::assets::AssetJob;
use crate::convert::VideoMemory;

/// An object's place in [`Snapshot::objects`].
pub(crate) type Index = usize;

/// The scene's root slot. The other nodes follow it, in the scene's order.
pub(crate) const ROOT: Index = 0;

/// Names the converter that declared something, so that its failure leaves its earlier work alone.
pub(crate) type Scope = u16;

/// How an object is recognised from one pass to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Identity {
    /// A node's slot: by the hash of its stable ID if it has one, else by name, place and content.
    Node { stable_id: Option<u64> },
    /// The slot of a mesh, texture or material: by name, content and users.
    Shared,
    /// Anything that a converter declared: by its owner, which is one of the above, and its key's hash.
    Part { owner: Index, local: u64, scope: Scope },
}

pub(crate) struct Object {
    pub identity: Identity,
    pub body: Body,
}

pub(crate) enum Body {
    Slot(Box<SlotBody>),
    Component(ComponentBody),
    Effect(Box<Effect>),
    /// Declared, then withdrawn. References to it are null.
    Withdrawn,
}

pub(crate) struct SlotBody {
    /// Always lower than the slot's own index. `None` for the root.
    pub parent: Option<Index>,
    pub name: String,
    pub transform: Transform,
    pub active: bool,
}

pub(crate) struct ComponentBody {
    pub slot: Index,
    /// Equal ones may be shared.
    pub binding: Arc<Binding>,
    pub extras: Option<Box<ComponentExtras>>,
}

/// What few components have.
#[derive(Default)]
pub(crate) struct ComponentExtras {
    /// The data behind a provider's `URL`.
    pub asset: Option<AssetJob>,
    /// For lists whose elements go by name: the member, and a name for each element.
    pub element_names: Vec<(Cow<'static, str>, Vec<String>)>,
}

impl ComponentBody {
    pub fn asset(&self) -> Option<&AssetJob> {
        self.extras.as_ref()?.asset.as_ref()
    }

    pub fn element_names(&self, member: &str) -> Option<&[String]> {
        let lists = &self.extras.as_ref()?.element_names;
        lists.iter().find(|(name, _)| name == member).map(|(_, names)| names.as_slice())
    }
}

#[derive(Default)]
pub(crate) struct Snapshot {
    pub objects: Vec<Object>,
    pub node_count: usize,
    /// Every object that is not a node. An index serves as a key too, and is a node's only one.
    pub indices: FxHashMap<Key, Index>,
    /// The names of the converters that succeeded somewhere.
    pub converters: FxHashSet<String>,
    /// Why a copy that is in the world must stay as it is.
    pub refusal: Option<String>,
    /// Converters that failed somewhere.
    pub failed_scopes: FxHashSet<Scope>,
    /// Components as they were declared, before another converter changed or withdrew them.
    pub unrevised: FxHashMap<Index, Binding>,
    /// Nodes that could not be read whole.
    pub incomplete: Vec<Index>,
    /// Those of them of which what was read may be wrong.
    pub unreliable: Vec<Index>,
    /// Components that make up for something which the scene lacks.
    pub fallbacks: Vec<Key>,
    /// Helper slots that are sorted before their siblings.
    pub first_helpers: Vec<Index>,
    /// Fields that users, or the world's own logic, write.
    pub states: Vec<Target>,
    /// Components that must be added in one batch with the component that they refer to last.
    pub companions: FxHashSet<Index>,
    /// Shared slots that hold a placeholder, because their material failed.
    pub placeholders: Vec<Index>,
    /// Objects that a report on the whole snapshot concerns.
    pub reported: Vec<Index>,
    /// Those that only resting nodes use.
    pub resting_assets: Vec<VideoMemory>,
}

impl Snapshot {
    /// The object that `key` names, unless it was never declared or was withdrawn.
    pub fn find(&self, key: Key) -> Option<Index> {
        if key.0 < self.objects.len() as u64 {
            return Some(key.0 as Index);
        }
        self.indices.get(&key).copied().filter(|&index| !matches!(self.objects[index].body, Body::Withdrawn))
    }

    pub fn slot(&self, index: Index) -> Option<&SlotBody> {
        if let Body::Slot(slot) = &self.objects[index].body { Some(slot) } else { None }
    }

    pub fn component(&self, index: Index) -> Option<&ComponentBody> {
        if let Body::Component(component) = &self.objects[index].body { Some(component) } else { None }
    }

    /// The slot that an object sits in.
    pub fn container(&self, index: Index) -> Option<Index> {
        match &self.objects[index].body {
            Body::Slot(slot) => slot.parent,
            Body::Component(component) => Some(component.slot),
            Body::Effect(_) | Body::Withdrawn => None,
        }
    }

    /// The node or shared slot that an object belongs to, which may be itself.
    pub fn owner(&self, index: Index) -> Index {
        if let Identity::Part { owner, .. } = self.objects[index].identity { owner } else { index }
    }

    /// Whether an object is the slot of a mesh, texture or material, or belongs to one.
    pub fn is_of_asset(&self, index: Index) -> bool {
        self.owner(index) >= self.node_count
    }

    /// The names from below the root down to a slot, or to the slot of a component.
    pub fn path(&self, index: Index) -> String {
        let start = if self.slot(index).is_some() { index } else { self.container(index).unwrap_or(self.owner(index)) };
        let chain = std::iter::successors(Some(start), |&slot| self.container(slot).filter(|&parent| parent != ROOT));
        let mut names: Vec<&str> = chain.filter_map(|slot| Some(self.slot(slot)?.name.as_str())).collect();
        names.reverse();
        names.join("/")
    }

    /// Names an object for a person: its path, and a component's type.
    pub fn describe(&self, index: Index) -> String {
        match self.component(index) {
            Some(component) => format!("{} ({})", self.path(index), short_type_name(&component.binding.type_name)),
            None => self.path(index),
        }
    }
}

/// A type's name without assembly, namespace or generic arguments.
pub(crate) fn short_type_name(wire_name: &str) -> &str {
    let open = wire_name.split('<').next().unwrap_or(wire_name);
    open.rsplit(['.', ']']).next().unwrap_or(open)
}

/// Calls `visit` with every reference in `setting`.
pub(crate) fn for_each_target<'a>(setting: &'a Setting, visit: &mut impl FnMut(&'a Target)) {
    match setting {
        Setting::Reference(Some(target)) => visit(target),
        Setting::List(elements) => elements.iter().for_each(|element| for_each_target(element, visit)),
        Setting::Object(members) | Setting::Dictionary { entries: members, .. } => {
            members.iter().for_each(|(_, member)| for_each_target(member, visit));
        }
        _ => {}
    }
}

impl ComponentBody {
    pub fn for_each_target<'a>(&'a self, mut visit: impl FnMut(&'a Target)) {
        self.binding.members.iter().for_each(|(_, setting)| for_each_target(setting, &mut visit));
    }
}

impl Snapshot {
    /// Withdraws the meshes, textures and materials that only withdrawn components asked for.
    pub(crate) fn withdraw_unused_shared(&mut self) {
        let mut uses: FxHashMap<Index, Vec<Index>> = FxHashMap::default();
        for index in 0..self.objects.len() {
            let user = if self.owner(index) < self.node_count { ROOT } else { self.owner(index) };
            let used = uses.entry(user).or_default();
            if let Some(component) = self.component(index) {
                component
                    .for_each_target(|target| used.extend(self.find(target.object).map(|found| self.owner(found))));
            }
        }
        let (mut used, mut pending) = (FxHashSet::default(), vec![ROOT]);
        while let Some(owner) = pending.pop() {
            used.insert(owner);
            pending.extend(uses.remove(&owner).unwrap_or_default());
        }
        for index in self.node_count..self.objects.len() {
            let owner = self.owner(index);
            if owner >= self.node_count && !used.contains(&owner) {
                self.objects[index].body = Body::Withdrawn;
            }
        }
    }
}
