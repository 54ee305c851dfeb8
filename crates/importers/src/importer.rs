//! The importer trait, and the choice of one for a file.

use std::path::{Path, PathBuf};

use resobridge_scene::{AssetError, Diagnostic, Files, NodeId, Scene, limits};

/// Choices that shape an import.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImportOptions {
    /// The Blender that reads `.blend` files. Without it, `RESOBRIDGE_BLENDER`, `PATH` and the usual places are tried.
    pub blender: Option<PathBuf>,
    /// The name of the material variant to show, for a file that has some.
    pub variant: Option<String>,
    /// The scene to read, for a package that holds several: its path in there, or the end of that.
    pub entry: Option<String>,
    /// Further Unity packages to take assets from. A later one's asset replaces an earlier one's.
    pub packages: Vec<PathBuf>,
    /// Prefabs to put on a Unity avatar, each named as an `entry` is.
    pub outfits: Vec<String>,
    /// Whether Blender bakes a `.blend` file's lighting into lightmaps.
    pub bake_light: bool,
    #[doc(hidden)]
    pub unsaved: crate::blender::Unsaved,
}

/// Reads one file format.
pub trait Importer: Sync {
    /// The format's name, such as `glTF`.
    fn name(&self) -> &str;

    /// The file extensions that it is offered, without dots. They match in any letter case.
    fn extensions(&self) -> &[&str];

    /// Reads the scene. Every file must be reached through `files`, so that it is watched.
    fn import(&self, path: &Path, files: &Files, options: &ImportOptions) -> Result<Scene, ImportFailure>;

    /// The folder that the scene at `path` belongs to: by default the one it is in. With its texture folders and
    /// any Unity project or git work tree around it, this is all that `files` reads unless the user allows more.
    fn project_folder(&self, path: &Path) -> PathBuf {
        path.parent().unwrap_or(path).into()
    }
}

/// Why an [`Importer`] gave no scene.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ImportFailure {
    /// The file is something else, so the next importer is tried.
    #[error("the file is not in this format")]
    NotMyFormat,
    /// The file is in this format but unusable. Give the place and the cause; [`import`] adds the path.
    #[error("{0}")]
    Broken(String),
    /// [`ImportOptions::entry`] does not pick one of the file's scenes. Say which there are.
    #[error("{0}")]
    WrongEntry(String),
    /// A file that the scene cannot do without is unreadable.
    #[error(transparent)]
    Unreadable(#[from] AssetError),
}

/// Why [`import`] gave no scene.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ImportError {
    /// No importer takes the file.
    #[error("not a kind of scene that can be imported (supported: {}): {}", supported(), path.display())]
    #[non_exhaustive]
    Unsupported {
        /// The file.
        path: PathBuf,
    },
    /// The file's contents are unusable.
    #[error("cannot import the scene: {cause}: {}", path.display())]
    #[non_exhaustive]
    Broken {
        /// The file.
        path: PathBuf,
        /// What is wrong, and where.
        cause: String,
    },
    /// The options do not pick one of the file's scenes.
    #[error("cannot import the scene: {cause}: {}", path.display())]
    #[non_exhaustive]
    WrongEntry {
        /// The file.
        path: PathBuf,
        /// Which scenes there are.
        cause: String,
    },
    /// A file is absent or cannot be read.
    #[error(transparent)]
    Unreadable(#[from] AssetError),
}

/// An entry in the list of importers. [`register_importer!`](crate::register_importer) makes one.
#[doc(hidden)]
pub struct Registration {
    pub(crate) importer: &'static dyn Importer,
    pub(crate) built_in: bool,
}

impl Registration {
    pub const fn new(importer: &'static dyn Importer) -> Self {
        Self { importer, built_in: false }
    }

    pub const fn built_in(importer: &'static dyn Importer) -> Self {
        Self { importer, built_in: true }
    }
}

inventory::collect!(Registration);

/// Adds an [`Importer`], given as a constant expression. It is tried before the built-in ones.
///
/// A crate that the program never names is not linked and registers nothing: write `use the_crate as _;`.
#[macro_export]
macro_rules! register_importer {
    ($importer:expr) => {
        $crate::__inventory::submit! { $crate::Registration::new(&$importer) }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! register_built_in_importer {
    ($importer:expr) => {
        $crate::__inventory::submit! { $crate::Registration::built_in(&$importer) }
    };
}

/// Every importer in the order they are tried: other crates' before the built-in ones, then by name.
pub fn importers() -> Vec<&'static dyn Importer> {
    let mut all: Vec<&Registration> = inventory::iter::<Registration>().collect();
    all.sort_by_key(|entry| (entry.built_in, entry.importer.name()));
    all.into_iter().map(|entry| entry.importer).collect()
}

/// Reads the scene at `path`. `files` records every path that it depends on, also when this fails.
pub fn import(path: &Path, files: &Files, options: &ImportOptions) -> Result<Scene, ImportError> {
    import_with(offered(path), path, files, options)
}

/// As [`import`], but without the built-in importers, for a caller that would read the file itself. `None` if all decline.
#[doc(hidden)]
pub fn import_by_others(path: &Path, files: &Files, options: &ImportOptions) -> Option<Result<Scene, ImportError>> {
    let other_count = inventory::iter::<Registration>().filter(|entry| !entry.built_in).count();
    let mut others =
        importers().into_iter().take(other_count).filter(|importer| is_offered(*importer, path)).peekable();
    others.peek()?;
    Some(import_with(others, path, files, options))
        .filter(|outcome| !matches!(outcome, Err(ImportError::Unsupported { .. })))
}

fn import_with(
    importers: impl Iterator<Item = &'static dyn Importer>,
    path: &Path,
    files: &Files,
    options: &ImportOptions,
) -> Result<Scene, ImportError> {
    files.open(path)?;
    for importer in importers {
        match run(importer, path, files, options) {
            Ok(scene) => return Ok(scene),
            Err(ImportFailure::NotMyFormat) => {}
            Err(ImportFailure::Broken(cause)) => return Err(ImportError::Broken { path: path.into(), cause }),
            Err(ImportFailure::WrongEntry(cause)) => return Err(ImportError::WrongEntry { path: path.into(), cause }),
            Err(ImportFailure::Unreadable(error)) => return Err(error.into()),
        }
    }
    Err(ImportError::Unsupported { path: path.into() })
}

fn offered(path: &Path) -> impl Iterator<Item = &'static dyn Importer> {
    importers().into_iter().filter(move |importer| is_offered(*importer, path))
}

fn is_offered(importer: &dyn Importer, path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    importer.extensions().iter().any(|own| extension.eq_ignore_ascii_case(own))
}

/// `files`, kept to the project of the scene at `path`. An import through these leaves it to the caller to report what
/// was withheld.
#[doc(hidden)]
pub fn project_files(path: &Path, files: &Files) -> Files {
    let beside = || path.parent().unwrap_or(path).into();
    let folder = offered(path).next().map_or_else(beside, |importer| importer.project_folder(path));
    files.for_project(path, &folder).unwrap_or_else(|| files.clone())
}

/// What holds for every format.
fn run(importer: &dyn Importer, path: &Path, files: &Files, options: &ImportOptions) -> Result<Scene, ImportFailure> {
    // Other importers have made no promise to depend on nothing but their files.
    if inventory::iter::<Registration>().any(|entry| !entry.built_in && entry.importer.name() == importer.name()) {
        files.forbid_caching();
    }
    let own_files = files.for_project(path, &importer.project_folder(path));
    let mut scene = importer.import(path, own_files.as_ref().unwrap_or(files), options)?;
    scene.set_source(&std::path::absolute(path).unwrap_or_else(|_| path.into()));
    limits::check_scene(&scene).map_err(ImportFailure::Broken)?;
    hold_if_empty(&mut scene);
    scene.diagnostics.extend(own_files.iter().flat_map(Files::outside_references));
    Ok(scene)
}

/// An exporter that has only begun, or had nothing selected, is likelier than a wish to have everything removed.
fn hold_if_empty(scene: &mut Scene) {
    let root = &scene[NodeId::ROOT];
    if root.children().is_empty() && root.components.is_empty() && !root.unreliable {
        let root = &mut scene[NodeId::ROOT];
        (root.incomplete, root.unreliable) = (true, true);
        let finding =
            Diagnostic::warning("source-empty", "the file has nothing in it, so what the world has of it stays");
        scene.diagnostics.push(finding.remedy("save it again, or remove the scene with `resobridge unload`"));
    }
}

fn supported() -> String {
    let extensions = importers().into_iter().flat_map(Importer::extensions);
    let mut names: Vec<String> = extensions.map(|extension| format!(".{}", extension.to_lowercase())).collect();
    names.sort();
    names.dedup();
    names.join(", ")
}
