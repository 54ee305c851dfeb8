//! The world as the page reads it; `web/world.js` has the types. Markers and members that nobody set are left out.

use resobridge_link::Field;
use serde_json::{Map, Value, json};

use super::Notices;
use crate::engine::Engine;
use crate::{ComponentView, MemberView, SlotView, Target};

/// What a page has already.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub revision: u64,
    ticks: u64,
}

impl Cursor {
    /// Nothing if another sandbox gave it out.
    pub fn of([run, revision, ticks]: [f64; 3], notices: &Notices) -> Option<Self> {
        (run == f64::from(notices.run)).then_some(Self { revision: revision as u64, ticks: ticks as u64 })
    }
}

/// What has changed since the cursor, or else everything.
pub(super) fn of(engine: &Engine, since: Option<Cursor>) -> Value {
    let (news, notices) = (engine.world.news_since(since.map(|since| since.ticks)), &engine.notices);
    let cursor = format!("{},{},{}", notices.run, engine.changes, engine.world.ticks());
    let mut snapshot = json!({ "run": notices.run, "revision": engine.changes, "cursor": cursor, "gone": news.gone });
    if since.is_none_or(|since| notices.revision > since.revision) {
        let objections = Vec::from_iter(&engine.refusals.standing);
        snapshot["notices"] = json!({ "status": notices.status, "root": notices.root, "objections": objections });
    }
    snapshot["slots"] = news.changed.into_iter().map(slot).collect();
    snapshot
}

fn slot(slot: SlotView<'_>) -> Value {
    let own = slot.members().into_iter().filter(|(name, view)| *name != "parent" && view.serial().is_some());
    let mut described =
        json!({ "id": slot.serial(), "parent": slot.parent().map(SlotView::serial), "arrival": slot.arrival() });
    described["members"] = own.map(|(name, view)| (name, member(view))).collect();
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

pub(super) fn is_set(view: MemberView<'_>) -> bool {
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
