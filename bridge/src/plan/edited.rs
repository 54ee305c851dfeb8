//! Whether someone in the world has changed a member of ours.

use resobridge_link::{Content, Member, Members, Value};

use crate::ledger::digest::{self, Digest};
use crate::ledger::{Entry, Links};
use crate::members::is_in_place;

/// `defaults` are the members of a fresh component of that type, if they have been read. A provider's URL counts only
/// if it was cleared: see [`urls`](super::urls) for the rest.
pub(crate) fn is_edited(entry: &Entry, name: &str, live: &Member, defaults: Option<&Members>, links: &Links) -> bool {
    differs_from_sent(entry, (name, digest::find(&entry.members, digest::label_of(name))), live, defaults, links)
}

/// [`is_edited`], for a member whose digest in `entry` has been looked up.
pub(crate) fn differs_from_sent(
    entry: &Entry,
    (name, sent): (&str, Option<&Digest>),
    live: &Member,
    defaults: Option<&Members>,
    links: &Links,
) -> bool {
    match sent {
        Some(sent) => !links.bear_out(sent, live),
        None if name == "URL" => entry.upload.is_some() == (live.content == Value::Uri(None).into()),
        None => differs_from_default(name, live, defaults),
    }
}

/// For a member that we never set.
pub(super) fn differs_from_default(name: &str, live: &Member, defaults: Option<&Members>) -> bool {
    match (defaults.and_then(|defaults| defaults.get(name)), name) {
        (Some(default), _) => is_users_to_edit(name, default) && !is_in_place(default, live),
        (None, "Enabled" | "persistent" | "isPersistent") => live.content == false.into(),
        (None, "tag") => live.content != Value::String(None).into() && live.content != "".into(),
        (None, _) => !name.starts_with('_') && matches!(live.content, Content::Reference(Some(_))),
    }
}

/// Whether a member that we never set can only differ from `default` through a user's edit. The engine keeps its own
/// state in members whose names start with an underscore, and in references and lists that it fills by itself.
pub(super) fn is_users_to_edit(name: &str, default: &Member) -> bool {
    !name.starts_with('_') && name != "URL" && matches!(default.content, Content::Field(_) | Content::Reference(None))
}
