//! Which table an edit goes into.

use std::sync::Arc;

use resobridge_scene::NodeId;
use toml_edit::Value;

use super::{Destination, Puller};
use crate::edit::document::{Document, Route, below};
use crate::error::{Error, Result};
use crate::origin::Origin;
use crate::path::Paths;
use crate::place::{Text, Turn};

/// A table that changes one node.
#[derive(Clone)]
pub struct Site {
    pub text: Arc<Text>,
    pub route: Route,
    /// For a table in a base: the instance that stands for the base, and the base's own path in its file.
    instance: Option<(NodeId, String)>,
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
        let origin = self.origin(id)?;
        Ok(Site {
            text: Arc::clone(&origin.table.text),
            route: origin.route_for_edits(&self.before.tree),
            instance: None,
        })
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
        let (original, before) = (origin.copy_of.as_ref()?, &*self.before.tree);
        let base = original.source.as_deref().unwrap_or(before);
        let in_base = base[original.node].component::<Origin>()?;
        let is_instance = |above: &NodeId| {
            self.origin(*above).is_ok_and(|own| own.table.route == origin.table.route && !own.is_inside_copy())
        };
        let prefix =
            if original.source.is_some() { ".".to_owned() } else { self.tree.path_between(NodeId::ROOT, original.top) };
        let instance = Some((before.ancestors(id).find(is_instance)?, prefix));
        Some(Site { text: Arc::clone(&in_base.table.text), route: in_base.route_for_edits(base), instance })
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
        self.document(&site.text)?.set(&site.route, key, value)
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
