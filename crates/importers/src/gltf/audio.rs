//! `KHR_audio_emitter`, with `OMI_audio_ogg_vorbis`: one audio source for each source of each emitter.

use std::sync::Arc;

use resobridge_scene::components::{AudioSource, Rolloff, Speaker};
use resobridge_scene::{AssetError, AudioClip, NodeId};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::json::{Extensions, Int};
use super::uri::{self, Resource};
use super::{Import, Result, entry, label};
use crate::audio;

const EXTENSION: &str = "KHR_audio_emitter";

/// The importer's time and the world's size grow with each, and emitters can share them.
const REFERENCES_PER_SOURCE: usize = 1000;

#[derive(Deserialize)]
struct Emitter {
    #[serde(rename = "type")]
    kind: String,
    gain: Option<f32>,
    #[serde(default)]
    sources: Vec<Int>,
    #[serde(default)]
    positional: Falloff,
}

/// The Web Audio API's terms, which Hubs has too.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Falloff {
    shape_type: Option<String>,
    distance_model: Option<String>,
    ref_distance: Option<f32>,
    max_distance: Option<f32>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Source {
    audio: Option<Int>,
    #[serde(alias = "autoPlay")]
    autoplay: bool,
    #[serde(rename = "loop")]
    is_looping: bool,
    gain: Option<f32>,
    playback_rate: Option<f32>,
    extensions: Extensions,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Audio {
    name: Option<String>,
    uri: Option<String>,
    buffer_view: Option<Int>,
}

impl Falloff {
    pub fn speaker(&self, gain: f32, is_positional: bool) -> Speaker {
        let distance = |given: Option<f32>| given.filter(|metres| metres.is_finite() && *metres > 0.0);
        let mut speaker = Speaker::default();
        speaker.volume = crate::repair::finite(gain).clamp(0.0, 1.0);
        speaker.spatial_blend = f32::from(is_positional);
        speaker.min_distance = distance(self.ref_distance).unwrap_or(1.0);
        speaker.max_distance = distance(self.max_distance).unwrap_or(speaker.max_distance).max(speaker.min_distance);
        speaker.rolloff =
            if self.distance_model.as_deref() == Some("linear") { Rolloff::Linear } else { Rolloff::Logarithmic };
        speaker.doppler = 0.0;
        speaker
    }
}

impl Import<'_> {
    pub(super) fn add_scene_emitters(&mut self) {
        if let Some(scene) = self.document.scenes.get(self.document.scene.unwrap_or_default().0) {
            self.add_emitters(&scene.extensions, NodeId::ROOT);
        }
    }

    pub(super) fn add_emitters(&mut self, extensions: &Extensions, id: NodeId) {
        // Earlier drafts give a node a single emitter.
        let single = extensions.get(EXTENSION).and_then(|extension| extension.get("emitter"));
        for index in extensions.list(EXTENSION, "emitters").iter().chain(single) {
            if self.budget.add_references(REFERENCES_PER_SOURCE).is_ok()
                && let Err(cause) = self.add_emitter(index, id)
            {
                self.warn_node("sound-skipped", id, format!("a sound of its is left out: {cause}"));
            }
        }
    }

    fn add_emitter(&mut self, index: &Value, id: NodeId) -> Result<()> {
        let emitter: Emitter = self.listed("emitters", Int::of(index).ok_or("its emitter is no index")?, "emitter")?;
        self.budget.add_references(emitter.sources.len().saturating_mul(REFERENCES_PER_SOURCE))?;
        let is_positional = emitter.kind == "positional";
        if is_positional && emitter.positional.shape_type.as_deref() == Some("cone") {
            self.warn_node("sound-approximated", id, "its sound is heard all around, and not only in its cone");
        }
        for &index in &emitter.sources {
            let json: Source = self.listed("sources", index, "audio source")?;
            let vorbis = json.extensions.get("OMI_audio_ogg_vorbis").and_then(|own| Int::of(&own["audio"]));
            let mut source = AudioSource::new(vorbis.or(json.audio).map(|audio| self.sound(audio)).transpose()?);
            source.playback.playing = json.autoplay;
            source.playback.looping = json.is_looping;
            source.playback.speed = json.playback_rate.filter(|rate| rate.is_finite()).unwrap_or(1.0);
            source.speaker =
                emitter.positional.speaker(emitter.gain.unwrap_or(1.0) * json.gain.unwrap_or(1.0), is_positional);
            self.scene[id].add(source);
        }
        Ok(())
    }

    fn listed<T: DeserializeOwned>(&self, list: &str, index: Int, kind: &str) -> Result<T> {
        let json = entry(self.document.extensions.list(EXTENSION, list), index, kind)?;
        T::deserialize(json).map_err(|error| format!("{kind} {} is invalid: {error}", index.0))
    }

    fn sound(&mut self, index: Int) -> Result<Arc<AudioClip>> {
        if let Some(known) = self.sounds.get(&index) {
            return Ok(Arc::clone(known));
        }
        let json: Audio = self.listed("audio", index, "audio")?;
        let name = json.name.as_deref().unwrap_or_default();
        let resource = match (json.buffer_view, &json.uri) {
            (Some(view), _) => self.buffers.view(view).and_then(|view| view.bytes()).map(Resource::Embedded),
            (None, Some(uri)) => uri::resolve(uri, self.path, self.files),
            (None, None) => Err("it has neither a URI nor a buffer view".into()),
        };
        let clip = match resource {
            Ok(Resource::Embedded(bytes)) => {
                self.budget.add_data(bytes.len() as u64);
                audio::from_bytes(name, bytes)
            }
            Ok(Resource::File(path)) => audio::from_file(&path, self.files),
            Err(cause) => {
                let message = format!("cannot read {}: {cause}", label("audio", index.0, &json.name));
                AudioClip::unavailable(name, AssetError::new(message))
            }
        };
        Ok(Arc::clone(self.sounds.entry(index).or_insert(Arc::new(clip))))
    }
}
