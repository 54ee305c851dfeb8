//! From a description's nodes to a scene's.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use glam::Vec3;
use resobridge_scene::components::{
    Aim, Baking, Beam, Brightness, Camera, Collider, Generic, Light, Lightmap, MeshColliders, MeshRenderer, Projection,
    ShadowMode, Shape, SkinnedMeshRenderer,
};
use resobridge_scene::{Asset, Color, ContentId, Diagnostic, Files, Mesh, Node, NodeId, Scene};

use super::description::{self, Collision, Datum, Description, Seen, entry};
use super::looks::Looks;
use crate::ImportOptions;

/// Adds the nodes, and gives the ID of each.
pub fn add_all(
    description: &Description,
    looks: &Looks,
    path: &Path,
    scene: &mut Scene,
) -> Result<Vec<NodeId>, String> {
    let mut ids: Vec<NodeId> = Vec::with_capacity(description.nodes.len());
    for given in &description.nodes {
        let mut node = Node::new(&given.name).at(given.pose.transform(description.unit));
        (node.stable_id, node.active, node.incomplete) = (given.id.clone(), !given.is_hidden, given.is_incomplete);
        let parent = given.parent.map_or(Ok(&NodeId::ROOT), |index| entry(&ids, index))?;
        ids.push(scene.add(*parent, node));
    }
    let has_lightmaps = description.nodes.iter().any(|node| node.lightmap.is_some());
    for (given, &id) in description.nodes.iter().zip(&ids) {
        let mesh =
            given.mesh.as_ref().map(|key| mesh(description.datum(key)?, given.content.as_deref(), path)).transpose();
        let mesh = mesh.unwrap_or_else(|cause| {
            scene[id].incomplete = true;
            let warning = Diagnostic::warning("mesh-unreadable", cause);
            scene.diagnostics.push(warning.about(&given.name));
            None
        });
        let node = &mut scene[id];
        if let Some(mesh) = mesh.clone().filter(|_| given.collision.as_ref().is_none_or(|own| own.is_drawn)) {
            add_renderer(given, mesh, looks, &ids, node)?;
        }
        given.collision.iter().filter_map(|own| collider(own, mesh.clone())).for_each(|own| node.add(own));
        given.camera.iter().for_each(|own| node.add(camera(own)));
        given.light.iter().for_each(|own| node.add(light(own, has_lightmaps)));
        given.extras.iter().for_each(|own| node.add(Generic::new("extras", own.clone())));
    }
    give_way_to_colliders(description, &ids, scene);
    Ok(ids)
}

fn mesh(datum: &Datum, content: Option<&str>, path: &Path) -> Result<Arc<Mesh>, String> {
    let read = || {
        let scene = crate::gltf::read(&datum.bytes, path, &Files::default(), &ImportOptions::default());
        let scene = scene.map_err(|failure| failure.to_string())?;
        let renderer = scene.nodes().find_map(|(_, node)| {
            node.component::<MeshRenderer>().or(node.component::<SkinnedMeshRenderer>().map(|skin| &skin.renderer))
        });
        let mut mesh = Mesh::clone(&renderer.ok_or("its mesh cannot be read")?.mesh);
        if let Some(content) = content {
            let data = mesh.data;
            mesh.data = Asset::computed(ContentId::of(b"Blender's mesh").and(content.as_bytes()), move || data.load());
        }
        Ok(Arc::new(mesh))
    };
    datum.mesh.get_or_init(read).clone()
}

fn add_renderer(
    given: &description::Node,
    mesh: Arc<Mesh>,
    looks: &Looks,
    ids: &[NodeId],
    node: &mut Node,
) -> Result<(), String> {
    let materials = given.materials.iter().map(|&index| entry(&looks.materials, index).cloned());
    let mut renderer = MeshRenderer::new(mesh, materials.collect::<Result<_, _>>()?);
    renderer.enabled = given.seen != Some(Seen::Never);
    renderer.shadows = match given.seen {
        Some(Seen::WithoutShadow) => ShadowMode::Off,
        Some(Seen::ByShadow) => ShadowMode::ShadowsOnly,
        _ => ShadowMode::On,
    };
    if let Some(lightmap) = &given.lightmap {
        node.add(Lightmap::new(Some(looks.texture(lightmap)?)));
    }
    if given.bones.is_empty() && renderer.mesh.blend_shapes.is_empty() {
        node.add(renderer);
        return Ok(());
    }
    let bones = given.bones.iter().map(|&index| entry(ids, index).copied()).collect::<Result<_, _>>()?;
    let weights = renderer.mesh.blend_shapes.iter().map(|name| given.weights.get(name).copied().unwrap_or(0.0));
    let weights = weights.collect();
    let mut skinned = SkinnedMeshRenderer::new(renderer, bones);
    skinned.weights = weights;
    node.add(skinned);
    Ok(())
}

fn collider(collision: &Collision, mesh: Option<Arc<Mesh>>) -> Option<Collider> {
    let of_mesh = mesh.map(if collision.is_convex { Shape::Convex } else { Shape::Mesh });
    let cube = collision.cube.map(|half| Shape::Box { size: Vec3::splat(2.0 * half) });
    let mut collider = Collider::new(of_mesh.or(cube).or(collision.sphere.map(|radius| Shape::Sphere { radius }))?);
    // The file's other meshes stay solid.
    collider.is_added = true;
    Some(collider)
}

/// A mesh gets no collider of its own if an unseen one is named after it or is its child.
fn give_way_to_colliders(description: &Description, ids: &[NodeId], scene: &mut Scene) {
    let (mut names, mut parents) = (BTreeSet::new(), BTreeSet::new());
    for node in &description.nodes {
        if let Some(collision) = node.collision.as_ref().filter(|own| !own.is_drawn) {
            names.insert(collision.of.as_str());
            parents.extend(node.parent);
        }
    }
    let mut is_off = vec![false; ids.len()];
    for (index, (node, &id)) in description.nodes.iter().zip(ids).enumerate() {
        is_off[index] = node.mesh.is_some() && (names.contains(node.name.as_str()) || parents.contains(&index));
        // A mark reaches the nodes below, which these colliders do not stand for.
        let is_below_a_mark =
            node.parent.is_some_and(|parent| is_off[parent] || description.nodes[parent].collision.is_some());
        if is_off[index] {
            scene[id].add(MeshColliders::Off);
        } else if is_below_a_mark {
            scene[id].add(MeshColliders::On);
        }
    }
}

fn camera(given: &description::Camera) -> Camera {
    let projection = match given.half_height {
        Some(half_height) => Projection::Orthographic { half_height },
        None => Projection::Perspective { vertical_fov_radians: given.field_of_view },
    };
    let mut camera = Camera::new(projection, given.near);
    (camera.far, camera.aim) = (Some(given.far).filter(|far| *far > given.near), Aim::Backward);
    camera
}

fn light(given: &description::Light, is_baked: bool) -> Light {
    let beam = match given.cone {
        _ if given.is_sun => Beam::Directional,
        Some(full_angle_radians) => Beam::Spot { full_angle_radians },
        None => Beam::Point,
    };
    let mut light = Light::new(beam, Brightness::Photometric(given.strength));
    light.color = Color::Linear(Vec3::from(given.color).extend(1.0));
    (light.range, light.shadows, light.aim, light.is_exposed) = (given.range, Some(given.shadows), Aim::Backward, true);
    light.baking = if is_baked { Baking::Whole } else { Baking::None };
    light
}
