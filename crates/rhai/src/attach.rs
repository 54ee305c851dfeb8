//! `context.attach`: a script gives a node what a scene file's keys for behaviour would, or a clip, or an avatar.

mod animation;
mod avatar;

use std::sync::Arc;

use resobridge_scene::behaviour::Change;
use resobridge_scene::components::{MeshRenderer, SkinnedMeshRenderer};
use resobridge_scene::{Material, NodeId, SourceComponent, Texture};
use resobridge_spelling::Turn;
use resobridge_spelling::behaviour::{Surroundings, Tables};
use rhai::{Dynamic, Map};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::limits::Outcome;
use crate::sources::Node;
use crate::values::{VALUE_MARK, spell_route, to_json_keeping};

pub fn components(node: &Node, tables: Map) -> Outcome<Vec<Box<dyn SourceComponent>>> {
    let mut names = Names { node, values: Vec::new(), fault: None };
    let mut tables = to_json_keeping(&tables.into(), &mut names.values)?;
    let mut take = |key: &str| tables.as_object_mut().and_then(|tables| tables.remove(key));
    let (clips, humanoid) = (take("animation"), take("avatar"));
    let tables: Tables = read(tables, "attach")?;
    let components = tables.components((node.id, &node.scene[node.id].name), &mut names);
    let mut components = components.map_err(|misspelt| format!("{}: {misspelt}", spell_route(&misspelt.route)))?;
    if let Some(clips) = clips {
        components.push(Box::new(animation::build(read(clips, "animation")?, &names)?));
    }
    if let Some(humanoid) = humanoid {
        components.push(Box::new(avatar::build(read(humanoid, "avatar")?, &names)?));
    }
    names.fault.map_or(Ok(components), |fault| Err(fault.into()))
}

fn read<T: DeserializeOwned>(value: Value, what: &str) -> Result<T, String> {
    // Through TOML's values, whose whole numbers also serve where a fraction is expected.
    let value: toml::Value = crate::values::to_toml(&value)?;
    value.try_into().map_err(|error: toml::de::Error| format!("{what}: {}", error.message()))
}

struct Names<'a> {
    node: &'a Node,
    /// The nodes, materials and textures among the tables, whose places marks have taken.
    values: Vec<Dynamic>,
    fault: Option<String>,
}

impl Names<'_> {
    fn value<T: Clone + Send + Sync + 'static>(&self, text: &str) -> Option<T> {
        self.values.get(text.strip_prefix(VALUE_MARK)?.parse::<usize>().ok()?)?.clone().try_cast()
    }

    /// A node, or a path as a scene file would follow it.
    fn find(&self, text: &str) -> Result<NodeId, String> {
        if text.starts_with(VALUE_MARK) {
            return self.value::<Node>(text).map(|node| node.id).ok_or_else(|| "expected a node or a path".to_owned());
        }
        let mut anchors = std::iter::successors(Some(self.node.id), |&id| self.node.parent_of(id));
        anchors.find_map(|anchor| self.node.follow(anchor, text)).ok_or_else(|| format!("there is no node {text:?}"))
    }
}

impl Surroundings for Names<'_> {
    fn node(&mut self, path: &str, route: &[Turn]) -> Option<NodeId> {
        self.find(path).map_err(|cause| self.fault = Some(format!("{}: {cause}", spell_route(route)))).ok()
    }

    fn swaps(&mut self, node: NodeId, material: &str, _: &[Turn]) -> Result<Vec<Change>, String> {
        let material: Arc<Material> =
            self.value(material).ok_or("expected a material, such as `new_material` gives")?;
        let scene = &self.node.scene;
        let has_mesh = |&id: &NodeId| {
            scene[id].component::<MeshRenderer>().is_some() || scene[id].component::<SkinnedMeshRenderer>().is_some()
        };
        let swap = |node| Change::Material { node, submesh: None, material: Arc::clone(&material) };
        let swaps: Vec<Change> = scene.subtree(node).into_iter().filter(has_mesh).map(swap).collect();
        if swaps.is_empty() { Err(format!("{:?} has no mesh", scene.path(node))) } else { Ok(swaps) }
    }

    fn icon(&mut self, name: &str, _: &[Turn]) -> Result<Texture, String> {
        self.value(name).ok_or_else(|| "expected a texture".to_owned())
    }
}
