//! Typed Resonite components, generated from the engine's reflection.
//!
//! A component from [`engine`] is a builder that holds only what was set. It refers to other things by [`Handle`],
//! and becomes an untyped [`Binding`] on its way to the world. Any other component can be built by name, with
//! [`Binding::by_name`].
//!
//! # Wrong references do not compile
//!
//! A material takes a texture, and a `float3` drive takes a `float3` field:
//!
//! ```
//! # use resobridge_bindings::{Handle, engine::*};
//! fn paint(provider: &Handle<StaticTexture2D>) -> PbsMetallic {
//!     PbsMetallic::new().albedo_texture(provider)
//! }
//! fn copy(slot: &Handle<Slot>) -> ValueCopy<glam::Vec3> {
//!     ValueCopy::<glam::Vec3>::new().target(slot.member(Slot::POSITION))
//! }
//! ```
//!
//! They take neither a mesh nor a `float` field:
//!
//! ```compile_fail,E0277
//! # use resobridge_bindings::{Handle, engine::*};
//! fn paint(provider: &Handle<StaticMesh>) -> PbsMetallic {
//!     PbsMetallic::new().albedo_texture(provider)
//! }
//! ```
//!
//! ```compile_fail,E0277
//! # use resobridge_bindings::{Handle, engine::*};
//! fn copy(light: &Handle<Light>) -> ValueCopy<glam::Vec3> {
//!     ValueCopy::<glam::Vec3>::new().target(light.member(Light::INTENSITY))
//! }
//! ```

mod binding;
mod by_name;
pub mod engine;
#[doc(hidden)]
pub mod generated;
mod handle;
mod macros;
mod method;
mod primitives;
mod setting;
mod support;
mod traits;

use std::sync::LazyLock;

pub use binding::Binding;
pub use by_name::Error;
pub use handle::{Handle, Key, Member, Null, Refers, Step, Target};
pub use method::MethodCall;
pub use primitives::{
    SphericalHarmonicsL1, SphericalHarmonicsL2, SphericalHarmonicsL3, SphericalHarmonicsL4, TextValue, TypeName, Uri,
};
pub use resobridge_link::{BoundingBox, Color, Color32, ColorX, DateTime, Decimal, IntRect, Playback, Rect, TimeSpan};
use resobridge_schema::Schema;
pub use setting::{Setting, Settings};
#[doc(hidden)]
pub use support::{Gap, Support};
pub use traits::{Component, DictionaryKey, EngineType, EnumType, FieldValue, Is, Primitive, ReferenceType, ValueType};

/// Every type of the Resonite version that these bindings come from. Definitions are unpacked as they are asked for.
pub fn schema() -> &'static Schema {
    static PACKED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/schema.packed"));
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::from_packed(PACKED));
    &SCHEMA
}
