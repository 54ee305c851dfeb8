//! A world as sorted lines, one for each value, so that worlds can be compared however they came about.

use std::collections::HashMap;

use resobridge::link::{Content, Field, Member, Operation, Value};
use resobridge::sandbox::{Sandbox, SlotView};

pub fn is_parked(slot: SlotView<'_>) -> bool {
    slot.ancestors().any(|above| above.name() == "resobridge attic")
}

/// Markers, the attic and sort keys are left out. A reference shows its target's path, and a URL its asset.
pub fn of(sandbox: &Sandbox) -> Vec<String> {
    let slots: Vec<(String, String)> = sandbox.read(|world| {
        world
            .root()
            .walk()
            .filter(|slot| !slot.is_marker() && !is_parked(*slot))
            .map(|slot| (slot.id(), slot.path()))
            .collect()
    });
    let (mut paths, mut leaves) = (HashMap::new(), Vec::new());
    for (slot_id, path) in slots {
        paths.insert(slot_id.clone(), path.clone());
        let read = Operation::GetSlot { slot_id, depth: 0, include_component_data: true };
        let slot = sandbox.apply(&read).unwrap().into_slot().unwrap();
        let own = slot.members().into_iter().filter(|(name, _)| name != "orderOffset");
        let mut pending: Vec<(String, Member)> = own.map(|(name, member)| (format!("{path}.{name}"), member)).collect();
        for component in &slot.components {
            let path = format!("{path}:{}", component.component_type.as_ref().unwrap());
            pending.extend(component.members.iter().map(|(name, member)| (format!("{path}.{name}"), member.clone())));
            paths.insert(component.id.clone().unwrap(), path);
        }
        while let Some((path, member)) = pending.pop() {
            paths.extend(member.id.map(|id| (id, path.clone())));
            match member.content {
                Content::List(elements) => {
                    pending.extend(
                        elements.into_iter().enumerate().map(|(index, element)| (format!("{path}[{index}]"), element)),
                    );
                }
                Content::SyncObject(parts) | Content::Dictionary { elements: parts, .. } => {
                    pending.extend(parts.into_iter().map(|(name, part)| (format!("{path}.{name}"), part)));
                }
                leaf => leaves.push((path, leaf)),
            }
        }
    }
    let show = |content: &Content| match content {
        Content::Reference(target) => {
            format!("{:?}", target.as_ref().map(|id| paths.get(id).map_or("in the attic", String::as_str)))
        }
        Content::Field(Field::Value(Value::Uri(Some(url)))) => {
            sandbox.read(|world| world.asset(url).map_or_else(|| url.clone(), ToString::to_string))
        }
        other => format!("{other:?}"),
    };
    let mut lines: Vec<String> = leaves.iter().map(|(path, content)| format!("{path} = {}", show(content))).collect();
    lines.sort();
    lines
}
