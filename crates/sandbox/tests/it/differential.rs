//! The same seeded requests, good and bad, go to the sandbox and to the independent reference world.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use fastrand::Rng;
use resobridge_link::Reply;
use resobridge_sandbox::Sandbox;
use serde_json::{Value, json};

use crate::peer::*;

const SEEDS: u64 = 3;
const STEPS: usize = 400;

struct Reference(Child);

impl Drop for Reference {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

/// One of the two worlds. IDs and URLs that it made up go by the order in which it first told of them.
struct Side {
    port: u16,
    peer: Peer,
    invented: Vec<String>,
}

impl Side {
    fn new(port: u16) -> Self {
        Self { port, peer: Peer::connect(port), invented: Vec::new() }
    }

    fn reload(&mut self) {
        http(self.port, "GET /reload", "");
        *self = Self::new(self.port);
    }

    /// The reply without what may differ, and the number of violations so far.
    fn exchange(&mut self, request: &Value, payload: Option<&[u8]>) -> (Value, usize) {
        let mut request = request.clone();
        visit(&mut request, &mut |_, value| {
            if let Some(index) = value.as_str().and_then(|text| text.strip_prefix("invented:")) {
                *value = self.invented[index.parse::<usize>().unwrap()].clone().into();
            }
        });
        self.peer.send(request.to_string());
        payload.into_iter().for_each(|payload| self.peer.send(payload));
        // Reading and writing again evens out explicit nulls and the spelling of numbers.
        let mut reply = serde_json::to_value(Reply::parse(&self.peer.receive_text().unwrap()).unwrap()).unwrap();
        visit(&mut reply, &mut |key, value| match value.as_str() {
            Some(text) if key == "errorInfo" => *value = text.ends_with("not found.").into(),
            Some(text) if ["Reso_", "local://", "resdb:///"].iter().any(|start| text.starts_with(start)) => {
                let index = self.invented.iter().position(|known| known == text).unwrap_or(self.invented.len());
                self.invented.extend((index == self.invented.len()).then(|| text.to_owned()));
                *value = format!("invented:{index}").into();
            }
            // The schema sorts these.
            None if key == "interfaces" => value.as_array_mut().unwrap().sort_by_key(Value::to_string),
            _ => {}
        });
        let stats: Value = serde_json::from_str(&http(self.port, "GET /stats", "").1).unwrap();
        (reply, stats["violations"].as_array().unwrap().len())
    }
}

fn visit(value: &mut Value, change: &mut impl FnMut(&str, &mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| visit(item, change)),
        Value::Object(entries) => {
            entries.sort_keys();
            for (key, entry) in entries {
                change(key, entry);
                visit(entry, change);
            }
        }
        _ => {}
    }
}

struct Pair {
    ours: Side,
    theirs: Side,
    sandbox: Sandbox,
    _reference: Reference,
}

impl Pair {
    fn start() -> Self {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/reference/server.py");
        let mut command = Command::new("python3");
        command.args(["-B", script, "--frame-ms", "0", "--import-ms", "0"]).stdout(Stdio::piped());
        let mut reference = Reference(command.spawn().unwrap());
        let url =
            BufReader::new(reference.0.stdout.take().unwrap()).lines().next().expect("a reference world").unwrap();
        let theirs = Side::new(url.rsplit(':').next().unwrap().parse().unwrap());
        // The reference world has no defaults and runs nothing.
        let (sandbox, _) = start_with(|options| {
            (options.engine_defaults, options.avatar_setup, options.driven_reads) = (false, false, false);
        });
        Self { ours: Side::new(sandbox.port()), theirs, sandbox, _reference: reference }
    }

    /// The reply that both agree on, and the number of violations so far.
    fn compare(&mut self, request: &Value, payload: Option<&[u8]>) -> (Value, usize) {
        let (ours, theirs) = (self.ours.exchange(request, payload), self.theirs.exchange(request, payload));
        assert_eq!(differences("", &ours.0, &theirs.0), [""; 0], "{request}");
        assert_eq!(ours.1, theirs.1, "violations after {request}");
        ours
    }
}

fn differences(path: &str, ours: &Value, theirs: &Value) -> Vec<String> {
    match (ours, theirs) {
        (Value::Object(left), Value::Object(right)) => {
            let keys = left.keys().chain(right.keys().filter(|key| !left.contains_key(*key)));
            keys.flat_map(|key| differences(&format!("{path}.{key}"), &ours[key], &theirs[key])).collect()
        }
        (Value::Array(left), Value::Array(right)) if left.len() == right.len() => {
            left.iter().zip(right).flat_map(|(left, right)| differences(&format!("{path}[]"), left, right)).collect()
        }
        _ if ours == theirs => Vec::new(),
        _ => vec![format!("{path}: ours {ours}, theirs {theirs}")],
    }
}

const TYPES: [&str; 14] = [
    "Light",
    "ValueField<float>",
    "ValueCopy<float>",
    "PBS_Metallic",
    "StaticTexture2D",
    "StaticMesh",
    "SkinnedMeshRenderer",
    "BipedRig",
    "ValueGradientDriver<float>",
    "AudioClipPlayer",
    "ConvexHullMesh",
    "AmbientLightSH2",
    "TypeField",
    "Collider",
];

/// Makes requests, and remembers each ID that it sent with what it stands for.
struct Author {
    rng: Rng,
    known: Vec<(String, &'static str)>,
    invented: usize,
}

impl Author {
    fn fresh(&mut self, kind: &'static str) -> String {
        if self.rng.usize(..25) == 0 {
            return self.old(kind).replace("invented", "reused");
        }
        let id = format!("id{}", self.rng.u64(..));
        self.known.push((id.clone(), kind));
        id
    }

    /// Mostly a recent thing of this kind, and sometimes anything at all.
    fn old(&mut self, kind: &str) -> String {
        let is_astray = self.rng.usize(..12) == 0;
        if is_astray && self.invented > 0 && self.rng.bool() {
            return format!("invented:{}", self.rng.usize(..self.invented));
        }
        let fitting: Vec<_> = self.known.iter().rev().filter(|(_, own)| is_astray || *own == kind).take(5).collect();
        self.rng.choice(fitting).map_or("Root", |(id, _)| id).to_owned()
    }

    fn to(&mut self, kind: &str) -> Value {
        if self.rng.usize(..8) == 0 {
            json!({ "$type": "reference", "targetId": null })
        } else {
            reference(&self.old(kind))
        }
    }

    fn float(&mut self) -> Value {
        let float = field("float", self.rng.f64());
        if self.rng.usize(..3) == 0 { with(float, json!({ "id": self.fresh("float") })) } else { float }
    }

    fn some(&mut self, mut make: impl FnMut(&mut Self) -> Value) -> Vec<Value> {
        (0..self.rng.usize(..4)).map(|_| make(self)).collect()
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    fn url(&mut self, kind: &str) -> Value {
        let known = self.known.iter().any(|(_, own)| *own == kind);
        let url = Some(self.old(kind))
            .filter(|url| known && self.known.iter().any(|(id, own)| id == url && own.ends_with("url")));
        field("Uri", url.unwrap_or_else(|| self.pick(&["local://dead/a", "https://example.com/a"]).into()))
    }

    fn members(&mut self, name: &str) -> Value {
        let members = match name {
            "Light" => json!({
                "Intensity": self.float(), "LightType": field("enum", self.pick(&["Spot", "Point", "Directional", "Area"]))
            }),
            "ValueField<float>" => json!({ "Value": self.float() }),
            "ValueCopy<float>" => json!({ "Source": self.to("float"), "Target": self.to("float") }),
            "PBS_Metallic" => json!({ "AlbedoTexture": self.to("StaticTexture2D"), "Smoothness": self.float() }),
            "StaticTexture2D" => json!({
                "URL": self.url("texture url"), "MaxSize": field("int?", self.rng.bool().then_some(64)),
                "PreferredProfile": field("enum?", self.rng.bool().then_some("sRGB")),
            }),
            "StaticMesh" => json!({ "URL": self.url("mesh url") }),
            "SkinnedMeshRenderer" => json!({
                "Mesh": self.to("StaticMesh"), "Materials": list(self.some(|own| own.to("PBS_Metallic"))),
                "BlendShapeWeights": list(self.some(Self::float)),
            }),
            "BipedRig" => bones(&["Head", "Hips", "Neck", "Tail"][..self.rng.usize(..5)], &self.old("slot")),
            "ValueGradientDriver<float>" => {
                let points = self.some(|own| json!({ "$type": "syncObject", "members": { "Value": own.float() } }));
                json!({ "Points": list(points), "Target": self.to("float") })
            }
            "AudioClipPlayer" => json!({ "playback": {
                "$type": "playback", "play": self.rng.bool().then_some(true), "speed": self.rng.bool().then_some(2)
            } }),
            "ConvexHullMesh" => {
                json!({ "Points": { "$type": "float3[]", "values": self.some(|own| xyz(own.rng.f64(), 0.0, 1.0)) } })
            }
            "AmbientLightSH2" => {
                let colour = field("colorX", json!({ "r": self.rng.f64(), "g": 0, "b": 0, "a": 1, "profile": "sRGB" }));
                let part = if self.rng.usize(..4) == 0 { field("float", 1) } else { colour };
                let parts: Value = (0..9).map(|index| (format!("sh{index}"), part.clone())).collect();
                json!({ "AmbientLight": field("sh_l2", parts), "IsActive": field("bool", true) })
            }
            _ => json!({ "Type": { "$type": "type", "type": self.pick(&["float3", "int?", "flaot"]) } }),
        };
        match self.rng.usize(..30) {
            0 => with(members, json!({ "Missing": self.float() })),
            1 => with(members, json!({ "Enabled": field("int", 1) })),
            2 => with(members, json!({ "persistent": field("bool", false) })),
            _ => members,
        }
    }

    fn operation(&mut self) -> Value {
        let (name, slot) = (self.pick(&TYPES), self.old("slot"));
        match self.rng.usize(..28) {
            0..3 => add_slot(&self.fresh("slot"), &slot),
            3 => request("addSlot", json!({ "data": {} })),
            4..6 => update_slot(&slot, json!({ "parent": { "targetId": self.old("slot") } })),
            6 => {
                let position = json!({ "value": xyz(self.rng.f64(), 0.0, 1e-7), "id": self.rng.bool().then(|| self.fresh("float3")) });
                update_slot(&slot, json!({ "position": position, "orderOffset": { "value": self.rng.i64(-2..2) } }))
            }
            7 if slot != "Root" && self.rng.bool() => update_slot(&slot, json!({ "isPersistent": { "value": false } })),
            7 => remove_slot(&slot),
            8..16 => {
                let members = self.members(name);
                add_component(&self.fresh(name), &slot, name, members)
            }
            16..21 => update_component(&self.old(name), self.members(name)),
            21 => request("removeComponent", json!({ "componentId": self.old(name) })),
            22..24 => get_component(&self.old(name)),
            24 => get_slot(&slot, self.rng.i32(-1..2), self.rng.bool()),
            25 => {
                let threshold = field(self.pick(&["float", "int"]), 1);
                call(&self.old("StaticTexture2D"), "LuminanceThreshold", json!({ "threshold": threshold }))
            }
            26 => create_avatar(&self.old("BipedRig"), Some(&slot)),
            // The reference world applies a malformed write up to its flaw, so these have it first.
            _ => match self.rng.usize(..5) {
                0 => with(add_slot(&self.fresh("slot"), "Root"), json!({ "parentId": "Root" })),
                1 => update_slot("Root", json!({ "scale": { "value": { "x": 1 } } })),
                2 => update_slot("Root", json!({ "orderOffset": { "value": 1.0 } })),
                3 => update_slot("Root", json!({ "isActive": { "value": null } })),
                _ => update_slot("Root", json!({ "name": {} })),
            },
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn operations_match_the_reference_world() {
    let (mut succeeded, mut violations) = (0, 0);
    for seed in 0..SEEDS {
        let mut pair = Pair::start();
        let mut author = Author { rng: Rng::with_seed(seed), known: Vec::new(), invented: 0 };
        for step in 0..STEPS {
            if step == STEPS / 2 {
                pair.ours.reload();
                pair.theirs.reload();
                author.known.clear();
                pair.compare(&get_slot("Root", 50, true), None);
            }
            // What is gone fades from memory, or most requests would soon fail.
            pair.sandbox.read(|world| {
                author
                    .known
                    .retain(|(id, kind)| kind.ends_with("url") || world.by_id(id).is_some() || author.rng.bool());
            });
            author.invented = pair.ours.invented.len();
            let (request, payload, url_kind) = match author.rng.usize(..25) {
                0 => (texture(1, 1), Some(vec![0; 4]), "texture url"),
                1 => (triangle(json!({})), Some(triangle_payload(&[], &[])), "mesh url"),
                2..6 => (batch(author.some(Author::operation)), None, ""),
                _ => (author.operation(), None, ""),
            };
            let (reply, _) = pair.compare(&request, payload.as_deref());
            author.known.extend(reply["assetURL"].as_str().map(|url| (url.to_owned(), url_kind)));
            succeeded += usize::from(reply["success"] == true);
        }
        violations += pair.compare(&get_slot("Root", 50, true), None).1;
    }
    let total = SEEDS as usize * STEPS;
    assert!(succeeded > total / 2 && violations > total / 20, "{succeeded} successes, {violations} violations");
}

#[test]
#[ignore = "needs ../shared"]
fn bad_imports_match_the_reference_world() {
    let mut pair = Pair::start();
    for (request, payload, _) in bad_imports() {
        pair.compare(&request, Some(&payload));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn types_match_the_reference_world() {
    let mut pair = Pair::start();
    let mut rng = Rng::with_seed(1);
    let types: Vec<_> = resobridge_bindings::schema().types().filter(|own| own.name.starts_with('[')).collect();
    let (flux, others): (Vec<_>, Vec<_>) = types.into_iter().partition(|own| own.name.contains("ProtoFlux"));
    for definition in [rng.choose_multiple(flux, 30), rng.choose_multiple(others, 200)].concat() {
        let (name, flattened) = (&definition.name, rng.bool());
        for request in [
            request("getComponentDefinition", json!({ "componentType": name, "flattened": flattened })),
            request("getSyncObjectDefinition", json!({ "syncObjectType": name, "flattened": flattened })),
            request("getTypeDefinition", json!({ "type": name })),
            request("getGenericTypeDefinition", json!({ "genericInstanceType": name })),
            request("getEnumDefinition", json!({ "type": name })),
            request(
                "addComponent",
                json!({ "containerSlotId": "Root", "data": { "id": name, "componentType": name } }),
            ),
            get_component(name),
        ] {
            pair.compare(&request, None);
        }
    }
    pair.compare(&request("getTypeDefinition", json!({ "type": engine("Sync<float3>") })), None);
    for path in ["", "/Assets", "/Assets/Materials/", "*"] {
        pair.compare(&request("getComponentTypeList", json!({ "categoryPath": path })), None);
    }
}
