//! Slots and components.

use glam::{Quat, Vec3};
use serde::ser::{SerializeMap, Serializer};

use super::{Content, Field, Member, Members, Value};
use crate::codec::{Fields, Json, Node, Object, ParseError, Parsed, Wire, descend, put};

/// The ID of every world's topmost slot.
pub const ROOT_SLOT_ID: &str = "Root";

/// One of a slot's nine fixed members.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SlotField<T> {
    /// What references to this member name. Send one only when creating the slot.
    pub id: Option<String>,
    /// What it holds.
    pub value: T,
}

impl<T> SlotField<T> {
    /// A member without an ID.
    pub const fn new(value: T) -> Self {
        Self { id: None, value }
    }
}

impl<T> From<T> for SlotField<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: Wire> Wire for SlotField<T> {
    fn read(node: Node<'_>) -> Parsed<Self> {
        node.object(|object| Ok(Self { id: object.field("id")?, value: object.required("value")? }))
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("value", &Json(&self.value))?;
        put(&mut map, "id", &self.id)?;
        map.end()
    }
}

/// The wire form of a slot's `parent`.
struct Parent(SlotField<Option<String>>);

impl Wire for Parent {
    fn read(node: Node<'_>) -> Parsed<Self> {
        node.object(|object| {
            object.read("targetType", true, |_| Ok(()))?;
            Ok(Self(SlotField { id: object.field("id")?, value: object.field("targetId")? }))
        })
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("targetId", &self.0.value)?;
        // Replies, where members have IDs, also name the target's type.
        if let Some(id) = &self.0.id {
            map.serialize_entry("targetType", "[FrooxEngine]FrooxEngine.Slot")?;
            map.serialize_entry("id", id)?;
        }
        map.end()
    }
}

macro_rules! slot {
    ($($(#[$doc:meta])* $field:ident: $variant:ident($ty:ty) = $key:literal,)*) => {
        /// A node of the world's hierarchy. In a request, a member that is `None` keeps its value.
        #[derive(Debug, Default, PartialEq)]
        #[non_exhaustive]
        pub struct Slot {
            /// What requests and references name it by.
            pub id: Option<String>,
            /// Whether this is a stub, with only an ID and a name.
            pub is_reference_only: bool,
            /// The parent's ID.
            pub parent: Option<SlotField<Option<String>>>,
            $($(#[$doc])* pub $field: Option<SlotField<$ty>>,)*
            /// Only in replies.
            pub components: Vec<Component>,
            /// Only in replies.
            pub children: Vec<Slot>,
        }

        impl Slot {
            /// The wire names of the nine members.
            #[doc(hidden)]
            pub const MEMBER_NAMES: [&str; 9] = ["parent", $($key),*];

            /// Sets one of the nine members by its wire name. Fails for another name or content of the wrong type.
            pub fn set_member(&mut self, name: &str, member: Member) -> Result<(), ParseError> {
                let Member { id, content, .. } = member;
                match (name, content) {
                    ("parent", Content::Reference(value)) => self.parent = Some(SlotField { id, value }),
                    $(($key, Content::Field(Field::Value(Value::$variant(value)))) => {
                        self.$field = Some(SlotField { id, value });
                    })*
                    (_, content) => {
                        let kind = content.kind();
                        return Err(ParseError::new(format_args!("a slot has no member '{name}' of type {kind}")));
                    }
                }
                Ok(())
            }

            /// Those of the nine members that are present, under their wire names.
            pub fn members(&self) -> Members {
                Self { parent: self.parent.clone(), $($field: self.$field.clone(),)* ..Self::default() }.into_members()
            }

            /// [`Self::members`], without copying them.
            pub fn into_members(self) -> Members {
                let mut members = Members::with_capacity(Self::MEMBER_NAMES.len());
                if let Some(SlotField { id, value }) = self.parent {
                    members.insert("parent".into(), Member { id, ..Content::Reference(value).into() });
                }
                $(if let Some(SlotField { id, value }) = self.$field {
                    members.insert($key.into(), Member { id, ..Value::$variant(value).into() });
                })*
                members
            }
        }

        impl Clone for Slot {
            fn clone(&self) -> Self {
                descend(|| Self {
                    id: self.id.clone(),
                    is_reference_only: self.is_reference_only,
                    parent: self.parent.clone(),
                    $($field: self.$field.clone(),)*
                    components: self.components.clone(),
                    children: self.children.clone(),
                })
            }
        }

        impl Fields for Slot {
            fn read_fields(object: &mut Object<'_>) -> Parsed<Self> {
                Ok(Self {
                    id: object.field("id")?,
                    is_reference_only: object.field("isReferenceOnly")?,
                    parent: object.field::<Option<Parent>>("parent")?.map(|parent| parent.0),
                    $($field: object.field($key)?,)*
                    components: object.field("components")?,
                    children: object.field("children")?,
                })
            }

            fn write_fields<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
                put(map, "id", &self.id)?;
                put(map, "isReferenceOnly", &self.is_reference_only)?;
                put(map, "parent", &self.parent.clone().map(Parent))?;
                $(put(map, $key, &self.$field)?;)*
                put(map, "components", &self.components)?;
                put(map, "children", &self.children)
            }
        }
    };
}

slot! {
    /// Relative to the parent.
    position: Float3(Vec3) = "position",
    /// Relative to the parent.
    rotation: FloatQ(Quat) = "rotation",
    /// Relative to the parent.
    scale: Float3(Vec3) = "scale",
    /// Whether it and what is below it take part in the world.
    is_active: Bool(bool) = "isActive",
    /// Whether it is saved with the world.
    is_persistent: Bool(bool) = "isPersistent",
    /// What the inspector shows.
    name: String(Option<String>) = "name",
    /// Free text.
    tag: String(Option<String>) = "tag",
    /// What siblings are sorted by.
    order_offset: Long(i64) = "orderOffset",
}
wire_object!(Slot);

impl Slot {
    /// A slot with this ID and no members.
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), ..Self::default() }
    }
}

records! {
    /// A component. In a request, a member that is left out keeps its value.
    pub struct Component {
        id: Option<String> = "id",
        /// Whether this is a stub without members.
        is_reference_only: bool = "isReferenceOnly",
        /// Such as `[FrooxEngine]FrooxEngine.Light`. Left out in updates.
        component_type: Option<String> = "componentType",
        members: Members = "members",
    }
}

impl Component {
    /// A component to add.
    pub fn new(id: impl Into<String>, component_type: impl Into<String>, members: Members) -> Self {
        Self { component_type: Some(component_type.into()), ..Self::update(id, members) }
    }

    /// Members to write to an existing component.
    pub fn update(id: impl Into<String>, members: Members) -> Self {
        Self { id: Some(id.into()), members, ..Self::default() }
    }
}
