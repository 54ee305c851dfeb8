//! Reflection against a tiny world that has the engine's reported gaps.

use futures_util::{SinkExt, StreamExt};
use resobridge_bindings::{Binding, Setting, Support};
use resobridge_bindings_gen::{Dump, Error, dump};
use resobridge_link::{Client, Endpoint, Timeouts};
use serde_json::{Value, json};
use tokio::net::TcpListener;

const SLOT: &str = "[FrooxEngine]FrooxEngine.Slot";
const PROVIDER: &str = "[FrooxEngine]FrooxEngine.IAssetProvider<>";

type Answer = fn(&str, &str) -> Option<Value>;

fn named(name: &str) -> Value {
    json!({"type": name})
}

fn list(components: &[&str], subcategories: &[&str]) -> Value {
    json!({"$type": "componentTypeList", "componentTypes": components, "subcategories": subcategories})
}

fn outline(definition: Value) -> Value {
    json!({"$type": "typeDefinitionData", "definition": definition})
}

/// The reply to a request about a subject, or `None` for a failure.
fn world(request: &str, subject: &str) -> Option<Value> {
    let provider = json!({"type": PROVIDER, "genericArguments": [named(SLOT)]});
    let lamp = json!({
        "type": {"isComponent": true, "baseType": named("Base")},
        "categoryPath": "/Props/Lights",
        "members": {
            "Owner": {"$type": "reference", "type": named("Ref"), "targetType": provider},
            "Mode": {"$type": "field", "type": named("Ref"), "valueType": named("Mode")},
            "Novel": {"$type": "hologram"},
            "Open": {"$type": "empty", "type": named(PROVIDER)},
        },
    });
    let component = |definition| json!({"$type": "componentDefinitionData", "definition": definition});
    Some(match (request, subject) {
        ("requestSessionData", _) => {
            json!({"$type": "sessionData", "resoniteVersion": "9.8", "resoniteLinkVersion": "0.13"})
        }
        ("getComponentTypeList", "/") => list(&["Curve"], &["Props", "Broken"]),
        ("getComponentTypeList", "/Props") => list(&[], &["Lights"]),
        ("getComponentTypeList", "/Props/Lights") => list(&["Lamp", "Outlined"], &[]),
        ("getComponentDefinition", "Lamp") => component(lamp),
        ("getComponentDefinition", "Base") => component(json!({"type": {"isComponent": true, "isAbstract": true}})),
        ("getGenericTypeDefinition", _) => outline(json!({"isInterface": true, "genericParameters": [{"name": "A"}]})),
        ("getTypeDefinition", "Outlined") => outline(json!({"isComponent": true, "baseType": named("Base")})),
        ("getTypeDefinition", "Mode") => outline(json!({"isEnum": true})),
        ("getTypeDefinition", "Base" | "Curve" | PROVIDER) => return None,
        ("getTypeDefinition", _) => outline(json!({"isValueType": subject != SLOT})),
        ("getEnumDefinition", _) => {
            json!({"$type": "enumDefinitionData", "definition": {"type": {"isEnum": true}, "values": {"On": 1}}})
        }
        _ => return None,
    })
}

async fn connect(answer: Answer, message_limit: usize) -> Client {
    let listener = TcpListener::bind("127.0.0.1:0").await.expect("loopback is available");
    let endpoint = Endpoint::local(listener.local_addr().expect("it is bound").port());
    tokio::spawn(async move {
        let mut socket = tokio_tungstenite::accept_async(listener.accept().await.ok()?.0).await.ok()?;
        for _ in 0..message_limit {
            let request: Value = serde_json::from_slice(&socket.next().await?.ok()?.into_data()).ok()?;
            let subject = ["categoryPath", "componentType", "syncObjectType", "type"]
                .iter()
                .find_map(|key| request[key].as_str());
            let found = answer(request["$type"].as_str()?, subject.unwrap_or_default());
            let success = found.is_some();
            let mut reply = found.unwrap_or_else(|| json!({"$type": "response", "errorInfo": "no"}));
            (reply["success"], reply["sourceMessageId"]) = (success.into(), request["messageId"].clone());
            socket.send(reply.to_string().into()).await.ok()?;
        }
        Some(())
    });
    Client::connect(&endpoint, &Timeouts::default()).await.expect("the world greets")
}

/// Callers run these futures in spawned tasks.
fn sendable<F: Send>(future: F) -> F {
    future
}

async fn dump_from(answer: Answer, message_limit: usize) -> Result<Dump, Error> {
    sendable(dump(&connect(answer, message_limit).await)).await
}

#[tokio::test]
async fn gaps_are_listed_and_the_rest_is_dumped() {
    let Dump { schema, warnings, .. } = dump_from(world, usize::MAX).await.unwrap();
    let expected = [
        "the category /Broken is left out: no",
        "Curve is left out: no",
        "Lamp.Novel is left out: it is of an unknown kind",
        "Open of Lamp is left out: [FrooxEngine]FrooxEngine.IAssetProvider<> is incomplete",
        "what Outlined declares is left out: no",
    ];
    assert_eq!(warnings, expected);
    let text = schema.to_string();
    for part in [
        "resobridge-schema 1\nresonite 9.8\nlink 0.13\n\ncomponent Base abstract\n",
        "component Lamp\n category Props/Lights\n base Base\n",
        " member Owner ref ~IAssetProvider<~Slot> as Ref\n",
        "enum Mode\n value On 1\n",
        "component Outlined\n base Base\n\n",
        "interface ~IAssetProvider<>\n parameter A covariant\n",
        " member position field float3\n",
        "struct double4x4\n",
    ] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
}

#[tokio::test]
async fn a_patch_that_no_longer_matches_fails_the_dump() {
    let renamed = |request: &str, subject: &str| match request {
        "getGenericTypeDefinition" => Some(outline(json!({"genericParameters": [{"name": "B"}]}))),
        _ => world(request, subject),
    };
    let error = dump_from(renamed, usize::MAX).await.unwrap_err().to_string();
    assert!(error.contains("asset-providers.txt, line 3") && error.contains("has no parameter A"), "{error}");
}

#[tokio::test]
async fn a_lost_connection_gives_no_partial_schema() {
    assert!(matches!(dump_from(world, 8).await, Err(Error::Link(resobridge_link::Error::Disconnected { .. }))));
}

#[tokio::test]
async fn endless_categories_are_refused() {
    let endless = |request: &str, subject: &str| match request {
        "getComponentTypeList" => Some(list(&[], &["More"])),
        _ => world(request, subject),
    };
    assert!(dump_from(endless, usize::MAX).await.unwrap_err().to_string().contains("past 32 levels"));
}

#[tokio::test]
async fn what_an_engine_lacks_is_named_and_the_rest_is_kept() {
    let other_version = |request: &str, subject: &str| match (request, subject) {
        ("getComponentTypeList", "") => Some(list(&["Curve"], &["Props"])),
        ("getComponentDefinition", "Path<>") => {
            let points = json!({"$type": "list", "elementDefinition": {"$type": "syncObject", "type": named("Point")}});
            Some(json!({"$type": "componentDefinitionData", "definition": {"members": {"Points": points}}}))
        }
        ("getSyncObjectDefinition", "Point") => {
            Some(json!({"$type": "syncObjectDefinitionData", "definition": {"members": {"Kept": {"$type": "field"}}}}))
        }
        _ => world(request, subject),
    };
    let mut support = Support::default();
    sendable(support.learn(&connect(other_version, usize::MAX).await, &["Path<int>", "Curve", "Gone"])).await.unwrap();
    let points = |names: &[&'static str]| {
        Setting::List(vec![Setting::Object(names.iter().map(|name| ((*name).into(), 1.into())).collect())])
    };
    let trimmed = |type_name: &'static str| {
        let mut binding = Binding::new(type_name);
        binding.insert("Points", points(&["Kept", "Inner"]));
        binding.insert("Outer", 1);
        let gaps: Vec<_> = support.trim(&mut binding).iter().map(ToString::to_string).collect();
        (gaps.join("; ").replace("this version of Resonite has no ", ""), binding.members)
    };
    let expected = "member Path<int>.Outer; member Path<int>.Points.Inner";
    assert_eq!(trimmed("Path<int>"), (expected.to_owned(), vec![("Points".into(), points(&["Kept"]))]));
    assert_eq!(trimmed("Gone").0, "component Gone");
    let (gaps, members) = trimmed("Curve");
    assert_eq!((gaps.as_str(), members.len()), ("", 2), "a listed component that has no definition is sent whole");
}
