//! Which table an edit goes into.

use std::collections::BTreeMap;
use std::sync::Arc;

use resobridge_scene::NodeId;
use toml_edit::Value;

use super::{Destination, Puller};
use crate::edit::document::{Document, Route, below};
use crate::error::{Error, Result};
use crate::expand::{Mention, Mentioned};
use crate::marks::{self, Traits};
use crate::origin::{Origin, Tree};
use crate::path::Paths;
use crate::place::{Text, Turn};

/// A table that changes one node.
#[derive(Clone)]
pub struct Site {
    pub text: Arc<Text>,
    pub route: Route,
    /// For a table in a base: the instance that stands for the base, and the base's own path in its file.
    instance: Option<(NodeId, String)>,
    overridden: Option<Overridden>,
}

/// The node of a source that an override is about.
#[derive(Clone)]
struct Overridden {
    /// The override's, which the site may be inside.
    route: Route,
    source: Arc<Tree>,
    top: NodeId,
    node: NodeId,
}

impl Site {
    pub fn with_route(&self, route: Route) -> Self {
        Self { route, ..self.clone() }
    }

    pub fn is_in_base(&self) -> bool {
        self.instance.is_some()
    }
}

impl Puller<'_> {
    fn origin(&self, id: NodeId) -> Result<&Origin> {
        self.tree[id].component::<Origin>().ok_or_else(|| Error::new("a node has no table"))
    }

    /// The node's table in the scene's own file.
    pub fn own_site(&self, id: NodeId) -> Result<Site> {
        if let Some(site) = self.new_sites.get(&id) {
            return Ok(site.clone());
        }
        Ok(self.site_in(&self.before.tree, id, self.origin(id)?))
    }

    /// The table that changes a node in the file of `tree`. An override that has followed its node goes by its old path.
    fn site_in(&self, tree: &Arc<Tree>, id: NodeId, origin: &Origin) -> Site {
        let original = origin.copy_of.as_ref().filter(|_| origin.is_inside_copy());
        let is_its_override = |mention: &&Mention| {
            mention.of == Mentioned::Overridden(id) && mention.place.route.len() == origin.table.route.len() + 2
        };
        let written = original.and_then(|_| self.before.mentions_in(&origin.table).filter(is_its_override).last());
        let route = written.map_or_else(|| origin.route_for_edits(tree), |mention| mention.place.route.to_vec());
        let overridden = original.map(|original| Overridden {
            route: route.clone(),
            source: Arc::clone(original.source.as_ref().unwrap_or(tree)),
            top: original.top,
            node: original.node,
        });
        Site { text: Arc::clone(&origin.table.text), route, instance: None, overridden }
    }

    /// A file's root is changed by an override, but has its children at the top.
    pub fn site_for_children(&self, parent: NodeId) -> Result<Site> {
        let site = self.site(parent, &[])?;
        Ok(if site.route == below(&[], &["override", "."]) { site.with_route(Vec::new()) } else { site })
    }

    /// Has each override that was written to recognise its node, whatever the source calls that later.
    pub fn mark_overrides(&mut self) -> Result<()> {
        let mut known = BTreeMap::new();
        for site in std::mem::take(&mut self.overrides).into_values() {
            let Some(Overridden { route, source, top, node }) = &site.overridden else { continue };
            let Some(Turn::Key(path)) = route.last() else { continue };
            let traits = known.entry((Arc::as_ptr(source), *top)).or_insert_with(|| Traits::of(source, *top));
            if let Some(marks) = traits.marks(*node, path) {
                self.document(&site.text)?.set(route, marks::KEY, marks)?;
            }
        }
        Ok(())
    }

    /// Gives each of these nodes of instances an override, so that what `site` says of them follows a rename too.
    pub fn keep_track_of(&mut self, nodes: &[NodeId], site: &Site) -> Result<()> {
        for &node in nodes.iter().filter(|_| !site.is_in_base()) {
            let own = self.own_site(node)?;
            if own.overridden.is_some() {
                self.document_at(&own)?;
            }
        }
        Ok(())
    }

    /// The document of `site`, for writing there.
    pub fn document_at(&mut self, site: &Site) -> Result<&mut Document> {
        if let Some(overridden) = site.overridden.as_ref().filter(|own| site.route.starts_with(&own.route)) {
            self.overrides.insert((site.text.path.clone(), overridden.route.clone()), site.clone());
        }
        self.document(&site.text)
    }

    /// Where edits go that mention `others`: into the base if that is wanted, and if the base can name them all.
    pub fn site(&self, id: NodeId, others: &[NodeId]) -> Result<Site> {
        let base = self.base_site(id).filter(|site| others.iter().all(|&other| self.path_from(site, other).is_some()));
        base.map_or_else(|| self.own_site(id), Ok)
    }

    /// Where an instance is, and what it is called, are never its base's business.
    pub fn site_for_placement(&self, id: NodeId, others: &[NodeId]) -> Result<Site> {
        if self.origin(id).is_ok_and(Origin::is_inside_copy) { self.site(id, others) } else { self.own_site(id) }
    }

    fn base_site(&self, id: NodeId) -> Option<Site> {
        let origin = self.origin(id).ok().filter(|_| self.destination == Destination::Base)?;
        let (original, before) = (origin.copy_of.as_ref()?, &self.before.tree);
        let base = original.source.as_ref().unwrap_or(before);
        let in_base = base[original.node].component::<Origin>()?;
        let is_instance = |above: &NodeId| {
            self.origin(*above).is_ok_and(|own| own.table.route == origin.table.route && !own.is_inside_copy())
        };
        let prefix =
            if original.source.is_some() { ".".to_owned() } else { self.tree.path_between(NodeId::ROOT, original.top) };
        let instance = Some((before.ancestors(id).find(is_instance)?, prefix));
        Some(Site { instance, ..self.site_in(base, original.node, in_base) })
    }

    /// How the file of `site` names `target`, if it can.
    pub fn path_from(&self, site: &Site, target: NodeId) -> Option<String> {
        let (top, prefix) = site.instance.as_ref().map_or((NodeId::ROOT, "."), |(top, prefix)| (*top, prefix));
        let is_there = |id| self.new_sites.get(&id).is_none_or(Site::is_in_base) || !site.is_in_base();
        self.tree
            .ancestors(target)
            .take_while(|&id| is_there(id) && !self.tree.is_removed(id))
            .find(|&id| id == top)?;
        let path = self.tree.path_between(top, target);
        let parts: Vec<&str> = [prefix, &path].into_iter().filter(|part| *part != ".").collect();
        Some(if parts.is_empty() { "/".to_owned() } else { parts.join("/") })
    }

    pub fn document(&mut self, text: &Arc<Text>) -> Result<&mut Document> {
        Ok(match self.documents.entry(text.path.clone()) {
            std::collections::btree_map::Entry::Occupied(known) => known.into_mut(),
            std::collections::btree_map::Entry::Vacant(new) => new.insert(Document::open(text)?),
        })
    }

    pub fn set(&mut self, site: &Site, key: &str, value: Value) -> Result<()> {
        let place = (site.text.path.clone(), below(&site.route, &[key]));
        if self.written.insert(place, value.to_string()).is_some_and(|earlier| earlier != value.to_string()) {
            return Err(Error::new(format_args!(
                "two instances give `{key}` different values, and their base can hold one, so nothing was pulled; \
                 pull without --to-base, or revert one of them: {}",
                site.text.path.display()
            )));
        }
        self.document_at(site)?.set(&site.route, key, value)
    }

    /// Sets a key of a node. If it goes into the base, an override that would hide it is dropped.
    pub fn set_on_node(&mut self, id: NodeId, site: &Site, key: &str, value: Value) -> Result<()> {
        if site.is_in_base() {
            let own = self.own_site(id)?;
            self.drop_key(&own.text, &own.route, key)?;
        }
        self.set(site, key, value)
    }

    pub fn drop_key(&mut self, text: &Arc<Text>, route: &[Turn], key: &str) -> Result<()> {
        let was_open = self.documents.contains_key(&text.path);
        if self.document(text)?.take(&below(route, &[key])).is_none() && !was_open {
            self.documents.remove(&text.path);
        }
        Ok(())
    }
}
