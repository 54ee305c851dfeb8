//! Hands a component's edits and references over to the one that takes its place.
//!
//! A replaced component is destroyed afterwards, so its references are looked for in the whole world. An asset is only
//! let go, and goes on working for whoever uses it outside the scene.

use std::borrow::Cow;

use resobridge_link::{Component, Member, Members, Operation, ROOT_SLOT_ID};
use resobridge_scene::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::carry::carried_edits;
use super::prepare::note;
use super::references::referrers;
use super::repoint::{Successors, labels_of, pair_members, rewritten, update};
use super::writer::check_can_name;
use super::{Defaults, Goal, Progressed, Writer, removal};
use crate::identity::holds_drive;
use crate::ledger::digest::{self, Digest, Serial};
use crate::ledger::{Entry, Ledger, Links, Record, RecordIndex, State, Write};
use crate::members::{writable, writable_with};
use crate::snapshot::{Index, short_type_name};
use crate::world::Id;

/// A component, and the one that takes its place.
struct Succession {
    old: RecordIndex,
    new: RecordIndex,
    fate: Fate,
    keeps_edits: bool,
}

/// What becomes of the old one.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Destroyed,
    LetGo,
    /// It keeps some of its users, as when two textures were equal and now differ.
    Stays,
}

/// Hands over from each component that a newer one of the same serial has replaced, and removes it. Any other object
/// that a newer one has replaced is gone already, and only loses its entry.
pub(super) async fn retire_replaced(goal: &Goal, writer: &mut Writer<'_>, defaults: &mut Defaults) -> Progressed<()> {
    let ledger = &*writer.ledger;
    let unwanted = goal.pairing.unwanted(ledger).into_iter().filter_map(|index| Some((index, ledger.get(index)?)));
    let unwanted: Vec<(RecordIndex, &Record)> = unwanted.collect();
    let serials: FxHashSet<Serial> = unwanted.iter().map(|(_, record)| record.entry.serial).collect();
    let mut newest: FxHashMap<Serial, (RecordIndex, &Record)> = FxHashMap::default();
    for (index, record) in ledger.awake().filter(|(_, own)| !serials.is_empty() && serials.contains(&own.entry.serial))
    {
        let known = newest.entry(record.entry.serial).or_insert((index, record));
        if known.1.entry.birth < record.entry.birth {
            *known = (index, record);
        }
    }
    let (mut successions, mut replaced) = (Vec::new(), Vec::new());
    for (old, record) in unwanted {
        let (new, successor) = newest[&record.entry.serial];
        let is_awaited = record.id.is_some() && successor.entry.state == State::Restoring && successor.id.is_none();
        if new != old && !is_awaited {
            replaced.push(old);
            let keeps_edits = record.entry.state != State::Reverted;
            successions.push((record.entry.birth, Succession { old, new, fate: Fate::Destroyed, keeps_edits }));
        }
    }
    successions.sort_by_key(|(birth, _)| *birth);
    hand_over(goal, writer, defaults, successions.into_iter().map(|(_, own)| own).collect()).await?;
    removal::remove(writer, &replaced).await.map(drop)
}

/// Gives each asset the edits of the one that its users had before. It can be repeated until those users are updated.
pub(super) async fn inherit(goal: &mut Goal, writer: &mut Writer<'_>, defaults: &mut Defaults) -> Progressed<()> {
    let serials = heir_serials(goal, writer.ledger);
    let heirs = std::mem::take(&mut goal.pairing.heirs);
    keep_last_good_data(goal, writer, &heirs).await?;
    let unwanted = FxHashSet::from_iter(goal.pairing.unwanted(writer.ledger));
    let succession = |(heir, old)| {
        let fate = if unwanted.contains(&old) { Fate::LetGo } else { Fate::Stays };
        Some(Succession { old, new: goal.pairing.record_of[heir]?, fate, keeps_edits: !goal.reverting.contains(&heir) })
    };
    hand_over(goal, writer, defaults, heirs.into_iter().filter_map(succession).collect()).await?;
    // No update reaches the entry of a user that was deleted in the world.
    let deleted = goal.pairing.record_of.iter().zip(&goal.pairing.wanted).filter_map(|(index, wanted)| {
        let index = (*index)?;
        let record = writer.ledger.get(index).filter(|record| record.id.is_none() && record.entry.is_component())?;
        let entry = with_heirs(&record.entry, wanted.as_ref()?, &serials);
        (*entry != record.entry).then_some(note(index, entry.into_owned()))
    });
    writer.commit(deleted.collect()).await
}

/// An heir whose data cannot be read shows what its users showed before.
async fn keep_last_good_data(goal: &Goal, writer: &mut Writer<'_>, heirs: &[(Index, RecordIndex)]) -> Progressed<()> {
    let is_unreadable = |heir: Index| {
        goal.snapshot.component(heir).and_then(|own| own.asset()).is_some_and(|job| job.content_id().is_err())
    };
    let (heirs, forebears): (Vec<Index>, Vec<RecordIndex>) =
        heirs.iter().copied().filter(|(heir, _)| is_unreadable(*heir)).unzip();
    let observed = writer.ledger.observe(writer.world, &forebears).await?;
    let write = |(heir, old): (Index, RecordIndex)| {
        let (record, url) = (goal.record(writer.ledger, heir)?, writable(observed.get(&old)?.get("URL")?)?);
        let entry = Some(Entry { upload: Some(writer.ledger.get(old)?.entry.upload?), ..record.entry.clone() });
        let operations = vec![record.update_operation(Members::from_iter([("URL".into(), url)]))?];
        Some(Write::Change { record: goal.pairing.record_of[heir]?, entry, operations, object: Some(heir) })
    };
    let writes = heirs.into_iter().zip(forebears).filter_map(write).collect();
    writer.commit(writes).await
}

/// The serials of the heirs of each asset that has any.
pub(super) type Heirs = FxHashMap<Serial, Vec<Serial>>;

pub(super) fn heir_serials(goal: &Goal, ledger: &Ledger) -> Heirs {
    let mut serials = Heirs::default();
    for &(heir, old) in &goal.pairing.heirs {
        if let (Some(old), Some(heir)) = (ledger.get(old), &goal.pairing.wanted[heir]) {
            serials.entry(old.entry.serial).or_default().push(heir.serial);
        }
    }
    serials
}

/// The entry as if it had always referred to the heirs that it is to use. That an asset needs a new record is no change
/// to its users.
pub(super) fn with_heirs<'a>(entry: &'a Entry, wanted: &Entry, heirs: &Heirs) -> Cow<'a, Entry> {
    let mut entry = Cow::Borrowed(entry);
    if !heirs.is_empty() && entry.is_component() {
        let is_wanted = |heir: &&Serial| wanted.any_digest(|digest| digest.target() == Some(**heir));
        entry.to_mut().for_each_leaf(|digest| {
            if let Digest::Link(target) | Digest::MemberLink(target, _) = digest {
                *target = heirs.get(target).into_iter().flatten().find(is_wanted).copied().unwrap_or(*target);
            }
        });
    }
    entry
}

async fn hand_over(
    goal: &Goal,
    writer: &mut Writer<'_>,
    defaults: &mut Defaults,
    successions: Vec<Succession>,
) -> Progressed<()> {
    let (world, ledger) = (writer.world, &*writer.ledger);
    let component = |index: RecordIndex| ledger.get(index).filter(|record| record.entry.is_component())?.id.clone();
    let existing = successions.into_iter().filter_map(|own| Some(([component(own.old)?, component(own.new)?], own)));
    let (ids, successions): (Vec<[Id; 2]>, Vec<Succession>) = existing.unzip();
    let read = world.components(ids.as_flattened()).await?;
    let pairs = successions.iter().zip(read.chunks(2)).filter_map(|(own, live)| {
        let side = |index: RecordIndex, position: usize| Some((&ledger.get(index)?.entry, live[position].as_ref()?));
        Some((own, side(own.old, 0)?, side(own.new, 1)?))
    });
    let pairs: Vec<Pair<'_>> = pairs.collect();
    if pairs.is_empty() {
        return Ok(());
    }
    let needs_defaults =
        |(own, (_, old), (_, new)): &&Pair<'_>| own.fate != Fate::Destroyed || type_of(old) != type_of(new);
    defaults
        .learn(world, ledger, pairs.iter().filter(needs_defaults).map(|(_, (_, old), _)| type_of(old)).collect())
        .await?;
    let (retargeting, links) = (Retargeting::new(&pairs), Links::of(ledger));
    let retarget = |reference: &Member, target: &str| retargeting.apply(reference, target);

    let mut carried = Vec::new();
    for &(own, (old_entry, old), (new_entry, new)) in pairs.iter().filter(|(own, ..)| own.keeps_edits) {
        let (edits, conflicts) = carried_edits((old_entry, old), (new_entry, new), defaults.of(type_of(old)), &links);
        if let Some(index) = (!conflicts.is_empty()).then(|| goal.object_of(own.new)).flatten() {
            check_can_name(ledger, conflicts.iter())?;
            writer.tally.note_conflicts(goal, ledger, index, conflicts);
        }
        let is_drive = |name: &str| holds_drive(type_of(old), name);
        let edits = edits.iter().filter(|(name, _)| own.fate != Fate::Stays || !is_drive(name));
        let edits: Members =
            edits.filter_map(|(name, own)| Some((name.clone(), writable_with(own, &retarget)?))).collect();
        let drives = edits.keys().filter(|name| is_drive(name));
        let released =
            drives.filter_map(|name| Some((name.clone(), writable_with(old.members.get(name)?, &|_, _| None)?)));
        carried
            .push(Write::Plain([update(old, released.collect()), update(new, edits)].into_iter().flatten().collect()));
    }
    let destroys = pairs.iter().any(|(own, ..)| own.fate == Fate::Destroyed);
    let reach = if destroys { ROOT_SLOT_ID } else { &ledger.location.root };
    let users = match retargeting.successors.is_empty() {
        true => Vec::new(),
        false => referrers(world, reach, |target| retargeting.successors.contains_key(target)).await?,
    };
    let (ours, others) = repointing(ledger, &users, &retargeting, (!destroys).then_some(&links));
    repoint_others(writer, others).await?;
    // Carried edits come last, as they may be to the very members that are repointed.
    writer.commit(ours.into_iter().map(|operation| Write::Plain(vec![operation])).chain(carried).collect()).await
}

type Pair<'a> = (&'a Succession, (&'a Entry, &'a Component), (&'a Entry, &'a Component));

fn type_of(component: &Component) -> &str {
    component.component_type.as_deref().unwrap_or_default()
}

/// Where references to the old components and their members are to lead.
struct Retargeting<'a> {
    successors: Successors,
    /// For each old component whose successor has another type, that type.
    new_types: FxHashMap<&'a str, &'a str>,
    /// Whether the old ones live on, so that a reference which has no successor can stay.
    are_kept: bool,
}

impl<'a> Retargeting<'a> {
    fn new(pairs: &[Pair<'a>]) -> Self {
        let (mut successors, mut new_types) = (Successors::default(), FxHashMap::default());
        for &(_, (old_entry, old), (new_entry, new)) in pairs.iter().filter(|(own, ..)| own.fate != Fate::Stays) {
            successors.extend(old.id.clone().map(|id| (id, new.id.clone())));
            for (name, member) in &old.members {
                let labels = |entry: &'_ Entry| labels_of(entry, digest::label_of(name));
                pair_members(member, new.members.get(name), labels(old_entry).zip(labels(new_entry)), &mut successors);
            }
            new_types.extend(old.id.as_deref().filter(|_| type_of(old) != type_of(new)).map(|id| (id, type_of(new))));
        }
        Self { successors, new_types, are_kept: pairs.iter().all(|(own, ..)| own.fate != Fate::Destroyed) }
    }

    fn apply(&self, reference: &Member, target: &str) -> Option<String> {
        let Some(successor) = self.successors.get(target) else { return Some(target.to_owned()) };
        let fits = self.new_types.get(target).is_none_or(|new_type| accepts(reference, new_type));
        successor.clone().filter(|_| fits).or_else(|| self.are_kept.then(|| target.to_owned()))
    }
}

/// The updates of our own components among `users`, and those of the others with their types. With `links`, references
/// that are as we sent them are left to the update that the source gives them.
fn repointing(
    ledger: &Ledger,
    users: &[Component],
    retargeting: &Retargeting<'_>,
    links: Option<&Links>,
) -> (Vec<Operation>, Vec<(String, Operation)>) {
    let (by_id, mut ours, mut others) = (ledger.by_id(), Vec::new(), Vec::new());
    for user in users.iter().filter(|user| user.id.as_ref().is_some_and(|id| !retargeting.successors.contains_key(id)))
    {
        let mut members = rewritten(user, &retargeting.successors, &|own, target| retargeting.apply(own, target));
        match user.id.as_deref().and_then(|id| ledger.get(*by_id.get(id)?)) {
            Some(record) => {
                members.retain(|name, _| {
                    let sent = digest::find(&record.entry.members, digest::label_of(name));
                    !sent.zip(links).is_some_and(|(sent, links)| links.bear_out(sent, &user.members[name]))
                });
                ours.extend(update(user, members));
            }
            None => others.extend(update(user, members).map(|own| (short_type_name(type_of(user)).to_owned(), own))),
        }
    }
    (ours, others)
}

/// The engine may never let us write to a component of its own, and that must not stop the sync for good.
async fn repoint_others(writer: &mut Writer<'_>, mut updates: Vec<(String, Operation)>) -> Progressed<()> {
    const ATTEMPTS: usize = 2;
    for _ in 0..ATTEMPTS {
        let operations = updates.iter().map(|(_, operation)| operation.clone()).collect();
        let mut outcomes = writer.world.run("repointing references", operations).await?.into_iter();
        updates
            .retain(|_| outcomes.next().is_some_and(|outcome| outcome.is_err_and(|refusal| !refusal.is_not_found())));
    }
    let message = "it refers to a component that had to be replaced, and the world refuses to point it at the new one";
    writer
        .tally
        .diagnostics
        .extend(updates.into_iter().map(|(own, _)| Diagnostic::warning("reference-lost", message).about(own)));
    Ok(())
}

fn accepts(reference: &Member, component_type: &str) -> bool {
    let schema = resobridge_bindings::schema();
    match (schema.parse_type(component_type), reference.type_hint.as_deref().map(|wanted| schema.parse_type(wanted))) {
        (Ok(actual), Some(Ok(wanted))) => schema.is_assignable(&actual, &wanted),
        _ => true,
    }
}
