//! Applies the defaults to the scene, and turns the tables into states, menu items and reactions.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use glam::Vec4;
use resobridge_scene::animation::{Animation, Clip, Curve, Interpolation, Track};
use resobridge_scene::behaviour::{
    Action, Change, Condition, MenuItem, Reaction, State, StateKind, StateRef, StateValue, Test, Write,
};
use resobridge_scene::{Diagnostic, Impact, NodeId};

use super::Wardrobe;
use super::changes::Looks;
use super::menu::{Control, Kind, Label};
use super::parameters::Parameter;
use super::property::Property;
use super::table::{DIAL_STEPS, Evaluator, Input, Table};
use crate::limits::{MENU_COMBINATIONS, MENU_STEPS};

/// Which of each input's values, from the first to the last.
type Positions = Vec<(Parameter, usize, usize)>;

enum Outcome {
    Value(Vec4),
    /// Its values at each step of a dial.
    Course(Parameter, Vec<Vec4>),
}

/// An input as a state.
struct Held {
    name: String,
    input: Input,
    default: f32,
    cycle_seconds: Option<f32>,
}

struct Plan {
    root: NodeId,
    states: BTreeMap<Parameter, Held>,
    /// For each control, what drivers write when it is switched on, and when it is switched off.
    driven: Vec<[BTreeMap<Parameter, f32>; 2]>,
    tables: BTreeMap<Property, Table>,
}

impl Held {
    fn is_switch(&self) -> bool {
        self.input.values.len() == 2
    }

    fn range(&self) -> RangeInclusive<f32> {
        self.input.values[0]..=self.input.values[self.input.values.len() - 1]
    }

    fn value(&self, number: f32) -> StateValue {
        let nearest =
            self.input.values.iter().min_by(|one, other| (*one - number).abs().total_cmp(&(*other - number).abs()));
        match nearest.copied().unwrap_or(0.0) {
            _ if self.input.is_dial => number.clamp(*self.range().start(), *self.range().end()).into(),
            nearest if self.is_switch() => (nearest != 0.0).into(),
            nearest => StateValue::Option(nearest.to_string()),
        }
    }

    fn state(&self) -> State {
        match self.value(self.default) {
            StateValue::Number(value) => {
                let mut state = State::number(&self.name, value, self.range());
                state.cycle_seconds = self.cycle_seconds;
                state
            }
            StateValue::Bool(is_on) => State::switch(&self.name, is_on),
            StateValue::Option(name) => {
                let options: Vec<String> = self.input.values.iter().map(f32::to_string).collect();
                let chosen = options.iter().position(|own| *own == name).unwrap_or(0);
                State::new(&self.name, StateKind::Choice { options, chosen })
            }
        }
    }

    fn tests(&self, first: usize, last: usize) -> Vec<Test> {
        let values = &self.input.values;
        if !self.input.is_dial {
            return vec![Test::Is(self.value(values[first]))];
        }
        let from = first.checked_sub(1).map(|before| Test::AtLeast(values[before].midpoint(values[first])));
        from.into_iter().chain(values.get(last + 1).map(|after| Test::Below(values[last].midpoint(*after)))).collect()
    }
}

impl Plan {
    fn state(&self, parameter: Parameter) -> StateRef {
        StateRef::named(self.root, &self.states[&parameter].name)
    }

    fn conditions(&self, positions: &Positions) -> Vec<Condition> {
        let of = |&(parameter, first, last): &(Parameter, usize, usize)| {
            self.states[&parameter]
                .tests(first, last)
                .into_iter()
                .map(move |test| Condition::new(self.state(parameter), test))
        };
        positions.iter().flat_map(of).collect()
    }

    /// Splits a table by one input after another, until what is left of it is one value or one dial's course.
    fn split(
        &self,
        (inputs, values): (&[Parameter], &[Vec4]),
        can_blend: bool,
        at: &Positions,
        found: &mut Vec<(Positions, Outcome)>,
    ) {
        let Some((&first, rest)) = inputs.split_first().filter(|_| values.iter().any(|value| *value != values[0]))
        else {
            return found.push((at.clone(), Outcome::Value(values[0])));
        };
        let input = &self.states[&first].input;
        let parts: Vec<&[Vec4]> = values.chunks(values.len() / input.values.len()).collect();
        if parts.iter().all(|part| *part == parts[0]) {
            return self.split((rest, parts[0]), can_blend, at, found);
        }
        if input.is_dial && can_blend && parts.iter().all(|part| part.iter().all(|value| *value == part[0])) {
            return found.push((at.clone(), Outcome::Course(first, parts.iter().map(|part| part[0]).collect())));
        }
        let mut start = 0;
        for run in parts.chunk_by(|one, next| input.is_dial && one == next) {
            self.split((rest, run[0]), can_blend, &[at, &[(first, start, start + run.len() - 1)][..]].concat(), found);
            start += run.len();
        }
    }

    /// Whether anything differs between the control's value and 0.
    fn shows(&self, control: &Control) -> bool {
        let values = &self.states[&control.parameter].input.values;
        let [off, on] =
            [Kind::Toggle(0.0), control.kind].map(|own| values.iter().position(|value| Kind::Toggle(*value) == own));
        self.tables.values().any(|table| {
            let place = table.inputs.iter().position(|own| *own == control.parameter);
            let Some(((place, off), on)) = place.zip(off).zip(on) else { return false };
            let stride: usize =
                table.inputs[place + 1..].iter().map(|own| self.states[own].input.values.len()).product();
            table
                .values
                .chunks(stride * values.len())
                .any(|all| all[on * stride..][..stride] != all[off * stride..][..stride])
        })
    }

    /// What a press does beside setting the control's own parameter.
    fn side_effects(&self, index: usize, control: &Control, used: &BTreeSet<Parameter>) -> Vec<Action> {
        let [on, off] = &self.driven[index];
        let writes = on.iter().map(|(parameter, value)| (*parameter, *value)).chain(control.also.iter().copied());
        let action = |(parameter, value): (Parameter, f32)| {
            let (held, other) = (&self.states[&parameter], off.get(&parameter).filter(|other| **other != value));
            let write = match other.filter(|_| matches!(control.kind, Kind::Toggle(_))) {
                Some(other) => Write::Alternate(held.value(value), held.value(*other)),
                None => Write::Set(held.value(value)),
            };
            Action::new(self.state(parameter), write)
        };
        writes
            .filter(|(parameter, _)| used.contains(parameter) && *parameter != control.parameter)
            .map(action)
            .collect()
    }

    /// Each with the label that it has below the control's, if it is not the control itself.
    fn presses(&self, control: &Control) -> Vec<(Option<String>, Write)> {
        let held = &self.states[&control.parameter];
        let write = match control.kind {
            Kind::Toggle(0.0) | Kind::Button(0.0) => Write::Set(held.value(0.0)),
            Kind::Toggle(_) | Kind::Button(_) if held.is_switch() => Write::Next,
            Kind::Toggle(value) | Kind::Button(value) => Write::Alternate(held.value(value), held.value(0.0)),
            Kind::Dial(least) => {
                let (span, step) = (1.0 - least, (1.0 - least) / DIAL_STEPS as f32);
                let marks = [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| least + share * span);
                let marks = marks.map(|mark| (format!("{}%", mark * 100.0), Write::Set(held.value(mark))));
                let nudges = [("Less".into(), Write::Add(-step)), ("More".into(), Write::Add(step))];
                return marks.into_iter().chain(nudges).map(|(label, write)| (Some(label), write)).collect();
            }
        };
        vec![(None, write)]
    }
}

fn menu_item(path: &[Label], actions: Vec<Action>) -> Option<MenuItem> {
    let (own, submenus) = path.split_last()?;
    let mut item = MenuItem::new(&own.text, actions);
    item.icon.clone_from(&own.icon);
    (item.submenus, item.submenu_icons) = submenus.iter().map(|label| (label.text.clone(), label.icon.clone())).unzip();
    Some(item)
}

impl Wardrobe<'_> {
    pub(super) fn declare(mut self) {
        let plan = self.plan();
        let looks = Looks::new(&mut self, &plan.tables);
        // Swaps come first, so that their materials exist for changes of colour, and deletions last, so that they win.
        let mut changes = BTreeMap::<(u8, Positions), Vec<Change>>::new();
        let mut courses = BTreeMap::<(Positions, Parameter), Vec<Track>>::new();
        let mut used = BTreeSet::new();
        for (property, table) in &plan.tables {
            let mut outcomes = Vec::new();
            plan.split((&table.inputs, &table.values), property.can_blend(), &Vec::new(), &mut outcomes);
            let (rank, usual) = match property {
                Property::Slot(..) => (0, table.at_rest),
                Property::Deleted(..) => (2, Vec4::ZERO),
                _ => (1, table.at_rest),
            };
            for (positions, outcome) in outcomes {
                used.extend(positions.iter().map(|(parameter, ..)| *parameter));
                match outcome {
                    Outcome::Value(value) if value == usual || positions.is_empty() => {}
                    Outcome::Value(value) => {
                        changes.entry((rank, positions)).or_default().extend(looks.changes(property, value))
                    }
                    Outcome::Course(dial, values) => {
                        used.insert(dial);
                        courses.entry((positions, dial)).or_default().extend(tracks(&looks, property, &values));
                    }
                }
            }
        }
        self.add_menu_items(&plan, &used);
        let (root, mut clips) = (&mut self.tree.scene[self.root], Vec::new());
        used.iter().for_each(|parameter| root.add(plan.states[parameter].state()));
        for ((_, positions), changes) in changes {
            let mut reaction = Reaction::default();
            (reaction.when, reaction.changes) = (plan.conditions(&positions), changes);
            root.add(reaction);
        }
        for ((positions, dial), tracks) in courses {
            let name = format!("{} {}", plan.states[&dial].name, clips.len() + 1);
            let mut reaction = Reaction::by(plan.state(dial), [Change::Clip { node: self.root, name: name.clone() }]);
            reaction.when = plan.conditions(&positions);
            root.add(reaction);
            clips.push(Clip::new(name, tracks));
        }
        if !clips.is_empty() {
            root.add(Animation::new(clips));
        }
    }

    fn plan(&mut self) -> Plan {
        let (evaluator, mut tables) = (Evaluator::new(self), BTreeMap::new());
        let driven = |control: &Control| match control.kind {
            Kind::Toggle(value) | Kind::Button(value) => {
                let other = if value == 0.0 { 1.0 } else { 0.0 };
                [[other, value], [value, other]].map(|change| evaluator.driven_by(control.parameter, change))
            }
            Kind::Dial(_) => Default::default(),
        };
        let driven = self.controls.iter().map(driven).collect();
        for property in evaluator.properties().into_iter().take_while(|_| !evaluator.is_exhausted()) {
            let table = evaluator.table(&property);
            tables.extend((!evaluator.is_exhausted()).then_some((property, table)));
        }
        let mut findings = Vec::new();
        let left_out: BTreeSet<Parameter> = tables.values().flat_map(|table| &table.left_out).copied().collect();
        for control in self.controls.iter().filter(|control| left_out.contains(&control.parameter)) {
            let message =
                format!("a control may not do all that it did, as {}", MENU_COMBINATIONS.refusal("one property"));
            findings.push((message, control.name()));
        }
        for &clock in left_out.iter().filter(|own| self.clocks.contains_key(own)) {
            let message = format!("a loop may stand still, as {}", MENU_COMBINATIONS.refusal("one property"));
            findings.push((message, self.parameters.name(clock).into()));
        }
        let is_seen =
            |index: &&usize| self.layers[**index].states.iter().any(|state| !state.motion.properties.is_empty());
        for index in evaluator.restless.iter().filter(is_seen) {
            findings.push(("a layer that runs on a timer stands still".into(), self.layers[*index].name.clone()));
        }
        if evaluator.is_exhausted() {
            let message = format!("some of the menu is left out, as {}", MENU_STEPS.refusal("working it out"));
            findings.push((message, self.tree.scene.path(self.root)));
        }
        let defaults: Vec<f32> = evaluator.inputs.keys().map(|parameter| evaluator.default_of(*parameter)).collect();
        let held = |((parameter, input), default): ((Parameter, Input), f32)| {
            let (name, cycle_seconds) = (self.parameters.name(parameter).into(), self.clocks.get(&parameter).copied());
            (parameter, Held { name, input, default, cycle_seconds })
        };
        let states = evaluator.inputs.into_iter().zip(defaults).map(held).collect();
        findings.iter().for_each(|(message, object)| self.approximated(message, object));
        Plan { root: self.root, states, driven, tables }
    }

    fn add_menu_items(&mut self, plan: &Plan, used: &BTreeSet<Parameter>) {
        for (index, control) in std::mem::take(&mut self.controls).iter().enumerate() {
            let side_effects = plan.side_effects(index, control, used);
            let is_used = used.contains(&control.parameter) && (!control.is_gesture || plan.shows(control));
            if !is_used && side_effects.is_empty() {
                let message =
                    "these controls are left out, as they only act through contacts, timers, or what is not converted";
                let finding = Diagnostic::warning("unity-menu-idle", message).impact(Impact::Behaviour);
                if !control.is_gesture {
                    self.assets.report.add(finding, &self.tree.scene.path(self.root), Some(control.name()));
                }
                continue;
            }
            let is_preset = matches!(control.kind, Kind::Button(_)) && !side_effects.is_empty();
            if matches!(control.kind, Kind::Button(_)) && !is_preset {
                self.approximated("a button that is held in VRChat is a toggle", &control.name());
            }
            for (label, write) in plan.presses(control) {
                let own = (is_used && !is_preset).then(|| Action::new(plan.state(control.parameter), write));
                let path: Vec<Label> = control.path.iter().cloned().chain(label.as_deref().map(Label::plain)).collect();
                let item = menu_item(&path, own.into_iter().chain(side_effects.iter().cloned()).collect());
                item.into_iter().for_each(|item| self.tree.scene[self.root].add(item));
            }
        }
    }
}

fn tracks(looks: &Looks, property: &Property, values: &[Vec4]) -> Vec<Track> {
    let steps: Vec<Vec<Change>> = values.iter().map(|value| looks.changes(property, *value)).collect();
    let times: Vec<f32> = (0..values.len()).map(|step| step as f32 / DIAL_STEPS as f32).collect();
    let key = |change: &Change| if let Change::Value(_, value) = change { *value } else { Vec4::ZERO };
    let track = |(index, change): (usize, &Change)| {
        let Change::Value(target, _) = change else { return None };
        let keys = steps.iter().map(|step| key(&step[index])).collect();
        Some(Track::new(target.clone(), Curve::new(Interpolation::Linear, times.clone(), keys).ok()?))
    };
    steps[0].iter().enumerate().filter_map(track).collect()
}
