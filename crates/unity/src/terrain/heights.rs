//! A terrain's grid of heights. A point's two numbers run along X and Z.

use glam::{USizeVec2, Vec2, Vec3, Vec3Swizzles};

use crate::format::Value;
use crate::limits::TERRAIN_SIDE;

/// The stored number that stands for the terrain's full height.
const FULL_HEIGHT: f32 = 32766.0;

pub(crate) struct Heights {
    /// Along each side. A power of two.
    pub cells: usize,
    cell_metres: Vec2,
    metres: Vec<f32>,
    /// A byte for each cell, which is 0 for a hole. It may be empty.
    ground: Vec<u8>,
}

impl Heights {
    pub fn read(map: &Value) -> Result<Self, String> {
        let points = map["m_Resolution"].or(&map["m_Width"]).size();
        TERRAIN_SIDE.check("it", points)?;
        let scale = map["m_Scale"].vec3_or(Vec3::ONE);
        let stored: Vec<i64> = match &map["m_Heights"] {
            Value::List(_) => map["m_Heights"].ints(),
            block => block.bytes().as_chunks().0.iter().map(|bytes| i16::from_le_bytes(*bytes).into()).collect(),
        };
        let cells = points.saturating_sub(1);
        if !cells.is_power_of_two() || points * points != stored.len() {
            return Err(format!("its {} heights do not fill a grid of {points} by {points}", stored.len()));
        }
        if scale.min_element() < 0.0 || scale.xz().min_element() == 0.0 || !(scale * points as f32 * 2.0).is_finite() {
            return Err(format!("its cells of {scale} have no usable size"));
        }
        let metres = stored.into_iter().map(|height| f32::from(height as i16) / FULL_HEIGHT * scale.y).collect();
        Ok(Self { cells, cell_metres: scale.xz(), metres, ground: map["m_Holes"].bytes().into_owned() })
    }

    /// In metres.
    pub fn size(&self) -> Vec2 {
        self.cell_metres * self.cells as f32
    }

    pub fn index(&self, point: USizeVec2) -> usize {
        point.y * (self.cells + 1) + point.x
    }

    pub fn at(&self, point: USizeVec2) -> f32 {
        self.metres[self.index(point)]
    }

    pub fn is_hole(&self, cell: USizeVec2) -> bool {
        self.ground.get(cell.y * self.cells + cell.x) == Some(&0)
    }

    pub fn position(&self, point: USizeVec2) -> Vec3 {
        (point.as_vec2() * self.cell_metres).extend(self.at(point)).xzy()
    }

    pub fn normal(&self, point: USizeVec2) -> Vec3 {
        let along = |axis: USizeVec2| {
            self.position((point + axis).min(USizeVec2::splat(self.cells))) - self.position(point.saturating_sub(axis))
        };
        along(USizeVec2::Y).cross(along(USizeVec2::X)).normalize_or(Vec3::Y)
    }

    /// The spot on the ground at these shares of the terrain's width and length.
    pub fn surface(&self, shares: Vec2) -> Vec3 {
        let spot = shares.clamp(Vec2::ZERO, Vec2::ONE) * self.cells as f32;
        let cell = spot.as_usizevec2().min(USizeVec2::splat(self.cells - 1));
        let inside = spot - cell.as_vec2();
        let row = |start: USizeVec2| self.position(start).lerp(self.position(start + USizeVec2::X), inside.x);
        row(cell).lerp(row(cell + USizeVec2::Y), inside.y)
    }
}
