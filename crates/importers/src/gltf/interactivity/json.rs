//! A behaviour graph as the file has it.

use std::collections::BTreeMap;

use resobridge_scene::behaviour::program::{Constant, Kind};
use serde::Deserialize;
use serde_json::Value;

use crate::gltf::json::Int;
use crate::gltf::{Result, entry};

/// A reference is kept as the index of what it refers to, and this stands for none.
pub const NULL_REFERENCE: i32 = -1;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Graph {
    types: Vec<Type>,
    pub variables: Vec<Variable>,
    pub events: Vec<CustomEvent>,
    declarations: Vec<Declaration>,
    pub nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Type {
    signature: String,
}

#[derive(Deserialize)]
struct Declaration {
    op: String,
}

#[derive(Deserialize)]
pub struct Variable {
    /// The earlier draft's word for the name.
    pub id: Option<String>,
    pub name: Option<String>,
    #[serde(flatten)]
    pub initial: Literal,
}

#[derive(Deserialize)]
pub struct CustomEvent {
    #[serde(default)]
    pub values: BTreeMap<String, Literal>,
}

#[derive(Deserialize)]
pub struct Literal {
    #[serde(rename = "type")]
    kind: Option<Int>,
    value: Option<Vec<Value>>,
}

#[derive(Deserialize)]
pub struct Node {
    declaration: Int,
    #[serde(default)]
    configuration: BTreeMap<String, Setting>,
    #[serde(default)]
    pub values: BTreeMap<String, Input>,
    #[serde(default)]
    pub flows: BTreeMap<String, Flow>,
}

#[derive(Deserialize)]
struct Setting {
    #[serde(default)]
    value: Vec<Value>,
}

#[derive(Deserialize)]
pub struct Input {
    pub node: Option<Int>,
    pub socket: Option<String>,
    #[serde(flatten)]
    pub literal: Literal,
}

#[derive(Deserialize)]
pub struct Flow {
    pub node: Option<Int>,
    pub socket: Option<String>,
}

impl Node {
    pub fn settings(&self, name: &str) -> &[Value] {
        self.configuration.get(name).map_or(&[], |setting| &setting.value)
    }

    pub fn setting(&self, name: &str) -> &Value {
        self.settings(name).first().unwrap_or(&Value::Null)
    }

    pub fn index_setting(&self, name: &str) -> Result<Int> {
        Int::of(self.setting(name)).ok_or_else(|| format!("its configuration has no valid {name:?}"))
    }

    /// One invalid case voids them all.
    pub fn cases(&self) -> Vec<i32> {
        let mut cases: Vec<i32> = self.settings("cases").iter().map(whole).collect::<Option<_>>().unwrap_or_default();
        cases.sort_unstable();
        cases.dedup();
        cases
    }
}

impl Graph {
    pub fn operation(&self, node: &Node) -> Result<&str> {
        Ok(&entry(&self.declarations, node.declaration, "declaration")?.op)
    }

    pub fn kind(&self, index: Int) -> Result<Kind> {
        Ok(match entry(&self.types, index, "type")?.signature.as_str() {
            "bool" => Kind::Bool,
            "int" | "ref" => Kind::Int,
            "float" => Kind::Float,
            "float2" => Kind::Float2,
            "float3" => Kind::Float3,
            "float4" => Kind::Float4,
            "float4x4" => Kind::Matrix,
            other => return Err(format!("values of type {other:?} are not supported")),
        })
    }

    pub fn default_of(&self, index: Int) -> Result<Constant> {
        Ok(match self.kind(index)? {
            Kind::Bool => Constant::Bool(false),
            Kind::Int => Constant::Int(if self.is_reference(index) { NULL_REFERENCE } else { 0 }),
            kind => Constant::from_numbers(kind, &[f32::NAN; 16]),
        })
    }

    fn is_reference(&self, index: Int) -> bool {
        self.types.get(index.0).is_some_and(|own| own.signature == "ref")
    }

    pub fn constant(&self, literal: &Literal) -> Result<Constant> {
        let index = literal.kind.ok_or("a value has no type")?;
        let Some(values) = &literal.value else { return self.default_of(index) };
        let constant = match (self.kind(index)?, values.as_slice()) {
            (Kind::Bool, [Value::Bool(is_on)]) => Some(Constant::Bool(*is_on)),
            (Kind::Int, [Value::String(pointer)]) if self.is_reference(index) => Some(Constant::Int(index_in(pointer))),
            (Kind::Int, [value]) => whole(value).map(Constant::Int),
            (kind, _) if Kind::of_width(values.len()) == Some(kind) => {
                let numbers: Option<Vec<f32>> = values.iter().map(number).collect();
                numbers.map(|numbers| Constant::from_numbers(kind, &numbers))
            }
            _ => None,
        };
        constant.ok_or_else(|| format!("a value does not fit its type, {}", self.types[index.0].signature))
    }
}

/// The 3 of `/nodes/3`.
fn index_in(pointer: &str) -> i32 {
    pointer.rsplit_once('/').and_then(|(_, index)| index.parse().ok()).unwrap_or(NULL_REFERENCE)
}

pub fn whole(value: &Value) -> Option<i32> {
    let number = value.as_f64()?;
    Some(number as i32).filter(|whole| f64::from(*whole) == number)
}

/// Published files have `"Infinity"` and `"NaN"` as texts.
fn number(value: &Value) -> Option<f32> {
    value.as_f64().map(|number| number as f32).or_else(|| value.as_str()?.parse().ok())
}
