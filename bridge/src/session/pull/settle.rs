//! Decides on offers. One is taken up if it brings the ledger no further from the source, which is so if the pull that
//! made it went on to save its files. Even then, nothing becomes ours that the source does not describe.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::identity::Pairing;
use crate::ledger::digest::{ORDER, SLOT_MEMBERS, Serial};
use crate::ledger::{Entry, Kind, Ledger, Offer, Progress, RecordIndex};
use crate::snapshot::{Index, Snapshot};
use crate::world::Id;

/// An object to add or remove outweighs any difference between two slots.
const WHOLE_OBJECT: usize = SLOT_MEMBERS.len();

/// Changes only the mirror.
pub(in crate::session) fn settle_offers(snapshot: &Snapshot, ledger: &mut Ledger) {
    for offer in ledger.take_offers() {
        let known = ledger.record_limit();
        let without = distance(&Pairing::new(snapshot, ledger), ledger, known);
        let taken = ledger.supposing(&offer, |ledger, offered| {
            let pairing = Pairing::new(snapshot, ledger);
            let trial = Trial { snapshot, pairing: &pairing, ledger, offer: &offer, known };
            (distance(&pairing, ledger, known) <= without).then(|| trial.entries(offered))
        });
        if let Some(entries) = taken {
            ledger.claim(entries, &offer.forgotten);
        }
    }
}

/// How much a sync would change. Records from `known` on are only offered, so none of them would be removed.
fn distance(pairing: &Pairing, ledger: &Ledger, known: RecordIndex) -> usize {
    let in_scene = |record| ledger.get(record).map(|record| &record.entry).filter(|entry| !entry.state.has_left());
    let of_declared =
        |(wanted, record): (&Option<Entry>, &Option<RecordIndex>)| match (wanted, record.and_then(in_scene)) {
            (Some(_), None) => WHOLE_OBJECT,
            (Some(wanted), Some(recorded)) if wanted.kind == Kind::Slot => {
                wanted.members.iter().zip(&recorded.members).take(ORDER).filter(|(new, old)| new != old).count()
            }
            _ => 0,
        };
    let removals = pairing.unwanted(ledger).into_iter().filter(|&record| record < known).filter_map(in_scene).count();
    pairing.wanted.iter().zip(&pairing.record_of).map(of_declared).sum::<usize>() + removals * WHOLE_OBJECT
}

/// The source, paired with the ledger as an offer would leave it.
struct Trial<'a> {
    snapshot: &'a Snapshot,
    pairing: &'a Pairing,
    ledger: &'a Ledger,
    offer: &'a Offer,
    known: RecordIndex,
}

impl Trial<'_> {
    /// A duplicate's contents count as sent just as the source has them. So each way in which they differ is an edit
    /// in the world, which a sync keeps and a pull saves.
    fn entries(&self, offered: &[RecordIndex]) -> Vec<(Entry, Option<Id>)> {
        let pairing = self.pairing;
        let paired: FxHashMap<RecordIndex, Index> =
            pairing.record_of.iter().enumerate().filter_map(|(index, record)| Some(((*record)?, index))).collect();
        let inside = self.inside_duplicates();
        let unpaired = (0..pairing.wanted.len()).filter(|&index| pairing.record_of[index].is_none());
        let (lacking, unsent): (Vec<Index>, Vec<Index>) = unpaired.partition(|index| inside.contains(index));
        let unsent: FxHashSet<Serial> =
            unsent.into_iter().filter_map(|index| Some(pairing.wanted[index].as_ref()?.serial)).collect();
        let as_sent = |index: Index| Some(pairing.wanted[index].as_ref()?.unlinked_from(&unsent));

        let mut entries = Vec::new();
        for (position, record) in offered.iter().filter_map(|position| Some((position, self.ledger.get(*position)?))) {
            let (mut entry, index) = (record.entry.clone(), paired.get(position).copied());
            if *position >= self.known && index.is_none() && !pairing.held.contains(position) {
                continue;
            }
            let sent = index.filter(|index| inside.contains(index)).and_then(as_sent);
            if let Some(mut sent) = sent.filter(|sent| sent.kind == entry.kind) {
                if sent.kind == Kind::Slot {
                    sent.members[ORDER] = entry.members[ORDER].clone();
                }
                (entry.origin, entry.members) = (sent.origin, sent.members);
            }
            entries.push((entry, record.id.clone()));
        }
        // What a duplicate lacks was deleted from it, and what was set up in the original is set up in it too.
        let mut births = self.offer.next_birth;
        for lacking in lacking.into_iter().filter_map(as_sent) {
            let kind = if lacking.is_effect() { Kind::Effect(Progress::Done) } else { lacking.kind };
            entries.push((Entry { birth: births.take_next(), kind, ..lacking }, None));
        }
        entries
    }

    /// The declared objects on and below the nodes that duplicates have become, without those nodes.
    fn inside_duplicates(&self) -> FxHashSet<Index> {
        let is_top = |index: Index| {
            let record = self.pairing.record_of[index].and_then(|record| self.ledger.get(record));
            record.is_some_and(|record| self.offer.duplicates.contains(&record.entry.serial))
        };
        let mut inside = FxHashSet::default();
        for index in 0..self.snapshot.objects.len() {
            let holder = self.snapshot.container(index).unwrap_or(self.snapshot.owner(index));
            if holder != index && (inside.contains(&holder) || is_top(holder)) {
                inside.insert(index);
            }
        }
        inside
    }
}
