use resobridge_schema::{Error, Schema, TypeRef, pack};

use crate::{SAMPLE, sample};

#[test]
fn a_file_is_written_as_it_was_read() {
    assert_eq!(sample().to_string(), SAMPLE);
    assert_eq!(sample().resonite_version(), "2026.1.2.3");
}

#[test]
fn a_bom_windows_line_ends_and_comments_change_nothing() {
    let saved = format!("\u{feff}# mine\r\n{}", SAMPLE.replace('\n', " \r\n"));
    assert_eq!(saved.parse::<Schema>().unwrap().to_string(), SAMPLE);
}

#[test]
fn a_packed_schema_holds_the_same_across_its_pages() {
    let extra: String = (0..100).map(|number| format!("class C{number}\n")).collect();
    let plain: Schema = format!("{SAMPLE}{extra}").parse().unwrap();
    let packed = Schema::from_packed(pack(&plain).unwrap().leak());
    for definition in plain.types() {
        assert_eq!(packed.get(&definition.name), Some(definition));
    }
    assert_eq!((packed.get("A"), packed.get("zzz")), (None, None));
    assert_eq!(packed.find("c9"), plain.find("c9"));
    assert_eq!(packed.to_string(), plain.to_string());
}

#[test]
fn a_bad_file_is_refused_with_its_line() {
    let header = "resobridge-schema 1\nresonite 1\nlink 1\n";
    let nested = format!("class A\n member X {}field int", "list L of ".repeat(100_000));
    let cases = [
        (String::new(), 1, "bindings dump"),
        ("resobridge-schema 2".to_owned(), 1, "reads format 1"),
        (format!("{header} member X field int"), 4, "expected a type"),
        (format!("{header}class A\nclass A"), 5, "defined twice"),
        (format!("{header}class A\n member X field"), 5, "ends too early"),
        (format!("{header}class A\n base B<"), 5, "not a type name"),
        (format!("{header}class A\n base B<$T<int>>"), 5, "takes no arguments"),
        (format!("{header}class A\n base $T"), 5, "cannot be a base"),
        (format!("{header}class A\n is $T"), 5, "cannot be a base"),
        (format!("{header}enum A\n value X 1.5"), 5, "whole number"),
        (format!("{header}class A sealed"), 4, "unexpected"),
        (format!("{header}{nested}"), 5, "nest more than"),
    ];
    for (text, expected_line, expected) in cases {
        let Err(Error::Syntax { line, reason }) = text.parse::<Schema>() else { panic!("accepted: {expected}") };
        assert!(line == expected_line && reason.contains(expected), "line {line}: {reason}");
    }
}

#[test]
fn circular_and_growing_inheritance_ends() {
    let text = "resobridge-schema 1\nresonite 1\nlink 1\nclass A<>\n parameter T\n base A<P<$T,$T>>\nclass B\n base B";
    let schema: Schema = text.parse().unwrap();
    assert!(!schema.is_assignable(&"A<B>".parse().unwrap(), &TypeRef::new("B")));
    assert_eq!(*schema.supertypes(&TypeRef::new("B")), [TypeRef::new("B")]);
}
