//! What draws meshes.

use std::sync::Arc;

use crate::link::linked_component;
use crate::{LinkMut, Material, Mesh, NodeId, SameAssets, Texture};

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

linked_component!(
    MeshRenderer,
    |renderer, visit| {
        visit(LinkMut::Mesh(&mut renderer.mesh));
        renderer.materials.iter_mut().map(LinkMut::Material).for_each(visit);
    },
    is_same_renderer
);

fn is_same_renderer(now: &MeshRenderer, earlier: &MeshRenderer, assets: &mut SameAssets<'_>) -> bool {
    let MeshRenderer { mesh, materials, shadows, sorting_order, enabled } = now;
    (shadows, sorting_order, enabled, materials.len())
        == (&earlier.shadows, &earlier.sorting_order, &earlier.enabled, earlier.materials.len())
        && assets.mesh(mesh, &earlier.mesh)
        && materials.iter().zip(&earlier.materials).all(|(own, other)| assets.material(own, other))
}

/// The light that was baked for its node's [`MeshRenderer`], which then shows that in place of the world's lights.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lightmap {
    /// Multiplies the base colour. Without one, the mesh only shades others, and is lit in real time.
    pub texture: Option<Texture>,
    /// False if the mesh lacks the UVs that the texture was made for. It is then lit again on UVs of our own, as
    /// brightly as the part of the image that the texture's transform picks.
    pub has_uvs: bool,
}

impl Lightmap {
    /// A lightmap on one of the mesh's UV sets.
    pub fn new(texture: Option<Texture>) -> Self {
        Self { texture, has_uvs: true }
    }
}

linked_component!(
    Lightmap,
    |lightmap, visit| {
        lightmap.texture.iter_mut().for_each(|texture| visit(LinkMut::Image(&mut texture.image)));
    },
    is_same_lightmap
);

fn is_same_lightmap(now: &Lightmap, earlier: &Lightmap, assets: &mut SameAssets<'_>) -> bool {
    let Lightmap { texture, has_uvs } = now;
    (has_uvs, texture.is_some()) == (&earlier.has_uvs, earlier.texture.is_some())
        && texture.iter().zip(&earlier.texture).all(|(own, other)| assets.texture(own, other))
}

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

linked_component!(
    SkinnedMeshRenderer,
    |skin, visit| {
        skin.renderer.visit_links(visit);
        skin.bones.iter_mut().map(LinkMut::Node).for_each(visit);
    },
    is_same_skin
);

fn is_same_skin(now: &SkinnedMeshRenderer, earlier: &SkinnedMeshRenderer, assets: &mut SameAssets<'_>) -> bool {
    let SkinnedMeshRenderer { renderer, bones, weights } = now;
    (bones, weights) == (&earlier.bones, &earlier.weights) && is_same_renderer(renderer, &earlier.renderer, assets)
}
