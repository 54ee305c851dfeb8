//! VRCFury's toggles, links and controllers, from what its components save.

use std::collections::BTreeMap;

use glam::Vec4;
use resobridge_scene::NodeId;
use resobridge_scene::components::Attachment;

use super::menu::{Control, Kind, Label, Place};
use super::parameters::{Authority, Scope};
use super::property::{Property, renderer, switch};
use super::{FX, Rule, Script, Wardrobe};
use crate::assets::{MAIN_MATERIAL, MAIN_TEXTURE};
use crate::format::{Guid, Reference, Target, Value};

pub(super) const SCRIPT: &str = "VRCFury";

/// They tune the upload, or repair what only Unity gets wrong.
const WITHOUT_EFFECT: [&str; 8] = [
    "AnchorOverrideFix2",
    "BlendshapeOptimizer",
    "BoundingBoxFix2",
    "DirectTreeOptimizer",
    "FixWriteDefaults",
    "MmdCompatibility",
    "Slot4Fix",
    "UnlimitedParameters",
];

/// The class and the data of what `{rid}` points to.
fn managed<'v>(script: Script<'v>, pointer: &Value) -> Option<(&'v str, &'v Value)> {
    let (id, all) = (pointer["rid"].or(&pointer["id"]).int()?, &script.fields["references"]);
    let listed = all["RefIds"].items().iter().find(|entry| entry["rid"].int() == Some(id));
    let entry = listed.or_else(|| all.get(&format!("{id:08X}")))?;
    Some((entry["type"]["class"].text(), &entry["data"])).filter(|(class, _)| !class.is_empty())
}

/// A wrapped reference. Its text has no file ID for a file's main object, so `main` says that.
fn asset(wrapped: &Value, main: i64) -> Option<Reference> {
    wrapped.reference().or(wrapped["objRef"].reference()).or_else(|| {
        let mut parts = wrapped["id"].text().split('|').next()?.split(':');
        let target = Target::External(Guid::parse(parts.next()?)?);
        Some(Reference { id: parts.next().and_then(|id| id.parse().ok()).unwrap_or(main), target })
    })
}

/// The submenus and the label in a path. `\/` is a slash in a name.
fn menu_path(path: &str) -> Vec<Label> {
    let names = path.replace("\\/", "\0");
    names.split('/').filter(|name| !name.is_empty()).map(|name| Label::plain(&name.replace('\0', "/"))).collect()
}

impl Wardrobe<'_> {
    pub(super) fn read_fury(&mut self) {
        let mut tagged = BTreeMap::<String, Vec<usize>>::new();
        for script in self.named(SCRIPT) {
            let pointers = script.fields["config"]["features"].items().iter().chain([&script.fields["content"]]);
            for (ordinal, (class, data)) in pointers.filter_map(|pointer| managed(script, pointer)).enumerate() {
                let owner = format!("{} {ordinal}", self.expanded.stable_id(script.id));
                match class {
                    "Toggle" => self.fury_toggle(script, data, &owner, &mut tagged),
                    "ArmatureLink" => self.armature_link(script, data),
                    "FullController" => self.full_controller(script, data, owner),
                    "BlendShapeLink" => self.blend_shape_link(script, data),
                    "ApplyDuringUpload" => self.add_actions(script, &data["action"], &Rule::default()),
                    "DeleteDuringUpload" => self.add_rule(Property::active(script.node), Rule::default()),
                    _ if WITHOUT_EFFECT.contains(&class) => {}
                    _ => self.not_converted(&format!("{class} of VRCFury"), script.node),
                }
            }
        }
        for rivals in tagged.values() {
            let parameters: Vec<_> = rivals.iter().map(|index| self.controls[*index].parameter).collect();
            for control in rivals {
                let control = &mut self.controls[*control];
                control.also.extend(parameters.iter().filter(|own| **own != control.parameter).map(|own| (*own, 0.0)));
            }
        }
    }

    fn fury_toggle(
        &mut self,
        script: Script<'_>,
        data: &Value,
        owner: &str,
        tagged: &mut BTreeMap<String, Vec<usize>>,
    ) {
        let global = self
            .parameter(&data["globalParam"], &Scope::at(self.root))
            .filter(|_| data["useGlobalParam"].flag_or(false));
        let parameter = global.unwrap_or_else(|| self.parameters.named(&format!("Toggle ({owner})")));
        let (default, kind, rule) = if data["slider"].flag_or(false) {
            (data["defaultSliderValue"].float_or(0.0), Kind::Dial(0.0), Rule { by: Some(parameter), ..Rule::default() })
        } else {
            let kind = if data["holdButton"].flag_or(false) { Kind::Button(1.0) } else { Kind::Toggle(1.0) };
            (data["defaultOn"].float_or(0.0), kind, Rule { when: Some((parameter, 1.0)), ..Rule::default() })
        };
        self.parameters.suggest(parameter, default, Authority::MenuItem);
        self.add_actions(script, &data["state"], &rule);
        let mut path = menu_path(data["name"].text());
        let Some(last) = path.last_mut().filter(|_| self.has_room(&Place::default(), 0)) else { return };
        last.icon = self
            .label(&last.text, asset(&data["icon"], MAIN_TEXTURE).filter(|_| data["enableIcon"].flag_or(false)))
            .icon;
        let tags = data["exclusiveTag"].text().split(',').map(str::trim).filter(|tag| !tag.is_empty());
        for tag in tags.filter(|_| data["enableExclusiveTag"].flag_or(false)) {
            tagged.entry(tag.into()).or_default().push(self.controls.len());
            if data["exclusiveOffState"].flag_or(false) {
                self.approximated("a toggle does not come on by itself when its rivals are off", data["name"].text());
            }
        }
        if data["enableDriveGlobalParam"].flag_or(false) {
            self.not_converted("parameter that a VRCFury toggle drives", script.node);
        }
        self.controls.push(Control::new(path, parameter, kind));
    }

    fn add_actions(&mut self, script: Script<'_>, state: &Value, rule: &Rule) {
        for (class, data) in state["actions"].items().iter().filter_map(|pointer| managed(script, pointer)) {
            let is_elsewhere = data["androidActive"].flag_or(false) && !data["desktopActive"].flag_or(false);
            if is_elsewhere || data["localOnly"].flag_or(false) {
                continue;
            }
            for (property, value) in self.action(script, class, data) {
                self.add_rule(property, Rule { value, ..rule.clone() });
            }
        }
    }

    fn action(&mut self, script: Script<'_>, class: &str, data: &Value) -> Vec<(Property, Vec4)> {
        let chosen = ["renderer", "renderer2", "obj"].iter().find_map(|name| self.node_at(script, &data[*name]));
        let nodes =
            |takes_all: bool| if takes_all { self.tree.scene.subtree(self.root) } else { Vec::from_iter(chosen) };
        match (class, chosen) {
            ("ObjectToggleAction", Some(node)) => {
                let is_on = match data["mode"].int().filter(|_| data["version"].int_or(0) >= 1) {
                    Some(mode @ 0..=1) => mode == 0,
                    _ => !self.tree.scene[node].active,
                };
                // At rest it is the other way, however it was saved. The first toggle of it decides.
                if !self.rules.contains_key(&Property::active(node)) && node != self.root {
                    self.tree.scene[node].active = !is_on;
                }
                vec![(Property::active(node), switch(is_on))]
            }
            ("BlendShapeAction", _) => {
                let (name, weight) =
                    (data["blendShape"].text(), Vec4::X * data["blendShapeValue"].float_or(100.0) / 100.0);
                nodes(data["allRenderers"].flag_or(true))
                    .into_iter()
                    .map(|node| (Property::shape(node, name), weight))
                    .collect()
            }
            ("MaterialAction", Some(node)) => {
                let slot = Property::Slot(node, data["materialIndex"].size());
                Vec::from_iter(
                    asset(&data["mat"], MAIN_MATERIAL).map(|material| (slot, self.material_number(Some(material)))),
                )
            }
            ("MaterialPropertyAction", _) => {
                let value = match data["propertyType"].int_or(0) {
                    0 => Vec4::X * data["value"].float_or(0.0),
                    1 => data["valueColor"].rgba_or(Vec4::ONE),
                    _ => data["valueVector"].vec4(),
                };
                let change = |node| (Property::Material(node, data["propertyName"].text().into()), value);
                nodes(data["affectAllMeshes"].flag_or(false)).into_iter().map(change).collect()
            }
            ("AnimationClipAction", _) => {
                let scope = self.nearest_first(script.node);
                let clip = asset(&data["clip"], 7_400_000).map(|clip| self.clip(clip, &scope)).unwrap_or_default();
                clip.properties.keys().map(|property| (property.clone(), clip.final_value(property))).collect()
            }
            ("ObjectToggleAction" | "MaterialAction", None) => Vec::new(),
            _ => {
                self.not_converted(&format!("{class} of VRCFury"), script.node);
                Vec::new()
            }
        }
    }

    /// Paths are tried from the node, and then from each above it.
    fn nearest_first(&self, node: NodeId) -> Scope {
        Scope { tops: self.lineage(node).chain([self.root]).collect(), ..Scope::at(self.root) }
    }

    fn full_controller(&mut self, script: Script<'_>, data: &Value, owner: String) {
        let rewrite =
            |own: &Value| (own["from"].text().into(), (!own["delete"].flag_or(false)).then(|| own["to"].text().into()));
        let scope = Scope {
            private: Some((owner, data["globalParams"].items().iter().map(|name| name.text().into()).collect())),
            rewrites: data["rewriteBindings"].items().iter().map(rewrite).collect(),
            ..self.nearest_first(self.node_at(script, &data["rootObjOverride"]).unwrap_or(script.node))
        };
        data["prms"]
            .items()
            .iter()
            .for_each(|entry| self.read_parameters(asset(&entry["parameters"], 11_400_000), &scope));
        for entry in data["controllers"].items() {
            match asset(&entry["controller"], 9_100_000) {
                Some(controller) if entry["type"].int_or(FX) == FX => self.read_controller(controller, &scope),
                Some(_) => self.not_converted("merged animator for a layer other than FX", script.node),
                None => {}
            }
        }
        for entry in data["menus"].items() {
            let place =
                menu_path(entry["prefix"].text()).into_iter().fold(Place::default(), |place, label| place.below(label));
            asset(&entry["menu"], 11_400_000).into_iter().for_each(|menu| self.add_menu(menu, &place, &scope));
        }
    }

    fn link_target(&self, script: Script<'_>, data: &Value) -> Option<NodeId> {
        if data["version"].int_or(0) < 6 {
            return match data["bonePathOnAvatar"].text() {
                "" => self.bone(data["boneOnAvatar"].size()),
                path => self.tree.descendant(self.root, path),
            };
        }
        data["linkTo"].items().iter().find_map(|link| {
            let top = match (link["useBone"].flag_or(false), link["useObj"].flag_or(false)) {
                (true, _) => self.bone(link["bone"].size())?,
                (_, true) => self.node_at(script, &link["obj"])?,
                _ => self.root,
            };
            self.tree.descendant(top, link["offset"].text())
        })
    }

    fn armature_link(&mut self, script: Script<'_>, data: &Value) {
        let Some((top, target)) = self.node_at(script, &data["propBone"]).zip(self.link_target(script, data)) else {
            return self.not_converted("Armature Link whose bones are not found", script.node);
        };
        let scene = &self.tree.scene;
        let stated = Some(data["removeBoneSuffix"].text()).filter(|suffix| !suffix.trim().is_empty());
        let extra = stated.map_or_else(|| scene[top].name.replacen(&scene[target].name, "", 1), str::to_owned);
        let (mut attachment, is_old) = (Attachment::to(target), data["version"].int_or(0) < 7);
        let is_recursive = if is_old { data["linkMode"].int() != Some(3) } else { data["recursive"].flag_or(false) };
        let snapped_once = data["keepBoneOffsets2"].int().filter(|own| *own != 0).map_or(is_recursive, |own| own == 2);
        let snaps = |name: &str| if is_old { snapped_once } else { data[name].flag_or(false) };
        (attachment.snaps_position, attachment.snaps_rotation) = (snaps("alignPosition"), snaps("alignRotation"));
        // An outfit's bones often differ from the avatar's by a factor that its meshes make up for.
        attachment.snaps_scale = snaps("alignScale") && !is_recursive;
        let bare =
            |name: &str| is_recursive.then(|| if extra.is_empty() { name.into() } else { name.replace(&extra, "") });
        self.merge(top, &attachment, &bare);
    }

    fn blend_shape_link(&mut self, script: Script<'_>, data: &Value) {
        let scene = &self.tree.scene;
        let is_base = |node: &NodeId| scene[*node].name == data["baseObj"].text() && renderer(&scene[*node]).is_some();
        let Some(base) =
            scene.subtree(self.root).into_iter().filter(is_base).min_by_key(|own| self.lineage(*own).count())
        else {
            return self.not_converted("Blendshape Link whose base is not found", script.node);
        };
        let is_taken = |name: &&String| data["excludes"].items().iter().all(|own| own["name"].text() != *name);
        let all = renderer(&scene[base]).into_iter().flat_map(|own| &own.mesh.blend_shapes).filter(is_taken);
        let mut pairs: Vec<[String; 2]> =
            all.filter(|_| data["includeAll"].flag_or(true)).map(|name| [name.clone(), name.clone()]).collect();
        pairs.extend(data["includes"].items().iter().map(|own| {
            let [linked, base] = ["nameOnLinked", "nameOnBase"].map(|name| own[name].text());
            [[linked, base], [base, linked]].map(|[own, other]| if own.is_empty() { other } else { own }.to_owned())
        }));
        for skin in data["linkSkins"].items() {
            let Some(node) = self.node_at(script, &skin["renderer"]) else { continue };
            pairs.iter().for_each(|[own, theirs]| self.link_shapes((node, own), (base, theirs), Vec::new()));
        }
    }
}
