//! A small software renderer: one light, no perspective, and a view that fits what is drawn.

use glam::{Mat3, Vec2, Vec3, Vec3Swizzles, Vec4};
use image::{Rgba, RgbaImage};
use resobridge_scene::{Bounds, Color};

/// From above the front, which for models is +Z.
const TOWARDS_CAMERA: Vec3 = Vec3::new(-0.6, 0.5, 1.0);
/// In the view's axes: x right, y down, z away.
const TOWARDS_LIGHT: Vec3 = Vec3::new(-0.36, -0.48, -0.8);
const AMBIENT: f32 = 0.3;
const FILLED: f32 = 0.92;
/// Fainter pixels are holes, and others are solid.
const LEAST_ALPHA: f32 = 0.3;

#[derive(Clone, Copy)]
pub struct Vertex {
    pub position: Vec3,
    pub uv: Vec2,
    /// Linear.
    pub color: Vec4,
}

pub struct Canvas {
    pub image: RgbaImage,
    depths: Vec<f32>,
    /// From the view's axes in metres to pixels.
    scale: f32,
    centre: Vec3,
}

/// A point in the view's axes.
pub fn viewed(point: Vec3) -> Vec3 {
    let away = -TOWARDS_CAMERA.normalize();
    let right = Vec3::Y.cross(away).normalize();
    Mat3::from_cols(right, right.cross(away), away).transpose() * point
}

impl Canvas {
    /// Positions and `bounds` are in the view's axes.
    pub fn new(side: u32, bounds: Bounds) -> Self {
        let scale = FILLED * side as f32 / bounds.size().xy().max_element().max(1e-9);
        let depths = vec![f32::INFINITY; (side * side) as usize];
        Self { image: RgbaImage::new(side, side), depths, scale, centre: bounds.centre() }
    }

    fn in_pixels(&self, position: Vec3) -> Vec3 {
        (position - self.centre) * self.scale + self.image.width() as f32 / 2.0
    }

    /// Both of its sides are drawn.
    pub fn triangle(&mut self, corners: [Vertex; 3], texture: Option<&RgbaImage>) {
        let [a, b, c] = corners.map(|corner| self.in_pixels(corner.position));
        let normal = (b - a).cross(c - a);
        if !normal.z.is_normal() {
            return;
        }
        let light = AMBIENT + (1.0 - AMBIENT) * (normal.normalize() * -normal.z.signum()).dot(TOWARDS_LIGHT).max(0.0);
        let low = a.min(b).min(c).xy().as_uvec2();
        let high = a.max(b).max(c).xy().as_uvec2().min(glam::UVec2::splat(self.image.width() - 1));
        for (x, y) in (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| (x, y))) {
            let pixel = Vec2::new(x as f32, y as f32) + 0.5;
            let edge = |from: Vec3, to: Vec3| (to - from).xy().perp_dot(pixel - from.xy()) / normal.z;
            let weights = Vec3::new(edge(b, c), edge(c, a), edge(a, b));
            if weights.min_element() >= -1e-4 {
                let weighted = || corners.iter().zip(weights.to_array());
                let color: Vec4 = weighted().map(|(corner, weight)| corner.color * weight).sum();
                let uv: Vec2 = weighted().map(|(corner, weight)| corner.uv * weight).sum();
                let color = color * texture.map_or(Vec4::ONE, |texture| sample(texture, uv));
                self.plot(x, y, weights.dot(Vec3::new(a.z, b.z, c.z)), color * Vec3::splat(light).extend(1.0));
            }
        }
    }

    pub fn point(&mut self, vertex: Vertex) {
        let place = self.in_pixels(vertex.position);
        for (right, down) in [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (1.0, 1.0)] {
            self.plot((place.x + right) as u32, (place.y + down) as u32, place.z, vertex.color);
        }
    }

    fn plot(&mut self, x: u32, y: u32, depth: f32, color: Vec4) {
        let side = self.image.width();
        if x < side && y < side && color.w >= LEAST_ALPHA && depth < self.depths[(y * side + x) as usize] {
            self.depths[(y * side + x) as usize] = depth;
            let [r, g, b] =
                color.truncate().to_array().map(|value| (Color::srgb_from_linear(value) * 255.0).round() as u8);
            self.image.put_pixel(x, y, Rgba([r, g, b, u8::MAX]));
        }
    }
}

fn sample(texture: &RgbaImage, uv: Vec2) -> Vec4 {
    let along = |part: f32, size: u32| ((part.rem_euclid(1.0) * size as f32) as u32).min(size - 1);
    let pixel = texture.get_pixel(along(uv.x, texture.width()), along(1.0 - uv.y, texture.height()));
    Color::Srgb(Vec4::from_array(pixel.0.map(f32::from)) / 255.0).to_linear()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seen_from_the_front_up_is_up_and_a_models_right_is_on_the_left() {
        assert!(viewed(Vec3::Y).y < 0.0 && viewed(Vec3::X).x < 0.0 && viewed(Vec3::Z).z < 0.0);
    }
}
