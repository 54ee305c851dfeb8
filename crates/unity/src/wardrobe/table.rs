//! Works out what each property is for each position of the menu.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use glam::{FloatExt, Vec4};
use resobridge_scene::animation::NodeProperty;

use super::menu::Kind;
use super::parameters::{GESTURES, IS_LOCAL, Parameter};
use super::property::{Property, switch};
use super::{Rule, Wardrobe};
use crate::limits::{MENU_COMBINATIONS, MENU_STEPS};

/// A dial is looked at in this many steps, which are those that its menu items take.
pub(super) const DIAL_STEPS: usize = 20;
/// Drivers may move other layers on, but not without end.
const MOST_ROUNDS: usize = 8;
/// Toggles that switch toggles are followed this far.
const MOST_DEPTH: usize = 32;
/// Weighing a blend tree's children counts as this many steps.
const TREE_STEPS: usize = 16;

/// A parameter that the menu sets, or a clock.
pub(super) struct Input {
    /// In rising order.
    pub values: Vec<f32>,
    pub is_dial: bool,
}

/// The parameters, and each layer's state.
#[derive(Clone)]
struct Situation {
    parameters: Vec<f32>,
    states: Vec<Option<usize>>,
}

pub(super) struct Table {
    /// The last varies fastest. Dials come last.
    pub inputs: Vec<Parameter>,
    pub values: Vec<Vec4>,
    pub at_rest: Vec4,
    /// Further inputs stay at their defaults, though they may matter.
    pub left_out: Vec<Parameter>,
}

#[derive(Default)]
struct Influences {
    properties: BTreeSet<Property>,
    parameters: BTreeSet<Parameter>,
    layers: BTreeSet<usize>,
}

pub(super) struct Evaluator<'w> {
    wardrobe: &'w Wardrobe<'w>,
    pub inputs: BTreeMap<Parameter, Input>,
    /// The layers that never come to rest.
    pub restless: BTreeSet<usize>,
    rest: Situation,
    layers_with: BTreeMap<&'w Property, BTreeSet<usize>>,
    writers: BTreeMap<Parameter, BTreeSet<usize>>,
    /// What drivers copy into each parameter.
    sources: BTreeMap<Parameter, BTreeSet<Parameter>>,
    /// The weight of each gesture, with that gesture.
    weights: BTreeMap<Parameter, Parameter>,
    steps: Cell<u64>,
}

impl<'w> Evaluator<'w> {
    pub fn new(wardrobe: &'w Wardrobe<'w>) -> Self {
        let find = |name| wardrobe.parameters.find(name);
        let weights = GESTURES.iter().filter_map(|(gesture, weight)| find(weight).zip(find(gesture))).collect();
        let rest = Situation { parameters: wardrobe.parameters.defaults(), states: vec![None; wardrobe.layers.len()] };
        let (inputs, restless, layers_with, writers, sources, steps) = Default::default();
        let mut own = Self { wardrobe, inputs, restless, rest, layers_with, writers, sources, weights, steps };
        for (index, layer) in wardrobe.layers.iter().enumerate() {
            for state in &layer.states {
                for property in state.motion.properties.keys().filter(|_| layer.weight > 0.0) {
                    own.layers_with.entry(property).or_default().insert(index);
                }
                for driver in &state.drivers {
                    own.writers.entry(driver.target).or_default().insert(index);
                    own.sources.entry(driver.target).or_default().extend(driver.source);
                }
            }
        }
        let mut rest = own.rest.clone();
        // A layer's first state often clears the toggles, but VRChat gives them their values after that.
        let chosen: BTreeSet<Parameter> = wardrobe.controls.iter().map(|control| control.parameter).collect();
        own.restless = own.run(&mut rest, &own.all_layers(), &mut |target, _| !chosen.contains(&target));
        own.rest = rest;
        own.inputs = own.gather_inputs();
        own
    }

    fn all_layers(&self) -> BTreeSet<usize> {
        (0..self.wardrobe.layers.len()).collect()
    }

    /// Returns whether there is time left.
    fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_add(steps as u64));
        !self.is_exhausted()
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps.get() > MENU_STEPS.most()
    }

    pub fn default_of(&self, parameter: Parameter) -> f32 {
        self.rest.parameters[parameter]
    }

    pub fn properties(&self) -> BTreeSet<Property> {
        let changed =
            self.layers_with.keys().copied().chain(self.wardrobe.rules.keys()).chain(self.wardrobe.followers.keys());
        changed.cloned().chain(self.wardrobe.former_parents.keys().copied().map(Property::active)).collect()
    }

    fn gather_inputs(&self) -> BTreeMap<Parameter, Input> {
        let (mut values, mut dials) = (BTreeMap::<Parameter, Vec<f32>>::new(), BTreeMap::new());
        for control in &self.wardrobe.controls {
            let own = values.entry(control.parameter).or_insert_with(|| vec![0.0, self.default_of(control.parameter)]);
            match control.kind {
                Kind::Toggle(value) | Kind::Button(value) => own.push(value),
                Kind::Dial(least) => _ = dials.insert(control.parameter, least),
            }
        }
        for &clock in self.wardrobe.clocks.keys() {
            values.insert(clock, Vec::new());
            dials.insert(clock, 0.0);
        }
        for driver in self.wardrobe.layers.iter().flat_map(|layer| &layer.states).flat_map(|state| &state.drivers) {
            values
                .get_mut(&driver.target)
                .filter(|_| driver.source.is_none())
                .into_iter()
                .for_each(|own| own.push(driver.offset));
        }
        let input = |(parameter, mut values): (Parameter, Vec<f32>)| {
            if let Some(least) = dials.get(&parameter) {
                values = (0..=DIAL_STEPS).map(|step| least.lerp(1.0, step as f32 / DIAL_STEPS as f32)).collect();
            }
            values.sort_by(f32::total_cmp);
            values.dedup();
            (parameter, Input { values, is_dial: dials.contains_key(&parameter) })
        };
        values.into_iter().map(input).collect()
    }

    /// Lets `layers` come to rest, and returns those that do not. `may_write` is asked about each driver's write.
    fn run(
        &self,
        now: &mut Situation,
        layers: &BTreeSet<usize>,
        may_write: &mut dyn FnMut(Parameter, f32) -> bool,
    ) -> BTreeSet<usize> {
        self.weights
            .iter()
            .for_each(|(weight, gesture)| now.parameters[*weight] = f32::from(now.parameters[*gesture] != 0.0));
        let mut restless = BTreeSet::new();
        for _ in 0..MOST_ROUNDS {
            let mut has_written = false;
            for &index in layers {
                let (layer, mut entered) = (&self.wardrobe.layers[index], 1);
                if restless.contains(&index) || self.is_exhausted() {
                    continue;
                }
                let rests = layer.settle(&mut now.states[index], &mut now.parameters, |state, parameters| {
                    entered += 1 + state.drivers.len();
                    for driver in &state.drivers {
                        let value = driver.value(parameters);
                        if value.is_finite() && may_write(driver.target, value) {
                            has_written |= std::mem::replace(&mut parameters[driver.target], value) != value;
                        }
                    }
                });
                restless.extend((!rests).then_some(index));
                self.spend(entered * layer.cost);
            }
            if !has_written {
                break;
            }
        }
        restless
    }

    /// What drivers give inputs when the wearer changes `parameter` from one value to another.
    pub fn driven_by(&self, parameter: Parameter, [from, to]: [f32; 2]) -> BTreeMap<Parameter, f32> {
        let (mut now, layers, mut written) = (self.rest.clone(), self.all_layers(), BTreeMap::new());
        if self.writers.is_empty() {
            return written;
        }
        self.wardrobe.parameters.find(IS_LOCAL).into_iter().for_each(|local| now.parameters[local] = 1.0);
        now.parameters[parameter] = from;
        self.run(&mut now, &layers, &mut |target, _| target != parameter);
        now.parameters[parameter] = to;
        self.run(&mut now, &layers, &mut |target, value| {
            written.extend(self.inputs.contains_key(&target).then_some((target, value)));
            true
        });
        written
    }

    fn influences(&self, property: &Property) -> Influences {
        let (wardrobe, mut found) = (self.wardrobe, Influences::default());
        let (mut properties, mut parameters, mut layers) = (vec![property.clone()], Vec::new(), Vec::new());
        if let Property::Node(node, NodeProperty::Active) = property {
            properties
                .extend(wardrobe.former_parents.get(node).into_iter().flatten().map(|own| Property::active(*own)));
        }
        while let Some(property) = properties.pop() {
            if found.properties.contains(&property) {
                continue;
            }
            for &index in self.layers_with.get(&property).into_iter().flatten() {
                layers.push(index);
                self.spend(wardrobe.layers[index].states.len());
                for state in &wardrobe.layers[index].states {
                    let weighing = state.motion.properties.get(&property);
                    let matters = |own: &&Parameter| state.time.is_none() || !wardrobe.clocks.contains_key(own);
                    parameters
                        .extend(weighing.into_iter().flat_map(|own| own.iter().filter(matters).chain(&state.time)));
                }
            }
            for rule in wardrobe.rules.get(&property).into_iter().flatten() {
                parameters.extend(rule.when.map(|(parameter, _)| parameter).into_iter().chain(rule.by));
                properties
                    .extend(rule.owner.into_iter().flat_map(|owner| wardrobe.lineage(owner)).map(Property::active));
            }
            properties.extend(wardrobe.followers.get(&property).map(|(leader, _)| leader.clone()));
            found.properties.insert(property);
        }
        while !layers.is_empty() || !parameters.is_empty() {
            let new_layers = layers.drain(..).filter(|index| found.layers.insert(*index));
            parameters.extend(new_layers.flat_map(|index| &wardrobe.layers[index].reads));
            self.spend(parameters.len());
            for parameter in std::mem::take(&mut parameters) {
                if found.parameters.insert(parameter) && !self.inputs.contains_key(&parameter) {
                    layers.extend(self.writers.get(&parameter).into_iter().flatten());
                    parameters.extend(
                        self.weights
                            .get(&parameter)
                            .into_iter()
                            .chain(self.sources.get(&parameter).into_iter().flatten()),
                    );
                }
            }
        }
        found
    }

    pub fn table(&self, property: &Property) -> Table {
        let influences = self.influences(property);
        let value_with = |settings: &mut dyn Iterator<Item = (Parameter, f32)>| {
            let mut now = self.rest.clone();
            self.spend(1 + (now.parameters.len() + now.states.len()) / 64);
            settings.for_each(|(parameter, value)| now.parameters[parameter] = value);
            self.run(&mut now, &influences.layers, &mut |target, _| !self.inputs.contains_key(&target));
            self.shown_value(property, &now)
        };
        let at_rest = self.shown_value(property, &self.rest);
        let mut inputs: Vec<Parameter> =
            influences.parameters.iter().copied().filter(|own| self.inputs.contains_key(own)).collect();
        let size = |own: &Parameter| self.inputs[own].values.len();
        let (mut count, mut left_out) = (1_usize, Vec::new());
        if inputs.iter().map(size).fold(1, usize::saturating_mul) as u64 > MENU_COMBINATIONS.most() {
            let changes = |own: Parameter, value: f32| value_with(&mut [(own, value)].into_iter()) != at_rest;
            inputs.sort_by_cached_key(|own| !self.inputs[own].values.iter().any(|value| changes(*own, *value)));
        }
        inputs.retain(|own| {
            let fits = (count * size(own)) as u64 <= MENU_COMBINATIONS.most();
            if fits {
                count *= size(own)
            } else {
                left_out.push(*own)
            }
            fits
        });
        inputs.sort_by_key(|own| (self.inputs[own].is_dial, self.wardrobe.clocks.contains_key(own), *own));
        let value = |mut number: usize| {
            value_with(&mut inputs.iter().rev().map(|own| {
                let digit = number % size(own);
                number /= size(own);
                (*own, self.inputs[own].values[digit])
            }))
        };
        Table { values: (0..count).map(value).collect(), inputs, at_rest, left_out }
    }

    fn shown_value(&self, property: &Property, now: &Situation) -> Vec4 {
        let former = match property {
            Property::Node(node, NodeProperty::Active) => self.wardrobe.former_parents.get(node),
            _ => None,
        };
        let mut asked = Vec::new();
        let is_hidden =
            former.into_iter().flatten().any(|own| self.value(&Property::active(*own), now, &mut asked).x == 0.0);
        if is_hidden { switch(false) } else { self.value(property, now, &mut asked) }
    }

    /// `asked` has the properties that wait for this one. One that waits for itself finds what the layers give.
    fn value(&self, property: &Property, now: &Situation, asked: &mut Vec<Property>) -> Vec4 {
        let mut value = self.wardrobe.saved(property).unwrap_or(switch(true));
        for &index in self.layers_with.get(property).into_iter().flatten() {
            value = self.layered(property, index, now, value);
        }
        if self.spend(1) && !asked.contains(property) && asked.len() < MOST_DEPTH {
            asked.push(property.clone());
            if let Some((leader, keys)) = self.wardrobe.followers.get(property) {
                value = Vec4::X * remapped(self.value(leader, now, asked).x, keys);
            }
            for rule in self.wardrobe.rules.get(property).into_iter().flatten() {
                value = mixed(property, value, rule.value, self.strength(rule, now, asked));
            }
            asked.pop();
        }
        match property {
            _ if property.is_switch() => switch(value.x > 0.5),
            Property::Node(_, NodeProperty::Rotation) => value.normalize_or(Vec4::W),
            _ => value,
        }
    }

    fn strength(&self, rule: &Rule, now: &Situation, asked: &mut Vec<Property>) -> f32 {
        let mut above = rule.owner.into_iter().flat_map(|owner| self.wardrobe.lineage(owner));
        let holds = self.spend(1)
            && rule.when.is_none_or(|(parameter, value)| (now.parameters[parameter] - value).abs() < 0.005)
            && above.all(|node| self.value(&Property::active(node), now, asked).x != 0.0);
        f32::from(holds != rule.is_inverted) * rule.by.map_or(1.0, |by| now.parameters[by].clamp(0.0, 1.0))
    }

    fn layered(&self, property: &Property, index: usize, now: &Situation, below: Vec4) -> Vec4 {
        let layer = &self.wardrobe.layers[index];
        let Some(state) = now.states[index].map(|state| &layer.states[state]) else { return below };
        let share =
            state.time.map(|time| now.parameters[time].clamp(0.0, 1.0)).or((!state.plays_forwards).then_some(0.0));
        let (mut sum, mut total, mut heaviest) = (Vec4::ZERO, Vec4::ZERO, (0.0, below));
        state.motion.sample(property, &now.parameters, (share, 1.0), &mut |weight, value| {
            // Each channel is a curve of its own, which a clip may lack.
            sum += Vec4::select(value.is_nan_mask(), Vec4::ZERO, value * weight);
            total += Vec4::select(value.is_nan_mask(), Vec4::ZERO, Vec4::splat(weight));
            heaviest = if weight > 0.0 && weight >= heaviest.0 { (weight, value) } else { heaviest };
            self.spend(if weight == 0.0 { TREE_STEPS } else { 1 })
        });
        let own = match property {
            Property::Slot(..) => heaviest.1,
            _ if layer.is_additive && property.can_blend() => below + sum,
            _ => sum + below * (1.0 - total).max(Vec4::ZERO),
        };
        mixed(property, below, own, layer.weight)
    }
}

fn mixed(property: &Property, below: Vec4, own: Vec4, share: f32) -> Vec4 {
    let own = Vec4::select(own.is_finite_mask(), own, below);
    match share {
        1.0 => own,
        _ if property.can_blend() => below.lerp(own, share),
        0.5.. => own,
        _ => below,
    }
}

/// Along straight lines between the keys.
fn remapped(value: f32, keys: &[[f32; 2]]) -> f32 {
    let mut stretches = keys.array_windows().filter(|[from, to]| from[0] < to[0]);
    let stretch = stretches.clone().find(|[_, to]| value <= to[0]).or(stretches.next_back());
    stretch.map_or(value, |[from, to]| value.remap(from[0], to[0], from[1], to[1]))
}
