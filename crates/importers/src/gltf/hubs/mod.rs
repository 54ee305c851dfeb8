//! `MOZ_hubs_components`. A component that has no counterpart stays as generic data under its own name.

mod scroll;

use std::collections::{BTreeSet, HashSet};
use std::f32::consts::PI;

use glam::{Quat, Vec2, Vec3};
use resobridge_scene::animation::Animation;
use resobridge_scene::behaviour::{Billboard, Seat, Teleporter, WebLink};
use resobridge_scene::components::{Aim, Align, Generic, Mirror, SpawnPoint, Text, Video, VideoLocation};
use resobridge_scene::{Color, Diagnostic, Node, NodeId, SourceComponent, Transform};
use serde::Deserialize;
use serde_json::Value;

use super::audio::Falloff;
use super::{Import, Result};

const EXTENSION: &str = "MOZ_hubs_components";

/// Avatars in Hubs have no legs and never sit, so a seat's waypoint is placed a standing person's hip height too low.
const HIPS_ABOVE_WAYPOINT_METRES: f32 = 0.9;
/// The node's scale sizes it. The video's own shape is not known before it is fetched.
const SCREEN_METRES: Vec2 = Vec2::new(1.0, 9.0 / 16.0);
const DEFAULT_FONT_SIZE_METRES: f32 = 0.075;

impl Import<'_> {
    pub(super) fn add_hubs_components(&mut self, nodes: &[(usize, NodeId)]) {
        self.report_material_components();
        let document = self.document;
        let scene =
            document.scenes.get(document.scene.unwrap_or_default().0).map(|scene| (&scene.extensions, NodeId::ROOT));
        let mut scrolled = HashSet::new();
        for (extensions, id) in nodes.iter().map(|&(index, id)| (&document.nodes[index].extensions, id)).chain(scene) {
            let Some(components) = extensions.get(EXTENSION) else { continue };
            for (name, fields) in components.as_object().into_iter().flatten() {
                let added = match name.as_str() {
                    "uv-scroll" => self.add_uv_scroll(fields, id, &mut scrolled),
                    _ => self.add_hubs_component(name, components, id),
                };
                if let Err(cause) = added {
                    self.warn_behaviour(id, format!("its Hubs component {name} is left out: {cause}"));
                }
            }
        }
    }

    fn report_material_components(&mut self) {
        let components =
            self.document.materials.iter().filter_map(|json| json.get("extensions")?[EXTENSION].as_object());
        let names: BTreeSet<&String> = components.flat_map(|components| components.keys()).collect();
        if !names.is_empty() {
            let warning = Diagnostic::warning("material-loss", "Hubs components on materials are left out");
            self.report(warning.listing(names.into_iter().cloned()));
        }
    }

    fn add_hubs_component(&mut self, name: &str, components: &Value, id: NodeId) -> Result<()> {
        let fields = &components[name];
        match name {
            // The first only names the node to other users, and the second is read with what it is for.
            "networked" | "audio-params" => {}
            "visible" => {
                self.scene[id].active &= id == NodeId::ROOT || *fields.get("visible").unwrap_or(fields) != false
            }
            "link" => self.scene[id].add(WebLink::new(fields["href"].as_str().ok_or("it has no href")?)),
            "spawn-point" => self.scene[id].add(SpawnPoint::default()),
            "waypoint" => self.add_waypoint(fields, id),
            "billboard" => {
                let mut billboard = Billboard::default();
                billboard.front = if self.mirror.aim() == Aim::Backward { Aim::Forward } else { Aim::Backward };
                billboard.is_upright = fields["onlyY"] == true;
                self.scene[id].add(billboard);
            }
            "audio" | "video" => self.add_media(name, fields, &components["audio-params"], id)?,
            "text" => self.add_facing_front(id, "Text", text(fields)?),
            "mirror" => {
                let mut mirror = Mirror::default();
                mirror.tint = color(&fields["color"]).map_or(mirror.tint, overlay_as_tint);
                self.add_facing_front(id, "Mirror", mirror);
            }
            "loop-animation" => self.loop_clips(fields),
            _ => self.scene[id].add(Generic::new(format!("{EXTENSION}.{name}"), fields.clone())),
        }
        Ok(())
    }

    fn add_waypoint(&mut self, fields: &Value, id: NodeId) {
        let (is, node) = (|flag: &str| fields[flag] == true, &mut self.scene[id]);
        if is("canBeSpawnPoint") {
            node.add(SpawnPoint::default());
        }
        if is("canBeClicked") && is("willDisableMotion") {
            let mut seat = Seat::default();
            seat.hips = Some(Vec3::Y * HIPS_ABOVE_WAYPOINT_METRES);
            node.add(seat);
        } else if is("canBeClicked") {
            let mut teleporter = Teleporter::new(id);
            teleporter.is_clicked = true;
            node.add(teleporter);
        }
    }

    /// Sound is played as a video without a screen, since only that can be fetched from an address.
    fn add_media(&mut self, name: &str, fields: &Value, parameters: &Value, id: NodeId) -> Result<()> {
        let mut video = Video::new(VideoLocation::Url(fields["src"].as_str().ok_or("it has no src")?.into()));
        video.playback.playing = fields["autoPlay"] != false;
        video.playback.looping = fields["loop"] != false;
        video.screen = (name == "video").then_some(SCREEN_METRES);
        let gain = parameters["gain"].as_f64().map_or(1.0, |gain| gain as f32);
        video.speaker =
            Falloff::deserialize(parameters).unwrap_or_default().speaker(gain, parameters["audioType"] != "stereo");
        if fields["projection"].as_str().is_some_and(|projection| projection != "flat") {
            self.warn_node("video-approximated", id, "its panoramic video is shown on a flat screen");
        }
        self.add_facing_front(id, if name == "video" { "Video" } else { "Audio" }, video);
        Ok(())
    }

    /// On a child, so that the node's own mesh stays. Hubs shows flat things towards +Z, and the scene towards -Z.
    fn add_facing_front(&mut self, parent: NodeId, name: &str, component: impl SourceComponent) {
        let turn = if self.mirror.aim() == Aim::Backward { Quat::from_rotation_y(PI) } else { Quat::IDENTITY };
        self.scene.add(parent, Node::new(name).at(Transform::new(Vec3::ZERO, turn, Vec3::ONE)).with(component));
    }

    fn loop_clips(&mut self, fields: &Value) {
        let names = fields["clip"].as_str().unwrap_or_default().split(',').filter(|name| !name.is_empty());
        let Some(animation) = self.scene[NodeId::ROOT].components_of_mut::<Animation>().next() else { return };
        for name in names.filter(|_| fields["paused"] != true) {
            animation.chosen.get_or_insert_default().push(name.into());
        }
    }
}

fn text(fields: &Value) -> Result<Text> {
    let mut text = Text::new(fields["value"].as_str().ok_or("it has no value")?);
    let size = fields["fontSize"].as_f64().map(|size| size as f32).filter(|size| size.is_finite() && *size > 0.0);
    let align = |name: &str| match fields[name].as_str() {
        Some("left" | "top" | "top-baseline") => Align::Start,
        Some("right" | "bottom" | "bottom-baseline") => Align::End,
        _ => Align::Center,
    };
    text.size = size.unwrap_or(DEFAULT_FONT_SIZE_METRES);
    text.color = color(&fields["color"]).map_or(text.color, |rgb| Color::Srgb(rgb.extend(1.0)));
    (text.horizontal, text.vertical) = (align("anchorX"), align("anchorY"));
    Ok(text)
}

/// From `#rrggbb`.
fn color(value: &Value) -> Option<Vec3> {
    let digits = value.as_str()?.strip_prefix('#').filter(|digits| digits.len() == 6)?;
    let [_, rgb @ ..] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    Some(Vec3::from(rgb.map(f32::from)) / 255.0)
}

/// A mirror's colour is neutral at its default, mid grey.
fn overlay_as_tint(rgb: Vec3) -> Color {
    Color::Srgb((rgb * 2.0).min(Vec3::ONE).extend(1.0))
}
