//! The shader `Panning`: a texture that scrolls, moved by a `Panner2D` for every user and without the bridge running.
//!
//! | Property | Meaning |
//! | --- | --- |
//! | `baseColorTexture`, `baseColorFactor`, `alphaMode`, `alphaCutoff` | As in glTF |
//! | `speed` | Repeats of the texture per second, along u and v |
//! | `lit` | Whether lights affect it. Without it, they do not |

use glam::Vec2;
use resobridge_bindings::engine::{ColorProfile, Panner2D, PbsMetallic, UnlitMaterial};
use resobridge_bridge::{
    ConvertError, MaterialContext, MaterialConverter, MaterialHandle, Rank, TextureRole, register_material_converter,
};
use resobridge_scene::{Color, Material, Wrap};

use crate::look::{Alpha, MATERIAL_KEY, engine_color};
use crate::mapping::UvChannels;

const PROPERTIES: [&str; 6] = ["baseColorTexture", "baseColorFactor", "alphaMode", "alphaCutoff", "speed", "lit"];

struct PanningConverter;

register_material_converter!(PanningConverter, Rank::BuiltIn);

impl MaterialConverter for PanningConverter {
    fn name(&self) -> &str {
        "panning"
    }

    fn shaders(&self) -> Vec<&str> {
        vec!["Panning"]
    }

    fn convert(&self, source: &Material, context: &mut MaterialContext<'_>) -> Result<MaterialHandle, ConvertError> {
        let map = source.texture("baseColorTexture").ok_or_else(|| ConvertError::new("it has no baseColorTexture"))?;
        let speed = source.vector("speed").ok_or_else(|| ConvertError::new("it needs a speed, such as [0.1, 0]"))?;
        for name in source.properties.keys().filter(|name| !PROPERTIES.contains(&name.as_str())) {
            context.lose(format!("{name:?} is dropped: Panning has only {}", PROPERTIES.join(", ")));
        }
        let mut channels = UvChannels::default();
        let mapping = channels.place(map).unwrap_or_default();
        channels.request(context.mesh_recipe());
        let texture = context.texture(&map.image, map.sampler, TextureRole::Color);
        let (color, alpha) =
            (engine_color(source.color("baseColorFactor").unwrap_or(Color::WHITE)), Alpha::of_gltf(source));
        // The offset is left to the panner: a write to a driven field is lost.
        let (material, offset) = if source.flag("lit").unwrap_or(false) {
            let lit = PbsMetallic::new().albedo_texture(&texture).albedo_color(color).metallic(0.0).smoothness(0.0);
            let lit = lit.texture_scale(mapping.scale).blend_mode(alpha.blend_mode()).alpha_cutoff(alpha.cutoff());
            let lit = context.add(MATERIAL_KEY, lit);
            (lit.upcast(), lit.member(PbsMetallic::TEXTURE_OFFSET))
        } else {
            let unlit = UnlitMaterial::new()
                .texture(&texture)
                .tint_color(color)
                .texture_scale(mapping.scale)
                .blend_mode(alpha.blend_mode())
                .alpha_cutoff(alpha.cutoff())
                .use_vertex_colors(context.surface().has_colors)
                .vertex_color_interpolation_space(ColorProfile::Linear);
            let unlit = context.add(MATERIAL_KEY, unlit);
            (unlit.upcast(), unlit.member(UnlitMaterial::TEXTURE_OFFSET))
        };
        let period = [map.sampler.wrap_u, map.sampler.wrap_v].map(|wrap| if wrap == Wrap::Mirror { 2.0 } else { 1.0 });
        let panner = Panner2D::new().target(offset).speed(Vec2::new(speed.x, speed.y)).repeat(period.into());
        context.add("panner", panner.offset(mapping.offset));
        Ok(material)
    }
}
