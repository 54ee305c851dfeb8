//! What users and the engine do to the world.

use super::{ASPECTS, Aspect, Known, Own, Run, is_in_copy, names_and_stickers, slot};
use crate::stage::reference;

impl Run {
    pub fn edit_world(&mut self) {
        let (Some(number), Some(other)) = (self.any_node(), self.any_node()) else { return };
        let (Some(id), true) = (self.stage.slots_of(number).pop(), self.known.contains_key(&number)) else { return };
        let (serial, action, is_outside) = (self.fresh_number(), self.rng.u8(..8), self.rng.bool());
        let (stage, own_value, name) = (&self.stage, 100.0 + serial as f32, format!("Own {serial}"));
        let component = |slot_id: &str, kind| {
            stage.world.read(|world| {
                slot(world, slot_id).components().into_iter().rfind(|found| found.is(kind)).map(|found| found.id())
            })
        };
        eprintln!("world edit {action} of {number}, other {other}, as {serial}, outside: {is_outside}");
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
                let added = stage.add_slot(if is_outside { "Root" } else { &id }, &name);
                renderer.iter().for_each(|renderer| _ = stage.add_reference(&added, renderer));
                let own =
                    Own { host: (!is_outside).then_some(number), target: renderer.map(|_| other), ..Own::default() };
                self.foreign.insert(name, own);
            }
            4 => {
                stage.set(&stage.add_component(&id, "Spinner"), "UpdateOrder", serial as i32);
                self.stickers.insert(serial as i32);
            }
            5 => {
                let copy = stage.world.duplicate(&id).unwrap();
                stage.set_slot(&copy, "tag", "copy");
                stage.set_slot(&copy, "name", name.clone());
                if is_outside {
                    stage.set_slot(&copy, "parent", reference("Root"));
                }
                // What a cut sync left half done is no whole thing to copy.
                self.foreign.insert(name, Own { original: (!self.was_cut).then_some(number), ..Own::default() });
            }
            6 => {
                let Some(parent) = stage.slots_of(other).pop() else { return };
                if stage.move_unless_above(&id, &parent) {
                    known.put_under = Some(other);
                }
            }
            _ => self.delete(&id),
        }
    }

    fn delete(&mut self, id: &str) {
        let (names, stickers) = self.stage.world.read(|world| names_and_stickers(slot(world, id)));
        let (numbers, has_bare): (Vec<usize>, bool) = self.stage.world.read(|world| {
            let originals = || slot(world, id).walk().filter(|own| !is_in_copy(*own) && !own.name().starts_with("Own"));
            let number = |own: resobridge::sandbox::SlotView<'_>| {
                own.component("Comment").and_then(|comment| comment.member("Text")?.text()).or(own.tag())?.parse().ok()
            };
            (originals().filter_map(number).collect(), originals().any(|own| number(own).is_none()))
        });
        self.stage.delete_slot(id);
        self.foreign.retain(|name, _| !names.contains(name));
        self.stickers.retain(|sticker| !stickers.contains(sticker));
        let without_slot = |number: &usize| self.stage.slots_of(*number).is_empty();
        // A slot that stays emptied for a user's component says whose it is only by its tag.
        let unknown: Vec<usize> = self.known.keys().copied().filter(|own| has_bare && without_slot(own)).collect();
        for number in numbers.into_iter().chain(unknown) {
            // Only a sync with a fault has sent a node that is not known.
            let is_new = !self.known.contains_key(&number);
            let Known { sent, edits, .. } = self.known.remove(&number).unwrap_or_default();
            // What was in the attic meanwhile keeps its edits.
            let in_doubt = edits.keys().copied().collect();
            self.known.insert(
                number,
                Known { is_deleted: true, may_be_bare: is_new, sent, edits, in_doubt, ..Known::default() },
            );
            // Deleting such a slot is not deleting the node, which the source does not have.
            let is_away = !self.stage.model().items.contains_key(&number);
            self.touched.extend((has_bare || is_away || is_new).then_some(number));
            self.forget_ties_to(number);
        }
    }

    fn forget_ties_to(&mut self, number: usize) {
        for own in self.foreign.values_mut() {
            own.target.take_if(|target| *target == number);
            own.host.take_if(|host| *host == number);
        }
    }

    pub fn mishap(&mut self) {
        let action = self.rng.u8(..12);
        eprintln!("mishap {action}");
        match action {
            0 | 1 => self.reload(),
            2 => self.stage.restart(),
            3 | 4 => {
                self.stage.world.tidy_assets_where(if action == 3 { |_| true } else { |slot| !slot.is_marker() });
                self.has_merged = true;
                self.doubt_deletions_of_what_is_away();
            }
            5 => self.clean(),
            6 => self.stage.rename_registry(),
            7 => self.stage.move_registry(),
            8 => self.lose_markers(),
            9 | 10 => self.undo_node(),
            _ => self.undo_root(),
        }
    }

    /// What a page knew of deletions and of the attic is lost with it, so one goes only while there is neither.
    fn lose_markers(&mut self) {
        self.sync_and_check();
        let model = self.stage.model().clone();
        let is_plain = |known: &Known| !known.is_deleted && known.put_under.is_none();
        let is_tidy = self.stage.world.read(|world| {
            world.find("resobridge attic").is_none() && world.find("Assets").is_none_or(|own| own.children().is_empty())
        });
        let has_all = self.known.len() == model.items.len() && self.known.values().all(is_plain);
        if is_tidy && has_all && !self.has_merged && self.rng.bool() {
            eprintln!("deleted a page");
            self.stage.delete_page(&mut self.rng);
        } else {
            self.stage.delete_registry();
        }
        self.stage.restart();
        self.sync_and_check();
    }

    fn undo_node(&mut self) {
        self.sync_and_check();
        let Some(number) = self.any_node() else { return };
        eprintln!("undo of {number}");
        if let Some(id) = self.stage.undo_node(number) {
            self.forget_references_into(&id);
        }
    }

    fn undo_root(&mut self) {
        self.sync_and_check();
        self.stage.undo_root();
        self.forget_references_into(&self.stage.slot("Scene"));
        let outside = self.stage.world.read(|world| names_and_stickers(world.find("Scene").unwrap()).0);
        self.foreign.iter_mut().filter(|(name, _)| !outside.contains(*name)).for_each(|(_, own)| own.original = None);
    }

    /// Undo leaves every reference from outside null: users', and those of the attic's notes.
    fn forget_references_into(&mut self, top: &str) {
        let is_inside =
            |id: &String| self.stage.world.read(|world| slot(world, id).ancestors().any(|own| own.id() == top));
        let inside: Vec<usize> =
            self.known.keys().copied().filter(|&own| self.stage.slots_of(own).iter().any(is_inside)).collect();
        let names = self.stage.world.read(|world| names_and_stickers(slot(world, top)).0);
        let is_away = |number: &usize| self.stage.slots_of(*number).is_empty();
        for (name, own) in &mut self.foreign {
            own.target.take_if(|target| inside.contains(target) != names.contains(name) || is_away(target));
            own.host.take_if(|host| is_away(host) && names.contains(name));
        }
        for (number, known) in self.known.iter_mut().filter(|(number, known)| is_away(number) || known.is_rescued) {
            known.is_rescued = known.put_under.is_some() || !self.stickers.is_empty();
            known.put_under = known.put_under.or(known.is_rescued.then_some(*number));
        }
    }

    /// A reference alone does not make a parked node be saved, since no sync looks for references to it.
    fn reload(&mut self) {
        self.stage.reload();
        let targets = self.foreign.values_mut().map(|own| &mut own.target);
        let is_unsaved = |number: usize| {
            self.stage.slots_of(number).is_empty()
                && self.known.get(&number).is_none_or(|own| own.edits.is_empty() && !own.is_tagged)
        };
        targets.for_each(|target| _ = target.take_if(|number| is_unsaved(*number)));
    }

    fn clean(&mut self) {
        self.stage.runtime.block_on(resobridge::clean(&self.stage.settings)).unwrap();
        let lacks = |number: usize, kind: &str| {
            let id = self.stage.slots_of(number).pop();
            id.is_none_or(|id| self.stage.world.read(|world| slot(world, &id).component(kind).is_none()))
        };
        for (&number, known) in &mut self.known {
            if lacks(number, "Comment") {
                known.in_doubt.extend(ASPECTS);
                known.is_tagged = false;
                self.touched.insert(number);
                self.foreign.values_mut().for_each(|own| _ = own.host.take_if(|host| *host == number));
            } else if lacks(number, "Light") {
                known.in_doubt.insert(Aspect::Intensity);
            }
        }
        self.check_foreign_survive();
    }
}
