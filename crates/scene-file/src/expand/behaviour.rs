//! From a node's keys for behaviour to components, once the nodes that they name exist.

use std::sync::Arc;

use resobridge_scene::animation::Animation;
use resobridge_scene::behaviour::Change;
use resobridge_scene::components::{MeshRenderer, SkinnedMeshRenderer};
use resobridge_scene::{NodeId, SourceComponent, Texture};
use resobridge_schema::nearest;
use resobridge_spelling::behaviour::{Several, Surroundings, Tables};

use super::Mentioned;
use super::nodes::FileExpansion;
use crate::error::Result;
use crate::format::v1;
use crate::path::{Paths, is_relative};
use crate::place::{Place, Turn};

/// Tables that wait on their node. A prototype's are copied with it.
#[derive(Clone, Debug)]
struct Waiting {
    tables: Arc<Tables>,
    place: Place,
}

impl SourceComponent for Waiting {
    fn kind(&self) -> &str {
        "Waiting"
    }
}

impl FileExpansion<'_, '_> {
    pub fn add_behaviour(&mut self, id: NodeId, table: &v1::Node, place: &Place) {
        let tables = Tables {
            state: table.state.clone(),
            button: table.button.clone(),
            trigger: table.trigger.clone(),
            menu: table.menu.clone(),
            slider: table.slider.clone(),
            when: table.when.clone(),
            seat: table.seat.clone(),
            teleport: table.teleport.clone(),
            link: table.link.clone(),
            billboard: table.billboard.clone(),
            constraint: table.constraint.clone(),
            merge: table.merge.clone(),
        };
        self.wait_with(id, tables, place);
    }

    pub fn wait_with(&mut self, id: NodeId, tables: Tables, place: &Place) {
        if !tables.is_empty() {
            self.tree[id].add(Waiting { tables: Arc::new(tables), place: place.clone() });
            self.unsettled.behaving.push(id);
        }
    }

    /// A node's tables go in order, since an override's replace those before them.
    pub fn settle_behaviour(&mut self, is_last_chance: bool) -> Result<()> {
        for id in std::mem::take(&mut self.unsettled.behaving) {
            let mut is_blocked = false;
            for waiting in self.tree[id].take::<Waiting>() {
                is_blocked = is_blocked || !self.try_tables(id, &waiting, is_last_chance)?;
                if is_blocked {
                    self.tree[id].add(waiting);
                }
            }
            self.unsettled.behaving.extend(is_blocked.then_some(id));
        }
        Ok(())
    }

    /// Returns whether they are done with.
    fn try_tables(&mut self, id: NodeId, Waiting { tables, place }: &Waiting, is_last_chance: bool) -> Result<bool> {
        let name = self.tree[id].name.clone();
        let mut names = Names { file: self, node: id, place, found: Vec::new(), missing: Vec::new() };
        let components = tables.components((id, &name), &mut names);
        let components = components.map_err(|misspelt| place.along(&misspelt.route).error(&misspelt))?;
        let Names { found, missing, .. } = names;
        if !missing.is_empty() && !is_last_chance {
            return Ok(false);
        }
        found.into_iter().for_each(|(place, node)| self.expander.mention(&place, Mentioned::Node(node)));
        missing.into_iter().for_each(|(place, path)| self.report_missing((id, &path), &place, "it is left out"));
        self.tree[id].components.retain(|old| !tables.replace(old.as_ref()));
        self.tree[id].components.extend(components);
        self.expander.copies.add_components(&self.tree, id, place).map(|()| true)
    }

    /// The nearest node on or above `from` that has this path below it decides, so that each room can have its `Lamp`.
    fn find_nearby(&self, from: NodeId, path: &str) -> Option<NodeId> {
        let mut anchors = self.tree.ancestors(from).filter(|&id| !path.starts_with('/') || id == NodeId::ROOT);
        let nearby = anchors.find_map(|anchor| self.tree.find(anchor, path).ok());
        nearby.or_else(|| self.followed.find(&self.tree, NodeId::ROOT, path).ok())
    }

    pub fn choose_clips(&mut self, id: NodeId, names: &Several<String>, place: &Place) {
        let names: Vec<String> = names.each().into_iter().map(|(_, name)| name.clone()).collect();
        let (models, mut known) = (self.tree.subtree(id), Vec::new());
        let mut unknown: Vec<&String> = names.iter().filter(|name| *name != "none").collect();
        for &model in &models {
            // A table of this file that is nearer to the model has come first, and wins.
            let has_chosen = !self.unsettled.with_clips.insert(model);
            for animation in self.tree[model].components_of_mut::<Animation>() {
                known.extend(animation.clips.iter().map(|clip| clip.name.clone()));
                unknown.retain(|name| animation.find(name).is_none());
                if (names.is_empty() || names.iter().any(|name| animation.find(name).is_some())) && !has_chosen {
                    animation.chosen = Some(names.clone());
                }
            }
        }
        if models.iter().all(|&model| !self.tree[model].incomplete) {
            for name in unknown {
                let hint = nearest(name, known.iter().map(String::as_str));
                self.warn(place, "unknown-clip", format!("nothing here has a clip {name:?}{hint}"));
            }
        }
    }
}

struct Names<'n, 'a, 'b> {
    file: &'n mut FileExpansion<'a, 'b>,
    node: NodeId,
    place: &'n Place,
    found: Vec<(Place, NodeId)>,
    missing: Vec<(Place, String)>,
}

impl Surroundings for Names<'_, '_, '_> {
    fn node(&mut self, path: &str, route: &[Turn]) -> Option<NodeId> {
        let found = if is_relative(path) {
            self.file.tree.find(self.node, path).ok()
        } else {
            self.file.find_nearby(self.node, path)
        };
        match found {
            Some(_) if is_relative(path) => {}
            Some(node) => self.found.push((self.place.along(route), node)),
            None => self.missing.push((self.place.along(route), path.to_owned())),
        }
        found
    }

    fn swaps(&mut self, node: NodeId, name: &str, route: &[Turn]) -> std::result::Result<Vec<Change>, String> {
        let (file, place) = (&mut *self.file, self.place.along(route));
        file.expander.mention(&place, Mentioned::Material(name.to_owned()));
        file.palette.check(name)?;
        let (nodes, mut changes) = (file.tree.subtree(node), Vec::new());
        for &node in &nodes {
            let skinned = || file.tree[node].component::<SkinnedMeshRenderer>().map(|skin| &skin.renderer);
            let Some(renderer) = file.tree[node].component::<MeshRenderer>().or_else(skinned) else { continue };
            for (index, old) in renderer.materials.iter().enumerate() {
                let material = file.palette.get(name, Some(old), &place).map_err(|cause| cause.to_string())?;
                changes.push(Change::Material { node, submesh: Some(index), material });
            }
        }
        if changes.is_empty() && nodes.iter().all(|&id| !file.tree[id].incomplete) {
            file.warn(&place, "material-target-gone", format!("there is no mesh here to draw with {name:?}"));
        }
        Ok(changes)
    }

    fn icon(&mut self, file: &str, route: &[Turn]) -> std::result::Result<Texture, String> {
        Ok(Texture::new(self.file.expander.image(&self.place.along(route), file)))
    }
}
