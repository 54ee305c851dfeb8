//! Reduces what feeds a graph's result to a factor, times at most one texture and the vertex colours.
//!
//! That is exact for the usual tinted texture. Of an effect, it keeps the colour that the effect starts from.

use std::collections::HashMap;

use glam::Vec4;
use resobridge_scene::{Color, Material};
use serde_json::Value as Json;

use super::{Graph, class, kind, list, number, reference_name, text, vector};
use crate::shader::{Kind, is_for_an_effect};

/// Nodes further than this from a result count as unknown, which also ends a cycle.
const MAX_DEPTH: usize = 64;
/// Of a node's slots, only this many are looked at.
const MAX_SLOTS: usize = 64;
/// A sample's outputs for red, green, blue and alpha start here, and a split's at 1.
const FIRST_SAMPLED_CHANNEL: i64 = 4;
const BLACK_WHEN_EMPTY: i64 = 1;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Shape {
    /// It is in all four places of the factor.
    Number,
    Vector,
    Color,
}

#[derive(Clone, Copy)]
pub(super) struct Term<'a> {
    /// Linear.
    pub factor: Vec4,
    /// A texture's property.
    pub map: Option<&'a str>,
    /// The one channel of the map that is used.
    pub channel: Option<usize>,
    pub has_vertex_colors: bool,
    /// Nothing was left out on the way.
    pub is_exact: bool,
    shape: Shape,
}

impl Term<'_> {
    fn constant(factor: Vec4, shape: Shape) -> Self {
        Self { factor, map: None, channel: None, has_vertex_colors: false, is_exact: true, shape }
    }

    pub fn is_constant(self) -> bool {
        self.is_exact && self.is_plain()
    }

    fn is_plain(self) -> bool {
        self.map.is_none() && !self.has_vertex_colors
    }

    fn rough(self) -> Self {
        Self { is_exact: false, ..self }
    }

    fn times(self, other: Self) -> Self {
        let mapped = if self.map.is_some() { self } else { other };
        Self {
            factor: self.factor * other.factor,
            has_vertex_colors: self.has_vertex_colors || other.has_vertex_colors,
            is_exact: self.is_exact && other.is_exact && (self.map.is_none() || other.map.is_none()),
            shape: if self.shape > other.shape { self.shape } else { other.shape },
            ..mapped
        }
    }

    fn channel(self, index: i64) -> Option<Self> {
        let index = usize::try_from(index).ok().filter(|index| *index < 4)?;
        Some(Self {
            factor: Vec4::splat(self.factor[index]),
            channel: self.channel.or(Some(index)),
            shape: Shape::Number,
            ..self
        })
    }
}

/// What comes into a slot.
struct Input<'a> {
    /// `None` if it is unknown.
    term: Option<Term<'a>>,
    label: &'a str,
    is_connected: bool,
}

pub(super) struct Evaluator<'a, 'm> {
    graph: &'a Graph,
    material: &'m Material,
    known: HashMap<&'a (String, i64), Option<Term<'a>>>,
}

impl<'a, 'm> Evaluator<'a, 'm> {
    pub fn new(graph: &'a Graph, material: &'m Material) -> Self {
        Self { graph, material, known: HashMap::new() }
    }

    pub fn block(&mut self, name: &str) -> Option<Term<'a>> {
        let node = self.graph.objects.get(self.graph.blocks.get(name)?)?;
        self.inputs(node, 0).first()?.term
    }

    fn inputs(&mut self, node: &'a Json, depth: usize) -> Vec<Input<'a>> {
        let graph = self.graph;
        let slots = list(&node["m_Slots"])
            .iter()
            .take(MAX_SLOTS)
            .map(|link| graph.follow(link))
            .filter(|slot| slot["m_SlotType"] == 0);
        let slots: Vec<&Json> = slots.collect();
        let mut inputs = Vec::new();
        for slot in &slots {
            let edge = graph.edges.get(&(text(&node["m_ObjectId"]).into(), slot["m_Id"].as_i64().unwrap_or(0)));
            let term = edge.and_then(|source| self.output(source, depth + 1));
            inputs.push(Input { term, label: text(&slot["m_DisplayName"]), is_connected: edge.is_some() });
        }
        // A slot without a fixed size takes that of the others.
        let is_wide = inputs.iter().any(|input| input.term.is_some_and(|term| term.shape != Shape::Number));
        for (input, slot) in inputs.iter_mut().zip(slots).filter(|(input, _)| !input.is_connected) {
            let (value, class) = (&slot["m_Value"], class(slot));
            input.term = match number(value) {
                Some(number) => Some(Term::constant(Vec4::splat(number), Shape::Number)),
                None if !value.is_object() => None,
                None if class.starts_with("Dynamic") && !is_wide => {
                    Some(Term::constant(Vec4::splat(vector(value).x), Shape::Number))
                }
                None if class.starts_with("Color") => {
                    Some(Term::constant(Color::Srgb(vector(value)).to_linear(), Shape::Color))
                }
                None => Some(Term::constant(vector(value), Shape::Vector)),
            };
        }
        inputs
    }

    fn output(&mut self, source: &'a (String, i64), depth: usize) -> Option<Term<'a>> {
        if depth > MAX_DEPTH {
            return None;
        }
        if let Some(known) = self.known.get(source) {
            return *known;
        }
        self.known.insert(source, None);
        let node = self.graph.objects.get(&source.0)?;
        let inputs = self.inputs(node, depth);
        let term = self.compute(node, source.1, &inputs).filter(|term| term.factor.is_finite());
        self.known.insert(source, term);
        term
    }

    fn compute(&self, node: &'a Json, slot: i64, inputs: &[Input<'a>]) -> Option<Term<'a>> {
        let [a, b, c] = [0, 1, 2].map(|index| inputs.get(index).and_then(|input| input.term));
        let adjust = |change: fn(Vec4) -> Vec4| a.map(|a| Term { factor: change(a.factor), ..a });
        match class(node) {
            "PropertyNode" => Some(self.property(self.graph.follow(&node["m_Property"]))),
            "ColorNode" => {
                Some(Term::constant(Color::Srgb(vector(&node["m_Color"]["color"])).to_linear(), Shape::Color))
            }
            "VertexColorNode" => Some(Term { has_vertex_colors: true, ..Term::constant(Vec4::ONE, Shape::Color) }),
            "RedirectNodeData" | "PreviewNode" | "Vector1Node" | "NormalStrengthNode" => a,
            "SaturateNode" | "ClampNode" => adjust(Vec4::saturate),
            "OneMinusNode" if a.is_some_and(Term::is_constant) => adjust(|factor| 1.0 - factor),
            "SampleTexture2DNode" if slot >= FIRST_SAMPLED_CHANNEL => a?.channel(slot - FIRST_SAMPLED_CHANNEL),
            "SampleTexture2DNode" => a,
            "SplitNode" => a?.channel(slot - 1),
            "CombineNode" | "Vector3Node" | "Vector4Node" => join(inputs),
            "MultiplyNode" => a.zip(b).map(|(a, b)| a.times(b)).or(a.or(b).map(Term::rough)),
            "AddNode" => add(a, b),
            "LerpNode" => mix(a, b, c),
            "BranchNode" => mix(c, b, a),
            _ => main_color(inputs),
        }
    }

    fn property(&self, property: &'a Json) -> Term<'a> {
        let name = reference_name(property);
        match kind(property) {
            Kind::Number(default) => {
                Term::constant(Vec4::splat(self.material.float(name).unwrap_or(default)), Shape::Number)
            }
            Kind::Vector(default) => Term::constant(self.material.vector(name).unwrap_or(default), Shape::Vector),
            Kind::Color(default) => {
                Term::constant(self.material.color(name).unwrap_or(default).to_linear(), Shape::Color)
            }
            Kind::Texture if self.material.texture(name).is_some() => {
                Term { map: Some(name), ..Term::constant(Vec4::ONE, Shape::Color) }
            }
            Kind::Texture if property["m_DefaultType"] == BLACK_WHEN_EMPTY => Term::constant(Vec4::ZERO, Shape::Color),
            Kind::Texture => Term::constant(Vec4::ONE, Shape::Color),
        }
    }
}

fn join<'a>(inputs: &[Input<'a>]) -> Option<Term<'a>> {
    let parts: Vec<Term<'_>> = inputs.iter().take(4).map(|input| input.term).collect::<Option<_>>()?;
    let factor = Vec4::from(std::array::from_fn(|index| parts.get(index).map_or(1.0, |part| part.factor.x)));
    let first = *parts.first()?;
    let is_exact = parts.iter().take(3).all(|part| part.is_exact && part.map == first.map);
    Some(Term { factor, channel: None, is_exact, shape: Shape::Color, ..first })
}

fn add<'a>(a: Option<Term<'a>>, b: Option<Term<'a>>) -> Option<Term<'a>> {
    let is_nothing = |term: Term<'_>| term.factor.truncate() == glam::Vec3::ZERO;
    match a.zip(b) {
        Some((term, nothing) | (nothing, term)) if is_nothing(nothing) => Some(term),
        Some((a, b)) if a.is_constant() && b.is_constant() => Some(Term { factor: a.factor + b.factor, ..a.times(b) }),
        // What is added to a surface is a highlight or a glow.
        Some((a, b)) => Some(
            if (b.map.is_some(), b.shape, b.is_exact) > (a.map.is_some(), a.shape, a.is_exact) { b } else { a }.rough(),
        ),
        None => a.or(b).map(Term::rough),
    }
}

fn mix<'a>(from: Option<Term<'a>>, to: Option<Term<'a>>, share: Option<Term<'a>>) -> Option<Term<'a>> {
    match (from, to, share.filter(|share| share.is_constant()).map(|share| share.factor.x)) {
        (from, _, Some(0.0)) => from,
        (_, to, Some(1.0)) => to,
        (Some(from), Some(to), Some(share)) if from.is_plain() && to.is_plain() => {
            Some(Term { factor: from.factor.lerp(to.factor, share), ..from.times(to) })
        }
        (Some(from), Some(to), None) if from.shape == Shape::Number && from.is_plain() && to.is_plain() => {
            Some(Term { factor: from.factor.midpoint(to.factor), ..from.rough() })
        }
        (from, to, Some(0.5..)) => to.or(from).map(Term::rough),
        (from, to, _) => from.or(to).map(Term::rough),
    }
}

/// Of a node that is not known, such as a subgraph: the first colour that goes in, with the first texture.
fn main_color<'a>(inputs: &[Input<'a>]) -> Option<Term<'a>> {
    let connected = inputs.iter().filter(|input| input.is_connected && !is_for_an_effect(input.label));
    let colors = connected.filter_map(|input| input.term).filter(|term| term.shape == Shape::Color);
    let mapped = colors.clone().find(|term| !term.is_plain());
    let tint = colors.clone().find(|term| term.is_plain() && term.factor != Vec4::ONE);
    let tint = tint.filter(|_| mapped.is_none_or(|mapped| mapped.factor == Vec4::ONE));
    mapped.into_iter().chain(tint).reduce(Term::times).or(colors.clone().next()).map(Term::rough)
}
