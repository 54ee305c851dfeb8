//! A widget's picture or text.

use glam::{Vec2, Vec4};
use resobridge_bindings::engine::{
    self, BlendMode, NineSliceSizing, RawImage, Sidedness, Slot, SpriteProvider, TiledRawImage,
    TiledRawImageTileSizeBasis, UiUnlitMaterial, ZWrite,
};
use resobridge_bindings::{Binding, Handle};
use resobridge_bridge::{Context, TextureRole};
use resobridge_link::Rect;
use resobridge_scene::components::{Content, Graphic, Picture, Rectangle, Text};
use resobridge_scene::{NodeId, Texture};

use super::placement::Place;
use crate::behaviour::parts::to;
use crate::color::engine_color;
use crate::text::{horizontal_alignment, vertical_alignment};

pub fn declare(graphic: &Graphic, place: &Place, slot: &Handle<Slot>, context: &mut Context<'_>) {
    let mut component = match &graphic.content {
        Content::Text { text, least_size } => label(text, *least_size, graphic, place.scale.y).into(),
        Content::Picture(picture) => {
            let mut component = image(picture, place.scale, context);
            component.insert("Tint", engine_color(graphic.color));
            if place.is_backing {
                component.insert("Material", to(backing(place.is_covered, context).target()));
            }
            component
        }
    };
    component.insert("Enabled", graphic.enabled);
    component.insert("InteractionTarget", graphic.is_touchable);
    context.add_to(slot, "widget/graphic", component);
}

fn label(text: &Text, least_size: Option<f32>, graphic: &Graphic, scale: f32) -> engine::Text {
    let mut label = engine::Text::new()
        .content(text.text.as_str())
        .parse_rich_text(text.rich)
        .size(text.size * scale)
        .color(engine_color(graphic.color))
        .horizontal_align(horizontal_alignment(text.horizontal))
        .vertical_align(vertical_alignment(text.vertical))
        .horizontal_auto_size(false)
        .vertical_auto_size(least_size.is_some());
    if let Some(least) = least_size {
        label = label.auto_size_min(least * scale).auto_size_max(text.size * scale);
    }
    if text.line_spacing == 1.0 { label } else { label.line_height(text.line_spacing) }
}

fn image(picture: &Picture, scale: Vec2, context: &mut Context<'_>) -> Binding {
    let Some(texture) = &picture.texture else { return engine::Image::new().into() };
    let provider = context.texture(&texture.image, texture.sampler, TextureRole::Color);
    let (size, Rectangle { min: position, size: extent }) = (picture.natural_size * scale, picture.region);
    let region = Rect::new(position, extent);
    if picture.is_tiled {
        let tiles = TiledRawImage::new().size_basis(TiledRawImageTileSizeBasis::Absolute);
        return tiles.texture(&provider).tile_size(size).into();
    }
    if picture.borders == Vec4::ZERO {
        return RawImage::new().texture(&provider).uv_rect(region).preserve_aspect(picture.keeps_aspect).into();
    }
    let units_per_pixel = size.min_element() / (extent * sent_size(texture, context)).min_element().max(1.0);
    let sprite = SpriteProvider::new().texture(&provider).rect(region).borders(picture.borders).scale(units_per_pixel);
    let sprite = context.add("widget/sprite", sprite);
    engine::Image::new().sprite(&sprite).preserve_aspect(false).nine_slice_sizing(NineSliceSizing::TextureSize).into()
}

fn sent_size(texture: &Texture, context: &Context<'_>) -> Vec2 {
    let (size, limit) = (texture.image.size.as_vec2(), context.options().max_texture_size.filter(|limit| *limit > 0));
    size * limit.map_or(1.0, |limit| (limit as f32 / size.max_element()).min(1.0))
}

/// Without depth behind a canvas, what lies further back shows through it. A picture that others are drawn on steps
/// back for them. One that is alone does not, or it would sink into the wall that it hangs on.
fn backing(is_covered: bool, context: &mut Context<'_>) -> Handle<UiUnlitMaterial> {
    let (key, offset) = if is_covered { ("widget/backing", 1.0) } else { ("widget/picture", 0.0) };
    let mut root = context.shared_on(NodeId::ROOT);
    if root.has(key) {
        return root.handle_to(key);
    }
    let material = UiUnlitMaterial::new().blend_mode(BlendMode::Alpha).sidedness(Sidedness::Double);
    let material = material.alpha_clip(true).alpha_cutoff(0.01).z_write(ZWrite::On);
    root.add(key, material.offset_factor(offset).offset_units(100.0 * offset))
}
