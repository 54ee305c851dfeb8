//! How types are spelt inside the code for one definition.

use std::collections::BTreeMap;

use resobridge_schema::{Kind, TypeDef, TypeRef};

use crate::generate::catalog::Catalog;
use crate::generate::identifiers::{hand_written, is_parameter_name};

pub struct Scope<'a> {
    pub catalog: &'a Catalog<'a>,
    pub paths: &'a BTreeMap<String, String>,
    pub definition: &'a TypeDef,
    /// The definition's Rust name, without its module.
    pub name: &'a str,
    /// Whether the code is in a public module, whose own names may hide the plain ones.
    pub is_nested: bool,
}

impl Scope<'_> {
    pub fn is_buildable(&self) -> bool {
        is_buildable(self.definition)
    }

    pub fn kind_of(&self, type_ref: &TypeRef) -> Option<Kind> {
        self.definition_of(type_ref).map(|definition| definition.kind)
    }

    pub fn definition_of(&self, type_ref: &TypeRef) -> Option<&TypeDef> {
        self.catalog.schema.get(type_ref.name()).filter(|_| !type_ref.is_parameter())
    }

    /// The arguments that the Rust type has. An enum inside a generic type is the same for every instance.
    pub fn arguments<'t>(&self, type_ref: &'t TypeRef) -> &'t [TypeRef] {
        if self.kind_of(type_ref) == Some(Kind::Enum) { &[] } else { type_ref.arguments() }
    }

    pub fn rust(&self, type_ref: &TypeRef) -> String {
        if type_ref.is_parameter() {
            return self.parameter(type_ref.name());
        }
        let arguments: Vec<_> = self.arguments(type_ref).iter().map(|argument| self.rust(argument)).collect();
        self.path(type_ref.name()) + &angled(&arguments)
    }

    pub fn path(&self, name: &str) -> String {
        match self.paths.get(name) {
            Some(path) if self.is_nested => format!("super::{path}"),
            Some(path) => path.clone(),
            None => hand_written(name).unwrap_or("()").to_owned(),
        }
    }

    /// The engine's own names for parameters are kept if all are like `T`, which no type is called.
    pub fn parameter(&self, name: &str) -> String {
        let parameters = &self.definition.parameters;
        if parameters.iter().all(|parameter| is_parameter_name(&parameter.name)) {
            return name.to_owned();
        }
        format!("T{}", parameters.iter().position(|parameter| parameter.name == name).unwrap_or_default())
    }

    pub fn parameters(&self) -> Vec<String> {
        self.arguments(&self.definition.self_type()).iter().map(|own| self.parameter(own.name())).collect()
    }

    /// The name with its parameters, such as `ValueCopy<T>`.
    pub fn head(&self) -> String {
        format!("{}{}", self.name, angled(&self.parameters()))
    }
}

pub fn is_buildable(definition: &TypeDef) -> bool {
    matches!(definition.kind, Kind::Component | Kind::SyncObject) && !definition.is_abstract
}

fn angled(arguments: &[String]) -> String {
    if arguments.is_empty() { String::new() } else { format!("<{}>", arguments.join(", ")) }
}
