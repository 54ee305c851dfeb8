//! Recognises nodes that were renamed, moved, reparented or reordered.
//!
//! Strong evidence is used everywhere before weak evidence is used anywhere. An unchanged scene is paired by the first
//! rule alone.

mod looks;
mod places;
mod rules;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};

use glam::Vec3;
use resobridge_scene::limits::DEPTH;
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::looks::Looks;
use self::places::Places;
pub(super) use self::places::Poses;
use self::rules::{Choice, Key, Records, Rule};
use super::order;
use super::outline::{Matches, Outline, Pool, Ties};
use crate::ledger::digest::mix;
use crate::ledger::{Origin, ROOT_SERIAL, RecordIndex};
use crate::snapshot::{ROOT, Snapshot};

pub(super) fn hash(value: impl Hash) -> u64 {
    mix(0, FxBuildHasher.hash_one(value))
}

struct Matcher<'a> {
    new: &'a Outline<'a>,
    old: &'a Outline<'a>,
    new_looks: Vec<Looks>,
    old_looks: Vec<Looks>,
    places: Option<Places<'a>>,
    matches: &'a mut Matches,
    /// Paired nodes whose children have not been looked at yet.
    fresh: Vec<usize>,
    /// The children that paired nodes have left on both sides.
    families: Vec<Pool>,
    /// The records that were unpaired when a rule first needed places, and had none.
    in_doubt: Vec<RecordIndex>,
}

/// Returns the records whose poses could give a better result, if none were given.
pub(super) fn pair(
    new: &Outline<'_>,
    old: &Outline<'_>,
    matches: &mut Matches,
    (snapshot, poses): (&Snapshot, Option<&Poses>),
    known: impl Iterator<Item = (usize, usize)>,
) -> Vec<RecordIndex> {
    let Some(old_root) = old.find(ROOT_SERIAL) else { return Vec::new() };
    matches.join(ROOT, old_root);
    let mut fresh = vec![ROOT];
    for (node, record) in known.filter(|&(node, _)| node != ROOT) {
        matches.join(node, record);
        fresh.push(node);
    }
    let mut matcher = Matcher {
        new,
        old,
        new_looks: looks::of(new),
        old_looks: looks::of(old),
        places: poses.map(|poses| Places::new(snapshot, poses)),
        matches,
        fresh,
        families: Vec::new(),
        in_doubt: Vec::new(),
    };
    matcher.run();
    let in_doubt = matcher.in_doubt;
    for node in nodes(new) {
        if let Some(record) = matches.old_of[node] {
            matches.join_parts(new, old, node, record);
        }
    }
    in_doubt
}

fn nodes(outline: &Outline<'_>) -> impl Iterator<Item = usize> {
    outline.indices().filter(|&index| outline.is_node(index))
}

fn stable_id(outline: &Outline<'_>, node: usize) -> Option<[u8; 8]> {
    if let Origin::Node { stable_id } = outline.entry(node).origin { stable_id } else { None }
}

/// Sorts nodes as the tree has them.
fn way_down(outline: &Outline<'_>, node: usize) -> Vec<(Option<i64>, usize)> {
    // Edited markers could make a cycle of parents.
    let chain = std::iter::successors(Some(node), |&own| outline.container(own)).take(DEPTH.most() as usize + 1);
    let mut steps: Vec<_> = chain.map(|own| (order::recorded(outline.entry(own)), own)).collect();
    steps.reverse();
    steps
}

fn has_left(outline: &Outline<'_>, index: usize) -> bool {
    outline.entry(index).state.has_left()
}

fn is_among(records: Records, old: &Outline<'_>, record: usize) -> bool {
    match records {
        Records::Live => !has_left(old, record),
        Records::Left => has_left(old, record),
        Records::Orphaned => has_left(old, record) && old.container(record).is_none(),
    }
}

impl Matcher<'_> {
    fn run(&mut self) {
        let (new, old) = (self.new, self.old);
        let mut everyone = Pool { new: nodes(new).collect(), old: nodes(old).collect() };
        for records in [Records::Live, Records::Left] {
            let old_id = |record| stable_id(old, record).filter(|_| is_among(records, old, record));
            if everyone.old.iter().any(|&record| old_id(record).is_some()) {
                let paired =
                    everyone.pair(self.matches, Ties::InOrder, |node| stable_id(new, node), old_id, |_, _| true);
                self.fresh.extend(paired);
            }
        }
        self.descend();
        self.apply(&mut everyone, rules::ANYWHERE);
        self.apply_to_families(rules::AMONG_SIBLINGS_BY_CONTENT);
        self.apply(&mut everyone, rules::ANYWHERE_BY_CONTENT);
        self.follow_children(&everyone);
        let among_siblings = [rules::AMONG_SIBLINGS_BY_CONTENT, rules::AMONG_SIBLINGS_AT_LAST].concat();
        self.apply_to_families(&among_siblings);
        self.families.clear();
        self.apply(&mut everyone, rules::ANYWHERE_AT_LAST);
        self.follow_places(&everyone);
        self.apply_to_families(&among_siblings);
    }

    /// Two different IDs are two different nodes, and what has left is only claimed back under its name.
    fn allows(new: &Outline<'_>, old: &Outline<'_>, ours: usize, theirs: usize) -> bool {
        (stable_id(new, ours).is_none() || stable_id(old, theirs).is_none())
            && (!has_left(old, theirs) || old.entry(theirs).name() == new.entry(ours).name())
    }

    fn pair_by(&mut self, pool: &mut Pool, rule: Rule) {
        let ties = match rule.choice {
            Choice::InOrder => Ties::InOrder,
            Choice::Unique => Ties::Unpaired,
            Choice::Nearest(reach) => return self.pair_nearest(pool, rule, reach),
        };
        let new_key = |node| (rule.key)(&self.new_looks[node]);
        let old_key = |record| (rule.key)(&self.old_looks[record]).filter(|_| is_among(rule.records, self.old, record));
        let allow = |ours, theirs| Self::allows(self.new, self.old, ours, theirs);
        self.fresh.extend(pool.pair(self.matches, ties, new_key, old_key, allow));
    }

    fn pair_nearest(&mut self, pool: &Pool, rule: Rule, reach: f32) {
        let (new, old) = (self.new, self.old);
        let mut look_alikes = BTreeMap::<Key, Pool>::new();
        for &record in pool.old.iter().filter(|&&record| self.is_free(record) && is_among(rule.records, old, record)) {
            let group = look_alikes.entry((rule.key)(&self.old_looks[record]));
            group.or_insert(Pool { new: Vec::new(), old: Vec::new() }).old.push(record);
        }
        for &node in pool.new.iter().filter(|&&node| self.matches.old_of[node].is_none()) {
            look_alikes.entry((rule.key)(&self.new_looks[node])).and_modify(|group| group.new.push(node));
        }
        let all_have_ids = |outline, nodes: &[usize]| nodes.iter().all(|&node| stable_id(outline, node).is_some());
        look_alikes.retain(|key, group| {
            key.is_some() && !group.new.is_empty() && !(all_have_ids(new, &group.new) && all_have_ids(old, &group.old))
        });
        let Some(places) = &self.places else {
            if self.in_doubt.is_empty() && !look_alikes.is_empty() {
                self.in_doubt = nodes(old).filter(|&record| self.is_free(record) && !has_left(old, record)).collect();
            }
            return;
        };
        for mut group in look_alikes.into_values() {
            // Those in one place go by their order, and records are listed by their age.
            group.new.sort_by_cached_key(|&node| way_down(new, node));
            group.old.sort_by_cached_key(|&record| way_down(old, record));
            let place = |record| Some((record, places.of_record(old, self.matches, record)?));
            let (records, were): (Vec<usize>, Vec<Vec3>) = group.old.into_iter().filter_map(place).unzip();
            let are: Vec<Vec3> = group.new.iter().map(|&node| places.of_node(node)).collect();
            for (ours, theirs) in places::nearest(&are, &were, reach) {
                if Self::allows(new, old, group.new[ours], records[theirs]) {
                    self.matches.join(group.new[ours], records[theirs]);
                    self.fresh.push(group.new[ours]);
                }
            }
        }
    }

    fn is_free(&self, record: usize) -> bool {
        self.matches.new_of[record].is_none()
    }

    fn apply(&mut self, pool: &mut Pool, rules: &[Rule]) {
        for &rule in rules {
            self.pair_by(pool, rule);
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
            // Where no sibling came or went, each of several identical ones is the one that had its place.
            let names = |nodes: &[usize], looks: &[Looks]| Vec::from_iter(nodes.iter().map(|&own| looks[own].name));
            if names(ours, &self.new_looks) == names(theirs, &self.old_looks) {
                ours.iter().zip(theirs).for_each(|(&node, &record)| _ = self.join_if_unchanged(node, record));
            }
            if !ours.is_empty() && !theirs.is_empty() {
                let mut family = Pool { new: ours.to_vec(), old: theirs.to_vec() };
                rules::AMONG_SIBLINGS.iter().for_each(|&rule| self.pair_by(&mut family, rule));
                self.families.push(family);
            }
        }
    }

    fn join_if_unchanged(&mut self, ours: usize, theirs: usize) -> bool {
        let key = rules::UNCHANGED.key;
        let joins = self.matches.old_of[ours].is_none()
            && self.is_free(theirs)
            && !has_left(self.old, theirs)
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
            let vanished = former_parents.filter(|&parent| self.is_free(parent) && self.old.is_node(parent));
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

    /// A node that is all that appeared under its parent is the one that vanished there, if it has any part of that.
    fn follow_places(&mut self, everyone: &Pool) {
        for &node in &everyone.new {
            if let Some(record) = self.only_predecessor(node)
                && self.has_part_of(node, record)
                && Self::allows(self.new, self.old, node, record)
            {
                self.matches.join(node, record);
                self.fresh.push(node);
                self.descend();
            }
        }
    }

    fn only_predecessor(&self, node: usize) -> Option<usize> {
        let is_new = |&&other: &&usize| self.matches.old_of[other].is_none();
        let has_vanished = |&&other: &&usize| self.is_free(other) && !has_left(self.old, other);
        let parent = self.new.container(node).filter(|_| is_new(&&node))?;
        self.new.children(parent).iter().filter(is_new).eq([&node]).then_some(())?;
        let mut vanished = self.old.children(self.matches.old_of[parent]?).iter().filter(has_vanished);
        vanished.next().copied().filter(|_| vanished.next().is_none())
    }

    /// Whether a node that was below `record` is below `node` now.
    fn has_part_of(&self, node: usize, record: usize) -> bool {
        let is_below =
            |own: usize| std::iter::successors(Some(own), |&own| self.new.container(own)).any(|own| own == node);
        let mut pending = self.old.children(record).to_vec();
        while let Some(former) = pending.pop() {
            match self.matches.new_of[former] {
                Some(own) if is_below(own) => return true,
                Some(_) => {}
                None => pending.extend(self.old.children(former)),
            }
        }
        false
    }
}
