use std::sync::Arc;

use glam::{Vec3, Vec4};
use resobridge_importers::{ImportOptions, import};
use resobridge_scene::components::{Beam, Brightness, Collider, Generic, Light, MeshRenderer, Shape};
use resobridge_scene::grouping::Instance;
use resobridge_scene::{Color, Files, Scene};

use crate::{Project, node, paths, warnings};

fn renderer<'a>(scene: &'a Scene, path: &str) -> &'a MeshRenderer {
    node(scene, path).component().unwrap()
}

#[test]
fn instances_of_variants_nest_share_assets_and_take_overrides() {
    let project = Project::new(
        r#"id = "lobby"
        [[node]]
        source = "chair.gltf"
        position = [1, 0, 2]
        rotation = [0, 90, 0]
        [[node]]
        name = "Stool"
        source = "parts\\stool.scene.toml"
        [node.override."Seat/Pillow"]
        active = false
        [[node.override.Leg.node]]
        name = "Foot"
        "#,
    )
    .with("parts/stool", "base = '../chair.gltf'\n[override.'Leg#2']\nremove = true\n[override.'Seat/Cushion']\nname = 'Pillow'\nscale = 2");
    let files = Files::default();
    let scene = import(&project.main(), &files, &ImportOptions::default()).unwrap();
    let chair = ["chair", "chair/Seat", "chair/Seat/Cushion", "chair/Leg", "chair/Leg"];
    assert_eq!(
        paths(&scene),
        [chair, ["Stool", "Stool/Seat", "Stool/Seat/Pillow", "Stool/Leg", "Stool/Leg/Foot"]].concat()
    );
    assert_eq!(scene.id.as_deref(), Some("lobby"));
    assert!((node(&scene, "chair").transform.rotation * Vec3::Z).abs_diff_eq(Vec3::X, 1e-6));
    let pillow = node(&scene, "Stool/Seat/Pillow");
    assert_eq!((pillow.active, pillow.transform.scale), (false, Vec3::splat(2.0)));
    assert!(Arc::ptr_eq(&renderer(&scene, "Stool/Seat/Pillow").mesh, &renderer(&scene, "chair/Seat/Cushion").mesh));
    assert!(files.dependencies().keys().any(|path| path.ends_with("parts/stool.scene.toml")));
}

#[test]
fn angles_apply_roll_then_pitch_then_yaw() {
    let scene = Project::new("node = [{ name = 'A', rotation = [90, 90, 90] }]").clean_scene();
    // +X rolls up to +Y, pitches to +Z, and turns to +X.
    assert!((node(&scene, "A").transform.rotation * Vec3::X).abs_diff_eq(Vec3::X, 1e-6));
    assert!((node(&scene, "A").transform.rotation * Vec3::Z).abs_diff_eq(Vec3::NEG_Y, 1e-6));
}

#[test]
fn stable_ids_differ_between_instances() {
    let main = "node = [{ id = 'a', source = 'part.scene.toml' }, { id = 'b', source = 'part.scene.toml' }]";
    let scene = Project::new(main).with("part", "node = [{ name = 'Lid', id = 'a' }]").clean_scene();
    let ids: std::collections::BTreeSet<_> = scene.nodes().filter_map(|(_, node)| node.stable_id.clone()).collect();
    assert_eq!(ids.len(), 4);
}

#[test]
fn parents_go_by_the_finished_tree_in_any_order() {
    let main = "node = [{ name = 'Tea', parent = 'Table/Cup' }, { name = 'Cup', parent = 'Table' }, { name = 'Table' },
        { name = 'Egg', parent = 'Hen' }, { name = 'Hen', parent = 'Egg' }]";
    let scene = Project::new(main).scene();
    assert_eq!(paths(&scene), ["Table", "Table/Cup", "Table/Cup/Tea", "Egg", "Hen"]);
    assert_eq!(warnings(&scene).len(), 2);
}

#[test]
fn materials_are_declared_changed_and_mapped_by_rule() {
    let scene = Project::new(
        r##"node = [
            { name = "A", source = "chair.gltf", material = "Glow" },
            { name = "B", source = "chair.gltf", material = { Fabric = "Red" } },
            { name = "C", source = "chair.gltf", override."Seat/Cushion".material = ["Red"] },
        ]
        material.Glow = { shader = "Custom/Glow", _Tint = { srgb = [1, 1, 0] } }
        material.Red = { baseColorFactor = "#ff0000" }
        rule = [{ shader = "Custom/*", use = "glTF/unlit", rename = { _Tint = "baseColorFactor" }, set.doubleSided = true }]
        "##,
    )
    .clean_scene();
    let [glow, red, also_red] =
        ["A", "B", "C"].map(|name| &renderer(&scene, &format!("{name}/Seat/Cushion")).materials[0]);
    assert_eq!((glow.shader.as_str(), glow.flag("doubleSided")), ("glTF/unlit", Some(true)));
    assert_eq!(glow.color("baseColorFactor"), Some(Color::Srgb(Vec4::new(1.0, 1.0, 0.0, 1.0))));
    assert_eq!(red.color("baseColorFactor"), Some(Color::Srgb(Vec4::new(1.0, 0.0, 0.0, 1.0))));
    assert_eq!(red.float("roughnessFactor"), Some(0.75), "the model's other properties stay");
    assert!(Arc::ptr_eq(red, also_red));
}

#[test]
fn component_tables_become_scene_components_and_overrides_keep_the_rest() {
    let main = "[[node]]\nsource = 'lamp.scene.toml'\noverride.Bulb = { light.intensity = 3, data.Flicker.rate = 2 }";
    let lamp =
        "[[node]]\nname = 'Bulb'\nlight = { type = 'spot', angle = 90 }\ncollider = { shape = 'sphere', radius = 2 }";
    let scene = Project::new(main).with("lamp", lamp).clean_scene();
    let bulb = node(&scene, "lamp/Bulb");
    let light: &Light = bulb.component().unwrap();
    assert_eq!(
        (light.beam, light.brightness),
        (Beam::Spot { full_angle_radians: std::f32::consts::FRAC_PI_2 }, Brightness::Engine(3.0))
    );
    assert!(matches!(bulb.component::<Collider>().unwrap().shape, Shape::Sphere { radius: 2.0 }));
    assert_eq!(bulb.component(), Some(&Generic::new("Flicker", serde_json::json!({ "rate": 2 }))));
}

#[test]
fn prototypes_nest_and_their_instances_are_siblings() {
    let scene = Project::new(
        r#"[[node]]
        name = "Shelf"
        prototype = true
        scale = 2
        instance = [{ name = "Left" }, { name = "Right", override.Atlas.remove = true, override.Book.instance = [{}] }]
        [[node.node]]
        name = "Book"
        prototype = true
        instance = [{ name = "Atlas" }]
        "#,
    )
    .clean_scene();
    let expected = "Shelf Shelf/Book Shelf/Atlas Left Left/Book Left/Atlas Right Right/Book Right/Book";
    assert_eq!(paths(&scene).join(" "), expected);
    assert_eq!(
        ["Shelf", "Left", "Left/Book", "Left/Atlas"].map(|path| node(&scene, path).active),
        [false, true, false, true]
    );
    assert_eq!(node(&scene, "Left").transform.scale, Vec3::splat(2.0));
    assert_eq!(scene.path(node(&scene, "Left/Atlas").component::<Instance>().unwrap().prototype), "Left/Book");
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let project = Project::new("");
    std::fs::write(project.main(), "\u{feff}version = 1\r\n[[node]]\r\nname = \"椅子\"\r\n").unwrap();
    assert_eq!(paths(&project.clean_scene()), ["椅子"]);
}
