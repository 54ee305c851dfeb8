//! Moves a model in map coordinates to the origin while its numbers still have 64 bits.

use glam::{DAffine3, DVec3};

use crate::far_off;

/// The point in each node's and each mesh's own space that becomes its origin.
#[derive(Default)]
pub struct Origins {
    /// In the file's space.
    pub model: Option<DVec3>,
    nodes: Vec<DVec3>,
    meshes: Vec<Option<DVec3>>,
}

pub fn point(ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> DVec3 {
    DVec3::new(x, y, z)
}

fn affine(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23])
}

impl Origins {
    /// A model that moves or has a skin stays where it is.
    pub fn of(scene: &ufbx::Scene) -> Self {
        let is_animated = scene.anim_curves.iter().any(|curve| curve.min_value != curve.max_value);
        let shown =
            scene.meshes.iter().filter_map(|mesh| Some((mesh, affine(&mesh.element.instances.first()?.node_to_world))));
        let shown: Vec<_> = shown.filter(|_| !is_animated && scene.skin_deformers.is_empty()).collect();
        let points = shown
            .iter()
            .flat_map(|(mesh, matrix)| mesh.vertices.iter().map(|&own| matrix.transform_point3(point(own))));
        let Some(model) = far_off::origin(points) else { return Self::default() };
        let seen_from = |node: &ufbx::Node| {
            Some(affine(&node.node_to_world).inverse().transform_point3(model)).filter(|own| own.is_finite())
        };
        let mut meshes = vec![None; scene.meshes.len()];
        for (mesh, _) in &shown {
            let is_far = |origin: &DVec3| mesh.vertices.iter().any(|&own| far_off::is_around(point(own), *origin));
            meshes[mesh.element.typed_id as usize] = seen_from(&mesh.element.instances[0]).filter(is_far);
        }
        let origin = |node: &ufbx::Node| match node.mesh.as_deref() {
            Some(mesh) => meshes[mesh.element.typed_id as usize],
            None if node.is_root => Some(model),
            None if node.children.is_empty() || far_off::is_around(affine(&node.node_to_world).translation, model) => {
                None
            }
            None => seen_from(node),
        };
        let nodes = scene.nodes.iter().map(|node| origin(node).unwrap_or_default()).collect();
        Self { model: Some(model), nodes, meshes }
    }

    pub fn of_mesh(&self, mesh: &ufbx::Mesh) -> DVec3 {
        self.meshes.get(mesh.element.typed_id as usize).copied().flatten().unwrap_or_default()
    }

    /// A node's pose, from its parent's new origin to its own.
    pub fn moved(&self, node: &ufbx::Node, mut pose: ufbx::Transform) -> ufbx::Transform {
        let origin = |node: &ufbx::Node| self.nodes.get(node.element.typed_id as usize).copied();
        if let Some((own, parents)) = origin(node).zip(node.parent.as_deref().and_then(origin)) {
            let DVec3 { x, y, z } = affine(&ufbx::transform_to_matrix(&pose)).transform_point3(own) - parents;
            pose.translation = ufbx::Vec3 { x, y, z };
        }
        pose
    }
}
