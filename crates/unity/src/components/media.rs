//! Sound.

use resobridge_scene::components::{AudioSource, Rolloff};

use super::Component;

impl Component<'_> {
    pub(super) fn audio_source(&mut self) {
        let fields = self.fields;
        let clip = fields["m_audioClip"].or(&fields["m_Resource"]).reference();
        let mut source =
            AudioSource::new(clip.map(|clip| self.assets.sound(clip, &|| self.tree.scene.path(self.node))));
        source.enabled = self.is_enabled();
        source.playback.playing = fields["m_PlayOnAwake"].flag_or(true);
        source.playback.looping = fields["Loop"].flag_or(false);
        source.playback.speed = fields["m_Pitch"].float_or(1.0);
        let speaker = &mut source.speaker;
        let blend = fields["panLevelCustomCurve"]["m_Curve"].items().first();
        speaker.volume = if fields["Mute"].flag_or(false) { 0.0 } else { fields["m_Volume"].float_or(1.0) };
        speaker.spatial_blend = blend.map_or(0.0, |key| key["value"].float_or(0.0));
        speaker.min_distance = fields["MinDistance"].float_or(1.0);
        speaker.max_distance = fields["MaxDistance"].float_or(500.0);
        speaker.doppler = fields["DopplerLevel"].float_or(1.0);
        speaker.rolloff = if fields["rolloffMode"].flag_or(false) { Rolloff::Linear } else { Rolloff::Logarithmic };
        if fields["rolloffMode"].int() == Some(2) {
            self.approximated("a custom rolloff becomes a linear one");
        }
        self.add(source);
    }
}
