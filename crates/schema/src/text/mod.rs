//! The schema file: three header lines, then one block for each type, sorted by name.
//!
//! ```text
//! resobridge-schema 1
//! resonite 2026.3.17.21
//! link 0.13.1
//!
//! component ~ValueCopy<>
//!  category Relations
//!  parameter T
//!  base ~Component
//!  member Source ref ~IField<$T> as ~RelayRef<~IField<$T>>
//! ```
//!
//! `~` stands for `[FrooxEngine]FrooxEngine.` and `$` marks a generic parameter. `as` gives the type of the member
//! itself, and is left out where that is `Sync<>` for a field or `SyncRef<>` for a reference.

mod read;
mod write;

pub(crate) use read::{lines, read_types};

use crate::type_ref::HOME;
use crate::{Kind, TypeRef};

const FORMAT: &str = "resobridge-schema";
const FORMAT_VERSION: &str = "1";

const KINDS: [(&str, Kind); 6] = [
    ("component", Kind::Component),
    ("object", Kind::SyncObject),
    ("enum", Kind::Enum),
    ("interface", Kind::Interface),
    ("struct", Kind::Struct),
    ("class", Kind::Class),
];

fn plain_field(value: &TypeRef) -> TypeRef {
    TypeRef::generic(&format!("{HOME}Sync<>"), vec![value.clone()])
}

fn plain_reference(target: &TypeRef) -> TypeRef {
    TypeRef::generic(&format!("{HOME}SyncRef<>"), vec![target.clone()])
}
