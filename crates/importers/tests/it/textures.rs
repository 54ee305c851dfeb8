//! The search for textures, which is the same for every format.

use base64::prelude::{BASE64_STANDARD, Engine};
use glam::Vec2;
use resobridge_scene::Scene;
use serde_json::json;

use crate::support::{codes, first_renderer, import_in, png, saved};

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

/// Checks a textured triangle in each format. Its UVs reach from `low` to `high`.
fn in_each_format(written: &str, [low, high]: [[f32; 2]; 2], images: &[(&str, [u8; 3])], check: impl Fn(&Scene)) {
    let uvs = [low, [high[0], low[1]], [low[0], high[1]]];
    let listed = uvs.map(|[u, v]| format!("vt {u} {v}\n")).concat();
    let obj = format!("mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\n{listed}usemtl Oak\nf 1/1 2/2 3/3\n");
    let floats =
        [&[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0], uvs.map(|[u, v]| [u, 1.0 - v]).as_flattened()].concat();
    let gltf = json!({"asset": {"version": "2.0"}, "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}], "images": [{"uri": written}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3},
            {"bufferView": 0, "byteOffset": 36, "componentType": 5126, "type": "VEC2", "count": 3}],
        "bufferViews": [{"buffer": 0, "byteLength": 60}],
        "buffers": [{"byteLength": 60, "uri": format!("data:;base64,{}", BASE64_STANDARD.encode(bytemuck::cast_slice(&floats)))}]});
    let layer = format!(
        "LayerElementUV: 0 {{\nMappingInformationType: \"ByPolygonVertex\"\nReferenceInformationType: \"Direct\"\nUV: *6 {{ a: {} }}\n}}",
        uvs.map(|[u, v]| format!("{u},{v}")).join(",")
    );
    let fbx = crate::fbx::text::Fbx { geometry: &layer, maps: &[("DiffuseColor", written)], ..Default::default() };
    let texts = [
        ("a.obj", obj),
        ("a.gltf", gltf.to_string()),
        ("a.fbx", fbx.text()),
        ("a.mtl", format!("newmtl Oak\nmap_Kd {written}")),
    ];
    let texts = texts.map(|(name, text)| (format!("kit/source/{name}"), text.into_bytes()));
    let files: Vec<_> =
        texts.into_iter().chain(images.iter().map(|(name, color)| (format!("kit/{name}"), png(*color)))).collect();
    let folder = saved(&Vec::from_iter(files.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice()))));
    files[..3].iter().for_each(|(name, _)| check(&import_in(&folder, name).unwrap()));
}

/// The colour that the material shows at one of the mesh's UVs.
fn color_at(scene: &Scene, u: f32, v: f32) -> Option<[u8; 3]> {
    let texture = first_renderer(scene).materials[0].texture("baseColorTexture").unwrap();
    let (pixels, place) =
        (texture.image.data.load().ok()?, texture.transform.transform_point2(Vec2::new(u, v)).fract_gl());
    let [x, y] = (place.with_y(1.0 - place.y) * pixels.size().as_vec2()).as_uvec2().to_array();
    pixels.rgba()[4 * (y * pixels.size().x + x) as usize..].first_chunk().copied()
}

const UNIT: [[f32; 2]; 2] = [[0.0, 0.0], [1.0, 1.0]];

#[test]
fn in_other_folders_and_under_other_extensions() {
    for (written, actual, is_renamed) in [
        ("oak.png", "Maps/oak.png", false),
        ("D:/art/oak.png", "Chair_Textures/2K/OAK.png", false),
        ("oak.png", "source/images/oak.png", false),
        ("oak.dds", "source/oak.png", true),
        ("wood/oak.psd", "source/wood/oak.png", true),
        ("old oak.tga", "textures/old_oak.tga.png", true),
    ] {
        in_each_format(written, UNIT, &[(actual, RED)], |scene| {
            assert_eq!(color_at(scene, 0.3, 0.3), Some(RED), "{written}");
            assert_eq!(codes(scene).contains(&"texture-renamed"), is_renamed, "{written}");
        });
    }
}

#[test]
fn the_right_name_wins_and_other_downloads_are_left_alone() {
    let both = [("source/oak.jpg", BLUE), ("maps/oak.png", RED)];
    in_each_format("oak.png", UNIT, &both, |scene| assert_eq!(color_at(scene, 0.3, 0.3), Some(RED)));
    let elsewhere = [("source/table/oak.png", RED), ("photos/oak.png", RED)];
    in_each_format("oak.png", UNIT, &elsewhere, |scene| assert_eq!(color_at(scene, 0.3, 0.3), None));
}

#[test]
fn udim_tiles_show_where_their_numbers_say() {
    let tiles = [("textures/skin.1001.png", RED), ("textures/skin.1002.png", GREEN), ("textures/skin.1011.png", BLUE)];
    for written in ["skin.<UDIM>.png", "skin.1001.png"] {
        in_each_format(written, [[0.0, 0.0], [2.0, 2.0]], &tiles, |scene| {
            let colors = [(0.3, 0.3), (1.3, 0.3), (0.3, 1.3)].map(|(u, v)| color_at(scene, u, v).unwrap());
            assert_eq!((colors, codes(scene)), ([RED, GREEN, BLUE], vec![]), "{written}");
        });
        in_each_format(written, [[1.1, 0.1], [1.9, 0.9]], &tiles, |scene| {
            assert_eq!(color_at(scene, 1.3, 0.3), Some(GREEN))
        });
    }
    in_each_format("skin.<UDIM>.png", [[1.5, 0.5], [2.5, 0.6]], &tiles[1..], |scene| {
        assert_eq!(
            (color_at(scene, 1.3, 0.3), scene.diagnostics[0].details()),
            (Some(GREEN), &["1003".to_owned()][..])
        );
    });
}

#[test]
fn numbered_textures_that_repeat_are_no_tiles() {
    let photos = [("source/wall_1001.png", RED), ("source/wall_1002.png", GREEN)];
    in_each_format("wall_1001.png", [[0.0, 0.0], [4.0, 4.0]], &photos, |scene| {
        assert_eq!(color_at(scene, 1.3, 0.3), Some(RED))
    });
    in_each_format("wall_1002.png", UNIT, &photos, |scene| assert_eq!(color_at(scene, 0.3, 0.3), Some(GREEN)));
}
