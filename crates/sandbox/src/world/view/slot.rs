//! Looking at a slot.

use glam::{Mat4, Quat, Vec3};

use super::{ComponentView, MemberView, is_marker_tag};
use crate::world::{Key, NOTHING, ROOT, World};

/// A slot.
#[derive(Clone, Copy)]
pub struct SlotView<'w> {
    pub(super) world: &'w World,
    pub(in crate::world) key: Key,
}

impl<'w> SlotView<'w> {
    /// Its ID. Like a read over the link, this hands out a `Reso_` ID if it has none.
    pub fn id(self) -> String {
        self.world.id_of(self.key)
    }

    pub(in crate::world) fn world(self) -> &'w World {
        self.world
    }

    /// Its name; empty for null.
    pub fn name(self) -> &'w str {
        self.member("name").and_then(MemberView::text).unwrap_or_default()
    }

    /// Its tag.
    pub fn tag(self) -> Option<&'w str> {
        self.member("tag")?.text()
    }

    /// The names from below the root down to it, joined by `/`. The root's path is empty.
    pub fn path(self) -> String {
        let mut names: Vec<&str> = self.ancestors().filter(|slot| slot.key != ROOT).map(Self::name).collect();
        names.reverse();
        names.join("/")
    }

    /// Whether it is, or lies below, one of the slots in which resobridge keeps its records.
    #[doc(hidden)]
    pub fn is_marker(self) -> bool {
        self.ancestors().any(|slot| slot.tag().is_some_and(is_marker_tag))
    }

    /// Its parent; the root has none.
    pub fn parent(self) -> Option<Self> {
        Some(Self { key: self.world.at(self.key).owner, ..self }).filter(|parent| parent.key != NOTHING)
    }

    /// Itself, its parent, and so on up to the root.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |slot| slot.parent())
    }

    /// Its children by `orderOffset`, then in the order of their arrival.
    pub fn children(self) -> Vec<Self> {
        self.world.sorted_children(self.key).into_iter().map(|key| Self { key, ..self }).collect()
    }

    /// Itself and every slot below it, in the order of the tree.
    pub fn walk(self) -> impl Iterator<Item = Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|slot| pending.extend(slot.children().into_iter().rev())))
    }

    /// Its components, oldest first.
    pub fn components(self) -> Vec<ComponentView<'w>> {
        let keys = self.world.slot_body(self.key).into_iter().flat_map(|body| &body.components);
        keys.map(|key| self.world.component_view(*key)).collect()
    }

    /// Its first component of this [type](ComponentView::is).
    pub fn component(self, type_name: &str) -> Option<ComponentView<'w>> {
        self.components().into_iter().find(|component| component.is(type_name))
    }

    /// One of its members by wire name, such as `isActive`.
    pub fn member(self, name: &str) -> Option<MemberView<'w>> {
        self.world.member_view(self.key, name)
    }

    /// Its members. That called `parent` holds nothing; see [`parent`](Self::parent).
    pub fn members(self) -> Vec<(&'w str, MemberView<'w>)> {
        self.world.worker(self.key).members()
    }

    /// Its position within its parent.
    pub fn position(self) -> Vec3 {
        self.member("position").and_then(MemberView::get).unwrap_or_default()
    }

    /// Its rotation within its parent.
    pub fn rotation(self) -> Quat {
        self.member("rotation").and_then(MemberView::get).unwrap_or_default()
    }

    /// Its scale within its parent.
    pub fn scale(self) -> Vec3 {
        self.member("scale").and_then(MemberView::get).unwrap_or_default()
    }

    /// From its own space to its parent's.
    pub fn local_matrix(self) -> Mat4 {
        let rotation = glam::Vec4::from(self.rotation()).try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4);
        Mat4::from_scale_rotation_translation(self.scale(), rotation, self.position())
    }

    /// From its own space to the world's.
    pub fn world_matrix(self) -> Mat4 {
        self.ancestors().fold(Mat4::IDENTITY, |matrix, slot| slot.local_matrix() * matrix)
    }
}
