//! What a menu can change, and its value in the saved scene. Values are in Unity's units, but for blendshapes.

use std::sync::Arc;

use glam::Vec4;
use resobridge_scene::animation::NodeProperty;
use resobridge_scene::components::{Brightness, Light, MeshRenderer, SkinnedMeshRenderer};
use resobridge_scene::{Color, Material, Node, NodeId};

use super::Wardrobe;
use crate::format::Reference;

/// Ends the name of a texture's scale and offset.
pub(super) const TILING: &str = "_ST";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Property {
    /// The material of a submesh.
    Slot(NodeId, usize),
    Node(NodeId, NodeProperty),
    /// Unity's class of the component, and the engine's.
    Enabled(NodeId, &'static str, &'static str),
    /// A property of all the renderer's materials.
    Material(NodeId, String),
    /// Whether the polygons that a blendshape moves are gone.
    Deleted(NodeId, String),
}

impl Property {
    pub fn active(node: NodeId) -> Self {
        Self::Node(node, NodeProperty::Active)
    }

    pub fn shape(node: NodeId, name: &str) -> Self {
        Self::Node(node, NodeProperty::BlendShape(name.into()))
    }

    pub fn enabled(node: NodeId, class: i64) -> Option<Self> {
        let (unity, engine) = match class {
            23 => ("MeshRenderer", "MeshRenderer"),
            137 => ("SkinnedMeshRenderer", "MeshRenderer"),
            120 => ("LineRenderer", "MeshRenderer"),
            96 => ("TrailRenderer", "ParticleSystem"),
            108 => ("Light", "Light"),
            82 => ("AudioSource", "AudioOutput"),
            _ => return None,
        };
        Some(Self::Enabled(node, unity, engine))
    }

    pub fn is_switch(&self) -> bool {
        matches!(self, Self::Node(_, NodeProperty::Active) | Self::Enabled(..) | Self::Deleted(..))
    }

    pub fn can_blend(&self) -> bool {
        !self.is_switch() && !matches!(self, Self::Slot(..))
    }
}

pub(super) fn switch(is_on: bool) -> Vec4 {
    Vec4::X * f32::from(is_on)
}

pub(super) fn renderer(node: &Node) -> Option<&MeshRenderer> {
    node.component::<SkinnedMeshRenderer>().map(|skin| &skin.renderer).or(node.component())
}

pub(super) fn shape_index(node: &Node, name: &str) -> Option<usize> {
    node.component::<SkinnedMeshRenderer>()?.renderer.mesh.blend_shapes.iter().position(|own| own == name)
}

fn material_value(material: &Material, name: &str) -> Option<Vec4> {
    use resobridge_scene::Property::{Color as Colored, Float, Vector};
    match material.properties.get(name) {
        Some(Colored(Color::Srgb(value) | Color::Linear(value)) | Vector(value)) => Some(*value),
        Some(Float(number)) => Some(Vec4::X * *number),
        _ => material.texture(name.strip_suffix(TILING)?).map(|_| Vec4::new(1.0, 1.0, 0.0, 0.0)),
    }
}

impl Wardrobe<'_> {
    /// `None` if the scene has no such thing, which Unity passes over too.
    pub(super) fn saved(&self, property: &Property) -> Option<Vec4> {
        let scene = &self.tree.scene;
        match property {
            Property::Node(node, _) if *node == self.root => None,
            Property::Node(node, property) => node_value(&scene[*node], property),
            Property::Enabled(node, class, _) => {
                Some(switch(self.tree.of_class(self.expanded, *node, class)?["m_Enabled"].flag_or(true)))
            }
            Property::Slot(node, index) => renderer(&scene[*node])?.materials.get(*index).map(|_| Vec4::NEG_X),
            Property::Material(node, name) => {
                renderer(&scene[*node])?.materials.iter().find_map(|material| material_value(material, name))
            }
            Property::Deleted(node, shape) => shape_index(&scene[*node], shape).map(|_| Vec4::ZERO),
        }
    }

    /// As the value of a slot, where -1 stands for the saved material.
    pub(super) fn material_number(&mut self, reference: Option<Reference>) -> Vec4 {
        let material = self.assets.material(reference, &|| self.tree.scene.path(self.root));
        let known = self.materials.iter().position(|own| Arc::ptr_eq(own, &material));
        self.materials.extend(known.is_none().then_some(material));
        Vec4::X * known.unwrap_or(self.materials.len() - 1) as f32
    }
}

fn node_value(node: &Node, property: &NodeProperty) -> Option<Vec4> {
    let (pose, light) = (node.transform, node.component::<Light>());
    Some(match property {
        NodeProperty::Position => pose.position.extend(0.0),
        NodeProperty::Rotation => pose.rotation.into(),
        NodeProperty::Scale => pose.scale.extend(0.0),
        NodeProperty::Active => switch(node.active),
        NodeProperty::BlendShape(name) => {
            Vec4::X * *node.component::<SkinnedMeshRenderer>()?.weights.get(shape_index(node, name)?)?
        }
        NodeProperty::LightColor => light?.color.to_linear().with_w(0.0),
        NodeProperty::LightRange => Vec4::X * light?.range?,
        NodeProperty::LightBrightness => match light?.brightness {
            Brightness::Engine(intensity) => Vec4::X * Brightness::linear_from_intensity(intensity),
            _ => return None,
        },
        _ => return None,
    })
}
