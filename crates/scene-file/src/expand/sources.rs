//! Reading the files that a scene file names, through the cache that a watch keeps.

use std::path::Path;
use std::sync::Arc;

use resobridge_importers::{ImportError, ImportOptions, import};
use resobridge_scene::limits::Limit;
use resobridge_scene::{Diagnostic, Files, Scene, SourceFile};

use super::copies::tree_bytes;
use crate::error::{Error, Result};
use crate::format::{self, v1};
use crate::origin::Tree;
use crate::place::Text;

const TEXT: Limit = Limit::bytes(16 << 20);

/// What an importer gave.
#[derive(Clone)]
pub(super) struct Model {
    pub tree: Arc<Tree>,
    /// What a copy of it counts for.
    pub bytes: usize,
    pub diagnostics: Vec<Diagnostic>,
    pub variants: Option<Vec<String>>,
}

impl Model {
    pub fn read(path: &Path, files: &Files, options: ImportOptions) -> Result<Self> {
        files.cached(path, options.clone(), |files| Self::new(path, import(path, files, &options)))
    }

    pub fn new(path: &Path, imported: std::result::Result<Scene, ImportError>) -> Result<Self> {
        let (mut scene, file) = (imported.map_err(Error::new)?, path.file_name().unwrap_or_default().display());
        let diagnostics = std::mem::take(&mut scene.diagnostics).into_iter().map(|found| found.within(&file)).collect();
        let (variants, tree) = (scene.variants.take(), Arc::new(Tree::new(scene)));
        Ok(Self { diagnostics, variants, bytes: tree_bytes(&tree), tree })
    }
}

/// A scene file's text, and what that says.
#[derive(Clone)]
pub(super) struct Parsed {
    pub text: Arc<Text>,
    pub file: Result<Arc<v1::File>>,
}

impl Parsed {
    /// `identity` is that of `path`.
    pub fn read(path: &Path, identity: &Path, files: &Files) -> Result<Self> {
        files.cached(path, identity.to_owned(), |files| {
            let file = files.open(path).or_else(|_| files.open(identity)).map_err(Error::new)?;
            Ok(Self::new(identity, read_text(&file)?))
        })
    }

    pub fn new(identity: &Path, content: String) -> Self {
        let text = Text::new(identity.into(), content);
        Self { file: format::parse(&text).map(Arc::new), text }
    }
}

fn read_text(file: &SourceFile) -> Result<String> {
    let name = file.path().file_name().unwrap_or_default().display();
    TEXT.check("the file", file.size()).map_err(|cause| Error::new(format_args!("{name}: {cause}")))?;
    String::from_utf8(file.read().map_err(Error::new)?.into())
        .map_err(|_| Error::new(format_args!("{name}: the text is not UTF-8; save it as UTF-8")))
}
