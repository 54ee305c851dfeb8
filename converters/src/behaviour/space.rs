//! Measures nodes, and places helper slots by metres whatever a node's scale.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles};
use resobridge_bridge::Context;
use resobridge_scene::components::{Align, Collider, MeshRenderer, Shape, SkinnedMeshRenderer, Text};
use resobridge_scene::{Bounds, Mesh, Node, NodeId, Scene, Topology, Transform};

/// A larger mesh is not decoded only to find its surface.
const MOST_INDICES: usize = 600_000;
/// About how wide a letter is, for a line that is 1 high.
const LETTER_WIDTH: f32 = 0.55;

/// A place and a direction in the scene's space.
#[derive(Clone, Copy)]
pub struct Frame {
    pub position: Vec3,
    pub rotation: Quat,
}

impl Frame {
    pub fn of(scene: &Scene, node: NodeId) -> Self {
        let below_root = scene.ancestors(node).filter(|&id| id != NodeId::ROOT);
        let rotation = below_root.fold(Quat::IDENTITY, |rotation, id| scene[id].transform.rotation * rotation);
        Self { position: scene.root_from_node(node).translation.into(), rotation }
    }

    /// Facing the same way, but with its Y straight up.
    pub fn upright(self) -> Self {
        let level = |axis: Vec3| (self.rotation * axis).xz().try_normalize();
        let Vec2 { x, y: z } = level(Vec3::Z).or_else(|| level(Vec3::Y)).unwrap_or(Vec2::Y);
        Self { rotation: Quat::from_rotation_y(x.atan2(z)), ..self }
    }

    pub fn shifted(self, by: Vec3) -> Self {
        Self { position: self.position + self.rotation * by, ..self }
    }

    /// The pose that puts a child of `node` here, with a scale of 1 in the scene.
    pub fn below(self, scene: &Scene, node: NodeId) -> Transform {
        let (root_from_node, rotation) =
            (scene.root_from_node(node), Self::of(scene, node).rotation.inverse() * self.rotation);
        let metres = |axis: Vec3| root_from_node.transform_vector3(rotation * axis).length();
        let scale = Vec3::from(Vec3::AXES.map(metres)).recip();
        let position = root_from_node.inverse().transform_point3(self.position);
        if position.is_finite() && scale.is_finite() {
            Transform::new(position, rotation, scale)
        } else {
            Transform::IDENTITY
        }
    }

    /// From the space of `node` to this.
    pub fn measuring(self, scene: &Scene, node: NodeId) -> Affine3A {
        Affine3A::from_rotation_translation(self.rotation, self.position).inverse() * scene.root_from_node(node)
    }

    /// Around what these nodes show, or else around their colliders.
    pub fn bounds(self, scene: &Scene, nodes: &[NodeId]) -> Option<Bounds> {
        let around = |own: fn(&Node) -> Option<Bounds>| {
            let each = nodes.iter().filter_map(|&id| Some(own(&scene[id])?.transformed(self.measuring(scene, id))));
            each.filter(|bounds| bounds.size().is_finite()).reduce(Bounds::union)
        };
        around(visible_bounds)
            .or_else(|| around(|node| node.components_of().filter_map(collider_bounds).reduce(Bounds::union)))
    }

    /// The heights at which the meshes of these nodes cross the vertical through `spot`.
    pub fn surfaces(self, nodes: &[NodeId], spot: Vec2, context: &mut Context<'_>) -> Vec<f32> {
        let (scene, decoded) = (context.scene(), context.scene_fact(|_| Decoded::default()));
        let mut heights = Vec::new();
        for (id, mesh) in nodes.iter().filter_map(|&id| Some((id, mesh_of(&scene[id])?))) {
            let matrix = self.measuring(scene, id);
            let placed = |corners: &[Vec3; 3]| corners.map(|corner| matrix.transform_point3(corner));
            heights.extend(decoded.triangles(mesh).iter().map(placed).filter_map(|corners| height_at(corners, spot)));
        }
        heights
    }
}

/// Whether `node` shows nothing because its model cannot be read just now. If so, all that the world has for the
/// context's node stays, since it was measured from that model.
pub fn waits_for_model(node: NodeId, context: &mut Context<'_>) -> bool {
    let (scene, nodes) = (context.scene(), context.scene().subtree(node));
    let waits = nodes.iter().any(|&id| scene[id].incomplete) && Frame::of(scene, node).bounds(scene, &nodes).is_none();
    if waits {
        context.keep_node();
    }
    waits
}

fn mesh_of(node: &Node) -> Option<&Arc<Mesh>> {
    let skinned = || node.component::<SkinnedMeshRenderer>().map(|skin| &skin.renderer);
    node.component::<MeshRenderer>().or_else(skinned).map(|renderer| &renderer.mesh)
}

fn visible_bounds(node: &Node) -> Option<Bounds> {
    let Some(text) = node.component::<Text>() else { return mesh_of(node)?.bounds };
    let letters = text.text.lines().map(|line| line.chars().count()).max().unwrap_or_default();
    let guess = Vec2::new(letters as f32 * LETTER_WIDTH, text.text.lines().count() as f32) * text.size;
    let side = |align| match align {
        Align::Start if text.bounds.is_none() => 0.5,
        Align::End if text.bounds.is_none() => -0.5,
        _ => 0.0,
    };
    let size = text.bounds.unwrap_or(guess);
    let centre = size * Vec2::new(side(text.horizontal), -side(text.vertical));
    Bounds::around([centre - size / 2.0, centre + size / 2.0].map(|corner| corner.extend(0.0)))
}

pub fn collider_bounds(collider: &Collider) -> Option<Bounds> {
    let half = match &collider.shape {
        Shape::Box { size } => *size / 2.0,
        Shape::Sphere { radius } => Vec3::splat(*radius),
        Shape::Capsule { radius, height } | Shape::Cylinder { radius, height } => {
            Vec3::new(*radius, height / 2.0, *radius)
        }
        Shape::Mesh(mesh) | Shape::Convex(mesh) => return mesh.bounds,
        _ => return None,
    };
    Bounds::around([collider.offset - half, collider.offset + half])
}

fn height_at([a, b, c]: [Vec3; 3], spot: Vec2) -> Option<f32> {
    let opposite = |from: Vec3, to: Vec3| (to.xz() - from.xz()).perp_dot(spot - from.xz());
    let areas = Vec3::new(opposite(b, c), opposite(c, a), opposite(a, b));
    let shares = areas / areas.element_sum();
    (shares.is_finite() && shares.min_element() >= -1e-5).then(|| shares.dot(Vec3::new(a.y, b.y, c.y)))
}

/// The triangles of meshes by their address, so that a hall of equal chairs decodes one.
#[derive(Clone, Default)]
struct Decoded(Arc<Mutex<BTreeMap<usize, Triangles>>>);

type Triangles = Arc<[[Vec3; 3]]>;

impl Decoded {
    fn triangles(&self, mesh: &Arc<Mesh>) -> Triangles {
        let decode = || {
            let is_small = mesh.submeshes.iter().map(|part| part.index_count).sum::<usize>() <= MOST_INDICES;
            let parts = is_small.then(|| mesh.data.load().ok()).flatten().map(|data| data.parts).unwrap_or_default();
            let faces = parts.iter().filter(|part| part.topology == Topology::Triangles).flat_map(|part| {
                let corner = |index: u32| part.positions.get(index as usize).copied();
                part.indices
                    .chunks_exact(3)
                    .filter_map(move |own| Some([corner(own[0])?, corner(own[1])?, corner(own[2])?]))
            });
            faces.collect()
        };
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(known.entry(Arc::as_ptr(mesh).addr()).or_insert_with(decode))
    }
}
