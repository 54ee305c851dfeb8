//! Resonite's types as data: the schema file, type names and assignability.
//!
//! A [`Schema`] holds one [`TypeDef`] for each type, generics as their open definitions. A [`TypeRef`] names a type
//! together with its generic arguments, and is what the questions about members and assignability take.
//!
//! ```
//! use resobridge_schema::Schema;
//!
//! let schema: Schema = "resobridge-schema 1\nresonite 2026.1\nlink 0.13.1\n\n\
//!     component ~Light\n member Range field float\n\nstruct float\n".parse()?;
//! let light = schema.resolve("Light")?;
//! assert_eq!(schema.member(&light, "Range")?.shape.own_type.short(), "Sync<float>");
//! # Ok::<(), resobridge_schema::Error>(())
//! ```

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
pub use lookup::Hint;
pub use schema::Schema;
pub use type_ref::TypeRef;
#[doc(hidden)]
pub use {lookup::nearest, packed::pack};
