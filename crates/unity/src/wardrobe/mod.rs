//! A VRChat avatar as it is worn: its menu, its FX controller, and what Modular Avatar and VRCFury do on upload.
//!
//! All three are read into one model, in which each property is a function of the parameters that the menu sets. The
//! defaults are applied to the scene, and the rest becomes states, menu items and reactions.

mod armature;
mod changes;
mod controller;
mod cutting;
mod declare;
mod fury;
mod machine;
mod menu;
mod modular;
mod motion;
mod parameters;
mod property;
mod table;

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec4;
use resobridge_scene::{Material, NodeId};

use self::machine::Layer;
use self::menu::Control;
use self::parameters::{Parameter, Parameters, Scope};
use self::property::Property;
use crate::assets::Assets;
use crate::format::{Reference, Value};
use crate::hierarchy::Tree;
use crate::prefab::{Expanded, ObjectId};

/// What marks an avatar for the tools: VRChat's descriptor, or their own framework's.
const ROOTS: [&str; 2] = ["VRCAvatarDescriptor", "NDMFAvatarRoot"];
/// The type of the descriptor's layer that holds whatever is not a muscle.
pub(crate) const FX: i64 = 5;

/// A value that holds, over what the layers give, while its conditions do.
#[derive(Clone, Default)]
struct Rule {
    /// A channel that is not a number stays as it is.
    value: Vec4,
    when: Option<(Parameter, f32)>,
    /// It applies by as much as this says, from 0 to 1.
    by: Option<Parameter>,
    /// This node, and those above it, must be active.
    owner: Option<NodeId>,
    is_inverted: bool,
}

/// A well-known script on or below the avatar.
#[derive(Clone, Copy)]
struct Script<'a> {
    name: &'static str,
    id: ObjectId,
    node: NodeId,
    fields: &'a Value,
}

struct Wardrobe<'a> {
    expanded: &'a Expanded,
    tree: &'a mut Tree,
    assets: &'a mut Assets,
    root: NodeId,
    /// In the order of the hierarchy.
    scripts: Vec<Script<'a>>,
    parameters: Parameters,
    controls: Vec<Control>,
    /// How many entries of menus have been looked at.
    menu_entries: usize,
    /// The parameter and the value of each of Modular Avatar's menu items.
    items: BTreeMap<ObjectId, (Parameter, f32)>,
    /// The weakest first.
    layers: Vec<Layer>,
    /// Likewise.
    rules: BTreeMap<Property, Vec<Rule>>,
    /// Each takes the value of another, through a curve's keys if it has any.
    followers: BTreeMap<Property, (Property, Vec<[f32; 2]>)>,
    /// For a node that will move, the nodes that were above it. It shows only while they are active.
    former_parents: BTreeMap<NodeId, Vec<NodeId>>,
    /// The parameters that say how far looping clips are, each with the seconds that a round takes.
    clocks: BTreeMap<Parameter, f32>,
    /// The avatar's bone that each of an outfit's is merged into.
    merged: BTreeMap<NodeId, NodeId>,
    /// A material slot's value is an index into these.
    materials: Vec<Arc<Material>>,
    /// How far a shape must move a vertex to delete it.
    thresholds: BTreeMap<Property, f32>,
}

/// Whether this script on this node is dealt with here.
pub(crate) fn takes(name: &str, node: NodeId, expanded: &Expanded, tree: &Tree) -> bool {
    (name == fury::SCRIPT || modular::SCRIPTS.contains(&name) || ROOTS.contains(&name))
        && tree.scene.ancestors(node).any(|above| descriptor_on(above, expanded, tree).is_some())
}

pub(crate) fn descriptor_on(node: NodeId, expanded: &Expanded, tree: &Tree) -> Option<ObjectId> {
    ROOTS.iter().find_map(|name| tree.script(expanded, node, name))
}

/// Call it when the scene has all its components.
pub(crate) fn dress_all(candidates: &[NodeId], expanded: &Expanded, tree: &mut Tree, assets: &mut Assets) {
    let descriptor = |node: NodeId| Some((node, descriptor_on(node, expanded, tree)?));
    let is_outermost = |(node, _): &(NodeId, ObjectId)| tree.scene.ancestors(*node).filter_map(descriptor).count() == 1;
    let avatars: Vec<_> = candidates.iter().copied().filter_map(descriptor).filter(is_outermost).collect();
    for (root, descriptor) in avatars {
        let on = |node: NodeId| {
            let scripts = tree.scripts(expanded, node);
            scripts.map(move |(name, id)| Script { name, id, node, fields: &expanded.objects[id].fields })
        };
        let scripts = tree.scene.subtree(root).into_iter().flat_map(on).collect();
        let (parameters, controls, layers, rules, followers, former_parents, materials, thresholds) =
            Default::default();
        let wardrobe = Wardrobe {
            expanded,
            tree,
            assets,
            root,
            scripts,
            parameters,
            controls,
            menu_entries: 0,
            items: BTreeMap::new(),
            clocks: BTreeMap::new(),
            merged: BTreeMap::new(),
            layers,
            rules,
            followers,
            former_parents,
            materials,
            thresholds,
        };
        wardrobe.dress(&expanded.objects[descriptor].fields);
    }
}

impl<'a> Wardrobe<'a> {
    fn dress(mut self, descriptor: &'a Value) {
        let own = Scope::at(self.root);
        self.read_parameters(descriptor["expressionParameters"].reference(), &own);
        let is_fx = |layer: &&Value| layer["type"].int() == Some(FX) && !layer["isDefault"].flag_or(false);
        let fx = descriptor["baseAnimationLayers"].items().iter().find(is_fx);
        self.read_modular_avatar(fx.and_then(|layer| layer["animatorController"].reference()), descriptor);
        self.read_fury();
        self.adjust_scales();
        self.add_gesture_controls();
        self.declare();
    }

    fn named(&self, name: &str) -> Vec<Script<'a>> {
        self.scripts.iter().filter(|script| script.name == name).copied().collect()
    }

    fn script_on(&self, node: NodeId, name: &str) -> Option<Script<'a>> {
        let (name, id) = self.tree.scripts(self.expanded, node).find(|(own, _)| *own == name)?;
        Some(Script { name, id, node, fields: &self.expanded.objects[id].fields })
    }

    /// The node that a field of `script` points to, if that is part of the avatar.
    fn node_at(&self, script: Script<'_>, field: &Value) -> Option<NodeId> {
        let node = self.tree.node_of[self.expanded.follow(script.id, field)?]?;
        self.tree.scene.ancestors(node).any(|above| above == self.root).then_some(node)
    }

    /// The node and those above it, without the avatar's root.
    fn lineage(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        self.tree.scene.ancestors(node).take_while(|above| *above != self.root)
    }

    /// An asset's fields. One that cannot be read is reported, and the world keeps what it made before.
    fn asset(&mut self, what: &str, reference: Reference, class: &str) -> Option<Value> {
        let fields = self.assets.fields(reference, class);
        fields.map_err(|problem| self.report_unreadable(what, &problem)).ok()
    }

    fn report_unreadable(&mut self, what: &str, problem: &crate::project::Problem) {
        self.assets.report.problem(what, problem, &self.tree.scene.path(self.root));
        self.tree.scene[self.root].incomplete = true;
    }

    fn not_converted(&mut self, what: &str, node: NodeId) {
        self.assets.report.not_converted(what, &self.tree.scene.path(node));
    }

    fn approximated(&mut self, message: &str, object: &str) {
        self.assets.report.approximated(message, object);
    }

    fn add_rule(&mut self, property: Property, rule: Rule) {
        if self.saved(&property).is_some() {
            self.rules.entry(property).or_default().push(rule);
        }
    }
}
