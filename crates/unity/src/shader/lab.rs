//! ShaderLab: a shader's name, its properties, and the pass that draws it.

use glam::Vec4;
use indexmap::IndexMap;
use resobridge_scene::Color;

use super::pass::{Pass, Setting};
use super::program::{after_comment, scan};
use super::{Declared, Drawing, Kind, Shader, Source};
use crate::limits::FIELD_NESTING;

/// The surface is drawn by one of the first few.
const MOST_PASSES: usize = 32;

/// The words around code in other languages.
const CODE: [(&str, &str); 6] = [
    ("CGPROGRAM", "ENDCG"),
    ("CGINCLUDE", "ENDCG"),
    ("HLSLPROGRAM", "ENDHLSL"),
    ("HLSLINCLUDE", "ENDHLSL"),
    ("GLSLPROGRAM", "ENDGLSL"),
    ("GLSLINCLUDE", "ENDGLSL"),
];

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    /// A name or a number.
    Word(&'a str),
    Quoted(&'a str),
    /// An attribute, or a property that stands for a value.
    Bracketed(&'a str),
    Code(&'a str),
    Mark(char),
}

use Token::{Bracketed, Code, Mark, Quoted, Word};

fn tokens(mut text: &str) -> impl Iterator<Item = Token<'_>> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || "_.-+".contains(letter);
    std::iter::from_fn(move || {
        loop {
            text = text.trim_start();
            let first = text.chars().next()?;
            let mut take = |skip: usize, end: &str| {
                let inside;
                (inside, text) = text[skip..].split_once(end).unwrap_or((&text[skip..], ""));
                inside
            };
            match first {
                '"' => return Some(Quoted(take(1, "\""))),
                '[' => return Some(Bracketed(take(1, "]").trim())),
                _ => {}
            }
            let word = &text[..text.find(|letter| !is_in_word(letter)).unwrap_or(text.len())];
            if let Some(rest) = after_comment(text) {
                text = rest;
            } else if let Some((start, end)) = CODE.iter().find(|(start, _)| word == *start) {
                let code;
                (code, text) = text[start.len()..].split_once(end)?;
                return Some(Code(code));
            } else {
                text = &text[word.len().max(first.len_utf8())..];
                return Some(if word.is_empty() { Mark(first) } else { Word(word) });
            }
        }
    })
}

/// The first quoted text, which follows the word `Shader`.
pub(super) fn name(text: &str) -> Result<String, String> {
    let name = tokens(text).find_map(|token| if let Quoted(name) = token { Some(name.into()) } else { None });
    name.ok_or_else(|| "it declares no shader".into())
}

/// What is between a pair of braces.
struct Block<'a> {
    /// The word before it, in lower case.
    kind: String,
    tokens: Vec<Token<'a>>,
    blocks: Vec<Block<'a>>,
}

impl<'a> Block<'a> {
    fn read(kind: String, rest: &mut impl Iterator<Item = Token<'a>>, depth: usize) -> Result<Self, String> {
        FIELD_NESTING.check("the nesting of its blocks", depth)?;
        let mut block = Self { kind, tokens: Vec::new(), blocks: Vec::new() };
        loop {
            match rest.next().ok_or("the file is cut short")? {
                Mark('}') => return Ok(block),
                Mark('{') => {
                    let kind = if let Some(Word(word)) = block.tokens.last() { word.to_lowercase() } else { "".into() };
                    block.blocks.push(Self::read(kind, rest, depth + 1)?);
                }
                token => block.tokens.push(token),
            }
        }
    }

    fn children(&self, kind: &str) -> impl Iterator<Item = &Self> {
        self.blocks.iter().filter(move |block| block.kind == kind)
    }

    /// What follows the last command with this name.
    fn command(&self, name: &str) -> Option<&[Token<'a>]> {
        let at =
            self.tokens.iter().rposition(|token| matches!(token, Word(word) if word.eq_ignore_ascii_case(name)))?;
        Some(&self.tokens[at + 1..])
    }

    fn tag(&self, name: &str) -> Option<&'a str> {
        let mut pairs = self.children("tags").flat_map(|tags| tags.tokens.array_windows());
        pairs.find_map(|pair| match pair {
            [Quoted(key), Mark('='), Quoted(value)] if key.eq_ignore_ascii_case(name) => Some(*value),
            _ => None,
        })
    }

    fn code(&self) -> impl Iterator<Item = &'a str> {
        self.tokens.iter().filter_map(|token| if let Code(code) = token { Some(*code) } else { None })
    }
}

pub(super) fn read(text: &str) -> Result<Shader, String> {
    let name = name(text)?;
    let shader = Block::read(String::new(), &mut tokens(text).skip_while(|token| *token != Mark('{')).skip(1), 1)?;
    let properties: IndexMap<_, _> =
        shader.children("properties").flat_map(|block| properties(&block.tokens)).collect();
    let drawing = main_pass(&shader).map_or(Drawing::Borrowed, Drawing::Pass);
    let says_anything = !properties.is_empty() || !matches!(drawing, Drawing::Borrowed);
    Ok(Shader { name, source: says_anything.then_some(Source { properties, drawing }) })
}

/// Each reads `[Attribute] _Name ("Label", Type) = default`.
fn properties(tokens: &[Token<'_>]) -> IndexMap<String, Declared> {
    let mut found = IndexMap::new();
    for (at, start) in tokens.array_windows().enumerate() {
        let [Word(name), Mark('('), Quoted(_), Mark(','), Word(type_name)] = start else { continue };
        let has = |attribute: &str| {
            let mut attributes = tokens[..at].iter().rev().take_while(|token| matches!(token, Bracketed(_)));
            attributes.any(|token| matches!(token, Bracketed(found) if found.eq_ignore_ascii_case(attribute)))
        };
        // A range has two numbers in brackets before the equals sign.
        let default = tokens[at..].iter().take(24).skip_while(|token| **token != Mark('=')).skip(1);
        let mut numbers = default.take_while(|token| **token != Mark(')')).filter_map(number);
        let mut vector = || Vec4::from([0.0, 0.0, 0.0, 1.0].map(|absent| numbers.next().unwrap_or(absent)));
        let kind = match type_name.to_lowercase().as_str() {
            "color" if has("HDR") => Kind::Color(Color::Linear(vector())),
            "color" => Kind::Color(Color::Srgb(vector())),
            "vector" => Kind::Vector(vector()),
            "float" | "range" | "int" | "integer" => Kind::Number(vector().x),
            _ => Kind::Texture,
        };
        found.insert((*name).into(), Declared { kind, is_main: has("MainColor") || has("MainTexture") });
    }
    found
}

fn number(token: &Token<'_>) -> Option<f32> {
    let Word(word) = token else { return None };
    word.trim_end_matches('f').parse().ok().filter(|number: &f32| number.is_finite())
}

/// Of the first subshader, the pass that draws the surface and not its shadow, depth or outline.
fn main_pass(shader: &Block<'_>) -> Option<Pass> {
    let outer = shader.children("category").next().unwrap_or(shader);
    let subshader = outer.children("subshader").next()?;
    // A surface shader's passes are made from its code.
    let surface = subshader.code().any(|code| code.contains("pragma surface")).then_some(subshader);
    let blocks = surface.into_iter().chain(subshader.children("pass")).take(MOST_PASSES);
    let passes =
        blocks.map(|block| (block, describe([block, subshader, outer, shader]))).filter(|(_, pass)| pass.is_seen());
    let (block, pass) = passes.min_by_key(|(_, pass)| (!pass.has_color(), pass.draws_back_faces_only()))?;
    let included =
        [shader, outer, subshader].into_iter().flat_map(Block::code).filter(|code| !code.contains("pragma surface"));
    let code: Vec<&str> = included.chain(block.code()).collect();
    Some(Pass { program: (!code.is_empty()).then(|| scan(&code.join("\n"))), ..pass })
}

/// `scopes` go from the pass outwards, and each inherits from the next.
fn describe(scopes: [&Block<'_>; 4]) -> Pass {
    let arguments = |name: &str| {
        let rest = scopes.iter().find_map(|scope| scope.command(name)).unwrap_or_default();
        let settings = rest.iter().map_while(|token| match token {
            Word(word) => Some(Setting::Word(word.to_lowercase())),
            Bracketed(name) => Some(Setting::Property((*name).into())),
            _ => None,
        });
        settings.take(3).collect::<Vec<_>>()
    };
    let first = |name: &str| arguments(name).into_iter().next();
    let tag = |name: &str| scopes.iter().find_map(|scope| scope.tag(name)).unwrap_or_default().to_lowercase();
    let binds_colors = scopes.iter().any(|scope| {
        scope.command("ColorMaterial").is_some()
            || scope.children("bindchannels").any(|channels| channels.command("color").is_some())
    });
    let mut blend = arguments("Blend");
    // A digit names the render target.
    blend.retain(|setting| !matches!(setting, Setting::Word(word) if word.parse::<u8>().is_ok()));
    Pass {
        blend,
        cull: first("Cull"),
        color_mask: first("ColorMask"),
        alpha_test: arguments("AlphaTest"),
        alpha_to_mask: first("AlphaToMask"),
        lighting: first("Lighting"),
        binds_colors,
        light_mode: tag("LightMode"),
        queue: tag("Queue"),
        render_type: tag("RenderType"),
        program: None,
    }
}
