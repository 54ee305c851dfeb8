//! Small pictures of models, meshes, materials and textures.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use glam::{Affine3A, Mat4, Vec3, Vec4};
use image::{RgbaImage, imageops};
use resobridge_bridge::ListedAsset;
use resobridge_material_converters::Look;
use resobridge_scene::components::{MeshRenderer, SkinnedMeshRenderer};
use resobridge_scene::{
    Asset, Bounds, Diagnostic, Image, Material, Mesh, MeshData, MeshPart, NodeId, Primitive, Scene, Topology,
};

use super::models::Model;
use super::raster::{Canvas, Vertex, viewed};

const SIDE: u32 = 128;

/// One mesh in a picture.
#[derive(Clone)]
struct Placed<'a> {
    mesh: &'a Arc<Mesh>,
    materials: &'a [Arc<Material>],
    pose: Affine3A,
    bones: Vec<Affine3A>,
}

/// Its caches go by address, so what it is shown must outlive it.
pub struct Thumbnails<'a> {
    /// How each mesh is first drawn.
    first_uses: BTreeMap<*const Mesh, Placed<'a>>,
    images: BTreeMap<*const Image, Option<RgbaImage>>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Thumbnails<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        let uses = placed(scene, |_, _| true).into_iter().rev();
        let first_uses = uses.map(|placed| (Arc::as_ptr(placed.mesh), placed)).collect();
        Self { first_uses, images: BTreeMap::new(), diagnostics: Vec::new() }
    }

    pub fn of_model(&mut self, model: &Model) -> Option<RgbaImage> {
        let scene = &model.scene;
        self.render(&placed(scene, |node, renderer| {
            renderer.enabled && scene.ancestors(node).all(|above| scene[above].active)
        }))
    }

    pub fn of_asset(&mut self, asset: &ListedAsset) -> Option<RgbaImage> {
        if let Some(material) = &asset.material {
            let ball = Primitive::Sphere { radius: 1.0 }.mesh();
            let materials = std::slice::from_ref(material);
            return self.render(&[Placed {
                mesh: &ball.into(),
                materials,
                pose: Affine3A::IDENTITY,
                bones: Vec::new(),
            }]);
        }
        let Some(mesh) = &asset.mesh else { return self.image(asset.image.as_ref()?).cloned() };
        let unused = Placed { mesh, materials: &[], pose: Affine3A::IDENTITY, bones: Vec::new() };
        self.render(&[self.first_uses.get(&Arc::as_ptr(mesh)).cloned().unwrap_or(unused)])
    }

    fn load<T: 'static>(&mut self, name: &str, asset: &Asset<T>) -> Option<T> {
        // One that has no ID is reported already.
        asset.content_id().ok()?;
        let cause = match catch_unwind(AssertUnwindSafe(|| asset.load())) {
            Ok(Ok(data)) => return Some(data),
            Ok(Err(error)) => error.to_string(),
            Err(_) => "the decoder panicked".to_owned(),
        };
        let warning = Diagnostic::warning("thumbnail-failed", cause).about(name);
        self.diagnostics.extend((!self.diagnostics.contains(&warning)).then_some(warning));
        None
    }

    fn image(&mut self, image: &Arc<Image>) -> Option<&RgbaImage> {
        let address = Arc::as_ptr(image);
        if !self.images.contains_key(&address) {
            let small = self.load(&image.name, &image.data).and_then(|pixels| {
                let size = pixels.size();
                let whole = RgbaImage::from_raw(size.x, size.y, pixels.into_rgba())?;
                let small = (size.as_u64vec2() * u64::from(SIDE) / u64::from(size.max_element())).as_uvec2();
                let is_large = size.max_element() > SIDE;
                Some(if is_large { imageops::thumbnail(&whole, small.x.max(1), small.y.max(1)) } else { whole })
            });
            self.images.insert(address, small);
        }
        self.images.get(&address)?.as_ref()
    }

    fn render(&mut self, all: &[Placed<'_>]) -> Option<RgbaImage> {
        let mut meshes = BTreeMap::new();
        for Placed { mesh, .. } in all {
            meshes.entry(Arc::as_ptr(mesh)).or_insert_with(|| self.load(&mesh.name, &mesh.data));
        }
        let parts = || {
            let loaded =
                all.iter().filter_map(|placed| Some((placed, meshes.get(&Arc::as_ptr(placed.mesh))?.as_ref()?)));
            loaded.flat_map(|(placed, data)| {
                let parts = data.parts.iter().enumerate();
                parts.map(move |(index, part)| (part, placed.materials.get(index), placed.positions(data, part)))
            })
        };
        let bounds = Bounds::around(parts().flat_map(|(_, _, positions)| positions).filter(|point| point.is_finite()))?;
        let mut canvas = Canvas::new(SIDE * 2, bounds);
        parts().for_each(|(part, material, positions)| self.draw(&mut canvas, part, material, &positions));
        Some(imageops::thumbnail(&canvas.image, SIDE, SIDE))
    }

    fn draw(&mut self, canvas: &mut Canvas, part: &MeshPart, material: Option<&Arc<Material>>, positions: &[Vec3]) {
        let look = material.map(|material| Look::of(material)).unwrap_or_default();
        let (color, texture) = (look.base_color.to_linear(), look.base_map.as_ref());
        let uv = |index: usize| Some(texture?.transform.transform_point2(*part.uvs.get(texture?.uv_set)?.get(index)?));
        let vertex = |index: &u32| {
            let index = *index as usize;
            let color = color.with_w(1.0) * part.colors.get(index).map_or(Vec4::ONE, |own| own.with_w(1.0));
            Some(Vertex { position: *positions.get(index)?, uv: uv(index).unwrap_or_default(), color })
        };
        if part.topology == Topology::Points {
            return part.indices.iter().filter_map(vertex).for_each(|point| canvas.point(point));
        }
        let image = texture.and_then(|texture| self.image(&texture.image));
        for [a, b, c] in part.indices.as_chunks().0 {
            if let (Some(a), Some(b), Some(c)) = (vertex(a), vertex(b), vertex(c)) {
                canvas.triangle([a, b, c], image);
            }
        }
    }
}

impl Placed<'_> {
    /// In the view's axes.
    fn positions(&self, data: &MeshData, part: &MeshPart) -> Vec<Vec3> {
        let skin: Vec<Mat4> =
            self.bones.iter().zip(&data.bind_poses).map(|(bone, bind)| Mat4::from(*bone) * *bind).collect();
        let posed = |(index, position): (usize, &Vec3)| {
            let skinned = part.influences.get(index).and_then(|influence| {
                let moved =
                    |(bone, weight): &(u32, f32)| Some(skin.get(*bone as usize)?.transform_point3(*position) * *weight);
                influence.iter().map(moved).sum::<Option<Vec3>>()
            });
            viewed(skinned.unwrap_or_else(|| self.pose.transform_point3(*position)))
        };
        part.positions.iter().enumerate().map(posed).collect()
    }
}

fn placed(scene: &Scene, is_wanted: impl Fn(NodeId, &MeshRenderer) -> bool) -> Vec<Placed<'_>> {
    let mut all = Vec::new();
    for (id, node) in scene.nodes() {
        let rigid = node.components_of::<MeshRenderer>().map(|renderer| (renderer, &[][..]));
        let skinned =
            node.components_of::<SkinnedMeshRenderer>().map(|skinned| (&skinned.renderer, &skinned.bones[..]));
        all.extend(rigid.chain(skinned).filter(|(renderer, _)| is_wanted(id, renderer)).map(|(renderer, bones)| {
            Placed {
                mesh: &renderer.mesh,
                materials: &renderer.materials,
                pose: scene.root_from_node(id),
                bones: bones.iter().map(|bone| scene.root_from_node(*bone)).collect(),
            }
        }));
    }
    all
}
