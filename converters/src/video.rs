//! A video becomes a `VideoTextureProvider`, under the key `video`, with an unlit screen and an `AudioOutput`.
//!
//! The link cannot import a video: each user fetches its URL.

use glam::{Quat, Vec2};
use resobridge_bindings::ColorX;
use resobridge_bindings::engine::{AudioTypeGroup, BlendMode, UnlitMaterial, VideoTextureProvider};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, register_component_converter};
use resobridge_scene::components::{MeshRenderer, Video, VideoLocation};
use resobridge_scene::{Diagnostic, SourceComponent};

use crate::{audio_source, screen};

pub const PLAYER_KEY: &str = "video";
const SCHEMES: [&str; 5] = ["https", "http", "resdb", "rtmp", "rtsp"];

struct VideoConverter;

register_component_converter!(VideoConverter, Rank::BuiltIn);

impl ComponentConverter for VideoConverter {
    type Source = Video;

    fn name(&self) -> &str {
        "video"
    }

    fn suppresses(&self, _source: &Video, other: &dyn SourceComponent) -> bool {
        other.downcast::<MeshRenderer>().is_some()
    }

    fn convert(&self, source: &Video, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let url = url(&source.location).map_err(|diagnostic| context.report(diagnostic)).ok();
        let playback = audio_source::playback(source.playback, source.enabled);
        let video = context.add(PLAYER_KEY, VideoTextureProvider::new().url(url).playback(playback));
        let output = audio_source::output(source.speaker).audio_type_group(AudioTypeGroup::Multimedia);
        context.add("video/output", output.enabled(source.enabled).source(&video));
        if source.screen.is_some() || context.node().component::<MeshRenderer>().is_some() {
            let material = UnlitMaterial::new()
                .texture(&video)
                .texture_scale(Vec2::ONE)
                .tint_color(ColorX::linear(1.0, 1.0, 1.0, 1.0))
                .use_vertex_colors(false)
                .blend_mode(BlendMode::Opaque);
            let material = context.add("video/material", material).upcast();
            screen::declare(material, source.screen.map(|size| (size, Quat::IDENTITY)), context);
        }
        Ok(())
    }
}

fn url(location: &VideoLocation) -> Result<String, Diagnostic> {
    let VideoLocation::Url(url) = location else {
        let message = "the video is a local file, which Resonite cannot import, so its screen stays empty";
        let remedy = "put it on a web server and give its URL, or try it out with --serve-videos";
        return Err(Diagnostic::warning("video-not-served", message).remedy(remedy));
    };
    let is_playable = |(scheme, rest): (&str, &str)| {
        SCHEMES.iter().any(|known| known.eq_ignore_ascii_case(scheme)) && !rest.is_empty()
    };
    if url.trim().split_once("://").is_some_and(is_playable) {
        Ok(url.trim().replace(' ', "%20"))
    } else {
        let message = format!("Resonite cannot play {url:?}, so its screen stays empty");
        Err(Diagnostic::warning("video-url", message).remedy("give an address that starts with https://"))
    }
}
