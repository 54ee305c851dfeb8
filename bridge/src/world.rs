//! Reads and small writes, in the terms that the sync needs.

use std::collections::VecDeque;
use std::sync::Arc;

use resobridge_link::{Batch, Client, Component, Members, Operation, Outcome, ReplyBody, Slot};
use resobridge_scene::Transform;

use crate::error::{Error, Result};
use crate::turn::Turn;

/// An engine ID. It holds until the world is reloaded.
pub(crate) type Id = smol_str::SmolStr;

/// The world stands still while a batch runs.
pub(crate) const BATCH_OPERATIONS: usize = 4000;

/// How many slots one read of a scan takes.
const SCAN_SLOTS: usize = 250;

/// How many slots one read of a walk takes, with their components.
const WALK_SLOTS: usize = 256;

const ID_PREFIX: &str = "rb";

#[derive(Clone)]
pub(crate) struct World {
    pub client: Client,
    /// Set while a command runs that may change the scene.
    pub turn: Option<Arc<Turn>>,
}

impl World {
    /// Comes before every write.
    pub async fn take_turn(&self) -> Result<()> {
        if let Some(turn) = &self.turn { Box::pin(turn.take()).await } else { Ok(()) }
    }

    /// Has the first write wait for our turn, and then fail unless the ledger's head is still this.
    pub fn rely_on(&self, head: Option<&Component>) {
        self.turn.iter().for_each(|turn| turn.rely_on(head));
    }

    /// Runs operations in order, and returns an outcome for each.
    pub async fn run(&self, step: &str, operations: Vec<Operation>) -> Result<Vec<Outcome>> {
        if !operations.iter().all(|own| matches!(own, Operation::GetSlot { .. } | Operation::GetComponent { .. })) {
            self.take_turn().await?;
        }
        Ok(if operations.is_empty() { Vec::new() } else { self.client.batch(step, operations).await? })
    }

    /// Runs operations that must all succeed.
    pub async fn write(&self, step: &str, operations: Vec<Operation>) -> Result<Vec<ReplyBody>> {
        let outcomes = self.run(step, operations).await?;
        outcomes.into_iter().map(|outcome| outcome.map_err(|refusal| Error::refused(step, refusal))).collect()
    }

    /// Runs reads. `None` stands for an object that is gone.
    pub async fn read(&self, step: &str, operations: Vec<Operation>) -> Result<Vec<Option<ReplyBody>>> {
        self.run(step, operations).await?.into_iter().map(|outcome| if_present(step, outcome)).collect()
    }

    pub async fn slots(&self, ids: &[Id], depth: i32, with_members: bool) -> Result<Vec<Option<Slot>>> {
        let operations = ids.iter().map(|id| get_slot(id, depth, with_members)).collect();
        Ok(self.read("reading slots", operations).await?.into_iter().map(|body| body?.into_slot()).collect())
    }

    pub async fn slot(&self, id: &str, depth: i32, with_members: bool) -> Result<Option<Slot>> {
        Ok(self.slots(&[id.into()], depth, with_members).await?.pop().flatten())
    }

    pub async fn components(&self, ids: &[Id]) -> Result<Vec<Option<Component>>> {
        let bodies = self.read("reading components", ids.iter().map(|id| get_component(id)).collect()).await?;
        Ok(bodies.into_iter().map(|body| body?.into_component()).collect())
    }

    /// Reads subtrees of any size in bounded pieces, parents first. `visit` says whether to go on below a slot.
    pub async fn walk(&self, tops: Vec<Id>, mut visit: impl FnMut(Slot) -> bool) -> Result<()> {
        let mut unread = VecDeque::from(tops);
        while !unread.is_empty() {
            let ids: Vec<Id> = unread.drain(..unread.len().min(WALK_SLOTS)).collect();
            for slot in self.slots(&ids, 0, true).await?.into_iter().flatten() {
                let children: Vec<Id> = slot.children.iter().map(|child| child.id().into()).collect();
                if visit(slot) {
                    unread.extend(children);
                }
            }
        }
        Ok(())
    }

    /// Reads any number of slots in bounded pieces, each without what is below it. `visit` gets them in order, and
    /// `None` for one that is gone.
    pub async fn for_each_slot(
        &self,
        ids: &[Id],
        with_members: bool,
        mut visit: impl FnMut(Option<Slot>) -> Result<()>,
    ) -> Result<()> {
        const STEP: &str = "reading slots";
        let start = |ids: &[Id]| {
            let operations: Vec<Operation> = ids.iter().map(|id| get_slot(id, 0, with_members)).collect();
            self.client.send_batch(STEP, Batch::encode(&operations))
        };
        let mut pieces = ids.chunks(SCAN_SLOTS);
        let mut next = pieces.next().map(start);
        // The world works on the next piece while we look at this one.
        while let Some(piece) = std::mem::replace(&mut next, pieces.next().map(start)) {
            for outcome in piece.await? {
                visit(if_present(STEP, outcome)?.and_then(ReplyBody::into_slot))?;
            }
        }
        Ok(())
    }

    /// Reads the subtree of `root`, except that of `skipped`. Slots come without their children, in the tree's order.
    ///
    /// Nothing tells how much lies below a slot before it is read, so each is read alone, a level at a time.
    pub async fn scan(&self, root: &Id, skipped: &str, with_members: bool) -> Result<Vec<Slot>> {
        let slots = self.scan_keeping(root, skipped, with_members, Box::new).await?;
        Ok(slots.into_iter().map(|slot| *slot).collect())
    }

    /// Like [`Self::scan`], but holds only what `keep` makes of each slot.
    pub async fn scan_keeping<T>(
        &self,
        root: &Id,
        skipped: &str,
        with_members: bool,
        mut keep: impl FnMut(Slot) -> T,
    ) -> Result<Vec<T>> {
        let (mut read, mut level) = (Vec::new(), vec![Id::clone(root)]);
        while !level.is_empty() {
            let (first_of_next, mut next) = (read.len() + level.len(), Vec::new());
            let visit = |mut slot: Option<Slot>| {
                let start = first_of_next + next.len();
                let children = slot.iter_mut().flat_map(|slot| std::mem::take(&mut slot.children));
                next.extend(children.filter(|child| child.id() != skipped).map(|child| Id::from(child.id())));
                read.push((slot.map(&mut keep), start..first_of_next + next.len()));
                Ok(())
            };
            self.for_each_slot(&level, with_members, visit).await?;
            level = next;
        }
        let (mut found, mut pending) = (Vec::with_capacity(read.len()), vec![0]);
        while let Some(position) = pending.pop() {
            let (slot, children) = &mut read[position];
            found.extend(slot.take());
            pending.extend(children.clone().rev());
        }
        Ok(found)
    }
}

fn if_present(step: &str, outcome: Outcome) -> Result<Option<ReplyBody>> {
    match outcome {
        Ok(body) => Ok(Some(body)),
        Err(refusal) if refusal.is_not_found() => Ok(None),
        Err(refusal) => Err(Error::refused(step, refusal)),
    }
}

pub(crate) fn get_slot(id: &str, depth: i32, include_component_data: bool) -> Operation {
    Operation::GetSlot { slot_id: id.to_owned(), depth, include_component_data }
}

pub(crate) fn get_component(id: &str) -> Operation {
    Operation::GetComponent { component_id: id.to_owned() }
}

/// The members of the slot or component that a read returned.
pub(crate) fn into_members(body: ReplyBody) -> Option<Members> {
    match body {
        ReplyBody::SlotData { data, .. } => Some(data.into_members()),
        other => other.into_component().map(|component| component.members),
    }
}

pub(crate) fn update_component(id: &str, members: Members) -> Operation {
    Operation::UpdateComponent { data: Component::update(id, members) }
}

/// A named slot to be added.
pub(crate) fn new_slot(id: &str, parent: &str, name: &str, tag: Option<String>) -> Slot {
    let mut slot = Slot::new(id);
    slot.parent = Some(Some(parent.to_owned()).into());
    slot.name = Some(Some(name.to_owned()).into());
    slot.tag = tag.map(|tag| Some(tag).into());
    slot
}

/// Moves a slot. The pose goes along, since the engine does not promise to keep either the local or the world one.
pub(crate) fn move_slot(id: &str, parent: &str, pose: Transform) -> Operation {
    let mut data = Slot::new(id);
    data.parent = Some(Some(parent.to_owned()).into());
    (data.position, data.rotation, data.scale) =
        (Some(pose.position.into()), Some(pose.rotation.into()), Some(pose.scale.into()));
    Operation::UpdateSlot { data }
}

/// A random start for IDs, which must never be used twice in a world.
pub(crate) fn random_prefix() -> String {
    ID_PREFIX.chars().chain(std::iter::repeat_with(fastrand::alphanumeric).take(8)).collect()
}

/// Whether an object still has the ID that we gave it, so that the world has not been reloaded since.
pub(crate) fn is_from_this_load(id: &str) -> bool {
    id.starts_with(ID_PREFIX)
}

/// The fields of a slot that was read, without their wrappers.
pub(crate) trait SlotExt {
    fn id(&self) -> &str;
    fn name(&self) -> &str;
    fn tag(&self) -> &str;
    fn parent_id(&self) -> Option<&str>;
    fn pose(&self) -> Transform;
}

impl SlotExt for Slot {
    fn id(&self) -> &str {
        self.id.as_deref().unwrap_or_default()
    }

    fn name(&self) -> &str {
        self.name.as_ref().and_then(|name| name.value.as_deref()).unwrap_or_default()
    }

    fn tag(&self) -> &str {
        self.tag.as_ref().and_then(|tag| tag.value.as_deref()).unwrap_or_default()
    }

    fn parent_id(&self) -> Option<&str> {
        self.parent.as_ref()?.value.as_deref()
    }

    fn pose(&self) -> Transform {
        let rest = Transform::IDENTITY;
        Transform::new(
            self.position.as_ref().map_or(rest.position, |field| field.value),
            self.rotation.as_ref().map_or(rest.rotation, |field| field.value),
            self.scale.as_ref().map_or(rest.scale, |field| field.value),
        )
    }
}
