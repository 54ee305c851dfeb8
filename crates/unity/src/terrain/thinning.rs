//! Covers the grid with right triangles, halving each along its long side only while it misses the ground.
//!
//! Whether a side is halved is decided at its middle, for both triangles that share it, so no cracks open, between
//! tiles either.

use glam::USizeVec2;

use super::heights::Heights;

/// How far the thinned ground may lie from any point of the grid.
pub(super) const TOLERANCE_METRES: f32 = 0.1;

pub(super) struct Thinning<'a> {
    heights: &'a Heights,
    /// For each point, a bound on how far the ground is off if the point is left out.
    errors: Vec<f32>,
}

/// The ends of the diagonal that halves the square around `centre`. Neighbouring squares alternate.
fn diagonal(centre: USizeVec2, half: usize) -> [USizeVec2; 2] {
    let (low, high) = (centre - half, centre + half);
    if (centre / (2 * half)).element_sum().is_multiple_of(2) {
        [low, high]
    } else {
        [low.with_y(high.y), high.with_y(low.y)]
    }
}

impl<'a> Thinning<'a> {
    pub fn new(heights: &'a Heights) -> Self {
        let cells = heights.cells;
        let mut thinning = Self { heights, errors: vec![0.0; (cells + 1) * (cells + 1)] };
        let all_cells = (0..cells).flat_map(|z| (0..cells).map(move |x| USizeVec2::new(x, z)));
        for cell in all_cells.filter(|cell| heights.is_hole(*cell)) {
            for corner in [USizeVec2::ZERO, USizeVec2::X, USizeVec2::Y, USizeVec2::ONE] {
                thinning.errors[heights.index(cell + corner)] = f32::INFINITY;
            }
        }
        for half in (0..cells.ilog2()).map(|level| 1 << level) {
            let grid = |x: usize, z: usize| {
                (z..=cells)
                    .step_by(2 * half)
                    .flat_map(move |z| (x..=cells).step_by(2 * half).map(move |x| USizeVec2::new(x, z)))
            };
            let (side, quarter) = (half as isize, half as isize / 2);
            for (middle, along) in
                grid(half, 0).map(|at| (at, USizeVec2::X)).chain(grid(0, half).map(|at| (at, USizeVec2::Y)))
            {
                let finer = [[quarter, quarter], [quarter, -quarter], [-quarter, quarter], [-quarter, -quarter]];
                thinning.measure(
                    middle,
                    [middle - along * half, middle + along * half],
                    if half > 1 { &finer } else { &[] },
                );
            }
            for centre in grid(half, half) {
                thinning.measure(centre, diagonal(centre, half), &[[side, 0], [-side, 0], [0, side], [0, -side]]);
            }
        }
        thinning
    }

    /// `finer` leads to the points that can only be there if this one is.
    fn measure(&mut self, middle: USizeVec2, [from, to]: [USizeVec2; 2], finer: &[[isize; 2]]) {
        let heights = self.heights;
        let own = (heights.at(from).midpoint(heights.at(to)) - heights.at(middle)).abs();
        // The next terrain is thinned apart from this one, so their common edge must stay exact.
        let is_on_edge = middle.min_element() == 0 || middle.max_element() == heights.cells;
        let own = if is_on_edge && own > 1e-3 { f32::INFINITY } else { own };
        let near = finer.iter().filter_map(|[x, z]| {
            let point = USizeVec2::new(middle.x.checked_add_signed(*x)?, middle.y.checked_add_signed(*z)?);
            (point.max_element() <= heights.cells).then(|| self.errors[heights.index(point)])
        });
        let below = near.fold(0.0, f32::max);
        self.errors[heights.index(middle)] += own + below;
    }

    /// Three corners for each triangle of the square that starts at `start`, facing up.
    pub fn triangles(&self, start: USizeVec2, cells: usize) -> Vec<USizeVec2> {
        let [from, to] = if cells > 1 { diagonal(start + cells / 2, cells / 2) } else { [start, start + 1] };
        let mut pending = vec![[from, to, from.with_y(to.y)], [from, to, to.with_y(from.y)]];
        let mut corners = Vec::new();
        while let Some([from, to, square]) = pending.pop() {
            let (middle, can_be_halved) = ((from + to) / 2, (from + to) % 2 == USizeVec2::ZERO);
            if can_be_halved && self.errors[self.heights.index(middle)] > TOLERANCE_METRES {
                pending.extend([[from, square, middle], [to, square, middle]]);
            } else if !self.heights.is_hole((from + to + square) / 3) {
                let [a, b, c] = [from, to, square].map(|corner| corner.as_vec2());
                corners.extend(if (b - a).perp_dot(c - a) < 0.0 { [from, to, square] } else { [from, square, to] });
            }
        }
        corners
    }
}
