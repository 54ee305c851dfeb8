use glam::{Mat2, Mat4, Vec2, Vec3};
use resobridge_link::*;
use serde_json::json;

fn canonical(field: impl Into<Field>) -> Vec<u8> {
    let mut bytes = Vec::new();
    field.into().write_canonical(&mut bytes);
    bytes
}

/// Worlds store hashes of these bytes. Changing any makes every synced scene look edited.
#[test]
fn canonical_bytes_are_pinned() {
    let cases: [(Field, &[u8]); 16] = [
        (true.into(), b"\x04\0\0\0bool\x01"),
        ((-2_i32).into(), b"\x03\0\0\0int\xFE\xFF\xFF\xFF"),
        (Vec2::new(1.0, -0.0).into(), b"\x06\0\0\0float2\0\0\x80\x3F\0\0\0\0"),
        ((-f32::NAN).into(), b"\x05\0\0\0float\0\0\xC0\x7F"),
        ((-f64::NAN).into(), b"\x06\0\0\0double\0\0\0\0\0\0\xF8\x7F"),
        ('é'.into(), b"\x04\0\0\0char\xE9\0\0\0"),
        ("hi".into(), b"\x06\0\0\0string\x01\x02\0\0\0hi"),
        (Value::Uri(None).into(), b"\x03\0\0\0Uri\0"),
        (TimeSpan::from_ticks(5).into(), b"\x08\0\0\0TimeSpan\x05\0\0\0\0\0\0\0"),
        (ColorX::srgb(0.0, 0.0, 0.0, 2.0).into(), b"\x06\0\0\0colorX\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x40\x04\0\0\0sRGB"),
        (Mat2::from_cols(Vec2::ZERO, Vec2::X).into(), b"\x08\0\0\0float2x2\0\0\0\0\0\0\x80\x3F\0\0\0\0\0\0\0\0"),
        (Field::Nullable(ValueKind::Byte, Some(7_u8.into())), b"\x05\0\0\0byte?\x01\x07"),
        (Field::Array(ValueKind::Byte, vec![7_u8.into()]), b"\x06\0\0\0byte[]\x01\0\0\0\x07"),
        (Field::Enum("R, B,R".into()), b"\x04\0\0\0enum\x02\0\0\0\x01\0\0\0B\x01\0\0\0R"),
        (Field::Type(Some("T".into())), b"\x04\0\0\0type\x01\x01\0\0\0T"),
        (Field::Playback(Playback::new(Some(true), None, Some(9.0), None)), b"\x08\0\0\0playback\x01\x01\0\0"),
    ];
    for (field, bytes) in cases {
        assert_eq!(canonical(field.clone()), bytes, "{field:?}");
    }
    assert_eq!(canonical(Field::NullableEnum(Some("A".into()))), b"\x05\0\0\0enum?\x01\x01\0\0\0\x01\0\0\0A");
    let harmonics = [&b"\x05\0\0\0sh_l1"[..], &b"\x04\0\0\0byte\x07".repeat(4)].concat();
    assert_eq!(canonical(Field::Harmonics(vec![7_u8.into(); 4])), harmonics);
}

#[test]
fn every_kind_has_a_name_and_a_valid_zero() {
    for &kind in ValueKind::ALL {
        assert_eq!(ValueKind::from_name(kind.name()), Some(kind));
        assert_eq!(Value::from_json(kind, &kind.zero().to_json()), Ok(kind.zero()));
    }
    assert_eq!(ValueKind::FloatQ.zero().to_json(), json!({"x": 0, "y": 0, "z": 0, "w": 0}));
    assert_eq!(ValueKind::DateTime.zero().to_json(), "0001-01-01T00:00:00");
}

#[test]
fn translation_is_in_the_last_column() {
    let json = Value::from(Mat4::from_translation(Vec3::new(2.0, 0.1, f32::INFINITY))).to_json();
    assert_eq!(json!([json["m03"], json["m13"], json["m23"], json["m30"]]), json!([2, 0.1, "Infinity", 0]));
}

#[test]
fn times_have_one_spelling() {
    let spelling = |kind, text: &str| Value::from_json(kind, &text.into()).ok().map(|value| value.to_string());
    for (text, expected) in [
        ("2024-02-29", Some("2024-02-29T00:00:00")),
        ("2000-12-31T23:30:10.250-01:00", Some("2001-01-01T00:30:10.25Z")),
        ("9999-12-31T23:59:59.9999999", Some("9999-12-31T23:59:59.9999999")),
        ("1900-02-29", None),
        ("0001-01-01T00:00+01:00", None),
        ("2024-01-01T00:0é", None),
    ] {
        assert_eq!(spelling(ValueKind::DateTime, text).as_deref(), expected);
    }
    let shortest = "-10675199.02:48:05.4775808";
    assert_eq!(shortest.parse(), Ok(TimeSpan::from_ticks(i64::MIN)));
    for (text, expected) in
        [(shortest, Some(shortest)), ("0.00:00:01.5", Some("00:00:01.5000000")), ("24:00:00", None), ("01:00", None)]
    {
        assert_eq!(spelling(ValueKind::TimeSpan, text).as_deref(), expected);
    }
}

#[test]
fn fields_display_briefly() {
    assert_eq!(Field::from(Vec3::new(1.0, 0.0, 2.5)).to_string(), "(1, 0, 2.5)");
    assert_eq!(Field::from("a\nb").to_string(), r#""a\nb""#);
    assert_eq!(Field::Array(ValueKind::Int, (0..9).map(Value::Int).collect()).to_string(), "[0, 1, 2, 3, and 5 more]");
}
