//! Clips are read back from their drivers: a `Panner1D` feeds a `ValueMultiDriver`, which feeds gradient drivers.
//!
//! Each clip is a stretch of the gradients. With several, multiplexers hold each one's name, offset and speed.

use std::collections::BTreeMap;

use glam::{Quat, Vec3, Vec4};
use resobridge_sandbox::{ComponentView, MemberView, World};
use serde_json::json;

use crate::document::append;
use crate::{Exporter, Settings, axes};

/// One number or vector over the whole timeline.
struct Track {
    points: Vec<(f32, Vec4)>,
    is_stepped: bool,
}

/// The tracks for each node and glTF path: one, or one for each blendshape.
type Channels = BTreeMap<(usize, &'static str), Vec<Track>>;

struct Clip<'w> {
    name: &'w str,
    start: f32,
    end: f32,
    speed: f32,
}

impl Exporter {
    pub(crate) fn add_animations(&mut self, world: &World) {
        for clock in world.components("Panner1D") {
            let Some(fan) = Settings(clock).component("_target").filter(|fan| fan.is("ValueMultiDriver")) else {
                continue;
            };
            self.used.extend(clock.slot().components().into_iter().map(ComponentView::serial));
            let mut channels = Channels::new();
            for driver in Settings(fan).list("Drives").iter().filter_map(|drive| drive.target()?.component()) {
                self.used.insert(driver.serial());
                if self.add_track(driver, &mut channels).is_none() {
                    self.lose(driver, "only the animation of transforms and blendshapes is exported");
                }
            }
            for clip in clips(clock).iter().filter(|clip| clip.speed > 0.0 && !channels.is_empty()) {
                self.add_clip(clip, &channels);
            }
        }
    }

    fn add_track(&self, driver: ComponentView<'_>, channels: &mut Channels) -> Option<()> {
        let (field, track) = (driver.target("Target")?.member()?, Track::of(driver)?);
        let Some(renderer) = field.component() else {
            let paths = [("position", "translation"), ("rotation", "rotation"), ("scale", "scale")];
            let (_, path) = paths.into_iter().find(|(name, _)| field.slot().member(name) == Some(field))?;
            channels.insert((*self.nodes.get(&field.slot().serial())?, path), vec![track]);
            return Some(());
        };
        let (weights, node) = (Settings(renderer).list("BlendShapeWeights"), *self.nodes.get(&renderer.serial())?);
        let shape = weights.iter().position(|weight| *weight == field)?;
        let at_rest = self.document.json["nodes"][node].get("weights")?.as_array()?.iter().map(|weight| Track {
            points: vec![(0.0, Vec4::splat(weight.as_f64().unwrap_or_default() as f32))],
            is_stepped: true,
        });
        *channels.entry((node, "weights")).or_insert_with(|| at_rest.collect()).get_mut(shape)? = track;
        Some(())
    }

    fn add_clip(&mut self, clip: &Clip<'_>, channels: &Channels) {
        let mut animation = json!({ "name": clip.name });
        for (&(node, path), tracks) in channels {
            let is_stepped = tracks.iter().all(|track| track.is_stepped);
            let positions = clip.key_positions(tracks, is_stepped);
            let times: Vec<f32> = positions.iter().map(|position| clip.seconds(*position)).collect();
            let values = positions.iter().flat_map(|position| tracks.iter().map(|track| track.at(*position)));
            let document = &mut self.document;
            let output = match path {
                "translation" => document.add_floats(&Vec::from_iter(values.map(Vec4::truncate).map(axes::vector))),
                "rotation" => document.add_floats(&Vec::from_iter(values.map(axes::rotation))),
                "scale" => document.add_floats(&Vec::from_iter(values.map(Vec4::truncate))),
                _ => document.add_floats(&Vec::from_iter(values.map(|value| value.x))),
            };
            let interpolation = if is_stepped { "STEP" } else { "LINEAR" };
            let sampler =
                json!({ "input": document.add_floats(&times), "output": output, "interpolation": interpolation });
            let sampler = append(&mut animation["samplers"], sampler);
            append(&mut animation["channels"], json!({ "sampler": sampler, "target": { "node": node, "path": path } }));
        }
        self.document.add("animations", animation);
    }
}

impl Track {
    fn of(driver: ComponentView<'_>) -> Option<Self> {
        let point = |point: &MemberView<'_>| {
            let value = point.member("Value")?;
            let vector = || value.get::<Vec3>().map(|vector| vector.extend(0.0));
            let value = value.get::<Quat>().map(Vec4::from).or_else(vector).or_else(|| value.get().map(Vec4::splat));
            Some((point.member("Position")?.get()?, value?))
        };
        let points: Vec<_> = Settings(driver).list("Points").iter().map(point).collect::<Option<_>>()?;
        (!points.is_empty()).then(|| Self { points, is_stepped: Settings(driver).get("Interpolate") == Some(false) })
    }

    fn at(&self, position: f32) -> Vec4 {
        let after = self.points.partition_point(|(known, _)| *known <= position);
        let (start, from) = self.points[after.saturating_sub(1)];
        match self.points.get(after) {
            Some(&(end, to)) if after > 0 && !self.is_stepped => from.lerp(to, (position - start) / (end - start)),
            _ => from,
        }
    }
}

impl Clip<'_> {
    fn seconds(&self, position: f32) -> f32 {
        (position - self.start) / self.speed
    }

    /// Its two ends and the points between, each at a later time than the one before.
    fn key_positions(&self, tracks: &[Track], is_stepped: bool) -> Vec<f32> {
        let mut positions = vec![self.start, self.end];
        for track in tracks {
            positions.extend(track.points.iter().map(|(position, _)| *position));
            if track.is_stepped && !is_stepped {
                // Among lines, a step needs a key just before it.
                positions.extend(track.points.iter().map(|(position, _)| position.next_down()));
            }
        }
        positions.retain(|position| (self.start..=self.end).contains(position));
        // Of two points that fall on one time, the later is kept.
        positions.sort_by(|a, b| b.total_cmp(a));
        positions.dedup_by_key(|position| self.seconds(*position));
        positions.reverse();
        positions
    }
}

fn clips(clock: ComponentView<'_>) -> Vec<Clip<'_>> {
    let choices = |member| -> Vec<f32> {
        let table = clock.member(member).and_then(|field| field.driver()?.component());
        let values = table.map_or_else(|| Vec::from_iter(clock.member(member)), |table| Settings(table).list("Values"));
        values.into_iter().filter_map(MemberView::get).collect()
    };
    let names = clock.slot().component("ValueMultiplexer<string>").map(|table| Settings(table).list("Values"));
    let name = |index: usize| names.as_ref().and_then(|names| names.get(index)?.text()).unwrap_or("Clip");
    let length = clock.get("_repeat").unwrap_or(0_f32).max(0.0);
    let lanes = choices("_offset").into_iter().zip(choices("_speed")).enumerate();
    lanes.map(|(index, (start, speed))| Clip { name: name(index), start, end: start + length, speed }).collect()
}
