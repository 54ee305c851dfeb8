//! What users do to write states.

use super::{StateRef, StateValue, visit_optional};
use crate::link::linked_component;
use crate::{LinkMut, NodeId, Texture};

/// One write to one state.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Action {
    /// What is written.
    pub state: StateRef,
    /// How.
    pub write: Write,
}

/// How an [`Action`] changes its state.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Write {
    /// A switch flips, a choice takes its next option, and a number goes from one end of its range to the other.
    Next,
    /// It takes this value.
    Set(StateValue),
    /// It takes the first value, or the second if it has the first.
    Alternate(StateValue, StateValue),
    /// A number grows by this much, within its range.
    Add(f32),
}

impl Action {
    /// Changes `state` in this way.
    pub fn new(state: StateRef, write: Write) -> Self {
        Self { state, write }
    }

    /// See [`Write::Next`].
    pub fn next(state: StateRef) -> Self {
        Self::new(state, Write::Next)
    }

    /// Gives `state` this value.
    pub fn set(state: StateRef, value: impl Into<StateValue>) -> Self {
        Self::new(state, Write::Set(value.into()))
    }
}

fn visit_actions(actions: &mut Vec<Action>, visit: &mut dyn FnMut(LinkMut<'_>)) {
    actions.retain_mut(|action| action.state.visit(visit));
}

/// Acts when its node, or a mesh below it, is clicked or touched. It gets colliders if it has none.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Button {
    /// What each click does.
    pub actions: Vec<Action>,
    /// What it does to the sounds and videos on these nodes, for everyone.
    pub playback: Vec<(NodeId, Transport)>,
}

/// What a [`Button`] does to a sound or a video.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Transport {
    /// From its start.
    Play,
    /// From where it is.
    Resume,
    /// It stays where it is.
    Pause,
    /// It goes back to its start.
    Stop,
}

impl Button {
    /// A button that does all of these.
    pub fn new(actions: impl IntoIterator<Item = Action>) -> Self {
        Self { actions: actions.into_iter().collect(), playback: Vec::new() }
    }
}

linked_component!(Button, |button, visit| {
    visit_actions(&mut button.actions, visit);
    button.playback.retain_mut(|(node, _)| visit_optional(node, visit));
});

/// An item in the context menu of whoever wears or holds its node. It lights up while its first action's value holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MenuItem {
    /// The submenus that it is in, outermost first. The items of one avatar share those of one name.
    pub submenus: Vec<String>,
    /// A picture for each of those. The first item of a submenu decides.
    pub submenu_icons: Vec<Option<Texture>>,
    /// What it says.
    pub label: String,
    /// Its picture.
    pub icon: Option<Texture>,
    /// What choosing it does.
    pub actions: Vec<Action>,
}

impl MenuItem {
    /// An item in the menu's first ring.
    pub fn new(label: impl Into<String>, actions: impl IntoIterator<Item = Action>) -> Self {
        Self {
            submenus: Vec::new(),
            submenu_icons: Vec::new(),
            label: label.into(),
            icon: None,
            actions: actions.into_iter().collect(),
        }
    }
}

linked_component!(MenuItem, |item, visit| {
    item.submenu_icons
        .iter_mut()
        .flatten()
        .chain(&mut item.icon)
        .for_each(|icon| visit(LinkMut::Image(&mut icon.image)));
    visit_actions(&mut item.actions, visit);
});

/// A bar with a handle, which sets a number. It reads from left to right to someone looking along +Z.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Slider {
    /// `None` once its node is gone.
    pub state: Option<StateRef>,
    /// In the node's units.
    pub width: f32,
    /// With these, it is its node's [`Widget`](crate::components::Widget) and draws nothing of its own.
    pub parts: Option<SliderParts>,
}

/// The widgets that a [`Slider`] moves, each within its parent.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SliderParts {
    /// It stands at the value.
    pub handle: Option<NodeId>,
    /// It reaches from the start to the value.
    pub fill: Option<NodeId>,
    /// The value grows upwards.
    pub is_vertical: bool,
    /// It takes whole numbers only.
    pub is_whole: bool,
}

impl Slider {
    /// A slider of 30 cm.
    pub fn new(state: StateRef) -> Self {
        Self { state: Some(state), width: 0.3, parts: None }
    }
}

linked_component!(Slider, |slider, visit| {
    slider.state.take_if(|state| !state.visit(visit));
    let parts = slider.parts.iter_mut().flat_map(|parts| [&mut parts.handle, &mut parts.fill]);
    parts.map(LinkMut::OptionalNode).for_each(visit);
});

/// Acts when someone walks into its node's trigger collider. Without one, it gets a box around its meshes.
///
/// With [`Write::Next`], a switch is on for as long as someone is inside. A state for each user follows that user.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trigger {
    /// What entering does.
    pub actions: Vec<Action>,
}

impl Trigger {
    /// A trigger that does all of these.
    pub fn new(actions: impl IntoIterator<Item = Action>) -> Self {
        Self { actions: actions.into_iter().collect() }
    }
}

linked_component!(Trigger, |trigger, visit| visit_actions(&mut trigger.actions, visit));
