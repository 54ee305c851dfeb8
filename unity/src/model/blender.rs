//! Unity keeps Blender's Z-up axes in meshes and child nodes, and turns only the top nodes upright. Scenes store those
//! poses, so a model that the Blender importer made Y-up throughout is turned back.

use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;

use glam::{Affine3A, Mat4, Quat, Vec3, Vec3Swizzles};
use resobridge_scene::components::{MeshRenderer, SkinnedMeshRenderer};
use resobridge_scene::{Mesh, NodeId, Scene};

use super::reshaped;

pub(super) fn as_unity_exports(mut scene: Scene, scale: f32) -> Scene {
    let z_up_from_y_up = Quat::from_rotation_x(FRAC_PI_2);
    let ids: Vec<NodeId> = scene.nodes().map(|(id, _)| id).skip(1).collect();
    for id in ids {
        let node = &mut scene[id];
        let outer = if node.parent() == Some(NodeId::ROOT) { Quat::IDENTITY } else { z_up_from_y_up };
        let pose = &mut node.transform;
        pose.position = outer * pose.position * scale;
        pose.rotation = outer * pose.rotation * z_up_from_y_up.inverse();
        pose.scale = pose.scale.xzy();
        let (rigid, skinned) =
            (node.component::<MeshRenderer>().cloned(), node.component::<SkinnedMeshRenderer>().cloned());
        node.components.clear();
        if let Some(mut rigid) = rigid {
            rigid.mesh = turned(&rigid.mesh, z_up_from_y_up, scale);
            node.add(rigid);
        }
        if let Some(mut skinned) = skinned {
            skinned.renderer.mesh = turned(&skinned.renderer.mesh, z_up_from_y_up, scale);
            node.add(skinned);
        }
    }
    scene
}

fn turned(mesh: &Mesh, turn: Quat, scale: f32) -> Arc<Mesh> {
    let matrix = Affine3A::from_scale_rotation_translation(Vec3::splat(scale), turn, Vec3::ZERO);
    let mut turned = reshaped(mesh, format!("z up, scaled by {scale}"), move |data| {
        let apply = |list: &mut Vec<Vec3>, factor: f32| list.iter_mut().for_each(|item| *item = turn * *item * factor);
        for part in &mut data.parts {
            apply(&mut part.positions, scale);
            apply(&mut part.normals, 1.0);
            part.tangents.iter_mut().for_each(|tangent| *tangent = (turn * tangent.truncate()).extend(tangent.w));
            for shape in &mut part.blend_shapes {
                apply(&mut shape.positions, scale);
                apply(&mut shape.normals, 1.0);
                apply(&mut shape.tangents, 1.0);
            }
        }
        data.bind_poses.iter_mut().for_each(|pose| *pose = Mat4::from(matrix) * *pose * Mat4::from(matrix.inverse()));
    });
    turned.bounds = mesh.bounds.map(|bounds| bounds.transformed(matrix));
    Arc::new(turned)
}
