//! Colliders.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};
use resobridge_scene::Transform;
use resobridge_scene::components::{Collider, Shape};

use super::Component;

impl Component<'_> {
    fn collider(&self, shape: Shape) -> Collider {
        let mut collider = Collider::new(shape);
        collider.offset = self.fields["m_Center"].vec3_or(Vec3::ZERO);
        collider.is_trigger = self.fields["m_IsTrigger"].flag_or(false);
        collider.stops_users = self.stage.stops_players(self.layer());
        collider.enabled = self.is_enabled();
        collider
    }

    pub(super) fn box_collider(&mut self) {
        self.add(self.collider(Shape::Box { size: self.fields["m_Size"].vec3_or(Vec3::ONE).abs() }));
    }

    pub(super) fn sphere_collider(&mut self) {
        self.add(self.collider(Shape::Sphere { radius: self.fields["m_Radius"].float_or(0.5).abs() }));
    }

    pub(super) fn capsule_collider(&mut self) {
        let radius = self.fields["m_Radius"].float_or(0.5).abs();
        let height = self.fields["m_Height"].float_or(1.0).max(2.0 * radius);
        let mut collider = self.collider(Shape::Capsule { radius, height });
        let turn = match self.fields["m_Direction"].int_or(1) {
            0 => Quat::from_rotation_z(FRAC_PI_2),
            2 => Quat::from_rotation_x(FRAC_PI_2),
            _ => return self.add(collider),
        };
        let centre = std::mem::take(&mut collider.offset);
        self.add_child("Capsule collider", Transform::new(centre, turn, Vec3::ONE), collider);
    }

    pub(super) fn mesh_collider(&mut self) {
        let Some(mesh) = self.mesh_at(&self.fields["m_Mesh"], usize::MAX) else {
            return;
        };
        if let Some(mesh) = self.or_report("mesh", mesh).filter(|mesh| !mesh.submeshes.is_empty()) {
            let is_convex = self.fields["m_Convex"].flag_or(false);
            self.add(self.collider(if is_convex { Shape::Convex(mesh) } else { Shape::Mesh(mesh) }));
        }
    }
}
