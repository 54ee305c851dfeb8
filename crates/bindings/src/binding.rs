//! A component without its Rust type.

use std::borrow::Cow;

use resobridge_link::Members;

use crate::setting::{put, to_members};
use crate::{Setting, Settings, Target};

/// A component that holds only what was set. Any other member keeps the engine's default and is never sent.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Binding {
    /// The wire spelling of its type.
    pub type_name: Cow<'static, str>,
    /// What was set.
    pub members: Settings,
}

impl Binding {
    /// A component with nothing set. Unlike [`by_name`](Self::by_name), this checks nothing.
    pub fn new(type_name: impl Into<Cow<'static, str>>) -> Self {
        Self { type_name: type_name.into(), members: Settings::new() }
    }

    /// What a member was set to.
    pub fn get(&self, member: &str) -> Option<&Setting> {
        self.members.iter().find(|(name, _)| name == member).map(|(_, setting)| setting)
    }

    /// Sets a member. Unlike [`set`](Self::set), this checks nothing.
    pub fn insert(&mut self, member: impl Into<Cow<'static, str>>, setting: impl Into<Setting>) {
        put(&mut self.members, member.into(), setting.into());
    }

    /// What was set, as the `members` of a request. `id_of` gives the engine ID of each target.
    #[doc(hidden)]
    pub fn to_members(&self, id_of: &mut impl FnMut(&Target) -> Option<String>) -> Members {
        to_members(&self.members, id_of)
    }
}
