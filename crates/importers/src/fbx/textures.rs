//! Textures, from the file itself or from beside it.

use std::sync::Arc;

use bytes::Bytes;
use glam::{Affine2, DVec2, Vec2};
use resobridge_scene::{Image, Texture, Wrap};

use super::{Model, dialects, geometry, meshes};
use crate::images;

impl Model<'_> {
    pub(super) fn texture(&mut self, connected: &ufbx::Texture, material: &ufbx::Material) -> Option<Texture> {
        let Some(source) = connected.file_textures.iter().find(|texture| texture.has_file) else {
            let message = format!("the texture {:?} is left out: it is not an image", connected.element.name);
            self.warn("texture-skipped", "material", &material.element, message);
            return None;
        };
        if connected.file_textures.len() > 1 {
            let message = format!("of the layers of {:?}, only the first is used", connected.element.name);
            self.warn("texture-layers", "material", &material.element, message);
        }
        let mut texture = Texture::new(self.image(source));
        let is_clamped = mtl_option(source, "clamp").is_some_and(|option| option.value_str == "on");
        let wrap = |mode| if is_clamped || mode == ufbx::WrapMode::Clamp { Wrap::Clamp } else { Wrap::Repeat };
        texture.sampler.wrap_u = wrap(source.wrap_u);
        texture.sampler.wrap_v = wrap(source.wrap_v);
        texture.uv_set = self.uv_set(&source.uv_set, material);
        texture.transform = Some(uv_transform(source)).filter(Affine2::is_finite).unwrap_or_default();
        self.texture_files.join_tiles(&mut texture, |set| uvs_under(&self.source.scene, material, set));
        Some(texture)
    }

    /// `texture` as a normal map, if it holds heights.
    pub(super) fn as_normal_map(&mut self, mut texture: Texture) -> Texture {
        let derive =
            || images::bump::normals_from_heights(&texture.image).map_or_else(|| Arc::clone(&texture.image), Arc::new);
        texture.image = Arc::clone(self.normal_maps.entry(Arc::as_ptr(&texture.image)).or_insert_with(derive));
        texture
    }

    /// Textures name their UV set, so a mesh that the material is on says which it is.
    fn uv_set(&self, name: &str, material: &ufbx::Material) -> usize {
        let users = material.element.connections_src.iter().filter_map(|connection| ufbx::as_node(&connection.dst));
        let mut meshes = users.filter_map(|node| node.mesh.as_deref());
        let index = meshes.find_map(|mesh| mesh.uv_sets.iter().position(|set| !name.is_empty() && set.name == name));
        index.unwrap_or(0)
    }

    fn image(&mut self, texture: &ufbx::Texture) -> Arc<Image> {
        let source = self.source;
        let load = || {
            let relative = texture.relative_filename.replace(dialects::SPACE_MARK, " ");
            let absolute = texture.absolute_filename.replace(dialects::SPACE_MARK, " ");
            let paths = [relative.trim(), absolute.trim()];
            let file = source.scene.texture_files.get(texture.file_index as usize);
            let content = file.map_or(&texture.content, |file| &file.content);
            if !content.is_empty() || !self.is_standalone {
                let name =
                    paths.iter().filter_map(|path| path.rsplit(['/', '\\']).next()).find(|name| !name.is_empty());
                return Arc::new(images::from_bytes(name.unwrap_or_default(), Bytes::copy_from_slice(content)));
            }
            self.texture_files.find(&paths)
        };
        Arc::clone(self.images.entry(texture.file_index).or_insert_with(load))
    }
}

/// The UVs of one set that a material is drawn with.
fn uvs_under(scene: &ufbx::Scene, material: &ufbx::Material, set: usize) -> Vec<Vec2> {
    let mut uvs = Vec::new();
    for mesh in &scene.meshes {
        let Some(set) = meshes::uv_sets(mesh).nth(set) else { continue };
        let is_under = |part: &&ufbx::MeshPart| {
            let mut users = mesh.element.instances.iter().filter_map(|node| meshes::material_of(node, mesh, part));
            users.any(|own| own.element.element_id == material.element.element_id)
        };
        let faces = meshes::drawn_parts(mesh).filter(is_under).flat_map(|part| geometry::faces(mesh, part));
        let corners = faces.flat_map(|face| face.index_begin..face.index_begin + face.num_indices);
        uvs.extend(corners.map(|corner| geometry::uv(set, corner as usize)));
    }
    uvs
}

fn uv_transform(texture: &ufbx::Texture) -> Affine2 {
    let pair = |x, y| DVec2::new(x, y).as_vec2();
    if texture.has_uv_transform {
        // Exporters store the factor and the offset that are applied to the mesh's UVs, which is this matrix.
        let m = &texture.texture_to_uv;
        return Affine2::from_cols(pair(m.m00, m.m10), pair(m.m01, m.m11), pair(m.m03, m.m13));
    }
    let mtl_option = |name| mtl_option(texture, name).map(|option| pair(option.value_vec4.x, option.value_vec4.y));
    let scale = mtl_option("s").map_or(Vec2::ONE, |scale| scale.map(|factor| if factor == 0.0 { 1.0 } else { factor }));
    Affine2::from_scale_angle_translation(scale, 0.0, mtl_option("o").unwrap_or_default())
}

/// An option of an MTL's texture, such as `s` for `-s 2 2`.
pub(super) fn mtl_option<'a>(texture: &'a ufbx::Texture, name: &str) -> Option<&'a ufbx::Prop> {
    ufbx::find_prop(&texture.element.props, name)
}
