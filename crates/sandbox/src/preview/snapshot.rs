//! The world as the page reads it; `web/world.js` has the types. Markers and members that nobody set are left out.

use resobridge_link::Field;
use serde_json::{Map, Value, json};

use crate::engine::Engine;
use crate::world::is_marker_tag;
use crate::{ComponentView, MemberView, SlotView, Target};

pub(super) fn of(engine: &Engine) -> Value {
    let (mut slots, mut pending) = (Vec::new(), vec![engine.world.root()]);
    while let Some(next) = pending.pop() {
        slots.push(slot(next));
        pending.extend(next.children().into_iter().rev().filter(|child| !child.tag().is_some_and(is_marker_tag)));
    }
    let mut snapshot = json!({ "revision": engine.changes, "status": engine.status, "violations": engine.violations });
    snapshot["slots"] = slots.into();
    snapshot
}

fn slot(slot: SlotView<'_>) -> Value {
    let own = slot.members().into_iter().filter(|(name, _)| *name != "parent");
    let mut described = json!({ "id": slot.serial(), "parent": slot.parent().map(SlotView::serial) });
    described["members"] = members(own).into();
    described["components"] = slot.components().into_iter().map(component).collect();
    described
}

fn component(component: ComponentView<'_>) -> Value {
    let mut described = json!({ "id": component.serial(), "type": component.type_name() });
    described["members"] = members(component.members()).into();
    described
}

fn members<'w>(all: impl IntoIterator<Item = (&'w str, MemberView<'w>)>) -> Map<String, Value> {
    let set = all.into_iter().filter(|(_, view)| is_set(*view));
    set.map(|(name, view)| (name.to_owned(), member(view))).collect()
}

fn is_set(view: MemberView<'_>) -> bool {
    let holds_something = || !view.elements().is_empty() || view.members().into_iter().any(|(_, inner)| is_set(inner));
    view.serial().is_some() && (view.is_written() || view.driver().is_some() || holds_something())
}

pub(super) fn member(view: MemberView<'_>) -> Value {
    let (elements, inner) = (view.elements(), view.members());
    let (key, content) = match view.field() {
        Some(field) => ("value", value(view, field)),
        None if !elements.is_empty() => ("elements", elements.into_iter().map(member).collect()),
        None if !inner.is_empty() => ("members", members(inner).into()),
        None => ("target", view.target().and_then(Target::serial).into()),
    };
    let mut described = json!({ "id": view.serial() });
    described[key] = content;
    if view.driver().is_some() {
        described["isDriven"] = true.into();
    }
    described
}

fn value(view: MemberView<'_>, field: &Field) -> Value {
    match field {
        Field::Array(_, values) | Field::Harmonics(values) => json!(values),
        Field::Playback(_) => field.to_string().into(),
        _ => view.text().map_or_else(|| json!(view.value()), Value::from),
    }
}
