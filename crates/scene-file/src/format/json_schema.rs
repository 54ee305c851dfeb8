//! Keeps the published JSON Schema in step with the format's types.

use std::path::Path;

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::Value;

/// TOML has no null: an optional key is simply absent.
fn forbid_null(schema: &mut Schema) {
    schema.remove("default");
    schema.remove("format");
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
    }
}

#[test]
fn the_published_schema_describes_the_format() {
    let generator = SchemaSettings::draft07().with_transform(RecursiveTransform(forbid_null)).into_generator();
    let mut schema = generator.into_root_schema_for::<super::v1::File>().to_value();
    schema["title"] = "resobridge scene file".into();
    schema["properties"]["version"]["const"] = super::VERSION.into();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("scene.schema.json");
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(&path, format!("{schema:#}\n")).unwrap();
    }
    let published: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    assert!(published == schema, "scene.schema.json is out of date: run this test with UPDATE_SCHEMA=1");
}
