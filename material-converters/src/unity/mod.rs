//! Unity's own shaders, and a reader for any Unity material.
//!
//! A material keeps the properties of every shader that it has had, so each converter reads only its shader's. An
//! absent property has the shader's default.

mod legacy;
mod nature;
mod particles;
mod standard;
mod unlit;
mod urp;
mod vrchat;

use glam::{Affine2, Vec3, Vec4, Vec4Swizzles};
use resobridge_bindings::engine::Culling;
use resobridge_scene::{Color, Material, Property, Texture};

use crate::look::{Alpha, Look, Origins, roughness_from_exponent};
use crate::reading::Losses;

/// For an unknown shader with a property that only one family has.
pub const TELLTALE_SCORE: f32 = 0.8;

/// For a shader that only writes depth or a stencil.
pub fn invisible(losses: &mut Losses) -> Look {
    losses.lose("it draws no colour, and no longer hides or masks other things");
    let clear = Color::Linear(Vec4::ZERO);
    Look { is_lit: false, base_color: clear, alpha: Alpha::Blend, vertex_colors: Some(false), ..Look::default() }
}

/// The smoothness whose highlight is as wide as that of `_Shininess`, a fraction of a Blinn-Phong exponent of 128.
fn smoothness_from_shininess(source: Reader<'_>) -> f32 {
    1.0 - roughness_from_exponent(source.number("_Shininess", 0.078_125) * 128.0)
}

#[derive(Clone, Copy)]
pub struct Reader<'a>(pub &'a Material);

impl Reader<'_> {
    pub fn number(self, name: &str, default: f32) -> f32 {
        self.0.float(name).unwrap_or(default)
    }

    /// Unity stores enums as floats.
    pub fn mode(self, name: &str, default: i32) -> i32 {
        self.0.float(name).map_or(default, |value| value as i32)
    }

    pub fn is_on(self, name: &str) -> bool {
        self.0.flag(name).unwrap_or(false)
    }

    pub fn has_keyword(self, keyword: &str) -> bool {
        self.is_on(&format!("keyword.{keyword}"))
    }

    /// The stored numbers. Unity saves vectors as colours.
    pub fn vector(self, name: &str) -> Option<Vec4> {
        match self.0.properties.get(name)? {
            Property::Vector(numbers) | Property::Color(Color::Srgb(numbers) | Color::Linear(numbers)) => {
                Some(*numbers)
            }
            _ => None,
        }
    }

    /// `default` is sRGB.
    pub fn color(self, name: &str, default: [f32; 3]) -> Color {
        self.0.color(name).unwrap_or(Color::Srgb(Vec3::from(default).extend(1.0)))
    }

    /// A colour's linear value. `default` is sRGB.
    pub fn rgb(self, name: &str, default: [f32; 3]) -> Vec3 {
        self.color(name, default).to_linear().truncate()
    }

    pub fn alpha(self, name: &str, default: f32) -> f32 {
        self.vector(name).map_or(default, |rgba| rgba.w)
    }

    /// A colour that the shader marks as HDR, which Unity hands over without decoding. Black if absent.
    pub fn hdr(self, name: &str) -> Vec3 {
        self.vector(name).unwrap_or_default().truncate().max(Vec3::ZERO)
    }

    pub fn has_map(self, name: &str) -> bool {
        self.0.texture(name).is_some()
    }

    pub fn map(self, name: &str) -> Option<Texture> {
        self.0.texture(name).cloned()
    }

    /// A map that follows another's tiling, which holds even if that one is empty.
    pub fn map_tiled_like(self, name: &str, leader: &str) -> Option<Texture> {
        let stored =
            self.vector(&format!("{leader}_ST")).map(|st| Affine2::from_scale_angle_translation(st.xy(), 0.0, st.zw()));
        let mut map = self.map(name)?;
        map.transform = self.0.texture(leader).map(|leader| leader.transform).or(stored).unwrap_or_default();
        Some(map)
    }

    pub fn cutout(self) -> Alpha {
        Alpha::Cutout(self.number("_Cutoff", Alpha::DEFAULT_CUTOFF))
    }

    pub fn culling(self, name: &str) -> Culling {
        match self.mode(name, 2) {
            0 => Culling::Off,
            1 => Culling::Front,
            _ => Culling::Back,
        }
    }

    /// For the families that cannot draw back faces alone.
    pub fn is_double_sided(self, name: &str, losses: &mut Losses) -> bool {
        if self.culling(name) == Culling::Front {
            losses.lose("its front faces are drawn too");
        }
        self.culling(name) != Culling::Back
    }

    /// `None` if it is the shader's own.
    pub fn queue(self) -> Option<i32> {
        Some(self.mode("renderQueue", -1)).filter(|queue| *queue > 0)
    }

    /// `_MainTex` x `_Color`.
    pub fn main_look(self) -> Look {
        self.look_of("_Color", "_MainTex")
    }

    /// A map times a colour. Most of Unity's shaders ignore vertex colours.
    pub fn look_of(self, color: &'static str, map: &'static str) -> Look {
        Look {
            base_color: self.color(color, [1.0; 3]),
            base_map: self.map(map),
            vertex_colors: Some(false),
            render_queue: self.queue(),
            origins: Origins { base_color: color.into(), base_map: map.into(), emission: "_EmissionColor".into() },
            ..Look::default()
        }
    }

    /// Reports each feature whose switch is on as dropped.
    pub fn report_switches(self, features: &[(&str, &str)], losses: &mut Losses) {
        for (_, feature) in features.iter().filter(|(switch, _)| self.is_on(switch)) {
            losses.lose(format!("{feature} is dropped"));
        }
    }

    /// Reports each of these maps that is set as dropped.
    pub fn report_maps(self, names: &[&str], losses: &mut Losses) {
        for name in names.iter().filter(|name| self.has_map(name)) {
            losses.lose(format!("the texture {name} is dropped"));
        }
    }
}
