//! `KHR_interactivity` as a program, with `KHR_node_selectability` and `KHR_node_hoverability`.
//!
//! Both the release candidate and the earlier draft that published files follow are read. The graph calculates in
//! glTF's axes, and values are mirrored where they enter or leave the scene. What no event leads to is not looked at.

mod clips;
mod draft;
mod easing;
mod events;
mod flow;
mod formula;
mod gates;
mod json;
mod maths;
mod pointers;
mod properties;
mod reader;
mod timers;
mod visibility;

use resobridge_scene::animation::Animation;
use resobridge_scene::behaviour::program::{Program, Step};
use resobridge_scene::limits::Limit;
use resobridge_scene::{Diagnostic, Impact, NodeId};
use serde::Deserialize;
use serde_json::Value;

use self::json::Graph;
use self::reader::{Reader, Uses};
use super::json::Int;
use super::{Import, Result, entry};

const EXTENSION: &str = "KHR_interactivity";

const GRAPH_NODES: Limit = Limit::new(20_000, "nodes");
/// Branches can share what follows them, so a small graph could keep a world busy for years.
const STEPS_AT_ONCE: Limit = Limit::new(1_000_000, "steps for one event");

impl Import<'_> {
    pub(super) fn add_program(&mut self) {
        let Some(extension) = self.document.extensions.get(EXTENSION) else { return };
        match self.read_program(extension) {
            Ok((program, hidden)) => {
                self.hide_without_deactivating(&hidden);
                let root = &mut self.scene[NodeId::ROOT];
                root.components_of_mut::<Animation>().for_each(|animation| animation.chosen = Some(Vec::new()));
                if !program.handlers.is_empty() {
                    root.add(program);
                }
            }
            Err(cause) => {
                let message = format!("its {EXTENSION} graph is left out whole: {cause}");
                self.report(Diagnostic::warning("interactivity-skipped", message).impact(Impact::Behaviour));
            }
        }
    }

    fn read_program(&self, extension: &Value) -> Result<(Program, visibility::Hidden)> {
        let graphs = self.document.extensions.list(EXTENSION, "graphs");
        let json = entry(graphs, Int::of(&extension["graph"]).unwrap_or_default(), "graph")?;
        GRAPH_NODES.check("it", json["nodes"].as_array().map_or(0, Vec::len))?;
        let graph = Graph::deserialize(json).map_err(|error| format!("it is invalid: {error}"))?;
        // What a node becomes depends on what the others do, so a first reading finds that out.
        let mut first = Reader::new(self, &graph, None)?;
        first.read()?;
        let mut second = Reader::new(self, &graph, Some(Uses::of(first)))?;
        let hidden = second.read()?;
        check_length(&second.draft.program)?;
        Ok((second.draft.program, hidden))
    }
}

/// The body of a loop counts once.
fn check_length(program: &Program) -> Result<()> {
    let order = program.inside_out().ok_or("its flows or events lead back to themselves without a delay")?;
    let mut lengths = vec![1_u64; order.len()];
    for step in order {
        let inner = program.steps[step.0].inner().into_iter().map(|inner| lengths[inner.0]);
        lengths[step.0] = 1 + match program.steps[step.0] {
            Step::If { .. } => inner.max().unwrap_or(0),
            _ => inner.sum(),
        };
        STEPS_AT_ONCE.check("it", lengths[step.0])?;
    }
    Ok(())
}
