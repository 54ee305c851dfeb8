//! An object's fields. Text stays text until a reader says what it expects, since a GUID can look like a number.

use std::borrow::Cow;
use std::fmt;
use std::ops::Index;
use std::sync::Arc;

use glam::{Quat, Vec2, Vec3, Vec4};
use resobridge_scene::Color;
use serde_json::{Value as Json, json};
use smol_str::SmolStr;

/// An asset's identity, from its `.meta` file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Guid(pub [u8; 16]);

impl Guid {
    pub const BUILT_IN_RESOURCES: Self = Self((0xe_u128 << 60).to_be_bytes());
    pub const BUILT_IN_EXTRAS: Self = Self((0xf_u128 << 60).to_be_bytes());

    pub fn parse(text: impl AsRef<[u8]>) -> Option<Self> {
        let mut bytes = [0; 16];
        hex::decode_to_slice(text, &mut bytes).ok().map(|()| Self(bytes))
    }

    pub fn number(self) -> u128 {
        u128::from_be_bytes(self.0)
    }
}

impl fmt::Display for Guid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.number())
    }
}

/// A file of the project. Parsed files hold these and are cached, so a file has the same one in each import.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FileKey(pub usize);

/// The file that a reference points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    /// The one that the reference was written in. An override keeps this when it lands on another file's object.
    Local(FileKey),
    External(Guid),
}

/// A pointer to an object. It is never null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Reference {
    pub id: i64,
    pub target: Target,
}

impl Reference {
    pub fn guid(self) -> Option<Guid> {
        if let Target::External(guid) = self.target { Some(guid) } else { None }
    }

    pub fn is_built_in(self) -> bool {
        matches!(self.guid(), Some(Guid::BUILT_IN_RESOURCES | Guid::BUILT_IN_EXTRAS))
    }
}

/// A tree of fields. Clones share their contents, and looking up what is absent gives `Null`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Value {
    #[default]
    Null,
    Text(SmolStr),
    Int(i64),
    Float(f32),
    Bytes(Arc<[u8]>),
    Reference(Reference),
    List(Arc<[Value]>),
    /// In order. Old files repeat keys.
    Map(Arc<[(SmolStr, Value)]>),
}

/// A `#` is part of a name, but after a number it can only start a comment.
fn parse_number<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.parse().ok().or_else(|| text.split_once(" #")?.0.trim_end().parse().ok())
}

impl Index<&str> for Value {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        self.get(key).unwrap_or(&Value::Null)
    }
}

impl Value {
    pub fn map<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Self::Map(fields.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    /// A vector or quaternion.
    pub fn from_axes(numbers: &[f32]) -> Self {
        Self::map(["x", "y", "z", "w"].into_iter().zip(numbers.iter().copied().map(Self::Float)))
    }

    pub fn pointer(id: i64, target: Target) -> Self {
        if id == 0 { Self::Null } else { Self::Reference(Reference { id, target }) }
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.fields().iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// This value, or `other` if it is null. Fields get renamed between Unity's versions.
    pub fn or<'a>(&'a self, other: &'a Value) -> &'a Value {
        if matches!(self, Self::Null) { other } else { self }
    }

    pub fn fields(&self) -> &[(SmolStr, Value)] {
        if let Self::Map(fields) = self { fields } else { &[] }
    }

    pub fn items(&self) -> &[Value] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// The entries of a dictionary with text keys, in any of the ways that Unity has written one.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Value)> {
        fn pair(item: &Value) -> Option<(&str, &Value)> {
            item.get("first").map(|first| (first["name"].or(first).text(), &item["second"]))
        }
        let listed = self
            .items()
            .iter()
            .filter_map(|item| pair(item).or_else(|| item.fields().first().map(|(key, value)| (key.as_str(), value))));
        listed.chain(self.fields().iter().map(|(key, value)| pair(value).unwrap_or((key, value))))
    }

    pub fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    pub fn int(&self) -> Option<i64> {
        match self {
            Self::Int(number) => Some(*number),
            Self::Text(text) => parse_number(text),
            _ => None,
        }
    }

    pub fn int_or(&self, default: i64) -> i64 {
        self.int().unwrap_or(default)
    }

    /// A count or an index; 0 if it is absent or negative.
    pub fn size(&self) -> usize {
        self.int().and_then(|number| number.try_into().ok()).unwrap_or(0)
    }

    pub fn flag_or(&self, default: bool) -> bool {
        self.int().map_or(default, |number| number != 0)
    }

    /// Any number, infinite ones included.
    pub fn number(&self) -> Option<f32> {
        match self {
            Self::Float(number) => Some(*number),
            Self::Int(number) => Some(*number as f32),
            Self::Text(text) => parse_number(text),
            _ => None,
        }
    }

    /// A finite number.
    pub fn float_or(&self, default: f32) -> f32 {
        self.number().filter(|number| number.is_finite()).unwrap_or(default)
    }

    fn axes<const N: usize>(&self, names: [&str; N], default: [f32; N]) -> [f32; N] {
        std::array::from_fn(|axis| self[names[axis]].float_or(default[axis]))
    }

    pub fn vec2_or(&self, default: Vec2) -> Vec2 {
        self.axes(["x", "y"], default.into()).into()
    }

    pub fn vec3_or(&self, default: Vec3) -> Vec3 {
        self.axes(["x", "y", "z"], default.into()).into()
    }

    /// Zeros where it is absent.
    pub fn vec4(&self) -> Vec4 {
        self.axes(["x", "y", "z", "w"], [0.0; 4]).into()
    }

    pub fn rotation(&self) -> Quat {
        let stored = Vec4::from(self.axes(["x", "y", "z", "w"], [0.0, 0.0, 0.0, 1.0]));
        Quat::from_vec4(if stored.is_normalized() { stored } else { stored.normalize_or(Vec4::W) })
    }

    /// Four floats, or four bytes packed into one number.
    pub fn rgba_or(&self, default: Vec4) -> Vec4 {
        match self["rgba"].int() {
            Some(packed) => Vec4::from((packed as u32).to_le_bytes().map(f32::from)) / 255.0,
            None => self.axes(["r", "g", "b", "a"], default.into()).into(),
        }
    }

    /// White if it is absent.
    pub fn color(&self) -> Color {
        Color::Srgb(self.rgba_or(Vec4::ONE))
    }

    pub fn reference(&self) -> Option<Reference> {
        if let Self::Reference(reference) = self { Some(*reference) } else { None }
    }

    /// A block of bytes, which text files write as hex digits. Empty if it is not one.
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Bytes(bytes) => Cow::Borrowed(bytes),
            _ => hex::decode(self.text()).unwrap_or_default().into(),
        }
    }

    /// An array of 32-bit integers, which may be written as a block of bytes.
    pub fn ints(&self) -> Vec<i64> {
        match self {
            Self::List(items) => items.iter().map(|item| item.int_or(0)).collect(),
            _ => self.bytes().as_chunks().0.iter().map(|bytes| i32::from_le_bytes(*bytes).into()).collect(),
        }
    }

    /// As JSON. Text becomes a number only where that loses nothing.
    pub fn to_json(&self, describe: &dyn Fn(Reference) -> Json) -> Json {
        let shortest = |number: f32| json!(number.to_string().parse::<f64>().ok());
        match self {
            Self::Null => Json::Null,
            Self::Text(text) => match (text.parse::<i64>(), text.parse::<f64>()) {
                (Ok(number), _) if number.to_string() == text.as_str() || text == "-0" => json!(number),
                (_, Ok(number)) if number.is_finite() && text.contains(['.', '-']) => json!(number),
                _ => json!(text.as_str()),
            },
            Self::Int(number) => json!(number),
            Self::Float(number) => shortest(*number),
            Self::Bytes(bytes) => json!(hex::encode(bytes)),
            Self::Reference(reference) => describe(*reference),
            Self::List(items) => items.iter().map(|item| item.to_json(describe)).collect(),
            Self::Map(fields) => fields.iter().map(|(key, value)| (key.as_str(), value.to_json(describe))).collect(),
        }
    }
}
