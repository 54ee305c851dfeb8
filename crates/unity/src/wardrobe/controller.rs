//! Reads an AnimatorController's layers.

use std::collections::HashMap;
use std::rc::Rc;

use super::Wardrobe;
use super::machine::{Condition, Destination, Driver, Layer, Machine, State, Transition};
use super::motion::{Library, Motion};
use super::parameters::{Authority, Scope};
use crate::format::{Reference, Value};
use crate::limits::AVATAR_STATES;
use crate::project::Problem;

/// The file IDs of VRChat's behaviours.
const PARAMETER_DRIVER: i64 = -706_344_726;
const SET: i64 = 0;
const COPY: i64 = 3;

/// The objects of one layer, before their transitions are read.
#[derive(Default)]
struct Outline {
    destinations: HashMap<Reference, Destination>,
    /// Each with the machine that it is in.
    machines: Vec<(Value, Option<usize>)>,
    states: Vec<(Value, usize)>,
}

impl Wardrobe<'_> {
    pub(super) fn read_controller(&mut self, reference: Reference, scope: &Scope) {
        let overriding = self.assets.fields(reference, "AnimatorOverrideController").unwrap_or_default();
        let reference = overriding["m_Controller"].reference().unwrap_or(reference);
        let Some(controller) = self.asset("FX controller", reference, "AnimatorController") else { return };
        for entry in controller["m_AnimatorParameters"].items() {
            let field = match entry["m_Type"].int() {
                Some(1) => "m_DefaultFloat",
                Some(3) => "m_DefaultInt",
                _ => "m_DefaultBool",
            };
            if let Some(parameter) = self.parameter(&entry["m_Name"], scope) {
                self.parameters.suggest(parameter, entry[field].float_or(0.0), Authority::Controller);
            }
        }
        let pair = |pair: &Value| pair["m_OriginalClip"].reference().zip(pair["m_OverrideClip"].reference());
        let overrides = overriding["m_Clips"].items().iter().filter_map(pair).collect();
        let mut library = Library { scope, overrides, motions: HashMap::new() };
        for (index, fields) in controller["m_AnimatorLayers"].items().iter().enumerate() {
            if fields["m_SyncedLayerIndex"].int_or(-1) >= 0 {
                self.not_converted("synced layer of a controller", self.root);
                continue;
            }
            let outline = self.outline(fields["m_StateMachine"].reference());
            let size = |layer: &Layer| 1 + layer.states.len() + layer.machines.len();
            let count = self.layers.iter().map(size).sum::<usize>() + outline.states.len() + outline.machines.len();
            if let Err(cause) = AVATAR_STATES.check("the avatar", count) {
                return self
                    .report_unreadable("FX controller", &Problem::Broken(controller["m_Name"].text().into(), cause));
            }
            let layer = Layer {
                name: fields["m_Name"].text().into(),
                // The first layer counts fully, whatever is stored.
                weight: if index == 0 { 1.0 } else { fields["m_DefaultWeight"].float_or(0.0).clamp(0.0, 1.0) },
                is_additive: fields["m_BlendingMode"].flag_or(false),
                ..self.layer(&outline, &mut library)
            };
            self.layers.push(layer);
        }
    }

    /// A layer that always plays this.
    pub(super) fn add_constant_layer(&mut self, motion: Rc<Motion>) {
        let states = vec![State { motion, plays_forwards: true, ..State::default() }];
        let machines = vec![Machine { default: Some(0), ..Machine::default() }];
        self.layers.push(Layer { weight: 1.0, states, machines, ..Layer::default() });
    }

    fn part(&mut self, pointer: &Value, class: &str) -> Option<(Reference, Value)> {
        let reference = pointer.reference()?;
        Some((reference, self.assets.fields(reference, class).ok()?))
    }

    fn outline(&mut self, top: Option<Reference>) -> Outline {
        let (mut outline, mut pending) = (Outline::default(), Vec::from_iter(top.map(|top| (top, None))));
        while let Some((reference, parent)) = pending.pop() {
            let (index, fields) = (outline.machines.len(), self.assets.fields(reference, "AnimatorStateMachine"));
            let Some(fields) = fields.ok().filter(|_| !outline.destinations.contains_key(&reference)) else { continue };
            outline.destinations.insert(reference, Destination::Machine(index));
            for child in fields["m_ChildStates"].items() {
                if let Some((reference, state)) = self.part(&child["m_State"], "AnimatorState") {
                    outline.destinations.insert(reference, Destination::State(outline.states.len()));
                    outline.states.push((state, index));
                }
            }
            let inner =
                fields["m_ChildStateMachines"].items().iter().filter_map(|own| own["m_StateMachine"].reference());
            pending.extend(inner.map(|inner| (inner, Some(index))));
            outline.machines.push((fields, parent));
        }
        outline
    }

    fn layer(&mut self, outline: &Outline, library: &mut Library<'_>) -> Layer {
        let (mut layer, scope) = (Layer::default(), library.scope);
        let leads_to = |pointer: &Value| outline.destinations.get(&pointer.reference()?).copied();
        for (fields, parent) in &outline.machines {
            let default = match leads_to(&fields["m_DefaultState"]) {
                Some(Destination::State(state)) => Some(state),
                _ => None,
            };
            let entries = self.transitions(&fields["m_EntryTransitions"], "AnimatorTransition", outline, scope);
            layer.machines.push(Machine { default, entries, exits: Vec::new(), parent: *parent });
            let from_any = &fields["m_AnyStateTransitions"];
            layer.from_any.extend(self.transitions(from_any, "AnimatorStateTransition", outline, scope));
        }
        for pair in outline.machines.iter().flat_map(|(fields, _)| fields["m_StateMachineTransitions"].items()) {
            if let Some(Destination::Machine(inner)) = leads_to(&pair["first"]) {
                layer.machines[inner].exits = self.transitions(&pair["second"], "AnimatorTransition", outline, scope);
            }
        }
        for (fields, machine) in &outline.states {
            let is_timed = fields["m_TimeParameterActive"].flag_or(false);
            let (motion, speed) =
                (self.motion(fields["m_Motion"].reference(), library, 0), fields["m_Speed"].float_or(1.0));
            self.clocks.extend(motion.clock.filter(|_| speed > 0.0).map(|clock| (clock, motion.duration / speed)));
            layer.states.push(State {
                motion,
                time: self.parameter(&fields["m_TimeParameter"], scope).filter(|_| is_timed),
                plays_forwards: speed > 0.0,
                transitions: self.transitions(&fields["m_Transitions"], "AnimatorStateTransition", outline, scope),
                drivers: self.drivers(&fields["m_StateMachineBehaviours"], scope),
                machine: *machine,
            });
        }
        let of_machines = layer.machines.iter().flat_map(|machine| machine.entries.iter().chain(&machine.exits));
        let transitions =
            layer.states.iter().flat_map(|state| &state.transitions).chain(of_machines).chain(&layer.from_any);
        let tested = transitions.flat_map(|transition| &transition.conditions).map(|condition| condition.parameter);
        layer.reads = tested.collect();
        let ways = layer.machines.iter().map(|machine| 1 + machine.entries.len() + machine.exits.len()).sum::<usize>();
        layer.cost =
            ways + layer.from_any.len() + layer.states.iter().map(|own| own.transitions.len()).max().unwrap_or(0);
        layer
    }

    fn transitions(&mut self, list: &Value, class: &str, outline: &Outline, scope: &Scope) -> Vec<Transition> {
        let mut all: Vec<Value> = list.items().iter().filter_map(|own| Some(self.part(own, class)?.1)).collect();
        let has_solo = all.iter().any(|own| own["m_Solo"].flag_or(false));
        all.retain(|own| !own["m_Mute"].flag_or(false) && own["m_Solo"].flag_or(false) == has_solo);
        let transition = |fields: &Value| {
            let condition = |own: &Value| {
                let (mode, threshold) = (own["m_ConditionMode"].int_or(0), own["m_EventTreshold"].float_or(0.0));
                Some(Condition { parameter: self.parameter(&own["m_ConditionEvent"], scope)?, mode, threshold })
            };
            let conditions: Vec<Condition> =
                fields["m_Conditions"].items().iter().map(condition).collect::<Option<_>>()?;
            let to = match fields["m_DstState"].or(&fields["m_DstStateMachine"]).reference() {
                Some(reference) => *outline.destinations.get(&reference)?,
                None => fields["m_IsExit"].flag_or(false).then_some(Destination::Exit)?,
            };
            let skips_itself = !fields["m_CanTransitionToSelf"].flag_or(true);
            let can_fire = !conditions.is_empty() || fields["m_HasExitTime"].flag_or(true);
            can_fire.then_some(Transition { conditions, to, skips_itself })
        };
        all.iter().filter_map(transition).collect()
    }

    fn drivers(&mut self, behaviours: &Value, scope: &Scope) -> Vec<Driver> {
        let mut drivers = Vec::new();
        for pointer in behaviours.items() {
            let Some((_, fields)) = self.part(pointer, "MonoBehaviour") else { continue };
            if fields.get("goalWeight").is_some() {
                self.not_converted("change of a layer's weight by a state", self.root);
            }
            let is_driver = fields["m_Script"].reference().is_some_and(|script| script.id == PARAMETER_DRIVER);
            for entry in fields["parameters"].items().iter().filter(|_| is_driver) {
                let Some(target) = self.parameter(&entry["name"], scope) else { continue };
                let [from, to, low, high] =
                    ["sourceMin", "sourceMax", "destMin", "destMax"].map(|name| entry[name].float_or(0.0));
                let is_mapped = entry["convertRange"].flag_or(false) && from != to;
                let factor = if is_mapped { (high - low) / (to - from) } else { 1.0 };
                match entry["type"].int_or(SET) {
                    SET => drivers.push(Driver { target, source: None, factor, offset: entry["value"].float_or(0.0) }),
                    COPY => {
                        let (source, offset) = (
                            self.parameter(&entry["source"], scope),
                            if is_mapped { low - from * factor } else { 0.0 },
                        );
                        drivers.push(Driver { target, source, factor, offset });
                    }
                    _ => self.not_converted("parameter driver that adds or draws at random", self.root),
                }
            }
        }
        drivers
    }
}
