//! Definitions as Rust source. The output is calls of the bindings crate's macros, which rustfmt leaves alone.

mod enums;
mod members;
mod scope;
mod supertypes;

use std::collections::{BTreeMap, BTreeSet};

use resobridge_schema::{Kind, TypeDef};

use self::scope::Scope;
use super::catalog::Catalog;
use super::folder::NOTICE;
use super::identifiers::{code_span, hand_written, literal, snake_case};
use super::lock::Lock;

const ALLOWED_LINTS: [&str; 10] = [
    "dead_code",
    "non_camel_case_types",
    "non_upper_case_globals",
    "unused_imports",
    "clippy::enum_variant_names",
    "clippy::should_implement_trait",
    "clippy::too_many_arguments",
    "clippy::type_complexity",
    "clippy::upper_case_acronyms",
    "clippy::wrong_self_convention",
];

/// The module's Rust files, by name.
pub fn files(types: &[&TypeDef], catalog: &Catalog, base: &Lock, lock: &mut Lock) -> BTreeMap<String, String> {
    let paths: BTreeMap<String, String> = base.types.clone().into_iter().chain(lock.types.clone()).collect();
    let mut modules: BTreeMap<String, Module> = BTreeMap::new();
    for definition in types {
        let path = paths.get(&definition.name).map_or("", String::as_str);
        let (public_module, name) = path.split_once("::").map_or((None, path), |(module, name)| (Some(module), name));
        let scope = Scope { catalog, paths: &paths, definition, name, is_nested: public_module.is_some() };
        let source = match hand_written(&definition.name) {
            Some(_) => supertypes::render(&scope),
            None if definition.kind == Kind::Enum => enums::render(&scope, lock) + &supertypes::render(&scope),
            None => declaration(&scope) + &supertypes::render(&scope) + &members::render(&scope, lock),
        };
        if !source.is_empty() {
            let module =
                modules.entry(public_module.map_or_else(|| flat_module(definition), str::to_owned)).or_default();
            module.is_public = public_module.is_some();
            module.body += &format!("\n{source}");
        }
    }

    let base_modules: BTreeSet<_> = base.types.values().filter_map(|path| Some(path.split_once("::")?.0)).collect();
    let runtime = &lock.runtime;
    let mut files = BTreeMap::from([("mod.rs".to_owned(), root(&modules, catalog, lock))]);
    for (name, Module { is_public, body }) in &modules {
        let mut text = format!("// {NOTICE}\n\n");
        if *is_public {
            text += "//! Types whose plain names belong to others.\n\n";
        }
        text += &format!("use {runtime}::generated::*;\n");
        if !is_public {
            text += "\nuse super::*;\n";
        } else if base_modules.contains(name.as_str()) {
            text += &format!("\npub use {runtime}::engine::{name}::*;\n");
        }
        files.insert(format!("{name}.rs"), text + body);
    }
    files
}

#[derive(Default)]
struct Module {
    is_public: bool,
    body: String,
}

fn root(modules: &BTreeMap<String, Module>, catalog: &Catalog, lock: &Lock) -> String {
    let version = code_span(catalog.schema.resonite_version());
    let mut text = format!(
        "// {NOTICE}\n\n\
        //! The components and other types of Resonite {version}.\n\n\
        // Names and signatures are the engine's, and a program uses few of them.\n"
    );
    // One to a line, which every setting of rustfmt accepts.
    text.extend(ALLOWED_LINTS.map(|lint| format!("#![allow({lint})]\n")));
    if !lock.is_standalone {
        text += &format!("\npub use {}::engine::*;\n", lock.runtime);
    }
    for (name, module) in modules {
        text += &if module.is_public {
            format!("\npub mod {name};\n")
        } else {
            format!("\nmod {name};\npub use {name}::*;\n")
        };
    }
    text
}

/// The private module, and so the file, of a type that has a plain name.
fn flat_module(definition: &TypeDef) -> String {
    match definition.kind {
        Kind::Component if definition.is_abstract => "components_abstract".to_owned(),
        Kind::Component if definition.category.is_empty() => "components_uncategorized".to_owned(),
        Kind::Component => {
            let top = definition.category.split('/').next().unwrap_or_default();
            format!("components_{}", snake_case(top).trim_matches('_'))
        }
        Kind::Enum => "types_enums".to_owned(),
        Kind::Interface => "types_interfaces".to_owned(),
        Kind::SyncObject => "types_sync_objects".to_owned(),
        _ => "types_other".to_owned(),
    }
}

fn declaration(scope: &Scope) -> String {
    let definition = scope.definition;
    let (macro_name, kind) = match definition.kind {
        Kind::Component if scope.is_buildable() => ("builder", "component"),
        Kind::SyncObject if scope.is_buildable() => ("builder", "object"),
        Kind::Struct => ("marker", "ValueType"),
        _ => ("marker", "ReferenceType"),
    };
    let mut bounds = Vec::new();
    for parameter in &definition.parameters {
        let keywords = [
            ("ReferenceType", parameter.needs_class),
            ("ValueType", parameter.needs_struct),
            ("EnumType", parameter.needs_enum),
        ];
        let keywords = keywords.into_iter().filter(|(_, holds)| *holds).map(|(name, _)| name.to_owned());
        let types = parameter.bounds.iter().map(|bound| format!("Is<{}>", scope.rust(bound)));
        let traits: Vec<_> = keywords.chain(types).collect();
        if !traits.is_empty() {
            bounds.push(format!("{}: {}", scope.parameter(&parameter.name), traits.join(" + ")));
        }
    }
    let (attributes, head, wire) = (attributes(scope), scope.head(), literal(&definition.name));
    format!("{macro_name}! {{\n{attributes}    {kind} {head} = {wire}{}\n}}\n", where_clause(&bounds))
}

fn attributes(scope: &Scope) -> String {
    let definition = scope.definition;
    let abstractness = if definition.is_abstract { "abstract " } else { "" };
    let mut text = format!("    /// The {abstractness}{} {}", definition.kind, code_span(&definition.name));
    if !definition.category.is_empty() {
        text += &format!(", in {}", code_span(&definition.category));
    }
    text + ".\n"
}

fn where_clause(bounds: &[String]) -> String {
    if bounds.is_empty() { String::new() } else { format!(" where [{}]", bounds.join(", ")) }
}
