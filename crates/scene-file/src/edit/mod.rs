//! Commands that rewrite scene files. Each tries its result before anything is saved.

mod detach;
mod document;
mod extract;
mod pull;
mod spell;

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use resobridge_importers::ImportOptions;
use resobridge_scene::grouping::{Instance, Prototype};
use resobridge_scene::{Files, NodeId, Scene};
use tempfile::NamedTempFile;

pub use self::detach::detach;
pub use self::extract::extract;
pub use self::pull::{Destination, Pull, PullOptions};
use crate::error::{Error, Result};
use crate::expand::{Composed, Expander, Mention};
use crate::is_scene_file;
use crate::origin::Origin;
use crate::path::Paths;
use crate::place::Place;

/// New contents for scene files, not saved yet.
#[derive(Clone, Debug, Default)]
#[must_use = "nothing is written until it is saved"]
pub struct Changes {
    /// What each file held when it was read, if it existed, and what it is to hold.
    files: BTreeMap<PathBuf, (Option<String>, String)>,
}

impl Changes {
    /// The files that would be written, with their new contents.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.files.iter().map(|(path, (_, content))| (path.as_path(), content.as_str()))
    }

    /// Replaces each file in one step, new files first. Writes nothing if any was saved by someone else meanwhile.
    pub fn save(&self) -> std::result::Result<(), Error> {
        let (mut new, mut replacements) = (Vec::new(), Vec::new());
        for (path, (before, after)) in &self.files {
            if fs::read(path).ok().as_deref() != before.as_deref().map(str::as_bytes) {
                return Err(Error::new(format_args!("the file changed meanwhile; try again: {}", path.display())));
            }
            match before {
                Some(_) => replacements.push((path, write_beside(path, after).map_err(unwritable(path))?)),
                None => new.push((path, after)),
            }
        }
        for (path, content) in new {
            let folder = path.parent().unwrap_or(path);
            fs::create_dir_all(folder).and_then(|()| fs::write(path, content)).map_err(unwritable(path))?;
        }
        for (path, file) in replacements {
            file.persist(path).map_err(|failure| unwritable(path)(failure.error))?;
        }
        Ok(())
    }

    fn put(&mut self, path: &Path, before: Option<&str>, after: String) {
        if before != Some(&after) {
            self.files.entry(path.to_owned()).or_insert((before.map(str::to_owned), String::new())).1 = after;
        }
    }

    /// The scene at `path` as it is once these changes are saved.
    fn compose(&self, path: &Path) -> Result<Composed> {
        check_is_scene_file(path)?;
        let unsaved = self.files().map(|(path, content)| (path.to_owned(), content.to_owned())).collect();
        Expander::new(&Files::default(), &ImportOptions::default()).with_unsaved(unsaved).compose(path)
    }
}

fn check_is_scene_file(path: &Path) -> Result<()> {
    if !is_scene_file(path) {
        let remedy = "make a scene file with `base = \"...\"` that names it";
        return Err(Error::new(format_args!("model files are never written; {remedy}: {}", path.display())));
    }
    Ok(())
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| {
        // Windows says this too of a file that another program holds open.
        let is_denied = cause.kind() == io::ErrorKind::PermissionDenied;
        let remedy = if is_denied { "; is it read-only, or open in another program?" } else { "" };
        Error::new(format_args!("cannot write the file ({cause}{remedy}): {}", path.display()))
    }
}

/// The file that is to replace the one at `path`.
fn write_beside(path: &Path, content: &str) -> io::Result<NamedTempFile> {
    let permissions = fs::metadata(path)?.permissions();
    if permissions.readonly() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(content.as_bytes())?;
    file.as_file().sync_all().map(|()| file)
}

impl Composed {
    /// The node at `path`, which must have a table of its own in the outermost file.
    fn declared(&self, path: &str) -> Result<(NodeId, &Origin)> {
        let id = self.tree.find(NodeId::ROOT, path).map_err(Error::new)?;
        let origin = self.tree[id].component::<Origin>().filter(|_| id != NodeId::ROOT);
        let origin = origin.ok_or_else(|| Error::new("name a node below the scene's root"))?;
        if origin.is_inside_copy() {
            return Err(origin.table.error(format_args!(
                "{path:?} is part of this table's source; detach that first, or edit the source"
            )));
        }
        Ok((id, origin))
    }

    /// What the table at `place`, and those inside it, mention.
    fn mentions_in<'a>(&'a self, place: &'a Place) -> impl Iterator<Item = &'a Mention> {
        let is_inside = |mention: &&Mention| {
            mention.place.text.path == place.text.path && mention.place.route.starts_with(&place.route)
        };
        self.mentions.iter().filter(is_inside)
    }
}

/// Fails unless both scenes would look and behave alike in a world.
fn check_same(before: &Scene, after: &Scene) -> Result<()> {
    let outline = |scene: &Scene| -> BTreeMap<String, Vec<String>> {
        let mut nodes = BTreeMap::<_, Vec<_>>::new();
        for (id, node) in scene.nodes() {
            let is_mark = |kind: &dyn resobridge_scene::SourceComponent| {
                kind.downcast::<Instance>().is_some() || kind.downcast::<Prototype>().is_some()
            };
            let describe = |component: &dyn resobridge_scene::SourceComponent,
                            mut copy: Box<dyn resobridge_scene::SourceComponent>| {
                let mut paths = Vec::new();
                copy.visit_links(&mut |link| {
                    link.map_node(|id| {
                        paths.push(scene.path(id));
                        NodeId::ROOT
                    })
                });
                (!is_mark(component)).then(|| format!("{copy:?} {paths:?}"))
            };
            let facts = nodes.entry(scene.path(id)).or_default();
            facts
                .extend(node.components.iter().filter_map(|component| describe(component.as_ref(), component.clone())));
            facts.push(format!("{:?} {} {}", node.transform, node.active, node.incomplete));
            facts.sort();
        }
        nodes
    };
    let (before, after) = (outline(before), outline(after));
    match before.keys().chain(after.keys()).find(|path| before.get(*path) != after.get(*path)) {
        Some(path) => Err(Error::new(format_args!("this would change {path:?}, so nothing was written"))),
        None => Ok(()),
    }
}

/// How a file in `folder` names `file`.
fn relative(folder: &Path, file: &Path) -> String {
    let file = crate::expand::identity(file);
    let shared = folder.components().zip(file.components()).take_while(|(ours, theirs)| ours == theirs).count();
    if shared == 0 {
        return file.to_string_lossy().into_owned();
    }
    let up = folder.components().skip(shared).map(|_| "..".into());
    let parts: Vec<_> =
        up.chain(file.components().skip(shared).map(|part| part.as_os_str().to_string_lossy())).collect();
    parts.join("/")
}
