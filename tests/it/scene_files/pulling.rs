//! What `pull` claims, how it survives a cut, duplicates, renamed nodes, parts of a scene, and `status`.

use super::*;

const MODEL: &str = "models/chair.gltf";
const CHAIR: &str = "[[node]]\nname = 'Chair'\nsource = 'models/chair.gltf'\n";

fn apply(studio: &Studio, operations: Vec<Value>) {
    operations.into_iter().for_each(|json| drop(studio.world.apply(&serde_json::from_value(json).unwrap()).unwrap()));
}

fn root(studio: &Studio) -> String {
    studio.world.slot_id(LOBBY).unwrap()
}

/// Duplicates a slot as a user does, and drags the copy aside.
fn duplicate(studio: &Studio, path: &str, name: &str) -> String {
    let copy = studio.world.duplicate(&slot(studio, path)).unwrap();
    apply(studio, vec![set_slot(&copy, "name", json!(name)), place(&copy, [7.0, 0.0, 0.0])]);
    copy
}

fn edit_model(studio: &Studio, edit: impl FnOnce(&mut Value)) {
    let mut model: Value = serde_json::from_str(&text(studio, MODEL)).unwrap();
    edit(&mut model);
    studio.save(MODEL, model.to_string());
}

/// Each edit that `status` lists, as its kind, object and member.
fn status(studio: &Studio, flags: &[&str]) -> Vec<String> {
    let status = studio.run(&[&["status", LOBBY, "--json"], flags].concat()).ok().json();
    let line = |edit: &Value| ["kind", "object", "member"].map(|key| edit[key].as_str().unwrap_or_default()).join(" ");
    let mut lines: Vec<String> = status["edits"].as_array().unwrap().iter().map(|it| line(it).trim().into()).collect();
    lines.sort();
    lines
}

/// A pull that must leave the world as it is, and must put all of it into the file.
#[track_caller]
fn pull_everything(studio: &Studio) -> String {
    let edited = contents(&studio.world);
    studio.run(&["pull", LOBBY, "--strict"]).ok();
    assert_same(&edited, &contents(&studio.world));
    assert_eq!(status(studio, &[]), [""; 0]);
    text(studio, LOBBY)
}

#[test]
fn status_sees_edits_to_what_the_source_never_sets_and_leaves_no_trace() {
    let studio = synced(CHAIR);
    let (cushion, mesh) =
        (slot(&studio, "Chair/Seat/Cushion"), studio.world.read(|it| it.components("StaticMesh")[0].id()));
    apply(
        &studio,
        vec![
            set_member(&component(&studio, "Chair/Seat/Cushion", "MeshRenderer"), "SortingOrder", "int", json!(4)),
            set_member(&mesh, "URL", "Uri", json!("https://example.org/mine.meshx")),
            set_slot(&cushion, "tag", json!("soft")),
        ],
    );
    let before = studio.world.detailed_tree();
    let edits = status(&studio, &[]);
    let members: Vec<&str> = edits.iter().filter_map(|edit| edit.strip_prefix("edited ")?.rsplit(' ').next()).collect();
    assert_eq!((members, edits.len()), (vec!["SortingOrder", "tag", "URL"], 3));
    assert_eq!(status(&studio, &["--thorough"]), edits);
    assert_eq!(studio.world.detailed_tree(), before);
}

#[test]
fn status_and_pull_agree_on_what_is_an_edit() {
    let studio = synced(
        "node = [{ name = 'Lamp', light = {}, component = [{ type = 'ValueCopy<float>', Source = '@Light.Range' }] }]",
    );
    let light = component(&studio, "Lamp", "Light");
    let member = |name| reference(&studio.world.member_id(&light, name).unwrap());
    let copy = component(&studio, "Lamp", "ValueCopy");
    apply(
        &studio,
        vec![
            // What a user's driver writes is no edit. Pointing a reference at another member of the same component is one.
            set_member(&light, "Intensity", "float", json!(9)),
            add_component(&slot(&studio, "Lamp"), "ValueCopy<float>", json!({ "Target": member("Intensity") })),
            json!({ "$type": "updateComponent", "data": { "id": copy, "members": { "Source": member("SpotAngle") } } }),
        ],
    );
    assert_eq!(status(&studio, &[]), ["added Lamp (ValueCopy)", "edited Lamp (ValueCopy) Source"]);
    let pulled = studio.run(&["pull", LOBBY, "--dry-run", "--json"]).ok().json();
    assert_eq!(pulled["pulled"], json!(["Lamp (ValueCopy): Source", "Lamp (ValueCopy<float>): added"]));
}

#[test]
fn a_mesh_made_in_the_world_stays_its_makers_with_all_that_it_needs() {
    let studio = synced(CHAIR);
    let url = studio.world.read(|world| world.components("StaticMesh")[0].url().unwrap().to_owned());
    let with_id = |id: &str, mut operation: Value| {
        operation["data"]["id"] = id.into();
        operation
    };
    let drawing =
        json!({ "Mesh": reference("Mesh"), "Materials": { "$type": "list", "elements": [reference("Paint")] } });
    apply(
        &studio,
        vec![
            add_slot("Sculpture", &root(&studio), "Sculpture"),
            add_slot("Palette", &root(&studio), "Palette"),
            add_slot("Vase", &root(&studio), "Vase"),
            with_id("Paint", add_component("Palette", "PBS_Metallic", json!({}))),
            with_id(
                "Mesh",
                add_component("Sculpture", "StaticMesh", json!({ "URL": { "$type": "Uri", "value": url } })),
            ),
            add_component("Sculpture", "MeshRenderer", drawing),
        ],
    );
    let warnings = studio.run(&["pull", LOBBY]).ok().stderr;
    assert!(
        warnings.contains("cannot be read back [Sculpture (StaticMesh)]") && warnings.contains("Palette"),
        "{warnings}"
    );
    let saved = text(&studio, LOBBY);
    assert!(
        saved.contains("Vase") && !["Sculpture", "Palette", "local:"].iter().any(|part| saved.contains(part)),
        "{saved}"
    );

    // Saving the world gives the mesh a lasting address, and the old one dies.
    studio.world.reload();
    let sculpture = || {
        studio.world.read(|world| {
            let slot = world.root().walk().find(|slot| slot.name() == "Sculpture").unwrap();
            let renderer = slot.component("MeshRenderer").unwrap();
            let mesh = renderer.member("Mesh").unwrap().target().unwrap().component().unwrap();
            let has_paint = renderer.member("Materials").unwrap().elements()[0].target().is_some();
            (mesh.url().unwrap().to_owned(), mesh.asset().is_some(), has_paint)
        })
    };
    let lasting = sculpture();
    assert!(lasting.0 != url && lasting.1 && lasting.2);
    for command in ["revert", "unload"] {
        studio.run(&[command, LOBBY]).ok();
        assert_eq!(sculpture(), lasting, "{command}");
    }
    assert!(studio.world.read(|world| world.root().walk().all(|slot| slot.name() != "Vase")));
}

fn with_additions() -> Studio {
    let studio = synced(CHAIR);
    duplicate(&studio, "Chair", "Spare");
    apply(
        &studio,
        vec![
            add_slot("Vase", &slot(&studio, "Chair"), "Vase"),
            add_component("Vase", "Light", json!({})),
            place(&slot(&studio, "Chair/Seat"), [0.0, 3.0, 0.0]),
        ],
    );
    studio
}

#[test]
fn a_pull_that_is_cut_off_once_it_has_saved_doubles_nothing() {
    for (last_saved, next) in [("Spare", "sync"), ("Spare", "pull"), ("Vase", "sync"), ("Vase", "pull")] {
        let studio = with_additions();
        let (edited, file) = (contents(&studio.world), studio.path(LOBBY));
        studio.world.fail_writes_where(move |_| fs::read_to_string(&file).unwrap().contains(last_saved));
        studio.world.cut_after_next_failure();
        assert_eq!(studio.run(&["pull", LOBBY]).code, Some(1));
        studio.world.clear_faults();
        assert!(text(&studio, LOBBY).contains(last_saved));

        studio.run(&[next, LOBBY, "--strict"]).ok();
        assert_same(&edited, &contents(&studio.world));
        let saved = pull_everything(&studio);
        assert_eq!((saved.matches("Spare").count(), saved.matches("Vase").count()), (1, 1), "{saved}");
        studio.run(&["unload", LOBBY]).ok();
        assert!(!studio.world.tree().contains("Vase") && !studio.world.tree().contains("Spare"));
    }
}

#[test]
fn a_pull_that_cannot_save_claims_nothing() {
    let studio = with_additions();
    let (edited, edits) = (contents(&studio.world), status(&studio, &[]));
    let mut permissions = fs::metadata(studio.path(LOBBY)).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(studio.path(LOBBY), permissions).unwrap();
    for part in ["Spare", "Chair"] {
        assert!(studio.run(&["pull", LOBBY, part]).stderr.contains("cannot write the file"));
        studio.sync(LOBBY, &["--strict"]);
        assert_same(&edited, &contents(&studio.world));
        assert_eq!(status(&studio, &[]), edits);
    }
}

#[test]
fn a_duplicate_becomes_another_instance_of_its_source_with_its_own_edits() {
    let studio = lobby();
    studio.sync(LOBBY, &[]);
    let (spare, red) = (duplicate(&studio, "Chair", "Spare"), duplicate(&studio, "Red chair", "Rose chair"));
    let remove = json!({ "$type": "removeSlot", "slotId": slot(&studio, "Spare/Leg") });
    apply(&studio, vec![place(&slot(&studio, "Spare/Seat"), [0.0, 0.75, 0.0]), add_slot("Cat", &spare, "Cat"), remove]);
    let (before, dry_run) = (text(&studio, LOBBY), studio.run(&["pull", LOBBY, "--dry-run"]).ok());
    assert!(dry_run.stdout.contains("Spare: added, as a copy of Chair") && text(&studio, LOBBY) == before);

    let saved = pull_everything(&studio);
    assert!(saved.contains("name = \"Spare\"\nposition = [7, 0, 0]\nsource = \"models/chair.gltf\"\n"), "{saved}");
    assert!(saved.matches("red-chair.scene.toml").count() == 2 && !saved.contains("MeshRenderer"), "{saved}");
    edit_model(&studio, |model| model["nodes"][1]["translation"] = json!([0, 0.125, 0]));
    studio.sync(LOBBY, &["--strict"]);
    for chair in ["Spare", "Rose chair"] {
        assert_eq!(position(&studio, &format!("{chair}/Seat/Cushion")), Vec3::Y * 0.125);
    }
    assert_eq!((slot(&studio, "Spare"), slot(&studio, "Rose chair")), (spare, red));
    assert_settled(&studio);
}

#[test]
fn duplicates_of_every_kind_of_node_are_written_as_their_originals_are() {
    let studio = lobby();
    studio.sync(LOBBY, &[]);
    duplicate(&studio, "Left crate", "Third crate");
    duplicate(&studio, "Lamp", "Reading lamp");
    duplicate(&studio, "Red chair/Seat", "Booster");
    // Neither renamed nor moved.
    studio.world.duplicate(&slot(&studio, "Right crate")).unwrap();
    let grouped = duplicate(&studio, "Chair", "Guest chair");
    apply(&studio, vec![add_slot("Corner", &root(&studio), "Corner"), reparent(&grouped, "Corner")]);
    let saved = pull_everything(&studio);
    let count = |part| saved.matches(part).count();
    let parts = ["[[node.instance]]", "light = {", "part = \"Seat/Cushion\"", "source = \"models/chair.gltf\""];
    assert_eq!(parts.map(count), [4, 2, 1, 3], "{saved}");
    assert_settled(&studio);
}

#[test]
fn a_duplicate_of_an_instance_is_not_doubled_from_the_pool() {
    let studio = synced(&format!("{CHAIR}prototype = true\ninstance = [{{ name = 'A' }}, {{ name = 'B' }}]\n"));
    studio.save(LOBBY, text(&studio, LOBBY).replace(", { name = 'B' }", ""));
    studio.sync(LOBBY, &[]);
    let copy = duplicate(&studio, "A", "C");
    assert_eq!(pull_everything(&studio).matches(MODEL).count(), 2);
    assert_eq!(slot(&studio, "C"), copy);
}

#[test]
fn a_duplicate_inside_an_instance_can_go_to_the_base() {
    let studio = synced(
        "node = [{ name = 'A', source = 'red-chair.scene.toml' }, { name = 'B', source = 'red-chair.scene.toml' }]",
    );
    let (before, copy) = (text(&studio, LOBBY), duplicate(&studio, "A/Seat", "Booster"));
    studio.run(&["pull", LOBBY, "--to-base", "--strict"]).ok();
    assert_eq!((text(&studio, LOBBY), slot(&studio, "A/Booster")), (before, copy));
    assert_eq!(material(&studio, "B/Booster/Cushion"), material(&studio, "B/Seat/Cushion"));
    assert_settled(&studio);
}

#[test]
fn pulled_overrides_follow_nodes_that_the_model_renames() {
    let studio = synced(CHAIR);
    let cushion = slot(&studio, "Chair/Seat/Cushion");
    let legs: Vec<String> = studio.world.read(|world| {
        let children = world.find(&format!("{LOBBY}/Chair")).unwrap().children();
        children.into_iter().filter(|child| child.name() == "Leg").map(|leg| leg.id()).collect()
    });
    apply(
        &studio,
        vec![
            place(&cushion, [0.0, 0.0, 1.0]),
            add_slot("Cat", &cushion, "Cat"),
            place(&legs[0], [1.0; 3]),
            place(&legs[1], [2.0; 3]),
        ],
    );
    pull_everything(&studio);
    edit_model(&studio, |model| {
        ["Top", "Pillow", "Left leg"]
            .iter()
            .enumerate()
            .for_each(|(node, name)| model["nodes"][node]["name"] = json!(name));
    });
    let notes = studio.sync(LOBBY, &["--strict"]).stderr;
    assert!(notes.contains(r#""Seat/Cushion" follows its node to "Top/Pillow""#), "{notes}");
    let places = ["Chair/Top/Pillow", "Chair/Left leg", "Chair/Leg"].map(|path| position(&studio, path));
    assert_eq!((places, slot(&studio, "Chair/Top/Pillow/Cat")), ([Vec3::Z, Vec3::ONE, Vec3::splat(2.0)], "Cat".into()));

    // A later pull writes to the same overrides.
    apply(&studio, vec![place(&cushion, [0.0, 0.0, 2.0]), place(&legs[1], [3.0; 3])]);
    let saved = pull_everything(&studio);
    assert!(!saved.contains("Pillow") && saved.matches("follows").count() == 3, "{saved}");
    assert_settled(&studio);
    studio.run_offline(&["detach", LOBBY, "Chair"]).ok();
    assert_settled(&studio);
}

#[test]
fn pulled_parents_and_references_follow_nodes_that_the_model_renames() {
    let studio = synced(&format!("{CHAIR}[[node]]\nname = 'Lamp'\n"));
    let (lamp, cushion) = (slot(&studio, "Lamp"), slot(&studio, "Chair/Seat/Cushion"));
    let gaze = add_component(&lamp, "LookAt", json!({ "Target": reference(&cushion) }));
    apply(&studio, vec![reparent(&lamp, &slot(&studio, "Chair/Seat")), gaze]);
    pull_everything(&studio);
    edit_model(&studio, |model| {
        (model["nodes"][0]["name"], model["nodes"][1]["name"]) = (json!("Top"), json!("Pillow"))
    });
    studio.sync(LOBBY, &["--strict"]);
    assert_eq!(slot(&studio, "Chair/Top/Lamp"), lamp);
    let target = studio.world.read(|world| Some(world.components("LookAt")[0].member("Target")?.target()?.slot().id()));
    assert_eq!(target, Some(cushion));
}

#[test]
fn a_reference_to_a_field_of_something_unedited_is_pulled() {
    let studio = synced(&format!("{CHAIR}[[node]]\nname = 'Lamp'\n"));
    let cushion = "Chair/Seat/Cushion";
    let owners = [(slot(&studio, cushion), "isActive"), (component(&studio, cushion, "MeshRenderer"), "Enabled")];
    let fields = owners.map(|(owner, name)| studio.world.member_id(&owner, name).unwrap());
    let watch = |field| add_component(&slot(&studio, "Lamp"), "ValueCopy<bool>", json!({ "Source": reference(field) }));
    apply(&studio, fields.iter().map(|field| watch(field)).collect());
    let saved = pull_everything(&studio);
    for address in ["Chair/Seat/Cushion@Slot.isActive", "Chair/Seat/Cushion@MeshRenderer.Enabled"] {
        assert!(saved.contains(address), "{saved}");
    }
    assert_settled(&studio);
}

#[test]
fn an_override_follows_neither_a_stranger_nor_its_marks_once_it_is_pointed_elsewhere() {
    let studio = synced(CHAIR);
    apply(&studio, vec![place(&slot(&studio, "Chair/Seat/Cushion"), [0.0, 0.0, 1.0])]);
    let saved = pull_everything(&studio);
    studio.save(LOBBY, saved.replace("\"Seat/Cushion\"", "Leg"));
    studio.sync(LOBBY, &["--strict"]);
    assert_eq!(["Chair/Leg", "Chair/Seat/Cushion"].map(|path| position(&studio, path)), [Vec3::Z, Vec3::ZERO]);

    studio.save(LOBBY, saved);
    edit_model(&studio, |model| model["nodes"][1] = json!({ "name": "Hook", "translation": [0, 2, 0] }));
    assert!(studio.sync(LOBBY, &[]).stderr.contains("override-target-gone"));
    assert_eq!(position(&studio, "Chair/Seat/Hook"), Vec3::Y * 2.0);
}

#[test]
fn a_path_pulls_part_of_a_scene() {
    let studio = lobby();
    studio.sync(LOBBY, &[]);
    apply(
        &studio,
        vec![
            place(&slot(&studio, "Chair/Seat"), [0.0, 3.0, 0.0]),
            set_member(&material(&studio, "Chair/Seat/Cushion"), "Smoothness", "float", json!(0.75)),
            add_slot("Cat", &slot(&studio, "Chair/Seat"), "Cat"),
            add_slot("Corner", &root(&studio), "Corner"),
            add_slot("Vase", "Corner", "Vase"),
            add_slot("Broom", "Corner", "Broom"),
            place(&slot(&studio, "Lamp"), [0.0, 4.0, 0.0]),
            json!({ "$type": "removeSlot", "slotId": slot(&studio, "Left crate") }),
        ],
    );
    let edited = contents(&studio.world);
    let mistake = studio.run(&["pull", LOBBY, "Chiar"]);
    assert!(mistake.code != Some(0) && mistake.stderr.contains("did you mean Chair"), "{}", mistake.stderr);
    studio.run(&["pull", LOBBY, "Chair"]).ok();
    assert_eq!(status(&studio, &[]), ["added Corner", "deleted Left crate", "edited Lamp position"]);

    // The sync that ends a pull would let the source win this conflict.
    studio.save(LOBBY, text(&studio, LOBBY).replace("[0, 2, 0]", "[0, 5, 0]"));
    assert!(studio.run(&["pull", LOBBY, "Corner/Vase"]).ok().stderr.contains("sync-held-back"));
    assert_eq!(status(&studio, &[]), ["added Corner/Broom", "conflict Lamp position", "deleted Left crate"]);
    assert_same(&edited, &contents(&studio.world));
}

#[test]
fn an_edit_to_a_material_that_two_models_share_is_pulled_for_both() {
    let studio = synced(CHAIR);
    studio.save("models/twin.gltf", text(&studio, MODEL));
    studio.save(LOBBY, text(&studio, LOBBY) + "[[node]]\nsource = 'models/twin.gltf'\n");
    studio.sync(LOBBY, &[]);
    let shared = material(&studio, "twin/Seat/Cushion");
    assert_eq!(shared, material(&studio, "Chair/Seat/Cushion"));
    apply(&studio, vec![set_member(&shared, "Smoothness", "float", json!(0.75))]);
    studio.run(&["pull", LOBBY, "--strict"]).ok();
    assert_eq!((text(&studio, LOBBY).matches("Smoothness = 0.75").count(), status(&studio, &[])), (2, vec![]));
}
