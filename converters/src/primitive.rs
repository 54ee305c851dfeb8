//! A primitive shape becomes one of the engine's procedural meshes, which needs no upload and can be resized in the world.
//!
//! Capsules and tori are uploaded as any mesh is, since how the engine measures and turns its own is not known. So is a
//! shape whose material needs the mesh changed.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec2, Vec3};
use resobridge_bindings::Binding;
use resobridge_bindings::engine::{BoxMesh, ConeMesh, CylinderMesh, QuadMesh, SphereMesh};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, register_component_converter};
use resobridge_scene::Primitive;
use resobridge_scene::components::MeshRenderer;

use crate::mesh_renderer::{self, MeshHandle};

const SIDES: i32 = Primitive::SIDES as i32;

struct PrimitiveConverter;

register_component_converter!(PrimitiveConverter, Rank::BuiltIn);

impl ComponentConverter for PrimitiveConverter {
    type Source = MeshRenderer;

    fn name(&self) -> &str {
        "primitive"
    }

    fn accepts(&self, source: &MeshRenderer) -> bool {
        source.mesh.primitive.is_some()
    }

    fn convert(&self, source: &MeshRenderer, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let (materials, recipes) = mesh_renderer::prepare_materials(source, context)?;
        let is_unchanged = recipes.iter().all(|recipe| recipe.uv_channels.is_empty() && !recipe.add_back_faces);
        let mesh: MeshHandle = match source.mesh.primitive.filter(|_| is_unchanged).and_then(procedural_mesh) {
            Some(mesh) => context.add("renderer/mesh", mesh).cast_unchecked(),
            None => context.mesh(&source.mesh, &recipes).upcast(),
        };
        mesh_renderer::declare(source, &mesh, materials, context);
        Ok(())
    }
}

fn procedural_mesh(shape: Primitive) -> Option<Binding> {
    Some(match shape {
        Primitive::Box { size } => BoxMesh::new().size(size).uv_scale(Vec3::ONE).scale_uv_with_size(false).into(),
        Primitive::Sphere { radius } => SphereMesh::new().radius(radius).segments(SIDES).rings(SIDES / 2).into(),
        Primitive::Cylinder { radius, height } => {
            CylinderMesh::new().radius(radius).height(height).sides(SIDES).caps(true).into()
        }
        Primitive::Cone { radius, height } => {
            ConeMesh::new().radius_base(radius).radius_top(0.0).height(height).sides(SIDES).caps(true).into()
        }
        Primitive::Quad { size } => quad(size, Quat::IDENTITY).into(),
        Primitive::Plane { size } => quad(size, Quat::from_rotation_x(FRAC_PI_2)).into(),
        _ => return None,
    })
}

/// Unturned, it faces -Z.
pub fn quad(size: Vec2, rotation: Quat) -> QuadMesh {
    QuadMesh::new().size(size).rotation(rotation).uv_scale(Vec2::ONE).scale_uv_with_size(false)
}
