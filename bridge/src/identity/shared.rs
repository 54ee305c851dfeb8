//! Recognises meshes, textures and materials, whose order in a file means nothing and whose names are often missing.
//!
//! Anyone in the world may be using an asset, so a record is only ever continued by the same asset: one that is equal,
//! or that the same user has under the same name. Any other gets a new one.

use rustc_hash::{FxHashMap, FxHashSet};

use super::nodes::hash;
use super::outline::{Matches, Outline, Pool, Ties};
use crate::convert::{PROVIDER_KEY, is_merge_block, local_hash};
use crate::ledger::digest::{self, Digest, Hash32, Serial};
use crate::ledger::{Entry, Kind, Origin};
use crate::snapshot::Snapshot;

/// Users of assets, materials, and textures that materials use.
const LEVELS: usize = 3;

#[derive(Clone, Copy)]
struct Looks {
    /// The type of its provider or material. A slot whose components were never added has none.
    main_type: Option<Hash32>,
    is_provider: bool,
    /// Whether it is a provider, or uses one, whose data is not known.
    lacks_data: bool,
    name: u64,
    /// Its values and data, and those of the assets that it uses.
    content: u64,
}

/// What two assets must have in common.
#[derive(Clone, Copy)]
enum Evidence {
    UserNameAndContent,
    NameAndContent,
    UserAndName,
    UserAndContent,
    Content,
    /// Only for an asset that cannot be read or converted, which keeps its last good state.
    User,
    /// Only for an asset that a cut left without data and users, so that nobody can be using it.
    Name,
}

#[derive(Clone, Copy, PartialEq)]
enum Among {
    Present,
    LetGo,
}

/// Strong evidence first.
const RULES: [(Evidence, Among, Ties); 9] = [
    (Evidence::UserNameAndContent, Among::Present, Ties::InOrder),
    (Evidence::UserNameAndContent, Among::LetGo, Ties::InOrder),
    (Evidence::NameAndContent, Among::Present, Ties::InOrder),
    (Evidence::UserAndName, Among::Present, Ties::InOrder),
    (Evidence::NameAndContent, Among::LetGo, Ties::InOrder),
    (Evidence::UserAndContent, Among::Present, Ties::InOrder),
    (Evidence::Content, Among::Present, Ties::Unpaired),
    (Evidence::User, Among::Present, Ties::InOrder),
    (Evidence::Name, Among::Present, Ties::InOrder),
];

impl Evidence {
    fn key(self, looks: &Looks, user: Option<usize>) -> Option<(Option<usize>, Option<u64>, Option<u64>)> {
        let (name, content) = (Some(looks.name), Some(looks.content));
        Some(match self {
            Self::UserNameAndContent => (Some(user?), name, content),
            Self::NameAndContent => (None, name, content),
            Self::UserAndName => (Some(user?), name, None),
            Self::UserAndContent => (Some(user?), None, content),
            Self::Content => (None, None, content),
            Self::User => (Some(user?), None, None),
            Self::Name => (None, name, None),
        })
    }
}

fn components<'a>(outline: &Outline<'a>, asset: usize) -> impl Iterator<Item = (usize, &'a Entry)> {
    let has_left = outline.entry(asset).state.has_left();
    let parts = outline.parts(asset).iter().map(|&part| (part, outline.entry(part)));
    parts.filter(move |(_, part)| part.is_component() && !is_merge_block(part) && (has_left || !part.state.has_left()))
}

/// The hash of an asset's data and values, leaving out what it refers to.
pub(super) fn content(outline: &Outline<'_>, asset: usize) -> u64 {
    let of_part = |(_, entry): (usize, &Entry)| {
        let values = entry.members.iter().filter(|(_, digest)| matches!(digest, Digest::Value(_)));
        values.map(hash).fold(hash(entry.upload.map(|upload| upload.content)), u64::wrapping_add)
    };
    components(outline, asset).map(of_part).fold(0, u64::wrapping_add)
}

fn has_key(entry: &Entry, key: &str) -> bool {
    key_of(entry) == Some(local_hash(key, 0).to_le_bytes())
}

fn key_of(entry: &Entry) -> Option<[u8; 8]> {
    if let Origin::Part { local, .. } = entry.origin { Some(local) } else { None }
}

/// The component that users refer to.
fn main_part(outline: &Outline<'_>, asset: usize) -> Option<usize> {
    let keyed = components(outline, asset).find(|(_, part)| has_key(part, PROVIDER_KEY) || has_key(part, "material"));
    keyed.or_else(|| components(outline, asset).min_by_key(|(_, part)| key_of(part))).map(|(part, _)| part)
}

fn looks(outline: &Outline<'_>) -> FxHashMap<usize, Looks> {
    let main = |asset: usize| main_part(outline, asset).map(|part| outline.entry(part));
    let is_empty_provider =
        |asset: usize| main(asset).is_some_and(|own| has_key(own, PROVIDER_KEY) && own.upload.is_none());
    let describe = |asset: usize| {
        let main_type = main(asset).and_then(|own| match own.kind {
            Kind::Component { type_hash, .. } => Some(type_hash),
            _ => None,
        });
        let (mut all, mut lacks_data) =
            (content(outline, asset).wrapping_add(hash(main_type)), is_empty_provider(asset));
        for (label, digest) in components(outline, asset).flat_map(|(_, part)| &part.members) {
            digest.for_each_target(&mut |target| {
                if let Some(used) =
                    outline.find(target).and_then(|own| outline.shared_owner(own)).filter(|own| *own != asset)
                {
                    all = all.wrapping_add(hash((label, content(outline, used))));
                    lacks_data |= is_empty_provider(used);
                }
            });
        }
        let is_provider = main(asset).is_some_and(|own| has_key(own, PROVIDER_KEY));
        Looks { main_type, is_provider, lacks_data, name: hash(outline.entry(asset).name()), content: all }
    };
    let assets = outline.indices().filter(|&index| outline.entry(index).origin == Origin::Shared);
    assets.map(|asset| (asset, describe(asset))).collect()
}

/// The assets that some object in the scene refers to.
fn used_assets(outline: &Outline<'_>) -> FxHashSet<usize> {
    let mut used = FxHashSet::default();
    for user in outline.indices().filter(|&user| !outline.entry(user).state.has_left()) {
        outline.entry(user).for_each_target(|target| {
            let asset = outline.find(target).and_then(|target| outline.shared_owner(target));
            used.extend(asset.filter(|&asset| outline.shared_owner(user) != Some(asset)));
        });
    }
    used
}

struct Matcher<'a> {
    new: &'a Outline<'a>,
    old: &'a Outline<'a>,
    new_looks: FxHashMap<usize, Looks>,
    old_looks: FxHashMap<usize, Looks>,
    old_used: FxHashSet<usize>,
    snapshot: &'a Snapshot,
    /// For each asset that has been reached: what the first of its users had in its place, and a namesake if any did.
    former: FxHashMap<usize, Option<usize>>,
    /// For each component of an asset that has an heir's claim: the record whose edits it gets.
    forebears: FxHashMap<usize, usize>,
}

/// Returns the components that start from another's edits, each with that one's record.
pub(super) fn pair(
    new: &Outline<'_>,
    old: &Outline<'_>,
    matches: &mut Matches,
    snapshot: &Snapshot,
) -> Vec<(usize, usize)> {
    let (new_looks, old_looks, old_used) = (looks(new), looks(old), used_assets(old));
    let (former, forebears) = Default::default();
    let mut matcher = Matcher { new, old, new_looks, old_looks, old_used, snapshot, former, forebears };
    let mut users: Vec<usize> =
        new.indices().filter(|&index| new.entry(index).is_component() && new.shared_owner(index).is_none()).collect();
    // Materials are settled before the textures that they use. What nothing uses comes last.
    for _ in 0..LEVELS {
        let reached = matcher.reach(&users, matches);
        users = reached.iter().flat_map(|&asset| new.parts(asset)).copied().collect();
        matcher.settle(&reached, matches);
    }
    let unused: Vec<usize> =
        new.indices().filter(|own| matcher.new_looks.contains_key(own) && !matcher.former.contains_key(own)).collect();
    matcher.settle(&unused, matches);
    new.indices().filter_map(|index| Some((index, *matcher.forebears.get(&index)?))).collect()
}

impl Matcher<'_> {
    /// The assets that `users` are the first to refer to.
    fn reach(&mut self, users: &[usize], matches: &Matches) -> Vec<usize> {
        let (new, old, mut reached) = (self.new, self.old, Vec::new());
        for &user in users {
            let record = self.forebears.get(&user).copied().or(matches.old_of[user]);
            let recorded = record.map_or(&[][..], |record| &old.entry(record).members);
            side_by_side(&new.entry(user).members, recorded, &mut |target, former_target| {
                let Some(asset) = new.find(target).and_then(|target| new.shared_owner(target)) else { return };
                let used_before = self.former.entry(asset).or_insert_with(|| {
                    reached.push(asset);
                    None
                });
                let is_namesake = |former: &usize| old.entry(*former).name() == new.entry(asset).name();
                if !used_before.as_ref().is_some_and(is_namesake) {
                    let own = former_target.and_then(|target| old.shared_owner(old.find(target)?));
                    *used_before = own.filter(is_namesake).or(*used_before).or(own);
                }
            });
        }
        reached
    }

    fn settle(&mut self, assets: &[usize], matches: &mut Matches) {
        let (new, old) = (self.new, self.old);
        let all = || old.indices().filter(|index| self.old_looks.contains_key(index));
        let (let_go, present): (Vec<usize>, _) =
            if assets.is_empty() { return } else { all().partition(|&asset| old.entry(asset).state.has_left()) };
        let mut pools = [present, let_go].map(|old| Pool { new: assets.to_vec(), old });
        for (evidence, among, ties) in RULES {
            let new_key = |asset: usize| {
                let looks = &self.new_looks[&asset];
                let is_broken = self.snapshot.placeholders.contains(&asset) || (looks.is_provider && looks.lacks_data);
                let former = self.former.get(&asset).copied().flatten();
                let applies = match (evidence, among) {
                    (Evidence::User, _) => is_broken,
                    // Nameless assets are often equal by chance. One that changes its type back is the same, though.
                    (Evidence::NameAndContent, Among::LetGo) => {
                        self.is_named(asset) || (former.is_some() && !looks.is_provider)
                    }
                    _ => true,
                };
                evidence.key(looks, former).filter(|_| applies)
            };
            let old_key = |asset: usize| {
                let looks = &self.old_looks[&asset];
                let is_unfinished = (looks.lacks_data || looks.main_type.is_none()) && !self.old_used.contains(&asset);
                evidence.key(looks, Some(asset)).filter(|_| is_unfinished || !matches!(evidence, Evidence::Name))
            };
            let allow = |ours: usize, theirs: usize| {
                let (wanted, recorded) = (&self.new_looks[&ours], &self.old_looks[&theirs]);
                recorded.main_type.is_none_or(|own| Some(own) == wanted.main_type)
                    || (self.snapshot.placeholders.contains(&ours) && !recorded.is_provider)
            };
            for asset in pools[usize::from(among == Among::LetGo)].pair(matches, ties, new_key, old_key, allow) {
                matches.old_of[asset].into_iter().for_each(|record| matches.join_parts(new, old, asset, record));
            }
        }
        let heirs = assets.iter().filter_map(|&asset| Some((main_part(new, asset)?, self.forebear(asset, matches)?)));
        let heirs: Vec<(usize, usize)> = heirs.collect();
        self.forebears.extend(heirs);
    }

    /// An asset's slot is called by its kind alone if the source gives it no name.
    fn is_named(&self, asset: usize) -> bool {
        self.snapshot.slot(asset).is_some_and(|slot| slot.name.contains(": "))
    }

    /// An asset that needs another record than its users had, as when a material changes its type, keeps its edits.
    fn forebear(&self, asset: usize, matches: &Matches) -> Option<usize> {
        let former = self.former.get(&asset).copied().flatten()?;
        let (wanted, recorded) = (&self.new_looks[&asset], &self.old_looks[&former]);
        let is_new_to_the_scene =
            matches.old_of[asset].is_none_or(|own| own != former && !self.old_used.contains(&own));
        let is_same_kind =
            if wanted.is_provider { wanted.main_type == recorded.main_type } else { !recorded.is_provider };
        // Equal textures of different names share a provider, and part when they come to differ.
        let is_parting = wanted.is_provider && matches.new_of[former].is_some();
        (is_new_to_the_scene && is_same_kind && (wanted.name == recorded.name || is_parting))
            .then(|| main_part(self.old, former))?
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
