//! Drops the entries of parked objects that are gone: freed by the engine, not saved, or cleaned away.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ledger::digest::{Digest, Serial};
use crate::ledger::{Entry, Ledger, Record, RecordIndex, State, Write};
use crate::plan::prepare::note;
use crate::plan::{Progressed, Writer, merges};

/// What becomes of the knowledge that a user had deleted something that has left the source.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Deletions {
    Keep,
    Forget,
}

pub(super) async fn vanished(writer: &mut Writer<'_>, deletions: Deletions) -> Progressed<()> {
    let gone = gone(writer.ledger, deletions);
    merges::detect(writer.world, writer.ledger).await?;
    let serials = gone.iter().filter_map(|&index| Some(writer.ledger.get(index)?.entry.serial)).collect();
    merges::release_followers(writer, &serials).await?;
    let drops = gone.iter().map(|&record| Write::Change { record, entry: None, operations: Vec::new(), object: None });
    let writes = unlinking_writes(writer.ledger, &gone).into_iter().chain(drops).collect();
    writer.commit(writes).await
}

fn gone(ledger: &Ledger, deletions: Deletions) -> Vec<RecordIndex> {
    let left = || ledger.awake().filter(|(_, record)| record.entry.state.has_left());
    let by_serial: FxHashMap<Serial, &Record> = left().map(|(_, record)| (record.entry.serial, record)).collect();
    let above = |record: &Record| by_serial.get(&record.entry.container().unwrap_or(record.entry.owner())).copied();
    // A parked object is recognised by what it was in, so that keeps its entry, with those of its parts.
    let mut needed = FxHashSet::default();
    for (_, record) in left().filter(|(_, record)| record.id.is_some()) {
        let mut next = Some(record);
        while let Some(record) = next.filter(|record| needed.insert(record.entry.serial)) {
            next = above(record);
        }
    }
    let is_needed = |record: &Record| needed.contains(&record.entry.serial) || needed.contains(&record.entry.owner());
    let is_gone = |record: &Record| match record.entry.state {
        _ if is_needed(record) => false,
        // A call is not made again for as long as the slot that it was made on is there.
        _ if record.entry.is_effect() => by_serial.contains_key(&record.entry.owner()),
        State::Buried if deletions == Deletions::Keep => {
            let mut chain = std::iter::successors(Some(record), |record| above(record)).take(by_serial.len());
            chain.find(|record| record.entry.state != State::Buried).is_some_and(|holder| !is_needed(holder))
        }
        _ => true,
    };
    left().filter(|(_, record)| is_gone(record)).map(|(index, _)| index).collect()
}

/// Has the references that parked components hold to `dropped` wait for a new target.
pub(super) fn unlinking_writes(ledger: &Ledger, dropped: &[RecordIndex]) -> Vec<Write> {
    let serials: FxHashSet<Serial> =
        dropped.iter().filter_map(|&index| Some(ledger.get(index)?.entry.serial)).collect();
    let is_dangling = |digest: &Digest| digest.target().is_some_and(|target| serials.contains(&target));
    let refers = |entry: &Entry| {
        entry.state.has_left()
            && entry.is_component()
            && !serials.contains(&entry.serial)
            && entry.any_digest(is_dangling)
    };
    let unlink = |(index, record): (RecordIndex, &Record)| note(index, record.entry.unlinked_from(&serials));
    ledger.awake().filter(|(_, record)| refers(&record.entry)).map(unlink).collect()
}
