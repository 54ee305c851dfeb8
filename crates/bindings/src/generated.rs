//! What generated code is written in terms of. A change here makes users generate theirs again.

use std::borrow::Cow;
use std::collections::BTreeMap;

pub use glam::{
    BVec2, BVec3, BVec4, DMat2, DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, I8Vec2, I8Vec3, I8Vec4, I16Vec2, I16Vec3,
    I16Vec4, I64Vec2, I64Vec3, I64Vec4, IVec2, IVec3, IVec4, Mat2, Mat3, Mat4, Quat, U8Vec2, U8Vec3, U8Vec4, U16Vec2,
    U16Vec3, U16Vec4, U64Vec2, U64Vec3, U64Vec4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec4,
};
pub use resobridge_link::Field;
use resobridge_link::Value;

use crate::method::Argument;
pub use crate::method::Receiver;
pub use crate::primitives::VALUE_TYPES;
use crate::setting::put;
pub use crate::{__builder as builder, __enumeration as enumeration, __flags as flags, __is as is};
pub use crate::{__marker as marker, __members as members, __methods as methods};
use crate::{Binding, MethodCall, Setting, Settings};
pub use crate::{
    BoundingBox, Color, Color32, ColorX, DateTime, Decimal, DictionaryKey, EnumType, FieldValue, IntRect, Is, Playback,
    Primitive, Rect, ReferenceType, Refers, SphericalHarmonicsL1, SphericalHarmonicsL2, SphericalHarmonicsL3,
    SphericalHarmonicsL4, TextValue, TimeSpan, TypeName, Uri, ValueType,
};

/// The names that `engine` has given out, which bindings generated into another crate build on.
pub const LOCK: &str = include_str!("engine/bindings.lock");

/// The list that `engine` was generated from.
pub const COMPONENTS: &str = include_str!("engine/components.txt");

/// A value type that has a nullable form on the wire.
pub trait NotNull: Sized {
    fn nullable_field(value: Option<Self>) -> Field;
}

/// The open generic `name` with its arguments filled in.
pub fn spell(name: &'static str, arguments: &[Cow<'static, str>]) -> Cow<'static, str> {
    if arguments.is_empty() {
        return name.into();
    }
    let arguments = arguments.iter().map(AsRef::as_ref).chain([""]);
    name.split_inclusive(['<', ',']).zip(arguments).flat_map(<[&str; 2]>::from).collect::<String>().into()
}

/// The declared name of a set of flags, or else the fewest large declared names that make it up.
pub fn flag_names(bits: i64, declared: &[(&'static str, i64)]) -> Cow<'static, str> {
    if let Some((name, _)) = declared.iter().find(|(_, value)| *value == bits) {
        return (*name).into();
    }
    let parts = declared.iter().rev().filter(|(_, value)| value & !bits == 0);
    let by_value: BTreeMap<u64, &str> = parts.map(|(name, value)| (value.cast_unsigned(), *name)).collect();
    let mut missing = bits.cast_unsigned();
    let mut names = Vec::new();
    for (value, name) in by_value.into_iter().rev() {
        if value & missing != 0 {
            missing &= !value;
            names.insert(0, name);
        }
    }
    names.join(", ").into()
}

pub fn set(settings: &mut Settings, name: &'static str, setting: Setting) {
    put(settings, name.into(), setting);
}

pub fn field(value: impl FieldValue) -> Setting {
    Setting::Field(value.into_field())
}

pub fn nullable<T: NotNull>(value: impl Into<Option<T>>) -> Setting {
    field(value.into())
}

pub fn text(value: impl TextValue) -> Setting {
    Value::String(value.into_text()).into()
}

pub fn uri(value: impl TextValue) -> Setting {
    Value::Uri(value.into_text()).into()
}

pub fn playback(value: Playback) -> Setting {
    Field::Playback(value).into()
}

pub fn array<T: Primitive>(values: impl IntoIterator<Item = T>) -> Setting {
    Field::Array(T::KIND, values.into_iter().map(T::into_value).collect()).into()
}

pub fn reference<Wanted>(value: impl Refers<Wanted>) -> Setting {
    Setting::Reference(value.to_target())
}

pub fn object(value: impl Into<Setting>) -> Setting {
    value.into()
}

pub fn list<I: IntoIterator>(each: impl Fn(I::Item) -> Setting) -> impl Fn(I) -> Setting {
    move |elements| Setting::List(elements.into_iter().map(&each).collect())
}

pub fn dictionary<K: DictionaryKey, V, I>(each: impl Fn(V) -> Setting) -> impl Fn(I) -> Setting
where
    I: IntoIterator<Item = (K, V)>,
{
    move |given| {
        let mut entries = Settings::new();
        given.into_iter().for_each(|(key, value)| put(&mut entries, key.into_key(), each(value)));
        Setting::Dictionary { key_type: K::KEY_TYPE.into(), entries }
    }
}

pub fn binding(type_name: Cow<'static, str>, members: Settings) -> Binding {
    Binding { type_name, members }
}

pub fn call(
    receiver: Receiver,
    method: impl Into<Cow<'static, str>>,
    arguments: Vec<(Cow<'static, str>, Argument)>,
) -> MethodCall {
    MethodCall { receiver, method: method.into(), arguments }
}

pub fn argument(setting: Setting) -> Argument {
    match setting {
        Setting::Field(Field::Value(value)) => Argument::Value(value),
        Setting::Field(Field::Nullable(kind, value)) => Argument::Nullable(kind, value),
        Setting::Reference(target) => Argument::Reference(target),
        _ => unreachable!("methods are generated only if they take primitives and references"),
    }
}
