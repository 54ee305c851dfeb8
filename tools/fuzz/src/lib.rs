//! What the fuzz targets share: reading bytes as a user's file, and using all that comes of it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use resobridge_bridge::{Registry, SceneOptions, list_assets};
use resobridge_importers::{ImportOptions, import};
use resobridge_scene::{Files, Image, Scene};
use {
    resobridge_converters as _, resobridge_material_converters as _, resobridge_scene_file as _, resobridge_unity as _,
};

/// A larger picture is allowed, but would only slow the search.
const MAX_DECODED_PIXELS: u64 = 1 << 22;

/// A temporary folder with the files of the test scenes that scene files and models refer to.
static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = tempfile::Builder::new().prefix("resobridge-fuzz").tempdir().unwrap().keep();
    for scene in ["scene-lobby", "scene-gallery", "avatar"] {
        copy(&test_scenes().join(scene), &folder);
    }
    folder
});

pub fn test_scenes() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test-scenes")
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

pub fn save(name: &str, bytes: &[u8]) -> PathBuf {
    let path = FOLDER.join(name);
    fs::write(&path, bytes).unwrap();
    path
}

/// Imports `bytes` as the file `name`, runs the converters, and decodes the meshes and pictures.
pub fn read(name: &str, bytes: &[u8], entry: Option<&str>) -> Option<Scene> {
    static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::discover);
    let mut options = ImportOptions::default();
    options.entry = entry.map(String::from);
    let scene = import(&save(name, bytes), &Files::default(), &options).ok()?;
    for asset in list_assets(&scene, &REGISTRY, &SceneOptions::default()).0 {
        if let Some((mesh, Ok(data))) = asset.mesh.as_ref().map(|mesh| (mesh, mesh.data.load())) {
            assert_eq!(data.parts.len(), mesh.submeshes.len());
        }
        asset.image.iter().for_each(|image| decode(image));
    }
    Some(scene)
}

pub fn decode(image: &Image) {
    if image.size.as_u64vec2().element_product() <= MAX_DECODED_PIXELS
        && let Ok(pixels) = image.data.load()
    {
        assert_eq!(pixels.rgba().len() as u64, 4 * pixels.size().as_u64vec2().element_product());
    }
}

/// Reads a tar as a Unity package, starting from its scene or prefab called `Main`.
pub fn read_package(tar: &[u8]) {
    // Stored blocks by hand, since an instrumented compressor would take most of the time.
    let (mut gzip, mut checksum) = (vec![0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 0], flate2::Crc::new());
    for block in tar.chunks(u16::MAX.into()) {
        let length = block.len() as u16;
        gzip.extend([&[0][..], &length.to_le_bytes(), &(!length).to_le_bytes(), block].concat());
    }
    checksum.update(tar);
    gzip.extend([&[1, 0, 0, 255, 255][..], &checksum.sum().to_le_bytes(), &checksum.amount().to_le_bytes()].concat());
    read("input.unitypackage", &gzip, Some("Main"));
}

/// Reads files as a Unity package. Each is named `<guid>/asset`, `<guid>/asset.meta` or `<guid>/pathname`.
pub fn read_unity_files<'a>(files: impl IntoIterator<Item = (String, &'a [u8])>) {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, bytes).ok();
    }
    read_package(&archive.into_inner().unwrap());
}
