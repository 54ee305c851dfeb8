//! A scene that an importer reads from a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use resobridge_bridge::{Rank, Registry, SceneOptions, Source, SourceError, SourcePath};
use resobridge_importers::{ImportOptions, import, project_files};
use resobridge_scene::{Files, Scene};
use tokio::sync::Notify;

use crate::consent::Consent;
use crate::editor::Editor;
use crate::video_server::VideoServer;
use crate::wrong_path;

/// A file in any format that a registered importer takes, with the scripts in the folder `converters` beside it.
///
/// Nothing outside the scene's project is read unless its folder is [allowed](Self::with_allowed_folder).
#[derive(Clone, Debug)]
pub struct FileSource {
    path: PathBuf,
    /// The path that identifies the scene.
    original: PathBuf,
    blender: Option<PathBuf>,
    script_folders: Vec<PathBuf>,
    allowed_folders: Vec<PathBuf>,
    consent: Consent,
    videos: Option<VideoServer>,
    editor: Option<Arc<Editor>>,
    /// Whether the file that had the scene's ID before has handed it on, as by Save As.
    takes_over: bool,
}

impl FileSource {
    /// The file need not exist yet.
    pub fn new(path: impl AsRef<Path>) -> Self {
        let path = absolute(path.as_ref());
        let (blender, script_folders, allowed_folders, consent, videos, editor) = Default::default();
        Self {
            original: path.clone(),
            path,
            blender,
            script_folders,
            allowed_folders,
            consent,
            videos,
            editor,
            takes_over: false,
        }
    }

    /// Reads `.blend` files with this Blender, rather than one that is found.
    #[must_use]
    pub fn with_blender(self, program: impl Into<PathBuf>) -> Self {
        Self { blender: Some(program.into()), ..self }
    }

    /// Also runs the scripts in this folder. Of two scripts with one name, the one whose folder was given first counts.
    #[must_use]
    pub fn with_scripts(mut self, folder: impl Into<PathBuf>) -> Self {
        self.script_folders.push(folder.into());
        self
    }

    /// Lets the scene read this folder and those below it, although they are outside its project.
    #[must_use]
    pub fn with_allowed_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.allowed_folders.push(folder.into());
        self
    }

    pub(crate) fn with_consent(self, consent: Consent) -> Self {
        Self { consent, ..self }
    }

    pub(crate) fn copy_of(self, original: Option<&Path>) -> Self {
        Self { original: original.map_or(self.original, absolute), ..self }
    }

    pub(crate) fn serving(self, videos: Option<VideoServer>) -> Self {
        Self { videos, ..self }
    }

    pub(crate) fn following(self, editor: Option<Arc<Editor>>) -> Self {
        Self { editor, ..self }
    }

    pub(crate) fn taking_over(self, takes_over: bool) -> Self {
        Self { takes_over, ..self }
    }

    /// `files`, kept to the scene's project and what the user has allowed it.
    pub(crate) fn project_files(&self, files: &Files) -> Files {
        let own = project_files(&self.original, files);
        let remembered = own.project_key().map(|project| self.consent.recall(project).allowed);
        // A copy belongs to its original's project, and may have files of its own.
        let of_copy =
            (self.path != self.original).then(|| project_files(&self.path, files).readable_places()).flatten();
        let own = own.allowing_places(remembered.into_iter().flatten().chain(of_copy.into_iter().flatten()));
        self.allowed_folders.iter().chain(&self.script_folders).fold(own, Files::allowing)
    }

    fn read(&self, files: &Files, options: &ImportOptions, registry: &mut Registry) -> Result<Scene, SourceError> {
        let scene = import(&self.path, files, options).map_err(|error| {
            wrong_path::explain(&self.path).map_or_else(|| SourceError::from(error), SourceError::from)
        })?;
        self.videos.iter().for_each(|server| registry.add_scene_pass(server.clone(), Rank::BuiltIn));
        let folders =
            [self.script_folders.as_slice(), &[self.original.with_file_name(resobridge_rhai::FOLDER)]].concat();
        resobridge_rhai::load(&folders, &self.path, &scene, files, registry)?;
        Ok(scene)
    }
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

impl Source for FileSource {
    /// However the path is spelt, and also once the file is gone.
    fn key(&self) -> Vec<u8> {
        SourcePath::key_of(&self.original)
    }

    fn source_path(&self) -> Option<SourcePath> {
        let id_of = |path: &Path| Ok(import(path, &Files::default(), &ImportOptions::default())?.id);
        Some(SourcePath { path: self.original.clone(), id_of: if self.takes_over { |_| Ok(None) } else { id_of } })
    }

    fn edits(&self) -> Option<Arc<Notify>> {
        self.editor.as_ref().map(|editor| editor.signal())
    }

    fn load(&self, files: &Files, options: &SceneOptions, registry: &mut Registry) -> Result<Arc<Scene>, SourceError> {
        let mut import_options = ImportOptions::default();
        import_options.blender.clone_from(&self.blender);
        import_options.variant = options.variant.clone().filter(|name| !name.is_empty());
        import_options.entry.clone_from(&options.entry);
        import_options.packages =
            options.packages.iter().flatten().map(|name| self.original.with_file_name(name)).collect();
        import_options.outfits = options.outfits.clone().unwrap_or_default();
        if import_options.packages.len() + import_options.outfits.len() > 0 && !resobridge_unity::reads(&self.path) {
            return Err("--with and --wear need a Unity package, prefab or scene; `--with= --wear=` drops them".into());
        }
        import_options.bake_light = options.bake_light == Some(true);
        import_options.unsaved.original = (self.path != self.original).then(|| self.original.clone());
        import_options.unsaved.moves = self.editor.as_ref().map(|editor| editor.read_moves()).unwrap_or_default();
        let own = self.project_files(files);
        let project = own.project_key().unwrap_or(&self.original);
        let mut answers = self.consent.recall(project);
        answers.allowed.extend(self.allowed_folders.iter().filter_map(|folder| folder.canonicalize().ok()));
        loop {
            let files = self.project_files(files).allowing_places(answers.allowed.iter().cloned());
            let mut with_scripts = registry.clone();
            let scene = self.read(&files, &import_options, &mut with_scripts);
            let may_read_more = self.consent.ask_about(&self.original, files.withheld(), &mut answers);
            let unsaved = self.consent.remember(project, &answers);
            if !may_read_more {
                let mut scene = scene?;
                scene.diagnostics.extend(files.outside_references().into_iter().chain(unsaved));
                *registry = with_scripts;
                return Ok(Arc::new(scene));
            }
        }
    }
}
