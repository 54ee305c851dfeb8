//! Enums and flags.

use std::collections::BTreeMap;

use super::attributes;
use super::scope::Scope;
use crate::generate::identifiers::{camel_case, literal, snake_case};
use crate::generate::lock::Lock;
use crate::generate::names::{Item, name_items};

pub fn render(scope: &Scope, lock: &mut Lock) -> String {
    let definition = scope.definition;
    let item = |(name, _): &(String, i64)| {
        let wanted = if definition.is_flags { snake_case(name).to_uppercase() } else { camel_case(name) };
        Item { key: name.clone(), fallback: format!("{wanted}2"), wanted }
    };
    let items: Vec<_> = definition.values.iter().map(item).collect();
    let names = name_items(&definition.name, &items, lock);

    let (mut values, mut aliases) = (String::new(), String::new());
    let mut first_names = BTreeMap::new();
    for ((wire, number), name) in definition.values.iter().zip(&names) {
        let label = literal(wire);
        let first = *first_names.entry(number).or_insert(name);
        if first == name || definition.is_flags {
            values += &format!("    {label} => {name} = {number};\n");
        } else {
            aliases += &format!("    alias {label} => {name} = {first};\n");
        }
    }
    let macro_name = if definition.is_flags { "flags" } else { "enumeration" };
    let wire =
        if definition.parameters.is_empty() { format!(" = {}", literal(&definition.name)) } else { String::new() };
    format!("{macro_name}! {{\n{}    {}{wire}:\n{values}{aliases}}}\n", attributes(scope), scope.name)
}
