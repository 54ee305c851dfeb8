//! Turns declared settings into members with engine IDs.

use std::borrow::Cow;

use resobridge_bindings::{Key, Setting, Settings, Step, Target};
use resobridge_link::{Content, Field, Member, Members, Value};
use rustc_hash::FxHashMap;

use super::Goal;
use crate::ledger::digest::{Digest, ORDER, SLOT_MEMBERS};
use crate::ledger::{Entry, Ledger, RecordIndex, object_id};
use crate::members::member_at;
use crate::snapshot::{Body, Index, Snapshot};
use crate::world::{Id, random_prefix};

/// An object's settings, in the order of its wanted entry's digests.
pub(crate) fn settings_of<'a>(snapshot: &'a Snapshot, index: Index, wanted: &Entry) -> Cow<'a, Settings> {
    let slot = match &snapshot.objects[index].body {
        Body::Slot(slot) => slot,
        Body::Component(component) => return Cow::Borrowed(&component.binding.members),
        Body::Effect(_) | Body::Withdrawn => return Cow::default(),
    };
    let order = if let Digest::Order(order) = wanted.members[ORDER].1 { order } else { 0 };
    let settings = [
        Setting::Reference(slot.parent.map(|parent| Key(parent as u64).into())),
        Setting::Field(Field::Value(Value::String(Some(slot.name.clone())))),
        Setting::Field(slot.transform.position.into()),
        Setting::Field(slot.transform.rotation.into()),
        Setting::Field(slot.transform.scale.into()),
        Setting::Field(slot.active.into()),
        Setting::Field(order.into()),
    ];
    Cow::Owned(SLOT_MEMBERS.into_iter().map(Cow::Borrowed).zip(settings).collect())
}

/// Knows the IDs of declared objects and their members, as far as they exist at this point of a commit.
pub(crate) struct Resolver<'a> {
    pub snapshot: &'a Snapshot,
    /// Those of existing objects.
    pub ids: FxHashMap<Index, Id>,
    /// The start of the IDs that this commit gives, and for each object that it has added, the end.
    pub prefix: String,
    numbers: Vec<Option<u32>>,
    /// The members of existing objects whose members are referred to.
    pub read: FxHashMap<Index, &'a Members>,
    /// IDs that this commit gives to members, which is only safe in the operation that creates them.
    pub given: FxHashMap<(Index, &'a [Step]), String>,
    /// For each object, whether this commit adds or changes it, so that a reference that fails now may work in the next round.
    pub in_flux: Vec<bool>,
    pub has_deferred: bool,
}

/// The members of the objects that were read.
pub(super) type Observed = FxHashMap<RecordIndex, Members>;

impl<'a> Resolver<'a> {
    /// One that knows of `objects`, and of what they sit in and refer to.
    pub fn around(goal: &'a Goal, ledger: &Ledger, observed: &'a Observed, objects: &[Index]) -> Self {
        let (mut ids, mut read) = (FxHashMap::default(), FxHashMap::default());
        let known = goal.neighbours(objects.iter()).into_iter().chain(objects.iter().copied());
        for (index, record) in known.filter_map(|index| Some((index, goal.pairing.record_of[index]?))) {
            ids.extend(ledger.id(record).map(|id| (index, id.clone())));
            read.extend(observed.get(&record).map(|members| (index, members)));
        }
        let (snapshot, count, given) = (&goal.snapshot, goal.snapshot.objects.len(), FxHashMap::default());
        let (prefix, numbers, in_flux) = (random_prefix(), vec![None; count], vec![false; count]);
        Self { snapshot, ids, prefix, numbers, read, given, in_flux, has_deferred: false }
    }

    pub fn note_added(&mut self, index: Index, number: u32) {
        self.numbers[index] = Some(number);
    }

    pub fn id_of_object(&self, index: Index) -> Option<String> {
        let added = self.numbers[index].map(|number| object_id(&self.prefix, number));
        added.as_ref().or_else(|| self.ids.get(&index)).map(|id| id.as_str().to_owned())
    }

    pub fn id_of(&mut self, target: &Target) -> Option<String> {
        let index = self.snapshot.find(target.object)?;
        let id = match (self.id_of_object(index), target.path.as_slice()) {
            (None, _) => None,
            (Some(id), []) => Some(id),
            (Some(_), path) => self.given.get(&(index, path)).cloned().or_else(|| {
                let may_shift = self.in_flux[index] && path.iter().any(|step| matches!(step, Step::Element(_)));
                member_at(self.read.get(&index).filter(|_| !may_shift)?, path)?.id.clone()
            }),
        };
        self.has_deferred |= id.is_none() && self.in_flux[index];
        id
    }

    /// The member to send. `digest` starts as the wanted one, and ends as what is really sent.
    pub fn build(&mut self, setting: &Setting, digest: &mut Digest) -> Member {
        let member = setting.to_member(&mut |target| self.id_of(target));
        note_unlinked(&member, digest);
        member
    }
}

fn note_unlinked(member: &Member, digest: &mut Digest) {
    match (&member.content, digest) {
        (Content::Reference(None), digest) if digest.target().is_some() => *digest = Digest::Unlinked,
        (Content::List(elements), Digest::List(parts)) => {
            elements.iter().zip(parts.iter_mut()).for_each(|(element, (_, part))| note_unlinked(element, part));
        }
        (Content::SyncObject(members) | Content::Dictionary { elements: members, .. }, Digest::Object(parts)) => {
            members.values().zip(parts.iter_mut()).for_each(|(member, (_, part))| note_unlinked(member, part));
        }
        _ => {}
    }
}
