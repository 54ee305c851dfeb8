//! The limits that every format shares, and the words in which input past one is refused.
//!
//! The manual lists them for users. An importer checks a count before spending memory on it, and can state limits of
//! its own in the same words. Those on a whole scene's nodes are checked for it.
//!
//! ```
//! use resobridge_scene::limits::{self, Limit};
//!
//! const VOXELS: Limit = Limit::new(1000, "voxels");
//! assert_eq!(VOXELS.check("it", 2000).unwrap_err(), "it has 2,000 voxels, over the limit of 1,000 voxels");
//! assert!(limits::check_mesh(24, 12, 0).is_ok());
//! ```

use std::fmt;

use crate::Scene;

/// One file, whatever it holds. A GLB cannot be larger.
pub const FILE: Limit = Limit::bytes(4 << 30);
/// The nodes of one scene, after every copy and instance has been made.
pub const NODES: Limit = Limit::new(1_000_000, "nodes");
/// The nodes from below a scene's root down to the deepest. The link can carry a tree of about twice this.
pub const DEPTH: Limit = Limit::new(1000, "levels of nodes");
/// The vertices of one mesh.
pub const VERTICES: Limit = Limit::new(32_000_000, "vertices");
/// The triangles of one mesh.
pub const TRIANGLES: Limit = Limit::new(64_000_000, "triangles");
/// One mesh as it is sent, blendshapes included. The engine keeps that in one array with a signed 32-bit length.
pub const MESH: Limit = Limit::bytes(2 << 30);
/// From a model's nodes, springs and expressions to materials, bones, blendshapes and other nodes. Lists of these can
/// be shared, and each user gets a copy, so the file's size is no bound.
pub const REFERENCES: Limit = Limit::new(10_000_000, "references");
/// The width or height of an image.
pub const IMAGE_SIDE: Limit = Limit::new(16_384, "pixels on a side");
/// The pixels of an HDR image: those of an 8K panorama.
pub const HDR_PIXELS: Limit = Limit::new(8192 * 4096, "HDR pixels");
/// The samples of one sound, in all channels together: 25 minutes of stereo at 44.1 kHz.
pub const SAMPLES: Limit = Limit::new(1 << 27, "samples");
/// The keys of all of a file's animations.
pub const ANIMATION_KEYS: Limit = Limit::new(20_000_000, "animation keys");
/// The entries of a package or an archive.
pub const PACKAGE_ENTRIES: Limit = Limit::new(1_000_000, "entries");
/// One file in a package, which is read whole when it is used.
pub const PACKED_FILE: Limit = Limit::bytes(1 << 30);

/// Fails if a package of `packed` bytes may not unpack to `unpacked` bytes.
pub fn check_package(unpacked: u64, packed: u64) -> Result<(), String> {
    const FREE_MIB: u64 = 512;
    const RATIO: u64 = 100;
    if unpacked > packed.saturating_mul(RATIO).saturating_add(FREE_MIB << 20) {
        return Err(format!("the package unpacks to over the limit of {FREE_MIB} MiB plus {RATIO} times its size"));
    }
    Limit::bytes(16 << 30).check("the unpacked package", unpacked)
}

/// Fails if a mesh of this size is over a limit. Each blendshape adds a position to every vertex.
pub fn check_mesh(vertices: u64, triangles: u64, blend_shapes: u64) -> Result<(), String> {
    VERTICES.check("it", vertices)?;
    TRIANGLES.check("it", triangles)?;
    MESH.check("with its blendshapes it", (vertices * 12).saturating_mul(blend_shapes.saturating_add(2)))
}

/// Fails if the scene has too many nodes, or nests them too deeply.
pub fn check_scene(scene: &Scene) -> Result<(), String> {
    NODES.check("it", scene.node_count() - 1)?;
    DEPTH.check("it", scene.depth())
}

const BYTES: &str = "bytes";

/// The most that there may be of something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    most: u64,
    unit: &'static str,
}

impl Limit {
    /// `unit` is a plural, such as `nodes`.
    pub const fn new(most: u64, unit: &'static str) -> Self {
        Self { most, unit }
    }

    /// A size.
    pub const fn bytes(most: u64) -> Self {
        Self::new(most, BYTES)
    }

    /// The greatest amount that is accepted.
    pub const fn most(self) -> u64 {
        self.most
    }

    /// Fails with "`what` has `amount` units, over the limit of N". The caller adds the file.
    pub fn check(self, what: &str, amount: impl TryInto<u64>) -> Result<(), String> {
        match amount.try_into().unwrap_or(u64::MAX) {
            amount if amount <= self.most => Ok(()),
            amount => Err(format!("{what} has {} {}, over the limit of {self}", grouped(amount), self.unit)),
        }
    }

    /// "`what` is over the limit of N", for when counting stopped at the limit. The caller adds the file.
    pub fn refusal(self, what: &str) -> String {
        format!("{what} is over the limit of {self}")
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let multiples = [(30, "GiB"), (20, "MiB"), (10, "KiB")].into_iter().filter(|_| self.unit == BYTES);
        let mut whole = multiples.filter(|(bits, _)| self.most.trailing_zeros() >= *bits);
        let (bits, unit) = whole.next().unwrap_or((0, self.unit));
        write!(f, "{} {unit}", grouped(self.most >> bits))
    }
}

fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_gives_the_amount_and_the_limit() {
        assert_eq!(NODES.check("it", 1_000_000_usize), Ok(()));
        assert_eq!(
            NODES.check("it", 1_000_001).unwrap_err(),
            "it has 1,000,001 nodes, over the limit of 1,000,000 nodes"
        );
        assert_eq!(FILE.check("it", 5_u64 << 30).unwrap_err(), "it has 5,368,709,120 bytes, over the limit of 4 GiB");
        assert_eq!(Limit::bytes(64 << 20).refusal("the text"), "the text is over the limit of 64 MiB");
    }
}
