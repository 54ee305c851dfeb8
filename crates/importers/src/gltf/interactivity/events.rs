//! What sets flows off: clicks, hovering, the start, ticks and the graph's own events.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use resobridge_scene::behaviour::program::{
    Constant, Event, ExpressionId, Function, Gesture, Handler, Kind, StepId, VariableId,
};

use super::draft::NOTHING;
use super::formula::formula;
use super::json::NULL_REFERENCE;
use super::reader::{Reader, UNSUPPORTED, no_output};
use super::visibility::Flag;
use crate::gltf::json::Int;
use crate::gltf::{Result, entry};

const GESTURES: [(&str, Gesture, Flag); 3] = [
    ("event/onSelect", Gesture::Click, Flag::Selectable),
    ("event/onHoverIn", Gesture::Enter, Flag::Hoverable),
    ("event/onHoverOut", Gesture::Leave, Flag::Hoverable),
];
const OTHER_EVENTS: [&str; 3] = ["event/onStart", "event/onTick", "event/receive"];

/// A reference to an event is one of these numbers. The gestures come first, and the graph's own events last.
pub const START: usize = GESTURES.len();
pub const TICK: usize = START + 1;
const FIRST_CUSTOM: usize = TICK + 1;

/// How far an event has been stopped.
const GOES_ON: i32 = 0;
const STOPS_AT_THIS_NODE: i32 = 1;
const STOPS_AT_ONCE: i32 = 2;

const STARTED_AT: &str = "started at";
const POINT: &str = "point of the last click";

impl Reader<'_, '_> {
    /// No flow leads to an event, so an unknown one would otherwise go unnoticed.
    pub(super) fn check_events(&mut self) -> Result<()> {
        let has_flows = |node: &usize| !self.graph.nodes[*node].flows.is_empty();
        let is_known = |name| OTHER_EVENTS.contains(&name) || GESTURES.iter().any(|gesture| gesture.0 == name);
        let is_unknown_event =
            |node: &usize| self.operations[*node].contains("/on") && !is_known(self.operations[*node]);
        let unknown = (0..self.operations.len()).filter(has_flows).find(is_unknown_event);
        unknown.map_or(Ok(()), |node| self.within(node, |_| Err(UNSUPPORTED.into())))
    }

    /// Gives each mesh that events are listened for a handler, and returns those meshes' nodes.
    pub(super) fn add_touch_handlers(&mut self) -> Result<BTreeSet<usize>> {
        let (import, mut touchable) = (self.import, BTreeSet::new());
        for (operation, gesture, flag) in GESTURES {
            let mut listeners = BTreeMap::<usize, Vec<usize>>::new();
            for node in self.nodes_of(operation) {
                if let Ok(Int(target)) = self.graph.nodes[node].index_setting("nodeIndex") {
                    listeners.entry(target).or_default().push(node);
                }
            }
            for (mesh_node, json) in import.document.nodes.iter().enumerate().filter(|_| !listeners.is_empty()) {
                let Some(id) = import.node_ids[mesh_node].filter(|_| json.mesh.is_some()) else { continue };
                let reached = self.bubble_up(mesh_node, &listeners)?;
                if reached.is_empty() {
                    continue;
                }
                touchable.insert(mesh_node);
                let step = self.touch(mesh_node, gesture, flag, &reached)?;
                let has_point = gesture == Gesture::Click && self.may(|uses| uses.read.contains(POINT));
                let point = has_point.then(|| self.point());
                self.draft.program.handlers.push(Handler { event: Event::Touch { node: id, gesture, point }, step });
            }
        }
        Ok(touchable)
    }

    /// The listeners that an event on this node of the scene reaches, node by node.
    fn bubble_up(&mut self, from: usize, listeners: &BTreeMap<usize, Vec<usize>>) -> Result<Vec<Vec<usize>>> {
        let mut reached = Vec::new();
        for here in self.line_of(from)?.iter().filter_map(|node| listeners.get(node)) {
            reached.push(here.clone());
            if here.iter().any(|&node| *self.graph.nodes[node].setting("stopPropagation") == true) {
                break;
            }
        }
        Ok(reached)
    }

    fn touch(&mut self, mesh_node: usize, gesture: Gesture, flag: Flag, listeners: &[Vec<usize>]) -> Result<StepId> {
        let mut steps = Vec::new();
        if self.may(|uses| uses.read.contains(&touched_name(gesture))) {
            let touched = self.touched(gesture);
            steps.push(self.draft.assign_constant(touched, Constant::Int(mesh_node as i32)));
        }
        steps.push(self.dispatch(gesture as usize, listeners)?);
        let (line, step) = (self.line_of(mesh_node)?, self.draft.sequence(steps));
        let is_allowed = self.holds_for_all(flag, &line)?;
        Ok(self.draft.branch(is_allowed, step, NOTHING))
    }

    /// Runs an event's listeners, which are grouped by the node of the scene that they listen to.
    pub(super) fn dispatch(&mut self, event: usize, groups: &[Vec<usize>]) -> Result<StepId> {
        let can_stop = self.has("event/stopPropagation") && groups.iter().flatten().nth(1).is_some();
        let (stop, mut rest) = (can_stop.then(|| self.stop_of(event)), NOTHING);
        for (order, &node) in groups.iter().rev().flat_map(|group| group.iter().enumerate().rev()) {
            let steps = [self.flow(node, "out")?, rest];
            rest = self.draft.sequence(steps);
            if let Some(stop) = stop {
                let ends_here = self.draft.int(if order == 0 { STOPS_AT_THIS_NODE } else { STOPS_AT_ONCE });
                let goes_on = formula!(self.draft, Less({ self.draft.get(stop) }, ends_here));
                rest = self.draft.branch(goes_on, rest, NOTHING);
            }
        }
        let reset = stop.map_or(NOTHING, |stop| self.draft.assign_constant(stop, Constant::Int(GOES_ON)));
        Ok(self.draft.sequence([reset, rest]))
    }

    fn stop_of(&mut self, event: usize) -> VariableId {
        self.draft.variable(&format!("stop of event {event}"), Constant::Int(GOES_ON))
    }

    pub(super) fn stop_propagation(&mut self, node: usize) -> Result<StepId> {
        let [event, is_immediate] = self.inputs(node, [("event", Kind::Int), ("stopImmediate", Kind::Bool)])?;
        let [at_once, at_this_node] = [STOPS_AT_ONCE, STOPS_AT_THIS_NODE].map(|stop| self.draft.int(stop));
        let (asked, mut step) = (formula!(self.draft, Select(is_immediate, at_once, at_this_node)), NOTHING);
        for (is_chosen, event) in self.choices(event, FIRST_CUSTOM + self.graph.events.len())? {
            let stop = self.stop_of(event);
            let furthest = formula!(self.draft, Max({ self.draft.get(stop) }, asked));
            let then = self.draft.assign(stop, furthest);
            step = self.draft.branch(is_chosen, then, step);
        }
        self.then_out(node, step)
    }

    fn touched(&mut self, gesture: Gesture) -> VariableId {
        self.draft.variable(&touched_name(gesture), Constant::Int(NULL_REFERENCE))
    }

    fn point(&mut self) -> VariableId {
        self.draft.variable(POINT, Constant::Float3(Vec3::NAN))
    }

    pub(super) fn add_lifecycle_handlers(&mut self, mut start: StepId, tick: StepId) -> Result<()> {
        if self.uses.read.contains(STARTED_AT) {
            let (started_at, now) = (self.draft.blank(STARTED_AT, Kind::Float), self.draft.time());
            let steps = [self.draft.assign(started_at, now), start];
            start = self.draft.sequence(steps);
        }
        let steps = [self.advance_easings()?, tick];
        let handlers = [(Event::Tick, self.draft.sequence(steps)), (Event::Start, start)];
        let needed = handlers.into_iter().filter(|(_, step)| *step != NOTHING);
        self.draft.program.handlers.extend(needed.map(|(event, step)| Handler { event, step }));
        Ok(())
    }

    pub(super) fn event_output(&mut self, node: usize, socket: &str) -> Result<ExpressionId> {
        let gesture = GESTURES.iter().find(|gesture| gesture.0 == self.operations[node]).map(|gesture| gesture.1);
        match (self.operations[node], gesture, socket) {
            ("event/onStart", _, "event") => Ok(self.draft.int(START as i32)),
            ("event/onTick", _, "event") => Ok(self.draft.int(TICK as i32)),
            (_, Some(gesture), "event") => Ok(self.draft.int(gesture as i32)),
            ("event/receive", _, "event") => {
                let event = self.graph.nodes[node].index_setting("event")?;
                entry(&self.graph.events, event, "event").map(|_| self.draft.int((FIRST_CUSTOM + event.0) as i32))
            }
            ("event/receive", ..) => {
                let value = self.event_value(self.graph.nodes[node].index_setting("event")?, socket)?;
                Ok(self.draft.get(value))
            }
            ("event/onTick", _, "timeSinceLastTick") => Ok(self.draft.call(Function::FrameTime, &[])),
            ("event/onTick", _, "timeSinceStart") => {
                self.uses.read.insert(STARTED_AT.into());
                let started_at = self.draft.blank(STARTED_AT, Kind::Float);
                let moment = self.draft.get(started_at);
                Ok(self.draft.seconds_since(moment))
            }
            (_, Some(_), "controllerIndex") => Ok(self.draft.int(0)),
            (_, Some(gesture), "selectedNode" | "selectedNodeIndex" | "hoveredNode" | "hoverNodeIndex") => {
                self.uses.read.insert(touched_name(gesture));
                let touched = self.touched(gesture);
                Ok(self.draft.get(touched))
            }
            (_, Some(Gesture::Click), "selectionPoint") => {
                self.uses.read.insert(POINT.into());
                let (point, signs) = (self.point(), Constant::Float3(self.import.mirror.vector(Vec3::ONE)));
                Ok(formula!(self.draft, Multiply({ self.draft.get(point) }, { self.draft.constant(signs) })))
            }
            _ => Err(no_output(socket)),
        }
    }

    fn event_value(&mut self, event: Int, socket: &str) -> Result<VariableId> {
        let literal = entry(&self.graph.events, event, "event")?.values.get(socket).ok_or_else(|| no_output(socket))?;
        Ok(self.draft.variable(&format!("event {}: {socket}", event.0), self.graph.constant(literal)?))
    }

    /// The receivers run before the sender goes on. Nothing outside the graph hears of it.
    pub(super) fn send(&mut self, node: usize) -> Result<StepId> {
        let (graph, mut receivers, mut steps) = (self.graph, self.nodes_of("event/receive"), Vec::new());
        let event = graph.nodes[node].index_setting("event")?;
        self.spend(receivers.len())?;
        receivers.retain(|&receiver| graph.nodes[receiver].index_setting("event") == Ok(event));
        for socket in entry(&graph.events, event, "event")?.values.keys().filter(|_| !receivers.is_empty()) {
            let variable = self.event_value(event, socket)?;
            let value = self.input_of(node, socket, self.draft.program.variables[variable.0].initial.kind())?;
            steps.push(self.draft.assign(variable, value));
        }
        steps.push(self.dispatch(FIRST_CUSTOM + event.0, &[receivers])?);
        let step = self.draft.sequence(steps);
        self.then_out(node, step)
    }
}

fn touched_name(gesture: Gesture) -> String {
    format!("node of the last {gesture:?}")
}
