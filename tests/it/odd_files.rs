//! Files as exporters really write them. One odd value costs at most the thing that it is on.

use resobridge::glam::Vec3;
use resobridge::importers::{ImportOptions, import};
use resobridge::scene::animation::{Animation, NodeProperty, Target};
use resobridge::scene::components::{MeshRenderer, SkinnedMeshRenderer};
use resobridge::scene::{Color, Files, Material, NodeId, Scene};
use serde_json::{Value, json};

use crate::support::{Model, Studio, png};

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\n";
const FACE: &str = "f 1/1 2/2 3/3\n";

/// Syncs the file, in which nothing may be unreadable, and gives its scene.
#[track_caller]
fn synced(studio: &Studio, name: &str) -> Scene {
    let report = studio.sync(name, &["--json"]).json()["diagnostics"].to_string();
    assert!(!report.contains("unreadable") && !report.contains("undefined"), "{report}");
    import(&studio.path(name), &Files::default(), &ImportOptions::default()).unwrap()
}

fn renderer(scene: &Scene) -> &MeshRenderer {
    scene.nodes().find_map(|(_, node)| node.component()).unwrap()
}

fn save_obj(studio: &Studio, statements: &str) {
    studio.save("a.obj", format!("mtllib a.mtl\n{TRIANGLE}usemtl Paint\n{FACE}"));
    studio.save("a.mtl", format!("{statements}\n"));
}

fn save_image(studio: &Studio, name: &str, pixel: impl Fn(u32, u32) -> [u8; 3]) {
    image::RgbImage::from_fn(4, 4, |x, y| image::Rgb(pixel(x, y))).save(studio.path(name)).unwrap();
}

fn base_color(material: &Material) -> [f32; 4] {
    material.color("baseColor").map(Color::to_linear).unwrap().into()
}

/// A pixel of the scene's only texture.
#[track_caller]
fn pixel(studio: &Studio, x: u32, y: u32) -> [u8; 4] {
    studio.world.read(|world| {
        let mut providers = world.components("StaticTexture2D");
        providers.retain(|provider| provider.slot().path().contains("Scene assets"));
        let [provider] = providers[..] else { panic!("there is not one texture") };
        provider.asset().unwrap().texture().unwrap().pixel(x, y).unwrap().map(|value| (value * 255.0).round() as u8)
    })
}

#[test]
fn odd_values_in_a_gltf_file() {
    let studio = Studio::new();
    let mut json: Value = serde_json::from_str(&Model::saved(&studio).text()).unwrap();
    json["nodes"][0]["matrix"] = json!([null, 0, 0, 0, 0, null, 0, 0, 0, 0, null, 0, 0, 0, 0, 1]);
    json["nodes"][0]["name"] = "T?r".into();
    json["nodes"][0]["skin"] = json!(-1);
    json["meshes"][1]["primitives"][0]["targets"] = json!([{"POSITION": 1, "NORMAL": -1}]);
    json["meshes"][1]["weights"] = json!([null]);
    json["textures"][0]["sampler"] = json!(-1);
    json["images"][0]["uri"] = "textures/rug.png".into();
    let latin1: Vec<u8> = json.to_string().bytes().map(|byte| if byte == b'?' { 0xFC } else { byte }).collect();
    studio.save("room.gltf", latin1);
    let scene = synced(&studio, "room.gltf");
    let [table, rug] = scene[NodeId::ROOT].children() else { panic!() };
    assert_eq!((scene[*table].name.as_str(), scene[*table].transform.scale), ("T\u{fffd}r", Vec3::ONE));
    assert_eq!(scene[*rug].component::<SkinnedMeshRenderer>().unwrap().weights, [0.0]);
    assert!(scene.diagnostics.iter().any(|found| found.code == "transform-repaired"));
}

#[test]
fn a_skin_with_fewer_bind_matrices_than_joints() {
    use base64::Engine;
    let studio = Studio::new();
    let mut json: Value = serde_json::from_str(&Model::saved(&studio).text()).unwrap();
    let floats =
        [&resobridge::glam::Mat4::IDENTITY.to_cols_array()[..], &[1.0, 0.0, 0.0, 0.0].repeat(3), &[0.0; 3]].concat();
    let bytes: Vec<u8> = floats.into_iter().flat_map(f32::to_le_bytes).collect();
    let uri = format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(&bytes));
    json["buffers"].as_array_mut().unwrap().push(json!({"uri": uri, "byteLength": bytes.len()}));
    json["bufferViews"].as_array_mut().unwrap().push(json!({"buffer": 1, "byteLength": bytes.len()}));
    json["accessors"].as_array_mut().unwrap().extend([
        json!({"bufferView": 1, "componentType": 5126, "count": 1, "type": "MAT4"}),
        json!({"bufferView": 1, "byteOffset": 64, "componentType": 5126, "count": 3, "type": "VEC4"}),
        json!({"bufferView": 1, "byteOffset": 112, "componentType": 5121, "count": 3, "type": "VEC4"}),
    ]);
    let attributes = &mut json["meshes"][1]["primitives"][0]["attributes"];
    (attributes["WEIGHTS_0"], attributes["JOINTS_0"]) = (4.into(), 5.into());
    json["skins"] = json!([{"joints": [0, 1], "inverseBindMatrices": 3}]);
    json["nodes"][1]["skin"] = 0.into();
    studio.save("room.gltf", json.to_string());
    let scene = synced(&studio, "room.gltf");
    let skinned = scene.nodes().find_map(|(_, node)| node.component::<SkinnedMeshRenderer>()).unwrap();
    assert_eq!(skinned.renderer.mesh.data.load().unwrap().bind_poses.len(), 2);
}

#[test]
fn material_names_in_another_encoding_or_empty() {
    let studio = Studio::new();
    let names: [&[u8]; 3] = [b"\xBA\xEC\xC9\xAB", b"\xC0\xB6\xC9\xAB", b""];
    let uses = names.map(|name| [b"usemtl ", name, b"\n", FACE.as_bytes()].concat()).concat();
    studio.save("a.obj", [format!("mtllib a.mtl\n{TRIANGLE}").as_bytes(), &uses].concat());
    let described = names.into_iter().zip(["1 0 0", "0 0 1", "0 1 0"]);
    let described = described.map(|(name, color)| [b"newmtl ", name, format!("\nKd {color}\n").as_bytes()].concat());
    studio.save("a.mtl", described.collect::<Vec<_>>().concat());
    let colors: Vec<_> = renderer(&synced(&studio, "a.obj")).materials.iter().map(|own| base_color(own)).collect();
    assert_eq!(colors, [[1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0], [0.0, 1.0, 0.0, 1.0]]);
}

#[test]
fn statements_of_a_material_library() {
    let studio = Studio::new();
    save_image(&studio, "old oak.png", |_, _| [128, 128, 255]);
    let read = |statements: &str| {
        save_obj(&studio, statements);
        renderer(&synced(&studio, "a.obj")).materials[0].clone()
    };
    let material = read("newmtl Paint\nmap_Kd -o 0.5 -7 -clamp on old oak.png");
    let map = material.texture("baseColorTexture").unwrap();
    assert_eq!((map.image.name.as_str(), map.transform.translation.to_array()), ("old oak.png", [0.5, -7.0]));
    assert_eq!(base_color(&read("newmtl Paint\nKd 1 1 1\nTr 0.75"))[3], 0.25);
    assert_eq!(base_color(&read("newmtl Paint\nKd 1 1 1\nd 1\nTr 0.75"))[3], 1.0);
    assert_eq!(read("newmtl Paint\nmap_Bump -bm 0.25 old oak.png").float("normalScale"), Some(0.25));
    assert_eq!(pixel(&studio, 0, 0), [128, 128, 255, 255]);
    assert!(read("# Blender 4.2 MTL File\nnewmtl Paint\nmap_refl old oak.png").texture("metallicMap").is_some());
    assert!(read("newmtl Paint\nKd 1 1 1\nmap_refl old oak.png").texture("metallicMap").is_none());
}

#[test]
fn a_grey_bump_map_holds_heights() {
    let studio = Studio::new();
    save_obj(&studio, "newmtl Paint\nbump h.png");
    save_image(&studio, "h.png", |_, _| [90; 3]);
    synced(&studio, "a.obj");
    assert_eq!(pixel(&studio, 1, 1), [128, 128, 255, 255]);
    // It rises to the right and to the top, so its normal leans left and down.
    save_image(&studio, "h.png", |x, y| [(100 + 30 * x - 30 * y) as u8; 3]);
    synced(&studio, "a.obj");
    let [red, green, ..] = pixel(&studio, 1, 1);
    assert!(red < 100 && green == red, "{red} {green}");
}

#[test]
fn vertices_that_are_not_numbers_far_away_or_coloured() {
    let studio = Studio::new();
    let part = |text: &str| {
        studio.save("a.obj", text);
        let scene = synced(&studio, "a.obj");
        (renderer(&scene).mesh.data.load().unwrap().parts.remove(0), base_color(&renderer(&scene).materials[0]))
    };
    assert_eq!(part(&format!("{TRIANGLE}v nan nan nan\n{FACE}f 1/1 2/2 4/3\n")).0.indices.len(), 3);
    let (survey, _) =
        part("v 612345.02 4987654.03 80\nv 612345.12 4987654.03 80\nv 612345.02 4987654.13 80\nf 1 2 3\n");
    let mut sides = [0, 1, 2].map(|corner| survey.positions[corner].distance(survey.positions[(corner + 1) % 3]));
    sides.sort_by(f32::total_cmp);
    assert!(Vec3::from(sides).abs_diff_eq(Vec3::new(0.1, 0.1, 0.02_f32.sqrt()), 1e-5), "{sides:?}");
    assert_eq!(part("v 0 0 0 1 0 0\nv 1 0 0 1 0 0\nv 0 1 0 1 0 0\nf 1 2 3\n").1, [1.0; 4]);
}

#[test]
fn a_texture_beside_the_models_folder_or_a_missing_opacity_map() {
    let studio = Studio::new();
    studio.save("kit/textures/oak.png", png(1));
    save_image(&studio, "kit/textures/oak.png", |_, _| [200, 100, 0]);
    studio.save("kit/source/a.obj", format!("mtllib a.mtl\n{TRIANGLE}usemtl Paint\n{FACE}"));
    studio.save("kit/source/a.mtl", "newmtl Paint\nmap_Kd C:\\art\\oak.png\nmap_d gone.png\n");
    assert!(studio.sync("kit/source/a.obj", &[]).stderr.contains("gone.png"));
    assert_eq!(pixel(&studio, 0, 0), [200, 100, 0, 255]);
}

#[test]
fn opacity_in_alpha_in_grey_or_turned_round() {
    let studio = Studio::new();
    save_image(&studio, "oak.png", |_, _| [200, 100, 0]);
    save_image(&studio, "grey.png", |_, _| [60, 60, 60]);
    save_image(&studio, "packed.png", |_, _| [10, 20, 30]);
    image::RgbaImage::from_pixel(4, 4, [255, 255, 255, 90].into()).save(studio.path("leaf.png")).unwrap();
    let cases =
        [("map_d grey.png", 60), ("map_d leaf.png", 90), ("map_Tr grey.png", 195), ("map_d -imfchan b packed.png", 30)];
    for (statement, alpha) in cases {
        save_obj(&studio, &format!("newmtl Paint\nmap_Kd oak.png\n{statement}"));
        studio.sync("a.obj", &["--strict"]);
        assert_eq!(pixel(&studio, 0, 0), [200, 100, 0, alpha], "{statement}");
    }
}

#[test]
fn maps_of_shininess_metal_and_highlights() {
    let studio = Studio::new();
    save_image(&studio, "a.png", |_, _| [200; 3]);
    save_image(&studio, "white.png", |_, _| [255; 3]);
    save_image(&studio, "packed.png", |_, _| [10, 20, 30]);
    // Metalness is in red and smoothness in alpha. 80 is 8% in sRGB.
    for (statements, expected) in [
        ("newmtl Paint\nmap_Ns a.png", [0, 255, 0, 200]),
        ("# Blender 4.2\nnewmtl Paint\nmap_Ns a.png\nmap_refl a.png", [200, 255, 0, 55]),
        ("newmtl Paint\nmap_ORM packed.png", [30, 10, 0, 235]),
        ("newmtl Paint\nmap_Ks white.png\nmap_Ns a.png", [80, 80, 80, 200]),
    ] {
        save_obj(&studio, statements);
        studio.sync("a.obj", &["--strict"]);
        assert_eq!(pixel(&studio, 0, 0), expected, "{statements}");
    }
}

#[test]
fn an_unreadable_input_leaves_the_rest_of_a_repacked_map() {
    for metal in ["gone.png", "cut.png"] {
        let studio = Studio::new();
        save_image(&studio, "rough.png", |_, _| [200; 3]);
        let whole = std::fs::read(studio.path("rough.png")).unwrap();
        studio.save("cut.png", &whole[..whole.len() - 24]);
        save_obj(&studio, &format!("newmtl Paint\nmap_Pr rough.png\nmap_Pm {metal}"));
        assert!(studio.sync("a.obj", &[]).stderr.contains(metal));
        assert_eq!(pixel(&studio, 0, 0), [0, 255, 0, 55], "{metal}");
    }
}

#[test]
fn a_download_syncs_as_it_is_and_leaves_nothing_behind() {
    use std::io::Write;

    use zip::write::SimpleFileOptions;
    let studio = Studio::new();
    save_image(&studio, "oak.png", |_, _| [200, 100, 0]);
    // With many parts and files, the scene is still being freed when a sync ends.
    let parts: String = (0..100).map(|part| format!("o Part{part}\n{FACE}\n")).collect();
    let mut archive = zip::ZipWriter::new(std::fs::File::create(studio.path("chair.zip")).unwrap());
    for (name, bytes) in [
        ("source/a.obj", format!("mtllib a.mtl\n{TRIANGLE}usemtl Paint\n{parts}").into_bytes()),
        ("source/a.mtl", b"newmtl Paint\nmap_Kd Old Oak.tga\n".into()),
        ("textures/Old_Oak.tga.png", std::fs::read(studio.path("oak.png")).unwrap()),
    ] {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(&bytes).unwrap();
    }
    (0..300).for_each(|note| archive.start_file(format!("notes/{note}.txt"), SimpleFileOptions::default()).unwrap());
    archive.finish().unwrap();
    studio.sync("chair.zip", &["--strict"]);
    assert_eq!(pixel(&studio, 0, 0), [200, 100, 0, 255]);
    studio.take_writes();
    for _ in 0..8 {
        studio.sync("chair.zip", &[]);
        assert_eq!(studio.take_writes().0, [""; 0]);
        let mut left = std::fs::read_dir(studio.path("")).unwrap().map(|entry| entry.unwrap().file_name());
        assert_eq!(left.find(|name| name.to_string_lossy().contains("unpacked")), None);
    }
}

#[test]
fn dds_and_paletted_tiff_images() {
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
    let dds = |format: [u32; 7], data: &[u8]| {
        [b"DDS ", &words(&[124, 0x1007, 4, 4])[..], &[0; 56], &words(&[32]), &words(&format), &[0; 20], data].concat()
    };
    // Red and blue in 5:6:5 bits, then two bits for each pixel: the second is blue.
    let dxt1 = dds([4, u32::from_le_bytes(*b"DXT1"), 0, 0, 0, 0, 0], &[0, 0xF8, 0x1F, 0, 0b0100, 0, 0, 0]);
    let bgr = dds([0x40, 0, 24, 0xFF_0000, 0xFF00, 0xFF, 0], &[0, 0, 255, 255, 0, 0].repeat(8));
    let tiff = |bits: u32, indices: &[u8]| {
        let (map_at, count) = (8 + 2 + 8 * 12 + 4, 1 << bits);
        let tags = [(256, 1, 2), (257, 1, 1), (258, 1, bits), (262, 1, 3), (273, 1, map_at + 6 * count)];
        let more = [(278, 1, 1), (279, 1, indices.len() as u32), (320, 3 * count, map_at)];
        let entries =
            tags.into_iter().chain(more).flat_map(|(tag, count, value)| words(&[tag | 3 << 16, count, value]));
        let mut map = vec![0; 6 * count as usize];
        map[..2].fill(255);
        map[4 * count as usize + 2..][..2].fill(255);
        [b"II*\0\x08\0\0\0\x08\0", &entries.collect::<Vec<u8>>()[..], &[0; 4], &map, indices].concat()
    };
    let studio = Studio::new();
    for (name, bytes) in [("a.dds", dxt1), ("a.dds", bgr), ("a.tif", tiff(8, &[0, 1])), ("a.tif", tiff(4, &[0x01]))] {
        studio.save(name, &bytes);
        save_obj(&studio, &format!("newmtl Paint\nmap_Kd {name}"));
        synced(&studio, "a.obj");
        assert_eq!([pixel(&studio, 0, 0), pixel(&studio, 1, 0)], [[255, 0, 0, 255], [0, 0, 255, 255]], "{name}");
        for length in 0..bytes.len() {
            let cut = resobridge::importers::images::from_bytes(name, bytes[..length].to_vec().into());
            assert!(cut.data.load().is_err(), "{name} at {length}");
        }
    }
}

/// A triangle with one red corner among black ones, and a material of this colour, which rises by a metre in each second.
fn fbx(color: &str) -> String {
    const SECOND: u64 = 46_186_158_000;
    let stop = 4 * SECOND;
    format!(
        r#"; FBX 7.4.0 project file
FBXHeaderExtension: {{
  FBXVersion: 7400
}}
GlobalSettings: {{
  Properties70: {{
    P: "UnitScaleFactor", "double", "Number", "",100
  }}
}}
Objects: {{
  Model: 1, "Model::Buoy", "Mesh" {{
  }}
  Geometry: 2, "Geometry::Buoy", "Mesh" {{
    Vertices: *9 {{ a: 0,0,0,1,0,0,0,1,0 }}
    PolygonVertexIndex: *3 {{ a: 0,1,-3 }}
    LayerElementColor: 0 {{
      MappingInformationType: "ByPolygonVertex"
      ReferenceInformationType: "Direct"
      Colors: *12 {{ a: 1,0,0,1,0,0,0,1,0,0,0,1 }}
    }}
  }}
  Material: 3, "Material::Paint", "" {{
    ShadingModel: "lambert"
    Properties70: {{
      P: "DiffuseColor", "Color", "", "A",{color}
    }}
  }}
  AnimationStack: 4, "AnimStack::Bob", "" {{
    Properties70: {{
      P: "LocalStart", "KTime", "Time", "",0
      P: "LocalStop", "KTime", "Time", "",{stop}
    }}
  }}
  AnimationLayer: 5, "AnimLayer::Base", "" {{
  }}
  AnimationCurveNode: 6, "AnimCurveNode::T", "" {{
  }}
  AnimationCurve: 7, "AnimCurve::", "" {{
    KeyTime: *2 {{ a: 0,{SECOND} }}
    KeyValueFloat: *2 {{ a: 0,1 }}
    KeyAttrFlags: *1 {{ a: 4 }}
    KeyAttrDataFloat: *4 {{ a: 0,0,0,0 }}
    KeyAttrRefCount: *1 {{ a: 2 }}
    Post-Extrapolation: {{
      Type: R
      Repetition: -1
    }}
  }}
}}
Connections: {{
  C: "OO",1,0
  C: "OO",2,1
  C: "OO",3,1
  C: "OO",5,4
  C: "OO",6,5
  C: "OP",6,1, "Lcl Translation"
  C: "OP",7,6, "d|Y"
}}
"#
    )
}

#[test]
fn vertex_colours_tint_only_an_fbx_material_without_a_look_of_its_own() {
    let unpainted = fbx("0.8,0.8,0.8").replace("a: 1,0,0,1,", "a: 0,0,0,1,");
    for (text, is_tinted) in [(fbx("0,1,0"), false), (fbx("0.8,0.8,0.8"), true), (unpainted, false)] {
        let studio = Studio::new();
        studio.save("a.fbx", text);
        synced(&studio, "a.fbx");
        assert_eq!(studio.world.tree().contains("PBS_VertexColor"), is_tinted);
    }
}

#[test]
fn an_fbx_curve_that_repeats() {
    let studio = Studio::new();
    studio.save("a.fbx", fbx("1,1,1"));
    let scene = synced(&studio, "a.fbx");
    let tracks = &scene[NodeId::ROOT].component::<Animation>().unwrap().clips[0].tracks;
    let rise = tracks.iter().find(|track| matches!(track.target, Target::Node(_, NodeProperty::Position))).unwrap();
    for (seconds, metres) in [(0.25, 0.25), (2.5, 0.5), (3.75, 0.75)] {
        assert!((rise.value_at(seconds).y - metres).abs() < 1e-3, "{seconds}");
    }
}
