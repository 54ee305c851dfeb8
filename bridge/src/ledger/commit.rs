//! Sends writes so that the ledger can always tell afterwards what happened.
//!
//! A batch is delivered whole or not at all, but its operations can fail one by one. So each batch carries the head
//! with its intent, its operations, and the pages that claim what it adds. Changed entries reach their pages only after
//! the replies. Adds count as acknowledged once a later head has been written.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::Peekable;
use std::ops::Range;

use resobridge_link::{Batch, Operation, Outcome};
use rustc_hash::FxHashSet;
use tokio::task::JoinHandle;

use super::format::{self, Adds, Intent, object_id};
use super::{Birth, Entry, Ledger, RecordIndex};
use crate::error::Result;
use crate::snapshot::Index;
use crate::world::{self, BATCH_OPERATIONS, World};

const STEP: &str = "sending changes";

/// An intent up to this long is left in the head, which saves small edits an operation.
const LINGERING_INTENT_BYTES: usize = 2000;

/// Leaves room in a batch for its markers.
const STEP_OPERATIONS: usize = BATCH_OPERATIONS / 2;

/// One object's part in a commit.
#[expect(clippy::large_enum_variant, reason = "steps are made as they are sent, and adds are the common kind")]
pub(crate) enum Write {
    /// `entry.birth.number` is the end of its ID, and these numbers rise. An effect has no operation.
    Add { object: Option<Index>, entry: Entry, operation: Option<Operation> },
    /// Changes a record, or drops it if `entry` is `None`, once `operations` are acknowledged.
    Change { record: RecordIndex, entry: Option<Entry>, operations: Vec<Operation>, object: Option<Index> },
    /// Operations that can be repeated safely, and that no entry depends on.
    Plain(Vec<Operation>),
    /// One that must be in the same batch as the one before it.
    WithPrevious(Box<Write>),
}

/// A batch in which the world refused something. The mirror is ahead of the world now, and has to be loaded again.
#[derive(Debug, Default)]
pub(crate) struct Failure {
    pub(super) revision: u32,
    pub(super) intent: Intent,
    /// The objects whose operations were refused.
    pub(super) births: FxHashSet<Birth>,
    /// The declared objects that the engine objected to, other than for the lack of something else.
    pub objections: Vec<(Index, String)>,
    /// The first refusal.
    pub cause: String,
}

#[derive(Default)]
pub(crate) struct Committed {
    added: Vec<[u32; 2]>,
}

impl Committed {
    /// The added objects, each with its record.
    pub fn added(&self) -> impl ExactSizeIterator<Item = (Index, RecordIndex)> {
        self.added.iter().map(|&[object, record]| (object as Index, record as RecordIndex))
    }
}

#[derive(Default)]
struct Message {
    operations: Vec<Operation>,
    /// Which operations belong to which object.
    spans: Vec<(Range<usize>, Birth, Option<Index>)>,
    revision: u32,
    intent: Intent,
}

struct InFlight {
    reply: JoinHandle<std::result::Result<Vec<Outcome>, resobridge_link::Error>>,
    message: Message,
}

impl Ledger {
    /// Sends `steps` in order. Added objects have IDs that start with `prefix`.
    ///
    /// The engine may run messages out of order, so each waits for the reply to the one before. It is built meanwhile,
    /// which puts the mirror ahead of the world: after an error or a failure, load the ledger again.
    pub async fn commit(
        &mut self,
        world: &World,
        prefix: &str,
        steps: impl Iterator<Item = Write>,
    ) -> Result<std::result::Result<Committed, Box<Failure>>> {
        self.check_no_new_deletion()?;
        let (mut steps, mut committed, mut in_flight) = (steps.peekable(), Committed::default(), None);
        committed.added.reserve(steps.size_hint().1.unwrap_or_default());
        while steps.peek().is_some() {
            let (writes, changes) = self.build(prefix, &mut steps, &mut committed.added);
            let receipt = self.receipt(&writes, changes, steps.peek().is_none());
            for message in [writes, receipt].into_iter().filter(|message| !message.operations.is_empty()) {
                let batch = Batch::encode(&message.operations);
                // It is freed only once the next is on its way.
                let mut previous = in_flight.take();
                if let Some(failure) = settle(world, previous.as_mut()).await? {
                    return Ok(Err(failure));
                }
                world.take_turn().await?;
                let reply = tokio::spawn(world.client.send_batch(STEP, batch));
                in_flight = Some(InFlight { reply, message });
                tokio::task::yield_now().await;
            }
        }
        Ok(settle(world, in_flight.as_mut()).await?.map_or(Ok(committed), Err))
    }

    /// Writes the head alone, for options that changed nothing else.
    pub async fn write_head(&mut self, world: &World) -> Result<()> {
        (self.head.revision, self.head.open) = (self.head.revision + 1, None);
        world.write(STEP, vec![self.head_operation()]).await.map(drop)
    }

    pub(super) fn head_operation(&self) -> Operation {
        world::update_component(&self.head_id, self.head.members())
    }

    fn build(
        &mut self,
        prefix: &str,
        steps: &mut Peekable<impl Iterator<Item = Write>>,
        added: &mut Vec<[u32; 2]>,
    ) -> (Message, Vec<(RecordIndex, Option<Entry>)>) {
        self.head.revision += 1;
        let mut message = Message { revision: self.head.revision, ..Message::default() };
        message.operations.push(self.head_operation());
        let (mut claims, mut changes) = (BTreeSet::new(), Vec::new());
        let mut held = None;
        loop {
            let start = message.operations.len();
            let has_room = start.max(changes.len()) < STEP_OPERATIONS;
            let next = held.take().or_else(|| steps.next_if(|step| has_room || matches!(step, Write::WithPrevious(_))));
            let (birth, object) = match next {
                None => break,
                Some(Write::WithPrevious(write)) => {
                    held = Some(*write);
                    continue;
                }
                Some(Write::Plain(operations)) => {
                    message.operations.extend(operations);
                    continue;
                }
                Some(Write::Add { object, mut entry, operation }) => {
                    entry.birth.revision = self.head.revision;
                    let birth = entry.birth;
                    let first = || Adds { prefix: prefix.to_owned(), numbers: birth.number..0 };
                    message.intent.adds.get_or_insert_with(first).numbers.end = birth.number + 1;
                    let (record, page) =
                        self.insert(entry, operation.is_some().then(|| object_id(prefix, birth.number)));
                    message.operations.extend(operation);
                    claims.insert(page);
                    added.extend(object.map(|object| [object as u32, record as u32]));
                    (birth, object)
                }
                Some(Write::Change { record, mut entry, operations, object }) => {
                    let birth = self.get(record).map(|record| record.entry.birth).unwrap_or_default();
                    entry.iter_mut().for_each(|entry| entry.birth = birth);
                    message.operations.extend(operations);
                    message.intent.changes.push((birth, entry.clone()));
                    changes.push((record, entry));
                    (birth, object)
                }
            };
            message.spans.push((start..message.operations.len(), birth, object));
        }
        claims.into_iter().for_each(|page| self.write_page(page, true, &mut message.operations));
        self.head.open = Some(format::encode(&message.intent));
        message.operations[0] = self.head_operation();
        (message, changes)
    }

    /// The message that vouches for `writes`, to be sent only if all of them succeed.
    fn receipt(&mut self, writes: &Message, changes: Vec<(RecordIndex, Option<Entry>)>, is_last: bool) -> Message {
        let mut pages = BTreeMap::<usize, bool>::new();
        for (record, entry) in changes {
            let (page, is_new) = self.apply(record, entry);
            *pages.entry(page).or_default() |= is_new;
        }
        let mut operations = Vec::new();
        for (page, with_references) in pages {
            self.pages[page].revision = writes.revision;
            self.write_page(page, with_references, &mut operations);
        }
        let is_long = self.head.open.as_ref().is_some_and(|intent| intent.len() > LINGERING_INTENT_BYTES);
        if is_last && (writes.intent.adds.is_some() || is_long) {
            self.head.open = None;
            operations.push(self.head_operation());
        }
        Message { operations, spans: Vec::new(), revision: writes.revision, intent: writes.intent.clone() }
    }
}

async fn settle(world: &World, in_flight: Option<&mut InFlight>) -> Result<Option<Box<Failure>>> {
    let Some(InFlight { reply, message }) = in_flight else { return Ok(None) };
    let mut outcomes = reply.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))?;
    if outcomes.iter().all(std::result::Result::is_ok) {
        return Ok(None);
    }
    // Repointing several references is one step that nothing can resume, so it gets its second chance here.
    for (span, ..) in message.spans.iter().filter(|(span, ..)| span.len() > 1) {
        if outcomes[span.clone()].iter().any(std::result::Result::is_err) {
            let again = world.run(STEP, message.operations[span.clone()].to_vec()).await?;
            outcomes.splice(span.clone(), again);
        }
    }
    let refusal_at = |position: usize| {
        let is_removal =
            matches!(message.operations[position], Operation::RemoveSlot { .. } | Operation::RemoveComponent { .. });
        outcomes[position].as_ref().err().filter(|refusal| !(is_removal && refusal.is_not_found()))
    };
    let Some(first) = (0..outcomes.len()).find_map(refusal_at) else { return Ok(None) };
    let mut failure = Failure { revision: message.revision, cause: first.to_string(), ..Failure::default() };
    for (span, birth, object) in &message.spans {
        if let Some(refusal) = span.clone().find_map(refusal_at) {
            failure.births.insert(*birth);
            failure
                .objections
                .extend(object.filter(|_| !refusal.is_not_found()).map(|object| (object, refusal.to_string())));
        }
    }
    failure.intent = std::mem::take(&mut message.intent);
    Ok(Some(Box::new(failure)))
}
