//! What a type inherits, and what it can stand in for.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::{Error, Hint, Kind, Member, Method, Parameter, Schema, TypeDef, TypeRef};

// A schema file is input, and may inherit in circles or grow its arguments without end. No engine type comes near
// these limits.
const MAX_SUPERTYPES: usize = 512;
const MAX_SUPERTYPE_SIZE: usize = 256;
const MAX_VARIANCE_DEPTH: usize = 4;

impl Schema {
    /// The type itself, then all its bases and interfaces, with generic arguments filled in.
    pub fn supertypes(&self, type_ref: &TypeRef) -> Arc<[TypeRef]> {
        self.supertypes.get(type_ref, || self.ancestors(type_ref, |own| own.base.iter().chain(&own.interfaces)))
    }

    /// The members of a component, sync object or slot, inherited ones first, with generic arguments filled in.
    /// Any other type has none.
    pub fn members(&self, type_ref: &TypeRef) -> Arc<[Member]> {
        self.members.get(type_ref, || {
            let mut members: Vec<Member> = Vec::new();
            for (level, definition) in self.lineage(type_ref) {
                for member in &definition.members {
                    let shape = member.shape.map_types(&|part| filled(part, definition, &level));
                    match members.iter_mut().find(|inherited| inherited.name == member.name) {
                        Some(inherited) => inherited.shape = shape,
                        None => members.push(Member::new(&member.name, shape)),
                    }
                }
            }
            members
        })
    }

    /// One of [`members`](Self::members), or an error that names the nearest.
    pub fn member(&self, type_ref: &TypeRef, name: &str) -> Result<Member, Error> {
        let members = self.members(type_ref);
        members.iter().find(|member| member.name == name).cloned().ok_or_else(|| Error::UnknownMember {
            owner: type_ref.short(),
            name: name.to_owned(),
            hint: crate::nearest(name, members.iter().map(|member| member.name.as_str())),
        })
    }

    /// The callable methods, inherited ones first, with generic arguments filled in.
    pub fn methods(&self, type_ref: &TypeRef) -> Vec<Method> {
        let mut methods = Vec::new();
        for (level, definition) in self.lineage(type_ref) {
            methods
                .extend(definition.methods.iter().map(|own| own.map_types(&|part| filled(part, definition, &level))));
        }
        methods
    }

    /// Whether something of type `from` can be the target of a reference to `to`. For a member, `from` is its
    /// [own type](crate::Shape::own_type).
    pub fn is_assignable(&self, from: &TypeRef, to: &TypeRef) -> bool {
        self.converts(from, to, MAX_VARIANCE_DEPTH)
    }

    /// Checks that the type exists, and that every generic argument is given and meets its constraints.
    #[doc(hidden)]
    pub fn check_concrete(&self, type_ref: &TypeRef) -> Result<(), Error> {
        let definition = self.definition(type_ref)?;
        let (expected, given) = (definition.parameters.len(), type_ref.arguments().len());
        if expected != given {
            return Err(Error::Arity { name: definition.self_type().short(), expected, given });
        }
        for (parameter, argument) in definition.parameters.iter().zip(type_ref.arguments()) {
            self.check_concrete(argument)?;
            let bounds = parameter.bounds.iter().map(|bound| filled(bound, definition, type_ref));
            let mut unmet = unmet_keywords(parameter, argument, self.definition(argument)?);
            unmet.extend(bounds.filter(|bound| !self.is_assignable(argument, bound)).map(|bound| bound.short()));
            if !unmet.is_empty() {
                return Err(Error::Constraint {
                    name: type_ref.short(),
                    parameter: parameter.name.clone(),
                    requirement: unmet.join(" and "),
                    argument: argument.short(),
                });
            }
        }
        Ok(())
    }

    /// Checks that a component of this type can be attached to a slot.
    #[doc(hidden)]
    pub fn check_component(&self, type_ref: &TypeRef) -> Result<(), Error> {
        match self.definition(type_ref)? {
            definition if definition.kind != Kind::Component => Err(Error::NotComponent { name: type_ref.short() }),
            definition if definition.is_abstract => Err(Error::Abstract { name: type_ref.short() }),
            _ => self.check_concrete(type_ref),
        }
    }

    /// The number for an enum value in its wire spelling: one name, or for flags several joined by `", "`.
    pub fn enum_value(&self, type_ref: &TypeRef, value: &str) -> Result<i64, Error> {
        let definition = self.definition(type_ref)?;
        if definition.kind != Kind::Enum {
            return Err(Error::NotEnum { name: type_ref.short() });
        }
        let names = || definition.values.iter().map(|(name, _)| name.as_str());
        let parts = if definition.is_flags { value.split(", ").collect() } else { vec![value] };
        parts.into_iter().try_fold(0, |combined, part| match definition.values.iter().find(|(name, _)| name == part) {
            Some((_, number)) => Ok(combined | number),
            None => Err(Error::UnknownValue {
                name: type_ref.short(),
                value: part.to_owned(),
                hint: Hint::nearest_or_all(part, names().collect()),
            }),
        })
    }

    fn converts(&self, from: &TypeRef, to: &TypeRef, depth: usize) -> bool {
        if from == to || from.is_parameter() || to.is_parameter() {
            return from == to;
        }
        to.name() == "object" || self.supertypes(from).iter().any(|have| have == to || self.widens(have, to, depth))
    }

    /// As in .NET, covariance converts reference types only.
    fn widens(&self, have: &TypeRef, want: &TypeRef, depth: usize) -> bool {
        let comparable = depth > 0 && have.name() == want.name() && have.arguments().len() == want.arguments().len();
        let Some(definition) = comparable.then(|| self.get(have.name())).flatten() else { return false };
        have.arguments().iter().zip(want.arguments()).enumerate().all(|(index, (narrow, wide))| {
            narrow == wide
                || definition.parameters.get(index).is_some_and(|parameter| parameter.is_covariant)
                    && self.get(narrow.name()).is_some_and(|argument| !argument.is_value_type())
                    && self.converts(narrow, wide, depth - 1)
        })
    }

    /// The chain of base classes, from its root down to the type itself.
    fn lineage(&self, type_ref: &TypeRef) -> impl Iterator<Item = (TypeRef, &TypeDef)> {
        let chain = self.ancestors(type_ref, |own| own.base.iter());
        chain.into_iter().rev().filter_map(|level| self.get(level.name()).map(|definition| (level, definition)))
    }

    fn ancestors<'a, I>(&'a self, type_ref: &TypeRef, parents: impl Fn(&'a TypeDef) -> I) -> Vec<TypeRef>
    where
        I: Iterator<Item = &'a TypeRef>,
    {
        let mut found = vec![type_ref.clone()];
        for index in 0..MAX_SUPERTYPES {
            let Some(level) = found.get(index).cloned() else { break };
            let Some(definition) = self.get(level.name()).filter(|_| !level.is_parameter()) else { continue };
            for parent in parents(definition).map(|parent| filled(parent, definition, &level)) {
                if parent.size() <= MAX_SUPERTYPE_SIZE && !found.contains(&parent) {
                    found.push(parent);
                }
            }
        }
        found
    }
}

/// `part` of `definition`, as it reads in `instance`.
fn filled(part: &TypeRef, definition: &TypeDef, instance: &TypeRef) -> TypeRef {
    part.substitute(&|name| instance.arguments().get(definition.parameters.iter().position(|own| own.name == name)?))
}

fn unmet_keywords(parameter: &Parameter, argument: &TypeRef, actual: &TypeDef) -> Vec<String> {
    let is_plain_struct = actual.is_value_type() && argument.nullable_of().is_none();
    let keywords = [
        ("a class", parameter.needs_class && actual.is_value_type()),
        ("a value type", parameter.needs_struct && !is_plain_struct),
        ("an enum", parameter.needs_enum && actual.kind != Kind::Enum),
    ];
    keywords.into_iter().filter(|(_, unmet)| *unmet).map(|(words, _)| words.to_owned()).collect()
}

/// Remembers one answer for each type, since a scene asks about the same few types thousands of times.
pub(crate) struct Memo<T>(Mutex<HashMap<TypeRef, Arc<[T]>>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Memo<T> {
    fn get(&self, key: &TypeRef, compute: impl FnOnce() -> Vec<T>) -> Arc<[T]> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(answer) = known.get(key) {
            return answer.clone();
        }
        known.entry(key.clone()).or_insert(compute().into()).clone()
    }
}
