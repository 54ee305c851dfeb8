//! Short ways to write operations and to look into replies.

use resobridge_bindings::EngineType;
use resobridge_link::{Component, Content, Field, Member, Members, Operation, Slot, SlotField, Value};

pub(crate) type Named = (&'static str, Member);

pub(crate) fn members(named: impl IntoIterator<Item = Named>) -> Members {
    named.into_iter().map(|(name, member)| (name.into(), member)).collect()
}

pub(crate) fn add<T: EngineType>(slot: &str, id: &str, named: impl IntoIterator<Item = Named>) -> Operation {
    Operation::AddComponent { container_slot_id: slot.into(), data: Component::new(id, T::type_name(), members(named)) }
}

pub(crate) fn update(id: &str, named: impl IntoIterator<Item = Named>) -> Operation {
    Operation::UpdateComponent { data: Component::update(id, members(named)) }
}

pub(crate) fn get(id: &str) -> Operation {
    Operation::GetComponent { component_id: id.into() }
}

pub(crate) fn remove(id: &str) -> Operation {
    Operation::RemoveComponent { component_id: id.into() }
}

pub(crate) fn add_slot(data: Slot) -> Operation {
    Operation::AddSlot { data }
}

pub(crate) fn update_slot(id: &str, change: impl FnOnce(&mut Slot)) -> Operation {
    let mut data = Slot::new(id);
    change(&mut data);
    Operation::UpdateSlot { data }
}

pub(crate) fn get_slot(id: &str, depth: i32) -> Operation {
    Operation::GetSlot { slot_id: id.into(), depth, include_component_data: false }
}

pub(crate) fn remove_slot(id: &str) -> Operation {
    Operation::RemoveSlot { slot_id: id.into() }
}

pub(crate) fn text(text: &str) -> Option<SlotField<Option<String>>> {
    Some(Some(text.to_owned()).into())
}

/// A slot's member that can be referred to.
pub(crate) fn with_id<T>(id: &str, value: T) -> Option<SlotField<T>> {
    let mut field = SlotField::new(value);
    field.id = Some(id.to_owned());
    Some(field)
}

pub(crate) fn reference(id: &str) -> Member {
    Content::Reference(Some(id.to_owned())).into()
}

pub(crate) fn null() -> Member {
    Content::Reference(None).into()
}

pub(crate) fn list(elements: impl IntoIterator<Item = impl Into<Member>>) -> Member {
    Content::List(elements.into_iter().map(Into::into).collect()).into()
}

pub(crate) fn variant(name: &'static str) -> Member {
    Field::Enum(name.into()).into()
}

pub(crate) fn uri(url: &str) -> Member {
    Value::Uri(Some(url.to_owned())).into()
}

/// A gradient's points.
pub(crate) fn points<T: Into<Member>>(points: [(f32, T); 2]) -> Member {
    list(points.map(|(at, value)| Content::SyncObject(members([("Position", at.into()), ("Value", value.into())]))))
}

pub(crate) fn text_of(field: &Option<SlotField<Option<String>>>) -> &str {
    field.as_ref().and_then(|field| field.value.as_deref()).unwrap_or_default()
}

pub(crate) fn id_of(slot: &Slot) -> &str {
    slot.id.as_deref().unwrap_or_default()
}

pub(crate) fn value_of<T: for<'a> TryFrom<&'a Value>>(members: &Members, name: &str) -> Option<T> {
    let Content::Field(Field::Value(value)) = &members.get(name)?.content else { return None };
    value.try_into().ok()
}

pub(crate) fn elements_of<'a>(members: &'a Members, name: &str) -> &'a [Member] {
    if let Some(Content::List(elements)) = members.get(name).map(|member| &member.content) { elements } else { &[] }
}

/// The names of the `expected` members that `found` holds otherwise.
pub(crate) fn differing(expected: &Members, found: &Members) -> Vec<String> {
    let differs = |name: &str, member| found.get(name).is_none_or(|own| !is_same(member, own));
    expected.iter().filter(|(name, member)| differs(name, member)).map(|(name, _)| name.to_string()).collect()
}

/// Values are compared as the ledger's hashes compare them.
fn is_same(expected: &Member, found: &Member) -> bool {
    let canonical = |field: &Field| {
        let mut bytes = Vec::new();
        field.write_canonical(&mut bytes);
        bytes
    };
    match (&expected.content, &found.content) {
        (Content::Field(expected), Content::Field(found)) => canonical(expected) == canonical(found),
        (Content::List(expected), Content::List(found)) => {
            expected.len() == found.len() && expected.iter().zip(found).all(|(one, other)| is_same(one, other))
        }
        (Content::SyncObject(expected), Content::SyncObject(found))
        | (Content::Dictionary { elements: expected, .. }, Content::Dictionary { elements: found, .. }) => {
            differing(expected, found).is_empty()
        }
        (expected, found) => expected == found,
    }
}

/// The slot and all that was read below it.
pub(crate) fn subtree(top: &Slot) -> impl Iterator<Item = &Slot> {
    let mut pending = vec![top];
    std::iter::from_fn(move || pending.pop().inspect(|slot| pending.extend(&slot.children)))
}
