//! FBX and OBJ. The lamp scene is Z up in centimetres, so its (x, y, z) must arrive at (-x, z, -y) / 100.

mod lamp;
mod materials;
mod obj;
mod samples;
mod shapes;
pub mod text;

use std::fs;
use std::path::Path;

use glam::{Mat4, Quat, Vec3};
use resobridge_importers::{ImportError, ImportOptions, import};
use resobridge_scene::animation::{Animation, NodeProperty, Target};
use resobridge_scene::components::{MeshRenderer, SkinnedMeshRenderer};
use resobridge_scene::{Files, NodeId, Scene};

use crate::support::{import_files, renderer};

const BASE_TEXTURE: &str = "baseColorTexture";

fn import_path(path: &Path) -> Result<Scene, ImportError> {
    import(path, &Files::default(), &ImportOptions::default())
}

fn id(scene: &Scene, name: &str) -> NodeId {
    scene.nodes().find(|(_, node)| node.name == name).unwrap().0
}

/// The scene with its nodes where the clip has them at `time`.
fn posed(scene: &Scene, clip: &str, time: f32) -> Scene {
    let clips = &scene[NodeId::ROOT].component::<Animation>().unwrap().clips;
    let mut posed = scene.clone();
    for track in &clips.iter().find(|known| known.name.ends_with(clip)).unwrap().tracks {
        let value = track.value_at(time);
        match track.target {
            Target::Node(node, NodeProperty::Position) => posed[node].transform.position = value.truncate(),
            Target::Node(node, NodeProperty::Rotation) => posed[node].transform.rotation = Quat::from_vec4(value),
            Target::Node(node, NodeProperty::Scale) => posed[node].transform.scale = value.truncate(),
            _ => {}
        }
    }
    posed
}

/// Each corner of a node's triangles in the root's space, skinned, with its normal.
fn corners(scene: &Scene, node: NodeId) -> Vec<(Vec3, Vec3)> {
    let Some(data) = renderer(&scene[node]).map(|renderer| renderer.mesh.data.load().unwrap()) else {
        return Vec::new();
    };
    let bones = scene[node].component::<SkinnedMeshRenderer>().map_or(&[][..], |skinned| &skinned.bones);
    let bone = |&(bone, weight): &(u32, f32)| {
        Mat4::from(scene.root_from_node(bones[bone as usize])) * data.bind_poses[bone as usize] * weight
    };
    let indices = data.parts.iter().flat_map(|part| part.indices.iter().map(move |&index| (part, index as usize)));
    let place = |(part, index): (&resobridge_scene::MeshPart, usize)| {
        let skinned = part.influences.get(index).map(|influence| influence.iter().map(bone).sum());
        let matrix: Mat4 = skinned.unwrap_or(scene.root_from_node(node).into());
        let normal = matrix.inverse().transpose().transform_vector3(part.normals[index]).normalize();
        (matrix.transform_point3(part.positions[index]), normal)
    };
    indices.map(place).collect()
}

fn points(scene: &Scene, node: NodeId) -> Vec<Vec3> {
    corners(scene, node).into_iter().map(|(point, _)| point).collect()
}

#[track_caller]
fn assert_same_points(actual: &[Vec3], expected: &[Vec3], tolerance: f32) {
    assert!(!expected.is_empty());
    for (from, to) in [(actual, expected), (expected, actual)] {
        let lone = from.iter().find(|point| !to.iter().any(|other| other.distance(**point) <= tolerance));
        assert_eq!(lone, None, "a point has no twin among {:?}", &to[..to.len().min(8)]);
    }
}
