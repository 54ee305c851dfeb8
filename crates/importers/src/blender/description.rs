//! What `scripts/export.py` says of a scene. Poses are in Blender's axes and units, and other lengths in metres.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use glam::{Quat, Vec3, Vec4};
use resobridge_scene::{Image, Mesh, Transform};
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Debug, Deserialize)]
pub struct Description {
    pub id: Option<String>,
    pub extras: Option<Value>,
    pub tables: Option<Value>,
    /// The metres in one of Blender's units.
    pub unit: f32,
    /// Parents come first.
    pub nodes: Vec<Node>,
    pub materials: Vec<Material>,
    /// One that is made from others comes after them.
    pub images: Vec<NamedImage>,
    pub clips: Vec<Clip>,
    pub sky: Option<Sky>,
    /// The keys of the meshes that have to be made again by each export, so that their faults are reported.
    pub flawed: Vec<String>,
    /// Where the data that is new lies in the answer's bytes.
    data: BTreeMap<String, [usize; 2]>,
    /// All the data that is referred to.
    #[serde(skip)]
    pub held: BTreeMap<String, Arc<Datum>>,
}

/// A mesh's glTF file, a packed image or a track's numbers. What is read from it lasts from one export to the next.
#[derive(Debug, Default)]
pub struct Datum {
    pub bytes: Bytes,
    pub mesh: OnceLock<Result<Arc<Mesh>, String>>,
    pub image: OnceLock<Image>,
}

impl Description {
    pub fn with_data(mut self, bytes: &[u8], known: &BTreeMap<String, Arc<Datum>>) -> Self {
        let meshes = self.nodes.iter().filter_map(|node| node.mesh.as_ref());
        let tracks = self.clips.iter().flat_map(|clip| &clip.tracks).map(|track| &track.values);
        let packed = self.images.iter().filter_map(|image| match &image.source {
            ImageSource::Packed(key, _) => Some(key),
            _ => None,
        });
        for key in meshes.chain(tracks).chain(packed) {
            if !self.held.contains_key(key) {
                let new = self.data.get(key).and_then(|&[start, end]| bytes.get(start..end));
                let new = new.map(|own| Arc::new(Datum { bytes: Bytes::copy_from_slice(own), ..Datum::default() }));
                self.held.extend(new.or_else(|| known.get(key).cloned()).map(|datum| (key.clone(), datum)));
            }
        }
        self
    }

    pub fn datum(&self, key: &str) -> Result<&Datum, String> {
        self.held.get(key).map(Arc::as_ref).ok_or_else(|| "Blender's export is incomplete".to_owned())
    }
}

pub fn entry<T>(list: &[T], index: usize) -> Result<&T, String> {
    list.get(index).ok_or_else(|| "Blender's export is incomplete".to_owned())
}

/// A position, a rotation with w last, and a scale.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Pose(pub [f32; 10]);

impl Pose {
    pub fn transform(self, unit: f32) -> Transform {
        let [x, y, z, i, j, k, w, width, depth, height] = self.0.map(crate::repair::finite);
        // Adding zero turns -0 into 0.
        let rotation = (Vec4::new(i, -k, j, w) + Vec4::ZERO).normalize_or(Vec4::W);
        Transform::new(
            Vec3::new(-x, z, -y) * unit + Vec3::ZERO,
            Quat::from_vec4(rotation),
            Vec3::new(width, height, depth),
        )
    }
}

#[derive(Debug, Deserialize)]
pub struct Node {
    pub name: String,
    pub parent: Option<usize>,
    pub pose: Pose,
    pub id: Option<String>,
    /// From the node's space to its object's.
    pub correction: Option<Pose>,
    #[serde(default)]
    pub is_hidden: bool,
    /// Its shape needs a file that may not be read.
    #[serde(default)]
    pub is_incomplete: bool,
    pub extras: Option<Value>,
    pub tables: Option<Value>,
    pub mesh: Option<String>,
    /// What identifies the mesh's data, where that has noise in it.
    pub content: Option<String>,
    #[serde(default)]
    pub materials: Vec<usize>,
    #[serde(default)]
    pub bones: Vec<usize>,
    #[serde(default)]
    pub weights: BTreeMap<String, f32>,
    pub seen: Option<Seen>,
    pub lightmap: Option<Texture>,
    pub collision: Option<Collision>,
    pub light: Option<Light>,
    pub camera: Option<Camera>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Seen {
    WithoutShadow,
    ByShadow,
    Never,
}

/// What an object's name says.
#[derive(Debug, Deserialize)]
pub struct Collision {
    pub is_convex: bool,
    pub is_drawn: bool,
    /// The name of the object that it is the collider of.
    pub of: String,
    /// Half the size of an empty that is shown as this.
    pub cube: Option<f32>,
    pub sphere: Option<f32>,
}

#[derive(Debug, Deserialize)]
pub struct Light {
    pub is_sun: bool,
    pub cone: Option<f32>,
    pub color: [f32; 3],
    pub strength: f32,
    pub range: Option<f32>,
    pub shadows: bool,
}

#[derive(Debug, Deserialize)]
pub struct Camera {
    pub field_of_view: f32,
    pub half_height: Option<f32>,
    pub near: f32,
    pub far: f32,
}

/// Its properties and textures have glTF's names.
#[derive(Debug, Deserialize)]
pub struct Material {
    pub name: String,
    pub is_unlit: bool,
    pub properties: Map<String, Value>,
    pub textures: BTreeMap<String, Texture>,
}

#[derive(Debug, Deserialize)]
pub struct Texture {
    pub image: usize,
    pub uv_set: usize,
    pub transform: [f32; 6],
    #[serde(default)]
    pub extension: String,
    #[serde(default)]
    pub is_nearest: bool,
}

#[derive(Debug, Deserialize)]
pub struct NamedImage {
    pub name: String,
    pub source: ImageSource,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ImageSource {
    File(PathBuf),
    /// The data's key, and the name of the file that it was.
    Packed(String, String),
    /// One that is absent is full.
    Channels([Option<Channel>; 4]),
    Baked(Bake),
}

/// One channel of an image, made linear, times `factor`, plus `bias`.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Channel {
    pub image: usize,
    pub channel: Component,
    pub from_srgb: bool,
    pub to_srgb: bool,
    pub factor: f32,
    pub bias: f32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Component {
    Red,
    Green,
    Blue,
    Alpha,
    Grey,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Bake {
    /// A hash of all that the image depends on.
    pub key: String,
    /// Finds it in the same save of the file, should noise give it another key there.
    pub place: String,
    pub size: [u32; 2],
    pub is_hdr: bool,
}

#[derive(Debug, Deserialize)]
pub struct Sky {
    pub name: String,
    pub look: SkyLook,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SkyLook {
    Color([f32; 3]),
    Image(usize),
}

#[derive(Debug, Deserialize)]
pub struct Clip {
    pub name: String,
    pub times: Vec<f32>,
    pub duration: f32,
    pub tracks: Vec<Track>,
}

#[derive(Debug, Deserialize)]
pub struct Track {
    pub target: Target,
    /// The key of its numbers: as many for each of the clip's times.
    pub values: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    Node(usize, OnNode),
    Material(usize, OnMaterial),
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnNode {
    Pose,
    Active,
    BlendShape(String),
    LightColor,
    LightStrength,
    Cone,
    FieldOfView,
    HalfHeight,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnMaterial {
    Value(String),
    TextureOffset(String),
    TextureScale(String),
}
