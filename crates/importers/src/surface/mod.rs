//! Formats that hold one bare surface or cloud of points, as scanners and 3D printing use them.

mod parts;
mod ply;
mod shading;
mod stl;

use std::path::Path;
use std::sync::Arc;

use glam::{DVec3, Vec2, Vec3, Vec4};
use resobridge_scene::components::MeshRenderer;
use resobridge_scene::limits::TRIANGLES;
use resobridge_scene::{Color, Diagnostic, Material, Mesh, MeshData, Node, NodeId, Property, Scene, Texture};

use crate::far_off;
use crate::repair::Repairs;

/// In the file's right-handed axes. A list other than `points` is either empty or complete.
#[derive(Default)]
pub struct Surface {
    pub points: Vec<DVec3>,
    pub normals: Vec<Vec3>,
    /// In sRGB, as are those of the triangles.
    pub colors: Vec<Vec4>,
    pub uvs: Vec<Vec2>,
    /// Without any, the points are drawn.
    pub triangles: Vec<[u32; 3]>,
    pub triangle_colors: Vec<Vec4>,
    pub triangle_uvs: Vec<[Vec2; 3]>,
    /// Into `textures`.
    pub triangle_textures: Vec<u32>,
    pub textures: Vec<Texture>,
    pub is_z_up: bool,
    pub is_in_millimetres: bool,
}

impl Surface {
    /// The corners of each triangle of a polygon, which need not be convex.
    fn split(&self, polygon: &[u32]) -> Result<Vec<[usize; 3]>, String> {
        TRIANGLES.check("it", self.triangles.len() + polygon.len().saturating_sub(2))?;
        let fan = || (2..polygon.len()).map(|last| [0, last - 1, last]).collect();
        // Cutting ears can take the square of the corners.
        if !(4..=1000).contains(&polygon.len()) {
            return Ok(fan());
        }
        let point = |&index: &u32| self.points.get(index as usize).copied().filter(|point| point.is_finite());
        let Some(points) = polygon.iter().map(point).collect::<Option<Vec<_>>>() else { return Ok(fan()) };
        let area = |[a, b, c]: [usize; 3]| (points[b] - points[a]).cross(points[c] - points[a]);
        let simple: Vec<[usize; 3]> = fan();
        let normal = simple.iter().map(|&corners| area(corners)).sum::<DVec3>().try_normalize();
        let Some(normal) = normal.filter(|&normal| simple.iter().any(|&corners| area(corners).dot(normal) < 0.0))
        else {
            return Ok(simple);
        };
        let ((right, up), mut corners) = (normal.any_orthonormal_pair(), Vec::<u32>::new());
        let flat = points.iter().map(|&point| [right, up].map(|axis| axis.dot(point - points[0])));
        earcut::Earcut::new().earcut(flat, &[], &mut corners);
        let facing = |[a, b, c]: [usize; 3]| if area([a, b, c]).dot(normal) < 0.0 { [a, c, b] } else { [a, b, c] };
        Ok(corners.as_chunks().0.iter().map(|own| facing(own.map(|corner| corner as usize))).collect())
    }

    fn direction(&self, stored: Vec3) -> Vec3 {
        if self.is_z_up { Vec3::new(-stored.x, stored.z, -stored.y) } else { stored.with_x(-stored.x) }
    }

    /// `origin` is the point in the file that vertices are measured from.
    pub fn renderer(&self, name: &str, origin: DVec3) -> Result<MeshRenderer, String> {
        let (repairs, scale) = (Repairs::default(), if self.is_in_millimetres { 0.001 } else { 1.0 });
        let positions =
            self.points.iter().map(|&point| self.direction(((point - origin) * scale).as_vec3()) + Vec3::ZERO);
        let (textures, parts): (Vec<usize>, _) = parts::of(self, positions.collect(), &repairs).into_iter().unzip();
        if textures.is_empty() {
            return Err("it has nothing to draw: its vertices are missing, or are not finite numbers".into());
        }
        let mut data = MeshData::new(parts);
        data.repairs = repairs.into_list();
        let materials = textures.into_iter().map(|index| Arc::new(self.material(self.textures.get(index))));
        Ok(MeshRenderer::new(Arc::new(Mesh::from_data(name, data)), materials.collect()))
    }

    /// Matt, and seen from both sides, since scans are open and printing does not care which way a face is wound.
    fn material(&self, texture: Option<&Texture>) -> Material {
        let shader = if self.triangles.is_empty() { "glTF/unlit" } else { "glTF/pbrMetallicRoughness" };
        let has_colors = texture.is_some() || !self.colors.is_empty() || !self.triangle_colors.is_empty();
        let color = Color::Linear(Vec3::splat(if has_colors { 1.0 } else { 0.8 }).extend(1.0));
        let mut material = Material::new(texture.map_or("", |texture| &texture.image.name), shader)
            .with("baseColorFactor", Property::Color(color))
            .with("metallicFactor", Property::Float(0.0))
            .with("roughnessFactor", Property::Float(0.8))
            .with("doubleSided", Property::Bool(true));
        material.properties.extend(texture.map(|map| ("baseColorTexture".into(), Property::Texture(map.clone()))));
        material
    }

    fn scene(&self, path: &Path, findings: Vec<Diagnostic>) -> Result<Scene, String> {
        let mut scene = Scene::new(path.file_name().unwrap_or_default().to_string_lossy());
        let origin = far_off::origin(self.points.iter().copied());
        let mut node = Node::new("Model");
        node.add(self.renderer("Model", origin.unwrap_or_default())?);
        scene.add(NodeId::ROOT, node);
        (scene.variants, scene.diagnostics) = (Some(Vec::new()), findings);
        scene.diagnostics.extend(origin.map(far_off::moved));
        Ok(scene)
    }
}
