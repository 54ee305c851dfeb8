//! Resonite's types as data: the schema file, type names and assignability.
//!
//! A [`Schema`] holds one [`TypeDef`] for each type, generics as their open definitions. A [`TypeRef`] names a type
//! together with its generic arguments, and is what the questions about members and assignability take.

mod definition;
mod describe;
mod error;
mod hierarchy;
mod lookup;
mod packed;
mod schema;
mod text;
mod type_ref;

pub use definition::{Content, Kind, Member, Method, Parameter, Shape, TypeDef};
pub use error::Error;
pub use lookup::{Hint, nearest};
#[doc(hidden)]
pub use packed::pack;
pub use schema::Schema;
pub use type_ref::TypeRef;
