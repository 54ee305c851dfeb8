//! From glTF's right-handed axes to Resonite's left-handed ones.

use glam::{Affine2, Mat4, Quat, Vec2, Vec3, Vec4};
use resobridge_scene::Transform;
use resobridge_scene::components::Aim;

/// Negates one axis. Triangles must be wound the other way with it.
#[derive(Clone, Copy)]
pub struct Mirror(Vec3);

impl Mirror {
    /// Leaves a glTF model's front at +Z.
    pub const X: Self = Self(Vec3::new(-1.0, 1.0, 1.0));
    /// Brings a front at -Z, as VRM 0.x has it, to +Z.
    pub const Z: Self = Self(Vec3::new(1.0, 1.0, -1.0));

    /// A position, direction or difference.
    pub fn vector(self, vector: Vec3) -> Vec3 {
        // Adding zero turns -0 into 0.
        vector * self.0 + Vec3::ZERO
    }

    pub fn rotation(self, rotation: Quat) -> Quat {
        Quat::from_vec4(self.vector(-rotation.xyz()).extend(rotation.w))
    }

    pub fn tangent(self, tangent: Vec4) -> Vec4 {
        self.vector(tangent.truncate()).extend(-tangent.w)
    }

    pub fn matrix(self, matrix: Mat4) -> Mat4 {
        Mat4::from_scale(self.0) * matrix * Mat4::from_scale(self.0)
    }

    pub fn transform(self, transform: Transform) -> Transform {
        Transform::new(self.vector(transform.position), self.rotation(transform.rotation), transform.scale)
    }

    /// Where glTF's lights and cameras point afterwards.
    pub fn aim(self) -> Aim {
        if self.0.z < 0.0 { Aim::Forward } else { Aim::Backward }
    }

    /// Tells mirrors apart in a content hash.
    pub fn signs(self) -> [u8; 3] {
        self.0.to_array().map(|sign| u8::from(sign < 0.0))
    }
}

/// Moves the UV origin between the top left and the bottom left.
pub const FLIP_V: Affine2 = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);
