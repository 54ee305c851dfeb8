//! Things that happen once: a method call, and a follow-up that adjusts what the engine made.

use std::collections::{BTreeSet, HashMap};

use resobridge_bindings::engine::Slot;
use resobridge_bindings::{Binding, Component, Handle, Key, MethodCall, Target};
use resobridge_link::Members;
use resobridge_scene::Diagnostic;

use super::builder::handle;

type FollowUpFn = Box<dyn Fn(&mut FollowUp) + Send + Sync>;

/// A method call that is made at most once for each copy of the scene.
pub struct Effect {
    pub(crate) call: MethodCall,
    pub(crate) scaffolding: Vec<(Handle<Slot>, Binding)>,
    pub(crate) remedy: Option<String>,
    pub(crate) follow_up: Option<FollowUpFn>,
    pub(crate) set_up: Option<SetUpTerms>,
}

pub(crate) struct SetUpTerms {
    pub slot: Key,
    pub last_type: String,
    /// The slots whose poses the call goes by.
    pub grounds: Vec<Key>,
    pub settings: Vec<f32>,
}

impl Effect {
    /// Makes this call.
    pub fn call(call: impl Into<MethodCall>) -> Self {
        Self { call: call.into(), scaffolding: Vec::new(), remedy: None, follow_up: None, set_up: None }
    }

    /// Adds a component right before the call, for the engine to use up. It is not tracked, and refers to nothing.
    #[must_use]
    pub fn after_adding(mut self, slot: &Handle<Slot>, component: impl Into<Binding>) -> Self {
        self.scaffolding.push((slot.clone(), component.into()));
        self
    }

    /// Makes it a set-up: a call that adds to `slot` and what is below it, and that may go on after its reply until
    /// `slot` has a `Last`. What it adds is removed again on unloading.
    ///
    /// It is made anew when one of `grounds` is replaced or moves in relation to `slot`, or when `settings` change.
    #[must_use]
    pub fn setting_up<Last: Component>(
        mut self,
        slot: &Handle<Slot>,
        grounds: impl IntoIterator<Item = Handle<Slot>>,
        settings: &[f32],
    ) -> Self {
        let grounds = grounds.into_iter().map(|slot| slot.target().object).collect();
        let (slot, last_type) = (slot.target().object, Last::type_name().into());
        self.set_up = Some(SetUpTerms { slot, last_type, grounds, settings: settings.to_vec() });
        self
    }

    /// What to tell the user if the engine refuses the call.
    #[must_use]
    pub fn if_refused(mut self, remedy: impl Into<String>) -> Self {
        self.remedy = Some(remedy.into());
        self
    }

    /// Runs after the call. If a sync is cut off it runs again, so it should look at what exists before adding to it.
    #[must_use]
    pub fn then(mut self, follow_up: impl Fn(&mut FollowUp) + Send + Sync + 'static) -> Self {
        self.follow_up = Some(Box::new(follow_up));
        self
    }
}

/// A component in the scene's subtree that no converter declared, such as one that the engine added.
#[derive(Debug)]
#[non_exhaustive]
pub struct Found<T> {
    /// Refers to it.
    pub handle: Handle<T>,
    /// Refers to its slot.
    pub slot: Handle<Slot>,
    /// Its members as they are now.
    pub members: Members,
}

pub(crate) struct ForeignComponent {
    pub key: Key,
    pub slot: Key,
    pub type_name: String,
    pub members: Members,
}

pub(crate) enum Amendment {
    Set { component: Key, binding: Binding },
    Add { key: Key, slot: Key, binding: Binding },
}

/// What a call left behind, and the changes to make to it. They are made in order, and belong to the user afterwards.
#[derive(Default)]
pub struct FollowUp {
    pub(crate) foreign: Vec<ForeignComponent>,
    /// Each slot's parent.
    pub(crate) parents: HashMap<Key, Key>,
    pub(crate) amendments: Vec<Amendment>,
    pub(crate) relinked: BTreeSet<Target>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    issued_keys: u64,
}

impl FollowUp {
    /// Every `T` on or below `slot` that no converter declared.
    pub fn find<T: Component>(&self, slot: &Handle<Slot>) -> Vec<Found<T>> {
        let line = |from: Key| std::iter::successors(Some(from), |key| self.parents.get(key).copied());
        let matching = self.foreign.iter().filter(|component| component.type_name == T::type_name());
        let matching = matching.filter(|component| line(component.slot).any(|key| key == slot.target().object));
        matching
            .map(|found| Found { handle: handle(found.key), slot: handle(found.slot), members: found.members.clone() })
            .collect()
    }

    /// Writes the members that `changes` sets.
    pub fn set<T: Into<Binding>>(&mut self, component: &Handle<T>, changes: T) {
        self.amendments.push(Amendment::Set { component: component.target().object, binding: changes.into() });
    }

    /// Adds a component.
    pub fn add<T: Into<Binding>>(&mut self, slot: &Handle<Slot>, component: T) -> Handle<T> {
        let key = self.issue_key();
        self.amendments.push(Amendment::Add { key, slot: slot.target().object, binding: component.into() });
        handle(key)
    }

    /// After all other changes, gives a field back to the declared component that drives it, in case the engine took it.
    pub fn relink(&mut self, field: &Target) {
        self.relinked.insert(field.clone());
    }

    /// Tells the user something.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// A key that no snapshot uses.
    pub(crate) fn issue_key(&mut self) -> Key {
        self.issued_keys += 1;
        Key((1 << 62) + self.issued_keys)
    }
}
