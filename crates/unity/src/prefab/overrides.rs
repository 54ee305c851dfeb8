//! Writing one value of a prefab instance's overrides at its property path.

use std::borrow::Cow;
use std::sync::Arc;

use smol_str::SmolStr;

use super::measure;
use crate::format::Value;
use crate::limits::{Budget, COPIED_FIELDS, FIELD_NESTING};

/// Unity lists the elements that an override adds to an array, but for those that equal the last one.
const UNLISTED_ELEMENTS: usize = 4096;
const FIELD_BYTES: usize = size_of::<(SmolStr, Value)>();

/// Instances share their prefab's fields until an override changes them, so this counts what gets copied.
pub(super) struct Overrides(Budget);

impl Overrides {
    pub fn new() -> Self {
        Self(Budget::new(COPIED_FIELDS))
    }

    /// Applies `{propertyPath, value, objectReference}`, one of an instance's `count`. Gives false if it is absurd.
    pub fn apply(&mut self, fields: &mut Value, modification: &Value, count: usize) -> Result<bool, String> {
        let most = FIELD_NESTING.most() as usize;
        let path = modification["propertyPath"].text();
        let path = in_managed_reference(fields, path).map_or(Cow::Borrowed(path), Cow::Owned);
        let steps: Vec<&str> = path.split('.').take(most + 1).collect();
        let value = modification["objectReference"].or(&modification["value"]);
        if steps.len() > most { Ok(false) } else { self.write(fields, &steps, value, count + UNLISTED_ELEMENTS) }
    }

    fn write(&mut self, place: &mut Value, steps: &[&str], value: &Value, most_added: usize) -> Result<bool, String> {
        match steps {
            [] => {
                // An empty value beside a null reference clears a reference.
                let clears = matches!(place, Value::Reference(_) | Value::Null) && value.text().is_empty();
                *place = if clears && value.reference().is_none() { Value::Null } else { value.clone() };
            }
            ["Array", "size"] => {
                let mut items = self.elements(place)?;
                let (added, last) = (value.size().saturating_sub(items.len()), items.last().cloned());
                if added > most_added {
                    return Ok(false);
                }
                // Unity fills a longer array with its last element.
                let last = last.filter(|_| added > 0).unwrap_or_default();
                self.spend(added.saturating_mul(measure::bytes(&last)))?;
                items.resize(value.size(), last);
                *place = Value::List(items.into());
            }
            ["Array", element, rest @ ..] => {
                if !matches!(place, Value::List(items) if Arc::strong_count(items) == 1) {
                    *place = Value::List(self.elements(place)?.into());
                }
                let index =
                    element.strip_prefix("data[").and_then(|text| text.strip_suffix(']')?.parse::<usize>().ok());
                if let (Value::List(items), Some(index)) = (place, index)
                    && let Some(item) = Arc::make_mut(items).get_mut(index)
                {
                    return self.write(item, rest, value, most_added);
                }
            }
            [name, rest @ ..] => {
                let field = self.field(place, name)?;
                return self.write(field, rest, value, most_added);
            }
        }
        Ok(true)
    }

    fn spend(&mut self, bytes: usize) -> Result<(), String> {
        self.0.spend("what its prefab overrides copy", bytes)
    }

    fn elements(&mut self, array: &Value) -> Result<Vec<Value>, String> {
        let elements: Vec<Value> = match array {
            Value::List(items) => items.to_vec(),
            _ => array.ints().into_iter().map(Value::Int).collect(),
        };
        self.spend(size_of_val(elements.as_slice())).map(|()| elements)
    }

    /// The field called `name`, which is added if it is absent.
    pub fn field<'a>(&mut self, map: &'a mut Value, name: &str) -> Result<&'a mut Value, String> {
        let index = map.fields().iter().position(|(key, _)| key == name);
        if index.is_none() || matches!(map, Value::Map(fields) if Arc::strong_count(fields) > 1) {
            self.spend((map.fields().len() + 1) * FIELD_BYTES)?;
        }
        let index = index.unwrap_or_else(|| {
            *map = Value::Map(map.fields().iter().cloned().chain([(name.into(), Value::Null)]).collect());
            map.fields().len() - 1
        });
        Ok(match map {
            Value::Map(fields) => &mut Arc::make_mut(fields)[index].1,
            other => other,
        })
    }
}

/// Where `managedReferences[ID].field` is saved.
fn in_managed_reference(fields: &Value, path: &str) -> Option<String> {
    let (id, rest) = path.strip_prefix("managedReferences[")?.split_once("].")?;
    let id = Some(id.parse().ok()?);
    let index = fields["references"]["RefIds"].items().iter().position(|entry| entry["rid"].int() == id)?;
    Some(format!("references.RefIds.Array.data[{index}].data.{rest}"))
}
