//! Files on disk, and what a scene makes of them.

use std::fs;
use std::io::Cursor;

use resobridge_importers::{ImportError, ImportOptions, import};
use resobridge_scene::components::{MeshRenderer, SkinnedMeshRenderer};
use resobridge_scene::{Files, MeshPart, Node, Scene};
use tempfile::TempDir;

pub fn saved(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

pub fn import_in(folder: &TempDir, name: &str) -> Result<Scene, ImportError> {
    import(&folder.path().join(name), &Files::default(), &ImportOptions::default())
}

/// Imports the first of these files. They are gone afterwards, so images cannot be decoded.
pub fn import_files(files: &[(&str, &[u8])]) -> Result<Scene, ImportError> {
    import_in(&saved(files), files[0].0)
}

pub fn renderer(node: &Node) -> Option<&MeshRenderer> {
    node.component().or(node.component::<SkinnedMeshRenderer>().map(|skinned| &skinned.renderer))
}

pub fn first_renderer(scene: &Scene) -> &MeshRenderer {
    scene.nodes().find_map(|(_, node)| renderer(node)).unwrap()
}

pub fn first_part(scene: &Scene) -> MeshPart {
    first_renderer(scene).mesh.data.load().unwrap().parts.remove(0)
}

pub fn codes(scene: &Scene) -> Vec<&str> {
    scene.diagnostics.iter().map(|diagnostic| &*diagnostic.code).collect()
}

/// 2 x 2 pixels of one colour.
pub fn png(color: [u8; 3]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let image = image::RgbImage::from_pixel(2, 2, color.into());
    image.write_to(&mut Cursor::new(&mut bytes), image::ImageFormat::Png).unwrap();
    bytes
}
