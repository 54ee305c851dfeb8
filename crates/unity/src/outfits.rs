//! Puts prefabs on an avatar, as dragging them onto it in Unity does. They may come from further packages.

use std::path::PathBuf;

use resobridge_importers::ImportFailure::{self, Broken, WrongEntry};
use resobridge_importers::ImportOptions;
use resobridge_scene::NodeId;

use crate::assets::Assets;
use crate::entry::{names, names_file};
use crate::format::FileKey;
use crate::hierarchy;
use crate::prefab::{self, Expanded, ObjectId};
use crate::project::Project;
use crate::report::Report;
use crate::wardrobe::descriptor_on;

const MOST_LISTED: usize = 40;

pub(crate) fn add_packages(project: &mut Project, packages: &[PathBuf]) -> Result<(), ImportFailure> {
    for path in packages {
        let name = path.file_name().unwrap_or_default().display();
        let package = project.files.open(path).map_err(|cause| {
            WrongEntry(format!(
                "--with cannot read {name} ({cause}); put it in the same folder, or give `--with=`, for"
            ))
        })?;
        project.add_package(&package).map_err(|cause| Broken(format!("in {name}, {cause}")))?;
    }
    Ok(())
}

pub(crate) fn put_on(
    mut expanded: Expanded,
    assets: &mut Assets,
    options: &ImportOptions,
) -> Result<Expanded, ImportFailure> {
    let avatar = avatar_transform(&expanded, options.entry.as_deref())?;
    let mut worn = Vec::new();
    for wanted in &options.outfits {
        let key = choose(&mut assets.project, wanted)?;
        if !worn.contains(&key) {
            let file = assets.file(key).map_err(|problem| Broken(problem.to_string()))?;
            expanded = prefab::add_below(expanded, avatar, &file, assets).map_err(Broken)?;
            worn.push(key);
        }
    }
    Ok(expanded)
}

fn choose(project: &mut Project, wanted: &str) -> Result<FileKey, ImportFailure> {
    let all = project.prefabs();
    let fitting: Vec<String> = all.iter().filter(|path| names_file(wanted, path)).cloned().collect();
    let list = |paths: &[String]| paths.iter().take(MOST_LISTED).map(|path| format!("\n  {path}")).collect::<String>();
    match &fitting[..] {
        [only] => project.find_path(only).ok_or_else(|| Broken(format!("{only} is missing"))),
        [] => Err(WrongEntry(format!("--wear {wanted:?} matches none of the prefabs, such as:{}\nin", list(&all)))),
        several => Err(WrongEntry(format!("--wear {wanted:?} matches several prefabs:{}\nin", list(several)))),
    }
}

/// That of the only avatar, or of the one that `entry` names.
fn avatar_transform(expanded: &Expanded, entry: Option<&str>) -> Result<ObjectId, ImportFailure> {
    let tree = hierarchy::build(expanded, ("", None), &mut Report::default()).map_err(Broken)?;
    let nodes = tree.scene.nodes().map(|(node, _)| node);
    let mut avatars: Vec<NodeId> = nodes.filter(|node| descriptor_on(*node, expanded, &tree).is_some()).collect();
    if let Some(entry) = entry.filter(|_| avatars.len() > 1) {
        avatars.retain(|node| names(entry, &tree.scene.path(*node)));
    }
    let is_its_own = |&id: &ObjectId| expanded.objects[id].is_transform() && avatars == tree.node_of[id].as_slice();
    let found = (0..expanded.objects.len()).find(is_its_own).filter(|_| !avatars.is_empty());
    found.ok_or_else(|| WrongEntry("--wear needs one avatar with a descriptor; choose it with --entry, in".into()))
}
