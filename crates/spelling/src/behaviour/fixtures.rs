//! Seats, teleporters, links, billboards, merges and constraints.

use glam::{Quat, Vec3};
use resobridge_scene::behaviour::{Billboard, Constraint, ConstraintKind, ConstraintSource, Seat, Teleporter, WebLink};
use resobridge_scene::components::{Aim, Attachment};

use super::tables::{self, Tie};
use super::{Reader, Tables, finite, listed, number, required};
use crate::members::{Place, Result};

impl Reader<'_> {
    pub(super) fn fixtures(&mut self, tables: &Tables) -> Result<()> {
        let top = Place::default();
        if let Some(table) = &tables.seat {
            let (place, mut seat) = (top.key("seat"), Seat::default());
            seat.hips = vector(table.hips, "hips", &place)?;
            seat.rotation = Quat::from_rotation_y(number(table.turn, "turn", &place)?.unwrap_or(0.0).to_radians());
            self.add(seat);
        }
        if let Some(table) = &tables.teleport {
            let place = top.key("teleport");
            if let Some(to) = self.find(required(table.to.as_ref(), "to", &place)?, &place.key("to")) {
                let mut teleporter = Teleporter::new(to);
                teleporter.is_clicked = table.click;
                self.add(teleporter);
            }
        }
        if let Some(table) = &tables.link {
            let place = top.key("link");
            let mut link = WebLink::new(required(table.url.as_ref(), "url", &place)?);
            if !link.is_web_page() {
                return Err(place.key("url").error("a link starts with https:// or http://"));
            }
            link.title.clone_from(&table.title);
            self.add(link);
        }
        if let Some(table) = &tables.billboard {
            let mut billboard = Billboard::default();
            billboard.front = if table.forward { Aim::Forward } else { Aim::Backward };
            billboard.is_upright = table.upright;
            self.add(billboard);
        }
        if let Some(table) = &tables.merge {
            let place = top.key("merge");
            if let Some(into) = self.find(required(table.into.as_ref(), "into", &place)?, &place.key("into")) {
                let mut attachment = Attachment::to(into);
                attachment.affixes = Some([table.prefix.clone(), table.suffix.clone()]);
                self.add(attachment);
            }
        }
        listed(tables.constraint.as_ref(), &top, "constraint")
            .iter()
            .try_for_each(|(place, own)| self.constraint(own, place))
    }

    fn constraint(&mut self, table: &tables::Constraint, place: &Place) -> Result<()> {
        let paths = listed(Some(required(table.to.as_ref(), "to", place)?), place, "to");
        let weights = table.weights.clone().unwrap_or_else(|| vec![1.0; paths.len()]);
        if finite(&weights, &place.key("weights"))?.len() != paths.len() || weights.iter().any(|own| *own < 0.0) {
            let cause = format!("expected {} weight(s) of 0 or more, one for each node", paths.len());
            return Err(place.key("weights").error(cause));
        }
        let (axis, up) = (vector(table.axis, "axis", place)?, vector(table.up, "up", place)?);
        let kind = match table.kind {
            Tie::Aim => ConstraintKind::Aim { axis: axis.unwrap_or(Vec3::Z), up: up.unwrap_or(Vec3::Y) },
            _ if axis.or(up).is_some() => return Err(place.error("only an `aim` constraint has `axis` and `up`")),
            Tie::Parent => ConstraintKind::Parent,
            Tie::Position => ConstraintKind::Position,
            Tie::Rotation => ConstraintKind::Rotation,
            Tie::Scale => ConstraintKind::Scale,
        };
        let sources = paths.iter().zip(weights).filter_map(|((place, path), weight)| {
            let mut source = ConstraintSource::new(self.find(path, place)?, weight);
            source.offset.take_if(|_| table.keep_offset);
            Some(source)
        });
        let mut constraint = Constraint::new(kind, sources);
        constraint.weight = number(table.weight, "weight", place)?.unwrap_or(1.0);
        self.add(constraint);
        Ok(())
    }
}

fn vector(numbers: Option<[f32; 3]>, key: &str, place: &Place) -> Result<Option<Vec3>> {
    numbers.map(|numbers| finite(numbers, &place.key(key)).map(Vec3::from)).transpose()
}
