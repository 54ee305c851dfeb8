use crate::{resolve, sample};

#[test]
fn members_are_inherited_first_with_arguments_filled_in() {
    let schema = sample();
    let texture = resolve(&schema, "StaticTexture");
    let members: Vec<_> = schema.members(&texture).iter().map(|it| format!("{}: {}", it.name, it.shape)).collect();
    assert_eq!(members, ["Enabled: bool", "Fallback: reference to IProvider<Texture>", "Size: int"]);
    let error = schema.member(&texture, "enabled").unwrap_err();
    assert_eq!(error.to_string(), "StaticTexture has no member \"enabled\" (did you mean Enabled?)");
}

#[test]
fn only_covariant_parameters_widen_and_only_for_classes() {
    let schema = sample();
    for (from, to, expected) in [
        ("StaticTexture", "Component", true),
        ("StaticTexture", "IProvider<Texture>", true),
        ("StaticTexture", "IProvider<ITexture>", true),
        ("StaticTexture", "IProvider<Mesh>", false),
        ("Component", "StaticTexture", false),
        ("IProvider<ITexture>", "IProvider<Texture>", false),
        ("IProvider<Swatch>", "IProvider<ITexture>", false),
        ("IField<Texture>", "IField<ITexture>", false),
    ] {
        assert_eq!(schema.is_assignable(&resolve(&schema, from), &resolve(&schema, to)), expected, "{from} to {to}");
    }
}

#[test]
fn constraints_and_arity_are_checked() {
    let schema = sample();
    let check = |text| schema.check_concrete(&resolve(&schema, text)).map_err(|error| error.to_string());
    assert_eq!(check("Provider<Texture>"), Ok(()));
    assert_eq!(check("Provider<int>").unwrap_err(), "Provider<int>: A must be a class and ITexture, which int is not");
    assert!(check("IField<Gradient<int?>>").unwrap_err().contains("T must be a value type"));
    assert_eq!(check("Gradient").unwrap_err(), "Gradient<T> takes 1 generic argument(s), got 0");
    let attach = |text| schema.check_component(&resolve(&schema, text)).is_ok();
    assert_eq!([attach("Gradient<int>"), attach("Provider<Texture>"), attach("Mesh")], [true, false, false]);
}

#[test]
fn only_flags_combine() {
    let schema = sample();
    let (mask, mode) = (resolve(&schema, "Mask"), resolve(&schema, "Mode"));
    assert_eq!((schema.enum_value(&mask, "R, G"), schema.enum_value(&mode, "On")), (Ok(3), Ok(-1)));
    assert!(schema.enum_value(&mode, "On, Off").is_err());
    let error = schema.enum_value(&mode, "Sometimes").unwrap_err();
    assert_eq!(error.to_string(), "\"Sometimes\" is not a value of Mode (did you mean Off or On?)");
}

#[test]
fn a_description_shows_members_and_methods() {
    let schema = sample();
    let expected = "\
[FrooxEngine]FrooxEngine.Gradient<int>
  kind: component
  category: Transform/Function Drivers
  parameter T: struct
  bases: Component
members:
  Enabled  bool
  Points   list of object Gradient<int>+Point
  Default  int?
  Named    dictionary from int to reference to Component
methods:
  static async bool Add(int value)
";
    assert_eq!(schema.describe(&resolve(&schema, "Gradient<int>")).unwrap(), expected);
}
