//! Recognises the events of an Udon graph.

use std::collections::{BTreeMap, HashMap};

use super::{Event, INTERACT, Step};
use crate::format::Value;

/// Flows can loop, so an event is followed for this many nodes at most.
const MOST_STEPS: usize = 256;
const MOST_NODES: usize = 2000;
const ACTIVITY: [&str; 2] = ["get_activeSelf", "get_activeInHierarchy"];

struct Graph<'a> {
    by_uid: HashMap<&'a str, &'a Value>,
    starts: BTreeMap<String, &'a Value>,
}

/// A branch on whether an object is active, whose arms begin by making it the other way.
enum Branch<'a> {
    /// Both do that, and no more.
    Flip(Step),
    /// There is one arm, which is taken as if it always ran.
    Guard(&'a Value),
}

pub(super) fn events(nodes: &[Value]) -> BTreeMap<String, Event> {
    if nodes.len() > MOST_NODES {
        return BTreeMap::new();
    }
    let by_uid = nodes.iter().map(|node| (node["uid"].text(), node)).collect();
    let starts = nodes.iter().filter_map(|node| {
        let name = match node["fullName"].text().strip_prefix("Event_")? {
            "Interact" => INTERACT.to_owned(),
            "Custom" => constant(node, 0).to_owned(),
            other => format!("_{other}"),
        };
        Some((name, node))
    });
    let graph = Graph { by_uid, starts: starts.collect() };
    graph.starts.iter().map(|(name, start)| (name.clone(), graph.follow(start))).collect()
}

/// What was typed into an input, without the name of its type.
fn constant(node: &Value, input: usize) -> &str {
    let text = node["nodeValues"].items().get(input).map_or("", |value| value["stringValue"].text());
    text.split_once('|').map_or(text, |(_, value)| value)
}

/// `SetActive` for `UnityEngineGameObject.__SetActive__SystemBoolean__SystemVoid`.
fn operation(node: &Value) -> &str {
    let name = node["fullName"].text();
    name.split("__").nth(1).unwrap_or(name)
}

impl<'a> Graph<'a> {
    fn follow(&self, start: &'a Value) -> Event {
        let (mut event, mut pending) = (Event { steps: Vec::new(), is_whole: true }, vec![(start, false)]);
        for _ in 0..MOST_STEPS {
            let Some((node, is_shared)) = pending.pop() else { return event };
            let flows = node["flowUIDs"].items().iter().rev().filter_map(|uid| self.by_uid.get(uid.text()));
            let is_straight = node["fullName"].text().contains(".__") || operation(node) == "Block";
            if is_straight || operation(node).starts_with("Event_") {
                pending.extend(flows.map(|next| (*next, is_shared)));
            }
            match operation(node) {
                name if name == "Block" || name.starts_with("Event_") || name == "Log" => {}
                "Branch" => match self.branch(node, is_shared) {
                    Some(Branch::Flip(step)) => event.steps.push(step),
                    Some(Branch::Guard(next)) => {
                        event.is_whole = false;
                        pending.push((next, is_shared));
                    }
                    None => event.is_whole = false,
                },
                name @ ("SendCustomEvent" | "SendCustomNetworkEvent") => {
                    let is_networked = name == "SendCustomNetworkEvent";
                    let sent =
                        self.typed(node, 1 + usize::from(is_networked)).filter(|_| self.input(node, 0).is_none());
                    let target = sent.and_then(|name| self.starts.get(name));
                    event.is_whole &= target.is_some();
                    pending.extend(target.map(|target| (*target, is_shared || is_networked)));
                }
                _ => match self.step(node, is_shared) {
                    Some(step) => event.steps.push(step),
                    None => event.is_whole = false,
                },
            }
        }
        Event::default()
    }

    fn branch(&self, node: &Value, is_shared: bool) -> Option<Branch<'a>> {
        let read = self.input(node, 0).filter(|read| ACTIVITY.contains(&operation(read)))?;
        let variable = self.object(read)?;
        let setting = |value| Step::SetActive { variable: variable.clone(), value, is_shared };
        let next = |node: &Value, flow: usize| self.by_uid.get(node["flowUIDs"].items().get(flow)?.text()).copied();
        let sets = |arm: &'a Value, is_on| self.step(arm, is_shared) == Some(setting(Some(is_on)));
        match (next(node, 0), next(node, 1)) {
            (Some(on), Some(off)) if sets(on, false) && sets(off, true) && next(on, 0).or(next(off, 0)).is_none() => {
                Some(Branch::Flip(setting(None)))
            }
            (Some(arm), None) if sets(arm, false) => Some(Branch::Guard(arm)),
            (None, Some(arm)) if sets(arm, true) => Some(Branch::Guard(arm)),
            _ => None,
        }
    }

    fn input(&self, node: &Value, index: usize) -> Option<&'a Value> {
        self.by_uid.get(node["nodeUIDs"].items().get(index)?.text().split('|').next()?).copied()
    }

    /// An input that is typed in, there or in a constant's node.
    fn typed(&self, node: &'a Value, index: usize) -> Option<&'a str> {
        match self.input(node, index) {
            Some(source) => operation(source).starts_with("Const_").then(|| constant(source, 0)),
            None => Some(constant(node, index)),
        }
    }

    /// The public variable at an input, through any step between an object and its transform.
    fn variable(&self, node: &Value, index: usize) -> Option<String> {
        let source = self.input(node, index)?;
        let is_hop = matches!(operation(source), "get_transform" | "get_gameObject");
        let source = if is_hop { self.input(source, 0)? } else { source };
        let declared = self.by_uid.get(constant(source, 0)).filter(|_| operation(source) == "Get_Variable")?;
        (constant(declared, 2) == "True").then(|| constant(declared, 1).to_owned())
    }

    /// An empty input stands for the program's own object.
    fn object(&self, node: &Value) -> Option<Option<String>> {
        if self.input(node, 0).is_none() { Some(None) } else { self.variable(node, 0).map(Some) }
    }

    fn step(&self, node: &'a Value, is_shared: bool) -> Option<Step> {
        let reading =
            |node: &Value, index, names: &[&str]| self.input(node, index).filter(|own| names.contains(&operation(own)));
        match operation(node) {
            "SetActive" => {
                let variable = self.object(node)?;
                let value = match self.typed(node, 1) {
                    Some(word) => Some(word == "True"),
                    None => {
                        let negation = reading(node, 1, &["op_UnaryNegation"])?;
                        let read = reading(negation, 0, &ACTIVITY)?;
                        (self.object(read)? == variable).then_some(None)?
                    }
                };
                Some(Step::SetActive { variable, value, is_shared })
            }
            "TeleportTo" if !is_shared => {
                reading(node, 0, &["get_LocalPlayer"])?;
                self.variable(reading(node, 1, &["get_position"])?, 0).map(Step::Teleport)
            }
            "UseAttachedStation" => Some(Step::Sit),
            _ => None,
        }
    }
}
