//! The parts of glTF's JSON that are read.

use std::collections::BTreeMap;
use std::fmt;

use resobridge_scene::limits::NODES;
use serde::de::{self, Unexpected};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Result;

/// An index, count or code. glTF allows these to be written as `1.0` or `1e2`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Int(pub usize);

impl Int {
    /// An index at which no list has an entry.
    pub const NOTHING: Self = Self(u32::MAX as usize);

    pub fn of(value: &Value) -> Option<Self> {
        Self::deserialize(value).ok()
    }
}

impl<'de> Deserialize<'de> for Int {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        struct Visitor;
        impl de::Visitor<'_> for Visitor {
            type Value = Int;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "a whole number from 0 to {}", u32::MAX)
            }

            fn visit_u64<E: de::Error>(self, value: u64) -> std::result::Result<Int, E> {
                let small = u32::try_from(value).map_err(|_| E::invalid_value(Unexpected::Unsigned(value), &self))?;
                Ok(Int(small as usize))
            }

            fn visit_f64<E: de::Error>(self, value: f64) -> std::result::Result<Int, E> {
                if value < 0.0 || value.fract() != 0.0 {
                    return Err(E::invalid_value(Unexpected::Float(value), &self));
                }
                self.visit_u64(value as u64)
            }
        }
        deserializer.deserialize_u64(Visitor)
    }
}

/// Exporters written in C# put -1 where there is nothing.
fn optional<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<Int>, D::Error> {
    let value = Value::deserialize(deserializer)?;
    if value.is_null() || value == -1 { Ok(None) } else { Int::deserialize(value).map(Some).map_err(de::Error::custom) }
}

#[derive(Deserialize)]
struct Optional(#[serde(deserialize_with = "optional")] Option<Int>);

fn present(entries: BTreeMap<String, Optional>) -> Attributes {
    entries.into_iter().filter_map(|(name, index)| Some((name, index.0?))).collect()
}

fn attributes<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Attributes, D::Error> {
    BTreeMap::deserialize(deserializer).map(present)
}

fn targets<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Vec<Attributes>, D::Error> {
    Ok(Vec::deserialize(deserializer)?.into_iter().map(present).collect())
}

/// JavaScript writes `null` for what is not a number.
fn numbers<'de, D: Deserializer<'de>, T: TryFrom<Vec<f32>>>(
    deserializer: D,
) -> std::result::Result<Option<T>, D::Error> {
    let Some(list) = Option::<Vec<Option<f32>>>::deserialize(deserializer)? else { return Ok(None) };
    let (length, numbers) = (list.len(), Vec::from_iter(list.into_iter().map(|number| number.unwrap_or(f32::NAN))));
    T::try_from(numbers).map(Some).map_err(|_| de::Error::invalid_length(length, &"3, 4 or 16 numbers, as glTF says"))
}

fn weights<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<Vec<f32>>, D::Error> {
    let given: Option<Vec<f32>> = numbers(deserializer)?;
    Ok(given.map(|weights| weights.into_iter().map(crate::repair::finite).collect()))
}

fn mesh_weights<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Vec<f32>, D::Error> {
    weights(deserializer).map(Option::unwrap_or_default)
}

/// Stops at the limit rather than after the list.
fn nodes<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Vec<Node>, D::Error> {
    struct Visitor;
    impl<'de> de::Visitor<'de> for Visitor {
        type Value = Vec<Node>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list of nodes")
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> std::result::Result<Vec<Node>, A::Error> {
            let mut nodes = Vec::new();
            while let Some(node) = list.next_element()? {
                if nodes.len() as u64 == NODES.most() {
                    return Err(de::Error::custom(NODES.refusal("it")));
                }
                if nodes.len() == nodes.capacity() {
                    // Room that stays untouched costs nothing, but each move to a larger list does.
                    nodes.reserve_exact((nodes.len() * 7).min(NODES.most() as usize - nodes.len()));
                }
                nodes.push(node);
            }
            Ok(nodes)
        }
    }
    deserializer.deserialize_seq(Visitor)
}

/// An object's extensions, by name.
#[derive(Default, Deserialize)]
pub struct Extensions(Option<BTreeMap<String, Value>>);

impl Extensions {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.as_ref()?.get(name)
    }

    /// The named extension as a `T`, if it is there.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self, name: &str) -> Result<Option<T>> {
        self.get(name).map(T::deserialize).transpose().map_err(|error| format!("{name} is invalid: {error}"))
    }

    /// The array `field` of the named extension, or nothing.
    pub fn list(&self, name: &str, field: &str) -> &[Value] {
        self.get(name).and_then(|extension| extension[field].as_array()).map_or(&[], Vec::as_slice)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.0.iter().flatten()
    }
}

/// Accessors by attribute name.
pub type Attributes = BTreeMap<String, Int>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a glTF object")]
pub struct Document {
    pub asset: Option<Asset>,
    pub extensions_used: Vec<String>,
    pub extensions_required: Vec<String>,
    pub extensions: Extensions,
    pub scene: Option<Int>,
    pub scenes: Vec<Scene>,
    #[serde(deserialize_with = "nodes")]
    pub nodes: Vec<Node>,
    pub meshes: Vec<Mesh>,
    pub skins: Vec<Skin>,
    pub cameras: Vec<Camera>,
    pub materials: Vec<serde_json::Map<String, Value>>,
    pub textures: Vec<Texture>,
    pub samplers: Vec<Sampler>,
    pub images: Vec<Image>,
    pub accessors: Vec<Accessor>,
    pub buffer_views: Vec<BufferView>,
    pub buffers: Vec<Buffer>,
    pub animations: Vec<super::animation::Json>,
}

#[derive(Deserialize)]
pub struct Asset {
    pub version: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Scene {
    pub name: Option<String>,
    pub nodes: Vec<Int>,
    pub extensions: Extensions,
    pub extras: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub name: Option<String>,
    pub children: Vec<Int>,
    #[serde(deserialize_with = "numbers")]
    pub translation: Option<[f32; 3]>,
    #[serde(deserialize_with = "numbers")]
    pub rotation: Option<[f32; 4]>,
    #[serde(deserialize_with = "numbers")]
    pub scale: Option<[f32; 3]>,
    #[serde(deserialize_with = "numbers")]
    pub matrix: Option<Box<[f32; 16]>>,
    #[serde(deserialize_with = "optional")]
    pub mesh: Option<Int>,
    #[serde(deserialize_with = "optional")]
    pub skin: Option<Int>,
    #[serde(deserialize_with = "optional")]
    pub camera: Option<Int>,
    #[serde(deserialize_with = "weights")]
    pub weights: Option<Vec<f32>>,
    pub extensions: Extensions,
    pub extras: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Mesh {
    pub name: Option<String>,
    pub primitives: Vec<Primitive>,
    #[serde(deserialize_with = "mesh_weights")]
    pub weights: Vec<f32>,
    pub extras: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Primitive {
    #[serde(deserialize_with = "attributes")]
    pub attributes: Attributes,
    #[serde(deserialize_with = "optional")]
    pub indices: Option<Int>,
    #[serde(deserialize_with = "optional")]
    pub material: Option<Int>,
    pub mode: Option<Int>,
    #[serde(deserialize_with = "targets")]
    pub targets: Vec<Attributes>,
    pub extensions: Extensions,
    pub extras: Value,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Skin {
    pub joints: Vec<Int>,
    pub inverse_bind_matrices: Option<Int>,
}

#[derive(Default, Deserialize)]
pub struct Camera {
    #[serde(rename = "type")]
    pub kind: String,
    pub perspective: Option<Lens>,
    pub orthographic: Option<Lens>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Lens {
    pub yfov: f32,
    pub ymag: f32,
    pub znear: f32,
    pub zfar: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Texture {
    #[serde(deserialize_with = "optional")]
    pub source: Option<Int>,
    #[serde(deserialize_with = "optional")]
    pub sampler: Option<Int>,
    pub extensions: Extensions,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sampler {
    pub mag_filter: Int,
    pub min_filter: Int,
    pub wrap_s: Int,
    pub wrap_t: Int,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub name: Option<String>,
    pub uri: Option<String>,
    pub buffer_view: Option<Int>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Dimensions {
    #[default]
    Scalar,
    Vec2,
    Vec3,
    Vec4,
    Mat2,
    Mat3,
    Mat4,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessor {
    pub buffer_view: Option<Int>,
    #[serde(default)]
    pub byte_offset: Int,
    pub component_type: Int,
    #[serde(default)]
    pub normalized: bool,
    pub count: Int,
    #[serde(rename = "type")]
    pub dimensions: Dimensions,
    /// Exporters write `null` for a bound that is not finite.
    pub min: Option<Vec<Option<f64>>>,
    pub max: Option<Vec<Option<f64>>>,
    pub sparse: Option<Box<Sparse>>,
}

#[derive(Deserialize)]
pub struct Sparse {
    pub count: Int,
    pub indices: SparseList,
    pub values: SparseList,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SparseList {
    pub buffer_view: Int,
    #[serde(default)]
    pub byte_offset: Int,
    #[serde(default)]
    pub component_type: Int,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BufferView {
    pub buffer: Int,
    #[serde(default)]
    pub byte_offset: Int,
    pub byte_length: Int,
    #[serde(default)]
    pub byte_stride: Int,
    #[serde(default)]
    pub extensions: Extensions,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Buffer {
    pub uri: Option<String>,
    pub byte_length: Int,
}
