//! Members and methods. A type that can be built repeats those that it inherits.

use resobridge_link::ValueKind;
use resobridge_schema::{Content, Kind, Member, Method, Shape, TypeRef};

use super::scope::{Scope, is_buildable};
use super::where_clause;
use crate::generate::catalog::signature;
use crate::generate::identifiers::{HARMONICS, literal, snake_case};
use crate::generate::lock::Lock;
use crate::generate::names::{Item, name_items};

/// Functions that every builder has.
const BUILT_IN: [&str; 5] = ["new", "default", "clone", "into", "type_name"];
/// What generated code calls, which a parameter must not hide.
const CONVERSIONS: [&str; 6] = ["field", "nullable", "receiver", "reference", "text", "uri"];
const KEY_TYPES: [&str; 10] = ["string", "bool", "byte", "sbyte", "short", "ushort", "int", "uint", "long", "ulong"];

pub fn render(scope: &Scope, lock: &mut Lock) -> String {
    let (definition, schema) = (scope.definition, &scope.catalog.schema);
    let (members, methods) = if scope.is_buildable() {
        (schema.members(&definition.self_type()).to_vec(), schema.methods(&definition.self_type()))
    } else {
        (definition.members.clone(), definition.methods.clone())
    };
    let methods = without_repeats(methods);
    let items: Vec<_> = members.iter().map(member_item).chain(methods.iter().map(method_item)).collect();
    let names = name_items(&definition.name, &items, lock);
    let (member_names, method_names) = names.split_at(members.len());

    let members = members.iter().zip(member_names).map(|(member, name)| {
        format!("    {} => {};\n", literal(&member.name), member_line(scope, &member.shape, name))
    });
    let methods = methods.iter().zip(method_names).filter_map(|(method, name)| {
        let line = method_line(scope, method, name)?;
        Some(format!("    {} => {line};\n", literal(&method.name)))
    });
    let blocks: [(&str, String); 2] = [("members", members.collect()), ("methods", methods.collect())];
    let blocks = blocks.into_iter().filter(|(_, lines)| !lines.is_empty());
    blocks.map(|(macro_name, lines)| format!("{macro_name}! {{\n    {}:\n{lines}}}\n", scope.head())).collect()
}

/// An override repeats the signature of the method that it overrides.
fn without_repeats(methods: Vec<Method>) -> Vec<Method> {
    let mut seen = std::collections::BTreeSet::new();
    methods.into_iter().filter(|method| seen.insert(signature(method))).collect()
}

fn member_item(member: &Member) -> Item {
    let mut wanted = snake_case(&member.name);
    if BUILT_IN.contains(&wanted.as_str()) {
        wanted.push('_');
    }
    let stem = wanted.trim_end_matches('_');
    let fallback = if member.name.starts_with('_') { format!("{stem}_private") } else { format!("{stem}2") };
    Item { key: member.name.clone(), wanted, fallback }
}

fn method_item(method: &Method) -> Item {
    let wanted = snake_case(&format!("call_{}", method.name));
    let parameters: Vec<_> = method.parameters.iter().map(|(name, _)| name.as_str()).collect();
    Item { key: signature(method), fallback: snake_case(&format!("{wanted}_with_{}", parameters.join("_"))), wanted }
}

fn member_line(scope: &Scope, shape: &Shape, name: &str) -> String {
    // Only `snake_case` puts an underscore last, to get out of a keyword's way, and capitals do that too.
    let constant = format!("{}: {}", name.trim_end_matches('_').to_uppercase(), scope.rust(&shape.own_type));
    match input(scope, shape).filter(|_| scope.is_buildable()) {
        Some(Input { rust, convert, bounds }) => {
            format!("{constant}, {name}({rust}){} = {convert}", where_clause(&bounds))
        }
        None => constant,
    }
}

/// `None` if the link cannot carry one of its arguments, such as an enum.
fn method_line(scope: &Scope, method: &Method, name: &str) -> Option<String> {
    let mut taken: Vec<String> = CONVERSIONS.map(str::to_owned).into();
    let mut arguments = Vec::new();
    for (wire, type_ref) in &method.parameters {
        let is_primitive = ValueKind::from_name(type_ref.nullable_of().unwrap_or(type_ref).name()).is_some();
        let Input { rust, convert, .. } = match scope.definition_of(type_ref)? {
            _ if is_primitive => field(scope, type_ref)?,
            definition if definition.is_value_type() || definition.name == "Type" => return None,
            _ => reference(scope, type_ref),
        };
        let mut argument = snake_case(wire);
        while taken.contains(&argument) {
            argument.push('_');
        }
        arguments.push(format!("{} {argument}: {rust} = {convert}", literal(wire)));
        taken.push(argument);
    }
    Some(format!("{name}{}({})", if method.is_static { "" } else { "[receiver]" }, arguments.join(", ")))
}

/// What a setter takes.
struct Input {
    rust: String,
    /// The function that makes a `Setting` of it.
    convert: String,
    /// What the type's generic arguments must be for the setter to exist.
    bounds: Vec<String>,
}

impl Input {
    fn new(rust: impl Into<String>, convert: &str) -> Self {
        Self { rust: rust.into(), convert: convert.to_owned(), bounds: Vec::new() }
    }

    /// Requires `rust` to have a trait, where that depends on a generic argument.
    fn needing(mut self, type_ref: &TypeRef, rust: &str, requirement: &str) -> Self {
        if type_ref.is_parameter() || type_ref.arguments().iter().any(TypeRef::is_parameter) {
            self.bounds.push(format!("{rust}: {requirement}"));
        }
        self
    }
}

/// `None` if the link cannot write such a member.
fn input(scope: &Scope, shape: &Shape) -> Option<Input> {
    let many = |item: &str| format!("impl IntoIterator<Item = {item}>");
    match &shape.content {
        Content::Field(value) if !shape.is_output() => field(scope, value),
        Content::Array(value) if is_primitive_or_parameter(value) => {
            let rust = scope.rust(value);
            Some(Input::new(many(&rust), "array").needing(value, &rust, "Primitive"))
        }
        Content::Reference(target) => Some(reference(scope, target)),
        Content::List(element) => {
            let Input { rust, convert, bounds } = input(scope, element)?;
            Some(Input { rust: many(&rust), convert: format!("list({convert})"), bounds })
        }
        Content::Dictionary(key, element) => {
            let is_key =
                key.is_parameter() || KEY_TYPES.contains(&key.name()) || scope.kind_of(key) == Some(Kind::Enum);
            let (Input { rust, convert, bounds }, key_rust) =
                (input(scope, element).filter(|_| is_key)?, scope.rust(key));
            let input = Input {
                rust: many(&format!("({key_rust}, {rust})")),
                convert: format!("dictionary({convert})"),
                bounds,
            };
            Some(input.needing(key, &key_rust, "DictionaryKey"))
        }
        Content::Object => {
            let definition = scope.definition_of(&shape.own_type)?;
            (definition.kind == Kind::SyncObject && is_buildable(definition))
                .then(|| Input::new(scope.rust(&shape.own_type), "object"))
        }
        Content::Playback => Some(Input::new("Playback", "playback")),
        _ => None,
    }
}

fn field(scope: &Scope, value: &TypeRef) -> Option<Input> {
    let rust = scope.rust(value);
    let is_plain = |plain: &TypeRef| is_primitive_or_parameter(plain) || scope.kind_of(plain) == Some(Kind::Enum);
    if let Some(plain) = value.nullable_of() {
        let has_null = ValueKind::from_name(plain.name()).is_some_and(ValueKind::accepts_null);
        let input = Input::new(format!("impl Into<{rust}>"), "nullable").needing(plain, &scope.rust(plain), "NotNull");
        return (is_plain(plain) && !has_null).then_some(input);
    }
    let is_harmonics = HARMONICS.contains(&value.name()) && value.arguments().iter().all(is_primitive_or_parameter);
    match value.name() {
        "string" if !value.is_parameter() => Some(Input::new("impl TextValue", "text")),
        "Uri" if !value.is_parameter() => Some(Input::new("impl TextValue", "uri")),
        name if name == "Type" || is_harmonics || is_plain(value) => {
            Some(Input::new(&rust, "field").needing(value, &rust, "FieldValue"))
        }
        _ => None,
    }
}

fn reference(scope: &Scope, target: &TypeRef) -> Input {
    Input::new(format!("impl Refers<{}>", scope.rust(target)), "reference")
}

fn is_primitive_or_parameter(type_ref: &TypeRef) -> bool {
    type_ref.is_parameter() || ValueKind::from_name(type_ref.name()).is_some()
}
