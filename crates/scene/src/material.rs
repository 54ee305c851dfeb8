//! Materials as a shader name and named properties.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use glam::Vec4;

use crate::{Cubemap, Texture};

/// A colour and how its numbers are encoded. Alpha is always linear, and values may exceed 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Color {
    /// Proportional to light, as glTF's factors are.
    Linear(Vec4),
    /// Gamma-encoded, as colour pickers show it.
    Srgb(Vec4),
}

impl Color {
    /// Opaque white.
    pub const WHITE: Self = Self::Linear(Vec4::ONE);

    /// The linear RGBA.
    pub fn to_linear(self) -> Vec4 {
        match self {
            Self::Linear(rgba) => rgba,
            Self::Srgb(rgba) => rgba.truncate().map(Self::linear_from_srgb).extend(rgba.w),
        }
    }

    /// Decodes one sRGB channel.
    pub fn linear_from_srgb(value: f32) -> f32 {
        if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
    }

    /// Encodes one linear channel. 0 and 1 stay exact.
    pub fn srgb_from_linear(value: f32) -> f32 {
        if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * (value.powf(1.0 / 2.4) - 1.0) + 1.0 }
    }
}

/// One value of a material.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Property {
    /// A switch.
    Bool(bool),
    /// A number.
    Float(f32),
    /// Up to four numbers.
    Vector(Vec4),
    /// A colour.
    Color(Color),
    /// A word, such as a mode.
    Text(String),
    /// An image and its mapping.
    Texture(Texture),
    /// A picture of everything around a point.
    Cubemap(Arc<Cubemap>),
}

/// A surface's look in its source's own terms. Material converters give it meaning.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Material {
    /// May be empty, and need not be unique.
    pub name: String,
    /// Such as `glTF/pbrMetallicRoughness`.
    pub shader: String,
    /// By the names that the shader uses.
    pub properties: BTreeMap<String, Property>,
    /// The properties that a user set afterwards. See [`Material::change`].
    pub changed: BTreeSet<String>,
    /// The folders of converters that may take it, since it belongs to the model that they came with.
    pub bundles: BTreeSet<PathBuf>,
    /// False if it could not be read. What the world already holds for it stays, or else a plain one stands in.
    pub is_available: bool,
}

impl Material {
    /// A material without properties.
    pub fn new(name: impl Into<String>, shader: impl Into<String>) -> Self {
        let (properties, changed, bundles) = Default::default();
        Self { name: name.into(), shader: shader.into(), properties, changed, bundles, is_available: true }
    }

    /// A material that is missing or broken. The importer reports why.
    pub fn unavailable(name: impl Into<String>) -> Self {
        Self { is_available: false, ..Self::new(name, "") }
    }

    /// Sets a property.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, property: Property) -> Self {
        self.properties.insert(name.into(), property);
        self
    }

    /// Sets properties as a user's changes. Those with glTF's core names, such as `baseColorFactor`, then work on any
    /// shader, and win over what it says under its own.
    pub fn change(&mut self, properties: impl IntoIterator<Item = (String, Property)>) {
        for (name, property) in properties {
            self.changed.insert(name.clone());
            self.properties.insert(name, property);
        }
    }

    /// A switch, or a number other than 0.
    pub fn flag(&self, name: &str) -> Option<bool> {
        match self.properties.get(name)? {
            Property::Bool(value) => Some(*value),
            Property::Float(value) => Some(*value != 0.0),
            _ => None,
        }
    }

    /// A number.
    pub fn float(&self, name: &str) -> Option<f32> {
        if let Property::Float(value) = self.properties.get(name)? { Some(*value) } else { None }
    }

    /// A vector.
    pub fn vector(&self, name: &str) -> Option<Vec4> {
        if let Property::Vector(value) = self.properties.get(name)? { Some(*value) } else { None }
    }

    /// A colour.
    pub fn color(&self, name: &str) -> Option<Color> {
        if let Property::Color(value) = self.properties.get(name)? { Some(*value) } else { None }
    }

    /// A word.
    pub fn text(&self, name: &str) -> Option<&str> {
        if let Property::Text(value) = self.properties.get(name)? { Some(value) } else { None }
    }

    /// A cubemap.
    pub fn cubemap(&self, name: &str) -> Option<&Arc<Cubemap>> {
        if let Property::Cubemap(value) = self.properties.get(name)? { Some(value) } else { None }
    }

    /// A texture.
    pub fn texture(&self, name: &str) -> Option<&Texture> {
        if let Property::Texture(value) = self.properties.get(name)? { Some(value) } else { None }
    }
}
