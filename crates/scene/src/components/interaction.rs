//! Where users arrive, and what they can pick up.

/// A place where users arrive, turned as its node is.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SpawnPoint {
    /// They are spread over a circle this many metres in radius.
    pub radius: f32,
}

/// Lets users pick up its node. Without a collider on or below the node, the meshes there are made solid.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Grabbable {
    /// Whether they can resize it too.
    pub scalable: bool,
    /// Whether it can be picked up now.
    pub enabled: bool,
}

impl Default for Grabbable {
    fn default() -> Self {
        Self { scalable: false, enabled: true }
    }
}
