//! The definitions to generate from: the schema's, and stand-ins for those that it only mentions.

use std::collections::BTreeMap;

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
    given: &'a Schema,
}

impl<'a> Catalog<'a> {
    pub fn new(given: &'a Schema) -> Result<Self, Error> {
        let mut stand_ins = BTreeMap::new();
        for definition in given.types() {
            check(definition)?;
            for name in mentioned_by(definition).filter(|name| given.get(name).is_none()) {
                stand_ins.insert(name, stand_in(name));
            }
        }
        let stand_ins: Vec<_> = stand_ins.into_values().collect();
        stand_ins.iter().try_for_each(check)?;
        let types = given.types().cloned().chain(stand_ins);
        Ok(Self { schema: Schema::new(given.resonite_version(), given.link_version(), types), given })
    }

    /// `chosen` and everything that those mention, sorted by name.
    pub fn closure<'s>(&'s self, chosen: Vec<&'s TypeDef>) -> Vec<&'s TypeDef> {
        let always = ALWAYS.map(|name| [HOME, name].concat());
        let mut pending: Vec<&str> = chosen.iter().map(|definition| definition.name.as_str()).collect();
        pending.extend(always.iter().map(String::as_str).chain(HARMONICS));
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

    pub fn is_stand_in(&self, definition: &TypeDef) -> bool {
        self.given.get(&definition.name).is_none()
    }
}

/// Tells a method from its overloads, as in `Trim(float,bool)`.
pub fn signature(method: &Method) -> String {
    let types: Vec<_> = method.parameters.iter().map(|(_, parameter)| parameter.short()).collect();
    format!("{}({})", method.name, types.join(","))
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
