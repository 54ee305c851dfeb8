//! `EXT_mesh_gpu_instancing`: each instance becomes an unnamed child node.

use glam::{Quat, Vec3};
use resobridge_scene::{Node, NodeId, Transform, limits};
use serde::Deserialize;

use super::accessor::Accessor;
use super::json::{self, Attributes};
use super::{Import, Result, hierarchy};

#[derive(Deserialize)]
struct Instancing {
    attributes: Attributes,
}

impl Import<'_> {
    /// Whether the node is instanced. `equip` gives each instance its renderer, which has this many `references`.
    pub(super) fn add_instances(
        &mut self,
        node: &json::Node,
        id: NodeId,
        references: usize,
        equip: impl Fn(&mut Node),
    ) -> Result<bool> {
        let Some(Instancing { attributes }) = node.extensions.parse("EXT_mesh_gpu_instancing")? else {
            return Ok(false);
        };
        let poses = self.instance_poses(&attributes).unwrap_or_else(|cause| {
            self.scene[id].incomplete = true;
            self.warn_node("instances-unreadable", id, format!("its instances cannot be read: {cause}"));
            Vec::new()
        });
        self.budget.add_references(poses.len().saturating_mul(references))?;
        let mut first_fault = None;
        for (pose, fault) in poses.into_iter().map(hierarchy::mend) {
            let mut instance = Node::new("").at(self.mirror.transform(pose));
            equip(&mut instance);
            self.scene.add(id, instance);
            first_fault = first_fault.or(fault);
        }
        if let Some(fault) = first_fault {
            self.warn_node("transform-repaired", id, format!("an instance: {fault}"));
        }
        Ok(true)
    }

    fn instance_poses(&self, attributes: &Attributes) -> Result<Vec<Transform>> {
        let first = *attributes.values().next().ok_or("they have no attributes")?;
        let count = Accessor::of_known_count(&self.buffers, first)?.count;
        let checked = limits::NODES.check("with them the scene", count.saturating_add(self.scene.node_count() - 1));
        checked.map_err(|cause| format!("{cause}: {}", self.path.display()))?;
        // Now that the limit has had its say, the count must be backed by data.
        Accessor::new(&self.buffers, first)?;
        let positions = self.instance_values(attributes, "TRANSLATION", count, [0.0; 3])?;
        let rotations = self.instance_values(attributes, "ROTATION", count, [0.0, 0.0, 0.0, 1.0])?;
        let scales = self.instance_values(attributes, "SCALE", count, [1.0; 3])?;
        let pose =
            |i: usize| Transform::new(positions[i].into(), Quat::from_array(rotations[i]), Vec3::from(scales[i]));
        Ok((0..count).map(pose).collect())
    }

    fn instance_values<const N: usize>(
        &self,
        attributes: &Attributes,
        name: &str,
        count: usize,
        default: [f32; N],
    ) -> Result<Vec<[f32; N]>> {
        let Some(&index) = attributes.get(name) else { return Ok(vec![default; count]) };
        let accessor = Accessor::of_known_count(&self.buffers, index)?;
        if (accessor.count, accessor.format.width) != (count, N) {
            return Err(format!("{name} does not have {N} numbers for each of {count} instances"));
        }
        accessor.read()?.vectors()
    }
}
