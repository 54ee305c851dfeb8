//! The file IDs that Unity gives the objects of a model: from a table in the `.meta`, or else hashed from names.

use std::collections::{HashMap, VecDeque};

use xxhash_rust::xxh64::xxh64;

use crate::format::Value;

pub(crate) const ROOT_GAME_OBJECT: i64 = 919_132_149_155_446_097;
pub(crate) const ROOT_TRANSFORM: i64 = -8_679_921_383_154_817_045;
pub(super) const ROOT_NAME: &str = "//RootNode";
pub(super) const ROOT_PATH: &str = "//RootNode/root";

fn class_number(class: &str) -> i64 {
    match class {
        "GameObject" => 1,
        "Transform" => 4,
        "Camera" => 20,
        "Material" => 21,
        "MeshRenderer" => 23,
        "MeshFilter" => 33,
        "Mesh" => 43,
        "MeshCollider" => 64,
        "AnimationClip" => 74,
        "Animator" => 95,
        "Light" => 108,
        "SkinnedMeshRenderer" => 137,
        _ => 0,
    }
}

pub(super) struct Ids {
    /// By class number and name.
    table: HashMap<(i64, String), VecDeque<i64>>,
    /// How often each text was hashed.
    counts: HashMap<String, usize>,
    prefers_paths: bool,
}

impl Ids {
    pub fn new(settings: &Value, is_scripted: bool) -> Self {
        let old = settings["fileIDToRecycleName"].fields().iter().filter_map(|(id, name)| {
            let id: i64 = id.parse().ok()?;
            Some((id / 100_000, id, name))
        });
        let new = settings["internalIDToNameTable"].items().iter().filter_map(|entry| {
            let (class, id) = entry["first"].fields().first()?;
            Some((class.parse().ok()?, id.int()?, &entry["second"]))
        });
        let mut table: HashMap<_, VecDeque<i64>> = HashMap::new();
        for (class, id, name) in old.chain(new) {
            table.entry((class, name.text().to_owned())).or_default().push_back(id);
        }
        Self {
            table,
            counts: HashMap::new(),
            prefers_paths: is_scripted || settings["meshes"]["fileIdsGeneration"].int() == Some(2),
        }
    }

    /// Every ID that the next object of this class and name may go by, starting with the one that Unity uses.
    /// Objects of the hierarchy have a `path` too.
    pub fn next(&mut self, class: &str, name: &str, path: Option<&str>) -> Vec<i64> {
        let (by_name, repeats) = self.hash(class, name);
        let by_path = path.map(|path| match class {
            "GameObject" => self.hash(class, path).0,
            _ => self.hash(class, &format!("{path}/{class}")).0,
        });
        let mut listed = |name: String| self.table.get_mut(&(class_number(class), name))?.pop_front();
        let listed = listed(name.into()).or_else(|| listed(format!("{name} {repeats}")));
        let hashes = if self.prefers_paths { [by_path, Some(by_name)] } else { [Some(by_name), by_path] };
        listed.into_iter().chain(hashes.into_iter().flatten()).collect()
    }

    fn hash(&mut self, class: &str, key: &str) -> (i64, usize) {
        let text = format!("Type:{class}->{key}");
        let repeats = *self.counts.entry(text.clone()).and_modify(|count| *count += 1).or_default();
        (xxh64(format!("{text}{repeats}").as_bytes(), 0) as i64, repeats)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_are_those_in_files_saved_by_unity() {
        let mut ids = Ids::new(&Value::Null, false);
        assert_eq!(ids.next("GameObject", ROOT_NAME, Some(ROOT_PATH)), [-927_199_367_670_048_503, ROOT_GAME_OBJECT]);
        assert_eq!(ids.next("Transform", ROOT_NAME, Some(ROOT_PATH)), [-4_216_859_302_048_453_862, ROOT_TRANSFORM]);
        assert_eq!(ids.next("Mesh", "Body", None), [2_959_467_708_922_500_008]);
    }
}
