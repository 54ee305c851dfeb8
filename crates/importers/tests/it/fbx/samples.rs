//! Exporters' files against twins that the same programs wrote in another format.

use std::path::PathBuf;

use super::*;

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/scenes").join(name)
}

/// The one file with this extension in a sample's folder.
fn file(folder: &str, extensions: &[&str]) -> PathBuf {
    let mut paths = fs::read_dir(path(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.find(|path| extensions.iter().any(|extension| path.extension().unwrap_or_default() == *extension)).unwrap()
}

fn fbx(name: &str) -> Scene {
    import_path(&file(&format!("fbx/{name}"), &["fbx"])).unwrap()
}

fn all_corners(scene: &Scene) -> Vec<(Vec3, Vec3)> {
    scene.nodes().flat_map(|(node, _)| corners(scene, node)).collect()
}

fn all_points(scene: &Scene) -> Vec<Vec3> {
    all_corners(scene).into_iter().map(|(point, _)| point).collect()
}

/// The OBJ's vertices in metres and mirrored, read without the importer.
fn obj_points(name: &str, metres: f32) -> Vec<Vec3> {
    let text = fs::read_to_string(file(&format!("fbx/{name}"), &["obj"])).unwrap();
    let point =
        |line: &str| Vec3::from_slice(&line.split_whitespace().map(|n| n.parse().unwrap()).collect::<Vec<f32>>());
    text.lines()
        .filter_map(|line| line.strip_prefix("v "))
        .map(|v| point(v) * Vec3::new(-metres, metres, metres))
        .collect()
}

#[test]
#[ignore = "needs ../shared"]
fn geometry_equals_that_of_gltf_twins() {
    for name in ["DungeonChest", "DeccerCubes"] {
        let twin = import_path(&file(&format!("gltf/{name}"), &["gltf", "glb"])).unwrap();
        assert_same_points(&all_points(&fbx(name)), &all_points(&twin), 1e-3);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn geometry_equals_that_of_obj_twins() {
    assert_same_points(&all_points(&fbx("Pivots")), &obj_points("Pivots", 0.01), 1e-6);
    let mirrored = fbx("MirroredNormals");
    assert_same_points(&all_points(&mirrored), &obj_points("MirroredNormals", 1.0), 1e-4);
    let twin = all_corners(&import_path(&file("fbx/MirroredNormals", &["obj"])).unwrap());
    for (point, normal) in all_corners(&mirrored) {
        assert!(twin.iter().any(|other| other.0.distance(point) < 1e-4 && other.1.distance(normal) < 1e-2));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_skin_in_mid_take_equals_its_obj_twin() {
    let frame_15 = posed(&fbx("BlenderSausage"), "Spin", 15.0 / 24.0);
    assert_same_points(&all_points(&frame_15), &obj_points("BlenderSausage", 1.0), 1e-3);
}

#[test]
#[ignore = "needs ../shared"]
fn every_sample_decodes_with_its_textures() {
    let folders = fs::read_dir(path("fbx")).unwrap().map(|entry| entry.unwrap().path());
    let files = folders.flat_map(|folder| fs::read_dir(folder).unwrap()).map(|entry| entry.unwrap().path());
    let models: Vec<_> = files.filter(|path| path.extension().is_some_and(|e| e == "fbx" || e == "obj")).collect();
    assert_eq!(models.len(), 15);
    for model in models {
        let scene = import_path(&model).unwrap();
        assert!(all_points(&scene).iter().all(|point| point.is_finite()));
        let materials = scene.nodes().filter_map(|(_, node)| renderer(node)).flat_map(|renderer| &renderer.materials);
        let textures =
            materials.flat_map(|material| material.properties.keys().filter_map(|name| material.texture(name)));
        let decoded = textures.map(|texture| texture.image.data.load().unwrap()).collect::<Vec<_>>().len();
        let is_textured = ["Dungeon", "Deccer", "Embedded"].iter().any(|name| model.to_str().unwrap().contains(name));
        assert_eq!(decoded > 0, is_textured, "{}", model.display());
    }
}
