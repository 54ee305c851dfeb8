//! What happens to the source.

use super::Run;
use crate::stage::{Item, shape};

impl Run {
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

    pub fn insert(&mut self) {
        let (number, name, materials) = (self.fresh_number(), self.name(), self.materials());
        let (parent, id) = (self.any_node().filter(|_| self.rng.bool()), self.has_ids.then(|| number.to_string()));
        let item = Item {
            parent,
            id,
            light: Some(1.0),
            ..shape(&name, self.rng.u8(1..4), &materials).at(number as f32 * 10.0)
        };
        let mut model = self.stage.model();
        model.add(number, item);
        let (last, place) = (model.order.len() - 1, self.rng.usize(..model.order.len()));
        model.order.swap(place, last);
        self.touched.insert(number);
        eprintln!("inserted {number} under {parent:?}");
    }

    pub fn edit_source(&mut self) {
        let (Some(number), Some(other)) = (self.any_node(), self.any_node()) else { return self.insert() };
        let (action, small, materials) = (self.rng.u8(..15), self.rng.u8(1..4), self.materials());
        // Without IDs, a rename or a removal together with other edits has no one right reading.
        let stands_alone = !self.has_ids && matches!(action, 0..=2 | 12);
        if stands_alone {
            self.sync_and_check();
        }
        eprintln!("source edit {action} of {number}, other {other}, {small} {materials:?}");
        let name = self.name();
        let mut model = self.stage.model();
        match action {
            0 => model.item(number).name = name,
            1 | 2 => {
                let mut below: Vec<usize> = model.order.clone();
                below.retain(|&own| model.ancestors(own).any(|above| above == number));
                below.sort_by_key(|&own| model.ancestors(own).count());
                self.away.push(below.into_iter().map(|own| (own, model.items[&own].clone())).collect());
                model.remove(number);
            }
            3 => model.item(number).position.y = small.into(),
            4 => model.item(number).light = Some(small.into()),
            5 => model.item(number).mesh = Some(small),
            6 => model.item(number).materials = materials,
            7 => model.paints[materials[0]].red = f32::from(small) / 4.0,
            8 => model.paints[2].texture = Some(Ok(small)),
            9 => {
                model.item(number).parent =
                    Some(other).filter(|&other| model.ancestors(other).all(|above| above != number))
            }
            10 => model.item(number).light = model.item(number).light.xor(Some(1.0)),
            11 => model.paints[materials[0]].shader = model.paints[materials[0]].shader.xor(Some("glTF/unlit")),
            12 => {
                drop(model);
                self.stage.rename_and_reparent(number, name, Some(other));
                model = self.stage.model();
            }
            _ => {
                drop(model);
                return self.insert();
            }
        }
        drop(model);
        self.has_new_paint |= matches!(action, 7 | 8 | 11);
        if self.has_new_paint {
            self.doubt_deletions_of_what_is_away();
        }
        if !matches!(action, 1 | 2) {
            self.touched.insert(number);
        }
        if stands_alone {
            self.sync_and_check();
        }
    }

    /// The source has a subtree again that it had dropped: where it was, if that is still there.
    pub fn bring_back(&mut self) {
        if self.away.is_empty() {
            return;
        }
        if !self.has_ids {
            self.sync_and_check();
        }
        let subtree = self.away.remove(self.rng.usize(..self.away.len()));
        let mut model = self.stage.model();
        for (number, mut item) in subtree {
            let is_new = !self.known.contains_key(&number);
            if item.parent.take_if(|parent| !model.items.contains_key(parent)).is_some() || is_new {
                self.touched.insert(number);
            }
            eprintln!("brought back {number} under {:?}", item.parent);
            model.add(number, item);
            self.foreign.values_mut().filter(|own| own.original == Some(number)).for_each(|own| own.height = None);
        }
        drop(model);
        if !self.has_ids {
            self.sync_and_check();
        }
    }

    /// A deleted node comes back if it returns with other assets than it left with.
    pub fn doubt_deletions_of_what_is_away(&mut self) {
        self.touched.extend(self.away.iter().flatten().map(|(number, _)| *number));
    }
}
