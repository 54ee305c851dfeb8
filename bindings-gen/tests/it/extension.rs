//! `from-0.1/` is what release 0.1 wrote from an older schema and then from `newer.schema`, with what was dropped kept
//! as deprecated. `generated/` is that folder generated again. It is compiled, formatted and linted with these tests.

use std::fs;

use resobridge_bindings::{Binding, Handle, Key, Null, engine};
use resobridge_bindings_gen::generate;

use crate::generated::{self, Gadget, GadgetMode, OddNMe, OptionOf};
use crate::{in_crate, options, schema_with};

fn names(component: impl Into<Binding>) -> Vec<String> {
    component.into().members.into_iter().map(|(name, _)| name.into_owned()).collect()
}

/// With `UPDATE_GENERATED=1` this rewrites the folder instead.
#[test]
fn a_folder_of_the_first_release_regenerates_without_what_the_engine_dropped() {
    let (scratch, committed) = (tempfile::tempdir().unwrap(), in_crate("tests/it/generated"));
    let is_update = std::env::var_os("UPDATE_GENERATED").is_some();
    if is_update {
        fs::remove_dir_all(&committed).unwrap();
    }
    let out = if is_update { &committed } else { scratch.path() };
    fs::create_dir_all(out).unwrap();
    for entry in fs::read_dir(in_crate("tests/it/from-0.1")).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), out.join(entry.file_name())).unwrap();
    }
    let warnings = generate(&schema_with(include_str!("newer.schema")), &options(out, &[])).unwrap().warnings;
    assert_eq!(warnings, ["the schema does not define Undefined, so its binding is empty"]);

    let files = |folder: &std::path::Path| -> std::collections::BTreeMap<_, _> {
        let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
        entries.map(|entry| (entry.file_name(), fs::read_to_string(entry.path()).unwrap())).collect()
    };
    assert_eq!(files(out), files(&committed));
    let text: String = files(out).into_values().collect();
    assert_eq!(["deprecated", "Legacy", "Rewind", "Turbo", "Retired"].map(|gone| text.contains(gone)), [false; 5]);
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
fn engine_text_stays_text() {
    let odd = OddNMe::new().type_("x").new_(true).n3(1).unnamed(Null);
    assert_eq!(names(odd.clone()), ["type", "new", r#"3"\;}ü"#, "名前"]);
    assert_eq!(Binding::from(odd).type_name, r#"[FrooxEngine]FrooxEngine.Odd"}`*/\Näme"#);
    assert_eq!(names(OptionOf::new().value(glam::Vec2::X).many([]).rows([[glam::Vec2::Y]])), ["Value", "Many", "Rows"]);
}
