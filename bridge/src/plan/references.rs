//! Finds who refers to something. The engine cannot be asked, so this reads every component within reach.

use resobridge_link::{Component, Members, Slot};

use crate::error::Result;
use crate::ledger::is_bookkeeping;
use crate::members::{for_each_reference, walk};
use crate::world::{SlotExt, World};

/// The components below the slot `top` that refer to an ID for which `is_target` holds. Our markers do not count.
pub(super) async fn referrers(world: &World, top: &str, is_target: impl Fn(&str) -> bool) -> Result<Vec<Component>> {
    components_where(world, top, |component| targets(&component.members).into_iter().any(&is_target)).await
}

/// The components below the slot `top` that are sought, except for our markers.
pub(super) async fn components_where(
    world: &World,
    top: &str,
    is_sought: impl Fn(&Component) -> bool,
) -> Result<Vec<Component>> {
    let mut found = Vec::new();
    let visit = |slot: Slot| {
        let is_searched = !is_bookkeeping(slot.tag());
        found.extend(slot.components.into_iter().filter(|component| is_searched && is_sought(component)));
        is_searched
    };
    world.walk(vec![top.into()], visit).await?;
    Ok(found)
}

/// The IDs that these members refer to.
pub(super) fn targets(members: &Members) -> Vec<&str> {
    let mut targets = Vec::new();
    members.values().for_each(|member| for_each_reference(member, |target| targets.push(target)));
    targets
}

/// The IDs by which an object can be referred to: its own, and its members'.
pub(crate) fn ids_of(id: Option<&str>, members: &Members) -> Vec<String> {
    let mut ids = Vec::from_iter(id.map(str::to_owned));
    members.values().for_each(|member| walk(member, &mut |part| ids.extend(part.id.clone())));
    ids
}
