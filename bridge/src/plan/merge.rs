//! The three-way merge of one object: what was sent, what the source says now, and what the world holds.
//!
//! A value that the source has not changed keeps whatever the world has. One that it has changed is the source's,
//! unless it is a state that users have changed.

use std::borrow::Cow;

use resobridge_bindings::{Setting, Settings};
use resobridge_link::{Content, Member, Members};

use super::edited::{differs_from_default, is_users_to_edit};
use super::resolve::Resolver;
use crate::ledger::digest::{self, Digest, Digests, Label, PARENT, POSE, SLOT_MEMBERS};
use crate::ledger::{Entry, Kind, State};
use crate::members::{is_in_place, named_parts, shrinks, writable};

/// A value that was changed both in the world and in the source.
pub(crate) struct Conflict {
    pub member: Cow<'static, str>,
    pub was: Member,
}

#[derive(Default)]
pub(crate) struct Merged {
    /// Only the members that differ from the world.
    pub writes: Members,
    pub digests: Digests,
    pub conflicts: Vec<Conflict>,
    /// No update can get there, since a collection would have to shrink.
    pub needs_replacement: bool,
}

pub(crate) struct Merger<'a, 'b> {
    pub resolver: &'a mut Resolver<'b>,
    /// Whether a member can still be what a digest recorded.
    pub bears_out: &'a dyn Fn(&Digest, &Member) -> bool,
    /// The members of a fresh component of this type, if they have been read.
    pub defaults: Option<&'a Members>,
    /// The source wins everywhere.
    pub is_reverting: bool,
}

/// What one top-level member's merge found on its way.
struct Findings {
    has_conflict: bool,
    drops_a_part: bool,
}

impl Merger<'_, '_> {
    pub fn object(&mut self, recorded: &Entry, wanted: &Entry, settings: &Settings, live: &Members) -> Merged {
        let mut merged = Merged { digests: wanted.members.clone(), ..Merged::default() };
        for ((name, setting), (label, digest)) in settings.iter().zip(&mut merged.digests) {
            let is_unplaced = recorded.state == State::Displaced && *label == PARENT as Label;
            let before = if is_unplaced { Some(&Digest::Stale) } else { digest::find(&recorded.members, *label) };
            // The protocol leaves some kinds of member out of its replies.
            let unknown = Member::new(Content::Empty);
            let current = live.get(name).unwrap_or(&unknown);
            if before == Some(digest) && !self.is_reverting {
                continue;
            }
            let has_conflict = before.is_none()
                && !self.is_reverting
                && (is_set_reference(name, current) || differs_from_default(name, current, self.defaults));
            if has_conflict && matches!(digest, Digest::Initial(_)) {
                continue;
            }
            let mut findings = Findings { has_conflict, drops_a_part: false };
            let result = self.member(before, digest, setting, current, &mut findings);
            merged.needs_replacement |= findings.drops_a_part || shrinks(&result, current);
            if !is_in_place(&result, current) && *digest != Digest::Driven {
                merged
                    .conflicts
                    .extend(findings.has_conflict.then(|| Conflict { member: name.clone(), was: current.clone() }));
                merged.writes.insert(name.clone(), result);
            }
        }
        if wanted.is_component() {
            self.reset_undeclared(recorded, wanted, live, &mut merged);
        }
        if wanted.kind == Kind::Slot && merged.writes.contains_key(SLOT_MEMBERS[PARENT]) {
            for name in &SLOT_MEMBERS[POSE] {
                if let Some(kept) = live.get(*name).and_then(writable) {
                    merged.writes.entry(Cow::Borrowed(name)).or_insert(kept);
                }
            }
        }
        merged
    }

    /// Members that we no longer set go back to their defaults. When reverting, so do those that we never set.
    fn reset_undeclared(&self, recorded: &Entry, wanted: &Entry, live: &Members, merged: &mut Merged) {
        for (name, current) in live {
            let label = digest::label_of(name);
            let before = digest::find(&recorded.members, label);
            let default = self.defaults.and_then(|defaults| defaults.get(name));
            let result = match (before, &current.content) {
                _ if digest::find(&wanted.members, label).is_some() => None,
                (Some(_), Content::Reference(_)) => Some(Member::new(Content::Reference(None))),
                (Some(_), _) => default.and_then(writable),
                (None, _) if self.is_reverting => {
                    default.filter(|default| is_users_to_edit(name, default)).and_then(writable)
                }
                (None, _) => None,
            };
            let Some(result) = result.filter(|result| !is_in_place(result, current)) else { continue };
            merged.needs_replacement |= shrinks(&result, current);
            if !self.is_reverting && before.is_some_and(|before| !(self.bears_out)(before, current)) {
                merged.conflicts.push(Conflict { member: name.clone(), was: current.clone() });
            }
            merged.writes.insert(name.clone(), result);
        }
    }

    /// What the member should hold. `digest` starts as the wanted one, and ends as the one to record.
    fn member(
        &mut self,
        before: Option<&Digest>,
        digest: &mut Digest,
        setting: &Setting,
        live: &Member,
        findings: &mut Findings,
    ) -> Member {
        let kept = || writable(live);
        let whole = match (before, &mut *digest, setting, &live.content) {
            (Some(Digest::List(old)), Digest::List(new), Setting::List(settings), Content::List(elements))
                if elements.len() >= old.len() =>
            {
                Some(self.list(old, new, settings, elements, findings))
            }
            (
                Some(Digest::Object(old)),
                Digest::Object(new),
                Setting::Object(parts) | Setting::Dictionary { entries: parts, .. },
                _,
            ) => self.parts(old, new, parts, live, findings),
            (_, Digest::Driven, ..) => kept(),
            _ if self.is_reverting => None,
            (Some(before), digest, ..) if before == digest => kept(),
            (Some(before), Digest::Initial(_), ..) if before.is_outdated_by(live) => kept(),
            (Some(Digest::Unlinked), _, _, Content::Reference(Some(_))) => kept(),
            _ => None,
        };
        whole.unwrap_or_else(|| {
            let result = self.resolver.build(setting, digest);
            let was_edited = before.is_some_and(|before| !(self.bears_out)(before, live));
            findings.has_conflict |= was_edited && !self.is_reverting && !is_in_place(&result, live);
            result
        })
    }

    /// Elements are merged by label. Those that a user appended stay at the end.
    fn list(
        &mut self,
        old: &[(Label, Digest)],
        new: &mut Digests,
        settings: &[Setting],
        live: &[Member],
        findings: &mut Findings,
    ) -> Member {
        let mut elements = Vec::with_capacity(settings.len());
        let formers = former_positions(old, new);
        for ((setting, (_, digest)), former) in settings.iter().zip(new).zip(formers) {
            elements.push(match former {
                Some(former) => self.member(Some(&old[former].1), digest, setting, &live[former], findings),
                None => self.resolver.build(setting, digest),
            });
        }
        if !self.is_reverting {
            elements.extend(live[old.len()..].iter().filter_map(writable));
        }
        Member::new(Content::List(elements))
    }

    fn parts(
        &mut self,
        old: &[(Label, Digest)],
        new: &mut Digests,
        settings: &Settings,
        live: &Member,
        findings: &mut Findings,
    ) -> Option<Member> {
        let current = named_parts(&live.content)?;
        findings.drops_a_part |= old.iter().any(|(label, _)| digest::find(new, *label).is_none());
        let mut members = Members::new();
        for ((name, setting), (label, digest)) in settings.iter().zip(new) {
            let part = match current.get(name) {
                Some(part) => self.member(digest::find(old, *label), digest, setting, part, findings),
                None => self.resolver.build(setting, digest),
            };
            members.insert(name.clone(), part);
        }
        let Content::Dictionary { key_type, .. } = &live.content else {
            return Some(Member::new(Content::SyncObject(members)));
        };
        for (key, element) in
            current.iter().filter(|(key, _)| !self.is_reverting && digest::find(old, digest::label_of(key)).is_none())
        {
            writable(element).into_iter().for_each(|element| _ = members.entry(key.clone()).or_insert(element));
        }
        Some(Member::new(Content::Dictionary { key_type: key_type.clone(), elements: members }))
    }
}

/// For a member that we never set: whether someone has evidently pointed it somewhere.
pub(super) fn is_set_reference(name: &str, member: &Member) -> bool {
    !name.starts_with('_') && matches!(member.content, Content::Reference(Some(_)))
}

/// Where each element of a list used to be.
pub(super) fn former_positions(old: &[(Label, Digest)], new: &[(Label, Digest)]) -> Vec<Option<usize>> {
    let [old, new]: [Vec<Label>; 2] = [old, new].map(|parts| parts.iter().map(|(label, _)| *label).collect());
    (0..new.len()).map(|position| counterpart(position, &new, &old)).collect()
}

/// Where an element of `own` is in another version of the list. An unknown name in the place of a vanished one is that
/// element, renamed.
pub(super) fn counterpart(position: usize, own: &[Label], other: &[Label]) -> Option<usize> {
    let (label, in_its_place) = (own.get(position)?, other.get(position));
    if in_its_place == Some(label) {
        return Some(position);
    }
    let renamed = || in_its_place.filter(|stranger| !own.contains(stranger)).map(|_| position);
    other.iter().position(|candidate| candidate == label).or_else(renamed)
}
