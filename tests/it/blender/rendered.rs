//! A scene arrives as Blender renders and plays it.

use std::f32::consts::PI;
use std::sync::Arc;

use resobridge::glam::{Affine3A, Mat3A, Quat, Vec3, Vec4};
use resobridge::importers::ImportOptions;
use resobridge::scene::animation::{Animation, Clip, NodeProperty, Target};
use resobridge::scene::components::{Brightness, Light, MeshRenderer, SkinnedMeshRenderer};
use resobridge::scene::{NodeId, Scene};

use super::{imported, named};
use crate::support::Studio;

fn clip<'a>(scene: &'a Scene, name: &str) -> &'a Clip {
    scene[NodeId::ROOT].component::<Animation>().unwrap().clips.iter().find(|clip| clip.name == name).unwrap()
}

/// The scene as the clip has it at this time.
fn posed(scene: &Scene, clip: &Clip, seconds: f32) -> Scene {
    let mut scene = scene.clone();
    for track in &clip.tracks {
        let (Target::Node(id, property), value) = (&track.target, track.value_at(seconds)) else { continue };
        let node = &mut scene[*id];
        match property {
            NodeProperty::Position => node.transform.position = value.truncate(),
            NodeProperty::Rotation => node.transform.rotation = Quat::from_vec4(value),
            NodeProperty::Scale => node.transform.scale = value.truncate(),
            NodeProperty::Active => node.active = value.x != 0.0,
            NodeProperty::BlendShape(_) => {
                node.components_of_mut().for_each(|own: &mut SkinnedMeshRenderer| own.weights[0] = value.x)
            }
            NodeProperty::LightBrightness => {
                node.components_of_mut().for_each(|own: &mut Light| own.brightness = Brightness::Photometric(value.x))
            }
            _ => {}
        }
    }
    scene
}

#[test]
#[ignore = "needs Blender"]
fn modifiers_instances_units_lamps_and_colours_are_those_of_a_render() {
    let studio = Studio::new();
    let (scene, _) = imported(&studio, "as_rendered", &ImportOptions::default());
    assert_eq!(scene.diagnostics, []);
    let mesh = |name| Arc::clone(&named(&scene, name).1.component::<MeshRenderer>().unwrap().mesh);
    // A cube is two units wide, and a unit is half a metre.
    let widths = ["Rendered row", "Viewport row", "Hidden row"].map(|name| mesh(name).bounds.unwrap().size().x);
    assert_eq!(widths, [3.0, 1.0, 3.0]);
    assert_eq!(named(&scene, "Hidden row").1.transform.position, Vec3::new(-1.0, 3.0, -2.0));

    let drawn_below = |name| {
        let below = scene.subtree(named(&scene, name).0).into_iter().skip(1);
        Vec::from_iter(below.filter_map(|id| Some(Arc::as_ptr(&scene[id].component::<MeshRenderer>()?.mesh))))
    };
    let cones = drawn_below("Field");
    assert_eq!(cones, [cones[0]; 4]);
    assert_eq!((drawn_below("Kit").len(), drawn_below("Lawn").len()), (5, 10));
    assert!(scene.nodes().all(|(_, node)| node.name != "Pattern" || node.parent() != Some(NodeId::ROOT)));

    let tilted = scene.root_from_node(named(&scene, "Tilted").0);
    assert!(tilted.matrix3.abs_diff_eq(Mat3A::from_rotation_y(-0.5), 1e-4), "{tilted}");

    assert!(!mesh("Masked").submeshes[0].has_colors);
    let painted = mesh("Painted").data.load().unwrap().parts.remove(0);
    assert_eq!(painted.colors.len(), 4);
    assert!(painted.positions.iter().zip(&painted.colors).all(|(at, color)| color.x == f32::from(at.x < 0.0)));

    // 10 W light a white surface one unit away to 10 / 4π², and a range ends at 0.02, whatever other lamps there are.
    studio.sync("made.blend", &[]);
    let range = studio.world.read(|world| {
        let light = world.find("made.blend/Bulb").unwrap().walk().find_map(|slot| slot.component("Light")).unwrap();
        light.get::<f32>("Range").unwrap()
    });
    assert!((range - 0.5 * (10.0 / (4.0 * PI * PI) / 0.02).sqrt()).abs() < 1e-3, "{range}");
}

#[test]
#[ignore = "needs Blender"]
fn the_timeline_plays_everything_and_each_action_is_a_clip_of_its_own() {
    let (scene, _) = imported(&Studio::new(), "animated", &ImportOptions::default());
    let timeline = &scene[NodeId::ROOT].component::<Animation>().unwrap().clips[0];
    assert_eq!((timeline.name.as_str(), timeline.duration), ("Timeline", 2.1));
    let heights = |scene: &Scene| {
        Vec3::from(["Door", "Follower", "Driven"].map(|name| named(scene, name).1.transform.position.y))
    };
    let later = posed(&scene, timeline, 1.0);
    assert!(heights(&later).abs_diff_eq(Vec3::new(2.0, 2.0, 1.1), 1e-5), "{}", heights(&later));
    assert_eq!(named(&later, "Sun").1.component::<Light>().unwrap().brightness, Brightness::Photometric(3.0));
    let (before, after) = (named(&scene, "Ghost").1, named(&later, "Ghost").1);
    assert!(!before.active && after.active && after.component::<MeshRenderer>().is_some());
    let fading = &named(&scene, "Fade").1.component::<MeshRenderer>().unwrap().materials[0];
    assert_eq!(fading.text("alphaMode"), Some("BLEND"));
    let pulses = |target: &Target| matches!(target, Target::Material(material, _) if material.name == "Pulse");
    let color = timeline.tracks.iter().find(|track| pulses(&track.target)).unwrap();
    assert_eq!([0.0, 1.0].map(|seconds| color.value_at(seconds)), [Vec4::X + Vec4::W, Vec4::Z + Vec4::W]);

    let opened = posed(&scene, clip(&scene, "Open"), 1.0);
    assert!(heights(&opened).abs_diff_eq(Vec3::new(2.0, 2.0, 0.1), 1e-5), "{}", heights(&opened));
}

#[test]
#[ignore = "needs Blender"]
fn bones_and_shape_keys_under_modifiers_put_vertices_where_blender_does() {
    let (scene, expected) = imported(&Studio::new(), "figure", &ImportOptions::default());
    let expected: Vec<[f32; 3]> = serde_json::from_value(expected).unwrap();
    let expected: Vec<Vec3> = expected.iter().map(|[x, y, z]| 0.5 * Vec3::new(-x, *z, -y)).collect();
    let later = posed(&scene, clip(&scene, "Timeline"), 1.0);
    let skin = named(&later, "Body").1.component::<SkinnedMeshRenderer>().unwrap();
    let data = skin.renderer.mesh.data.load().unwrap();
    let part = &data.parts[0];
    let vertex = |index: usize| {
        let shaped = part.positions[index] + skin.weights[0] * part.blend_shapes[0].positions[index];
        let by_bone = |&(bone, weight): &(u32, f32)| {
            let matrix =
                later.root_from_node(skin.bones[bone as usize]) * Affine3A::from_mat4(data.bind_poses[bone as usize]);
            weight * matrix.transform_point3(shaped)
        };
        part.influences[index].iter().map(by_bone).sum()
    };
    let found: Vec<Vec3> = (0..part.positions.len()).map(vertex).collect();
    let covers = |some: &[Vec3], all: &[Vec3]| all.iter().all(|at| some.iter().any(|own| own.distance(*at) < 1e-3));
    assert!(covers(&found, &expected) && covers(&expected, &found), "{found:?} are not {expected:?}");

    let bone = |scene: &Scene| named(scene, "Bone").1.transform;
    let jumped = bone(&posed(&scene, clip(&scene, "Jump"), 0.4));
    assert!(
        jumped.position.abs_diff_eq(0.5 * Vec3::Y, 1e-5) && jumped.rotation.abs_diff_eq(bone(&scene).rotation, 1e-5)
    );
}
