//! Scripts. Well-known ones are recognised without their packages, and any other becomes a generic component.

use resobridge_scene::Link;
use resobridge_scene::components::{Generic, Grabbable, Mirror, SpawnPoint};
use serde_json::json;

use super::script_names::{self, SOURCE_FILE_SCRIPT};
use super::{Component, Pass, links};
use crate::format::{Reference, Value};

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
    if matches!(well_known(fields), Some("VRCAvatarDescriptor" | "VRCPhysBone")) { Pass::Third } else { Pass::First }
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
            Some("TextMeshPro") => self.text_mesh_pro(false),
            Some("TextMeshProUGUI") => self.text_mesh_pro(true),
            Some("UdonBehaviour") => self.not_converted("Udon program"),
            // It only holds the ID of an upload.
            Some("PipelineManager") => {}
            Some(name) => self.generic(name.into()),
            None => match self.fields["m_Script"].reference() {
                Some(script) => {
                    let name = self.script_name(script);
                    self.generic(name);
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

    fn generic(&mut self, name: String) {
        let describe = |reference: Reference| match self.node_at(&Value::Reference(reference)) {
            Some(node) => json!({ "node": self.tree.scene.path(node), "stableId": self.tree.scene[node].stable_id }),
            None => json!({ "fileID": reference.id, "guid": reference.guid().map(|guid| guid.to_string()) }),
        };
        let own = self.fields.fields().iter().filter(|(key, _)| !BOOKKEEPING.contains(&key.as_str()));
        let fields = own.clone().map(|(key, value)| (key.as_str(), value.to_json(&describe))).collect();
        let (mut generic, mut references) = (Generic::new(name, fields), Vec::new());
        own.for_each(|(key, value)| links::collect("", key.as_str(), value, &mut references));
        references.retain(|(pointer, reference)| {
            let node = self.node_at(&Value::Reference(*reference));
            generic.links.extend(node.map(|node| (pointer.clone(), Link::Node(node))));
            node.is_none()
        });
        let position = self.tree.scene[self.node].components_of::<Generic>().count();
        self.asset_references.push(links::AssetReferences { node: self.node, position, references });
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
