//! The odd ways of an avatar's FX controller, and of its PhysBones.

use resobridge_importers::{ImportOptions, import};
use resobridge_scene::avatar::SpringChain;
use resobridge_scene::behaviour::{MenuItem, Reaction};
use resobridge_scene::components::MeshRenderer;
use resobridge_scene::{Color, Files, NodeId, Scene};

use crate::writing::{CUBE, HEADER, child, document, top};
use crate::{Project, node, part, warnings};

const SDK: &str = "guid: 67cc4cb7839cd3741b63733d5adf0442";

/// Its menu toggles `Hat`, which is on by default. Its hat is saved switched off. The controller has a layer for each
/// of `machines`, and `objects` are numbered from 2.
fn avatar(machines: &[i64], objects: &[&str]) -> Scene {
    let project = Project::new();
    let layers: Vec<_> = machines
        .iter()
        .map(|id| format!("{{m_Name: L, m_StateMachine: {{fileID: {id}}}, m_DefaultWeight: 1}}"))
        .collect();
    let defaults = "m_AnimatorParameters: [{m_Name: Hat, m_Type: 4, m_DefaultBool: 1}, {m_Name: One, m_Type: 1, m_DefaultFloat: 1}]";
    let own = format!("AnimatorController; {defaults}; m_AnimatorLayers: [{}]", layers.join(", "));
    let documents: String = [&*own].iter().chain(objects).zip(1..).map(|(text, id)| document(id, text)).collect();
    let controller = project.asset("Own.controller", 1, format!("{HEADER}{documents}"), "");
    let menu =
        project.serialized("Menu.asset", "MonoBehaviour; controls: [{name: Hat, type: 102, parameter: {name: Hat}}]");
    let descriptor = format!(
        "MonoBehaviour; m_Script: {{fileID: 542108242, {SDK}}}; expressionsMenu: {menu}; \
         baseAnimationLayers: [{{type: 5, animatorController: {controller}}}]"
    );
    let renderer = "MeshRenderer; m_Materials: [{fileID: 2100000, guid: 6142bebb1bbf4b83bbfd8cb7b63bdb1b}]";
    project.scene(&[
        top(10, "m_Name: Avatar", &[&descriptor]),
        child(20, 10, "m_Name: Hat; m_IsActive: 0", &[CUBE, renderer]),
    ])
}

fn machine(state: i64, from_any: &str) -> String {
    let state = format!("{{fileID: {state}}}");
    format!(
        "AnimatorStateMachine; m_DefaultState: {state}; m_ChildStates: [{{m_State: {state}}}]; m_AnyStateTransitions: [{from_any}]"
    )
}

fn clip(class: u8, attribute: &str, value: f32) -> String {
    let keys = format!("{{m_Curve: [{{time: 0, value: {value}}}]}}");
    format!("AnimationClip; m_FloatCurves: [{{path: Hat, classID: {class}, attribute: {attribute}, curve: {keys}}}]")
}

fn direct(parameter: &str, motions: &[i64]) -> String {
    let children: Vec<_> = motions
        .iter()
        .map(|id| format!("{{m_Motion: {{fileID: {id}}}, m_DirectBlendParameter: {parameter}}}"))
        .collect();
    format!("BlendTree; m_BlendType: 4; m_Childs: [{}]", children.join(", "))
}

/// Whether the hat shows at first, and how many items and reactions there are.
fn outcome(scene: &Scene) -> (bool, usize, usize) {
    let root = node(scene, "Avatar");
    (
        node(scene, "Avatar/Hat").active,
        root.components_of::<MenuItem>().count(),
        root.components_of::<Reaction>().count(),
    )
}

#[test]
fn a_driver_that_keeps_copying_passes_a_toggle_on_and_none_clears_its_default() {
    let writes = "parameters: [{type: 3, name: Copy, source: Hat}, {type: 0, name: Hat, value: 0}]";
    let objects: [&str; 8] = [
        &machine(3, "{fileID: 4}"),
        "AnimatorState; m_StateMachineBehaviours: [{fileID: 5}]",
        "AnimatorStateTransition; m_DstState: {fileID: 3}; m_HasExitTime: 1; m_CanTransitionToSelf: 1",
        &format!("MonoBehaviour; m_Script: {{fileID: -706344726, {SDK}}}; {writes}"),
        &machine(7, ""),
        "AnimatorState; m_Motion: {fileID: 8}",
        &direct("Copy", &[9]),
        &clip(1, "m_IsActive", 1.0),
    ];
    assert_eq!(outcome(&avatar(&[2, 6], &objects)), (true, 1, 1));
}

#[test]
fn a_direct_tree_sums_each_channel_by_itself() {
    let [red, blue] =
        [("r", 0.25), ("b", 0.5)].map(|(channel, value)| clip(23, &format!("material._Color.{channel}"), value));
    let scene = avatar(
        &[2],
        &[&machine(3, ""), "AnimatorState; m_Motion: {fileID: 4}", &direct("One", &[5, 6, 5]), &red, &blue],
    );
    let color = part::<MeshRenderer>(&scene, "Avatar/Hat").materials[0].color("_Color");
    assert_eq!(color, Some(Color::Srgb([0.5, 1.0, 0.5, 1.0].into())));
}

#[test]
fn trees_that_contain_themselves_or_multiply_are_stopped() {
    let head = [machine(3, ""), "AnimatorState; m_Motion: {fileID: 4}".into()];
    let run = |trees: Vec<String>| {
        let objects = [&head[..], &trees, &[clip(1, "m_IsActive", 1.0)]].concat();
        avatar(&[2], &objects.iter().map(String::as_str).collect::<Vec<_>>())
    };
    assert_eq!(outcome(&run(vec![direct("Hat", &[4, 5])])), (true, 1, 1));
    let deep = run((5..45).map(|next| direct("Hat", &[next])).collect());
    assert!(warnings(&deep, "unity-broken-file").concat().contains("32 levels of blend trees"));
    let wide = run((5..35).map(|next| direct("Hat", &[next; 4])).collect());
    assert!(warnings(&wide, "unity-approximated").concat().contains("some of the menu is left out"));
}

#[test]
fn a_bone_that_branches_stays_still_unless_the_phys_bone_says_otherwise() {
    let bones = |mode: u8| -> Vec<String> {
        let swing = format!(
            "MonoBehaviour; m_Script: {{fileID: 1661641543, guid: 2a2c05204084d904aa4945ccff20d8e5}}; multiChildType: {mode}"
        );
        let objects =
            [top(10, "m_Name: Hair", &[&swing]), child(20, 10, "m_Name: A", &[]), child(30, 10, "m_Name: B", &[])];
        let scene = Project::new().scene(&objects);
        part::<SpringChain>(&scene, "Hair").joints.iter().map(|joint| scene[joint.node].name.clone()).collect()
    };
    assert_eq!([bones(0).concat(), bones(1).concat()], ["AB", "HairAB"]);
}

#[test]
fn one_object_of_a_scene_can_be_taken_alone() {
    let project = Project::new();
    let taken = |entry: &str| {
        let mut options = ImportOptions::default();
        options.entry = Some(entry.into());
        import(&project.path("Gallery.unity"), &Files::default(), &options).map_err(|error| error.to_string())
    };
    let scene = taken(" chair").unwrap();
    assert_eq!(scene.nodes().skip(1).map(|(id, _)| scene.path(id)).collect::<Vec<_>>(), ["Chair", "Chair/Feet"]);
    assert!(scene[NodeId::ROOT].components.is_empty() && node(&scene, "Chair").transform.position == glam::Vec3::ZERO);
    assert!(
        taken("Mark").unwrap_err().contains("Panel/Light/Mark")
            && taken("Throne").unwrap_err().contains("matches none")
    );
}
