//! What pointers lead to in the object model, and how that is read and written.
//!
//! A node's pose is read from the world. Any other property that the graph both changes and reads is kept in a
//! variable too, since the engine holds it in other terms.

use glam::{Quat, Vec2, Vec3, Vec4};
use resobridge_scene::animation::{MaterialProperty, NodeProperty, Target};
use resobridge_scene::behaviour::program::{Constant, ExpressionId, Function, Kind, Place, PlaceId, Step, StepId};
use resobridge_scene::components::SkinnedMeshRenderer;
use serde_json::Value;

use super::formula::formula;
use super::reader::Reader;
use super::visibility::Flag;
use crate::gltf::animation::{Pointed, UvPart};
use crate::gltf::json::{Document, Int};
use crate::gltf::{Result, hierarchy};

const LIGHTS: &str = "KHR_lights_punctual";
const UV_TRANSFORM: &str = "KHR_texture_transform";

/// Something that a graph can change.
#[derive(Clone)]
pub struct Property {
    pub pointer: String,
    /// In glTF's terms.
    pub rest: Constant,
}

impl Property {
    fn is_pose(&self) -> bool {
        matches!(segments(&self.pointer)[..], ["nodes", _, "translation" | "rotation" | "scale"])
    }

    pub fn is_rotation(&self) -> bool {
        self.is_pose() && self.rest.kind() == Kind::Float4
    }
}

fn segments(pointer: &str) -> Vec<&str> {
    pointer.split('/').skip(1).collect()
}

fn at<'a, T>(list: &'a [T], index: &str) -> Option<&'a T> {
    list.get(index.parse::<usize>().ok()?)
}

fn unsupported(pointer: &str) -> String {
    format!("its pointer {pointer} is not supported")
}

fn morph_count(document: &Document, mesh: Option<Int>) -> usize {
    let first = mesh.and_then(|mesh| document.meshes.get(mesh.0)?.primitives.first());
    first.map_or(0, |primitive| primitive.targets.len())
}

/// The value at `path` in `json`, with the default's kind.
fn given_or(json: Option<&Value>, path: &[&str], default: Constant) -> Constant {
    let value = json.and_then(|json| path.iter().try_fold(json, |json, &name| json.get(name)));
    let values = value.map_or(&[][..], |value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    let numbers: Vec<f32> = values.iter().take(4).filter_map(|value| Some(value.as_f64()? as f32)).collect();
    if numbers.len() == default.kind().width() { Constant::from_numbers(default.kind(), &numbers) } else { default }
}

fn material_default(path: &[&str]) -> Option<Constant> {
    Some(match path {
        ["pbrMetallicRoughness", "baseColorFactor"] => Constant::Float4(Vec4::ONE),
        ["pbrMetallicRoughness", "metallicFactor" | "roughnessFactor"]
        | ["normalTexture", "scale"]
        | ["extensions", "KHR_materials_emissive_strength", "emissiveStrength"] => Constant::Float(1.0),
        ["emissiveFactor"] => Constant::Float3(Vec3::ZERO),
        ["alphaCutoff"] => Constant::Float(0.5),
        [.., "extensions", UV_TRANSFORM, "offset"] => Constant::Float2(Vec2::ZERO),
        [.., "extensions", UV_TRANSFORM, "scale"] => Constant::Float2(Vec2::ONE),
        _ => return None,
    })
}

fn light_default(path: &[&str]) -> Option<Constant> {
    Some(match path {
        ["color"] => Constant::Float3(Vec3::ONE),
        ["intensity"] => Constant::Float(1.0),
        ["range"] => Constant::Float(f32::INFINITY),
        ["spot", "outerConeAngle"] => Constant::Float(std::f32::consts::FRAC_PI_4),
        _ => return None,
    })
}

impl Reader<'_, '_> {
    /// How many entries the list at this pointer has, if it is one that is supported.
    pub(super) fn length_of(&self, list: &str) -> Option<usize> {
        let document = self.import.document;
        Some(match segments(list)[..] {
            ["nodes"] => document.nodes.len(),
            ["meshes"] => document.meshes.len(),
            ["materials"] => document.materials.len(),
            ["animations"] => document.animations.len(),
            ["cameras"] => document.cameras.len(),
            ["skins"] => document.skins.len(),
            ["scenes"] => document.scenes.len(),
            ["extensions", LIGHTS, "lights"] => document.extensions.list(LIGHTS, "lights").len(),
            ["nodes", node, "children"] => at(&document.nodes, node).map_or(0, |node| node.children.len()),
            ["nodes", node, "weights"] => morph_count(document, at(&document.nodes, node).and_then(|node| node.mesh)),
            ["meshes", mesh, "primitives"] => at(&document.meshes, mesh).map_or(0, |mesh| mesh.primitives.len()),
            ["scenes", scene, "nodes"] => at(&document.scenes, scene).map_or(0, |scene| scene.nodes.len()),
            _ => return None,
        })
    }

    /// `None` if the file has nothing there.
    pub(super) fn value_at(&mut self, pointer: &str) -> Result<Option<ExpressionId>> {
        let (import, document) = (self.import, self.import.document);
        let position = |index: &str| index.parse().ok().filter(|&index: &usize| index < document.nodes.len());
        if let Some(list) = pointer.strip_suffix(".length") {
            let length = self.length_of(list).ok_or_else(|| unsupported(pointer))?;
            return Ok(Some(self.draft.int(length as i32)));
        }
        let index = match segments(pointer)[..] {
            ["nodes", node, "mesh"] => at(&document.nodes, node).and_then(|node| node.mesh),
            ["nodes", node, "skin"] => at(&document.nodes, node).and_then(|node| node.skin),
            ["nodes", node, "camera"] => at(&document.nodes, node).and_then(|node| node.camera),
            ["nodes", node, "parent"] => at(&import.parents, node).copied().flatten().map(Int),
            ["nodes", node, "children", child] => {
                at(&document.nodes, node).and_then(|node| at(&node.children, child).copied())
            }
            ["nodes", node, "extensions", LIGHTS, "light"] => {
                at(&document.nodes, node).and_then(|node| Int::of(&node.extensions.get(LIGHTS)?["light"]))
            }
            ["meshes", mesh, "primitives", primitive, "material"] => {
                at(&document.meshes, mesh).and_then(|mesh| at(&mesh.primitives, primitive)?.material)
            }
            ["scene"] => document.scene,
            ["scenes", scene, "nodes", root] => {
                at(&document.scenes, scene).and_then(|scene| at(&scene.nodes, root).copied())
            }
            ["nodes", node, "matrix"] => return position(node).map(|node| self.matrix_of(&[node])).transpose(),
            ["nodes", node, "globalMatrix"] => {
                return position(node)
                    .map(|node| self.line_of(node).and_then(|line| self.matrix_of(&line)))
                    .transpose();
            }
            ["animations", clip, "extensions", "KHR_interactivity", name] => return self.clip_value(clip, name),
            _ => return self.property(pointer)?.map(|property| self.read_property(&property)).transpose(),
        };
        Ok(index.map(|index| self.draft.int(index.0 as i32)))
    }

    /// The matrix from the first node's space to that of the last one's parent.
    fn matrix_of(&mut self, line: &[usize]) -> Result<ExpressionId> {
        let mut product = None;
        for node in line.iter().rev() {
            let mut parts = Vec::new();
            for part in ["translation", "rotation", "scale"] {
                self.spend(1)?;
                parts.push(self.value_at(&format!("/nodes/{node}/{part}"))?.ok_or("a node has no pose")?);
            }
            let own = self.draft.call(Function::Compose, &parts);
            product = Some(product.map_or(own, |above| self.draft.call(Function::MatrixProduct, &[above, own])));
        }
        product.ok_or_else(|| "a node has no pose".into())
    }

    /// `None` if the file has nothing there.
    pub(super) fn property(&mut self, pointer: &str) -> Result<Option<Property>> {
        self.spend(1)?;
        let document = self.import.document;
        let rest = match &segments(pointer)[..] {
            ["nodes", node, path @ ..] => match node.parse().ok().filter(|&node: &usize| node < document.nodes.len()) {
                Some(node) => self.node_rest(node, path).ok_or_else(|| unsupported(pointer))?,
                None => None,
            },
            ["materials", material, path @ ..] => {
                let default = material_default(path).ok_or_else(|| unsupported(pointer))?;
                at(&document.materials, material).map(|json| given_or(json.get(path[0]), &path[1..], default))
            }
            ["extensions", LIGHTS, "lights", light, path @ ..] => {
                let default = light_default(path).ok_or_else(|| unsupported(pointer))?;
                at(document.extensions.list(LIGHTS, "lights"), light).map(|json| given_or(Some(json), path, default))
            }
            _ => return Err(unsupported(pointer)),
        };
        Ok(rest.map(|rest| Property { pointer: pointer.into(), rest }))
    }

    /// The outer `None` is for a path that is not supported.
    fn node_rest(&self, node: usize, path: &[&str]) -> Option<Option<Constant>> {
        let document = self.import.document;
        let json = &document.nodes[node];
        Some(Some(match path {
            ["translation"] => Constant::Float3(hierarchy::pose(json).0.position),
            ["rotation"] => Constant::Float4(hierarchy::pose(json).0.rotation.into()),
            ["scale"] => Constant::Float3(hierarchy::pose(json).0.scale),
            ["weights", index] => {
                let exists = index.parse().is_ok_and(|index: usize| index < morph_count(document, json.mesh));
                let weights = json.weights.as_ref().or_else(|| Some(&document.meshes.get(json.mesh?.0)?.weights));
                let weight = weights.and_then(|weights| at(weights, index).copied()).unwrap_or(0.0);
                return Some(exists.then_some(Constant::Float(weight)));
            }
            ["extensions", names @ ..] => {
                let flag = Flag::ALL.into_iter().find(|flag| flag.extension_and_field() == names)?;
                Constant::Bool(flag.at_rest(self.import, node))
            }
            _ => return None,
        }))
    }

    pub(super) fn read_property(&mut self, property: &Property) -> Result<ExpressionId> {
        if property.is_pose()
            && let [place] = self.places_of(property)?[..]
        {
            let value = self.draft.read(place, property.rest.kind());
            return Ok(self.mirrored(property, value));
        }
        self.uses.read.insert(property.pointer.clone());
        if !self.may(|uses| uses.written.contains(&property.pointer)) {
            return Ok(self.draft.constant(property.rest));
        }
        let variable = self.draft.variable(&property.pointer, property.rest);
        Ok(self.draft.get(variable))
    }

    pub(super) fn write(&mut self, property: &Property, mut value: ExpressionId) -> Result<StepId> {
        let (places, mut steps) = (self.places_of(property)?, Vec::new());
        self.uses.written.insert(property.pointer.clone());
        if self.uses.read.contains(&property.pointer) || self.may(|uses| uses.read.contains(&property.pointer)) {
            let variable = self.draft.variable(&property.pointer, property.rest);
            steps.push(self.draft.assign(variable, value));
            value = if self.draft.known(value).is_some() { value } else { self.draft.get(variable) };
        }
        self.spend(places.len())?;
        for place in places {
            let in_scene = match self.draft.program.places[place.0].target {
                Target::Material(_, MaterialProperty::TextureOffset(_)) => self.flipped_offset(property, value)?,
                Target::Node(_, NodeProperty::SpotAngle) => formula!(self.draft, Multiply(value, 2.0)),
                _ => self.mirrored(property, value),
            };
            steps.push(self.draft.step(Step::Set(place, in_scene)));
        }
        Ok(self.draft.sequence(steps))
    }

    /// A mirror is its own inverse, so this serves both ways.
    fn mirrored(&mut self, property: &Property, value: ExpressionId) -> ExpressionId {
        let mirror = self.import.mirror;
        let signs = match segments(&property.pointer)[..] {
            ["nodes", _, "translation"] => Constant::Float3(mirror.vector(Vec3::ONE)),
            ["nodes", _, "rotation"] => Constant::Float4(mirror.rotation(Quat::from_vec4(Vec4::ONE)).into()),
            _ => return value,
        };
        formula!(self.draft, Multiply(value, { self.draft.constant(signs) }))
    }

    /// With v flipped, a texture's offset is `(x, 1 - scale.y - y)`. `value` is for the one that `property` is.
    fn flipped_offset(&mut self, property: &Property, value: ExpressionId) -> Result<ExpressionId> {
        let (transform, written) = property.pointer.rsplit_once('/').unwrap_or_default();
        let mut parts = [value; 2];
        for (part, name) in parts.iter_mut().zip(["offset", "scale"]).filter(|(_, name)| *name != written) {
            *part = self.value_at(&format!("{transform}/{name}"))?.ok_or("a texture has no transform")?;
        }
        let [offset, scale] = parts.map(|part| self.draft.numbers(part));
        Ok(formula!(self.draft, Combine({ offset[0] }, Subtract(Subtract(1.0, { scale[1] }), { offset[1] }))))
    }

    /// The places are empty for what the scene that is shown does not use.
    fn places_of(&mut self, property: &Property) -> Result<Vec<PlaceId>> {
        if let Some(known) = self.places.get(&property.pointer) {
            return Ok(known.clone());
        }
        let mut rest = Vec4::W;
        (0..4).zip(property.rest.numbers()).for_each(|(index, number)| rest[index] = number);
        let mut places = Vec::new();
        for target in self.targets_of(&property.pointer)? {
            places.push(PlaceId(self.draft.program.places.len()));
            let rest = self.rest_in_scene(&target).unwrap_or(rest);
            self.draft.program.places.push(Place { target, rest });
        }
        self.places.insert(property.pointer.clone(), places.clone());
        Ok(places)
    }

    /// For the targets whose values are not glTF's own.
    fn rest_in_scene(&self, target: &Target) -> Option<Vec4> {
        Some(match target {
            Target::Node(id, NodeProperty::Position) => self.import.scene[*id].transform.position.extend(0.0),
            Target::Node(id, NodeProperty::Rotation) => self.import.scene[*id].transform.rotation.into(),
            Target::Material(material, MaterialProperty::TextureOffset(name)) => {
                material.texture(name)?.transform.translation.extend(0.0).extend(0.0)
            }
            _ => return None,
        })
    }

    fn targets_of(&mut self, pointer: &str) -> Result<Vec<Target>> {
        let import = self.import;
        if pointer.ends_with("/selectable") || pointer.ends_with("/hoverable") {
            return Ok(Vec::new());
        }
        if pointer.contains(LIGHTS) || pointer.contains("/weights/") {
            self.spend(import.node_ids.len())?;
        }
        Ok(match import.resolve(pointer).ok_or_else(|| unsupported(pointer))? {
            Pointed::Nodes(nodes, property) => nodes.into_iter().map(|id| Target::Node(id, property.clone())).collect(),
            Pointed::Weights(nodes, index) => {
                let name =
                    |id| import.scene[id].component::<SkinnedMeshRenderer>()?.renderer.mesh.blend_shapes.get(index?);
                nodes
                    .into_iter()
                    .filter_map(|id| Some(Target::Node(id, NodeProperty::BlendShape(name(id)?.clone()))))
                    .collect()
            }
            Pointed::Material(material, property) => vec![Target::Material(material, property)],
            Pointed::Uv(material, texture, part) => {
                let scale = matches!(part, UvPart::Scale).then(|| MaterialProperty::TextureScale(texture.clone()));
                let properties = scale.into_iter().chain([MaterialProperty::TextureOffset(texture)]);
                properties.map(|property| Target::Material(material.clone(), property)).collect()
            }
            Pointed::Unused => Vec::new(),
        })
    }
}
