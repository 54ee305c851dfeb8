//! Looking at the world without changing it.

mod component;
mod member;
mod slot;

use std::fmt;

use super::{Form, Key, ROOT, World};
use crate::Asset;
pub use component::ComponentView;
pub use member::MemberView;
pub use slot::SlotView;

const MARKER_TAGS: [&str; 3] = ["resobridge:turn", "resobridge:registry", "resobridge:ledger"];

pub(crate) fn is_marker_tag(tag: &str) -> bool {
    MARKER_TAGS.iter().any(|marker| tag.starts_with(marker))
}

impl World {
    /// The topmost slot.
    pub fn root(&self) -> SlotView<'_> {
        SlotView { world: self, key: ROOT }
    }

    /// The slot, component or member with this ID.
    pub fn by_id(&self, id: &str) -> Option<Target<'_>> {
        self.target_view(self.lookup(id)?)
    }

    /// The first slot whose path is, or else ends in, these names: `Lamp` or `Room/Lamp`. Markers are passed over.
    pub fn find(&self, path: &str) -> Option<SlotView<'_>> {
        let all = self.find_all(path);
        all.iter().find(|slot| slot.path() == path).or(all.first()).copied()
    }

    /// Every slot whose path ends in these names, in the order of the tree. Markers are passed over.
    pub fn find_all(&self, path: &str) -> Vec<SlotView<'_>> {
        let fits = |slot: &SlotView<'_>| {
            let mut rest = path;
            for above in slot.ancestors() {
                match rest.strip_suffix(above.name()).map(|before| (before, before.strip_suffix('/'))) {
                    Some(("", _)) => return !slot.is_marker(),
                    Some((_, Some(before))) => rest = before,
                    _ => break,
                }
            }
            false
        };
        self.root().walk().filter(fits).collect()
    }

    /// Every component of this [type](ComponentView::is), in the order of the tree.
    pub fn components(&self, type_name: &str) -> Vec<ComponentView<'_>> {
        self.root().walk().flat_map(SlotView::components).filter(|component| component.is(type_name)).collect()
    }

    /// What was imported under this URL.
    pub fn asset(&self, url: &str) -> Option<&Asset> {
        self.assets.get(url).map(|asset| &**asset)
    }

    pub(super) fn target_view(&self, key: Key) -> Option<Target<'_>> {
        let facts = self.at(key).facts;
        self.is_alive(key).then(|| match facts.form {
            Form::Slot => Target::Slot(SlotView { world: self, key }),
            Form::Component => Target::Component(self.component_view(key)),
            _ => Target::Member(MemberView { world: self, facts, key: Some(key), near: key }),
        })
    }

    pub(super) fn component_view(&self, key: Key) -> ComponentView<'_> {
        ComponentView { world: self, key }
    }

    pub(super) fn member_view(&self, owner: Key, name: &str) -> Option<MemberView<'_>> {
        self.worker(owner).member(name)
    }

    fn worker(&self, key: Key) -> MemberView<'_> {
        MemberView { world: self, facts: self.at(key).facts, key: Some(key), near: key }
    }

    pub(super) fn sorted_children(&self, slot: Key) -> Vec<Key> {
        let mut children: Vec<Key> =
            self.slot_body(slot).iter().flat_map(|body| &body.children).map(|(_, key)| *key).collect();
        children.sort_by_cached_key(|child| self.member_view(*child, "orderOffset").and_then(MemberView::get::<i64>));
        children
    }
}

/// Anything that a reference can point at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target<'w> {
    /// A slot.
    Slot(SlotView<'w>),
    /// A component.
    Component(ComponentView<'w>),
    /// A member, or an element of a collection.
    Member(MemberView<'w>),
}

impl<'w> Target<'w> {
    /// The slot that it is, or belongs to.
    pub fn slot(self) -> SlotView<'w> {
        match self {
            Self::Slot(slot) => slot,
            Self::Component(component) => component.slot(),
            Self::Member(member) => member.slot(),
        }
    }

    /// The component that it is, or belongs to.
    pub fn component(self) -> Option<ComponentView<'w>> {
        match self {
            Self::Slot(_) => None,
            Self::Component(component) => Some(component),
            Self::Member(member) => member.component(),
        }
    }

    /// The member that it is.
    pub fn member(self) -> Option<MemberView<'w>> {
        if let Self::Member(member) = self { Some(member) } else { None }
    }
}

/// Views are equal when they show the same thing.
macro_rules! identity {
    ($($view:ident: |$this:ident| $identity:expr, $label:expr;)*) => {$(
        impl PartialEq for $view<'_> {
            fn eq(&self, other: &Self) -> bool {
                let identity = |$this: &Self| $identity;
                std::ptr::eq(self.world, other.world) && identity(self) == identity(other)
            }
        }

        impl Eq for $view<'_> {}

        impl fmt::Debug for $view<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let $this = *self;
                f.write_str(&$label)
            }
        }
    )*};
}

identity! {
    SlotView: |slot| slot.key, format!("/{}", slot.path());
    ComponentView: |component| component.key, format!("{:?}:{}", component.slot(), component.type_name());
    MemberView: |member| (member.near, member.facts.identity()), format!("{} on {:?}", member.facts.short, member.slot());
}
