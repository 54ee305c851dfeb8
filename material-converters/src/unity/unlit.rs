//! The Unlit family, sprites, and UniGLTF's unlit shader.

use resobridge_bridge::{
    ConvertError, MaterialContext, MaterialConverter, MaterialHandle, Rank, register_material_converter,
};
use resobridge_scene::{Color, Material};

use super::Reader;
use crate::look::{Alpha, Look};

const COLOR: &str = "Unlit/Color";
const TEXTURE: &str = "Unlit/Texture";
const TRANSPARENT: &str = "Unlit/Transparent";
const CUTOUT: &str = "Unlit/Transparent Cutout";
const UNI_UNLIT: &str = "UniGLTF/UniUnlit";

struct UnlitConverter;

register_material_converter!(UnlitConverter, Rank::BuiltIn);

impl MaterialConverter for UnlitConverter {
    fn name(&self) -> &str {
        "unity-unlit"
    }

    fn shaders(&self) -> Vec<&str> {
        vec![COLOR, TEXTURE, TRANSPARENT, CUTOUT, UNI_UNLIT, "Sprites/Default", "UI/Default"]
    }

    fn convert(&self, material: &Material, context: &mut MaterialContext<'_>) -> Result<MaterialHandle, ConvertError> {
        let source = Reader(material);
        let (mut look, mut extras) = (Look { is_lit: false, ..source.main_look() }, source.extras());
        match material.shader.as_str() {
            COLOR => look.base_map = None,
            TEXTURE => look.base_color = Color::WHITE,
            TRANSPARENT => (look.base_color, look.alpha) = (Color::WHITE, Alpha::Blend),
            CUTOUT => (look.base_color, look.alpha) = (Color::WHITE, source.cutout()),
            UNI_UNLIT => {
                look.alpha = match source.mode("_BlendMode", 0) {
                    1 => source.cutout(),
                    2 => Alpha::Blend,
                    _ => Alpha::Opaque,
                };
                look.is_double_sided = source.is_double_sided("_CullMode", context);
                extras.vertex_colors = Some(source.is_on("_VColBlendMode"));
            }
            _ => (look.alpha, look.is_double_sided, extras.vertex_colors) = (Alpha::Blend, true, Some(true)),
        }
        Ok(look.declare_with(&extras, context))
    }
}
