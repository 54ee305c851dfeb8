use std::fs;

use resobridge_bindings_gen::{Error, generate};

use crate::{check, in_crate, options, schema_with};

const GADGET: &str = "component ~Gadget\n category Made Up\n base ~Component\n member Size field int";

#[test]
fn the_committed_bindings_match_the_committed_schema() {
    let generated =
        generate(resobridge_bindings::schema(), &check(&in_crate("../crates/bindings/src/engine"))).unwrap();
    assert_eq!(generated.warnings, [""; 0]);
}

#[test]
fn a_new_folder_with_nothing_chosen_gets_the_built_in_set() {
    let out = tempfile::tempdir().unwrap();
    let generated = generate(&schema_with(""), &options(out.path(), &[])).unwrap();
    assert!(generated.components > 200 && generated.reused == 0);
    let read = |folder: &std::path::Path| fs::read_to_string(folder.join("components_rendering.rs")).unwrap();
    let committed = read(&in_crate("../crates/bindings/src/engine"));
    assert!(read(out.path()) == committed.replace("use crate::", "use resobridge::bindings::"));
}

#[test]
fn check_names_what_drifted_and_writes_nothing() {
    let (out, schema) = (tempfile::tempdir().unwrap(), schema_with(GADGET));
    let mut all = options(out.path(), &[]);
    all.all = true;
    assert_eq!(generate(&schema, &all).unwrap().components, 1);
    let file = out.path().join("components_made_up.rs");
    let text = fs::read_to_string(&file).unwrap();
    fs::write(&file, text.replace('\n', "\r\n")).unwrap();
    generate(&schema, &check(out.path())).unwrap();

    let drift = |schema| match generate(schema, &check(out.path())) {
        Err(Error::Drift { files }) => files,
        other => panic!("{other:?}"),
    };
    let newer = schema_with(&GADGET.replace("field int", "field long"));
    assert_eq!(drift(&newer), ["components_made_up.rs"]);
    fs::rename(&file, out.path().join("stale.rs")).unwrap();
    fs::write(out.path().join("gadget_ext.rs"), "// mine").unwrap();
    assert_eq!(drift(&schema), ["components_made_up.rs", "stale.rs"]);
    assert!(!file.exists());

    generate(&schema, &all).unwrap();
    assert!(file.exists() && !out.path().join("stale.rs").exists() && out.path().join("gadget_ext.rs").exists());
}

#[test]
fn a_hand_written_file_is_never_overwritten() {
    let out = tempfile::tempdir().unwrap();
    fs::write(out.path().join("mod.rs"), "// mine").unwrap();
    let refused = generate(&schema_with(GADGET), &options(out.path(), &["Gadget"]));
    assert!(matches!(refused, Err(Error::NotGenerated { .. })));
    assert_eq!(fs::read_dir(out.path()).unwrap().count(), 1);
}

#[test]
fn bad_input_says_where_and_why() {
    let out = tempfile::tempdir().unwrap();
    let error = |extra, options| generate(&schema_with(extra), &options).unwrap_err().to_string();
    assert!(error(GADGET, options(out.path(), &["Gadgte"])).ends_with("unknown type Gadgte (did you mean Gadget?)"));
    assert!(error(GADGET, options(out.path(), &["category Mode Up"])).ends_with("(did you mean Made Up?)"));
    assert!(error("class A\n base ~Sync<>", options(out.path(), &["Light"])).contains("wrong number of arguments"));
    let mut injected = options(out.path(), &["Light"]);
    injected.runtime = Some("a; fn b() {} use c".to_owned());
    assert!(error("", injected).contains("is not a Rust path"));
    fs::write(out.path().join("components.txt"), "\u{feff}Light\r\n\r\n Nothing<\r\n").unwrap();
    assert!(error("", options(out.path(), &[])).contains("components.txt, line 3: \"Nothing<\" is not a type name"));
}

#[test]
fn a_listed_name_keeps_its_type_beside_a_new_namesake_and_one_that_is_gone_is_a_warning() {
    let out = tempfile::tempdir().unwrap();
    let widget = |home: &str| format!("component [{home}]{home}.Widget\n base ~Component\n");
    generate(&schema_with(&(widget("Old") + GADGET)), &options(out.path(), &["Widget", "Gadget"])).unwrap();
    let generated = generate(&schema_with(&(widget("New") + &widget("Old"))), &options(out.path(), &[])).unwrap();
    assert!(matches!(&generated.warnings[..], [only] if only.contains("line 6: unknown type Gadget")), "{generated:?}");
    let lock = fs::read_to_string(out.path().join("bindings.lock")).unwrap();
    assert_eq!(
        lock.lines().filter(|line| line.starts_with("type")).collect::<Vec<_>>(),
        ["type [Old]Old.Widget Widget"]
    );
}
