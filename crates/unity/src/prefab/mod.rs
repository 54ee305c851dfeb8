//! Prefab expansion: a file and the prefabs and models that it instances become one list of objects.
//!
//! Each use of a file is a scope with its own table of IDs. Fields are shared between uses and references are never
//! rewritten: a reference knows the file that it was written in, and is looked up in the nearest scope of that file.

mod expand;
mod measure;
mod outline;
mod overrides;
mod placeholder;
mod refresh;
mod sources;
mod stock;

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use smol_str::{SmolStr, ToSmolStr};

use crate::format::{FileKey, Reference, Target, Value};
pub(crate) use expand::{add_below, expand, expand_from};
pub(crate) use outline::Outline;
pub(crate) use refresh::refresh;
pub(crate) use sources::Sources;

/// An index into [`Expanded::objects`].
pub(crate) type ObjectId = usize;

#[derive(Debug)]
pub(crate) struct Object {
    pub class: SmolStr,
    pub fields: Value,
    pub removed: bool,
    /// It stands in for a prefab that cannot be read, or comes first in a damaged one.
    pub incomplete: bool,
    /// It stands in for a prefab that cannot be read, or comes first in one that is cut short.
    pub unreliable: bool,
    /// For a transform added to an instance: its place in the list of additions, and the sibling index it asks for.
    pub addition: Option<(usize, Option<usize>)>,
    id: i64,
    scope: usize,
    /// The outermost instance that it is the root of.
    root_of: Option<usize>,
}

impl Object {
    pub fn is_transform(&self) -> bool {
        matches!(self.class.as_str(), "Transform" | "RectTransform")
    }
}

#[derive(Debug)]
struct Scope {
    file: FileKey,
    parent: Option<usize>,
    /// The IDs of the instances that lead here, joined by slashes.
    path: String,
    ids: HashMap<i64, ObjectId>,
    /// The IDs of objects that an instance's prefab no longer has. Its root stands in for them as a parent.
    gone: HashSet<i64>,
    /// Something in it could not be read, so an ID that matches nothing is no news.
    has_gaps: bool,
}

/// What one instance has expanded to.
#[derive(Clone, Debug)]
struct Span {
    /// The instance's place in its file.
    document: usize,
    objects: Range<ObjectId>,
    scopes: Range<usize>,
    root: ObjectId,
    /// Whether there was nothing to report.
    is_quiet: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Expanded {
    pub objects: Vec<Object>,
    /// Part of the outermost file could not be read.
    pub damaged: bool,
    pub is_cut_short: bool,
    scopes: Vec<Scope>,
    /// The scopes of the outermost file's instances, by their IDs.
    instances: HashMap<i64, usize>,
    /// Those of the outermost file's instances.
    spans: Vec<Span>,
}

impl Expanded {
    /// The object that a field of `holder` points to, if that is part of the expansion.
    pub fn follow(&self, holder: ObjectId, field: &Value) -> Option<ObjectId> {
        self.resolve(holder, field.reference()?)
    }

    /// Likewise for a place in the hierarchy, where what was added to an object that is gone stays with the instance.
    pub fn follow_relative(&self, holder: ObjectId, field: &Value) -> Option<ObjectId> {
        let reference = field.reference()?;
        self.scope_of(holder, reference)?.ids.get(&reference.id).copied()
    }

    pub fn resolve(&self, holder: ObjectId, reference: Reference) -> Option<ObjectId> {
        let scope = self.scope_of(holder, reference).filter(|scope| !scope.gone.contains(&reference.id))?;
        scope.ids.get(&reference.id).copied()
    }

    fn scope_of(&self, holder: ObjectId, reference: Reference) -> Option<&Scope> {
        let Target::Local(file) = reference.target else { return None };
        let mut scopes = std::iter::successors(Some(self.objects[holder].scope), |&scope| self.scopes[scope].parent);
        scopes.find_map(|scope| Some(&self.scopes[scope]).filter(|scope| scope.file == file))
    }

    /// The GameObject that a component is on. A GameObject is its own.
    pub fn owner(&self, object: ObjectId) -> Option<ObjectId> {
        let owner = self.follow(object, &self.objects[object].fields["m_GameObject"]).unwrap_or(object);
        (self.objects[owner].class == "GameObject").then_some(owner)
    }

    /// Unique in the scene, and kept by Unity through edits. An instance's root goes by the instance alone, so that
    /// it is the same whether or not its prefab can be read.
    pub fn stable_id(&self, object: ObjectId) -> String {
        let object = &self.objects[object];
        match (object.root_of, self.scopes[object.scope].path.as_str()) {
            (Some(scope), _) => self.scopes[scope].path.clone(),
            (None, "") => object.id.to_string(),
            (None, path) => [path, "/", &object.id.to_smolstr()].concat(),
        }
    }

    /// The object with this ID in an instance of the outermost file, or for instance 0 in that file itself.
    pub fn in_instance(&self, instance: i64, id: i64) -> Option<ObjectId> {
        let scope = if instance == 0 { 0 } else { *self.instances.get(&instance)? };
        let ids = &self.scopes.get(scope)?.ids;
        ids.get(&id).or_else(|| ids.get(&(id & i64::MAX))).copied()
    }

    /// The objects that are written in the outermost file itself.
    pub fn outermost(&self) -> Range<ObjectId> {
        0..self.objects.partition_point(|object| object.scope == 0)
    }
}
