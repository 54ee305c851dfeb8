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
fn editing_the_menu_a_mesh_or_a_material_keeps_the_wearers_choices() {
    let (studio, wearer) = worn(WAYS[0]);
    [["Clothes", "Coat"], ["Colour", "Red"], ["Puff", "25%"]].iter().for_each(|labels| wearer.choose(labels).unwrap());
    replace(
        &studio,
        "Assets/Avatar/Wardrobe/Clothes.asset",
        "controls:",
        "controls:\n  - {name: Jacket, type: 102, parameter: {name: Coat}, value: 1}",
    );
    replace(&studio, "Assets/Materials/Red.mat", "{r: 1, g: 0, b: 0", "{r: 0, g: 0, b: 1");
    replace(&studio, "Assets/Avatar/Face.asset", "{x: 0, y: 0.1, z: 0}", "{x: 0, y: 0.2, z: 0}");
    studio.take_writes();
    studio.sync(prefab(WAYS[0]), &[]);
    assert!(studio.take_writes().0.iter().any(|write| write.ends_with("StaticMesh {URL}")));
    assert_eq!(outfit(&wearer), "[true, true] [25.0, 80.0] Red");
    wearer.choose(&["Clothes", "Jacket"]).unwrap();
    assert_eq!(outfit(&wearer), "[true, false] [25.0, 0.0] Red");
    assert_eq!(studio.world.read(|world| world.calls().len()), 1);
}

#[test]
fn a_looping_clip_plays_at_its_states_speed() {
    let studio = studio_with_project();
    let keys = [(0, 0), (1, 100), (2, 0)].map(|(time, value)| {
        format!(
            "{{time: {time}, value: {value}, inSlope: {0}, outSlope: {1}}}",
            100 - 200 * (time / 2),
            100 - 200 * time.min(1)
        )
    });
    let clip = format!(
        "m_Name: Breathe\n  m_AnimationClipSettings: {{m_StopTime: 2, m_LoopTime: 1}}\n  m_FloatCurves:
  - {{curve: {{m_Curve: [{}]}}, attribute: blendShape.blink, path: Body, classID: 137}}",
        keys.join(", ")
    );
    let controller = format!(
        "%YAML 1.1
--- !u!91 &9100000
AnimatorController:
  m_AnimatorLayers: [{{m_Name: Idle, m_StateMachine: {{fileID: 1}}}}]
--- !u!1107 &1
AnimatorStateMachine: {{m_ChildStates: [{{m_State: {{fileID: 2}}}}], m_DefaultState: {{fileID: 2}}}}
--- !u!1102 &2
AnimatorState: {{m_Speed: 0.5, m_Motion: {{fileID: 3}}}}
--- !u!74 &3
AnimationClip:
  {clip}
"
    );
    studio.save("Assets/Avatar/Wardrobe/FX.controller", controller);
    studio.sync(prefab(WAYS[0]), &[]);
    let visitor = studio.world.join();
    let after_a_second = || {
        studio.world.advance(std::time::Duration::from_secs(1));
        visitor.sees(|world| weights(slot(world, "Body"))[0])
    };
    assert_eq!([(); 5].map(|()| after_a_second()), [50.0, 100.0, 50.0, 0.0, 50.0]);
}

#[test]
fn eyes_turn_only_if_the_descriptor_says_so_and_still_has_them() {
    let eyes = |change: &dyn Fn(&Studio)| {
        let studio = studio_with_project();
        let eye = "m_HumanName: Head\n    - m_BoneName: Bumper\n      m_HumanName: LeftEye";
        replace(&studio, "Assets/Avatar/Rig.asset", "m_HumanName: Head", eye);
        change(&studio);
        studio.sync(prefab(WAYS[0]), &[]);
        studio.world.read(|world| {
            let bones = world.components("BipedRig")[0].member("Bones").unwrap();
            bones.member("LeftEye").map(|eye| eye.target().unwrap().slot().name().to_owned())
        })
    };
    let doll = "Assets/Avatar/Doll.prefab";
    assert_eq!(eyes(&|_| ()).as_deref(), Some("Bumper"));
    assert_eq!(eyes(&|studio| replace(studio, doll, "enableEyeLook: 1", "enableEyeLook: 0")), None);
    // The variant points at a bone that the model has lost.
    let lose = |studio: &Studio| {
        let source = "guid: 07423ca1b46c7ec54b569af1c2840732}";
        let gone = format!(
            "--- !u!4 &999 stripped\nTransform:\n  m_CorrespondingSourceObject: {{fileID: 4242, {source}\n  m_PrefabInstance: {{fileID: 1}}\n"
        );
        let choice = format!(
            "m_Modifications:\n    - {{target: {{fileID: 12, {source}, propertyPath: customEyeLookSettings.leftEye, objectReference: {{fileID: 999}}}}"
        );
        replace(studio, &prefab(WAYS[0]), "m_Modifications:", &choice);
        studio.save(&prefab(WAYS[0]), std::fs::read_to_string(studio.path(&prefab(WAYS[0]))).unwrap() + &gone);
    };
    assert_eq!(eyes(&lose).as_deref(), Some("Bumper"));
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

/// Packs the project's files that `pick` chooses.
fn pack(project: &Studio, pick: impl Fn(&str) -> bool) -> Vec<u8> {
    let mut package = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for entry in walkdir::WalkDir::new(project.path("Assets")).into_iter().flatten() {
        let name = entry.path().strip_prefix(project.path("")).unwrap().to_str().unwrap();
        let (Ok(asset), Ok(meta), true) =
            (std::fs::read(entry.path()), std::fs::read_to_string(project.path(&format!("{name}.meta"))), pick(name))
        else {
            continue;
        };
        let guid = &meta.split_once("guid: ").unwrap().1[..32];
        for (part, bytes) in [("asset", &asset[..]), ("asset.meta", meta.as_bytes()), ("pathname", name.as_bytes())] {
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            package.append_data(&mut header, format!("{guid}/{part}"), bytes).unwrap();
        }
    }
    package.into_inner().unwrap().finish().unwrap()
}

/// A red cap that goes to the head, and an item that takes it off.
const CAP: &str = "%YAML 1.1
--- !u!1 &1
GameObject: {m_Name: No cap}
--- !u!4 &2
Transform: {m_GameObject: {fileID: 1}, m_Father: {fileID: 0}}
--- !u!114 &3
MonoBehaviour:
  m_GameObject: {fileID: 1}
  m_Script: {fileID: 11500000, guid: 7ef83cb0c23d4d7c9d41021e544a1978}
--- !u!114 &4
MonoBehaviour:
  m_GameObject: {fileID: 1}
  m_Script: {fileID: 11500000, guid: 3b29d45007c5493d926d2cd45a489529}
  Control: {type: 102, value: 1}
--- !u!114 &5
MonoBehaviour:
  m_GameObject: {fileID: 1}
  m_Script: {fileID: 11500000, guid: a162bb8ec7e24a5abcf457887f1df3fa}
  m_objects: [{Object: {referencePath: No cap/Cap}, Active: 0}]
--- !u!1 &6
GameObject: {m_Name: Cap}
--- !u!4 &7
Transform: {m_GameObject: {fileID: 6}, m_Father: {fileID: 2}}
--- !u!114 &8
MonoBehaviour:
  m_GameObject: {fileID: 6}
  m_Script: {fileID: 11500000, guid: 42581d8044b64899834d3d515ab3a144}
  boneReference: 10
--- !u!33 &9
MeshFilter: {m_GameObject: {fileID: 6}, m_Mesh: {fileID: 10202, guid: 0000000000000000e000000000000000}}
--- !u!23 &10
MeshRenderer: {m_GameObject: {fileID: 6}, m_Materials: [{fileID: 2100000, guid: RED}]}
";

#[test]
fn a_body_wears_an_outfit_from_other_packages_or_from_its_project() {
    let (project, downloads) = (studio_with_project(), Studio::new());
    let red = std::fs::read_to_string(project.path("Assets/Materials/Red.mat.meta")).unwrap();
    project.save("Assets/Shop/Cap.prefab", CAP.replace("RED", &red.split_once("guid: ").unwrap().1[..32]));
    project.save("Assets/Shop/Cap.prefab.meta", format!("fileFormatVersion: 2\nguid: {}\n", "c".repeat(32)));
    downloads.save("Body.unitypackage", pack(&project, |name| !name.contains("Shop") && !name.contains("Red")));
    downloads.save("Cap.unitypackage", pack(&project, |name| name.contains("Shop")));
    downloads.save("Dye.unitypackage", pack(&project, |name| name.contains("Red")));
    let packages = ["--entry", "Doll", "--with", "Cap.unitypackage", "--with", "./Dye.unitypackage"];

    let run = downloads.run(&[&["sync", "Body.unitypackage", "--wear", "Hat"], &packages[..]].concat());
    assert!(run.code == Some(2) && run.stderr.contains("Assets/Shop/Cap.prefab"), "{}", run.stderr);
    let run = downloads.run(&["sync", "Body.unitypackage", "--entry", "Doll", "--with", "Lost.unitypackage"]);
    assert!(run.code == Some(2) && run.stderr.contains("same folder"), "{}", run.stderr);

    let sources = [(&downloads, "Body.unitypackage", &packages[..]), (&project, "Assets/Avatar/Doll.prefab", &[])];
    for (studio, file, flags) in sources {
        studio.sync(file, &[flags, &["--wear", "cap"]].concat());
        let wearer = studio.world.join();
        wearer.wear("Doll/Doll").unwrap();
        wearer.sees(|world| {
            let material = slot(world, "b_Head/Cap").component("MeshRenderer").unwrap().member("Materials").unwrap();
            assert_eq!(material.elements()[0].target().unwrap().slot().name(), "Material: Red");
            assert!(is_shown(slot(world, "b_Head/Cap")));
        });
        wearer.choose(&["No cap"]).unwrap();
        assert!(!wearer.sees(|world| is_shown(slot(world, "b_Head/Cap"))));
        studio.take_writes();
        let entry = &flags[..flags.len().min(2)];
        studio.sync(file, entry);
        assert_eq!(studio.take_writes(), (vec![], 0), "the world remembers what is worn");
        studio.sync(file, &[entry, &["--wear="]].concat());
        assert!(studio.world.slot_id("b_Head/Cap").is_none());
        assert_eq!(studio.world.read(|world| world.calls().len()), 1);
    }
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
    assert!(lowest("NaNimationTest") > 0 && lowest("NaNimationTest_no_bones") > 0);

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

#[test]
#[ignore = "needs ../shared"]
fn modular_avatars_other_samples_do_what_its_manual_says() {
    // The proxy's object goes to its target, wherever the merge has put that.
    let (studio, ..) = sample("BoneProxyCycleOrderTest");
    assert!(["Target/Child/Child", "Target/Merge"].iter().all(|path| studio.world.slot_id(path).is_some()));

    // Poses go to the avatar's bone, and switching an outfit off takes what it had on that bone along.
    sample("RetainsTransformLookthroughCurves").1.sees(|world| {
        assert_eq!(slot(world, "Armature/Hips").member("scale").unwrap().get(), Some(Vec3::splat(0.5)));
        assert!(is_shown(slot(world, "Armature/Hips")) && !is_shown(slot(world, "Armature/Hips/Hips")));
    });
    sample("SimpleArmatureToggle").1.sees(|world| {
        assert!(is_shown(slot(world, "Armature/Hips/Chest")));
        assert!(["Hips/Hips/Child", "Chest/Chest/Child"].iter().all(|path| !is_shown(slot(world, path))));
    });

    // A chain that differs from the avatar's stays whole, below the bone that it starts at.
    sample("PartiallySamePhysBoneChain").1.sees(|world| {
        let chains = slot(world, "Armature/L_1/L_1").children();
        assert!(chains.len() == 7 && chains.iter().all(|own| own.component("DynamicBoneChain").is_some()));
    });

    // The skin is stretched, and the bones below are not.
    sample("ScaleAdjuster_FixesHumanAvatarDescription").1.sees(|world| {
        let scale = |slot: SlotView<'_>| slot.world_matrix().to_scale_rotation_translation().0;
        let bones: Vec<_> =
            list(slot(world, "Body"), "Bones").iter().map(|bone| bone.target().unwrap().slot()).collect();
        let stretched: Vec<_> = bones.iter().filter(|bone| scale(**bone).y / scale(**bone).x > 1.1).collect();
        assert!(matches!(stretched[..], [only] if (scale(*only).y / scale(*only).x - 24.37).abs() < 0.01));
    });

    let (_studio, wearer, _) = sample("PreventMergingNaNimationBuffers");
    let deleted = || {
        let hides = |world: &World, name| materials(slot(world, name)).contains(&"Deleted".to_owned());
        wearer.sees(|world| ["Avatar_Cube", "Outfit_Cube"].map(|name| hides(world, name)))
    };
    // The changer of the first is inverted.
    assert_eq!(deleted(), [true, false]);
    wearer.choose(&["Menu"]).unwrap();
    assert_eq!(deleted(), [false, true]);

    // Resonite hides nothing of a wearer's head, so Visible Head Accessory has nothing to do.
    for name in ["VHA_shapell", "ShapellAvatarVRC"] {
        let report = sample(name).2;
        assert!(report.contains("avatar-ready") && !report.contains("not-converted"), "{report}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_clap_sits_between_the_hands_and_its_contacts_are_named() {
    let meta = std::fs::read_to_string(shared("scenes/unity/vrchat-avatar/Assets/Samples/ClapSample.prefab.meta"));
    let guid = meta.unwrap().split_once("guid: ").unwrap().1[..32].to_owned();
    let (_studio, wearer, report) = doll_with("scenes/unity/vrchat-avatar/Assets/Samples", &[], &guid);
    wearer.sees(|world| {
        let place = |name| slot(world, name).world_matrix().w_axis.truncate();
        let [left, right] = ["b_LeftHand/Proxy_Hand_Left", "b_RightHand/Proxy_Hand_Right"].map(place);
        assert!(place("ClapEffect").abs_diff_eq(left.midpoint(right), 1e-3));
    });
    assert!(report.contains("VRCContactReceiver") && report.contains("unity-menu-idle"), "{report}");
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
