//! What is asked of Blender. The scripts are the same for every file, and get its paths as data.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use resobridge_scene::{Diagnostic, Severity, as_typed};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Export;
use super::description::{Bake, Datum, Description};
use super::worker::Post;

const EXPORT_LIMIT: Duration = Duration::from_secs(600);
const BAKE_LIMIT: Duration = Duration::from_secs(3600);

static EXPORTER: Post = Post::new();
/// A second Blender, so that no save waits for a bake.
static BAKER: Post = Post::new();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Scene { bake_light: bool },
    UnityFbx,
}

/// Both paths are absolute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    pub blender: PathBuf,
    pub source: PathBuf,
    pub format: Format,
    /// The files and folders that Blender may read. `None` if it may read any.
    pub places: Option<Vec<PathBuf>>,
}

#[derive(Deserialize)]
struct Answer {
    /// The other files that the result is made from.
    inputs: Vec<PathBuf>,
    /// Those that it needs and may not read.
    withheld: Vec<PathBuf>,
    /// Each is a code, an object, a message and a remedy.
    losses: Vec<[String; 4]>,
    notes: Vec<[String; 4]>,
    error: Option<String>,
    scene: Option<Description>,
}

/// The other files that an export is made from, which are wanted after a failure too.
#[derive(Default)]
pub struct Used {
    pub inputs: Vec<PathBuf>,
    pub withheld: Vec<PathBuf>,
}

impl Job {
    /// Blender leaves out the data that is `known`.
    pub fn run(&self, known: &BTreeMap<String, Arc<Datum>>) -> (Used, Result<Export, String>) {
        let mut request = self.request(if self.format == Format::UnityFbx { "fbx" } else { "scene" });
        request["known"] = known.keys().map(String::as_str).collect();
        let (answer, bytes): (Answer, _) = match EXPORTER.ask(&self.blender, &request, EXPORT_LIMIT) {
            Ok(answered) => answered,
            Err(cause) => return (Used::default(), Err(cause)),
        };
        let Answer { inputs, withheld, losses, notes, error, scene } = answer;
        let told = |severity| {
            move |[code, about, message, remedy]: [String; 4]| {
                Diagnostic::new(severity, code, message).about(about).remedy(remedy)
            }
        };
        let (bytes, scene) = match scene {
            Some(scene) => (Bytes::new(), Some(Arc::new(scene.with_data(&bytes, known)))),
            None => (bytes, None),
        };
        let diagnostics = losses
            .into_iter()
            .map(told(Severity::Warning))
            .chain(notes.into_iter().map(told(Severity::Note)))
            .collect();
        let export = Export { bytes, diagnostics, withheld: withheld.clone(), scene };
        (Used { inputs, withheld }, error.map_or(Ok(export), Err))
    }

    /// Gives an image file.
    pub fn bake(&self, bake: &Bake) -> Result<Bytes, String> {
        let mut request = self.request("bake");
        (request["key"], request["place"]) = (bake.key.as_str().into(), bake.place.as_str().into());
        let (answer, bytes): (Answer, _) = BAKER.ask(&self.blender, &request, BAKE_LIMIT)?;
        answer.error.map_or(Ok(bytes), Err)
    }

    fn request(&self, task: &str) -> Value {
        let places = self.places.as_ref().map(|places| Vec::from_iter(places.iter().map(|place| as_typed(place))));
        let bake_light = self.format == Format::Scene { bake_light: true };
        json!({"task": task, "source": self.source.to_string_lossy(), "places": places, "bake_light": bake_light})
    }
}
