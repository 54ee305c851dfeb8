//! Looking at the world without changing it.

use std::fmt;

use glam::{Mat4, Quat, Vec3};
use resobridge_link::{Field, Value};

use super::{Body, Facts, Form, Key, NOTHING, ROOT, World};
use crate::Asset;

const MARKER_TAGS: [&str; 2] = ["resobridge:registry", "resobridge:ledger"];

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

/// A slot.
#[derive(Clone, Copy)]
pub struct SlotView<'w> {
    world: &'w World,
    pub(super) key: Key,
}

impl<'w> SlotView<'w> {
    /// Its ID. Like a read over the link, this hands out a `Reso_` ID if it has none.
    pub fn id(self) -> String {
        self.world.id_of(self.key)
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

/// A component.
#[derive(Clone, Copy)]
pub struct ComponentView<'w> {
    world: &'w World,
    pub(super) key: Key,
}

impl<'w> ComponentView<'w> {
    /// Its ID. Like a read over the link, this hands out a `Reso_` ID if it has none.
    pub fn id(self) -> String {
        self.world.id_of(self.key)
    }

    /// Its type without assemblies and namespaces, such as `ValueCopy<float3>`.
    pub fn type_name(self) -> &'static str {
        &self.world.at(self.key).facts.short
    }

    /// Its type as the wire spells it.
    pub fn full_type_name(self) -> &'static str {
        &self.world.at(self.key).facts.spelling
    }

    /// Whether this is its short or full type name. Generic arguments may be left off the short one.
    pub fn is(self, type_name: &str) -> bool {
        let rest = self.type_name().strip_prefix(type_name);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('<')) || self.full_type_name() == type_name
    }

    /// The slot that it is attached to.
    pub fn slot(self) -> SlotView<'w> {
        SlotView { world: self.world, key: self.world.at(self.key).owner }
    }

    /// A member, whether written or not, if its type has one of that name.
    pub fn member(self, name: &str) -> Option<MemberView<'w>> {
        self.world.member_view(self.key, name)
    }

    /// All its members, in the engine's order.
    pub fn members(self) -> Vec<(&'w str, MemberView<'w>)> {
        self.world.worker(self.key).members()
    }

    /// The value of a member that holds a `T`.
    pub fn get<T: TryFrom<&'w Value>>(self, name: &str) -> Option<T> {
        self.member(name)?.get()
    }

    /// What a reference member points at.
    pub fn target(self, name: &str) -> Option<Target<'w>> {
        self.member(name)?.target()
    }

    /// The `URL` of an asset provider.
    pub fn url(self) -> Option<&'w str> {
        self.member("URL")?.text()
    }

    /// What an asset provider's `URL` loads.
    pub fn asset(self) -> Option<&'w Asset> {
        self.world.asset(self.url()?)
    }
}

/// A member of a slot, component or sync object, or an element of a collection.
#[derive(Clone, Copy)]
pub struct MemberView<'w> {
    world: &'w World,
    pub(super) facts: &'static Facts,
    /// Nothing until the member is first touched.
    pub(super) key: Option<Key>,
    /// The member or else its nearest owner that exists.
    near: Key,
}

impl<'w> MemberView<'w> {
    /// Its ID, if it was ever written or read. [`Sandbox::member_id`](crate::Sandbox::member_id) serves any member.
    pub fn id(self) -> Option<String> {
        self.key.map(|key| self.world.id_of(key))
    }

    /// Whether it was ever written.
    pub fn is_written(self) -> bool {
        self.key.is_some_and(|key| self.world.at(key).is_written)
    }

    /// What it holds, if that is data.
    pub fn field(self) -> Option<&'w Field> {
        match (self.body(), &self.facts.form) {
            (Some(Body::Field(field)), _) => Some(field),
            (None, Form::Field(facts)) => Some(self.world.unset(facts)),
            _ => None,
        }
    }

    /// The primitive that it holds, unless that is a null `T?`.
    pub fn value(self) -> Option<&'w Value> {
        match self.field()? {
            Field::Value(value) | Field::Nullable(_, Some(value)) => Some(value),
            _ => None,
        }
    }

    /// The `T` that it holds.
    pub fn get<T: TryFrom<&'w Value>>(self) -> Option<T> {
        self.value()?.try_into().ok()
    }

    /// The string, URI, enum value or type name that it holds.
    pub fn text(self) -> Option<&'w str> {
        match self.field()? {
            Field::Value(Value::String(text) | Value::Uri(text)) | Field::Type(text) => text.as_deref(),
            Field::Enum(name) | Field::NullableEnum(Some(name)) => Some(name),
            _ => None,
        }
    }

    /// What it refers to, if that still exists.
    pub fn target(self) -> Option<Target<'w>> {
        self.world.target_view(self.world.target_of(self.key?)?)
    }

    /// The drive that points at it.
    pub fn driver(self) -> Option<Self> {
        Some(self.world.worker(self.world.driver_of(self.key?)?))
    }

    /// A list's elements.
    pub fn elements(self) -> Vec<Self> {
        let Some(Body::List(elements)) = self.body() else { return Vec::new() };
        elements.iter().map(|key| self.world.worker(*key)).collect()
    }

    /// A sync object's member, or a dictionary's element.
    pub fn member(self, name: &str) -> Option<Self> {
        match self.body() {
            Some(Body::Dictionary(elements)) => elements.get(name).map(|key| self.world.worker(*key)),
            _ => self.facts.member_index(name).map(|index| self.member_at(index)),
        }
    }

    /// A sync object's members, or a dictionary's elements.
    pub fn members(self) -> Vec<(&'w str, Self)> {
        if let Some(Body::Dictionary(elements)) = self.body() {
            return elements.iter().map(|(name, key)| (name.as_str(), self.world.worker(*key))).collect();
        }
        let names = self.facts.members().iter().map(|(name, _)| name.as_str());
        names.enumerate().map(|(index, name)| (name, self.member_at(index))).collect()
    }

    /// The component that it belongs to; none for a slot's member.
    pub fn component(self) -> Option<ComponentView<'w>> {
        let is_component = |key: &Key| matches!(self.world.at(*key).facts.form, Form::Component);
        let mut owners = self.world.owners(self.near).take_while(|key| self.world.slot_body(*key).is_none());
        owners.find(is_component).map(|key| self.world.component_view(key))
    }

    /// The slot that it belongs to.
    pub fn slot(self) -> SlotView<'w> {
        let key = self.world.owners(self.near).find(|key| self.world.slot_body(*key).is_some());
        SlotView { world: self.world, key: key.unwrap_or(ROOT) }
    }

    fn member_at(self, index: usize) -> Self {
        let key = self.key.and_then(|owner| self.world.touched(owner, index));
        Self { world: self.world, facts: &self.facts.members()[index].1, key, near: key.unwrap_or(self.near) }
    }

    fn body(self) -> Option<&'w Body> {
        self.key.map(|key| &self.world.at(key).body)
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
