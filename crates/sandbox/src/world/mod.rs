//! The data model: slots, components and members in one arena.
//!
//! A place in the arena is never used twice, so a reference to something removed needs no clean-up. Members come to
//! exist when they are first written or given an ID.

mod behaviour;
mod copy;
mod defaults;
mod editing;
mod facts;
mod gaps;
mod ids;
mod methods;
mod news;
mod operations;
mod read;
mod serial;
mod tidying;
mod tree;
mod undo;
mod view;
mod write;

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use indexmap::IndexMap;
use resobridge_link::{Field, ROOT_SLOT_ID};

use crate::error::{Result, require};
use crate::{Asset, Options};
pub use behaviour::Moment;
use behaviour::Session;
pub(crate) use behaviour::{Aim, Figure, HOST, UserId};
use facts::{Facts, FieldFacts, Form};
pub(crate) use gaps::Gaps;
use ids::Ids;
use methods::Call;
pub use methods::CallView;
pub use tree::TreeStyle;
pub use undo::Deletion;
pub(crate) use view::is_marker_tag;
pub use view::{ComponentView, MemberView, SlotView, Target};

const IMPORTED_URL: &str = "local://sandbox/";
const SAVED_URL: &str = "resdb:///sandbox-";

/// A place in the arena.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key(usize);

/// Owns the root, and is what spent IDs name.
const NOTHING: Key = Key(0);
const ROOT: Key = Key(1);

#[derive(Clone)]
struct Element {
    facts: &'static Facts,
    owner: Key,
    client_id: Option<Arc<str>>,
    /// The number in its `Reso_` ID, or 0 before it is first seen.
    seen_as: Cell<usize>,
    is_written: bool,
    /// The world's `ticks` when it last may have changed.
    changed_at: u64,
    body: Body,
}

/// The members that exist, each with its place in [`Facts::members`].
type Touched = Vec<(usize, Key)>;

#[derive(Clone)]
enum Body {
    Gone,
    Slot(Box<SlotBody>),
    Worker(Touched),
    Field(Field),
    Reference(Option<Key>),
    List(Vec<Key>),
    Dictionary(Box<IndexMap<String, Key>>),
    Empty,
}

#[derive(Clone, Default)]
struct SlotBody {
    members: Touched,
    components: BTreeSet<Key>,
    /// By their `arrival`.
    children: BTreeSet<(u64, Key)>,
    /// The world's `ticks` when it came to its parent.
    arrival: u64,
}

/// Everything that a sandbox holds. Look at it through [`Sandbox::read`](crate::Sandbox::read).
pub struct World {
    elements: Vec<Element>,
    ids: Ids,
    /// Grows with each change to an element.
    ticks: u64,
    /// For each member, the last drive that was pointed at it.
    drivers: HashMap<Key, Key>,
    assets: HashMap<String, Arc<Asset>>,
    calls: Vec<Call>,
    session: Session,
    component_types: HashMap<String, &'static Facts>,
    /// Whether a target fits a reference, by the identities of their facts.
    fits: HashMap<(usize, usize), bool>,
    engine_defaults: bool,
    pub(crate) avatar_setup: bool,
    driven_reads: bool,
    pub(crate) is_strict: bool,
    pub(crate) gaps: Gaps,
}

impl World {
    pub(crate) fn new(options: &Options) -> Self {
        let mut world = Self {
            elements: Vec::new(),
            ids: Ids::default(),
            ticks: 0,
            drivers: HashMap::new(),
            assets: HashMap::new(),
            calls: Vec::new(),
            session: Session::default(),
            component_types: HashMap::new(),
            fits: HashMap::new(),
            engine_defaults: options.engine_defaults,
            avatar_setup: options.avatar_setup,
            driven_reads: options.driven_reads,
            is_strict: options.strict,
            gaps: Gaps::default(),
        };
        for _ in [NOTHING, ROOT] {
            world.create(Facts::slot(), NOTHING);
        }
        world.at_mut(NOTHING).body = Body::Gone;
        world.reset_ids();
        if let Some(index) = Facts::slot().member_index("name") {
            let name = world.touch(ROOT, index);
            world.at_mut(name).body = Body::Field(ROOT_SLOT_ID.into());
        }
        world
    }

    /// Keeps an imported asset, and returns its URL.
    pub(crate) fn add_asset(&mut self, asset: Asset) -> String {
        let url = fresh_url(IMPORTED_URL);
        self.assets.insert(url.clone(), Arc::new(asset));
        url
    }

    fn at(&self, key: Key) -> &Element {
        &self.elements[key.0]
    }

    fn at_mut(&mut self, key: Key) -> &mut Element {
        self.ticks += 1;
        // A member is no longer driven once its drive has gone, or points elsewhere.
        if let (Body::Reference(Some(target)), Form::Reference { is_drive: true, .. }) =
            (&self.at(key).body, &self.at(key).facts.form)
        {
            let target = target.0;
            self.elements[target].changed_at = self.ticks;
        }
        let element = &mut self.elements[key.0];
        element.changed_at = self.ticks;
        element
    }

    fn is_alive(&self, key: Key) -> bool {
        !matches!(self.at(key).body, Body::Gone)
    }

    fn slot_body(&self, key: Key) -> Option<&SlotBody> {
        if let Body::Slot(slot) = &self.at(key).body { Some(slot) } else { None }
    }

    fn slot_body_mut(&mut self, key: Key) -> Option<&mut SlotBody> {
        if let Body::Slot(slot) = &mut self.at_mut(key).body { Some(slot) } else { None }
    }

    fn unset(&self, field: &'static FieldFacts) -> &'static Field {
        field.engine_default.as_ref().filter(|_| self.engine_defaults).unwrap_or(&field.unset)
    }

    fn create(&mut self, facts: &'static Facts, owner: Key) -> Key {
        let body = match &facts.form {
            Form::Slot => Body::Slot(Box::default()),
            Form::Component | Form::Object => Body::Worker(Vec::new()),
            Form::Field(field) => Body::Field(self.unset(field).clone()),
            Form::Reference { .. } => Body::Reference(None),
            Form::List(_) => Body::List(Vec::new()),
            Form::Dictionary { .. } => Body::Dictionary(Box::default()),
            Form::Empty | Form::Opaque => Body::Empty,
        };
        let (seen_as, changed_at) = (Cell::new(0), self.ticks);
        self.elements.push(Element { facts, owner, client_id: None, seen_as, is_written: false, changed_at, body });
        Key(self.elements.len() - 1)
    }

    fn touched(&self, owner: Key, index: usize) -> Option<Key> {
        let members = match &self.at(owner).body {
            Body::Slot(slot) => &slot.members,
            Body::Worker(members) => members,
            _ => return None,
        };
        members.iter().find(|(own, _)| *own == index).map(|(_, key)| *key)
    }

    fn touch(&mut self, owner: Key, index: usize) -> Key {
        self.touched(owner, index).unwrap_or_else(|| {
            let key = self.create(&self.at(owner).facts.members()[index].1, owner);
            match &mut self.at_mut(owner).body {
                Body::Slot(slot) => slot.members.push((index, key)),
                Body::Worker(members) => members.push((index, key)),
                _ => {}
            }
            key
        })
    }

    fn touch_named(&mut self, owner: Key, name: &str) -> Result<Key> {
        let facts = self.at(owner).facts;
        match facts.member_index(name).filter(|_| !self.gaps.lacks_member(&facts.type_ref, name)) {
            Some(index) => Ok(self.touch(owner, index)),
            None => Err(crate::Error::Violation(format!("there is no member {name:?}"))),
        }
    }

    fn attach(&mut self, slot: Key, parent: Key) {
        self.at_mut(slot).owner = parent;
        let arrival = self.ticks;
        if let Some(body) = self.slot_body_mut(slot) {
            body.arrival = arrival;
        }
        if let Some(body) = self.slot_body_mut(parent) {
            body.children.insert((arrival, slot));
        }
    }

    /// Takes a slot, component or list element away from its owner.
    fn detach(&mut self, key: Key) {
        let arrival = self.slot_body(key).map(|slot| slot.arrival);
        match (&mut self.at_mut(self.at(key).owner).body, arrival) {
            (Body::Slot(parent), Some(arrival)) => drop(parent.children.remove(&(arrival, key))),
            (Body::Slot(slot), None) => drop(slot.components.remove(&key)),
            (Body::List(elements), _) => elements.retain(|element| *element != key),
            (Body::Dictionary(elements), _) => elements.retain(|_, element| *element != key),
            _ => {}
        }
    }

    fn reparent(&mut self, slot: Key, parent: Key) -> Result<()> {
        if self.at(slot).owner != parent {
            require!(self.owners(parent).all(|above| above != slot), "a slot cannot be moved under itself");
            self.detach(slot);
            self.attach(slot, parent);
        }
        Ok(())
    }

    fn destroy(&mut self, key: Key) {
        self.detach(key);
        for part in self.parts(key) {
            self.at_mut(part).body = Body::Gone;
        }
    }

    /// The element, its owner, and so on up to the root.
    fn owners(&self, key: Key) -> impl Iterator<Item = Key> {
        std::iter::successors(Some(key), |key| Some(self.at(*key).owner)).take_while(|key| *key != NOTHING)
    }

    /// The element and all that it owns, owners first and siblings in their order.
    fn parts(&self, key: Key) -> Vec<Key> {
        let mut parts = vec![key];
        let mut next = 0;
        while let Some(&part) = parts.get(next) {
            next += 1;
            match &self.at(part).body {
                Body::Slot(slot) => {
                    parts.extend(slot.members.iter().map(|(_, key)| key).chain(&slot.components));
                    parts.extend(slot.children.iter().map(|(_, key)| key));
                }
                Body::Worker(members) => parts.extend(members.iter().map(|(_, key)| key)),
                Body::List(elements) => parts.extend(elements),
                Body::Dictionary(elements) => parts.extend(elements.values()),
                Body::Gone | Body::Field(_) | Body::Reference(_) | Body::Empty => {}
            }
        }
        parts
    }

    /// What a reference points at, if that still exists.
    fn target_of(&self, key: Key) -> Option<Key> {
        if let Body::Reference(target) = self.at(key).body { target.filter(|key| self.is_alive(*key)) } else { None }
    }
}

fn fresh_url(prefix: &str) -> String {
    format!("{prefix}{:032x}", fastrand::u128(..))
}
