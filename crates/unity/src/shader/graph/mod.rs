//! Shader Graphs, which are a sequence of JSON objects that name each other by ID.

mod evaluate;

use std::collections::HashMap;

use glam::Vec4;
use resobridge_scene::{Color, Material, Property};
use serde_json::Value as Json;

use self::evaluate::{Evaluator, Term};
use super::{Declared, Drawing, Kind, Mix, Source, hint};

/// The material's properties that stand in for a target's settings.
struct Pipeline {
    target: &'static str,
    surface: &'static str,
    blend: &'static str,
    cull: &'static str,
    clip: &'static str,
}

/// In order of preference.
const PIPELINES: [Pipeline; 3] = [
    Pipeline { target: "UniversalTarget", surface: "_Surface", blend: "_Blend", cull: "_Cull", clip: "_AlphaClip" },
    Pipeline {
        target: "BuiltInTarget",
        surface: "_BUILTIN_Surface",
        blend: "_BUILTIN_Blend",
        cull: "_BUILTIN_CullMode",
        clip: "_BUILTIN_AlphaClip",
    },
    // Its blend modes have other numbers, and all become plain blending.
    Pipeline { target: "HDTarget", surface: "_SurfaceType", blend: "", cull: "_CullMode", clip: "_AlphaCutoffEnable" },
];
const RED: usize = 0;
const ALPHA: usize = 3;

pub(super) struct Graph {
    objects: HashMap<String, Json>,
    /// For a node's input slot, the node and output slot that feed it.
    edges: HashMap<(String, i64), (String, i64)>,
    /// The nodes that take the results, by names such as `BaseColor`.
    blocks: HashMap<String, String>,
    pipeline: &'static Pipeline,
    target: Json,
}

fn class(object: &Json) -> &str {
    text(&object["m_Type"]).rsplit('.').next().unwrap_or_default()
}

fn text(value: &Json) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Json) -> &[Json] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn number(value: &Json) -> Option<f32> {
    value.as_f64().map(|number| number as f32).or(value.as_bool().map(f32::from)).filter(|number| number.is_finite())
}

/// A vector, a colour, or the first row of a matrix.
fn vector(value: &Json) -> Vec4 {
    let spellings = [["x", "r", "e00"], ["y", "g", "e01"], ["z", "b", "e02"], ["w", "a", "e03"]];
    spellings.map(|names| names.iter().find_map(|name| number(&value[name])).unwrap_or(0.0)).into()
}

/// The name under which materials store a property.
fn reference_name(property: &Json) -> &str {
    let chosen = text(&property["m_OverrideReferenceName"]);
    if chosen.is_empty() { text(&property["m_DefaultReferenceName"]) } else { chosen }
}

fn kind(property: &Json) -> Kind {
    let value = &property["m_Value"];
    match class(property) {
        "ColorShaderProperty" if property["m_ColorMode"] == 1 => Kind::Color(Color::Linear(vector(value))),
        "ColorShaderProperty" => Kind::Color(Color::Srgb(vector(value))),
        class if class.contains("Texture") || class.contains("Cubemap") => Kind::Texture,
        _ => number(value).map_or(Kind::Vector(vector(value)), Kind::Number),
    }
}

/// `None` for a graph from before Unity 2020.2, or one without a known target.
pub(super) fn read(json: &str) -> Result<Option<Source>, String> {
    let all: Result<Vec<Json>, _> = serde_json::Deserializer::from_str(json).into_iter().collect();
    let all = all.map_err(|error| format!("it is damaged or cut short ({error})"))?;
    let root = all.first().cloned().ok_or("the file is empty")?;
    let objects: HashMap<String, Json> =
        all.into_iter().map(|object| (text(&object["m_ObjectId"]).into(), object)).collect();
    let listed = |field: &str| list(&root[field]).iter().map(|link| objects.get(text(&link["m_Id"])));
    if ["m_Nodes", "m_Properties", "m_ActiveTargets"].into_iter().flat_map(listed).any(|object| object.is_none()) {
        return Err("the file is cut short".into());
    }
    let target_of =
        |pipeline: &Pipeline| listed("m_ActiveTargets").flatten().find(|target| class(target) == pipeline.target);
    let Some((pipeline, target)) = PIPELINES.iter().find_map(|pipeline| Some((pipeline, target_of(pipeline)?.clone())))
    else {
        return Ok(None);
    };
    let declare = |property| (reference_name(property).into(), Declared { kind: kind(property), is_main: false });
    let properties = listed("m_Properties").flatten().map(declare).collect();
    let end = |slot: &Json| (text(&slot["m_Node"]["m_Id"]).into(), slot["m_SlotId"].as_i64().unwrap_or(0));
    let edges =
        list(&root["m_Edges"]).iter().map(|edge| (end(&edge["m_InputSlot"]), end(&edge["m_OutputSlot"]))).collect();
    let blocks = listed("m_Nodes").flatten().filter_map(|node| {
        let name = text(&node["m_SerializedDescriptor"]).strip_prefix("SurfaceDescription.")?;
        Some((name.into(), text(&node["m_ObjectId"]).into()))
    });
    let graph = Graph { blocks: blocks.collect(), objects, edges, pipeline, target };
    Ok(Some(Source { properties, drawing: Drawing::Graph(graph) }))
}

impl Graph {
    fn follow(&self, link: &Json) -> &Json {
        self.objects.get(text(&link["m_Id"])).unwrap_or(&Json::Null)
    }

    /// Whether materials choose one of the target's settings through this property.
    pub fn is_set_by(&self, name: &str) -> bool {
        let Pipeline { target, surface, blend, cull, clip } = *self.pipeline;
        (target == "HDTarget" || self.target["m_AllowMaterialOverride"] == true)
            && [surface, blend, cull, clip].contains(&name)
    }

    pub fn describe(&self, material: &mut Material) {
        let mut evaluator = Evaluator::new(self, material);
        let [base, alpha, threshold, emission, normal, metallic, smoothness] =
            ["BaseColor", "Alpha", "AlphaClipThreshold", "Emission", "NormalTS", "Metallic", "Smoothness"]
                .map(|block| evaluator.block(block));
        let subtarget = class(self.follow(&self.target["m_ActiveSubTarget"]));
        let is_sprite = subtarget.contains("Sprite");
        let mix = if is_sprite { Mix::Blend } else { self.mix(material, threshold) };
        mix.store(material);
        let is_two_sided = is_sprite || self.target["m_TwoSided"] == true;
        let cull = self.setting(material, self.pipeline.cull, "m_RenderFace").unwrap_or(2.0);
        hint(material, "cull", Property::Float(if is_two_sided { 0.0 } else { cull }));
        hint(material, "lit", Property::Bool(!subtarget.contains("Unlit")));
        hint(material, "vertexColors", Property::Bool(is_sprite || base.is_some_and(|base| base.has_vertex_colors)));

        let name_map = |material: &mut Material, role: &str, term: Option<Term<'_>>| {
            term.and_then(|term| term.map).into_iter().for_each(|map| hint(material, role, Property::Text(map.into())));
        };
        // A rough factor could cut the whole surface away.
        let opacity = alpha.filter(|alpha| if let Mix::Cutout(_) = mix { alpha.is_exact } else { mix != Mix::Opaque });
        let opacity = opacity.map_or(1.0, |alpha| alpha.factor.x.clamp(0.0, 1.0));
        let color = base.map_or(Vec4::ONE, |base| base.factor.max(Vec4::ZERO));
        hint(material, "baseColor", Property::Color(Color::Linear(color.with_w(opacity))));
        let alpha_from = |channel| alpha.filter(|alpha| mix != Mix::Opaque && alpha.channel.unwrap_or(RED) == channel);
        name_map(material, "baseMap", base.filter(|base| base.map.is_some()).or(alpha_from(ALPHA)));
        name_map(material, "opacityMap", alpha_from(RED));
        name_map(material, "normalMap", normal);
        // A glow that is confined by something unknown would flood the whole surface.
        let emission = emission.filter(|emission| emission.is_exact);
        let glow = emission.map_or(Vec4::ZERO, |emission| emission.factor.max(Vec4::ZERO));
        hint(material, "emission", Property::Color(Color::Linear(glow.with_w(1.0))));
        name_map(material, "emissionMap", emission);
        let packed = metallic.zip(smoothness).filter(|(metal, gloss)| {
            metal.map == gloss.map && (metal.channel, gloss.channel) == (Some(RED), Some(ALPHA))
        });
        name_map(material, "metallicGlossMap", packed.map(|(metal, _)| metal));
        name_map(
            material,
            "metallicMap",
            metallic.filter(|metal| packed.is_none() && metal.channel.unwrap_or(RED) == RED),
        );
        let metallic =
            metallic.filter(|metal| metal.map.is_none() && metal.is_exact).map_or(0.0, |metal| metal.factor.x);
        hint(material, "metallic", Property::Float(metallic));
        let smoothness = smoothness.filter(|gloss| packed.is_some() || gloss.map.is_none() && gloss.is_exact);
        hint(material, "smoothness", Property::Float(smoothness.map_or(0.25, |gloss| gloss.factor.x)));
    }

    fn setting(&self, material: &Material, property: &str, field: &str) -> Option<f32> {
        material.float(property).filter(|_| self.is_set_by(property)).or(number(&self.target[field]))
    }

    fn mix(&self, material: &Material, threshold: Option<Term<'_>>) -> Mix {
        let setting = |property, field| self.setting(material, property, field).unwrap_or(0.0) as u8;
        let is_clipped = setting(self.pipeline.clip, "m_AlphaClip") != 0;
        match (setting(self.pipeline.surface, "m_SurfaceType"), setting(self.pipeline.blend, "m_AlphaMode")) {
            (0, _) if is_clipped => {
                Mix::Cutout(threshold.filter(|term| term.is_constant()).map_or(0.5, |term| term.factor.x))
            }
            (0, _) => Mix::Opaque,
            (_, 1) => Mix::Premultiplied,
            (_, 2) => Mix::Additive,
            (_, 3) => Mix::Multiply,
            _ => Mix::Blend,
        }
    }
}
