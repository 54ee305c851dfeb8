//! Meshes, skins and morphs, as far as the JSON describes them.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use resobridge_scene::components::MeshRenderer;
use resobridge_scene::{Asset, Bounds, Mesh, NodeId, Submesh, limits};

use super::accessor::{Accessor, Format};
use super::axes::FLIP_V;
use super::buffers::Buffers;
use super::geometry::{self, Geometry};
use super::json::{self, Int};
use super::primitive::{Mode, Primitive, Semantic};
use super::{Import, Result, entry, label};
use crate::names::unique;

/// What every node with one mesh and one skin shares.
#[derive(Clone)]
pub struct Drawable {
    pub renderer: MeshRenderer,
    pub bones: Vec<NodeId>,
}

impl Drawable {
    /// How many references each node that shows it has a copy of.
    pub fn references(&self) -> usize {
        self.renderer.materials.len() + self.bones.len() + self.renderer.mesh.blend_shapes.len()
    }
}

impl Import<'_> {
    /// `None` if the mesh has nothing that the engine can draw.
    pub(super) fn drawable(&mut self, mesh: Int, skin: Option<Int>) -> Result<Option<Drawable>> {
        if let Some(known) = self.renderers.get(&(mesh, skin)) {
            self.budget.add_references(known.as_ref().map_or(0, Drawable::references))?;
            return Ok(known.clone());
        }
        let json = entry(&self.document.meshes, mesh, "mesh")?;
        let label = label("mesh", mesh.0, &json.name);
        let skin_json = skin.map(|skin| entry(&self.document.skins, skin, "skin")).transpose()?;
        let drawable = self.build_drawable(json, skin_json, &label).map_err(|cause| format!("{label}: {cause}"))?;
        self.renderers.insert((mesh, skin), drawable.clone());
        Ok(drawable)
    }

    fn build_drawable(
        &mut self,
        json: &json::Mesh,
        skin: Option<&json::Skin>,
        label: &str,
    ) -> Result<Option<Drawable>> {
        self.budget.add_mesh(json)?;
        let drawn = self.drawn_primitives(json, label)?;
        if drawn.is_empty() {
            return Ok(None);
        }
        self.report_ignored_attributes(&drawn, label);
        let skin = skin.filter(|skin| self.check_skin(skin, &drawn, label));
        let joints = skin.map_or(&[][..], |skin| &skin.joints);
        let bones: Vec<NodeId> = joints.iter().map(|&joint| self.node_id(joint).unwrap_or(NodeId::ROOT)).collect();
        let blend_shapes = blend_shape_names(json);
        let names = bones.iter().map(|&bone| &self.scene[bone].name);
        names.chain(&blend_shapes).try_for_each(|name| self.budget.add_name(name))?;
        let (bind_poses, data) = match self.geometry(&drawn, skin, blend_shapes.len(), label) {
            Ok(geometry) => {
                self.budget.add_data(geometry.data_bytes());
                (geometry.bind_poses().unwrap_or_default(), Asset::new(geometry))
            }
            Err(cause) => (Vec::new(), Asset::unavailable(geometry::unreadable(label, &cause))),
        };
        let submeshes = drawn.iter().map(|(primitive, mode)| self.describe(primitive, *mode)).collect();
        let mut mesh = Mesh::new(json.name.clone().unwrap_or_default(), submeshes, data);
        let bounds = drawn.iter().map(|(primitive, _)| self.bounds(primitive));
        mesh.bounds = bounds.reduce(|a, b| Some(a?.union(b?))).flatten();
        mesh.blend_shapes = blend_shapes;
        mesh.bind_poses = bind_poses;
        mesh.bones = unique(bones.iter().map(|&bone| non_empty(&self.scene[bone].name).unwrap_or("Bone").into()));
        let materials = drawn.iter().map(|(primitive, _)| self.material_of(primitive)).collect::<Result<_>>()?;
        Ok(Some(Drawable { renderer: MeshRenderer::new(Arc::new(mesh), materials), bones }))
    }

    fn drawn_primitives<'j>(&mut self, json: &'j json::Mesh, label: &str) -> Result<Vec<(&'j json::Primitive, Mode)>> {
        let (mut drawn, mut has_lines, mut has_empty) = (Vec::new(), false, false);
        for primitive in &json.primitives {
            match Mode::of(primitive)? {
                None => has_lines = true,
                Some(_) if !primitive.attributes.contains_key("POSITION") => has_empty = true,
                Some(mode) => drawn.push((primitive, mode)),
            }
        }
        if has_lines {
            self.warn("lines-skipped", label, "its lines are left out, as Resonite draws only triangles and points");
        }
        if has_empty {
            self.warn("primitive-skipped", label, "a primitive without positions is left out");
        }
        Ok(drawn)
    }

    fn report_ignored_attributes(&mut self, drawn: &[(&json::Primitive, Mode)], label: &str) {
        let mut ignored = BTreeSet::new();
        for (primitive, _) in drawn {
            let uv_sets = uv_sets(primitive);
            let is_ignored = |name: &&String| match Semantic::parse(name) {
                Some(Semantic::Uv(set)) => usize::from(set) >= uv_sets,
                semantic => semantic.is_none(),
            };
            ignored.extend(primitive.attributes.keys().filter(is_ignored).cloned());
            let morphed = primitive.targets.iter().flat_map(|target| target.keys());
            let rigid = morphed.filter(|name| !Semantic::parse(name).is_some_and(Semantic::can_morph));
            ignored.extend(rigid.map(|name| format!("morphs of {name}")));
        }
        if !ignored.is_empty() {
            let message = format!("vertex data is left out: {}", Vec::from_iter(ignored).join(", "));
            self.warn("attribute-ignored", label, message);
        }
    }

    /// Whether the skin can move this mesh at all.
    fn check_skin(&mut self, skin: &json::Skin, drawn: &[(&json::Primitive, Mode)], label: &str) -> bool {
        let count = |name| drawn.iter().filter(|(primitive, _)| primitive.attributes.contains_key(name)).count();
        let weighted = count("JOINTS_0").min(count("WEIGHTS_0"));
        if weighted == 0 || skin.joints.is_empty() {
            self.warn("skin-ignored", label, "its skin is ignored, as there are no joints or no weights");
            return false;
        }
        if weighted < drawn.len() {
            self.warn("weights-missing", label, "a primitive has no skin weights, so it follows the first bone");
        }
        if count("JOINTS_1") > 0 {
            self.warn("influences-limited", label, "each vertex keeps only its four strongest bones");
        }
        true
    }

    fn geometry(
        &self,
        drawn: &[(&json::Primitive, Mode)],
        skin: Option<&json::Skin>,
        blend_shape_count: usize,
        label: &str,
    ) -> Result<Geometry> {
        let primitives = drawn.iter().map(|(json, mode)| Primitive::new(&self.buffers, json, *mode, skin.is_some()));
        let joints = skin.map_or(&[][..], |skin| &skin.joints);
        let matrices = skin.and_then(|skin| skin.inverse_bind_matrices);
        Ok(Geometry {
            label: label.into(),
            file: self.path.into(),
            mirror: self.mirror,
            primitives: primitives.collect::<Result<_>>()?,
            blend_shape_count,
            bone_count: joints.len(),
            absent_joints: (0..joints.len()).filter(|&bone| joints[bone].0 >= self.document.nodes.len()).collect(),
            inverse_bind_matrices: matrices.map(|index| Accessor::of_known_count(&self.buffers, index)).transpose()?,
        })
    }

    /// The UVs of one set that a material is drawn with.
    pub(super) fn uvs_under(document: &json::Document, buffers: &Buffers<'_>, material: Int, set: usize) -> Vec<Vec2> {
        let uvs = |json: &json::Primitive| {
            let primitive = Primitive::new(buffers, json, Mode::of(json).ok()??, false).ok()?;
            limits::check_mesh(primitive.most_vertices(), primitive.triangle_count(), 0).ok()?;
            let (_, vertices) = primitive.open().ok()?;
            let uv = |numbers: &[f32]| FLIP_V.transform_point2(Vec2::from_slice(numbers));
            vertices.read(&primitive.attributes, Semantic::Uv(set.try_into().ok()?), uv).ok()
        };
        let primitives = document.meshes.iter().flat_map(|mesh| &mesh.primitives);
        let users = primitives.filter(|primitive| primitive.material == Some(material));
        users.filter_map(uvs).flatten().take(limits::VERTICES.most() as usize).collect()
    }

    fn describe(&self, primitive: &json::Primitive, mode: Mode) -> Submesh {
        let count = |index: Option<&Int>| Some(self.document.accessors.get(index?.0)?.count.0);
        let vertices = count(primitive.attributes.get("POSITION")).unwrap_or(0);
        let indices = count(primitive.indices.as_ref()).unwrap_or(vertices);
        let mut submesh = Submesh::default();
        submesh.topology = mode.topology();
        submesh.has_colors = primitive.attributes.contains_key("COLOR_0");
        submesh.uv_sets = uv_sets(primitive);
        submesh.vertex_count = vertices.min(indices);
        submesh.index_count = mode.index_count(indices);
        submesh
    }

    fn bounds(&self, primitive: &json::Primitive) -> Option<Bounds> {
        let accessor = self.document.accessors.get(primitive.attributes.get("POSITION")?.0)?;
        let format = Format::of(accessor).ok()?;
        let corner = |stored: &Option<Vec<Option<f64>>>| {
            let &[x, y, z] = stored.as_deref()? else { return None };
            let corner = Vec3::new(x? as f32, y? as f32, z? as f32).map(|value| format.dequantize(value));
            corner.is_finite().then(|| self.mirror.vector(corner))
        };
        Bounds::around([corner(&accessor.min)?, corner(&accessor.max)?])
    }
}

/// How many sets there are before the first gap.
fn uv_sets(primitive: &json::Primitive) -> usize {
    let has = |set| primitive.attributes.keys().any(|name| Semantic::parse(name) == Some(Semantic::Uv(set)));
    (0..=u8::MAX).take_while(|&set| has(set)).count()
}

fn blend_shape_names(mesh: &json::Mesh) -> Vec<String> {
    let count = mesh.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0);
    // Unity's exporters put the names on the primitives.
    let mut extras = std::iter::once(&mesh.extras).chain(mesh.primitives.iter().map(|primitive| &primitive.extras));
    let names = extras.find_map(|extras| extras["targetNames"].as_array());
    let given = |index: usize| non_empty(names?.get(index)?.as_str()?);
    unique((0..count).map(|index| given(index).map_or_else(|| format!("Morph {index}"), str::to_owned)))
}

fn non_empty(name: &str) -> Option<&str> {
    Some(name).filter(|name| !name.trim().is_empty())
}
