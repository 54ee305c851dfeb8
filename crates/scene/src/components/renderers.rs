//! What draws meshes.

use std::sync::Arc;

use crate::link::linked_component;
use crate::{LinkMut, Material, Mesh, NodeId};

/// Whether a renderer casts shadows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShadowMode {
    /// It casts none.
    Off,
    /// Its front faces do.
    #[default]
    On,
    /// Both sides of its faces do.
    TwoSided,
    /// It is seen only by its shadow.
    ShadowsOnly,
}

/// Draws a rigid mesh.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MeshRenderer {
    /// What is drawn.
    pub mesh: Arc<Mesh>,
    /// One for each submesh.
    pub materials: Vec<Arc<Material>>,
    /// Whether it casts shadows.
    pub shadows: ShadowMode,
    /// Among transparent things, a higher one is drawn later.
    pub sorting_order: i32,
    /// Whether it is drawn.
    pub enabled: bool,
}

impl MeshRenderer {
    /// Draws submesh `i` with `materials[i]`.
    pub fn new(mesh: Arc<Mesh>, materials: Vec<Arc<Material>>) -> Self {
        Self { mesh, materials, shadows: ShadowMode::On, sorting_order: 0, enabled: true }
    }
}

linked_component!(MeshRenderer, |renderer, visit| {
    visit(LinkMut::Mesh(&mut renderer.mesh));
    renderer.materials.iter_mut().map(LinkMut::Material).for_each(visit);
});

/// Draws a mesh that bones or blendshapes deform.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SkinnedMeshRenderer {
    /// The mesh and its materials.
    pub renderer: MeshRenderer,
    /// The node for each of the mesh's bones. With bones, the renderer's own pose moves nothing.
    pub bones: Vec<NodeId>,
    /// The weight of each of the mesh's blendshapes, 1 being full.
    pub weights: Vec<f32>,
}

impl SkinnedMeshRenderer {
    /// With every blendshape at rest.
    pub fn new(renderer: MeshRenderer, bones: Vec<NodeId>) -> Self {
        Self { weights: vec![0.0; renderer.mesh.blend_shapes.len()], renderer, bones }
    }
}

linked_component!(SkinnedMeshRenderer, |skin, visit| {
    skin.renderer.visit_links(visit);
    skin.bones.iter_mut().map(LinkMut::Node).for_each(visit);
});
