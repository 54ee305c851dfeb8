//! What follows states.

use glam::{Vec3, Vec4};
use resobridge_scene::NodeId;
use resobridge_scene::animation::{NodeProperty, Target};
use resobridge_scene::behaviour::{Change, Condition, Reaction, StateRef, Test};
use resobridge_scene::limits::Limit;

use super::states::value;
use super::tables::{self, Several, When};
use super::{Reader, Tables, finite, listed, number, required};
use crate::Address;
use crate::members::{Place, Result};

/// A list of nodes and a material for all below each of them multiply.
const CHANGES: Limit = Limit::new(100_000, "changes");

impl Reader<'_> {
    pub(super) fn reactions(&mut self, tables: &Tables) -> Result<()> {
        let mut count = 0;
        for (place, when) in listed(tables.when.as_ref(), &Place::default(), "when") {
            let mut reaction = Reaction::default();
            let When { state, is, not, at_least, below, .. } = when.clone();
            let own = tables::Condition { state, is, not, at_least, below };
            if own.state.is_some() || when.by.is_none() || !tests(&own, &place)?.is_empty() {
                reaction.when = self.conditions(&own, &place)?;
            }
            for (place, other) in listed(when.and.as_ref(), &place, "and") {
                reaction.when.extend(self.conditions(other, &place)?);
            }
            reaction.by = when.by.as_ref().map(|name| StateRef::named(self.node, name));
            reaction.seconds = number(when.seconds, "seconds", &place)?;
            reaction.switches_both_ways = true;
            let named = listed(when.on.as_ref(), &place, "on");
            let named: Vec<NodeId> = named.iter().filter_map(|(place, path)| self.find(path, place)).collect();
            for node in if when.on.is_some() { named } else { vec![self.node] } {
                let changes = self.changes(node, when, &place)?;
                count += changes.len();
                CHANGES.check("this node's `when`", count).map_err(|cause| place.error(cause))?;
                reaction.changes.extend(changes);
            }
            self.add(reaction);
        }
        Ok(())
    }

    fn conditions(&self, table: &tables::Condition, place: &Place) -> Result<Vec<Condition>> {
        let state = StateRef::named(self.node, required(table.state.as_ref(), "state", place)?);
        let tests = Some(tests(table, place)?).filter(|tests| !tests.is_empty());
        let tests = tests.unwrap_or_else(|| vec![Test::Is(true.into())]);
        Ok(tests.into_iter().map(|test| Condition::new(state.clone(), test)).collect())
    }

    fn changes(&mut self, node: NodeId, when: &When, place: &Place) -> Result<Vec<Change>> {
        let mut changes: Vec<Change> = when.active.map(|is_on| Change::active(node, is_on)).into_iter().collect();
        let posed = pose(when, place)?.into_iter();
        changes.extend(posed.map(|(property, value)| Change::Value(Target::Node(node, property), value)));
        for (name, weight) in &when.shapes {
            changes.push(Change::blend_shape(node, name, finite([*weight], &place.key("shapes").key(name))?[0]));
        }
        for (component, &is_on) in &when.enabled {
            resobridge_bindings::schema()
                .resolve(component)
                .map_err(|cause| place.key("enabled").key(component).error(cause))?;
            changes.push(Change::Enabled { node, component: component.clone(), is_on });
        }
        for (key, value) in &when.set {
            members((node, key), value, &place.key("set").key(key), &mut changes)?;
        }
        changes.extend(when.play.clone().map(|name| Change::Clip { node, name }));
        if let Some(name) = &when.material {
            let place = place.key("material");
            changes.extend(self.around.swaps(node, name, &place.0).map_err(|cause| place.error(cause))?);
        } else if changes.is_empty() {
            let keys = "`active`, `position`, `rotation`, `scale`, `material`, `play`, `shapes`, `enabled` or `set`";
            return Err(place.error(format_args!("it changes nothing; expected {keys}")));
        }
        Ok(changes)
    }
}

/// Without quotes, TOML reads `Light.Intensity = 2` as a table inside a table.
fn members(
    (node, address): (NodeId, &str),
    value: &toml::Value,
    place: &Place,
    changes: &mut Vec<Change>,
) -> Result<()> {
    match value.as_table() {
        Some(table) if Address::parse(address).is_ok_and(|own| own.hops.is_empty()) => table
            .iter()
            .try_for_each(|(key, value)| members((node, &format!("{address}.{key}")), value, &place.key(key), changes)),
        _ => {
            Address::parse(address).map_err(|cause| place.error(cause))?;
            changes.push(Change::Member { node, address: address.to_owned(), value: crate::json(value) });
            Ok(())
        }
    }
}

fn tests(table: &tables::Condition, place: &Place) -> Result<Vec<Test>> {
    let tests = [
        table.is.as_ref().map(|own| value(own, &place.key("is"))).transpose()?.map(Test::Is),
        table.not.as_ref().map(|own| value(own, &place.key("not"))).transpose()?.map(Test::IsNot),
        number(table.at_least, "at_least", place)?.map(Test::AtLeast),
        number(table.below, "below", place)?.map(Test::Below),
    ];
    Ok(tests.into_iter().flatten().collect())
}

fn pose(when: &When, place: &Place) -> Result<Vec<(NodeProperty, Vec4)>> {
    let mut parts = Vec::new();
    if let Some(position) = when.position {
        parts.push((NodeProperty::Position, Vec3::from(finite(position, &place.key("position"))?).extend(0.0)));
    }
    if let Some(numbers) = &when.rotation {
        let place = place.key("rotation");
        let rotation = crate::rotation(finite(numbers, &place)?).map_err(|cause| place.error(cause))?;
        parts.push((NodeProperty::Rotation, rotation.into()));
    }
    if let Some(scale) = &when.scale {
        let place = place.key("scale");
        let factors: [f32; 3] = match scale {
            Several::One(factor) => [*factor; 3],
            Several::List(factors) => factors[..].try_into().map_err(|_| place.error("expected one number, or 3"))?,
        };
        parts.push((NodeProperty::Scale, Vec3::from(finite(factors, &place)?).extend(0.0)));
    }
    Ok(parts)
}
