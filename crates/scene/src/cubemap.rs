//! Pictures of everything around a point.

use std::sync::Arc;

use crate::Image;

/// The images that a cubemap is made from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum CubemapLayout {
    /// What is seen toward +X, -X, +Y, -Y, +Z and -Z. The sides are upright; the top has +Z at its lower edge and the
    /// bottom has it at its upper edge.
    Faces([Arc<Image>; 6]),
    /// One image, whose proportions tell what it is: a panorama (2:1) with +Z in its middle, a cross (4:3 or 3:4) around
    /// +Z, or the six faces in a strip (6:1 or 1:6).
    Single(Arc<Image>),
}

/// Six square faces, assembled only when they have to be sent. It is HDR if any of its images is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cubemap {
    /// Its name or file name in the source. May be empty.
    pub name: String,
    /// Its images.
    pub layout: CubemapLayout,
}

impl Cubemap {
    /// See [`CubemapLayout::Faces`].
    pub fn from_faces(name: impl Into<String>, faces: [Arc<Image>; 6]) -> Self {
        Self { name: name.into(), layout: CubemapLayout::Faces(faces) }
    }

    /// See [`CubemapLayout::Single`]. It is named after the image.
    pub fn from_image(image: Arc<Image>) -> Self {
        Self { name: image.name.clone(), layout: CubemapLayout::Single(image) }
    }

    /// The one or six images.
    pub fn images(&self) -> &[Arc<Image>] {
        match &self.layout {
            CubemapLayout::Faces(faces) => faces,
            CubemapLayout::Single(image) => std::slice::from_ref(image),
        }
    }
}
