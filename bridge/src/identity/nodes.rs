//! Recognises nodes that were renamed, moved, reparented or reordered.
//!
//! Strong evidence is used everywhere before weak evidence is used anywhere. An unchanged scene is paired by the first
//! rule alone.

use std::hash::{BuildHasher, Hash};

use resobridge_link::{Field, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::outline::{Matches, Outline, Pool, Ties};
use crate::ledger::digest::{Digest, POSE, mix};
use crate::ledger::{Kind, Origin, ROOT_SERIAL, State};
use crate::snapshot::ROOT;

/// Hashes of what a node looks like. Zero means "nothing".
#[derive(Clone, Copy, Default)]
struct Looks {
    name: u64,
    pose: u64,
    /// The types of its components, and the assets that they use.
    own: u64,
    /// `own`, and the names and content of everything below.
    deep: u64,
    /// `deep`, and the poses of everything below.
    exact: u64,
}

/// Which hashes must be equal. `None` keeps a node out.
type Rule = (fn(&Looks) -> Option<[u64; 3]>, Ties);

fn some_if(hash: u64, key: [u64; 3]) -> Option<[u64; 3]> {
    (hash != 0).then_some(key)
}

const AMONG_SIBLINGS: &[Rule] = &[
    (|n| Some([n.name, n.pose, n.exact]), Ties::InOrder),
    (|n| some_if(n.name, [n.name, 0, 0]), Ties::Unpaired),
    (|n| some_if(n.exact, [n.name, n.pose, n.deep]), Ties::InOrder),
];

const ANYWHERE: &[Rule] = &[
    (|n| some_if(n.name, [n.name, 0, 0]), Ties::Unpaired),
    (|n| some_if(n.name | n.exact, [n.name, n.pose, n.exact]), Ties::Unpaired),
];

/// Moved among look-alikes, or renamed.
const AMONG_SIBLINGS_BY_CONTENT: &[Rule] = &[
    (|n| some_if(n.exact, [n.name, n.exact, 0]), Ties::InOrder),
    (|n| some_if(n.deep, [n.name, n.deep, 0]), Ties::InOrder),
    (|n| some_if(n.exact, [n.pose, n.exact, 0]), Ties::InOrder),
];

const ANYWHERE_BY_CONTENT: &[Rule] = &[(|n| some_if(n.exact, [n.name, n.exact, 0]), Ties::Unpaired)];

const AMONG_SIBLINGS_AT_LAST: &[Rule] = &[
    (|n| Some([n.name, n.pose, n.own]), Ties::InOrder),
    (|n| Some([n.name, n.pose, 0]), Ties::InOrder),
    (|n| Some([n.name, n.own, 0]), Ties::InOrder),
    (|n| Some([n.name, 0, 0]), Ties::InOrder),
    (|n| Some([n.pose, n.own, 0]), Ties::Unpaired),
    (|n| some_if(n.deep, [n.deep, 0, 0]), Ties::Unpaired),
];

pub(super) fn hash(value: impl Hash) -> u64 {
    mix(0, FxBuildHasher.hash_one(value))
}

struct Matcher<'a> {
    new: &'a Outline<'a>,
    old: &'a Outline<'a>,
    new_looks: Vec<Looks>,
    old_looks: Vec<Looks>,
    matches: &'a mut Matches,
    /// Paired nodes whose children have not been looked at yet.
    fresh: Vec<usize>,
    /// The children that paired nodes have left on both sides.
    families: Vec<Pool>,
}

pub(super) fn pair(new: &Outline<'_>, old: &Outline<'_>, matches: &mut Matches) {
    let Some(old_root) = old.find(ROOT_SERIAL) else { return };
    matches.join(ROOT, old_root);
    let (new_looks, old_looks) = (looks(new), looks(old));
    let mut matcher = Matcher { new, old, new_looks, old_looks, matches, fresh: vec![ROOT], families: Vec::new() };
    let nodes = |outline: &Outline<'_>| outline.indices().filter(|&index| outline.is_node(index)).collect();
    let mut everyone = Pool { new: nodes(new), old: nodes(old) };
    let by_id =
        everyone.pair(matcher.matches, Ties::InOrder, |n| stable_id(new, n), |n| stable_id(old, n), |_, _| true);
    matcher.fresh.extend(by_id);
    matcher.descend();
    matcher.apply(&mut everyone, ANYWHERE);
    matcher.apply_to_families(AMONG_SIBLINGS_BY_CONTENT);
    matcher.apply(&mut everyone, ANYWHERE_BY_CONTENT);
    matcher.follow_children(&everyone);
    matcher.apply_to_families(&[AMONG_SIBLINGS_BY_CONTENT, AMONG_SIBLINGS_AT_LAST].concat());
    for node in new.indices().filter(|&index| new.is_node(index)) {
        if let Some(record) = matches.old_of[node] {
            matches.join_parts(new, old, node, record);
        }
    }
}

fn stable_id(outline: &Outline<'_>, node: usize) -> Option<[u8; 8]> {
    if let Origin::Node { stable_id } = outline.entry(node).origin { stable_id } else { None }
}

impl Matcher<'_> {
    /// Two different IDs are two different nodes, and what stays for a user's sake is only claimed back by name.
    fn allows(new: &Outline<'_>, old: &Outline<'_>, ours: usize, theirs: usize) -> bool {
        let (wanted, recorded) = (new.entry(ours), old.entry(theirs));
        (stable_id(new, ours).is_none() || stable_id(old, theirs).is_none())
            && (recorded.state != State::Retired || recorded.name() == wanted.name())
    }

    fn pair_by(&mut self, pool: &mut Pool, rules: &[Rule]) {
        for (key, ties) in rules {
            let (new_key, old_key) = (|n| key(&self.new_looks[n]), |n| key(&self.old_looks[n]));
            let allow = |ours, theirs| Self::allows(self.new, self.old, ours, theirs);
            self.fresh.extend(pool.pair(self.matches, *ties, new_key, old_key, allow));
        }
    }

    fn apply(&mut self, pool: &mut Pool, rules: &[Rule]) {
        for rule in rules {
            self.pair_by(pool, &[*rule]);
            self.descend();
        }
    }

    fn apply_to_families(&mut self, rules: &[Rule]) {
        let mut done = Vec::new();
        while let Some(mut family) = self.families.pop() {
            self.apply(&mut family, rules);
            done.push(family);
        }
        self.families = done;
    }

    /// Pairs the children of newly paired nodes, and theirs, as far as strong evidence goes.
    fn descend(&mut self) {
        while let Some(parent) = self.fresh.pop() {
            let Some(old_parent) = self.matches.old_of[parent] else { continue };
            let (mut ours, mut theirs) = (self.new.children(parent), self.old.children(old_parent));
            while let ([first, rest @ ..], [old_first, old_rest @ ..]) = (ours, theirs)
                && self.join_if_unchanged(*first, *old_first)
            {
                (ours, theirs) = (rest, old_rest);
            }
            while let ([rest @ .., last], [old_rest @ .., old_last]) = (ours, theirs)
                && self.join_if_unchanged(*last, *old_last)
            {
                (ours, theirs) = (rest, old_rest);
            }
            if !ours.is_empty() && !theirs.is_empty() {
                let mut family = Pool { new: ours.to_vec(), old: theirs.to_vec() };
                self.pair_by(&mut family, AMONG_SIBLINGS);
                self.families.push(family);
            }
        }
    }

    fn join_if_unchanged(&mut self, ours: usize, theirs: usize) -> bool {
        let key = AMONG_SIBLINGS[0].0;
        let joins = self.matches.old_of[ours].is_none()
            && self.matches.new_of[theirs].is_none()
            && key(&self.new_looks[ours]) == key(&self.old_looks[theirs])
            && Self::allows(self.new, self.old, ours, theirs);
        if joins {
            self.matches.join(ours, theirs);
            self.fresh.push(ours);
        }
        joins
    }

    /// A node whose children used to be under a node that has vanished is that node.
    fn follow_children(&mut self, everyone: &Pool) {
        for &node in everyone.new.iter().rev() {
            let mut votes = FxHashMap::<usize, usize>::default();
            let former_parents =
                self.new.children(node).iter().filter_map(|&child| self.old.container(self.matches.old_of[child]?));
            let vanished =
                former_parents.filter(|&parent| self.matches.new_of[parent].is_none() && self.old.is_node(parent));
            let tallied =
                vanished.map(|parent| (*votes.entry(parent).and_modify(|count| *count += 1).or_insert(1), parent));
            if let Some((_, parent)) = tallied.max()
                && self.matches.old_of[node].is_none()
                && self.new_looks[node].own == self.old_looks[parent].own
                && Self::allows(self.new, self.old, node, parent)
            {
                self.matches.join(node, parent);
                self.fresh.push(node);
            }
        }
        self.descend();
    }
}

fn looks(outline: &Outline<'_>) -> Vec<Looks> {
    let unnamed = Digest::of(&Field::Value(Value::String(Some(String::new()))));
    let mut looks = vec![Looks::default(); outline.len()];
    let mut asset_looks = FxHashMap::default();
    let is_top =
        |&node: &usize| outline.is_node(node) && outline.container(node).is_none_or(|parent| !outline.is_node(parent));
    let mut parents_first: Vec<usize> = outline.indices().filter(is_top).collect();
    let mut next = 0;
    while let Some(&node) = parents_first.get(next) {
        parents_first.extend(outline.children(node));
        next += 1;
    }
    for &node in parents_first.iter().rev() {
        let entry = outline.entry(node);
        let mut own = 0u64;
        for part in outline.parts(node).iter().map(|&part| outline.entry(part)) {
            let Kind::Component { type_hash, .. } = part.kind else { continue };
            own = own.wrapping_add(hash(type_hash));
            part.for_each_target(|target| {
                own = own.wrapping_add(*asset_looks.entry(target).or_insert_with(|| {
                    let asset = outline.find(target).and_then(|target| outline.shared_owner(target));
                    asset.map_or(0, |asset| hash((outline.entry(asset).name(), super::shared::content(outline, asset))))
                }));
            });
        }
        let (mut deep, mut exact) = (own, own);
        for &child in outline.children(node).iter().filter(|&&child| outline.entry(child).state != State::Retired) {
            let child = looks[child];
            deep = deep.wrapping_add(hash([child.name, child.deep]));
            exact = exact.wrapping_add(hash([child.name, child.pose, child.exact]));
        }
        let name = entry.name().filter(|name| **name != unnamed).map_or(0, hash);
        looks[node] = Looks { name, pose: hash(entry.members.get(POSE)), own, deep, exact };
    }
    looks
}
