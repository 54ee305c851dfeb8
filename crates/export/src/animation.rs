//! Clips are read back from their drivers: a `Panner1D` feeds a `ValueMultiDriver`, which feeds gradient drivers.
//!
//! Each clip is a stretch of the gradients. With several, multiplexers hold each one's name, offset and speed.

use std::collections::BTreeMap;

use glam::Vec4;
use resobridge_link::{Field, Value};
use resobridge_sandbox::{ComponentView, MemberView, Moment, World};
use serde_json::json;

use crate::document::append;
use crate::{Exporter, Settings, axes};

/// One number or vector over the whole timeline.
struct Track<'w> {
    /// Without one, it keeps its first value.
    driver: Option<ComponentView<'w>>,
    first: Vec4,
    /// Where its points are.
    positions: Vec<f32>,
    is_stepped: bool,
}

/// The tracks for each node and glTF path: one, or one for each blendshape.
type Channels<'w> = BTreeMap<(usize, &'static str), Vec<Track<'w>>>;

struct Clip<'w> {
    name: &'w str,
    start: f32,
    end: f32,
    speed: f32,
}

impl Exporter {
    pub(crate) fn add_animations(&mut self, world: &World) {
        let moment = world.at_time(0.0);
        for clock in world.components("Panner1D") {
            let Some(fan) = Settings(clock).component("_target").filter(|fan| fan.is("ValueMultiDriver")) else {
                continue;
            };
            self.used.extend(clock.slot().components().into_iter().map(ComponentView::serial));
            let mut channels = Channels::new();
            for driver in Settings(fan).list("Drives").iter().filter_map(|drive| drive.target()?.component()) {
                self.used.insert(driver.serial());
                if self.add_track(driver, &moment, &mut channels).is_none() {
                    self.lose(driver, "only the animation of transforms and blendshapes is exported");
                }
            }
            for clip in clips(clock).iter().filter(|clip| clip.speed > 0.0 && !channels.is_empty()) {
                self.add_clip(clip, &channels, &moment);
            }
        }
    }

    fn add_track<'w>(&self, driver: ComponentView<'w>, moment: &Moment<'_>, channels: &mut Channels<'w>) -> Option<()> {
        let (field, track) = (driver.target("Target")?.member()?, Track::of(driver, moment)?);
        let Some(renderer) = field.component() else {
            let paths = [("position", "translation"), ("rotation", "rotation"), ("scale", "scale")];
            let (_, path) = paths.into_iter().find(|(name, _)| field.slot().member(name) == Some(field))?;
            channels.insert((*self.nodes.get(&field.slot().serial())?, path), vec![track]);
            return Some(());
        };
        let (weights, node) = (Settings(renderer).list("BlendShapeWeights"), *self.nodes.get(&renderer.serial())?);
        let shape = weights.iter().position(|weight| *weight == field)?;
        let at_rest = self.document.json["nodes"][node].get("weights")?.as_array()?.iter();
        let at_rest = at_rest.map(|weight| Track::constant(weight.as_f64().unwrap_or_default() as f32));
        *channels.entry((node, "weights")).or_insert_with(|| at_rest.collect()).get_mut(shape)? = track;
        Some(())
    }

    fn add_clip(&mut self, clip: &Clip<'_>, channels: &Channels<'_>, moment: &Moment<'_>) {
        let mut animation = json!({ "name": clip.name });
        for (&(node, path), tracks) in channels {
            let is_stepped = tracks.iter().all(|track| track.is_stepped);
            let positions = clip.key_positions(tracks, is_stepped);
            let times: Vec<f32> = positions.iter().map(|position| clip.seconds(*position)).collect();
            let values = positions.iter().flat_map(|position| tracks.iter().map(|track| track.at(*position, moment)));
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

impl<'w> Track<'w> {
    fn of(driver: ComponentView<'w>, moment: &Moment<'_>) -> Option<Self> {
        let points = Settings(driver).list("Points");
        let positions = points.iter().map(|point| point.member("Position")?.get()).collect::<Option<_>>()?;
        let (first, is_stepped) = (vector(moment.gradient(driver, 0.0)?)?, driver.get("Interpolate") != Some(true));
        Some(Self { driver: Some(driver), first, positions, is_stepped })
    }

    fn constant(value: f32) -> Self {
        Self { driver: None, first: Vec4::splat(value), positions: Vec::new(), is_stepped: true }
    }

    fn at(&self, position: f32, moment: &Moment<'_>) -> Vec4 {
        self.driver.and_then(|driver| vector(moment.gradient(driver, position)?)).unwrap_or(self.first)
    }
}

fn vector(field: Field) -> Option<Vec4> {
    match field {
        Field::Value(Value::Float(number)) => Some(Vec4::splat(number)),
        Field::Value(Value::Float3(vector)) => Some(vector.extend(0.0)),
        Field::Value(Value::FloatQ(rotation)) => Some(rotation.into()),
        _ => None,
    }
}

impl Clip<'_> {
    fn seconds(&self, position: f32) -> f32 {
        (position - self.start) / self.speed
    }

    /// Its two ends and the points between, each at a later time than the one before.
    fn key_positions(&self, tracks: &[Track<'_>], is_stepped: bool) -> Vec<f32> {
        let mut positions = vec![self.start, self.end];
        for track in tracks {
            positions.extend(&track.positions);
            if track.is_stepped && !is_stepped {
                // Among lines, a step needs a key just before it.
                positions.extend(track.positions.iter().map(|position| position.next_down()));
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
