//! From FBX's right-handed axes to Resonite's left-handed ones.

use glam::{DVec3, DVec4, Mat4, Quat, Vec3, Vec4};
use resobridge_scene::Transform;

/// Negates X, as for glTF, and scales lengths. Triangles must be wound the other way with it.
#[derive(Clone, Copy)]
pub(crate) struct Space {
    /// Metres for each unit of the loaded file. It multiplies positions and vertices, never a node's scale.
    pub scale: f64,
    /// The point in the file that vertices are measured from.
    pub origin: DVec3,
}

/// From this far out, 32 bits cannot tell apart points that are a few millimetres from each other.
const FAR: f64 = 50_000.0;

/// A whole-numbered point on an OBJ model that is small for its distance from the origin, as in map coordinates.
pub(super) fn survey_origin(scene: &ufbx::Scene) -> Option<DVec3> {
    let vertices = scene.meshes.iter().flat_map(|mesh| &mesh.vertices);
    let mut points = vertices.map(|point| DVec3::new(point.x, point.y, point.z)).filter(|point| point.is_finite());
    let first =
        points.next().filter(|first| scene.metadata.file_format == ufbx::FileFormat::Obj && first.length() > FAR)?;
    points.all(|point| point.distance(first) < first.length() / 10.0).then(|| first.round())
}

impl Space {
    pub fn new(scale: f64) -> Self {
        Self { scale, origin: DVec3::ZERO }
    }

    pub fn vertex(self, ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> Vec3 {
        self.point(ufbx::Vec3 { x: x - self.origin.x, y: y - self.origin.y, z: z - self.origin.z })
    }

    /// A position or a difference of positions.
    pub fn point(self, point: ufbx::Vec3) -> Vec3 {
        // Adding zero turns -0 into 0.
        (DVec3::new(-point.x, point.y, point.z) * self.scale).as_vec3() + Vec3::ZERO
    }

    pub fn direction(self, direction: ufbx::Vec3) -> Vec3 {
        Self::new(1.0).point(direction)
    }

    pub fn rotation(self, rotation: ufbx::Quat) -> Quat {
        let mirrored = DVec4::new(rotation.x, -rotation.y, -rotation.z, rotation.w).normalize_or(DVec4::W);
        Quat::from_vec4(mirrored.as_vec4() + Vec4::ZERO)
    }

    /// Whatever is not finite is left at its neutral value.
    pub fn transform(self, transform: &ufbx::Transform) -> Transform {
        let finite_or = |vector: Vec3, neutral| if vector.is_finite() { vector } else { neutral };
        Transform::new(
            finite_or(self.point(transform.translation), Vec3::ZERO),
            self.rotation(transform.rotation),
            finite_or(vec3(transform.scale), Vec3::ONE),
        )
    }

    pub fn matrix(self, m: &ufbx::Matrix) -> Mat4 {
        let axis = |x, y, z| self.direction(ufbx::Vec3 { x, y, z }).extend(0.0);
        let origin = self.point(ufbx::Vec3 { x: m.m03, y: m.m13, z: m.m23 }).extend(1.0);
        Mat4::from_cols(axis(-m.m00, -m.m10, -m.m20), axis(m.m01, m.m11, m.m21), axis(m.m02, m.m12, m.m22), origin)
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
