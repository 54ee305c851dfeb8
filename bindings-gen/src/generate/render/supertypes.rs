//! The `Is` implementations of one type.

use resobridge_schema::{Kind, TypeRef};

use super::scope::Scope;
use crate::generate::identifiers::hand_written;

const WIDTH: usize = 120;

pub fn render(scope: &Scope) -> String {
    let own_type = scope.definition.self_type();
    // Enums and hand-written types come with `Is<Self>`.
    let has_own = scope.definition.kind == Kind::Enum || hand_written(own_type.name()).is_some();
    let parameters = scope.parameters().join(", ");
    let mut entries = Vec::new();
    for wanted in distinct(scope, &own_type).iter().filter(|wanted| !has_own || **wanted != own_type) {
        entries.push(match covariant_argument(scope, wanted) {
            Some(argument) if argument.is_parameter() => {
                let (path, argument) = (scope.path(wanted.name()), scope.rust(argument));
                format!("[{parameters}, Wider] {path}<Wider> where [{argument}: Is<Wider>]")
            }
            _ if parameters.is_empty() => scope.rust(wanted),
            _ => format!("[{parameters}] {}", scope.rust(wanted)),
        });
    }
    if entries.is_empty() {
        return String::new();
    }
    let mut lines = vec![format!("    {}{}", scope.rust(&own_type), if parameters.is_empty() { ":" } else { " =>" })];
    for (index, entry) in entries.iter().enumerate() {
        let entry = if index + 1 < entries.len() { format!("{entry},") } else { entry.clone() };
        match lines.last_mut() {
            Some(line) if line.len() + entry.len() < WIDTH => *line += &format!(" {entry}"),
            _ => lines.push(format!("        {entry}")),
        }
    }
    format!("is! {{\n{}\n}}\n", lines.join("\n"))
}

/// The supertypes, with covariant ones widened. Rust refuses two implementations that could ever be the same one, so
/// of such a pair only the nearer is kept.
fn distinct(scope: &Scope, own_type: &TypeRef) -> Vec<TypeRef> {
    let schema = &scope.catalog.schema;
    let mut kept: Vec<TypeRef> = Vec::new();
    for supertype in schema.supertypes(own_type).iter().filter(|supertype| !supertype.is_parameter()) {
        let mut forms = vec![supertype.clone()];
        let argument = covariant_argument(scope, supertype);
        if let Some(argument) = argument.filter(|it| scope.definition_of(it).is_some_and(|own| !own.is_value_type())) {
            let wider = schema.supertypes(argument);
            forms.extend(wider.iter().map(|wider| TypeRef::generic(supertype.name(), vec![wider.clone()])));
        }
        for form in forms {
            if !kept.iter().any(|other| may_coincide(scope, other, &form)) {
                kept.push(form);
            }
        }
    }
    kept
}

fn covariant_argument<'a>(scope: &Scope, type_ref: &'a TypeRef) -> Option<&'a TypeRef> {
    let [argument] = type_ref.arguments() else { return None };
    scope.definition_of(type_ref)?.parameters.first()?.is_covariant.then_some(argument)
}

fn may_coincide(scope: &Scope, a: &TypeRef, b: &TypeRef) -> bool {
    a.is_parameter()
        || b.is_parameter()
        || a.name() == b.name() && scope.arguments(a).iter().zip(b.arguments()).all(|(a, b)| may_coincide(scope, a, b))
}
