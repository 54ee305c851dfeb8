//! Finding and changing what other converters have declared.

use std::borrow::Cow;

use resobridge_bindings::{Key, Setting, Target};
use resobridge_scene::NodeId;
use rustc_hash::FxHashMap;

use super::builder::part_key;
use super::{Context, Declared};
use crate::snapshot::{Body, Identity, Index};

/// Each node's parts in the order of their declaration. It is only built for scenes that ask.
#[derive(Default)]
pub(super) struct PartsByOwner {
    keys: FxHashMap<Index, Vec<Key>>,
    /// How many of the snapshot's objects have been looked at.
    seen: usize,
    pub has_withdrawn: bool,
}

/// Changing others' work. See [`Stage::Last`](super::Stage::Last).
impl Context<'_> {
    /// The components that all converters have declared for `node` so far, on its slot or on helper slots, in order.
    pub fn declared_on(&mut self, node: NodeId) -> Vec<Declared<'_>> {
        let (snapshot, parts) = (&self.builder.snapshot, &mut self.builder.parts);
        for object in &snapshot.objects[parts.seen..] {
            if let Identity::Part { owner, local, .. } = object.identity
                && owner < snapshot.node_count
            {
                parts.keys.entry(owner).or_default().push(part_key(Key(owner as u64), local));
            }
        }
        parts.seen = snapshot.objects.len();
        let keys = self.builder.parts.keys.get(&node.index()).into_iter().flatten();
        keys.filter_map(|key| self.declared_at(*key)).collect()
    }

    /// The declared component that `target` is, or is inside.
    pub fn declared_as(&self, target: &Target) -> Option<Declared<'_>> {
        self.declared_at(target.object)
    }

    /// Sets a member of a declared component, unchecked.
    pub fn amend(&mut self, component: &Target, member: impl Into<Cow<'static, str>>, setting: Setting) {
        let snapshot = &mut self.builder.snapshot;
        if let Some(Body::Component(body)) =
            snapshot.find(component.object).map(|index| &mut snapshot.objects[index].body)
        {
            body.binding.insert(member, setting);
        }
    }

    /// Takes a declared component back. References to it become null, and assets that only it used go too.
    pub fn withdraw(&mut self, component: &Target) {
        let snapshot = &mut self.builder.snapshot;
        if let Some(index) = snapshot.find(component.object).filter(|&index| snapshot.component(index).is_some()) {
            snapshot.objects[index].body = Body::Withdrawn;
            self.builder.parts.has_withdrawn = true;
        }
    }
}
