//! Expected values are those written in the scene files.

use glam::{Quat, UVec2, Vec2, Vec3, Vec4, vec2, vec3};
use resobridge_scene::animation::Animation;
use resobridge_scene::avatar::{Avatar, HumanBone, SpringChain, SpringCollider, Viseme};
use resobridge_scene::components::*;
use resobridge_scene::{Color, Filter, NodeId, Wrap};
use serde_json::json;

use crate::{node, open, part, warnings};

#[test]
fn prefabs_expand_with_their_overrides_additions_and_removals() {
    let scene = open("Prefabs.unity");
    let nodes =
        scene.nodes().skip(1).map(|(id, node)| format!("{} {}", scene.path(id), node.stable_id.as_ref().unwrap()));
    let expected = [
        "Table 1000",
        "Table/Leg 1000/20",
        "Table/Drawer 1000/30",
        "Table/Drawer/Knob 1000/40",
        "Green table 2000",
        "Green table/Vase 50",
        "Green table/Leg 2000/4096/20",
        "Old stool 3000",
        "Old stool/Cushion 70",
        "Desk lamp 5000",
    ];
    assert_eq!(nodes.take(expected.len()).collect::<Vec<_>>(), expected);
    assert_eq!(node(&scene, "Table/Leg").transform.position, vec3(0.0, -1.0, 0.0));
    assert_eq!(node(&scene, "Green table/Leg").transform.position, vec3(0.5, -1.0, 0.0));
    assert_eq!(node(&scene, "Old stool").transform.position.x, 2.0);
    assert_eq!(part::<Light>(&scene, "Green table/Leg").beam, Beam::Point);
    assert_eq!(["Table", "Green table"].map(|table| node(&scene, table).components_of::<Collider>().count()), [1, 0]);
    assert_eq!(
        ["Table", "Green table"].map(|table| &part::<MeshRenderer>(&scene, table).materials[0].name),
        ["Red", "Variant"]
    );
    assert_eq!(warnings(&scene, "unity-stale-override"), [""; 0]);
}

#[test]
fn a_model_is_scaled_turned_upright_and_moved_to_its_pivots() {
    let scene = open("Prefabs.unity");
    assert_eq!(node(&scene, "Desk lamp").transform.position, vec3(0.0, 0.0, 5.0));
    // The pivot is at (200, 200, 300) cm with Z up, and the import doubles the size.
    let flap = node(&scene, "Desk lamp/Flap");
    assert!(flap.transform.position.abs_diff_eq(vec3(-4.0, 6.0, -4.0), 1e-5), "{:?}", flap.transform);
    let renderer = &flap.component::<SkinnedMeshRenderer>().unwrap().renderer;
    let bounds = renderer.mesh.bounds.unwrap();
    assert_eq!((bounds.min, bounds.max), (Vec3::ZERO, vec3(2.0, 2.0, 0.0)));
    assert_eq!(renderer.materials[0].name, "Red");
}

#[test]
fn materials_keep_unitys_names() {
    let scene = open("Materials.unity");
    let material = |name| &part::<MeshRenderer>(&scene, name).materials[0];
    let shaders = ["Specular", "Legacy", "URP Lit", "Poiyomi locked", "Own shader"].map(|name| &material(name).shader);
    let expected = [
        "Standard (Specular setup)",
        "Legacy Shaders/Diffuse",
        "Universal Render Pipeline/Lit",
        ".poiyomi/Poiyomi Toon",
        "Studio/Water",
    ];
    assert_eq!(shaders, expected);
    assert_eq!(material("Variant").color("_Color"), Some(Color::Srgb(Vec4::new(0.0, 1.0, 0.0, 1.0))));
    assert_eq!(material("Variant").float("_Glossiness"), Some(0.25));
    let standard = material("Standard");
    assert_eq!(standard.flag("keyword._EMISSION"), Some(true));
    assert_eq!(
        (standard.float("renderQueue"), standard.text("tag.RenderType")),
        (Some(2450.0), Some("TransparentCutout"))
    );
    let texture = standard.texture("_MainTex").unwrap();
    assert_eq!(texture.transform.transform_point2(Vec2::ONE), vec2(2.0, 3.0));
    let sampler = texture.sampler;
    assert_eq!(
        (sampler.wrap_u, sampler.wrap_v, sampler.filter, sampler.mipmaps),
        (Wrap::Clamp, Wrap::Mirror, Filter::Nearest, false)
    );
    assert_eq!(texture.image.data.load().unwrap().size(), UVec2::new(32, 16));
    assert_eq!(scene.diagnostics, []);
}

#[test]
fn components_arrive_and_the_rest_is_counted() {
    let scene = open("World.unity");
    assert!(scene.nodes().all(|(_, node)| !node.name.starts_with("Gizmo") && !node.incomplete));
    assert!(!node(&scene, "Off").active && !part::<MeshRenderer>(&scene, "Off").enabled);
    assert_eq!(part::<MeshRenderer>(&scene, "Floor").mesh.bounds.unwrap().size(), vec3(10.0, 0.0, 10.0));
    let log = node(&scene, "Log/Capsule collider").transform;
    assert!(log.position == Vec3::Y && (log.rotation * Vec3::Y).abs().abs_diff_eq(Vec3::X, 1e-6));
    assert!(part::<Collider>(&scene, "Log").is_trigger);
    assert_eq!(part::<Light>(&scene, "Lamp").beam, Beam::Spot { full_angle_radians: 90_f32.to_radians() });
    assert_eq!(part::<Camera>(&scene, "Camera").far, Some(50.0));
    let label = part::<Text>(&scene, "Label");
    assert_eq!(
        (&*label.text, label.size, label.horizontal, label.vertical),
        ("Café\nopen", 0.2, Align::Center, Align::End)
    );
    assert_eq!(label.color, Color::Srgb(Vec4::new(1.0, 0.0, 0.0, 1.0)));
    let sign = part::<Text>(&scene, "Sign");
    assert_eq!(
        (sign.size, sign.bounds, sign.horizontal, sign.vertical),
        (0.5, Some(vec2(4.0, 1.0)), Align::End, Align::Center)
    );
    assert_eq!(node(&scene, "Sign").transform.position, vec3(1.0, 3.0, 0.0));
    let radio = part::<AudioSource>(&scene, "Radio");
    assert_eq!((radio.speaker.spatial_blend, radio.clip.as_ref().unwrap().data.load().unwrap().rate()), (1.0, 8000));
    assert!(matches!(&part::<Video>(&scene, "Screen").location, VideoLocation::Url(url) if url.ends_with("film.mp4")));
    let sparks = part::<Particles>(&scene, "Sparks");
    assert_eq!((sparks.rate, sparks.lifetime), (25.0, [1.0, 2.0]));
    assert!(part::<ReflectionProbe>(&scene, "Probe").box_projection);
    let levels = part::<LodGroup>(&scene, "Pillar").levels.iter().map(|level| &scene[level.renderers[0]].name);
    assert_eq!(levels.collect::<Vec<_>>(), ["Fine", "Coarse"]);
    assert!(part::<Grabbable>(&scene, "Crate").enabled && node(&scene, "Spawn").component::<SpawnPoint>().is_some());
    assert_eq!(part::<Mirror>(&scene, "Mirror").resolution, 512);
    assert_eq!(scene[NodeId::ROOT].component::<Skybox>().unwrap().material.shader, "Skybox/Procedural");
    let fields =
        json!({ "m_Enabled": 1, "speed": 1.5, "code": "007", "target": { "node": "Fan/Blade", "stableId": "310" } });
    let spinner = part::<Generic>(&scene, "Fan");
    assert_eq!((spinner.name.as_str(), &spinner.fields), ("Spinner", &fields));
    assert_eq!(scene.path(spinner.node("target").unwrap()), "Fan/Blade");
    let counted = scene.diagnostics.iter().map(|finding| finding.message.trim_start_matches("not converted: "));
    assert_eq!(counted.collect::<Vec<_>>(), ["1 x canvas on the screen"]);
}

#[test]
fn the_default_states_clip_turns_fully_and_steps_one_axis() {
    let scene = open("World.unity");
    let clip = &part::<Animation>(&scene, "Fan").clips[0];
    let [position, rotation] = &clip.tracks[..] else { panic!("{:?}", clip.tracks) };
    assert_eq!(clip.duration, 2.0);
    assert!(position.value_at(0.5).abs_diff_eq(Vec4::X * 2.0, 1e-4));
    assert_eq!([0.999, 1.0].map(|time| position.value_at(time).y), [0.0, 1.0]);
    assert!((Quat::from_vec4(rotation.value_at(0.5)) * Vec3::Z).abs_diff_eq(Vec3::X, 1e-4));
}

#[test]
fn a_serialized_mesh_is_read_from_its_three_streams() {
    let scene = open("Avatar/Doll.prefab");
    let skinned = part::<SkinnedMeshRenderer>(&scene, "Doll/Face");
    assert_eq!(skinned.weights, [0.0, 0.4]);
    assert_eq!(skinned.bones.iter().map(|bone| &scene[*bone].name).collect::<Vec<_>>(), ["b_Hips", "b_Head"]);
    let data = skinned.renderer.mesh.data.load().unwrap();
    let face = &data.parts[0];
    assert_eq!(
        (face.positions[1], face.normals[1], face.uvs[0][1]),
        (vec3(0.0, 1.6, 0.0), Vec3::NEG_Z, vec2(0.5, 1.0))
    );
    assert_eq!(face.influences[1], [(1, 0.75), (0, 0.25), (0, 0.0), (0, 0.0)]);
    assert_eq!(face.blend_shapes[1].positions, [Vec3::ZERO, Vec3::ZERO, vec3(0.0, -0.1, 0.0)]);
    assert_eq!(data.bind_poses[1].w_axis, Vec4::new(0.0, -1.5, 0.0, 1.0));
}

#[test]
fn a_descriptor_and_physbones_make_an_avatar() {
    let scene = open("Avatar/Doll.prefab");
    let avatars: Vec<&Avatar> = node(&scene, "Doll").components_of().collect();
    let [avatar] = avatars[..] else { panic!("{avatars:?}") };
    assert_eq!((avatar.bones.len(), &*scene[avatar.bones[&HumanBone::Head]].name), (15, "b_Head"));
    assert_eq!(avatar.view_position, Some(vec3(0.0, 1.55, 0.1)));
    assert_eq!((avatar.visemes.len(), avatar.visemes[&Viseme::Aa][0].shape, avatar.blink.both[0].shape), (1, 1, 0));
    let chain = part::<SpringChain>(&scene, "Doll/b_Hips/Tail");
    assert_eq!(chain.joints.iter().map(|joint| &scene[joint.node].name).collect::<Vec<_>>(), ["Tail", "Tail tip"]);
    assert_eq!(chain.colliders, [(avatar.bones[&HumanBone::Hips], 0)]);
    let bumper = part::<SpringCollider>(&scene, "Doll/b_Hips");
    assert_eq!((bumper.start, bumper.end), (Vec3::Y * -0.25, Vec3::Y * 0.25));
}
