//! A client that sends any JSON, right or wrong, and builders for that JSON.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use resobridge_sandbox::{Options, Sandbox};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

pub const PATIENCE: Duration = Duration::from_secs(120);

pub struct Peer(WebSocket<TcpStream>);

impl Peer {
    pub fn connect(port: u16) -> Self {
        Self(tungstenite::client(format!("ws://localhost:{port}/"), stream(port)).unwrap().0)
    }

    pub fn send(&mut self, message: impl Into<Message>) {
        // A cut connection shows when the reply is read.
        let _ = self.0.send(message.into());
    }

    /// Nothing if the connection has ended.
    pub fn receive_text(&mut self) -> Option<String> {
        match self.0.read() {
            Ok(Message::Text(text)) => Some(text.to_string()),
            Err(tungstenite::Error::Io(error))
                if matches!(error.kind(), std::io::ErrorKind::WouldBlock | std::io::ErrorKind::TimedOut) =>
            {
                panic!("neither answered nor closed")
            }
            _ => None,
        }
    }

    pub fn receive(&mut self) -> Option<Value> {
        self.receive_text().map(|text| serde_json::from_str(&text).unwrap())
    }

    pub fn try_ask(&mut self, request: Value) -> Option<Value> {
        self.send(request.to_string());
        self.receive()
    }

    pub fn ask(&mut self, request: Value) -> Value {
        self.try_ask(request).unwrap()
    }

    #[track_caller]
    pub fn ok(&mut self, request: Value) -> Value {
        let reply = self.ask(request);
        assert_eq!(reply["success"], true, "{reply}");
        reply
    }

    pub fn import(&mut self, request: Value, payload: Vec<u8>) -> Value {
        self.send(request.to_string());
        self.send(payload);
        self.receive().unwrap()
    }

    /// Imports a triangle and attaches its provider.
    pub fn add_mesh(&mut self, id: &str, slot: &str) -> String {
        let url = self.import(triangle(json!({})), triangle_payload(&[], &[]))["assetURL"].clone();
        self.ok(add_component(id, slot, "StaticMesh", json!({ "URL": field("Uri", url.clone()) })));
        url.as_str().unwrap().to_owned()
    }
}

pub fn start() -> (Sandbox, Peer) {
    start_with(|_| ())
}

pub fn start_with(change: impl FnOnce(&mut Options)) -> (Sandbox, Peer) {
    let mut options = Options::default();
    change(&mut options);
    let sandbox = Sandbox::start(options).unwrap();
    let peer = Peer::connect(sandbox.port());
    (sandbox, peer)
}

fn stream(port: u16) -> TcpStream {
    let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.set_nodelay(true).unwrap();
    stream
}

/// The status and body for a request such as `GET /tree`. `headers` end in CRLF, and get the right host if they have none.
pub fn http(port: u16, request: &str, headers: &str) -> (u16, String) {
    http_with_body(port, request, headers, "")
}

pub fn http_with_body(port: u16, request: &str, headers: &str, body: &str) -> (u16, String) {
    let host = if headers.contains("Host:") { String::new() } else { format!("Host: localhost:{port}\r\n") };
    let mut stream = stream(port);
    let ending = format!("Content-Length: {}\r\nConnection: close\r\n\r\n{body}", body.len());
    stream.write_all(format!("{request} HTTP/1.1\r\n{host}{headers}{ending}").as_bytes()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.to_owned())
}

pub fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

pub fn request(kind: &str, fields: Value) -> Value {
    with(json!({ "$type": kind, "messageId": "m" }), fields)
}

pub fn batch(operations: impl IntoIterator<Item = Value>) -> Value {
    request("dataModelOperationBatch", json!({ "operations": Vec::from_iter(operations) }))
}

pub fn engine(name: &str) -> String {
    format!("[FrooxEngine]FrooxEngine.{name}")
}

/// The slot's name is its ID.
pub fn add_slot(id: &str, parent: &str) -> Value {
    request("addSlot", json!({ "data": { "id": id, "parent": { "targetId": parent }, "name": { "value": id } } }))
}

pub fn update_slot(id: &str, fields: Value) -> Value {
    request("updateSlot", json!({ "data": with(json!({ "id": id }), fields) }))
}

pub fn remove_slot(id: &str) -> Value {
    request("removeSlot", json!({ "slotId": id }))
}

pub fn get_slot(id: &str, depth: i32, with_members: bool) -> Value {
    request("getSlot", json!({ "slotId": id, "depth": depth, "includeComponentData": with_members }))
}

pub fn add_component(id: &str, slot: &str, name: &str, members: Value) -> Value {
    let data = json!({ "id": id, "componentType": engine(name), "members": members });
    request("addComponent", json!({ "containerSlotId": slot, "data": data }))
}

pub fn update_component(id: &str, members: Value) -> Value {
    request("updateComponent", json!({ "data": { "id": id, "members": members } }))
}

pub fn get_component(id: &str) -> Value {
    request("getComponent", json!({ "componentId": id }))
}

pub fn call(id: &str, method: &str, arguments: Value) -> Value {
    request("callSyncMethod", json!({ "targetID": id, "methodName": method, "arguments": arguments }))
}

pub fn create_avatar(rig: &str, head: Option<&str>) -> Value {
    let to = |id: Option<&str>| json!({ "$type": "reference", "targetID": id });
    let arguments = json!({
        "biped": to(Some(rig)), "headReference": to(head),
        "leftHandReference": to(Some("Root")), "rightHandReference": to(Some("Root")),
        "leftFootReference": to(None), "rightFootReference": to(None), "hipsReference": to(None),
        "setupEyes": field("bool", true), "setupProtection": field("bool", false),
        "setupVolumeMeter": field("bool", false), "setupFaceTracking": field("bool", false),
    });
    let fields =
        json!({ "targetType": engine("AvatarCreator"), "methodName": "CreateBipedAvatar", "arguments": arguments });
    request("callStaticSyncMethod", fields)
}

pub fn field(kind: &str, value: impl Into<Value>) -> Value {
    json!({ "$type": kind, "value": value.into() })
}

pub fn reference(id: &str) -> Value {
    json!({ "$type": "reference", "targetId": id })
}

pub fn list(elements: impl IntoIterator<Item = Value>) -> Value {
    json!({ "$type": "list", "elements": Vec::from_iter(elements) })
}

pub fn bones(keys: &[&str], target: &str) -> Value {
    let elements: Value = keys.iter().map(|key| (*key, reference(target))).collect();
    json!({ "Bones": { "$type": "dictionary<enum>", "elements": elements } })
}

pub fn xyz(x: f64, y: f64, z: f64) -> Value {
    json!({ "x": x, "y": y, "z": z })
}

pub fn texture(width: u32, height: u32) -> Value {
    request("importTexture2DRawData", json!({ "width": width, "height": height, "colorProfile": "sRGB" }))
}

pub fn triangle(more: Value) -> Value {
    let fields = json!({ "vertexCount": 3, "submeshes": [{ "$type": "triangles", "triangleCount": 1 }] });
    request("importMeshRawData", with(fields, more))
}

/// Three corners, then `attributes`, the indices and `deltas`.
pub fn triangle_payload(attributes: &[f32], deltas: &[f32]) -> Vec<u8> {
    let corners = [0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0];
    let indices = [0, 1, 2].map(f32::from_bits);
    [&corners, attributes, &indices, deltas].concat().into_iter().flat_map(f32::to_le_bytes).collect()
}

pub fn one_bone() -> Value {
    let cells = (0..16).map(|cell| (format!("m{}{}", cell / 4, cell % 4), i32::from(cell % 5 == 0)));
    json!({ "boneWeightCount": 1, "bones": [{ "name": "Hips", "bindPose": cells.collect::<Value>() }] })
}

/// Imports that are wrong, each with words from its error.
pub fn bad_imports() -> Vec<(Value, Vec<u8>, &'static str)> {
    let plain = || triangle_payload(&[], &[]);
    let patched = |at: usize, word: [u8; 4]| [&plain()[..at], &word, &plain()[at + 4..]].concat();
    let shape = |name: &str, position: f32| json!({ "name": name, "frames": [{ "position": position }] });
    let shapes = |shapes: Value| triangle(json!({ "blendshapes": shapes }));
    let audio = json!({ "sampleCount": 1, "sampleRate": 0, "channelCount": 1 });
    let cubemap = json!({ "size": 2, "mipMaps": true, "colorProfile": "Linear" });
    vec![
        (texture(2, 2), vec![0; 15], "has 15 bytes, expected 16"),
        (texture(0, 2), vec![], "empty"),
        (texture(1 << 30, 1 << 30), vec![0; 4], "has 4 bytes"),
        (with(texture(1, 1), json!({ "colorProfile": "sRGBAlpha" })), vec![0; 4], "sRGB or Linear"),
        (with(texture(1, 1), json!({ "mips": true })), vec![0; 4], "silently drop"),
        (request("importCubemapRawData", cubemap), vec![0; 96], "expected 120"),
        (request("importAudioClipRawData", audio), vec![0; 4], "sampleRate"),
        (triangle(json!({ "hasNormals": true })), plain(), "expected 84"),
        (triangle(json!({})), patched(0, f32::NAN.to_le_bytes()), "not finite"),
        (triangle(json!({})), patched(44, 3_i32.to_le_bytes()), "vertex index"),
        (triangle(json!({})), patched(44, (-1_i32).to_le_bytes()), "vertex index"),
        (triangle(json!({ "hasTangents": true })), triangle_payload(&[0.5; 12], &[]), "tangent w"),
        (triangle(json!({ "uvChannelDimensions": [1] })), triangle_payload(&[0.0; 3], &[]), "2 to 4"),
        (triangle(one_bone()), triangle_payload(&[0.0, 0.5].repeat(3), &[]), "sum to 1"),
        (triangle(one_bone()), triangle_payload(&[f32::from_bits(1), 1.0].repeat(3), &[]), "bone index"),
        (shapes(json!([shape("", 1.0)])), triangle_payload(&[], &[0.0; 9]), "not empty"),
        (shapes(json!([shape("A", 1.0), shape("A", 1.0)])), triangle_payload(&[], &[0.0; 18]), "unique"),
        (shapes(json!([shape("A", 0.5)])), triangle_payload(&[], &[0.0; 9]), "position 1"),
        (shapes(json!([shape("A", 1.0)])), triangle_payload(&[], &[f32::INFINITY; 9]), "not finite"),
        (shapes(json!([{ "name": "A", "frames": [] }])), plain(), "needs a frame"),
    ]
}
