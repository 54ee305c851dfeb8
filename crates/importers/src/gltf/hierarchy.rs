//! The tree of nodes and their poses.

use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};
use resobridge_scene::limits::DEPTH;
use resobridge_scene::{Diagnostic, Node, NodeId, Transform};
use serde_json::Value;

use super::json::{self, Int};
use super::{Import, Result, entry, label};

/// The key in a node's extras that holds an ID which survives edits.
pub const STABLE_ID: &str = "resobridge_id";
/// How far rounding may take a rotation from unit length, or a matrix from its decomposition.
const TOLERANCE: f32 = 0.01;

impl Import<'_> {
    /// Adds the nodes of the scene that is shown, without components, and lists them with their glTF indices.
    pub(super) fn add_hierarchy(&mut self) -> Result<Vec<(usize, NodeId)>> {
        let mut roots = self.choose_roots()?;
        if let Some(&index) = roots.iter().find(|&&root| self.parents[root].is_some()) {
            let object = label("node", index, &self.document.nodes[index].name);
            self.warn("root-has-parent", &object, "it is both a root of the scene and a child, and is shown once");
            roots.sort_by_key(|&root| self.parents[root].is_some());
        }
        self.scene.reserve(self.document.nodes.len());
        let mut added = Vec::with_capacity(self.document.nodes.len());
        let mut pending: Vec<_> = roots.into_iter().rev().map(|root| (root, NodeId::ROOT, 1_usize)).collect();
        let mut deepest = 0;
        while let Some((index, parent, depth)) = pending.pop() {
            if self.node_ids[index].is_none() {
                let id = self.add_node(index, parent);
                added.push((index, id));
                deepest = deepest.max(depth);
                pending.extend(self.document.nodes[index].children.iter().rev().map(|child| (child.0, id, depth + 1)));
            }
        }
        DEPTH.check("it", deepest)?;
        if added.is_empty() {
            self.report(Diagnostic::warning("empty-scene", "the scene has no nodes, so there is nothing to show"));
        }
        Ok(added)
    }

    /// Where a glTF node is. One outside the shown scene, such as a joint, is added bare, along with its ancestors.
    pub(super) fn node_id(&mut self, index: Int) -> Result<NodeId> {
        entry(&self.node_ids, index, "node")?;
        let line = std::iter::successors(Some(index.0), |&index| self.parents[index]);
        let absent: Vec<usize> = line.clone().take_while(|&index| self.node_ids[index].is_none()).collect();
        let present = line.skip(absent.len()).find_map(|index| self.node_ids[index]).unwrap_or(NodeId::ROOT);
        Ok(absent.into_iter().rev().fold(present, |parent, index| self.add_node(index, parent)))
    }

    /// The scene's nodes for those of the file's that match. There are none once the budget is spent.
    pub(super) fn nodes_where(&self, matches: impl Fn(&json::Node) -> bool) -> Vec<NodeId> {
        if self.budget.add_search(self.node_ids.len()).is_err() {
            return Vec::new();
        }
        let nodes = self.document.nodes.iter().zip(&self.node_ids);
        let found: Vec<NodeId> = nodes.filter(|(node, _)| matches(node)).filter_map(|(_, id)| *id).collect();
        self.budget.add_references(found.len()).map_or(Vec::new(), |()| found)
    }

    fn choose_roots(&mut self) -> Result<Vec<usize>> {
        let document = self.document;
        self.add_generic(NodeId::ROOT, &document.extensions, &Value::Null);
        if document.scenes.is_empty() {
            return Ok((0..self.parents.len()).filter(|&index| self.parents[index].is_none()).collect());
        }
        let index = document.scene.unwrap_or_default();
        let scene = entry(&document.scenes, index, "scene")?;
        let name = label("scene", index.0, &scene.name);
        if let count @ 2.. = document.scenes.len() {
            self.report(Diagnostic::note("scene-chosen", format!("of the file's {count} scenes, {name} is shown")));
        }
        self.add_generic(NodeId::ROOT, &scene.extensions, &scene.extras);
        Ok(scene.nodes.iter().map(|root| root.0).collect())
    }

    fn add_node(&mut self, index: usize, parent: NodeId) -> NodeId {
        let json = &self.document.nodes[index];
        let (transform, fault) = pose(json);
        let mut node = Node::new(json.name.clone().unwrap_or_default()).at(self.mirror.transform(transform));
        node.stable_id = match &json.extras[STABLE_ID] {
            Value::String(id) if !id.is_empty() => Some(id.clone()),
            Value::Number(id) => Some(id.to_string()),
            _ => None,
        };
        node.active = json.extensions.get("KHR_node_visibility").is_none_or(|extension| extension["visible"] != false);
        if let Some(fault) = fault {
            self.warn("transform-repaired", &label("node", index, &json.name), fault);
        }
        let id = self.scene.add(parent, node);
        self.node_ids[index] = Some(id);
        id
    }
}

/// The pose in glTF's axes, and what had to be changed about it.
pub fn pose(node: &json::Node) -> (Transform, Option<&'static str>) {
    let matrix = node.matrix.as_deref().map(Mat4::from_cols_array).filter(|matrix| *matrix != Mat4::IDENTITY);
    let Some(matrix) = matrix else {
        return mend(Transform::new(
            node.translation.map_or(Vec3::ZERO, Vec3::from),
            node.rotation.map_or(Quat::IDENTITY, Quat::from_array),
            node.scale.map_or(Vec3::ONE, Vec3::from),
        ));
    };
    let matrix = Affine3A::from_mat4(matrix);
    let (transform, fault) = mend(decompose(matrix));
    let is_exact = transform.matrix().abs_diff_eq(matrix, TOLERANCE * transform.scale.abs().max_element());
    (transform, fault.or((!is_exact).then_some("its matrix has shear, which a slot cannot have, so that is dropped")))
}

/// An axis that is scaled to nothing has no direction, but the other two still give the rotation.
fn decompose(matrix: Affine3A) -> Transform {
    let axes = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    let Some(flat) = axes.iter().position(|axis| axis.length_squared() == 0.0) else {
        return Transform::from_matrix(matrix);
    };
    let mut solid = matrix;
    *solid.matrix3.col_mut(flat) = axes[(flat + 1) % 3].cross(axes[(flat + 2) % 3]).normalize_or_zero();
    let mut transform = Transform::from_matrix(solid);
    transform.scale[flat] = 0.0;
    transform
}

/// A finite pose with a unit rotation, and what was wrong with the given one beyond rounding.
pub fn mend(given: Transform) -> (Transform, Option<&'static str>) {
    if !(given.position.is_finite() && given.rotation.is_finite() && given.scale.is_finite()) {
        let position = Some(given.position).filter(|position| position.is_finite()).unwrap_or_default();
        let rotation = Quat::from_vec4(Vec4::from(given.rotation).normalize_or(Vec4::W));
        let scale = Some(given.scale).filter(|scale| scale.is_finite()).unwrap_or(Vec3::ONE);
        return (Transform::new(position, rotation, scale), Some("what is not finite of its transform is ignored"));
    }
    let rotation = Quat::from_vec4(Vec4::from(given.rotation).normalize_or(Vec4::W));
    let is_unit = (given.rotation.length() - 1.0).abs() <= TOLERANCE;
    let fault = (!is_unit).then_some("its rotation is not a unit quaternion, so it is normalised");
    (Transform::new(given.position, rotation, given.scale), fault)
}
