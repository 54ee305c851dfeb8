//! The exact operations that `sync --watch` sends for each kind of save.

use serde_json::json;

use crate::support::{Model, PATIENCE, Studio, Watch, png};

struct Session {
    studio: Studio,
    model: Model,
    watch: Watch,
}

impl Session {
    fn start() -> Self {
        let studio = Studio::new();
        let model = Model::saved(&studio);
        Self { watch: studio.watch("room.gltf", &[]), studio, model }
    }

    /// The operations on the scene, and how many went to markers.
    #[track_caller]
    fn after_saving(&mut self, edit: impl FnOnce(&mut Model)) -> (Vec<String>, usize) {
        edit(&mut self.model);
        self.model.save(&self.studio);
        self.next_writes()
    }

    #[track_caller]
    fn next_writes(&mut self) -> (Vec<String>, usize) {
        self.watch.next_report();
        self.studio.take_writes()
    }

    fn texture_size(&self) -> String {
        self.studio.world.read(|world| world.components("StaticTexture2D")[0].asset().unwrap().to_string())
    }
}

/// Without the summary of each import, which the sandbox words.
fn kinds(writes: &[String]) -> Vec<&str> {
    writes.iter().map(|write| if write.starts_with("Import") { "Import" } else { write }).collect()
}

#[test]
fn moving_a_node_is_one_operation() {
    let mut session = Session::start();
    for height in [1, 2] {
        let writes = session.after_saving(|model| model.json["nodes"][1]["translation"][1] = json!(height));
        assert_eq!(writes, (vec!["UpdateSlot room.gltf/Rug {position}".to_owned()], 4));
    }
    assert_eq!(session.after_saving(|_| {}), (vec![], 0));
}

#[test]
fn recolouring_a_material_is_one_operation() {
    let writes = Session::start()
        .after_saving(|model| model.json["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"][2] = json!(1));
    assert_eq!(
        writes,
        (vec!["UpdateComponent room.gltf/Scene assets/Material: Oak:PBS_Metallic {AlbedoColor}".to_owned()], 4)
    );
}

#[test]
fn reshaping_a_mesh_is_one_upload_and_its_url() {
    let (writes, _) = Session::start().after_saving(|model| model.heights[1] = 3.0);
    assert_eq!(kinds(&writes), ["Import", "UpdateComponent room.gltf/Scene assets/Mesh:StaticMesh {URL}"]);
}

#[test]
fn retexturing_is_one_upload_and_the_old_picture_shows_until_then() {
    let mut session = Session::start();
    let old = session.texture_size();
    session.studio.world.hold_imports();
    session.studio.world.take_counts();
    session.studio.save("rug.png", png(4));
    assert!(session.studio.world.wait_until(PATIENCE, || session.studio.world.counts().imports == 1));
    assert_eq!(session.texture_size(), old);
    session.studio.world.release_imports();
    assert_eq!(
        kinds(&session.next_writes().0),
        ["Import", "UpdateComponent room.gltf/Scene assets/Texture: rug.png:StaticTexture2D {URL}"]
    );
    assert_ne!(session.texture_size(), old);
}

#[test]
fn inserting_a_node_disturbs_no_other() {
    let (writes, _) = Session::start().after_saving(|model| {
        // First in every list, so that each index shifts.
        let mesh = json!({"primitives": [{"attributes": {"POSITION": 3}, "material": 0}]});
        model.heights.push(5.0);
        model.json["meshes"].as_array_mut().unwrap().insert(0, mesh);
        model.json["nodes"].as_array_mut().unwrap().insert(0, json!({"name": "Vase"}));
        (0..3).for_each(|node| model.json["nodes"][node]["mesh"] = json!(node));
        model.json["scenes"][0]["nodes"] = json!([0, 1, 2]);
    });
    let operations: Vec<&str> = kinds(&writes).into_iter().map(|write| write.split(" {").next().unwrap()).collect();
    let expected = [
        "AddSlot room.gltf/Vase",
        "AddSlot room.gltf/Scene assets/Mesh",
        "AddComponent room.gltf/Scene assets/Mesh:StaticMesh",
        "AddComponent room.gltf/Vase:MeshRenderer",
        "AddComponent room.gltf/Vase:MeshCollider",
        "Import",
        "UpdateComponent room.gltf/Scene assets/Mesh:StaticMesh",
    ];
    assert_eq!(operations, expected);
}

#[test]
fn removing_a_node_parks_it_with_what_only_it_used() {
    let (mut writes, _) = Session::start().after_saving(|model| model.json["scenes"][0]["nodes"] = json!([0]));
    writes.retain(|write| !write.starts_with("AddSlot resobridge attic"));
    writes.sort();
    let expected = ["Rug", "Scene assets/Material: Wool", "Scene assets/Mesh", "Scene assets/Texture: rug.png"];
    assert_eq!(
        kinds(&writes),
        expected.map(|path| format!("UpdateSlot room.gltf/{path} {{parent, position, rotation, scale}}"))
    );
}

#[test]
fn a_shortened_material_list_replaces_the_renderer() {
    let (writes, _) =
        Session::start().after_saving(|model| _ = model.json["meshes"][0]["primitives"].as_array_mut().unwrap().pop());
    let expected = [
        "AddComponent room.gltf/Table:MeshRenderer {Materials, Mesh}",
        "RemoveComponent room.gltf/Table:MeshRenderer",
        "AddSlot resobridge attic {isActive, name, parent, tag}",
        "UpdateSlot room.gltf/Scene assets/Material: Brass {parent, position, rotation, scale}",
        "Import",
        "UpdateComponent room.gltf/Scene assets/Mesh:StaticMesh {URL}",
    ];
    assert_eq!(kinds(&writes), expected);
}

#[test]
fn a_half_written_file_changes_nothing() {
    let mut session = Session::start();
    session.model.json["nodes"][1]["name"] = json!("Mat");
    let text = session.model.text();
    std::fs::write(session.studio.path("room.gltf"), &text[..text.len() / 2]).unwrap();
    session.watch.wait_for_message("the world stays as it is");
    assert_eq!(session.studio.take_writes(), (vec![], 0));
    std::fs::write(session.studio.path("room.gltf"), text).unwrap();
    assert_eq!(session.next_writes().0, ["UpdateSlot room.gltf/Rug {name}"]);
}

#[test]
fn a_half_written_texture_keeps_the_old_one() {
    let mut session = Session::start();
    session.studio.save("rug.png", &png(64)[..60]);
    assert_eq!(session.next_writes(), (vec![], 0));
    session.watch.wait_for_message("rug.png");
}

#[test]
fn a_missing_texture_arrives_once_it_is_there() {
    let (studio, mut model) = (Studio::new(), Model::new());
    model.json["images"][0]["uri"] = json!("not/yet/rug.png");
    model.save(&studio);
    let mut session = Session { watch: studio.watch("room.gltf", &[]), studio, model };
    session.watch.wait_for_message("rug.png");
    let placeholder = session.texture_size();
    session.studio.save("not/yet/rug.png", png(2));
    assert_eq!(session.next_writes().0.len(), 2);
    assert_ne!(session.texture_size(), placeholder);
}

#[test]
fn a_missing_texture_arrives_from_wherever_a_new_sync_would_find_it() {
    let (relative, deep) = (["Maps/RUG.PNG", "maps/rug.jpg.png", "Textures/old/rug.png"], "a/b/c/d/rug.png");
    for place in relative.into_iter().chain([deep]) {
        let (studio, mut model) = (Studio::new(), Model::new());
        model.json["images"][0]["uri"] = if place == deep { json!(studio.path(deep)) } else { json!("maps/rug.png") };
        model.save(&studio);
        let mut session = Session { watch: studio.watch("room.gltf", &[]), studio, model };
        let placeholder = session.texture_size();
        session.studio.save(place, png(2));
        // The new folder may count as a save of its own.
        while session.texture_size() == placeholder {
            session.next_writes();
        }
        session.studio.sync("room.gltf", &[]);
        assert_eq!(session.studio.take_writes().0, [""; 0], "{place}");
    }
}

#[test]
fn an_edit_is_not_held_up_by_an_upload() {
    let mut session = Session::start();
    let world = &session.studio.world;
    world.hold_imports();
    world.take_counts();
    session.studio.save("rug.png", png(4));
    assert!(world.wait_until(PATIENCE, || world.counts().imports == 1));
    session.model.json["nodes"][1]["name"] = json!("Mat");
    session.model.save(&session.studio);
    assert!(world.wait_until(PATIENCE, || world.slot_id("room.gltf/Mat").is_some()));
    world.release_imports();
    assert_eq!(session.watch.next_report()["uploads"], 1);
    assert_eq!(world.counts().imports, 1);
}

#[test]
fn textures_that_are_exported_again_during_their_upload_still_arrive() {
    let mut session = Session::start();
    let (world, old) = (&session.studio.world, session.texture_size());
    world.hold_imports();
    world.take_counts();
    session.studio.save("rug.png", png(4));
    assert!(world.wait_until(PATIENCE, || world.counts().imports == 1));
    session.studio.save("rug.png", png(4));
    session.model.json["nodes"][1]["name"] = json!("Mat");
    session.model.save(&session.studio);
    assert!(world.wait_until(PATIENCE, || world.slot_id("room.gltf/Mat").is_some()));
    world.release_imports();
    assert_eq!(session.watch.next_report()["diagnostics"], json!([]));
    assert_ne!(session.texture_size(), old);
}
