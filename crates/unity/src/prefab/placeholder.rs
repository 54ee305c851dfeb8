//! What an instance's overrides tell about the root of a prefab that cannot be read.

use indexmap::IndexMap;

use crate::format::Value;
use crate::model::ids::{ROOT_GAME_OBJECT, ROOT_TRANSFORM};

/// The likeliest IDs of the root's GameObject and Transform. Unity always overrides the root's name and whole pose.
pub(super) fn root_ids(modifications: &[Value]) -> (i64, i64) {
    let mut game_objects: IndexMap<i64, usize> = IndexMap::from([(ROOT_GAME_OBJECT, 0)]);
    let mut transforms: IndexMap<i64, usize> = IndexMap::from([(ROOT_TRANSFORM, 0)]);
    for modification in modifications {
        let Some(target) = modification["target"].reference() else { continue };
        let (scores, score) = match modification["propertyPath"].text().split('.').next() {
            Some("m_Name") => (&mut game_objects, 1),
            Some("m_RootOrder") => (&mut transforms, 10),
            Some("m_LocalPosition" | "m_LocalRotation" | "m_LocalEulerAnglesHint") => (&mut transforms, 1),
            _ => continue,
        };
        *scores.entry(target.id).or_default() += score;
    }
    let best = |scores: IndexMap<i64, usize>, model_root: i64| match scores[&model_root] {
        0 => scores.into_iter().rev().max_by_key(|(_, score)| *score).map_or(model_root, |(id, _)| id),
        _ => model_root,
    };
    (best(game_objects, ROOT_GAME_OBJECT), best(transforms, ROOT_TRANSFORM))
}
