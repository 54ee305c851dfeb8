//! Checks against samples written by the official library, and against an independent stand-in for the engine.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use glam::{Quat, Vec3};
use resobridge_link::*;
use serde_json::{Value as Json, json};

use crate::mock::{forwarder, remove};

fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(path)
}

/// We may leave out what the engine reads the same when missing, and nothing else.
fn assert_same(ours: &Json, sample: &Json, path: &str) {
    match (ours, sample) {
        (Json::Object(ours), Json::Object(sample)) => {
            assert!(ours.keys().all(|key| sample.contains_key(key)), "{path} has extra fields");
            for (key, value) in sample {
                match ours.get(key) {
                    Some(ours) => assert_same(ours, value, &format!("{path}.{key}")),
                    None => assert!([json!(null), json!(false), json!([]), json!({})].contains(value), "{path}.{key}"),
                }
            }
        }
        (Json::Array(ours), Json::Array(sample)) if ours.len() == sample.len() => {
            ours.iter().zip(sample).for_each(|(ours, sample)| assert_same(ours, sample, path));
        }
        _ => assert_eq!(ours, sample, "{path}"),
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_sample_round_trips() {
    let mut count = 0;
    for path in fs::read_dir(shared("wire")).unwrap().map(|entry| entry.unwrap().path()) {
        let Some(name) = path.file_name().unwrap().to_str().unwrap().strip_suffix(".json") else { continue };
        let text = fs::read_to_string(&path).unwrap();
        let ours = if name.starts_with("req-") {
            let request: Envelope = serde_json::from_str(&text).unwrap();
            if let Request::Import(import) = &request.body {
                assert_eq!(import.payload_len(), fs::metadata(path.with_extension("bin")).ok().map(|file| file.len()));
            }
            let ours = serde_json::to_string(&request).unwrap();
            for text in [&text, &ours] {
                let strict = format!("{:?}", Request::parse_strict(text).unwrap());
                assert!(!strict.contains("Invalid"), "{name}: {strict}");
            }
            ours
        } else if name.starts_with("res-") {
            let reply = Reply::parse(&text).unwrap();
            assert!(!format!("{reply:?}").contains("Unknown"), "{name}");
            serde_json::to_string(&reply).unwrap()
        } else {
            serde_json::to_string(&serde_json::from_str::<Announcement>(&text).unwrap()).unwrap()
        };
        assert_same(&serde_json::from_str(&ours).unwrap(), &serde_json::from_str(&text).unwrap(), name);
        count += 1;
    }
    assert!(count >= 45, "only {count} samples");
}

struct ReferenceWorld(Child);

impl Drop for ReferenceWorld {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

fn control(port: u16, path: &str) -> Json {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    write!(stream, "GET {path} HTTP/1.1\r\nHost: localhost:{port}\r\n\r\n").unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap()
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn the_reference_world_accepts_everything_through_a_tunnel() {
    let server = Command::new("python3").arg("-B").arg(shared("reference/server.py")).stdout(Stdio::piped()).spawn();
    let mut world = ReferenceWorld(server.unwrap());
    let url = BufReader::new(world.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let port = url.parse::<Endpoint>().unwrap().port();
    let endpoint = Endpoint::local(forwarder(port)).with_engine_port(port);
    let client = Client::connect(&endpoint, &Timeouts::default()).await.unwrap();
    assert_eq!(client.session().version_warning(), None);

    let raw = ["Mesh", "Texture2D", "Cubemap", "AudioClip"].map(async |kind| {
        let path = shared(&format!("wire/req-import{kind}RawData.json"));
        let import = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        client.import("uploading", import, fs::read(path.with_extension("bin")).unwrap().into()).await.unwrap()
    });
    let urls = futures_util::future::join_all(raw).await;
    let large = Import::Texture2DRawData { width: 1024, height: 1024, color_profile: ColorProfile::Linear };
    client.import("uploading", large, vec![7; 4 << 20].into()).await.unwrap();

    let mut slot = Slot::new("t_slot");
    slot.name = Some(Some("<b>灯籠 & 'co'</b> 🙂".to_owned()).into());
    slot.position = Some(Vec3::new(0.1, -1e-7, f32::INFINITY).into());
    slot.rotation = Some(Quat::from_rotation_y(1.0).into());
    let mesh = "[FrooxEngine]FrooxEngine.StaticMesh";
    let members = [("URL".into(), Value::Uri(Some(urls[0].clone())).into())].into();
    let operations = vec![
        Operation::AddSlot { data: slot.clone() },
        remove("t_gone"),
        Operation::AddComponent { container_slot_id: "t_slot".into(), data: Component::new("t_mesh", mesh, members) },
        Operation::GetSlot { slot_id: "t_slot".into(), depth: 0, include_component_data: true },
    ];
    let outcomes = client.batch("building", operations).await.unwrap();
    let [Ok(_), Err(gone), Ok(_), Ok(ReplyBody::SlotData { data, .. })] = &outcomes[..] else { panic!("{outcomes:?}") };
    assert!(gone.is_not_found());
    for (name, member) in slot.members() {
        assert_eq!(data.members()[&name].content, member.content);
    }
    assert_eq!(data.components[0].members["URL"].content, Value::Uri(Some(urls[0].clone())).into());

    assert!(client.component_types("/").await.unwrap().subcategories.contains(&"Rendering".to_owned()));
    let definition = client.component_definition(mesh, true).await.unwrap();
    assert!(
        matches!(&definition.members["URL"], MemberDefinition::Field { value_type, .. } if value_type.name == "Uri")
    );
    let user = client.sync_object_definition("[FrooxEngine]FrooxEngine.UserRef", false).await.unwrap();
    assert!(user.type_definition.is_sync_object);
    let shadows = "[Renderite.Shared]Renderite.Shared.ShadowCastMode";
    assert_eq!(client.enum_definition(shadows).await.unwrap().values["On"], 1);
    assert!(client.type_definition(shadows).await.unwrap().is_enum);
    let open = client.generic_type_definition("[FrooxEngine]FrooxEngine.IField<float>").await.unwrap();
    assert!(open.is_generic_type_definition);
    assert!(matches!(client.type_definition(mesh).await, Err(Error::Refused { .. })));

    assert_eq!(control(port, "/drop")["violations"], json!([]));
    assert!(matches!(client.closed().await, Error::Disconnected { .. }));
}
