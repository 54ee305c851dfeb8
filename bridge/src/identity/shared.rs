//! Recognises meshes, textures and materials, whose order in a file means nothing and whose names are often missing.

use rustc_hash::FxHashMap;

use super::nodes::hash;
use super::outline::{Matches, Outline, Pool, Ties};
use crate::ledger::digest::{self, Digest, Serial};
use crate::ledger::{Kind, Origin};

#[derive(Clone, Copy)]
struct Looks {
    /// A mesh is never taken for a texture or a material.
    family: u64,
    name: u64,
    content: u64,
}

/// What must be equal: the former user, the name, the content.
const RULES: [([bool; 3], Ties); 7] = [
    ([true, true, true], Ties::InOrder),
    ([false, true, true], Ties::InOrder),
    ([true, true, false], Ties::InOrder),
    ([true, false, true], Ties::InOrder),
    ([false, true, false], Ties::Unpaired),
    ([false, false, true], Ties::Unpaired),
    ([true, false, false], Ties::InOrder),
];

/// The hash of an asset's data and values, leaving out what it refers to.
pub(super) fn content(outline: &Outline<'_>, asset: usize) -> u64 {
    let of_part = |&part: &usize| {
        let entry = outline.entry(part);
        let values = entry.members.iter().filter(|(_, digest)| matches!(digest, Digest::Value(_)));
        values.map(hash).fold(hash(entry.upload.map(|upload| upload.content)), u64::wrapping_add)
    };
    outline.parts(asset).iter().map(of_part).fold(0, u64::wrapping_add)
}

fn looks(outline: &Outline<'_>) -> FxHashMap<usize, Looks> {
    let family = |asset: usize| match outline.parts(asset).first().map(|&part| outline.entry(part)) {
        Some(entry) => match (entry.origin, entry.kind) {
            // Providers are declared by the bridge itself, which is scope 0.
            (Origin::Part { scope: 0, local, .. }, Kind::Component { type_hash, .. }) if local == provider_key() => {
                hash(type_hash)
            }
            _ => 0,
        },
        None => 0,
    };
    let describe = |asset| Looks {
        family: family(asset),
        name: hash(outline.entry(asset).name()),
        content: content(outline, asset),
    };
    outline
        .indices()
        .filter(|&index| outline.entry(index).origin == Origin::Shared)
        .map(|asset| (asset, describe(asset)))
        .collect()
}

fn provider_key() -> [u8; 8] {
    crate::convert::local_hash(crate::convert::PROVIDER_KEY, 0).to_le_bytes()
}

pub(super) fn pair(new: &Outline<'_>, old: &Outline<'_>, matches: &mut Matches) {
    let (new_looks, old_looks) = (looks(new), looks(old));
    let mut pool = Pool { new: Vec::new(), old: old.indices().filter(|index| old_looks.contains_key(index)).collect() };
    // For each asset that has been reached: what the first of its users that had one used in its place.
    let mut former: FxHashMap<usize, Option<usize>> = FxHashMap::default();
    let mut users: Vec<usize> =
        new.indices().filter(|&index| new.entry(index).is_component() && new.shared_owner(index).is_none()).collect();
    // Materials are settled before the textures that they use. What nothing uses comes last.
    for is_last in [false, false, false, true] {
        let mut reached = Vec::new();
        for user in std::mem::take(&mut users) {
            let recorded = matches.old_of[user].map_or(&[][..], |record| &old.entry(record).members);
            side_by_side(&new.entry(user).members, recorded, &mut |target, former_target| {
                let Some(asset) = new.find(target).and_then(|target| new.shared_owner(target)) else { return };
                let used_before = former.entry(asset).or_insert_with(|| {
                    reached.push(asset);
                    None
                });
                if used_before.is_none() {
                    *used_before = former_target.and_then(|target| old.shared_owner(old.find(target)?));
                }
            });
        }
        if is_last {
            reached = new.indices().filter(|index| new_looks.contains_key(index)).collect();
        }
        users.extend(reached.iter().flat_map(|&asset| new.parts(asset)));
        pool.new = reached;
        for ([by_user, by_name, by_content], ties) in RULES {
            let key = |looks: &Looks, place: Option<usize>| {
                let place = if by_user { Some(place?) } else { None };
                Some((looks.family, place, by_name.then_some(looks.name), by_content.then_some(looks.content)))
            };
            let new_key = |asset| key(&new_looks[&asset], former.get(&asset).copied().flatten());
            for asset in pool.pair(matches, ties, new_key, |asset| key(&old_looks[&asset], Some(asset)), |_, _| true) {
                matches.old_of[asset].into_iter().for_each(|record| matches.join_parts(new, old, asset, record));
            }
        }
    }
}

/// Calls `visit` with each target in `wanted`, and the one that `recorded` has in the same place.
fn side_by_side(
    wanted: &[(digest::Label, Digest)],
    recorded: &[(digest::Label, Digest)],
    visit: &mut impl FnMut(Serial, Option<Serial>),
) {
    for (position, (label, digest)) in wanted.iter().enumerate() {
        let in_place = recorded.get(position).filter(|(own, _)| own == label).map(|(_, digest)| digest);
        let before = in_place.or_else(|| digest::find(recorded, *label));
        match digest.target() {
            Some(target) => visit(target, before.and_then(Digest::target)),
            None => side_by_side(digest.parts(), before.map_or(&[], Digest::parts), visit),
        }
    }
}
