//! The fallback for unknown shaders: reads the property names that Unity, FBX and OBJ materials commonly have.
//!
//! An importer that has read the shader adds what it found as `shader.*`, which goes before any guess.
//!
//! Names match whatever their case, spaces, underscores and `Maya|` prefixes. Each list is in order of preference.

use std::collections::BTreeMap;

use glam::Vec3;
use resobridge_bridge::{Channel, ConvertError, MaterialContext};
use resobridge_scene::{Color, Diagnostic, Material, Property, Texture};

use crate::look::{Alpha, BaseAlpha, CORE_MAPS, Finish, FinishMap, Look, Occlusion, Origins, roughness_from_exponent};
use crate::mapping::agree;
use crate::reading::{Losses, Reading, register_reading};
use crate::unity;

type Names = &'static [&'static str];

const BASE_COLOR: Names = &["basecolor", "basecolorfactor", "color", "albedocolor", "diffusecolor", "diffuse", "kd"];
const BASE_MAP: Names = &[
    "basemap",
    "basecolormap",
    "basecolortexture",
    "maintex",
    "albedomap",
    "albedo",
    "basecolor",
    "diffusemap",
    "diffusetexture",
    "diffusecolor",
    "diffuse",
    "mapkd",
];
const METALLIC: Names = &["metallic", "metalness", "metallicfactor", "pm"];
const METALLIC_MAP: Names = &["metallicmap", "metallictexture", "metalnessmap", "metallic", "metalness", "mappm"];
const METALLIC_SMOOTHNESS_MAP: Names = &["metallicglossmap", "maskmap"];
const SMOOTHNESS: Names = &["smoothness", "glossiness"];
const ROUGHNESS: Names = &["roughness", "roughnessfactor", "specularroughness", "pr"];
const ROUGHNESS_MAP: Names = &["roughnessmap", "roughnesstexture", "roughness", "specularroughness", "mappr"];
const SMOOTHNESS_MAP: Names = &["smoothnessmap", "glossinessmap", "glossinesstexture"];
const SHININESS: Names = &["shininessexponent", "shininess", "ns"];
const NORMAL_MAP: Names = &["normalmap", "bumpmap", "normaltexture", "normal", "normalcamera", "norm", "mapbump"];
const NORMAL_SCALE: Names = &["normalscale", "bumpscale"];
const OCCLUSION_MAP: Names = &["occlusionmap", "occlusiontexture", "ambientocclusion", "aomap", "mapao"];
const EMISSION: Names = &["emissioncolor", "emissivecolor", "emission", "emissive", "ke"];
const EMISSION_MAP: Names =
    &["emissionmap", "emissivemap", "emissivetexture", "emissioncolor", "emissivecolor", "mapke"];
const OPACITY: Names = &["opacity", "d"];
const OPACITY_MAP: Names = &["opacitymap", "opacitytexture", "mapd"];

/// What an importer found in a shader's source. A word stands for the property of that name.
const FOUND: &str = "shader.";
const ROLES: [(&str, Names); 10] = [
    ("baseColor", BASE_COLOR),
    ("baseMap", BASE_MAP),
    ("opacityMap", OPACITY_MAP),
    ("normalMap", NORMAL_MAP),
    ("emission", EMISSION),
    ("emissionMap", EMISSION_MAP),
    ("metallic", METALLIC),
    ("metallicMap", METALLIC_MAP),
    ("metallicGlossMap", METALLIC_SMOOTHNESS_MAP),
    ("smoothness", SMOOTHNESS),
];
/// The queues that the engine chooses by itself.
const USUAL_QUEUES: [i32; 3] = [2000, 2450, 3000];

const CLASSIC_SHADERS: Names = &["FBX/Lambert", "FBX/Phong", "OBJ/MTL"];

const DEFAULT_SMOOTHNESS: f32 = 0.25;

/// For each feature that is recognised. All five stay below what a converter that knows the shader would give.
const SCORE_PER_FEATURE: f32 = 0.1;

pub struct CommonNames;

register_reading!(CommonNames);

impl Reading for CommonNames {
    fn name(&self) -> &str {
        "common-names"
    }

    /// The FBX and OBJ importers use these names on purpose, for every shading model that they know.
    fn knows(&self, material: &Material) -> bool {
        let shader = material.shader.as_str();
        shader == "OBJ/MTL" || shader.starts_with("FBX/") && shader != "FBX/unknown"
    }

    fn score(&self, material: &Material) -> Option<f32> {
        let reader = Reader::new(material);
        let features = [
            reader.color(BASE_COLOR).is_some() || has_source(material),
            reader.has_texture(BASE_MAP),
            reader.has_texture(NORMAL_MAP),
            [METALLIC, SMOOTHNESS, ROUGHNESS, SHININESS].iter().any(|names| reader.float(names).is_some()),
            reader.color(EMISSION).is_some() || reader.has_texture(EMISSION_MAP),
        ];
        let found = features.iter().filter(|found| **found).count();
        (found > 0).then_some(found as f32 * SCORE_PER_FEATURE)
    }

    fn read(&self, material: &Material, losses: &mut Losses) -> Look {
        let mut reader = Reader::new(material);
        let mut look = reader.look(!material.shader.to_lowercase().contains("unlit"));
        follow_source(material, &mut look, losses);
        reader.merge_opacity_map(&mut look);
        reader.merge_specular_map(&mut look);
        let is_read_later = |name: &str| CORE_MAPS.contains(&name) && material.changed.contains(name);
        for (name, _) in reader.unread_textures.iter().filter(|(name, _)| !is_read_later(name)) {
            losses.lose(format!("the texture {name} is dropped"));
        }
        look
    }

    fn check(&self, material: &Material, context: &mut MaterialContext<'_>) -> Result<(), ConvertError> {
        if CLASSIC_SHADERS.contains(&material.shader.as_str()) {
            let message = format!("{} shading becomes metalness and smoothness", material.shader);
            context.report(Diagnostic::note("material-mapped", message));
        }
        Ok(())
    }
}

/// Whether the shader's own source was read, so that its name says nothing.
pub fn has_source(material: &Material) -> bool {
    material.text("shader.alpha").is_some()
}

fn follow_source(material: &Material, look: &mut Look, losses: &mut Losses) {
    let Some(alpha) = material.text("shader.alpha") else { return };
    let source = unity::Reader(material);
    look.alpha = match alpha {
        "cutout" => Alpha::Cutout(source.number("shader.cutoff", Alpha::DEFAULT_CUTOFF)),
        "premultiplied" if source.is_on("shader.lit") => Alpha::Glass,
        // An unlit shader multiplies by alpha itself, and has no highlights to keep.
        "blend" | "premultiplied" => Alpha::Blend,
        "additive" => Alpha::Additive,
        "multiply" => Alpha::Multiply,
        "invisible" => return *look = unity::invisible(losses),
        _ => Alpha::Opaque,
    };
    look.is_lit = source.is_on("shader.lit");
    look.is_double_sided = source.is_double_sided("shader.cull", losses);
    look.vertex_colors = material.flag("shader.vertexColors").filter(|is_used| !is_used);
    let queue = source.queue().or(material.float("shader.queue").map(|queue| queue as i32));
    look.render_queue = queue.filter(|queue| !USUAL_QUEUES.contains(queue));
    // Without lights, a glow is all that there is to see.
    if !look.is_lit && look.base_map.is_none() && look.emission_map.is_some() {
        let opacity = look.base_color.to_linear().w;
        (look.base_color, look.base_map) = (Color::Linear(look.emission.extend(opacity)), look.emission_map.take());
    }
}

struct Reader<'a> {
    material: &'a Material,
    by_plain_name: BTreeMap<String, Vec<(&'a str, &'a Property)>>,
    unread_textures: Vec<(&'a str, &'a Texture)>,
}

fn plain_name(name: &str) -> String {
    let last = name.rsplit('|').next().unwrap_or(name);
    last.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn as_texture(property: &Property) -> Option<&Texture> {
    if let Property::Texture(texture) = property { Some(texture) } else { None }
}

fn as_color(property: &Property) -> Option<Color> {
    if let Property::Color(color) = property { Some(*color) } else { None }
}

fn as_text(property: &Property) -> Option<&str> {
    if let Property::Text(text) = property { Some(text) } else { None }
}

/// Finding properties.
impl<'a> Reader<'a> {
    fn new(material: &'a Material) -> Self {
        let mut reader = Self { material, by_plain_name: BTreeMap::new(), unread_textures: Vec::new() };
        for (name, property) in material.properties.iter().filter(|(name, _)| !name.starts_with(FOUND)) {
            reader.by_plain_name.entry(plain_name(name)).or_default().push((name, property));
            reader.unread_textures.extend(as_texture(property).map(|texture| (name.as_str(), texture)));
        }
        reader
    }

    fn find_named<T>(&self, names: Names, read: impl Fn(&'a Property) -> Option<T>) -> Option<(&'a str, T)> {
        let guessed = || names.iter().filter_map(|name| self.by_plain_name.get(*name)).flatten().copied();
        let found = self.found_in_source(names);
        let changed = guessed().filter(|(name, _)| found.is_some() && self.material.changed.contains(*name));
        changed.chain(found).chain(guessed()).find_map(|(name, property)| Some((name, read(property)?)))
    }

    fn found_in_source(&self, names: Names) -> Option<(&'a str, &'a Property)> {
        let (role, _) = ROLES.iter().find(|(_, list)| *list == names)?;
        let (name, property) = self.material.properties.get_key_value(&format!("{FOUND}{role}"))?;
        match property {
            Property::Text(name) => Some((name, self.material.properties.get(name)?)),
            _ => Some((name, property)),
        }
    }

    fn find<T>(&self, names: Names, read: impl Fn(&'a Property) -> Option<T>) -> Option<T> {
        self.find_named(names, read).map(|(_, value)| value)
    }

    fn origins(&self) -> Origins {
        let (gltf, owned) = (Origins::default(), |name: &str| name.to_owned().into());
        Origins {
            base_color: self.find_named(BASE_COLOR, as_color).map_or(gltf.base_color, |(name, _)| owned(name)),
            base_map: self.find_named(BASE_MAP, as_texture).map_or(gltf.base_map, |(name, _)| owned(name)),
            emission: self.find_named(EMISSION, as_color).map_or(gltf.emission, |(name, _)| owned(name)),
        }
    }

    fn float(&self, names: Names) -> Option<f32> {
        self.find(names, |property| match property {
            Property::Float(value) if value.is_finite() => Some(*value),
            Property::Bool(value) => Some(f32::from(*value)),
            _ => None,
        })
    }

    fn color(&self, names: Names) -> Option<Color> {
        self.find(names, as_color)
    }

    fn has_texture(&self, names: Names) -> bool {
        self.find(names, as_texture).is_some()
    }

    fn texture_if(&mut self, names: Names, suits: impl Fn(&Texture) -> bool) -> Option<&'a Texture> {
        let found = self.find(names, as_texture).filter(|texture| suits(texture))?;
        self.unread_textures.retain(|(_, unread)| !std::ptr::eq(*unread, found));
        Some(found)
    }

    fn texture(&mut self, names: Names) -> Option<&'a Texture> {
        self.texture_if(names, |_| true)
    }
}

/// Giving them meaning.
impl Reader<'_> {
    fn look(&mut self, is_lit: bool) -> Look {
        let opacity = self.float(OPACITY).or(self.float(&["tr"]).map(|clear| 1.0 - clear));
        // A colour that was worked out from the shader has its opacity already.
        let opacity = opacity.filter(|_| self.material.color("shader.baseColor").is_none()).unwrap_or(1.0);
        let mut base_color = self.color(BASE_COLOR).unwrap_or(Color::WHITE);
        if let Color::Linear(rgba) | Color::Srgb(rgba) = &mut base_color {
            rgba.w *= opacity.clamp(0.0, 1.0);
        }
        let (metallic, smoothness) = (self.float(METALLIC).unwrap_or(0.0).clamp(0.0, 1.0), self.smoothness());
        let strength = self.float(&["occlusionstrength"]).unwrap_or(1.0).clamp(0.0, 1.0);
        // Unity reads green, and other formats' maps are grey.
        let is_in_green = self.material.float("occlusionMap.channel").is_none_or(|channel| channel == 1.0);
        let occlusion = |texture: &Texture| Occlusion { texture: texture.clone(), is_in_green, strength };
        Look {
            is_lit,
            base_color,
            base_map: self.texture(BASE_MAP).cloned(),
            finish: Finish::Metallic { metallic, smoothness },
            finish_map: self.finish_map(metallic, smoothness),
            normal_map: self.texture(NORMAL_MAP).cloned(),
            normal_scale: self.float(NORMAL_SCALE).unwrap_or(1.0),
            occlusion: self.texture(OCCLUSION_MAP).map(occlusion),
            emission: self.emission(),
            emission_map: self.texture(EMISSION_MAP).cloned(),
            alpha: self.alpha(opacity),
            vertex_colors: self.float(&["vertexcolors"]).filter(|&is_on| is_on == 0.0).map(|_| false),
            is_double_sided: self.float(&["cull", "cullmode"]) == Some(0.0)
                || self.float(&["doublesided", "twosided"]) == Some(1.0),
            origins: self.origins(),
            ..Look::default()
        }
    }

    fn smoothness(&self) -> f32 {
        let roughness = self.float(ROUGHNESS).or(self.float(SHININESS).map(roughness_from_exponent));
        self.float(SMOOTHNESS).or(roughness.map(|value| 1.0 - value)).unwrap_or(DEFAULT_SMOOTHNESS).clamp(0.0, 1.0)
    }

    fn finish_map(&mut self, metallic: f32, smoothness: f32) -> Option<FinishMap> {
        if let Some(packed) = self.texture(METALLIC_SMOOTHNESS_MAP) {
            let [metal, _, _, gloss] = Channel::split(&packed.image);
            let stated = self.material.float("shader.smoothness");
            let scale = stated.or(self.float(&["glossmapscale", "smoothness"])).unwrap_or(1.0);
            return Some(FinishMap::metallic(packed, metal, gloss.times(scale)));
        }
        let rough =
            self.texture(ROUGHNESS_MAP).map(|map| (map, self.channel(map).if_missing(0.5).times(-1.0).plus(1.0)));
        let (gloss_map, gloss) =
            rough.or_else(|| self.texture(SMOOTHNESS_MAP).map(|map| (map, self.channel(map).if_missing(0.5)))).unzip();
        let metal_map = self.texture_if(METALLIC_MAP, |map| gloss_map.is_none_or(|gloss_map| agree(gloss_map, map)));
        let metal = metal_map.map_or(Channel::constant(metallic), |map| self.channel(map).if_missing(0.0));
        Some(FinishMap::metallic(gloss_map.or(metal_map)?, metal, gloss.unwrap_or(Channel::constant(smoothness))))
    }

    /// The number in a map: red, unless an importer has added `NAME.channel` or `NAME.inverted`.
    fn channel(&self, map: &Texture) -> Channel {
        let is_it = |property| as_texture(property).is_some_and(|own| std::ptr::eq(own, map));
        let name = self.material.properties.iter().find(|(_, property)| is_it(property)).map_or("", |(name, _)| name);
        let index = self.material.float(&format!("{name}.channel")).map_or(0, |index| (index as usize).min(3));
        let channel = Channel::split(&map.image)[index].clone();
        let is_inverted = self.material.flag(&format!("{name}.inverted")) == Some(true);
        if is_inverted { channel.if_missing(0.0).times(-1.0).plus(1.0) } else { channel }
    }

    /// Only an importer that knows the shading model can say how much light the map's white stands for.
    fn merge_specular_map(&mut self, look: &mut Look) {
        let Some(scale) = self.material.float("specularMap.scale") else { return };
        let is_metal = look.metallic() != Some(0.0) || self.has_texture(METALLIC_MAP);
        let fits = |map: &Texture| !is_metal && look.finish_map.as_ref().is_none_or(|gloss| agree(&gloss.texture, map));
        let Some(map) = self.texture_if(&["specularmap"], fits) else { return };
        let (color, smoothness) = (Vec3::splat(scale), look.smoothness());
        let mut finish = FinishMap::specular(map, color, smoothness);
        finish.channels[3] = look
            .finish_map
            .take()
            .map_or(Channel::constant(smoothness), |FinishMap { channels: [.., gloss], .. }| gloss);
        (look.finish, look.finish_map) = (Finish::Specular { color, smoothness }, Some(finish));
    }

    fn merge_opacity_map(&mut self, look: &mut Look) {
        let fits = |mask: &Texture| look.base_map.as_ref().is_none_or(|base| agree(base, mask));
        let Some(mask) = self.texture_if(OPACITY_MAP, fits) else { return };
        look.base_alpha = Some(BaseAlpha { purpose: "opacity", mask: Some(mask.clone()), alpha: self.channel(mask) });
        if look.alpha == Alpha::Opaque {
            look.alpha = Alpha::Blend;
        }
    }

    fn emission(&self) -> Vec3 {
        let switch = self.float(&["emission", "useemission", "enableemission", "emissivefactor"]).unwrap_or(1.0);
        let switch = if self.material.color("shader.emission").is_some() { 1.0 } else { switch };
        let without_color = if self.has_texture(EMISSION_MAP) { Vec3::ONE } else { Vec3::ZERO };
        self.color(EMISSION).map_or(without_color, |color| color.to_linear().truncate()) * switch.max(0.0)
    }

    fn alpha(&self, opacity: f32) -> Alpha {
        match self.find(&["alphamode"], as_text).map(plain_name).as_deref() {
            Some("blend") => return Alpha::Blend,
            Some("mask") => return Alpha::Cutout(self.float(&["alphacutoff"]).unwrap_or(Alpha::DEFAULT_CUTOFF)),
            _ => {}
        }
        let is_on = |names: Names| self.float(names) == Some(1.0);
        // Unity's Standard shader counts opaque, cutout, fade, transparent.
        match self.float(&["mode"]).map(|mode| mode as u32) {
            Some(3) => Alpha::Glass,
            mode if mode == Some(2) || is_on(&["surface", "surfacetype", "transparent"]) || opacity < 1.0 => {
                Alpha::Blend
            }
            mode if mode == Some(1) || is_on(&["alphaclip", "alphacutoffenable"]) => {
                Alpha::Cutout(self.float(&["cutoff", "alphacutoff"]).unwrap_or(Alpha::DEFAULT_CUTOFF))
            }
            _ => Alpha::Opaque,
        }
    }
}
