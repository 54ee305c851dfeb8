//! Rule 5 for assets and replaced components, and the engine's own tidying of assets.

use resobridge::link::{Operation, Value};
use serde_json::json;

use crate::attic::{
    add_component, add_slot, component, drag_out_duplicate, get, mesh_of, outside_reference, refer_from_outside,
    reported, room, set, show_only, sync,
};
use crate::support::{Model, Studio};

const OAK: &str = "room.gltf/Scene assets/Material: Oak";

fn materials_of(studio: &Studio, path: &str) -> Vec<Option<String>> {
    studio.world.read(|world| {
        let materials = world.find(path).unwrap().component("MeshRenderer").unwrap().member("Materials").unwrap();
        materials.elements().iter().map(|own| Some(own.target()?.slot().path())).collect()
    })
}

fn save_and_sync(studio: &Studio, model: &Model) -> serde_json::Value {
    model.save(studio);
    sync(studio, "room.gltf")
}

#[test]
fn a_duplicate_outside_the_scene_keeps_its_assets_through_a_removal_or_an_unload() {
    for (shelf, unloads) in
        [("Assets", false), ("Assets", true), ("resobridge attic", false), ("resobridge attic", true)]
    {
        let (studio, mut model) = room();
        if shelf == "Assets" {
            add_slot(&studio.world, "Root", "Assets");
        }
        drag_out_duplicate(&studio.world, "room.gltf/Rug");
        if unloads {
            studio.run(&["unload", "room.gltf"]).ok();
        } else {
            show_only(&studio, &mut model, json!([0]));
        }
        studio.world.tidy_assets();
        studio.world.reload();
        studio.run(&["clean"]).ok();
        assert_eq!(mesh_of(&studio.world, "Mine"), Some((2.0, format!("{shelf}/Mesh"))));
        assert_eq!(materials_of(&studio, "Mine"), [Some(format!("{shelf}/Material: Wool"))]);
        assert_eq!(studio.world.read(|world| world.components("StaticTexture2D").len()), 1);

        studio.world.apply(&Operation::RemoveSlot { slot_id: studio.world.slot_id("Mine").unwrap() }).unwrap();
        studio.world.tidy_assets();
        studio.run(&["clean"]).ok();
        assert_eq!(studio.world.read(|world| world.components("StaticTexture2D").len()), 0);
    }
}

#[test]
fn ticking_double_sided_keeps_a_duplicates_material_and_carries_edits_both_ways() {
    let (studio, mut model) = room();
    drag_out_duplicate(&studio.world, "room.gltf/Table");
    let oak = component(&studio.world, OAK, "PBS_Metallic");
    set(&studio.world, &oak, "RenderQueue", 2450);
    set(&studio.world, &oak, "HeightScale", 0.5_f32);
    model.json["materials"][0]["doubleSided"] = json!(true);
    // The other type has no height map.
    assert_eq!(
        reported(&save_and_sync(&studio, &model), "conflict"),
        ["Scene assets/Material: Oak (PBS_DualSidedMetallic)"]
    );
    assert_eq!(get(&studio.world, OAK, "PBS_DualSidedMetallic", "RenderQueue"), 2450.into());
    assert_eq!(materials_of(&studio, "Mine")[0].as_deref(), Some("resobridge attic/Material: Oak"));
    assert_eq!(materials_of(&studio, "room.gltf/Table")[0].as_deref(), Some(OAK));

    set(&studio.world, &component(&studio.world, OAK, "PBS_DualSidedMetallic"), "OffsetFactor", 2.0_f32);
    model.json["materials"][0]["doubleSided"] = json!(false);
    save_and_sync(&studio, &model);
    assert_eq!(component(&studio.world, OAK, "PBS_Metallic"), oak);
    let edits = ["HeightScale", "OffsetFactor"].map(|name| get(&studio.world, OAK, "PBS_Metallic", name));
    assert_eq!(edits, [0.5_f32.into(), 2.0_f32.into()]);
}

#[test]
fn a_users_chair_does_not_become_a_wardrobe() {
    type Change = fn(&Studio, &mut Model);
    let in_one_save: Change =
        |_, model| model.json["nodes"][1] = json!({"name": "Wardrobe", "mesh": 1, "translation": [40, 0, 0]});
    let in_two_saves: Change = |studio, model| {
        show_only(studio, model, json!([0]));
        model.json["scenes"][0]["nodes"] = json!([0, 1]);
    };
    let another_mesh: Change = |_, model| model.json["meshes"][1]["name"] = json!("Wardrobe");
    for change in [in_one_save, in_two_saves, another_mesh] {
        let (studio, mut model) = room();
        drag_out_duplicate(&studio.world, "room.gltf/Rug");
        change(&studio, &mut model);
        model.heights[1] = 9.0;
        save_and_sync(&studio, &model);
        let node = format!("room.gltf/{}", model.json["nodes"][1]["name"].as_str().unwrap());
        assert_eq!([&*node, "Mine"].map(|path| mesh_of(&studio.world, path).unwrap().0), [9.0, 2.0]);
    }
}

#[test]
fn a_renderer_that_is_replaced_keeps_its_edits_and_references_from_outside() {
    let (studio, mut model) = room();
    let renderer = component(&studio.world, "room.gltf/Table", "MeshRenderer");
    set(&studio.world, &renderer, "SortingOrder", 4);
    refer_from_outside(&studio.world, &renderer);
    model.json["meshes"][0]["primitives"].as_array_mut().unwrap().pop();
    save_and_sync(&studio, &model);
    assert_eq!(outside_reference(&studio.world), Some(component(&studio.world, "room.gltf/Table", "MeshRenderer")));

    model.json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": 1}]);
    assert_eq!(reported(&save_and_sync(&studio, &model), "conflict"), [""; 0]);
    assert_eq!(get(&studio.world, "room.gltf/Table", "SkinnedMeshRenderer", "SortingOrder"), 4.into());
    assert_eq!(
        outside_reference(&studio.world),
        Some(component(&studio.world, "room.gltf/Table", "SkinnedMeshRenderer"))
    );
}

#[test]
fn a_mesh_that_changes_over_a_users_url_is_a_conflict_but_over_a_saved_one_is_not() {
    let (studio, mut model) = room();
    let provider = studio.world.read(|world| {
        world
            .find("room.gltf/Rug")
            .unwrap()
            .component("MeshRenderer")
            .unwrap()
            .target("Mesh")
            .unwrap()
            .component()
            .unwrap()
            .id()
    });
    set(&studio.world, &provider, "URL", Value::Uri(Some("resdb:///mine.meshx".to_owned())));
    model.heights[1] = 3.0;
    let report = save_and_sync(&studio, &model);
    assert_eq!(reported(&report, "conflict"), ["Scene assets/Mesh (StaticMesh)"]);
    assert!(report.to_string().contains("resdb:///mine.meshx"));
    studio.world.reload();
    model.heights[1] = 4.0;
    assert_eq!(reported(&save_and_sync(&studio, &model), "conflict"), [""; 0]);
}

#[test]
fn a_value_that_the_source_starts_to_set_over_an_edit_is_a_conflict() {
    let studio = Studio::new();
    let scene = |members: &str| {
        format!(
            "version = 1\nname = \"Hall\"\n[[node]]\nname = \"Fan\"\n[[node.component]]\ntype = \"Spinner\"\n{members}"
        )
    };
    studio.save("hall.scene.toml", scene(""));
    sync(&studio, "hall.scene.toml");
    set(&studio.world, &component(&studio.world, "Hall/Fan", "Spinner"), "UpdateOrder", 9);
    studio.save("hall.scene.toml", scene("UpdateOrder = 2\n"));
    assert_eq!(reported(&sync(&studio, "hall.scene.toml"), "conflict"), ["Fan (Spinner)"]);
}

#[test]
fn the_second_component_of_a_type_keeps_its_edits_when_the_first_goes_and_returns() {
    let studio = Studio::new();
    let save = |texts: &[&str]| {
        let components =
            texts.iter().map(|text| format!("[[node.component]]\ntype = \"Comment\"\nText = \"{text}\"\n"));
        studio.save(
            "hall.scene.toml",
            format!("version = 1\nname = \"Hall\"\n[[node]]\nname = \"Sign\"\n{}", String::from_iter(components)),
        );
        sync(&studio, "hall.scene.toml");
        let mut found = studio.world.read(|world| {
            let comments = world.find("Hall/Sign").unwrap().components().into_iter();
            let state = comments.map(|own| {
                (
                    own.member("Text").unwrap().text().unwrap().to_owned(),
                    own.get::<i32>("UpdateOrder").unwrap(),
                    own.id(),
                )
            });
            state.collect::<Vec<_>>()
        });
        found.sort();
        found
    };
    let both = save(&["one", "two"]);
    both.iter().zip([1, 2]).for_each(|((.., id), order)| set(&studio.world, id, "UpdateOrder", order));
    assert_eq!(save(&["two"]), [("two".to_owned(), 2, both[1].2.clone())]);
    let orders: Vec<_> = save(&["one", "two"]).into_iter().map(|(text, order, _)| (text, order)).collect();
    assert_eq!(orders, [("one".to_owned(), 1), ("two".to_owned(), 2)]);
}

#[test]
fn equal_materials_are_not_merged_when_the_world_is_saved() {
    let (studio, mut model) = room();
    model.json["materials"][0] = json!({"name": "Oak"});
    save_and_sync(&studio, &model);
    studio.world.tidy_assets();
    assert_eq!(
        materials_of(&studio, "room.gltf/Table"),
        [OAK, "room.gltf/Scene assets/Material: Brass"].map(|path| Some(path.to_owned()))
    );
    // Without the guards the sandbox does merge them.
    let guards = studio
        .world
        .read(|world| world.components("AssetOptimizationBlock").iter().map(|own| own.id()).collect::<Vec<_>>());
    guards
        .into_iter()
        .for_each(|component_id| _ = studio.world.apply(&Operation::RemoveComponent { component_id }).unwrap());
    studio.world.tidy_assets();
    assert_eq!(materials_of(&studio, "room.gltf/Table"), [Some(OAK.to_owned()), Some(OAK.to_owned())]);
}

/// Two nodes whose meshes are equal, and so share a URL.
fn twins() -> (Studio, Model) {
    let (studio, mut model) = (Studio::new(), Model::new());
    model.json["meshes"][0] = json!({"name": "Left", "primitives": [{"attributes": {"POSITION": 1}, "material": 0}]});
    model.json["meshes"][1] = json!({"name": "Right", "primitives": [{"attributes": {"POSITION": 2}, "material": 0}]});
    model.heights = vec![1.0, 1.0];
    model.save(&studio);
    (studio, model)
}

#[test]
fn merged_meshes_are_left_alone_until_either_changes() {
    for (changed, is_watching, repoints_markers) in (0..8).map(|case| (case & 1, case & 2 != 0, case & 4 != 0)) {
        let (studio, mut model) = twins();
        let mut watch = is_watching.then(|| studio.watch("room.gltf", &[]));
        sync(&studio, "room.gltf");
        studio.world.tidy_assets_where(if repoints_markers { |_| true } else { |slot| !slot.is_marker() });
        assert_eq!(mesh_of(&studio.world, "room.gltf/Table"), mesh_of(&studio.world, "room.gltf/Rug"));
        studio.take_writes();
        studio.sync("room.gltf", &["--strict"]);
        assert_eq!(studio.take_writes(), (vec![], 0));
        assert_eq!(studio.run(&["status", "room.gltf", "--json"]).ok().json()["edits"], json!([]));

        model.heights[changed] = 5.0;
        model.save(&studio);
        let report = watch.as_mut().map_or_else(|| sync(&studio, "room.gltf"), |watch| watch.next_report());
        assert_eq!(reported(&report, "conflict"), [""; 0]);
        assert_eq!(
            Vec::from(["room.gltf/Table", "room.gltf/Rug"].map(|path| mesh_of(&studio.world, path).unwrap().0)),
            model.heights
        );
    }
}

#[test]
fn a_mesh_that_was_merged_with_a_strangers_parts_from_it_and_leaves_it_alone() {
    let (studio, mut model) = twins();
    let theirs = add_component(&studio.world, &add_slot(&studio.world, "Root", "Theirs"), "StaticMesh");
    show_only(&studio, &mut model, json!([0]));
    let url = get(&studio.world, "room.gltf/Scene assets/Mesh: Left", "StaticMesh", "URL");
    set(&studio.world, &theirs, "URL", url.clone());
    studio.world.tidy_assets();
    assert_eq!(mesh_of(&studio.world, "room.gltf/Table"), Some((1.0, "Theirs".to_owned())));
    studio.sync("room.gltf", &["--strict"]);
    model.heights[0] = 5.0;
    save_and_sync(&studio, &model);
    assert_eq!(mesh_of(&studio.world, "room.gltf/Table").unwrap().0, 5.0);
    set(
        &studio.world,
        &component(&studio.world, "room.gltf/Scene assets/Mesh: Left", "StaticMesh"),
        "URL",
        url.clone(),
    );
    studio.world.tidy_assets();
    studio.run(&["unload", "room.gltf"]).ok();
    assert_eq!(get(&studio.world, "Theirs", "StaticMesh", "URL"), url);
}
