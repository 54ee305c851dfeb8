//! The sandbox's page, as the commands that serve it set it up and keep it informed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use anyhow::{Result, ensure};
use resobridge_bridge::{
    Event, Provenance, Registry, Report, SceneOptions, Source, SourceError, SourcePath, provenance,
};
use resobridge_sandbox::{Origins, Sandbox, Status};
use resobridge_scene::{Diagnostic, Files, Scene, Severity};
use serde_json::json;

use super::output::{page_status, summary};

const THREE_VARIABLE: &str = "RESOBRIDGE_THREE";
const THREE_ENTRY: &str = "build/three.module.js";

/// The copy of three.js that the user names, or else the one that a release archive has beside the program.
pub fn three_folder() -> Result<Option<PathBuf>> {
    let Some(chosen) = std::env::var_os(THREE_VARIABLE).filter(|folder| !folder.is_empty()).map(PathBuf::from) else {
        let beside = std::env::current_exe().ok().map(|program| program.with_file_name("three"));
        return Ok(beside.filter(|folder| folder.join(THREE_ENTRY).is_file()));
    };
    ensure!(
        chosen.join(THREE_ENTRY).is_file(),
        "{THREE_VARIABLE} must name the folder of the npm package three, but {} has no {THREE_ENTRY}",
        chosen.display()
    );
    Ok(Some(chosen))
}

/// The world of `sync --sandbox`, and what its page is told.
pub struct Preview {
    pub world: Sandbox,
    /// Of the scene as it was last read.
    origins: Mutex<Option<Origins>>,
}

impl Preview {
    pub fn new(world: Sandbox) -> Arc<Self> {
        Arc::new(Self { world, origins: Mutex::default() })
    }

    pub fn show_report(&self, report: &Report) {
        let origins = self.origins.lock().unwrap_or_else(PoisonError::into_inner).clone();
        if let Some((root, origins)) = report.root_id.as_ref().zip(origins) {
            self.world.show_origins(root, origins);
        }
        self.world.show_status(page_status(summary(report), &report.diagnostics));
    }

    pub fn show_event(&self, event: &Event<'_>) {
        let failure = |code: &'static str, error: &resobridge_bridge::Error| {
            let cause = Diagnostic::new(Severity::Error, code, error.to_string());
            self.world.show_status(page_status("the world stays as it is until the next save".to_owned(), &[cause]));
        };
        match event {
            Event::Connected { .. } => self.world.show_status(Status {
                summary: "sending the scene".to_owned(),
                is_sending: true,
                ..Status::default()
            }),
            Event::SourceChanged => self.world.clear_objections(),
            Event::Synced(report) => self.show_report(report),
            Event::SourceUnreadable(error) => failure("source-unreadable", error),
            Event::Refused(error) => failure("refused", error),
            _ => {}
        }
    }
}

/// A source whose readings a preview gets to know.
pub struct Previewed<S>(pub S, pub Arc<Preview>);

impl<S: Source> Source for Previewed<S> {
    fn key(&self) -> Vec<u8> {
        self.0.key()
    }

    fn source_path(&self) -> Option<SourcePath> {
        self.0.source_path()
    }

    fn edits(&self) -> Option<Arc<tokio::sync::Notify>> {
        self.0.edits()
    }

    fn load(&self, files: &Files, options: &SceneOptions, registry: &mut Registry) -> Result<Arc<Scene>, SourceError> {
        let scene = self.0.load(files, options, registry)?;
        let (kept, registry, options) = (Arc::clone(&scene), registry.clone(), options.clone());
        let own_file = self.source_path().map(|source| source.path).unwrap_or_default();
        // It takes another conversion, which a save must not wait for.
        let all = LazyLock::new(move || provenance(&kept, &registry, &options));
        let origins: Origins = Arc::new(move |path| describe(&all, path, &own_file));
        *self.1.origins.lock().unwrap_or_else(PoisonError::into_inner) = Some(origins);
        Ok(scene)
    }
}

fn describe(all: &HashMap<String, Provenance>, path: &str, scene_file: &Path) -> serde_json::Value {
    let Some(Provenance { file, converters, shader, .. }) = all.get(path) else { return serde_json::Value::Null };
    let shown = |file: &Path| {
        let mut folders = scene_file.ancestors().skip(1);
        folders.find_map(|folder| file.strip_prefix(folder).ok()).unwrap_or(file).display().to_string()
    };
    json!({ "file": file.as_deref().map(shown), "converters": converters, "shader": shader })
}
