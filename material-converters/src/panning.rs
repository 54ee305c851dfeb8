//! The shader `Panning`: a texture that scrolls, moved by a `Panner2D` for every user and without the bridge running.
//!
//! | Property | Meaning |
//! | --- | --- |
//! | `baseColorTexture`, `baseColorFactor`, `alphaMode`, `alphaCutoff` | As in glTF |
//! | `speed` | Repeats of the texture per second, along u and v |
//! | `lit` | Whether lights affect it. Without it, they do not |

use glam::{Vec2, Vec4Swizzles};
use resobridge_bindings::Handle;
use resobridge_bindings::engine::{ColorProfile, Panner2D, PbsMetallic, UnlitMaterial};
use resobridge_bridge::{ConvertError, MaterialContext, MaterialHandle, TextureRole};
use resobridge_scene::{Color, Material, Texture, Wrap};

use crate::look::{Alpha, Look, engine_color};
use crate::mapping::UvChannels;
use crate::reading::{Losses, Reading, register_reading};

const PROPERTIES: [&str; 6] = ["baseColorTexture", "baseColorFactor", "alphaMode", "alphaCutoff", "speed", "lit"];

struct Panning;

register_reading!(Panning);

impl Reading for Panning {
    fn name(&self) -> &str {
        "panning"
    }

    fn shaders(&self) -> Vec<&str> {
        vec!["Panning"]
    }

    fn reads_gltf_names(&self, _: &Material) -> bool {
        true
    }

    fn read(&self, source: &Material, losses: &mut Losses) -> Look {
        for name in source.properties.keys().filter(|name| !PROPERTIES.contains(&name.as_str())) {
            losses.lose(format!("{name:?} is dropped: Panning has only {}", PROPERTIES.join(", ")));
        }
        Look {
            is_lit: source.flag("lit").unwrap_or(false),
            base_color: source.color("baseColorFactor").unwrap_or(Color::WHITE),
            base_map: source.texture("baseColorTexture").cloned(),
            alpha: Alpha::of_gltf(source),
            panning: source.vector("speed").map(|speed| speed.xy()),
            ..Look::default()
        }
    }

    fn check(&self, source: &Material, _: &mut MaterialContext<'_>) -> Result<(), ConvertError> {
        source.texture("baseColorTexture").ok_or_else(|| ConvertError::new("it has no baseColorTexture"))?;
        source.vector("speed").map(drop).ok_or_else(|| ConvertError::new("it needs a speed, such as [0.1, 0]"))
    }
}

pub fn declare(look: &Look, map: &Texture, speed: Vec2, context: &mut MaterialContext<'_>) -> MaterialHandle {
    let mut channels = UvChannels::default();
    let mapping = channels.place(map).unwrap_or_default();
    channels.request(context.mesh_recipe());
    let texture = context.texture(&map.image, map.sampler, TextureRole::Color);
    let (color, alpha) = (engine_color(look.base_color), look.alpha);
    // The offset is left to the panner: a write to a driven field is lost.
    let (material, offset) = if look.is_lit {
        let lit = PbsMetallic::new().albedo_texture(&texture).albedo_color(color).metallic(0.0).smoothness(0.0);
        let lit = lit.texture_scale(mapping.scale).blend_mode(alpha.blend_mode()).alpha_cutoff(alpha.cutoff());
        let lit: Handle<PbsMetallic> = look.add(lit, context).cast_unchecked();
        (lit.upcast(), lit.member(PbsMetallic::TEXTURE_OFFSET))
    } else {
        let unlit = UnlitMaterial::new()
            .texture(&texture)
            .tint_color(color)
            .texture_scale(mapping.scale)
            .blend_mode(alpha.blend_mode())
            .alpha_cutoff(alpha.cutoff())
            .use_vertex_colors(look.uses_vertex_colors(context))
            .vertex_color_interpolation_space(ColorProfile::Linear);
        let unlit: Handle<UnlitMaterial> = look.add(unlit, context).cast_unchecked();
        (unlit.upcast(), unlit.member(UnlitMaterial::TEXTURE_OFFSET))
    };
    let period = [map.sampler.wrap_u, map.sampler.wrap_v].map(|wrap| if wrap == Wrap::Mirror { 2.0 } else { 1.0 });
    let panner = Panner2D::new().target(offset).speed(speed).repeat(period.into());
    context.add("panner", panner.offset(mapping.offset));
    material
}
