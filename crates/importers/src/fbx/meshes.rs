//! What is known about a mesh without decoding it: its parts, bones and blendshapes.

use std::sync::Arc;

use glam::Vec4;
use resobridge_scene::components::MeshRenderer;
use resobridge_scene::{Asset, Bounds, Mesh, NodeId, Submesh, limits};

use super::geometry::{self, Geometry};
use super::space::vec4;
use super::{Model, ModelLayout, NodeMap, materials, origins, subdivision};
use crate::names::unique;
use crate::surface::Surface;

/// As many as the engine's meshes hold.
const MAX_UV_SETS: usize = 4;

impl Model<'_> {
    /// The node's mesh with the file's materials, or `None` if there is nothing to draw.
    pub fn renderer(&mut self, node: &ufbx::Node) -> Option<MeshRenderer> {
        let source = node.mesh.as_deref()?;
        if self.is_cloud(source) {
            return self.cloud(source);
        }
        let mesh = self.mesh(source)?;
        // A mesh with UVs may have lost a texture along with its library, and that stays in the world.
        let may_have_lost = self.source.lacks_library && source.vertex_uv.exists;
        let is_blank = |own| materials::is_blank(own) && !may_have_lost;
        let materials = drawn_parts(source).map(|part| match material_of(node, source, part) {
            own if source.vertex_color.exists && own.is_none_or(is_blank) => Arc::clone(&self.white),
            own => self.material(own),
        });
        Some(MeshRenderer::new(mesh, materials.collect()))
    }

    fn is_cloud(&self, mesh: &ufbx::Mesh) -> bool {
        self.is_standalone && mesh.num_vertices > 0 && mesh.num_triangles + mesh.num_line_faces + mesh.num_edges == 0
    }

    fn cloud(&mut self, source: &ufbx::Mesh) -> Option<MeshRenderer> {
        if let Some(known) = self.clouds.get(&source.element.typed_id) {
            return known.clone();
        }
        let (colors, white) = (&source.vertex_color, geometry::white(source));
        let mut surface =
            Surface { points: source.vertices.iter().map(|&own| origins::point(own)).collect(), ..Surface::default() };
        if colors.exists {
            let color = |&corner: &u32| {
                colors
                    .values
                    .get(*colors.indices.get(corner as usize)? as usize)
                    .map(|&own| (vec4(own) / white).with_w(1.0))
            };
            surface.colors =
                source.vertex_first_index.iter().map(|corner| color(corner).unwrap_or(Vec4::ONE)).collect();
        }
        let made = limits::VERTICES
            .check("it", source.num_vertices)
            .and_then(|()| surface.renderer(&source.element.name, self.origins.of_mesh(source)));
        let cloud = made.map_err(|cause| self.warn_of_mesh(source, format!("its points are left out: {cause}"))).ok();
        self.clouds.entry(source.element.typed_id).or_insert(cloud).clone()
    }

    /// The mesh, with one submesh for each material in order of first use, or `None` if it has no triangles.
    pub fn mesh(&mut self, source: &ufbx::Mesh) -> Option<Arc<Mesh>> {
        if let Some(known) = self.meshes.get(&source.element.typed_id) {
            return known.clone();
        }
        self.report_losses(source);
        let mesh = (source.num_triangles > 0).then(|| Arc::new(self.describe(source)));
        self.meshes.insert(source.element.typed_id, mesh.clone());
        mesh
    }

    fn describe(&mut self, source: &ufbx::Mesh) -> Mesh {
        let (level, space) = (self.subdivision_level(source), self.space.around(self.origins.of_mesh(source)));
        let submeshes = drawn_parts(source).map(|part| {
            let mut submesh = Submesh::default();
            submesh.has_colors = source.vertex_color.exists;
            submesh.uv_sets = uv_sets(source).count();
            let corners = part.num_triangles + 2 * part.num_faces;
            let triangles = if level == 0 { part.num_triangles } else { subdivision::triangles(corners, level) };
            (submesh.vertex_count, submesh.index_count) = (corners.max(triangles), triangles * 3);
            submesh
        });
        let (scene, mesh_index) = (Arc::clone(&self.source.scene), source.element.typed_id as usize);
        let geometry = Geometry {
            scene,
            file: self.source.path.clone(),
            mesh_index,
            space,
            layout: self.layout,
            level,
            white: geometry::white(source),
        };
        let (bind_poses, data) = (geometry.bind_poses(), Asset::new(geometry));
        let user_names = source.element.instances.iter().map(|node| &*node.element.name);
        let name = std::iter::once(&*source.element.name).chain(user_names).find(|name| !name.is_empty());
        let mut mesh = Mesh::new(name.unwrap_or_default(), submeshes.collect(), data);
        let points = source.vertices.iter().map(|&vertex| space.vertex(vertex));
        mesh.bounds = Bounds::around(points.filter(|point| point.is_finite()));
        mesh.bind_poses = bind_poses;
        mesh.blend_shapes = blend_shape_names(source);
        let bones = bone_nodes(source).map(|bone| {
            // A helper that carries a bone's scale stands for that bone.
            let bone = bone.parent.as_deref().filter(|_| bone.is_scale_helper).unwrap_or(bone);
            name_or(&bone.element.name, "Bone")
        });
        mesh.bones = unique(bones.chain(has_bone_for_loose_vertices(source, self.layout).then(|| "Unweighted".into())));
        mesh
    }

    fn report_losses(&mut self, mesh: &ufbx::Mesh) {
        use ufbx::SkinningMethod::{BlendedDqLinear, DualQuaternion};
        let skin_has = |fault: fn(&ufbx::SkinDeformer) -> bool| skin(mesh).is_some_and(fault);
        // Unity draws nothing of a mesh without faces either.
        let is_only_loose = self.is_standalone && mesh.num_triangles == 0 && mesh.num_vertices > 0;
        let losses = [
            (
                mesh.num_point_faces + mesh.num_line_faces > 0 || is_only_loose,
                "its loose points and lines are left out",
            ),
            (mesh.uv_sets.len() > MAX_UV_SETS, "only its first four UV sets are kept"),
            (mesh.color_sets.len() > 1, "only its first set of vertex colours is kept"),
            (mesh.skin_deformers.len() > 1, "only its first skin is kept"),
            (skin_has(|skin| skin.max_weights_per_vertex > 4), "each vertex keeps only its four strongest bones"),
            (
                skin_has(|skin| matches!(skin.skinning_method, DualQuaternion | BlendedDqLinear)),
                "its dual quaternion skinning becomes linear",
            ),
            (self.moves_apart_from_bones(mesh), "it follows only its bones, though its own node moves or has copies"),
            (channels(mesh).any(|channel| channel.keyframes.len() > 1), "its in-between blendshapes are left out"),
        ];
        for (_, message) in losses.into_iter().filter(|(applies, _)| *applies) {
            self.warn_of_mesh(mesh, message);
        }
    }

    /// Maya adds the movement of a skinned mesh's node to that of its bones.
    fn moves_apart_from_bones(&self, mesh: &ufbx::Mesh) -> bool {
        let (scene, nodes) = (&self.source.scene, &mesh.element.instances);
        let is_keyed = |node: &ufbx::Node| {
            let properties = scene.anim_layers.iter().flat_map(|layer| ufbx::find_anim_props(layer, &node.element));
            let values = properties.filter(|own| own.prop_name.starts_with("Lcl ")).map(|own| &own.anim_value);
            values.flat_map(|value| value.curves.iter().flatten()).any(|curve| curve.max_value - curve.min_value > 1e-3)
        };
        let is_from_maya = self.is_standalone && scene.metadata.original_application.name == "Maya";
        is_from_maya && skin(mesh).is_some() && (nodes.len() > 1 || nodes.iter().any(|node| is_keyed(node)))
    }

    pub(super) fn warn_of_mesh(&mut self, mesh: &ufbx::Mesh, message: impl Into<String>) {
        let named = mesh.element.instances.first().map_or(&mesh.element, |node| &node.element);
        self.warn("mesh-simplified", "mesh of", named, message);
    }
}

pub(super) fn material_of<'a>(
    node: &'a ufbx::Node,
    mesh: &'a ufbx::Mesh,
    part: &ufbx::MeshPart,
) -> Option<&'a ufbx::Material> {
    let index = part.index as usize;
    node.materials.get(index).or(mesh.materials.get(index)).map(AsRef::as_ref)
}

/// The node for each bone of `node`'s mesh, in the order of the file's clusters. A bone without one gets the root.
pub(crate) fn bones(node: &ufbx::Node, node_map: NodeMap<'_>, layout: ModelLayout) -> Vec<NodeId> {
    let Some(mesh) = node.mesh.as_deref() else { return Vec::new() };
    let bones = bone_nodes(mesh).chain(has_bone_for_loose_vertices(mesh, layout).then_some(node));
    bones.map(|bone| node_map(bone).unwrap_or(NodeId::ROOT)).collect()
}

fn bone_nodes(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::Node> {
    skin(mesh).into_iter().flat_map(|skin| &skin.clusters).filter_map(|cluster| cluster.bone_node.as_deref())
}

pub(super) fn skin(mesh: &ufbx::Mesh) -> Option<&ufbx::SkinDeformer> {
    mesh.skin_deformers.first().map(AsRef::as_ref).filter(|skin| !skin.clusters.is_empty())
}

/// Whether the mesh has a skin that leaves some vertices out, and these follow the mesh's own node.
pub(super) fn has_bone_for_loose_vertices(mesh: &ufbx::Mesh, layout: ModelLayout) -> bool {
    !layout.loose_vertices_follow_first_bone
        && skin(mesh).is_some_and(|skin| {
            (0..mesh.num_vertices).any(|vertex| skin.vertices.get(vertex).is_none_or(|vertex| vertex.num_weights == 0))
        })
}

pub(super) fn channels(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::BlendChannel> {
    mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels)
}

pub(super) fn blend_shape_names(mesh: &ufbx::Mesh) -> Vec<String> {
    unique(channels(mesh).map(|channel| name_or(&channel.element.name, "Shape")))
}

pub(super) fn drawn_parts(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::MeshPart> {
    let parts = mesh.material_part_usage_order.iter().filter_map(|&index| mesh.material_parts.get(index as usize));
    parts.filter(|part| part.num_triangles > 0)
}

pub(super) fn uv_sets(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::VertexVec2> {
    mesh.uv_sets.iter().map(|set| &set.vertex_uv).take(MAX_UV_SETS)
}

fn name_or(name: &str, fallback: &str) -> String {
    if name.is_empty() { fallback } else { name }.into()
}
