//! Finding and changing what other converters have declared.
//!
//! Changes take effect once every converter has run, so that what each one sees does not depend on their order.

use std::borrow::Cow;
use std::sync::Arc;

use resobridge_bindings::{Binding, Key, Setting, Step, Target};
use resobridge_scene::NodeId;
use rustc_hash::FxHashMap;

use super::builder::part_key;
use super::{Context, Declared};
use crate::snapshot::{Body, Identity, Index, Snapshot};

#[derive(Default)]
pub(super) struct Revisions {
    /// Each node's parts in the order of their declaration. It is only built for scenes that ask.
    parts: FxHashMap<Index, Vec<Key>>,
    /// How many of the snapshot's objects `parts` covers.
    seen: usize,
    settings: Vec<(Key, Cow<'static, str>, Setting)>,
    withdrawals: Vec<Key>,
}

impl Revisions {
    pub fn checkpoint(&self) -> (usize, usize) {
        (self.settings.len(), self.withdrawals.len())
    }

    pub fn roll_back(&mut self, (settings, withdrawals): (usize, usize)) {
        self.settings.truncate(settings);
        self.withdrawals.truncate(withdrawals);
    }

    pub fn apply_to(self, snapshot: &mut Snapshot) {
        let changes = self.settings.into_iter().map(|(key, member, setting)| (key, Some((member, setting))));
        for (key, change) in changes.chain(self.withdrawals.iter().map(|key| (*key, None))) {
            let Some(index) = snapshot.find(key) else { continue };
            let body = &mut snapshot.objects[index].body;
            let Body::Component(component) = body else { continue };
            snapshot.unrevised.entry(index).or_insert_with(|| Binding::clone(&component.binding));
            match change {
                Some((member, setting)) => Arc::make_mut(&mut component.binding).insert(member, setting),
                None => *body = Body::Withdrawn,
            }
        }
        if !self.withdrawals.is_empty() {
            snapshot.withdraw_unused_shared();
        }
    }
}

/// Changing others' work. See [`Stage::Last`](super::Stage::Last). While a converter fails, its changes lapse.
impl Context<'_> {
    /// The components that all converters have declared for `node` so far, on its slot or on helper slots, in order.
    pub fn declared_on(&mut self, node: NodeId) -> Vec<Declared<'_>> {
        let place = self.visit(node);
        let (snapshot, revisions) = (&self.builder.snapshot, &mut self.builder.revisions);
        for object in &snapshot.objects[revisions.seen..] {
            if let Identity::Part { owner, local, .. } = object.identity
                && owner < snapshot.node_count
            {
                revisions.parts.entry(owner).or_default().push(part_key(Key(owner as u64), local));
            }
        }
        revisions.seen = snapshot.objects.len();
        let keys = self.builder.revisions.parts.get(&place).into_iter().flatten();
        keys.filter_map(|key| self.declared_at(*key)).collect()
    }

    /// The declared component that `target` is, or is inside.
    pub fn declared_as(&self, target: &Target) -> Option<Declared<'_>> {
        self.reach(target.object);
        self.declared_at(target.object)
    }

    /// What a member of a declared component, or a part of one, is set to. Changes that were asked for so far count.
    pub fn setting_of(&self, member: &Target) -> Option<&Setting> {
        let [Step::Member(first), rest @ ..] = member.path.as_slice() else { return None };
        let mut amended = self.builder.revisions.settings.iter().rev();
        let amended = amended.find(|(key, name, _)| *key == member.object && name == first).map(|(.., own)| own);
        let top = amended.or(self.declared_as(member)?.binding().get(first))?;
        rest.iter().try_fold(top, |setting, step| match (setting, step) {
            (Setting::List(elements), Step::Element(index)) => elements.get(*index),
            (Setting::Object(parts) | Setting::Dictionary { entries: parts, .. }, Step::Member(name)) => {
                parts.iter().find(|(key, _)| key == name).map(|(_, part)| part)
            }
            _ => None,
        })
    }

    /// Sets a member of a declared component, unchecked, once every converter has run.
    pub fn amend(&mut self, component: &Target, member: impl Into<Cow<'static, str>>, setting: Setting) {
        self.reach(component.object);
        self.builder.revisions.settings.push((component.object, member.into(), setting));
    }

    /// Takes a declared component back, once every converter has run. Assets that only it used go too.
    pub fn withdraw(&mut self, component: &Target) {
        self.reach(component.object);
        self.builder.revisions.withdrawals.push(component.object);
    }

    /// Says that a component is only there because the scene lacks something, as an automatic collider is. It is not
    /// added while a part that the world has cannot be read, since that part may have what is lacking.
    pub fn mark_as_fallback(&mut self, component: &Target) {
        self.builder.snapshot.fallbacks.push(component.object);
    }
}

/// For a converter that is about to fail, and whose earlier work went beyond what it declared.
impl Context<'_> {
    /// Keeps all that the world has for this node, whichever converter made it.
    pub fn keep_node(&mut self) {
        self.inputs.reads.reach_out();
        self.builder.snapshot.incomplete.push(self.inputs.selection.place_of(self.node));
    }

    /// If the world has the scene already, fails the sync with this message before anything is sent.
    pub fn refuse_update(&mut self, cause: impl ToString) {
        self.inputs.reads.reach_out();
        self.builder.snapshot.refusal.get_or_insert_with(|| cause.to_string());
    }
}
