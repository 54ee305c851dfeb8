//! `OMI_seat`, `OMI_spawn_point` and `OMI_link`.

use glam::{Mat3, Quat, Vec3};
use resobridge_scene::NodeId;
use resobridge_scene::behaviour::{Seat, WebLink};
use resobridge_scene::components::SpawnPoint;
use resobridge_scene::{Diagnostic, Impact};
use serde::Deserialize;

use super::json::Extensions;
use super::{Import, Result};

/// The seat's points lie on its surface, and the hips are half a thigh above that and half a body ahead.
const HIPS_CLEARANCE_METRES: f32 = 0.1;

#[derive(Deserialize)]
struct SeatPoints {
    back: [f32; 3],
    knee: [f32; 3],
    foot: [f32; 3],
}

#[derive(Deserialize)]
struct Link {
    uri: String,
    title: Option<String>,
}

impl Import<'_> {
    pub(super) fn add_omi_components(&mut self, extensions: &Extensions, id: NodeId) {
        match extensions.parse("OMI_seat").and_then(|points| points.map(|points| self.seat(points)).transpose()) {
            Ok(seat) => seat.into_iter().for_each(|seat| self.scene[id].add(seat)),
            Err(cause) => self.warn_behaviour(id, format!("its seat is left out: {cause}")),
        }
        match extensions.parse("OMI_link") {
            Ok(Some(Link { uri, title })) => {
                let mut link = WebLink::new(uri);
                link.title = title;
                self.scene[id].add(link);
            }
            Ok(None) => {}
            Err(cause) => self.warn_behaviour(id, format!("its link is left out: {cause}")),
        }
        if extensions.get("OMI_spawn_point").is_some() {
            self.scene[id].add(SpawnPoint::default());
        }
    }

    fn seat(&self, SeatPoints { back, knee, foot }: SeatPoints) -> Result<Seat> {
        let [back, knee, foot] = [back, knee, foot].map(|point| self.mirror.vector(point.into()));
        let in_line = "its back, knee and foot do not span a plane";
        let forward = (knee - back).try_normalize().ok_or(in_line)?;
        let up: Vec3 = (knee - foot).reject_from_normalized(forward).try_normalize().ok_or(in_line)?;
        let mut seat = Seat::default();
        seat.hips = Some(back + (up + forward) * HIPS_CLEARANCE_METRES);
        seat.rotation = Quat::from_mat3(&Mat3::from_cols(up.cross(forward), up, forward)).normalize();
        Ok(seat)
    }

    pub(super) fn warn_behaviour(&mut self, id: NodeId, message: String) {
        let object = format!("node {:?}", self.scene[id].name);
        self.report(Diagnostic::warning("behaviour-skipped", message).about(object).impact(Impact::Behaviour));
    }
}
