//! Acting as someone in the world.

use resobridge_link::{Operation, ReplyBody};

use crate::{Error, Sandbox, SlotView, World};

/// What a user does. None of it is logged, counted, kept as a violation or touched by faults.
impl Sandbox {
    /// Applies an operation, by the same rules as for a client.
    pub fn apply(&self, operation: &Operation) -> Result<ReplyBody, Error> {
        self.shared.update(|engine| engine.apply(operation))
    }

    /// The ID of the slot that [`World::find`] gives.
    pub fn slot_id(&self, path: &str) -> Option<String> {
        self.read(|world| world.find(path).map(SlotView::id))
    }

    /// The ID of that slot's first component of this [type](crate::ComponentView::is).
    pub fn component_id(&self, path: &str, type_name: &str) -> Option<String> {
        self.read(|world| Some(world.find(path)?.component(type_name)?.id()))
    }

    /// The ID of a member of a slot, component or sync object.
    #[doc(hidden)]
    pub fn member_id(&self, owner_id: &str, name: &str) -> Result<String, Error> {
        self.shared.lock().world.member_id(owner_id, name)
    }

    /// Takes an element out of its list or dictionary, as the inspector can and the link cannot.
    #[doc(hidden)]
    pub fn remove_element(&self, element_id: &str) -> Result<(), Error> {
        self.edit(|world| world.remove_element(element_id))
    }

    /// Copies a slot with all below it, tags too, as its parent's newest child, and returns the copy's ID.
    ///
    /// References within the original point within the copy. Those to the outside stay, except drives, which clear.
    #[doc(hidden)]
    pub fn duplicate(&self, slot_id: &str) -> Result<String, Error> {
        self.edit(|world| world.duplicate(slot_id))
    }

    /// Saves a slot to the inventory and spawns it under the root of `destination`, and returns its ID there.
    ///
    /// Its providers' assets travel with it under new URLs. What is not persistent is lost, and references to the
    /// outside clear.
    #[doc(hidden)]
    pub fn transfer(&self, slot_id: &str, destination: &Self) -> Result<String, Error> {
        let subtree = self.read(|world| world.extract(slot_id))?;
        Ok(destination.edit(|world| world.spawn(subtree)))
    }

    /// Does to assets what the engine does on saving: merges equal ones, and frees unused ones below `Assets`.
    /// References in markers are pointed at the survivors too, since the engine may do so with every reference.
    #[doc(hidden)]
    pub fn tidy_assets(&self) {
        self.tidy_assets_where(|_| true);
    }

    /// Likewise, if the engine only repoints the references on slots that `repoints` picks. The others become null.
    #[doc(hidden)]
    pub fn tidy_assets_where(&self, repoints: fn(SlotView<'_>) -> bool) {
        self.edit(|world| {
            world.merge_equal_assets(repoints);
            world.free_unused_assets();
        });
    }

    pub(crate) fn edit<T>(&self, edit: impl FnOnce(&mut World) -> T) -> T {
        self.shared.update(|engine| {
            engine.changes += 1;
            edit(&mut engine.world)
        })
    }
}
