//! What a comparison of shapes and colours cannot see. Expected values follow from the glTF specification.

use glam::{Vec2, Vec3, Vec4, vec2, vec3};
use resobridge::link::ColorX;
use resobridge::sandbox::{Asset, ComponentView, Mesh, SlotView};

use crate::support::{Studio, test_scene};

/// Syncs a test scene and gives its root slot and the warnings to `check`.
fn look_at(folder: &str, flags: &[&str], check: impl FnOnce(SlotView<'_>, &str)) {
    let studio = Studio::new();
    let stderr = studio.sync(test_scene(folder).join("scene.gltf"), flags).stderr;
    studio.world.read(|world| {
        check(world.root().children().into_iter().find(|slot| !slot.is_marker()).unwrap(), &stderr);
    });
}

fn node<'w>(root: SlotView<'w>, name: &str) -> SlotView<'w> {
    root.walk().find(|slot| slot.name() == name).unwrap_or_else(|| panic!("no slot is called {name}"))
}

/// The component on a node or on its helper slot.
fn part<'w>(root: SlotView<'w>, name: &str, type_name: &str) -> ComponentView<'w> {
    node(root, name)
        .walk()
        .find_map(|slot| slot.component(type_name))
        .unwrap_or_else(|| panic!("no {type_name} on {name}"))
}

fn material<'w>(root: SlotView<'w>, name: &str) -> ComponentView<'w> {
    let materials = part(root, name, "MeshRenderer").member("Materials").unwrap();
    materials.elements()[0].target().unwrap().component().unwrap()
}

fn provider<'w>(user: ComponentView<'w>, member: &str) -> ComponentView<'w> {
    user.target(member).unwrap_or_else(|| panic!("{member} is null")).component().unwrap()
}

fn mesh<'w>(root: SlotView<'w>, name: &str) -> &'w Mesh {
    provider(part(root, name, "MeshRenderer"), "Mesh").asset().and_then(Asset::mesh).unwrap()
}

/// A map's top left pixel.
fn pixel(material: ComponentView<'_>, member: &str) -> [u8; 4] {
    let texture = provider(material, member).asset().and_then(Asset::texture).unwrap();
    texture.pixel(0, 0).unwrap().map(|channel| (channel * 255.0).round() as u8)
}

/// The members' values as text.
fn values<const N: usize>(component: ComponentView<'_>, members: [&str; N]) -> [String; N] {
    members.map(|member| component.member(member).and_then(|member| member.field()).unwrap().to_string())
}

#[track_caller]
fn assert_near(component: ComponentView<'_>, member: &str, expected: f32) {
    let actual: f32 = component.get(member).unwrap();
    assert!((actual - expected).abs() < 1e-3, "{member} is {actual}, not {expected}");
}

#[test]
fn alpha_modes_and_sidedness_reach_each_family() {
    look_at("alpha", &[], |root, _| {
        for (name, mode) in [("Opaque", "Opaque"), ("Mask", "Cutout"), ("Blend", "Alpha"), ("Glass", "Transparent")] {
            assert_eq!(material(root, name).type_name(), "PBS_Metallic");
            assert_eq!(values(material(root, name), ["BlendMode"]), [mode]);
        }
        assert_near(material(root, "Mask"), "AlphaCutoff", 0.25);
        for (name, handling) in [("Double-sided mask", "AlphaClip"), ("Double-sided blend", "AlphaBlend")] {
            assert_eq!(material(root, name).type_name(), "PBS_DualSidedMetallic");
            assert_eq!(values(material(root, name), ["AlphaHandling", "Culling"]), [handling, "Off"]);
        }
        assert_near(material(root, "Double-sided mask"), "AlphaClip", 0.5);
    });
}

#[test]
fn transmission_does_not_reveal_an_opaque_materials_alpha() {
    look_at("alpha", &[], |root, warnings| {
        let glass = material(root, "Glass");
        assert!((glass.get::<ColorX>("AlbedoColor").unwrap().a - 0.55).abs() < 1e-6);
        let texture = provider(glass, "AlbedoTexture").asset().and_then(Asset::texture).unwrap();
        assert_eq!(texture.pixel(1, 1), Some([1.0; 4]));
        assert!(warnings.contains("without refraction"), "{warnings}");
    });
}

#[test]
fn metalness_roughness_and_occlusion_are_repacked() {
    // The source pixel has occlusion 55, roughness 100 and metalness 200.
    look_at("maps", &[], |root, _| {
        let packed = material(root, "Packed");
        let [metal, occlusion, _, smoothness] = pixel(packed, "MetallicMap");
        assert_eq!([metal, occlusion, smoothness], [200 / 2, 255 - (255 - 55) / 2, 255 - 80]);
        assert_eq!(provider(packed, "OcclusionMap"), provider(packed, "MetallicMap"));
        assert_eq!(values(provider(packed, "MetallicMap"), ["PreferredProfile"]), ["Linear"]);
        assert_near(packed, "Metallic", 1.0);
        assert_near(packed, "Smoothness", 1.0);
        // One family reads green and the other red.
        assert_eq!(pixel(material(root, "Occluded"), "OcclusionMap")[1], 55);
        assert_eq!(pixel(material(root, "Double-sided occluded"), "OcclusionMap")[0], 55);
    });
}

#[test]
fn emission_is_scaled_by_its_strength_and_keeps_its_sampler() {
    look_at("maps", &[], |root, _| {
        let glowing = material(root, "Glowing");
        assert_eq!(glowing.get("EmissiveColor"), Some(ColorX::linear(4.0, 2.0, 0.0, 1.0)));
        assert_eq!(pixel(glowing, "EmissiveMap"), [255, 0, 0, 255]);
        let members = ["PreferredProfile", "WrapModeU", "WrapModeV", "FilterMode", "MipMaps"];
        assert_eq!(values(provider(glowing, "EmissiveMap"), members), ["sRGB", "Clamp", "Mirror", "Point", "false"]);
        assert_eq!(material(root, "Packed").get("EmissiveColor"), Some(ColorX::linear(0.0, 0.0, 0.0, 1.0)));
    });
}

#[test]
fn normal_maps_get_tangents_whose_bitangent_points_up_the_image() {
    look_at("maps", &[], |root, _| {
        let bumpy = material(root, "Given tangents");
        assert_eq!(pixel(bumpy, "NormalMap"), [128, 200, 230, 255]);
        assert_eq!(values(provider(bumpy, "NormalMap"), ["IsNormalMap", "PreferredProfile"]), ["true", "Linear"]);
        assert_near(bumpy, "NormalScale", 0.5);
        // Each panel faces +Z with the image upright, and glTF's +X is the engine's -X.
        let rightwards = Vec4::new(-1.0, 0.0, 0.0, -1.0);
        assert_eq!(mesh(root, "Given tangents").tangents(), [rightwards; 4]);
        assert_eq!(mesh(root, "Generated tangents").tangents(), [rightwards; 4]);
        assert_eq!(mesh(root, "Mirrored UVs").tangents(), [-rightwards; 4]);
    });
}

#[test]
fn texture_transforms_go_to_the_material_or_into_the_mesh() {
    look_at("uv-mapping", &[], |root, _| {
        // In glTF's terms, where v runs down the image. The panel's second vertex has (1, 1) and (0.5, 0.5).
        let sampled = |name: &str| {
            let [scale, offset] =
                ["TextureScale", "TextureOffset"].map(|m| material(root, name).get::<Vec2>(m).unwrap());
            let uv = mesh(root, name).uvs(0)[1] * scale + offset;
            vec2(uv.x, 1.0 - uv.y)
        };
        assert!(sampled("Tiled").abs_diff_eq(vec2(2.25, 3.5), 1e-5));
        assert!(sampled("Rotated").abs_diff_eq(vec2(1.0, -1.0), 1e-5));
        assert!(sampled("Second set").abs_diff_eq(vec2(0.5, 0.5), 1e-5));
    });
}

#[test]
fn maps_on_two_uv_sets_are_kept_unless_the_material_blends() {
    look_at("uv-mapping", &[], |root, warnings| {
        let both = material(root, "Both sets");
        assert_eq!(both.type_name(), "PBS_MultiUV_Metallic");
        assert_eq!(values(both, ["AlbedoUV", "EmissionMapUV"]), ["0", "1"]);
        assert_eq!(mesh(root, "Both sets").normals(), [[Vec3::Z; 4], [Vec3::NEG_Z; 4]].concat());
        let blended = material(root, "Both sets blended");
        assert!(blended.target("EmissiveMap").is_none() && blended.target("AlbedoTexture").is_some());
        assert_eq!(blended.get("EmissiveColor"), Some(ColorX::linear(0.0, 0.0, 0.0, 1.0)));
        assert!(warnings.contains("the emission map is dropped"), "{warnings}");
    });
}

#[test]
fn each_shading_model_has_its_family() {
    look_at("shading-models", &[], |root, warnings| {
        assert_eq!(values(material(root, "Unlit"), ["Sidedness", "UseVertexColors"]), ["Double", "false"]);
        let painted = material(root, "Vertex colours");
        assert_eq!(values(painted, ["VertexColorTarget", "Culling"]), ["Albedo", "Back"]);
        assert_near(painted, "Metallic", 0.5);
        assert_near(material(root, "Plain"), "Metallic", 0.7354);
        assert_eq!(material(root, "Specular").get("SpecularColor"), Some(ColorX::linear(0.1, 0.2, 0.3, 0.75)));
        assert_eq!(pixel(material(root, "Specular map"), "SpecularMap"), [188, 255, 0, 100]);
        assert!(warnings.contains("clearcoat is dropped") && warnings.contains("EXAMPLE_materials_fur is dropped"));
        assert!(!warnings.contains("iridescence"), "{warnings}");
    });
}

#[test]
fn missing_maps_leave_the_factors_and_show_a_checker() {
    look_at("missing-texture", &[], |root, warnings| {
        let panel = material(root, "Panel");
        assert_eq!(pixel(panel, "AlbedoTexture"), [255, 0, 255, 255]);
        assert_eq!(pixel(panel, "NormalMap"), [128, 128, 255, 255]);
        let [metal, _, _, smoothness] = pixel(panel, "MetallicMap");
        assert_eq!([metal, smoothness], [0, 51]);
        assert!(warnings.contains("absent.png"), "{warnings}");
    });
}

fn forward(component: ComponentView<'_>) -> Vec3 {
    component.slot().world_matrix().transform_vector3(Vec3::Z)
}

#[test]
fn lights_keep_their_direction_and_cone() {
    look_at("lights", &[], |root, _| {
        let [sun, bulb, torch] = ["Sun", "Bulb", "Torch"].map(|name| part(root, name, "Light"));
        assert!(forward(sun).abs_diff_eq(Vec3::NEG_Y, 1e-5));
        // A quarter turn about Y takes glTF's -Z to -X, which is the engine's +X.
        assert!(forward(torch).abs_diff_eq(Vec3::X, 1e-5));
        assert_near(torch, "SpotAngle", 60.0);
        assert_eq!(values(sun, ["LightType", "ShadowType"]), ["Directional", "Soft"]);
        assert_eq!(values(bulb, ["LightType", "ShadowType"]), ["Point", "None"]);
        // Each light is 2 pi strong, so it brightens a white surface one metre away by 2.
        assert_near(sun, "Intensity", 2f32.powf(1.0 / 2.2));
        for (light, range) in [(bulb, 10.0), (torch, 4.0)] {
            assert_near(light, "Range", range);
            let inverse_square = 2.0 / (range / 4.0).powi(2);
            assert_near(light, "Intensity", (inverse_square * (1.0 + 25.0 / 16.0)).powf(1.0 / 2.2));
        }
    });
}

#[test]
fn cameras_keep_their_direction_and_lens() {
    look_at("cameras", &[], |root, _| {
        let camera = part(root, "Perspective", "Camera");
        assert!(forward(camera).abs_diff_eq(Vec3::NEG_Z, 1e-5));
        assert_eq!(camera.get("Enabled"), Some(false));
        assert_near(camera, "FieldOfView", 45.0);
        assert_near(part(root, "Orthographic", "Camera"), "OrthographicSize", 2.0);
    });
}

#[test]
fn a_scenes_own_colliders_replace_the_automatic_ones() {
    look_at("colliders", &["--as", "world"], |root, _| {
        let solid = part(root, "Box", "BoxCollider");
        assert_eq!(solid.get("Size"), Some(vec3(1.0, 2.0, 3.0)));
        assert_eq!(values(solid, ["Type", "CharacterCollider"]), ["Static", "true"]);
        assert_eq!(values(part(root, "Trigger", "BoxCollider"), ["Type", "CharacterCollider"]), ["Trigger", "false"]);
        assert_near(part(root, "Sphere", "SphereCollider"), "Radius", 0.75);
        assert_near(part(root, "Capsule", "CapsuleCollider"), "Height", 1.0 + 2.0 * 0.25);
        assert_near(part(root, "Cylinder", "CylinderCollider"), "Height", 3.0);
        let drawn = provider(part(root, "Trimesh", "MeshRenderer"), "Mesh");
        assert_eq!(provider(part(root, "Trimesh", "MeshCollider"), "Mesh"), drawn);
        assert_eq!(provider(part(root, "Convex", "ConvexHullCollider"), "Mesh"), drawn);
        assert!(node(root, "Decoration").component("MeshCollider").is_none());
    });
}

#[test]
fn a_world_is_walkable_and_a_prop_is_grabbable() {
    for (usage, is_world) in [("world", true), ("prop", false)] {
        look_at("meshes", &["--as", usage], |root, _| {
            assert_eq!(part(root, "Parent", "MeshCollider").get("CharacterCollider"), Some(is_world));
            assert!(node(root, "Points").component("MeshCollider").is_none());
            assert_eq!(["Grabbable", "ObjectRoot"].map(|name| root.component(name).is_none()), [is_world; 2]);
        });
    }
}
