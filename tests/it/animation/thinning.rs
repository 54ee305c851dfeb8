//! How near the world's points stay to their source, and how few they are. Both sides are evaluated here.

use glam::{Quat, Vec3};
use serde_json::json;

use super::source::{Channel, slerp};
use super::*;
use crate::support::shared;

const PROBES_PER_KEY: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Property {
    Position,
    Rotation,
}

impl Property {
    /// A value of the source in the engine's axes.
    fn mirrored(self, numbers: &[f64]) -> DVec4 {
        match self {
            Self::Position => DVec4::new(-numbers[0], numbers[1], numbers[2], 0.0),
            Self::Rotation => DVec4::new(numbers[0], -numbers[1], -numbers[2], numbers[3]).normalize(),
        }
    }

    fn blend(self, blend: Blend, [(start, from), (end, to)]: [(f64, DVec4); 2], place: f64) -> DVec4 {
        let share = (place - start) / (end - start);
        match (self, blend) {
            (Self::Position, _) => from.lerp(to, share),
            (Self::Rotation, Blend::Line) => from.lerp(to, share).normalize(),
            (Self::Rotation, Blend::Arc) => slerp(from, to, share),
        }
    }

    fn tolerances_between(self, a: DVec4, b: DVec4) -> f64 {
        match self {
            Self::Position => a.distance(b) / POSITION_METRES,
            Self::Rotation => (2.0 * a.dot(b).abs().min(1.0).acos()).to_degrees() / ROTATION_DEGREES,
        }
    }

    /// The points of its driver, or else the value that it stays at.
    fn points(self, slot: SlotView<'_>) -> Vec<(f64, DVec4)> {
        let value = |member: MemberView<'_>| match self {
            Self::Position => member.get::<Vec3>().unwrap().extend(0.0).as_dvec4(),
            Self::Rotation => member.get::<Quat>().unwrap().as_dquat().normalize().into(),
        };
        let field = slot.member(if self == Self::Position { "position" } else { "rotation" }).unwrap();
        let Some(drive) = field.driver() else { return vec![(0.0, value(field)), (1.0, value(field))] };
        let point = |point: MemberView<'_>| {
            (point.member("Position").unwrap().get::<f32>().unwrap().into(), value(point.member("Value").unwrap()))
        };
        drive.component().unwrap().member("Points").unwrap().elements().into_iter().map(point).collect()
    }

    /// The source at each key and between them.
    fn probes(self, channel: &Channel) -> Vec<(f64, DVec4)> {
        let between = channel.times.windows(2).flat_map(|keys| {
            (0..PROBES_PER_KEY).map(|step| keys[0] + (keys[1] - keys[0]) * f64::from(step) / f64::from(PROBES_PER_KEY))
        });
        between.chain(channel.times.last().copied()).map(|time| (time, self.mirrored(&channel.at(time)))).collect()
    }

    /// No driver that is within the tolerance has fewer points.
    ///
    /// Where a probe is over two tolerances from the chord between two others, no line is near all three, so a point
    /// lies between those. A hundredth more allows for the sphere that rotations lie on, over turns of up to 30 degrees.
    fn fewest_points(self, probes: &[(f64, DVec4)]) -> usize {
        let (mut start, mut count) = (0, 0);
        for end in 1..probes.len() {
            let chord = |time| self.blend(Blend::Arc, [probes[start], probes[end]], time);
            if probes[start..end].iter().any(|&(time, value)| self.tolerances_between(chord(time), value) > 2.02) {
                (start, count) = (end, count + 1);
            }
        }
        count
    }
}

#[derive(Debug, Default)]
struct Measures {
    worst_in_tolerances: f64,
    points: usize,
    fewest_points: usize,
}

/// Where each clip starts on the timeline, and how far it goes in a second.
fn lanes(world: &World) -> Vec<(f32, f32)> {
    let panner = slot(world, "Animation").component("Panner1D").unwrap();
    let choices = |name| {
        let field = panner.member(name).unwrap();
        let table = field.driver().map(|drive| drive.component().unwrap().member("Values").unwrap().elements());
        Vec::from_iter(table.unwrap_or(vec![field]).iter().map(|value| value.get::<f32>().unwrap()))
    };
    choices("_offset").into_iter().zip(choices("_speed")).collect()
}

fn measure(studio: &Studio, scene: &Path) -> Measures {
    studio.sync(scene, &["--clip", "all"]);
    let (gltf, mut measures, lanes) = (Gltf::read(scene), Measures::default(), studio.world.read(lanes));
    assert_eq!(lanes.len(), gltf.list("animations").len());
    for (index, node) in gltf.list("nodes").iter().enumerate() {
        for (property, path) in [(Property::Position, "translation"), (Property::Rotation, "rotation")] {
            let points = studio.world.read(|world| property.points(slot(world, node["name"].as_str().unwrap())));
            measures.points += if points.len() > 2 { points.len() } else { 0 };
            for (clip, &(offset, speed)) in gltf.list("animations").iter().zip(&lanes) {
                let Some(channel) = gltf.channel(clip, index, path) else { continue };
                let probes = property.probes(&channel);
                measures.fewest_points += property.fewest_points(&probes);
                for (time, wanted) in probes {
                    // The engine's clock has 32 bits.
                    let place = f64::from(offset + (time * f64::from(speed)) as f32);
                    let next = points.partition_point(|point| point.0 <= place).clamp(1, points.len() - 1);
                    for blend in [Blend::Arc, Blend::Line] {
                        let shown = property.blend(blend, [points[next - 1], points[next]], place);
                        let error = property.tolerances_between(shown, wanted);
                        measures.worst_in_tolerances = measures.worst_in_tolerances.max(error);
                    }
                }
            }
        }
    }
    println!("{measures:?}");
    measures
}

/// Bones that sway at 30 keys a second, each in its own way, and shake by up to `shake` radians.
fn save_dance(studio: &Studio, bones: usize, keys: usize, shake: f32) -> std::path::PathBuf {
    let (mut numbers, mut accessors) = (Vec::<f32>::new(), Vec::new());
    let mut accessor = |kind: &str, values: Vec<f32>| {
        accessors.push(
            json!({"bufferView": 0, "byteOffset": 4 * numbers.len(), "componentType": 5126, "type": kind, "count": keys}),
        );
        numbers.extend(values);
        accessors.len() - 1
    };
    let (times, mut random) = (|| (0..keys).map(|key| key as f32 / 30.0), fastrand::Rng::with_seed(1));
    let (input, mut samplers, mut channels) = (accessor("SCALAR", times().collect()), Vec::new(), Vec::new());
    for bone in 0..bones {
        let rates = Vec3::new(1.0, 1.7, 2.3) * (0.5 + random.f32());
        let mut sway = |time: f32| (rates * time).map(f32::sin) * 0.6 + random.f32() * shake;
        let turns = accessor("VEC4", times().flat_map(|time| Quat::from_scaled_axis(sway(time)).to_array()).collect());
        let places = accessor("VEC3", times().flat_map(|time| (sway(time) / 10.0).to_array()).collect());
        for (path, output) in [("rotation", turns), ("translation", places)] {
            channels.push(json!({"sampler": samplers.len(), "target": {"node": bone, "path": path}}));
            samplers.push(json!({"input": input, "output": output}));
        }
    }
    studio.save("dance.bin", Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes())));
    let gltf = json!({
        "asset": {"version": "2.0"},
        "nodes": Value::from_iter((0..bones).map(|bone| json!({"name": format!("Bone {bone}")}))),
        "animations": [{"name": "Dance", "samplers": samplers, "channels": channels}],
        "accessors": accessors,
        "bufferViews": [{"buffer": 0, "byteLength": 4 * numbers.len()}],
        "buffers": [{"uri": "dance.bin", "byteLength": 4 * numbers.len()}],
    });
    save_json(studio, "dance.gltf", &gltf);
    studio.path("dance.gltf")
}

#[test]
fn smooth_and_shaky_motion_stay_within_the_tolerance_with_few_points() {
    for shake in [0.0, 0.005] {
        let studio = Studio::new();
        let measures = measure(&studio, &save_dance(&studio, 3, 300, shake));
        assert!(measures.worst_in_tolerances <= 1.0, "{measures:?}");
        assert!(measures.points < 2 * measures.fewest_points, "{measures:?}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_knights_clips_stay_within_the_tolerance_with_few_points() {
    let measures = measure(&Studio::new(), &shared("scenes/gltf/Knight/Knight.glb"));
    assert!(measures.worst_in_tolerances <= 1.0, "{measures:?}");
    assert!(measures.fewest_points > 27_000 && measures.points < 38_000, "{measures:?}");
}
