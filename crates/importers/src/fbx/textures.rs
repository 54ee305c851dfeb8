//! Textures, from the file itself or from beside it.

use std::sync::Arc;

use bytes::Bytes;
use glam::{Affine2, DVec2, Vec2};
use resobridge_scene::{Image, Texture, Wrap};

use super::{Model, dialects};
use crate::{images, search};

impl Model<'_> {
    pub(super) fn texture(&mut self, map: &ufbx::MaterialMap, material: &ufbx::Material) -> Option<Texture> {
        let connected = map.texture.as_deref().filter(|_| map.texture_enabled)?;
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
        Some(texture)
    }

    /// `texture` as a normal map, if it holds heights.
    pub(super) fn as_normal_map(&mut self, mut texture: Texture) -> Texture {
        if self.source.may_have_heights {
            let derive = || {
                images::bump::normals_from_heights(&texture.image).map_or_else(|| Arc::clone(&texture.image), Arc::new)
            };
            texture.image = Arc::clone(self.normal_maps.entry(Arc::as_ptr(&texture.image)).or_insert_with(derive));
        }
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
        let (source, files) = (self.source, self.files);
        let load = || {
            let relative = texture.relative_filename.replace(dialects::SPACE_MARK, " ");
            let absolute = texture.absolute_filename.replace(dialects::SPACE_MARK, " ");
            let paths = [&*relative, &*absolute];
            let file = source.scene.texture_files.get(texture.file_index as usize);
            let content = file.map_or(&texture.content, |file| &file.content);
            if !content.is_empty() || source.folders.is_empty() {
                let name =
                    paths.iter().filter_map(|path| path.rsplit(['/', '\\']).next()).find(|name| !name.is_empty());
                return images::from_bytes(name.unwrap_or_default(), Bytes::copy_from_slice(content));
            }
            let unpacked = format!("{}.fbm", source.path.file_stem().unwrap_or_default().to_string_lossy());
            let subfolders = [&[unpacked.as_str()][..], &search::TEXTURE_FOLDERS].concat();
            let (Ok(path) | Err(path)) = search::find(&paths, &source.folders, &subfolders, files);
            images::from_file(&path, files)
        };
        Arc::clone(self.images.entry(texture.file_index).or_insert_with(|| Arc::new(load())))
    }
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
