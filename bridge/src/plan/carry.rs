//! Carries in-world edits from a component to the one that takes its place.

use resobridge_link::{Component, Content, Member, Members};

use super::edited::differs_from_default;
use super::merge::{Conflict, former_positions, is_set_reference};
use crate::ledger::digest::{self, Digest};
use crate::ledger::{Entry, Links};
use crate::members::{is_in_place, shrinks, writable};

/// What users changed on the old component, as members for the new one, and the edits that cannot stay.
///
/// `defaults` are those of the old one's type.
pub(super) fn carried_edits(
    (old_entry, old): (&Entry, &Component),
    (new_entry, new): (&Entry, &Component),
    defaults: Option<&Members>,
    links: &Links,
) -> (Members, Vec<Conflict>) {
    let (mut edits, mut conflicts) = (Members::new(), Vec::new());
    let is_same_type = old.component_type == new.component_type;
    // A provider's URL is its content, which the new one gets from the source.
    for (name, was) in old.members.iter().filter(|(name, _)| *name != "URL" || old_entry.upload.is_none()) {
        let label = digest::label_of(name);
        let fresh = new.members.get(name).filter(|fresh| fresh.content.kind() == was.content.kind());
        let is_edited = is_set_reference(name, was) || differs_from_default(name, was, defaults);
        let mut is_overruled = false;
        let result = match (digest::find(&old_entry.members, label), digest::find(&new_entry.members, label), fresh) {
            (Some(sent), Some(wanted), Some(fresh)) => carry(sent, was, wanted, fresh, links, &mut is_overruled),
            // Within one type the engine's own state comes along too.
            (None, None, Some(_)) if is_same_type => {
                let is_default =
                    defaults.and_then(|all| all.get(name)).is_some_and(|default| is_in_place(default, was));
                writable(was).filter(|_| !is_default && was.content != Content::Reference(None))
            }
            (None, None, Some(_)) if is_edited && holds_the_same(old, new, name) => writable(was),
            (None, _, fresh) => {
                is_overruled =
                    is_edited && !writable(was).zip(fresh).is_some_and(|(was, fresh)| is_in_place(&was, fresh));
                None
            }
            (Some(sent), None, Some(_))
                if !links.bear_out(sent, was) && !is_same_type && holds_the_same(old, new, name) =>
            {
                writable(was)
            }
            (Some(sent), ..) => {
                is_overruled = !links.bear_out(sent, was);
                None
            }
        };
        conflicts.extend(is_overruled.then(|| Conflict { member: name.clone(), was: was.clone() }));
        let changes =
            |result: &Member| fresh.is_some_and(|fresh| !is_in_place(result, fresh) && !shrinks(result, fresh));
        edits.extend(result.filter(changes).map(|result| (name.clone(), result)));
    }
    (edits, conflicts)
}

/// Whether two components' members of one name hold the same type of thing.
fn holds_the_same(old: &Component, new: &Component, name: &str) -> bool {
    let schema = resobridge_bindings::schema();
    let content = |component: &Component| {
        let type_ref = schema.parse_type(component.component_type.as_deref()?).ok()?;
        Some(schema.member(&type_ref, name).ok()?.shape.content.clone())
    };
    content(old).is_some_and(|old| Some(old) == content(new))
}

fn carry(
    sent: &Digest,
    was: &Member,
    wanted: &Digest,
    fresh: &Member,
    links: &Links,
    is_overruled: &mut bool,
) -> Option<Member> {
    match (sent, &was.content, wanted, &fresh.content) {
        (.., Digest::Initial(_), _) if sent.is_outdated_by(was) => writable(was),
        _ if links.bear_out(sent, was) => writable(fresh),
        (Digest::List(old), Content::List(were), Digest::List(new), Content::List(are)) if were.len() >= old.len() => {
            let ours =
                new.iter().zip(are).zip(former_positions(old, new)).map(
                    |(((_, wanted), fresh), former)| match former {
                        Some(former) => carry(&old[former].1, &were[former], wanted, fresh, links, is_overruled),
                        None => writable(fresh),
                    },
                );
            let elements = ours.chain(were[old.len()..].iter().map(writable)).collect::<Option<_>>()?;
            Some(Member::new(Content::List(elements)))
        }
        _ if sent == wanted => writable(was),
        _ => {
            *is_overruled |= !writable(was).is_some_and(|was| is_in_place(&was, fresh));
            writable(fresh)
        }
    }
}
