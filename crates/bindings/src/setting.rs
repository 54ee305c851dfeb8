//! What a member has been set to.

use std::borrow::Cow;

use resobridge_link::{Content, Field, Member, Members};

use crate::{Handle, Null, Target};

/// Members by name, or a dictionary's entries by key, in the order in which they were first set.
pub type Settings = Vec<(Cow<'static, str>, Setting)>;

/// What a member has been set to. Unlike a member on the wire, it knows no engine IDs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Setting {
    /// Data.
    Field(Field),
    /// A reference, which may be null.
    Reference(Option<Target>),
    /// The whole of a list.
    List(Vec<Setting>),
    /// Those members of a sync object that were set.
    Object(Settings),
    /// The whole of a dictionary.
    Dictionary {
        /// A primitive's name, or `enum`.
        key_type: Cow<'static, str>,
        /// The entries, with their keys as text.
        entries: Settings,
    },
}

impl Setting {
    /// Its form on the wire. `id_of` gives the engine ID of each target, and a target without one becomes null.
    #[doc(hidden)]
    pub fn to_member(&self, id_of: &mut impl FnMut(&Target) -> Option<String>) -> Member {
        Member::new(match self {
            Self::Field(field) => Content::Field(field.clone()),
            Self::Reference(target) => Content::Reference(target.as_ref().and_then(id_of)),
            Self::List(elements) => Content::List(elements.iter().map(|element| element.to_member(id_of)).collect()),
            Self::Object(members) => Content::SyncObject(to_members(members, id_of)),
            Self::Dictionary { key_type, entries } => {
                Content::Dictionary { key_type: key_type.to_string(), elements: to_members(entries, id_of) }
            }
        })
    }
}

impl<T: Into<Field>> From<T> for Setting {
    fn from(field: T) -> Self {
        Self::Field(field.into())
    }
}

impl<T> From<&Handle<T>> for Setting {
    fn from(handle: &Handle<T>) -> Self {
        Self::Reference(Some(handle.target().clone()))
    }
}

impl From<Null> for Setting {
    fn from(_: Null) -> Self {
        Self::Reference(None)
    }
}

pub(crate) fn to_members(settings: &Settings, id_of: &mut impl FnMut(&Target) -> Option<String>) -> Members {
    settings.iter().map(|(name, setting)| (name.clone(), setting.to_member(id_of))).collect()
}

/// Sets `name`, in its old place if it was set before.
pub fn put(settings: &mut Settings, name: Cow<'static, str>, setting: Setting) {
    match settings.iter_mut().find(|(known, _)| *known == name) {
        Some((_, old)) => *old = setting,
        None => settings.push((name, setting)),
    }
}
