//! Unity's video player and VRChat's two.

use resobridge_scene::components::{MeshRenderer, Video, VideoLocation};
use resobridge_scene::{NodeId, Property};

use super::{Component, scripts};
use crate::format::{Reference, Value};
use crate::prefab::ObjectId;
use crate::project::Problem;

const FROM_URL: i64 = 1;

impl Component<'_> {
    pub(super) fn video_player(&mut self) {
        let fields = self.fields;
        let location = match (fields["m_Url"].text(), fields["m_VideoClip"].reference()) {
            (url, _) if fields["m_DataSource"].int() == Some(FROM_URL) && !url.is_empty() => {
                Ok(VideoLocation::Url(url.into()))
            }
            (_, Some(clip)) => self.video_file(clip),
            _ => match self.vrchat_url() {
                Some(url) => Ok(VideoLocation::Url(url)),
                None => return self.not_converted("video player without a video"),
            },
        };
        let Some(mut video) = self.or_report("video", location).map(Video::new) else { return };
        video.enabled = self.is_enabled();
        video.screen = None;
        video.speaker.spatial_blend = 0.0;
        // A program starts the video that it names.
        let is_own = fields.get("videoURL").is_none_or(|own| !own["url"].text().is_empty());
        video.playback.playing = !is_own || fields["m_PlayOnAwake"].or(&fields["autoPlay"]).flag_or(true);
        video.playback.looping = fields["m_Looping"].or(&fields["loop"]).flag_or(false);
        video.playback.speed = fields["m_PlaybackSpeed"].float_or(1.0);
        let screens = self.screens_of(self.id);
        let screen = screens.first().copied().unwrap_or(self.node);
        if self.tree.scene[screen].component::<MeshRenderer>().is_none() {
            self.approximated("a video whose screen is a camera, a canvas or set by a program is only heard");
        } else if screens.len() > 1 {
            self.approximated("a video is shown on only the first of its screens");
        }
        // Players of VRChat come in pairs, of which a program uses one.
        if self.tree.scene[screen].component::<Video>().is_none() {
            self.tree.scene[screen].add(video);
        }
    }

    /// The node that gets the video of the player `id`, if that is not its own.
    pub(super) fn player_of(&self, id: ObjectId) -> Option<NodeId> {
        self.screens_of(id).first().copied()
    }

    fn screens_of(&self, player: ObjectId) -> Vec<NodeId> {
        let (objects, fields) = (&self.expanded.objects, &self.expanded.objects[player].fields);
        let named = ["m_TargetMaterialRenderer", "targetMaterialRenderer"].map(|name| self.node_from(player, name));
        let is_screen = |id: &ObjectId| {
            scripts::well_known(&objects[*id].fields) == Some("VRCAVProVideoScreen")
                && self.expanded.follow(*id, &objects[*id].fields["videoPlayer"]) == Some(player)
        };
        let pointing = self.tree.components.iter().flatten().copied().filter(is_screen);
        let pointing = pointing.filter_map(|id| self.tree.node_of[id]);
        let target = fields["m_TargetTexture"].or(&fields["targetTexture"]).reference();
        let showing = target.into_iter().flat_map(|target| self.renderers_showing(target));
        let mut screens: Vec<NodeId> = named.into_iter().flatten().chain(pointing).chain(showing).collect();
        screens.dedup();
        screens
    }

    fn renderers_showing(&self, texture: Reference) -> Vec<NodeId> {
        let Some(image) = self.assets.known_image(texture) else { return Vec::new() };
        let is_it =
            |own: &Property| matches!(own, Property::Texture(own) if std::sync::Arc::ptr_eq(&own.image, &image));
        let shows =
            |renderer: &MeshRenderer| renderer.materials.first().is_some_and(|own| own.properties.values().any(is_it));
        self.tree.scene.nodes().filter(|(_, node)| node.component().is_some_and(shows)).map(|(id, _)| id).collect()
    }

    /// Its own address, or else the first that a program on or above it starts with.
    fn vrchat_url(&mut self) -> Option<String> {
        let address = |url: &Value| Some(url["url"].text().to_owned()).filter(|url| !url.is_empty());
        let own = self.fields.get("videoURL")?;
        let above: Vec<NodeId> = self.tree.scene.ancestors(self.node).collect();
        address(own).or_else(|| {
            above.into_iter().find_map(|node| {
                let variables = self.behaviour(self.script_on(node, "UdonBehaviour")?)?.variables.ok()?;
                variables["playlist"].items().iter().chain([&variables["url"]]).find_map(address)
            })
        })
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
