//! Pulls members' values, and added and deleted components.

use std::collections::BTreeMap;
use std::sync::Arc;

use resobridge_bindings::{Binding, schema};
use resobridge_bridge::pull::{Claim, DeclaredObject, LiveObject};
use resobridge_link::{Content, Field, Member, Value as Primitive};
use resobridge_scene::NodeId;
use toml_edit::{InlineTable, Table, Value};

use super::Puller;
use super::sites::Site;
use super::slots::is_passing;
use super::targets::{Targets, references};
use crate::edit::spell;
use crate::engine::{self, Action, Written};
use crate::error::Result;
use crate::path::Paths;
use crate::place::Place;
use resobridge_spelling::{Address, short};

impl<'a> Puller<'a> {
    pub fn pull_components(&mut self) -> Result<()> {
        let added = self.added_components();
        let copy = self.copy;
        let components = || copy.declared.iter().filter(|object| object.binding.is_some());
        let is_changed = |own: &DeclaredObject| own.is_deleted || own.live.iter().any(|live| !live.edited.is_empty());
        let has_news = !added.is_empty() || components().any(is_changed);
        let targets = if has_news { Targets::new(self, &added) } else { Targets::default() };
        let mut new_edits = BTreeMap::new();
        for object in components() {
            if object.has_other_asset {
                self.skip(&object.label, "it was given another asset, whose data cannot be read back");
            }
            if is_changed(object) {
                let Some(first) = targets.by_key.get(&object.key) else {
                    self.skip(&object.label, "no node of the scene leads to this component");
                    continue;
                };
                for (node, address) in
                    [first].into_iter().chain(targets.in_other_sources.get(&object.key).into_iter().flatten())
                {
                    self.write_edit(object, (*node, address), &targets, &mut new_edits)?;
                }
            }
        }
        self.pull.pulled.dedup();
        let mut attached = BTreeMap::<NodeId, Vec<Arc<Binding>>>::new();
        for (node, live) in added {
            let type_name = live.type_name.clone().unwrap_or_default();
            let bindings = attached
                .entry(node)
                .or_insert_with(|| self.attached(node).map(|written| Arc::clone(&written.binding)).collect());
            bindings.push(Arc::new(Binding::new(type_name.clone())));
            let key = engine::keys(&*bindings).pop().unwrap_or_default();
            let label = format!("{} ({})", self.tree.path_between(NodeId::ROOT, node), short(&type_name));
            let site = self.site(node, &mentioned(live, &targets))?;
            let table = Table::from_iter([("type", shortest(&type_name))]);
            let site = site.with_route(self.document_at(&site)?.push(&site.route, "component", table)?);
            for (member, fault) in self.write_members(&site, (node, live), &targets)? {
                fault.into_iter().for_each(|cause| self.leave(live, format!("{member} {cause}")));
            }
            self.pull.pulled.push(format!("{label}: added"));
            self.pull.claims.push(Claim::Component { object: live.clone(), converter: engine::CONVERTER, key });
        }
        Ok(())
    }

    fn attached(&self, node: NodeId) -> impl Iterator<Item = &Written> {
        crate::engine::written(&self.tree[node]).filter(|written| written.action == Action::Attach)
    }

    fn added_components(&mut self) -> Vec<(NodeId, &'a LiveObject)> {
        let foreign: std::collections::BTreeSet<&str> =
            self.copy.added.iter().map(|object| object.id.as_str()).collect();
        let mut found = Vec::new();
        for (live, type_name) in
            self.added().into_iter().filter_map(|object| Some((object, object.type_name.as_ref()?)))
        {
            let cause = match self.nodes.get(live.container.as_str()) {
                // Its slot cannot be saved.
                None if foreign.contains(live.container.as_str()) => continue,
                None => "it was added to a slot that is no node",
                Some(_) if is_passing(live) => "it is not persistent",
                Some(_) if !Binding::by_name(type_name).is_ok_and(|known| known.type_name == *type_name) => {
                    "this release does not know its type"
                }
                Some(&node) => {
                    found.push((node, live));
                    continue;
                }
            };
            self.leave(live, cause);
        }
        found
    }

    /// Changes the component's own table if the file has one, else an `edit` table.
    fn write_edit(
        &mut self,
        object: &DeclaredObject,
        (node, address): (NodeId, &Address),
        targets: &Targets<'_>,
        new_edits: &mut BTreeMap<String, Site>,
    ) -> Result<()> {
        let type_name = object.binding.as_ref().map_or("", |binding| &binding.type_name);
        let keys = engine::keys(self.attached(node).map(|written| &written.binding));
        let own = self
            .attached(node)
            .zip(keys)
            .find(|(_, key)| object.is_declared_as(key))
            .map(|(written, _)| written.place.clone());
        let (scene_site, others) =
            (self.own_site(node)?, object.live.as_ref().map(|live| mentioned(live, targets)).unwrap_or_default());
        let is_in = |place: &Place, site: &Site| {
            place.text.path == site.text.path
                && place.route.len() == site.route.len() + 2
                && place.route.starts_with(&site.route)
        };
        let site = if own.as_ref().is_some_and(|place| is_in(place, &scene_site)) {
            scene_site.clone()
        } else {
            self.site(node, &others)?
        };
        let edits = crate::engine::written(&self.tree[node])
            .filter(|written| written.action == Action::Change(address.clone()));
        let edits: Vec<Place> = edits.map(|written| written.place.clone()).collect();
        let existing = own.iter().filter(|_| !object.is_deleted).chain(&edits).rfind(|place| is_in(place, &site));
        // Instances that share a base share its new table.
        let identity = format!("{:?} {:?} {address}", site.text.path, site.route);
        let table =
            match existing.map(|place| site.with_route(place.route.to_vec())).or(new_edits.get(&identity).cloned()) {
                Some(table) => table,
                None => {
                    let mut table = Table::from_iter([("type", shortest(type_name))]);
                    table.extend((*address != Address::new(short(type_name), 1)).then(|| ("at", address.to_string())));
                    let table = site.with_route(self.document_at(&site)?.push(&site.route, "edit", table)?);
                    new_edits.entry(identity).or_insert(table).clone()
                }
            };
        let Some(live) = &object.live else {
            self.pull.pulled.push(format!("{}: removed", object.label));
            return self.set(&table, "remove", true.into());
        };
        for (member, fault) in self.write_members(&table, (node, live), targets)? {
            if let Some(cause) = fault {
                self.skip(&object.label, format!("{member} {cause}"));
                continue;
            }
            for hiding in edits.iter().filter(|place| site.is_in_base() && is_in(place, &scene_site)) {
                self.drop_key(&hiding.text, &hiding.route, &member)?;
            }
            self.pull.pulled.push(format!("{}: {member}", object.label));
        }
        Ok(())
    }

    /// Returns the name of each edited member, and why it could not be written.
    fn write_members(
        &mut self,
        site: &Site,
        (node, live): (NodeId, &LiveObject),
        targets: &Targets<'_>,
    ) -> Result<Vec<(String, Option<&'static str>)>> {
        let own_type = schema().parse_type(live.type_name.as_deref().unwrap_or_default());
        let others: Vec<NodeId> = mentioned(live, targets).into_iter().filter(|&other| other != node).collect();
        self.keep_track_of(&others, site)?;
        let mut written = Vec::new();
        for (name, member) in live.edited.iter().filter_map(|name| Some((name, live.members.get(name)?))) {
            let shape = own_type.as_ref().ok().and_then(|own_type| schema().member(own_type, name).ok());
            if member.content == Content::Empty || shape.as_ref().is_some_and(|known| known.shape.is_output()) {
                continue;
            }
            match shape.ok_or("is unknown to this release").and_then(|_| self.spell(site, node, member, targets)) {
                Ok(value) => {
                    self.set(site, name, value)?;
                    written.push((name.to_string(), None));
                }
                Err(cause) => written.push((name.to_string(), Some(cause))),
            }
        }
        Ok(written)
    }

    fn spell(
        &self,
        site: &Site,
        node: NodeId,
        member: &Member,
        targets: &Targets<'_>,
    ) -> std::result::Result<Value, &'static str> {
        const UNREADABLE: &str = "holds data that cannot be read back";
        let inner = |member| self.spell(site, node, member, targets);
        Ok(match &member.content {
            // Such an address dies with the running world.
            Content::Field(Field::Value(Primitive::Uri(Some(url)))) if url.starts_with("local:") => {
                return Err("leads to an asset that only this world has, and whose data cannot be read back");
            }
            Content::Field(field) => spell::field(field).ok_or(UNREADABLE)?,
            Content::Reference(None) => spell::null(),
            Content::Reference(Some(id)) => {
                const OUTSIDE: &str = "refers to something that the scene file cannot name";
                let (target, address) = targets.by_id.get(id.as_str()).ok_or(OUTSIDE)?;
                match (self.path_from(site, *target).ok_or(OUTSIDE)?, address) {
                    (_, Some(address)) if *target == node => format!("@{address}"),
                    (path, Some(address)) => format!("{path}@{address}"),
                    (_, None) if *target == node => ".".to_owned(),
                    (path, None) => path,
                }
                .into()
            }
            Content::List(elements) => elements.iter().map(inner).collect::<std::result::Result<_, _>>()?,
            Content::SyncObject(parts) | Content::Dictionary { elements: parts, .. } => {
                let parts = parts.iter().filter(|(_, part)| part.content != Content::Empty);
                parts
                    .map(|(name, part)| inner(part).map(|value| (name.to_string(), value)))
                    .collect::<std::result::Result<InlineTable, _>>()?
                    .into()
            }
            _ => return Err(UNREADABLE),
        })
    }
}

/// The nodes that an object's edited members refer to.
fn mentioned(live: &LiveObject, targets: &Targets<'_>) -> Vec<NodeId> {
    let ids = live.edited.iter().filter_map(|name| live.members.get(name)).flat_map(references);
    ids.filter_map(|id| Some(targets.by_id.get(id)?.0)).collect()
}

/// A type's short name if that means the same type, else its wire name.
fn shortest(type_name: &str) -> String {
    let short = short(type_name);
    if schema().resolve(&short).is_ok_and(|found| found.to_string() == type_name) {
        short
    } else {
        type_name.to_owned()
    }
}
