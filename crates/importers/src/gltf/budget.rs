//! Totals for a whole file. Its entries can share data any number of times, so its size does not bound them.

use std::cell::Cell;

use resobridge_scene::limits::{Limit, REFERENCES};

use super::{Result, json};

/// Meshes and embedded images, each counted once for every entry that has them.
const DATA: Limit = Limit::bytes(32 << 30);
const JSON_OBJECTS: Limit = Limit::new(5_000_000, "objects");
const JSON_VALUES: Limit = Limit::new(50_000_000, "values");

/// These take about as much memory or time as one reference.
const NAME_BYTES_PER_REFERENCE: usize = 16;
const COMPARISONS_PER_REFERENCE: usize = 64;
const REFERENCES_PER_ATTRIBUTE: usize = 4;

/// Totals only grow, so a part that cannot fail the import just stops, and [`check`](Self::check) fails in the end.
#[derive(Default)]
pub struct Budget {
    references: Cell<u64>,
    data_bytes: Cell<u64>,
}

impl Budget {
    pub fn add_references(&self, count: usize) -> Result<()> {
        self.references.update(|total| total.saturating_add(count as u64));
        REFERENCES.check("it", self.references.get()).map_err(|_| REFERENCES.refusal("it"))
    }

    /// For a name that is about to be copied.
    pub fn add_name(&self, name: &str) -> Result<()> {
        self.add_references(1 + name.len() / NAME_BYTES_PER_REFERENCE)
    }

    /// For going through a list of this length.
    pub fn add_search(&self, length: usize) -> Result<()> {
        self.add_references(length / COMPARISONS_PER_REFERENCE)
    }

    /// For describing the mesh, which is done again for each skin.
    pub fn add_mesh(&self, mesh: &json::Mesh) -> Result<()> {
        let lists =
            mesh.primitives.iter().flat_map(|primitive| primitive.targets.iter().chain([&primitive.attributes]));
        self.add_name(mesh.name.as_deref().unwrap_or_default())?;
        self.add_references(lists.map(|attributes| attributes.len().max(1) * REFERENCES_PER_ATTRIBUTE).sum())
    }

    pub fn add_data(&self, bytes: u64) {
        self.data_bytes.update(|total| total.saturating_add(bytes));
    }

    pub fn check(&self) -> Result<()> {
        self.add_references(0)?;
        DATA.check("the data of its meshes and images", self.data_bytes.get())
    }
}

/// Parsed JSON takes up to a hundred times the memory of its text, so its punctuation is counted first.
pub fn check_json(text: &[u8]) -> Result<()> {
    if text.len() as u64 <= 2 * JSON_OBJECTS.most() {
        return Ok(());
    }
    let (mut objects, mut values, mut is_in_string) = (0, 0, false);
    let mut bytes = text.iter();
    while let Some(byte) = bytes.next() {
        match (byte, is_in_string) {
            (b'"', _) => is_in_string = !is_in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'{', false) if objects == JSON_OBJECTS.most() => return Err(JSON_OBJECTS.refusal("its JSON")),
            (b'{', false) => objects += 1,
            (b',' | b'[', false) if values == JSON_VALUES.most() => return Err(JSON_VALUES.refusal("its JSON")),
            (b',' | b'[', false) => values += 1,
            _ => {}
        }
    }
    Ok(())
}
