//! Typed references to what has been declared.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use crate::engine::{SyncDictionary, SyncElementList};
use crate::{DictionaryKey, Is};

/// Names a declared slot or component. It is not an engine ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub u64);

/// What a reference points at: a slot or component, or something inside one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Target {
    /// The slot or component.
    pub object: Key,
    /// The way from there to a member; empty for the object itself.
    pub path: Vec<Step>,
}

impl From<Key> for Target {
    fn from(object: Key) -> Self {
        Self { object, path: Vec::new() }
    }
}

/// One step into a slot, component, sync object or collection.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    /// A member by its wire name, or a dictionary's entry by its key.
    Member(Cow<'static, str>),
    /// A list's element.
    Element(usize),
}

/// A member of `Owner` whose own type is `Own`, such as [`Light::INTENSITY`](crate::engine::Light::INTENSITY).
pub struct Member<Owner, Own> {
    name: &'static str,
    types: PhantomData<fn(Owner) -> Own>,
}

impl<Owner, Own> Member<Owner, Own> {
    /// Claims, unchecked, that `Owner` has such a member.
    pub const fn new(name: &'static str) -> Self {
        Self { name, types: PhantomData }
    }

    /// Its name on the wire.
    pub const fn name(self) -> &'static str {
        self.name
    }
}

impl<Owner, Own> Clone for Member<Owner, Own> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Owner, Own> Copy for Member<Owner, Own> {}

impl<Owner, Own> fmt::Debug for Member<Owner, Own> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl<Owner, Own> From<Member<Owner, Own>> for Cow<'static, str> {
    fn from(member: Member<Owner, Own>) -> Self {
        member.name.into()
    }
}

/// Refers to a slot, component or member of the engine type `T`. Plain `Handle` has no known type.
pub struct Handle<T = ()> {
    target: Target,
    of: PhantomData<fn() -> T>,
}

impl<T> Handle<T> {
    /// Claims, unchecked, that `target` is a `T`.
    pub fn new(target: Target) -> Self {
        Self { target, of: PhantomData }
    }

    /// What it points at.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// What it points at.
    pub fn into_target(self) -> Target {
        self.target
    }

    /// The same thing as a base class or interface, so that handles of different types can share a list.
    pub fn upcast<Wider>(&self) -> Handle<Wider>
    where
        T: Is<Wider>,
    {
        self.cast_unchecked()
    }

    /// The same thing as any other type. If that is wrong, the engine refuses or clears references to it.
    pub fn cast_unchecked<Other>(&self) -> Handle<Other> {
        Handle::new(self.target.clone())
    }

    /// One of its members, as in `light.member(Light::INTENSITY)`.
    pub fn member<Owner, Own>(&self, member: Member<Owner, Own>) -> Handle<Own>
    where
        T: Is<Owner>,
    {
        self.step(Step::Member(member.into()))
    }

    /// One of its members by wire name, unchecked.
    pub fn member_named(&self, name: impl Into<Cow<'static, str>>) -> Handle {
        self.step(Step::Member(name.into()))
    }

    /// An element of this list.
    pub fn element<Element>(&self, index: usize) -> Handle<Element>
    where
        T: Is<SyncElementList<Element>>,
    {
        self.step(Step::Element(index))
    }

    /// An element of what must be a list, unchecked.
    pub fn element_unchecked(&self, index: usize) -> Handle {
        self.step(Step::Element(index))
    }

    /// An entry of this dictionary.
    pub fn entry<K: DictionaryKey, Entry>(&self, key: K) -> Handle<Entry>
    where
        T: Is<SyncDictionary<K, Entry>>,
    {
        self.step(Step::Member(key.into_key()))
    }

    fn step<Inner>(&self, step: Step) -> Handle<Inner> {
        let mut inner = self.cast_unchecked();
        inner.target.path.push(step);
        inner
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        self.cast_unchecked()
    }
}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Handle").field(&self.target).finish()
    }
}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.target == other.target
    }
}

impl<T> Eq for Handle<T> {}

impl<T> Hash for Handle<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.target.hash(state);
    }
}

/// No target, or no text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Null;

/// What a reference to `Wanted` can be set to: a fitting [`Handle`], an `Option` of one, or [`Null`].
#[diagnostic::on_unimplemented(message = "`{Self}` is not a handle to `{Wanted}`")]
pub trait Refers<Wanted> {
    /// What it points at, if anything.
    fn to_target(&self) -> Option<Target>;
}

impl<Wanted, T: Is<Wanted>> Refers<Wanted> for Handle<T> {
    fn to_target(&self) -> Option<Target> {
        Some(self.target.clone())
    }
}

impl<Wanted, R: Refers<Wanted>> Refers<Wanted> for &R {
    fn to_target(&self) -> Option<Target> {
        R::to_target(self)
    }
}

impl<Wanted, R: Refers<Wanted>> Refers<Wanted> for Option<R> {
    fn to_target(&self) -> Option<Target> {
        self.as_ref().and_then(R::to_target)
    }
}

impl<Wanted> Refers<Wanted> for Null {
    fn to_target(&self) -> Option<Target> {
        None
    }
}
