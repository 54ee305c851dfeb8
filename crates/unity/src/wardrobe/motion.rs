//! Clips and blend trees, bound to the avatar's nodes.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use glam::{Vec2, Vec4};
use resobridge_scene::NodeId;
use resobridge_scene::animation::{Curve, Interpolation, NodeProperty};

use super::Wardrobe;
use super::parameters::{Parameter, Scope};
use super::property::Property;
use super::table::DIAL_STEPS;
use crate::assets::clip::ALL_ANIMATION;
use crate::format::{Reference, Value};
use crate::limits::BLEND_TREE_NESTING;
use crate::project::Problem;

const ONE_AXIS: i64 = 0;
const DIRECT: i64 = 4;
/// Curves of muscles and of the Animator's own parameters.
const ANIMATOR_CLASS: i64 = 95;
/// Less than this is rounding.
const LEAST_MOVEMENT: f32 = 1e-4;

#[derive(Default)]
pub(super) struct Motion {
    /// What it animates, each with the parameters that weigh it.
    pub properties: BTreeMap<Property, BTreeSet<Parameter>>,
    pub duration: f32,
    /// How far it is, if it loops.
    pub clock: Option<Parameter>,
    /// For a whole value, or for one channel of it.
    curves: BTreeMap<Property, Vec<(Option<usize>, Curve)>>,
    blend: Blend,
    children: Vec<Child>,
}

#[derive(Default)]
enum Blend {
    #[default]
    None,
    Line(Option<Parameter>),
    Plane([Option<Parameter>; 2]),
    Direct {
        is_normalized: bool,
    },
}

struct Child {
    motion: Rc<Motion>,
    place: Vec2,
    weight: Option<Parameter>,
}

/// What one controller has read so far.
pub(super) struct Library<'s> {
    pub scope: &'s Scope,
    /// An override controller's clips, by those that they replace.
    pub overrides: Vec<(Reference, Reference)>,
    pub motions: std::collections::HashMap<Reference, Rc<Motion>>,
}

impl Motion {
    /// Calls `found` with the weight and the value of each clip that has the property, until that gives false. `at` is a
    /// share of a clip's length, unless it plays by itself, and the weight of the whole.
    pub fn sample(
        &self,
        property: &Property,
        parameters: &[f32],
        at: (Option<f32>, f32),
        found: &mut dyn FnMut(f32, Vec4) -> bool,
    ) -> bool {
        let (share, weight) = at;
        if weight == 0.0 || !self.properties.contains_key(property) {
            return true;
        }
        if let Some(curves) = self.curves.get(property) {
            let (mut value, share) = (Vec4::NAN, share.or(self.clock.map(|clock| parameters[clock])).unwrap_or(1.0));
            for (channel, curve) in curves {
                let own = curve.value_at(share * self.duration);
                match channel {
                    Some(channel) => value[*channel] = own.x,
                    None => value = own,
                }
            }
            return found(weight, value);
        }
        let mut children = self.children.iter().zip(self.weights(parameters));
        found(0.0, Vec4::NAN)
            && children.all(|(child, own)| child.motion.sample(property, parameters, (share, weight * own), found))
    }

    pub fn final_value(&self, property: &Property) -> Vec4 {
        let mut last = Vec4::NAN;
        self.sample(property, &[], (Some(1.0), 1.0), &mut |_, value| {
            last = value;
            true
        });
        last
    }

    fn weights(&self, parameters: &[f32]) -> Vec<f32> {
        let read = |parameter: Option<Parameter>| parameter.map_or(0.0, |own| parameters[own]);
        let banded = |point: Vec2| self.children.iter().map(|child| self.band(child.place, point)).collect();
        let (weights, is_normalized): (Vec<f32>, _) = match self.blend {
            Blend::None => (vec![1.0; self.children.len()], false),
            Blend::Line(axis) => (self.along(read(axis)), true),
            Blend::Plane(axes) => (banded(axes.map(read).into()), true),
            Blend::Direct { is_normalized } => {
                (self.children.iter().map(|child| read(child.weight).max(0.0)).collect(), is_normalized)
            }
        };
        let total = Some(weights.iter().sum::<f32>()).filter(|total| is_normalized && *total > 0.0).unwrap_or(1.0);
        weights.into_iter().map(|weight| weight / total).collect()
    }

    /// The two nearest children share the weight.
    fn along(&self, value: f32) -> Vec<f32> {
        let places = || self.children.iter().map(|child| child.place.x);
        let before = places().filter(|own| *own <= value).reduce(f32::max);
        let after = places().filter(|own| *own > value).reduce(f32::min);
        let weight = |own: f32| match (before, after) {
            (Some(before), Some(after)) if own == before => after - value,
            (Some(before), Some(after)) if own == after => value - before,
            (Some(_), Some(_)) => 0.0,
            _ => f32::from(before.or(after) == Some(own)),
        };
        places().map(weight).collect()
    }

    /// Gradient bands, which Unity's freeform trees use and its others resemble.
    fn band(&self, place: Vec2, point: Vec2) -> f32 {
        let towards = self.children.iter().map(|other| other.place - place).filter(|way| *way != Vec2::ZERO);
        towards.map(|way| 1.0 - (point - place).dot(way) / way.length_squared()).fold(1.0, f32::min).max(0.0)
    }
}

impl Wardrobe<'_> {
    pub(super) fn motion(
        &mut self,
        reference: Option<Reference>,
        library: &mut Library<'_>,
        depth: usize,
    ) -> Rc<Motion> {
        let Some(reference) = reference else { return Rc::default() };
        if let Some(known) = library.motions.get(&reference) {
            return Rc::clone(known);
        }
        // A tree that contains itself finds this.
        library.motions.insert(reference, Rc::default());
        let motion = Rc::new(match self.assets.fields(reference, "BlendTree") {
            Ok(tree) => self.blend_tree(&tree, library, depth),
            Err(_) => {
                let replaced = library.overrides.iter().find(|(original, _)| *original == reference);
                self.clip(replaced.map_or(reference, |(_, own)| *own), library.scope)
            }
        });
        library.motions.insert(reference, Rc::clone(&motion));
        motion
    }

    fn blend_tree(&mut self, tree: &Value, library: &mut Library<'_>, depth: usize) -> Motion {
        if let Err(cause) = BLEND_TREE_NESTING.check("it", depth) {
            self.report_unreadable("blend tree", &Problem::Broken(tree["m_Name"].text().into(), cause));
            return Motion::default();
        }
        let (scope, kind) = (library.scope, tree["m_BlendType"].int_or(ONE_AXIS));
        let [x, y] = ["m_BlendParameter", "m_BlendParameterY"].map(|name| self.parameter(&tree[name], scope));
        let (blend, axes) = match kind {
            ONE_AXIS => (Blend::Line(x), [x, None]),
            DIRECT => (Blend::Direct { is_normalized: tree["m_NormalizedBlendValues"].flag_or(false) }, [None; 2]),
            _ => (Blend::Plane([x, y]), [x, y]),
        };
        let child = |child: &Value| Child {
            motion: self.motion(child["m_Motion"].reference(), library, depth + 1),
            place: match kind {
                ONE_AXIS => Vec2::X * child["m_Threshold"].float_or(0.0),
                _ => child["m_Position"].vec2_or(Vec2::ZERO),
            },
            weight: (kind == DIRECT).then(|| self.parameter(&child["m_DirectBlendParameter"], scope)).flatten(),
        };
        let children: Vec<Child> = tree["m_Childs"].items().iter().map(child).collect();
        let size: usize =
            children.iter().flat_map(|child| child.motion.properties.values()).map(|own| own.len() + 1).sum();
        if !self.spend_keys(tree["m_Name"].text(), size + children.len() * usize::from(kind != DIRECT) * children.len())
        {
            return Motion::default();
        }
        let is_shared = matches!(blend, Blend::Direct { is_normalized: true });
        let common: Vec<Parameter> = children
            .iter()
            .filter_map(|child| child.weight.filter(|_| is_shared))
            .chain(axes.into_iter().flatten())
            .collect();
        let mut properties = BTreeMap::<Property, BTreeSet<Parameter>>::new();
        for child in &children {
            for (property, inner) in &child.motion.properties {
                let known = properties.entry(property.clone()).or_insert_with(|| common.iter().copied().collect());
                known.extend(inner.iter().chain(&child.weight));
            }
        }
        Motion { properties, blend, children, ..Motion::default() }
    }

    fn spend_keys(&mut self, name: &str, count: usize) -> bool {
        let spent = self.assets.keys.spend(ALL_ANIMATION, count);
        spent.map_err(|cause| self.report_unreadable("animation", &Problem::Broken(name.into(), cause))).is_ok()
    }

    fn animated_node(&self, path: &str, scope: &Scope) -> Option<NodeId> {
        let mut path = path.to_owned();
        for (from, to) in &scope.rewrites {
            let is_whole = |rest: &&str| from.is_empty() || rest.is_empty() || rest.starts_with('/');
            if let Some(rest) = path.strip_prefix(from.trim_end_matches('/')).filter(is_whole) {
                path = format!("{}/{rest}", to.as_ref()?);
            }
        }
        scope.tops.iter().find_map(|top| self.tree.descendant(*top, &path))
    }

    pub(super) fn clip(&mut self, reference: Reference, scope: &Scope) -> Motion {
        let clip = match self.assets.motion(reference) {
            Ok(clip) => clip,
            Err(problem) => {
                self.report_unreadable("animation", &problem);
                return Motion::default();
            }
        };
        let all = clip.tracks.iter().map(|(.., curve)| curve).chain(clip.others.iter().map(|other| &other.curve));
        if !self.spend_keys(&clip.name, all.map(|curve| curve.times().len()).sum::<usize>() + clip.swaps.len()) {
            return Motion::default();
        }
        let mut bound = Vec::new();
        for (path, property, curve) in &clip.tracks {
            let Some(node) = self.animated_node(path, scope) else { continue };
            // What poses an outfit's bone poses the one that it is merged into.
            let is_pose = matches!(property, NodeProperty::Position | NodeProperty::Rotation | NodeProperty::Scale);
            let node = self.merged.get(&node).copied().filter(|_| is_pose).unwrap_or(node);
            bound.push((Property::Node(node, property.clone()), None, curve.clone()));
        }
        for other in clip.others.iter().filter(|other| other.class != ANIMATOR_CLASS) {
            let Some(node) = self.animated_node(&other.path, scope) else { continue };
            match float_property(node, other.class, &other.attribute) {
                Some((property, channel)) => bound.push((property, channel, other.curve.clone())),
                None => self.not_converted(&format!("change of {} by the menu", other.attribute), node),
            }
        }
        for swap in &clip.swaps {
            let (times, values) =
                swap.keys.iter().map(|(time, material)| (*time, self.material_number(*material))).unzip();
            let found = self.animated_node(&swap.path, scope).zip(Curve::new(Interpolation::Step, times, values).ok());
            bound.extend(found.map(|(node, curve)| (Property::Slot(node, swap.slot), None, curve)));
        }
        let mut motion = Motion { duration: clip.duration, ..Motion::default() };
        bound.retain(|(property, ..)| self.saved(property).is_some());
        let loops = |curve: &Curve| clip.loops && reach(curve) > LEAST_MOVEMENT;
        let looping: Vec<&Curve> = bound.iter().map(|(.., curve)| curve).filter(|curve| loops(curve)).collect();
        if !looping.iter().all(|curve| is_smooth(curve, clip.duration)) {
            self.approximated("a looping clip with sudden changes stands still, unless a dial moves it", &clip.name);
        } else if !looping.is_empty() {
            let clock = self.parameters.named(&format!("{} (loop of {} s)", clip.name, clip.duration));
            self.clocks.insert(clock, clip.duration);
            motion.clock = Some(clock);
        }
        for (property, channel, curve) in bound {
            motion.properties.entry(property.clone()).or_default().extend(motion.clock.filter(|_| loops(&curve)));
            motion.curves.entry(property).or_default().push((channel, curve));
        }
        motion
    }
}

/// How far a curve gets from its start.
fn reach(curve: &Curve) -> f32 {
    curve.times().iter().map(|time| curve.value_at(*time).distance(curve.value_at(0.0))).fold(0.0, f32::max)
}

/// Whether the steps of a dial show the whole of a curve.
fn is_smooth(curve: &Curve, duration: f32) -> bool {
    /// As a share of how far the curve goes.
    const TOLERANCE: f32 = 0.25;
    let step = duration / DIAL_STEPS as f32;
    let error = |time: f32| {
        let [before, after] =
            [(time / step).floor(), (time / step).floor() + 1.0].map(|own| curve.value_at(own * step));
        before.lerp(after, (time / step).fract()).distance(curve.value_at(time))
    };
    let allowed = TOLERANCE * reach(curve);
    let middles = (0..DIAL_STEPS).map(|index| (index as f32 + 0.5) * step);
    step > 0.0 && curve.times().iter().copied().chain(middles).all(|time| error(time) <= allowed)
}

fn float_property(node: NodeId, class: i64, attribute: &str) -> Option<(Property, Option<usize>)> {
    let Some(name) = attribute.strip_prefix("material.") else {
        return Some((Property::enabled(node, class).filter(|_| attribute == "m_Enabled")?, None));
    };
    let (name, channel) = name.split_once('.').unwrap_or((name, "x"));
    let channel =
        ["xr", "yg", "zb", "wa"].iter().position(|letters| channel.len() == 1 && letters.contains(channel))?;
    Some((Property::Material(node, name.into()), Some(channel)))
}
