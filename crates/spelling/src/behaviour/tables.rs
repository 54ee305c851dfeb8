//! The tables as they are written. These comments are the descriptions in the JSON Schema of scene files.

use std::fmt;
use std::marker::PhantomData;

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer, StrDeserializer};
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};

/// Declares tables, which refuse unknown keys.
macro_rules! tables {
    ($($(#[$meta:meta])* pub struct $name:ident { $($(#[$inner:meta])* $field:ident: $ty:ty,)* })*) => {$(
        #[derive(Clone, Debug, Default, Deserialize)]
        #[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
        #[serde(default, deny_unknown_fields, expecting = "a table")]
        $(#[$meta])*
        pub struct $name { $($(#[$inner])* pub(super) $field: $ty,)* }
    )*};
}

/// Declares tables that write a state, with keys of their own after those that all have.
macro_rules! inputs {
    ($($(#[$meta:meta])* pub struct $name:ident { $($own:tt)* })*) => {tables! {$(
        $(#[$meta])*
        pub struct $name {
            /// Switches this node on and off. It can be a list.
            toggle: Option<Several<String>>,
            /// Plays this clip once, and back the next time.
            play: Option<String>,
            /// The node whose clip is played. Without it, this one.
            on: Option<String>,
            /// Flips this switch, takes this choice to its next option, or takes this number to its other end.
            state: Option<String>,
            /// Gives it this value instead.
            set: Option<Plain>,
            /// Adds this to a number instead.
            add: Option<f32>,
            $($own)*
        }
    )*}};
}

inputs! {
    /// What a click, or walking in, does.
    pub struct Input {}

    /// An item in the context menu of whoever wears or holds the node.
    pub struct Menu {
        /// What it says. Slashes put it in submenus. Without it, the node's name.
        label: Option<String>,
        /// An image file.
        icon: Option<String>,
    }
}

tables! {
    /// A state in full.
    #[cfg_attr(feature = "json-schema", schemars(rename = "FullState"))]
    pub struct State {
        /// What it starts as: true or false, a number, or one of `options`.
        value: Option<Plain>,
        /// Makes it a choice.
        options: Option<Vec<String>>,
        /// A number's least value. Without it, 0.
        min: Option<f32>,
        /// A number's greatest value. Without it, 1.
        max: Option<f32>,
        /// Gives each user a value of their own.
        per_user: bool,
    }

    /// Something that must be true of a state.
    pub struct Condition {
        /// The state's name. With no other key, it must be on.
        state: Option<String>,
        /// It has this value.
        is: Option<Plain>,
        /// It has any other value.
        not: Option<Plain>,
        /// The number is this or more.
        at_least: Option<f32>,
        /// The number is less than this.
        below: Option<f32>,
    }

    /// Changes that hold while a state has some value. Of two that change one thing, the later wins.
    pub struct When {
        /// The state's name. With no other condition, it must be on.
        state: Option<String>,
        /// It has this value.
        is: Option<Plain>,
        /// It has any other value.
        not: Option<Plain>,
        /// The number is this or more.
        at_least: Option<f32>,
        /// The number is less than this.
        below: Option<f32>,
        /// Conditions on other states, which must hold too.
        and: Option<Several<Condition>>,
        /// A number that says how far the changes apply.
        by: Option<String>,
        /// How long they take to come and to go.
        seconds: Option<f32>,
        /// The node that changes, or a list of them. Without it, this one.
        on: Option<Several<String>>,
        /// Whether it is switched on. Otherwise it is the opposite.
        active: Option<bool>,
        /// Relative to its parent, in metres.
        position: Option<[f32; 3]>,
        /// Three angles in degrees, or a quaternion.
        rotation: Option<Vec<f32>>,
        /// One number, or three.
        scale: Option<Several<f32>>,
        /// The material of every mesh on and below it.
        material: Option<String>,
        /// A clip that plays once, and back when the conditions end. With `by`, the number says how far.
        play: Option<String>,
        /// Blendshapes' weights by name, 1 being full.
        shapes: IndexMap<String, f32>,
        /// Whether its engine components of each type, such as `Light` or `Collider`, are on.
        enabled: IndexMap<String, bool>,
        /// Values of members, by addresses such as `Light.Intensity`.
        #[cfg_attr(feature = "json-schema", schemars(with = "IndexMap<String, serde_json::Value>"))]
        set: IndexMap<String, toml::Value>,
    }

    /// A bar with a handle that sets a number. It faces -Z, as a text does.
    pub struct Slider {
        /// The number's name.
        state: Option<String>,
        /// In metres. Without it, 0.3.
        width: Option<f32>,
    }

    /// Users click it to sit down, facing +Z, and jump to get up.
    pub struct Seat {
        /// Where the hips go. Without it, just above the middle of what the node shows.
        hips: Option<[f32; 3]>,
        /// Turns the sitter, in degrees around Y.
        turn: Option<f32>,
    }

    /// Takes those who walk into it to another node.
    pub struct Teleport {
        /// Where they arrive.
        to: Option<String>,
        /// They click it instead.
        click: bool,
    }

    /// Offers to open a web page when it is clicked.
    pub struct Link {
        /// It starts with `https://` or `http://`.
        url: Option<String>,
        /// Shown when the user is asked.
        title: Option<String>,
    }

    /// Turns the node to face each viewer.
    pub struct Billboard {
        /// It only turns around the vertical.
        upright: bool,
        /// Its +Z faces the viewer, as a model's front does. Without it, -Z, as a text's or a quad's.
        forward: bool,
    }

    /// Puts an outfit's bones under a figure's.
    pub struct Merge {
        /// The figure's node that matches this one, such as its armature.
        into: Option<String>,
        /// What the names of the outfit's bones start with, beyond the figure's.
        prefix: String,
        /// What they end with.
        suffix: String,
    }

    /// Ties the node to others.
    pub struct Constraint {
        /// What is tied. Without it, `parent`.
        #[serde(rename = "type")]
        kind: Tie,
        /// The node to follow, or a list of them.
        to: Option<Several<String>>,
        /// The share of each. Without it, they are equal.
        weights: Option<Vec<f32>>,
        /// From 0, the node's own pose, to 1.
        weight: Option<f32>,
        /// Keeps the nodes as they stand to each other in the scene.
        keep_offset: bool,
        /// For `aim`: the node's direction that points at them. Without it, +Z.
        axis: Option<[f32; 3]>,
        /// For `aim`: the node's direction that stays up. Without it, +Y.
        up: Option<[f32; 3]>,
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(super) enum Tie {
    #[default]
    Parent,
    Position,
    Rotation,
    Scale,
    Aim,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected true, false, a number or an option's name")]
pub(super) enum Plain {
    Switch(bool),
    Number(f32),
    Choice(String),
}

/// A state: true or false for a switch, a number from 0 to 1, a list of options for a choice, or a table.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema), schemars(untagged, rename = "State"))]
#[allow(missing_docs)]
pub enum StateForm {
    Switch(bool),
    Number(f32),
    Choice(Vec<String>),
    Full(State),
}

/// One, or a list.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema), schemars(untagged, inline))]
#[allow(missing_docs)]
pub enum Several<T> {
    One(T),
    List(Vec<T>),
}

impl<T> Several<T> {
    /// Each, with its index if it is in a list.
    pub fn each(&self) -> Vec<(Option<usize>, &T)> {
        match self {
            Self::One(one) => vec![(None, one)],
            Self::List(list) => list.iter().enumerate().map(|(index, own)| (Some(index), own)).collect(),
        }
    }
}

// These are written out, since derived ones would not say which key of a table is wrong.

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Several<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
            type Value = Several<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("one table, name or number, or a list of them")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list)).map(Several::List)
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Self::Value, A::Error> {
                T::deserialize(MapAccessDeserializer::new(table)).map(Several::One)
            }

            fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Self::Value, E> {
                T::deserialize(StrDeserializer::new(text)).map(Several::One)
            }

            fn visit_f64<E: serde::de::Error>(self, number: f64) -> Result<Self::Value, E> {
                T::deserialize(serde::de::value::F64Deserializer::new(number)).map(Several::One)
            }

            fn visit_i64<E: serde::de::Error>(self, number: i64) -> Result<Self::Value, E> {
                self.visit_f64(number as f64)
            }
        }

        deserializer.deserialize_any(Either(PhantomData))
    }
}

impl<'de> Deserialize<'de> for StateForm {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Forms;

        impl<'de> Visitor<'de> for Forms {
            type Value = StateForm;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("true, false, a number, a list of options or a table")
            }

            fn visit_bool<E>(self, is_on: bool) -> Result<StateForm, E> {
                Ok(StateForm::Switch(is_on))
            }

            fn visit_f64<E>(self, number: f64) -> Result<StateForm, E> {
                Ok(StateForm::Number(number as f32))
            }

            fn visit_i64<E>(self, number: i64) -> Result<StateForm, E> {
                Ok(StateForm::Number(number as f32))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<StateForm, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list)).map(StateForm::Choice)
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<StateForm, A::Error> {
                State::deserialize(MapAccessDeserializer::new(table)).map(StateForm::Full)
            }
        }

        deserializer.deserialize_any(Forms)
    }
}
