//! Flat user interfaces, already laid out.

use glam::{Vec2, Vec4};

use super::Text;
use crate::link::linked_component;
use crate::{Color, LinkMut, Texture};

/// An upright rectangle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rectangle {
    /// The lower left corner.
    pub min: Vec2,
    /// Width and height.
    pub size: Vec2,
}

impl Rectangle {
    /// The whole of an image, in UVs.
    pub const UNIT: Self = Self { min: Vec2::ZERO, size: Vec2::ONE };

    /// The upper right corner.
    pub fn max(self) -> Vec2 {
        self.min + self.size
    }

    /// The part that `fractions` is of [`UNIT`](Self::UNIT).
    #[must_use]
    pub fn part(self, fractions: Self) -> Self {
        Self { min: self.min + fractions.min * self.size, size: fractions.size * self.size }
    }
}

/// A part of a canvas, which reads correctly to someone looking along +Z.
///
/// One whose parent has none begins a canvas. Children are drawn over their parent, and later ones over earlier ones.
/// A [`Button`](crate::behaviour::Button) on its node is pressed through the graphics on and below it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Widget {
    /// In the XY plane of its node.
    pub area: Rectangle,
    /// What it shows.
    pub graphic: Option<Graphic>,
    /// What its children are cut to.
    pub mask: Option<Mask>,
    /// Users can drag it about within its parent.
    pub scrolls: bool,
}

impl Widget {
    /// One that shows nothing.
    pub fn new(area: Rectangle) -> Self {
        Self { area, graphic: None, mask: None, scrolls: false }
    }
}

linked_component!(Widget, |widget, visit| {
    if let Some(Graphic { content: Content::Picture(Picture { texture: Some(texture), .. }), .. }) = &mut widget.graphic
    {
        visit(LinkMut::Image(&mut texture.image));
    }
});

/// The shape to which a [`Widget`] cuts its children.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mask {
    /// Its area.
    Area,
    /// Its graphic.
    Graphic {
        /// Whether that is seen too.
        is_shown: bool,
    },
}

/// What a [`Widget`] shows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Graphic {
    /// In the XY plane of its node.
    pub area: Rectangle,
    /// A picture or a text.
    pub content: Content,
    /// Multiplies a picture, and is the colour of a text.
    pub color: Color,
    /// Whether it stops the pointer.
    pub is_touchable: bool,
    /// Whether it is drawn.
    pub enabled: bool,
}

impl Graphic {
    /// White, drawn and touchable.
    pub fn new(area: Rectangle, content: Content) -> Self {
        Self { area, content, color: Color::WHITE, is_touchable: true, enabled: true }
    }
}

/// A [`Graphic`]'s kind.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Content {
    Picture(Picture),
    /// It wraps within the graphic's area. With `least_size`, it shrinks down to that to fit.
    Text {
        text: Text,
        least_size: Option<f32>,
    },
}

/// A part of an image, or a plain colour.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Picture {
    /// Its mapping is not used.
    pub texture: Option<Texture>,
    /// In UVs.
    pub region: Rectangle,
    /// The left, bottom, right and top edges that do not stretch, as fractions of the region.
    pub borders: Vec4,
    /// The region's size when it is not stretched, in its node's units.
    pub natural_size: Vec2,
    /// It is fitted into the area without being distorted.
    pub keeps_aspect: bool,
    /// The whole image repeats at its natural size.
    pub is_tiled: bool,
}

impl Picture {
    /// The whole image, stretched.
    pub fn new(texture: Option<Texture>) -> Self {
        let (region, borders, natural_size) = (Rectangle::UNIT, Vec4::ZERO, Vec2::ONE);
        Self { texture, region, borders, natural_size, keeps_aspect: false, is_tiled: false }
    }
}
