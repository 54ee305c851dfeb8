//! A LineRenderer as a tube, and a TrailRenderer as a ribbon of particles.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{Quat, Vec2, Vec3, Vec4};
use resobridge_scene::components::{Emitter, Particles};
use resobridge_scene::{Color, Mesh, MeshData, MeshPart};

use super::Component;
use super::particles::{alpha_keys, gradient_key};
use crate::format::Value;
use crate::limits::LINE_POINTS;
use crate::project::Problem;

const TUBE_SIDES: u32 = 6;
/// A line with fewer points gets more, so that its colours and widths show.
const LEAST_POINTS: usize = 16;
const TRAIL_POINTS_PER_SECOND: f32 = 30.0;
const MOST_TRAIL_POINTS: f32 = 2000.0;

/// Between keys of a time and a value, in order.
fn between(keys: &[(f32, Vec4)], time: f32) -> Vec4 {
    let next = keys.partition_point(|(own, _)| *own <= time);
    match (keys.get(next.saturating_sub(1)), keys.get(next)) {
        (Some((start, from)), Some((end, to))) if end > start => from.lerp(*to, (time - start) / (end - start)),
        (key, _) => key.map_or(Vec4::ONE, |(_, value)| *value),
    }
}

/// How a line looks from its start, 0, to its end.
struct Stroke {
    widths: Vec<(f32, Vec4)>,
    colors: Vec<(f32, Vec4)>,
    alphas: Vec<(f32, Vec4)>,
    multiplier: f32,
}

impl Stroke {
    fn read(parameters: &Value) -> Self {
        let (gradient, curve) = (&parameters["colorGradient"], parameters["widthCurve"]["m_Curve"].items());
        let color =
            |index| (gradient[&*format!("ctime{index}")].float_or(0.0) / 65535.0, gradient_key(gradient, index));
        Self {
            widths: curve
                .iter()
                .map(|key| (key["time"].float_or(0.0), Vec4::splat(key["value"].float_or(1.0))))
                .collect(),
            colors: (0..gradient["m_NumColorKeys"].size().min(8)).map(color).collect(),
            alphas: alpha_keys(gradient).into_iter().map(|[time, alpha]| (time, Vec4::splat(alpha))).collect(),
            multiplier: parameters["widthMultiplier"].float_or(1.0),
        }
    }

    fn width(&self, along: f32) -> f32 {
        between(&self.widths, along).x * self.multiplier
    }

    fn color(&self, along: f32) -> Vec4 {
        between(&self.colors, along).with_w(between(&self.alphas, along).x)
    }
}

impl Component<'_> {
    pub(super) fn line_renderer(&mut self) {
        let (fields, root_from_node) = (self.fields, self.tree.scene.root_from_node(self.node));
        let listed = fields["m_Positions"].items();
        let checked =
            LINE_POINTS.check("it", listed.len()).map_err(|cause| Problem::Broken("LineRenderer".into(), cause));
        let Some(()) = self.or_report("line", checked) else { return };
        // Its width is in the world's metres, so it is shaped there.
        let is_in_world = fields["m_UseWorldSpace"].flag_or(true);
        let placed = |point: Vec3| if is_in_world { point } else { root_from_node.transform_point3(point) };
        let mut points: Vec<Vec3> = listed.iter().map(|point| placed(point.vec3_or(Vec3::ZERO))).collect();
        points.extend(points.first().copied().filter(|_| fields["m_Loop"].flag_or(false)));
        points.dedup();
        let node_from_root = root_from_node.inverse();
        if points.len() < 2 || !node_from_root.is_finite() {
            return;
        }
        let mut part = tube(&subdivided(&points), &Stroke::read(&fields["m_Parameters"]));
        part.positions.iter_mut().for_each(|point| *point = node_from_root.transform_point3(*point));
        part.normals
            .iter_mut()
            .for_each(|own| *own = (root_from_node.matrix3.transpose() * *own).normalize_or(Vec3::Y));
        if root_from_node.matrix3.determinant() < 0.0 {
            part.indices.reverse();
        }
        if fields["m_Parameters"]["alignment"].flag_or(false) {
            self.approximated("a flat line becomes a tube");
        }
        let mesh = Mesh::from_data(&self.tree.scene[self.node].name, MeshData::new(vec![part]));
        let material = self.material(fields["m_Materials"].items().first().unwrap_or(&Value::Null));
        let renderer = self.drawing(Arc::new(mesh), vec![material]);
        self.add(renderer);
    }

    pub(super) fn trail_renderer(&mut self) {
        let (fields, stroke) = (self.fields, Stroke::read(&self.fields["m_Parameters"]));
        let seconds = fields["m_Time"].float_or(5.0).clamp(0.0, MOST_TRAIL_POINTS / TRAIL_POINTS_PER_SECOND);
        if seconds < fields["m_Time"].number().unwrap_or(0.0) {
            self.approximated("a trail lasts about a minute at most");
        }
        let mut trail = Particles::default();
        (trail.is_ribbon, trail.world_space, trail.emitter) = (true, true, Emitter::Sphere { radius: 0.0 });
        (trail.lifetime, trail.speed, trail.size) = ([seconds; 2], [0.0; 2], [1.0; 2]);
        (trail.rate, trail.max_count) = (TRAIL_POINTS_PER_SECOND, (seconds * TRAIL_POINTS_PER_SECOND) as u32 + 2);
        // Many trails taper at the very start, which two ends cannot say.
        trail.size_over_lifetime = Some([stroke.width(0.0).max(stroke.width(0.05)), stroke.width(1.0)]);
        trail.color_over_lifetime = Some([0.0, 1.0].map(|along| Color::Srgb(stroke.color(along).with_w(1.0))));
        trail.alpha_over_lifetime = alpha_keys(&fields["m_Parameters"]["colorGradient"]);
        trail.material = fields["m_Materials"].items().first().map(|slot| self.material(slot));
        trail.enabled = self.is_enabled() && fields["m_Emitting"].flag_or(true);
        self.add(trail);
    }
}

fn subdivided(points: &[Vec3]) -> Vec<Vec3> {
    let steps = LEAST_POINTS.div_ceil(points.len() - 1);
    let stretches =
        points.windows(2).flat_map(|pair| (0..steps).map(|step| pair[0].lerp(pair[1], step as f32 / steps as f32)));
    stretches.chain(points.last().copied()).collect()
}

fn tube(points: &[Vec3], stroke: &Stroke) -> MeshPart {
    let length = points.windows(2).map(|pair| pair[0].distance(pair[1])).sum::<f32>().max(f32::MIN_POSITIVE);
    let (mut part, mut uvs, mut travelled) = (MeshPart::default(), Vec::new(), 0.0);
    let (mut heading, mut side) = (Vec3::Z, Vec3::X);
    for (index, point) in points.iter().enumerate() {
        let (before, after) = (points[index.saturating_sub(1)], points[(index + 1).min(points.len() - 1)]);
        let next = ((*point - before).normalize_or_zero() + (after - *point).normalize_or_zero()).normalize_or(heading);
        // Carrying the side along keeps the tube from twisting.
        (side, heading) = ((Quat::from_rotation_arc(heading, next) * side).normalize_or(Vec3::X), next);
        travelled += point.distance(before);
        let (along, first) = (travelled / length, part.positions.len() as u32);
        for corner in 0..TUBE_SIDES {
            let turn = Vec2::from_angle(TAU * corner as f32 / TUBE_SIDES as f32);
            let outwards = side * turn.x + heading.cross(side) * turn.y;
            part.positions.push(*point + outwards * stroke.width(along) / 2.0);
            part.normals.push(outwards);
            part.colors.push(Color::Srgb(stroke.color(along)).to_linear());
            uvs.push(Vec2::new(along, 0.5 + turn.x / 2.0));
            let [own, beside] = [corner, (corner + 1) % TUBE_SIDES].map(|corner| first + corner);
            if index > 0 {
                part.indices.extend([own - TUBE_SIDES, beside - TUBE_SIDES, beside, own - TUBE_SIDES, beside, own]);
            }
        }
    }
    part.uvs = vec![uvs];
    part
}
