//! `resobridge export`, and syncing what it wrote.

use resobridge::glam::{Mat4, Vec2, Vec3};
use resobridge::link::ColorX;
use resobridge::sandbox::{ComponentView, World};

use crate::support::{Studio, test_scene};

const COLOURS: [&str; 4] = ["AlbedoColor", "EmissiveColor", "TintColor", "SpecularColor"];
const NUMBERS: [&str; 4] = ["Metallic", "Smoothness", "NormalScale", "AlphaCutoff"];
const MAPS: [&str; 7] =
    ["AlbedoTexture", "Texture", "MetallicMap", "SpecularMap", "NormalMap", "OcclusionMap", "EmissiveMap"];

/// For each submesh, a label and the numbers that decide how it looks.
fn surfaces(world: &World) -> Vec<(String, Vec<f32>)> {
    let mut found = Vec::new();
    for renderer in [world.components("MeshRenderer"), world.components("SkinnedMeshRenderer")].concat() {
        let mesh = renderer.target("Mesh").unwrap().component().unwrap().asset().unwrap().mesh().unwrap();
        let list = |name| renderer.member(name).map(|list| list.elements()).unwrap_or_default();
        let (positions, normals, uvs, colours) = (mesh.positions(), mesh.normals(), mesh.uvs(0), mesh.colors());
        let bones = list("Bones").into_iter().zip(&mesh.layout().bones);
        let poses: Vec<Mat4> =
            bones.map(|(slot, bone)| slot.target().unwrap().slot().world_matrix() * bone.bind_pose).collect();
        for (submesh, material) in list("Materials").iter().enumerate() {
            let material = material.target().unwrap().component().unwrap();
            let mut numbers = look(material);
            numbers.extend(poses.iter().flat_map(Mat4::to_cols_array));
            numbers.extend(list("BlendShapeWeights").iter().map(|weight| weight.get::<f32>().unwrap()));
            for vertex in mesh.indices(submesh).into_iter().map(|index| index as usize) {
                numbers.extend(renderer.slot().world_matrix().transform_point3(positions[vertex]).to_array());
                numbers.extend(normals.get(vertex).into_iter().flat_map(Vec3::to_array));
                numbers.extend(uvs.get(vertex).into_iter().flat_map(Vec2::to_array));
                numbers.extend(colours.get(vertex).into_iter().flat_map(|colour| colour.to_array()));
            }
            found.push((format!("{} {submesh} {}", renderer.slot().name(), material.type_name()), numbers));
        }
    }
    for light in world.components("Light") {
        let mut numbers = light.slot().world_matrix().to_cols_array().to_vec();
        numbers.extend(["Intensity", "Range", "SpotAngle"].map(|name| light.get::<f32>(name).unwrap()));
        found.push((light.member("LightType").unwrap().text().unwrap().to_owned(), numbers));
    }
    found
}

fn look(material: ComponentView<'_>) -> Vec<f32> {
    let colours = COLOURS.iter().filter_map(|name| material.get::<ColorX>(name));
    let mut numbers: Vec<f32> = colours.flat_map(|colour| [colour.r, colour.g, colour.b, colour.a]).collect();
    numbers.extend(NUMBERS.iter().filter_map(|name| material.get::<f32>(name)));
    let mappings = ["TextureScale", "TextureOffset", "AlbedoScale", "AlbedoOffset"];
    numbers.extend(mappings.iter().filter_map(|name| material.get::<Vec2>(name)).flat_map(|pair| pair.to_array()));
    for name in MAPS {
        let Some(provider) = material.target(name).and_then(|target| target.component()) else { continue };
        let channels_read: &[usize] = match name {
            "MetallicMap" => &[0, 3],
            "OcclusionMap" if material.is("PBS_Metallic") || material.is("PBS_Specular") => &[1],
            "OcclusionMap" => &[0],
            _ => &[0, 1, 2, 3],
        };
        let pixels = provider.asset().unwrap().texture().unwrap().data().chunks(4);
        numbers.extend(pixels.flat_map(|pixel| channels_read.iter().map(|channel| f32::from(pixel[*channel]))));
    }
    numbers
}

#[test]
fn syncing_an_export_gives_the_same_geometry_colours_and_lights() {
    for name in ["alpha", "lights", "maps", "meshes", "shading-models", "skin", "uv-mapping"] {
        let (scene, first, second) = (test_scene(&format!("{name}/scene.gltf")), Studio::new(), Studio::new());
        first.sync(&scene, &[]);
        second.run_offline(&["export", scene.to_str().unwrap(), "-o", "out.GLB"]).ok();
        second.sync("out.GLB", &[]);

        let (expected, actual) = (first.world.read(surfaces), second.world.read(surfaces));
        assert!(!expected.is_empty() && expected.len() == actual.len(), "{name}");
        for ((label, expected), (actual_label, actual)) in expected.iter().zip(&actual) {
            assert_eq!((label, expected.len()), (actual_label, actual.len()), "{name}");
            let difference = expected.iter().zip(actual).enumerate().find(|(_, (a, b))| (*a - *b).abs() > 1e-3);
            assert_eq!(difference, None, "{name}: {label}");
        }
    }
}

#[test]
fn what_an_export_leaves_out_is_reported() {
    let scene = test_scene("colliders/scene.gltf");
    let run = Studio::new().run_offline(&["export", scene.to_str().unwrap(), "-o", "out.glb"]).ok();
    assert!(
        run.stderr.lines().any(|line| line.contains("not exported") && line.contains("BoxCollider")),
        "{}",
        run.stderr
    );
}

#[test]
fn an_export_overwrites_neither_its_source_nor_a_good_file_with_nothing() {
    let studio = Studio::new();
    studio.save("model.glb", "precious");
    for (scene, output, code, cause) in [
        ("model.glb", "./model.glb", 1, "cannot import"),
        ("absent.gltf", "model.glb", 1, "absent.gltf"),
        ("model.glb", "model.gltf", 2, "must end in .glb"),
    ] {
        let run = studio.run_offline(&["export", scene, "-o", output]);
        assert!(run.code == Some(code) && run.stderr.contains(cause), "{}", run.stderr);
    }
    assert_eq!(std::fs::read(studio.path("model.glb")).unwrap(), b"precious");
}
