//! Where in which file something is written.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use resobridge_importers::find_in_any_case;
use resobridge_scene::{Diagnostic, Files};
pub use resobridge_spelling::Turn;
use toml_edit::Document;

use crate::Error;

/// A scene file as it was read.
#[derive(Debug)]
pub struct Text {
    /// Absolute.
    pub path: PathBuf,
    pub content: String,
    /// Set for the tables in a custom property of a `.blend` file: whose it is.
    holder: Option<String>,
    /// Only parsed when a message needs a line.
    spans: OnceLock<Option<Document<String>>>,
    line_ends: OnceLock<Vec<usize>>,
}

impl Text {
    pub fn new(path: PathBuf, content: String) -> Arc<Self> {
        Arc::new(Self { path, content, holder: None, spans: OnceLock::new(), line_ends: OnceLock::new() })
    }

    pub fn of_property(path: PathBuf, holder: String) -> Arc<Self> {
        let (content, spans, line_ends) = Default::default();
        Arc::new(Self { path, content, holder: Some(holder), spans, line_ends })
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// The file that this one names. So that scene files travel between systems, either slash separates folders, and
    /// letter case counts only where two files differ in it.
    pub fn resolve(&self, written: &str, files: &Files) -> PathBuf {
        // Blender writes `//` for the file's own folder.
        let written = written.strip_prefix("//").filter(|_| self.holder.is_some()).unwrap_or(written);
        let place = written.replace('\\', "/");
        find_in_any_case(self.folder(), &place, files).unwrap_or_else(|| self.folder().join(place))
    }

    /// `name:line` for a byte offset.
    pub fn locate(&self, offset: usize) -> String {
        if let Some(holder) = &self.holder {
            return format!("the property `resobridge` of {holder}");
        }
        let line_ends = self.line_ends.get_or_init(|| self.content.match_indices('\n').map(|(at, _)| at).collect());
        let line = 1 + line_ends.partition_point(|end| *end < offset);
        format!("{}:{line}", self.path.file_name().unwrap_or_default().display())
    }
}

/// A table or value of a scene file. It displays as `name:line`.
#[derive(Clone)]
pub struct Place {
    pub text: Arc<Text>,
    pub route: Arc<[Turn]>,
}

impl Place {
    pub fn top(text: &Arc<Text>) -> Self {
        Self { text: Arc::clone(text), route: Arc::new([]) }
    }

    pub fn key(&self, key: &str) -> Self {
        self.along(&[Turn::Key(key.to_owned())])
    }

    pub fn index(&self, index: usize) -> Self {
        self.along(&[Turn::Index(index)])
    }

    pub fn along(&self, route: &[Turn]) -> Self {
        Self { text: Arc::clone(&self.text), route: self.route.iter().chain(route).cloned().collect() }
    }

    pub fn error(&self, message: impl fmt::Display) -> Error {
        Error::new(format_args!("{self}: {message}"))
    }

    pub fn warning(&self, code: &'static str, message: impl fmt::Display) -> Diagnostic {
        Diagnostic::warning(code, message.to_string()).about(self.to_string())
    }

    /// Where the innermost part of the route that the file spells out begins.
    fn offset(&self) -> Option<usize> {
        let document = self.text.spans.get_or_init(|| Document::parse(self.text.content.clone()).ok()).as_ref()?;
        let (mut item, mut offset) = (document.as_item(), None);
        for turn in self.route.iter() {
            let next = match turn {
                Turn::Key(key) => {
                    item.as_table_like().and_then(|table| table.get_key_value(key)).map(|(key, inner)| {
                        (inner, if inner.is_value() { key.span() } else { inner.span().or(key.span()) })
                    })
                }
                Turn::Index(index) => item.get(*index).map(|inner| (inner, inner.span())),
            };
            let Some((inner, span)) = next else { break };
            (item, offset) = (inner, span.map(|span| span.start).or(offset));
        }
        offset
    }
}

/// Says nothing, so that two spellings of one scene debug alike.
impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Place").finish_non_exhaustive()
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text.locate(self.offset().unwrap_or(0)))
    }
}
