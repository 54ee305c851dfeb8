//! Poiyomi's colour adjustment and decals, as what they do to one texel in linear light.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use glam::{Affine2, Mat3, Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};

use super::painting::toned;

/// OKLab's two steps.
const CONES_FROM_RGB: Mat3 = Mat3::from_cols_array_2d(&[
    [0.412_221_46, 0.211_903_5, 0.088_302_46],
    [0.536_332_55, 0.680_699_5, 0.281_718_85],
    [0.051_445_995, 0.107_396_96, 0.629_978_7],
]);
const LAB_FROM_CONES: Mat3 = Mat3::from_cols_array_2d(&[
    [0.210_454_26, 1.977_998_5, 0.025_904_037],
    [0.793_617_8, -2.428_592_2, 0.782_771_77],
    [-0.004_072_047, 0.450_593_7, -0.808_675_77],
]);
static INVERSES: LazyLock<[Mat3; 2]> = LazyLock::new(|| [CONES_FROM_RGB.inverse(), LAB_FROM_CONES.inverse()]);

const GREY: Vec3 = Vec3::new(0.3, 0.59, 0.11);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hue {
    pub turns: f32,
    /// Otherwise it goes by OKLab.
    pub is_hsv: bool,
    /// Whether every colour gets this hue, rather than being turned by it.
    pub is_chosen: bool,
}

impl Hue {
    fn of(self, rgb: Vec3) -> Vec3 {
        if self.is_hsv {
            let start = if self.is_chosen { Vec3::splat(rgb.min_element()).with_x(rgb.max_element()) } else { rgb };
            return toned(start, Vec4::new(self.turns, 1.0, 1.0, 1.0));
        }
        let lab = LAB_FROM_CONES * (CONES_FROM_RGB * rgb).map(f32::cbrt);
        let chroma = if self.is_chosen { Vec2::X * lab.yz().length() } else { lab.yz() };
        let chroma = Vec2::from_angle(self.turns * TAU).rotate(chroma);
        INVERSES[0] * (INVERSES[1] * Vec3::new(lab.x, chroma.x, chroma.y)).map(|root| root.powi(3))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Adjustment {
    pub hue: Option<Hue>,
    /// Otherwise the mask takes from the turn.
    pub mask_fades_hue: bool,
    pub gamma: f32,
    /// 0 changes nothing, as for `brightness`.
    pub saturation: f32,
    pub brightness: f32,
}

impl Adjustment {
    /// The mask's red is for hue, its green for brightness, its blue for saturation and its alpha for gamma.
    pub fn over(&self, below: Vec4, mask: Vec4) -> Vec4 {
        let rgb = match self.hue {
            Some(hue) if self.mask_fades_hue => below.xyz().lerp(hue.of(below.xyz()), mask.x),
            Some(hue) => Hue { turns: hue.turns + mask.x - 1.0, ..hue }.of(below.xyz()),
            None => below.xyz(),
        };
        let rgb = rgb.lerp(rgb.abs().powf(self.gamma), mask.w);
        let rgb = rgb.lerp(Vec3::splat(rgb.dot(GREY)), -self.saturation * mask.z);
        (rgb * (1.0 + self.brightness * mask.y)).clamp(Vec3::ZERO, Vec3::ONE).extend(below.w)
    }
}

#[derive(Clone, Debug)]
pub struct Decal {
    /// From the mesh's UVs to a square that it fills.
    pub placement: Affine2,
    pub is_tiled: bool,
    /// 1 mirrors the right half of the UVs onto the left, and 2 repeats it there.
    pub symmetry: i32,
    pub color: Vec4,
    pub hue: Option<Hue>,
    pub blend: i32,
    pub mask_channel: usize,
    pub intensity: f32,
}

impl Decal {
    /// Where in the decal a place on the mesh is, if it is in it.
    pub fn place(&self, uv: Vec2) -> Option<Vec2> {
        let across = match self.symmetry {
            1 => (uv.x - 0.5).abs() + 0.5,
            2 if uv.x < 0.5 => uv.x + 0.5,
            _ => uv.x,
        };
        let own = self.placement.transform_point2(uv.with_x(across));
        (own.is_finite() && (self.is_tiled || own.clamp(Vec2::ZERO, Vec2::ONE) == own)).then_some(own)
    }

    pub fn over(&self, below: Vec4, picture: Vec4, mask: Vec4) -> Vec4 {
        let (rgb, own) = (below.xyz(), picture * self.color);
        let cover = (own.w * mask[self.mask_channel] * self.intensity).clamp(0.0, 1.0);
        let own = self.hue.map_or(own.xyz(), |hue| hue.of(own.xyz()));
        let screened = rgb + own - rgb * own;
        let mixed = match self.blend {
            1 => rgb.min(own),
            2 => rgb * own,
            5 => rgb.max(own),
            6 => screened,
            7 => (rgb - own).max(Vec3::ZERO),
            8 => (rgb + own).min(Vec3::ONE),
            9 => Vec3::select(rgb.cmplt(Vec3::splat(0.5)), 2.0 * rgb * own, 2.0 * screened - 1.0),
            20 => rgb + rgb * own,
            _ => own,
        };
        rgb.lerp(mixed, cover).extend(below.w)
    }
}
