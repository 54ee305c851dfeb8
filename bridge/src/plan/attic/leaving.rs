//! Reads what the source has dropped, and sorts it into what goes to the attic and what has to stay in sight.

use std::collections::BTreeMap;

use resobridge_link::{Component, Slot};
use resobridge_scene::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::notes::Place;
use super::shelves::Attic;
use crate::error::Result;
use crate::ledger::account::Account;
use crate::ledger::digest::Serial;
use crate::ledger::{Entry, Kind, Ledger, Origin, RecordIndex, State};
use crate::plan::removal::{pose_above, slot_kept};
use crate::snapshot::short_type_name;
use crate::world::{Id, SlotExt, World};

pub(super) struct Leaving<'a> {
    pub ledger: &'a Ledger,
    pub by_id: FxHashMap<&'a str, RecordIndex>,
    pub records: FxHashSet<RecordIndex>,
    /// The slots that go, with their components.
    pub going: BTreeMap<RecordIndex, Slot>,
    /// The slots that stay, because they carry something that is not ours.
    pub staying: BTreeMap<RecordIndex, Slot>,
    /// The slots of the assets that leave.
    assets: FxHashMap<Serial, RecordIndex>,
}

/// A slot that does not go, inside one that does.
pub(super) struct Rescue {
    pub slot: Slot,
    pub host: RecordIndex,
    pub to: Place,
}

impl<'a> Leaving<'a> {
    pub async fn read(world: &World, ledger: &'a Ledger, attic: &mut Attic, records: &[RecordIndex]) -> Result<Self> {
        let all = || records.iter().filter_map(|&index| Some((index, ledger.get(index)?)));
        let slots = all().filter(|(_, record)| record.entry.kind == Kind::Slot);
        let (indices, ids): (Vec<RecordIndex>, Vec<Id>) =
            slots.filter_map(|(index, record)| Some((index, record.id.clone()?))).unzip();
        let read = indices.into_iter().zip(world.slots(&ids, 0, true).await?);
        let going: BTreeMap<_, _> = read.filter_map(|(index, slot)| Some((index, slot?))).collect();
        let by_id = ledger.awake_by_id();
        attic.recognise(world, going.values().filter_map(Slot::parent_id).filter(|id| !by_id.contains_key(id))).await?;
        let assets = all().filter(|(_, record)| record.entry.origin == Origin::Shared);
        let assets = assets.map(|(index, record)| (record.entry.serial, index)).collect();
        let records = records.iter().copied().collect();
        let mut leaving = Self { ledger, by_id, records, going, staying: BTreeMap::new(), assets };
        let stays = |(_, slot): &(&RecordIndex, &Slot)| {
            leaving.foreign_components(slot).next().is_some() && !leaving.is_parked(attic, slot)
        };
        let staying: Vec<RecordIndex> = leaving.going.iter().filter(stays).map(|(index, _)| *index).collect();
        leaving.staying = staying.into_iter().filter_map(|index| leaving.going.remove_entry(&index)).collect();
        Ok(leaving)
    }

    pub fn entry(&self, index: RecordIndex) -> Option<&'a Entry> {
        self.ledger.get(index).map(|record| &record.entry)
    }

    /// The record of an object that is leaving, or has left.
    pub fn record_of(&self, id: &str) -> Option<RecordIndex> {
        let is_parked = |index: RecordIndex| self.entry(index).is_some_and(|entry| entry.state == State::Parked);
        self.by_id.get(id).copied().filter(|&index| self.records.contains(&index) || is_parked(index))
    }

    pub fn foreign_components<'s>(&'s self, slot: &'s Slot) -> impl Iterator<Item = &'s Component> {
        slot.components.iter().filter(|component| self.record_of(component.id.as_deref().unwrap_or_default()).is_none())
    }

    /// The slot of the leaving asset that a record is part of.
    pub fn asset_of(&self, index: RecordIndex) -> Option<RecordIndex> {
        self.assets.get(&self.entry(index)?.owner()).copied()
    }

    /// The record of a slot's parent, if that goes.
    pub fn going_parent(&self, slot: &Slot) -> Option<RecordIndex> {
        self.by_id.get(slot.parent_id()?).copied().filter(|parent| self.going.contains_key(parent))
    }

    /// A slot, and its ancestors as far as they go.
    pub fn chain<'s>(&'s self, slot: &'s Slot) -> impl Iterator<Item = &'s Slot> {
        std::iter::successors(Some(slot), |slot| self.going.get(&self.going_parent(slot)?))
    }

    /// Whether an earlier sync has put it out of sight already.
    fn is_parked(&self, attic: &Attic, slot: &Slot) -> bool {
        self.chain(slot).last().is_some_and(|top| attic.shelf_under(top).is_some())
    }

    /// The children of a slot that do not go with it.
    pub fn guests<'s>(&'s self, slot: &'s Slot) -> impl Iterator<Item = &'s str> {
        let goes = |id: &str| self.record_of(id).is_some_and(|index| !self.staying.contains_key(&index));
        slot.children.iter().map(SlotExt::id).filter(move |id| !goes(id))
    }

    /// Each guest moves to the nearest ancestor that stays, and keeps its pose in the world.
    pub async fn rescues(&self, world: &World, attic: &Attic) -> Result<Vec<Rescue>> {
        let guests = self.going.iter().flat_map(|(&host, slot)| self.guests(slot).map(move |id| (host, slot, id)));
        let guests = guests.filter(|(_, slot, _)| !self.is_parked(attic, slot));
        let (hosts, ids): (Vec<_>, Vec<Id>) = guests.map(|(host, slot, id)| ((host, slot), id.into())).unzip();
        let rescue = |((host, parent), slot): ((RecordIndex, &Slot), Option<Slot>)| {
            let (slot, chain) = (slot?, self.chain(parent).collect::<Vec<_>>());
            let to = Place { parent: Some(chain.last()?.parent_id()?.into()), pose: pose_above(&slot, &chain) };
            Some(Rescue { slot, host, to })
        };
        Ok(hosts.into_iter().zip(world.slots(&ids, 0, false).await?).filter_map(rescue).collect())
    }

    /// The going slots between which and their parents a set-up has put a slot of its own, as an avatar's does.
    pub async fn wrapped(&self, world: &World, attic: &Attic) -> Result<FxHashSet<RecordIndex>> {
        let tops = self.tops().filter(|(_, slot)| attic.shelf_under(slot).is_none());
        let parents = tops.filter_map(|(index, slot)| Some((index, Id::from(slot.parent_id()?))));
        let (indices, ids): (Vec<_>, Vec<Id>) = parents.filter(|(_, id)| !self.by_id.contains_key(&**id)).unzip();
        if ids.is_empty() {
            return Ok(FxHashSet::default());
        }
        let accounts = Account::read_all(world, self.ledger).await?;
        let made: FxHashSet<&str> = accounts.iter().flat_map(Account::made).map(|(id, _)| &**id).collect();
        let wrapped = |(index, wrapper): (RecordIndex, Option<Slot>)| {
            let wrapper = wrapper.filter(|wrapper| made.contains(wrapper.id()))?;
            let host = self.entry(*self.by_id.get(wrapper.parent_id()?)?)?;
            (self.entry(index)?.container() == Some(host.serial)).then_some(index)
        };
        Ok(indices.into_iter().zip(world.slots(&ids, 0, false).await?).filter_map(wrapped).collect())
    }

    /// The components that cannot go along with a slot. An asset that stays is left whole, as it may be in use.
    pub fn loose_components(&self) -> Vec<RecordIndex> {
        let on_going = self.going.values().flat_map(|slot| &slot.components);
        let carried: FxHashSet<&str> = on_going.filter_map(|component| component.id.as_deref()).collect();
        let is_loose = |(index, record): &(RecordIndex, &crate::ledger::Record)| {
            self.records.contains(index)
                && record.entry.is_component()
                && record.id.as_deref().is_some_and(|id| !carried.contains(id))
                && self.asset_of(*index).is_none()
        };
        self.ledger.awake().filter(is_loose).map(|(index, _)| index).collect()
    }

    pub fn is_new(&self, index: RecordIndex) -> bool {
        self.entry(index).is_some_and(|entry| entry.state != State::Parked)
    }

    /// The slots that go now, without those that go along with their parents.
    pub fn tops(&self) -> impl Iterator<Item = (RecordIndex, &Slot)> {
        let tops = self.going.iter().filter(|(index, slot)| self.is_new(**index) && self.going_parent(slot).is_none());
        tops.map(|(index, slot)| (*index, slot))
    }

    /// What a user should know of the slots that stay or move up.
    pub fn diagnostics(&self, rescues: &[Rescue]) -> Vec<Diagnostic> {
        let is_news = |index: RecordIndex| self.entry(index).is_some_and(|entry| entry.state != State::Retired);
        let kept = self.staying.iter().filter(|(index, _)| is_news(**index)).map(|(_, slot)| {
            let types = self.foreign_components(slot).filter_map(|component| component.component_type.as_deref());
            slot_kept(slot, &types.map(short_type_name).collect::<Vec<_>>())
        });
        let moved = rescues.iter().map(|Rescue { slot, host, .. }| {
            let host = self.going.get(host).map(Slot::name).unwrap_or_default();
            let message = format!("its parent {host:?} has left the source, so it moves up and keeps its pose");
            Diagnostic::note("slot-moved-up", message).about(slot.name())
        });
        kept.chain(moved).collect()
    }
}
