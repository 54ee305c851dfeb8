//! Gathers what presses do, and turns it into states, buttons and reactions once all are known.
//!
//! Unity's controls write a property directly. Here each property gets one state, which all of them write.

use std::collections::BTreeMap;

use resobridge_scene::behaviour::{
    Action, Button, Change, Condition, Reaction, State, StateKind, StateRef, Teleporter, Test, Transport, Trigger,
    Write,
};
use resobridge_scene::{Node, NodeId, Scene};

/// The engine's base class of images and texts.
pub(super) const GRAPHIC: &str = "UIX.Graphic";
const TOGGLE_STATE: &str = "toggle";
const GROUP_STATE: &str = "toggle group";
const PRESSED_STATE: &str = "pressed once";
const NONE_CHOSEN: &str = "";

/// Something that is on or off.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Switch {
    Active(NodeId),
    /// A component, which `name` tells from its node's others. It stands for these engine components.
    Enabled {
        node: NodeId,
        name: String,
        is_on: bool,
        parts: Vec<(NodeId, &'static str)>,
    },
    Toggle(NodeId),
}

#[derive(Clone, Debug)]
pub(super) enum Effect {
    /// Without a value it flips. A shared write is seen by everyone.
    Write {
        switch: Switch,
        value: Option<bool>,
        is_shared: bool,
    },
    /// It takes the value of the toggle that is pressed.
    Follow(Switch),
    /// The pressed toggle's own change.
    Operate,
    Playback(NodeId, Transport),
    Teleport(NodeId),
}

#[derive(Clone, Copy)]
pub(super) struct Toggle {
    pub is_on: bool,
    pub group: Option<NodeId>,
    pub mark: Option<NodeId>,
}

#[derive(Default)]
pub(super) struct Wiring {
    presses: BTreeMap<NodeId, Vec<Effect>>,
    /// What walking into each node does.
    entries: BTreeMap<NodeId, Vec<Effect>>,
    toggles: BTreeMap<NodeId, Toggle>,
}

/// A toggle's part of a state.
#[derive(Clone)]
struct Position {
    state: StateRef,
    /// In a group.
    option: Option<String>,
}

impl Position {
    fn is(&self, is_on: bool) -> Condition {
        match &self.option {
            Some(name) if !is_on => Condition::new(self.state.clone(), Test::IsNot(name.as_str().into())),
            Some(name) => Condition::is(self.state.clone(), name.as_str()),
            None => Condition::is(self.state.clone(), is_on),
        }
    }

    fn write(&self, value: Option<bool>) -> Action {
        let write = match (&self.option, value) {
            (Some(_), Some(false)) => Write::Set(NONE_CHOSEN.into()),
            (Some(name), _) => Write::Set(name.as_str().into()),
            (None, value) => value.map_or(Write::Next, |is_on| Write::Set(is_on.into())),
        };
        Action::new(self.state.clone(), write)
    }
}

impl Switch {
    fn node(&self) -> NodeId {
        let (Self::Active(node) | Self::Enabled { node, .. } | Self::Toggle(node)) = self;
        *node
    }

    fn starts_on(&self, scene: &Scene) -> bool {
        if let Self::Enabled { is_on, .. } = self { *is_on } else { scene[self.node()].active }
    }

    fn changes(&self, is_on: bool) -> Vec<Change> {
        let enabled =
            |&(node, component): &(NodeId, &str)| Change::Enabled { node, component: component.into(), is_on };
        match self {
            Self::Active(node) => vec![Change::active(*node, is_on)],
            Self::Enabled { parts, .. } => parts.iter().map(enabled).collect(),
            Self::Toggle(_) => Vec::new(),
        }
    }

    /// Makes it the other way than it starts while `position` is.
    fn tie_to(&self, position: &Position, scene: &mut Scene) {
        let other = !self.starts_on(scene);
        scene[self.node()].add(Reaction::when(position.is(other), self.changes(other)));
    }
}

impl Wiring {
    pub fn add_press(&mut self, node: NodeId, effects: Vec<Effect>) {
        self.presses.entry(node).or_default().extend(effects);
    }

    pub fn add_entry(&mut self, node: NodeId, effects: Vec<Effect>) {
        self.entries.entry(node).or_default().extend(effects);
    }

    pub fn add_toggle(&mut self, node: NodeId, toggle: Toggle) {
        self.toggles.insert(node, toggle);
    }

    pub fn finish(self, scene: &mut Scene) {
        let mut positions = self.add_toggle_states(scene);
        let mut further = self.tie_followers(&mut positions, scene);
        let mut written = BTreeMap::<&Switch, bool>::new();
        for effect in self.presses.values().chain(self.entries.values()).flatten() {
            if let Effect::Write { switch, is_shared, .. } = effect {
                *written.entry(switch).or_default() |= is_shared;
            }
        }
        for (switch, is_shared) in written {
            if !positions.contains_key(switch) && !matches!(switch, Switch::Toggle(_)) {
                positions.insert(switch.clone(), add_state(switch, is_shared, scene));
            }
        }
        for (&node, effects) in &self.presses {
            let mut button = Button::new(further.remove(&node).unwrap_or_default());
            for effect in effects {
                match effect {
                    Effect::Write { switch, value, .. } => {
                        button.actions.extend(positions.get(switch).map(|own| own.write(*value)))
                    }
                    Effect::Operate => {
                        button.actions.extend(positions.get(&Switch::Toggle(node)).map(|own| own.write(None)))
                    }
                    Effect::Playback(player, transport) => button.playback.push((*player, *transport)),
                    Effect::Teleport(to) => {
                        let mut teleporter = Teleporter::new(*to);
                        teleporter.is_clicked = true;
                        scene[node].add(teleporter);
                    }
                    Effect::Follow(_) => {}
                }
            }
            scene[node].add(button);
        }
        self.entries.iter().for_each(|(node, effects)| add_trigger(&mut scene[*node], effects, &positions));
    }

    fn add_toggle_states(&self, scene: &mut Scene) -> BTreeMap<Switch, Position> {
        let (mut positions, mut groups) = (BTreeMap::new(), BTreeMap::<NodeId, (Vec<String>, usize)>::new());
        for (&node, toggle) in &self.toggles {
            let position = match toggle.group {
                Some(group) => {
                    let (options, chosen) = groups.entry(group).or_insert_with(|| (vec![NONE_CHOSEN.into()], 0));
                    let name = scene[node].stable_id.clone().unwrap_or_default();
                    *chosen = if toggle.is_on && *chosen == 0 { options.len() } else { *chosen };
                    options.push(name.clone());
                    Position { state: StateRef::named(group, GROUP_STATE), option: Some(name) }
                }
                None => {
                    scene[node].add(State::switch(TOGGLE_STATE, toggle.is_on).per_user());
                    Position { state: StateRef::named(node, TOGGLE_STATE), option: None }
                }
            };
            if let Some(node) = toggle.mark {
                let hide = Change::Enabled { node, component: GRAPHIC.into(), is_on: false };
                scene[node].add(Reaction::when(position.is(false), [hide]));
            }
            positions.insert(Switch::Toggle(node), position);
        }
        for (group, (options, chosen)) in groups {
            scene[group].add(State::new(GROUP_STATE, StateKind::Choice { options, chosen }).per_user());
        }
        positions
    }

    /// What follows a toggle shares its state, so that buttons which write it move the toggle too. Returns the further
    /// actions of each toggle.
    fn tie_followers(
        &self,
        positions: &mut BTreeMap<Switch, Position>,
        scene: &mut Scene,
    ) -> BTreeMap<NodeId, Vec<Action>> {
        let mut further = BTreeMap::<NodeId, Vec<Action>>::new();
        for (&node, toggle) in &self.toggles {
            let Some(own) = positions.get(&Switch::Toggle(node)).cloned() else { continue };
            for effect in self.presses.get(&node).into_iter().flatten() {
                let Effect::Follow(switch) = effect else { continue };
                match positions.get(switch) {
                    Some(other) if other.state == own.state => {}
                    Some(other) => further.entry(node).or_default().push(other.write(None)),
                    None if switch.starts_on(scene) == toggle.is_on => {
                        switch.tie_to(&own, scene);
                        positions.insert(switch.clone(), own.clone());
                    }
                    // Unity leaves the two at odds until the first press.
                    None => {
                        let (pressed, other) = (StateRef::named(node, PRESSED_STATE), !switch.starts_on(scene));
                        let actions = further.entry(node).or_default();
                        if !actions.iter().any(|action| action.state == pressed) {
                            scene[node].add(State::switch(PRESSED_STATE, false).per_user());
                            actions.push(Action::set(pressed.clone(), true));
                        }
                        let mut reaction = Reaction::when(own.is(other), switch.changes(other));
                        reaction.when.push(Condition::is(pressed, true));
                        scene[switch.node()].add(reaction);
                    }
                }
            }
        }
        further
    }
}

fn add_trigger(node: &mut Node, effects: &[Effect], positions: &BTreeMap<Switch, Position>) {
    let mut actions = Vec::new();
    for effect in effects {
        match effect {
            Effect::Write { switch, value, .. } => actions.extend(positions.get(switch).map(|own| own.write(*value))),
            Effect::Teleport(to) => node.add(Teleporter::new(*to)),
            _ => {}
        }
    }
    if !actions.is_empty() {
        node.add(Trigger::new(actions));
    }
}

fn add_state(switch: &Switch, is_shared: bool, scene: &mut Scene) -> Position {
    let name = if let Switch::Enabled { name, .. } = switch { format!("{name} enabled") } else { "active".to_owned() };
    let mut state = State::switch(&name, switch.starts_on(scene));
    state.is_per_user = !is_shared;
    scene[switch.node()].add(state);
    let position = Position { state: StateRef::named(switch.node(), name), option: None };
    switch.tie_to(&position, scene);
    position
}
