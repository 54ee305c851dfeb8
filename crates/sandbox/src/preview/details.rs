//! All that the inspector shows of one slot, with the members that nobody set. `web/panels/inspector.js` has the types.

use serde_json::{Value, json};

use super::snapshot;
use crate::{Asset, ComponentView, MemberView, Target, World};

/// A longer list, such as a clip's points, is cut short.
const MAX_ELEMENTS: usize = 1000;

/// Null if the slot has gone.
pub(super) fn of(world: &World, serial: usize) -> Value {
    let Some(Target::Slot(slot)) = world.by_serial(serial) else { return Value::Null };
    let own = slot.members().into_iter().filter(|(name, _)| *name != "parent");
    json!({ "members": members(own), "components": slot.components().into_iter().map(component).collect::<Value>() })
}

fn component(view: ComponentView<'_>) -> Value {
    let mesh = view.target("Mesh").and_then(|mesh| mesh.component()?.asset()?.mesh());
    let shapes = mesh.map(|mesh| mesh.layout().blendshapes.iter().map(|shape| &shape.name).collect::<Vec<_>>());
    let mut described = json!({ "id": view.serial(), "type": view.type_name(), "shapes": shapes });
    described["asset"] = view.asset().map(summary).into();
    described["members"] = members(view.members());
    described
}

fn summary(asset: &Asset) -> String {
    match asset {
        Asset::Mesh(mesh) => mesh.to_string().split(", blendshape ").take(1).collect(),
        other => other.to_string(),
    }
}

fn members<'w>(all: impl IntoIterator<Item = (&'w str, MemberView<'w>)>) -> Value {
    all.into_iter().map(|(name, view)| member(Some(name), view)).collect()
}

fn member(name: Option<&str>, view: MemberView<'_>) -> Value {
    let (elements, inner) = (view.elements(), view.members());
    let mut described = if !elements.is_empty() {
        let shown: Value = elements.iter().take(MAX_ELEMENTS).map(|element| member(None, *element)).collect();
        json!({ "id": view.serial(), "elements": shown, "length": elements.len() })
    } else if !inner.is_empty() {
        json!({ "id": view.serial(), "members": members(inner) })
    } else {
        snapshot::member(view)
    };
    described["name"] = name.into();
    described["isSet"] = snapshot::is_set(view).into();
    if let Some(field) = view.field() {
        described["kind"] = field.kind().into();
        described["choices"] = view.choices().into();
        described["isOutput"] = view.is_output().into();
    }
    if let Some(asset) = view.target().and_then(|target| target.component()?.asset()) {
        described["asset"] = summary(asset).into();
    }
    described
}
