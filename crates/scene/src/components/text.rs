//! Writing in the scene.

use glam::Vec2;

use crate::Color;

/// A side or the middle, along one axis of a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Align {
    /// Left, or top.
    Start,
    /// The middle.
    #[default]
    Center,
    /// Right, or bottom.
    End,
}

/// Text that reads correctly to someone looking along +Z. It replaces its node's mesh renderer.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Text {
    /// What is written.
    pub text: String,
    /// Whether tags such as `<b>` style the text. Otherwise they are shown as typed.
    pub rich: bool,
    /// About the height of a line, in metres.
    pub size: f32,
    /// The letters' colour.
    pub color: Color,
    /// Which side of the lines is at the node's origin, or against the box.
    pub horizontal: Align,
    /// Likewise from top to bottom.
    pub vertical: Align,
    /// The distance between lines, as a multiple of the usual one.
    pub line_spacing: f32,
    /// The size of a box around the node's origin in which lines wrap, in metres.
    pub bounds: Option<Vec2>,
    /// Whether it is drawn.
    pub enabled: bool,
}

impl Text {
    /// Literal, white, centred text in lines of 10 cm.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            rich: false,
            size: 0.1,
            color: Color::WHITE,
            horizontal: Align::Center,
            vertical: Align::Center,
            line_spacing: 1.0,
            bounds: None,
            enabled: true,
        }
    }
}
