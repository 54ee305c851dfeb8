//! VRM 0.x and 1.0: avatars, spring bones, node constraints, licence terms and MToon.
//!
//! A fault in VRM data never fails the import. The faulty part is reported and left out.

mod constraints;
mod face;
mod humanoid;
mod licence;
mod material_binds;
mod materials;
mod springs;

use glam::Vec3;
use resobridge_scene::NodeId;
use serde_json::Value;

use super::Import;
use super::axes::Mirror;
use super::json::{Document, Int};

pub use humanoid::mirror_for;

/// The extensions that this module deals with.
pub const EXTENSIONS: [&str; 7] = [
    "VRM",
    "VRMC_vrm",
    "VRMC_springBone",
    springs::EXTENDED_COLLIDER,
    constraints::NODE_CONSTRAINT,
    materials::MTOON,
    materials::EMISSIVE_MULTIPLIER,
];

/// A file's avatar extension.
#[derive(Clone, Copy)]
enum Vrm<'a> {
    V0(&'a Value),
    V1(&'a Value),
}

impl<'a> Vrm<'a> {
    fn of(document: &'a Document) -> Option<Self> {
        let extensions = &document.extensions;
        extensions.get("VRMC_vrm").map(Self::V1).or_else(|| extensions.get("VRM").map(Self::V0))
    }
}

impl Import<'_> {
    /// Runs once the nodes have their renderers.
    pub(super) fn add_vrm(&mut self) {
        let vrm = Vrm::of(self.document);
        if let Some(vrm) = vrm {
            let mut avatar = self.humanoid(vrm);
            self.add_face(vrm, &mut avatar);
            self.scene[NodeId::ROOT].add(avatar);
            self.scene[NodeId::ROOT].add(licence::read(vrm));
        }
        match (self.document.extensions.get("VRMC_springBone"), vrm) {
            (Some(springs), _) => self.add_springs(springs),
            (None, Some(Vrm::V0(vrm))) => self.add_bone_groups(&vrm["secondaryAnimation"]),
            (None, _) => {}
        }
        self.add_node_constraints();
    }

    /// The node that `index` refers to. If there is none, `user` is reported as left out.
    fn vrm_node(&mut self, index: &Value, user: &str) -> Option<NodeId> {
        let index = Int::of(index).ok_or_else(|| format!("{index} is not a node's index"));
        index.and_then(|index| self.node_id(index)).map_err(|cause| self.leave_out(user, &cause)).ok()
    }

    fn leave_out(&mut self, part: &str, cause: &str) {
        self.warn("vrm-part-ignored", part, format!("it is left out: {cause}"));
    }

    /// A VRM 1.0 vector, which is in glTF's axes.
    fn vrm1_vector(&self, json: &Value) -> Option<Vec3> {
        Some(self.mirror.vector(Vec3::new(number(&json[0])?, number(&json[1])?, number(&json[2])?)))
    }

    /// A VRM 0.x vector, which unlike the rest of its file is in Unity's axes.
    fn vrm0_vector(&self, json: &Value) -> Option<Vec3> {
        let unity = Vec3::new(number(&json["x"])?, number(&json["y"])?, number(&json["z"])?);
        Some(self.mirror.vector(Mirror::Z.vector(unity)))
    }
}

fn number(json: &Value) -> Option<f32> {
    Some(json.as_f64()? as f32).filter(|number| number.is_finite())
}

fn list(json: &Value) -> &[Value] {
    json.as_array().map_or(&[], Vec::as_slice)
}

fn fields(json: &Value) -> impl Iterator<Item = (&str, &Value)> {
    json.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value))
}

fn text(json: &Value) -> &str {
    json.as_str().unwrap_or_default().trim()
}
