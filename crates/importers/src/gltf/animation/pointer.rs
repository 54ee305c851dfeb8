//! What a channel's JSON pointer leads to in the scene.

use std::collections::HashSet;
use std::sync::Arc;

use resobridge_scene::animation::{MaterialProperty, NodeProperty};
use resobridge_scene::components::SkinnedMeshRenderer;
use resobridge_scene::{Material, NodeId};

use super::uv::Part;
use crate::gltf::Import;
use crate::gltf::json::{self, Int};

/// A list of nodes is empty if the scene that is shown does not use the object.
pub enum Pointed {
    Nodes(Vec<NodeId>, NodeProperty),
    /// All of these nodes' morph weights, or one.
    Weights(Vec<NodeId>, Option<usize>),
    Material(Arc<Material>, MaterialProperty),
    /// Part of the transform of the texture with this name.
    Uv(Arc<Material>, String, Part),
    /// A material that nothing is drawn with.
    Unused,
}

impl Import<'_> {
    /// `None` if the scene has no such value to animate.
    pub(in crate::gltf) fn resolve(&self, pointer: &str) -> Option<Pointed> {
        let steps: Vec<&str> = pointer.split('/').skip(1).collect();
        let index = |text: &str| text.parse().ok().map(Int);
        match steps.as_slice() {
            ["nodes", node, rest @ ..] => {
                let nodes = self.node_ids.get(index(node)?.0)?.iter().copied().collect();
                let property = match rest {
                    ["translation"] => NodeProperty::Position,
                    ["rotation"] => NodeProperty::Rotation,
                    ["scale"] => NodeProperty::Scale,
                    ["extensions", "KHR_node_visibility", "visible"] => NodeProperty::Active,
                    _ => return self.weights(nodes, rest),
                };
                Some(Pointed::Nodes(nodes, property))
            }
            ["meshes", mesh, rest @ ..] => {
                let mesh = index(mesh)?;
                self.weights(self.nodes_where(|node| node.mesh == Some(mesh) && node.weights.is_none()), rest)
            }
            ["cameras", camera, _, name] => {
                let property = match *name {
                    "yfov" => NodeProperty::FieldOfView,
                    "ymag" => NodeProperty::HalfHeight,
                    "znear" => NodeProperty::NearClip,
                    "zfar" => NodeProperty::FarClip,
                    _ => return None,
                };
                let camera = index(camera)?;
                Some(Pointed::Nodes(self.nodes_where(|node| node.camera == Some(camera)), property))
            }
            ["extensions", extension @ "KHR_lights_punctual", "lights", light, rest @ ..] => {
                let property = match rest {
                    ["color"] => NodeProperty::LightColor,
                    ["intensity"] => NodeProperty::LightBrightness,
                    ["range"] => NodeProperty::LightRange,
                    ["spot", "outerConeAngle"] => NodeProperty::SpotAngle,
                    _ => return None,
                };
                let light = index(light)?;
                let light_of = |node: &json::Node| Int::of(&node.extensions.get(extension)?["light"]);
                Some(Pointed::Nodes(self.nodes_where(|node| light_of(node) == Some(light)), property))
            }
            ["materials", material, rest @ ..] => match self.materials.get(index(material)?.0)? {
                Some(material) => in_material(Arc::clone(material), rest),
                None => Some(Pointed::Unused),
            },
            _ => None,
        }
    }

    fn weights(&self, mut nodes: Vec<NodeId>, steps: &[&str]) -> Option<Pointed> {
        let only = match steps {
            ["weights"] => None,
            ["weights", index] => Some(index.parse().ok()?),
            _ => return None,
        };
        // GPU instances carry their node's renderer.
        let is_instanced = |id: &NodeId| self.scene[*id].component::<SkinnedMeshRenderer>().is_none();
        let children = nodes.iter().copied().filter(is_instanced).flat_map(|id| self.scene[id].children());
        let mut instances: Vec<NodeId> = children.copied().collect();
        if !instances.is_empty() {
            self.budget.add_references(self.node_ids.len()).ok()?;
            let of_file: HashSet<&NodeId> = self.node_ids.iter().flatten().collect();
            instances.retain(|id| !of_file.contains(id));
        }
        nodes.extend(instances);
        Some(Pointed::Weights(nodes, only))
    }
}

fn in_material(material: Arc<Material>, steps: &[&str]) -> Option<Pointed> {
    let property_name = |steps: &[&str]| match steps {
        ["pbrMetallicRoughness" | "extensions", rest @ ..] | rest => rest.join("."),
    };
    let [texture @ .., "extensions", "KHR_texture_transform", part] = steps else {
        return Some(Pointed::Material(material, MaterialProperty::Value(property_name(steps))));
    };
    let part = match *part {
        "offset" => Part::Offset,
        "scale" => Part::Scale,
        _ => return None,
    };
    let texture = property_name(texture);
    let matrix = material.texture(&texture)?.transform.matrix2;
    let is_unrotated = matrix.x_axis.y == 0.0 && matrix.y_axis.x == 0.0;
    is_unrotated.then_some(Pointed::Uv(material, texture, part))
}
