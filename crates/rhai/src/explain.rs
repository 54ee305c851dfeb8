//! Rhai's messages about functions and properties that it cannot find, in a script author's terms.

use resobridge_schema::nearest;
use rhai::AST;

/// Everything that a script can call, as the manual spells it.
const CALLS: [&str; 29] = [
    "context.add(key, type, members)",
    "context.add_to(slot, key, type, members)",
    "context.add_slot(parent, key, name, pose)",
    "context.attach(node, tables)",
    "context.audio(clip)",
    "context.cubemap(cubemap)",
    "context.declare(look)",
    "context.declared(node, type)",
    "context.draw(key, mesh, materials)",
    "context.flux(key, nodes)",
    "context.link(field)",
    "context.material(material)",
    "context.mesh(mesh)",
    "context.once(key, receiver, method, arguments)",
    "context.remove(component)",
    "context.set(component, members)",
    "context.slot_of(node)",
    "context.texture(texture, role)",
    "context.warn(text)",
    "handle.element(index)",
    "handle.member(name)",
    "material.get(name, default)",
    "node.component(kind)",
    "node.find(path)",
    "node.link(kind, field)",
    "map.get(key, default)",
    "new_material(name, shader, properties)",
    "new_mesh(name, lists)",
    "new_texture(name, width, height, rgba)",
];

/// What each parameter of those takes.
const PARAMETERS: [(&str, &[&str]); 14] = [
    ("a string", &["key", "type", "name", "field", "role", "text", "kind", "path", "shader", "method"]),
    ("a map", &["members", "pose", "lists", "properties", "tables", "nodes", "arguments"]),
    ("a handle or a type's name", &["receiver"]),
    ("a handle", &["slot", "parent", "component"]),
    ("a whole number", &["index", "width", "height"]),
    ("a list", &["materials", "rgba"]),
    ("a sound", &["clip"]),
    ("a cubemap", &["cubemap"]),
    ("a look", &["look"]),
    ("a node", &["node"]),
    ("a mesh", &["mesh"]),
    ("a material", &["material"]),
    ("a texture", &["texture"]),
    ("anything", &["default"]),
];

const PROPERTIES: [(&str, &str); 6] = [
    ("Context", "node root slot usage"),
    ("Node", "name path active position rotation scale parent children"),
    ("Material", "name shader properties look"),
    ("Texture", "name scale offset"),
    ("Mesh", "name size centre"),
    (
        "Look",
        "lit color color_map metallic smoothness normal_map normal_scale emission emission_map alpha cutoff \
         double_sided render_queue toon",
    ),
];

/// The most used of Rhai's own, which it cannot list.
const STANDARD: &str = "abs acos asin atan ceiling contains cos ends_with exp filter floor index_of insert is_empty \
    keys len ln log map max min parse_float parse_int pop push reduce replace reverse round sin sort split sqrt \
    starts_with sub_string tan to_degrees to_float to_int to_lower to_radians to_string to_upper trim type_of values";

const MISSING: &str = "() is what a missing value gives, so check for it or give a default";

/// `signature` is Rhai's: the name, then the arguments' types in brackets, a method's receiver first.
pub fn missing_function(signature: &str, script: Option<&AST>) -> String {
    let (name, types) = signature.split_once(" (").unwrap_or((signature, ")"));
    let types: Vec<&str> = types.strip_suffix(')').unwrap_or(types).split(", ").filter(|own| !own.is_empty()).collect();
    let own_functions = script.into_iter().flat_map(AST::iter_functions);
    let own: Vec<String> = own_functions.map(|own| format!("{}({})", own.name, own.params.join(", "))).collect();
    let namesakes: Vec<String> = CALLS
        .into_iter()
        .filter(|call| name_of(call) == name)
        .map(with_types)
        .chain(own.iter().filter(|call| name_of(call) == name).map(|call| format!("`{call}`")))
        .collect();
    let given = if types.is_empty() { "nothing".to_owned() } else { listed(types.iter().map(|own| described(own))) };
    let message = if !name.starts_with(|first: char| first.is_alphabetic() || first == '_') {
        format!("`{name}` does not work on {given}")
    } else if !namesakes.is_empty() {
        format!("`{name}` was called with {given}, but there is only {}", namesakes.join(" or "))
    } else if STANDARD.split(' ').any(|standard| standard == name) {
        let hint = if types.contains(&"i64") { "; `.to_float()` makes a whole number a decimal one" } else { "" };
        format!("`{name}` does not work on {given}{hint}")
    } else {
        let receiver = types.first().copied().unwrap_or_default();
        let names = CALLS.into_iter().chain(own.iter().map(String::as_str)).map(name_of).chain(STANDARD.split(' '));
        let hint = match nearest(name, names) {
            _ if properties_of(receiver).any(|property| property == name) => {
                format!("; write `.{name}` without brackets")
            }
            near if near.names().is_empty() => what_it_has(receiver, functions_of(receiver)),
            near => near.to_string(),
        };
        format!("there is no function `{name}` that takes {given}{hint}")
    };
    if types.contains(&"()") { format!("{message}; {MISSING}") } else { message }
}

/// Whether `signature` is of a function that `text` calls as one of its own, but does not define.
pub fn is_lost_helper(signature: &str, text: &str) -> bool {
    let name = signature.split(' ').next().unwrap_or(signature);
    let is_known = CALLS.into_iter().map(name_of).chain(STANDARD.split(' ')).any(|known| known == name);
    let is_plain_call =
        |(start, _)| !text[..start].ends_with(|last: char| last.is_alphanumeric() || "._".contains(last));
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && !is_known
        && !text.contains(&format!("fn {name}("))
        && text.match_indices(&format!("{name}(")).any(is_plain_call)
}

/// `None` for any other message.
pub fn missing_property(message: &str) -> Option<String> {
    let mut quoted = message.split('\'').skip(1).step_by(2);
    let (name, owner) = (quoted.next()?, quoted.next()?);
    let is_write = message.starts_with("No writable property");
    if !is_write && !message.starts_with("Unknown property") {
        return None;
    }
    let hint = match nearest(name, properties_of(owner)) {
        _ if is_write && properties_of(owner).any(|property| property == name) => {
            return Some(format!("`{name}` of {} can only be read", described(owner)));
        }
        _ if owner == "()" => format!("; {MISSING}"),
        near if near.names().is_empty() => what_it_has(owner, properties_of(owner)),
        near => near.to_string(),
    };
    Some(format!("{} has no property `{name}`{hint}", described(owner)))
}

fn name_of(call: &str) -> &str {
    let head = call.split('(').next().unwrap_or(call);
    head.rsplit('.').next().unwrap_or(head)
}

fn parameters_of(call: &str) -> impl Iterator<Item = &str> {
    call.split(['(', ')']).nth(1).unwrap_or_default().split(", ")
}

fn type_of(parameter: &str) -> &'static str {
    PARAMETERS.iter().find(|(_, names)| names.contains(&parameter)).map_or("anything", |(what, _)| what)
}

fn with_types(call: &str) -> String {
    format!("`{call}`, which takes {}", listed(parameters_of(call).map(|parameter| type_of(parameter).to_owned())))
}

fn functions_of(type_name: &str) -> impl Iterator<Item = &'static str> {
    let receiver = format!("{}.", type_name.to_lowercase());
    CALLS.into_iter().filter(move |call| call.starts_with(&receiver) && receiver != "map.").map(name_of)
}

fn properties_of(type_name: &str) -> impl Iterator<Item = &'static str> {
    PROPERTIES.into_iter().filter(move |(owner, _)| *owner == type_name).flat_map(|(_, names)| names.split(' '))
}

fn what_it_has<'a>(type_name: &str, names: impl Iterator<Item = &'a str>) -> String {
    let names = listed(names.map(str::to_owned));
    if names.is_empty() { names } else { format!("; {} has {names}", described(type_name)) }
}

fn described(type_name: &str) -> String {
    match type_name {
        "()" => "()",
        "bool" => "true or false",
        "i64" => "a whole number",
        "f64" => "a decimal number",
        "array" => "a list",
        "Context" => "the context",
        _ if type_name.contains("str") => "a string",
        _ => return format!("a {}", type_name.to_lowercase()),
    }
    .to_owned()
}

fn listed(items: impl Iterator<Item = String>) -> String {
    let mut items: Vec<String> = items.collect();
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        only => only.unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use resobridge_bridge::Usage;
    use resobridge_scene::{Image, Material, NodeId, Pixels, Primitive, Scene, Texture};
    use rhai::{EvalAltResult, Scope};

    use super::*;
    use crate::{api, script, sources};

    #[test]
    fn every_call_and_property_that_is_suggested_exists_with_those_types() {
        let node = sources::Node { scene: Arc::new(Scene::new("Room")), id: NodeId::ROOT, top: NodeId::ROOT };
        let image = Arc::new(Image::from_pixels("", Pixels::from_fn(glam::UVec2::ONE, |_, _| [0; 4])));
        let mut scope = Scope::new();
        scope.push("context", api::Context::new(node.clone(), Usage::Prop, Default::default())).push("node", node);
        scope.push("material", Arc::new(Material::new("", ""))).push("texture", Texture::new(Arc::clone(&image)));
        scope.push("mesh", Arc::new(Primitive::Sphere { radius: 1.0 }.mesh()));
        scope.push("cubemap", Arc::new(resobridge_scene::Cubemap::from_image(image)));
        let engine = script::engine("test", &crate::reach::Reach::Everywhere);
        engine
            .run_with_scope(&mut scope, "let handle = context.slot; let look = material.look; let map = #{};")
            .unwrap();
        let example = |parameter| match type_of(parameter) {
            "a string" | "a handle or a type's name" | "anything" => "\"\"",
            "a whole number" => "0",
            "a list" => "[]",
            other => other.trim_start_matches("a "),
        };
        // A sound cannot be made up here.
        let calls = CALLS.into_iter().filter(|call| name_of(call) != "audio").map(|call| {
            let arguments: Vec<_> = parameters_of(call).map(example).collect();
            format!("{}({})", call.split('(').next().unwrap(), arguments.join(", "))
        });
        let reads = PROPERTIES.into_iter().flat_map(|(owner, _)| {
            properties_of(owner).map(move |property| format!("{}.{property}", owner.to_lowercase()))
        });
        for code in calls.chain(reads) {
            let error = engine.run_with_scope(&mut scope, &code).err();
            assert!(
                error.as_deref().is_none_or(|own| matches!(own, EvalAltResult::ErrorRuntime(..))),
                "{code}: {error:?}"
            );
        }
    }
}
