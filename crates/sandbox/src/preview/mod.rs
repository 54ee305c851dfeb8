//! The page that shows the world, the data that it asks for, and what it does there.

mod actions;
mod assets;
mod details;
mod live;
mod page;
mod snapshot;

use std::sync::Arc;

use hyper::body::Bytes;
use resobridge_scene::Severity;
use serde::Serialize;
use serde_json::Value;

use crate::Sandbox;
use crate::engine::Shared;
pub(crate) use actions::act;

/// What the page says about the last sync.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// One line.
    pub summary: String,
    /// Whether more of the scene is on its way.
    pub is_sending: bool,
    /// In the order in which they are to be shown.
    pub findings: Vec<Finding>,
    /// What to do first.
    pub advice: Option<String>,
}

/// One entry of a report.
#[derive(Serialize)]
#[allow(missing_docs, reason = "each is named as in a diagnostic")]
pub struct Finding {
    pub heading: &'static str,
    pub severity: Severity,
    pub code: String,
    pub problem: String,
    pub details: Vec<String>,
    pub objects: Vec<String>,
    pub remedy: Option<String>,
}

/// Says where the slot at a path below the scene's root came from. It may take long.
pub type Origins = Arc<dyn Fn(&str) -> Value + Send + Sync>;

/// What the page is told beside the world.
pub(crate) struct Notices {
    /// The engine's `changes` when the status or the objections last changed.
    pub revision: u64,
    /// Tells this sandbox from the next one on its port.
    run: u32,
    status: Status,
    /// The serial number of the scene's root.
    root: Option<usize>,
    origins: Option<Origins>,
}

impl Default for Notices {
    fn default() -> Self {
        Self { revision: 0, run: fastrand::u32(..), status: Status::default(), root: None, origins: None }
    }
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
    pub fn show_status(&self, status: Status) {
        self.shared.update(|engine| {
            engine.notices.status = status;
            engine.notify_page();
        });
    }

    /// Has the page show where the objects below the slot with this ID came from.
    #[doc(hidden)]
    pub fn show_origins(&self, root_id: &str, origins: Origins) {
        self.shared.update(|engine| {
            engine.notices.root = engine.world.by_id(root_id).and_then(|root| root.serial());
            engine.notices.origins = Some(origins);
            engine.notify_page();
        });
    }
}

/// The finite numbers, joined by commas, that a query gives for a name.
fn numbers<const N: usize>(query: &str, name: &str) -> Option<[f64; N]> {
    let given = query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
    let numbers = given.split(',').map(|number| number.parse().ok().filter(|number: &f64| number.is_finite()));
    numbers.collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// `/world?since=CURSOR` is answered once there is something that the answer with that cursor did not have.
pub(crate) async fn document(path: &str, query: &str, shared: Arc<Shared>) -> Option<Document> {
    let since = numbers(query, "since").and_then(|cursor| snapshot::Cursor::of(cursor, &shared.lock().notices));
    if let Some(since) = since {
        shared.changes.subscribe().wait_for(|revision| *revision != since.revision).await.ok()?;
    }
    let (path, query) = (path.to_owned(), query.to_owned());
    let json = |value: Value| Some(Document::new("application/json", value.to_string()));
    let serial = |query: &str| numbers(query, "id").map(|[serial]| serial as usize);
    let make = move || match &*path {
        "/" => Some(page::index(shared.options.three_folder.is_some())),
        "/world" => {
            let snapshot = snapshot::of(&shared.lock(), since);
            json(snapshot)
        }
        "/frame" => json(live::frame(&shared, &query)),
        "/details" => json(serial(&query).map_or(Value::Null, |serial| details::of(&shared.lock().world, serial))),
        "/asset" => Some(Document::new("application/octet-stream", assets::packed(&shared, &query)?)),
        "/picture" => Some(Document::new("image/png", assets::picture(&shared, &query)?)),
        _ => match path.strip_prefix("/three/") {
            Some(file) => page::three_file(shared.options.three_folder.as_deref()?, file),
            None => page::own_file(path.strip_prefix("/web/")?),
        },
    };
    tokio::task::spawn_blocking(make).await.ok()?
}
