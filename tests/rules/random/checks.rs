//! What the rules predict of the world after a whole sync.

use std::collections::BTreeSet;

use resobridge::link::ColorX;
use resobridge::sandbox::{Asset, ComponentView, SlotView, TreeStyle, World};

use super::{ASPECTS, Aspect, Run, is_in_copy, names_and_stickers, slot, value};
use crate::lines::is_parked;
use crate::stage::{Item, Model};

impl Run {
    pub fn sync_and_check(&mut self) {
        self.predict_rescues();
        self.stage.sync();
        eprintln!("synced");
        if std::env::var_os("RESOBRIDGE_TREES").is_some() {
            eprintln!("{}", self.stage.world.read(|world| world.tree(TreeStyle::DETAILED)));
        }
        let model = self.stage.model().clone();
        model.order.iter().for_each(|&number| self.check_node(&model, number));
        for number in (0..=self.next_number).filter(|number| !model.items.contains_key(number)) {
            assert_eq!(self.stage.slots_of(number), [""; 0], "node {number} is orphaned");
        }
        self.check_foreign();
        self.check_duplicates(&model);
        self.check_leftovers(&model);
        (self.was_cut, self.has_new_paint) = (false, false);
        self.touched.retain(|number| !model.items.contains_key(number));
        self.stage.world.take_log();
        self.stage.sync();
        assert_eq!(self.stage.world.take_log(), [], "a second sync writes");
    }

    /// A slot cannot stay where a user put it if that parent is gone, or is to go below it.
    pub fn predict_rescues(&mut self) {
        let model = self.stage.model().clone();
        for (&number, known) in self.known.iter_mut().filter(|(number, _)| model.items.contains_key(number)) {
            let Some(parent) = known.put_under else { continue };
            let slots = |number: usize| self.stage.slots_of(number).pop();
            let below =
                model.order.iter().filter(|&&own| own != number && model.ancestors(own).any(|above| above == number));
            let is_above_parent = |own: String| {
                slots(parent).is_some_and(|parent| {
                    self.stage.world.read(|world| slot(world, &parent).ancestors().any(|above| above.id() == own))
                })
            };
            known.is_rescued |= !model.items.contains_key(&parent)
                || slots(parent).is_none() && slots(number).is_none()
                || below.filter_map(|&own| slots(own)).any(is_above_parent);
        }
    }

    fn check_node(&mut self, model: &Model, number: usize) {
        let (item, slots) = (&model.items[&number], self.stage.slots_of(number));
        let is_related = |&other: &usize| {
            model.items.contains_key(&other)
                && (model.ancestors(other).any(|above| above == number)
                    || model.ancestors(number).any(|above| above == other))
        };
        let (is_untouched, is_new) = (!self.touched.iter().any(is_related), !self.known.contains_key(&number));
        let known = self.known.entry(number).or_default();
        let now = ASPECTS.into_iter().filter_map(|aspect| Some((aspect, value(item, aspect)?)));
        let changed: Vec<Aspect> = now
            .clone()
            .filter(|(aspect, own)| known.sent.insert(*aspect, *own) != Some(*own))
            .map(|(aspect, _)| aspect)
            .collect();
        assert!(slots.len() <= 1, "node {number} is doubled");
        let Some(id) = slots.first() else {
            assert!(known.is_deleted || (self.was_cut && is_new), "node {number} is missing");
            assert!(
                self.was_cut || known.may_be_bare || changed.is_empty(),
                "node {number} changed, but stays deleted"
            );
            known.may_be_bare = !is_untouched || self.was_cut || self.stage.world.read(has_bare_slots);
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
            assert!(is_in_place || known.put_under.is_some(), "node {number} has the wrong parent");
            let lights: Vec<_> = slot.components().into_iter().filter(|component| component.is("Light")).collect();
            assert_eq!(lights.len(), usize::from(item.light.is_some()), "lights on node {number}");
            for (aspect, source) in now {
                let actual =
                    if aspect == Aspect::Height { slot.position().y } else { lights[0].get("Intensity").unwrap() };
                let edit = known.edits.remove(&aspect);
                let predicted = edit.filter(|_| !changed.contains(&aspect)).unwrap_or(source);
                let is_either = known.in_doubt.remove(&aspect) && (actual == source || Some(actual) == edit);
                assert!(
                    actual == predicted || is_either || (aspect == Aspect::Height && known.is_rescued),
                    "node {number} has {aspect:?} {actual}, not {predicted}"
                );
                known.edits.extend((actual != source).then_some((aspect, actual)));
            }
            check_renderer(slot, item, model);
        });
        if self.has_tags {
            self.stage.set_slot(id, "tag", number.to_string());
        }
        (known.is_tagged, known.is_deleted) = (self.has_tags, false);
    }

    /// Users' slots and components are there, and duplicates have their meshes and materials.
    pub fn check_foreign_survive(&self) {
        self.stage.world.read(|world| {
            let (names, stickers) = names_and_stickers(world.root());
            assert!(self.foreign.keys().all(|name| names.contains(name)), "a user's slot is lost");
            assert_eq!(stickers, self.stickers, "a user's component is lost");
            for (name, _) in self.foreign.iter().filter(|(_, own)| own.original.is_some()) {
                let renderer = users_slot(world, name).component("MeshRenderer").unwrap();
                assert!(height_of(renderer).is_some(), "{name} lost its mesh");
                let materials = renderer.member("Materials").unwrap().elements();
                assert!(materials.iter().all(|material| material.target().is_some()), "{name} lost a material");
            }
        });
    }

    pub fn check_foreign(&self) {
        self.check_foreign_survive();
        for (name, own) in &self.foreign {
            let [host, target] = [own.host, own.target].map(|number| self.stage.slots_of(number?).pop());
            self.stage.world.read(|world| {
                let slot = users_slot(world, name);
                assert!(host.is_none_or(|host| host == slot.parent().unwrap().id()), "{name} is not back in its place");
                let actual = || Some(slot.components()[0].target("Reference")?.slot().id());
                assert!(target.is_none_or(|target| Some(target) == actual()), "{name} lost its reference");
            });
        }
    }

    /// Nothing changes a duplicate's mesh while its original is away, unless the engine has made it another's.
    fn check_duplicates(&mut self, model: &Model) {
        let is_orphan = |original: Option<usize>| original.is_some_and(|number| !model.items.contains_key(&number));
        for (name, own) in self.foreign.iter_mut().filter(|(_, own)| is_orphan(own.original) && !self.has_merged) {
            let height = self.stage.world.read(|world| height_of(users_slot(world, name).component("MeshRenderer")?));
            assert_eq!(Some(*own.height.get_or_insert(height.unwrap())), height, "{name} has another mesh");
        }
    }

    /// Every slot in the scene is a node's, a user's, an asset's that is in use, or stays for a reason.
    fn check_leftovers(&self, model: &Model) {
        let has_deleted = self.known.values().any(|known| known.is_deleted);
        self.stage.world.read(|world| {
            let meshes = world.find_all("Scene/Scene assets/Mesh").len();
            assert_eq!(meshes, model.items.len(), "a mesh is orphaned or lacking");
            let used: BTreeSet<usize> = model.items.values().flat_map(|item| item.materials.clone()).collect();
            for (index, paint) in model.paints.iter().enumerate() {
                let found = world.find_all(&format!("Scene/Scene assets/Material: {}", paint.name)).len();
                assert_eq!(found, usize::from(used.contains(&index)), "slots of {}", paint.name);
            }
            assert!(
                has_deleted || self.known.len() > model.items.len() || !has_bare_slots(world),
                "a slot is orphaned"
            );
            assert!(
                world.find("resobridge attic").is_none_or(|attic| !attic
                    .member("isActive")
                    .unwrap()
                    .get::<bool>()
                    .unwrap())
            );
        });
    }
}

fn has_bare_slots(world: &World) -> bool {
    let is_users = |slot: &SlotView<'_>| {
        slot.ancestors().any(|above| above.name().starts_with("Own") || above.name() == "Scene assets")
    };
    let mut slots = world.find("Scene").unwrap().walk().skip(1);
    slots.any(|slot| !slot.is_marker() && !is_users(&slot) && slot.components().is_empty())
}

fn users_slot<'w>(world: &'w World, name: &str) -> SlotView<'w> {
    world.root().walk().find(|slot| slot.name() == name && !is_in_copy(*slot) && !is_parked(*slot)).unwrap()
}

fn height_of(renderer: ComponentView<'_>) -> Option<f32> {
    let Asset::Mesh(mesh) = renderer.target("Mesh")?.component()?.asset()? else { return None };
    mesh.positions().iter().map(|position| position.y).reduce(f32::max)
}

fn check_renderer(slot: SlotView<'_>, item: &Item, model: &Model) {
    let renderers: Vec<_> = slot.components().into_iter().filter(|component| component.is("MeshRenderer")).collect();
    let [renderer] = renderers[..] else { panic!("{} renderers on {}", renderers.len(), slot.path()) };
    assert_eq!(height_of(renderer), item.mesh.map(f32::from), "the mesh of {}", slot.path());
    let looks = renderer.member("Materials").unwrap().elements().into_iter().map(|element| {
        let material = element.target().unwrap().component().unwrap();
        let color = material.get::<ColorX>("AlbedoColor").or_else(|| material.get("TintColor"));
        (color.unwrap().r, material.is("UnlitMaterial"))
    });
    let expected = item.materials.iter().map(|&paint| (model.paints[paint].red, model.paints[paint].shader.is_some()));
    assert_eq!(looks.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
}
