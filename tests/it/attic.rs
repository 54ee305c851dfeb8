//! No sync is final, and what users made keeps working: the attic, assets that are let go, and `clean`.

use resobridge::link::{Component, Content, Member, Members, Operation, ReplyBody, Slot};
use resobridge::sandbox::{Asset, Sandbox};
use serde_json::{Value, json};

use crate::support::{Model, Studio};

const ENGINE: &str = "[FrooxEngine]FrooxEngine.";

pub fn add_slot(world: &Sandbox, parent: &str, name: &str) -> String {
    let mut data = Slot::default();
    (data.parent, data.name) = (Some(Some(parent.to_owned()).into()), Some(Some(name.to_owned()).into()));
    let ReplyBody::NewEntityId { entity_id } = world.apply(&Operation::AddSlot { data }).unwrap() else { panic!() };
    entity_id
}

pub fn add_component(world: &Sandbox, slot: &str, type_name: &str) -> String {
    let mut data = Component::default();
    data.component_type = Some(format!("{ENGINE}{type_name}"));
    let add = Operation::AddComponent { container_slot_id: slot.to_owned(), data };
    let ReplyBody::NewEntityId { entity_id } = world.apply(&add).unwrap() else { panic!() };
    entity_id
}

pub fn set(world: &Sandbox, component: &str, name: &'static str, value: impl Into<Member>) {
    let data = Component::update(component, Members::from_iter([(name.into(), value.into())]));
    world.apply(&Operation::UpdateComponent { data }).unwrap();
}

#[track_caller]
pub fn component(world: &Sandbox, path: &str, type_name: &str) -> String {
    world.component_id(path, type_name).unwrap_or_else(|| panic!("no {type_name} on {path} in\n{}", world.tree()))
}

#[track_caller]
pub fn get(world: &Sandbox, path: &str, type_name: &str, name: &str) -> Content {
    let read = Operation::GetComponent { component_id: component(world, path, type_name) };
    world.apply(&read).unwrap().into_component().unwrap().members[name].content.clone()
}

/// A slot called `Remote` under the world's root that refers to `target`.
pub fn refer_from_outside(world: &Sandbox, target: &str) {
    let field =
        add_component(world, &add_slot(world, "Root", "Remote"), &format!("ReferenceField<{ENGINE}IWorldElement>"));
    set(world, &field, "Reference", Content::Reference(Some(target.to_owned())));
}

pub fn outside_reference(world: &Sandbox) -> Option<String> {
    world.read(|world| Some(world.find("Remote")?.components()[0].target("Reference")?.component()?.id()))
}

/// Duplicates a slot, and drags the duplicate out of the scene as `Mine`.
pub fn drag_out_duplicate(world: &Sandbox, path: &str) {
    let mut data = Slot::new(world.duplicate(&world.slot_id(path).unwrap()).unwrap());
    (data.parent, data.name) = (Some(Some("Root".to_owned()).into()), Some(Some("Mine".to_owned()).into()));
    world.apply(&Operation::UpdateSlot { data }).unwrap();
}

/// The height of the mesh that a slot shows, and the slot that provides it.
pub fn mesh_of(world: &Sandbox, path: &str) -> Option<(f32, String)> {
    world.read(|world| {
        let provider = world.find(path)?.component("MeshRenderer")?.target("Mesh")?.component()?;
        let Asset::Mesh(mesh) = provider.asset()? else { return None };
        Some((mesh.positions().iter().map(|position| position.y).reduce(f32::max)?, provider.slot().path()))
    })
}

/// The objects of the diagnostics with this code.
pub fn reported(report: &Value, code: &str) -> Vec<String> {
    let matching = report["diagnostics"].as_array().unwrap().iter().filter(|diagnostic| diagnostic["code"] == code);
    matching.map(|diagnostic| diagnostic["object"].as_str().unwrap_or_default().to_owned()).collect()
}

pub fn sync(studio: &Studio, scene: &str) -> Value {
    studio.sync(scene, &["--json"]).json()
}

pub fn room() -> (Studio, Model) {
    let studio = Studio::new();
    let model = Model::saved(&studio);
    sync(&studio, "room.gltf");
    (studio, model)
}

pub fn show_only(studio: &Studio, model: &mut Model, nodes: Value) -> Value {
    // A file with nothing at all in it counts as broken.
    model.json["scenes"][0]["extras"] = if nodes == json!([]) { json!({"cleared": true}) } else { Value::Null };
    model.json["scenes"][0]["nodes"] = nodes;
    model.save(studio);
    sync(studio, "room.gltf")
}

/// Edits a renderer, refers to it and puts a slot under it. All that must be there again after `lapse`.
#[track_caller]
fn survives(studio: &Studio, path: &str, lapse: impl FnOnce(), recovery: impl FnOnce()) {
    let (world, renderer) = (&studio.world, component(&studio.world, path, "MeshRenderer"));
    let slot = world.slot_id(path).unwrap();
    set(world, &renderer, "SortingOrder", 4);
    refer_from_outside(world, &renderer);
    let child = add_slot(world, &slot, "Vase");
    lapse();
    assert_eq!(world.slot_id(path), None, "{}", world.tree());
    assert!(world.read(|world| {
        world
            .by_id(&child)
            .unwrap()
            .slot()
            .ancestors()
            .all(|above| above.member("isActive").unwrap().get::<bool>().unwrap())
    }));
    recovery();
    assert_eq!((world.slot_id(path), world.slot_id(&format!("{path}/Vase"))), (Some(slot), Some(child)));
    assert_eq!(get(world, path, "MeshRenderer", "SortingOrder"), 4.into());
    assert_eq!(outside_reference(world), Some(renderer));
    assert_eq!(world.slot_id("resobridge attic"), None, "{}", world.tree());
}

#[test]
fn a_node_that_one_export_omits_comes_back_with_its_materials_edits_and_uploads_nothing() {
    let (studio, model) = room();
    let model = std::cell::RefCell::new(model);
    let wool = component(&studio.world, "room.gltf/Scene assets/Material: Wool", "PBS_Metallic");
    set(&studio.world, &wool, "Metallic", 0.25_f32);
    let lapse = || {
        let report = show_only(&studio, &mut model.borrow_mut(), json!([0]));
        assert_eq!(reported(&report, "parked-with-edits"), ["Rug", "Material: Wool"]);
    };
    let recovery = || assert_eq!(show_only(&studio, &mut model.borrow_mut(), json!([0, 1]))["uploads"], 0);
    survives(&studio, "room.gltf/Rug", lapse, recovery);
    assert_eq!(
        get(&studio.world, "room.gltf/Scene assets/Material: Wool", "PBS_Metallic", "Metallic"),
        0.25_f32.into()
    );
}

const OBJ_START: &str = "o Floor\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

#[test]
fn an_obj_that_is_read_half_written_under_watch_loses_nothing() {
    let (studio, whole) = (Studio::new(), format!("{OBJ_START}o Wall\nv 0 0 1\nv 1 0 1\nv 0 2 1\nf 4 5 6\n"));
    studio.save("hut.obj", &whole);
    let watch = std::cell::RefCell::new(studio.watch("hut.obj", &[]));
    let save = |text: &str| {
        studio.save("hut.obj", text);
        watch.borrow_mut().next_report();
    };
    survives(&studio, "hut.obj/Wall", || save(OBJ_START), || save(&whole));
}

#[test]
fn a_stale_clone_or_half_a_scene_file_loses_nothing() {
    let (studio, old) = (Studio::new(), "version = 1\nid = \"hall\"\nname = \"Hall\"\n[[node]]\nname = \"Floor\"\n");
    let new = format!("{old}[[node]]\nname = \"Hut\"\nsource = \"hut.obj\"\n");
    studio.save("hut.obj", OBJ_START);
    let save = |text: &str| {
        studio.save("hall.scene.toml", text);
        sync(&studio, "hall.scene.toml");
    };
    save(&new);
    survives(&studio, "Hall/Hut/Floor", || save(old), || save(&new));
}

#[test]
fn a_storage_that_is_unloaded_and_loaded_loses_nothing() {
    let studio = Studio::new();
    studio.save("hut.obj", OBJ_START);
    studio.save(
        "hall.scene.toml",
        "version = 1\nname = \"Hall\"\n[[node]]\nname = \"Hut\"\nsource = \"hut.obj\"\nstorage = \"huts\"\n",
    );
    let load = || drop(studio.sync("hall.scene.toml", &["--storage", "huts"]));
    load();
    survives(
        &studio,
        "Hall/Hut/Floor",
        || drop(studio.run(&["unload", "hall.scene.toml", "--storage", "huts"]).ok()),
        load,
    );
}

#[test]
fn forgetting_the_converters_loses_nothing_that_they_made() {
    let (studio, mut model) = (Studio::new(), Model::new());
    model.json["nodes"][0]["extras"] = json!({"spin": 1});
    model.json["scenes"][0]["nodes"] = json!([0]);
    model.save(&studio);
    studio.save("mine/spin.rhai", SPIN_SCRIPT);
    studio.sync("room.gltf", &["--converters", "mine"]);
    let spinner = component(&studio.world, "room.gltf/Table", "Spinner");
    set(&studio.world, &spinner, "UpdateOrder", 9);
    refer_from_outside(&studio.world, &spinner);
    assert_eq!(reported(&sync(&studio, "room.gltf"), "parked-with-edits"), ["Table (Spinner)"]);
    assert_eq!(studio.world.component_id("room.gltf/Table", "Spinner"), None);
    studio.world.reload();
    studio.sync("room.gltf", &["--converters", "mine"]);
    assert_eq!(get(&studio.world, "room.gltf/Table", "Spinner", "UpdateOrder"), 9.into());
    assert_eq!(outside_reference(&studio.world), studio.world.component_id("room.gltf/Table", "Spinner"));
    assert_eq!(studio.world.slot_id("resobridge attic"), None);
}

const SPIN_SCRIPT: &str =
    r#"const ENTRY = "spin"; fn convert(source, context) { context.add("spinner", "Spinner", #{}); }"#;

#[test]
fn only_what_holds_work_is_saved_with_the_world() {
    let (studio, mut model) = room();
    add_slot(&studio.world, "Root", "Assets");
    set(&studio.world, &component(&studio.world, "room.gltf/Rug", "MeshRenderer"), "SortingOrder", 4);
    let report = show_only(&studio, &mut model, json!([]));
    assert_eq!(
        (reported(&report, "parked"), reported(&report, "parked-with-edits")),
        (vec!["Table".into()], vec!["Rug".into()])
    );
    assert!(
        !studio.world.read(|world| world
            .find("resobridge attic")
            .unwrap()
            .member("isActive")
            .unwrap()
            .get::<bool>()
            .unwrap())
    );
    studio.world.reload();
    studio.world.tidy_assets();
    let names = |kind| {
        studio.world.read(|world| world.components(kind).iter().map(|own| own.slot().path()).collect::<Vec<_>>())
    };
    assert_eq!(
        (names("MeshRenderer"), names("PBS_Metallic")),
        (vec!["resobridge attic/Rug".into()], vec!["Assets/Material: Wool".into()])
    );

    show_only(&studio, &mut model, json!([0, 1]));
    assert_eq!(get(&studio.world, "room.gltf/Rug", "MeshRenderer", "SortingOrder"), 4.into());
    assert_eq!(mesh_of(&studio.world, "room.gltf/Table"), Some((1.0, "room.gltf/Scene assets/Mesh".into())));
}

#[test]
fn clean_empties_the_attic_but_for_what_is_in_use() {
    let (studio, mut model) = room();
    drag_out_duplicate(&studio.world, "room.gltf/Rug");
    set(&studio.world, &component(&studio.world, "room.gltf/Table", "MeshRenderer"), "SortingOrder", 4);
    show_only(&studio, &mut model, json!([]));
    let mut kept = reported(&studio.run(&["clean", "--json"]).ok().json(), "asset-kept");
    kept.sort();
    assert_eq!(kept, ["Material: Wool", "Mesh", "Texture: rug.png"]);
    assert_eq!(studio.world.read(|world| world.find("resobridge attic").unwrap().children().len()), 3);
    assert_eq!(mesh_of(&studio.world, "Mine").unwrap().0, 2.0);

    studio.world.apply(&Operation::RemoveSlot { slot_id: studio.world.slot_id("Mine").unwrap() }).unwrap();
    studio.run(&["clean"]).ok();
    assert_eq!(studio.world.slot_id("resobridge attic"), None);
    show_only(&studio, &mut model, json!([0, 1]));
    assert_eq!(get(&studio.world, "room.gltf/Table", "MeshRenderer", "SortingOrder"), 0.into());
}
