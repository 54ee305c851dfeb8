//! An engine field, and how its value follows from a clip's tracks.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Quat, Vec2, Vec4, Vec4Swizzles};
use resobridge_bindings::{Binding, ColorX, Handle, Setting};
use resobridge_bridge::Context;
use resobridge_link::{ColorProfile, Value};
use resobridge_scene::animation::Track;
use resobridge_scene::{Color, NodeId};

/// How far a plain number or a colour channel may stray.
pub const VALUE_TOLERANCE: f32 = 0.001;

/// A field's type. Its value fills as many of a `Vec4`'s numbers as it needs, and leaves the others 0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Float,
    Float2,
    Float3,
    Rotation,
    LinearColor,
}

impl Kind {
    /// The engine's name for it.
    pub fn type_name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Float => "float",
            Self::Float2 => "float2",
            Self::Float3 => "float3",
            Self::Rotation => "floatQ",
            Self::LinearColor => "colorX",
        }
    }

    pub fn setting(self, value: Vec4) -> Setting {
        match self {
            Self::Bool => (value.x != 0.0).into(),
            Self::Float => value.x.into(),
            Self::Float2 => value.xy().into(),
            Self::Float3 => value.xyz().into(),
            Self::Rotation => Quat::from_vec4(value).into(),
            Self::LinearColor => ColorX::linear(value.x, value.y, value.z, value.w).into(),
        }
    }

    /// The type and the value of a member that has been set.
    pub fn read(binding: &Binding, member: &str) -> Option<(Self, Vec4)> {
        let Setting::Field(resobridge_link::Field::Value(value)) = binding.get(member)? else { return None };
        Some(match *value {
            Value::Float(number) => (Self::Float, Vec4::X * number),
            Value::Float2(Vec2 { x, y }) => (Self::Float2, Vec4::new(x, y, 0.0, 0.0)),
            _ => {
                let ColorX { r, g, b, a, profile, .. } = value.try_into().ok()?;
                let encoded = if profile == ColorProfile::Linear { Color::Linear } else { Color::Srgb };
                (Self::LinearColor, encoded(Vec4::new(r, g, b, a)).to_linear())
            }
        })
    }
}

/// From the value of each input, or `None` where it is at rest, to the field's value.
pub type Formula = Box<dyn Fn(&[Option<Vec4>]) -> Vec4>;

/// For each clip, the track of one property, if the clip has one.
pub type Input<'a> = Vec<Option<&'a Track>>;

pub struct Field<'a> {
    /// The node that the driver belongs to.
    pub owner: NodeId,
    pub key: String,
    pub member: Handle,
    pub kind: Kind,
    /// A distance between values, or for a rotation an angle in radians.
    pub tolerance: f32,
    pub inputs: Vec<Input<'a>>,
    pub formula: Formula,
}

impl Field<'_> {
    /// The node whose slot its driver is on. A driver may stop while its slot is off, so none is on what it switches.
    pub fn home(&self, context: &Context<'_>) -> NodeId {
        context.node_at(self.owner).parent().filter(|_| self.kind == Kind::Bool).unwrap_or(self.owner)
    }

    pub fn rest(&self) -> Vec4 {
        (self.formula)(&vec![None; self.inputs.len()])
    }

    pub fn tracks(&self, clip: usize) -> impl Iterator<Item = &Track> {
        self.inputs.iter().filter_map(move |input| input[clip])
    }

    pub fn value_at(&self, clip: usize, time: f32) -> Vec4 {
        let values: Vec<_> = self.inputs.iter().map(|input| input[clip].map(|track| track.value_at(time))).collect();
        Some((self.formula)(&values)).filter(|value| value.is_finite()).unwrap_or_else(|| self.rest())
    }
}

/// The tracks of one node or material, by property.
pub struct Tracks<'a, P> {
    clip_count: usize,
    by_property: BTreeMap<&'a P, Input<'a>>,
    used: BTreeSet<P>,
}

impl<'a, P: Clone + Ord> Tracks<'a, P> {
    pub fn new(clip_count: usize) -> Self {
        Self { clip_count, by_property: BTreeMap::new(), used: BTreeSet::new() }
    }

    pub fn insert(&mut self, property: &'a P, clip: usize, track: &'a Track) {
        self.by_property.entry(property).or_insert_with(|| vec![None; self.clip_count])[clip] = Some(track);
    }

    pub fn of(&self, property: &P) -> impl Iterator<Item = &'a Track> {
        self.by_property.get(property).into_iter().flatten().flatten().copied()
    }

    /// One input for each property, which then count as used. `None` if no clip has any of them.
    pub fn take(&mut self, properties: &[P]) -> Option<Vec<Input<'a>>> {
        let inputs: Vec<_> = properties.iter().map(|property| self.by_property.get(property).cloned()).collect();
        inputs.iter().any(Option::is_some).then(|| {
            self.used.extend(properties.iter().cloned());
            inputs.into_iter().map(|input| input.unwrap_or_else(|| vec![None; self.clip_count])).collect()
        })
    }

    /// The properties that change, but that no field follows.
    pub fn unused(&self) -> impl Iterator<Item = &'a P> {
        let changes = |property: &&P| {
            let mut values = self.of(property).flat_map(|track| track.curve.times().iter().map(|&t| track.value_at(t)));
            values.next().is_some_and(|first| values.any(|value| value != first))
        };
        self.by_property.keys().copied().filter(|property| !self.used.contains(property)).filter(changes)
    }
}
