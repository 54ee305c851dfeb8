//! The engine's type structure, as Rust traits.

use std::borrow::Cow;

use resobridge_link::{Field, Value, ValueKind};

use crate::Binding;

/// A Rust type that stands for one of the engine's.
pub trait EngineType {
    /// Its spelling on the wire, generic arguments included.
    fn type_name() -> Cow<'static, str>;
}

/// The engine accepts a `Self` where it wants a `Wanted`: the same type, a base class or an interface.
#[diagnostic::on_unimplemented(message = "the engine does not accept `{Self}` where it wants `{Wanted}`")]
pub trait Is<Wanted> {}

/// A component that can be attached to a slot.
pub trait Component: EngineType + Into<Binding> {}

/// Meets a generic parameter's `class` constraint.
pub trait ReferenceType {}

/// Meets a generic parameter's `struct` constraint.
pub trait ValueType {}

/// Meets a generic parameter's `enum` constraint.
pub trait EnumType {}

/// What a field can hold.
#[diagnostic::on_unimplemented(message = "a field cannot hold `{Self}` over ResoniteLink")]
pub trait FieldValue {
    /// Its form on the wire.
    fn into_field(self) -> Field;
}

/// One of the engine's primitives, which arrays can hold too.
pub trait Primitive {
    /// Which one.
    const KIND: ValueKind;

    /// Its form on the wire.
    fn into_value(self) -> Value;
}

/// What a dictionary can be keyed by.
pub trait DictionaryKey {
    /// A primitive's name, or `enum`.
    const KEY_TYPE: &'static str;

    /// Its form on the wire.
    fn into_key(self) -> Cow<'static, str>;
}
