//! Counts what instances multiply to, before they are made.

use std::sync::Arc;

use foldhash::HashMap;
use resobridge_bindings::Setting;
use resobridge_link::{self as link, Field};
use resobridge_scene::animation::Animation;
use resobridge_scene::behaviour::{Button, Reaction};
use resobridge_scene::components::{Generic, LodGroup, Particles, SkinnedMeshRenderer, Text};
use resobridge_scene::limits::{Limit, NODES};
use resobridge_scene::{NodeId, Scene};
use serde_json::Value;

use super::Expander;
use crate::engine::{Written, WrittenFlux};
use crate::error::Result;
use crate::format::v1;
use crate::origin::Tree;
use crate::path::Paths;
use crate::place::Place;

/// The memory of the names, texts, data and components that each copy has to itself. Meshes and images are shared.
const COPIED_BYTES: Limit = Limit::bytes(1 << 30);
const COMPONENT_BYTES: usize = 128;
const KEY_BYTES: usize = 20;

/// The copies of every file so far.
#[derive(Default)]
pub(super) struct Copies {
    nodes: usize,
    bytes: usize,
    /// The [`tree_bytes`] of each source, by its address.
    sources: HashMap<usize, usize>,
}

impl Copies {
    pub fn node_count(&self) -> usize {
        self.nodes
    }

    pub fn learn(&mut self, source: &Arc<Tree>, bytes: usize) {
        self.sources.insert(Arc::as_ptr(source).addr(), bytes);
    }

    /// Counts a copy of a whole source.
    pub fn add_source(&mut self, source: &Arc<Tree>, place: &Place) -> Result<()> {
        let bytes = *self.sources.entry(Arc::as_ptr(source).addr()).or_insert_with(|| tree_bytes(source));
        self.nodes += source.node_count();
        self.grow(bytes, place)
    }

    /// Counts `times` copies of these nodes.
    pub fn add(&mut self, tree: &Tree, nodes: &[NodeId], times: usize, place: &Place) -> Result<()> {
        let bytes: usize = nodes.iter().map(|id| node_bytes(tree, *id)).sum();
        self.nodes += nodes.len() * times;
        self.grow(bytes.saturating_mul(times), place)
    }

    /// Counts what a node has come to hold, where that can be much more than its table says.
    pub fn add_components(&mut self, tree: &Tree, id: NodeId, place: &Place) -> Result<()> {
        self.grow(node_bytes(tree, id), place)
    }

    fn grow(&mut self, bytes: usize, place: &Place) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        let totals = [(NODES, self.nodes), (COPIED_BYTES, self.bytes)];
        match totals.into_iter().find(|(limit, total)| *total as u64 > limit.most()) {
            Some((limit, _)) => Err(place.error(limit.refusal("what instances multiply to")).fatal()),
            None => Ok(()),
        }
    }
}

impl Expander<'_> {
    /// Reads the sources that these tables and those inside them name, and counts their copies.
    pub(super) fn count_sources(&mut self, tables: &mut dyn Iterator<Item = (Place, &v1::Node)>) -> Result<()> {
        for (place, table) in tables {
            if let Some(written) = &table.source {
                let path = self.locations.resolve(&place.text, written, self.files);
                match (self.source(&path, table.variant.as_ref()), &table.part) {
                    (Ok(source), None) => self.copies.add_source(&source, &place)?,
                    (Ok(source), Some(part)) => {
                        self.copies.add(&source, source.find(NodeId::ROOT, part).ok().as_slice(), 1, &place)?;
                    }
                    (Err(error), _) if error.is_fatal => return Err(error),
                    (Err(_), _) => {}
                }
            }
            let instances = listed(&place, "instance", &table.instance);
            self.count_sources(&mut below(&place, &table.node, &table.overrides).chain(instances))?;
        }
        Ok(())
    }
}

fn listed<'t>(place: &Place, key: &str, tables: &'t [v1::Node]) -> impl Iterator<Item = (Place, &'t v1::Node)> {
    tables.iter().enumerate().map(move |(index, table)| (place.key(key).index(index), table))
}

/// The tables of children and overrides, each with its place.
pub(super) fn below<'t>(
    place: &Place,
    children: &'t [v1::Node],
    overrides: &'t indexmap::IndexMap<String, v1::Node>,
) -> impl Iterator<Item = (Place, &'t v1::Node)> {
    listed(place, "node", children)
        .chain(overrides.iter().map(|(path, table)| (place.key("override").key(path), table)))
}

pub(super) fn tree_bytes(tree: &Tree) -> usize {
    Scene::nodes(tree).map(|(id, _)| node_bytes(tree, id)).sum()
}

fn node_bytes(tree: &Tree, id: NodeId) -> usize {
    let node = &tree[id];
    let names = node.name.len() + node.stable_id.as_ref().map_or(0, String::len);
    let tracks = node.components_of::<Animation>().flat_map(|animation| &animation.clips).flat_map(|clip| &clip.tracks);
    let levels = node.components_of::<LodGroup>().flat_map(|group| &group.levels);
    let parts = (node.components.iter().map(|component| COMPONENT_BYTES + component.kind().len()))
        .chain(node.components_of::<Generic>().map(|generic| json_bytes(&generic.fields)))
        .chain(node.components_of::<Generic>().flat_map(|generic| generic.links.keys()).map(|key| 64 + key.len()))
        .chain(node.components_of::<Text>().map(|text| text.text.len()))
        .chain(node.components_of::<Particles>().map(|particles| size_of_val(&*particles.alpha_over_lifetime)))
        .chain(node.components_of::<SkinnedMeshRenderer>().map(|skin| 4 * (skin.bones.len() + skin.weights.len())))
        .chain(tracks.map(|track| COMPONENT_BYTES + KEY_BYTES * track.curve.times().len()))
        .chain(levels.map(|level| size_of_val(level) + size_of_val(&*level.renderers)))
        .chain(node.components_of::<WrittenFlux>().map(|flux| COMPONENT_BYTES * flux.size()))
        .chain(node.components_of::<Reaction>().map(|own| COMPONENT_BYTES * (own.when.len() + own.changes.len())))
        .chain(node.components_of::<Button>().map(|button| COMPONENT_BYTES * button.actions.len()))
        .chain(crate::engine::written(&tree[id]).map(written_bytes));
    names + parts.sum::<usize>()
}

fn written_bytes(written: &Written) -> usize {
    let paths = written.links.iter().map(|link| size_of_val(link) + link.pending_path.as_ref().map_or(0, String::len));
    let members = written.binding.members.iter().map(|(_, setting)| setting_bytes(setting));
    size_of_val(written) + paths.chain(members).sum::<usize>()
}

fn setting_bytes(setting: &Setting) -> usize {
    let value_bytes = |value: &link::Value| match value {
        link::Value::String(Some(text)) | link::Value::Uri(Some(text)) => size_of_val(value) + text.len(),
        _ => size_of_val(value),
    };
    size_of_val(setting)
        + match setting {
            Setting::Field(Field::Value(value)) => value_bytes(value),
            Setting::Field(Field::Array(_, values)) => values.iter().map(value_bytes).sum(),
            Setting::List(elements) => elements.iter().map(setting_bytes).sum(),
            Setting::Object(parts) | Setting::Dictionary { entries: parts, .. } => {
                parts.iter().map(|(name, part)| name.len() + setting_bytes(part)).sum()
            }
            _ => 0,
        }
}

fn json_bytes(value: &Value) -> usize {
    const MAP_BYTES: usize = 640;
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(elements) => elements.iter().map(json_bytes).sum(),
            Value::Object(map) => {
                MAP_BYTES + map.iter().map(|(key, value)| key.len() + json_bytes(value)).sum::<usize>()
            }
            _ => 0,
        }
}
