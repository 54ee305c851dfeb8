//! What Poiyomi lays over its main texture, in the order in which it does.

use glam::{Affine2, Vec2, Vec3, Vec4, Vec4Swizzles};
use resobridge_scene::{Color, Texture};

use super::painting::{Painting, Stroke, is_there};
use super::retouch::{Adjustment, Decal, Hue};
use super::{images, liltoon};
use crate::look::Look;
use crate::reading::Losses;
use crate::unity::Reader;

pub struct Matcap {
    map: Texture,
    tint: Vec3,
    /// The share of the surface's own colour that it takes the place of.
    replaces: f32,
}

impl Matcap {
    pub fn read(source: Reader<'_>, losses: &mut Losses) -> Option<Self> {
        let map = source.map("_Matcap").filter(|map| source.is_on("_MatcapEnable") && is_there(map))?;
        if source.has_map("_MatcapMask") {
            losses.lose("the matcap is dropped, since it does not cover the whole surface");
            return None;
        }
        source.report_switches(
            &[("_MatcapMultiply", "what the matcap multiplies"), ("_MatcapMixed", "what the matcap mixes")],
            losses,
        );
        let (opacity, replaces) = (source.alpha("_MatcapColor", 1.0), source.number("_MatcapReplace", 1.0));
        let adds: f32 =
            ["_MatcapAdd", "_MatcapScreen", "_MatcapAddToLight"].map(|name| source.number(name, 0.0)).iter().sum();
        let tint = source.rgb("_MatcapColor", [1.0; 3]) * source.number("_MatcapIntensity", 1.0);
        Some(Self { map, tint: tint * opacity * (replaces + adds), replaces: (replaces * opacity).clamp(0.0, 1.0) })
    }

    pub fn added(self) -> (Texture, Vec3) {
        (images::premultiplied(self.map), self.tint)
    }
}

pub fn painted(mut look: Look, source: Reader<'_>, matcap: Option<&Matcap>, losses: &mut Losses) -> Look {
    let mut painting = Painting::on(look.base_map.take());
    mask_alpha(&mut look, &mut painting, source, losses);
    let adjusted = adjustment(source, &painting, losses);
    let decals = (0..4).filter_map(|index| decal(index, source, &painting, losses));
    let layers: Vec<Layer> = adjusted.into_iter().chain(decals).collect();
    if !layers.is_empty() {
        let color = look.base_color.to_linear();
        painting.add(Stroke::Tint(color.with_w(1.0)), None, None);
        look.base_color = Color::Linear(Vec4::ONE.with_w(color.w));
    }
    layers.into_iter().for_each(|(stroke, picture, mask)| painting.add(stroke, picture, mask));
    if let Some(matcap) = matcap.filter(|matcap| matcap.replaces > 0.0) {
        painting.add(Stroke::Cover(matcap.replaces), Some(matcap.map.clone()), None);
    }
    Look { base_map: painting.finish(&format!("{} (painted)", source.0.name)), ..look }
}

type Layer = (Stroke, Option<Texture>, Option<Texture>);

/// A mask as it lies on the painting, which is `None` if there is none. Fails if it has a mapping of its own.
fn mask(name: &str, source: Reader<'_>, painting: &Painting) -> Result<Option<Texture>, ()> {
    let placed = |map| painting.placed(map).filter(|_| source.mode(&format!("{name}UV"), 0) == 0).ok_or(());
    source.map(name).map(placed).transpose()
}

fn mask_alpha(look: &mut Look, painting: &mut Painting, source: Reader<'_>, losses: &mut Losses) {
    let mode @ 1.. = source.mode("_MainAlphaMaskMode", 2) else { return };
    let (scale, offset) = (source.number("_AlphaMaskBlendStrength", 1.0), source.number("_AlphaMaskValue", 0.0));
    let (scale, offset) = if source.is_on("_AlphaMaskInvert") { (-scale, 1.0 + offset) } else { (scale, offset) };
    match mask("_AlphaMask", source, painting) {
        Ok(None) => {}
        Ok(mask) => liltoon::mask_alpha(look, painting, Stroke::Alpha { scale, offset, mode }, mask),
        Err(()) => losses.lose("the alpha mask is dropped, since it has a mapping of its own"),
    }
}

/// `name` gives the property that ends so.
fn hue(source: Reader<'_>, name: impl Fn(&str) -> String, losses: &mut Losses) -> Hue {
    source.report_switches(&[(&name("Speed"), "the cycling of its hue")], losses);
    let (is_hsv, is_chosen) = (source.is_on(&name("ColorSpace")), source.mode(&name("SelectOrShift"), 1) == 0);
    Hue { turns: source.number(&name(""), 0.0), is_hsv, is_chosen }
}

fn adjustment(source: Reader<'_>, painting: &Painting, losses: &mut Losses) -> Option<Layer> {
    source.is_on("_MainColorAdjustToggle").then_some(())?;
    let hue = source.is_on("_MainHueShiftToggle").then(|| hue(source, |end| format!("_MainHueShift{end}"), losses));
    let mask_fades_hue = source.mode("_MainHueShiftReplace", 1) != 0;
    let hue = hue.filter(|hue| hue.is_chosen || hue.turns != 0.0 || !mask_fades_hue);
    let [saturation, brightness] = ["_Saturation", "_MainBrightness"].map(|name| source.number(name, 0.0));
    let gamma = source.number("_MainGamma", 1.0);
    (hue.is_some() || [saturation, brightness, gamma] != [0.0, 0.0, 1.0]).then_some(())?;
    let Ok(mask) = mask("_MainColorAdjustTexture", source, painting) else {
        losses.lose("colour adjustment is dropped, since its mask has a mapping of its own");
        return None;
    };
    Some((Stroke::Adjust(Adjustment { hue, mask_fades_hue, gamma, saturation, brightness }), mask, None))
}

fn decal(index: usize, source: Reader<'_>, painting: &Painting, losses: &mut Losses) -> Option<Layer> {
    // Most of a decal's properties end in its number, which the first leaves out. Newer ones have it in the middle.
    let number = if index == 0 { String::new() } else { index.to_string() };
    let (name, newer) = (|rest: &str| format!("_Decal{rest}{number}"), |rest: &str| format!("_Decal{index}{rest}"));
    source.is_on(&name("Enabled")).then_some(())?;
    let (ordinal, picture) = (["first", "second", "third", "fourth"][index], source.map(&name("Texture")));
    let unusual = [format!("{}UV", name("Texture")), name("MirroredUVMode"), newer("FaceMask"), newer("GlobalMask")];
    let is_plain =
        painting.is_plain() && !unusual.iter().any(|name| source.is_on(name)) && picture.iter().all(is_there);
    let Some(mask) = mask("_DecalMask", source, painting).ok().filter(|_| is_plain) else {
        losses.lose(format!("the {ordinal} decal is dropped, since it does not lie plainly on the main texture"));
        return None;
    };
    for (switch, part) in
        [("EmissionStrength", "glow"), ("RotationSpeed", "spin"), ("OverrideAlpha", "change of alpha")]
    {
        source.report_switches(&[(&name(switch), &format!("the {ordinal} decal's {part}"))], losses);
    }
    let position = source.vector(&name("Position")).map_or(Vec2::splat(0.5), Vec4::xy);
    let size = source.vector(&name("Scale")).map_or(Vec2::ONE, Vec4::xy);
    let sides = source.vector(&name("SideOffset")).unwrap_or_default();
    let (middle, size) = (position + (sides.yw() - sides.xz()) / 2.0, size + sides.xz() + sides.yw());
    let placement = Affine2::from_translation(Vec2::splat(0.5))
        * Affine2::from_scale(size.recip())
        * Affine2::from_angle(source.number(&name("Rotation"), 0.0).to_radians())
        * Affine2::from_translation(-middle);
    let opacity = source.alpha(&name("Color"), 1.0) * source.number(&name("BlendAlpha"), 1.0).clamp(0.0, 1.0);
    let decal = Decal {
        placement,
        is_tiled: source.is_on(&name("Tiled")),
        symmetry: source.mode(&name("SymmetryMode"), 0),
        color: source.rgb(&name("Color"), [1.0; 3]).extend(opacity),
        hue: source.is_on(&name("HueShiftEnabled")).then(|| hue(source, |end| name(&format!("HueShift{end}")), losses)),
        blend: source.mode(&name("BlendType"), 0),
        mask_channel: source.mode(&newer("MaskChannel"), index as i32).clamp(0, 3) as usize,
        intensity: source.number(&name("AlphaIntensity"), 1.0),
    };
    Some((Stroke::Decal(decal), picture, mask))
}
