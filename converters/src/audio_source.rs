//! An audio source becomes an `AudioClipPlayer` and an `AudioOutput`, under the keys `audio/player` and `audio/output`.

use resobridge_bindings::engine::{AudioClipPlayer, AudioDistanceSpace, AudioOutput, AudioRolloffCurve};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, register_component_converter};
use resobridge_scene::components::{AudioSource, Playback, Rolloff, Speaker};

pub const PLAYER_KEY: &str = "audio/player";

struct AudioSourceConverter;

register_component_converter!(AudioSourceConverter, Rank::BuiltIn);

impl ComponentConverter for AudioSourceConverter {
    type Source = AudioSource;

    fn name(&self) -> &str {
        "audio-source"
    }

    fn convert(&self, source: &AudioSource, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let clip = source.clip.as_ref().map(|clip| context.audio_clip(clip));
        let player = AudioClipPlayer::new().clip(clip).playback(playback(source.playback, source.enabled));
        let player = context.add(PLAYER_KEY, player);
        context.add("audio/output", output(source.speaker).enabled(source.enabled).source(&player));
        Ok(())
    }
}

/// The position is left out, so that an edit does not rewind what is playing.
pub fn playback(source: Playback, enabled: bool) -> resobridge_bindings::Playback {
    let mut playback = resobridge_bindings::Playback::default();
    playback.play = Some(source.playing && enabled);
    playback.looping = Some(source.looping);
    playback.speed = Some(source.speed);
    playback
}

pub fn output(speaker: Speaker) -> AudioOutput {
    let is_linear = speaker.rolloff == Rolloff::Linear;
    AudioOutput::new()
        .volume(speaker.volume)
        .spatialize(speaker.spatial_blend > 0.0)
        .spatial_blend(speaker.spatial_blend)
        .min_distance(speaker.min_distance)
        .max_distance(speaker.max_distance)
        .rolloff_mode(if is_linear { AudioRolloffCurve::Linear } else { AudioRolloffCurve::LogarithmicFadeOff })
        .distance_space(AudioDistanceSpace::Global)
        .doppler_level(speaker.doppler)
}
