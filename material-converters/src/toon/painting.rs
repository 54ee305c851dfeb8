//! Bakes into one image what a toon shader does to its textures and the engine's cannot.

use std::sync::Arc;

use glam::{Affine2, IVec2, UVec2, Vec2, Vec3, Vec4, Vec4Swizzles};
use resobridge_scene::{Asset, AssetError, AssetSource, Color, ContentId, Image, Pixels, Texture, Wrap};

use super::retouch::{Adjustment, Decal};

/// What is done to each texel, in linear light.
#[derive(Clone, Debug)]
pub enum Stroke {
    Tint(Vec4),
    /// Hue added, saturation and value multiplied, and a power that comes first.
    Tone(Vec4),
    /// The first picture times this colour is laid over it.
    Layer {
        color: Vec4,
        blend: i32,
        alpha_mode: i32,
    },
    /// The first picture's red, times `scale` plus `offset`, changes its alpha.
    Alpha {
        scale: f32,
        offset: f32,
        mode: i32,
    },
    /// It is multiplied by the first picture's colour and alpha.
    Mask,
    /// It is multiplied by its own alpha.
    Opacity,
    /// The first picture is its mask.
    Adjust(Adjustment),
    Decal(Decal),
    /// It darkens by this share of the first picture's mean alpha, to make room for a matcap that is added.
    Cover(f32),
}

/// A stroke, its picture and a mask whose red says how much of it applies. Missing ones are white.
type Step = (Stroke, [Option<Texture>; 2]);

#[derive(Clone)]
pub struct Painting {
    base: Option<Texture>,
    /// From the mesh's UVs to the result's.
    transform: Affine2,
    steps: Vec<Step>,
}

/// A painting with a decal is at least this large, since the decal fills only a part of it.
const DECAL_CANVAS: UVec2 = UVec2::splat(512);

pub fn is_there(texture: &Texture) -> bool {
    texture.image.size.min_element() > 0
}

impl Painting {
    pub fn on(base: Option<Texture>) -> Self {
        Self { transform: base.as_ref().map_or(Affine2::IDENTITY, |own| own.transform), base, steps: Vec::new() }
    }

    /// The pictures' transforms start from the result's UVs. One that is missing must not cost the whole result.
    pub fn add(&mut self, stroke: Stroke, picture: Option<Texture>, mask: Option<Texture>) {
        self.steps.push((stroke, [picture, mask].map(|own| own.filter(is_there))));
    }

    /// A texture on the mesh's UVs, as it lies on the result's. `None` if the result repeats, so that it cannot.
    pub fn placed(&self, mut texture: Texture) -> Option<Texture> {
        let is_alike = texture.transform == self.transform;
        texture.transform = if is_alike { Affine2::IDENTITY } else { texture.transform };
        (is_alike || self.transform == Affine2::IDENTITY).then_some(texture)
    }

    /// Whether the result lies on the mesh's UVs as they are.
    pub fn is_plain(&self) -> bool {
        self.transform == Affine2::IDENTITY
    }

    fn pictures(&self) -> impl Iterator<Item = &Texture> {
        self.base.iter().chain(self.steps.iter().flat_map(|(_, pictures)| pictures.iter().flatten()))
    }

    /// As large as the largest of its pictures.
    fn size(&self) -> UVec2 {
        let has_decal = self.steps.iter().any(|(stroke, _)| matches!(stroke, Stroke::Decal(_)));
        let least = if has_decal { DECAL_CANVAS } else { UVec2::splat(4) };
        self.pictures().map(|own| own.image.size).fold(least, UVec2::max)
    }

    pub fn finish(self, name: &str) -> Option<Texture> {
        if self.steps.is_empty() {
            return self.base;
        }
        let (base, size) = (self.base.clone(), self.size());
        let image = Arc::new(Image::new(name, size, Asset::new(self)));
        let mut texture = base.unwrap_or_else(|| Texture::new(Arc::clone(&image)));
        texture.image = image;
        Some(texture)
    }
}

impl AssetSource<Pixels> for Painting {
    fn content_id(&self) -> Result<ContentId, AssetError> {
        let has = self.steps.iter().map(|(stroke, pictures)| (stroke, pictures.each_ref().map(Option::is_some)));
        let recipe = ContentId::of(format!("{} {:?}", self.base.is_some(), has.collect::<Vec<_>>()).as_bytes());
        self.pictures().try_fold(recipe, |id, own| {
            let mapping = format!("{} {:?}", own.transform, own.sampler);
            Ok(id.and(own.image.data.content_id()?.as_bytes()).and(mapping.as_bytes()))
        })
    }

    fn load(&self) -> Result<Pixels, AssetError> {
        let open = |texture: &Option<Texture>| texture.as_ref().map(Picture::load).transpose();
        let base = open(&self.base)?.map(|base| Picture { transform: Affine2::IDENTITY, ..base });
        let opened = |(stroke, [picture, mask]): &Step| match (stroke, open(picture)?) {
            (Stroke::Cover(share), picture) => {
                let left = 1.0 - share * picture.map_or(1.0, |own| own.mean_alpha());
                Ok((Stroke::Tint(Vec3::splat(left).extend(1.0)), [None, None]))
            }
            (stroke, picture) => Ok((stroke.clone(), [picture, open(mask)?])),
        };
        let steps: Vec<_> = self.steps.iter().map(opened).collect::<Result<_, AssetError>>()?;
        let size = self.size();
        Pixels::try_from_fn(size, |x, y| {
            let uv = (UVec2::new(x, size.y - 1 - y).as_vec2() + 0.5) / size.as_vec2();
            let read = |picture: &Option<Picture>, uv| picture.as_ref().map_or(Vec4::ONE, |own| own.at(uv));
            let paint = |below, (stroke, [picture, mask]): &(Stroke, [Option<Picture>; 2])| {
                let place = if let Stroke::Decal(decal) = stroke { decal.place(uv) } else { Some(uv) };
                place.map_or(below, |place| stroke.over(below, read(picture, place), read(mask, uv)))
            };
            let color = steps.iter().fold(read(&base, uv), paint);
            (color.xyz().map(Color::srgb_from_linear).extend(color.w) * 255.0).round().as_u8vec4().to_array()
        })
    }
}

struct Picture {
    pixels: Pixels,
    transform: Affine2,
    is_clamped: bool,
    linear: [f32; 256],
}

impl Picture {
    fn load(texture: &Texture) -> Result<Self, AssetError> {
        let linear = std::array::from_fn(|byte| Color::linear_from_srgb(byte as f32 / 255.0));
        let is_clamped = texture.sampler.wrap_u == Wrap::Clamp;
        Ok(Self { pixels: texture.image.data.load()?, transform: texture.transform, is_clamped, linear })
    }

    /// Counted from the bottom left.
    fn texel(&self, place: IVec2) -> Vec4 {
        let size = self.pixels.size().as_ivec2();
        let place = if self.is_clamped { place.clamp(IVec2::ZERO, size - 1) } else { place.rem_euclid(size) };
        let index = (size.y - 1 - place.y) as usize * size.x as usize + place.x as usize;
        let [red, green, blue, alpha] = self.pixels.rgba().as_chunks::<4>().0[index];
        Vec3::from([red, green, blue].map(|byte| self.linear[usize::from(byte)])).extend(f32::from(alpha) / 255.0)
    }

    /// Within the disc that a matcap uses.
    fn mean_alpha(&self) -> f32 {
        const SAMPLES: u16 = 32;
        let steps = || (0..SAMPLES).map(|step| (f32::from(step) + 0.5) / f32::from(SAMPLES));
        let places = steps().flat_map(|u| steps().map(move |v| Vec2::new(u, v)));
        let alphas: Vec<f32> = places.filter(|uv| (*uv - 0.5).length() < 0.5).map(|uv| self.at(uv).w).collect();
        alphas.iter().sum::<f32>() / alphas.len() as f32
    }

    fn at(&self, uv: Vec2) -> Vec4 {
        let place = self.transform.transform_point2(uv) * self.pixels.size().as_vec2() - 0.5;
        let (corner, share) = (place.floor().as_ivec2(), place.fract_gl());
        let row = |start: IVec2| self.texel(start).lerp(self.texel(start.saturating_add(IVec2::X)), share.x);
        row(corner).lerp(row(corner.saturating_add(IVec2::Y)), share.y)
    }
}

impl Stroke {
    fn over(&self, below: Vec4, picture: Vec4, mask: Vec4) -> Vec4 {
        let rgb = below.xyz();
        match *self {
            Self::Adjust(ref adjustment) => adjustment.over(below, picture),
            Self::Decal(ref decal) => decal.over(below, picture, mask),
            Self::Cover(_) => below,
            Self::Tint(color) => below * color,
            Self::Tone(tone) => rgb.lerp(toned(rgb, tone), mask.x).extend(below.w),
            Self::Mask => (rgb * picture.xyz() * picture.w).extend(below.w),
            Self::Opacity => (rgb * below.w).extend(1.0),
            Self::Alpha { scale, offset, mode } => {
                below.with_w(with_alpha(below.w, (picture.x * scale + offset).clamp(0.0, 1.0), mode))
            }
            Self::Layer { color, blend, alpha_mode } => {
                let (own, alpha) = ((picture * color).xyz(), picture.w * color.w * mask.x);
                let mixed = match blend {
                    1 => rgb + own,
                    2 => (rgb + own - rgb * own).max(rgb),
                    3 => rgb * own,
                    _ => own,
                };
                rgb.lerp(mixed, if alpha_mode == 0 { alpha } else { 1.0 })
                    .extend(with_alpha(below.w, alpha, alpha_mode))
            }
        }
    }
}

/// lilToon and Poiyomi number their modes alike.
fn with_alpha(below: f32, own: f32, mode: i32) -> f32 {
    match mode {
        1 => own,
        2 => below * own,
        3 => (below + own).min(1.0),
        4 => (below - own).max(0.0),
        _ => below,
    }
}

pub fn toned(rgb: Vec3, tone: Vec4) -> Vec3 {
    let rgb = rgb.powf(tone.w);
    let (value, top) = (rgb.max_element(), rgb.max_position());
    let spread = value - rgb.min_element();
    let sixths = 2.0 * top as f32 + (rgb[(top + 1) % 3] - rgb[(top + 2) % 3]) / spread.max(f32::MIN_POSITIVE);
    let (hue, saturation) = (sixths + 6.0 * tone.x, (spread / value.max(f32::MIN_POSITIVE) * tone.y).clamp(0.0, 1.0));
    let pure = Vec3::new(0.0, 2.0, 4.0).map(|peak| (((hue - peak).rem_euclid(6.0) - 3.0).abs() - 1.0).clamp(0.0, 1.0));
    Vec3::ONE.lerp(pure, saturation) * (value * tone.z).clamp(0.0, 1.0)
}
