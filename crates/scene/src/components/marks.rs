//! Marks, which steer passes. No converter is offered one.

/// Whether the meshes on and below its node get colliders made for them, down to the next such mark.
///
/// Without any, they do unless their source has colliders of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MeshColliders {
    /// None of them does.
    Off,
    /// Each does, unless its node has a solid collider.
    On,
}

/// The materials of its node are not merged with equal ones from other sources, because something is going
/// to change what they become.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct OwnMaterials {
    /// Whether the same goes for their images.
    pub with_images: bool,
}

/// The source has a landscape here, which makes the scene a world.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Terrain;
