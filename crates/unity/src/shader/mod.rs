//! Shaders. Well-known ones go by their names. One whose source is in the project also says which properties count
//! and how it draws, which a material carries as properties named `shader.*`.

mod graph;
mod lab;
pub(crate) mod names;
mod pass;
mod program;

use std::sync::Arc;

use glam::Vec4;
use indexmap::IndexMap;
use resobridge_scene::{Color, Material, Property};

use crate::assets::Assets;
use crate::format::{FileKey, Reference};
use crate::limits::SHADER_FILE;
use crate::project::{Problem, Reader};

pub(crate) struct Shader {
    /// Its GUID if the name cannot be found out.
    pub name: String,
    pub source: Option<Source>,
}

pub(crate) struct Source {
    properties: IndexMap<String, Declared>,
    drawing: Drawing,
}

enum Drawing {
    Pass(pass::Pass),
    Graph(graph::Graph),
    /// Its passes are another shader's.
    Borrowed,
}

/// A property that materials can set.
#[derive(Clone, Copy)]
struct Declared {
    kind: Kind,
    /// The author marked it as the main colour or texture.
    is_main: bool,
}

/// With the default.
#[derive(Clone, Copy)]
enum Kind {
    Number(f32),
    Vector(Vec4),
    Color(Color),
    Texture,
}

/// How a surface mixes with what is behind it.
#[derive(Clone, Copy, PartialEq)]
enum Mix {
    Opaque,
    Cutout(f32),
    Blend,
    Premultiplied,
    Additive,
    Multiply,
    /// It only writes depth or a stencil.
    Invisible,
}

impl Mix {
    fn store(self, material: &mut Material) {
        let name = match self {
            Self::Opaque => "opaque",
            Self::Cutout(cutoff) => {
                hint(material, "cutoff", Property::Float(cutoff));
                "cutout"
            }
            Self::Blend => "blend",
            Self::Premultiplied => "premultiplied",
            Self::Additive => "additive",
            Self::Multiply => "multiply",
            Self::Invisible => "invisible",
        };
        hint(material, "alpha", Property::Text(name.into()));
    }
}

fn hint(material: &mut Material, name: &str, value: Property) {
    material.properties.insert(format!("shader.{name}"), value);
}

/// Whether a property's name says that it is for something else than the surface's own colour.
fn is_for_an_effect(name: &str) -> bool {
    const EFFECTS: [&str; 20] = [
        "emis", "spec", "rim", "outline", "shad", "fresnel", "fog", "glow", "edge", "norm", "bump", "mask", "noise",
        "ramp", "metal", "rough", "gloss", "height", "occl", "matcap",
    ];
    let name = name.to_lowercase().replace("primary", "");
    EFFECTS.iter().any(|effect| name.contains(effect))
}

impl Source {
    /// A material keeps the values of every shader that it has had.
    pub fn declares(&self, name: &str) -> bool {
        self.properties.contains_key(name) || matches!(&self.drawing, Drawing::Graph(graph) if graph.is_set_by(name))
    }

    /// Gives `material` the defaults, the meaning of its colours and the hints.
    pub fn complete(&self, material: &mut Material) {
        for (name, declared) in &self.properties {
            let saved = material
                .color(name)
                .map(|color| if let Color::Srgb(numbers) = color { numbers } else { color.to_linear() });
            let value = match declared.kind {
                Kind::Number(default) => Property::Float(material.float(name).unwrap_or(default)),
                Kind::Vector(default) => Property::Vector(saved.unwrap_or(default)),
                Kind::Color(Color::Linear(default)) => Property::Color(Color::Linear(saved.unwrap_or(default))),
                Kind::Color(default) => Property::Color(saved.map_or(default, Color::Srgb)),
                Kind::Texture => continue,
            };
            material.properties.insert(name.clone(), value);
        }
        match &self.drawing {
            Drawing::Pass(pass) => {
                pass.describe(material);
                self.name_main(material, "Color", |kind| matches!(kind, Kind::Color(_)));
                self.double_neutral_tint(material);
                self.name_main(material, "Map", |kind| matches!(kind, Kind::Texture));
            }
            Drawing::Graph(graph) => graph.describe(material),
            Drawing::Borrowed => {}
        }
    }

    /// Shaders that descend from Unity's particle ones have a tint of which mid grey changes nothing.
    fn double_neutral_tint(&self, material: &mut Material) {
        const TINT: &str = "_TintColor";
        let is_halved = matches!(self.properties.get(TINT), Some(Declared { kind: Kind::Color(Color::Srgb(default)), .. }) if default.x == 0.5);
        if let Some(tint) =
            material.color(TINT).filter(|_| is_halved && material.text("shader.baseColor") == Some(TINT))
        {
            let tint = tint.to_linear() * 2.0;
            hint(material, "baseColor", Property::Color(Color::Linear(tint.with_w(tint.w.min(1.0)))));
        }
    }

    /// Code is not followed, so the main colour or map is the marked one, or else the only one that could be.
    fn name_main(&self, material: &mut Material, role: &str, suits: impl Fn(Kind) -> bool) {
        let all = || self.properties.iter().filter(|(_, declared)| suits(declared.kind));
        let mut plain = all().filter(|(name, _)| !is_for_an_effect(name));
        let only = plain.next().filter(|_| plain.next().is_none());
        if let Some((name, _)) = all().find(|(_, declared)| declared.is_main).or(only) {
            hint(material, &format!("base{role}"), Property::Text(name.clone()));
        }
    }
}

impl Shader {
    pub fn named(name: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), source: None })
    }
}

impl Assets {
    /// Fails if the shader is in the project and cannot be read, as while it is being saved.
    pub fn shader(&mut self, shader: Option<Reference>, material: &str) -> Result<Arc<Shader>, Problem> {
        let Some((shader, guid)) = shader.and_then(|shader| Some((shader, shader.guid()?))) else {
            return Ok(Shader::named("Hidden/InternalErrorShader"));
        };
        if shader.is_built_in() {
            return Ok(Shader::named(names::built_in(shader.id).unwrap_or(format!("Built-in shader {}", shader.id))));
        }
        if let Some(name) = names::well_known(guid.number()) {
            return Ok(Shader::named(name));
        }
        if !self.shaders.contains_key(&guid) {
            let read = self.locate(shader);
            let read = read.and_then(|file| self.project.cached(file, (), |reader| self.read_shader(file, reader)));
            self.shaders.insert(guid, read);
        }
        match self.shaders[&guid].clone() {
            Err(problem) if !matches!(problem, Problem::Broken(..)) => {
                self.report.problem("shader", &problem, material);
                Ok(Shader::named(guid.to_string()))
            }
            read => read,
        }
    }

    fn read_shader(&self, file: FileKey, reader: Reader<'_>) -> Result<Arc<Shader>, Problem> {
        let bytes = reader.read_within(SHADER_FILE)?;
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{feff}');
        let read = match self.project.extension(file).as_str() {
            "shadergraph" => graph::read(text)
                .map(|source| Shader { name: format!("Shader Graphs/{}", self.project.stem(file)), source }),
            "shader" => lab::read(text),
            // Tools make shaders from files of their own, which only begin like ShaderLab.
            _ => lab::name(text).map(|name| Shader { name, source: None }),
        };
        read.map(Arc::new).map_err(|cause| reader.broken(cause))
    }
}
