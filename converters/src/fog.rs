//! Fog becomes a cube around the scene with a `FogBoxVolumeMaterial`, under the key `fog`. It is opt-in.
//!
//! The engine has no fog of its own. The cube also veils the sky, as much as it would a wall at its own side.

use glam::{Quat, Vec3};
use resobridge_bindings::ColorX;
use resobridge_bindings::engine::{
    self, BlendMode, BoxMesh, FogBoxVolumeMaterial, FogBoxVolumeMaterialAccumulation as Accumulation,
    FogBoxVolumeMaterialColor, FogBoxVolumeMaterialSaturation, ShadowCastMode,
};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, register_component_converter};
use resobridge_scene::components::{Fog, FogFalloff, MeshRenderer};
use resobridge_scene::{Bounds, NodeId, Scene, Transform};

use crate::skybox::changes_the_world;

/// Keeps someone who stands on top of the scene inside the box.
const MARGIN_METRES: f32 = 5.0;

struct FogConverter;

register_component_converter!(FogConverter, Rank::BuiltIn);

impl ComponentConverter for FogConverter {
    type Source = Fog;

    fn name(&self) -> &str {
        "fog"
    }

    fn convert(&self, source: &Fog, context: &mut Context<'_>) -> Result<(), ConvertError> {
        if !changes_the_world::<Fog>("fog", context) {
            return Ok(());
        }
        let Some(bounds) = extent(context.scene()) else { return Ok(()) };
        // The material measures in the box's own units, since in the world's it would hide the sky. So it is a cube.
        let side = bounds.size().max_element() + 2.0 * MARGIN_METRES;
        let (mode, [start, end], density) = match source.falloff {
            FogFalloff::Linear { start, end } => (Accumulation::Linear, [start / side, end / side], 0.0),
            FogFalloff::Exponential { density } => (Accumulation::Exponential, [0.0, 1.0], density * side),
            FogFalloff::ExponentialSquared { density } => {
                (Accumulation::ExponentialSquared, [0.0, 1.0], density * side)
            }
        };
        let color = source.color.to_linear();
        let material = FogBoxVolumeMaterial::new()
            .base_color(ColorX::linear(0.0, 0.0, 0.0, 0.0))
            .accumulation_color(ColorX::linear(color.x, color.y, color.z, 1.0))
            .color_mode(FogBoxVolumeMaterialColor::Constant)
            .saturation_mode(FogBoxVolumeMaterialSaturation::SaturateAlpha)
            .accumulation_mode(mode)
            .accumulation_rate((end - start).max(f32::EPSILON).recip())
            .fog_start(start)
            .fog_end(end)
            .fog_density(density)
            .gamma_curve(1.0)
            .world_space(false)
            // The shader multiplies the colour by its alpha.
            .blend_mode(BlendMode::Transparent);
        let pose = Transform::new(bounds.centre(), Quat::IDENTITY, Vec3::splat(side));
        let slot = context.add_slot(&context.slot_of(NodeId::ROOT), "fog/slot", "Fog", pose);
        let material = context.add_to(&slot, "fog", material);
        let mesh = context.add_to(&slot, "fog/mesh", BoxMesh::new().size(Vec3::ONE));
        let renderer = engine::MeshRenderer::new().mesh(&mesh).materials([&material]);
        context.add_to(&slot, "fog/renderer", renderer.shadow_cast_mode(ShadowCastMode::Off));
        Ok(())
    }
}

fn extent(scene: &Scene) -> Option<Bounds> {
    let placed = scene.nodes().filter_map(|(id, node)| {
        Some(node.component::<MeshRenderer>()?.mesh.bounds?.transformed(scene.root_from_node(id)))
    });
    placed.filter(|bounds| bounds.size().is_finite()).reduce(Bounds::union)
}
