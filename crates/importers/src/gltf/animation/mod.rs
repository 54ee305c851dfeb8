//! Animations as clips, `KHR_animation_pointer` included.

mod keys;
mod pointer;
mod uv;

use std::collections::HashSet;

use resobridge_scene::NodeId;
use resobridge_scene::animation::{Animation, Clip, Interpolation, NodeProperty, Target, Track};
use resobridge_scene::components::SkinnedMeshRenderer;
use resobridge_scene::limits::ANIMATION_KEYS;
use serde::Deserialize;

use super::accessor::Accessor;
use super::json::{Extensions, Int};
use super::{Import, Result, entry, label};
use keys::Keys;
pub use pointer::Pointed;
pub use uv::Part as UvPart;
use uv::UvKeys;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Json {
    name: Option<String>,
    channels: Vec<Channel>,
    samplers: Vec<Sampler>,
}

#[derive(Deserialize)]
struct Channel {
    sampler: Int,
    target: ChannelTarget,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ChannelTarget {
    node: Option<Int>,
    path: String,
    extensions: Extensions,
}

#[derive(Deserialize)]
struct Sampler {
    input: Int,
    output: Int,
    interpolation: Option<String>,
}

impl ChannelTarget {
    /// `None` for a channel without a target, which glTF says to ignore.
    fn pointer(&self) -> Option<String> {
        match self.extensions.get("KHR_animation_pointer") {
            Some(extension) => extension["pointer"].as_str().map(str::to_owned),
            None => self.node.map(|Int(node)| format!("/nodes/{node}/{}", self.path)),
        }
    }
}

/// What all clips share.
struct Progress {
    keys: usize,
    lacks_buffer: bool,
}

/// A clip being read.
#[derive(Default)]
struct Draft {
    tracks: Vec<Track>,
    uvs: Vec<UvKeys>,
    losses: Vec<String>,
    duration: f32,
}

impl Import<'_> {
    pub(super) fn add_animation(&mut self) {
        let mut progress = Progress { keys: 0, lacks_buffer: false };
        let animations = self.document.animations.iter().enumerate();
        let clips: Vec<Clip> = animations.map(|(index, json)| self.clip(index, json, &mut progress)).collect();
        if progress.lacks_buffer {
            // A buffer that is absent or half saved must not take the animation out of the world.
            self.scene[NodeId::ROOT].incomplete = true;
        } else if !clips.is_empty() {
            self.scene[NodeId::ROOT].add(Animation::new(clips));
        }
    }

    fn clip(&mut self, index: usize, json: &Json, progress: &mut Progress) -> Clip {
        let mut draft = Draft::default();
        let mut seen = HashSet::new();
        let mut faults = Vec::new();
        for channel in &json.channels {
            let Some(pointer) = channel.target.pointer().filter(|pointer| seen.insert(pointer.clone())) else {
                continue;
            };
            let added = entry(&json.samplers, channel.sampler, "sampler")
                .and_then(|sampler| self.keys(sampler, progress))
                .and_then(|keys| self.add_channel(&mut draft, &pointer, keys, progress));
            faults.extend(added.err().map(|cause| format!("{pointer}: {cause}")));
        }
        let uv_tracks = draft.uvs.into_iter().map(UvKeys::into_tracks);
        uv_tracks.for_each(|tracks| tracks.map_or_else(|cause| faults.push(cause), |new| draft.tracks.extend(new)));
        if let Some(first) = faults.first() {
            let message =
                format!("{} of its channels cannot be read and are left out; the first is {first}", faults.len());
            self.warn("channel-unreadable", &label("animation", index, &json.name), message);
        }
        let mut clip = Clip::new(json.name.clone().unwrap_or_default(), draft.tracks);
        clip.duration = clip.duration.max(draft.duration);
        clip.losses = draft.losses;
        clip
    }

    fn keys(&self, sampler: &Sampler, progress: &mut Progress) -> Result<Keys> {
        let interpolation = match sampler.interpolation.as_deref() {
            None | Some("LINEAR") => Interpolation::Linear,
            Some("STEP") => Interpolation::Step,
            Some("CUBICSPLINE") => Interpolation::CubicSpline,
            Some(other) => return Err(format!("{other:?} is not a kind of interpolation")),
        };
        let input = Accessor::new(&self.buffers, sampler.input)?;
        let output = Accessor::of_known_count(&self.buffers, sampler.output)?;
        self.count_keys(input.count.max(output.count * output.format.width.div_ceil(4)), progress)?;
        let (input, output) = (input.read().and_then(|input| Ok((input, output.read()?))))
            .inspect_err(|_| progress.lacks_buffer = true)?;
        Keys::new(interpolation, input.vectors::<1>()?.into_flattened(), output.floats())
    }

    /// Channels can share data, so the file's size does not bound its keys.
    fn count_keys(&self, more: usize, progress: &mut Progress) -> Result<()> {
        let total = progress.keys.saturating_add(more);
        ANIMATION_KEYS.check("the file", total).map_err(|cause| format!("{cause}: {}", self.path.display()))?;
        progress.keys = total;
        Ok(())
    }

    fn add_channel(&self, draft: &mut Draft, pointer: &str, keys: Keys, progress: &mut Progress) -> Result<()> {
        draft.duration = draft.duration.max(keys.end());
        let pointed = self.resolve(pointer);
        let copies = match &pointed {
            Some(Pointed::Nodes(nodes, _)) => nodes.len().saturating_sub(1),
            Some(Pointed::Weights(nodes, _)) => nodes.len().saturating_sub(1).saturating_mul(keys.width()),
            Some(Pointed::Uv(..)) => uv::SAMPLES_BETWEEN_KEYS.into(),
            _ => 0,
        };
        self.count_keys(copies.saturating_mul(keys.times.len()), progress)?;
        match pointed {
            Some(Pointed::Unused) => {}
            None if keys.is_constant() => {}
            None => draft.losses.push(pointer.into()),
            Some(Pointed::Nodes(nodes, property)) => {
                let curve = self.node_keys(&property, keys)?.into_curve()?;
                let target = |node| Target::Node(node, property.clone());
                draft.tracks.extend(nodes.into_iter().map(|node| Track::new(target(node), curve.clone())));
            }
            Some(Pointed::Weights(nodes, only)) => {
                nodes.into_iter().try_for_each(|node| self.add_weights(draft, node, only, &keys))?;
            }
            Some(Pointed::Material(material, property)) => {
                let keys = if keys.width() == 3 { keys.opaque() } else { keys };
                draft.tracks.push(Track::new(Target::Material(material, property), keys.into_curve()?));
            }
            Some(Pointed::Uv(material, texture, part)) => uv::add(&mut draft.uvs, material, texture, part, keys.of(2)?),
        }
        Ok(())
    }

    fn node_keys(&self, property: &NodeProperty, keys: Keys) -> Result<Keys> {
        Ok(match property {
            NodeProperty::Position => keys.of(3)?.mapped(|key| self.mirror.vector(key.truncate()).extend(0.0)),
            NodeProperty::Rotation => keys.of(4)?.mapped(|key| self.mirror.rotation(glam::Quat::from_vec4(key)).into()),
            NodeProperty::Scale | NodeProperty::LightColor => keys.of(3)?,
            NodeProperty::SpotAngle => keys.of(1)?.mapped(|half_angle| 2.0 * half_angle),
            _ => keys.of(1)?,
        })
    }

    fn add_weights(&self, draft: &mut Draft, node: NodeId, only: Option<usize>, keys: &Keys) -> Result<()> {
        let Some(skinned) = self.scene[node].component::<SkinnedMeshRenderer>() else { return Ok(()) };
        let names = skinned.renderer.mesh.blend_shapes.as_slice();
        let names =
            only.map_or(Ok(names), |index| entry(names, Int(index), "morph target").map(std::slice::from_ref))?;
        for (name, keys) in names.iter().zip(keys.columns(names.len())?) {
            draft
                .tracks
                .push(Track::new(Target::Node(node, NodeProperty::BlendShape(name.clone())), keys.into_curve()?));
        }
        Ok(())
    }
}
