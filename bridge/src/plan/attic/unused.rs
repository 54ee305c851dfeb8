//! Finds the slots that nothing in the whole world needs.

use resobridge_link::{Component, ROOT_SLOT_ID, Slot};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Result;
use crate::plan::references::{components_where, ids_of, targets};
use crate::world::{SlotExt, World};

/// Why a slot is kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    None,
    /// Something inside it is kept.
    Holds,
    /// It is referred to, or lies in a slot that is.
    Used,
}

/// The need for each of `slots`, which were read with their members.
///
/// `is_leaving` knows the components that are going anyway. Any other keeps its slot, and what it refers to.
pub(super) async fn needs(world: &World, slots: &[Slot], is_leaving: impl Fn(&str) -> bool) -> Result<Vec<Need>> {
    if slots.is_empty() {
        return Ok(Vec::new());
    }
    let mut owners: FxHashMap<String, usize> = FxHashMap::default();
    for (position, slot) in slots.iter().enumerate() {
        let components = slot.components.iter().flat_map(|own| ids_of(own.id.as_deref(), &own.members));
        owners.extend(ids_of(Some(slot.id()), &slot.members()).into_iter().chain(components).map(|id| (id, position)));
    }
    let stays = |component: &Component| !is_leaving(component.id.as_deref().unwrap_or_default());
    let used_by = |user: &Component| -> Vec<(usize, Need)> {
        targets(&user.members).into_iter().filter_map(|target| Some((*owners.get(target)?, Need::Used))).collect()
    };
    let users = components_where(world, ROOT_SLOT_ID, |own| stays(own) && !used_by(own).is_empty()).await?;
    let mut pending: Vec<(usize, Need)> = users.iter().flat_map(used_by).collect();
    let candidates: FxHashSet<&str> = slots.iter().map(SlotExt::id).collect();
    let holds_others = |slot: &Slot| {
        slot.components.iter().any(stays) || slot.children.iter().any(|child| !candidates.contains(child.id()))
    };
    pending.extend(
        (0..slots.len()).filter(|&position| holds_others(&slots[position])).map(|position| (position, Need::Holds)),
    );
    let mut needs = vec![Need::None; slots.len()];
    while let Some((position, need)) = pending.pop() {
        if need > needs[position] {
            let slot = &slots[position];
            needs[position] = need;
            pending.extend(slot.components.iter().flat_map(used_by));
            pending.extend(slot.parent_id().and_then(|parent| Some((*owners.get(parent)?, Need::Holds))));
            let children = slot.children.iter().filter(|_| need == Need::Used);
            pending.extend(children.filter_map(|child| Some((*owners.get(child.id())?, Need::Used))));
        }
    }
    Ok(needs)
}
