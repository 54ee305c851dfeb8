//! What a project's settings, layers and controllers mean for a scene.

use resobridge_scene::animation::Animation;
use resobridge_scene::avatar::{Avatar, SpringChain};
use resobridge_scene::behaviour::Seat;
use resobridge_scene::components::{Brightness, Collider, Light, MeshRenderer, Mirror, SpawnPoint};

use crate::writing::{CUBE, HEADER, RENDERER, WORLD, child, document, top};
use crate::{Project, node, part, warnings};

#[test]
fn linear_intensities_become_the_engines() {
    let intensity = |project: &Project, beside: &[&str]| {
        let scene = project.scene(&[top(10, "m_Name: Lamp", &[&["Light; m_Intensity: 8"], beside].concat())]);
        let Brightness::Engine(intensity) = part::<Light>(&scene, "Lamp").brightness else { panic!() };
        (intensity * 1000.0).round() / 1000.0
    };
    let project = Project::new();
    // 2.573 to the power of 2.2 is 8.
    assert_eq!([intensity(&project, &[]), intensity(&project, &[WORLD])], [8.0, 2.573]);
    project.setting("GraphicsSettings", "GraphicsSettings; m_LightsUseLinearIntensity: 0");
    assert_eq!(intensity(&project, &[WORLD]), 8.0);
    project.setting("GraphicsSettings", "GraphicsSettings; m_LightsUseLinearIntensity: 1");
    assert_eq!(intensity(&project, &[]), 2.573);
    project.setting("ProjectSettings", "PlayerSettings; m_ActiveColorSpace: 0");
    assert_eq!(intensity(&project, &[]), 8.0);
}

#[test]
fn layers_say_what_stops_players_and_what_only_mirrors_show() {
    let project = Project::new();
    let things = |beside: &[&str]| {
        let on = |layer: i64| {
            top(10 * layer + 10, &format!("m_Name: L{layer}; m_Layer: {layer}"), &[CUBE, RENDERER, "BoxCollider"])
        };
        let scene = project.scene(&[top(1000, "m_Name: World", beside), on(0), on(13), on(17), on(18), on(27)]);
        let names = ["L0", "L13", "L17", "L18", "L27"];
        (
            names.map(|name| part::<Collider>(&scene, name).stops_users),
            names.map(|name| part::<MeshRenderer>(&scene, name).enabled),
        )
    };
    assert_eq!(things(&[]), ([true; 5], [true; 5]));
    assert_eq!(things(&[WORLD]), ([true, false, false, true, true], [true, true, true, false, true]));
    // The row of layer 10 lacks the layers 0 and 27. VRChat puts the first back.
    let matrix = format!("{}fefffff7{}", "ffffffff".repeat(10), "ffffffff".repeat(21));
    project.setting("DynamicsManager", &format!("PhysicsManager; m_LayerCollisionMatrix: {matrix}"));
    assert_eq!(things(&[WORLD]).0, [true, false, false, true, false]);
    project.setting("TagManager", "TagManager; layers: [Default, a, b, c, d, e, f, g, h, i, Player]");
    assert_eq!(things(&[]).0, [false, true, true, true, false]);
}

#[test]
fn a_light_for_other_layers_does_not_light_the_scene() {
    let light = |id, name: &str, kind: u8, mask: u32| {
        top(id, &format!("m_Name: {name}"), &[&format!("Light; m_Type: {kind}; m_CullingMask: {{m_Bits: {mask}}}")])
    };
    let mesh = |id, layer: u8| top(id, &format!("m_Name: Mesh; m_Layer: {layer}"), &[CUBE, RENDERER]);
    let scene = Project::new().scene(&[
        mesh(10, 0),
        mesh(20, 0),
        mesh(30, 11),
        light(40, "All", 1, u32::MAX),
        light(50, "Players", 2, 0b11 << 9),
        light(60, "Sun for one", 1, 1 << 11),
        light(70, "Lamp for one", 2, 1 << 11),
    ]);
    let shines = ["All", "Players", "Sun for one", "Lamp for one"].map(|name| part::<Light>(&scene, name).enabled);
    assert_eq!(shines, [true, false, false, true]);
    let said = warnings(&scene, "unity-approximated").join("\n");
    assert!(
        ["Players", "Sun for one", "Lamp for one"].iter().all(|name| said.contains(name)) && !said.contains("All"),
        "{said}"
    );
}

#[test]
fn a_humanoid_in_a_world_is_worn_only_if_it_has_a_descriptor() {
    let project = Project::new();
    let rig = project.serialized(
        "Own rig.asset",
        "Avatar; m_HumanDescription: {m_Human: [{m_HumanName: Hips, m_BoneName: Pelvis}]}",
    );
    let animator = format!("Animator; m_Avatar: {rig}");
    let is_worn = |beside: &[&str], others: &[String]| {
        let figure =
            [top(10, "m_Name: Figure", &[&[animator.as_str()], beside].concat()), child(20, 10, "m_Name: Pelvis", &[])];
        node(&project.scene(&[&figure, others].concat()), "Figure").component::<Avatar>().is_some()
    };
    let meshes = |count| (0..count).map(|n| top(100 + 10 * n, "m_Name: Wall", &[CUBE, RENDERER])).collect::<Vec<_>>();
    let world = [top(30, "m_Name: World", &[WORLD])];
    assert_eq!([is_worn(&[], &meshes(2)), is_worn(&[], &meshes(12)), is_worn(&[], &world)], [true, false, false]);
    assert!(is_worn(&["MonoBehaviour; m_Script: {fileID: 542108242, guid: 67cc4cb7839cd3741b63733d5adf0442}"], &world));
}

#[test]
fn a_phys_bone_on_an_inactive_object_moves_nothing() {
    let bone = "MonoBehaviour; m_Script: {fileID: 1661641543, guid: 2a2c05204084d904aa4945ccff20d8e5}; rootTransform: {fileID: 21}";
    let chains = |root: u8, holder: u8| {
        let scene = Project::new().scene(&[
            top(10, &format!("m_Name: Doll; m_IsActive: {root}"), &[]),
            child(20, 10, "m_Name: Tail", &[]),
            child(30, 10, &format!("m_Name: Physics; m_IsActive: {holder}"), &[bone]),
        ]);
        node(&scene, "Doll/Physics").components_of::<SpringChain>().count()
    };
    assert_eq!([chains(1, 1), chains(1, 0), chains(0, 1)], [1, 0, 1]);
}

#[test]
fn a_state_plays_at_its_own_speed() {
    let project = Project::new();
    // It rises from 0 to 4 in two seconds, and its child is shown for the first half second.
    let key = |time: u8, y: u8| format!("{{time: {time}, value: {{y: {y}}}, inSlope: {{y: 2}}, outSlope: {{y: 2}}}}");
    let clip = project.serialized(
        "Rise.anim",
        &format!(
            "AnimationClip; m_PositionCurves: [{{curve: {{m_Curve: [{}, {}]}}}}]; m_FloatCurves: [{{classID: 1, \
             attribute: m_IsActive, path: Flag, curve: {{m_Curve: [{{time: 0, value: 1}}, {{time: 0.5, value: 0}}]}}}}]",
            key(0, 0),
            key(2, 4)
        ),
    );
    let play = |state: &str, time: f32| {
        let documents = [
            document(
                1,
                "AnimatorController; m_AnimatorLayers: [{m_StateMachine: {fileID: 2}}]; m_AnimatorParameters: [{m_Name: P, m_DefaultFloat: 0.25}]",
            ),
            document(2, "AnimatorStateMachine; m_DefaultState: {fileID: 3}"),
            document(3, &format!("AnimatorState; m_Motion: {clip}; {state}")),
        ];
        let controller = project.asset("Own.controller", 1, format!("{HEADER}{}", documents.concat()), "");
        let animator = format!("Animator; m_Controller: {controller}");
        let scene = project.scene(&[top(10, "m_Name: Lift", &[&animator]), child(20, 10, "m_Name: Flag", &[])]);
        let clip = &part::<Animation>(&scene, "Lift").clips[0];
        (clip.duration, (clip.tracks[0].value_at(time).y * 100.0).round() / 100.0, clip.tracks[1].value_at(time).x)
    };
    assert_eq!(play("m_Speed: 1", 1.0), (2.0, 2.0, 0.0));
    assert_eq!(play("m_Speed: 0.1", 1.0), (20.0, 0.2, 1.0));
    assert_eq!(play("m_Speed: 0", 1.0), (0.0, 0.0, 1.0));
    assert_eq!([play("m_Speed: -2", 0.25), play("m_Speed: -2", 0.9)], [(1.0, 3.0, 0.0), (1.0, 0.4, 1.0)]);
    assert_eq!(play("m_Speed: 2; m_SpeedParameterActive: 1; m_SpeedParameter: P", 2.0), (4.0, 2.0, 0.0));
    assert_eq!(play("m_TimeParameterActive: 1; m_TimeParameter: P", 2.0), (0.0, 1.0, 0.0));
}

#[test]
fn a_lights_temperature_tints_it() {
    let lamp = "Light; m_Color: {r: 1, g: 1, b: 1, a: 1}; m_UseColorTemperature: 1; m_ColorTemperature: 3000";
    let scene = Project::new().scene(&[top(10, "m_Name: Lamp", &[lamp, WORLD])]);
    let color = part::<Light>(&scene, "Lamp").color.to_linear();
    // The Planckian locus has 3000 K at x 0.4369, y 0.4041.
    assert!(color.abs_diff_eq([1.0, 0.477, 0.154, 1.0].into(), 0.01), "{color}");
}

#[test]
fn the_curves_of_a_lights_channels_become_one_of_its_colour() {
    let project = Project::new();
    let curve = |(channel, from, to): (char, f32, f32)| {
        let keys = format!("[{{time: 0, value: {from}}}, {{time: 1, value: {to}}}]");
        format!("{{classID: 108, attribute: m_Color.{channel}, curve: {{m_Curve: {keys}}}}}")
    };
    let curves = [('r', 1.0, 0.0), ('g', 0.0, 0.5), ('b', 0.0, 1.0), ('a', 1.0, 1.0)].map(curve).join(", ");
    let clip = project.serialized("Fade.anim", &format!("AnimationClip; m_FloatCurves: [{curves}]"));
    let animation = format!("Animation; m_Animation: {clip}");
    let scene = project.scene(&[top(10, "m_Name: Lamp", &["Light", &animation])]);
    let [track] = &part::<Animation>(&scene, "Lamp").clips[0].tracks[..] else { panic!() };
    assert!(track.value_at(1.0).truncate().abs_diff_eq([0.0, 0.214, 1.0].into(), 1e-3));
    assert_eq!(warnings(&scene, "unity-not-converted"), [""; 0]);
}

#[test]
fn vrchats_stock_prefabs_work_without_the_sdk() {
    let instance = |id: i64, guid: &str, changes: &[(i64, &str, &str)]| {
        let change = |(target, path, value): &(i64, &str, &str)| {
            format!("{{target: {{fileID: {target}, guid: {guid}}}, propertyPath: {path}, value: {value}}}")
        };
        let changes = changes.iter().map(change).collect::<Vec<_>>().join(", ");
        let source = format!("m_SourcePrefab: {{fileID: 100100000, guid: {guid}}}");
        document(id, &format!("PrefabInstance; {source}; m_Modification: {{m_Modifications: [{changes}]}}"))
    };
    let mirror = [
        (2958517746811588876, "m_Name", "Mirror"),
        (2958517746811294840, "m_LocalScale.x", "5"),
        (5499662108231401120, "mirrorResolution", "256"),
    ];
    let scene = Project::new().scene(&[
        instance(1, "8894fa7e4588a5c4fab98453e558847d", &[(1094421957795851142, "m_Name", "World")]),
        instance(2, "70279d83763c0d745a4e513a75053671", &mirror),
        instance(3, "1dacfe29d81b51c46a85f97842455123", &[(1350032267753345934, "m_Name", "Chair")]),
    ]);
    assert!(
        node(&scene, "World").component::<SpawnPoint>().is_some()
            && node(&scene, "Chair").component::<Seat>().is_some()
    );
    assert_eq!(part::<Mirror>(&scene, "Mirror").resolution, 256);
    assert_eq!(node(&scene, "Mirror").transform.scale, [5.0, 2.0, 2.0].into());
    let [missing] = &scene.diagnostics[..] else { panic!("{:?}", scene.diagnostics) };
    assert_eq!(missing.all_objects(), ["Chair"]);
}
