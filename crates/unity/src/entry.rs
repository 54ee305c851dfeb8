//! Choosing what to read from a package, which has no entry point of its own.

use resobridge_importers::ImportFailure::{self, Broken, WrongEntry};

use crate::format::FileKey;
use crate::project::Project;

/// The scene or prefab whose path is `wanted` or ends with it, in any letter case. Without a wish, the only one.
pub(crate) fn choose(project: &Project, wanted: Option<&str>) -> Result<FileKey, ImportFailure> {
    let with_extension =
        |extension: &'static str| project.keys().filter(move |key| project.extension(*key) == extension);
    let all: Vec<FileKey> = with_extension("unity").chain(with_extension("prefab")).collect();
    let wanted = wanted.map(|wanted| format!("/{}", wanted.trim().replace('\\', "/").to_lowercase()));
    let fits = |key: &FileKey| {
        let path = format!("/{}", project.label(*key).to_lowercase());
        let bare = path.rsplit_once('.').map_or(path.as_str(), |(bare, _)| bare);
        wanted.as_ref().is_none_or(|wanted| path.ends_with(wanted) || bare.ends_with(wanted))
    };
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
