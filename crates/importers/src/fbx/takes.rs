//! Takes as clips. `ufbx` bakes layers, pivots and Euler curves into keys with straight lines between them.

use glam::{Vec3, Vec4};
use resobridge_scene::animation::{Clip, Curve, Interpolation, MaterialProperty, NodeProperty, Target, Track};
use resobridge_scene::limits::ANIMATION_KEYS;

use super::components::angle_radians;
use super::space::vec3;
use super::{Model, NodeMap, load, materials, meshes};

const SAMPLES_PER_SECOND: f64 = 60.0;
const MAX_SAMPLES_BETWEEN_KEYS: usize = 1024;

/// A clip being read.
struct Draft<'a> {
    node_map: NodeMap<'a>,
    /// Of the take. `ufbx` can trim that off itself, but then takes a parent bone's scale from the wrong time.
    start: f64,
    /// Of all takes so far. Nodes can share what is animated, and each gets a copy of the keys.
    key_count: usize,
    tracks: Vec<Track>,
    losses: Vec<String>,
}

impl Draft<'_> {
    fn add(&mut self, target: Target, owner: &ufbx::Element, keys: impl Iterator<Item = (f64, Vec4)>) {
        if self.key_count as u64 > ANIMATION_KEYS.most() {
            return;
        }
        let is_switch = matches!(target, Target::Node(_, NodeProperty::Active));
        let interpolation = if is_switch { Interpolation::Step } else { Interpolation::Linear };
        let (times, values): (Vec<f32>, _) = keys.map(|(time, value)| ((time - self.start) as f32, value)).unzip();
        self.key_count += times.len();
        match Curve::new(interpolation, times, values) {
            Ok(curve) => self.tracks.push(Track::new(target, curve)),
            Err(cause) => self.losses.push(format!("a curve of {:?} ({cause})", owner.name)),
        }
    }

    /// The times at which to sample a take for this many tracks, since baking stops at a curve's last key. There are
    /// none past the limit on keys.
    fn sample_times(&mut self, take: &ufbx::AnimStack, tracks: usize) -> Vec<f64> {
        let (duration, most) = (take.time_end - take.time_begin, ANIMATION_KEYS.most() as usize);
        let steps = ((duration * SAMPLES_PER_SECOND).ceil() as usize).clamp(1, most + 1);
        if self.key_count + tracks * steps > most {
            self.key_count += tracks * steps;
            return Vec::new();
        }
        (0..=steps).map(|step| take.time_begin + duration * step as f64 / steps as f64).collect()
    }

    fn add_to_node(&mut self, node: &ufbx::Node, property: NodeProperty, keys: impl Iterator<Item = (f64, Vec4)>) {
        if let Some(id) = (self.node_map)(node) {
            self.add(Target::Node(id, property), &node.element, keys);
        }
    }
}

/// Whether a curve of the element's chosen properties goes on beyond its keys, within the take.
fn repeats(take: &ufbx::AnimStack, element: &ufbx::Element, is_chosen: impl Fn(&str) -> bool) -> bool {
    let properties = take.layers.iter().flat_map(|layer| ufbx::find_anim_props(layer, element));
    let values = properties.filter(|property| is_chosen(&property.prop_name)).map(|property| &property.anim_value);
    let goes_on = |beyond: &ufbx::Extrapolation| beyond.mode != ufbx::ExtrapolationMode::Constant;
    take.time_end > take.time_begin
        && values.flat_map(|value| value.curves.iter().flatten()).any(|curve| {
            goes_on(&curve.pre_extrapolation) && curve.min_time > take.time_begin
                || goes_on(&curve.post_extrapolation) && curve.max_time < take.time_end
        })
}

fn vectors(keys: &[ufbx::BakedVec3], convert: impl Fn(ufbx::Vec3) -> Vec3) -> impl Iterator<Item = (f64, Vec4)> {
    keys.iter().map(move |key| (key.time, convert(key.value).extend(0.0)))
}

fn numbers(keys: &[ufbx::BakedVec3], convert: impl Fn(f64) -> f32) -> impl Iterator<Item = (f64, Vec4)> {
    vectors(keys, move |value| Vec3::X * convert(value.x))
}

impl Model<'_> {
    /// The take as a clip that starts at 0, or `None` if it animates nothing.
    pub fn clip(&mut self, take: &ufbx::AnimStack, node_map: NodeMap<'_>) -> Option<Clip> {
        self.check_keys(take)?;
        let scene = &self.source.scene;
        let limited = || ufbx::AllocatorOpts { memory_limit: self.source.memory_limit, ..Default::default() };
        let options = ufbx::BakeOpts {
            temp_allocator: limited(),
            result_allocator: limited(),
            resample_rate: SAMPLES_PER_SECOND,
            max_keyframe_segments: MAX_SAMPLES_BETWEEN_KEYS,
            ..Default::default()
        };
        let baked = match ufbx::bake_anim(scene, &take.anim, options) {
            Ok(baked) => baked,
            Err(error) => {
                self.warn("clip-skipped", "take", &take.element, load::explain(&error));
                return None;
            }
        };
        let mut draft = Draft {
            node_map,
            start: take.time_begin,
            key_count: self.key_count,
            tracks: Vec::new(),
            losses: Vec::new(),
        };
        let space = self.space;
        for keys in &baked.nodes {
            let node = &scene.nodes[keys.typed_id as usize];
            if repeats(take, &node.element, |_| true) {
                self.add_sampled(&mut draft, take, node);
                continue;
            }
            let position = |translation| {
                space.point(
                    self.origins.moved(node, ufbx::Transform { translation, ..node.local_transform }).translation,
                )
            };
            let rotations = keys.rotation_keys.iter().map(|key| (key.time, space.rotation(key.value).into()));
            draft.add_to_node(node, NodeProperty::Position, vectors(&keys.translation_keys, position));
            draft.add_to_node(node, NodeProperty::Rotation, rotations);
            draft.add_to_node(node, NodeProperty::Scale, vectors(&keys.scale_keys, |key| space.node_scale(key)));
        }
        for properties in &baked.elements {
            let element = &scene.elements[properties.element_id as usize];
            for property in &properties.props {
                let name = &*property.name;
                let sampled = repeats(take, element, |own| own == name).then(|| {
                    let value = |time| {
                        let ufbx::Vec4 { x, y, z, .. } =
                            ufbx::evaluate_prop(&take.anim, element, name, time).value_vec4;
                        ufbx::BakedVec3 { time, value: ufbx::Vec3 { x, y, z }, flags: ufbx::BakedKeyFlags::NONE }
                    };
                    draft.sample_times(take, 1).into_iter().map(value).collect::<Vec<_>>()
                });
                let keys = sampled.as_deref().unwrap_or(&property.keys);
                if self.add_property(&mut draft, element, name, keys).is_none() && !property.constant_value {
                    draft.losses.push(format!("{} of {:?}", property.name, element.name));
                }
            }
        }
        self.key_count = draft.key_count;
        self.check_keys(take)?;
        let mut clip = Clip::new(&*take.element.name, draft.tracks);
        clip.losses = draft.losses;
        if baked.playback_duration > 0.0 {
            clip.duration = baked.playback_duration as f32;
        }
        (!clip.tracks.is_empty() || !clip.losses.is_empty()).then_some(clip)
    }

    fn add_sampled(&self, draft: &mut Draft<'_>, take: &ufbx::AnimStack, node: &ufbx::Node) {
        let pose_at = |time: f64| {
            let pose = node.evaluate_transform(&take.anim, time);
            (time, self.space.transform(&self.origins.moved(node, pose)))
        };
        let poses: Vec<_> = draft.sample_times(take, 3).into_iter().map(pose_at).collect();
        draft.add_to_node(
            node,
            NodeProperty::Position,
            poses.iter().map(|(time, pose)| (*time, pose.position.extend(0.0))),
        );
        draft.add_to_node(node, NodeProperty::Rotation, poses.iter().map(|(time, pose)| (*time, pose.rotation.into())));
        draft.add_to_node(node, NodeProperty::Scale, poses.iter().map(|(time, pose)| (*time, pose.scale.extend(0.0))));
    }

    fn check_keys(&mut self, take: &ufbx::AnimStack) -> Option<()> {
        if self.key_count as u64 <= ANIMATION_KEYS.most() {
            return Some(());
        }
        let message = format!("{}: {}", ANIMATION_KEYS.refusal("the file"), self.source.path.display());
        self.warn("clip-skipped", "take", &take.element, message);
        None
    }

    /// `None` if there is no track for such a property.
    fn add_property(
        &mut self,
        draft: &mut Draft<'_>,
        element: &ufbx::Element,
        name: &str,
        keys: &[ufbx::BakedVec3],
    ) -> Option<()> {
        let mut add_to_users = |property: NodeProperty, convert: &dyn Fn(ufbx::Vec3) -> Vec3| {
            for node in &element.instances {
                draft.add_to_node(node, property.clone(), vectors(keys, convert));
            }
        };
        if let Some(light) = ufbx::as_light(element) {
            let per_percent = self.brightness_per_intensity(light) / 100.0;
            match name {
                "Color" => add_to_users(NodeProperty::LightColor, &vec3),
                "Intensity" => add_to_users(NodeProperty::LightBrightness, &|key| vec3(key) * per_percent),
                "OuterAngle" => add_to_users(NodeProperty::SpotAngle, &|key| Vec3::X * angle_radians(key.x)),
                _ => return None,
            }
        } else if let Some(camera) = ufbx::as_camera(element).filter(|_| name == "FocalLength") {
            let half_film = camera.field_of_view_tan.y * camera.focal_length_mm;
            add_to_users(NodeProperty::FieldOfView, &|key| Vec3::X * 2.0 * half_film.atan2(key.x) as f32);
        } else if let Some(node) = ufbx::as_node(element).filter(|_| name == "Visibility") {
            draft.add_to_node(node, NodeProperty::Active, numbers(keys, |shown| f32::from(shown >= 0.5)));
        } else if element.type_ == ufbx::ElementType::BlendChannel && name == "DeformPercent" {
            self.add_blend_shape(draft, element, keys);
        } else {
            let source = ufbx::as_material(element)?;
            let material = self.material(Some(source));
            let (property, factor) = materials::animated_color(source, name)?;
            let alpha = material.color(property).map_or(1.0, |color| color.to_linear().w);
            let keys = keys.iter().map(|key| (key.time, (vec3(key.value) * factor).extend(alpha)));
            draft.add(Target::Material(material, MaterialProperty::Value(property.into())), element, keys);
        }
        Some(())
    }

    fn add_blend_shape(&self, draft: &mut Draft<'_>, channel: &ufbx::Element, keys: &[ufbx::BakedVec3]) {
        for mesh in &self.source.scene.meshes {
            let found = meshes::channels(mesh).position(|other| other.element.element_id == channel.element_id);
            let Some(name) = found.map(|index| meshes::blend_shape_names(mesh).swap_remove(index)) else { continue };
            for node in &mesh.element.instances {
                let weights = numbers(keys, |percent| percent as f32 / 100.0);
                draft.add_to_node(node, NodeProperty::BlendShape(name.clone()), weights);
            }
        }
    }
}
