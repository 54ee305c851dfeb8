//! Composes a scene file and everything that it names into one scene.

mod behaviour;
mod colliders;
mod components;
mod content;
mod copies;
mod locations;
mod materials;
mod nodes;
mod overrides;
mod properties;
mod settle;
mod sources;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use resobridge_importers::{ImportOptions, images, import_by_others};
use resobridge_scene::limits::{DEPTH, Limit};
use resobridge_scene::{AudioClip, Diagnostic, Edited, Files, Image, Material, Mesh, Node, NodeId, Property, Scene};

use self::copies::Copies;
use self::locations::Locations;
pub use self::locations::identity;
use self::nodes::FileExpansion;
use self::sources::{Model, Parsed};
use crate::error::{Error, Result};
use crate::origin::{Origin, Tree};
use crate::place::Place;
use crate::{engine, is_scene_file};

/// The longest chain of scene files that name each other.
const NESTING: Limit = Limit::new(32, "levels of scene files");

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
    /// Whether mentions are noted, and every node gets its [`Origin`].
    is_for_edits: bool,
    locations: Locations,
    source_names: HashSet<OsString>,
    sources: HashMap<(OsString, Option<String>), Result<Arc<Tree>>>,
    images: HashMap<OsString, Arc<Image>>,
    clips: BTreeMap<PathBuf, Arc<AudioClip>>,
    /// By the shape's description.
    shapes: HashMap<String, Arc<Mesh>>,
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
            is_for_edits: true,
            locations: Locations::default(),
            source_names: HashSet::default(),
            sources,
            images,
            clips,
            shapes,
            plain_material: files.cached_material(plain),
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
        let mentions = std::mem::take(&mut self.mentions);
        let Edited { scene, former_ids: tree_ids, .. } = self.finish(Tree::clone(&tree))?;
        Ok(Composed { scene, tree, tree_ids, mentions })
    }

    /// As [`compose`](Self::compose), without what only an edit of the files needs.
    pub fn scene(mut self, path: &Path) -> Result<Scene> {
        self.is_for_edits = false;
        let tree = self.source(path, None)?;
        self.sources.clear();
        Ok(self.finish(Arc::unwrap_or_clone(tree))?.scene)
    }

    fn finish(mut self, tree: Tree) -> Result<Edited> {
        let mut edited = tree.finish();
        let scene = &mut edited.scene;
        if u64::from(scene.depth()) > DEPTH.most() {
            return Err(Error::new(DEPTH.refusal("the nesting of its nodes")));
        }
        if scene.has::<Origin>() || scene.has::<engine::Tables>() {
            // A node that is left alone stays shared with the last reading.
            let has_either =
                |node: &Node| node.component::<Origin>().is_some() || node.component::<engine::Tables>().is_some();
            for id in Vec::from_iter(scene.nodes().filter(|(_, node)| has_either(node)).map(|(id, _)| id)) {
                scene[id].take::<Origin>();
                engine::finish(scene, id);
            }
        }
        let mut seen = BTreeSet::new();
        self.diagnostics.retain(|diagnostic| seen.insert(diagnostic.to_string()));
        (scene.diagnostics, scene.variants) = (self.diagnostics, self.variants);
        Ok(edited)
    }

    fn source(&mut self, path: &Path, variant: Option<&String>) -> Result<Arc<Tree>> {
        // Which file a path means is not asked of `files`, so what this file is part of cannot be cached.
        self.files.forbid_caching();
        let identity = self.locations.identity(path, self.files);
        // Opened under each name that it goes by, so that a watcher follows links too.
        let is_new_name = self.source_names.insert(path.into());
        let is_there = !is_new_name || self.files.open(path).is_ok();
        if !is_there {
            _ = self.files.open(&identity);
        }
        let key = (identity.into(), variant.cloned());
        if let Some(known) = self.sources.get(&key) {
            return known.clone();
        }
        let identity = Path::new(&key.0);
        let mut options = self.options.clone();
        options.variant = variant.cloned();
        // An entry is meant for a package, and would cut each Unity scene beside that down to one object.
        let is = |extension: &str| path.extension().is_some_and(|end| end.eq_ignore_ascii_case(extension));
        options.entry.take_if(|_| is("unity") || is("prefab"));
        // A user's importer comes first here too.
        let by_others = is_scene_file(path).then(|| import_by_others(path, self.files, &options)).flatten();
        let tree = if let Some(imported) = by_others {
            Model::new(path, imported).map(|model| self.add_model(model))
        } else if is_scene_file(path) {
            let parsed = match self.unsaved.get(identity) {
                Some(unsaved) => Ok(Parsed::new(identity, unsaved.clone())),
                None => Parsed::read(path, identity, self.files),
            };
            parsed.and_then(|parsed| self.scene_file(parsed, variant)).map(Arc::new)
        } else {
            let is_as_written = is_new_name && is_there || self.files.check_local(path).is_err() || path.exists();
            Model::read(if is_as_written { path } else { identity }, self.files, options).map(|own| self.add_model(own))
        };
        self.sources.entry(key).or_insert(tree).clone()
    }

    fn add_model(&mut self, model: Model) -> Arc<Tree> {
        match (&mut self.variants, model.variants) {
            (Some(known), Some(own)) => known.extend(own),
            (known, _) => *known = None,
        }
        self.diagnostics.extend(model.diagnostics);
        self.copies.learn(&model.tree, model.bytes);
        model.tree
    }

    fn scene_file(&mut self, Parsed { text, file }: Parsed, variant: Option<&String>) -> Result<Tree> {
        let text = &text;
        if let Some(start) = self.chain.iter().position(|outer| *outer == text.path) {
            let cycle = self.chain[start..].iter().chain([&text.path]);
            let names: Vec<_> = cycle.map(|path| path.file_name().unwrap_or_default().to_string_lossy()).collect();
            return Err(Error::new(format_args!("scene files contain each other: {}", names.join(" -> "))).fatal());
        }
        if self.chain.len() as u64 >= NESTING.most() {
            return Err(Place::top(text).error(NESTING.refusal("the nesting of sources")).fatal());
        }
        let file = file?;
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
        if self.is_for_edits {
            self.mentions.push(Mention { place: place.clone(), of });
        }
    }

    /// The file that `place` names.
    fn file_at(&mut self, place: &Place, written: &str) -> PathBuf {
        let path = self.locations.resolve(&place.text, written, self.files);
        self.mention(place, Mentioned::File(path.clone()));
        path
    }

    fn image(&mut self, place: &Place, written: &str) -> Arc<Image> {
        let path = self.file_at(place, written);
        let path = self.locations.identity(&path, self.files);
        let read = || self.files.cached(&path, (), |files| Arc::new(images::from_file(&path, files)));
        Arc::clone(self.images.entry(path.clone().into()).or_insert_with(read))
    }
}
