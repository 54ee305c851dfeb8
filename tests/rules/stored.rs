//! Markers that a release left in a world must open whole in every later one.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use resobridge::link::{Content, Member, Operation, Slot};
use resobridge::sandbox::{Action, SlotView};
use resobridge::{Bridge, Counts, Error};

use crate::replacing::face;
use crate::stage::{Item, Stage, item, shape};

/// The slots under the world's root, as the world reported them after a sync of [`stored_scene`].
const VERSION_1: &str = "tests/stored/0.1/markers.json";

fn stored_scene() -> Stage {
    let lamp = Item { light: Some(1.0), id: Some("lamp".to_owned()), ..item("Lamp").under(0) };
    Stage::new([shape("Table", 1, &[0, 2]).at(1.0), lamp, face(&[("Smile", 0.5)])])
}

fn visit(member: &mut Member, change: fn(&mut Member)) {
    member.type_hint = None;
    change(member);
    match &mut member.content {
        Content::List(elements) => elements.iter_mut().for_each(|element| visit(element, change)),
        Content::SyncObject(parts) => parts.values_mut().for_each(|part| visit(part, change)),
        _ => {}
    }
}

/// Only the engine may give out IDs with its own prefix.
fn without_engine_id(member: &mut Member) {
    member.id.take_if(|id| id.starts_with("Reso_"));
}

fn unlinked(member: &mut Member) {
    without_engine_id(member);
    if let Content::Reference(target) = &mut member.content {
        *target = None;
    }
}

/// Builds the slots, then the components, then their references. The assets behind the URLs are not stored.
pub fn open(stage: &Stage, slots: Vec<Slot>) {
    let (mut pending, mut updates) = (slots, Vec::new());
    while let Some(mut slot) = pending.pop() {
        pending.append(&mut slot.children);
        let mut data = Slot::new(slot.id.clone().unwrap());
        for (name, mut member) in slot.members() {
            visit(&mut member, without_engine_id);
            data.set_member(&name, member).unwrap();
        }
        stage.world.apply(&Operation::AddSlot { data }).unwrap();
        for mut component in std::mem::take(&mut slot.components) {
            component.members.retain(|name, _| name != "URL");
            let mut data = component.clone();
            component.members.retain(|_, member| member.content != Content::Empty);
            data.members.values_mut().for_each(|member| visit(member, unlinked));
            component.members.values_mut().for_each(|member| visit(member, |member| member.id = None));
            stage.world.apply(&Operation::AddComponent { container_slot_id: slot.id.clone().unwrap(), data }).unwrap();
            updates.push(Operation::UpdateComponent { data: component });
        }
    }
    updates.iter().for_each(|update| _ = stage.world.apply(update).unwrap());
}

/// A later converter may set other members, each material gets its guard against merging, and a mesh may become solid.
/// Nothing may be doubled, removed or uploaded again.
#[track_caller]
pub fn assert_only_upgraded(stage: &Stage, counts: Counts) {
    assert_eq!((counts.slots_added, counts.removed, counts.uploads), (0, 0, 0));
    for added in stage.world.take_log().iter().filter(|entry| !entry.is_marker && entry.action == Action::AddComponent)
    {
        let kind = added.component.as_deref().unwrap();
        assert!(["AssetOptimizationBlock", "MeshCollider"].contains(&kind), "{added}");
        let on_slot = |slot: &SlotView<'_>| slot.components().iter().filter(|own| own.is(kind)).count();
        assert_eq!(stage.world.read(|world| world.find_all(&added.path).iter().map(on_slot).max()), Some(1), "{added}");
    }
}

#[test]
fn markers_of_version_1_are_understood() {
    let mut stage = stored_scene();
    open(&stage, serde_json::from_str(&std::fs::read_to_string(VERSION_1).unwrap()).unwrap());
    stage.reload();
    let kept = [0, 1, 2].map(|number| stage.slots_of(number));
    let counts = stage.sync().counts;
    assert_only_upgraded(&stage, counts);
    stage.model().item(0).name = "Desk".to_owned();
    assert_eq!(stage.writes(), ["UpdateSlot Scene/Table {name}"]);
    assert_eq!([0, 1, 2].map(|number| stage.slots_of(number)), kept);
}

#[test]
fn markers_of_a_later_version_are_refused_by_name() {
    let mut stage = stored_scene();
    let later = std::fs::read_to_string(VERSION_1).unwrap().replace(r#"\"resobridge\":1"#, r#"\"resobridge\":99"#);
    open(&stage, serde_json::from_str(&later).unwrap());
    assert!(matches!(stage.run(Bridge::sync), Err(Error::NewerMarkers(99))));
    assert_eq!(stage.world.take_log(), []);
}

/// Syncs [`stored_scene`] into a world that has the stored markers with this text replaced, which must be refused.
#[track_caller]
fn edit_is_refused(old: &str, new: &str) {
    let (mut stage, stored) = (stored_scene(), std::fs::read_to_string(VERSION_1).unwrap());
    assert!(stored.contains(old));
    open(&stage, serde_json::from_str(&stored.replacen(old, new, 1)).unwrap());
    assert!(matches!(stage.run(Bridge::sync), Err(Error::DamagedMarkers(_))), "{new:.200}");
    assert_eq!(stage.world.take_log(), []);
}

#[test]
fn markers_that_we_could_not_have_written_are_refused() {
    const NODE: [u8; 2] = [0, 0];
    const PART: [u8; 11] = [2, 0, 1, 1, 1, 1, 1, 1, 1, 1, 0];
    const SLOT: [u8; 1] = [0];
    const COMPONENT: [u8; 6] = [1, 0, 1, 1, 1, 1];
    // Postcard: the serial, a birth, the origin, the kind, a state and the members. No upload, and nothing shifted.
    let entry = |serial: &[u8], origin: &[u8], kind: &[u8], members: &[u8]| {
        [serial, &[1, 99], origin, kind, &[0], members, &[0, 0]].concat()
    };
    let below_root = [[7, 0, 3, 0].as_slice(), &[1, 7].repeat(6)].concat();
    let lists_in_lists = [[1, 0, 8].repeat(100_000), vec![0]].concat();
    let entries = [
        entry(&[99], &NODE, &SLOT, &[0]),
        entry(&[99], &NODE, &COMPONENT, &[0]),
        entry(&[0], &NODE, &SLOT, &below_root),
        entry(&[255, 255, 255, 255, 15], &NODE, &SLOT, &below_root),
        entry(&[99], &PART, &COMPONENT, &lists_in_lists),
    ];
    let stored = std::fs::read_to_string(VERSION_1).unwrap();
    let old_page = stored.split('"').find(|text| text.starts_with("resobridge:page:")).unwrap();
    for entry in entries {
        let encode = |start: &[u8]| URL_SAFE_NO_PAD.encode([start, &entry].concat());
        edit_is_refused(old_page, &format!("resobridge:page:{}", encode(&[1, 1, 1])));
        edit_is_refused(r#"\"open\""#, &format!(r#"\"open\":\"{}\",\"was\""#, encode(&[0, 1, 1, 99, 1])));
    }
    for counter in ["revision", "next_serial"] {
        edit_is_refused(r#"\"options\""#, &format!(r#"\"{counter}\":4294967295,\"options\""#));
    }
}
