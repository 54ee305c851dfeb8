//! VRChat avatars with menus, as their wearer operates them. What each control should do is worked out by hand.

use std::path::Path;

use resobridge::glam::{Quat, Vec3};
use resobridge::link::{Operation, Slot};
use resobridge::sandbox::{MemberView, SlotView, Visitor, World};

use crate::support::{Studio, shared};
use crate::unity::{replace, studio_with_project};

const WAYS: [&str; 3] = ["By controller", "By Modular Avatar", "By VRCFury"];

fn prefab(way: &str) -> String {
    format!("Assets/Avatar/Wardrobe/{way}.prefab")
}

fn worn(way: &str) -> (Studio, Visitor) {
    let studio = studio_with_project();
    studio.sync(prefab(way), &[]);
    let wearer = studio.world.join();
    wearer.wear(&format!("{way}/{way}")).unwrap();
    (studio, wearer)
}

#[track_caller]
fn slot<'w>(world: &'w World, name: &str) -> SlotView<'w> {
    world.find(name).unwrap_or_else(|| panic!("no {name}"))
}

fn is_shown(slot: SlotView<'_>) -> bool {
    slot.ancestors().all(|above| above.member("isActive").and_then(MemberView::get) != Some(false))
}

fn list<'w>(slot: SlotView<'w>, member: &str) -> Vec<MemberView<'w>> {
    slot.component("SkinnedMeshRenderer").unwrap().member(member).unwrap().elements()
}

fn weights(slot: SlotView<'_>) -> Vec<f32> {
    list(slot, "BlendShapeWeights").iter().map(|weight| (weight.get::<f32>().unwrap() * 100.0).round()).collect()
}

fn materials(slot: SlotView<'_>) -> Vec<String> {
    let name = |own: &MemberView<'_>| own.target().unwrap().slot().name().replace("Material: ", "");
    list(slot, "Materials").iter().map(name).collect()
}

/// Whether the hat and the sleeve show, the body's shapes and its material.
fn outfit(wearer: &Visitor) -> String {
    wearer.sees(|world| {
        let (shown, body) =
            (["b_Head/Hat", "Coat/Sleeve"].map(|name| is_shown(slot(world, name))), slot(world, "Body"));
        format!("{shown:?} {:?} {}", weights(body), materials(body)[0])
    })
}

#[test]
fn one_wardrobe_made_three_ways_does_the_same() {
    let presses: [(&[&str], &str); 10] = [
        (&["Clothes", "Hat"], "[false, false] [0.0, 0.0] Standard"),
        (&["Clothes", "Coat"], "[false, true] [0.0, 80.0] Standard"),
        (&["Colour", "Red"], "[false, true] [0.0, 80.0] Red"),
        (&["Colour", "Flat"], "[false, true] [0.0, 80.0] Unlit"),
        (&["Colour", "Flat"], "[false, true] [0.0, 80.0] Standard"),
        (&["Puff", "75%"], "[false, true] [75.0, 80.0] Standard"),
        (&["Puff", "Less"], "[false, true] [70.0, 80.0] Standard"),
        (&["Puff", "100%"], "[false, true] [100.0, 80.0] Standard"),
        (&["Clothes", "Coat"], "[false, false] [100.0, 0.0] Standard"),
        (&["Clothes", "Hat"], "[true, false] [100.0, 0.0] Standard"),
    ];
    for way in WAYS {
        let (studio, wearer) = worn(way);
        assert_eq!(outfit(&wearer), "[true, false] [0.0, 0.0] Standard", "{way}");
        for (labels, expected) in presses {
            wearer.choose(labels).unwrap();
            assert_eq!(outfit(&wearer), expected, "{way}: {labels:?}");
        }
        studio.world.take_log();
        studio.sync(prefab(way), &[]);
        assert_eq!(studio.take_writes(), (vec![], 0), "{way}");
    }
}

#[test]
fn a_merged_sleeve_follows_the_arm_and_its_cuff_hides_with_the_coat() {
    for way in &WAYS[1..] {
        let (studio, wearer) = worn(way);
        let in_arm = |world: &World| {
            let bone = list(slot(world, "Sleeve"), "Bones")[0].target().unwrap().slot().world_matrix();
            (bone.w_axis.truncate(), slot(world, "b_LeftLowerArm").world_matrix().inverse() * bone)
        };
        let (place, offset) = wearer.sees(in_arm);
        assert!(place.abs_diff_eq(Vec3::new(-0.3, 1.3, 0.0), 1e-4), "merging moved it to {place}");
        let mut data = Slot::new(studio.world.slot_id("b_LeftUpperArm").unwrap());
        data.rotation = Some(Quat::from_rotation_z(1.0).into());
        studio.world.apply(&Operation::UpdateSlot { data }).unwrap();
        let (moved, kept) = wearer.sees(in_arm);
        assert!(moved.distance(place) > 0.01 && kept.abs_diff_eq(offset, 1e-4), "{way}");

        let shows_cuff = || wearer.sees(|world| is_shown(slot(world, "Cuff")));
        assert!(!shows_cuff());
        wearer.choose(&["Clothes", "Coat"]).unwrap();
        assert!(shows_cuff());
    }
}

#[test]
fn drivers_gestures_and_colours_work_and_idle_controls_are_named() {
    let (studio, wearer) = worn(WAYS[0]);
    wearer.choose(&["Clothes", "Winter"]).unwrap();
    assert_eq!(outfit(&wearer), "[false, true] [0.0, 80.0] Standard");

    wearer.choose(&["Shade", "50%"]).unwrap();
    let greens = wearer.sees(|world| {
        ["Body", "Sleeve"].map(|name| {
            let material = list(slot(world, name), "Materials")[0].target().unwrap().component().unwrap();
            (material.get::<resobridge::link::ColorX>("AlbedoColor").unwrap().g * 1000.0).round()
        })
    });
    // Half of sRGB's range, in linear light. The sleeve was saved with the same material.
    assert_eq!(greens, [214.0, 1000.0]);

    let mouth = || wearer.sees(|world| weights(slot(world, "Face"))[1]);
    wearer.choose(&["Gestures", "Left hand", "Victory"]).unwrap();
    assert_eq!(mouth(), 70.0);
    assert!(wearer.choose(&["Gestures", "Left hand", "Fist"]).is_err());
    // Speech moves the same shape, through the value that it has without the gesture.
    studio.world.read(|world| {
        let spoken = slot(world, "Avatar Face").component("DirectVisemeDriver").unwrap().target("aa").unwrap();
        let copies = world.components("ValueCopy");
        let copy = copies
            .iter()
            .find(|own| own.target("Source").unwrap().member().unwrap().id() == spoken.member().unwrap().id());
        let driver = copy.unwrap().target("Target").unwrap().member().unwrap().component().unwrap();
        assert_eq!(
            driver.target("TargetField").unwrap().member().unwrap().id(),
            list(slot(world, "Face"), "BlendShapeWeights")[1].id()
        );
    });
    let report = studio.sync(prefab(WAYS[0]), &[]).stderr;
    assert!(
        report.contains("unity-menu-idle") && report.contains("Boop") && report.matches("warning").count() == 1,
        "{report}"
    );
}

#[test]
fn editing_the_menu_or_a_material_keeps_the_wearers_choices() {
    let (studio, wearer) = worn(WAYS[0]);
    [["Clothes", "Coat"], ["Colour", "Red"], ["Puff", "25%"]].iter().for_each(|labels| wearer.choose(labels).unwrap());
    replace(
        &studio,
        "Assets/Avatar/Wardrobe/Clothes.asset",
        "controls:",
        "controls:\n  - {name: Jacket, type: 102, parameter: {name: Coat}, value: 1}",
    );
    replace(&studio, "Assets/Materials/Red.mat", "{r: 1, g: 0, b: 0", "{r: 0, g: 0, b: 1");
    studio.sync(prefab(WAYS[0]), &[]);
    assert_eq!(outfit(&wearer), "[true, true] [25.0, 80.0] Red");
    wearer.choose(&["Clothes", "Jacket"]).unwrap();
    assert_eq!(outfit(&wearer), "[true, false] [25.0, 0.0] Red");
    assert_eq!(studio.world.read(|world| world.calls().len()), 1);
}

#[test]
fn avatars_in_one_scene_are_set_up_apart() {
    let studio = studio_with_project();
    let nodes = WAYS.map(|way| format!("{{ name = {way:?}, source = {:?} }}", prefab(way)));
    studio.save("all.scene.toml", format!("version = 1\nnode = [{}]", nodes.join(", ")));
    studio.sync("all.scene.toml", &["--as", "prop"]);
    studio.world.read(|world| {
        let roots = world.components("AvatarRoot");
        assert_eq!(roots.len(), 3);
        assert!(roots.iter().all(|root| root.slot().component("BipedRig").is_some()));
        assert_eq!(world.components("ObjectRoot").len(), 4);
    });
}

fn sample(name: &str) -> (Studio, Visitor, String) {
    let files = walkdir::WalkDir::new(shared("scenes/unity/vrchat-avatar")).into_iter().flatten();
    let file =
        files.map(walkdir::DirEntry::into_path).find(|path| path.ends_with(Path::new(&format!("{name}.prefab"))));
    let studio = Studio::new();
    let report = studio.sync(file.unwrap(), &[]).stderr;
    let wearer = studio.world.join();
    wearer.wear(&format!("Root/{name}")).unwrap();
    (studio, wearer, report)
}

#[test]
#[ignore = "needs ../shared"]
fn modular_avatars_toggles_and_shapes_do_what_its_own_tests_expect() {
    let toggles = [
        ("rc_wd", "GameObject OFF", "GameObject"),
        ("MenuItemsWithChildRC_CreateParameterOnAnimator", "toggle", "Cube"),
        ("RCDisablesActiveComponentStaticStates", "Parent Toggle", "Parent/Child"),
    ];
    for (name, label, object) in toggles {
        let (_studio, wearer, _) = sample(name);
        assert!(wearer.sees(|world| is_shown(slot(world, object))), "{name}");
        wearer.choose(&[label]).unwrap();
        assert!(!wearer.sees(|world| is_shown(slot(world, object))), "{name}");
    }
    let (_studio, wearer, _) = sample("BlendshapeSyncTest");
    let most = || {
        wearer.sees(|world| ["m1", "m2", "m3"].map(|name| weights(slot(world, name)).into_iter().fold(0.0, f32::max)))
    };
    assert_eq!(most(), [100.0; 3]);
    wearer.choose(&["New Toggle"]).unwrap();
    assert_eq!(most(), [0.0; 3]);
    assert!(sample("StaticOverrideTest").1.sees(|world| weights(slot(world, "mesh")).contains(&50.0)));
}

#[test]
#[ignore = "needs ../shared"]
fn modular_avatar_deletes_polygons_for_good_or_by_a_toggle() {
    let lowest = |name: &str| {
        sample(name).0.world.read(|world| {
            let mesh = world.components("SkinnedMeshRenderer")[0].target("Mesh").unwrap().component().unwrap();
            let mesh = mesh.asset().unwrap().mesh().unwrap();
            let bottom = mesh.layout().blendshapes.iter().position(|shape| shape.name == "bottom").unwrap();
            mesh.deltas(bottom).positions.iter().filter(|delta| delta.length() > 0.01).count()
        })
    };
    // Nothing switches the last one's deletion on.
    assert_eq!(["DeletionTest", "DeletionTest_WithAnimation", "DeletionTest_UnderParent"].map(lowest), [0; 3]);
    assert!(lowest("NaNimationTest") > 0);

    let (_studio, wearer, _) = sample("DelayDisablePruningTest");
    let hidden =
        || wearer.sees(|world| materials(slot(world, "blendshape_sync_test_mesh")).contains(&"Deleted".to_owned()));
    assert!(hidden());
    wearer.choose(&["shouldRetain OFF"]).unwrap();
    assert!(!hidden());
}

#[test]
#[ignore = "needs ../shared"]
fn modular_avatar_merges_bones_and_keeps_them_apart_from_chains() {
    let (studio, ..) = sample("ColliderMergeTest");
    assert!(studio.world.slot_id("TargetArmature/Hips/Mergable/Mergable/Keepalive").is_some());
    let clashes =
        |name: &str| sample(&format!("DuplicatePBStripping_Humanoid{name}")).2.contains("along the body's bones");
    assert_eq!(["Inner", "Inner_Ignored", "Inner_PBBlocker", "Tip"].map(clashes), [true, false, false, false]);
}

/// The doll, with more in its prefab, in a project that also has the assets of a sample.
fn doll_with(folder: &str, changes: &[(&str, &str)], added: &str) -> (Studio, Visitor, String) {
    let (studio, source) = (studio_with_project(), shared(folder));
    for entry in walkdir::WalkDir::new(&source).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let name = Path::new("Assets/Sample").join(entry.path().strip_prefix(&source).unwrap());
        studio.save(name.to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    let doll = "Assets/Avatar/Doll.prefab";
    changes.iter().for_each(|(from, to)| replace(&studio, doll, from, to));
    let instance = format!(
        "m_SourcePrefab: {{fileID: 100100000, guid: {added}}}\n  m_Modification: {{m_TransformParent: {{fileID: 11}}}}"
    );
    let text = std::fs::read_to_string(studio.path(doll)).unwrap();
    studio.save(doll, format!("{text}--- !u!1001 &900\nPrefabInstance:\n  {instance}\n"));
    let report = studio.sync(doll, &["--verbose"]).stderr;
    let wearer = studio.world.join();
    wearer.wear("Doll/Doll").unwrap();
    (studio, wearer, report)
}

#[test]
#[ignore = "needs ../shared"]
fn the_fingerpen_and_the_marker_come_out_by_their_menus() {
    let (_studio, wearer, _) =
        doll_with("scenes/unity/vrchat-avatar/Assets/Samples", &[], "948442a266f4a6e40914563a017f88ac");
    assert!(!wearer.sees(|world| is_shown(slot(world, "Pentip"))));
    wearer.choose(&["Fingerpen", "Enable"]).unwrap();
    assert!(wearer.sees(|world| is_shown(slot(world, "Pentip"))));

    let set_up = "  expressionsMenu: {fileID: 11400000, guid: 9a8aad38a5126744c994e73f7b2aa8b1}
  baseAnimationLayers: [{type: 5, animatorController: {fileID: 9100000, guid: 5747863c98af6984bb06ca3f4087913e}}]
  lipSync:";
    let (_studio, wearer, report) =
        doll_with("scenes/unity/marker/Assets", &[("  lipSync:", set_up)], "06832bc9fb88fed45bb4e3b979f13456");
    let is_out = || wearer.sees(|world| is_shown(slot(world, "Marker/Marker")));
    assert!(!is_out(), "{report}");
    wearer.choose(&["Marker"]).unwrap();
    assert!(is_out());
    wearer.choose(&["Color", "50%"]).unwrap();
}

#[test]
fn a_scene_file_dresses_a_figure() {
    let studio = Studio::new();
    for name in ["figure.gltf", "coat.gltf"] {
        studio.save(
            name,
            std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/armature").join(name)).unwrap(),
        );
    }
    let dress = |merge: &str| {
        let coat = format!("{{ name = 'Coat', source = 'coat.gltf', override.Armature.merge = {{ {merge} }} }}");
        studio.save(
            "a.scene.toml",
            format!("version = 1\nnode = [{{ name = 'Figure', source = 'figure.gltf' }}, {coat}]"),
        );
        studio.sync("a.scene.toml", &[]).stderr
    };
    assert!(!dress("into = 'Figure/Armature'").contains("warning"));
    assert!(studio.world.slot_id("Figure/Armature/Hips/Hips/Hem").is_some());
    assert!(dress("into = 'Figure/Armature', suffix = '.001'").contains("none of its bones has a namesake"));
    assert!(dress("into = 'Coat/Armature/Hips'").contains("it stays where it is"));
}
