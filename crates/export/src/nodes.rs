//! Slots become nodes.

use std::collections::HashSet;

use glam::{Quat, Vec3, Vec4};
use resobridge_sandbox::{ComponentView, MemberView, SlotView, Target, World};
use serde_json::{Value, json};

use crate::document::append;
use crate::{Exporter, Settings, axes, is_asset};

impl Exporter {
    pub(crate) fn add_nodes(&mut self, world: &World) {
        let slots = exported_slots(world);
        self.document.json["scene"] = 0.into();
        self.document.add("scenes", json!({}));
        for &slot in &slots {
            let parent = slot.parent().and_then(|parent| self.nodes.get(&parent.serial()).copied());
            let index = self.add_node(parent, node(slot));
            self.nodes.insert(slot.serial(), index);
        }
        let coarse = coarser_renderers(world);
        for slot in slots {
            let is_active = |slot: SlotView<'_>| slot.member("isActive").and_then(MemberView::get) != Some(false);
            let is_shown = slot.ancestors().all(is_active);
            for component in slot.components() {
                let add: fn(&mut Self, ComponentView<'_>, usize) = match component.type_name() {
                    "MeshRenderer" | "SkinnedMeshRenderer" => Self::add_renderer,
                    "Light" => Self::add_light,
                    "Camera" => Self::add_camera,
                    _ => continue,
                };
                self.used.insert(component.serial());
                // Cameras are always sent disabled.
                let is_enabled = component.is("Camera") || Settings(component).get("Enabled") != Some(false);
                if coarse.contains(&component.serial()) {
                    self.lose(component, "only the finest level of detail is exported");
                } else if let Some(effect) = effect_drawn_by(component) {
                    self.lose(component, format!("glTF has no {effect}, so that is left out"));
                } else if is_shown && is_enabled {
                    let node = self.nodes[&slot.serial()];
                    add(self, component, node);
                } else {
                    self.lose(component, format!("its {} is switched off, so it is left out", component.type_name()));
                }
            }
        }
    }

    pub(crate) fn add_node(&mut self, parent: Option<usize>, node: Value) -> usize {
        let index = self.document.add("nodes", node);
        match parent {
            Some(parent) => append(&mut self.document.json["nodes"][parent]["children"], index),
            None => append(&mut self.document.json["scenes"][0]["nodes"], index),
        };
        index
    }
}

fn node(slot: SlotView<'_>) -> Value {
    let mut node = json!({ "name": slot.name() });
    if slot.position() != Vec3::ZERO {
        node["translation"] = json!(axes::vector(slot.position()).to_array());
    }
    if slot.rotation() != Quat::IDENTITY {
        node["rotation"] = json!(axes::rotation(Vec4::from(slot.rotation())).to_array());
    }
    if slot.scale() != Vec3::ONE {
        node["scale"] = json!(slot.scale().to_array());
    }
    node
}

/// Parents first. The world's root, markers, and slots that only store assets are left out.
fn exported_slots(world: &World) -> Vec<SlotView<'_>> {
    let mut slots: Vec<_> = world.root().walk().skip(1).filter(|slot| !slot.is_marker()).collect();
    let mut stores = HashSet::new();
    for slot in slots.iter().rev() {
        let (components, children) = (slot.components(), slot.children());
        let is_empty = components.is_empty() && children.is_empty();
        let holds_stores = children.iter().all(|child| stores.contains(&child.serial()));
        if !is_empty && holds_stores && components.into_iter().all(is_asset) {
            stores.insert(slot.serial());
        }
    }
    slots.retain(|slot| !stores.contains(&slot.serial()));
    slots
}

/// As an ordinary mesh, such a renderer would hide what lies under it.
fn effect_drawn_by(renderer: ComponentView<'_>) -> Option<&'static str> {
    let material = Settings(renderer).list("Materials").first()?.target()?.component()?;
    let is_overlay = material.is("UnlitMaterial")
        && Settings(material).get::<f32>("OffsetUnits").is_some_and(|units| units < 0.0)
        && renderer.slot().components().iter().filter(|other| other.is("MeshRenderer")).count() > 1;
    material.is("FogBoxVolumeMaterial").then_some("fog").or(is_overlay.then_some("baked light"))
}

fn coarser_renderers(world: &World) -> HashSet<usize> {
    let renderers = |level: &MemberView<'_>| -> Vec<usize> {
        let references = level.member("Renderers").map(MemberView::elements).unwrap_or_default();
        references.into_iter().filter_map(|reference| reference.target().and_then(Target::serial)).collect()
    };
    let mut coarse = HashSet::new();
    for group in world.components("LODGroup") {
        let levels: Vec<_> = Settings(group).list("LODs").iter().map(renderers).collect();
        coarse.extend(levels.iter().flatten().filter(|renderer| !levels[0].contains(renderer)));
    }
    coarse
}
