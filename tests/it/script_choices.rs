//! What a script picks and how far it reaches: single materials and nodes, looks, links, and instanced models.

use resobridge::bindings::ColorX;
use resobridge::sandbox::{ComponentView, World};

use crate::support::{Model, Studio, png, test_scene};

const SCENE: &str = "main.scene.toml";
const AS_BUILT_IN: &str =
    "fn accepts(material) { true }\nfn convert(material, context) { context.declare(material.look) }";

fn material<'w>(world: &'w World, node: &str, index: usize) -> ComponentView<'w> {
    let renderer = world.find(node).unwrap().component("MeshRenderer").unwrap();
    renderer.member("Materials").unwrap().elements()[index].target().unwrap().component().unwrap()
}

/// Each `TextRenderer`'s text, sorted.
fn texts(studio: &Studio) -> Vec<String> {
    let text = |renderer: &ComponentView<'_>| renderer.member("Text").unwrap().text().unwrap().to_owned();
    let mut texts: Vec<_> = studio.world.read(|world| world.components("TextRenderer").iter().map(text).collect());
    texts.sort();
    texts
}

#[test]
fn a_script_picks_one_gltf_material_and_converts_it_as_the_built_in_would_but_for_its_changes() {
    let studio = Studio::new();
    Model::saved(&studio);
    let body = r#"fn accepts(material) { material.name == "Wool" }
        fn convert(material, context) {
            let look = material.look;
            look.double_sided = true;
            look.color = [look.color[0] / 2, 0, 0];
            look.smoothness = 0.75;
            look.cutoff = 0.25;
            let made = context.declare(look);
            context.set(made, #{ OffsetFactor: -1 });
            made
        }"#;
    for shaders in ["", "const SHADERS = \"glTF/pbrMetallicRoughness\";"] {
        studio.save("converters/wool.rhai", [shaders, body].concat());
        studio.sync("room.gltf", &["--strict"]);
        studio.world.read(|world| {
            let wool = material(world, "room.gltf/Rug", 0);
            assert_eq!(
                [wool.type_name(), material(world, "room.gltf/Table", 0).type_name()],
                ["PBS_DualSidedMetallic", "PBS_Metallic"]
            );
            assert_eq!(wool.get("AlbedoColor"), Some(ColorX::linear(0.5, 0.0, 0.0, 1.0)));
            assert_eq!(
                ["Smoothness", "AlphaClip", "OffsetFactor"].map(|name| wool.get::<f32>(name).unwrap()),
                [0.75, 0.25, -1.0]
            );
            assert!(wool.target("AlbedoTexture").is_some());
        });
    }
}

#[test]
fn an_unchanged_look_gives_exactly_what_the_built_in_converter_does() {
    for scene in ["unity-project/Assets/World.unity", "avatar/mannequin.gltf", "showcase/showcase.scene.toml"] {
        let (plain, scripted, scene) = (Studio::new(), Studio::new(), test_scene(scene));
        scripted.save("scripts/all.rhai", AS_BUILT_IN.replace("true", "!material.shader.contains(\"Water\")"));
        plain.sync(&scene, &["--environment"]);
        let run = scripted.sync(&scene, &["--environment", "--converters", "scripts"]);
        assert!(run.stderr.contains("all.rhai"), "{}", run.stderr);
        assert!(plain.world.detailed_tree() == scripted.world.detailed_tree(), "{}", scene.display());
    }
}

#[test]
fn a_component_script_accepts_by_its_node() {
    let studio = Studio::new();
    let node = |name: &str, parent: &str| format!("[[node]]\nname = '{name}'\nlight = {{}}\n{parent}\n");
    studio.save(SCENE, ["version = 1\n", &node("Hall", ""), &node("Torch", "data.fake = {}")].concat());
    let script = r#"const ENTRY = "Light";
        fn accepts(source, node) { node.component("fake") != () && node.parent.find("Hall") != () }
        fn convert(source, context) { context.add("text", "TextRenderer", #{ Text: context.node.name }); }"#;
    studio.save("converters/fake.rhai", script);
    studio.sync(SCENE, &[]);
    assert_eq!(texts(&studio), ["Torch"]);
    studio.world.read(|world| {
        assert_eq!(world.components("Light").iter().map(|light| light.slot().name()).collect::<Vec<_>>(), ["Hall"])
    });
}

/// Two instances of the room in `kit`, whose folder has scripts, and one of the same room in `plain`.
fn with_kit() -> Studio {
    let studio = Studio::new();
    let mut model = Model::new();
    model.json["nodes"][0]["extras"] = serde_json::json!({ "sign": "kit" });
    for folder in ["kit", "plain"] {
        studio.save(&format!("{folder}/room.gltf"), model.text());
        studio.save(&format!("{folder}/rug.png"), png(2));
    }
    let node = |name: &str, folder: &str| format!("[[node]]\nname = '{name}'\nsource = '{folder}/room.gltf'\n");
    studio.save(
        SCENE,
        ["version = 1\nname = 'Main'\n", &node("A", "kit"), &node("B", "kit"), &node("C", "plain")].concat(),
    );
    let sign = r#"const ENTRY = "sign"; fn convert(source, context) {
        context.add("sign", "TextRenderer", #{ Text: `${context.root.name}: ${context.node.path}` });
    }"#;
    studio.save("kit/converters/sign.rhai", sign);
    studio
}

#[test]
fn scripts_beside_an_instanced_model_work_on_its_instances_and_nothing_else() {
    let studio = with_kit();
    let once = r#"const ENTRY = "Scene"; fn convert(source, context) {
        let outside = [context.root.parent, context.root.find("../C")];
        context.add("once", "TextRenderer", #{ Text: `${context.node.name} sees ${outside}` });
    }"#;
    studio.save("kit/converters/once.rhai", once);
    studio.save(
        "kit/converters/flat.rhai",
        AS_BUILT_IN.replace(
            "context.declare(material.look)",
            "let look = material.look; look.lit = false; context.declare(look)",
        ),
    );
    let run = studio.sync(SCENE, &["--strict"]);
    assert!(run.stderr.contains("flat.rhai, once.rhai, sign.rhai"), "{}", run.stderr);
    assert_eq!(texts(&studio), ["A sees [(), ()]", "A: Table", "B sees [(), ()]", "B: Table"]);
    studio.world.read(|world| {
        let types = ["A", "B", "C"].map(|name| material(world, &format!("Main/{name}/Rug"), 0).type_name());
        assert_eq!(types, ["UnlitMaterial", "UnlitMaterial", "PBS_Metallic"]);
        assert_eq!(world.components("UnlitMaterial").len(), 3, "the two instances share theirs");
    });
    studio.take_writes();
    studio.sync(SCENE, &[]);
    assert_eq!(studio.take_writes(), (Vec::new(), 0));
}

#[test]
fn the_scenes_own_scripts_come_before_a_models_and_replace_their_namesakes() {
    let studio = with_kit();
    let own = r#"const ENTRY = "sign"; fn accepts(source, node) { node.parent.name == "A" }
        fn convert(source, context) { context.add("sign", "TextRenderer", #{ Text: "own" }); }"#;
    studio.save("converters/zzz.rhai", own);
    studio.sync(SCENE, &[]);
    assert_eq!(texts(&studio), ["B: Table", "own"]);
    std::fs::rename(studio.path("converters/zzz.rhai"), studio.path("converters/sign.rhai")).unwrap();
    let fresh = studio.run_offline(&["inspect", SCENE, "--json"]).ok().json();
    let signs = fresh["sources"].as_array().unwrap().iter().filter(|source| source["kind"] == "sign");
    let taken: Vec<_> = signs.filter(|source| !source["converter"].is_null()).map(|source| &source["node"]).collect();
    assert_eq!(taken, ["A/Table"]);
    assert!(fresh["diagnostics"].to_string().contains("kit/converters/sign.rhai"));
}

#[test]
fn a_models_scripts_are_watched() {
    let studio = with_kit();
    let mut watch = studio.watch(SCENE, &[]);
    std::fs::create_dir(studio.path("plain/converters")).unwrap();
    std::fs::rename(studio.path("kit/converters/sign.rhai"), studio.path("plain/converters/sign.rhai")).unwrap();
    while !texts(&studio).contains(&"C: Table".to_owned()) {
        watch.next_report();
    }
}

#[cfg(unix)]
#[test]
fn a_models_scripts_are_not_read_from_outside_the_project() {
    let (studio, elsewhere) = (with_kit(), tempfile::tempdir().unwrap());
    let moved = elsewhere.path().join("scripts");
    std::fs::rename(studio.path("kit/converters"), &moved).unwrap();
    std::os::unix::fs::symlink(&moved, studio.path("kit/converters")).unwrap();
    assert!(studio.run(&["sync", SCENE]).stderr.contains("--allow-folder"));
    assert_eq!(texts(&studio), [""; 0]);
    studio.sync(SCENE, &["--allow-folder", moved.to_str().unwrap()]);
    assert_eq!(texts(&studio), ["A: Table", "B: Table"]);
}

#[test]
fn a_unity_scripts_references_are_nodes_and_assets_of_the_same_instance() {
    let studio = Studio::new();
    let meta = |name: &str, digit: &str| {
        studio.save(&format!("Assets/{name}.meta"), format!("fileFormatVersion: 2\nguid: {}\n", digit.repeat(32)));
    };
    [("Switch.cs", "a"), ("Icon.png", "b"), ("Lamp.prefab", "c")].iter().for_each(|(name, digit)| meta(name, digit));
    studio.save("Assets/Switch.cs", "");
    studio.save("Assets/Icon.png", png(2));
    let (script, icon) = ("a".repeat(32), "b".repeat(32));
    let prefab = format!(
        "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n\
         --- !u!1 &1\nGameObject:\n  m_Name: Lamp\n  m_IsActive: 1\n  m_Component:\n  - component: {{fileID: 2}}\n  - component: {{fileID: 3}}\n\
         --- !u!4 &2\nTransform:\n  m_GameObject: {{fileID: 1}}\n  m_Father: {{fileID: 0}}\n  m_Children:\n  - {{fileID: 5}}\n\
         --- !u!114 &3\nMonoBehaviour:\n  m_GameObject: {{fileID: 1}}\n  m_Enabled: 1\n  m_Script: {{fileID: 11500000, guid: {script}, type: 3}}\n  \
         bulbs:\n  - {{fileID: 4}}\n  icon: {{fileID: 2800000, guid: {icon}, type: 3}}\n  unset: {{fileID: 0}}\n\
         --- !u!1 &4\nGameObject:\n  m_Name: Bulb\n  m_IsActive: 1\n  m_Component:\n  - component: {{fileID: 5}}\n\
         --- !u!4 &5\nTransform:\n  m_GameObject: {{fileID: 4}}\n  m_Father: {{fileID: 2}}\n"
    );
    studio.save("Assets/Lamp.prefab", prefab);
    let node = |name: &str| format!("[[node]]\nname = '{name}'\nsource = 'Assets/Lamp.prefab'\n");
    studio.save(SCENE, ["version = 1\n", &node("A"), &node("B")].concat());
    let switch = r#"const ENTRY = "Switch";
        fn accepts(source, node) { node.link("Switch", "bulbs/0").name == "Bulb" }
        fn convert(source, context) {
            let bulb = context.link("bulbs/0");
            context.add_to(context.slot_of(bulb), "text", "TextRenderer", #{ Text: `${bulb.path} ${context.link("unset") == ()}` });
            context.add("icon", "UnlitMaterial", #{ Texture: context.texture(context.link("icon"), "color") });
        }"#;
    studio.save("converters/switch.rhai", switch);
    studio.sync(SCENE, &[]);
    assert_eq!(texts(&studio), ["A/Lamp/Bulb true", "B/Lamp/Bulb true"]);
    studio.world.read(|world| {
        assert!(world.components("UnlitMaterial")[0].target("Texture").unwrap().component().unwrap().asset().is_some());
    });
}
