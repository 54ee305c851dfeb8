//! Values that belong to the people in a world.

use std::ops::RangeInclusive;

use super::visit_optional;
use crate::{LinkMut, NodeId, SourceComponent};

/// A named value that users change. A sync sends its first value, and never resets what users have made of it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct State {
    /// Unique on its node. The node and those below it find the state by this name.
    pub name: String,
    /// What it holds, and what it starts as.
    pub kind: StateKind,
    /// Each user has a value of their own, which is not saved.
    pub is_per_user: bool,
    /// A number with this runs through its range by itself, again and again, in this many seconds. Nobody can write it.
    pub cycle_seconds: Option<f32>,
}

/// What a [`State`] holds.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum StateKind {
    Switch {
        is_on: bool,
    },
    /// `chosen` is an index into `options`.
    Choice {
        options: Vec<String>,
        chosen: usize,
    },
    Number {
        value: f32,
        min: f32,
        max: f32,
    },
}

impl State {
    /// A state that all users share.
    pub fn new(name: impl Into<String>, kind: StateKind) -> Self {
        Self { name: name.into(), kind, is_per_user: false, cycle_seconds: None }
    }

    /// On or off.
    pub fn switch(name: impl Into<String>, is_on: bool) -> Self {
        Self::new(name, StateKind::Switch { is_on })
    }

    /// One of `options`, starting with the first.
    pub fn choice(name: impl Into<String>, options: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::new(name, StateKind::Choice { options: options.into_iter().map(Into::into).collect(), chosen: 0 })
    }

    /// A number within `range`.
    pub fn number(name: impl Into<String>, value: f32, range: RangeInclusive<f32>) -> Self {
        Self::new(name, StateKind::Number { value, min: *range.start(), max: *range.end() })
    }

    /// The key under which its node declares the `ValueField` that holds it: a bool, an option's name, or a float.
    pub fn key(&self) -> String {
        let kind = match self.kind {
            StateKind::Switch { .. } => "switch",
            StateKind::Choice { .. } => "choice",
            StateKind::Number { .. } => "number",
        };
        format!("state/{kind}/{:?}", self.name)
    }

    /// Gives each user a value of their own.
    #[must_use]
    pub fn per_user(self) -> Self {
        Self { is_per_user: true, ..self }
    }
}

impl SourceComponent for State {
    fn kind(&self) -> &str {
        "State"
    }
}

/// Names a state.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum StateRef {
    /// The [`State`] of this name on the node, or on the nearest node above it that has one.
    Named(NodeId, String),
    /// A shared switch that the node's activity follows. It starts as the node is.
    Active(NodeId),
    /// A shared switch for the clip of this name, of a model on, below or above the node. Turned on, the clip plays
    /// once. Turned off, it plays back.
    Clip(NodeId, String),
}

impl StateRef {
    /// The [`State`] that `node` sees under this name.
    pub fn named(node: NodeId, name: impl Into<String>) -> Self {
        Self::Named(node, name.into())
    }

    /// Where the state is looked for.
    pub fn node(&self) -> NodeId {
        let (Self::Named(node, _) | Self::Active(node) | Self::Clip(node, _)) = self;
        *node
    }

    /// Returns whether its node is still there.
    pub(super) fn visit(&mut self, visit: &mut dyn FnMut(LinkMut<'_>)) -> bool {
        let (Self::Named(node, _) | Self::Active(node) | Self::Clip(node, _)) = self;
        visit_optional(node, visit)
    }
}

/// A value of a state.
#[derive(Clone, Debug, PartialEq)]
pub enum StateValue {
    /// Of a switch.
    Bool(bool),
    /// Of a choice: the option's name.
    Option(String),
    /// Of a number.
    Number(f32),
}

impl From<bool> for StateValue {
    fn from(is_on: bool) -> Self {
        Self::Bool(is_on)
    }
}

impl From<&str> for StateValue {
    fn from(option: &str) -> Self {
        Self::Option(option.to_owned())
    }
}

impl From<f32> for StateValue {
    fn from(number: f32) -> Self {
        Self::Number(number)
    }
}
