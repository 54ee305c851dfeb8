//! Lets several reactions govern one field, which takes only one drive.
//!
//! Each reaction is a layer: a driver that passes on either its own value or what the layer below it drives into it.

use resobridge_bindings::{Setting, Target};
use resobridge_bridge::Context;
use resobridge_scene::NodeId;

use super::parts::Bench;
use super::signals::{Signal, Weight};
use crate::animation::gradient_driver;

/// A field that reactions change.
#[derive(Clone)]
pub struct Governed {
    pub member: Target,
    /// The engine's type of its value.
    pub held: String,
    /// Its value while no reaction applies.
    pub rest: Setting,
    /// The node that its drivers belong to, and what it is called there.
    pub owner: NodeId,
    pub key: String,
    /// The node that they sit below.
    pub home: NodeId,
}

impl Governed {
    pub fn can_blend(&self) -> bool {
        ["float", "float2", "float3", "float4", "floatQ", "color", "colorX"].contains(&self.held.as_str())
    }
}

pub enum Layer {
    Always(Setting),
    While(Signal, Setting),
    Blend(Weight, Setting),
    /// A clip's points, at the place that the weight gives. With a gate, only while that holds.
    Course {
        points: Vec<(f32, Setting)>,
        is_stepped: bool,
        progress: Weight,
        gate: Option<Signal>,
    },
}

/// Declares the layers, the weakest first. Returns the field under them all, if any lets it through.
pub fn declare(field: &Governed, layers: Vec<Layer>, context: &mut Context<'_>) -> Option<Target> {
    let bench = Bench::at(field.home, field.owner, format!("governed/{}", field.key), context);
    let (held, rest, mut target) = (field.held.as_str(), &field.rest, field.member.clone());
    let is_alone = layers.len() == 1;
    for (index, layer) in layers.into_iter().enumerate().rev() {
        let bench = bench.part(index);
        target = match layer {
            Layer::While(signal, value) if is_alone && mirrors(&signal, &value, rest) => {
                bench.copy("copy", held, (&signal.field, &target), context);
                return None;
            }
            Layer::While(signal, value) => {
                let [_, below] = signal.choose((held, &target), [value, rest.clone()], &bench, context);
                below
            }
            Layer::Always(value) => {
                let constant = bench.holder(held, value, context);
                bench.copy("copy", held, (&constant, &target), context);
                return None;
            }
            Layer::Blend(weight, value) => {
                gradient((held, &target), (vec![(0.0, rest.clone()), (1.0, value)], false), &weight, &bench, context)
            }
            Layer::Course { points, is_stepped, progress, gate: None } => {
                gradient((held, &target), (points, is_stepped), &progress, &bench, context);
                return None;
            }
            Layer::Course { points, is_stepped, progress, gate: Some(gate) } => {
                let [played, below] = gate.choose((held, &target), [rest.clone(), rest.clone()], &bench, context);
                gradient((held, &played), (points, is_stepped), &progress, &bench, context);
                below
            }
        };
    }
    Some(target)
}

/// Whether the field is simply what the signal's field is.
fn mirrors(signal: &Signal, value: &Setting, rest: &Setting) -> bool {
    *value == (!signal.is_inverted).into() && *rest == signal.is_inverted.into()
}

/// Returns the value of the first point.
fn gradient(
    field: (&str, &Target),
    (points, is_stepped): (Vec<(f32, Setting)>, bool),
    progress: &Weight,
    bench: &Bench,
    context: &mut Context<'_>,
) -> Target {
    let mut driver = gradient_driver(field, points, is_stepped);
    driver.insert("Progress", progress.first);
    let driver = bench.add("gradient", driver, context);
    bench.copy("progress", "float", (&progress.field, driver.member_named("Progress").target()), context);
    driver.member_named("Points").element_unchecked(0).member_named("Value").into_target()
}
