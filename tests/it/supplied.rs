//! The files that the program carries, and the bindings that it generates from its own schema.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;

use crate::support::Studio;

fn files_in(folder: impl AsRef<Path>) -> BTreeMap<String, String> {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    files.map(|path| (path.file_name().unwrap().display().to_string(), fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn the_add_on_has_every_file_of_its_folder() {
    let studio = Studio::new();
    assert_eq!(studio.run_offline(&["unpack", "blender-addon"]).ok().stdout.trim(), "resobridge-blender.zip");
    let mut archive = zip::ZipArchive::new(File::open(studio.path("resobridge-blender.zip")).unwrap()).unwrap();
    archive.extract(studio.path("unzipped")).unwrap();
    assert_eq!(files_in(studio.path("unzipped/resobridge")), files_in("tools/blender/resobridge"));
}

#[test]
fn a_file_of_the_usual_name_is_only_replaced_when_it_is_named() {
    let studio = Studio::new();
    studio.save("scene.schema.json", "mine");
    let refused = studio.run_offline(&["unpack", "scene-schema"]);
    assert!(refused.code == Some(1) && refused.stderr.contains("--out"), "{}", refused.stderr);
    assert_eq!(fs::read(studio.path("scene.schema.json")).unwrap(), b"mine");
    studio.run_offline(&["unpack", "scene-schema", "--out", "scene.schema.json"]).ok();
    let schema: serde_json::Value =
        serde_json::from_slice(&fs::read(studio.path("scene.schema.json")).unwrap()).unwrap();
    assert!(schema["properties"]["node"].is_object());
    studio.run_offline(&["unpack", "scene-schema"]).ok();
}

#[test]
fn a_folder_of_the_first_release_regenerates_to_the_same_code_from_the_embedded_schema() {
    let (studio, mut stored) = (Studio::new(), files_in("tests/stored/0.1/bindings"));
    stored.iter().for_each(|(name, text)| studio.save(&format!("engine/{name}"), text));
    let run = studio.run_offline(&["bindings", "generate", "--out", "engine"]).ok();
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
    stored.remove("bindings.schema");
    stored.values_mut().for_each(|text| *text = text.replace("#![allow(deprecated)]\n", ""));
    assert_eq!(files_in(studio.path("engine")), stored);
}
