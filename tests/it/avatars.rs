//! Avatars through the real binary. Expected values follow from the VRM specification and the mannequin's file.

mod constraints;
mod expressions;
mod set_up;

use std::fs;

use glam::{Vec2, Vec3, vec3};
use resobridge::sandbox::{ComponentView, MemberView, SlotView, World};
use serde_json::{Value, json};

use crate::support::{ReferenceWorld, Studio, shared, test_scene};

const MANNEQUIN: &str = "mannequin.gltf";
const EXPRESSIONS: &str = "/extensions/VRMC_vrm/expressions";

/// A studio with a copy of the mannequin.
fn studio() -> Studio {
    let studio = Studio::new();
    for name in [MANNEQUIN, "mannequin.bin", "stripes.png"] {
        studio.save(name, fs::read(test_scene("avatar").join(name)).unwrap());
    }
    studio
}

fn edit(studio: &Studio, pointer: &str, value: Value) {
    let mut gltf: Value = serde_json::from_slice(&fs::read(studio.path(MANNEQUIN)).unwrap()).unwrap();
    *gltf.pointer_mut(pointer).unwrap() = value;
    studio.save(MANNEQUIN, gltf.to_string());
}

fn slot<'w>(world: &'w World, name: &str) -> SlotView<'w> {
    world.root().walk().find(|slot| slot.name() == name).unwrap_or_else(|| panic!("no slot is called {name}"))
}

fn bone<'w>(world: &'w World, name: &str) -> SlotView<'w> {
    world.components("BipedRig")[0].member("Bones").unwrap().member(name).unwrap().target().unwrap().slot()
}

fn place(slot: SlotView<'_>) -> Vec3 {
    slot.world_matrix().w_axis.truncate()
}

fn argument<'w>(world: &'w World, name: &str) -> SlotView<'w> {
    world.calls()[0].target(name).unwrap().slot()
}

/// The name of the blendshape that `drive` moves.
fn shape(drive: Option<MemberView<'_>>) -> Option<String> {
    let weight = drive?.target()?.member()?;
    let renderer = weight.component()?;
    let index = renderer.member("BlendShapeWeights")?.elements().iter().position(|other| other.id() == weight.id())?;
    Some(renderer.target("Mesh")?.component()?.asset()?.mesh()?.layout().blendshapes[index].name.clone())
}

fn face<'w>(world: &'w World, type_name: &str) -> ComponentView<'w> {
    slot(world, "Avatar Face").component(type_name).unwrap()
}

/// Each eyelid's side, blendshape and closed weight. The driver must have an eye manager.
fn eyelids(world: &World) -> Vec<String> {
    let driver = face(world, "EyeLinearDriver");
    assert!(driver.target("EyeManager").is_some());
    let describe = |eye: MemberView<'_>| {
        let text = |name| eye.member(name).unwrap().field().unwrap().to_string();
        format!("{} {} {}", text("Side"), shape(eye.member("OpenCloseTarget")).unwrap(), text("ClosedState"))
    };
    driver.member("Eyes").unwrap().elements().into_iter().map(describe).collect()
}

/// The blendshapes that are not at rest after the wearer presses this menu item.
fn press(world: &World, label: &str) -> Vec<(String, f32)> {
    let button = slot(world, label).component("ButtonValueSet<int>").unwrap();
    let choice = button.target("TargetValue").unwrap().member().unwrap().component().unwrap();
    let weigh = |drive: MemberView<'_>| {
        let multiplexer = drive.target().unwrap().member().unwrap().component().unwrap();
        let value = multiplexer.member("Values").unwrap().elements()[button.get::<i32>("SetValue").unwrap() as usize];
        (shape(multiplexer.member("Target")).unwrap(), value.get().unwrap())
    };
    choice.member("Drives").unwrap().elements().into_iter().map(weigh).filter(|(_, weight)| *weight != 0.0).collect()
}

#[track_caller]
fn assert_near(actual: Vec3, expected: Vec3) {
    assert!(actual.abs_diff_eq(expected, 1e-4), "{actual} is not {expected}");
}

/// What holds for any avatar in a T-pose.
fn assert_wearable(world: &World) {
    assert_eq!(world.calls().len(), 1);
    assert!(place(bone(world, "LeftHand")).x < 0.0 && place(bone(world, "RightHand")).x > 0.0);
    assert!(argument(world, "headReference").world_matrix().z_axis.z > 0.99);
    assert!(place(argument(world, "headReference")).distance(place(bone(world, "Head"))) < 0.5);
    for (reference, hand, outward) in
        [("leftHandReference", "LeftHand", -1.0), ("rightHandReference", "RightHand", 1.0)]
    {
        let axes = argument(world, reference).world_matrix();
        assert_near(axes.w_axis.truncate(), place(bone(world, hand)));
        assert!(axes.z_axis.x * outward > 0.7 && axes.y_axis.y > 0.7, "{reference}: {axes}");
    }
    assert_eq!(world.components("MeshCollider").len() + world.components("BoxCollider").len(), 0);
    assert_eq!(world.components("Grabbable").len(), 1, "only the engine's");
}

#[test]
fn the_mannequin_becomes_wearable() {
    let studio = studio();
    let stderr = studio.sync(MANNEQUIN, &["--strict"]).stderr;
    assert!(stderr.contains("Mannequin by The resobridge project") && stderr.contains("Who may wear it: everyone"));
    studio.world.read(|world| {
        assert_wearable(world);
        assert_eq!(world.components("BipedRig")[0].member("Bones").unwrap().members().len(), 53);
        assert_eq!(bone(world, "LeftThumb_Proximal").name(), "leftThumbProximal");
        assert_eq!(bone(world, "RightPinky_Intermediate").name(), "rightLittleIntermediate");
        assert_near(place(argument(world, "headReference")), vec3(0.0, 1.53, 0.115));
        assert_eq!(world.components("License")[0].get("RequireCredit"), Some(true));
        assert!(world.components("Comment")[0].member("Text").unwrap().text().unwrap().contains("Credit: required"));

        let visemes = face(world, "DirectVisemeDriver");
        let shapes = ["aa", "ih", "ou", "E", "oh"].map(|viseme| shape(visemes.member(viseme)).unwrap());
        assert_eq!(shapes, ["Mouth_A", "Mouth_I", "Mouth_U", "Mouth_E", "Mouth_O"]);
        assert_eq!(eyelids(world), ["Left Blink_L 1", "Right Blink_R 0.75"]);
        let guessed = bone(world, "Head").component("DirectVisemeDriver").unwrap();
        assert_eq!(shape(guessed.member("RR")), None, "the engine took Blink_R for a sound");
        assert_eq!(world.components("EyeRotationDriver")[0].get("MaxSwing"), Some(4.0_f32));

        // The file calls these three shapes "Mood", "Mood" and "".
        assert_eq!(press(world, "happy"), [("Mood".into(), 1.0), ("Morph 9".into(), 0.5)]);
        assert_eq!(press(world, "surprised"), [("Mood 2".into(), 1.0)]);
        assert_eq!(press(world, "Reset"), []);
    });
}

#[test]
fn springs_become_dynamic_bones() {
    let studio = studio();
    studio.sync(MANNEQUIN, &[]);
    studio.world.read(|world| {
        let chain = slot(world, "Hair1").component("DynamicBoneChain").unwrap();
        let bones = chain.member("Bones").unwrap().elements();
        let names = bones.iter().map(|bone| bone.member("BoneSlot").unwrap().target().unwrap().slot().name());
        assert!(names.eq(["Hair1", "Hair2", "Hair3"]));
        assert_eq!(chain.get("BaseBoneRadius"), Some(0.04_f32));
        assert_eq!(bones[1].member("RadiusModifier").unwrap().get(), Some(0.5_f32));
        assert_near(chain.get("Gravity").unwrap(), vec3(0.0, -0.981, 0.0));
        let colliders = chain.member("StaticColliders").unwrap().elements();
        let centres = [vec3(0.08, 1.25, 0.0), vec3(0.0, 1.25, 0.0), vec3(-0.08, 1.25, 0.0), vec3(-0.01, 1.51, 0.0)];
        assert_eq!(colliders.len(), centres.len());
        colliders.iter().zip(centres).for_each(|(sphere, at)| assert_near(place(sphere.target().unwrap().slot()), at));
    });
}

#[test]
fn mtoon_becomes_a_toon_material_that_scrolls() {
    let studio = studio();
    studio.sync(MANNEQUIN, &[]);
    studio.world.read(|world| {
        let [suit, hair, features] = ["Suit", "Hair", "Features"]
            .map(|name| slot(world, &format!("Material: {name}")).component("XiexeToonMaterial").unwrap());
        // Shade over base is (0.5, 0.25, 0.25), and it fades for N·L from 0 to 0.4.
        let ramp = suit.target("ShadowRamp").unwrap().component().unwrap().asset().unwrap().texture().unwrap();
        let pixel = |x| ramp.pixel(x, 0).unwrap().map(|channel| (channel * 255.0).round() as u8);
        assert_eq!([pixel(127), pixel(180)], [[188, 137, 137, 255], [255; 4]]);
        assert!((220..230).contains(&pixel(153)[0]));
        let numbers = ["OutlineWidth", "RimIntensity", "RimRange"].map(|name| suit.get(name).unwrap());
        assert_near(numbers.into(), Vec3::splat(0.5));
        let modes = ["BlendMode", "ZWrite", "Culling", "RenderQueue"];
        assert_eq!(
            modes.map(|name| hair.member(name).unwrap().field().unwrap().to_string()),
            ["Alpha", "On", "Off", "2503"]
        );
        let panner = hair.member("MainTextureOffset").unwrap().driver().unwrap().component().unwrap();
        assert_eq!(panner.get("_speed"), Some(Vec2::new(0.25, -0.5)));
        assert!(features.target("EmissionMap").is_some());
    });
}

#[test]
fn later_syncs_edit_the_avatar_in_place() {
    let studio = studio();
    studio.sync(MANNEQUIN, &[]);
    studio.world.reload();
    studio.take_writes();
    studio.sync(MANNEQUIN, &[]);
    assert_eq!(studio.take_writes(), (vec![], 0));

    edit(&studio, "/materials/0/extensions/VRMC_materials_mtoon/outlineWidthFactor", json!(0.01));
    studio.sync(MANNEQUIN, &[]);
    let (writes, _) = studio.take_writes();
    assert!(matches!(&writes[..], [write] if write.ends_with("Suit:XiexeToonMaterial {OutlineWidth}")), "{writes:?}");

    // A changed mesh, a viseme that only the other driver can express, and one eyelid fewer.
    edit(&studio, "/meshes/1/extras/targetNames/0", json!("Open"));
    edit(&studio, &format!("{EXPRESSIONS}/preset/aa/morphTargetBinds/0/weight"), json!(0.5));
    edit(&studio, &format!("{EXPRESSIONS}/preset/blinkRight"), json!({}));
    edit(&studio, &format!("{EXPRESSIONS}/preset/blink"), json!({}));
    edit(&studio, &format!("{EXPRESSIONS}/custom"), json!({}));
    studio.sync(MANNEQUIN, &[]);
    studio.world.read(|world| {
        assert_wearable(world);
        assert_eq!(bone(world, "Hips").parent().unwrap().name(), "CenteredRoot");
        assert_eq!(bone(world, "LeftEye").parent().unwrap().name(), "Left Eye Pivot");
        let mouth = face(world, "DynamicVisemeDriver").member("Drivers").unwrap().elements()[0];
        assert_eq!(shape(mouth.member("Target")).unwrap(), "Open");
        assert_eq!(mouth.member("Sources").unwrap().elements()[0].member("Influence").unwrap().get(), Some(0.5_f32));
        assert_eq!(eyelids(world), ["Left Blink_L 1"]);
        assert_eq!(press(world, "surprised"), [("Mood 2".into(), 1.0)]);
    });
}

#[test]
fn revert_leaves_the_engines_set_up_alone() {
    let studio = studio();
    studio.sync(MANNEQUIN, &[]);
    let set_up = studio.world.tree();
    assert!(!studio.run(&["status", MANNEQUIN]).ok().stdout.contains("edited"));
    studio.run(&["revert", MANNEQUIN]).ok();
    assert_eq!(studio.world.tree(), set_up);
    studio.world.read(|world| {
        assert_eq!(bone(world, "LeftEye").position(), Vec3::ZERO);
        assert_eq!((world.calls().len(), eyelids(world).len()), (1, 2));
    });
}

#[test]
fn a_refused_set_up_leaves_the_rigged_model_and_says_how_to_finish() {
    let studio = studio();
    studio.world.refuse_avatar_setup();
    for _ in 0..2 {
        let stderr = studio.sync(MANNEQUIN, &[]).stderr;
        assert!(stderr.contains("call-refused") && stderr.contains("Avatar Creator"), "{stderr}");
        studio.world.clear_faults();
    }
    studio.world.read(|world| {
        assert_eq!((world.calls().len(), bone(world, "Hips").parent().unwrap().name()), (0, MANNEQUIN));
        assert!(world.components("StaticMesh").iter().all(|mesh| mesh.asset().is_some()));
    });
    studio.run(&["revert", MANNEQUIN]).ok();
    studio.world.read(assert_wearable);
}

#[test]
fn a_cut_during_the_set_up_neither_repeats_nor_loses_it() {
    let whole = studio();
    whole.sync(MANNEQUIN, &[]);
    let messages = whole.world.counts().messages;
    // The call and its follow-up are the last sixty or so.
    for nth in (messages - 66..messages).step_by(7) {
        let studio = studio();
        studio.world.cut_after_message(nth);
        studio.sync(MANNEQUIN, &[]);
        studio.world.read(|world| {
            assert_wearable(world);
            assert_eq!(eyelids(world), ["Left Blink_L 1", "Right Blink_R 0.75"], "cut after {nth}");
            assert_eq!(world.components("EyeManager").len(), 1);
        });
        studio.run(&["unload", MANNEQUIN]).ok();
        assert!(studio.world.slot_id(MANNEQUIN).is_none(), "cut after {nth}");
    }
}

#[test]
fn a_shape_has_one_use_and_a_skeleton_needs_its_limbs() {
    let studio = studio();
    edit(&studio, &format!("{EXPRESSIONS}/preset/happy/morphTargetBinds/0/index"), json!(0));
    let stderr = studio.sync(MANNEQUIN, &[]).stderr;
    assert!(stderr.contains(r#""Mouth_A" is driven by speech, so it is left out of expressions"#), "{stderr}");

    edit(&studio, "/extensions/VRMC_vrm/humanoid/humanBones/leftFoot", json!({"node": 999}));
    let stderr = studio.sync(MANNEQUIN, &["--name", "lame"]).stderr;
    assert!(stderr.contains("its skeleton lacks LeftFoot"), "{stderr}");
    assert_eq!(studio.world.read(|world| world.calls().len()), 1);
}

#[test]
#[ignore = "needs ../shared"]
fn sample_avatars_become_wearable() {
    for (file, bones) in [("CoolLoops/cool_loops.vrm", Some(50)), ("DebugRobot/debug_robot.vrm", None)] {
        let studio = Studio::new();
        let stderr = studio.sync(shared("scenes/vrm").join(file), &[]).stderr;
        assert!(stderr.contains("note[licence]"), "{stderr}");
        studio.world.read(|world| {
            assert_wearable(world);
            if let Some(bones) = bones {
                assert_eq!(world.components("BipedRig")[0].member("Bones").unwrap().members().len(), bones);
                assert!(shape(face(world, "DirectVisemeDriver").member("aa")).is_some() && !eyelids(world).is_empty());
                assert_eq!(world.components("XiexeToonMaterial").len(), 1);
            }
        });
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_reference_world_accepts_the_mannequin() {
    let (studio, world) = (studio(), ReferenceWorld::start(&[]));
    // That world takes the call and does nothing.
    let writes = [(); 2].map(|()| {
        let stderr = studio.run_offline(&["sync", MANNEQUIN, "--url", &world.url]).ok().stderr;
        assert!(stderr.contains("set-up-unfinished") && !stderr.contains("avatar-ready"), "{stderr}");
        world.writes()
    });
    assert_eq!(writes[0], writes[1]);
    assert!(world.get("/tree").contains("BipedRig"));
}

#[test]
fn protection_is_on_unless_declined_and_its_owner_is_named() {
    for (flags, is_protected) in [(&[][..], true), (&["--protection=false"], false)] {
        let studio = studio();
        let stderr = studio.sync(MANNEQUIN, flags).stderr;
        let protections = studio.world.read(|world| world.components("SimpleAvatarProtection").len());
        assert_eq!((protections == 1, stderr.contains("hosts the world")), (is_protected, is_protected), "{stderr}");
    }
}

#[test]
fn a_chain_with_a_centre_is_carried_along_and_gets_no_further_tip() {
    let studio = studio();
    let chain = || {
        studio.sync(MANNEQUIN, &[]);
        studio.world.read(|world| {
            let chain = slot(world, "Hair1").component("DynamicBoneChain").unwrap();
            (chain.get::<f32>("Inertia").unwrap(), chain.get::<bool>("SimulateTerminalBones").unwrap())
        })
    };
    assert_eq!(chain(), (0.2, false));
    let mut gltf: Value = serde_json::from_slice(&fs::read(studio.path(MANNEQUIN)).unwrap()).unwrap();
    gltf["extensions"]["VRMC_springBone"]["springs"][0]["center"] = json!(0);
    studio.save(MANNEQUIN, gltf.to_string());
    assert_eq!(chain(), (1.0, false));
}
