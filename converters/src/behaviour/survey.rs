//! Finds a scene's states, and where the logic of each has to sit.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use resobridge_bridge::Context;
use resobridge_scene::animation::{Animation, Clip, NodeProperty, Target};
use resobridge_scene::behaviour::{
    Button, Change, Condition, MenuItem, Reaction, Slider, State, StateKind, StateRef, Trigger, Write,
};
use resobridge_scene::{Material, NodeId, Scene};
use resobridge_schema::nearest;

/// The node that owns a state, and the key of its field there.
pub type StateId = (NodeId, String);

#[derive(Clone)]
pub struct KnownState {
    pub state: State,
    /// The lowest node that has the state's inputs and effects below it, so that a duplicate of that takes all along.
    pub home: NodeId,
    /// The triggers that keep it on while someone is inside.
    pub presences: Vec<NodeId>,
    /// How many other actions write it.
    pub writers: usize,
}

impl KnownState {
    /// Whether it needs no writes, since it only says that someone is inside a trigger.
    pub fn only_tells_presence(&self) -> bool {
        self.writers == 0 && !self.presences.is_empty()
    }
}

/// A reaction of the scene, or the one by which a node or a clip follows its own state.
pub struct KnownReaction {
    pub node: NodeId,
    pub key: String,
    pub reaction: Reaction,
}

/// A material, for one submesh or for all.
type Swap = (Option<usize>, Arc<Material>);

#[derive(Default)]
pub struct Survey {
    pub states: BTreeMap<StateId, KnownState>,
    /// The weakest first.
    pub reactions: Vec<KnownReaction>,
    /// The clips that states play, by their animation's node and their name.
    pub played_clips: BTreeSet<(NodeId, String)>,
    /// The materials that reactions give each node's submeshes.
    pub swaps: BTreeMap<NodeId, Vec<Swap>>,
    /// The blendshapes that reactions change, by their node and their name.
    pub shapes: BTreeSet<(NodeId, String)>,
}

pub fn of(context: &mut Context<'_>) -> Arc<Survey> {
    context.scene_fact(|scene| Arc::new(Survey::of(scene)))
}

#[derive(Clone, PartialEq)]
struct HasSwaps(bool);

/// Whether a reaction gives the node being converted another material.
pub fn has_swaps(context: &mut Context<'_>) -> bool {
    let work_out = |scene: &Scene| {
        let mut facts = vec![HasSwaps(false); scene.node_count()];
        if scene.has::<Reaction>() {
            Survey::of(scene).swaps.keys().for_each(|node| facts[node.index()] = HasSwaps(true));
        }
        facts
    };
    context.node_fact(work_out).0
}

#[derive(Clone, Default, PartialEq)]
struct PlayedClips(Vec<String>);

/// The names of the clips that states play on the node being converted.
pub fn played_clips(context: &mut Context<'_>) -> Vec<String> {
    let work_out = |scene: &Scene| {
        let mut facts = vec![PlayedClips::default(); scene.node_count()];
        Survey::of(scene).played_clips.into_iter().for_each(|(node, name)| facts[node.index()].0.push(name));
        facts
    };
    context.node_fact(work_out).0
}

/// Whether `scene` has anything that a [`Survey`] would find.
pub fn concerns(scene: &Scene) -> bool {
    scene.has::<State>()
        || scene.has::<Reaction>()
        || scene.has::<Button>()
        || scene.has::<MenuItem>()
        || scene.has::<Trigger>()
}

impl Survey {
    pub fn clips_played_on(&self, node: NodeId) -> Vec<String> {
        let own = self.played_clips.range((node, String::new())..).take_while(|(other, _)| *other == node);
        own.map(|(_, name)| name.clone()).collect()
    }

    pub fn of(scene: &Scene) -> Self {
        let (mut survey, mut declared) = (Self::default(), Vec::new());
        for (id, node) in scene.nodes().filter(|(_, node)| !node.components.is_empty()) {
            node.components_of::<State>().for_each(|state| _ = survey.meet((id, state.key()), state.clone(), id));
            let pressed = node.components_of::<Button>().flat_map(|button| &button.actions);
            let chosen = node.components_of::<MenuItem>().flat_map(|item| &item.actions);
            let slid = node.components_of::<Slider>().flat_map(|slider| &slider.state);
            for state in pressed.chain(chosen).map(|action| &action.state).chain(slid) {
                survey.note_use(scene, state, id, |known| known.writers += 1);
            }
            for action in node.components_of::<Trigger>().flat_map(|trigger| &trigger.actions) {
                survey.note_use(scene, &action.state, id, |known| match (&action.write, &known.state.kind) {
                    (Write::Next, StateKind::Switch { .. }) => known.presences.push(id),
                    _ => known.writers += 1,
                });
            }
            for (ordinal, reaction) in node.components_of::<Reaction>().enumerate() {
                survey.note_reaction(scene, reaction, id);
                declared.push(KnownReaction {
                    node: id,
                    key: format!("reaction/{ordinal}"),
                    reaction: reaction.clone(),
                });
            }
        }
        survey.reactions.extend(declared);
        survey
    }

    /// Returns whether the state is new.
    fn meet(&mut self, id: StateId, state: State, home: NodeId) -> bool {
        let is_new = !self.states.contains_key(&id);
        self.states.entry(id).or_insert(KnownState { state, home, presences: Vec::new(), writers: 0 });
        is_new
    }

    fn note_use(&mut self, scene: &Scene, state: &StateRef, user: NodeId, note: impl Fn(&mut KnownState)) {
        for found in find(scene, state).into_iter().flatten() {
            let owner = found.id.0;
            let home = found.follower.as_ref().map_or(owner, |change| home_of(scene, change));
            if self.meet(found.id.clone(), found.state, home)
                && let Some(change) = found.follower
            {
                self.add_follower(scene, &found.id, change);
            }
            if let Some(known) = self.states.get_mut(&found.id) {
                known.home = common_ancestor(scene, known.home, user);
                note(known);
            }
        }
    }

    fn add_follower(&mut self, scene: &Scene, (node, key): &StateId, change: Change) {
        let when = match &change {
            Change::Clip { name, .. } => Condition::is(StateRef::Clip(*node, name.clone()), true),
            _ => Condition::is(StateRef::Active(*node), !scene[*node].active),
        };
        self.note_change(scene, &change);
        self.reactions.push(KnownReaction { node: *node, key: key.clone(), reaction: Reaction::when(when, [change]) });
    }

    fn note_reaction(&mut self, scene: &Scene, reaction: &Reaction, node: NodeId) {
        let home = home_of_reaction(scene, reaction, node);
        for state in reaction.when.iter().map(|condition| &condition.state).chain(&reaction.by) {
            self.note_use(scene, state, home, |_| {});
        }
        reaction.changes.iter().for_each(|change| self.note_change(scene, change));
    }

    fn note_target(&mut self, target: &Target) {
        if let Target::Node(node, NodeProperty::BlendShape(name)) = target {
            self.shapes.insert((*node, name.clone()));
        }
    }

    fn note_change(&mut self, scene: &Scene, change: &Change) {
        match change {
            Change::Clip { node, name } => {
                for (node, clip) in find_clips(scene, *node, name).into_iter().flatten() {
                    self.played_clips.insert((node, clip.name.clone()));
                    clip.tracks.iter().for_each(|track| self.note_target(&track.target));
                }
            }
            Change::Value(target, _) => self.note_target(target),
            Change::Material { node, submesh, material } => {
                self.swaps.entry(*node).or_default().push((*submesh, Arc::clone(material)));
            }
            _ => {}
        }
    }
}

pub struct Found {
    pub id: StateId,
    state: State,
    /// What a state that nobody declared does by itself.
    follower: Option<Change>,
}

/// The states that `wanted` names. There are several where several models below one node have a clip.
pub fn find(scene: &Scene, wanted: &StateRef) -> Result<Vec<Found>, String> {
    match wanted {
        StateRef::Named(node, name) => {
            let visible =
                || scene.ancestors(*node).flat_map(|id| scene[id].components_of::<State>().map(move |own| (id, own)));
            let (owner, state) = visible().find(|(_, state)| state.name == *name).ok_or_else(|| {
                let hint = nearest(name, visible().map(|(_, state)| state.name.as_str()));
                format!("there is no state {name:?} on or above {:?}{hint}", scene.path(*node))
            })?;
            Ok(vec![Found { id: (owner, state.key()), state: state.clone(), follower: None }])
        }
        StateRef::Active(NodeId::ROOT) => Err(ROOT_STAYS_ON.to_owned()),
        StateRef::Active(node) => {
            let (name, is_on) = (&scene[*node].name, scene[*node].active);
            let (state, follower) = (State::switch(name, is_on), Some(Change::active(*node, !is_on)));
            Ok(vec![Found { id: (*node, "state/active".to_owned()), state, follower }])
        }
        StateRef::Clip(node, name) => {
            let found = |(node, clip): (NodeId, &Clip)| Found {
                id: (node, format!("state/clip/{:?}", clip.name)),
                state: State::switch(&clip.name, false),
                follower: Some(Change::Clip { node, name: clip.name.clone() }),
            };
            Ok(find_clips(scene, *node, name)?.into_iter().map(found).collect())
        }
        other => Err(format!("{other:?} is not supported")),
    }
}

pub const ROOT_STAYS_ON: &str = "the scene's root cannot be switched, since all logic is below it; switch a node";

/// The clip of this name of the model on `node`, else of each model below it, else of the nearest above it.
pub fn find_clips<'s>(scene: &'s Scene, node: NodeId, name: &str) -> Result<Vec<(NodeId, &'s Clip)>, String> {
    let clip_on = |id: NodeId| {
        let mut animations = scene[id].components_of::<Animation>();
        animations.find_map(|animation| Some((id, &animation.clips[*animation.find(name)?.first()?])))
    };
    let below = || scene.subtree(node).into_iter().filter_map(clip_on).collect::<Vec<_>>();
    let found = clip_on(node).map(|own| vec![own]).or_else(|| Some(below()).filter(|found| !found.is_empty()));
    found.or_else(|| Some(vec![scene.ancestors(node).find_map(clip_on)?])).ok_or_else(|| {
        let near = scene.subtree(node).into_iter().chain(scene.ancestors(node));
        let clips = near.flat_map(|id| scene[id].components_of::<Animation>()).flat_map(|animation| &animation.clips);
        let hint = nearest(name, clips.map(|clip| clip.name.as_str()));
        format!("{:?} has no clip {name:?}{hint}", scene.path(node))
    })
}

/// The lowest node that stays on whatever `change` does.
pub fn home_of(scene: &Scene, change: &Change) -> NodeId {
    match change {
        Change::Value(Target::Node(node, NodeProperty::Active), _) => scene[*node].parent().unwrap_or(*node),
        Change::Member { node, address, .. } if address.starts_with("Slot") => scene[*node].parent().unwrap_or(*node),
        Change::Clip { node, name } => {
            let models = find_clips(scene, *node, name).into_iter().flatten().map(|(model, clip)| {
                let hides = |track: &Target| matches!(track, Target::Node(own, NodeProperty::Active) if *own == model);
                scene[model].parent().filter(|_| clip.tracks.iter().any(|track| hides(&track.target))).unwrap_or(model)
            });
            models.fold(*node, |home, model| common_ancestor(scene, home, model))
        }
        _ => change.node().unwrap_or(NodeId::ROOT),
    }
}

pub fn home_of_reaction(scene: &Scene, reaction: &Reaction, node: NodeId) -> NodeId {
    let homes = reaction.changes.iter().map(|change| home_of(scene, change));
    homes.reduce(|first, second| common_ancestor(scene, first, second)).unwrap_or(node)
}

pub fn common_ancestor(scene: &Scene, mut first: NodeId, mut second: NodeId) -> NodeId {
    while first != second {
        // A parent's index is lower than its children's.
        let later = if first > second { &mut first } else { &mut second };
        *later = scene[*later].parent().unwrap_or(NodeId::ROOT);
    }
    first
}
