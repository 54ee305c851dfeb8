//! Calls of sync methods by name, checked against the schema.

use resobridge_bindings::generated::{Receiver, argument, call};
use resobridge_bindings::{MethodCall, Setting, Target, schema};
use resobridge_link::{Field, ValueKind};
use resobridge_schema::{Method, TypeRef, nearest};

use crate::members::typed_value;

/// A call of the method `name` of `object`, or without one of its type. Overloads are told apart by their parameters.
///
/// `target_of` is given each reference's text, and the type that it must have.
pub fn method_call(
    (own_type, object): (&TypeRef, Option<Target>),
    name: &str,
    arguments: &toml::Table,
    mut target_of: impl FnMut(&str, &TypeRef) -> Result<Target, String>,
) -> Result<MethodCall, String> {
    let mut methods = schema().methods(own_type);
    methods.retain(|method| method.is_static == object.is_none());
    let overloads: Vec<&Method> = methods.iter().filter(|method| method.name == name).collect();
    let fits = |method: &&&Method| {
        method.parameters.len() == arguments.len()
            && method.parameters.iter().all(|(own, _)| arguments.contains_key(own))
    };
    let method = overloads.iter().find(fits).ok_or_else(|| match overloads.first() {
        Some(method) => {
            let each = method.parameters.iter().map(|(name, own)| format!("{name}: {}", own.short()));
            format!("{name} takes ({})", each.collect::<Vec<_>>().join(", "))
        }
        None => {
            let hint = nearest(name, methods.iter().map(|method| method.name.as_str()));
            format!(
                "{} has no {}method {name:?}{hint}",
                own_type.short(),
                if object.is_none() { "static " } else { "" }
            )
        }
    })?;
    let mut given = Vec::new();
    for (parameter, wanted) in &method.parameters {
        let setting = read_argument(wanted, &arguments[parameter], &mut target_of)
            .map_err(|cause| format!("{parameter}: {cause}"))?;
        given.push((parameter.clone().into(), argument(setting)));
    }
    let receiver = object.map_or_else(|| Receiver::Static(own_type.to_string().into()), Receiver::Object);
    Ok(call(receiver, name.to_owned(), given))
}

fn read_argument(
    wanted: &TypeRef,
    value: &toml::Value,
    target_of: &mut impl FnMut(&str, &TypeRef) -> Result<Target, String>,
) -> Result<Setting, String> {
    if ValueKind::from_name(wanted.nullable_of().unwrap_or(wanted).name()).is_some() {
        let is_argument = |own: &Setting| matches!(own, Setting::Field(Field::Value(_) | Field::Nullable(..)));
        return Some(typed_value(wanted, value)?)
            .filter(is_argument)
            .ok_or_else(|| format!("expected a {}", wanted.short()));
    }
    match value {
        toml::Value::String(text) => target_of(text, wanted).map(|target| Setting::Reference(Some(target))),
        toml::Value::Table(table) if table.is_empty() => Ok(Setting::Reference(None)),
        _ => Err(format!("expected a reference to a {}", wanted.short())),
    }
}
