//! Converters written in Rhai, through the real binary.

use std::fs;

use resobridge::glam::Vec3;

use crate::support::{Studio, test_scene};

const SCENE: &str = "stars.scene.toml";

/// A copy of the tutorial's scene.
fn stars() -> Studio {
    let studio = Studio::new();
    for name in [SCENE, "converters/spin.rhai", "converters/star.rhai", "converters/glow.rhai"] {
        studio.save(name, fs::read(test_scene("script-stars").join(name)).unwrap());
    }
    studio
}

fn with_nodes(nodes: &str) -> Studio {
    let studio = Studio::new();
    studio.save(SCENE, format!("version = 1\nid = \"test\"\n{nodes}"));
    studio
}

fn edit(studio: &Studio, name: &str, old: &str, new: &str) {
    let text = fs::read_to_string(studio.path(name)).unwrap();
    assert!(text.contains(old));
    studio.save(name, text.replace(old, new));
}

fn count(studio: &Studio, type_name: &str) -> usize {
    studio.world.read(|world| world.components(type_name).len())
}

fn speeds(studio: &Studio) -> Vec<Vec3> {
    studio.world.read(|world| world.components("Spinner").iter().filter_map(|spinner| spinner.get("_speed")).collect())
}

#[test]
fn the_tutorial_syncs_once_and_the_summary_names_its_scripts() {
    let studio = stars();
    studio.save("converters/idle.rhai", "const ENTRY = \"idle\"; fn convert(source, context) {}");
    studio.save("converters/.#spin.rhai", "an editor's lock file");
    let run = studio.sync(SCENE, &["--strict"]);
    assert!(run.stderr.contains("; ran glow.rhai, spin.rhai, star.rhai\n"), "{}", run.stderr);
    assert_eq!(speeds(&studio), [Vec3::Z * 90.0]);
    assert_eq!(count(&studio, "FresnelMaterial"), 2);
    studio.world.read(|world| {
        let star = world.components("Spinner")[0].slot();
        assert_eq!(star.name(), "Gold star");
        assert!(star.member("rotation").unwrap().driver().is_some());
        let mesh = star.component("MeshRenderer").unwrap().target("Mesh").unwrap().component().unwrap();
        assert!(mesh.asset().is_some());
    });
    studio.take_writes();
    studio.sync(SCENE, &[]);
    assert_eq!(studio.take_writes(), (Vec::new(), 0));
}

#[test]
fn scripts_that_are_added_changed_broken_and_removed_take_effect_while_watching() {
    let studio = with_nodes("[[node]]\nname = 'A'\ndata.spin = { speed = 90 }");
    let mut watch = studio.watch(SCENE, &[]);
    studio.save("converters/spin.rhai", fs::read(test_scene("script-stars/converters/spin.rhai")).unwrap());
    watch.next_report();
    assert_eq!(speeds(&studio), [Vec3::Z * 90.0]);

    edit(&studio, "converters/spin.rhai", "45)]", "45) * 2]");
    watch.next_report();
    assert_eq!(speeds(&studio), [Vec3::Z * 180.0]);

    edit(&studio, "converters/spin.rhai", "* 2]", "* ]");
    assert!(watch.next_report().to_string().contains("spin.rhai:7: "));
    assert_eq!(speeds(&studio), [Vec3::Z * 180.0]);

    fs::remove_file(studio.path("converters/spin.rhai")).unwrap();
    watch.next_report();
    assert_eq!(speeds(&studio), []);
    studio.take_writes();
}

#[test]
fn a_script_that_stops_compiling_changes_nothing() {
    let studio = stars();
    studio.sync(SCENE, &[]);
    for name in ["spin", "star", "glow"] {
        let path = format!("converters/{name}.rhai");
        let good = fs::read_to_string(studio.path(&path)).unwrap();
        let damaged = [good.replace("fn convert(", "fn convert(("), good.replace("const ", "cons "), String::new()];
        for text in &damaged {
            studio.save(&path, text);
            studio.take_writes();
            let run = studio.run(&["sync", SCENE]);
            assert!(run.stderr.contains(&format!("{name}.rhai:")), "{}", run.stderr);
            assert_eq!(studio.take_writes().0, [""; 0], "{text}");
        }
        studio.save(&path, good);
    }
}

#[test]
fn a_script_takes_what_it_accepts_from_a_built_in_converter_and_suppresses_others() {
    let node =
        |name: &str, intensity| format!("[[node]]\nname = '{name}'\nlight.intensity = {intensity}\ncamera = {{}}\n");
    let studio = with_nodes(&[node("Dim", 1), node("Bright", 5)].concat());
    let script = "\u{feff}const ENTRY = \"Light\"; const SUPPRESSES = \"Camera\"; const LIMIT = 2;\r\n\
        fn accepts(source) { source.intensity > LIMIT }\r\n\
        fn convert(source, context) { context.add(\"value\", \"ValueField<colorX>\", #{ Value: source.color }); }";
    studio.save("elsewhere/Bright.RHAI", script);
    studio.sync(SCENE, &["--converters", "elsewhere", "--strict"]);
    studio.world.read(|world| {
        let carriers = |kind| world.components(kind).iter().map(|found| found.slot().name()).collect::<Vec<_>>();
        assert_eq!(
            [carriers("Light"), carriers("Camera"), carriers("ValueField<colorX>")],
            [["Dim"], ["Dim"], ["Bright"]]
        );
    });
    studio.take_writes();
    edit(&studio, "elsewhere/Bright.RHAI", "> LIMIT", ">");
    studio.run(&["sync", SCENE, "--converters", "elsewhere"]);
    assert_eq!(studio.take_writes().0, [""; 0]);
    assert_eq!(studio.run(&["sync", SCENE, "--converters", "absent"]).code, Some(2));
}

#[test]
fn each_custom_property_of_a_model_goes_to_its_own_script() {
    let studio = Studio::new();
    let nodes = r#"[{"name":"Fan","extras":{"fan":30,"label":"Hi"}}]"#;
    studio.save("fan.gltf", format!(r#"{{"asset":{{"version":"2.0"}},"scenes":[{{"nodes":[0]}}],"nodes":{nodes}}}"#));
    studio.run_offline(&["new", "converter", "fan"]).ok();
    let label =
        r#"const ENTRY = "label"; fn convert(text, context) { context.add("text", "TextRenderer", #{ Text: text }); }"#;
    studio.save("converters/label.rhai", label);
    let run = studio.sync("fan.gltf", &["--strict"]);
    assert!(!run.stderr.contains("not-converted"), "{}", run.stderr);
    assert_eq!((speeds(&studio), count(&studio, "TextRenderer")), (vec![Vec3::Y * 30.0], 1));
}

#[test]
fn a_late_script_reads_other_nodes_and_changes_what_others_declared() {
    let studio = with_nodes("[[node]]\nname = 'Lamp'\nlight = {}\ncamera = {}");
    let script = r#"const ENTRY = "Scene"; const STAGE = "late";
        fn convert(source, context) {
            let lamp = context.root.find("Lamp");
            let light = context.declared(lamp, "Light");
            context.set(light, #{ Intensity: lamp.component("Light").intensity * 7 });
            context.remove(context.declared(lamp, "Camera"));
            let knob = context.add_slot(context.slot_of(lamp), "knob", "Knob", #{ position: [0, 1, 0], rotation: [0, 90, 0] });
            let values = context.add_to(knob, "values", "ValueMultiplexer<float>", #{ Values: [1, 2] });
            context.add("copy", "ValueCopy<float>", #{ Source: values.member("Values").element(1), Target: light.member("Range") });
        }"#;
    studio.save("converters/dim.rhai", script);
    studio.sync(SCENE, &["--strict"]);
    assert_eq!((count(&studio, "Camera"), count(&studio, "Grabbable")), (0, 1));
    studio.world.read(|world| {
        let light = world.components("Light")[0];
        assert_eq!(light.get("Intensity"), Some(7.0_f32));
        assert!(light.member("Range").unwrap().driver().is_some());
        let source = world.components("ValueCopy<float>")[0].target("Source").unwrap();
        assert_eq!((source.member().unwrap().get(), source.slot().position()), (Some(2.0_f32), Vec3::Y));
    });
}

#[test]
fn a_script_sees_its_own_node_when_a_storage_is_left_out() {
    let node = |name: &str| format!("[[node]]\nname = '{name}'\nstorage = '{name}'\ndata.sign = {{}}\n");
    let studio = with_nodes(&[node("Cave"), node("Hill")].concat());
    let script = r#"const ENTRY = "sign";
        fn convert(source, context) { context.add("sign", "TextRenderer", #{ Text: context.node.name }); }"#;
    studio.save("converters/sign.rhai", script);
    studio.sync(SCENE, &["--storage", "Hill", "--strict"]);
    studio.world.read(|world| {
        let signs = world.components("TextRenderer");
        assert_eq!(signs.iter().map(|sign| sign.member("Text").unwrap().text()).collect::<Vec<_>>(), [Some("Hill")]);
    });
}

#[test]
fn materials_go_by_shader_or_score_and_take_generated_textures() {
    let studio = stars();
    studio.run_offline(&["new", "material", "flat"]).ok();
    let pick = r#"if source.points == 5 {
        new_material("A", "flat", #{ texture: new_texture("Dot", 1, 1, [255, 0, 0, 255]) })
    } else { new_material("B", "Unknown", #{ _RimColor: [0, 1, 0], _Flicker: true }) }"#;
    edit(&studio, "converters/star.rhai", r#"new_material("Glow", "Custom/Glow", #{ color: source.color })"#, pick);
    let run = studio.sync(SCENE, &[]);
    assert!(run.stderr.contains("a guess by glow.rhai") && run.stderr.contains("flicker is dropped"), "{}", run.stderr);
    assert_eq!(count(&studio, "FresnelMaterial"), 1);
    studio.world.read(|world| {
        let texture = world.components("UnlitMaterial")[0].target("Texture").unwrap().component().unwrap();
        assert!(texture.asset().is_some());
    });
}

#[test]
fn an_error_names_the_script_and_line_and_costs_only_its_object() {
    let faults = [
        (r#"context.add("b", "Lihgt", #{});"#, "Light"),
        (r#"context.add("b", "Light", #{ Intensty: 1 });"#, "Intensity"),
        (r#"context.add("b", "Light", #{ Intensity: "high" });"#, "Light.Intensity"),
        (r#"context.add("b", "Light", #{ Intensity: 1.0 / 0.0 });"#, "not finite"),
        (r#"context.add("a", "Light", #{});"#, "declared twice"),
        (r#"context.add("b", "Spinner", #{ _target: context.slot });"#, "is wanted"),
        (r#"context.add("b", "Spinner", #{ _target: "Lamp" });"#, "expected a handle"),
        (r#"context.add("b", "TextRenderer", #{ Text: context.slot });"#, "not a reference"),
        (r#"new_mesh("m", #{ positions: [[0, 0, 0]], indices: [0, 1, 2] });"#, "past the mesh"),
        ("source.sped;", "sped"),
        (r#"throw "no thanks";"#, "no thanks"),
        ("let turns = 0; while turns < 1 {}", "ran too long"),
        ("sleep(1000);", "cannot sleep"),
        (r#"let text = "x"; loop { text += text; }"#, "too large"),
        ("let list = [1]; loop { list += list; }", "too large"),
        ("deeper(0);", "Stack overflow"),
    ];
    let node = |name: &str| format!("[[node]]\nname = '{name}'\ndata.{name} = {{ bad = true }}\n");
    let nodes: String = (0..faults.len()).map(|index| node(&format!("s{index}"))).collect();
    let studio = with_nodes(&format!("{nodes}[[node]]\nname = 'Good'\ndata.s0 = {{ bad = false }}"));
    for (index, (fault, _)) in faults.iter().enumerate() {
        let start = r#"fn convert(source, context) { context.add("a", "Light", #{}); if source.bad {"#;
        let script = format!("const ENTRY = \"s{index}\";\n{start}\n{fault} }} }} fn deeper(n) {{ deeper(n + 1) }}");
        studio.save(&format!("converters/s{index}.rhai"), script);
    }
    studio.save("converters/reach.rhai", "const ENTRY = \"reach\";\nimport \"other\" as other;");
    let messages = studio.run(&["sync", SCENE]).stderr;
    for (index, (fault, cause)) in faults.iter().enumerate() {
        let line = messages.lines().find(|line| line.contains(&format!("s{index}.rhai:3: ")));
        assert!(line.is_some_and(|line| line.contains(cause)), "{fault}\n{messages}");
    }
    assert!(messages.contains("reach.rhai:2: "), "{messages}");
    studio.world.read(|world| {
        assert_eq!(world.components("Light").iter().map(|light| light.slot().name()).collect::<Vec<_>>(), ["Good"]);
    });
}

#[test]
fn new_never_overwrites_and_refuses_a_name_that_is_a_path_or_code() {
    let studio = Studio::new();
    studio.save("converters/mine.rhai", "mine");
    assert!(studio.run_offline(&["new", "converter", "mine"]).stderr.contains("exists already"));
    assert_eq!(fs::read(studio.path("converters/mine.rhai")).unwrap(), b"mine");
    for name in ["../up", "a\"b", ""] {
        assert_eq!(studio.run_offline(&["new", "material", name]).code, Some(2));
    }
}
