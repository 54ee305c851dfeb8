//! Seeded sequences of source edits, in-world edits and mishaps, checked against what the rules predict.
//!
//! `RESOBRIDGE_SEEDS=0..10000` runs more than the quick share.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use resobridge::Bridge;
use resobridge::glam::Vec3;
use resobridge::sandbox::{Asset, SlotView, World};

use crate::stage::{Item, Model, Stage, reference, shape};

const STEPS: usize = 24;

/// A value that both the source and users change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Aspect {
    Height,
    Intensity,
}

/// What the test knows of one node since the last whole sync.
#[derive(Default)]
struct Known {
    edits: BTreeMap<Aspect, f32>,
    /// A sync that was cut off may or may not have sent another value.
    in_doubt: BTreeSet<Aspect>,
    is_deleted: bool,
    /// Something below it may have brought its slot back, without its components.
    may_be_bare: bool,
    /// A user has moved its slot.
    is_displaced: bool,
    /// Its slot carries its number as a tag, which proves that the slot is kept.
    is_tagged: bool,
}

struct Run {
    stage: Stage,
    rng: Rng,
    has_ids: bool,
    next_number: usize,
    /// The source as of the last whole sync.
    sent: Model,
    known: BTreeMap<usize, Known>,
    /// Nodes whose own source has been edited since the last whole sync.
    touched: BTreeSet<usize>,
    was_cut: bool,
    /// The names of users' slots, and the node whose renderer each refers to.
    foreign: BTreeMap<String, Option<usize>>,
    /// Users' components on our slots, by their update order.
    stickers: BTreeSet<i32>,
    has_copied: bool,
}

fn value(item: &Item, aspect: Aspect) -> f32 {
    if aspect == Aspect::Height { item.position.y } else { item.light.unwrap() }
}

fn slot<'w>(world: &'w World, id: &str) -> SlotView<'w> {
    world.by_id(id).unwrap().slot()
}

fn names_and_stickers(top: SlotView<'_>) -> (BTreeSet<String>, BTreeSet<i32>) {
    let originals = || {
        top.walk().filter(|slot| !slot.ancestors().any(|above| above.id() != slot.id() && above.tag() == Some("copy")))
    };
    let stickers = originals()
        .filter(|slot| slot.tag() != Some("copy"))
        .flat_map(SlotView::components)
        .filter(|component| component.is("Spinner"));
    (
        originals().map(|slot| slot.name().to_owned()).collect(),
        stickers.filter_map(|sticker| sticker.get("UpdateOrder")).collect(),
    )
}

impl Run {
    fn new(seed: u64) -> Self {
        let (known, touched, foreign, stickers, sent) = Default::default();
        let (stage, rng, has_ids) = (Stage::new([]), Rng::with_seed(seed), seed.is_multiple_of(2));
        Self {
            stage,
            rng,
            has_ids,
            next_number: 0,
            sent,
            known,
            touched,
            was_cut: false,
            foreign,
            stickers,
            has_copied: false,
        }
    }

    fn fresh_number(&mut self) -> usize {
        self.next_number += 1;
        self.next_number
    }

    fn name(&mut self) -> String {
        if self.has_ids {
            ["", "Box", "Crate"][self.rng.usize(..3)].to_owned()
        } else {
            format!("Node {}", self.fresh_number())
        }
    }

    fn materials(&mut self) -> Vec<usize> {
        (0..self.rng.usize(1..4)).map(|_| self.rng.usize(..3)).collect()
    }

    fn any_node(&mut self) -> Option<usize> {
        let order = self.stage.model().order.clone();
        self.rng.choice(order)
    }

    fn insert(&mut self) {
        let (number, name, materials) = (self.fresh_number(), self.name(), self.materials());
        let (parent, id) = (self.any_node().filter(|_| self.rng.bool()), self.has_ids.then(|| number.to_string()));
        let item =
            Item { parent, id, light: Some(1.0), ..shape(&name, self.rng.u8(1..4), &materials).at(number as f32) };
        let mut model = self.stage.model();
        model.add(number, item);
        let (last, place) = (model.order.len() - 1, self.rng.usize(..model.order.len()));
        model.order.swap(place, last);
        self.touched.insert(number);
        eprintln!("inserted {number} under {parent:?}");
    }

    fn edit_source(&mut self) {
        let (Some(number), Some(other)) = (self.any_node(), self.any_node()) else { return self.insert() };
        let (action, small, materials) = (self.rng.u8(..10), self.rng.u8(1..4), self.materials());
        // Without IDs, a rename or a removal together with other edits has no one right reading.
        let stands_alone = !self.has_ids && matches!(action, 0 | 1);
        if stands_alone {
            self.sync_and_check();
        }
        eprintln!("source edit {action} of {number}, other {other}");
        let name = self.name();
        let mut model = self.stage.model();
        match action {
            0 => model.item(number).name = name,
            1 => model.remove(number),
            2 => model.item(number).position.y = small.into(),
            3 => model.item(number).light = Some(small.into()),
            4 => model.item(number).mesh = Some(small),
            5 => model.item(number).materials = materials,
            6 => model.paints[materials[0]].red = f32::from(small) / 4.0,
            7 => model.paints[2].texture = Some(Ok(small)),
            8 => {
                model.item(number).parent =
                    Some(other).filter(|&other| model.ancestors(other).all(|above| above != number))
            }
            _ => {
                drop(model);
                return self.insert();
            }
        }
        drop(model);
        self.touched.insert(number);
        if stands_alone {
            self.sync_and_check();
        }
    }

    fn edit_world(&mut self) {
        let (Some(number), Some(other)) = (self.any_node(), self.any_node()) else { return };
        let (Some(id), true) = (self.stage.slots_of(number).pop(), self.known.contains_key(&number)) else { return };
        let (serial, action) = (self.fresh_number(), self.rng.u8(..8));
        let (stage, own_value) = (&self.stage, 100.0 + serial as f32);
        let component = |slot_id: &str, kind| {
            stage.world.read(|world| {
                slot(world, slot_id).components().into_iter().rfind(|found| found.is(kind)).map(|found| found.id())
            })
        };
        eprintln!("world edit {action} of {number}, other {other}");
        let known = self.known.get_mut(&number).unwrap();
        match action {
            0 => {
                stage.set_slot(&id, "position", stage.position(&id).with_y(own_value));
                known.edits.insert(Aspect::Height, own_value);
            }
            1 => {
                let Some(light) = component(&id, "Light") else { return };
                stage.set(&light, "Intensity", own_value);
                known.edits.insert(Aspect::Intensity, own_value);
            }
            2 | 3 => {
                let renderer = stage.slots_of(other).pop().and_then(|other| component(&other, "MeshRenderer"));
                let added = stage.add_slot(&id, &format!("Own {serial}"));
                renderer.iter().for_each(|renderer| _ = stage.add_reference(&added, renderer));
                self.foreign.insert(format!("Own {serial}"), renderer.map(|_| other));
            }
            4 => {
                stage.set(&stage.add_component(&id, "Spinner"), "UpdateOrder", serial as i32);
                self.stickers.insert(serial as i32);
            }
            5 => {
                let copy = stage.world.duplicate(&id).unwrap();
                stage.set_slot(&copy, "tag", "copy");
                stage.set_slot(&copy, "name", format!("Own {serial}"));
                self.foreign.insert(format!("Own {serial}"), None);
                self.has_copied = true;
            }
            6 => {
                let Some(parent) = stage.slots_of(other).pop() else { return };
                if stage.world.read(|world| slot(world, &id).walk().all(|below| below.id() != parent)) {
                    stage.set_slot(&id, "parent", reference(&parent));
                    known.is_displaced = true;
                }
            }
            _ => self.delete(&id),
        }
    }

    fn delete(&mut self, id: &str) {
        let (names, stickers) = self.stage.world.read(|world| names_and_stickers(slot(world, id)));
        let tags: Vec<usize> = self.stage.world.read(|world| {
            let originals =
                slot(world, id).walk().filter(|slot| slot.ancestors().all(|above| above.tag() != Some("copy")));
            originals.filter_map(|slot| slot.tag()?.parse().ok()).collect()
        });
        self.stage.delete_slot(id);
        self.foreign.retain(|name, _| !names.contains(name));
        self.stickers.retain(|sticker| !stickers.contains(sticker));
        for number in self
            .stage
            .model()
            .order
            .clone()
            .into_iter()
            .filter(|&number| self.stage.slots_of(number).is_empty())
            .chain(tags)
        {
            self.known.entry(number).and_modify(|known| *known = Known { is_deleted: true, ..Known::default() });
            self.foreign.values_mut().filter(|target| **target == Some(number)).for_each(|target| *target = None);
        }
    }

    fn sync_with_a_fault(&mut self) {
        let (world, nth) = (&self.stage.world, self.rng.u64(1..20));
        match self.rng.u8(..4) {
            0 => world.cut_before_message(nth),
            1 => world.cut_after_message(nth),
            2 => world.fail_write(nth),
            _ => world.fail_import(1 + nth % 2),
        }
        let outcome = self.stage.run(Bridge::sync).map(drop);
        eprintln!("fault at {nth}: {outcome:?}");
        self.stage.world.clear_faults();
        self.stage.restart();
        self.was_cut = true;
        for (number, item) in &self.stage.model().items {
            let (Some(sent), Some(known)) = (self.sent.items.get(number), self.known.get_mut(number)) else { continue };
            known.in_doubt.extend(
                [Aspect::Height, Aspect::Intensity]
                    .into_iter()
                    .filter(|&aspect| value(item, aspect) != value(sent, aspect)),
            );
        }
    }

    fn sync_and_check(&mut self) {
        self.stage.sync();
        eprintln!("synced");
        let model = self.stage.model().clone();
        let has_removed = self.sent.items.keys().any(|number| !model.items.contains_key(number));
        model.order.iter().for_each(|&number| self.check_node(&model, number, has_removed));
        for number in (0..=self.next_number).filter(|number| !model.items.contains_key(number)) {
            assert_eq!(self.stage.slots_of(number), [""; 0], "node {number} is orphaned");
        }
        self.check_foreign();
        self.check_leftovers(&model);
        self.known.retain(|number, _| model.items.contains_key(number));
        (self.sent, self.was_cut) = (model, false);
        self.touched.clear();
        self.stage.world.take_log();
        self.stage.sync();
        assert_eq!(self.stage.world.take_log(), [], "a second sync writes");
    }

    fn check_node(&mut self, model: &Model, number: usize, has_removed: bool) {
        let (item, sent, slots) = (&model.items[&number], self.sent.items.get(&number), self.stage.slots_of(number));
        let is_related = |&other: &usize| {
            model.items.contains_key(&other)
                && (model.ancestors(other).any(|above| above == number)
                    || model.ancestors(number).any(|above| above == other))
        };
        let is_untouched = !self.touched.iter().any(is_related);
        let has_changed = |aspect| sent.is_some_and(|sent| value(sent, aspect) != value(item, aspect));
        let any_displaced = self.known.values().any(|known| known.is_displaced);
        let known = self.known.entry(number).or_default();
        assert!(slots.len() <= 1, "node {number} is doubled");
        let Some(id) = slots.first() else {
            assert!(known.is_deleted || (self.was_cut && sent.is_none()), "node {number} is missing");
            assert!(
                self.was_cut || known.may_be_bare || !(has_changed(Aspect::Height) || has_changed(Aspect::Intensity)),
                "node {number} changed, but stays deleted"
            );
            known.may_be_bare |= !is_untouched || self.was_cut;
            return known.is_deleted = true;
        };
        assert!(!(known.is_deleted && is_untouched), "node {number} came back unchanged");
        let parent = item.parent.map(|parent| self.stage.slots_of(parent).pop());
        self.stage.world.read(|world| {
            let slot = slot(world, id);
            assert_eq!(slot.name(), item.name);
            assert!(!known.is_tagged || slot.tag() == Some(&number.to_string()), "node {number} lost its slot");
            let actual_parent = slot.parent().unwrap();
            let is_in_place = parent.map_or(actual_parent.name() == "Scene", |parent| {
                parent.is_none_or(|parent| parent == actual_parent.id())
            });
            assert!(is_in_place || known.is_displaced, "node {number} has the wrong parent");
            // A slot that is moved out of a removed one gets another local pose.
            let may_be_rescued = has_removed && (any_displaced || self.was_cut);
            for (aspect, actual) in [
                (Aspect::Height, slot.position().y),
                (Aspect::Intensity, slot.component("Light").unwrap().get("Intensity").unwrap()),
            ] {
                let (source, edit) = (value(item, aspect), known.edits.remove(&aspect));
                let predicted = edit.filter(|_| !has_changed(aspect)).unwrap_or(source);
                let is_either = known.in_doubt.remove(&aspect) && (actual == source || Some(actual) == edit);
                let is_excused = aspect == Aspect::Height
                    && (may_be_rescued || any_displaced && actual == source && !self.touched.is_empty());
                assert!(
                    actual == predicted || is_either || is_excused,
                    "node {number} has {aspect:?} {actual}, not {predicted}"
                );
                known.edits.extend((actual != source).then_some((aspect, actual)));
            }
            check_renderer(slot, item, model);
        });
        self.stage.set_slot(id, "tag", number.to_string());
        (known.is_tagged, known.is_deleted) = (true, false);
    }

    fn check_foreign(&self) {
        let (names, stickers) = self.stage.world.read(|world| names_and_stickers(world.root()));
        assert!(self.foreign.keys().all(|name| names.contains(name)), "a user's slot is lost");
        assert_eq!(stickers, self.stickers, "a user's component is lost");
        for (name, target) in &self.foreign {
            let Some(expected) = target.and_then(|number| self.stage.slots_of(number).pop()) else { continue };
            let actual = self.stage.world.read(|world| {
                let mut namesakes = world.root().walk().filter(|slot| slot.name() == name);
                let own = namesakes.find(|slot| slot.ancestors().all(|above| above.tag() != Some("copy")))?;
                Some(own.components()[0].target("Reference")?.slot().id())
            });
            assert_eq!(actual, Some(expected), "{name} lost its reference");
        }
    }

    /// Every slot is a node's, a user's, an asset's that is in use, or stays for a reason.
    fn check_leftovers(&self, model: &Model) {
        self.stage.world.read(|world| {
            let renderers = world.components("MeshRenderer");
            let used: BTreeSet<String> =
                renderers.iter().filter_map(|renderer| Some(renderer.target("Mesh")?.slot().id())).collect();
            let has_deleted = self.known.values().any(|known| known.is_deleted);
            let unused =
                world.components("StaticMesh").into_iter().filter(|mesh| !used.contains(&mesh.slot().id())).count();
            assert!(unused == 0 || has_deleted || self.has_copied, "a mesh is orphaned");
            for paint in &model.paints {
                assert!(
                    self.has_copied
                        || world.find_all(&format!("Scene/Scene assets/Material: {}", paint.name)).len() <= 1,
                    "a material is doubled"
                );
            }
            let scene = world.find("Scene").unwrap();
            let is_users = |slot: &SlotView<'_>| {
                slot.ancestors().any(|above| above.name().starts_with("Own") || above.name() == "Scene assets")
            };
            let empty = scene
                .walk()
                .skip(1)
                .filter(|slot| !slot.is_marker() && !is_users(slot) && slot.components().is_empty());
            assert!(has_deleted || empty.count() == 0, "a slot is orphaned");
        });
    }

    fn play(&mut self) {
        (0..3).for_each(|_| self.insert());
        for _ in 0..STEPS {
            match self.rng.u8(..16) {
                0..6 => self.edit_source(),
                6..10 => self.edit_world(),
                10..12 => self.sync_with_a_fault(),
                12 => self.stage.reload(),
                13 => self.stage.restart(),
                _ => self.sync_and_check(),
            }
        }
        self.sync_and_check();
        self.stage.run(Bridge::unload).unwrap();
        self.check_foreign();
    }
}

fn check_renderer(slot: SlotView<'_>, item: &Item, model: &Model) {
    let renderers: Vec<_> = slot.components().into_iter().filter(|component| component.is("MeshRenderer")).collect();
    let [renderer] = renderers[..] else { panic!("{} renderers on {}", renderers.len(), slot.path()) };
    let Some(Asset::Mesh(mesh)) = renderer.target("Mesh").unwrap().component().unwrap().asset() else {
        panic!("no mesh")
    };
    assert!(mesh.positions().contains(&(Vec3::Y * f32::from(item.mesh.unwrap()))), "an old mesh");
    let reds = renderer.member("Materials").unwrap().elements().into_iter().map(|element| {
        element.target().unwrap().component().unwrap().get::<resobridge::link::ColorX>("AlbedoColor").unwrap().r
    });
    assert_eq!(
        reds.collect::<Vec<_>>(),
        item.materials.iter().map(|&paint| model.paints[paint].red).collect::<Vec<_>>()
    );
}

#[test]
fn random_sequences_end_in_the_world_that_the_rules_predict() {
    let seeds = std::env::var("RESOBRIDGE_SEEDS").unwrap_or_else(|_| "0..40".to_owned());
    let (first, end) = seeds.split_once("..").unwrap();
    let fails = |&seed: &u64| std::panic::catch_unwind(|| Run::new(seed).play()).is_err();
    let failed: Vec<u64> = (first.parse().unwrap()..end.parse().unwrap()).filter(fails).take(5).collect();
    assert_eq!(failed, [0; 0], "these seeds fail");
}

#[test]
fn a_refused_page_in_the_middle_of_restoring_a_node_does_not_split_it() {
    [7102, 7335, 9666].into_iter().for_each(|seed| Run::new(seed).play());
}
