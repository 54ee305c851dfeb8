//! The materials and shader rules that a file declares.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{Affine2, Vec2, Vec4};
use resobridge_scene::animation::{Animation, MaterialProperty, Target};
use resobridge_scene::components::{MeshRenderer, SkinnedMeshRenderer};
use resobridge_scene::{
    Diagnostic, Files, Filter, Link, Material, Node, NodeId, Property, SourceComponent, Texture, Wrap,
};
use resobridge_schema::nearest;

use super::Expander;
use crate::error::Result;
use crate::format::components::{self as tables};
use crate::format::v1::{self, MaterialChoice};
use crate::format::values::{self, COLOR_FORMS, Members};
use crate::origin::Tree;
use crate::place::Place;

pub const DEFAULT_SHADER: &str = "glTF/pbrMetallicRoughness";
/// The properties of glTF's core, against which near misses are reported.
const CORE_PROPERTIES: [&str; 13] = [
    "shader",
    "baseColorFactor",
    "baseColorTexture",
    "metallicFactor",
    "roughnessFactor",
    "metallicRoughnessTexture",
    "normalTexture",
    "occlusionTexture",
    "emissiveFactor",
    "emissiveTexture",
    "alphaMode",
    "alphaCutoff",
    "doubleSided",
];

type Properties = BTreeMap<String, Property>;

struct Declared {
    material: Arc<Material>,
    /// It names no shader, so it only changes the material that it replaces.
    is_partial: bool,
}

pub(super) struct Palette {
    files: Files,
    declared: BTreeMap<String, Declared>,
    rules: Vec<(v1::Rule, Properties)>,
    /// By the addresses of the declared material and of the replaced one, which the entry keeps from being reused.
    blends: BTreeMap<[*const Material; 2], [Arc<Material>; 2]>,
}

impl Palette {
    pub fn read(expander: &mut Expander<'_>, file: &v1::File, top: &Place) -> Result<Self> {
        let mut palette = Self {
            files: expander.files.clone(),
            declared: BTreeMap::new(),
            rules: Vec::new(),
            blends: BTreeMap::new(),
        };
        for (name, table) in &file.material {
            let mut material = Material::new(name, table.shader.as_deref().unwrap_or(DEFAULT_SHADER));
            material.properties =
                properties(expander, &material.shader, &table.properties, &top.key("material").key(name))?;
            palette.declared.insert(
                name.clone(),
                Declared { material: expander.files.cached_material(material), is_partial: table.shader.is_none() },
            );
        }
        for (index, rule) in file.rule.iter().enumerate() {
            let place = top.key("rule").index(index).key("set");
            palette.rules.push((rule.clone(), properties(expander, &rule.replacement, &rule.set, &place)?));
        }
        Ok(palette)
    }

    pub fn check(&self, name: &str) -> std::result::Result<(), String> {
        self.declared.get(name).map(drop).ok_or_else(|| self.lack_of(name))
    }

    fn lack_of(&self, name: &str) -> String {
        format!("this file declares no material {name:?}{}", nearest(name, self.declared.keys().map(String::as_str)))
    }

    /// The declared material `name`, in the place of `old` if there is one.
    pub fn get(&mut self, name: &str, old: Option<&Arc<Material>>, place: &Place) -> Result<Arc<Material>> {
        let declared = self.declared.get(name).ok_or_else(|| place.error(self.lack_of(name)))?;
        let Some(old) = old.filter(|_| declared.is_partial) else { return Ok(Arc::clone(&declared.material)) };
        let [_, blend] = self.blends.entry([&declared.material, old].map(Arc::as_ptr)).or_insert_with(|| {
            let mut blend = Material::clone(old);
            name.clone_into(&mut blend.name);
            blend.change(declared.material.properties.clone());
            [Arc::clone(old), self.files.cached_material(blend)]
        });
        Ok(Arc::clone(blend))
    }

    pub fn assign(
        &mut self,
        tree: &mut Tree,
        id: NodeId,
        choice: &MaterialChoice,
        place: &Place,
    ) -> Result<Vec<Diagnostic>> {
        let names = choice.names();
        let subtree = tree.subtree(id);
        let nodes = if matches!(choice, MaterialChoice::BySubmesh(_)) { &[id] } else { &subtree[..] };
        names.iter().try_for_each(|name| self.get(name, None, place).map(drop))?;
        let (mut found_names, mut count, mut replaced) = (BTreeSet::new(), 0, Vec::new());
        for &node in nodes {
            // A node that is left alone stays shared with the last reading.
            if !may_concern(choice, &tree[node]) {
                continue;
            }
            let (mut index, mut materials) = (0, Vec::new());
            for component in &tree[node].components {
                for link in component.links() {
                    let Link::Material(old) = link else { continue };
                    let is_reached = reaches(choice, component.as_ref());
                    let name = chosen_name(choice, index, &old).filter(|_| is_reached);
                    index += usize::from(is_reached);
                    let Some(name) = name else {
                        materials.push(old);
                        continue;
                    };
                    if matches!(choice, MaterialChoice::ByName(_)) && !found_names.contains(&old.name) {
                        found_names.insert(old.name.clone());
                    }
                    let new = self.get(name, Some(&old), place)?;
                    // A material that is only changed keeps its animation. One with a shader of its own has none.
                    replaced.push((old, self.declared[name].is_partial.then(|| Arc::clone(&new))));
                    materials.push(new);
                }
            }
            tree.set_materials(node, &materials);
            count += index;
        }
        let animators = tree.ancestors(id).skip(1).chain(subtree.iter().copied()).collect();
        tree.follow_replacements(animators, &replaced);
        let missed = match choice {
            _ if tree[id].incomplete => Vec::new(),
            MaterialChoice::ByName(names) => {
                let hint = |name| {
                    let others = subtree.iter().flat_map(|&node| tree[node].linked_materials());
                    let all: BTreeSet<String> = others.map(|own| own.name.clone()).chain(found_names.clone()).collect();
                    nearest(name, all.iter().map(String::as_str)).to_string()
                };
                let absent = names.keys().filter(|name| !found_names.contains(*name));
                absent.map(|name| format!("nothing here has a material {name:?}{}", hint(name))).collect()
            }
            _ if names.len() > count => vec![format!("{} material(s) are given for {count} submesh(es)", names.len())],
            _ => Vec::new(),
        };
        Ok(missed.into_iter().map(|message| place.warning("material-target-gone", message)).collect())
    }

    pub fn apply_rules(&self, tree: &mut Tree) {
        if self.rules.is_empty() {
            return;
        }
        let mut rules_by_result = BTreeMap::new();
        tree.replace_materials(NodeId::ROOT, |old| {
            let (rule, new) = self.by_rule(old)?;
            rules_by_result.insert(Arc::as_ptr(&new), rule);
            Some(new)
        });
        for id in tree.nodes_with::<Animation>() {
            let clips = tree[id].components_of_mut::<Animation>().flat_map(|animation| &mut animation.clips);
            for track in clips.flat_map(|clip| &mut clip.tracks) {
                use MaterialProperty::{TextureOffset, TextureScale, Value};
                if let Target::Material(material, Value(name) | TextureOffset(name) | TextureScale(name)) =
                    &mut track.target
                    && let Some(renamed) =
                        rules_by_result.get(&Arc::as_ptr(material)).and_then(|rule| rule.rename.get(name))
                {
                    name.clone_from(renamed);
                }
            }
        }
    }

    fn by_rule(&self, old: &Material) -> Option<(&v1::Rule, Arc<Material>)> {
        let fits = |pattern: &str| {
            pattern.strip_suffix('*').map_or(old.shader == pattern, |start| old.shader.starts_with(start))
        };
        let (rule, set) = self.rules.iter().find(|(rule, _)| old.is_available && fits(&rule.shader))?;
        let mut new = Material::new(&old.name, &rule.replacement);
        new.properties.clone_from(&old.properties);
        new.properties.retain(|name, _| !rule.rename.contains_key(name));
        let renamed = rule.rename.iter().filter_map(|(from, to)| Some((to.clone(), old.properties.get(from)?.clone())));
        new.changed.clone_from(&old.changed);
        new.properties.extend(renamed);
        new.change(set.clone());
        Some((rule, self.files.cached_material(new)))
    }
}

/// The declared material for `old`, which is a node's `index`th.
fn chosen_name<'a>(choice: &'a MaterialChoice, index: usize, old: &Material) -> Option<&'a String> {
    match choice {
        MaterialChoice::Everywhere(name) => Some(name),
        MaterialChoice::BySubmesh(names) => names.get(index),
        MaterialChoice::ByName(names) => names.get(&old.name),
    }
}

fn may_concern(choice: &MaterialChoice, node: &Node) -> bool {
    let MaterialChoice::ByName(names) = choice else { return !node.components.is_empty() };
    let mut has_one = false;
    node.for_each_material(|material| has_one |= names.contains_key(&material.name));
    has_one
}

/// A material that is named is replaced wherever it is. Otherwise only those of meshes are.
fn reaches(choice: &MaterialChoice, component: &dyn SourceComponent) -> bool {
    match choice {
        MaterialChoice::ByName(_) => component.downcast::<Animation>().is_none(),
        _ => component.downcast::<MeshRenderer>().is_some() || component.downcast::<SkinnedMeshRenderer>().is_some(),
    }
}

fn properties(expander: &mut Expander<'_>, shader: &str, members: &Members, place: &Place) -> Result<Properties> {
    let mut found = Properties::new();
    for (name, value) in members {
        if shader.starts_with("glTF/")
            && !name.contains('.')
            && !CORE_PROPERTIES.contains(&name.as_str())
            && !name.contains('_')
        {
            let message = format!("{shader} has no property {name:?}{}", nearest(name, CORE_PROPERTIES));
            expander.diagnostics.push(place.key(name).warning("unknown-property", message));
        }
        found.insert(name.clone(), property(expander, name, &value.0, &place.key(name))?);
    }
    Ok(found)
}

fn property(expander: &mut Expander<'_>, name: &str, value: &toml::Value, place: &Place) -> Result<Property> {
    let lowercase = name.to_lowercase();
    let is_color =
        ["color", "colorfactor", "tint"].iter().any(|end| lowercase.ends_with(end)) || name == "emissiveFactor";
    let color = || values::color(value).map(Property::Color).ok_or_else(|| place.error(COLOR_FORMS));
    Ok(match value {
        toml::Value::Boolean(flag) if !is_color => Property::Bool(*flag),
        toml::Value::String(text) if is_color || text.starts_with('#') => color()?,
        toml::Value::String(file) if lowercase.ends_with("texture") || name.ends_with("Tex") => {
            Property::Texture(Texture::new(expander.image(place, file)))
        }
        toml::Value::String(_) if name.ends_with("Factor") => {
            return Err(place.error("expected a number, without quotes"));
        }
        toml::Value::String(text) => Property::Text(text.clone()),
        toml::Value::Table(table) if table.contains_key("texture") => {
            Property::Texture(texture(expander, value, place)?)
        }
        toml::Value::Table(_) => {
            color().map_err(|_| place.error(format_args!("{COLOR_FORMS}; or {{ texture = \"file\" }}")))?
        }
        toml::Value::Array(_) if is_color => color()?,
        toml::Value::Array(_) => {
            let numbers = values::numbers(value).filter(|numbers| (1..=4).contains(&numbers.len()));
            let mut numbers = numbers.ok_or_else(|| place.error("expected up to 4 finite numbers"))?;
            numbers.resize(4, 0.0);
            Property::Vector(Vec4::from_slice(&numbers))
        }
        _ => Property::Float(values::number(value).ok_or_else(|| place.error("expected a finite number"))?),
    })
}

fn texture(expander: &mut Expander<'_>, value: &toml::Value, place: &Place) -> Result<Texture> {
    let table: tables::Texture = crate::format::read_value(value, place)?;
    let mut texture = Texture::new(expander.image(&place.key("texture"), &table.texture));
    let wrap = match table.wrap {
        Some(tables::Wrap::Clamp) => Wrap::Clamp,
        Some(tables::Wrap::Mirror) => Wrap::Mirror,
        Some(tables::Wrap::Repeat) | None => Wrap::Repeat,
    };
    (texture.sampler.wrap_u, texture.sampler.wrap_v) = (wrap, wrap);
    texture.sampler.filter =
        if table.filter == Some(tables::Filter::Nearest) { Filter::Nearest } else { Filter::Smooth };
    texture.uv_set = table.uv_set.into();
    let (scale, offset) =
        (table.scale.map_or(Vec2::ONE, |v| v.0.into()), table.offset.map_or(Vec2::ZERO, |v| v.0.into()));
    texture.transform = Affine2::from_scale_angle_translation(scale, 0.0, offset);
    Ok(texture)
}
