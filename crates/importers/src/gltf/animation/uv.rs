//! Animated texture transforms. With v flipped, the offset is `(x, 1 - scale.y - y)`, so it follows both channels.

use std::sync::Arc;

use glam::{Vec2, Vec4};
use resobridge_scene::Material;
use resobridge_scene::animation::{Curve, Interpolation, MaterialProperty, Target, Track};

use super::keys::Keys;
use crate::gltf::Result;

/// Between neighbouring keys, when the two channels differ in their times or interpolation.
pub const SAMPLES_BETWEEN_KEYS: u8 = 16;
const FLIP_Y: Vec4 = Vec4::new(1.0, -1.0, 0.0, 0.0);

pub enum Part {
    Offset,
    Scale,
}

/// One texture's channels in one clip.
pub struct UvKeys {
    material: Arc<Material>,
    texture: String,
    offset: Option<Keys>,
    scale: Option<Keys>,
}

pub fn add(all: &mut Vec<UvKeys>, material: Arc<Material>, texture: String, part: Part, keys: Keys) {
    let known = all.iter().position(|uv| Arc::ptr_eq(&uv.material, &material) && uv.texture == texture);
    let index = known.unwrap_or_else(|| {
        all.push(UvKeys { material, texture, offset: None, scale: None });
        all.len() - 1
    });
    match part {
        Part::Offset => all[index].offset = Some(keys),
        Part::Scale => all[index].scale = Some(keys),
    }
}

impl UvKeys {
    pub fn into_tracks(self) -> Result<Vec<Track>> {
        let rest = self.material.texture(&self.texture).map(|texture| texture.transform).unwrap_or_default();
        let rest_scale_y = rest.matrix2.y_axis.y;
        let shift = |by: Vec2| by.extend(0.0).extend(0.0);
        let offset = match (self.offset, self.scale.clone()) {
            (Some(offset), None) => {
                offset.mapped(|key| key * FLIP_Y).shifted(Vec4::Y * (1.0 - rest_scale_y)).into_curve()
            }
            (None, Some(scale)) => scale
                .mapped(|key| key * Vec4::NEG_Y)
                .shifted(shift(rest.translation + Vec2::Y * rest_scale_y))
                .into_curve(),
            (Some(offset), Some(scale)) => combined(offset, scale),
            (None, None) => return Ok(Vec::new()),
        };
        let track = |property, curve| Track::new(Target::Material(Arc::clone(&self.material), property), curve);
        let mut tracks = vec![track(MaterialProperty::TextureOffset(self.texture.clone()), offset?)];
        if let Some(scale) = self.scale {
            tracks.push(track(MaterialProperty::TextureScale(self.texture), scale.into_curve()?));
        }
        Ok(tracks)
    }
}

fn combined(offset: Keys, scale: Keys) -> Result<Curve> {
    let combine = |offset: Vec4, scale: Vec4| offset * FLIP_Y - scale * Vec4::Y;
    if offset.interpolation == scale.interpolation && offset.times == scale.times {
        let rows = offset.rows().zip(scale.rows()).map(|(offset, scale)| combine(offset, scale)).collect();
        return offset.with_rows(rows).shifted(Vec4::Y).into_curve();
    }
    let (offset, scale) = (offset.into_curve()?, scale.into_curve()?);
    let mut knots = [offset.times(), scale.times()].concat();
    knots.sort_by(f32::total_cmp);
    knots.dedup();
    let between = |pair: &[f32]| {
        let (from, to) = (pair[0], pair[1]);
        let inner =
            (0..SAMPLES_BETWEEN_KEYS).map(move |i| from + (to - from) * f32::from(i) / f32::from(SAMPLES_BETWEEN_KEYS));
        // The last moment before a key keeps a step sharp.
        inner.chain([to.next_down()]).map(move |time| time.min(to.next_down()))
    };
    let times: Vec<f32> = knots.windows(2).flat_map(between).chain(knots.last().copied()).collect();
    let values = times.iter().map(|&time| combine(offset.value_at(time), scale.value_at(time)) + Vec4::Y).collect();
    Curve::new(Interpolation::Linear, times, values).map_err(|error| error.to_string())
}
