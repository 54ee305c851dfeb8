//! The files of a Unity project.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::layout::{COMMON_KINDS, Layout, Tile};

const HEADER: &str = "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n";
const COMMON: &str = "  m_ObjectHideFlags: 0
  m_CorrespondingSourceObject: {fileID: 0}
  m_PrefabInstance: {fileID: 0}
  m_PrefabAsset: {fileID: 0}";
const CUBE: usize = 10202;
/// The built-in meshes of the tiles that are alone of their kind.
const RARE_MESHES: [usize; 3] = [10206, 10207, 10208];
const FIRST_GROUP: usize = 10_000_000;
const FIRST_SCENE_MATERIAL: usize = 20_000_000;

#[derive(Clone, Copy)]
pub enum Kind {
    Prefab = 1,
    Material,
    Texture,
}

impl Kind {
    fn guid(self, number: usize) -> String {
        format!("{:016x}{number:016x}", self as usize)
    }

    pub fn path(self, number: usize) -> String {
        match self {
            Self::Prefab => format!("Assets/Prefabs/{number}.prefab"),
            Self::Material => format!("Assets/Materials/{number}.mat"),
            Self::Texture => format!("Assets/Textures/{number}.png"),
        }
    }

    /// Writes an asset and its `.meta`.
    pub fn add(self, project: &Path, number: usize, contents: &[u8]) -> Result<()> {
        let importer = match self {
            Self::Prefab => "PrefabImporter:\n  externalObjects: {}",
            Self::Material => "NativeFormatImporter:\n  externalObjects: {}\n  mainObjectFileID: 2100000",
            Self::Texture => {
                "TextureImporter:\n  mipmaps:\n    enableMipMap: 1\n  maxTextureSize: 2048\n  textureSettings:
    filterMode: 1\n    wrapU: 0\n    wrapV: 0\n  alphaUsage: 1\n  textureType: 0"
            }
        };
        let path = project.join(self.path(number));
        crate::save(&path, contents)?;
        let meta = format!("fileFormatVersion: 2\nguid: {}\n{importer}\n  userData: \n", self.guid(number));
        Ok(fs::write(path.with_added_extension("meta"), meta)?)
    }
}

fn material_object(id: usize, number: usize, [red, green, blue]: [f32; 3], texture: &str) -> String {
    format!(
        "--- !u!21 &{id}\nMaterial:\n{COMMON}\n  m_Name: Paint {number}
  m_Shader: {{fileID: 46, guid: 0000000000000000f000000000000000, type: 0}}\n  m_SavedProperties:\n    m_TexEnvs:
    - _MainTex:\n        m_Texture: {texture}\n        m_Scale: {{x: 1, y: 1}}\n        m_Offset: {{x: 0, y: 0}}
    m_Floats:\n    - _Glossiness: 0.5\n    - _Metallic: 0\n    - _Mode: 0
    m_Colors:\n    - _Color: {{r: {red}, g: {green}, b: {blue}, a: 1}}\n"
    )
}

/// It shows the texture of the same number.
pub fn material(number: usize, colour: [f32; 3]) -> Vec<u8> {
    let texture = format!("{{fileID: 2800000, guid: {}, type: 3}}", Kind::Texture.guid(number));
    [HEADER, &material_object(2_100_000, number, colour, &texture)].concat().into()
}

/// The objects' IDs follow `id`: the transform's is one more.
fn object(text: &mut String, id: usize, (name, [x, y, z]): (&str, [f32; 3]), components: usize, family: &str) {
    _ = writeln!(text, "--- !u!1 &{id}\nGameObject:\n{COMMON}\n  m_Component:");
    (1..=components).for_each(|part| _ = writeln!(text, "  - component: {{fileID: {}}}", id + part));
    _ = writeln!(
        text,
        "  m_Layer: 0\n  m_Name: {name}\n  m_IsActive: 1\n--- !u!4 &{}\nTransform:\n{COMMON}
  m_GameObject: {{fileID: {id}}}\n  m_LocalRotation: {{x: 0, y: 0, z: 0, w: 1}}
  m_LocalPosition: {{x: {x}, y: {y}, z: {z}}}\n  m_LocalScale: {{x: 1, y: 1, z: 1}}\n{family}",
        id + 1
    );
}

fn group(text: &mut String, number: usize, tiles: &[Tile], material_of: impl Fn(&Tile) -> String) {
    let (own, id_of) = (FIRST_GROUP + 10 * number, |tile: &Tile| 10 * (tile.number + 1));
    let children: String = tiles.iter().map(|tile| format!("  - {{fileID: {}}}\n", id_of(tile) + 1)).collect();
    let family = format!("  m_Children:\n{children}  m_Father: {{fileID: 0}}\n  m_RootOrder: {number}");
    object(text, own, (&format!("Group {number}"), [0.0; 3]), 1, &family);
    let family = format!("  m_Children: []\n  m_Father: {{fileID: {}}}", own + 1);
    for tile in tiles {
        let (id, mesh) = (id_of(tile), tile.kind.checked_sub(COMMON_KINDS).map_or(CUBE, |rare| RARE_MESHES[rare]));
        object(text, id, (&tile.name, tile.position), 3, &family);
        _ = writeln!(
            text,
            "--- !u!33 &{}\nMeshFilter:\n{COMMON}\n  m_GameObject: {{fileID: {id}}}
  m_Mesh: {{fileID: {mesh}, guid: 0000000000000000e000000000000000, type: 0}}
--- !u!23 &{}\nMeshRenderer:\n{COMMON}\n  m_GameObject: {{fileID: {id}}}\n  m_Enabled: 1\n  m_CastShadows: 1
  m_Materials:\n  - {}",
            id + 2,
            id + 3,
            material_of(tile)
        );
    }
}

/// With its materials inside, so that every edit is one to this file.
pub fn text(layout: &Layout) -> Vec<u8> {
    let mut text = String::from(HEADER);
    for (kind, colour) in layout.colours.iter().enumerate() {
        text += &material_object(FIRST_SCENE_MATERIAL + kind, kind, *colour, "{fileID: 0}");
    }
    for (number, tiles) in layout.groups.iter().enumerate() {
        group(&mut text, number, tiles, |tile| format!("{{fileID: {}}}", FIRST_SCENE_MATERIAL + tile.kind));
    }
    text.into()
}

/// Its tiles have the material of the same number.
pub fn prefab(number: usize, tiles: &[Tile]) -> Vec<u8> {
    let mut text = String::from(HEADER);
    group(&mut text, 0, tiles, |_| format!("{{fileID: 2100000, guid: {}, type: 2}}", Kind::Material.guid(number)));
    text.into()
}

/// An instance of each prefab.
pub fn of_prefabs(count: usize) -> Vec<u8> {
    let mut text = String::from(HEADER);
    for number in 0..count {
        let guid = Kind::Prefab.guid(number);
        _ = writeln!(
            text,
            "--- !u!1001 &{}\nPrefabInstance:\n  m_Modification:\n    m_TransformParent: {{fileID: 0}}\n    m_Modifications:",
            number + 1
        );
        for (path, value) in
            [("m_RootOrder", number), ("m_LocalPosition.x", number % 25 * 200), ("m_LocalPosition.z", number / 25 * 10)]
        {
            _ = writeln!(
                text,
                "    - target: {{fileID: {}, guid: {guid}, type: 3}}\n      propertyPath: {path}\n      value: {value}
      objectReference: {{fileID: 0}}",
                FIRST_GROUP + 1
            );
        }
        _ = writeln!(
            text,
            "    m_RemovedComponents: []\n  m_SourcePrefab: {{fileID: 100100000, guid: {guid}, type: 3}}"
        );
    }
    text.into()
}
