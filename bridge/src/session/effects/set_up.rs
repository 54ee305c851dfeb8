//! Sees a set-up through: waits for its end, and notes what the engine added for it.

use std::time::{Duration, SystemTime};

use resobridge_link::{Component, Content, Field, Members, Operation, Slot};
use rustc_hash::{FxHashMap, FxHashSet};

use super::STEP;
use crate::Effect;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::account::{Account, Made, Stage};
use crate::ledger::digest::{Digest, Hash32, Serial, hash_text, label_of};
use crate::members::writable;
use crate::plan::Goal;
use crate::snapshot::Index;
use crate::world::{self, Id, SlotExt, World, random_prefix};

/// How long after its call a set-up is waited for. The engine waits for meshes to load.
const PATIENCE: Duration = Duration::from_secs(15);
const LOOK_EVERY: Duration = Duration::from_millis(100);
/// What has appeared is taken for the engine's only this soon after the call. Later, a user may have added it.
const LONGEST_SET_UP: Duration = Duration::from_secs(120);

pub(super) struct SetUp {
    effect: Serial,
    /// The slot that is set up.
    pub host: Id,
    /// The type of the component that the engine adds there at the end.
    last_type: String,
    pub account: Option<Account>,
    /// Users' components as they were before the call, with their slots. The engine destroys some kinds.
    bystanders: Vec<(String, Component)>,
}

impl SetUp {
    /// `None` if the effect is no set-up, or its slot is gone.
    pub async fn read(
        goal: &Goal,
        world: &World,
        ledger: &Ledger,
        index: Index,
        effect: &Effect,
    ) -> Result<Option<Self>> {
        let found = effect.set_up.as_ref().and_then(|set_up| {
            let host = goal.record(ledger, goal.snapshot.find(set_up.slot)?)?.id.clone()?;
            Some((goal.record(ledger, index)?.entry.serial, host, set_up.last_type.clone()))
        });
        let Some((effect, host, last_type)) = found else { return Ok(None) };
        let account = Account::read_all(world, ledger).await?.into_iter().rfind(|account| account.effect == effect);
        Ok(Some(Self { effect, host, last_type, account, bystanders: Vec::new() }))
    }

    pub async fn has_ended(&self, world: &World) -> Result<bool> {
        carries(world, &self.host, &self.last_type).await
    }

    /// Comes right before the call.
    pub async fn begin(&mut self, world: &World, ledger: &Ledger) -> Result<()> {
        let (slots, ours) = (self.scan(world, ledger).await?, ledger.by_id());
        let foreign = slots.iter().flat_map(ids_in).filter(|id| !ours.contains_key(id));
        let stage = Stage::Begun { unix_seconds: since_epoch().as_secs() };
        let mut account = Account::new(self.effect, stage, foreign.map(|id| Some(id.into())).collect());
        account.edits = self.account.as_ref().map(|earlier| earlier.edits.clone()).unwrap_or_default();
        world.write(STEP, account.replacing(self.account.as_ref(), ledger)).await?;
        self.account = Some(account);
        // On the slot itself, the engine's components take the place of those that it destroys.
        let inner = slots.iter().skip(1).flat_map(|slot| slot.components.iter().map(|own| (slot.id().to_owned(), own)));
        let foreign = inner.filter(|(_, component)| !ours.contains_key(id_of(component)));
        self.bystanders = foreign.map(|(slot, component)| (slot, component.clone())).collect();
        Ok(())
    }

    /// Returns whether it has ended.
    pub async fn wait(&self, world: &World) -> Result<bool> {
        while !self.has_ended(world).await? {
            if self.age().is_none_or(|age| age > PATIENCE) {
                return Ok(false);
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
        Ok(true)
    }

    /// Comes after the follow-up, whose changes are no user's edits.
    pub async fn conclude(self, world: &World, ledger: &Ledger) -> Result<()> {
        let Some(begun) = self.account.as_ref().filter(|own| matches!(own.stage, Stage::Begun { .. })) else {
            return Ok(());
        };
        if self.age().is_none_or(|age| age > LONGEST_SET_UP) {
            return world.write(STEP, Vec::from_iter(begun.removal())).await.map(drop);
        }
        let (slots, ours) = (self.scan(world, ledger).await?, ledger.by_id());
        let earlier: FxHashSet<&str> = begun.ids.iter().flatten().map(|id| &**id).collect();
        let is_new = |id: &str| !ours.contains_key(id) && !earlier.contains(id);
        let (mut ids, mut made, mut amends) = (Vec::new(), Vec::new(), self.restorations(&slots));
        let mut edits: FxHashMap<Hash32, Vec<&str>> = FxHashMap::default();
        begun.edits.iter().rev().for_each(|(key, edit)| edits.entry(*key).or_default().push(edit));
        for slot in &slots {
            if is_new(slot.id()) {
                ids.push(Some(slot.id().into()));
                made.push(Made::default());
            }
            for component in slot.components.iter().filter(|component| is_new(id_of(component))) {
                let key = hash_text(&format!("{:?} on {}", component.component_type, slot.name()));
                let values = plain_values(&component.members).map(|(name, field)| (label_of(name), Digest::of(field)));
                ids.push(Some(id_of(component).into()));
                made.push(Made { key, values: values.collect() });
                let edit = edits.get_mut(&key).and_then(Vec::pop).and_then(|json| serde_json::from_str(json).ok());
                amends.extend(edit.map(|edit: Component| world::update_component(id_of(component), edit.members)));
            }
        }
        // The engine may have come to drive such a value, and that must not stop the sync.
        world.run(STEP, amends).await?;
        world.write(STEP, Account::new(self.effect, Stage::Ended(made), ids).replacing(Some(begun), ledger)).await?;
        Ok(())
    }

    /// Adds users' components again that the engine has destroyed.
    fn restorations(&self, slots: &[Slot]) -> Vec<Operation> {
        let present: FxHashSet<&str> = slots.iter().flat_map(ids_in).collect();
        let lost =
            self.bystanders.iter().filter(|(slot, own)| present.contains(&**slot) && !present.contains(id_of(own)));
        let restore = |(slot, component): &(String, Component)| {
            let members = component.members.iter().filter_map(|(name, own)| Some((name.clone(), writable(own)?)));
            let data = Component::new(random_prefix(), component.component_type.clone()?, members.collect());
            Some(Operation::AddComponent { container_slot_id: slot.clone(), data })
        };
        lost.filter_map(restore).collect()
    }

    /// How long ago the call was made. A clock that is ahead of ours counts as that much too.
    fn age(&self) -> Option<Duration> {
        let Stage::Begun { unix_seconds } = self.account.as_ref()?.stage else { return None };
        Some(since_epoch().abs_diff(Duration::from_secs(unix_seconds)))
    }

    pub async fn scan(&self, world: &World, ledger: &Ledger) -> Result<Vec<Slot>> {
        world.scan(&self.host, &ledger.location.ledger, true).await
    }
}

/// Whether a slot has a component of this type.
pub(super) async fn carries(world: &World, slot: &str, type_name: &str) -> Result<bool> {
    let components = world.slot(slot, 0, false).await?.map(|slot| slot.components).unwrap_or_default();
    Ok(components.iter().any(|component| component.component_type.as_deref() == Some(type_name)))
}

/// The values that a user would set in the inspector.
pub(super) fn plain_values(members: &Members) -> impl Iterator<Item = (&str, &Field)> {
    members.iter().filter_map(|(name, member)| match &member.content {
        Content::Field(field @ (Field::Value(_) | Field::Enum(_))) if !name.starts_with('_') => Some((&**name, field)),
        _ => None,
    })
}

pub(super) fn id_of(component: &Component) -> &str {
    component.id.as_deref().unwrap_or_default()
}

fn ids_in(slot: &Slot) -> impl Iterator<Item = &str> {
    std::iter::once(slot.id()).chain(slot.components.iter().map(id_of))
}

fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
