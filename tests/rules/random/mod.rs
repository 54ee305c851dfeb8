//! Seeded sequences of source edits, in-world edits and mishaps, checked against what the rules predict.
//!
//! `RESOBRIDGE_SEEDS=0..10000` runs more than the quick share.

mod checks;
mod source;
mod world;

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use resobridge::Bridge;
use resobridge::sandbox::{SlotView, World};

use crate::stage::{Item, Stage};

const STEPS: usize = 28;

/// A value that both the source and users change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Aspect {
    Height,
    Intensity,
}

const ASPECTS: [Aspect; 2] = [Aspect::Height, Aspect::Intensity];

/// What the test knows of one node. It is kept while the source lacks the node.
#[derive(Default)]
struct Known {
    /// The source's values as of the last whole sync that had them.
    sent: BTreeMap<Aspect, f32>,
    edits: BTreeMap<Aspect, f32>,
    /// A sync that was cut off may have sent another value, or `clean` may have taken the edit.
    in_doubt: BTreeSet<Aspect>,
    is_deleted: bool,
    /// Something below it may have brought its slot back, without its components.
    may_be_bare: bool,
    /// The node under which a user has put its slot.
    put_under: Option<usize>,
    /// Its slot had to be moved out of where it was, which gives it another local pose.
    is_rescued: bool,
    /// Its slot carries its number as a tag, which proves that the slot is kept.
    is_tagged: bool,
}

/// A slot that a user made.
#[derive(Default)]
struct Own {
    /// The node that it was put under.
    host: Option<usize>,
    /// The node whose renderer it refers to.
    target: Option<usize>,
    /// For a duplicate: the node that it copies.
    original: Option<usize>,
    /// The height of a duplicate's mesh since its original left.
    height: Option<f32>,
}

struct Run {
    stage: Stage,
    rng: Rng,
    has_ids: bool,
    /// A tag is an edit, so a run with tags parks nothing that is not saved.
    has_tags: bool,
    next_number: usize,
    known: BTreeMap<usize, Known>,
    /// Subtrees that the source has dropped, parents first, and may have again.
    away: Vec<Vec<(usize, Item)>>,
    /// Nodes whose own source has been edited since the last whole sync.
    touched: BTreeSet<usize>,
    was_cut: bool,
    /// Whether a material has changed since the last whole sync.
    has_new_paint: bool,
    /// Users' slots, by name.
    foreign: BTreeMap<String, Own>,
    /// Users' components on our slots, by their update order.
    stickers: BTreeSet<i32>,
    has_merged: bool,
}

fn value(item: &Item, aspect: Aspect) -> Option<f32> {
    if aspect == Aspect::Height { Some(item.position.y) } else { item.light }
}

fn slot<'w>(world: &'w World, id: &str) -> SlotView<'w> {
    world.by_id(id).unwrap().slot()
}

fn is_in_copy(slot: SlotView<'_>) -> bool {
    slot.ancestors().any(|above| above.id() != slot.id() && above.tag() == Some("copy"))
}

fn names_and_stickers(top: SlotView<'_>) -> (BTreeSet<String>, BTreeSet<i32>) {
    let originals = || top.walk().filter(|slot| !is_in_copy(*slot) && !crate::lines::is_parked(*slot));
    let components = originals().filter(|slot| slot.tag() != Some("copy")).flat_map(SlotView::components);
    let stickers = components.filter(|component| component.is("Spinner")).filter_map(|own| own.get("UpdateOrder"));
    (originals().map(|slot| slot.name().to_owned()).collect(), stickers.collect())
}

impl Run {
    fn new(seed: u64) -> Self {
        let stage = Stage::new([]);
        if seed & 4 == 0 {
            stage.add_slot("Root", "Assets");
        }
        let (known, away, touched, foreign, stickers) = Default::default();
        let (rng, has_ids, has_tags) = (Rng::with_seed(seed), seed & 1 == 0, seed & 2 == 0);
        let (next_number, was_cut, has_new_paint, has_merged) = Default::default();
        Self {
            stage,
            rng,
            has_ids,
            has_tags,
            next_number,
            known,
            away,
            touched,
            was_cut,
            has_new_paint,
            foreign,
            stickers,
            has_merged,
        }
    }

    fn fresh_number(&mut self) -> usize {
        self.next_number += 1;
        self.next_number
    }

    fn any_node(&mut self) -> Option<usize> {
        let order = self.stage.model().order.clone();
        self.rng.choice(order)
    }

    fn sync_with_a_fault(&mut self) {
        self.predict_rescues();
        let (world, nth) = (&self.stage.world, self.rng.u64(1..40));
        match self.rng.u8(..4) {
            0 => world.cut_before_message(nth),
            1 => world.cut_after_message(nth),
            2 => world.fail_write(nth),
            _ => world.fail_import(1 + nth % 2),
        }
        let outcome = self.stage.run(Bridge::sync_changes).map(drop);
        eprintln!("fault at {nth}: {outcome:?}");
        self.stage.world.clear_faults();
        self.stage.restart();
        self.was_cut = true;
        for (number, item) in &self.stage.model().items {
            let Some(known) = self.known.get_mut(number) else { continue };
            let has_changed =
                |aspect: &Aspect| value(item, *aspect).is_some_and(|own| known.sent.get(aspect) != Some(&own));
            known.in_doubt.extend(ASPECTS.into_iter().filter(has_changed).collect::<Vec<_>>());
        }
    }

    fn play(&mut self) {
        (0..3).for_each(|_| self.insert());
        for _ in 0..STEPS {
            match self.rng.u8(..23) {
                0..7 => self.edit_source(),
                7..9 => self.bring_back(),
                9..14 => self.edit_world(),
                14..16 => self.sync_with_a_fault(),
                16..20 => self.mishap(),
                _ => self.sync_and_check(),
            }
        }
        self.sync_and_check();
        while !self.away.is_empty() {
            self.bring_back();
        }
        self.sync_and_check();
        self.stage.run(Bridge::unload).unwrap();
        self.check_foreign();
    }
}

pub fn for_each_seed(quick_share: &str, play: fn(u64)) {
    let seeds = std::env::var("RESOBRIDGE_SEEDS").unwrap_or_else(|_| quick_share.to_owned());
    let (first, end) = seeds.split_once("..").unwrap();
    let fails = |&seed: &u64| {
        eprintln!("seed {seed}");
        std::panic::catch_unwind(|| play(seed)).is_err()
    };
    let failed: Vec<u64> = (first.parse().unwrap()..end.parse().unwrap()).filter(fails).take(10).collect();
    assert_eq!(failed, [0; 0], "these seeds fail");
}

#[test]
fn random_sequences_end_in_the_world_that_the_rules_predict() {
    for_each_seed("0..40", |seed| Run::new(seed).play());
}
