//! Things that play. Only their state and position exist here.

use resobridge_link::{Field, Playback};

use super::numbers::clamp;
use super::{Change, Datum, Reader};
use crate::Asset;

/// The state of a component that plays.
#[derive(Clone, Copy)]
pub(super) struct Transport {
    pub is_playing: bool,
    pub is_looping: bool,
    /// In seconds.
    pub position: f64,
    pub speed: f32,
    /// Known only for a sound that was sent as samples.
    pub length: Option<f64>,
}

impl Transport {
    pub fn of(playable: Reader<'_>) -> Option<Self> {
        let player = playable.component()?;
        let Datum::Field(Field::Playback(held)) = player.datum(member_of(player)) else { return None };
        let clip = player.target("Clip").and_then(|clip| player.frame.world.asset(clip.datum("URL").text()));
        Some(Self {
            is_playing: held.play?,
            is_looping: held.looping?,
            position: held.position?,
            speed: held.speed?,
            length: if let Some(Asset::AudioClip { seconds }) = clip { seconds.filter(|own| *own > 0.0) } else { None },
        })
    }

    pub fn progress(self) -> Option<f64> {
        Some(self.position / self.length?)
    }
}

fn member_of(player: Reader<'_>) -> &'static str {
    if player.type_name() == "VideoTextureProvider" { "Playback" } else { "playback" }
}

pub(super) fn changed(playable: Reader<'_>, change: impl FnOnce(&mut Transport)) -> Option<Change> {
    let (player, mut own) = (playable.component()?, Transport::of(playable)?);
    change(&mut own);
    let position = if own.position.is_finite() { own.position } else { 0.0 };
    let held = Playback::new(Some(own.is_playing), Some(own.is_looping), Some(position), Some(own.speed));
    Some(Change::SetMember(player.key, member_of(player), Datum::Field(Field::Playback(held))))
}

/// `action` is one of the engine's `PlaybackAction`s.
pub(super) fn operate(playable: Reader<'_>, action: &str) -> Option<Change> {
    let was_playing = Transport::of(playable)?.is_playing;
    let (is_playing, rewinds) = match action {
        "Play" => (true, true),
        "Resume" => (true, false),
        "Pause" => (false, false),
        "Stop" => (false, true),
        "ToggleResumePause" => (!was_playing, false),
        "TogglePlayStop" => (!was_playing, true),
        _ => return None,
    };
    changed(playable, |own| {
        own.is_playing = is_playing;
        if rewinds {
            own.position = 0.0;
        }
    })
}

pub(super) fn seek(playable: Reader<'_>, position: f64, is_normalised: bool) -> Option<Change> {
    let unit = if is_normalised { Transport::of(playable)?.length? } else { 1.0 };
    changed(playable, |own| own.position = position * unit)
}

pub(super) fn played_on(player: Reader<'_>, seconds: f64) -> Option<Change> {
    let length = Transport::of(player).filter(|own| own.is_playing)?.length?;
    changed(player, |own| {
        let reached = own.position + seconds * f64::from(own.speed);
        own.position = if own.is_looping { reached.rem_euclid(length) } else { clamp(reached, 0.0, length) };
        own.is_playing = own.is_looping || (0.0..length).contains(&reached);
    })
}

pub(super) fn driven_position(driver: Reader<'_>) -> Option<Datum> {
    let source = Transport::of(driver.target("Source")?)?;
    let position = if driver.flag("UseNormalizedPosition") { source.progress()? } else { source.position };
    Some((position as f32).into())
}
