//! Survives the engine's merging of equal assets, which it does whenever a world is saved.
//!
//! One provider is destroyed, and its users are pointed at the other: the survivor. That is left as it is for as long
//! as it shows the right thing. Once either's source changes, the destroyed one is sent again and gets its users back.

use resobridge_link::{Component, Content, Member};
use rustc_hash::{FxHashMap, FxHashSet};

use super::prepare::note;
use super::{Goal, Progressed, Survey, Writer};
use crate::error::Result;
use crate::ledger::digest::{self, Digest, Serial, hash_text};
use crate::ledger::{Entry, Kind, Ledger, Loss, Origin, Record, RecordIndex, State};
use crate::members::named_parts;
use crate::snapshot::Index;
use crate::world::{Id, World};

/// Looks at each asset that is gone and has not been looked at, and notes its survivor in the mirror. Returns whether
/// there was one to look at.
pub(super) async fn detect(world: &World, ledger: &mut Ledger) -> Result<bool> {
    let gone = unexamined(ledger);
    if gone.is_empty() {
        return Ok(false);
    }
    let mut targets: FxHashMap<Serial, Vec<Option<Id>>> = FxHashMap::default();
    let serials = gone.iter().map(|(entry, _)| entry.serial).collect();
    visit_links(world, ledger, &serials, |serial, _, live| targets.entry(serial).or_default().push(live.map(Id::from)))
        .await?;
    // With no user left to tell, an asset whose slot is still there is taken for merged: it comes back when it is needed.
    let first_guess = |(entry, has_slot): &(Entry, bool)| {
        (
            entry.serial,
            if *has_slot && !targets.contains_key(&entry.serial) { Loss::Merged(None) } else { Loss::Deleted },
        )
    };
    let mut losses: FxHashMap<Serial, Loss> = gone.iter().map(first_guess).collect();
    let candidate = |(entry, has_slot): &(Entry, bool)| {
        // A deletion leaves null references, and a merge none.
        let targets = targets.remove(&entry.serial)?.into_iter().collect::<Option<Vec<Id>>>()?;
        let mut counts = FxHashMap::<&Id, usize>::default();
        let commonest = targets.iter().max_by_key(|&id| *counts.entry(id).and_modify(|count| *count += 1).or_insert(1));
        Some(((entry.clone(), *has_slot), Id::clone(commonest?)))
    };
    let (candidates, ids): (Vec<(Entry, bool)>, Vec<Id>) = gone.iter().filter_map(candidate).unzip();
    let (live, ours) = (world.components(&ids).await?, ledger.by_id());
    for (((entry, has_slot), id), live) in candidates.into_iter().zip(ids).zip(live) {
        let is_equal = match ours.get(&*id).and_then(|&record| ledger.get(record)) {
            Some(twin) => content_of(&twin.entry) == content_of(&entry),
            // A user who swaps in an asset of their own deletes our slot, which the engine leaves.
            None => has_slot,
        };
        if is_equal && live.is_some_and(|live| has_values_of(&entry, &live)) {
            losses.insert(entry.serial, Loss::Merged(Some(id)));
        }
    }
    ledger.losses.extend(losses);
    Ok(true)
}

/// Like [`detect`], for a command that only looks, at a ledger that was just read.
pub(crate) async fn detect_all(world: &World, ledger: &mut Ledger) -> Result<()> {
    ledger.notice_aliases(world, &ledger.sharing_a_component()).await?;
    detect(world, ledger).await.map(drop)
}

/// The components of assets that are gone, and whether each one's slot is still there.
fn unexamined(ledger: &Ledger) -> Vec<(Entry, bool)> {
    let is_gone = |record: &&Record| {
        record.id.is_none()
            && record.entry.is_component()
            && record.entry.state != State::Restoring
            && !ledger.losses.contains_key(&record.entry.serial)
    };
    let records = || ledger.awake().map(|(_, record)| record);
    let gone: Vec<&Record> = records().filter(is_gone).collect();
    if gone.is_empty() {
        return Vec::new();
    }
    let assets = records().filter(|record| record.entry.origin == Origin::Shared);
    let has_slot: FxHashMap<Serial, bool> = assets.map(|record| (record.entry.serial, record.id.is_some())).collect();
    gone.into_iter().filter_map(|record| Some((record.entry.clone(), *has_slot.get(&record.entry.owner())?))).collect()
}

fn content_of(entry: &Entry) -> Option<[u8; 8]> {
    entry.upload.map(|upload| upload.content)
}

fn type_of(entry: &Entry) -> Option<digest::Hash32> {
    if let Kind::Component { type_hash, .. } = entry.kind { Some(type_hash) } else { None }
}

fn values(entry: &Entry) -> impl Iterator<Item = &(digest::Label, Digest)> {
    entry.members.iter().filter(|(_, digest)| matches!(digest, Digest::Value(_)))
}

fn has_values_of(entry: &Entry, live: &Component) -> bool {
    live.component_type.as_deref().map(hash_text) == type_of(entry)
        && values(entry).all(|(label, digest)| {
            digest::find_live(&live.members, *label).is_some_and(|(_, member)| digest.describes(member, &|_| None))
        })
}

/// Whether the source has changed an asset's component, its data included.
fn is_changing(goal: &Goal, ledger: &Ledger, index: Index) -> bool {
    let entries = goal.record(ledger, index).map(|record| &record.entry).zip(goal.pairing.wanted[index].as_ref());
    entries.is_some_and(|(recorded, wanted)| {
        recorded.members != wanted.members || wanted.upload.is_some() && content_of(recorded) != content_of(wanted)
    })
}

fn changing_assets<'a>(goal: &'a Goal, ledger: &'a Ledger) -> impl Iterator<Item = &'a Record> {
    let snapshot = &goal.snapshot;
    let components = (snapshot.node_count..snapshot.objects.len())
        .filter(|&index| snapshot.is_of_asset(index) && snapshot.component(index).is_some());
    components.filter(|&index| is_changing(goal, ledger, index)).filter_map(|index| goal.record(ledger, index))
}

/// The records that the engine may have merged with an asset that is about to change, and that one's own.
pub(super) fn twins_of_changing(goal: &Goal, ledger: &Ledger) -> Vec<RecordIndex> {
    let look = |entry: &Entry| (type_of(entry), content_of(entry), values(entry).cloned().collect::<Vec<_>>());
    let looks: FxHashSet<_> = changing_assets(goal, ledger).map(|record| look(&record.entry)).collect();
    let types: FxHashSet<_> = looks.iter().map(|(type_hash, ..)| *type_hash).collect();
    let records = (!looks.is_empty()).then(|| ledger.awake_or_of_assets()).into_iter().flatten();
    let twins =
        records.filter(|(_, record)| types.contains(&type_of(&record.entry)) && looks.contains(&look(&record.entry)));
    twins.map(|(index, _)| index).collect()
}

/// Those of `survey`'s deleted objects that were merged, and that cannot stay so: the survivor is about to change, or
/// a component that is about to be written needs the original.
pub(super) fn due_to_part(goal: &Goal, ledger: &Ledger, survey: &Survey) -> Vec<Index> {
    let entry = |index: Index| goal.record(ledger, index).map(|record| &record.entry);
    let survivor = |index: Index| ledger.losses.get(&entry(index)?.serial)?.survivor();
    let is_merged = |&index: &Index| entry(index).is_some_and(|entry| ledger.was_merged(entry));
    let merged: Vec<Index> = survey.deleted.iter().copied().filter(is_merged).collect();
    if merged.is_empty() {
        return merged;
    }
    let changing: FxHashSet<&str> = changing_assets(goal, ledger).filter_map(|record| record.id.as_deref()).collect();
    let needed = FxHashSet::from_iter(goal.neighbours(survey.adds.iter().chain(&survey.updates)));
    let is_due = |index: &Index| needed.contains(index) || survivor(*index).is_some_and(|id| changing.contains(id));
    merged.into_iter().filter(is_due).collect()
}

/// A merged asset that has left the source is not sent again. So before its survivor changes, its users in the attic
/// are marked to get a new one if they return.
pub(super) async fn release_parked_followers(goal: &Goal, writer: &mut Writer<'_>) -> Progressed<()> {
    let ledger = &*writer.ledger;
    if ledger.losses.is_empty() {
        return Ok(());
    }
    let changing: FxHashSet<&str> = changing_assets(goal, ledger).filter_map(|record| record.id.as_deref()).collect();
    let is_due =
        |serial: &Serial| ledger.losses.get(serial).and_then(Loss::survivor).is_some_and(|id| changing.contains(id));
    let unwanted = goal.pairing.unwanted(ledger).into_iter().filter_map(|index| Some(ledger.get(index)?.entry.serial));
    release_followers(writer, &unwanted.filter(is_due).collect()).await
}

/// Has each reference that followed the merge of one of these assets written anew.
pub(super) async fn release_followers(writer: &mut Writer<'_>, serials: &FxHashSet<Serial>) -> Progressed<()> {
    let mut entries = followers(writer.world, writer.ledger, serials).await?;
    if entries.is_empty() {
        return Ok(());
    }
    let records = writer.ledger.records();
    let changed = records
        .filter_map(|(index, record)| Some(note(index, entries.remove(&index).filter(|own| *own != record.entry)?)));
    writer.commit(changed.collect()).await
}

/// The entries of the users of these merged assets, with each reference that followed the merge to be written anew.
pub(super) async fn followers(
    world: &World,
    ledger: &mut Ledger,
    serials: &FxHashSet<Serial>,
) -> Result<FxHashMap<RecordIndex, Entry>> {
    let losses = ledger.losses.clone();
    let survivor = |serial: Serial| losses.get(&serial).and_then(Loss::survivor);
    let merged: FxHashSet<Serial> = serials.iter().copied().filter(|&serial| survivor(serial).is_some()).collect();
    if merged.is_empty() {
        return Ok(FxHashMap::default());
    }
    let unfollow = |serial, digest: &mut Digest, live: Option<&str>| {
        if survivor(serial) == live {
            *digest = Digest::Stale;
        }
    };
    visit_links(world, ledger, &merged, unfollow).await
}

/// Calls `visit` with each recorded reference to one of `serials`, and where it leads now. Returns the entries that hold
/// them, as `visit` left them.
async fn visit_links(
    world: &World,
    ledger: &mut Ledger,
    serials: &FxHashSet<Serial>,
    mut visit: impl FnMut(Serial, &mut Digest, Option<&str>),
) -> Result<FxHashMap<RecordIndex, Entry>> {
    let is_link = |digest: &Digest| matches!(digest, Digest::Link(serial) if serials.contains(serial));
    let users = ledger.records().filter(|(_, record)| record.entry.is_component() && record.entry.any_digest(is_link));
    let users: Vec<RecordIndex> = users.map(|(index, _)| index).collect();
    let observed = ledger.observe(world, &users).await?;
    let mut entries = FxHashMap::default();
    for (index, live) in users.into_iter().filter_map(|index| Some((index, observed.get(&index)?))) {
        let Some(mut entry) = ledger.get(index).map(|record| record.entry.clone()) else { continue };
        for (label, digest) in &mut entry.members {
            let Some((_, member)) = digest::find_live(live, *label) else { continue };
            side_by_side(digest, member, &mut |digest, live| {
                if let Some(serial) = digest.target().filter(|_| is_link(digest)) {
                    visit(serial, digest, live);
                }
            });
        }
        entries.insert(index, entry);
    }
    Ok(entries)
}

fn side_by_side(digest: &mut Digest, live: &Member, visit: &mut impl FnMut(&mut Digest, Option<&str>)) {
    match (digest, &live.content) {
        (Digest::List(parts), Content::List(elements)) => {
            parts.iter_mut().zip(elements).for_each(|((_, part), element)| side_by_side(part, element, visit));
        }
        (Digest::Object(parts), content) => {
            for (label, part) in parts.iter_mut() {
                if let Some((_, member)) = named_parts(content).and_then(|members| digest::find_live(members, *label)) {
                    side_by_side(part, member, visit);
                }
            }
        }
        (digest, Content::Reference(target)) => visit(digest, target.as_deref()),
        _ => {}
    }
}
