//! What an Animator or a legacy Animation plays at the start.

use std::collections::HashSet;

use resobridge_scene::NodeId;
use resobridge_scene::animation::{Animation, Clip, Curve, NodeProperty, Target, Track};
use resobridge_scene::components::{Light, SkinnedMeshRenderer};

use super::Component;
use crate::assets::clip::{ALL_ANIMATION, Motion};
use crate::assets::controller::Pace;
use crate::project::Problem;

impl Component<'_> {
    pub(super) fn animator(&mut self) {
        let is_humanoid = self.humanoid();
        match self.fields["m_Controller"].reference().filter(|_| self.is_enabled()) {
            None => {}
            // VRChat and Modular Avatar put their own in its place.
            Some(_) if self.script_on(self.node, "VRCAvatarDescriptor").is_some() || self.is_merged() => {}
            Some(_) if is_humanoid => self.not_converted("animator controller of a humanoid, which its wearer moves"),
            Some(controller) => {
                let motion = self.assets.default_motion(controller);
                self.or_report("animation", motion)
                    .flatten()
                    .into_iter()
                    .for_each(|(motion, pace)| self.play(&motion, pace));
            }
        }
    }

    fn is_merged(&self) -> bool {
        let merger = self.script_on(self.node, "ModularAvatarMergeAnimator");
        merger.is_some_and(|id| self.expanded.objects[id].fields["deleteAttachedAnimator"].flag_or(false))
    }

    pub(super) fn legacy_animation(&mut self) {
        let plays = self.is_enabled() && self.fields["m_PlayAutomatically"].flag_or(true);
        if let Some(clip) = self.fields["m_Animation"].reference().filter(|_| plays) {
            let motion = self.assets.motion(clip);
            self.or_report("animation", motion).into_iter().for_each(|motion| self.play(&motion, Pace::Speed(1.0)));
        }
    }

    fn has_property(&self, node: NodeId, property: &NodeProperty) -> bool {
        let node = &self.tree.scene[node];
        match property {
            NodeProperty::Position | NodeProperty::Rotation | NodeProperty::Scale | NodeProperty::Active => true,
            NodeProperty::BlendShape(name) => node
                .component::<SkinnedMeshRenderer>()
                .is_some_and(|skin| skin.renderer.mesh.blend_shapes.contains(name)),
            _ => node.component::<Light>().is_some(),
        }
    }

    fn in_engine_units(&self, property: &NodeProperty, curve: &Curve) -> Curve {
        if *property != NodeProperty::LightBrightness {
            return curve.clone();
        }
        let values = curve.times().iter().map(|time| curve.value_at(*time).map(|value| self.engine_intensity(value)));
        Curve::new(curve.interpolation(), curve.times().into(), values.collect()).unwrap_or_else(|_| curve.clone())
    }

    fn play(&mut self, motion: &Motion, pace: Pace) {
        let keys = motion.tracks.iter().map(|(.., curve)| curve.times().len()).sum();
        let spent =
            self.assets.keys.spend(ALL_ANIMATION, keys).map_err(|cause| Problem::Broken(motion.name.clone(), cause));
        let Some(()) = self.or_report("animation", spent) else { return };
        let (mut tracks, mut taken, mut unmatched) = (Vec::new(), HashSet::new(), 0);
        for (path, property, curve) in &motion.tracks {
            match self.tree.descendant(self.node, path).filter(|node| self.has_property(*node, property)) {
                Some(node) if taken.insert((node, property)) => {
                    let curve = pace.retime(&self.in_engine_units(property, curve), motion.duration);
                    tracks.extend(curve.map(|curve| Track::new(Target::Node(node, property.clone()), curve)));
                }
                _ => unmatched += 1,
            }
        }
        if unmatched > 0 {
            self.approximated("curves for objects that are not below the Animator are ignored, as in Unity");
        }
        if tracks.is_empty() {
            return motion.losses.iter().for_each(|loss| self.not_converted(&format!("animation of {loss}")));
        }
        let duration = pace.stretch(motion.duration);
        if !motion.loops && duration > 0.0 {
            self.approximated("a clip that plays once is looped");
        }
        let mut clip = Clip::new(&motion.name, tracks);
        clip.duration = duration;
        clip.losses = motion.losses.iter().cloned().collect();
        self.add(Animation::new(vec![clip]));
    }
}
