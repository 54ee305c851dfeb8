//! A mirror becomes a `CameraPortal`, under the key `mirror`, that renders into its surface's material.

use glam::{IVec2, Quat, Vec2, Vec3};
use resobridge_bindings::engine::{CameraPortal, CameraPortalMode, ReflectionMaterial, RenderTextureProvider};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, register_component_converter};
use resobridge_scene::SourceComponent;
use resobridge_scene::components::{MeshRenderer, Mirror};

use crate::color::engine_color;
use crate::screen;

const MAX_RESOLUTION: u32 = 8192;
const DEPTH_BITS: i32 = 24;

struct MirrorConverter;

register_component_converter!(MirrorConverter, Rank::BuiltIn);

impl ComponentConverter for MirrorConverter {
    type Source = Mirror;

    fn name(&self) -> &str {
        "mirror"
    }

    fn suppresses(&self, _source: &Mirror, other: &dyn SourceComponent) -> bool {
        other.downcast::<MeshRenderer>().is_some()
    }

    fn convert(&self, source: &Mirror, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let normal = source.normal.try_normalize().ok_or_else(|| ConvertError::new("its normal has no direction"))?;
        if !(1..=MAX_RESOLUTION).contains(&source.resolution) {
            return Err(ConvertError::new(format!("its resolution must be from 1 to {MAX_RESOLUTION}")));
        }
        let texture = RenderTextureProvider::new().size(IVec2::splat(source.resolution as i32)).depth(DEPTH_BITS);
        let texture = context.add("mirror/texture", texture);
        let material = ReflectionMaterial::new().reflection_texture(&texture).tint_color(engine_color(source.tint));
        let material = context.add("mirror/material", material).upcast();
        let renderer =
            screen::declare(material, Some((Vec2::ONE, Quat::from_rotation_arc(Vec3::NEG_Z, normal))), context);
        let portal = CameraPortal::new()
            .enabled(source.enabled)
            .render_mode(CameraPortalMode::Mirror)
            .renderer(renderer)
            .reflection_texture(&texture)
            .plane_normal(normal)
            .disable_per_pixel_lights(!source.pixel_lights);
        context.add("mirror", portal);
        Ok(())
    }
}
