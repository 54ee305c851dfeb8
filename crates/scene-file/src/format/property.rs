//! A scene file's tables as a custom property in Blender holds them: as a dictionary, or as their text.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use crate::error::Result;
use crate::place::Place;

/// Tables whose keys are not the format's.
const FREE_TABLES: [&str; 6] = ["data", "component", "edit", "flux", "set", "shapes"];

/// For each key of the format, whether it takes true or false. None of those takes a number too.
static IS_SWITCH: LazyLock<BTreeMap<String, bool>> = LazyLock::new(|| {
    let schema: Value = serde_json::from_str(crate::JSON_SCHEMA).unwrap_or_default();
    let tables =
        schema["definitions"].as_object().into_iter().flatten().filter_map(|(_, own)| own["properties"].as_object());
    let mut keys = BTreeMap::from([("collider".to_owned(), true)]);
    for (key, own) in tables.flatten() {
        let takes = |kind: &Value| kind == "boolean" || kind.get(0).is_some_and(|first| first == "boolean");
        *keys.entry(key.clone()).or_default() |= takes(&own["type"]) || takes(&own["additionalProperties"]["type"]);
    }
    keys
});

pub fn table(property: &Value, place: &Place) -> Result<toml::Table> {
    let read = match property {
        Value::String(text) => text.parse().map_err(|error: toml::de::Error| error.message().to_owned()),
        other => toml::Table::deserialize(with_switches(other, false)).map_err(|error| error.to_string()),
    };
    read.map_err(|cause| place.error(cause))
}

/// Before 3.5, Blender stores true and false as 1 and 0.
fn with_switches(value: &Value, is_switch: bool) -> Value {
    match value {
        Value::Number(_) if is_switch && (*value == 0 || *value == 1) => Value::Bool(*value == 1),
        Value::Array(list) => list.iter().map(|own| with_switches(own, false)).collect(),
        Value::Object(fields) => {
            let convert = |(key, own): (&String, &Value)| match FREE_TABLES.contains(&key.as_str()) {
                true => (key.clone(), own.clone()),
                false => (key.clone(), with_switches(own, IS_SWITCH.get(key).copied().unwrap_or(is_switch))),
            };
            fields.iter().map(convert).collect()
        }
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn ones_and_zeros_become_switches_only_where_the_format_has_those() {
        let given = json!({
            "collider": 0, "audio": {"loop": 1, "volume": 1}, "when": [{"enabled": {"Light": 0}}], "data": {"loop": 1},
            "node": [{"collider": {"shape": "sphere", "radius": 1, "trigger": 1}}],
        });
        let wanted = json!({
            "collider": false, "audio": {"loop": true, "volume": 1}, "when": [{"enabled": {"Light": false}}],
            "data": {"loop": 1}, "node": [{"collider": {"shape": "sphere", "radius": 1, "trigger": true}}],
        });
        assert_eq!(with_switches(&given, false), wanted);
    }
}
