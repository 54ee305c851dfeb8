//! The Unlit family, sprites, uGUI's shaders, and UniGLTF's unlit shader.

use resobridge_scene::{Color, Material};

use super::Reader;
use crate::look::{Alpha, Look};
use crate::reading::{Losses, Reading, register_reading};

const COLOR: &str = "Unlit/Color";
const TEXTURE: &str = "Unlit/Texture";
const TRANSPARENT: &str = "Unlit/Transparent";
const CUTOUT: &str = "Unlit/Transparent Cutout";
const UNI_UNLIT: &str = "UniGLTF/UniUnlit";
const FLARE: &str = "FX/Flare";
const OCCLUSION: &str = "VR/SpatialMapping/Occlusion";
const SPRITES: [&str; 6] = [
    "Sprites/Default",
    "VRChat/Sprites/Default",
    "UI/Default",
    "UI/DefaultETC1",
    "UI/Unlit/Transparent",
    "UI/Unlit/Detail",
];
const LIT_SPRITES: [&str; 5] =
    ["Sprites/Diffuse", "VRChat/Sprites/Diffuse", "UI/Lit/Transparent", "UI/Lit/Bumped", "UI/Lit/Detail"];
const FONTS: [&str; 4] = ["GUI/Text Shader", "UI/Default Font", "UI/Unlit/Text", "UI/Unlit/Text Detail"];

struct Unlit;

register_reading!(Unlit);

impl Reading for Unlit {
    fn name(&self) -> &str {
        "unity-unlit"
    }

    fn shaders(&self) -> Vec<&str> {
        [&[COLOR, TEXTURE, TRANSPARENT, CUTOUT, UNI_UNLIT, FLARE, OCCLUSION][..], &SPRITES, &LIT_SPRITES, &FONTS]
            .concat()
    }

    fn read(&self, material: &Material, losses: &mut Losses) -> Look {
        let source = Reader(material);
        let mut look = Look { is_lit: false, ..source.main_look() };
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
                look.is_double_sided = source.is_double_sided("_CullMode", losses);
                look.vertex_colors = Some(source.is_on("_VColBlendMode"));
            }
            OCCLUSION => return super::invisible(losses),
            name => {
                (look.alpha, look.is_double_sided, look.vertex_colors) = (Alpha::Blend, true, Some(true));
                look.is_lit = LIT_SPRITES.contains(&name);
                if name == FLARE {
                    (look.base_color, look.alpha) = (Color::WHITE, Alpha::Additive);
                }
                if name.ends_with("Detail") || name.ends_with("Bumped") {
                    source.report_maps(&["_DetailTex", "_MainBump", "_DetailBump"], losses);
                }
            }
        }
        look
    }
}
