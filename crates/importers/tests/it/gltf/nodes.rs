use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2};

use glam::{Quat, Vec3, vec3, vec4};
use resobridge_scene::components::{Aim, Beam, Brightness, Camera, Collider, Generic, Light, Projection, Shape};
use resobridge_scene::{Color, NodeId, Transform};

use super::*;

#[test]
fn poses_are_mirrored() {
    let scene = File::new(json!({"nodes": [
        {"name": "trs", "translation": [1, 2, 3], "rotation": [0.5, 0.5, 0.5, 0.5], "scale": [1, 2, 3], "children": [1]},
        {"name": "matrix", "matrix": [2, 0, 0, 0, 0, -2, 0, 0, 0, 0, 2, 0, 4, 5, 6, 1]},
        {"name": "flat", "matrix": [0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1]},
    ]}))
    .import();
    let expected = Transform::new(vec3(-1.0, 2.0, 3.0), Quat::from_xyzw(0.5, -0.5, -0.5, 0.5), vec3(1.0, 2.0, 3.0));
    assert_eq!(node(&scene, "trs").transform, expected);
    let matrix = node(&scene, "matrix").transform.matrix();
    assert!(matrix.transform_point3(Vec3::ONE).abs_diff_eq(vec3(-2.0, 3.0, 8.0), 1e-5));
    assert!(node(&scene, "flat").transform.matrix().transform_point3(Vec3::X).abs_diff_eq(Vec3::Z, 1e-5));
    assert_eq!(scene[NodeId::ROOT].name, "scene.glb");
    assert!(scene.diagnostics.is_empty());
}

#[test]
fn impossible_poses_are_repaired_and_reported() {
    let shear = json!({"matrix": [1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]});
    let scene = File::new(json!({"nodes": [{"rotation": [0, 0, 0, 0]}, {"rotation": [0, 3, 0, 3]}, shear]})).import();
    assert_eq!(codes(&scene), ["transform-repaired"; 3]);
    assert!(scene.nodes().all(|(_, node)| node.transform.rotation.is_normalized()));
}

#[test]
fn a_broken_hierarchy_keeps_each_node_once() {
    for (nodes, place) in [
        (json!([{"children": [1]}, {"children": [0]}]), "/nodes/1/children"),
        (json!([{"children": [2]}, {"children": [2]}, {"name": "c"}]), "/nodes/1/children"),
        (json!([{"children": [5, 0]}]), "/nodes/0/children"),
        (json!([{"name": "a", "mesh": 0}]), "mesh 0 does not exist"),
    ] {
        let scene = File::new(json!({"nodes": nodes})).import();
        assert_eq!(scene.node_count() - 1, nodes.as_array().unwrap().len());
        assert_mentions(&scene.diagnostics[0].message, place);
    }
}

#[test]
fn depth_needs_no_stack() {
    let chain = (1..50_000).map(|child| json!({"children": [child]})).chain([json!({})]);
    assert_mentions(&File::new(json!({"nodes": Vec::from_iter(chain)})).error(), "50,000 levels");
}

#[test]
fn extras_and_unknown_extensions_are_kept() {
    let mut file = File::new(json!({
        "extensionsUsed": ["ACME_spin"], "animations": [{}], "scene": 1,
        "scenes": [{}, {"nodes": [0, 1], "extras": {"sky": "red"}}],
        "nodes": [
            {"name": "a", "extras": {"resobridge_id": "x", "hp": 3}, "extensions": {"ACME_spin": {"rpm": 2}}},
            {"extras": {"resobridge_id": 7}, "extensions": {"KHR_node_visibility": {"visible": false}}},
        ],
    }));
    let scene = file.import();
    let generic = |node: &Node| node.components_of::<Generic>().cloned().collect::<Vec<_>>();
    assert_eq!(generic(&scene[NodeId::ROOT]), [Generic::new("extras", json!({"sky": "red"}))]);
    let expected = [Generic::new("extras", json!({"hp": 3})), Generic::new("ACME_spin", json!({"rpm": 2}))];
    assert_eq!(generic(node(&scene, "a")), expected);
    let unnamed = node(&scene, "");
    assert_eq!((unnamed.stable_id.as_deref(), unnamed.active, unnamed.components.len()), (Some("7"), false, 0));
    assert_eq!(codes(&scene), ["unknown-extension", "scene-chosen"]);
    file.json["extensionsRequired"] = json!(["ACME_spin"]);
    assert_mentions(&file.error(), "requires the unsupported extension ACME_spin");
}

#[test]
fn lights_and_cameras_aim_backward() {
    let scene = File::new(json!({
        "extensions": {"KHR_lights_punctual": {"lights": [{"type": "spot", "spot": {}, "color": [1, 0.5, 0], "range": 4}]}},
        "cameras": [{"type": "orthographic", "orthographic": {"xmag": 3, "ymag": 2, "znear": 0.5, "zfar": 9}}],
        "nodes": [{"name": "a", "camera": 0, "extensions": {"KHR_lights_punctual": {"light": 0}}}],
    }))
    .import();
    let mut light = Light::new(Beam::Spot { full_angle_radians: FRAC_PI_2 }, Brightness::Photometric(1.0));
    (light.color, light.range, light.aim) = (Color::Linear(vec4(1.0, 0.5, 0.0, 1.0)), Some(4.0), Aim::Backward);
    assert_eq!(node(&scene, "a").component(), Some(&light));
    let mut camera = Camera::new(Projection::Orthographic { half_height: 2.0 }, 0.5);
    (camera.far, camera.aim) = (Some(9.0), Aim::Backward);
    assert_eq!(node(&scene, "a").component(), Some(&camera));
}

#[test]
fn instances_become_children_or_leave_the_node_incomplete() {
    let mut file = File::triangle();
    let positions = file.floats("VEC3", &[1.0, 0.0, 0.0, 2.0, 0.0, 0.0]);
    let rotations = file.accessor::<i8>(5120, "VEC4", &[0, 90, 0, 90].repeat(2));
    file.json["accessors"][rotations]["normalized"] = true.into();
    let attributes = json!({"TRANSLATION": positions, "ROTATION": rotations});
    file.json["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
    let scene = file.import();
    let &[_, second] = node(&scene, "a").children() else { panic!("expected two instances") };
    assert!(renderer(node(&scene, "a")).is_none() && renderer(&scene[second]).is_some());
    assert_eq!(scene[second].transform.position, vec3(-2.0, 0.0, 0.0));
    assert!(
        scene[second].transform.rotation.abs_diff_eq(Quat::from_xyzw(0.0, -FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2), 1e-5)
    );

    file.buffer.truncate(8);
    let scene = file.import();
    assert!(node(&scene, "a").incomplete && node(&scene, "a").children().is_empty());
    assert_eq!(codes(&scene), ["instances-unreadable"]);
}

#[test]
fn physics_extensions_give_colliders() {
    let mut file = File::triangle();
    file.json["extensions"] = json!({
        "OMI_physics_shape": {"shapes": [
            {"type": "box", "box": {"size": [1, 2, 3]}},
            {"type": "capsule", "capsule": {"radius": 0.25, "height": 3}},
            {"type": "capsule", "capsule": {"radiusTop": 0.25, "radiusBottom": 0.25, "height": 3}},
            {"type": "trimesh", "trimesh": {"mesh": 0}},
        ]},
        "OMI_collider": {"colliders": [{"type": "sphere", "radius": 2, "isTrigger": true}, {"type": "hull", "mesh": 0}]},
        "KHR_implicit_shapes": {"shapes": [{"type": "cylinder", "cylinder": {}}, {"type": "plane"}]},
    });
    let omi = |role: &str, shape: u32| json!({"OMI_physics_body": {role: {"shape": shape}}});
    let khr = |shape: u32| json!({"KHR_physics_rigid_bodies": {"collider": {"geometry": {"shape": shape}}}});
    for (extensions, expected, is_trigger) in [
        (omi("collider", 0), "Box { size: Vec3(1.0, 2.0, 3.0) }", false),
        (omi("trigger", 1), "Capsule { radius: 0.25, height: 3.0 }", true),
        (omi("collider", 2), "Capsule { radius: 0.25, height: 3.5 }", false),
        (omi("collider", 3), "Mesh", false),
        (json!({"OMI_physics_shape": {"shape": 0}, "OMI_physics_body": {"type": "trigger"}}), "Box", true),
        (json!({"OMI_collider": {"collider": 0}}), "Sphere { radius: 2.0 }", true),
        (json!({"OMI_collider": {"collider": 1}}), "Convex", false),
        (khr(0), "Cylinder { radius: 0.25, height: 0.5 }", false),
    ] {
        file.json["nodes"][0]["extensions"] = extensions;
        let scene = file.import();
        let collider: &Collider = node(&scene, "a").component().unwrap();
        assert!(format!("{:?}", collider.shape).starts_with(expected), "{collider:?}");
        assert_eq!(collider.is_trigger, is_trigger);
        if let Shape::Mesh(shape) | Shape::Convex(shape) = &collider.shape {
            assert!(Arc::ptr_eq(shape, mesh(&scene, "a")));
        }
    }
    file.json["nodes"][0]["extensions"] = khr(1);
    assert_eq!(codes(&file.import()), ["collider-skipped"]);
}
