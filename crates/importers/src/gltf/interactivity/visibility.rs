//! Whether nodes are visible, selectable and hoverable.
//!
//! A hidden node is normally an inactive one. But it must stay selectable, so one with a mesh on or below it that the
//! graph listens to stays active, and its renderers and lights are switched instead.

use std::collections::BTreeSet;

use resobridge_scene::NodeId;
use resobridge_scene::animation::{Animation, NodeProperty, Target};
use resobridge_scene::behaviour::program::{Constant, ExpressionId, Part, Switch};
use resobridge_scene::components::{Collider, Light, MeshRenderer, Shape, SkinnedMeshRenderer};

use super::formula::formula;
use super::reader::Reader;
use crate::gltf::{Import, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flag {
    Visible,
    Selectable,
    Hoverable,
}

impl Flag {
    pub const ALL: [Self; 3] = [Self::Visible, Self::Selectable, Self::Hoverable];

    pub fn extension_and_field(self) -> [&'static str; 2] {
        match self {
            Self::Visible => ["KHR_node_visibility", "visible"],
            Self::Selectable => ["KHR_node_selectability", "selectable"],
            Self::Hoverable => ["KHR_node_hoverability", "hoverable"],
        }
    }

    fn pointer(self, node: usize) -> String {
        format!("/nodes/{node}/extensions/{}", self.extension_and_field().join("/"))
    }

    pub fn at_rest(self, import: &Import<'_>, node: usize) -> bool {
        let [extension, field] = self.extension_and_field();
        import.document.nodes[node].extensions.get(extension).is_none_or(|json| json[field] != false)
    }
}

/// What starts out hidden without being inactive.
#[derive(Default)]
pub struct Hidden {
    tops: Vec<NodeId>,
    /// Each with whether it must still be touched.
    drawn: Vec<(NodeId, bool)>,
}

impl Reader<'_, '_> {
    /// A node of the scene and its ancestors, by glTF index.
    pub(super) fn line_of(&mut self, node: usize) -> Result<Vec<usize>> {
        let line: Vec<usize> = std::iter::successors(Some(node), |&node| self.import.parents[node]).collect();
        self.spend(line.len()).map(|()| line)
    }

    fn may_change(&self, flag: Flag, node: usize) -> bool {
        self.before.as_ref().is_some_and(|uses| uses.written.contains(&flag.pointer(node)))
    }

    pub(super) fn holds_for_all(&mut self, flag: Flag, nodes: &[usize]) -> Result<ExpressionId> {
        let mut conditions = Vec::new();
        for &node in nodes {
            let at_rest = Constant::Bool(flag.at_rest(self.import, node));
            conditions.push(if self.may_change(flag, node) {
                let variable = self.draft.variable(&flag.pointer(node), at_rest);
                self.uses.read.insert(flag.pointer(node));
                self.draft.get(variable)
            } else {
                self.draft.constant(at_rest)
            });
        }
        Ok(self.draft.all(conditions))
    }

    pub(super) fn add_switches(&mut self, touchable: &BTreeSet<usize>) -> Result<Hidden> {
        let (import, tops) = (self.import, self.nodes_kept_active(touchable)?);
        let mut hidden = Hidden::default();
        for &top in &tops {
            self.places.insert(Flag::Visible.pointer(top), Vec::new());
            hidden.tops.extend(import.node_ids[top]);
        }
        for (node, id) in import.node_ids.iter().enumerate().filter(|_| !tops.is_empty()) {
            let has_looks = |id: &NodeId| {
                import.document.nodes[node].mesh.is_some() || import.scene[*id].component::<Light>().is_some()
            };
            let Some(id) = id.filter(has_looks) else { continue };
            let line = self.line_of(node)?;
            let above: Vec<usize> = line.iter().copied().filter(|node| tops.contains(node)).collect();
            if above.is_empty() {
                continue;
            }
            let is_shown = self.holds_for_all(Flag::Visible, &above)?;
            let mut is_solid = is_shown;
            for (operation, flag) in [
                ("event/onSelect", Flag::Selectable),
                ("event/onHoverIn", Flag::Hoverable),
                ("event/onHoverOut", Flag::Hoverable),
            ] {
                if touchable.contains(&node) && self.has(operation) {
                    let is_touched = self.holds_for_all(flag, &line)?;
                    is_solid = formula!(self.draft, Or(is_solid, is_touched));
                }
            }
            let is_hidden_now = above.iter().any(|&top| !Flag::Visible.at_rest(import, top));
            for id in with_instances(import, node, id) {
                self.spend(1)?;
                hidden.drawn.extend(is_hidden_now.then_some((id, touchable.contains(&node))));
                let switches = [(Part::Looks, is_shown), (Part::Colliders, is_solid)];
                self.draft.program.switches.extend(switches.map(|(part, condition)| Switch {
                    node: id,
                    part,
                    condition,
                }));
            }
        }
        Ok(hidden)
    }

    fn nodes_kept_active(&mut self, touchable: &BTreeSet<usize>) -> Result<BTreeSet<usize>> {
        let import = self.import;
        let clips = import.scene[NodeId::ROOT].components_of::<Animation>().flat_map(|animation| &animation.clips);
        let switched_by_clips: BTreeSet<NodeId> = (clips.flat_map(|clip| &clip.tracks))
            .filter_map(|track| if let Target::Node(id, NodeProperty::Active) = track.target { Some(id) } else { None })
            .collect();
        let mut above = BTreeSet::new();
        for &node in touchable {
            above.extend(self.line_of(node)?);
        }
        above.retain(|&node| !Flag::Visible.at_rest(import, node) || self.may_change(Flag::Visible, node));
        above.retain(|&node| import.node_ids[node].is_some_and(|id| !switched_by_clips.contains(&id)));
        Ok(above)
    }
}

/// GPU instances carry their node's renderer, and come after its other children.
fn with_instances(import: &Import<'_>, node: usize, id: NodeId) -> Vec<NodeId> {
    let instances = import.scene[id].children().iter().skip(import.document.nodes[node].children.len());
    let is_instanced = import.document.nodes[node].extensions.get("EXT_mesh_gpu_instancing").is_some();
    [id].into_iter().chain(instances.copied().filter(|_| is_instanced)).collect()
}

impl Import<'_> {
    pub(super) fn hide_without_deactivating(&mut self, hidden: &Hidden) {
        hidden.tops.iter().for_each(|&top| self.scene[top].active = true);
        for &(id, is_touched) in &hidden.drawn {
            let node = &mut self.scene[id];
            let mut mesh = None;
            let mut hide =
                |renderer: &mut MeshRenderer| (renderer.enabled, mesh) = (false, Some(renderer.mesh.clone()));
            node.components_of_mut::<MeshRenderer>().for_each(&mut hide);
            node.components_of_mut::<SkinnedMeshRenderer>().for_each(|skin| hide(&mut skin.renderer));
            // A renderer that is off gets no collider made for it.
            if let Some(mesh) = mesh.filter(|_| is_touched && node.component::<Collider>().is_none()) {
                let mut collider = Collider::new(Shape::Mesh(mesh));
                collider.is_added = true;
                node.add(collider);
            }
        }
    }
}
