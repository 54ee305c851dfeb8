//! glTF and VRM files, which a package imports for Unity. IDs are glTFast's, the one of Unity's own.

use std::sync::Arc;

use resobridge_importers::{ImportOptions, import};
use resobridge_scene::{NodeId, Scene};
use serde_json::Value as Json;

use crate::assets::Assets;
use crate::format::{FileKey, Value};
use crate::project::Problem;

pub(super) const EXTENSIONS: [&str; 3] = ["glb", "gltf", "vrm"];
const WHEN_MULTIPLE_ROOTS: i64 = 2;
/// A GLB's header, and that of its first chunk.
const GLB_JSON_START: usize = 20;

/// The file's nodes, the one that becomes the root object, and that one's path in IDs.
pub(super) fn read(assets: &Assets, file: FileKey, settings: &Value) -> Result<(Arc<Scene>, NodeId, String), Problem> {
    let project = &assets.project;
    let path = project.disk_path(file).ok_or_else(|| project.broken(file, "it must be a file (unpack the package)"))?;
    let (scene, scene_name) = project.cached(file, (), |file| {
        let scene = import(path, file.files, &ImportOptions::default()).map_err(|cause| file.broken(cause))?;
        Ok((Arc::new(scene), scene_name(&file.read()?)))
    })?;
    let folds = settings["instantiationSettings"]["sceneObjectCreation"].int() == Some(WHEN_MULTIPLE_ROOTS)
        || settings["_removeEmptyRootObjects"].flag_or(false);
    let (root, name) = match scene[NodeId::ROOT].children() {
        [only] if folds => (*only, scene[*only].name.clone()),
        _ => (NodeId::ROOT, scene_name.unwrap_or_else(|| "Scene".into())),
    };
    Ok((scene, root, format!("scenes/{name}/{name}")))
}

fn scene_name(bytes: &[u8]) -> Option<String> {
    let json = if bytes.starts_with(b"glTF") { bytes.get(GLB_JSON_START..)? } else { bytes };
    let json: Json = serde_json::Deserializer::from_slice(json).into_iter().next()?.ok()?;
    Some(json["scenes"][json["scene"].as_u64().unwrap_or(0) as usize]["name"].as_str()?.into())
}
