//! Markers that a release left in a world must open whole in every later one.

use resobridge::link::{Content, Member, Operation, Slot};
use resobridge::{Bridge, Error};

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
            component.members.retain(|name, member| name != "URL" && member.content != Content::Empty);
            let mut data = component.clone();
            data.members.values_mut().for_each(|member| visit(member, unlinked));
            component.members.values_mut().for_each(|member| visit(member, |member| member.id = None));
            stage.world.apply(&Operation::AddComponent { container_slot_id: slot.id.clone().unwrap(), data }).unwrap();
            updates.push(Operation::UpdateComponent { data: component });
        }
    }
    updates.iter().for_each(|update| _ = stage.world.apply(update).unwrap());
}

#[test]
fn markers_of_version_1_are_understood() {
    let mut stage = stored_scene();
    open(&stage, serde_json::from_str(&std::fs::read_to_string(VERSION_1).unwrap()).unwrap());
    stage.reload();
    let kept = [0, 1, 2].map(|number| stage.slots_of(number));
    // A later converter may set other members, but nothing may be added, removed or uploaded again.
    let counts = stage.sync().counts;
    assert_eq!((counts.slots_added, counts.components_added, counts.removed, counts.uploads), (0, 0, 0, 0));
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
