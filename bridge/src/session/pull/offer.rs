//! Turns what a pull is about to save into an offer.

use resobridge_link::Content;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::SceneOptions;
use crate::convert::{local_hash, scope_of};
use crate::error::Result;
use crate::ledger::digest::{Digest, Label, ORDER, SLOT_MEMBERS, Serial, hash_text};
use crate::ledger::{Birth, Entry, Kind, Ledger, Offer, Origin};
use crate::pull::{Claim, Duplicate, LiveObject};
use crate::session::{Request, Session};
use crate::source::Loaded;
use crate::world::Id;

type Serials = FxHashMap<Id, Serial>;

impl Session {
    /// Call [`Self::find_copy`] first, and save the source afterwards.
    pub async fn offer(
        &mut self,
        request: &Request,
        loaded: &Loaded,
        mut options: SceneOptions,
        claims: &[Claim],
    ) -> Result<()> {
        let mut ledger = self.ledger.take().ok_or_else(|| self.absence.error())?;
        ledger.repair(&self.world).await?;
        // This settles what earlier pulls have offered.
        self.convert(request, loaded.clone(), &mut options, &mut ledger).await?;
        ledger.repair(&self.world).await?;
        ledger.close_offers(&self.world).await?;

        let mut serials = ledger.serials_by_id();
        for id in claims.iter().flat_map(claimed_ids) {
            serials.entry(id.into()).or_insert_with(|| {
                ledger.head.next_serial += 1;
                ledger.head.next_serial - 1
            });
        }
        let ours = ledger.by_id();
        let known = |object: &LiveObject| Some(&ledger.get(*ours.get(object.id.as_str())?)?.entry);
        let mut offer = Offer { forgotten: deleted_records(&ledger, claims), ..Offer::default() };
        for claim in claims {
            let entries = match claim {
                Claim::Slot(slot) => vec![(slot_entry(slot, known(slot), &serials), &slot.id)],
                Claim::Component { object, converter, key } if known(object).is_none() => {
                    Vec::from_iter(component_entry(object, converter, key, &serials).map(|entry| (entry, &object.id)))
                }
                Claim::Duplicate(duplicate) if known(&duplicate.slot).is_none() => {
                    offer.duplicates.push(serials[duplicate.slot.id.as_str()]);
                    duplicate_entries(duplicate, &serials)
                }
                Claim::Component { .. } | Claim::Duplicate(_) | Claim::Deletion(_) => Vec::new(),
            };
            offer.ids.extend(entries.iter().map(|(_, id)| Some(Id::from(id.as_str()))));
            offer.entries.extend(entries.into_iter().map(|(entry, _)| entry));
        }
        ledger.offer(&self.world, offer).await
    }
}

fn claimed_ids(claim: &Claim) -> Vec<&str> {
    match claim {
        Claim::Slot(object) | Claim::Component { object, .. } => vec![&object.id],
        Claim::Duplicate(duplicate) => duplicate.counterparts.iter().map(|(_, id)| id.as_str()).collect(),
        Claim::Deletion(_) => Vec::new(),
    }
}

/// The records of deleted slots and of all that went with them, for which a look-alike must not be taken.
fn deleted_records(ledger: &Ledger, claims: &[Claim]) -> Vec<Birth> {
    let mut gone: FxHashSet<Serial> =
        claims.iter().filter_map(|claim| if let Claim::Deletion(slot) = claim { slot.serial } else { None }).collect();
    let deleted = ledger.records().filter(|(_, record)| record.id.is_none());
    let deleted: Vec<&Entry> = deleted.map(|(_, record)| &record.entry).collect();
    let mut known = 0;
    while gone.len() > known {
        known = gone.len();
        for entry in &deleted {
            if gone.contains(&entry.container().unwrap_or(entry.owner())) {
                gone.insert(entry.serial);
            }
        }
    }
    deleted.into_iter().filter(|entry| gone.contains(&entry.serial)).map(|entry| entry.birth).collect()
}

/// Records what the slot holds, so that it is recognised by its present name and place.
fn slot_entry(slot: &LiveObject, known: Option<&Entry>, serials: &Serials) -> Entry {
    let mut entry = known.cloned().unwrap_or_else(|| {
        let unknown = (0..SLOT_MEMBERS.len() as Label).map(|label| (label, Digest::Stale)).collect();
        Entry::new(serials[slot.id.as_str()], Origin::Node { stable_id: None }, Kind::Slot, unknown)
    });
    for (position, name) in SLOT_MEMBERS.into_iter().enumerate().filter(|(position, _)| *position != ORDER) {
        if known.is_none() || slot.edited.iter().any(|edited| edited == name) {
            entry.members[position].1 = match slot.members.get(name).map(|member| &member.content) {
                Some(Content::Field(field)) => Digest::of(field),
                Some(Content::Reference(Some(id))) => {
                    serials.get(id.as_str()).copied().map_or(Digest::Stale, Digest::Link)
                }
                _ => Digest::Stale,
            };
        }
    }
    entry
}

fn component_entry(component: &LiveObject, converter: &str, key: &str, serials: &Serials) -> Option<Entry> {
    let slot = *serials.get(component.container.as_str())?;
    let origin = Origin::Part { owner: slot, local: local_hash(key, 0).to_le_bytes(), scope: scope_of(converter) };
    let kind = Kind::Component { slot, type_hash: hash_text(component.type_name.as_deref()?) };
    Some(Entry::new(serials[component.id.as_str()], origin, kind, Default::default()))
}

/// The original's entries, which refer to each other as the duplicate's objects do.
fn duplicate_entries<'a>(duplicate: &'a Duplicate, serials: &Serials) -> Vec<(Entry, &'a String)> {
    let copies: FxHashMap<Serial, Serial> =
        duplicate.counterparts.iter().map(|(original, id)| (original.serial, serials[id.as_str()])).collect();
    let copy_of = |(original, id): &'a (Entry, String)| {
        if *id == duplicate.slot.id {
            return (slot_entry(&duplicate.slot, None, serials), id);
        }
        let mut entry = original.clone();
        Entry::renumber_all([&mut entry], |serial| copies.get(&serial).copied().unwrap_or(serial));
        if let Origin::Node { stable_id } = &mut entry.origin {
            *stable_id = None;
        }
        (entry, id)
    };
    duplicate.counterparts.iter().map(copy_of).collect()
}
