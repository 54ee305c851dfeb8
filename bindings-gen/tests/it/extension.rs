//! `generated/` is what a user's crate holds after generating from `older.schema` and then from `newer.schema`.
//! It is compiled, formatted and linted with these tests.

#![allow(deprecated)]

use std::fs;

use resobridge_bindings::{Binding, Handle, Key, Null, engine};
use resobridge_bindings_gen::generate;

use crate::generated::{self, Gadget, GadgetMode, OddNMe, OptionOf, Retired};
use crate::{in_crate, options, schema_with};

fn names(component: impl Into<Binding>) -> Vec<String> {
    component.into().members.into_iter().map(|(name, _)| name.into_owned()).collect()
}

/// With `UPDATE_GENERATED=1` this rewrites the folder instead.
#[test]
fn the_folder_is_what_the_two_schemas_give() {
    let (scratch, committed) = (tempfile::tempdir().unwrap(), in_crate("tests/it/generated"));
    let is_update = std::env::var_os("UPDATE_GENERATED").is_some();
    if is_update {
        fs::remove_dir_all(&committed).unwrap();
    }
    let out = if is_update { &committed } else { scratch.path() };
    let mut first = options(out, &["category made up"]);
    first.runtime = Some("resobridge_bindings".to_owned());
    assert_eq!(generate(&schema_with(include_str!("older.schema")), &first).unwrap().components, 2);

    let second = options(out, &[r#"Odd"}`*/\Näme"#, "Gadget+Self"]);
    let warnings = generate(&schema_with(include_str!("newer.schema")), &second).unwrap().warnings;
    let lost = ["Gadget.Legacy", "Gadget.Rewind()", "Gadget+Mode.Turbo", "Retired", "Undefined"];
    assert_eq!(warnings.len(), lost.len(), "{warnings:#?}");
    assert!(warnings.iter().zip(lost).all(|(warning, name)| warning.contains(name)), "{warnings:#?}");

    let files = |folder: &std::path::Path| -> std::collections::BTreeMap<_, _> {
        let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
        entries.map(|entry| (entry.file_name(), fs::read_to_string(entry.path()).unwrap())).collect()
    };
    assert_eq!(files(out), files(&committed));
}

#[test]
fn handles_pass_between_generated_and_built_in_types() {
    let gadget: Handle<Gadget> = Handle::new(Key(1).into());
    assert_eq!(names(engine::PbsMetallic::new().albedo_texture(&gadget)), ["AlbedoTexture"]);
    assert_eq!(names(engine::ValueCopy::<f32>::new().target(gadget.member(Gadget::SPEED))), ["Target"]);
    let light: Handle<engine::Light> = Handle::new(Key(2).into());
    assert_eq!(names(generated::extra::Light::new().real(&light)), ["Real"]);
}

#[test]
fn old_names_keep_their_meaning() {
    assert_eq!(names(Gadget::new().speed(1.0).speed2(true)), ["_speed", "Speed"]);
    assert_eq!((GadgetMode::Eco.name(), GadgetMode::Resting), ("Eco", GadgetMode::Idle));
    assert_eq!(Binding::from(generated::GadgetModeAny::new()).type_name, "[FrooxEngine]FrooxEngine.Gadget_Mode");
}

#[test]
#[warn(deprecated)]
fn what_was_dropped_stays_and_is_deprecated() {
    #[expect(deprecated)]
    let member = Gadget::new().legacy(1);
    #[expect(deprecated)]
    let call = Gadget::call_rewind(&Handle::<Gadget>::new(Key(1).into()));
    #[expect(deprecated)]
    let value = GadgetMode::Turbo;
    #[expect(deprecated)]
    let component = Retired::new().size(1);
    assert_eq!((names(member), names(component)), (vec!["Legacy".to_owned()], vec!["Size".to_owned()]));
    assert_eq!((call.method.as_ref(), value.name()), ("Rewind", "Turbo"));
}

#[test]
fn engine_text_stays_text() {
    let odd = OddNMe::new().type_("x").new_(true).n3(1).unnamed(Null);
    assert_eq!(names(odd.clone()), ["type", "new", r#"3"\;}ü"#, "名前"]);
    assert_eq!(Binding::from(odd).type_name, r#"[FrooxEngine]FrooxEngine.Odd"}`*/\Näme"#);
    assert_eq!(names(OptionOf::new().value(glam::Vec2::X).many([]).rows([[glam::Vec2::Y]])), ["Value", "Many", "Rows"]);
}
