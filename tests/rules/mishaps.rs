//! Ordinary mistakes with the markers and with Undo, none of which may double or lose anything.
//!
//! Each does nothing if what it needs is not in the world, so a random sequence can call any at any time, except as noted.

use fastrand::Rng;
use resobridge::sandbox::SlotView;

use crate::stage::{Stage, item, reference, shape};

impl Stage {
    fn markers_tagged(&self, tag: &str) -> Vec<String> {
        self.world.read(|world| {
            let tagged = world.root().walk().filter(|slot| slot.tag().is_some_and(|own| own.starts_with(tag)));
            tagged.map(SlotView::id).collect()
        })
    }

    fn registry(&self) -> Option<String> {
        // A first sync that was cut off may have left the root inside it.
        self.world.slot_id("Scene").and(self.markers_tagged("resobridge:registry").pop())
    }

    pub fn rename_registry(&self) {
        self.registry().iter().for_each(|registry| self.set_slot(registry, "name", "Tidied"));
    }

    /// Puts it under the scene's root, where it still counts as a marker.
    pub fn move_registry(&self) {
        self.registry().iter().for_each(|registry| self.set_slot(registry, "parent", reference(&self.slot("Scene"))));
    }

    /// Sync before the world is reloaded and the scene unloaded: `unload` takes nothing that may be a duplicate.
    pub fn delete_registry(&self) {
        self.registry().iter().for_each(|registry| self.delete_slot(registry));
    }

    /// Sync just before and after it, with a restart, and only while nothing of the scene is deleted in the world or
    /// in the attic. What the page knew of deletions, of what has left and of who changed a value is lost with it.
    pub fn delete_page(&self, rng: &mut Rng) {
        rng.choice(self.markers_tagged("resobridge:page:")).iter().for_each(|page| self.delete_slot(page));
    }

    /// Deletes a node's slot and undoes that, which nulls users' references into it. Returns the new ID.
    ///
    /// It spares a slot that is not under its node's parent or that holds a duplicate, since what comes back could
    /// then be either the node or a user's copy of it. Call it only when the last sync was whole.
    pub fn undo_node(&self, number: usize) -> Option<String> {
        let id = self.slots_of(number).pop()?;
        let parent = self.model().items.get(&number)?.parent;
        let parent = parent.map_or_else(|| self.world.slot_id("Scene"), |parent| self.slots_of(parent).pop())?;
        let is_plain = self.world.read(|world| {
            let slot = world.by_id(&id).unwrap().slot();
            slot.parent().is_some_and(|own| own.id() == parent) && slot.walk().all(|below| below.tag() != Some("copy"))
        });
        is_plain.then(|| self.world.delete_and_undo(&id).unwrap())
    }

    /// The same for the scene's root. References within the scene survive it.
    pub fn undo_root(&self) {
        self.world.slot_id("Scene").iter().for_each(|root| _ = self.world.delete_and_undo(root).unwrap());
    }

    /// Renames a node and gives it another parent in one save, keeping its local pose. Returns whether it could.
    ///
    /// Without IDs, sync just before and after it.
    pub fn rename_and_reparent(&self, number: usize, name: String, parent: Option<usize>) -> bool {
        let mut model = self.model();
        let is_possible = parent.is_none_or(|parent| model.ancestors(parent).all(|above| above != number));
        if is_possible {
            (model.item(number).name, model.item(number).parent) = (name, parent);
        }
        is_possible
    }
}

fn befall(stage: &mut Stage, rng: &mut Rng, step: usize) {
    let (number, other) = (rng.usize(..12), rng.usize(..12));
    let mishap = rng.u8(..8);
    eprintln!("mishap {mishap} of {number}, other {other}");
    match mishap {
        0 => stage.rename_registry(),
        1 => stage.move_registry(),
        2 => stage.delete_registry(),
        3 => {
            stage.delete_page(rng);
            stage.restart();
        }
        4 | 5 => _ = stage.undo_node(number),
        6 => stage.undo_root(),
        _ => _ = stage.rename_and_reparent(number, format!("Renamed {step}"), Some(other)),
    }
    match rng.u8(..3) {
        0 => stage.reload(),
        1 => stage.restart(),
        _ => {}
    }
    stage.sync();
}

#[test]
fn any_run_of_mishaps_leaves_each_node_its_one_slot() {
    let seeds = std::env::var("RESOBRIDGE_SEEDS").unwrap_or_else(|_| "0..4".to_owned());
    let (first, end) = seeds.split_once("..").unwrap();
    // In 41, a lost page leaves one of two look-alikes without a record.
    for seed in (first.parse().unwrap()..end.parse().unwrap()).chain([41]) {
        eprintln!("seed {seed}");
        let mut rng = Rng::with_seed(seed);
        let mut stage = Stage::synced((0..12).map(|number| {
            let name = ["", "Box", "Crate"][rng.usize(..3)];
            let node = if number % 4 == 0 { item(name) } else { shape(name, rng.u8(1..4), &[rng.usize(..3)]) };
            let node = node.at(1.0 + 1.01 * (number * number) as f32);
            if number > 2 { node.under(rng.usize(..number)) } else { node }
        }));
        (0..12).for_each(|number| stage.set_slot(&stage.slots_of(number)[0], "tag", number.to_string()));
        (0..10).for_each(|step| befall(&mut stage, &mut rng, step));
        stage.restart();
        stage.sync();
        stage.assert_settled();
        for number in 0..12 {
            let tag_of =
                |id: &String| stage.world.read(|world| world.by_id(id).unwrap().slot().tag().map(str::to_owned));
            assert_eq!(stage.slots_of(number).iter().map(tag_of).collect::<Vec<_>>(), [Some(number.to_string())]);
        }
        stage.run(resobridge::Bridge::unload).unwrap();
        assert_eq!(stage.world.tree(), "Root\n");
    }
}

#[test]
fn a_node_that_was_put_under_another_is_found_after_an_undo() {
    let mut stage = Stage::room();
    stage.set_slot(&stage.slot("Scene/Table"), "parent", reference(&stage.slot("Scene/Rug")));
    let table = stage.world.delete_and_undo(&stage.slot("Scene/Rug/Table")).unwrap();
    stage.model().item(0).position.y = 1.0;
    stage.sync();
    assert_eq!((stage.slots_of(0), stage.position(&table).y), (vec![table], 1.0));
    assert_eq!(stage.slots_of(1).len(), 1);
    stage.assert_settled();
}
