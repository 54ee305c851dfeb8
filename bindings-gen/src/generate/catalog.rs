//! The definitions to generate from: today's schema, plus whatever the folder had that the schema has dropped.

use std::collections::{BTreeMap, BTreeSet};

use resobridge_schema::{Kind, Method, Parameter, Schema, TypeDef, TypeRef};

use super::identifiers::HARMONICS;
use crate::Error;
use crate::soundness::{arity, is_sound, parameters_fit, types_in};

/// What `Handle` is written in terms of.
const ALWAYS: [&str; 3] = ["Slot", "SyncElementList<>", "SyncDictionary<,>"];
const HOME: &str = "[FrooxEngine]FrooxEngine.";

pub struct Catalog<'a> {
    /// Everything, with an empty stand-in for each type that is mentioned but not defined.
    pub schema: Schema,
    current: &'a Schema,
    previous: Option<&'a Schema>,
}

impl<'a> Catalog<'a> {
    pub fn new(current: &'a Schema, previous: Option<&'a Schema>) -> Result<Self, Error> {
        let mut types: BTreeMap<String, TypeDef> = current.types().map(|own| (own.name.clone(), own.clone())).collect();
        for old in previous.iter().flat_map(|previous| previous.types()) {
            types.entry(old.name.clone()).and_modify(|new| keep_dropped(old, new, current)).or_insert(old.clone());
        }
        let mut stand_ins = BTreeMap::new();
        for definition in types.values() {
            check(definition)?;
            for name in mentioned_by(definition).filter(|name| !types.contains_key(*name)) {
                stand_ins.insert(name, stand_in(name));
            }
        }
        let stand_ins: Vec<_> = stand_ins.into_values().collect();
        stand_ins.iter().try_for_each(check)?;
        let schema =
            Schema::new(current.resonite_version(), current.link_version(), types.into_values().chain(stand_ins));
        Ok(Self { schema, current, previous })
    }

    /// The type that a line of the list means. One that the folder has already outranks a newer namesake.
    pub fn resolve(&self, name: &str) -> Result<&TypeDef, resobridge_schema::Error> {
        let found = self
            .schema
            .resolve(name)
            .or_else(|error| self.previous.and_then(|previous| previous.resolve(name).ok()).ok_or(error));
        self.schema.definition(&found?)
    }

    pub fn is_or_was_in(&self, definition: &TypeDef, category: &str) -> bool {
        let mut versions = self.previous_of(definition).into_iter().chain([definition]);
        versions.any(|version| version.category.eq_ignore_ascii_case(category))
    }

    /// `chosen`, all that the folder had before, and everything that those mention, sorted by name.
    pub fn closure<'s>(&'s self, chosen: Vec<&'s TypeDef>) -> Vec<&'s TypeDef> {
        let always = ALWAYS.map(|name| [HOME, name].concat());
        let mut pending: Vec<&str> = chosen.iter().map(|definition| definition.name.as_str()).collect();
        pending.extend(always.iter().map(String::as_str).chain(HARMONICS));
        pending.extend(self.previous.iter().flat_map(|previous| previous.types()).map(|old| old.name.as_str()));
        let mut found = BTreeMap::new();
        while let Some(name) = pending.pop() {
            if let Some(definition) = self.schema.get(name)
                && found.insert(name, definition).is_none()
            {
                pending.extend(mentioned_by(definition));
            }
        }
        found.into_values().collect()
    }

    /// What the folder had of this type before.
    pub fn previous_of(&self, definition: &TypeDef) -> Option<&TypeDef> {
        self.previous?.get(&definition.name)
    }

    /// The names of all members, methods and values that the folder had for this type before.
    pub fn previous_items(&self, definition: &TypeDef) -> BTreeSet<String> {
        self.previous.map(|previous| items(previous, definition)).unwrap_or_default()
    }

    pub fn is_dropped(&self, definition: &TypeDef) -> bool {
        self.current.get(&definition.name).is_none()
    }

    /// The names of the members, methods and values that a type which still exists has lost.
    pub fn dropped_items(&self, definition: &TypeDef) -> BTreeSet<String> {
        if self.previous.is_none() || self.is_dropped(definition) {
            return BTreeSet::new();
        }
        &items(&self.schema, definition) - &items(self.current, definition)
    }

    pub fn losses(&self, definition: &TypeDef) -> Vec<String> {
        let name = definition.self_type().short();
        if self.is_dropped(definition) {
            return vec![format!("the schema does not define {name}, so its binding is deprecated")];
        }
        let lost = self.dropped_items(definition).into_iter();
        lost.map(|item| format!("the schema has no {name}.{item}, so its binding is deprecated")).collect()
    }
}

/// Tells a method from its overloads, as in `Trim(float,bool)`.
pub fn signature(method: &Method) -> String {
    let types: Vec<_> = method.parameters.iter().map(|(_, parameter)| parameter.short()).collect();
    format!("{}({})", method.name, types.join(","))
}

fn items(schema: &Schema, definition: &TypeDef) -> BTreeSet<String> {
    let own_type = definition.self_type();
    let values = schema.get(&definition.name).into_iter().flat_map(|own| &own.values).map(|(name, _)| name.clone());
    let members = schema.members(&own_type);
    let members = members.iter().map(|member| member.name.clone());
    members.chain(schema.methods(&own_type).iter().map(signature)).chain(values).collect()
}

fn keep_dropped(old: &TypeDef, new: &mut TypeDef, current: &Schema) {
    let present = items(current, new);
    // What is kept speaks of the old parameters, and so needs them unchanged.
    let is_comparable = old.kind == new.kind && old.self_type() == new.self_type();
    if is_comparable {
        new.members.extend(old.members.iter().filter(|member| !present.contains(&member.name)).cloned());
        new.methods.extend(old.methods.iter().filter(|method| !present.contains(&signature(method))).cloned());
        new.values.extend(old.values.iter().filter(|(name, _)| !present.contains(name)).cloned());
    }
}

fn mentioned_by(definition: &TypeDef) -> impl Iterator<Item = &str> {
    definition.mentions().into_iter().flat_map(types_in).map(TypeRef::name)
}

fn stand_in(name: &str) -> TypeDef {
    let mut definition = TypeDef::new(name, Kind::Class);
    for index in 0..arity(name) {
        let mut parameter = Parameter::default();
        parameter.name = format!("T{index}");
        definition.parameters.push(parameter);
    }
    definition
}

/// Refuses what would give Rust that does not compile.
fn check(definition: &TypeDef) -> Result<(), Error> {
    let parameters = &definition.parameters;
    let reason = if !parameters_fit(&definition.name, parameters) {
        "its generic parameters do not match its name".to_owned()
    } else if let Some(mention) = definition.mentions().into_iter().find(|mention| !is_sound(mention, parameters)) {
        format!("{mention} has an unknown generic parameter or the wrong number of arguments")
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!("the schema's {}", definition.name.escape_debug()), reason))
}
