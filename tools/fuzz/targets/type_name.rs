//! A type's name, and the text of a schema file.

#![no_main]

use std::collections::BTreeSet;
use std::sync::LazyLock;

use resobridge_schema::{Schema, TypeRef};

/// A few generic types and their supertypes. With every type, the hint for a miss would take all the time.
static SMALL: LazyLock<Schema> = LazyLock::new(|| {
    let (all, mut names) = (resobridge_bindings::schema(), BTreeSet::new());
    let seeds = ["ValueCopy<float3>", "ReferenceList<Slot>", "ValueField<int?>"].map(|name| all.resolve(name).unwrap());
    let mut pending: Vec<TypeRef> =
        seeds.iter().flat_map(|seed| all.supertypes(seed).to_vec()).chain(seeds.clone()).collect();
    while let Some(name) = pending.pop() {
        names.insert(name.name().to_owned());
        pending.extend_from_slice(name.arguments());
    }
    Schema::new("", "", names.iter().filter_map(|name| all.get(name).cloned()))
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(schema) = text.parse::<Schema>() {
        let written = schema.to_string();
        assert_eq!(written.parse::<Schema>().unwrap().to_string(), written);
        schema.types().for_each(|definition| ask_about(&schema, &TypeRef::new(&definition.name)));
    } else if let Ok(name) = text.parse::<TypeRef>() {
        assert_eq!(name.to_string().parse::<TypeRef>().unwrap().to_string(), name.to_string());
        if let Ok(known) = SMALL.resolve(text) {
            assert_eq!(SMALL.parse_type(&known.to_string()).unwrap(), known);
            ask_about(&SMALL, &known);
        }
    }
});

fn ask_about(schema: &Schema, name: &TypeRef) {
    assert!(schema.supertypes(name).iter().all(|supertype| schema.is_assignable(name, supertype)));
    drop((
        name.short(),
        schema.members(name),
        schema.methods(name),
        schema.describe(name),
        schema.check_component(name),
    ));
}
