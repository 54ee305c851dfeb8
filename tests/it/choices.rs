//! Which converter takes what.

use std::sync::Arc;

use glam::Vec3;
use resobridge::bindings::engine::UnlitMaterial;
use resobridge::scene::components::{Beam, Brightness, Generic, Light, MeshRenderer};
use resobridge::scene::{Color, Material, Mesh, MeshData, MeshPart, Node, NodeId, Property, Scene, SourceComponent};
use resobridge::{
    ComponentConverter, Context, ConvertError, Inspection, MaterialChoice, MaterialContext, MaterialConverter,
    MaterialHandle, Rank, Registry, SceneOptions, inspect,
};

fn inspect_nodes(nodes: impl IntoIterator<Item = Node>, registry: &Registry) -> Inspection {
    let mut scene = Scene::new("scene");
    for node in nodes {
        scene.add(NodeId::ROOT, node);
    }
    inspect(&scene, registry, &SceneOptions::default())
}

fn has_code(inspection: &Inspection, code: &str) -> bool {
    inspection.diagnostics.iter().any(|diagnostic| diagnostic.code == code)
}

fn lamp(beam: Beam, amount: f32) -> Node {
    Node::new("lamp").with(Light::new(beam, Brightness::Photometric(amount)))
}

struct Suns;

impl ComponentConverter for Suns {
    type Source = Light;

    fn name(&self) -> &str {
        "suns"
    }

    fn accepts(&self, light: &Light) -> bool {
        light.beam == Beam::Directional
    }

    fn convert(&self, _: &Light, _: &mut Context<'_>) -> Result<(), ConvertError> {
        Ok(())
    }
}

struct LightsOff;

impl ComponentConverter for LightsOff {
    type Source = Generic;

    fn name(&self) -> &str {
        "lights-off"
    }

    fn suppresses(&self, _: &Generic, other: &dyn SourceComponent) -> bool {
        other.downcast::<Light>().is_some()
    }

    fn convert(&self, _: &Generic, _: &mut Context<'_>) -> Result<(), ConvertError> {
        Ok(())
    }
}

#[test]
fn a_users_converter_outranks_a_built_in_one_unless_it_declines() {
    let mut registry = Registry::discover();
    registry.add_component_converter(Suns, Rank::User);
    let inspection = inspect_nodes([lamp(Beam::Directional, 1.0), lamp(Beam::Point, 1.0)], &registry);
    let takers: Vec<_> = inspection.sources.iter().map(|choice| choice.converter.as_deref()).collect();
    assert_eq!(takers, [Some("suns"), Some("light")]);
}

#[test]
fn a_converter_suppresses_others_on_its_own_node_only() {
    let mut registry = Registry::discover();
    registry.add_component_converter(LightsOff, Rank::User);
    let switched_off = lamp(Beam::Point, 1.0).with(Generic::new("off", serde_json::Value::Null));
    let inspection = inspect_nodes([switched_off, lamp(Beam::Point, 1.0)], &registry);
    let suppressors: Vec<_> = inspection.sources.iter().map(|choice| choice.suppressed_by.as_deref()).collect();
    assert_eq!(suppressors, [Some("lights-off"), None, None]);
    assert_eq!(inspection.components, inspect_nodes([lamp(Beam::Point, 1.0)], &registry).components);
}

#[test]
fn strong_lights_suggest_physical_units_and_are_limited() {
    let with_sun = |lux| inspect_nodes([lamp(Beam::Directional, lux)], &Registry::discover());
    let findings = |lux| ["exposure-chosen", "light-limited"].map(|code| has_code(&with_sun(lux), code));
    assert_eq!([100.0, 683.0, 1e6].map(findings), [[false, false], [true, false], [true, true]]);
}

/// A name and a score.
struct Bidder(&'static str, f32);

impl MaterialConverter for Bidder {
    fn name(&self) -> &str {
        self.0
    }

    fn score(&self, _: &Material) -> Option<f32> {
        Some(self.1)
    }

    fn convert(&self, _: &Material, context: &mut MaterialContext<'_>) -> Result<MaterialHandle, ConvertError> {
        Ok(context.add("material", UnlitMaterial::new()).upcast())
    }
}

/// Draws `material` on two nodes.
fn inspect_material(material: Material, bidders: Vec<(Bidder, Rank)>) -> Inspection {
    let mut registry = Registry::discover();
    bidders.into_iter().for_each(|(bidder, rank)| registry.add_material_converter(bidder, rank));
    let triangle = MeshPart::triangles(Vec3::AXES.to_vec(), vec![0, 1, 2]);
    let mesh = Arc::new(Mesh::from_data("triangle", MeshData::new(vec![triangle])));
    let node = Node::new("node").with(MeshRenderer::new(mesh, vec![Arc::new(material)]));
    inspect_nodes([node.clone(), node], &registry)
}

fn choice(material: Material, bidders: Vec<(Bidder, Rank)>) -> MaterialChoice {
    let [only] = inspect_material(material, bidders).materials.try_into().unwrap();
    only
}

#[test]
fn an_exact_shader_beats_any_score() {
    let chosen = choice(Material::new("", "glTF/unlit"), vec![(Bidder("eager", 1.0), Rank::User)]);
    assert_eq!((chosen.converter.as_deref(), chosen.exact), (Some("gltf"), true));
}

#[test]
fn the_highest_score_wins_and_ties_go_by_rank_then_name() {
    let winner = |bidders| choice(Material::new("", "Unknown"), bidders).converter.unwrap();
    assert_eq!(winner(vec![(Bidder("a", 0.5), Rank::User), (Bidder("b", 0.6), Rank::BuiltIn)]), "b");
    assert_eq!(winner(vec![(Bidder("a", 0.5), Rank::BuiltIn), (Bidder("b", 0.5), Rank::User)]), "b");
    assert_eq!(winner(vec![(Bidder("a", 0.5), Rank::User), (Bidder("b", 0.5), Rank::User)]), "a");
    assert_eq!(winner(vec![(Bidder("b", 0.5), Rank::User), (Bidder("a", 0.5), Rank::User)]), "a");
}

#[test]
fn the_fallback_knows_each_formats_spelling() {
    for name in ["_Color", "_BaseColor", "DiffuseColor", "Maya|base_color", "Kd"] {
        let material = Material::new("", "Unknown").with(name, Property::Color(Color::WHITE));
        assert_eq!(choice(material, Vec::new()).scores, [("common-names".to_owned(), 0.1)], "{name}");
    }
}

#[test]
fn a_material_that_nothing_takes_gets_a_placeholder() {
    let failed = inspect_material(Material::new("", "Unknown").with("_Wobble", Property::Float(1.0)), Vec::new());
    assert_eq!(failed.materials[0].converter, None);
    assert!(has_code(&failed, "material-failed"));
    assert_eq!(failed.components, inspect_material(Material::new("", "glTF/unlit"), Vec::new()).components);
}
