use std::borrow::Cow;

use resobridge_bindings::engine::{Slot, StaticTexture2D};
use resobridge_bindings::{Binding, Null, Setting, schema};
use resobridge_link::{Field, Value, ValueKind};
use serde_json::json;

use crate::{handle, wire};

fn object(name: &'static str, setting: impl Into<Setting>) -> Setting {
    Setting::Object(vec![(name.into(), setting.into())])
}

fn dictionary(key: &'static str) -> Setting {
    Setting::Dictionary { key_type: Cow::default(), entries: vec![(key.into(), (&handle::<Slot>(1)).into())] }
}

#[test]
fn a_component_built_by_name_equals_the_typed_one() -> Result<(), resobridge_bindings::Error> {
    let named = Binding::by_name("staticTexture2D")?
        .with("URL", "local://a/b")?
        .with("WrapModeU", "Clamp")?
        .with("MaxSize", 64)?
        .with("MinSize", Null)?
        .with("FilterMode", Null)?;
    let typed =
        StaticTexture2D::new().url("local://a/b").wrap_mode_u(resobridge_bindings::engine::TextureWrapMode::Clamp);
    assert_eq!(named, typed.max_size(64).min_size(None).filter_mode(None).into());
    assert_eq!(
        wire(&Binding::by_name("BipedRig")?.with("Bones", dictionary("Head"))?)["Bones"]["$type"],
        "dictionary<enum>"
    );
    Ok(())
}

#[test]
fn a_component_without_a_rust_type_can_be_built() -> Result<(), resobridge_bindings::Error> {
    let input = Binding::by_name("ValueInput<float>")?.with("Value", 0.5_f32)?;
    assert_eq!(input.type_name, "[ProtoFluxBindings]FrooxEngine.ProtoFlux.Runtimes.Execution.Nodes.ValueInput<float>");
    assert_eq!(wire(&input), json!({"Value": {"$type": "float", "value": 0.5}}));
    Ok(())
}

#[test]
fn a_wrong_type_says_why() {
    for (name, expected) in [
        ("MeshRendrer", "unknown type MeshRendrer (did you mean MeshRenderer?)"),
        ("Slot", "Slot is not a component"),
        ("Collider", "Collider is abstract; attach a component that derives from it"),
        ("ValueField", "ValueField<T> takes 1 generic argument(s), got 0"),
        ("ReferenceField<float>", "ReferenceField<float>: T must be a class and IWorldElement, which float is not"),
    ] {
        assert_eq!(Binding::by_name(name).unwrap_err().to_string(), expected);
    }
}

#[test]
fn a_wrong_member_says_where_and_changes_nothing() {
    let mixed = Field::Array(ValueKind::Float3, vec![Value::Int(1)]);
    let cases: [(_, _, Setting, _); 11] = [
        ("Light", "Intensity", "high".into(), "Light.Intensity expects float, got string"),
        ("Light", "Intensity", 1.0_f64.into(), "Light.Intensity expects float, got double"),
        ("Light", "Intensity", Null.into(), "Light.Intensity expects float, got null"),
        ("Light", "intensty", 1.0_f32.into(), "Light has no member \"intensty\" (did you mean Intensity?)"),
        (
            "Light",
            "LightType",
            "spot".into(),
            "Light.LightType: \"spot\" is not a value of LightType (did you mean Spot?)",
        ),
        ("Light", "LightType", Null.into(), "Light.LightType expects LightType, got null"),
        ("MeshRenderer", "Mesh", 1.into(), "MeshRenderer.Mesh expects reference to IAssetProvider<Mesh>, got int"),
        (
            "ValueGradientDriver<int>",
            "Points",
            Setting::List(vec![object("Value", 1), object("Value", true)]),
            "ValueGradientDriver<int>.Points[1].Value expects int, got bool",
        ),
        (
            "BipedRig",
            "Bones",
            dictionary("Haed"),
            "BipedRig.Bones: \"Haed\" is not a value of BodyNode (did you mean Head?)",
        ),
        ("Skybox", "IsActive", true.into(), "Skybox.IsActive (output of bool) cannot be written over ResoniteLink"),
        ("ConvexHullMesh", "Points", mixed.into(), "ConvexHullMesh.Points expects float3[], got a mixed array"),
    ];
    for (type_name, member, setting, expected) in cases {
        let mut binding = Binding::by_name(type_name).unwrap();
        assert_eq!(binding.set(member, setting).unwrap_err().to_string(), expected);
        assert_eq!(binding.members, []);
    }
}

#[test]
fn the_embedded_schema_is_the_committed_file() {
    assert!(schema().to_string() == include_str!("../../resonite.schema"));
}
