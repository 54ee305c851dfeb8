//! Other people's models.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use glam::{Mat4, Vec3};
use resobridge_scene::{Bounds, Image, Property, Topology};

use super::*;

fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(path)
}

fn load(name: &str) -> Scene {
    import(&shared("scenes").join(name), &Files::default(), &ImportOptions::default()).unwrap()
}

fn models(folder: &Path) -> Vec<PathBuf> {
    let is_model = |path: &PathBuf| path.extension().is_some_and(|e| e == "gltf" || e == "glb" || e == "vrm");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { models(&path) } else { vec![path] }).filter(is_model).collect()
}

fn images(scene: &Scene) -> Vec<&Arc<Image>> {
    let materials = scene.nodes().filter_map(|(_, node)| renderer(node)).flat_map(|renderer| &renderer.materials);
    let mut found: Vec<&Arc<Image>> = Vec::new();
    for property in materials.flat_map(|material| material.properties.values()) {
        if let Property::Texture(texture) = property
            && !found.iter().any(|image| Arc::ptr_eq(image, &texture.image))
        {
            found.push(&texture.image);
        }
    }
    found
}

/// The scene's triangles as they are drawn at rest, back in glTF's axes.
fn triangles(scene: &Scene) -> Vec<[Vec3; 3]> {
    let mut triangles = Vec::new();
    for (id, node) in scene.nodes() {
        let Some(renderer) = renderer(node) else { continue };
        let data = renderer.mesh.data.load().unwrap();
        let (bones, weights) =
            node.component::<SkinnedMeshRenderer>().map_or((&[][..], &[][..]), |s| (&s.bones[..], &s.weights[..]));
        let skin = Vec::from_iter(bones.iter().zip(&data.bind_poses).map(|(&b, &pose)| scene.root_from_node(b) * pose));
        let rigid = Mat4::from(scene.root_from_node(id));
        for part in data.parts.iter().filter(|part| part.topology == Topology::Triangles) {
            let place = |index: u32| {
                let index = index as usize;
                let shapes = part.blend_shapes.iter().zip(weights);
                let moved: Vec3 =
                    shapes.filter_map(|(shape, &weight)| Some(shape.positions.get(index)? * weight)).sum();
                let blend = |bones: &[(u32, f32); 4]| bones.iter().map(|&(bone, w)| skin[bone as usize] * w).sum();
                let matrix: Mat4 = part.influences.get(index).map_or(rigid, blend);
                matrix.transform_point3(part.positions[index] + moved) * Vec3::new(-1.0, 1.0, 1.0)
            };
            triangles.extend(part.indices.as_chunks().0.iter().map(|corners: &[u32; 3]| corners.map(place)));
        }
    }
    triangles
}

#[test]
#[ignore = "needs ../shared"]
fn every_model_decodes_to_the_geometry_that_an_independent_reader_found() {
    let expected: BTreeMap<String, Value> =
        serde_json::from_slice(&fs::read(shared("reference/expected.json")).unwrap()).unwrap();
    let (mut decoded, mut compared) = (0, 0);
    for path in [models(&shared("scenes/gltf")), models(&shared("scenes/vrm"))].concat() {
        let name = path.strip_prefix(shared("scenes")).unwrap().to_str().unwrap().replace('\\', "/");
        let scene = load(&name);
        assert_eq!(damage::decode_meshes(&scene), scene.nodes().filter_map(|(_, n)| renderer(n)).count(), "{name}");
        for image in images(&scene) {
            assert_eq!(image.data.load().map(|pixels| pixels.size()), Ok(image.size), "{name}");
        }
        decoded += 1;
        let Some(expected) = expected.get(&name).filter(|expected| expected["area"].is_number()) else { continue };
        let triangles = triangles(&scene);
        let area: f64 = triangles.iter().map(|&[a, b, c]| f64::from((b - a).cross(c - a).length()) / 2.0).sum();
        assert!((area / expected["area"].as_f64().unwrap() - 1.0).abs() < 0.01, "{name}: area {area}");
        let bounds = Bounds::around(triangles.into_iter().flatten()).unwrap();
        let corners: [f32; 6] = serde_json::from_value(expected["bounds"].clone()).unwrap();
        let near = |a: Vec3, b: &[f32]| a.abs_diff_eq(Vec3::from_slice(b), bounds.size().max_element() * 0.005);
        assert!(near(bounds.min, &corners) && near(bounds.max, &corners[3..]), "{name}: {bounds:?}");
        compared += 1;
    }
    assert!(decoded >= 77 && compared >= 60, "{decoded} decoded, {compared} compared");
}

/// Means over all triangle corners, which do not depend on the order of vertices.
fn attribute_means(scene: &Scene) -> [Vec3; 5] {
    let (mut sums, mut corners) = ([Vec3::ZERO; 5], 0.0);
    for MeshRenderer { mesh, materials, .. } in scene.nodes().filter_map(|(_, node)| renderer(node)) {
        for (part, material) in mesh.data.load().unwrap().parts.iter().zip(materials) {
            for index in part.indices.iter().map(|&index| index as usize) {
                let uv = material.texture("baseColorTexture").map(|t| t.transform.transform_point2(part.uvs[0][index]));
                let values = [
                    part.normals.get(index).map(|normal| normal.abs()),
                    part.tangents.get(index).map(|tangent| tangent.truncate().abs() * tangent.w),
                    part.colors.get(index).map(|color| color.truncate()),
                    uv.map(|uv| uv.extend(0.0)),
                    part.influences.get(index).map(|bones| Vec3::X * bones[0].1),
                ];
                sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value.unwrap_or_default());
                corners += 1.0;
            }
        }
    }
    sums.map(|sum| sum / corners)
}

#[test]
#[ignore = "needs ../shared"]
fn compressed_models_match_their_originals() {
    let textured = "TextureCoordinateTest/TextureCoordinateTest.glb";
    for (compressed, original) in [
        ("RiggedFigure-Draco/RiggedFigure.gltf", "RiggedFigure/RiggedFigure.glb"),
        ("MorphPrimitivesTest-Draco/MorphPrimitivesTest.glb", "MorphPrimitivesTest/MorphPrimitivesTest.glb"),
        ("derived/DungeonChest-draco.glb", "DungeonChest/chest.glb"),
        ("derived/Fox-quantized.glb", "Fox/Fox.glb"),
        ("derived/Fox-meshopt.glb", "Fox/Fox.glb"),
        ("derived/VertexColorTest-meshopt-khr.glb", "VertexColorTest/VertexColorTest.glb"),
        ("derived/TextureCoordinateTest-webp.glb", textured),
        ("derived/TextureCoordinateTest-ktx2-etc1s.glb", textured),
        ("derived/TextureCoordinateTest-ktx2-uastc.glb", textured),
    ] {
        let [a, b] = [compressed, original].map(|name| load(&format!("gltf/{name}")));
        let (means, mut expected) = (attribute_means(&a), attribute_means(&b));
        if compressed.contains("meshopt") {
            // gltfpack strips tangents that no material uses.
            expected[1] = Vec3::ZERO;
        }
        let is_close = means.iter().zip(expected).all(|(mean, expected)| mean.abs_diff_eq(expected, 0.01));
        assert!(is_close, "{compressed}: {means:?} against {expected:?}");
        if original == textured {
            let [a, b] = [&a, &b].map(|scene| images(scene)[0].data.load().unwrap());
            let error: usize = a.rgba().iter().zip(b.rgba()).map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
            assert!(a.size() == b.size() && error < 2 * a.rgba().len(), "{compressed}");
        }
    }
}
