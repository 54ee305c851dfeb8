//! Choosing what to read from a package, which has no entry point of its own, or what to keep of a scene.

use glam::{Quat, Vec3};
use resobridge_importers::ImportFailure::{self, Broken, WrongEntry};
use resobridge_scene::avatar::Avatar;
use resobridge_scene::{Editor, NodeId, Scene};

use crate::format::FileKey;
use crate::project::Project;

/// Whether `path` is `wanted` or ends with it, in any letter case.
pub(crate) fn names(wanted: &str, path: &str) -> bool {
    let [wanted, path] = [wanted, path].map(|own| format!("/{}", own.trim().replace('\\', "/").to_lowercase()));
    path.ends_with(&wanted)
}

/// Likewise, with or without the file's extension.
pub(crate) fn names_file(wanted: &str, path: &str) -> bool {
    names(wanted, path) || path.rsplit_once('.').is_some_and(|(bare, _)| names(wanted, bare))
}

/// The scene or prefab that `wanted` names. Without a wish, the only one.
pub(crate) fn choose(project: &Project, wanted: Option<&str>) -> Result<FileKey, ImportFailure> {
    let with_extension =
        |extension: &'static str| project.keys().filter(move |key| project.extension(*key) == extension);
    let all: Vec<FileKey> = with_extension("unity").chain(with_extension("prefab")).collect();
    let fits = |key: &FileKey| wanted.is_none_or(|wanted| names_file(wanted, project.label(*key)));
    let list = |keys: &[FileKey]| keys.iter().map(|key| format!("\n  {}", project.label(*key))).collect::<String>();
    match all.iter().copied().filter(fits).collect::<Vec<_>>().as_slice() {
        [only] => Ok(*only),
        _ if all.is_empty() => Err(Broken("the package holds no scene and no prefab".into())),
        [] => Err(WrongEntry(format!("--entry matches none of the package's scenes and prefabs:{}\nin", list(&all)))),
        several => Err(WrongEntry(format!(
            "choose one of the package's scenes and prefabs with --entry:{}\nin",
            list(several)
        ))),
    }
}

/// The object whose path is `wanted` or ends with it, alone, switched on and at the origin.
pub(crate) fn only_object(scene: Scene, wanted: &str) -> Result<Scene, ImportFailure> {
    const MOST_LISTED: usize = 20;
    let all = || scene.nodes().skip(1).map(|(id, _)| id);
    let mut found: Vec<NodeId> = all().filter(|id| names(wanted, &scene.path(*id))).collect();
    let is_exact = |id: &NodeId| names(&scene.path(*id), wanted);
    if found.iter().any(is_exact) {
        found.retain(is_exact);
    }
    let list =
        |ids: &[NodeId]| ids.iter().take(MOST_LISTED).map(|id| format!("\n  {}", scene.path(*id))).collect::<String>();
    let chosen = match found[..] {
        [only] => only,
        [] => {
            let avatars: Vec<NodeId> = all().filter(|id| scene[*id].component::<Avatar>().is_some()).collect();
            let offered = list(if avatars.is_empty() { scene[NodeId::ROOT].children() } else { &avatars });
            return Err(WrongEntry(format!("--entry matches none of the scene's objects, such as:{offered}\nin")));
        }
        _ => return Err(WrongEntry(format!("--entry matches several of the scene's objects:{}\nin", list(&found)))),
    };
    let mut editor = Editor::new(scene);
    editor.reparent(chosen, NodeId::ROOT).map_err(|cause| Broken(cause.to_string()))?;
    let others: Vec<NodeId> = editor.children(NodeId::ROOT).filter(|id| *id != chosen).collect();
    others.into_iter().for_each(|id| editor.remove(id));
    editor[NodeId::ROOT].components.clear();
    let node = &mut editor[chosen];
    (node.active, node.transform.position, node.transform.rotation) = (true, Vec3::ZERO, Quat::IDENTITY);
    Ok(editor.finish().scene)
}
