//! A sampler's numbers on their way to a curve.

use glam::Vec4;
use resobridge_scene::animation::{Curve, Interpolation};

use crate::gltf::Result;

/// Rows of equal width: one for each key, or for a spline three, of which the outer two are slopes.
#[derive(Clone)]
pub struct Keys {
    pub interpolation: Interpolation,
    pub times: Vec<f32>,
    numbers: Vec<f32>,
    width: usize,
}

impl Keys {
    pub fn new(interpolation: Interpolation, times: Vec<f32>, numbers: Vec<f32>) -> Result<Self> {
        let rows = times.len() * if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        if numbers.is_empty() || !numbers.len().is_multiple_of(rows) {
            return Err(format!("{} numbers do not fit its {} keys", numbers.len(), times.len()));
        }
        Ok(Self { interpolation, times, width: numbers.len() / rows, numbers })
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// The time of the last key.
    pub fn end(&self) -> f32 {
        self.times.last().copied().filter(|time| time.is_finite()).unwrap_or(0.0)
    }

    pub fn is_constant(&self) -> bool {
        let mut rows = self.numbers.chunks(self.width);
        rows.next().is_some_and(|first| rows.all(|row| row == first))
    }

    /// Fails unless each value has `width` numbers.
    pub fn of(self, width: usize) -> Result<Self> {
        self.check_width(width).map(|()| self)
    }

    /// Fails unless each value has `width` numbers.
    pub fn columns(&self, width: usize) -> Result<impl Iterator<Item = Self>> {
        self.check_width(width)?;
        Ok((0..width).map(move |column| {
            let numbers = self.numbers[column..].iter().step_by(width).copied().collect();
            Self { interpolation: self.interpolation, times: self.times.clone(), numbers, width: 1 }
        }))
    }

    /// Applies a linear function, which suits values and slopes alike.
    pub fn mapped(self, linear: impl Fn(Vec4) -> Vec4) -> Self {
        let rows = self.rows().map(linear).collect();
        self.with_rows(rows)
    }

    /// Adds to the values, and leaves the slopes.
    pub fn shifted(self, by: Vec4) -> Self {
        let is_value = |row: usize| self.interpolation != Interpolation::CubicSpline || row % 3 == 1;
        let rows = self.rows().enumerate().map(|(index, row)| if is_value(index) { row + by } else { row }).collect();
        self.with_rows(rows)
    }

    /// RGB with an alpha of 1.
    pub fn opaque(self) -> Self {
        self.shifted(Vec4::W)
    }

    pub fn rows(&self) -> impl Iterator<Item = Vec4> {
        let padded = |row: &[f32]| Vec4::from_array(std::array::from_fn(|i| row.get(i).copied().unwrap_or(0.0)));
        self.numbers.chunks(self.width).map(padded)
    }

    pub fn with_rows(self, rows: Vec<Vec4>) -> Self {
        Self { numbers: bytemuck::cast_slice(&rows).to_vec(), width: 4, ..self }
    }

    pub fn into_curve(self) -> Result<Curve> {
        let values = self.rows().collect();
        Curve::new(self.interpolation, self.times, values).map_err(|error| error.to_string())
    }

    fn check_width(&self, width: usize) -> Result<()> {
        if self.width != width {
            return Err(format!("its values have {} numbers where {width} are needed", self.width));
        }
        Ok(())
    }
}
