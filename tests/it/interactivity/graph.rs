//! Builds behaviour graphs for the model of a table and a rug, and operates them.

use std::time::Duration;

use base64::Engine;
use glam::{Vec3, Vec4};
use resobridge::link::{ColorProfile, ColorX};
use resobridge::sandbox::Visitor;
use serde_json::{Value, json};

use crate::support::{Model, Studio, png};

pub const TABLE: usize = 0;
pub const RUG: usize = 1;

const TYPES: [&str; 8] = ["bool", "float", "float2", "float3", "float4", "float4x4", "int", "ref"];
pub const BOOL: usize = 0;
pub const FLOAT: usize = 1;
pub const FLOAT2: usize = 2;
pub const FLOAT3: usize = 3;
pub const FLOAT4: usize = 4;
pub const MATRIX: usize = 5;
pub const INT: usize = 6;
pub const REF: usize = 7;

pub fn flag(is_on: bool) -> Value {
    json!({"type": BOOL, "value": [is_on]})
}

pub fn int(number: i32) -> Value {
    json!({"type": INT, "value": [number]})
}

pub fn float(number: f32) -> Value {
    floats(&[number])
}

pub fn floats(numbers: &[f32]) -> Value {
    json!({"type": numbers.len().min(MATRIX), "value": numbers})
}

pub fn output(node: usize, socket: &str) -> Value {
    json!({"node": node, "socket": socket})
}

pub struct Graph {
    pub model: Model,
    pub variables: Vec<Value>,
    pub events: Vec<Value>,
    pub nodes: Vec<Value>,
    /// For each of these nodes, a clip that lifts it from 0 to 1 m in a second.
    pub lifts: Vec<usize>,
    declarations: Vec<Value>,
}

impl Graph {
    /// The model gets a third node, `Log`.
    pub fn new() -> Self {
        let mut model = Model::new();
        model.json["nodes"].as_array_mut().unwrap().push(json!({"name": "Log"}));
        let (variables, events, nodes, lifts, declarations) = Default::default();
        Self { model, variables, events, nodes, lifts, declarations }
    }

    /// Each setting of `configuration` is a value, or a list of them.
    pub fn node(&mut self, operation: &str, mut configuration: Value, values: Value) -> usize {
        for setting in configuration.as_object_mut().unwrap().values_mut() {
            *setting = json!({"value": if setting.is_array() { setting.clone() } else { json!([setting]) }});
        }
        self.declarations.push(json!({"op": operation}));
        self.nodes.push(json!({"declaration": self.nodes.len(), "configuration": configuration, "values": values}));
        self.nodes.len() - 1
    }

    pub fn flows(&mut self, node: usize, flows: &[(&str, usize)]) {
        flows.iter().for_each(|(socket, next)| self.nodes[node]["flows"][socket] = json!({"node": next}));
    }

    pub fn value(&mut self, operation: &str, configuration: Value, values: Value) -> Value {
        json!({"node": self.node(operation, configuration, values)})
    }

    pub fn math<const N: usize>(&mut self, name: &str, inputs: [Value; N]) -> Value {
        let inputs = ('a'..).map(String::from).zip(inputs).collect();
        self.value(&format!("math/{name}"), json!({}), inputs)
    }

    /// Adds a variable, and returns its value.
    pub fn variable(&mut self, name: &str, mut initial: Value) -> Value {
        initial["name"] = name.into();
        self.variables.push(initial);
        self.value("variable/get", json!({"variable": self.variables.len() - 1}), json!({}))
    }

    pub fn assign(&mut self, variable: usize, value: Value) -> usize {
        self.node("variable/set", json!({"variables": [variable]}), json!({variable.to_string(): value}))
    }

    pub fn get(&mut self, pointer: &str, kind: usize) -> Value {
        self.value("pointer/get", json!({"pointer": pointer, "type": kind}), json!({}))
    }

    pub fn set(&mut self, pointer: &str, kind: usize, value: Value) -> usize {
        self.node("pointer/set", json!({"pointer": pointer, "type": kind}), json!({"value": value}))
    }

    /// A node that appends a digit to the height of `Log`.
    pub fn log(&mut self, digit: Value) -> usize {
        let so_far = self.get("/nodes/2/translation", FLOAT3);
        let shifted = self.math("mul", [so_far, floats(&[10.0; 3])]);
        let last = self.math("combine3", [float(0.0), digit, float(0.0)]);
        let all = self.math("add", [shifted, last]);
        let pointer = json!({"pointer": "/nodes/[index]/translation", "type": FLOAT3});
        self.node("pointer/set", pointer, json!({"index": int(2), "value": all}))
    }

    /// An event that runs these nodes in turn.
    pub fn on(&mut self, event: &str, configuration: Value, nodes: &[usize]) -> usize {
        let (event, sequence) =
            (self.node(event, configuration, json!({})), self.node("flow/sequence", json!({}), json!({})));
        self.flows(event, &[("out", sequence)]);
        nodes.iter().enumerate().for_each(|(order, &node)| self.flows(sequence, &[(&format!("{order:03}"), node)]));
        event
    }

    pub fn on_select(&mut self, target: usize, nodes: &[usize]) -> usize {
        self.on("event/onSelect", json!({"nodeIndex": target}), nodes)
    }

    pub fn json(&self) -> Value {
        let mut json: Value = serde_json::from_str(&self.model.text()).unwrap();
        let types = TYPES.map(|signature| json!({"signature": signature}));
        let Self { variables, events, nodes, declarations, .. } = self;
        let graph = json!({"types": types, "variables": variables, "events": events, "declarations": declarations, "nodes": nodes});
        json["extensions"] = json!({"KHR_interactivity": {"graphs": [graph]}});
        json["extensionsUsed"] = json!(["KHR_interactivity", "KHR_node_selectability"]);
        json["scenes"][0]["nodes"].as_array_mut().unwrap().push(2.into());
        if !self.lifts.is_empty() {
            self.add_lifts(&mut json);
        }
        json
    }

    fn add_lifts(&self, json: &mut Value) {
        let bytes = [0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_le_bytes).concat();
        let uri =
            format!("data:application/octet-stream;base64,{}", base64::engine::general_purpose::STANDARD.encode(bytes));
        let mut push = |list: &str, entry| json[list].as_array_mut().unwrap().push(entry);
        push("buffers", json!({"uri": uri, "byteLength": 32}));
        push("bufferViews", json!({"buffer": 1, "byteLength": 32}));
        push("accessors", json!({"bufferView": 1, "componentType": 5126, "count": 2, "type": "SCALAR"}));
        push("accessors", json!({"bufferView": 1, "byteOffset": 8, "componentType": 5126, "count": 2, "type": "VEC3"}));
        let lift = |node| {
            let channel = json!({"sampler": 0, "target": {"node": node, "path": "translation"}});
            json!({"channels": [channel], "samplers": [{"input": 3, "output": 4}]})
        };
        json["animations"] = self.lifts.iter().map(lift).collect();
    }

    pub fn save(&self, studio: &Studio) {
        studio.save("rug.png", png(2));
        studio.save("room.gltf", self.json().to_string());
    }

    /// Syncs it, which must give no warning.
    #[track_caller]
    pub fn start(&self) -> Stage {
        let studio = Studio::new();
        self.save(&studio);
        studio.sync("room.gltf", &["--strict"]);
        Stage::of(studio)
    }
}

pub struct Stage {
    pub studio: Studio,
    pub host: Visitor,
}

impl Stage {
    #[track_caller]
    pub fn of(studio: Studio) -> Self {
        assert_eq!(studio.world.unplayed(), [""; 0]);
        Self { host: studio.world.join(), studio }
    }

    #[track_caller]
    pub fn click(&self, slot: &str) {
        self.host.click(slot).unwrap();
    }

    pub fn after(&self, seconds: f32) -> &Self {
        self.studio.world.advance(Duration::from_secs_f32(seconds));
        self
    }

    pub fn position(&self, slot: &str) -> Vec3 {
        self.host.sees(|world| world.find(slot).unwrap().position())
    }

    /// The digits that were logged, as one number.
    pub fn log(&self) -> f32 {
        self.position("Log").y
    }

    /// A member of the slot's first material.
    pub fn material<T: for<'v> TryFrom<&'v resobridge::link::Value>>(&self, slot: &str, member: &str) -> T {
        self.host.sees(|world| {
            let materials = world.find(slot).unwrap().component("MeshRenderer").unwrap().member("Materials").unwrap();
            materials.elements()[0].target().unwrap().component().unwrap().get(member).unwrap()
        })
    }

    /// It must be linear.
    pub fn color(&self, slot: &str, member: &str) -> Vec4 {
        let color: ColorX = self.material(slot, member);
        assert_eq!(color.profile, ColorProfile::Linear);
        Vec4::new(color.r, color.g, color.b, color.a)
    }
}
