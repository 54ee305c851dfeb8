//! What the schema says about an element's type, worked out once for the whole process.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use glam::{Quat, Vec3};
use resobridge_bindings::schema;
use resobridge_link::{Field, Playback, Slot, Value, ValueKind};
use resobridge_schema::{Content, Kind, Shape, TypeRef};

use super::behaviour;
use super::defaults::engine_default;

const HOME: &str = "[FrooxEngine]FrooxEngine.";

/// The type of a slot, component or member.
pub(crate) struct Facts {
    pub type_ref: TypeRef,
    pub spelling: String,
    pub short: String,
    pub form: Form,
    members: OnceLock<Vec<(String, Facts)>>,
    kind: OnceLock<behaviour::Kind>,
}

pub(crate) enum Form {
    Slot,
    Component,
    Object,
    Field(FieldFacts),
    Reference {
        target: TypeRef,
        spelling: String,
        is_drive: bool,
    },
    List(Box<Facts>),
    Dictionary {
        key: TypeRef,
        key_kind: String,
        element: Box<Facts>,
    },
    Empty,
    /// The protocol cannot express it.
    Opaque,
}

pub(crate) struct FieldFacts {
    /// Without the `?` of a nullable.
    pub value_type: TypeRef,
    pub unset: Field,
    pub engine_default: Option<Field>,
    pub is_output: bool,
}

impl Facts {
    pub fn slot() -> &'static Self {
        static SLOT: LazyLock<Facts> = LazyLock::new(|| {
            let slot = TypeRef::new(&format!("{HOME}Slot"));
            let wrapped = |wrapper: &str, inner| TypeRef::generic(&format!("{HOME}{wrapper}<>"), vec![inner]);
            let field = |value: Value| {
                let value_type = TypeRef::new(value.kind().name());
                let own_type = wrapped("Sync", value_type.clone());
                let facts = FieldFacts { value_type, unset: value.into(), engine_default: None, is_output: false };
                Facts::new(own_type, Form::Field(facts))
            };
            let members = Slot::MEMBER_NAMES.map(|name| {
                let facts = match name {
                    "parent" => Facts::new(wrapped("SyncRef", slot.clone()), Form::Empty),
                    "position" => field(Vec3::ZERO.into()),
                    "rotation" => field(Quat::IDENTITY.into()),
                    "scale" => field(Vec3::ONE.into()),
                    "name" => field("Slot".into()),
                    "tag" => field(Value::String(None)),
                    "orderOffset" => field(Value::Long(0)),
                    _ => field(true.into()),
                };
                (name.to_owned(), facts)
            });
            Facts { members: Vec::from(members).into(), ..Facts::new(slot, Form::Slot) }
        });
        &SLOT
    }

    pub fn component(type_ref: &TypeRef) -> &'static Self {
        static KNOWN: LazyLock<Mutex<HashMap<TypeRef, &'static Facts>>> = LazyLock::new(Mutex::default);
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(type_ref.clone()).or_insert_with(|| Box::leak(Self::new(type_ref.clone(), Form::Component).into()))
    }

    fn new(type_ref: TypeRef, form: Form) -> Self {
        let (spelling, short) = (type_ref.to_string(), type_ref.short());
        Self { spelling, short, type_ref, form, members: OnceLock::new(), kind: OnceLock::new() }
    }

    fn of_shape(shape: &Shape) -> Self {
        let form = match &shape.content {
            Content::Field(held) => field_form(shape, held.nullable_of().unwrap_or(held), zero(held), Form::Empty),
            Content::Array(held) => {
                let empty = ValueKind::from_name(held.name()).map(|kind| Field::Array(kind, Vec::new()));
                field_form(shape, held, empty, Form::Opaque)
            }
            Content::Playback => {
                let stopped = Playback::new(Some(false), Some(false), Some(0.0), Some(1.0));
                field_form(shape, &shape.own_type, Some(Field::Playback(stopped)), Form::Opaque)
            }
            Content::Reference(target) => Form::Reference {
                target: target.clone(),
                spelling: target.to_string(),
                is_drive: ["Drive<>", "DriveRef<>"].iter().any(|ending| shape.own_type.name().ends_with(ending)),
            },
            Content::List(element) => Form::List(Self::of_shape(element).into()),
            Content::Dictionary(key, element) => Form::Dictionary {
                key: key.clone(),
                key_kind: if enum_values(key).is_some() { "enum" } else { key.name() }.to_owned(),
                element: Self::of_shape(element).into(),
            },
            Content::Object => Form::Object,
            Content::Empty => Form::Empty,
            _ => Form::Opaque,
        };
        Self::new(shape.own_type.clone(), form)
    }

    /// The named members, in the engine's order.
    pub fn members(&self) -> &[(String, Facts)] {
        self.members.get_or_init(|| {
            if !matches!(self.form, Form::Component | Form::Object) {
                return Vec::new();
            }
            let members = schema().members(&self.type_ref);
            let with_facts = members.iter().map(|member| {
                let mut facts = Self::of_shape(&member.shape);
                if let Form::Field(field) = &mut facts.form {
                    if matches!(member.name.as_str(), "Enabled" | "persistent") && field.unset == false.into() {
                        field.unset = true.into();
                    }
                    field.engine_default = engine_default(&self.short, &member.name, &field.unset);
                }
                (member.name.clone(), facts)
            });
            with_facts.collect()
        })
    }

    /// What a component of this type does.
    pub(super) fn kind(&self) -> &behaviour::Kind {
        self.kind.get_or_init(|| behaviour::Kind::of(&self.type_ref))
    }

    pub fn member_index(&self, name: &str) -> Option<usize> {
        self.members().iter().position(|(own, _)| own == name)
    }

    /// The same for equal types of component, and for one member of equal types.
    pub fn identity(&'static self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

fn field_form(shape: &Shape, value_type: &TypeRef, unset: Option<Field>, otherwise: Form) -> Form {
    let Some(unset) = unset else { return otherwise };
    Form::Field(FieldFacts {
        value_type: value_type.clone(),
        unset,
        engine_default: None,
        is_output: shape.is_output(),
    })
}

pub(super) fn enum_values(type_ref: &TypeRef) -> Option<&'static [(String, i64)]> {
    schema().get(type_ref.name()).filter(|definition| definition.kind == Kind::Enum).map(|found| &*found.values)
}

pub(super) fn zero(held: &TypeRef) -> Option<Field> {
    if let Some(inner) = held.nullable_of() {
        return match ValueKind::from_name(inner.name()) {
            Some(kind) => Some(Field::Nullable(kind, None)),
            None => enum_values(inner).map(|_| Field::NullableEnum(None)),
        };
    }
    if let Some(kind) = ValueKind::from_name(held.name()) {
        return Some(kind.zero().into());
    }
    if let Some(values) = enum_values(held) {
        let (name, _) = values.iter().min_by_key(|(_, number)| number.unsigned_abs())?;
        return Some(Field::Enum(name.as_str().into()));
    }
    if let Some((_, order)) = held.name().split_once("SphericalHarmonicsL") {
        let order: usize = order.strip_suffix("<>")?.parse().ok()?;
        let kind = ValueKind::from_name(held.arguments().first()?.name())?;
        return Some(Field::Harmonics(vec![kind.zero(); (order + 1).pow(2)]));
    }
    (held.name() == "Type").then_some(Field::Type(None))
}
