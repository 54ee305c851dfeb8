//! The files that the manual supposes its reader to have. Each is made when a command or an example first names it.

use std::path::Path;
use std::process::Command;

use super::repository;
use crate::support::{Run, Studio, test_scene};

const CHAIR: &str = "scene-lobby/models/chair.gltf";

/// A name that is neither listed here nor in the repository stays missing.
pub fn provide(studio: &Studio, name: &str) {
    if Path::new(name).is_absolute() || studio.path(name).exists() {
        return;
    }
    let copy = |from: &str, to: &str| copy(&test_scene(from), studio, to);
    match name {
        "chair.glb" | "models/chair.glb" | "crate.glb" | "room.glb" => studio.save(name, glb(CHAIR)),
        "door.glb" => studio.save(name, glb("showcase/door.gltf")),
        "poster.gltf" => copy("missing-texture/scene.gltf", name),
        "lamp.fbx" => copy("fbx/lamp.fbx", name),
        "water.png" => copy("panning/waves.png", name),
        "avatar.vrm" => {
            copy("avatar", "");
            studio.save(name, glb("avatar/mannequin.gltf"));
        }
        "lobby.scene.toml" => copy("scene-lobby", ""),
        "room.blend" => blend(studio, name),
        "Props.unitypackage" | "Avatar.unitypackage" => studio.save(name, package()),
        "my.schema" => studio.save(name, super::read("crates/bindings/resonite.schema")),
        "chair.rar" => studio.save(name, "never opened"),
        "cinema.scene.toml" => {
            studio.save("film.mp4", "served, but never decoded");
            studio.save(name, "version = 1\nnode = [{ name = \"Screen\", video = { file = \"film.mp4\" } }]");
        }
        _ if name.starts_with("Assets/") => copy("unity-project", ""),
        _ if name.starts_with("test-scenes/") => copy("", "test-scenes"),
        _ if name.starts_with("crates/bindings/") || name.starts_with("examples/") => {
            self::copy(&repository().join(name), studio, name);
        }
        _ => {}
    }
}

/// A file, or a folder's contents.
fn copy(from: &Path, studio: &Studio, to: &str) {
    for entry in walkdir::WalkDir::new(from).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let target = match entry.depth() {
            0 => to.into(),
            _ => Path::new(to).join(entry.path().strip_prefix(from).unwrap()),
        };
        studio.save(target.to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
}

fn glb(gltf: &str) -> Vec<u8> {
    let mut json = std::fs::read(test_scene(gltf)).unwrap();
    json.resize(json.len().next_multiple_of(4), b' ');
    let length = u32::try_from(json.len()).unwrap();
    let header = [*b"glTF", 2_u32.to_le_bytes(), (length + 20).to_le_bytes(), length.to_le_bytes(), *b"JSON"];
    [header.as_flattened(), &json].concat()
}

/// Blender's start-up scene.
fn blend(studio: &Studio, name: &str) {
    let mut blender = Command::new(std::env::var_os("RESOBRIDGE_BLENDER").unwrap_or("blender".into()));
    blender.args(["--background", "--factory-startup", "-noaudio", "--python-exit-code", "1", "--python-expr"]);
    blender.args(["import bpy, sys; bpy.ops.wm.save_as_mainfile(filepath=sys.argv[-1])", "--"]);
    Run::from(blender.arg(studio.path(name)).output().unwrap()).ok();
}

/// The test project, as Unity would export it.
fn package() -> Vec<u8> {
    let project = test_scene("unity-project");
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for entry in walkdir::WalkDir::new(&project).into_iter().flatten() {
        let asset = entry.path().with_extension("");
        if entry.path().extension().is_none_or(|extension| extension != "meta") || !asset.is_file() {
            continue;
        }
        let meta = std::fs::read_to_string(entry.path()).unwrap();
        let guid = meta.lines().find_map(|line| line.strip_prefix("guid: ")).unwrap();
        let pathname = asset.strip_prefix(&project).unwrap().to_str().unwrap().replace('\\', "/");
        let contents = std::fs::read(&asset).unwrap();
        for (part, bytes) in
            [("asset", &contents[..]), ("asset.meta", meta.as_bytes()), ("pathname", pathname.as_bytes())]
        {
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            archive.append_data(&mut header, format!("{guid}/{part}"), bytes).unwrap();
        }
    }
    archive.into_inner().unwrap().finish().unwrap()
}
