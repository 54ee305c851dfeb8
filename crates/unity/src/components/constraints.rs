//! Unity's constraints and VRChat's, which have the same settings under other names.

use glam::{Affine3A, Quat, Vec3};
use resobridge_scene::Transform;
use resobridge_scene::behaviour::{Constraint, ConstraintKind, ConstraintSource};

use super::Component;
use crate::assets::clip::rotation_from_euler;
use crate::format::Value;

impl<'a> Component<'a> {
    /// `name` is such as `AimConstraint` or `VRCAimConstraint`.
    pub(super) fn constraint(&mut self, name: &str) {
        let fields = self.fields;
        let either = |unity: &str, vrchat: &str| fields[unity].or(&fields[vrchat]);
        if !self.is_enabled() || !either("m_Active", "m_IsContraintActive").or(&fields["IsActive"]).flag_or(true) {
            return;
        }
        let kind = match name.trim_start_matches("VRC").trim_end_matches("Constraint") {
            "Parent" => ConstraintKind::Parent,
            "Position" => ConstraintKind::Position,
            "Rotation" => ConstraintKind::Rotation,
            "Scale" => ConstraintKind::Scale,
            _ => ConstraintKind::Aim {
                axis: either("m_AimVector", "AimAxis").vec3_or(Vec3::Z).normalize_or(Vec3::Z),
                up: either("m_UpVector", "UpAxis").vec3_or(Vec3::Y).normalize_or(Vec3::Y),
            },
        };
        let Some(kind) = self.affected_part(kind) else {
            return self.not_converted("constraint on only some axes");
        };
        if fields["FreezeToWorld"].flag_or(false) || fields["SolveInLocalSpace"].flag_or(false) {
            return self.not_converted("constraint that is frozen or works in local space");
        }
        if either("m_WorldUpObject", "WorldUpTransform").reference().is_some() {
            self.approximated("an aiming constraint takes the world's up, not another object's");
        }
        let sources = self.listed_sources().into_iter().enumerate().filter_map(|(index, source)| {
            let node = self.node_at(source["sourceTransform"].or(&source["SourceTransform"]))?;
            let mut found = ConstraintSource::new(node, source["weight"].or(&source["Weight"]).float_or(1.0));
            found.offset =
                Some(self.source_offset(name.contains("Parent"), index, source, self.tree.scene.root_from_node(node)));
            Some(found)
        });
        let mut constraint = Constraint::new(kind, sources);
        constraint.weight = either("m_Weight", "GlobalWeight").float_or(1.0);
        if !constraint.sources.is_empty() {
            let target = self.node_at(&fields["TargetTransform"]).unwrap_or(self.node);
            self.tree.scene[target].add(constraint);
        }
    }

    /// `None` unless each of position, rotation and scale is affected on all axes or on none.
    fn affected_part(&self, kind: ConstraintKind) -> Option<ConstraintKind> {
        let affects = |unity: &str, vrchat: &str| {
            let switch = |axis| {
                self.fields[&*format!("m_Affect{unity}{axis}")].or(&self.fields[&*format!("Affects{vrchat}{axis}")])
            };
            let [x, y, z] = ['X', 'Y', 'Z'].map(|axis| switch(axis).flag_or(true));
            (x == y && y == z).then_some(x)
        };
        let (position, rotation) = (affects("Translation", "Position")?, affects("Rotation", "Rotation")?);
        match (kind, position, rotation, affects("Scaling", "Scale")?) {
            (_, true, true, true) => Some(kind),
            (ConstraintKind::Parent, false, true, _) => Some(ConstraintKind::Rotation),
            _ => None,
        }
    }

    fn listed_sources(&self) -> Vec<&'a Value> {
        let own = &self.fields["Sources"];
        let numbered = own.fields().iter().filter(|(name, _)| name.starts_with("source")).map(|(_, source)| source);
        let count = own["totalLength"].int().map_or(usize::MAX, |_| own["totalLength"].size());
        self.fields["m_Sources"].items().iter().chain(numbered.chain(own["overflowList"].items()).take(count)).collect()
    }

    fn source_offset(&self, is_parent: bool, index: usize, source: &Value, root_from_source: Affine3A) -> Transform {
        let fields = self.fields;
        let of_parent = |unity: &str, vrchat: &str| {
            fields[unity].items().get(index).or(source.get(vrchat)).map(|offset| offset.vec3_or(Vec3::ZERO))
        };
        let own = |unity: &str, vrchat: &str, usual| fields[unity].or(&fields[vrchat]).vec3_or(usual);
        let (position, degrees) = if is_parent {
            // The source's scale does not stretch the offset.
            let scale = root_from_source.to_scale_rotation_translation().0;
            let shift = of_parent("m_TranslationOffsets", "ParentPositionOffset").unwrap_or_default() / scale;
            (shift, of_parent("m_RotationOffsets", "ParentRotationOffset").unwrap_or_default())
        } else {
            (
                own("m_TranslationOffset", "PositionOffset", Vec3::ZERO),
                own("m_RotationOffset", "RotationOffset", Vec3::ZERO),
            )
        };
        let roll = Quat::from_rotation_z(fields["m_Roll"].or(&fields["Roll"]).float_or(0.0).to_radians());
        let position = if position.is_finite() { position } else { Vec3::ZERO };
        Transform::new(position, roll * rotation_from_euler(degrees), own("m_ScaleOffset", "ScaleOffset", Vec3::ONE))
    }
}
