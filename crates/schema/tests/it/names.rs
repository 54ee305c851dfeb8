use resobridge_schema::{Error, TypeRef};

use crate::{resolve, sample};

#[test]
fn short_spellings_resolve_to_wire_spellings() {
    let schema = sample();
    for (short, wire) in [
        ("Mesh", "[FrooxEngine]FrooxEngine.Mesh"),
        (" staticTEXTURE ", "[FrooxEngine]FrooxEngine.StaticTexture"),
        ("Gradient", "[FrooxEngine]FrooxEngine.Gradient<>"),
        ("Two.Text", "[FrooxEngine]FrooxEngine.Two.Text"),
        ("Gradient< int >+Point", "[FrooxEngine]FrooxEngine.Gradient<int>+Point"),
        ("IField<Nullable<Mode>>", "[FrooxEngine]FrooxEngine.IField<[FrooxEngine]FrooxEngine.Mode?>"),
    ] {
        assert_eq!(resolve(&schema, short).to_string(), wire);
        assert_eq!(schema.parse_type(wire).unwrap(), resolve(&schema, short));
    }
    assert_eq!(resolve(&schema, "Gradient<Mode?>+Point").short(), "Gradient<Mode?>+Point");
}

#[test]
fn arguments_fill_nested_generics_in_order() {
    let parsed: TypeRef = "A<x,y>+B<z>".parse().unwrap();
    assert_eq!((parsed.name(), parsed.arguments().len()), ("A<,>+B<>", 3));
    assert_eq!(parsed.to_string(), "A<x,y>+B<z>");
}

#[test]
fn a_wrong_name_gets_the_nearest() {
    let schema = sample();
    let message = |text| schema.resolve(text).unwrap_err().to_string();
    assert_eq!(message("StaticTextrue"), "unknown type StaticTextrue (did you mean StaticTexture?)");
    assert_eq!(message("Ünïcödé"), "unknown type Ünïcödé");
    assert!(message("Text").contains("One.Text, [FrooxEngine]FrooxEngine.Two.Text"));
    let unqualified = schema.parse_type("Mesh").unwrap_err().to_string();
    assert_eq!(unqualified, "unknown type Mesh (did you mean [FrooxEngine]FrooxEngine.Mesh?)");
}

#[test]
fn malformed_names_are_refused() {
    let deep = format!("{}x{}", "A<".repeat(40), ">".repeat(40));
    for text in ["", "<", "A<x", "A>", "A<x,>", "A<B<>>", "x??", "A<x>B", &deep, &"A".repeat(5000)] {
        assert!(matches!(text.parse::<TypeRef>(), Err(Error::MalformedType { .. })), "{text}");
    }
}
