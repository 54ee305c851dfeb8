//! What a definition must be like for Rust to be made of it.

use resobridge_schema::{Parameter, TypeRef};

/// How many generic parameters a name such as `A<,>+B<>` has room for.
pub fn arity(name: &str) -> usize {
    name.matches(['<', ',']).count()
}

/// Whether every generic in `type_ref` has all its arguments, and every parameter is one of `parameters`.
pub fn is_sound(type_ref: &TypeRef, parameters: &[Parameter]) -> bool {
    if type_ref.is_parameter() {
        return parameters.iter().any(|parameter| parameter.name == type_ref.name());
    }
    let arguments = type_ref.arguments();
    arguments.len() == arity(type_ref.name()) && arguments.iter().all(|argument| is_sound(argument, parameters))
}

/// Whether `parameters` are as many as `name` has room for, and all different.
pub fn parameters_fit(name: &str, parameters: &[Parameter]) -> bool {
    let is_first = |(index, own): (usize, &Parameter)| parameters[..index].iter().all(|other| other.name != own.name);
    parameters.len() == arity(name) && parameters.iter().enumerate().all(is_first)
}

/// `type_ref` and its arguments at any depth, other than parameters.
pub fn types_in(type_ref: &TypeRef) -> Vec<&TypeRef> {
    let own = (!type_ref.is_parameter()).then_some(type_ref);
    own.into_iter().chain(type_ref.arguments().iter().flat_map(types_in)).collect()
}
