//! Colliders: the scene's own, under the key `collider`, and one for each renderer that the pass has not marked.
//!
//! Without a collider, hands and lasers pass through. Only a world's solid colliders stop users, unless they
//! are part of something grabbable.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use resobridge_bindings::engine::{
    BoxCollider, CapsuleCollider, ColliderType, ConvexHullCollider, CylinderCollider, MeshCollider,
    MeshColliderSidedness, SphereCollider, StaticMesh,
};
use resobridge_bindings::{Binding, Handle};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, Usage, register_component_converter};
use resobridge_scene::components::{Collider, MeshColliders, MeshRenderer, Shape, SkinnedMeshRenderer};
use resobridge_scene::{Bounds, Mesh, Topology};

use crate::avatar;
use crate::grabbable::is_held;
use crate::mesh_renderer::{self, MeshHandle};

pub const COLLIDER_KEY: &str = "collider";
pub const RENDERER_COLLIDER_KEY: &str = "renderer/collider";

/// Holds under a mirroring scale too, and for floors that face the wrong way.
const MESH_SIDEDNESS: MeshColliderSidedness = MeshColliderSidedness::DualSided;

/// Keeps the box around a flat mesh from having no volume.
const THINNEST_BOX_METRES: f32 = 0.001;

/// How far rounding may take a bone's pose from the inverse of its bind pose.
const POSE_TOLERANCE: f32 = 0.001;

struct ColliderConverter;

register_component_converter!(ColliderConverter, Rank::BuiltIn);

impl ComponentConverter for ColliderConverter {
    type Source = Collider;

    fn name(&self) -> &str {
        "collider"
    }

    fn convert(&self, source: &Collider, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let kind = if source.is_trigger { ColliderType::Trigger } else { ColliderType::Static };
        let stops_users = source.stops_users && !source.is_trigger && is_walkable(context);
        macro_rules! placed {
            ($shape:expr) => {{
                let collider = $shape.offset(source.offset).type_(kind).character_collider(stops_users);
                Binding::from(if source.enabled { collider } else { collider.enabled(false) })
            }};
        }
        let collider = match &source.shape {
            Shape::Box { size } => placed!(BoxCollider::new().size(*size)),
            Shape::Sphere { radius } => placed!(SphereCollider::new().radius(*radius)),
            // `Height` is taken to include the caps, as in the engine's Unity SDK.
            Shape::Capsule { radius, height } => placed!(CapsuleCollider::new().radius(*radius).height(*height)),
            Shape::Cylinder { radius, height } => placed!(CylinderCollider::new().radius(*radius).height(*height)),
            Shape::Mesh(mesh) => placed!(MeshCollider::new().mesh(provider(mesh, context)?).sidedness(MESH_SIDEDNESS)),
            Shape::Convex(mesh) => placed!(ConvexHullCollider::new().mesh(provider(mesh, context)?)),
            _ => return Err(ConvertError::new("its shape is not supported")),
        };
        context.add(COLLIDER_KEY, collider);
        Ok(())
    }
}

/// The provider that the node's renderer uses, if that draws the same mesh.
fn provider(mesh: &Arc<Mesh>, context: &mut Context<'_>) -> Result<Handle<StaticMesh>, ConvertError> {
    match context.node().components_of::<MeshRenderer>().find(|renderer| Arc::ptr_eq(&renderer.mesh, mesh)) {
        Some(renderer) => Ok(mesh_renderer::prepare(renderer, context)?.0),
        None => Ok(context.mesh(mesh, &[])),
    }
}

/// Makes a drawn mesh solid, triangle by triangle.
pub fn cover_surface(renderer: &MeshRenderer, provider: &MeshHandle, context: &mut Context<'_>) {
    if needs_collider(renderer, context) {
        let collider = MeshCollider::new().mesh(provider).sidedness(MESH_SIDEDNESS).type_(ColliderType::Static);
        let collider = collider.character_collider(is_walkable(context));
        let collider = context.add(RENDERER_COLLIDER_KEY, collider);
        context.mark_as_fallback(collider.target());
    }
}

/// Puts a box around a skin, whose triangles a collider cannot follow.
pub fn cover_bounds(skin: &SkinnedMeshRenderer, context: &mut Context<'_>) {
    let bounds = posed_bounds(skin, context);
    if let Some(bounds) = bounds.filter(|bounds| bounds.size().is_finite() && needs_collider(&skin.renderer, context)) {
        let size = bounds.size().max(Vec3::splat(THINNEST_BOX_METRES));
        let collider = BoxCollider::new().size(size).offset(bounds.centre()).type_(ColliderType::Static);
        let collider = collider.character_collider(is_walkable(context));
        let collider = context.add(RENDERER_COLLIDER_KEY, collider);
        context.mark_as_fallback(collider.target());
    }
}

/// A skin is drawn where its bones put it, which need not be in its node's space. The topmost bone stands for all.
fn posed_bounds(skin: &SkinnedMeshRenderer, context: &Context<'_>) -> Option<Bounds> {
    let mesh = &skin.renderer.mesh;
    let topmost = skin.bones.iter().zip(&mesh.bind_poses).min_by_key(|(bone, _)| context.ancestors(**bone).count());
    let Some((&bone, &bone_from_mesh)) = topmost else { return mesh.bounds };
    let node_from_bone = context.root_from_node(context.node_id()).inverse() * context.root_from_node(bone);
    let node_from_mesh = node_from_bone * Affine3A::from_mat4(bone_from_mesh);
    let moves = node_from_mesh.is_finite() && !node_from_mesh.abs_diff_eq(Affine3A::IDENTITY, POSE_TOLERANCE);
    mesh.bounds.map(|bounds| if moves { bounds.transformed(node_from_mesh) } else { bounds })
}

fn needs_collider(renderer: &MeshRenderer, context: &mut Context<'_>) -> bool {
    let has_faces = renderer.mesh.submeshes.iter().any(|submesh| submesh.topology == Topology::Triangles);
    renderer.enabled
        && has_faces
        && context.node().component() != Some(&MeshColliders::Off)
        && !avatar::is_worn(context)
}

fn is_walkable(context: &mut Context<'_>) -> bool {
    context.usage() == Usage::World && !is_held(context) && !avatar::is_worn(context)
}
