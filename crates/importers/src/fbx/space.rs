//! From FBX's right-handed axes to Resonite's left-handed ones.

use glam::{DVec3, DVec4, Mat4, Quat, Vec3, Vec4};
use resobridge_scene::Transform;

/// Mirrors, by default in X as for glTF, and scales lengths. Triangles must be wound the other way with it.
#[derive(Clone, Copy)]
pub(crate) struct Space {
    /// Metres for each unit of the loaded file. It multiplies positions and vertices, never a node's scale.
    pub scale: f64,
    /// The point in the file that vertices are measured from.
    origin: DVec3,
    /// Which of the file's axes each of ours runs along, and with which sign. Together they always mirror.
    axes: [(usize, f64); 3],
}

impl Space {
    pub fn new(scale: f64) -> Self {
        Self { scale, origin: DVec3::ZERO, axes: [(0, -1.0), (1, 1.0), (2, 1.0)] }
    }

    pub fn around(self, origin: DVec3) -> Self {
        Self { origin, ..self }
    }

    /// Makes the file's right +X, its up +Y and its front -Z. `None` if its axes are not right-handed.
    pub fn along(self, file: ufbx::CoordinateAxes) -> Option<Self> {
        use ufbx::CoordinateAxis::{NegativeX, NegativeY, NegativeZ, PositiveX, PositiveY, PositiveZ, Unknown};
        let split = |axis| match axis {
            PositiveX => Some((0, 1.0)),
            NegativeX => Some((0, -1.0)),
            PositiveY => Some((1, 1.0)),
            NegativeY => Some((1, -1.0)),
            PositiveZ => Some((2, 1.0)),
            NegativeZ => Some((2, -1.0)),
            Unknown => None,
        };
        let (right, up, front) = (split(file.right)?, split(file.up)?, split(file.front)?);
        let unit = |(index, sign): (usize, f64)| DVec3::AXES[index] * sign;
        (unit(right).cross(unit(up)) == unit(front)).then_some(Self { axes: [right, up, (front.0, -front.1)], ..self })
    }

    fn mirrored(self, ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> DVec3 {
        self.axes.map(|(index, sign)| [x, y, z][index] * sign).into()
    }

    pub fn vertex(self, ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> Vec3 {
        self.point(ufbx::Vec3 { x: x - self.origin.x, y: y - self.origin.y, z: z - self.origin.z })
    }

    /// A position or a difference of positions.
    pub fn point(self, point: ufbx::Vec3) -> Vec3 {
        // Adding zero turns -0 into 0.
        (self.mirrored(point) * self.scale).as_vec3() + Vec3::ZERO
    }

    pub fn direction(self, direction: ufbx::Vec3) -> Vec3 {
        Self { scale: 1.0, ..self }.point(direction)
    }

    pub fn node_scale(self, scale: ufbx::Vec3) -> Vec3 {
        self.axes.map(|(index, _)| vec3(scale)[index]).into()
    }

    pub fn rotation(self, ufbx::Quat { x, y, z, w }: ufbx::Quat) -> Quat {
        let mirrored = (-self.mirrored(ufbx::Vec3 { x, y, z })).extend(w).normalize_or(DVec4::W);
        Quat::from_vec4(mirrored.as_vec4() + Vec4::ZERO)
    }

    /// Whatever is not finite is left at its neutral value.
    pub fn transform(self, transform: &ufbx::Transform) -> Transform {
        let finite_or = |vector: Vec3, neutral| if vector.is_finite() { vector } else { neutral };
        Transform::new(
            finite_or(self.point(transform.translation), Vec3::ZERO),
            self.rotation(transform.rotation),
            finite_or(self.node_scale(transform.scale), Vec3::ONE),
        )
    }

    pub fn matrix(self, m: &ufbx::Matrix) -> Mat4 {
        let columns = [[m.m00, m.m10, m.m20], [m.m01, m.m11, m.m21], [m.m02, m.m12, m.m22]];
        let [right, up, forward] = self.axes.map(|(index, sign)| {
            let [x, y, z] = columns[index].map(|number| number * sign);
            self.direction(ufbx::Vec3 { x, y, z }).extend(0.0)
        });
        let origin = self.point(ufbx::Vec3 { x: m.m03, y: m.m13, z: m.m23 }).extend(1.0);
        Mat4::from_cols(right, up, forward, origin)
    }
}

/// The same numbers.
pub(super) fn vec3(vector: ufbx::Vec3) -> Vec3 {
    DVec3::new(vector.x, vector.y, vector.z).as_vec3()
}

/// The same numbers.
pub(super) fn vec4(vector: ufbx::Vec4) -> Vec4 {
    DVec4::new(vector.x, vector.y, vector.z, vector.w).as_vec4()
}
