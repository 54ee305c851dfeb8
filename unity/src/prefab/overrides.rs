//! Writing one value of a prefab instance's overrides at its property path.

use std::sync::Arc;

use crate::format::Value;

/// The most elements that overrides may add to the arrays of one scene.
pub(super) const MAX_ADDED_ELEMENTS: usize = 1 << 22;
const MAX_PATH_STEPS: usize = 64;

/// Applies `{propertyPath, value, objectReference}`. Arrays grow only while `spare_elements` lasts.
pub(super) fn apply(fields: &mut Value, modification: &Value, spare_elements: &mut usize) {
    let steps: Vec<&str> = modification["propertyPath"].text().split('.').collect();
    if steps.len() <= MAX_PATH_STEPS {
        write(fields, &steps, modification["objectReference"].or(&modification["value"]), spare_elements);
    }
}

fn write(place: &mut Value, steps: &[&str], value: &Value, spare_elements: &mut usize) {
    match steps {
        [] => {
            // An empty value beside a null reference clears a reference.
            let clears = matches!(place, Value::Reference(_) | Value::Null) && value.text().is_empty();
            *place = if clears && value.reference().is_none() { Value::Null } else { value.clone() };
        }
        ["Array", "size"] => {
            let mut items = elements(place);
            if let Some(left) = spare_elements.checked_sub(value.size().saturating_sub(items.len())) {
                *spare_elements = left;
                // Unity fills a longer array with its last element.
                items.resize(value.size(), items.last().cloned().unwrap_or_default());
                *place = Value::List(items.into());
            }
        }
        ["Array", element, rest @ ..] => {
            if !matches!(place, Value::List(_)) {
                *place = Value::List(elements(place).into());
            }
            let index = element.strip_prefix("data[").and_then(|text| text.strip_suffix(']')?.parse::<usize>().ok());
            if let (Value::List(items), Some(index)) = (place, index)
                && let Some(item) = Arc::make_mut(items).get_mut(index)
            {
                write(item, rest, value, spare_elements);
            }
        }
        [name, rest @ ..] => write(field(place, name), rest, value, spare_elements),
    }
}

fn elements(array: &Value) -> Vec<Value> {
    match array {
        Value::List(items) => items.to_vec(),
        _ => array.ints().into_iter().map(Value::Int).collect(),
    }
}

/// The field called `name`, which is added if it is absent.
pub(super) fn field<'a>(map: &'a mut Value, name: &str) -> &'a mut Value {
    let index = map.fields().iter().position(|(key, _)| key == name).unwrap_or_else(|| {
        *map = Value::Map(map.fields().iter().cloned().chain([(name.into(), Value::Null)]).collect());
        map.fields().len() - 1
    });
    match map {
        Value::Map(fields) => &mut Arc::make_mut(fields)[index].1,
        other => other,
    }
}
