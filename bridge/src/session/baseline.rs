//! What the world holds unless someone has been at it.

use std::collections::BTreeMap;

use resobridge_link::{Content, Member, Members};

use crate::ledger::digest::{self, Digest};
use crate::ledger::{Entry, Ledger, Links, RecordIndex};
use crate::plan::urls::OtherUrl;
use crate::plan::{Defaults, Goal, differs_from_sent};
use crate::snapshot::Index;

pub(super) struct Baseline<'a> {
    pub goal: &'a Goal,
    pub defaults: &'a Defaults,
    pub urls: BTreeMap<RecordIndex, OtherUrl>,
    pub links: Links,
}

/// One object's share of a [`Baseline`].
#[derive(Clone, Copy)]
pub(super) struct Expected<'a> {
    pub recorded: &'a Entry,
    pub wanted: &'a Entry,
    defaults: Option<&'a Members>,
    has_users_url: bool,
    links: &'a Links,
}

impl Baseline<'_> {
    pub fn of<'a>(&'a self, ledger: &'a Ledger, index: Index) -> Option<Expected<'a>> {
        let (goal, record) = (self.goal, self.goal.pairing.record_of[index]?);
        Some(Expected {
            recorded: &ledger.get(record)?.entry,
            wanted: goal.pairing.wanted[index].as_ref()?,
            defaults: goal.snapshot.component(index).and_then(|own| self.defaults.of(&own.binding.type_name)),
            has_users_url: matches!(self.urls.get(&record), Some(OtherUrl::SetByUser(_))),
            links: &self.links,
        })
    }
}

impl Expected<'_> {
    /// Whether a member may be other than it was sent.
    pub fn differs(&self, name: &str, live: &Member) -> bool {
        let label = digest::label_of(name);
        let sent = digest::find(&self.recorded.members, label);
        differs_from_sent(self.recorded, (name, sent), live, self.defaults, self.links)
            || sent.is_some_and(|sent| is_preempted(sent, live))
            || self.has_users_url && name == "URL"
            // A digest cannot tell one member of an object from another.
            || matches!(sent, Some(Digest::MemberLink(..))) && sent == digest::find(&self.wanted.members, label)
    }
}

/// Whether someone has set a reference that was waiting for its target. A sync leaves it so.
pub(super) fn is_preempted(sent: &Digest, live: &Member) -> bool {
    match (sent, &live.content) {
        (Digest::Unlinked, Content::Reference(target)) => target.is_some(),
        (Digest::List(parts), Content::List(elements)) => {
            parts.iter().zip(elements).any(|((_, part), element)| is_preempted(part, element))
        }
        _ => false,
    }
}
