//! A camera becomes a disabled `Camera`: the engine's cameras render to a texture and never move a user's view.

use resobridge_bindings::engine::{self, CameraClearMode, CameraProjection};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, register_component_converter};
use resobridge_scene::components::{Camera, Projection};

use crate::aim::aimed_slot;
use crate::color::engine_color;

/// Stands in for a far plane at infinity.
const FARTHEST_METRES: f32 = 4096.0;

struct CameraConverter;

register_component_converter!(CameraConverter, Rank::BuiltIn);

impl ComponentConverter for CameraConverter {
    type Source = Camera;

    fn name(&self) -> &str {
        "camera"
    }

    fn convert(&self, source: &Camera, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let camera = engine_camera(source)?;
        let slot = aimed_slot(context, source.aim, "camera/aim", "Camera aim");
        context.add_to(&slot, "camera", camera);
        Ok(())
    }
}

pub fn engine_camera(source: &Camera) -> Result<engine::Camera, ConvertError> {
    let far = source.far.unwrap_or(FARTHEST_METRES.max(source.near * 2.0));
    let camera = engine::Camera::new().enabled(false).near_clipping(source.near).far_clipping(far);
    let camera = match source.background {
        Some(color) => camera.clear(CameraClearMode::Color).clear_color(engine_color(color)),
        None => camera,
    };
    Ok(match source.projection {
        Projection::Perspective { vertical_fov_radians } => {
            camera.projection(CameraProjection::Perspective).field_of_view(vertical_fov_radians.to_degrees())
        }
        Projection::Orthographic { half_height } => {
            camera.projection(CameraProjection::Orthographic).orthographic_size(half_height)
        }
        other => return Err(ConvertError::new(format!("the projection {other:?} is not supported"))),
    })
}
