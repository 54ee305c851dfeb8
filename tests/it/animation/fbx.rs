//! The geometry that FBX files put in the world, against twins that their exporters wrote in another format.

use glam::{Mat4, Quat, Vec3, vec3};

use super::*;
use crate::support::{shared, test_scene};

fn world_matrix(slot: SlotView<'_>, moment: Option<Moment>) -> Mat4 {
    let Some((moment, parent)) = moment.zip(slot.parent()) else { return slot.world_matrix() };
    let [position, rotation, scale] =
        ["position", "rotation", "scale"].map(|name| moment.value(slot.member(name).unwrap()).as_vec4());
    let local = Mat4::from_scale_rotation_translation(scale.truncate(), Quat::from_vec4(rotation), position.truncate());
    world_matrix(parent, Some(moment)) * local
}

fn vertices(renderer: ComponentView<'_>, moment: Option<Moment>) -> Vec<Vec3> {
    let mesh = renderer.target("Mesh").unwrap().component().unwrap().asset().unwrap().mesh().unwrap();
    let bones = renderer.member("Bones").map(MemberView::elements).unwrap_or_default();
    let bones = bones.into_iter().map(|bone| world_matrix(bone.target().unwrap().slot(), moment));
    let bones: Vec<Mat4> = bones.zip(&mesh.layout().bones).map(|(matrix, bone)| matrix * bone.bind_pose).collect();
    let (positions, weights) = (mesh.positions(), mesh.bone_weights());
    let per_vertex = weights.len() / positions.len();
    let matrix = |vertex: usize| match &weights[vertex * per_vertex..][..per_vertex] {
        [] => world_matrix(renderer.slot(), moment),
        weights => weights.iter().map(|&(bone, weight)| bones[bone as usize] * weight).sum(),
    };
    positions.iter().enumerate().map(|(vertex, &position)| matrix(vertex).transform_point3(position)).collect()
}

/// Every vertex that a sync of `scene` draws, at rest or at a moment.
fn synced(scene: &Path, flags: &[&str], moment: Option<Moment>) -> Vec<Vec3> {
    let studio = Studio::new();
    studio.sync(scene, flags);
    assert_settled(&studio, scene);
    studio.world.read(|world| {
        let renderers = ["MeshRenderer", "SkinnedMeshRenderer"].into_iter().flat_map(|kind| world.components(kind));
        renderers.flat_map(|renderer| vertices(renderer, moment)).collect()
    })
}

fn sample(name: &str, flags: &[&str], moment: Option<Moment>) -> Vec<Vec3> {
    synced(&shared(&format!("scenes/{name}")), flags, moment)
}

#[track_caller]
fn assert_same(actual: &[Vec3], expected: &[Vec3], metres: f32) {
    assert!(!expected.is_empty());
    for (from, to) in [(actual, expected), (expected, actual)] {
        assert_eq!(from.iter().find(|point| to.iter().all(|other| other.distance(**point) > metres)), None);
    }
}

#[test]
fn a_take_swings_a_flap_about_its_pivot() {
    let (hinge, s) = (vec3(-2.0, 3.0, -2.0), std::f32::consts::FRAC_1_SQRT_2);
    let flap = [Vec3::ZERO, vec3(s, 0.0, s), vec3(s, 0.0, -s), vec3(2.0 * s, 0.0, 0.0)].map(|arm| hinge + arm);
    let flag = [Vec3::ZERO, Vec3::X * -0.5, Vec3::Y * 1.5];
    assert_same(&synced(&test_scene("fbx/lamp.fbx"), &[], Some(Moment::at(1.0))), &[&flap[..], &flag].concat(), 0.005);
}

#[test]
#[ignore = "needs ../shared"]
fn models_at_rest_equal_their_twins() {
    let twins: [(&str, &str, &[&str], f32); 4] = [
        ("DungeonChest/chest.fbx", "gltf/DungeonChest/chest.glb", &[], 1e-3),
        (
            "DeccerCubes/SM_Deccer_Cubes_Textured_Complex.fbx",
            "gltf/DeccerCubes/SM_Deccer_Cubes_Textured_Complex.gltf",
            &[],
            1e-3,
        ),
        // This OBJ is in centimetres.
        ("Pivots/maya_pivots_7500_ascii.fbx", "fbx/Pivots/maya_pivots.obj", &["--scale", "0.01"], 1e-6),
        (
            "MirroredNormals/blender_340_mirrored_normals_7400_binary.fbx",
            "fbx/MirroredNormals/blender_340_mirrored_normals.obj",
            &[],
            1e-4,
        ),
    ];
    for (fbx, twin, flags, metres) in twins {
        assert_same(&sample(&format!("fbx/{fbx}"), &["--clip", "none"], None), &sample(twin, flags, None), metres);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_skin_in_mid_take_equals_its_twin() {
    let frame_15 = Some(Moment::at(15.0 / 24.0));
    let playing = sample("fbx/BlenderSausage/blender_279_sausage_7400_binary.fbx", &["--clip", "Spin"], frame_15);
    // It is 6 m long, which turns the tolerance for rotations into 2 cm.
    assert_same(&playing, &sample("fbx/BlenderSausage/blender_279_sausage_spin_15.obj", &[], None), 0.02);
}

#[test]
fn an_obj_keeps_its_materials_while_its_library_is_missing() {
    let studio = Studio::new();
    studio.save("a.obj", "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl Red\nf 1 2 3\n");
    studio.save("a.mtl", "newmtl Red\nKd 1 0 0\n");
    studio.sync("a.obj", &[]);
    std::fs::remove_file(studio.path("a.mtl")).unwrap();
    assert!(studio.sync("a.obj", &[]).stderr.contains("material-library-missing"));
    let color = studio.world.read(|world| Moment::at(0.0).value(member(world, "PBS_Metallic", "AlbedoColor")));
    assert_eq!(color, DVec4::new(1.0, 0.0, 0.0, 1.0));
}
