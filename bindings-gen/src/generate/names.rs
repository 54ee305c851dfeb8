//! Who gets which Rust name. A type keeps its name for as long as the folder has it.

use std::collections::{BTreeMap, BTreeSet};

use resobridge_schema::{Kind, TypeDef};

use super::identifiers::{camel_case, hand_written, is_taken_type_name, snake_case};
use super::lock::Lock;

/// Gives each new type its plain name if that is free. Otherwise a namesake from another namespace goes into a
/// module (`uix::Slider`), and one with other generic parameters gets a suffix (`IFieldAny`, `ColliderOf`).
pub fn name_types(types: &[&TypeDef], base: &Lock, lock: &mut Lock) {
    // The built-in bindings may have grown since, and their names hold.
    let built_in: BTreeSet<_> = base.types.values().collect();
    lock.types.retain(|name, rust| !base.types.contains_key(name) && !built_in.contains(rust));
    let present: BTreeSet<_> = types.iter().map(|definition| &definition.name).collect();
    lock.types.retain(|name, _| present.contains(name));
    lock.items.retain(|(owner, _), _| present.contains(owner));
    let named = base.types.iter().chain(&lock.types);
    let mut namespaces: BTreeMap<String, String> =
        named.map(|(name, rust)| (rust.clone(), split(name).0.to_owned())).collect();
    let is_new = |name: &str| hand_written(name).is_none() && !lock.types.contains_key(name);
    let mut new: Vec<_> = types.iter().filter(|definition| is_new(&definition.name)).collect();
    new.sort_by_key(|definition| precedence(definition));

    for definition in new {
        let (namespace, own) = split(&definition.name);
        let plain = camel_case(own);
        let suffixed = match definition.parameters.len() {
            0 => format!("{plain}Any"),
            1 => format!("{plain}Of"),
            count => format!("{plain}Of{count}"),
        };
        let module = module_name(namespace);
        let is_foreign = namespaces.get(&plain).is_some_and(|holder| holder != namespace);
        let (nested, nested_suffixed) = (format!("{module}::{plain}"), format!("{module}::{suffixed}"));
        let preferred = if is_foreign { [nested, nested_suffixed] } else { [suffixed, nested] };
        let numbered = (2..).map(|number| format!("{module}::{plain}No{number}"));
        let is_free = |path: &String| {
            !namespaces.contains_key(path) && !is_taken_type_name(path.rsplit("::").next().unwrap_or(path))
        };
        let rust = [plain.clone()].into_iter().chain(preferred).chain(numbered).find(is_free).unwrap_or_default();
        namespaces.insert(rust.clone(), namespace.to_owned());
        lock.types.insert(definition.name.clone(), rust);
    }
}

/// Lower comes first: what is nearest to the `FrooxEngine` namespace, then what can be attached, then generics.
fn precedence(definition: &TypeDef) -> impl Ord {
    let namespace = split(&definition.name).0;
    let is_attachable = definition.kind == Kind::Component && !definition.is_abstract;
    let arity = definition.parameters.len();
    (
        namespace.contains("ProtoFlux"),
        !is_attachable && namespace.contains("ProtoFlux"),
        !namespace.starts_with("[FrooxEngine]"),
        namespace.matches('.').count(),
        !is_attachable,
        definition.kind != Kind::Component && arity == 0,
        arity,
    )
}

/// The assembly and namespace, and the rest.
fn split(name: &str) -> (&str, &str) {
    name.split_at(name.rfind(['.', ']']).map_or(0, |index| index + 1))
}

fn module_name(namespace: &str) -> String {
    let last = namespace.rsplit(['.', ']']).find(|segment| !segment.is_empty()).unwrap_or("system");
    let module = snake_case(last);
    // Files of the flat part have these prefixes, and a module must not hide a primitive type or a crate.
    let is_taken = ["components_", "types_", "resobridge"].iter().any(|prefix| module.starts_with(prefix))
        || ["bool", "char", "core", "std", "str"].contains(&module.as_str());
    if is_taken { format!("in_{module}") } else { module }
}

/// A member, method or enum value that needs a name.
pub struct Item {
    /// The engine's name, or a method's signature.
    pub key: String,
    /// The name that it gets unless another item wants it too.
    pub wanted: String,
    /// The name to try next.
    pub fallback: String,
}

/// The Rust name of each of a type's `items`. Where two want one name, the public one wins, and the
/// outcome goes into the lock.
pub fn name_items(owner: &str, items: &[Item], lock: &mut Lock) -> Vec<String> {
    let lock_key = |item: &Item| (owner.to_owned(), item.key.clone());
    let mut names: Vec<_> = items.iter().map(|item| lock.items.get(&lock_key(item)).cloned()).collect();
    let mut taken: BTreeSet<String> = names.iter().flatten().cloned().collect();
    let mut unnamed: Vec<usize> = (0..items.len()).filter(|index| names[*index].is_none()).collect();
    unnamed.sort_by_key(|index| items[*index].key.starts_with('_'));
    for index in unnamed {
        let item = &items[index];
        let numbered = (2..).map(|number| format!("{}{number}", item.wanted));
        let mut candidates = [item.wanted.clone(), item.fallback.clone()].into_iter().chain(numbered);
        let name = candidates.find(|candidate| !taken.contains(candidate)).unwrap_or_default();
        if name != item.wanted {
            lock.items.insert(lock_key(item), name.clone());
        }
        taken.insert(name.clone());
        names[index] = Some(name);
    }
    names.into_iter().flatten().collect()
}
