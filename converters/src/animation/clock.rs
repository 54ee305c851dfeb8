//! The clock that all drivers follow, and the switch between clips.
//!
//! A `Panner1D` gives (world time x speed) modulo repeat, plus offset. Every clip has a lane of the same width, so a
//! clip is chosen by its offset and speed, and editing one clip moves no point of another.

use resobridge_bindings::Handle;
use resobridge_bindings::engine::{IField, Panner1D, Slot, ValueCopy, ValueMultiDriver, ValueMultiplexer};
use resobridge_bridge::Context;
use resobridge_scene::Transform;
use resobridge_scene::animation::Clip;

/// The part of its share of the timeline that a clip fills. The gap keeps rounding from showing the next clip.
const LANE_FILL: f32 = 0.875;

pub const PROGRESS_KEY: &str = "progress";

/// One clip's stretch of the timeline, which runs from 0 to 1.
pub struct Lane {
    start: f32,
    width: f32,
}

impl Lane {
    pub fn of(index: usize, count: usize) -> Self {
        let fill = if count == 1 { 1.0 } else { LANE_FILL };
        Self { start: index as f32 / count as f32, width: fill / count as f32 }
    }

    /// The share of the clip by which a point or the clock may be off, as 32-bit numbers.
    pub fn rounding(&self) -> f32 {
        f32::EPSILON * self.position(1.0) / self.width
    }

    /// Where the clock stands when this share of the clip has played.
    pub fn position(&self, share: f32) -> f32 {
        self.start + self.width * share
    }
}

/// In seconds. A clip that is a single pose holds it for a second at a time.
pub fn duration(clip: &Clip) -> f32 {
    if clip.duration.is_normal() && clip.duration > 0.0 { clip.duration } else { 1.0 }
}

pub fn declare(clips: &[&Clip], progress_fields: &[Handle<IField<f32>>], context: &mut Context<'_>) {
    let slot = context.add_slot(&context.slot(), "animation", "Animation", Transform::IDENTITY);
    let names = ValueMultiplexer::<String>::new().index(0).values(clips.iter().map(|clip| clip.name.clone()));
    let choice = context.add_to(&slot, "clip names", names).member(ValueMultiplexer::<String>::INDEX).upcast();

    let progress = context.add_to(&slot, PROGRESS_KEY, ValueMultiDriver::<f32>::new().drives(progress_fields));
    let lanes = || (0..clips.len()).map(|index| Lane::of(index, clips.len()));
    let speeds: Vec<f32> = lanes().zip(clips).map(|(lane, clip)| lane.width / duration(clip)).collect();
    let panner = Panner1D::new()
        .target(progress.member(ValueMultiDriver::<f32>::VALUE))
        .speed(speeds[0])
        .offset(0.0)
        .repeat(Lane::of(0, clips.len()).width)
        .ping_pong(false);
    let panner = context.add_to(&slot, "clock", panner);
    if clips.len() > 1 {
        let offsets = lanes().map(|lane| lane.start).collect();
        follow_choice(context, &slot, &choice, "offset", offsets, &panner.member(Panner1D::OFFSET).upcast());
        follow_choice(context, &slot, &choice, "speed", speeds, &panner.member(Panner1D::SPEED).upcast());
    }
}

/// Drives `target` with the one of `values` that `choice` picks.
fn follow_choice(
    context: &mut Context<'_>,
    slot: &Handle<Slot>,
    choice: &Handle<IField<i32>>,
    key: &str,
    values: Vec<f32>,
    target: &Handle<IField<f32>>,
) {
    let table =
        context.add_to(slot, &format!("{key} table"), ValueMultiplexer::<f32>::new().values(values).target(target));
    let copy = ValueCopy::<i32>::new().source(choice).target(table.member(ValueMultiplexer::<f32>::INDEX));
    context.add_to(slot, &format!("{key} choice"), copy);
}
