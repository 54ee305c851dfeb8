//! Sound and video.

use std::sync::Arc;

use glam::Vec2;

use crate::link::linked_component;
use crate::{AudioClip, LinkMut, SameAssets, SourceComponent, SourceFile};

/// How a clip or video plays.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Playback {
    /// Whether it starts by itself.
    pub playing: bool,
    /// Whether it starts again at its end.
    pub looping: bool,
    /// 1 is as recorded. It changes the pitch too.
    pub speed: f32,
}

impl Default for Playback {
    fn default() -> Self {
        Self { playing: true, looping: true, speed: 1.0 }
    }
}

/// How a sound fades with distance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rolloff {
    /// Quickly at first, as real sound does.
    #[default]
    Logarithmic,
    /// Evenly.
    Linear,
}

/// How a sound is heard.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Speaker {
    /// From 0 to 1.
    pub volume: f32,
    /// From 0, the same everywhere, to 1, coming from the node.
    pub spatial_blend: f32,
    /// Within this many metres it is at full volume.
    pub min_distance: f32,
    /// Beyond this many metres it is silent.
    pub max_distance: f32,
    /// The fade between the two.
    pub rolloff: Rolloff,
    /// How much motion shifts the pitch, 1 being natural.
    pub doppler: f32,
}

impl Default for Speaker {
    fn default() -> Self {
        let rolloff = Rolloff::Logarithmic;
        Self { volume: 1.0, spatial_blend: 1.0, min_distance: 1.0, max_distance: 500.0, rolloff, doppler: 1.0 }
    }
}

/// Plays a clip.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AudioSource {
    /// What is played. Without one, the player waits for a clip.
    pub clip: Option<Arc<AudioClip>>,
    /// How it plays.
    pub playback: Playback,
    /// How it is heard.
    pub speaker: Speaker,
    /// Whether it can be heard.
    pub enabled: bool,
}

impl AudioSource {
    /// Loops the clip at the node's place.
    pub fn new(clip: Option<Arc<AudioClip>>) -> Self {
        Self { clip, playback: Playback::default(), speaker: Speaker::default(), enabled: true }
    }
}

linked_component!(
    AudioSource,
    |source, visit| source.clip.iter_mut().map(LinkMut::AudioClip).for_each(visit),
    is_same_source
);

fn is_same_source(now: &AudioSource, earlier: &AudioSource, assets: &mut SameAssets<'_>) -> bool {
    let AudioSource { clip, playback, speaker, enabled } = now;
    (playback, speaker, enabled, clip.is_some())
        == (&earlier.playback, &earlier.speaker, &earlier.enabled, earlier.clip.is_some())
        && clip.iter().zip(&earlier.clip).all(|(own, other)| assets.audio_clip(own, other))
}

/// Where a video is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum VideoLocation {
    /// An address that each user fetches.
    Url(String),
    /// A local file. The engine cannot import one, so it plays only while it is being served.
    File(SourceFile),
}

/// Shows a video in place of the first material of its node's mesh renderer, or else on a screen that faces -Z.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Video {
    /// What is played.
    pub location: VideoLocation,
    /// How it plays.
    pub playback: Playback,
    /// How it is heard.
    pub speaker: Speaker,
    /// The screen's size in metres, for a node without a mesh renderer. `None` plays only the sound there.
    pub screen: Option<Vec2>,
    /// Whether it plays and can be heard.
    pub enabled: bool,
}

impl SourceComponent for Video {
    fn kind(&self) -> &str {
        "Video"
    }
}

impl Video {
    /// Loops the video on a screen of 1.6 by 0.9 m.
    pub fn new(location: VideoLocation) -> Self {
        let (playback, speaker) = Default::default();
        Self { location, playback, speaker, screen: Some(Vec2::new(1.6, 0.9)), enabled: true }
    }
}
