//! Averages a few rays for each texel into many for each region. It works in space, so charts have no seams.

use glam::{IVec3, Vec3, Vec4};
use rustc_hash::FxHashMap;

/// Each corner of each cell has a sum for each of the six ways that a surface can face, with its weight in w.
pub(crate) struct Grid {
    cell_metres: f32,
    sums: FxHashMap<(IVec3, u8), Vec4>,
}

impl Grid {
    pub fn new(cell_metres: f32) -> Self {
        Self { cell_metres, sums: FxHashMap::default() }
    }

    pub fn add(&mut self, point: Vec3, normal: Vec3, light: Vec3, weight: f32) {
        for (key, share) in around(point / self.cell_metres, normal) {
            *self.sums.entry(key).or_default() += light.extend(1.0) * share * weight;
        }
    }

    pub fn mean(&self, point: Vec3, normal: Vec3) -> Vec3 {
        let near = around(point / self.cell_metres, normal);
        let sum: Vec4 = near.filter_map(|(key, share)| Some(self.sums.get(&key)? * share)).sum();
        if sum.w > 0.0 { sum.truncate() / sum.w } else { Vec3::ZERO }
    }
}

fn around(place: Vec3, normal: Vec3) -> impl Iterator<Item = ((IVec3, u8), f32)> {
    let (first, within) = (place.floor().as_ivec3(), place - place.floor());
    (0..3).filter(move |axis| normal[*axis].abs() > 0.1).flat_map(move |axis| {
        let facing = 2 * axis as u8 + u8::from(normal[axis] < 0.0);
        (0..8).map(move |corner| {
            let step = IVec3::new(corner & 1, corner >> 1 & 1, corner >> 2);
            let share = (1.0 - (step.as_vec3() - within).abs()).element_product() * normal[axis].powi(2);
            ((first.saturating_add(step), facing), share)
        })
    })
}
