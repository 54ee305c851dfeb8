//! Scene files in a world: references, pulling, pools and storages.

mod pulling;

use std::fs;
use std::sync::{Arc, Mutex};

use resobridge::glam::Vec3;
use resobridge::link::{Client, Operation, Timeouts};
use resobridge::sandbox::{Options, Sandbox};
use resobridge::scene::grouping::{Prototype, Spawner};
use resobridge::scene::{Files, Node, NodeId, Scene};
use resobridge::{Bridge, Registry, SceneOptions, Settings, Source, SourceError};
use serde_json::{Value, json};

use crate::support::{ReferenceWorld, Studio, test_scene};

const LOBBY: &str = "lobby.scene.toml";
const ENGINE: &str = "[FrooxEngine]FrooxEngine.";

fn lobby() -> Studio {
    let studio = Studio::new();
    for name in [LOBBY, "red-chair.scene.toml", "models/chair.gltf"] {
        studio.save(name, fs::read(test_scene("scene-lobby").join(name)).unwrap());
    }
    studio
}

fn synced(text: &str) -> Studio {
    let studio = lobby();
    studio.save(LOBBY, format!("version = 1\n{text}"));
    studio.sync(LOBBY, &["--strict"]);
    studio
}

fn text(studio: &Studio, name: &str) -> String {
    fs::read_to_string(studio.path(name)).unwrap()
}

fn find(studio: &Studio, path: &str) -> Option<String> {
    studio.world.read(|world| Some(world.find(&format!("{LOBBY}/{path}"))?.id()))
}

#[track_caller]
fn slot(studio: &Studio, path: &str) -> String {
    find(studio, path).unwrap_or_else(|| panic!("no {path} in\n{}", studio.world.tree()))
}

fn component(studio: &Studio, path: &str, type_name: &str) -> String {
    studio.world.read(|world| world.find(&format!("{LOBBY}/{path}")).unwrap().component(type_name).unwrap().id())
}

fn position(studio: &Studio, path: &str) -> Vec3 {
    studio.world.read(|world| world.find(&format!("{LOBBY}/{path}")).unwrap().position())
}

fn material(studio: &Studio, path: &str) -> String {
    studio.world.read(|world| {
        let renderer = world.find(&format!("{LOBBY}/{path}")).unwrap().component("MeshRenderer").unwrap();
        renderer.member("Materials").unwrap().elements()[0].target().unwrap().component().unwrap().id()
    })
}

/// Does what a user in the world would.
fn act(url: &str, operations: Vec<Value>) {
    let operations: Vec<Operation> = operations.into_iter().map(|json| serde_json::from_value(json).unwrap()).collect();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let client = Client::connect(&url.parse().unwrap(), &Timeouts::default()).await.unwrap();
        client.batch("editing", operations).await.unwrap().into_iter().for_each(|outcome| drop(outcome.unwrap()));
    });
}

fn set_slot(id: &str, member: &str, value: Value) -> Value {
    json!({ "$type": "updateSlot", "data": { "id": id, member: { "value": value } } })
}

fn place(id: &str, [x, y, z]: [f32; 3]) -> Value {
    set_slot(id, "position", json!({ "x": x, "y": y, "z": z }))
}

fn reparent(id: &str, parent: &str) -> Value {
    json!({ "$type": "updateSlot", "data": { "id": id, "parent": { "targetId": parent } } })
}

fn add_slot(id: &str, parent: &str, name: &str) -> Value {
    json!({ "$type": "addSlot", "data": { "id": id, "parent": { "targetId": parent }, "name": { "value": name } } })
}

fn add_component(slot: &str, type_name: &str, members: Value) -> Value {
    let data = json!({ "componentType": format!("{ENGINE}{type_name}"), "members": members });
    json!({ "$type": "addComponent", "containerSlotId": slot, "data": data })
}

fn set_member(id: &str, member: &str, kind: &str, value: Value) -> Value {
    json!({ "$type": "updateComponent", "data": { "id": id, "members": { member: { "$type": kind, "value": value } } } })
}

fn reference(id: &str) -> Value {
    json!({ "$type": "reference", "targetId": id })
}

/// Every slot and component with all its members, by path. Sort keys, and the order of components, depend on history.
fn contents(world: &Sandbox) -> Vec<String> {
    use resobridge::sandbox::{MemberView, Target};
    fn show(member: MemberView<'_>) -> String {
        // Nobody in the world sees what was last sent for a driven member.
        fn held(member: MemberView<'_>) -> Option<&resobridge::link::Field> {
            member.field().filter(|_| member.driver().is_none())
        }
        let target = member.target().map(|target: Target<'_>| {
            let owner = target.component().or(target.member().and_then(MemberView::component));
            format!("{} {:?} {:?}", target.slot().path(), owner.map(|it| it.type_name()), target.member().map(held))
        });
        let parts: Vec<String> =
            member.elements().into_iter().chain(member.members().into_iter().map(|(_, it)| it)).map(show).collect();
        format!("{:?} {target:?} {parts:?}", held(member))
    }
    world.read(|world| {
        let mut lines = Vec::new();
        for slot in world.root().walk().filter(|slot| !slot.is_marker() && !slot.ancestors().any(|it| it.is_marker())) {
            let components = slot.components().into_iter().map(|it| (it.full_type_name(), it.members()));
            for (owner, members) in components.chain([("slot", slot.members())]) {
                let members = members.into_iter().filter(|(name, _)| !["orderOffset", "URL", "tag"].contains(name));
                lines.extend(members.map(|(name, member)| format!("{} {owner} {name} {}", slot.path(), show(member))));
            }
        }
        lines.sort();
        lines
    })
}

#[track_caller]
fn assert_same(first: &[String], second: &[String]) {
    let only = |these: &[String], those: &[String]| {
        these.iter().filter(|line| !those.contains(line)).cloned().collect::<Vec<_>>()
    };
    assert!(
        first == second,
        "only in the first: {:#?}\nonly in the second: {:#?}",
        only(first, second),
        only(second, first)
    );
}

/// After a pull, a fresh world gets what this one has, and neither a sync nor another pull finds anything to do.
#[track_caller]
fn assert_settled(studio: &Studio) {
    let (fresh, saved) = (Sandbox::start(Options::default()).unwrap(), text(studio, LOBBY));
    studio.run_offline(&["sync", LOBBY, "--strict", "--url", &fresh.url()]).ok();
    assert_eq!(fresh.violations(), [""; 0]);
    assert_same(&contents(&studio.world), &contents(&fresh));
    studio.world.reload();
    studio.world.take_log();
    studio.sync(LOBBY, &["--strict"]);
    assert_eq!(studio.take_writes(), (vec![], 0));
    assert_eq!(studio.run(&["pull", LOBBY, "--json"]).ok().json()["pulled"], json!([]));
    assert_eq!(text(studio, LOBBY), saved);
}

#[test]
fn references_by_path_reach_slots_components_members_and_assets() {
    let studio = lobby();
    let more = r#"
        [[node]]
        name = "Copy"
        component = [
            { type = "MeshRenderer", Mesh = "Chair/Seat/Cushion@MeshRenderer.Mesh->", Materials = ["Red chair/Seat/Cushion@MeshRenderer.Materials[0]->"] },
            { type = "ValueCopy<float3>", Source = "Chair@Slot.position", Target = "@Slot.scale" },
        ]"#;
    studio.save(LOBBY, text(&studio, LOBBY) + more);
    studio.sync(LOBBY, &["--strict"]);
    assert_eq!(material(&studio, "Copy"), material(&studio, "Red chair/Seat/Cushion"));
    assert_ne!(material(&studio, "Copy"), material(&studio, "Chair/Seat/Cushion"));
    studio.world.read(|world| {
        let lamp = world.find("lobby.scene.toml/Lamp").unwrap();
        assert_eq!(lamp.component("LookAt").unwrap().target("Target").unwrap().slot().name(), "Seat");
        assert!(lamp.component("Light").unwrap().member("Range").unwrap().driver().is_some());
        assert!(world.find("lobby.scene.toml/Copy").unwrap().member("scale").unwrap().driver().is_some());
        assert_eq!(world.components("StaticMesh").len(), 1);
    });
}

#[test]
fn every_kind_of_content_reaches_its_converter() {
    let studio = Studio::new();
    studio.sync(test_scene("scene-gallery/gallery.scene.toml"), &["--environment", "--strict"]);
    let types = "Skybox AmbientLightSH2 ReflectionProbe Light Panner2D MeshCollider CommonSpawnArea Camera TextRenderer \
                 AudioClipPlayer ParticleSystem CircleEmitter VideoTextureProvider CameraPortal Grabbable LODGroup";
    let tree = studio.world.tree();
    studio.world.read(|world| {
        types.split(' ').for_each(|name| assert!(!world.components(name).is_empty(), "no {name} in\n{tree}"));
        assert_eq!(world.components("TextRenderer")[0].member("Text").unwrap().text(), Some("Welcome"));
        assert_eq!(
            world.components("AudioOutput").iter().filter_map(|output| output.get("Volume")).fold(1.0, f32::min),
            0.5
        );
        assert_eq!(world.components("LODGroup")[0].member("LODs").unwrap().elements().len(), 2);
    });
    let pull =
        studio.run(&["pull", test_scene("scene-gallery/gallery.scene.toml").to_str().unwrap(), "--dry-run", "--json"]);
    assert_eq!(pull.ok().json(), json!({ "pulled": [], "files": [], "diagnostics": [] }));
}

#[test]
fn a_reference_that_does_not_fit_is_reported_with_its_line_and_never_sent() {
    let studio = lobby();
    let lines = "version = 1\n[[node]]\nname = 'A'\nlight = {}\n[[node.component]]\ntype = 'ValueCopy<float>'\n\
                 Source = '@Ligt.Range'\nTarget = '@Light.Color'\n[[node.edit]]\ntype = 'Camera'";
    studio.save(LOBBY, lines);
    let warnings = studio.sync(LOBBY, &[]).stderr;
    for part in [
        "A has no component Ligt (did you mean Light?); the member is not set [lobby.scene.toml:7]",
        "a Sync<colorX>, where a IField<float> is wanted; the member is not set [lobby.scene.toml:8]",
        "A has no component Camera; the edit is skipped [lobby.scene.toml:9]",
    ] {
        assert!(warnings.contains(part), "{warnings}");
    }
}

#[test]
fn saving_a_base_updates_every_instance_and_breaking_it_changes_nothing() {
    let studio = lobby();
    studio.save(LOBBY, "version = 1\nnode = [{ name = 'A', source = 'red-chair.scene.toml' }, { name = 'B', source = 'red-chair.scene.toml' }]");
    let mut watch = studio.watch(LOBBY, &[]);
    studio
        .save("red-chair.scene.toml", text(&studio, "red-chair.scene.toml") + "[override.Seat]\nposition = [0, 3, 0]");
    watch.next_report();
    let moved = ["A", "B"].map(|name| format!("UpdateSlot {LOBBY}/{name}/Seat {{position}}"));
    assert_eq!(studio.take_writes().0, moved);
    studio.save("red-chair.scene.toml", "version = 1\nbase = ");
    assert!(watch.next_report().to_string().contains("instance-unreadable"));
    assert_eq!(studio.take_writes().0, [""; 0]);
}

#[test]
fn edits_of_every_kind_are_pulled_and_become_ours() {
    let studio = lobby();
    studio.sync(LOBBY, &["--strict"]);
    let id = |path| slot(&studio, path);
    let (before, green) = (text(&studio, LOBBY), json!({ "r": 0.1, "g": 0.7, "b": 0.2, "a": 1, "profile": "sRGB" }));
    let root = studio.world.read(|world| world.find(LOBBY).unwrap().id());
    let range = studio.world.read(|world| {
        world
            .find("lobby.scene.toml/Lamp")
            .unwrap()
            .component("ValueField")
            .unwrap()
            .member("Value")
            .unwrap()
            .id()
            .unwrap()
    });
    let operations = vec![
        place(&id("Chair"), [0.1, 0.0, 5.0]),
        set_slot(&id("Chair"), "name", json!("My \"chair\" @ home")),
        set_slot(&id("Red chair/Seat"), "rotation", json!({ "x": 0.5, "y": -0.5, "z": 0.1, "w": 0.7 })),
        set_slot(&id("Right crate/Lid"), "isActive", json!(false)),
        set_member(&component(&studio, "Lamp", "Light"), "Intensity", "float", json!(0.3)),
        set_member(&component(&studio, "Lamp", "Light"), "ShadowNearPlane", "float", json!(0.75)),
        set_member(&component(&studio, "Lamp", "ValueField"), "Value", "float", json!(3)),
        set_member(&material(&studio, "Chair/Seat/Cushion"), "AlbedoColor", "colorX", green),
        add_slot("Vase", &id("Chair/Seat"), "Vase"),
        add_slot("Rose", "Vase", "Rose"),
        add_slot("Twin", &root, "Red chair"),
        place("Rose", [0.0, 0.25, 0.0]),
        reparent(&id("Lamp"), "Vase"),
        reparent(&id("Red chair/Leg"), &id("Chair")),
        add_component("Rose", "Light", json!({ "LightType": { "$type": "enum", "value": "Spot" } })),
        add_component(
            "Twin",
            "MeshRenderer",
            json!({ "Materials": { "$type": "list", "elements": [reference(&material(&studio, "Red chair/Seat/Cushion"))] } }),
        ),
        add_component(&id("Left crate"), "LookAt", json!({ "Target": reference("Rose") })),
        add_component(&id("Lamp"), "ValueCopy<float>", json!({ "Source": reference(&range) })),
        json!({ "$type": "removeComponent", "componentId": component(&studio, "Left crate/Lid", "BoxCollider") }),
        json!({ "$type": "removeSlot", "slotId": id("Chair/Leg") }),
    ];
    act(&studio.world.url(), operations);
    let edited = contents(&studio.world);

    studio.run(&["pull", LOBBY, "--dry-run"]).ok();
    assert_eq!(text(&studio, LOBBY), before);
    studio.run(&["pull", LOBBY, "--strict"]).ok();
    let after = text(&studio, LOBBY);
    assert!(after.contains("position = [0.1, 0, 5]  # by the window\n") && after.contains("Value = 3\n"), "{after}");
    assert!(before.lines().filter(|line| line.starts_with('#')).all(|comment| after.contains(comment)), "{after}");
    assert_same(&edited, &contents(&studio.world));
    assert_eq!(slot(&studio, "My \"chair\" @ home/Seat/Vase/Rose"), "Rose");
    assert_settled(&studio);

    // What was pulled now follows the file.
    studio.save(LOBBY, before);
    studio.sync(LOBBY, &[]);
    studio.run(&["clean"]).ok();
    assert!(!studio.world.tree().contains("Rose"));
}

#[test]
fn a_pull_beside_a_watch_doubles_nothing() {
    let studio = lobby();
    let mut watch = studio.watch(LOBBY, &[]);
    act(
        &studio.world.url(),
        vec![add_slot("Vase", &slot(&studio, "Chair"), "Vase"), add_component("Vase", "Light", json!({}))],
    );
    let edited = contents(&studio.world);
    studio.run(&["pull", LOBBY]).ok();
    watch.next_report();
    assert_same(&edited, &contents(&studio.world));
}

#[test]
fn values_of_every_shape_survive_a_pull() {
    let studio = synced("node = [{ name = 'Data' }]");
    let values = [
        ("float", json!("Infinity")),
        ("double", json!(0.1)),
        ("ulong", json!(u64::MAX)),
        ("string", json!("two\r\nlines '''")),
        ("char", json!("é")),
        ("Uri", json!("https://example.org/a%20b")),
        ("int?", json!(4)),
        ("bool3", json!({ "x": true, "y": false, "z": true })),
        ("float4", json!({ "x": 1e-20, "y": 2, "z": 3e30, "w": -4 })),
        ("float2x2", json!({ "m00": 1, "m01": 2, "m10": 3, "m11": 4 })),
        ("color", json!({ "r": 0.1, "g": 0.2, "b": 0.3, "a": 0.4 })),
        ("color32", json!({ "r": 1, "g": 2, "b": 3, "a": 4 })),
        ("colorX", json!({ "r": 0.1, "g": 0.2, "b": 0.3, "a": 0.4, "profile": "sRGBAlpha" })),
        ("Rect", json!({ "position": { "x": 1, "y": 2 }, "size": { "x": 3, "y": 4 } })),
        ("TimeSpan", json!("01:02:03")),
        ("DateTime", json!("2020-01-02T03:04:05Z")),
    ];
    let add = |(kind, value): (&str, Value)| {
        add_component(
            &slot(&studio, "Data"),
            &format!("ValueField<{kind}>"),
            json!({ "Value": { "$type": kind, "value": value } }),
        )
    };
    act(&studio.world.url(), values.map(add).to_vec());
    let edited = contents(&studio.world);
    studio.run(&["pull", LOBBY, "--strict"]).ok();
    assert_same(&edited, &contents(&studio.world));
    assert_settled(&studio);
}

#[test]
fn a_pull_keeps_line_ends_and_leaves_an_unedited_file_alone() {
    let studio = lobby();
    let original = "\u{feff}version=1\r\n\r\n[[node]]   # odd\r\nname='A'\r\nposition=[ 1.0,2.00,3e0 ]\r\n\r\n[[node]]\r\nname='B'";
    studio.save(LOBBY, original);
    studio.sync(LOBBY, &[]);
    studio.run(&["pull", LOBBY, "--strict"]).ok();
    assert_eq!(text(&studio, LOBBY), original);
    act(&studio.world.url(), vec![place(&slot(&studio, "B"), [0.0, 1.5, 0.0])]);
    studio.run(&["pull", LOBBY]).ok();
    assert_eq!(text(&studio, LOBBY), format!("{original}\r\nposition = [0, 1.5, 0]\r\n"));
}

#[test]
fn pulling_to_the_base_reaches_every_instance_and_writes_no_model() {
    let studio = synced(
        "[[node]]\nname = 'A'\nsource = 'red-chair.scene.toml'\noverride.Seat.position = [0, 9, 0]\n\
         [[node]]\nname = 'B'\nsource = 'red-chair.scene.toml'\n[[node]]\nname = 'Model'\nsource = 'models/chair.gltf'\n\
         [[node]]\nname = 'Crate'\nprototype = true\nnode = [{ name = 'Lid' }]\ninstance = [{ name = 'C' }, { name = 'D' }]\n",
    );
    let (id, model) = (|path| slot(&studio, path), text(&studio, "models/chair.gltf"));
    let mut operations = ["A", "A/Seat", "Model/Seat", "C/Lid"].map(|path| place(&id(path), [1.0, 2.0, 3.0])).to_vec();
    operations.extend([
        add_slot("Tag", &id("A"), "Tag"),
        add_component("Tag", "LookAt", json!({ "Target": reference(&id("A/Seat")) })),
    ]);
    act(&studio.world.url(), operations);
    studio.run(&["pull", LOBBY, "--to-base", "--strict"]).ok();
    for path in ["A", "A/Seat", "B/Seat", "Model/Seat", "Crate/Lid", "D/Lid"] {
        assert_eq!(position(&studio, path), Vec3::new(1.0, 2.0, 3.0), "{path}");
    }
    assert_eq!((position(&studio, "B"), slot(&studio, "A/Tag")), (Vec3::ZERO, "Tag".to_owned()));
    assert!(find(&studio, "B/Tag").is_some() && !text(&studio, LOBBY).contains("Tag"));
    assert_eq!(text(&studio, "models/chair.gltf"), model);
    assert_settled(&studio);

    act(
        &studio.world.url(),
        vec![place(&slot(&studio, "A/Seat"), [4.0; 3]), place(&slot(&studio, "B/Seat"), [5.0; 3])],
    );
    assert!(
        studio.run(&["pull", LOBBY, "--to-base"]).stderr.contains("two instances give `position` different values")
    );
}

#[test]
fn what_cannot_be_pulled_is_reported_and_stays() {
    let studio = synced("[[node]]\nname = 'A'\nsource = 'models/chair.gltf'\n[[node]]\nname = 'B'\n");
    let mesh = studio.world.read(|world| world.components("StaticMesh")[0].url().unwrap().to_owned());
    let (a, url) = (slot(&studio, "A"), studio.world.url());
    let operations = vec![
        add_slot("Outside", "Root", "Outside"),
        add_component(&a, "LookAt", json!({ "Target": reference("Outside") })),
        add_component(&a, "StaticMesh", json!({ "URL": { "$type": "Uri", "value": mesh } })),
        reparent(&slot(&studio, "B"), "Outside"),
    ];
    act(&url, operations);
    let edited = contents(&studio.world);
    let warnings = studio.run(&["pull", LOBBY]).ok().stderr;
    for part in ["Target refers to something", "data cannot be read back", "not one of the scene's nodes [B]"] {
        assert!(warnings.contains(part), "{warnings}");
    }
    assert_same(&edited, &contents(&studio.world));

    act(&url, vec![place(&a, [1.0; 3])]);
    studio.save(LOBBY, text(&studio, LOBBY).replace("name = 'A'", "name = 'A'\nposition = [2, 2, 2]"));
    let (saved, refused) = (text(&studio, LOBBY), studio.run(&["pull", LOBBY]));
    assert!(refused.code == Some(1) && refused.stderr.contains("A: position"), "{}", refused.stderr);
    assert_eq!(text(&studio, LOBBY), saved);
    assert!(studio.run(&["pull", "models/chair.gltf"]).stderr.contains("model files are never written"));
}

#[test]
fn detaching_and_extracting_change_nothing_in_the_world() {
    let studio = lobby();
    studio.sync(LOBBY, &[]);
    studio.world.take_log();
    for command in [
        &["detach", LOBBY, "Red chair"][..],
        &["detach", LOBBY, "Chair"],
        &["extract", LOBBY, "Chair", "parts/mine.scene.toml"],
    ] {
        studio.run_offline(command).ok();
        studio.sync(LOBBY, &["--strict"]);
        assert_eq!(studio.take_writes().0, [""; 0], "{command:?}");
    }
    assert!(
        !text(&studio, LOBBY).contains("red-chair")
            && text(&studio, "parts/mine.scene.toml").contains("../models/chair.gltf")
    );
}

#[test]
fn a_removed_instance_is_pooled_and_the_next_gets_its_slots_reset() {
    let crates = |instances: &str| {
        format!(
            "[[node]]\nname = 'Crate'\nprototype = true\ninstance = [{instances}]\n[[node.node]]\nname = 'Lid'\nlight = {{}}"
        )
    };
    let studio = synced(&crates("{ name = 'A' }, { name = 'B' }"));
    let (a, lid, b) = (slot(&studio, "A"), slot(&studio, "A/Lid"), slot(&studio, "B"));
    let is_active = |id: &str| {
        studio.world.read(|world| world.by_id(id).unwrap().slot().member("isActive").unwrap().get::<bool>().unwrap())
    };
    act(&studio.world.url(), vec![place(&slot(&studio, "B/Lid"), [2.0; 3])]);

    studio.save(LOBBY, format!("version = 1\n{}", crates("{ name = 'B' }")));
    studio.sync(LOBBY, &[]);
    assert_eq!([&slot(&studio, "Crate"), &a, &b].map(|id| is_active(id)), [false, false, true]);
    let light = component(&studio, "Crate (pooled)/Lid", "Light");
    act(&studio.world.url(), vec![place(&lid, [1.0; 3]), set_member(&light, "Enabled", "bool", json!(false))]);

    studio.save(LOBBY, format!("version = 1\n{}", crates("{ name = 'B' }, { name = 'C' }")));
    studio.world.take_log();
    studio.sync(LOBBY, &["--strict"]);
    assert!(studio.take_writes().0.iter().all(|write| write.starts_with("Update")));
    assert_eq!((slot(&studio, "C"), slot(&studio, "C/Lid"), is_active(&a)), (a.clone(), lid.clone(), true));
    assert_eq!((position(&studio, "C/Lid"), position(&studio, "B/Lid")), (Vec3::ZERO, Vec3::splat(2.0)));
    assert_eq!(studio.world.read(|world| world.by_id(&light).unwrap().component().unwrap().get("Enabled")), Some(true));

    // The reset happens once.
    act(&studio.world.url(), vec![place(&lid, [3.0; 3])]);
    studio.world.take_log();
    studio.sync(LOBBY, &[]);
    assert_eq!(studio.take_writes(), (vec![], 0));
}

struct Game(Arc<Mutex<Spawner>>);

impl Source for Game {
    fn key(&self) -> Vec<u8> {
        b"game".to_vec()
    }

    fn load(&self, _: &Files, _: &SceneOptions, _: &mut Registry) -> Result<Arc<Scene>, SourceError> {
        Ok(Arc::new(self.0.lock().unwrap().scene()))
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_program_spawns_from_the_same_pool() {
    let mut scene = Scene::new("game");
    let ball = scene.add(NodeId::ROOT, Node::new("Ball").with(Prototype::default()));
    scene.add(ball, Node::new("Trail"));
    let (spawner, world) = (Arc::new(Mutex::new(Spawner::new(scene))), Sandbox::start(Options::default()).unwrap());
    let mut bridge = Bridge::new(Game(Arc::clone(&spawner)), Settings::new(world.url().parse().unwrap()));
    let throw = |name: &'static str| {
        spawner.lock().unwrap().instantiate(ball, move |scene, top| scene[top].name = name.into()).unwrap()
    };

    let first = throw("First");
    bridge.sync().await.unwrap();
    let trail = world.read(|world| world.find("game/First/Trail").unwrap().id());
    spawner.lock().unwrap().return_to_pool(first).unwrap();
    assert_eq!(bridge.sync().await.unwrap().counts.removed, 0);
    throw("Second");
    assert_eq!(bridge.sync().await.unwrap().counts.slots_added, 0);
    assert_eq!(world.read(|world| world.find("game/Second/Trail").unwrap().id()), trail);
    assert_eq!(world.violations(), [""; 0]);
}

#[test]
fn storages_load_and_unload_as_one_and_share_their_assets() {
    let studio = lobby();
    let level = |name: &str| format!("[[node]]\nname = '{name}'\nstorage = '{name}'\nsource = 'models/chair.gltf'\n");
    studio.save(LOBBY, format!("version = 1\n[[node]]\nname = 'Hub'\n{}{}", level("cave"), level("peak")));
    let state = || {
        (
            ["Hub", "cave", "peak"].map(|path| find(&studio, path).is_some()),
            studio.world.read(|world| world.components("StaticMesh").len()),
        )
    };
    assert!(studio.run(&["sync", LOBBY, "--storage", "caev"]).stderr.contains("did you mean cave?"));
    assert_eq!(studio.run(&["unload", LOBBY, "--storage", "cave"]).code, Some(1));
    assert!(!studio.world.tree().contains(LOBBY));

    studio.sync(LOBBY, &["--storage", "cave"]);
    studio.sync(LOBBY, &[]);
    assert_eq!(state(), ([true, true, false], 1));
    let mesh = || studio.world.read(|world| world.components("StaticMesh")[0].id());
    let first = mesh();
    studio.sync(LOBBY, &["--storage", "peak"]);
    studio.run(&["unload", LOBBY, "--storage", "cave"]).ok();
    assert_eq!((state(), mesh()), (([true, false, true], 1), first));

    act(&studio.world.url(), vec![place(&slot(&studio, "peak/Seat"), [1.0; 3])]);
    assert_eq!(studio.run(&["pull", LOBBY, "--json"]).ok().json()["pulled"], json!(["peak/Seat: position"]));
    assert!(text(&studio, LOBBY).contains("[node.override.Seat]\nposition = [1, 1, 1]\n"));
    studio.run(&["unload", LOBBY, "--storage", "peak"]).ok();
    studio.run(&["clean"]).ok();
    assert_eq!(state(), ([true, false, false], 0));
}

#[test]
#[ignore = "needs ../shared"]
fn the_reference_world_takes_scene_files_and_a_pull() {
    let (studio, edited, fresh) = (lobby(), ReferenceWorld::start(&[]), ReferenceWorld::start(&[]));
    let run = |command: &str, world: &ReferenceWorld| {
        studio.run_offline(&[command, LOBBY, "--strict", "--json", "--url", &world.url]).ok()
    };
    let root = run("sync", &edited).json()["root_id"].as_str().unwrap().to_owned();
    let light = json!({ "Intensity": { "$type": "float", "value": 4 } });
    act(
        &edited.url,
        vec![add_slot("Torch", &root, "Torch"), place("Torch", [1.0; 3]), add_component("Torch", "Light", light)],
    );
    assert_eq!(run("pull", &edited).json()["pulled"], json!(["Torch: added", "Torch (Light): added"]));
    let writes = edited.writes();
    run("sync", &edited);
    assert_eq!(edited.writes(), writes);
    run("sync", &fresh);
    assert!(fresh.writes() > 0);
    assert_eq!([&edited, &fresh].map(|world| world.get("/tree").matches("Torch").count()), [1, 1]);
}
