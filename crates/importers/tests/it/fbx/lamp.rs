use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4};

use glam::{Vec4, vec3};
use resobridge_scene::components::{Aim, Beam, Brightness, Camera, Generic, Light, Projection};

use super::*;

const LAMP: &str = include_str!("../../../../../test-scenes/fbx/lamp.fbx");

fn lamp(text: &str) -> Scene {
    import_files(&[("lamp.fbx", text.as_bytes())]).unwrap()
}

#[test]
fn units_axes_and_winding_are_converted() {
    let scene = lamp(LAMP);
    assert_eq!(scene.diagnostics, []);
    let flap = corners(&scene, id(&scene, "Flap"));
    let expected = [vec3(-1.0, 3.0, -2.0), vec3(-2.0, 3.0, -2.0), vec3(-2.0, 3.0, -3.0), vec3(-1.0, 3.0, -3.0)];
    assert_same_points(&points(&scene, id(&scene, "Flap")), &expected, 1e-5);
    for [(a, normal), (b, _), (c, _)] in flap.as_chunks().0.iter().copied() {
        assert!(normal.abs_diff_eq(Vec3::Y, 1e-5) && (b - a).cross(c - a).abs_diff_eq(Vec3::Y, 1e-5));
    }
    let node = &scene[id(&scene, "Flap")];
    assert_eq!(renderer(node).unwrap().mesh.data.load().unwrap().parts[0].positions.len(), 4);
    assert_eq!(node.component::<Generic>().unwrap().fields, serde_json::json!({"role": "door"}));
    let color = renderer(node).unwrap().materials[0].color("baseColor").unwrap();
    assert_eq!(color.to_linear(), Vec4::new(1.0, 0.5, 0.25, 0.75));
}

#[test]
fn bones_move_their_vertices_and_leave_the_others() {
    let scene = lamp(LAMP);
    assert_same_points(&points(&scene, id(&scene, "Flag")), &[Vec3::ZERO, Vec3::X * -0.5, Vec3::Y * 1.5], 1e-5);
}

#[test]
fn blendshapes_have_names_weights_and_offsets() {
    let scene = lamp(LAMP);
    let skinned = scene[id(&scene, "Flap")].component::<SkinnedMeshRenderer>().unwrap();
    assert_eq!(
        (&skinned.renderer.mesh.blend_shapes[..], &skinned.weights[..]),
        (&["Curl".to_owned()][..], &[0.25][..])
    );
    let offset: Vec3 = skinned.renderer.mesh.data.load().unwrap().parts[0].blend_shapes[0].positions.iter().sum();
    assert!(scene.root_from_node(id(&scene, "Flap")).transform_vector3(offset).abs_diff_eq(Vec3::Y * 0.4, 1e-5));
}

/// In FBX, a light shines along its node's -Y and a camera looks along +X.
#[test]
fn lights_and_cameras_point_forward() {
    let scene = lamp(LAMP);
    let forward = |name| scene.root_from_node(id(&scene, name)).transform_vector3(Vec3::Z);
    assert!(forward("Spot").abs_diff_eq(Vec3::Z, 1e-5) && forward("Eye").abs_diff_eq(Vec3::NEG_X, 1e-5));
    let light = scene[id(&scene, "Spot")].component::<Light>().unwrap();
    let beam = Beam::Spot { full_angle_radians: FRAC_PI_2 };
    assert_eq!((light.beam, light.brightness, light.aim), (beam, Brightness::Engine(1.5), Aim::Forward));
    let camera = scene[id(&scene, "Eye")].component::<Camera>().unwrap();
    let projection = Projection::Perspective { vertical_fov_radians: FRAC_PI_4 };
    assert_eq!((camera.projection, camera.near, camera.far), (projection, 0.1, Some(50.0)));
}

#[test]
fn a_take_starts_at_zero_and_turns_about_the_pivot() {
    let scene = lamp(LAMP);
    let clip = &scene[NodeId::ROOT].component::<Animation>().unwrap().clips[0];
    assert_eq!((&*clip.name, clip.duration), ("Open", 2.0));
    let half_way = |wanted: NodeProperty| {
        let track = clip.tracks.iter().find(|track| matches!(&track.target, Target::Node(_, is) if *is == wanted));
        track.unwrap().value_at(1.0).x
    };
    assert!((half_way(NodeProperty::BlendShape("Curl".into())) - 0.45).abs() < 1e-5);
    assert!((half_way(NodeProperty::LightBrightness) - 0.45).abs() < 1e-5);
    let (hinge, s) = (vec3(-2.0, 3.0, -2.0), FRAC_1_SQRT_2);
    let expected = [Vec3::ZERO, vec3(s, 0.0, s), vec3(s, 0.0, -s), vec3(2.0 * s, 0.0, 0.0)].map(|arm| hinge + arm);
    assert_same_points(&points(&posed(&scene, "Open", 1.0), id(&scene, "Flap")), &expected, 1e-4);
}

#[test]
fn an_edit_changes_the_content_id_of_that_mesh_only() {
    let ids = |text: &str| {
        let scene = lamp(text);
        ["Flap", "Flag"].map(|name| renderer(&scene[id(&scene, name)]).unwrap().mesh.data.content_id().unwrap())
    };
    let before = ids(LAMP);
    let edits = [
        ("100,100,0,0,100,0", "100,90,0,0,100,0", [true, false]),
        ("0,0,1,0,1,1,0,1", "0,0,1,0,1,1,0,2", [true, false]),
        ("a: 0,0,40", "a: 0,0,41", [true, false]),
        ("a: 0,1,-3", "a: 1,0,-3", [false, true]),
        ("0,0,-50,1", "0,0,-60,1", [false, true]),
        ("100,200,300", "1,2,3", [false, false]),
    ];
    for (old, new, expected) in edits {
        let after = ids(&LAMP.replace(old, new));
        assert_eq!([after[0] != before[0], after[1] != before[1]], expected, "{new}");
    }
}

#[test]
fn a_file_saved_on_windows_is_the_same() {
    let text = format!("\u{feff}{}", LAMP.replace('\n', "\r\n"));
    let (scene, clean) = (import_files(&[("LAMP.FBX", text.as_bytes())]).unwrap(), lamp(LAMP));
    assert_eq!(points(&scene, id(&scene, "Flap")), points(&clean, id(&clean, "Flap")));
}

#[test]
fn unusable_files_name_the_cause() {
    let cases: [(&[u8], &str); 4] = [
        (b"", "empty"),
        (b"<html>Not found</html>", "neither binary nor ASCII FBX"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (&LAMP.as_bytes()[..LAMP.len() / 2], "cut short"),
    ];
    for (bytes, cause) in cases {
        let message = import_files(&[("lamp.fbx", bytes)]).unwrap_err().to_string();
        assert!(message.contains(cause) && message.ends_with("lamp.fbx"), "{message}");
    }
}

#[test]
fn damaged_numbers_give_an_error_or_finite_geometry() {
    let mut random = fastrand::Rng::with_seed(7);
    let digits: Vec<usize> = LAMP.match_indices(|c: char| c.is_ascii_digit()).map(|(index, _)| index).collect();
    for _ in 0..300 {
        let mut text = LAMP.to_owned();
        let at = digits[random.usize(..digits.len())];
        text.replace_range(at..=at, ["9", "-7", "99999999999", "1e999", ""][random.usize(..5)]);
        let Ok(scene) = import_files(&[("lamp.fbx", text.as_bytes())]) else { continue };
        assert!(scene.nodes().all(|(_, node)| node.transform.matrix().is_finite()));
        let meshes = scene.nodes().filter_map(|(_, node)| renderer(node)?.mesh.data.load().ok());
        for part in meshes.flat_map(|data| data.parts) {
            assert!(part.indices.iter().all(|&index| part.positions[index as usize].is_finite()));
        }
    }
}
