//! Scripts that are broken, and what is said about them.

use crate::support::{Model, Studio};

const SCENE: &str = "main.scene.toml";

/// Each does something that another converter would undo.
const SCRIPTS: [(&str, &str); 4] = [
    (
        "flat",
        "fn accepts(material) { material.name == \"Wool\" }\nfn convert(material, context) {\n\
         context.add(\"material\", \"UnlitMaterial\", #{})\n}\n",
    ),
    (
        "dim",
        "const ENTRY = \"Scene\";\nconst STAGE = \"late\";\nfn convert(source, context) {\n\
         context.set(context.declared(context.root.find(\"Lamp\"), \"Light\"), #{ Intensity: 7 });\n}\n",
    ),
    ("hide", "const ENTRY = \"hide\";\nconst SUPPRESSES = \"Camera\";\nfn convert(source, context) {\n}\n"),
    (
        "solid",
        "const ENTRY = \"Text\";\nfn convert(source, context) {\ncontext.add(\"box\", \"BoxCollider\", #{});\n}\n",
    ),
];

fn scene(height: u32) -> String {
    format!(
        "version = 1\n[[node]]\nsource = 'room.gltf'\n[[node]]\nname = 'Lamp'\nposition = [0, {height}, 0]\n\
         light = {{}}\ncamera = {{}}\ntext.text = 'Hi'\ndata.hide = {{}}"
    )
}

fn synced() -> Studio {
    let studio = Studio::new();
    Model::saved(&studio);
    studio.save(SCENE, scene(0));
    SCRIPTS.iter().for_each(|(name, text)| studio.save(&format!("converters/{name}.rhai"), text));
    studio.sync(SCENE, &["--strict"]);
    studio.take_writes();
    studio
}

#[test]
fn an_emptied_or_half_written_script_changes_nothing_in_the_world() {
    let studio = synced();
    for (name, whole) in SCRIPTS {
        let path = format!("converters/{name}.rhai");
        let line_ends = whole.trim_end().match_indices('\n').map(|(index, _)| index + 1);
        for length in [0, 9].into_iter().chain(line_ends) {
            studio.save(&path, &whole[..length]);
            let run = studio.run(&["sync", SCENE]);
            assert!(run.code == Some(1) && run.stderr.contains(&format!("{name}.rhai")), "{}", run.stderr);
            assert_eq!(studio.take_writes().0, [""; 0], "{}", &whole[..length]);
        }
        studio.save(&path, whole);
    }
    studio.sync(SCENE, &["--strict"]);
    assert_eq!(studio.take_writes().0, [""; 0]);
}

#[test]
fn a_script_that_compiles_without_its_last_function_changes_nothing_either() {
    let studio = synced();
    for ((name, whole), value) in SCRIPTS.into_iter().zip(["\"Wool\"", "7"]) {
        let (path, start) = (format!("converters/{name}.rhai"), whole.replace(value, "chosen()"));
        studio.save(&path, &start);
        let run = studio.run(&["sync", SCENE]);
        assert!(run.code == Some(1) && run.stderr.contains("no function `chosen`"), "{}", run.stderr);
        studio.save(&path, format!("{start}fn chosen() {{ {value} }}"));
        studio.sync(SCENE, &["--strict"]);
        assert_eq!(studio.take_writes().0, [""; 0]);
    }
}

#[test]
fn an_error_in_accepts_keeps_what_the_next_converter_made() {
    let studio = synced();
    let script = "const ENTRY = \"Light\"; fn convert(source, context) {} fn accepts(source) { source.intensty > 9 }";
    studio.save("converters/bright.rhai", script);
    std::fs::remove_file(studio.path("converters/dim.rhai")).unwrap();
    assert!(studio.run(&["sync", SCENE]).stderr.contains("intensty"));
    assert_eq!(studio.take_writes().0, [""; 0]);
}

#[test]
fn a_typo_in_a_script_that_only_adds_lets_the_rest_be_synced() {
    let studio = synced();
    studio.save("converters/solid.rhai", SCRIPTS[3].1.replace("context.add(", "context.add(("));
    studio.save(SCENE, scene(2));
    assert!(studio.run(&["sync", SCENE]).stderr.contains("solid.rhai:3"));
    let (writes, _) = studio.take_writes();
    assert!(matches!(&writes[..], [only] if only.ends_with("Lamp {position}")), "{writes:?}");
}

#[test]
fn a_broken_script_does_not_keep_a_new_scene_out() {
    let studio = Studio::new();
    Model::saved(&studio);
    studio.save("converters/new.rhai", "");
    assert!(studio.run(&["sync", "room.gltf"]).stderr.contains("new.rhai: the script is empty"));
    assert_eq!(studio.world.read(|world| world.components("MeshRenderer").len()), 2);
}

#[test]
fn what_cannot_be_found_is_explained() {
    let cases = [
        (
            r#"context.add("Light", #{})"#,
            "`add` was called with the context, a string and a map, but there is only `context.add(key, type, members)`, \
             which takes a string, a string and a map",
        ),
        (
            r#"context.add_solt(1)"#,
            "no function `add_solt` that takes the context and a whole number (did you mean add_slot?)",
        ),
        ("context.slot.explode()", "a handle has element and member"),
        ("twise(1)", "did you mean twice?"),
        ("twice(1, 2)", "there is only `twice(number)`"),
        ("[1].pussh(2)", "did you mean push?"),
        ("sin([1])", "`sin` does not work on a list"),
        ("context.node.name()", "write `.name` without brackets"),
        (r#"context.slot_of(context.root.find("Absent"))"#, "which takes a node; () is what a missing value gives"),
        (r#""1" * 2.5"#, "`*` does not work on a string and a decimal number"),
        ("context.node.positon", "a node has no property `positon` (did you mean position?)"),
        ("context.root.parent.name", "() has no property `name`"),
        (r#"let node = context.node; node.name = "x""#, "`name` of a node can only be read"),
    ];
    let studio = Studio::new();
    studio.save(SCENE, "version = 1\n[[node]]\nname = 'A'");
    for (index, (code, _)) in cases.iter().enumerate() {
        let script = format!(
            "const ENTRY = \"Scene\"; fn twice(number) {{ 2 * number }}\nfn convert(source, context) {{ {code}; }}"
        );
        studio.save(&format!("converters/s{index}.rhai"), script);
    }
    let report = studio.run_offline(&["inspect", SCENE, "--json"]).json();
    for (index, (_, expected)) in cases.iter().enumerate() {
        let mut messages =
            report["diagnostics"].as_array().unwrap().iter().map(|found| found["message"].as_str().unwrap());
        let message = messages.find(|message| message.contains(&format!(" s{index}.rhai:2: "))).unwrap();
        assert!(message.contains(expected), "{message}");
    }
}
