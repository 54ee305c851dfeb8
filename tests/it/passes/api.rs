//! Passes from outside the project.

use std::sync::Arc;

use resobridge::glam::Vec3;
use resobridge::importers::{ImportOptions, import};
use resobridge::scene::components::Generic;
use resobridge::scene::{Editor, Files, Node, NodeId, Scene};
use resobridge::{
    ConvertError, FileSource, PassContext, Phase, Rank, Registry, SceneOptions, ScenePass, Settings, inspect, testing,
};

use super::*;

#[path = "../../../examples/armature/main.rs"]
#[expect(dead_code, reason = "its `main` is for running it as a program")]
mod armature;

/// Adds a node of its own name, or fails if it has none.
struct Signing(&'static str, Phase, &'static [&'static str]);

impl ScenePass for Signing {
    fn name(&self) -> &str {
        self.0
    }

    fn phase(&self) -> Phase {
        self.1
    }

    fn after(&self) -> Vec<&str> {
        self.2.to_vec()
    }

    fn run(&self, scene: &mut Editor<'_>, _: &mut PassContext<'_>) -> Result<(), ConvertError> {
        scene.add(NodeId::ROOT, Node::new(self.0));
        if self.0.is_empty() { Err(ConvertError::new("no name")) } else { Ok(()) }
    }
}

fn adding(passes: Vec<Signing>) -> impl FnOnce(&mut Settings) {
    |settings| passes.into_iter().for_each(|pass| settings.registry.add_scene_pass(pass, Rank::User))
}

#[test]
fn passes_run_by_phase_then_by_their_wishes_then_by_name() {
    let mut registry = Registry::default();
    let passes = [
        Signing("a", Phase::Last, &[]),
        Signing("b", Phase::Main, &["d", "absent"]),
        Signing("c", Phase::Main, &[]),
        Signing("d", Phase::Main, &["z"]),
        Signing("z", Phase::Early, &[]),
    ];
    passes.into_iter().for_each(|pass| registry.add_scene_pass(pass, Rank::User));
    registry.add_scene_pass(Signing("c", Phase::Early, &[]), Rank::BuiltIn);
    let inspection = inspect(&Scene::new("Scene"), &registry, &SceneOptions::default());
    let names: Vec<&str> = inspection.passes.iter().map(|pass| pass.name.as_str()).collect();
    assert_eq!((names, inspection.slots), (vec!["z", "c", "d", "b", "storages", "pools", "a"], 6));
}

#[test]
fn a_pass_that_fails_or_waits_in_a_circle_stops_the_sync() {
    let failure =
        |passes| testing::convert_with(Arc::new(Scene::new("Scene")), adding(passes)).err().unwrap().to_string();
    assert_eq!(failure(vec![Signing("", Phase::Main, &[])]), "the pass \"\" failed: no name");
    assert!(failure(vec![Signing("a", Phase::Main, &["b"]), Signing("b", Phase::Main, &["a"])]).contains("each other"));
}

#[test]
fn inspect_lists_the_passes_that_ran() {
    let studio = Studio::new();
    save(&studio, "[[node]]\nname = 'Crate'\nprototype = true\ninstance = [{}]");
    let text = studio.run_offline(&["inspect", SCENE]).ok().stdout;
    assert!(text.contains("  colliders: changed nothing\n") && text.contains("  pools: edited the scene\n"), "{text}");
    let json = studio.run_offline(&["inspect", SCENE, "--json"]).ok().json();
    assert!(
        json["passes"].as_array().unwrap().contains(&json!({ "name": "pools", "phase": "staging", "edited": true }))
    );
}

#[test]
fn the_example_dresses_the_figure() {
    let source = FileSource::new(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/armature/dressed.scene.toml"));
    let converted = testing::convert(source).unwrap();
    assert_eq!(converted.warnings, []);
    converted.world.read(|world| {
        assert!(world.find("Coat/Armature").is_none());
        let skin = world.find("Coat/Cloth").unwrap().component("SkinnedMeshRenderer").unwrap();
        let bones: Vec<_> =
            skin.member("Bones").unwrap().elements().iter().map(|bone| bone.target().unwrap().slot()).collect();
        let expected =
            ["", "/Spine", "/Hem"].map(|rest| world.find(&format!("Figure/Armature/Hips{rest}")).unwrap().id());
        assert_eq!(bones.iter().map(|bone| bone.id()).collect::<Vec<_>>(), expected);
        // In the coat's file, the hem hangs 0.375 m below hips that are 0.875 m high.
        assert!(bones[2].world_matrix().w_axis.truncate().abs_diff_eq(Vec3::Y * 0.5, 1e-5));
    });
}

#[test]
fn a_unity_scripts_references_are_links_in_each_instance() {
    let (studio, project) = (Studio::new(), test_scene("unity-project"));
    for file in walkdir::WalkDir::new(&project).into_iter().map(Result::unwrap).filter(|file| file.path().is_file()) {
        studio.save(file.path().strip_prefix(&project).unwrap().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    let fields = "  target: {fileID: 311}\n  \
                  looks:\n  - {fileID: 0}\n  - {fileID: 2100000, guid: b15fbd2ec329f73f4b38d1c52609887e, type: 2}\n  \
                  tiles: {fileID: 2800000, guid: 6ebfb3ac3d20c12034f8851aaa2179c6, type: 3}\n  \
                  beep: {fileID: 8300000, guid: 72f340ef937d55af1c0d55f3d0d4396b, type: 3}\n  \
                  face: {fileID: 4300000, guid: 7004e5f4f762a2e04064b4e3aefc814e, type: 2}\n  \
                  lost: {fileID: 2100000, guid: 0123456789abcdef0123456789abcdef, type: 2}\n";
    let world = std::fs::read_to_string(studio.path("Assets/World.unity")).unwrap();
    studio.save("Assets/World.unity", world.replace("  target: {fileID: 311}\n", fields));
    let instance = |name| format!("[[node]]\nname = '{name}'\nsource = 'Assets/World.unity'\n");
    save(&studio, &(["A", "B", "C"].map(instance).concat() + "override.'Fan/Blade'.remove = true"));
    let scene = import(&studio.path(SCENE), &Files::default(), &ImportOptions::default()).unwrap();
    let scripts = scene.nodes().filter_map(|(_, node)| node.components_of::<Generic>().find(|it| it.name == "Spinner"));
    let scripts: Vec<&Generic> = scripts.collect();
    let targets: Vec<_> = scripts.iter().map(|script| script.node("target").map(|node| scene.path(node))).collect();
    assert_eq!(targets, [Some("A/Fan/Blade".into()), Some("B/Fan/Blade".into()), None]);
    let script = scripts[1];
    assert_eq!(script.material("looks/1").unwrap().name, "Red");
    assert!(script.image("tiles").unwrap().data.load().is_ok() && script.mesh("face").unwrap().data.load().is_ok());
    assert_eq!(script.audio_clip("beep").unwrap().data.load().unwrap().rate(), 8000);
    assert_eq!(script.links.len(), 5);
    assert!(scene.diagnostics.iter().all(|finding| !finding.message.contains("0123456789")));
    let sources: Vec<_> = scene.sources().iter().map(|source| source.file_name().unwrap().to_owned()).collect();
    assert_eq!(sources, [SCENE, "World.unity"]);
}
