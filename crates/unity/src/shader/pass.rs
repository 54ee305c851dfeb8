//! How a ShaderLab pass draws with one material's values.

use resobridge_scene::{Material, Property};

use super::program::Program;
use super::{Mix, hint};

/// In the order of `UnityEngine.Rendering.BlendMode`.
const BLEND_FACTORS: [&str; 11] = [
    "zero",
    "one",
    "dstcolor",
    "srccolor",
    "oneminusdstcolor",
    "srcalpha",
    "oneminussrccolor",
    "dstalpha",
    "oneminusdstalpha",
    "srcalphasaturate",
    "oneminussrcalpha",
];
/// In the order of `UnityEngine.Rendering.CullMode`.
const CULL_MODES: [&str; 3] = ["off", "front", "back"];
const QUEUES: [(&str, f32); 5] =
    [("background", 1000.0), ("geometry", 2000.0), ("alphatest", 2450.0), ("transparent", 3000.0), ("overlay", 4000.0)];
/// The passes that only exist to be lit.
const LIT_PASSES: [&str; 7] =
    ["forwardbase", "universalforward", "universalforwardonly", "deferred", "vertex", "vertexlm", "forward"];
const OTHER_SEEN_PASSES: [&str; 5] = ["", "always", "srpdefaultunlit", "forwardonly", "universal2d"];

/// An argument of a command.
#[derive(PartialEq)]
pub(super) enum Setting {
    /// In lower case.
    Word(String),
    /// The material says.
    Property(String),
}

impl Setting {
    fn is(&self, word: &str) -> bool {
        matches!(self, Self::Word(own) if own == word)
    }

    fn number(&self, material: &Material) -> Option<f32> {
        match self {
            Self::Word(word) => word.parse().ok().filter(|number: &f32| number.is_finite()),
            Self::Property(name) => material.float(name),
        }
    }

    /// Which of `words` it is. A material stores the index.
    fn choice(&self, words: &[&str], material: &Material) -> Option<usize> {
        let stored = || self.number(material).map(|index| index as usize).filter(|index| *index < words.len());
        words.iter().position(|word| self.is(word)).or_else(stored)
    }
}

/// Tags are in lower case, and empty if absent.
pub(super) struct Pass {
    pub blend: Vec<Setting>,
    pub cull: Option<Setting>,
    pub color_mask: Option<Setting>,
    pub alpha_test: Vec<Setting>,
    pub alpha_to_mask: Option<Setting>,
    pub lighting: Option<Setting>,
    pub binds_colors: bool,
    pub light_mode: String,
    pub queue: String,
    pub render_type: String,
    /// `None` for a pass of fixed functions.
    pub program: Option<Program>,
}

impl Pass {
    pub fn is_seen(&self) -> bool {
        LIT_PASSES.iter().chain(&OTHER_SEEN_PASSES).any(|mode| self.light_mode == *mode)
    }

    pub fn has_color(&self) -> bool {
        !self.color_mask.as_ref().is_some_and(|mask| mask.is("0") || mask.is("a") || mask.is("off"))
    }

    /// As an outline does.
    pub fn draws_back_faces_only(&self) -> bool {
        self.cull.as_ref().is_some_and(|cull| cull.is("front"))
    }

    pub fn describe(&self, material: &mut Material) {
        let mix = self.mix(material);
        mix.store(material);
        let cull = self.cull.as_ref().and_then(|cull| cull.choice(&CULL_MODES, material)).unwrap_or(2);
        hint(material, "cull", Property::Float(cull as f32));
        hint(material, "lit", Property::Bool(self.is_lit()));
        let reads_colors = self.program.as_ref().map_or(self.binds_colors, |code| code.reads_vertex_colors);
        if reads_colors || !self.program.as_ref().is_some_and(|code| code.has_unseen_code) {
            hint(material, "vertexColors", Property::Bool(reads_colors));
        }
        self.queue().into_iter().for_each(|queue| hint(material, "queue", Property::Float(queue)));
    }

    fn is_lit(&self) -> bool {
        let Some(program) = &self.program else { return self.lighting.as_ref().is_some_and(|switch| switch.is("on")) };
        match program.surface.as_ref().and_then(|words| words.first()).map(|model| model.to_lowercase()) {
            Some(model) => !["unlit", "nolight"].iter().any(|word| model.contains(word)),
            None => program.uses_lights || program.has_unseen_code && LIT_PASSES.contains(&self.light_mode.as_str()),
        }
    }

    fn queue(&self) -> Option<f32> {
        let tag = self.queue.replace(' ', "");
        let (rest, start) = QUEUES.iter().find_map(|(name, start)| Some((tag.strip_prefix(name)?, start)))?;
        Some(start + f32::from(rest.parse::<i16>().unwrap_or(0)))
    }

    fn surface_option(&self, name: &str) -> Option<&str> {
        let options = self.program.as_ref()?.surface.iter().flatten();
        options
            .filter_map(|option| option.strip_prefix(name))
            .find_map(|rest| rest.strip_prefix(':').or(rest.is_empty().then_some("")))
    }

    fn mix(&self, material: &Material) -> Mix {
        if !self.has_color() || self.color_mask.as_ref().and_then(|mask| mask.number(material)) == Some(0.0) {
            return Mix::Invisible;
        }
        let is_physical = self.surface_option("Standard").or(self.surface_option("StandardSpecular")).is_some();
        let factor = |at: usize| Some(BLEND_FACTORS[self.blend.get(at)?.choice(&BLEND_FACTORS, material)?]);
        match (self.surface_option("alpha"), self.surface_option("decal"), factor(0).zip(factor(1))) {
            (Some("premul"), ..) => Mix::Premultiplied,
            (Some("" | "auto"), ..) if is_physical => Mix::Premultiplied,
            (_, Some("add"), _) => Mix::Additive,
            (Some(_), ..) | (_, Some(_), _) => Mix::Blend,
            (.., None | Some(("one", "zero"))) => self.cutoff(material).map_or(Mix::Opaque, Mix::Cutout),
            (.., Some(("zero", "one"))) => Mix::Invisible,
            (.., Some(("one", "oneminussrcalpha"))) => Mix::Premultiplied,
            (.., Some((_, "one") | ("one", "oneminussrccolor"))) => Mix::Additive,
            (.., Some(("dstcolor", _) | ("zero", "srccolor"))) => Mix::Multiply,
            _ => Mix::Blend,
        }
    }

    fn cutoff(&self, material: &Material) -> Option<f32> {
        let value = |text: &str| {
            material.float(text).or(Setting::Word(text.trim_end_matches(['f', 'h']).into()).number(material))
        };
        let usual = material.float("_Cutoff").unwrap_or(0.5);
        let coded =
            self.surface_option("alphatest").or(self.program.as_ref().and_then(|code| code.clips_at.as_deref()));
        let fixed = match self.alpha_test.as_slice() {
            [test, limit, ..] if test.is("greater") || test.is("gequal") => limit.number(material),
            _ => None,
        };
        let render_type = material.text("tag.RenderType").map_or(self.render_type.clone(), str::to_lowercase);
        let is_marked = render_type.contains("cutout")
            || material.flag("keyword._ALPHATEST_ON") == Some(true)
            || self.alpha_to_mask.as_ref().and_then(|switch| switch.choice(&["off", "on"], material)) == Some(1);
        coded.map(|text| value(text).unwrap_or(usual)).or(fixed).or(is_marked.then_some(usual))
    }
}
