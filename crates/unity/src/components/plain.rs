//! Plain nodes: those with nothing but meshes and colliders. Most nodes are, and a watch converts few of them again.
//!
//! What such a node becomes follows from its own fields and its assets. Nodes that name the same assets have one
//! *recipe*. The first of them is converted at each reading, and if it gets the very same assets, the others stay.

use foldhash::{HashMap, HashSet};
use resobridge_scene::{Link, NodeId};

use super::{Gathered, Stage};
use crate::assets::Assets;
use crate::format::Reference;
use crate::hierarchy::Tree;
use crate::prefab::Expanded;

/// Their converters read no other node, and add none.
const CLASSES: [&str; 5] = ["MeshFilter", "MeshRenderer", "BoxCollider", "SphereCollider", "MeshCollider"];

#[derive(Default)]
pub(super) struct PlainNodes {
    /// In the scene's order.
    nodes: Vec<PlainNode>,
    recipes: HashMap<Vec<Ingredient>, Recipe>,
    recipe_count: usize,
}

struct PlainNode {
    id: NodeId,
    /// As it is without its components.
    is_incomplete: bool,
    /// `None` if it has to be converted. That goes for one with a report, which each reading has to give again.
    recipe: Option<usize>,
}

#[derive(PartialEq, Eq, Hash)]
enum Ingredient {
    /// Its class's place in [`CLASSES`], and its mesh.
    Component(Option<usize>, Option<Reference>),
    Material(Option<Reference>),
}

struct Recipe {
    /// A new one for each change of `links`.
    number: usize,
    links: Vec<Link>,
}

impl PlainNodes {
    /// Takes the node on if it is plain, and says whether it is.
    pub fn take(&mut self, id: NodeId, expanded: &Expanded, tree: &Tree) -> bool {
        let components = &tree.components[id.index()];
        let mut classes = components.iter().map(|&own| expanded.objects[own].class.as_str());
        let is_plain = !components.is_empty() && classes.all(|class| CLASSES.contains(&class));
        self.nodes.extend(is_plain.then(|| PlainNode { id, is_incomplete: tree.scene[id].incomplete, recipe: None }));
        is_plain
    }

    /// Has the node converted again, if it is plain.
    pub fn outdate(&mut self, id: NodeId) {
        if let Ok(place) = self.nodes.binary_search_by_key(&id, |node| node.id) {
            self.nodes[place].recipe = None;
        }
    }

    pub fn convert(&mut self, expanded: &Expanded, stage: &Stage, tree: &mut Tree, assets: &mut Assets) {
        let (mut confirmed, mut gathered, mut ingredients) = (HashSet::default(), Gathered::new(), Vec::new());
        for node in &mut self.nodes {
            node.recipe.take_if(|recipe| !confirmed.contains(recipe));
            if node.recipe.is_some() {
                continue;
            }
            let (bare, findings) = (&mut tree.scene[node.id], assets.report.count());
            bare.components.clear();
            bare.incomplete = node.is_incomplete;
            for place in 0..tree.components[node.id.index()].len() {
                gathered.convert((tree.components[node.id.index()][place], node.id), expanded, stage, tree, assets);
            }
            if assets.report.count() > findings {
                continue;
            }
            list_ingredients(node.id, expanded, tree, &mut ingredients);
            let links = || tree.scene[node.id].links();
            let known = self.recipes.get(&ingredients);
            let holds = |own: &&Recipe| confirmed.contains(&own.number) || links().eq(own.links.iter().cloned());
            let number = known.filter(holds).map(|recipe| recipe.number).unwrap_or_else(|| {
                self.recipe_count += 1;
                let recipe = Recipe { number: self.recipe_count, links: links().collect() };
                self.recipes.insert(std::mem::take(&mut ingredients), recipe);
                self.recipe_count
            });
            confirmed.insert(*node.recipe.insert(number));
        }
        self.recipes.retain(|_, recipe| confirmed.contains(&recipe.number));
    }
}

fn list_ingredients(node: NodeId, expanded: &Expanded, tree: &Tree, list: &mut Vec<Ingredient>) {
    list.clear();
    for object in tree.components[node.index()].iter().map(|&own| &expanded.objects[own]) {
        let class = CLASSES.iter().position(|class| object.class == *class);
        list.push(Ingredient::Component(class, object.fields["m_Mesh"].reference()));
        list.extend(object.fields["m_Materials"].items().iter().map(|slot| Ingredient::Material(slot.reference())));
    }
}
