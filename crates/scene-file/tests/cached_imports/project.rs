//! Small projects whose files each have several versions. Most versions of a file are equally long.

use std::io::Cursor;

use image::{ImageFormat, Rgb, RgbImage};
use serde_json::json;

pub struct Part {
    pub path: &'static str,
    /// It starts as the first. `None` is an absent file.
    pub versions: Vec<Option<Vec<u8>>>,
}

pub fn part<T: Into<Vec<u8>>>(path: &'static str, versions: impl IntoIterator<Item = T>) -> Part {
    Part { path, versions: versions.into_iter().map(|version| Some(version.into())).collect() }
}

/// A file that is not there at first.
fn latecomer(path: &'static str, contents: impl Into<Vec<u8>>) -> Part {
    Part { path, versions: vec![None, Some(contents.into())] }
}

pub fn picture(shade: u8) -> Vec<u8> {
    let mut png = Cursor::new(Vec::new());
    RgbImage::from_pixel(4, 4, Rgb([shade; 3])).write_to(&mut png, ImageFormat::Png).unwrap();
    png.into_inner()
}

fn gltf_text(height: u8, picture: &str) -> String {
    let worn = json!({"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}]}});
    let textured = |index: u8| json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": index}}});
    json!({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}],
        "extensionsUsed": ["KHR_materials_variants", "EXT_unheard_of"],
        "extensions": {"KHR_materials_variants": {"variants": [{"name": "Worn"}]}},
        "nodes": [{"name": "Box", "mesh": 0, "translation": [0, height, 0]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0, "extensions": worn}]}],
        "materials": [textured(0), textured(1)], "textures": [{"source": 0}, {"source": 1}],
        "images": [{"uri": picture}, {"uri": "rust.png"}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}], "buffers": [{"uri": "crate.bin", "byteLength": 36}],
    })
    .to_string()
}

fn triangle(side: f32) -> Vec<u8> {
    [0.0, 0.0, 0.0, side, 0.0, 0.0, 0.0, side, 0.0].into_iter().flat_map(f32::to_le_bytes).collect()
}

/// Its texture is found in a folder of textures, until a nearer one appears.
pub fn gltf() -> Vec<Part> {
    vec![
        part("crate.gltf", [gltf_text(1, "wood.png"), gltf_text(2, "wood.png"), gltf_text(1, "sign.png")]),
        part("crate.bin", [1.0, 2.0].map(triangle)),
        part("textures/wood.png", [1, 2].map(picture)),
        latecomer("textures/old/wood.png", picture(3)),
        latecomer("Wood.PNG", picture(4)),
        latecomer("wood.png", picture(5)),
        latecomer("rust.png", picture(6)),
        part("sign.png", [7, 8].map(picture)),
    ]
}

fn plank(width: u8) -> String {
    format!("mtllib plank.mtl\no Plank\ng Plank\nv 0 0 0\nv {width} 0 0\nv 0 1 0\nusemtl Oak\nf 1 2 3\n")
}

fn room(height: u8) -> String {
    format!(
        "version = 1
material.sign.baseColorTexture = 'sign.png'
node = [
  {{ source = 'crate.gltf', position = [0, {height}, 0] }},
  {{ source = 'crate.gltf', variant = 'Worn' }},
  {{ source = 'plank.obj', name = 'Board', id = 'board{height}' }},
  {{ source = 'plank.obj', name = 'Poster', material.Oak = 'sign' }},
  {{ source = 'corner.scene.toml' }},
  {{ source = 'late.obj' }},
  {{ source = 'Assets/Chair.prefab' }},
  {{ name = 'Sign', shape.type = 'quad', material = 'sign' }},
]"
    )
}

pub fn scene_file() -> Vec<Part> {
    let corner = |name| format!("version = 1\n[[node]]\nname = '{name}'\nsource = 'plank.obj'\n");
    let oak = |red| format!("newmtl Oak\nKd {red} 0.5 0.5\nmap_Kd grain.png\n");
    let own = [
        part("room.scene.toml", [1, 2].map(room)),
        part("corner.scene.toml", ["Floor", "Shelf"].map(corner)),
        part("plank.obj", [1, 2].map(plank)),
        part("plank.mtl", [0.1, 0.2].map(oak)),
        latecomer("grain.jpg.png", picture(10)),
        latecomer("late.obj", plank(3)),
    ];
    own.into_iter().chain(gltf()).chain(chair()).collect()
}

pub const HEADER: &str = "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n";
pub const CHAIR: u8 = 1;
pub const PAINT: u8 = 2;
const PICTURE: u8 = 3;
pub const PLANK: u8 = 4;
const SHADER: u8 = 5;
pub const UNUSED: u8 = 9;

pub fn meta(guid: u8, settings: &str) -> String {
    format!("fileFormatVersion: 2\nguid: {guid:032x}\n{settings}\n")
}

fn prefab(height: u8) -> String {
    format!(
        "{HEADER}--- !u!1 &1\nGameObject:\n  m_Name: Seat
--- !u!4 &2\nTransform:\n  m_GameObject: {{fileID: 1}}\n  m_LocalPosition: {{x: 0, y: {height}, z: 0}}
  m_Father: {{fileID: 0}}\n--- !u!33 &3\nMeshFilter:\n  m_GameObject: {{fileID: 1}}
  m_Mesh: {{fileID: 10202, guid: 0000000000000000e000000000000000, type: 0}}
--- !u!23 &4\nMeshRenderer:\n  m_GameObject: {{fileID: 1}}
  m_Materials:\n  - {{fileID: 2100000, guid: {PAINT:032x}, type: 2}}\n"
    )
}

fn paint(red: u8) -> String {
    format!(
        "{HEADER}--- !u!21 &2100000\nMaterial:\n  m_Name: Paint\n  m_Shader: {{fileID: 4800000, guid: {SHADER:032x}, type: 3}}
  m_SavedProperties:\n    m_TexEnvs:\n    - _MainTex:\n        m_Texture: {{fileID: 2800000, guid: {PICTURE:032x}, type: 3}}
    m_Colors:\n    - _Color: {{r: 0.{red}, g: 1, b: 1, a: 1}}\n"
    )
}

fn shader(name: &str) -> String {
    format!(
        r#"Shader "Own/{name}" {{ Properties {{ _MainTex ("", 2D) = "white" {{}} _Color ("", Color) = (1,1,1,1) }} }}"#
    )
}

/// A prefab and what it is drawn with. `Other.png` can take the picture's GUID.
fn chair() -> Vec<Part> {
    let picture_meta = |guid, side: u8| meta(guid, &format!("TextureImporter:\n  maxTextureSize: {side}"));
    vec![
        part("Assets/Chair.prefab", [1, 2].map(prefab)),
        part("Assets/Chair.prefab.meta", [meta(CHAIR, ""), meta(UNUSED, "")]),
        part("Assets/Paint.mat", [1, 2].map(paint)),
        part("Assets/Paint.mat.meta", [meta(PAINT, ""), meta(UNUSED, "")]),
        part("Assets/Paint.png", [1, 2].map(picture)),
        part("Assets/Paint.png.meta", [picture_meta(PICTURE, 4), picture_meta(PICTURE, 2), picture_meta(UNUSED, 4)]),
        part("Assets/More/Other.png", [3, 4].map(picture)),
        latecomer("Assets/More/Other.png.meta", picture_meta(PICTURE, 4)),
        part("Assets/Paint.shader", ["Matte", "Gloss"].map(shader)),
        part("Assets/Paint.shader.meta", [meta(SHADER, ""), meta(UNUSED, "")]),
    ]
}

fn instances(sources: [u8; 3]) -> String {
    let instance = |(id, guid): (usize, u8)| {
        format!(
            "--- !u!1001 &1{id}\nPrefabInstance:\n  m_Modification:\n    m_TransformParent: {{fileID: 0}}
  m_SourcePrefab: {{fileID: 100100000, guid: {guid:032x}, type: 3}}\n"
        )
    };
    HEADER.to_owned() + &sources.into_iter().enumerate().map(instance).collect::<String>()
}

pub fn unity() -> Vec<Part> {
    let room = part("Assets/Room.unity", [[CHAIR, CHAIR, PLANK], [PLANK, CHAIR, UNUSED]].map(instances));
    [room].into_iter().chain(furniture()).collect()
}

/// A prefab and a model.
pub fn furniture() -> Vec<Part> {
    let model_meta = |scale: u8| meta(PLANK, &format!("ModelImporter:\n  meshes:\n    globalScale: {scale}"));
    let own = [
        part("Assets/Plank.obj", [1, 2].map(plank)),
        part("Assets/Plank.obj.meta", [1, 2].map(model_meta)),
        part("Assets/plank.mtl", ["newmtl Oak\nKd 0.1 0 0\n", "newmtl Oak\nKd 0.2 0 0\n"]),
    ];
    own.into_iter().chain(chair()).collect()
}
