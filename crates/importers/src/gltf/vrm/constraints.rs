//! `VRMC_node_constraint`: twist bones, sleeves that aim, and bones that copy a turn.

use glam::Vec3;
use resobridge_scene::NodeId;
use resobridge_scene::behaviour::{Constraint, ConstraintKind, ConstraintSource};
use serde_json::Value;

use super::{Import, fields, number, text};

pub const NODE_CONSTRAINT: &str = "VRMC_node_constraint";

impl Import<'_> {
    pub(super) fn add_node_constraints(&mut self) {
        let document = self.document;
        for (index, node) in document.nodes.iter().enumerate() {
            let extension = node.extensions.get(NODE_CONSTRAINT);
            if let Some((extension, Some(&Some(id)))) = extension.map(|own| (own, self.node_ids.get(index))) {
                fields(&extension["constraint"]).for_each(|(name, json)| self.add_constraint(id, name, json));
            }
        }
    }

    fn add_constraint(&mut self, node: NodeId, name: &str, json: &Value) {
        let kind = match name {
            "rotation" => Some(ConstraintKind::Turn),
            "roll" => axis(text(&json["rollAxis"])).map(|axis| ConstraintKind::Roll(self.mirror.vector(axis))),
            "aim" => axis(text(&json["aimAxis"])).map(|axis| ConstraintKind::Point(self.mirror.vector(axis))),
            _ => return,
        };
        let label = format!("the {name} constraint of {:?}", self.scene[node].name);
        let Some(kind) = kind else { return self.leave_out(&label, "it names no axis") };
        if let Some(source) = self.vrm_node(&json["source"], &label) {
            let source = ConstraintSource::new(source, number(&json["weight"]).unwrap_or(1.0));
            self.scene[node].add(Constraint::new(kind, [source]));
        }
    }
}

fn axis(name: &str) -> Option<Vec3> {
    match name.strip_prefix("Negative") {
        Some(rest) => Some(-axis(rest)?),
        None => {
            ["X", "Y", "Z"].iter().position(|own| *own == name.trim_start_matches("Positive")).map(|at| Vec3::AXES[at])
        }
    }
}
