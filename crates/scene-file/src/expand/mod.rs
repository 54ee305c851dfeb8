//! Composes a scene file and everything that it names into one scene.

mod behaviour;
mod colliders;
mod components;
mod content;
mod copies;
mod materials;
mod nodes;
mod overrides;
mod properties;
mod settle;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use resobridge_importers::{ImportError, ImportOptions, images, import, import_by_others};
use resobridge_scene::limits::{DEPTH, Limit};
use resobridge_scene::{
    AudioClip, Diagnostic, Edited, Files, Image, Material, Mesh, NodeId, Property, Scene, is_remote,
};

use self::copies::Copies;
use self::nodes::FileExpansion;
use crate::error::{Error, Result};
use crate::origin::{Origin, Tree};
use crate::place::{Place, Text};
use crate::{engine, format, is_scene_file};

/// The longest chain of scene files that name each other.
const NESTING: Limit = Limit::new(32, "levels of scene files");
const TEXT: Limit = Limit::bytes(16 << 20);

/// A composed scene, and how it came about.
pub struct Composed {
    pub scene: Scene,
    pub tree: Arc<Tree>,
    /// For each of the scene's nodes, its ID in the tree.
    pub tree_ids: Vec<NodeId>,
    /// Those of every file.
    pub mentions: Vec<Mention>,
}

/// A name or path in a file, which has to follow when tables or nodes move.
pub struct Mention {
    pub place: Place,
    pub of: Mentioned,
}

/// Nodes are those of the tree of the file that mentions them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mentioned {
    /// By a `parent` or a reference, from the file's root.
    Node(NodeId),
    /// By the key of an override.
    Overridden(NodeId),
    File(PathBuf),
    Material(String),
}

/// Reads each file once, however many instances it has, so that they share its meshes, images and materials.
pub struct Expander<'a> {
    files: &'a Files,
    options: &'a ImportOptions,
    /// Stands in for what files hold, so that an edit can be tried before it is saved.
    unsaved: BTreeMap<PathBuf, String>,
    sources: BTreeMap<(PathBuf, Option<String>), Result<Arc<Tree>>>,
    images: BTreeMap<PathBuf, Arc<Image>>,
    clips: BTreeMap<PathBuf, Arc<AudioClip>>,
    /// By the shape's description.
    shapes: BTreeMap<String, Arc<Mesh>>,
    /// What shapes are drawn with unless the file says.
    plain_material: Arc<Material>,
    /// The scene files being expanded, outermost first.
    chain: Vec<PathBuf>,
    diagnostics: Vec<Diagnostic>,
    /// Those of every model, as [`Scene::variants`] has them.
    variants: Option<Vec<String>>,
    mentions: Vec<Mention>,
    copies: Copies,
}

impl<'a> Expander<'a> {
    pub fn new(files: &'a Files, options: &'a ImportOptions) -> Self {
        let (unsaved, sources, images, clips, shapes, chain, diagnostics, mentions) = Default::default();
        let plain = Material::new("Plain", materials::DEFAULT_SHADER).with("metallicFactor", Property::Float(0.0));
        Self {
            files,
            options,
            unsaved,
            sources,
            images,
            clips,
            shapes,
            plain_material: Arc::new(plain),
            chain,
            diagnostics,
            variants: Some(Vec::new()),
            mentions,
            copies: Copies::default(),
        }
    }

    /// Reads these texts, by their files' [`identity`], in place of what is saved.
    pub fn with_unsaved(self, unsaved: BTreeMap<PathBuf, String>) -> Self {
        Self { unsaved, ..self }
    }

    pub fn compose(mut self, path: &Path) -> Result<Composed> {
        let tree = self.source(path, None)?;
        self.finish(tree)
    }

    fn finish(mut self, tree: Arc<Tree>) -> Result<Composed> {
        if depth(&tree) as u64 > DEPTH.most() {
            return Err(Error::new(DEPTH.refusal("the nesting of its nodes")));
        }
        let Edited { mut scene, former_ids: tree_ids, .. } = Tree::clone(&tree).finish();
        for id in scene.subtree(NodeId::ROOT) {
            scene[id].take::<Origin>();
            engine::finish(&mut scene, id);
        }
        let mut seen = BTreeSet::new();
        self.diagnostics.retain(|diagnostic| seen.insert(diagnostic.to_string()));
        (scene.diagnostics, scene.variants) = (self.diagnostics, self.variants);
        Ok(Composed { scene, tree, tree_ids, mentions: self.mentions })
    }

    fn source(&mut self, path: &Path, variant: Option<&String>) -> Result<Arc<Tree>> {
        // Opened under each name that it goes by, so that a watcher follows links too.
        let opened = self.files.open(path).or_else(|_| self.files.open(&identity(path)));
        let key = (identity(path), variant.cloned());
        if let Some(known) = self.sources.get(&key) {
            return known.clone();
        }
        let mut options = self.options.clone();
        options.variant = variant.cloned();
        // An entry is meant for a package, and would cut each Unity scene beside that down to one object.
        let is = |extension: &str| path.extension().is_some_and(|end| end.eq_ignore_ascii_case(extension));
        options.entry.take_if(|_| is("unity") || is("prefab"));
        // A user's importer comes first here too.
        let by_others = is_scene_file(path).then(|| import_by_others(path, self.files, &options)).flatten();
        let tree = if let Some(imported) = by_others {
            self.model(path, imported)
        } else if is_scene_file(path) {
            let content = match self.unsaved.get(&key.0) {
                Some(unsaved) => Ok(unsaved.clone()),
                None => opened.map_err(Error::new).and_then(|file| read_text(&file)),
            };
            content.and_then(|content| self.scene_file(&Text::new(key.0.clone(), content), variant))
        } else {
            let path = if self.files.check_local(path).is_err() || path.exists() { path } else { &key.0 };
            self.model(path, import(path, self.files, &options))
        };
        self.sources.entry(key).or_insert(tree.map(Arc::new)).clone()
    }

    fn model(&mut self, path: &Path, imported: std::result::Result<Scene, ImportError>) -> Result<Tree> {
        let mut scene = imported.map_err(Error::new)?;
        self.variants = self.variants.take().zip(scene.variants.take()).map(|(known, own)| [known, own].concat());
        let file = path.file_name().unwrap_or_default().display();
        self.diagnostics.extend(std::mem::take(&mut scene.diagnostics).into_iter().map(|found| found.within(&file)));
        Ok(Tree::new(scene))
    }

    fn scene_file(&mut self, text: &Arc<Text>, variant: Option<&String>) -> Result<Tree> {
        if let Some(start) = self.chain.iter().position(|outer| *outer == text.path) {
            let cycle = self.chain[start..].iter().chain([&text.path]);
            let names: Vec<_> = cycle.map(|path| path.file_name().unwrap_or_default().to_string_lossy()).collect();
            return Err(Error::new(format_args!("scene files contain each other: {}", names.join(" -> "))).fatal());
        }
        if self.chain.len() as u64 >= NESTING.most() {
            return Err(Place::top(text).error(NESTING.refusal("the nesting of sources")).fatal());
        }
        let file = format::parse(text)?;
        let tables = file.node.len() + file.overrides.len() + file.state.len() + file.material.len() + file.rule.len();
        if file.base.is_none() && tables == 0 && !self.chain.is_empty() {
            return Err(Place::top(text).error("the file has nothing in it"));
        }
        let chosen = self.options.variant.as_ref().filter(|_| self.chain.is_empty());
        self.chain.push(text.path.clone());
        let tree = FileExpansion::run(self, text, &file, variant.or(chosen));
        self.chain.pop();
        tree
    }

    fn mention(&mut self, place: &Place, of: Mentioned) {
        self.mentions.push(Mention { place: place.clone(), of });
    }

    /// The file that `place` names.
    fn file_at(&mut self, place: &Place, written: &str) -> PathBuf {
        let path = place.text.resolve(written, self.files);
        self.mention(place, Mentioned::File(path.clone()));
        path
    }

    fn image(&mut self, place: &Place, written: &str) -> Arc<Image> {
        let path = self.file_at(place, written);
        let read = || Arc::new(images::from_file(&identity(&path), self.files));
        Arc::clone(self.images.entry(identity(&path)).or_insert_with(read))
    }
}

/// How many levels lie below the root.
fn depth(tree: &Tree) -> usize {
    let below = |level: &Vec<NodeId>| Some(level.iter().flat_map(|id| tree.children(*id)).collect());
    std::iter::successors(Some(vec![NodeId::ROOT]), below).take_while(|level| !level.is_empty()).count() - 1
}

/// One spelling for all the ways to name a file.
pub fn identity(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    // The file, or a folder on the way, may not exist yet. Merely looking at a share makes Windows log in to it.
    absolute.components().fold(PathBuf::new(), |mut known, part| {
        if part == std::path::Component::ParentDir {
            known.pop();
        } else {
            known.push(part);
        }
        if part == std::path::Component::RootDir || !known.has_root() || is_remote(&absolute) {
            known
        } else {
            dunce::canonicalize(&known).unwrap_or(known)
        }
    })
}

fn read_text(file: &resobridge_scene::SourceFile) -> Result<String> {
    let name = file.path().file_name().unwrap_or_default().display();
    TEXT.check("the file", file.size()).map_err(|cause| Error::new(format_args!("{name}: {cause}")))?;
    String::from_utf8(file.read().map_err(Error::new)?.into())
        .map_err(|_| Error::new(format_args!("{name}: the text is not UTF-8; save it as UTF-8")))
}
