//! Normals for a surface that has none: smooth where it curves, and sharp at its edges.

use glam::Vec3;

/// The cosine of 30 degrees. Faces that are turned further from each other have an edge between them.
const SMOOTH: f32 = 0.866;
/// Comparing the faces around a point takes the square of their number. So many are a flat fan anyway.
const MOST_AROUND_A_POINT: usize = 64;

pub struct Shading {
    /// Of each triangle, its normal and twice its area. `None` if a corner is missing or nowhere.
    faces: Vec<Option<(Vec3, f32)>>,
    /// The triangles around each point, one point after another, and where each point's start.
    around: Vec<u32>,
    starts: Vec<usize>,
}

impl Shading {
    /// The positions are mirrored, and the triangles not yet wound for that.
    pub fn new(triangles: &[[u32; 3]], positions: &[Vec3]) -> Self {
        let face = |corners: &[u32; 3]| {
            let [a, b, c] =
                corners.map(|corner| positions.get(corner as usize).filter(|position| position.is_finite()));
            Some((c? - a?).cross(b? - a?).normalize_and_length())
        };
        let faces: Vec<_> = triangles.iter().map(face).collect();
        let placed = || (0..).zip(triangles).filter(|&(index, _)| faces[index as usize].is_some());
        let corners = || placed().flat_map(|(index, corners)| corners.map(|point| (point as usize, index)));
        let mut starts = vec![0; positions.len() + 1];
        corners().for_each(|(point, _)| starts[point] += 1);
        (1..starts.len()).for_each(|point| starts[point] += starts[point - 1]);
        // Each point's list is filled from its end.
        let mut around = vec![0; starts[positions.len()]];
        for (point, index) in corners() {
            starts[point] -= 1;
            around[starts[point]] = index;
        }
        Self { faces, around, starts }
    }

    pub fn is_placed(&self, triangle: usize) -> bool {
        self.faces[triangle].is_some()
    }

    /// At one of a triangle's corners.
    pub fn normal(&self, triangle: usize, point: usize) -> Vec3 {
        let (own, _) = self.faces[triangle].unwrap_or_default();
        let around = &self.around[self.starts[point]..self.starts[point + 1]];
        if around.len() > MOST_AROUND_A_POINT {
            return own;
        }
        let others = around.iter().filter_map(|&other| self.faces[other as usize]);
        let alike = others.filter(|(normal, _)| normal.dot(own) > SMOOTH);
        alike.map(|(normal, area)| normal * area).sum::<Vec3>().normalize_or(own)
    }
}
