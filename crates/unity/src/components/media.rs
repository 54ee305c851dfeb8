//! Sound and video.

use resobridge_scene::components::{AudioSource, Rolloff, Video, VideoLocation};

use super::Component;
use crate::format::Reference;
use crate::project::Problem;

const FROM_URL: i64 = 1;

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

    pub(super) fn video_player(&mut self) {
        let fields = self.fields;
        let location = match (fields["m_Url"].text(), fields["m_VideoClip"].reference()) {
            (url, _) if fields["m_DataSource"].int() == Some(FROM_URL) && !url.is_empty() => {
                Ok(VideoLocation::Url(url.into()))
            }
            (_, Some(clip)) => self.video_file(clip),
            _ => return self.not_converted("VideoPlayer without a video"),
        };
        let Some(mut video) = self.or_report("video", location).map(Video::new) else { return };
        video.enabled = self.is_enabled();
        video.screen = None;
        video.speaker.spatial_blend = 0.0;
        video.playback.playing = fields["m_PlayOnAwake"].flag_or(true);
        video.playback.looping = fields["m_Looping"].flag_or(false);
        video.playback.speed = fields["m_PlaybackSpeed"].float_or(1.0);
        if fields["m_RenderMode"].int_or(3) != 3 {
            self.approximated("a video for a camera or a render texture is shown only on its own object's mesh");
        }
        let screen = self.node_at(&fields["m_TargetMaterialRenderer"]).unwrap_or(self.node);
        self.tree.scene[screen].add(video);
    }

    fn video_file(&mut self, clip: Reference) -> Result<VideoLocation, Problem> {
        let file = self.assets.locate(clip)?;
        let project = &self.assets.project;
        project.check(file)?;
        let path =
            project.disk_path(file).ok_or_else(|| project.broken(file, "it must be a file (unpack the package)"))?;
        project.files.open(path).map(VideoLocation::File).map_err(|error| project.broken(file, error))
    }
}
