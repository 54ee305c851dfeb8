//! Modular Avatar's menus, controllers and reactive components.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::Vec4;
use resobridge_scene::NodeId;

use super::menu::{BUTTON, Place, SUBMENU, TOGGLE};
use super::motion::Library;
use super::parameters::{Authority, Parameter, Scope};
use super::property::{Property, renderer, switch};
use super::{FX, Rule, Script, Wardrobe};
use crate::format::{Reference, Value};

const ITEM: &str = "ModularAvatarMenuItem";
const GROUP: &str = "ModularAvatarMenuGroup";
const INSTALLER: &str = "ModularAvatarMenuInstaller";
const INSTALL_TARGET: &str = "ModularAvatarMenuInstallTarget";

pub(super) const SCRIPTS: [&str; 23] = [
    ITEM,
    GROUP,
    INSTALLER,
    INSTALL_TARGET,
    "ModularAvatarBlendshapeSync",
    "ModularAvatarBoneProxy",
    "ModularAvatarMaterialSetter",
    "ModularAvatarMaterialSwap",
    "ModularAvatarMergeAnimator",
    "ModularAvatarMergeArmature",
    "ModularAvatarMergeBlendTree",
    "ModularAvatarObjectToggle",
    "ModularAvatarParameters",
    "ModularAvatarPBBlocker",
    "ModularAvatarScaleAdjuster",
    "ModularAvatarShapeChanger",
    // These only matter to Unity's editor or to VRChat.
    "MAMoveIndependently",
    "ModularAvatarConvertConstraints",
    "ModularAvatarMeshSettings",
    "ModularAvatarOutfitRoot",
    "ModularAvatarSyncParameterSequence",
    "ModularAvatarVisibleHeadAccessory",
    "ModularAvatarVRChatSettings",
];

const AVATAR_ROOT: &str = "$$$AVATAR_ROOT$$$";
const DELETE: i64 = 0;

impl<'a> Wardrobe<'a> {
    /// The avatar's own controller and menu are read here too, since theirs go among them.
    pub(super) fn read_modular_avatar(&mut self, fx: Option<Reference>, descriptor: &Value) {
        self.named("ModularAvatarMergeArmature").into_iter().for_each(|script| self.merge_armature(script));
        self.read_parameter_lists();
        self.read_controllers(fx);
        self.assign_items();
        let (top, own) = (Place::default(), Scope::at(self.root));
        descriptor["expressionsMenu"].reference().into_iter().for_each(|menu| self.add_menu(menu, &top, &own));
        self.install_into(None, &top);
        for script in self.scripts.clone() {
            match script.name {
                "ModularAvatarBoneProxy" => self.bone_proxy(script),
                "ModularAvatarBlendshapeSync" => self.sync_shapes(script),
                _ => self.react(script),
            }
        }
    }

    /// The node of an AvatarObjectReference.
    pub(super) fn referred(&self, script: Script<'_>, reference: &Value) -> Option<NodeId> {
        let path = Some(reference["referencePath"].text()).filter(|path| !path.is_empty())?;
        self.node_at(script, &reference["targetObject"]).or_else(|| {
            let (scene, found) =
                (&self.tree.scene, self.tree.descendant(self.root, path.trim_start_matches(AVATAR_ROOT))?);
            // Some avatars have an empty decoy before the real armature.
            let is_decoy = scene[found].name == "Armature" && scene[found].children().is_empty();
            let mut siblings = scene[found].parent().into_iter().flat_map(|parent| scene[parent].children()).copied();
            let real =
                siblings.find(|own| is_decoy && scene[*own].name == "Armature" && !scene[*own].children().is_empty());
            real.or(Some(found))
        })
    }

    fn read_parameter_lists(&mut self) {
        for list in self.named("ModularAvatarParameters") {
            for entry in list.fields["parameters"].items() {
                let value = entry["defaultValue"].float_or(0.0);
                let is_stated = value != 0.0 || entry["hasExplicitDefaultValue"].flag_or(false);
                if let Some(parameter) =
                    self.parameter(&entry["nameOrPrefix"], &Scope::at(list.node)).filter(|_| is_stated)
                {
                    self.parameters.suggest(parameter, value, Authority::ParameterList);
                }
            }
        }
    }

    fn scope_of(&self, script: Script<'_>, mode: &str, top: &str) -> Scope {
        let is_absolute = script.fields[mode].flag_or(false);
        let top =
            if is_absolute { self.root } else { self.referred(script, &script.fields[top]).unwrap_or(script.node) };
        Scope { tops: vec![top], ..Scope::at(script.node) }
    }

    fn read_controllers(&mut self, own: Option<Reference>) {
        for script in self.named("ModularAvatarMergeBlendTree") {
            let scope = self.scope_of(script, "PathMode", "RelativePathRoot");
            let mut library = Library { scope: &scope, overrides: Vec::new(), motions: HashMap::new() };
            let motion = self.motion(script.fields["BlendTree"].reference(), &mut library, 0);
            self.add_constant_layer(motion);
        }
        let mut all = vec![(0, own, Scope::at(self.root))];
        for script in self.named("ModularAvatarMergeAnimator") {
            let (fields, scope) = (script.fields, self.scope_of(script, "pathMode", "relativePathRoot"));
            match (fields["layerType"].int_or(FX), fields["mergeAnimatorMode"].flag_or(false)) {
                (FX, true) => all[0] = (0, fields["animator"].reference(), scope),
                (FX, false) => all.push((fields["layerPriority"].int_or(0), fields["animator"].reference(), scope)),
                _ => self.not_converted("merged animator for a layer other than FX", script.node),
            }
        }
        all.sort_by_key(|(priority, ..)| *priority);
        for (_, controller, scope) in all {
            controller.into_iter().for_each(|controller| self.read_controller(controller, &scope));
        }
    }

    /// Gives each toggle and button its parameter and its value.
    fn assign_items(&mut self) {
        let mut groups = BTreeMap::<Parameter, Vec<Script<'a>>>::new();
        for item in self.named(ITEM) {
            let control = &item.fields["Control"];
            if matches!(control["type"].int(), Some(BUTTON | TOGGLE)) {
                let named = self.parameter(&control["parameter"]["name"], &Scope::at(item.node));
                let own = || self.parameters.named(&format!("Menu item ({})", self.expanded.stable_id(item.id)));
                groups.entry(named.unwrap_or_else(own)).or_default().push(item);
            }
        }
        let (defaults, stated) =
            (self.parameters.defaults(), |item: &Script<'_>| item.fields["Control"]["value"].float_or(1.0));
        for (parameter, items) in groups {
            let is_automatic = |item: &Script<'_>| item.fields["automaticValue"].flag_or(false);
            let mut taken: Vec<f32> = items.iter().filter(|item| !is_automatic(item)).map(stated).collect();
            let default = items.iter().find(|item| item.fields["isDefault"].flag_or(false));
            let usual = default.map(|item| match is_automatic(item) {
                true if items.len() == 1 => 1.0,
                true => defaults[parameter],
                false => stated(item),
            });
            taken.extend(usual);
            usual.into_iter().for_each(|value| self.parameters.suggest(parameter, value, Authority::MenuItem));
            let mut unused = (1..=u16::MAX).map(f32::from).filter(|value| !taken.contains(value));
            for item in &items {
                let own = usual.filter(|_| default.is_some_and(|default| default.id == item.id));
                let value = own.or_else(|| if is_automatic(item) { unused.next() } else { Some(stated(item)) });
                self.items.extend(value.map(|value| (item.id, (parameter, value))));
            }
        }
    }

    /// `None` stands for the outermost menu.
    pub(super) fn install_into(&mut self, menu: Option<Reference>, place: &Place) {
        let targets = self.named(INSTALL_TARGET);
        let placed: Vec<_> =
            targets.iter().filter_map(|own| self.expanded.follow(own.id, &own.fields["installer"])).collect();
        for installer in self.named(INSTALLER) {
            if installer.fields["installTargetMenu"].reference() == menu && !placed.contains(&installer.id) {
                self.install(installer, place, 0);
            }
        }
    }

    fn install(&mut self, installer: Script<'_>, place: &Place, depth: usize) {
        if !installer.fields["m_Enabled"].flag_or(true) || self.add_source(installer.node, place, depth) {
            return;
        }
        let menu = installer.fields["menuToAppend"].reference();
        menu.into_iter().for_each(|menu| self.add_menu(menu, place, &Scope::at(installer.node)));
    }

    /// Adds what the item or the group on `node` stands for, and says whether there is one. Groups can hold one another
    /// without a submenu, which `depth` counts.
    fn add_source(&mut self, node: NodeId, place: &Place, depth: usize) -> bool {
        let Some(source) = [ITEM, GROUP, INSTALL_TARGET].iter().find_map(|name| self.script_on(node, name)) else {
            return false;
        };
        if !self.has_room(place, depth) {
            return true;
        }
        let (fields, control) = (source.fields, &source.fields["Control"]);
        match source.name {
            GROUP => self.add_children(self.node_at(source, &fields["targetObject"]).unwrap_or(node), place, depth + 1),
            INSTALL_TARGET => {
                let installer =
                    self.node_at(source, &fields["installer"]).and_then(|own| self.script_on(own, INSTALLER));
                installer.into_iter().for_each(|installer| self.install(installer, place, depth + 1));
            }
            _ => {
                let text = Some(fields["label"].text()).filter(|own| !own.is_empty());
                let text = text.map_or_else(|| self.tree.scene[node].name.clone(), str::to_owned);
                let place = place.below(self.label(&text, control["icon"].reference()));
                if control["type"].int() == Some(SUBMENU) && fields["MenuSource"].flag_or(false) {
                    let parent = self.node_at(source, &fields["menuSource_otherObjectChildren"]).unwrap_or(node);
                    self.add_children(parent, &place, depth);
                } else {
                    self.add_control(control, self.items.get(&source.id).copied(), &place, &Scope::at(node));
                }
            }
        }
        true
    }

    fn add_children(&mut self, parent: NodeId, place: &Place, depth: usize) {
        for child in self.tree.scene[parent].children().to_vec() {
            self.add_source(child, place, depth);
        }
    }

    fn react(&mut self, script: Script<'a>) {
        let (fields, mut changes) = (script.fields, Vec::new());
        let targets = |own: &Self, list: &str| -> Vec<(NodeId, &'a Value)> {
            fields[list]
                .items()
                .iter()
                .filter_map(|entry| Some((own.referred(script, &entry["Object"])?, entry)))
                .collect()
        };
        match script.name {
            "ModularAvatarObjectToggle" => {
                let change =
                    |(node, entry): (NodeId, &Value)| (Property::active(node), switch(entry["Active"].flag_or(false)));
                changes.extend(targets(self, "m_objects").into_iter().map(change));
            }
            "ModularAvatarShapeChanger" => {
                for (node, entry) in targets(self, "m_shapes") {
                    let (name, deletes) = (entry["ShapeName"].text(), entry["ChangeType"].int_or(DELETE) == DELETE);
                    let deleted = Property::Deleted(node, name.into());
                    self.thresholds.extend(deletes.then(|| (deleted.clone(), fields["m_threshold"].float_or(0.01))));
                    changes.push((deleted, switch(deletes)));
                    changes.extend(
                        (!deletes)
                            .then(|| (Property::shape(node, name), Vec4::X * entry["Value"].float_or(0.0) / 100.0)),
                    );
                }
            }
            "ModularAvatarMaterialSetter" => {
                for (node, entry) in targets(self, "m_objects") {
                    let slot = Property::Slot(node, entry["MaterialIndex"].size());
                    changes.push((slot, self.material_number(entry["Material"].reference())));
                }
            }
            "ModularAvatarMaterialSwap" => changes = self.swaps(script),
            _ => return,
        }
        let item = self.lineage(script.node).find_map(|above| self.script_on(above, ITEM));
        let when = item.and_then(|item| self.items.get(&item.id)).copied();
        for (property, value) in changes {
            let is_inverted = fields["m_inverted"].flag_or(false);
            self.add_rule(property, Rule { value, when, by: None, owner: Some(script.node), is_inverted });
        }
    }

    fn swaps(&mut self, script: Script<'_>) -> Vec<(Property, Vec4)> {
        let (top, mut changes) = (self.referred(script, &script.fields["m_root"]).unwrap_or(self.root), Vec::new());
        for swap in script.fields["m_swaps"].items().iter().filter(|swap| swap["From"].reference().is_some()) {
            let [from, to] = ["From", "To"].map(|side| self.material_number(swap[side].reference()));
            for node in self.tree.scene.subtree(top) {
                let slots =
                    renderer(&self.tree.scene[node]).into_iter().flat_map(|own| own.materials.iter().enumerate());
                let slots = slots.filter(|(_, own)| Arc::ptr_eq(own, &self.materials[from.x as usize]));
                changes.extend(slots.map(|(index, _)| (Property::Slot(node, index), to)));
            }
        }
        changes
    }

    fn sync_shapes(&mut self, script: Script<'_>) {
        for binding in script.fields["Bindings"].items() {
            let Some(leader) = self.referred(script, &binding["ReferenceMesh"]) else { continue };
            let theirs = binding["Blendshape"].text();
            let own = Some(binding["LocalBlendshape"].text()).filter(|name| !name.trim().is_empty()).unwrap_or(theirs);
            let keys =
                binding["RemapCurve"]["m_Curve"].items().iter().filter(|_| binding["RemapCurveIsValid"].flag_or(true));
            let keys = keys.map(|key| ["time", "value"].map(|name| key[name].float_or(0.0) / 100.0)).collect();
            self.link_shapes((script.node, own), (leader, theirs), keys);
        }
    }

    pub(super) fn link_shapes(&mut self, own: (NodeId, &str), theirs: (NodeId, &str), keys: Vec<[f32; 2]>) {
        let [follower, leader] = [own, theirs].map(|(node, name)| Property::shape(node, name));
        if self.saved(&follower).and(self.saved(&leader)).is_some() {
            self.followers.insert(follower, (leader, keys));
            let [follower, leader] = [own, theirs].map(|(node, name)| Property::Deleted(node, name.into()));
            self.followers.insert(follower, (leader, Vec::new()));
        }
    }
}
