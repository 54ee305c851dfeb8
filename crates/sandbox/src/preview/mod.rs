//! The page that shows the world, and the data that it asks for. Only a click changes the world.

mod assets;
mod live;
mod page;
mod snapshot;

use std::sync::Arc;

use hyper::body::Bytes;
use resobridge_scene::Diagnostic;
use serde::Serialize;

use crate::Sandbox;
use crate::engine::Shared;
pub(crate) use live::click;

/// What the page says about the last sync.
#[derive(Default, Serialize)]
pub(crate) struct Status {
    summary: String,
    diagnostics: Vec<Diagnostic>,
}

pub(crate) struct Document {
    pub content_type: &'static str,
    pub body: Bytes,
    /// The content security policy.
    pub policy: Option<String>,
}

impl Document {
    fn new(content_type: &'static str, body: impl Into<Bytes>) -> Self {
        Self { content_type, body: body.into(), policy: None }
    }
}

impl Sandbox {
    /// The address of the page that draws the world: `http://localhost:PORT/`
    pub fn preview_url(&self) -> String {
        format!("http://localhost:{}/", self.port())
    }

    /// Has the page show how a sync went, in place of what it showed before.
    #[doc(hidden)]
    pub fn show_status(&self, summary: &str, diagnostics: &[Diagnostic]) {
        self.shared.update(|engine| {
            engine.status = Status { summary: summary.to_owned(), diagnostics: diagnostics.to_vec() };
            engine.changes += 1;
        });
    }
}

/// `/world?N` is answered once the world's revision is no longer N.
pub(crate) async fn document(path: &str, query: &str, shared: Arc<Shared>) -> Option<Document> {
    if path == "/world" {
        let seen = query.parse().ok();
        shared.changes.subscribe().wait_for(|revision| Some(*revision) != seen).await.ok()?;
    }
    let (path, query) = (path.to_owned(), query.to_owned());
    let make = move || match &*path {
        "/" => Some(page::index(shared.options.three_folder.is_some())),
        "/world" => Some(Document::new("application/json", snapshot::of(&shared.lock()).to_string())),
        "/frame" => Some(Document::new("application/json", live::frame(&shared, &query).to_string())),
        "/asset" => Some(Document::new("application/octet-stream", assets::packed(&shared, &query)?)),
        _ => match path.strip_prefix("/three/") {
            Some(file) => page::three_file(shared.options.three_folder.as_deref()?, file),
            None => page::own_file(path.strip_prefix("/web/")?),
        },
    };
    tokio::task::spawn_blocking(make).await.ok()?
}
