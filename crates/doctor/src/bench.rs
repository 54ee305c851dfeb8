//! What a probe works with: a connection, a slot of its own, and IDs.

use resobridge_link::{Client, Members, Operation, Outcome, ReplyBody, Slot};

use crate::finding::{Doubt, Result, ensure};
use crate::requests::{Named, add_slot, differing, get, get_slot, members};
use crate::workspace::Workspace;

pub(crate) const STEP: &str = "examining the world";

pub(crate) struct Bench<'a> {
    pub workspace: &'a Workspace,
    pub client: Client,
    /// Where the probe adds things.
    pub slot: String,
}

impl Bench<'_> {
    pub fn ids<const N: usize>(&self) -> [String; N] {
        std::array::from_fn(|_| self.workspace.next_id())
    }

    /// A child of the probe's slot, to be added.
    pub fn child(&self, id: &str) -> Slot {
        self.workspace.new_slot(id, &self.slot, "probe")
    }

    pub fn add_child(&self, id: &str) -> Operation {
        add_slot(self.child(id))
    }

    pub fn add_below(&self, parent: &str, id: &str) -> Operation {
        add_slot(self.workspace.new_slot(id, parent, "probe"))
    }

    /// The same bench on a new connection.
    pub async fn elsewhere(&self) -> Result<Self> {
        Ok(Self { client: self.workspace.connect().await?, slot: self.slot.clone(), workspace: self.workspace })
    }

    pub async fn attempt(&self, operations: impl Into<Vec<Operation>>) -> Result<Vec<Outcome>> {
        Ok(self.client.batch(STEP, operations.into()).await?)
    }

    /// Runs a batch in which everything must succeed.
    pub async fn write(&self, operations: impl Into<Vec<Operation>>) -> Result<Vec<ReplyBody>> {
        self.attempt(operations).await?.into_iter().map(|outcome| Ok(outcome?)).collect()
    }

    pub async fn read(&self, component: &str) -> Result<Members> {
        let found = self.write([get(component)]).await?.pop().and_then(ReplyBody::into_component);
        Ok(found.ok_or_else(empty_reply)?.members)
    }

    pub async fn read_slot(&self, id: &str, depth: i32) -> Result<Slot> {
        self.write([get_slot(id, depth)]).await?.pop().and_then(ReplyBody::into_slot).ok_or_else(empty_reply)
    }

    /// Gives a miss that says `otherwise` unless the component holds these members.
    pub async fn expect(&self, component: &str, held: impl IntoIterator<Item = Named>, otherwise: &str) -> Result<()> {
        let wrong = differing(&members(held), &self.read(component).await?);
        ensure!(wrong.is_empty(), "{otherwise} ({})", wrong.join(", "));
        Ok(())
    }
}

fn empty_reply() -> Doubt {
    Doubt::Miss("a read gave nothing".into())
}
