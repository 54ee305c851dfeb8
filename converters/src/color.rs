//! Colours as the engine takes them.

use resobridge_bindings::ColorX;
use resobridge_scene::Color;

/// The same numbers, with their encoding named.
pub fn engine_color(color: Color) -> ColorX {
    match color {
        Color::Srgb(rgba) => ColorX::srgb(rgba.x, rgba.y, rgba.z, rgba.w),
        other => {
            let rgba = other.to_linear();
            ColorX::linear(rgba.x, rgba.y, rgba.z, rgba.w)
        }
    }
}
