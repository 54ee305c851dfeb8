//! What a Unity project may ask of us, beside the limits that all formats share.

use resobridge_scene::limits::Limit;

/// A scene, prefab, material, clip or `.meta`, as text or binary.
pub const SERIALIZED_FILE: Limit = Limit::bytes(512 << 20);
/// The fields and list elements of one such file. Unity writes about 25 bytes of text for each.
pub const VALUES: Limit = Limit::new(16_000_000, "values");
pub const FIELD_NESTING: Limit = Limit::new(64, "levels of fields");
/// A `.shader` or `.shadergraph`.
pub const SHADER_FILE: Limit = Limit::bytes(16 << 20);
/// An UdonSharp script that is searched for known methods.
pub const SCRIPT_FILE: Limit = Limit::bytes(256 << 10);
/// One UdonBehaviour's public variables, as base64.
pub const UDON_VARIABLES: Limit = Limit::bytes(8 << 20);
pub const COLLADA_NESTING: Limit = Limit::new(128, "levels of elements");
/// After shared nodes have been copied.
pub const COLLADA_NODES: Limit = Limit::new(200_000, "nodes");
pub const COLLADA_NUMBERS: Limit = Limit::new(200_000_000, "values of vertices and nodes");
/// Of one LineRenderer.
pub const LINE_POINTS: Limit = Limit::new(100_000, "points");
pub const TERRAIN_SIDE: Limit = Limit::new(2049, "heights along a side");
pub const TERRAIN_LAYERS: Limit = Limit::new(64, "terrain layers");

/// The GameObjects and components that a scene expands to.
pub const OBJECTS: Limit = Limit::new(4_000_000, "objects");
pub const PREFAB_NESTING: Limit = Limit::new(64, "levels of prefabs");
/// Each object counts once for every prefab around it, since each of those knows it by another ID.
pub const EXPANSION: Limit = Limit::new(32_000_000, "nested objects and overrides");
/// The memory that names, texts and scripts' fields take once every instance has its own.
pub const COPIED_FIELDS: Limit = Limit::bytes(1 << 30);

/// Of all the controllers of one avatar.
pub const AVATAR_STATES: Limit = Limit::new(50_000, "layers, state machines and states");
pub const BLEND_TREE_NESTING: Limit = Limit::new(32, "levels of blend trees");
/// A submenu counts once for each place that it is in.
pub const MENU_CONTROLS: Limit = Limit::new(4_000, "controls");
pub const MENU_NESTING: Limit = Limit::new(48, "levels of menus and groups");
pub const MENU_COMBINATIONS: Limit = Limit::new(4_096, "combinations of controls");
pub const MENU_STEPS: Limit = Limit::new(100_000_000, "steps");
/// Into which the polygons that toggles delete divide a mesh.
pub const CUT_PIECES: Limit = Limit::new(256, "submeshes");

/// What is left of a limit on a total.
pub struct Budget {
    limit: Limit,
    spent: u64,
}

impl Budget {
    pub const fn new(limit: Limit) -> Self {
        Self { limit, spent: 0 }
    }

    /// An amount that does not fit is not spent.
    pub fn spend(&mut self, what: &str, amount: usize) -> Result<(), String> {
        let total = Some(self.spent.saturating_add(amount as u64)).filter(|total| *total <= self.limit.most());
        self.spent = total.ok_or_else(|| self.limit.refusal(what))?;
        Ok(())
    }
}
