//! `EXT_mesh_gpu_instancing`: each instance becomes an unnamed child node.

use glam::{Quat, Vec3};
use resobridge_scene::{Node, NodeId, Transform};
use serde::Deserialize;

use super::accessor::Accessor;
use super::json::{self, Attributes};
use super::{Import, Result, hierarchy};

/// Instances may bring a scene up to this many nodes.
const MAX_NODES: usize = 1_000_000;

#[derive(Deserialize)]
struct Instancing {
    attributes: Attributes,
}

impl Import<'_> {
    /// Whether the node is instanced. `equip` gives each instance its renderer.
    pub(super) fn add_instances(&mut self, node: &json::Node, id: NodeId, equip: impl Fn(&mut Node)) -> Result<bool> {
        let Some(Instancing { attributes }) = node.extensions.parse("EXT_mesh_gpu_instancing")? else {
            return Ok(false);
        };
        let poses = self.instance_poses(&attributes).unwrap_or_else(|cause| {
            self.scene[id].incomplete = true;
            self.warn_node("instances-unreadable", id, format!("its instances cannot be read: {cause}"));
            Vec::new()
        });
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
        let count = Accessor::new(&self.buffers, *attributes.values().next().ok_or("they have no attributes")?)?.count;
        if count.saturating_add(self.scene.node_count()) > MAX_NODES {
            return Err(format!("{count} more would take the scene over the limit of {MAX_NODES} nodes"));
        }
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
        let accessor = Accessor::new(&self.buffers, index)?;
        if accessor.count != count {
            return Err(format!("{name} has {} elements for {count} instances", accessor.count));
        }
        accessor.read()?.vectors()
    }
}
