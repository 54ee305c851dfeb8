//! A SpriteRenderer, as a flat mesh whose vertices have its colour.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use resobridge_scene::{Material, Mesh, MeshData, MeshPart, Property};

use super::Component;
use crate::assets::sprite::Sprite;

const TILED: i64 = 2;

impl Component<'_> {
    pub(super) fn sprite_renderer(&mut self) {
        let fields = self.fields;
        let Some(sprite) = fields["m_Sprite"].reference() else { return };
        let sprite = self.assets.sprite(sprite, &|| self.tree.scene.path(self.node));
        let (mode, natural_size) = (fields["m_DrawMode"].int_or(0), sprite.picture.natural_size);
        if mode == TILED {
            self.approximated("a tiled sprite is stretched");
        }
        let mut part = sliced(&sprite, if mode == 0 { natural_size } else { fields["m_Size"].vec2_or(natural_size) });
        let [x, y] = ["m_FlipX", "m_FlipY"].map(|name| if fields[name].flag_or(false) { -1.0 } else { 1.0 });
        part.positions.iter_mut().for_each(|position| *position *= Vec3::new(x, y, 1.0));
        if x != y {
            part.indices.reverse();
        }
        part.colors = vec![fields["m_Color"].color().to_linear(); part.positions.len()];

        let plain = self.material(fields["m_Materials"].items().first().unwrap_or(&Default::default()));
        let Some(texture) = sprite.picture.texture else { return };
        let mesh = Mesh::from_data(&texture.image.name, MeshData::new(vec![part]));
        let key = (Arc::as_ptr(&plain), Arc::as_ptr(&texture.image));
        let with_image = || Arc::new(Material::clone(&plain).with("_MainTex", Property::Texture(texture)));
        let material = Arc::clone(self.assets.sprite_materials.entry(key).or_insert_with(with_image));
        let renderer = self.drawing(Arc::new(mesh), vec![material]);
        self.add(renderer);
    }
}

/// Four rows of four vertices, facing -Z. The borders keep their size as far as they fit.
fn sliced(sprite: &Sprite, size: Vec2) -> MeshPart {
    let picture = &sprite.picture;
    let cuts = |axis: usize| {
        let (before, after) = (picture.borders[axis], picture.borders[axis + 2]);
        let whole = picture.natural_size[axis].min(size[axis] / (before + after).max(f32::EPSILON));
        [(0.0, 0.0), (before * whole, before), (size[axis] - after * whole, 1.0 - after), (size[axis], 1.0)]
    };
    let corners = || cuts(1).into_iter().flat_map(|(y, v)| cuts(0).map(|(x, u)| (Vec2::new(x, y), Vec2::new(u, v))));
    let positions = corners().map(|(place, _)| (place - sprite.pivot * size).extend(0.0)).collect();
    let cells = [0, 1, 2, 4, 5, 6, 8, 9, 10].into_iter();
    let mut part =
        MeshPart::triangles(positions, cells.flat_map(|first| [0, 4, 5, 0, 5, 1].map(|own| first + own)).collect());
    part.normals = vec![Vec3::NEG_Z; part.positions.len()];
    part.uvs = vec![corners().map(|(_, share)| picture.region.min + share * picture.region.size).collect()];
    part
}
