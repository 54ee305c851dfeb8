use crate::Hint;

/// A type is misspelt, unknown or wrongly used, or a schema file cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its fields")]
pub enum Error {
    #[error("{text:?} is not a type name: {reason}")]
    MalformedType { text: String, reason: &'static str },
    #[error("unknown type {name}{hint}")]
    UnknownType { name: String, hint: Hint },
    #[error("{name} is ambiguous; write one of: {}", candidates.join(", "))]
    AmbiguousType { name: String, candidates: Vec<String> },
    #[error("{name} takes {expected} generic argument(s), got {given}")]
    Arity { name: String, expected: usize, given: usize },
    #[error("{name}: {parameter} must be {requirement}, which {argument} is not")]
    Constraint { name: String, parameter: String, requirement: String, argument: String },
    #[error("{name} is not a component")]
    NotComponent { name: String },
    #[error("{name} is abstract; attach a component that derives from it")]
    Abstract { name: String },
    #[error("{name} is not an enum")]
    NotEnum { name: String },
    #[error("{owner} has no member {name:?}{hint}")]
    UnknownMember { owner: String, name: String, hint: Hint },
    #[error("{value:?} is not a value of {name}{hint}")]
    UnknownValue { name: String, value: String, hint: Hint },
    #[error("line {line}: {reason}")]
    Syntax { line: usize, reason: String },
}
