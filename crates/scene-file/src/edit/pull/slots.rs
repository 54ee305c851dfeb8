//! Pulls names, poses and parents, and added and deleted slots.

use std::collections::BTreeSet;

use resobridge_bridge::pull::{Claim, LiveObject};
use resobridge_link::{Content, Field, Value};
use resobridge_scene::grouping::Prototype;
use resobridge_scene::{Node, NodeId};

use super::Puller;
use crate::edit::spell;
use crate::error::Result;
use crate::expand::Mentioned;
use crate::path::Paths;

pub fn value<'a>(object: &'a LiveObject, member: &str) -> Option<&'a Value> {
    if let Content::Field(Field::Value(value)) = &object.members.get(member)?.content { Some(value) } else { None }
}

/// What a world does not save is somebody's tool or gizmo, not content.
pub fn is_passing(object: &LiveObject) -> bool {
    ["isPersistent", "persistent"].iter().any(|name| value(object, name) == Some(&Value::Bool(false)))
}

/// Copies one of a slot's members to its node, and returns the key and value for it.
fn copy_member(slot: &LiveObject, member: &str, node: &mut Node) -> Option<(&'static str, toml_edit::Value)> {
    let pose = &mut node.transform;
    Some(match (member, value(slot, member)?) {
        ("name", Value::String(name)) => {
            node.name = name.clone().unwrap_or_default();
            ("name", node.name.as_str().into())
        }
        ("position", Value::Float3(position)) if position.is_finite() => {
            pose.position = *position;
            ("position", spell::position(*position))
        }
        ("rotation", Value::FloatQ(rotation)) if rotation.length_squared().is_normal() => {
            pose.rotation = if rotation.is_normalized() { *rotation } else { rotation.normalize() };
            ("rotation", spell::rotation(pose.rotation))
        }
        ("scale", Value::Float3(scale)) if scale.is_finite() => {
            pose.scale = *scale;
            ("scale", spell::scale(*scale))
        }
        ("isActive", Value::Bool(active)) if node.component::<Prototype>().is_none() => {
            node.active = *active;
            ("active", (*active).into())
        }
        _ => return None,
    })
}

/// A node with the slot's name and pose.
pub fn node_like(slot: &LiveObject) -> Node {
    let mut node = Node::new("");
    slot.members.keys().for_each(|member| drop(copy_member(slot, member, &mut node)));
    node
}

impl<'a> Puller<'a> {
    pub fn pull_slots(&mut self) -> Result<()> {
        let added = self.add_nodes();
        let placed = self.placed_slots();
        let mut keys = Vec::new();
        let mut moves = Vec::new();
        for object in self.copy.declared.iter().filter(|object| object.binding.is_none()) {
            let node = object.node.filter(|_| object.is_node).map(|node| self.before.tree_ids[node.index()]);
            match (node.filter(|&id| id != NodeId::ROOT), object.live.as_deref()) {
                (Some(id), None) if object.is_deleted => {
                    self.tree.remove(id);
                    self.pull.claims.push(Claim::Deletion(object.clone()));
                    keys.push((id, "remove", true.into()));
                    self.pull.pulled.push(format!("{}: removed", object.label));
                }
                (None, None) if object.is_deleted => {
                    self.skip(&object.label, "this slot is no node, so its deletion has no place in the file")
                }
                (None, Some(live)) if !live.edited.is_empty() => {
                    let cause = if node.is_some() {
                        "the root is placed with --at and --scale, not by the file"
                    } else {
                        "this slot is no node"
                    };
                    self.skip(&object.label, format!("{cause}, so its {} is not written", live.edited.join(", ")));
                }
                (Some(_), Some(live))
                    if live.edited.iter().any(|name| name == "parent") && !placed.contains(live.id.as_str()) =>
                {
                    self.skip(&object.label, "it was moved to a slot that is not one of the scene's nodes");
                }
                (Some(id), Some(live)) if !live.edited.is_empty() => {
                    let mut claim = live.clone();
                    claim.edited.clear();
                    for member in &live.edited {
                        if let Some(parent) = self.parent_of(live).filter(|_| member == "parent") {
                            moves.push((id, parent));
                        } else if let Some((key, value)) = copy_member(live, member, &mut self.tree[id]) {
                            keys.push((id, key, value));
                        } else {
                            self.skip(&object.label, format!("a scene file has no place for this {member}"));
                            continue;
                        }
                        self.pull.pulled.push(format!("{}: {member}", object.label));
                        claim.edited.push(member.clone());
                    }
                    self.touched.insert(id);
                    self.pull.claims.push(Claim::Slot(claim));
                }
                _ => {}
            }
        }
        // Out of the way first, since a node may have gone under what was its child.
        moves.iter().try_for_each(|&(id, _)| self.tree.set_parent(id, NodeId::ROOT)).map_err(crate::Error::new)?;
        moves.iter().try_for_each(|&(id, parent)| self.tree.set_parent(id, parent)).map_err(crate::Error::new)?;
        self.follow_mentions()?;
        added.into_iter().try_for_each(|(id, slot)| self.write_node(id, slot))?;
        for (id, key, value) in keys {
            self.set_on_node(id, &self.site_for_placement(id, &[])?, key, value)?;
        }
        for (id, parent) in moves {
            let site = self.site_for_placement(id, &[parent])?;
            self.keep_track_of(&[parent], &site)?;
            self.set_on_node(id, &site, "parent", self.path_from(&site, parent).unwrap_or_default().into())?;
        }
        Ok(())
    }

    fn parent_of(&self, slot: &LiveObject) -> Option<NodeId> {
        let Content::Reference(parent) = &slot.members.get("parent")?.content else { return None };
        self.nodes.get(parent.as_deref()?).copied()
    }

    /// The slots that hang from the root by nodes alone.
    fn placed_slots(&self) -> BTreeSet<&'a str> {
        let mut placed: BTreeSet<&str> =
            self.nodes.iter().filter(|(_, id)| **id == NodeId::ROOT).map(|(slot, _)| *slot).collect();
        for (slot, parent) in &self.copy.hierarchy {
            if placed.contains(&**parent) && self.nodes.contains_key(&**slot) {
                placed.insert(slot);
            }
        }
        placed
    }

    fn add_nodes(&mut self) -> Vec<(NodeId, &'a LiveObject)> {
        let (mut added, mut left) = (Vec::new(), BTreeSet::new());
        for slot in self.added().into_iter().filter(|object| object.type_name.is_none()) {
            match (self.nodes.get(slot.container.as_str()).copied(), value(slot, "tag")) {
                _ if left.contains(&slot.container) => {}
                _ if is_passing(slot) => self.leave(slot, "it is not persistent"),
                (None, _) => self.leave(slot, "it was added under a slot that is no node"),
                (_, Some(Value::String(Some(tag)))) if !tag.is_empty() => {
                    self.leave(slot, "a scene file has no place for its tag");
                }
                (Some(parent), _) => {
                    let id = self.tree.add(parent, node_like(slot));
                    self.nodes.insert(&slot.id, id);
                    added.push((id, slot));
                    continue;
                }
            }
            left.insert(&slot.id);
        }
        added
    }

    fn write_node(&mut self, id: NodeId, slot: &LiveObject) -> Result<()> {
        let parent = self.tree[id].parent().unwrap_or(NodeId::ROOT);
        let site = self.site_for_children(parent)?;
        let node = &self.tree[id];
        let table = spell::node(&node.name, node.transform, node.active);
        let route = self.document_at(&site)?.push(&site.route, "node", table)?;
        self.new_sites.insert(id, site.with_route(route));
        let path = self.tree.path_between(NodeId::ROOT, id);
        self.pull.pulled.push(format!("{path}: added"));
        self.pull.claims.push(Claim::Slot(slot.clone()));
        self.touched.insert(id);
        Ok(())
    }

    /// Keeps the file's own parents and references pointing at nodes that were renamed or moved.
    fn follow_mentions(&mut self) -> Result<()> {
        let before = self.before;
        let top = crate::place::Place::top(&self.own_site(NodeId::ROOT)?.text);
        for mention in before.mentions_in(&top) {
            let Mentioned::Node(target) = mention.of else { continue };
            let path = self.tree.path_between(NodeId::ROOT, target);
            if path != before.tree.path_between(NodeId::ROOT, target) {
                self.document(&top.text)?.repoint(&mention.place.route, &path);
            }
        }
        Ok(())
    }
}
