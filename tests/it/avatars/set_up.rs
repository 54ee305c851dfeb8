//! An avatar's set-up over its life: late, made anew, and unloaded.

use std::time::Duration;

use resobridge::link::{Component, Member, Members, Operation, ReplyBody, Slot};

use super::*;

fn add_slot(studio: &Studio, parent: &str, name: &str) -> String {
    let mut data = Slot::default();
    (data.parent, data.name) = (Some(Some(parent.to_owned()).into()), Some(Some(name.to_owned()).into()));
    let Ok(ReplyBody::NewEntityId { entity_id }) = studio.world.apply(&Operation::AddSlot { data }) else { panic!() };
    entity_id
}

fn add_component(studio: &Studio, slot: &str, name: &str) {
    let mut data = Component::new("", format!("[FrooxEngine]FrooxEngine.{name}"), Members::new());
    data.id = None;
    studio.world.apply(&Operation::AddComponent { container_slot_id: slot.to_owned(), data }).unwrap();
}

fn id(studio: &Studio, name: &str) -> String {
    studio.world.read(|world| slot(world, name).id())
}

fn move_slot(studio: &Studio, slot: &str, parent: &str) {
    let mut data = Slot::new(slot);
    data.parent = Some(Some(parent.to_owned()).into());
    studio.world.apply(&Operation::UpdateSlot { data }).unwrap();
}

/// Raises the head by this much over where the file had it.
fn raise_head(studio: &Studio, metres: f64) {
    let gltf: Value = serde_json::from_slice(&fs::read(test_scene("avatar").join(MANNEQUIN)).unwrap()).unwrap();
    let head = &gltf["extensions"]["VRMC_vrm"]["humanoid"]["humanBones"]["head"]["node"];
    let height = format!("/nodes/{head}/translation/1");
    edit(studio, &height, json!(gltf.pointer(&height).unwrap().as_f64().unwrap() + metres));
}

fn calls(studio: &Studio) -> usize {
    studio.world.read(|world| world.calls().len())
}

fn assert_set_up_once(world: &World) {
    for name in ["AvatarRoot", "EyeManager", "EyeRotationDriver", "BipedRig", "ObjectRoot"] {
        assert_eq!(world.components(name).len(), 1, "{name}");
    }
    for name in ["CenteredRoot", "Left Eye Pivot"] {
        assert_eq!(world.root().walk().filter(|slot| slot.name() == name).count(), 1, "{name}");
    }
    assert_eq!(eyelids(world), ["Left Blink_L 1", "Right Blink_R 0.75"]);
    assert_eq!(shape(face(world, "DirectVisemeDriver").member("aa")).unwrap(), "Mouth_A");
}

#[test]
fn a_set_up_that_ends_after_its_reply_is_waited_for() {
    let studio = studio();
    studio.world.hold_avatar_setup();
    std::thread::scope(|scope| {
        let sync = scope.spawn(|| studio.sync(MANNEQUIN, &["--strict"]).stderr);
        while calls(&studio) == 0 && !sync.is_finished() {
            std::thread::sleep(Duration::from_millis(20));
        }
        std::thread::sleep(Duration::from_millis(700));
        assert!(!sync.is_finished());
        studio.world.finish_avatar_setup().unwrap();
        assert!(sync.join().unwrap().contains("avatar-ready"));
    });
    studio.world.read(assert_set_up_once);
}

#[test]
fn a_set_up_that_takes_effect_despite_a_refusal_is_not_made_twice() {
    let studio = studio();
    studio.world.rewrite_replies(|reply| {
        let ReplyBody::BatchResponse { responses } = &mut reply.body else { return };
        for reply in responses.iter_mut().filter(|reply| matches!(reply.body, ReplyBody::MethodResult { .. })) {
            *reply = resobridge::link::Reply::failure(reply.source_message_id.clone(), "it is asynchronous");
        }
    });
    assert!(studio.sync(MANNEQUIN, &[]).stderr.contains("avatar-ready"));
    studio.run(&["revert", MANNEQUIN]).ok();
    assert_eq!(calls(&studio), 1);
    studio.world.read(assert_set_up_once);
}

#[test]
fn a_changed_skeleton_is_set_up_again_with_what_the_user_added() {
    let studio = studio();
    studio.sync(MANNEQUIN, &[]);
    let hat = add_slot(&studio, &studio.world.read(|world| bone(world, "Head").id()), "Hat");
    add_component(&studio, &hat, "Grabbable");
    add_slot(&studio, &id(&studio, "CenteredRoot"), "Pet");
    let manager = studio.world.read(|world| world.components("EyeManager")[0].id());
    let data = Component::update(manager, Members::from_iter([("MinBlinkInterval".into(), Member::from(7.5_f32))]));
    studio.world.apply(&Operation::UpdateComponent { data }).unwrap();
    let eye = studio.world.read(|world| place(bone(world, "LeftEye")));
    studio.world.reload();

    raise_head(&studio, 0.00001);
    studio.sync(MANNEQUIN, &["--strict"]);
    assert_eq!(calls(&studio), 1, "an export's noise is no change");

    raise_head(&studio, 0.1);
    assert!(studio.sync(MANNEQUIN, &["--strict"]).stderr.contains("avatar-ready"));
    studio.world.read(|world| {
        assert_set_up_once(world);
        assert_near(place(world.calls()[1].target("headReference").unwrap().slot()), vec3(0.0, 1.63, 0.115));
        assert_near(place(bone(world, "LeftEye")), eye + vec3(0.0, 0.1, 0.0));
        assert_eq!(slot(world, "Hat").parent().unwrap().id(), bone(world, "Head").id());
        assert!(slot(world, "Hat").component("Grabbable").is_some());
        assert_eq!(slot(world, "Pet").parent().unwrap().name(), "CenteredRoot");
        assert_eq!(world.components("EyeManager")[0].get("MinBlinkInterval"), Some(7.5_f32));
    });
    let status = studio.run(&["status", MANNEQUIN]).ok().stdout;
    assert!(status.contains("Hat") && status.contains("Pet") && !status.contains("AvatarRoot"), "{status}");
    studio.take_writes();
    studio.sync(MANNEQUIN, &[]);
    assert_eq!(studio.take_writes(), (vec![], 0));
}

#[test]
fn a_cut_while_it_is_set_up_again_loses_nothing() {
    let changed = || {
        let studio = studio();
        studio.sync(MANNEQUIN, &[]);
        add_slot(&studio, &id(&studio, "CenteredRoot"), "Pet");
        raise_head(&studio, 0.1);
        studio
    };
    let whole = changed();
    let before = whole.world.counts().messages;
    whole.sync(MANNEQUIN, &[]);
    for nth in (10..whole.world.counts().messages - before).step_by(13) {
        let studio = changed();
        studio.world.cut_after_message(nth);
        studio.sync(MANNEQUIN, &[]);
        assert_eq!(calls(&studio), 2, "cut after {nth}");
        studio.world.read(assert_set_up_once);
        id(&studio, "Pet");
    }
}

#[test]
fn an_avatar_is_not_taken_apart_on_its_wearer() {
    let studio = studio();
    studio.sync(MANNEQUIN, &[]);
    let (avatar, user) = (id(&studio, MANNEQUIN), add_slot(&studio, "Root", "User"));
    add_component(&studio, &user, "UserRoot");
    move_slot(&studio, &avatar, &user);
    let stderr = studio.sync(MANNEQUIN, &["--protection=false"]).stderr;
    assert!(stderr.contains("take it off") && calls(&studio) == 1, "{stderr}");
    move_slot(&studio, &avatar, "Root");
    studio.sync(MANNEQUIN, &["--strict"]);
    studio.world.read(|world| {
        assert_set_up_once(world);
        assert!(world.components("SimpleAvatarProtection").is_empty());
    });
}

#[test]
fn being_moved_by_the_set_up_is_no_work_of_a_user() {
    const SCENE: &str = "dressed.scene.toml";
    let (studio, bare) = (studio(), format!("version = 1\nbase = '{MANNEQUIN}'\n"));
    studio.save(SCENE, format!("{bare}node = [{{ name = 'Badge' }}, {{ name = 'Pin' }}]"));
    studio.sync(SCENE, &[]);
    assert_eq!(studio.world.read(|world| slot(world, "Badge").parent().unwrap().name().to_owned()), "CenteredRoot");
    move_slot(&studio, &id(&studio, "Pin"), &id(&studio, "Left Eye Pivot"));
    studio.save(SCENE, bare);
    let stderr = studio.sync(SCENE, &[]).stderr;
    let with_edits: Vec<&str> = stderr.lines().filter(|line| line.contains("parked-with-edits")).collect();
    assert!(matches!(with_edits[..], [only] if only.contains("Pin") && !only.contains("Badge")), "{stderr}");
}

#[test]
fn unloading_leaves_only_what_the_user_added() {
    let studio = studio();
    studio.sync(MANNEQUIN, &[]);
    add_slot(&studio, &id(&studio, "Left Eye Pivot"), "Monocle");
    let eye = studio.world.read(|world| place(slot(world, "Monocle")));
    studio.world.reload();
    studio.run(&["unload", MANNEQUIN]).ok();
    studio.world.read(|world| {
        assert_eq!(slot(world, "Monocle").parent().unwrap().id(), world.root().id());
        assert_near(place(slot(world, "Monocle")), eye);
        let left: Vec<_> = world.root().walk().skip(1).map(|slot| slot.name().to_owned()).collect();
        assert!(left.iter().all(|name| ["Monocle", "Assets"].contains(&&**name)), "{left:?}");
    });
}

#[test]
fn a_mesh_is_taken_away_before_its_renderer_gains_weights() {
    let studio = studio();
    let whole = fs::read(studio.path(MANNEQUIN)).unwrap();
    let mut gltf: Value = serde_json::from_slice(&whole).unwrap();
    let mesh = &mut gltf["meshes"][1];
    mesh["extras"]["targetNames"].as_array_mut().unwrap().push(json!("Extra"));
    for primitive in mesh["primitives"].as_array_mut().unwrap() {
        let first = primitive["targets"][0].clone();
        primitive["targets"].as_array_mut().unwrap().push(first);
    }
    studio.sync(MANNEQUIN, &[]);
    studio.take_writes();
    studio.save(MANNEQUIN, gltf.to_string());
    studio.sync(MANNEQUIN, &[]);
    let (writes, _) = studio.take_writes();
    let members: Vec<&str> =
        writes.iter().filter(|write| write.ends_with('}')).filter_map(|write| write.rsplit(':').next()).collect();
    assert_eq!(members, ["StaticMesh {URL}", "SkinnedMeshRenderer {BlendShapeWeights}", "StaticMesh {URL}"]);
}
