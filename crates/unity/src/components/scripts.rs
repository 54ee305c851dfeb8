//! Scripts. Well-known ones are recognised without their packages, and any other becomes a generic component.

use glam::Vec3;
use resobridge_scene::behaviour::Seat;
use resobridge_scene::components::{Collider, Generic, Grabbable, Mirror, SpawnPoint};
use resobridge_scene::{Link, Transform};
use serde_json::json;

use super::script_names::{self, SOURCE_FILE_SCRIPT};
use super::{Component, Pass, canvas, links, udon};
use crate::format::{Reference, Value};
use crate::prefab::ObjectId;

/// From where VRChat puts a seated player to their hips.
const SEATED_HIPS_METRES: f32 = 0.55;

/// The fields that every script has.
const BOOKKEEPING: [&str; 11] = [
    "m_ObjectHideFlags",
    "m_CorrespondingSourceObject",
    "m_PrefabInstance",
    "m_PrefabAsset",
    "m_PrefabParentObject",
    "m_PrefabInternal",
    "m_GameObject",
    "m_EditorHideFlags",
    "m_Script",
    "m_Name",
    "m_EditorClassIdentifier",
];

pub(super) fn well_known(fields: &Value) -> Option<&'static str> {
    script_names::well_known(fields["m_Script"].reference()?)
}

pub(super) fn is_text(fields: &Value) -> bool {
    well_known(fields) == Some("TextMeshPro")
}

pub(super) fn pass(fields: &Value) -> Pass {
    match well_known(fields) {
        Some("VRCAvatarDescriptor" | "VRCPhysBone" | "Button" | "Toggle") => Pass::Third,
        Some("VRCStation" | "VRCUnityVideoPlayer" | "VRCAVProVideoPlayer") => Pass::Second,
        _ => Pass::First,
    }
}

impl Component<'_> {
    pub(super) fn script(&mut self) {
        match well_known(self.fields) {
            Some("VRCAvatarDescriptor") => self.avatar_descriptor(),
            Some("VRCPhysBone") => self.phys_bone(),
            Some("VRCPhysBoneCollider") => self.phys_bone_collider(),
            Some("VRCSceneDescriptor") => self.scene_descriptor(),
            Some("VRCPickup") => self.pickup(),
            Some("VRCMirrorReflection") => self.mirror(),
            Some("VRCStation") => self.station(),
            Some("VRCUnityVideoPlayer" | "VRCAVProVideoPlayer") => self.video_player(),
            Some("TextMeshPro") => self.text_mesh_pro(),
            Some("UdonBehaviour") => self.udon_behaviour(),
            Some(name) if name.starts_with("VRC") && name.ends_with("Constraint") => self.constraint(name),
            Some(name) if canvas::WIDGET_SCRIPTS.contains(&name) => self.widget_script(name),
            Some(name) if canvas::PASSIVE_SCRIPTS.contains(&name) => {}
            Some(name) if crate::wardrobe::takes(name, self.node, self.expanded, self.tree) => {}
            // These serve another component.
            Some("VRCAVProVideoScreen" | "VRCAVProVideoSpeaker" | "ProBuilderMesh" | "ftLightmapsStorage") => {}
            // It only holds the ID of an upload.
            Some("PipelineManager") => {}
            Some(name) => self.generic(name.into(), self.id, self.fields, false),
            None if self.expanded.follow(self.id, &self.fields[udon::BACKING_FIELD]).is_some() => {}
            None => match self.fields["m_Script"].reference() {
                Some(script) => {
                    let name = self.script_name(script);
                    self.generic(name, self.id, self.fields, false);
                }
                None => self.not_converted("component whose script was deleted"),
            },
        }
    }

    fn script_name(&mut self, script: Reference) -> String {
        let class = self.fields["m_EditorClassIdentifier"].text().rsplit([':', '.']).next().unwrap_or_default();
        let file = match self.assets.locate(script) {
            Ok(file) if script.id == SOURCE_FILE_SCRIPT => return self.assets.project.stem(file).into(),
            _ if !class.is_empty() => return class.into(),
            Ok(library) => self.assets.project.stem(library).into(),
            // Scripts never run, so the package would bring nothing but the name.
            Err(_) => script.guid().map(|guid| guid.to_string()).unwrap_or_default(),
        };
        if script.id == SOURCE_FILE_SCRIPT { file } else { format!("{file}#{}", script.id) }
    }

    /// The references in `fields` are those of `holder`.
    pub(super) fn generic(&mut self, name: String, holder: ObjectId, fields: &Value, is_program: bool) {
        let node_at = |reference: Reference| self.tree.node_of[self.expanded.resolve(holder, reference)?];
        let describe = |reference: Reference| match node_at(reference) {
            Some(node) => json!({ "node": self.tree.scene.path(node), "stableId": self.tree.scene[node].stable_id }),
            None => json!({ "fileID": reference.id, "guid": reference.guid().map(|guid| guid.to_string()) }),
        };
        let own = fields.fields().iter().filter(|(key, _)| !BOOKKEEPING.contains(&key.as_str()));
        let fields = own.clone().map(|(key, value)| (key.as_str(), value.to_json(&describe))).collect();
        let (mut generic, mut references) = (Generic::new(name, fields), Vec::new());
        own.for_each(|(key, value)| links::collect("", key.as_str(), value, &mut references));
        references.retain(|(pointer, reference)| {
            let node = node_at(*reference);
            generic.links.extend(node.map(|node| (pointer.clone(), Link::Node(node))));
            node.is_none()
        });
        let position = self.tree.scene[self.node].components_of::<Generic>().count();
        self.gathered.asset_references.push(links::AssetReferences { node: self.node, position, references });
        generic.is_program = is_program;
        self.add(generic);
    }

    fn scene_descriptor(&mut self) {
        let mut spawns: Vec<_> = self.fields["spawns"].items().iter().filter_map(|spawn| self.node_at(spawn)).collect();
        spawns.extend(spawns.is_empty().then_some(self.node));
        spawns.sort();
        spawns.dedup();
        for node in spawns {
            let mut spawn = SpawnPoint::default();
            spawn.radius = self.fields["spawnRadius"].float_or(0.0);
            self.tree.scene[node].add(spawn);
        }
    }

    fn station(&mut self) {
        if !self.is_enabled() || self.tree.scene[self.node].component::<Collider>().is_none() {
            return self.not_converted("station that only a program seats users in");
        }
        let scene = &self.tree.scene;
        let entry = self.node_at(&self.fields["stationEnterPlayerLocation"]).unwrap_or(self.node);
        let [own, entry] = [self.node, entry].map(|node| scene.root_from_node(node));
        let [own_turn, turn] = [own, entry].map(|matrix| Transform::from_matrix(matrix).rotation);
        let hips = Vec3::from(entry.translation) + turn * Vec3::Y * SEATED_HIPS_METRES;
        let mut seat = Seat::default();
        seat.hips = Some(own.inverse().transform_point3(hips)).filter(|hips| hips.is_finite());
        seat.rotation = own_turn.inverse() * turn;
        self.add(seat);
    }

    fn pickup(&mut self) {
        let mut grabbable = Grabbable::default();
        grabbable.enabled = self.is_enabled() && self.fields["pickupable"].flag_or(true);
        self.add(grabbable);
    }

    fn mirror(&mut self) {
        let mut mirror = Mirror::default();
        mirror.enabled = self.is_enabled();
        mirror.pixel_lights = !self.fields["m_DisablePixelLights"].flag_or(true);
        if let Some(pixels @ 16..=4096) = self.fields["mirrorResolution"].int() {
            mirror.resolution = pixels as u32;
        }
        self.add(mirror);
    }
}
