//! A property's value in the scene: applied to it for good, or as the changes of a reaction.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{Affine2, Quat, Vec4, Vec4Swizzles};
use resobridge_scene::animation::{MaterialProperty, NodeProperty, Target};
use resobridge_scene::behaviour::Change;
use resobridge_scene::components::{AudioSource, Brightness, Light, MeshRenderer, Particles, SkinnedMeshRenderer};
use resobridge_scene::{Color, Material, Node, NodeId, Property as Setting};

use super::Wardrobe;
use super::cutting::{self, Cut, Piece};
use super::property::{Property, TILING, renderer, shape_index};
use super::table::Table;

/// The materials of the renderers that the menu changes.
pub(super) struct Looks {
    /// By node, submesh and the slot's value.
    materials: BTreeMap<(NodeId, usize, i32), Arc<Material>>,
    /// For each submesh of a mesh that was cut.
    pieces: BTreeMap<NodeId, Vec<Piece>>,
    unseen: Arc<Material>,
}

impl Looks {
    /// Applies the tables' values at rest.
    pub fn new(wardrobe: &mut Wardrobe<'_>, tables: &BTreeMap<Property, Table>) -> Self {
        let unseen = Material::new("Deleted", "glTF/unlit").with("alphaMode", Setting::Text("MASK".into()));
        let unseen = unseen.with("baseColorFactor", Setting::Color(Color::Linear(Vec4::ZERO)));
        let mut looks = Self { materials: BTreeMap::new(), pieces: BTreeMap::new(), unseen: Arc::new(unseen) };
        let (mut painted, mut cuts) = (BTreeSet::new(), BTreeMap::<NodeId, Vec<Cut>>::new());
        for (property, table) in tables {
            match property {
                Property::Slot(node, _) | Property::Material(node, _) => _ = painted.insert(*node),
                Property::Node(node, property) => apply(&mut wardrobe.tree.scene[*node], property, table.at_rest),
                Property::Enabled(node, _, kind) => {
                    enable(&mut wardrobe.tree.scene[*node], kind, table.at_rest.x != 0.0)
                }
                Property::Deleted(node, shape) if table.values.iter().any(|value| value.x != 0.0) => {
                    let leaders = std::iter::successors(Some(property), |own| Some(&wardrobe.followers.get(own)?.0));
                    let threshold = leaders.take(tables.len()).find_map(|own| wardrobe.thresholds.get(own));
                    let is_for_good = table.values.iter().all(|value| value.x != 0.0);
                    let cut = Cut { shape: shape.clone(), threshold: threshold.copied().unwrap_or(0.01), is_for_good };
                    cuts.entry(*node).or_default().push(cut);
                }
                Property::Deleted(..) => {}
            }
        }
        painted.into_iter().for_each(|node| looks.paint(node, wardrobe, tables));
        for (node, cuts) in cuts {
            let Some(skin) = wardrobe.tree.scene[node].components_of_mut::<SkinnedMeshRenderer>().next() else {
                continue;
            };
            match cutting::cut(&mut skin.renderer, &cuts) {
                Ok(pieces) => drop(looks.pieces.insert(node, pieces)),
                Err(cause) => wardrobe.not_converted(&format!("deletion of polygons, as {cause}"), node),
            }
        }
        looks
    }

    /// A renderer whose materials' values change gets copies, so that no other changes with it.
    fn paint(&mut self, node: NodeId, wardrobe: &mut Wardrobe<'_>, tables: &BTreeMap<Property, Table>) {
        let own =
            tables.range(Property::Material(node, String::new())..).map_while(|(property, table)| match property {
                Property::Material(owner, name) if *owner == node => Some((name.as_str(), table.at_rest)),
                _ => None,
            });
        let (values, mut copies): (Vec<_>, BTreeMap<_, _>) = (own.collect(), BTreeMap::new());
        let mut copy = |material: &Arc<Material>| match values.is_empty() {
            true => Arc::clone(material),
            false => Arc::clone(
                copies.entry(Arc::as_ptr(material)).or_insert_with(|| Arc::new(with_values(material, &values))),
            ),
        };
        let saved = renderer(&wardrobe.tree.scene[node]).map(|own| own.materials.clone()).unwrap_or_default();
        let mut worn = Vec::new();
        for (index, saved) in saved.iter().enumerate() {
            let table = tables.get(&Property::Slot(node, index));
            let at_rest = table.map_or(-1, |table| table.at_rest.x as i32);
            for number in table.iter().flat_map(|table| &table.values).map(|value| value.x as i32).chain([at_rest]) {
                let material = usize::try_from(number).map_or(saved, |number| &wardrobe.materials[number]);
                self.materials.entry((node, index, number)).or_insert_with(|| copy(material));
            }
            worn.push(Arc::clone(&self.materials[&(node, index, at_rest)]));
        }
        with_renderer(&mut wardrobe.tree.scene[node], |own| own.materials.clone_from(&worn));
    }

    pub fn changes(&self, property: &Property, value: Vec4) -> Vec<Change> {
        let dress = |node: NodeId, material: &Arc<Material>, takes: &dyn Fn(&Piece) -> bool| -> Option<Vec<Change>> {
            let taken = self.pieces.get(&node)?.iter().enumerate().filter(|(_, piece)| takes(piece));
            Some(
                taken
                    .map(|(index, _)| Change::Material { node, submesh: Some(index), material: Arc::clone(material) })
                    .collect(),
            )
        };
        match *property {
            Property::Node(node, ref property) => {
                vec![Change::Value(Target::Node(node, property.clone()), in_scene(property, value))]
            }
            Property::Enabled(node, _, kind) => {
                vec![Change::Enabled { node, component: kind.into(), is_on: value.x != 0.0 }]
            }
            Property::Slot(node, index) => {
                let material = &self.materials[&(node, index, value.x as i32)];
                let whole = || vec![Change::Material { node, submesh: Some(index), material: Arc::clone(material) }];
                dress(node, material, &|piece| piece.submesh == index).unwrap_or_else(whole)
            }
            Property::Deleted(node, ref shape) => {
                dress(node, &self.unseen, &|piece| piece.shapes.contains(shape)).unwrap_or_default()
            }
            Property::Material(node, ref name) => {
                let mut seen = BTreeSet::new();
                let all = self.materials.range((node, 0, i32::MIN)..=(node, usize::MAX, i32::MAX)).map(|(_, own)| own);
                all.filter(|own| seen.insert(Arc::as_ptr(own)))
                    .flat_map(|own| material_changes(own, name, value))
                    .collect()
            }
        }
    }
}

/// The value as the kind of thing that the material has under that name.
fn setting(material: &Material, name: &str, value: Vec4) -> Option<Setting> {
    Some(match material.properties.get(name)? {
        Setting::Color(Color::Srgb(_)) => Setting::Color(Color::Srgb(value)),
        Setting::Color(_) => Setting::Color(Color::Linear(value)),
        Setting::Vector(_) => Setting::Vector(value),
        Setting::Float(_) => Setting::Float(value.x),
        _ => return None,
    })
}

fn with_values(original: &Material, values: &[(&str, Vec4)]) -> Material {
    let mut material = original.clone();
    for &(name, value) in values {
        material.properties.extend(setting(original, name, value).map(|setting| (name.to_owned(), setting)));
        if let Some(Setting::Texture(texture)) =
            name.strip_suffix(TILING).and_then(|own| material.properties.get_mut(own))
        {
            texture.transform = Affine2::from_scale_angle_translation(value.xy(), 0.0, value.zw());
        }
    }
    material
}

fn material_changes(material: &Arc<Material>, name: &str, value: Vec4) -> Vec<Change> {
    let change = |property, value| Change::Value(Target::Material(Arc::clone(material), property), value);
    if let Some(texture) = name.strip_suffix(TILING).filter(|own| material.texture(own).is_some()) {
        let [scale, offset] = [value.xy(), value.zw()].map(|pair| pair.extend(0.0).extend(0.0));
        return vec![
            change(MaterialProperty::TextureScale(texture.into()), scale),
            change(MaterialProperty::TextureOffset(texture.into()), offset),
        ];
    }
    let value = setting(material, name, value)
        .map(|own| if let Setting::Color(color) = own { color.to_linear() } else { value });
    Vec::from_iter(value.map(|value| change(MaterialProperty::Value(name.into()), value)))
}

/// VRChat's projects have linear intensities.
fn in_scene(property: &NodeProperty, value: Vec4) -> Vec4 {
    if *property == NodeProperty::LightBrightness {
        Vec4::X * Brightness::intensity_from_linear(value.x.max(0.0))
    } else {
        value
    }
}

fn with_renderer(node: &mut Node, mut change: impl FnMut(&mut MeshRenderer)) {
    node.components_of_mut::<MeshRenderer>().for_each(&mut change);
    node.components_of_mut::<SkinnedMeshRenderer>().for_each(|skin| change(&mut skin.renderer));
}

fn apply(node: &mut Node, property: &NodeProperty, value: Vec4) {
    let value = in_scene(property, value);
    match property {
        NodeProperty::Position => node.transform.position = value.xyz(),
        NodeProperty::Rotation => node.transform.rotation = Quat::from_vec4(value),
        NodeProperty::Scale => node.transform.scale = value.xyz(),
        NodeProperty::Active => node.active = value.x != 0.0,
        NodeProperty::BlendShape(name) => {
            let index = shape_index(node, name);
            let weights =
                node.components_of_mut::<SkinnedMeshRenderer>().filter_map(|skin| skin.weights.get_mut(index?));
            weights.for_each(|weight| *weight = value.x);
        }
        _ => node.components_of_mut::<Light>().for_each(|light| match property {
            NodeProperty::LightColor => light.color = Color::Linear(value.with_w(1.0)),
            NodeProperty::LightRange => light.range = Some(value.x),
            _ => light.brightness = Brightness::Engine(value.x),
        }),
    }
}

fn enable(node: &mut Node, kind: &str, is_on: bool) {
    match kind {
        "MeshRenderer" => with_renderer(node, |own| own.enabled = is_on),
        "ParticleSystem" => node.components_of_mut::<Particles>().for_each(|own| own.enabled = is_on),
        "Light" => node.components_of_mut::<Light>().for_each(|own| own.enabled = is_on),
        _ => node.components_of_mut::<AudioSource>().for_each(|own| own.enabled = is_on),
    }
}
