//! A sync of the changes does what one of the whole scene does, and converts little.

mod passes;
mod probes;
mod samples;
mod twins;

use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;
use resobridge::Bridge;
use resobridge::glam::{Vec3, Vec4};
use resobridge::scene::animation::{Animation, Clip, Curve, Interpolation, NodeProperty, Target, Track};
use resobridge::scene::components::Grabbable;

use self::probes::{Probe, Runs};
use self::twins::Twins;
use crate::random::for_each_seed;
use crate::stage::{Item, Model, Paint, Stage, item, reported, shape};

const STEPS: usize = 14;
const PAINTS: usize = 5;

type Edit = fn(&mut Model);

struct Editing {
    rng: Rng,
    has_ids: bool,
    model: Model,
    /// Earlier versions, which an editor's Undo brings back.
    history: Vec<Model>,
    next_number: usize,
}

impl Editing {
    fn new(seed: u64) -> Self {
        let paint = |number: usize| Paint {
            name: format!("Paint {}", number % 4),
            red: number as f32 / 8.0,
            texture: number.checked_sub(2).map(|grey| Ok(grey as u8 / 2)),
            shader: None,
        };
        let model = Model { paints: (0..PAINTS).map(paint).collect(), ..Model::default() };
        let mut editing = Self {
            rng: Rng::with_seed(seed),
            has_ids: seed.is_multiple_of(3),
            model,
            history: Vec::new(),
            next_number: 0,
        };
        (0..16).for_each(|_| editing.insert());
        editing
    }

    fn any_node(&mut self) -> Option<usize> {
        self.rng.choice(&self.model.order).copied()
    }

    fn name(&mut self) -> String {
        match self.rng.u8(..10) {
            0 => String::new(),
            1 => "Box".to_owned(),
            2 if self.rng.u8(..4) == 0 => probes::HELPER_NAME.to_owned(),
            _ => format!("Node {}", self.rng.u16(..)),
        }
    }

    fn materials(&mut self) -> Vec<usize> {
        (0..self.rng.usize(1..3)).map(|_| self.rng.usize(..PAINTS)).collect()
    }

    fn probe(&mut self) -> Probe {
        let other = self.any_node().map(|other| self.model.items[&other].name.clone()).unwrap_or_default();
        Probe::any(&mut self.rng, other)
    }

    fn insert(&mut self) {
        let (number, name, materials) = (self.next_number, self.name(), self.materials());
        let mut new = if self.rng.u8(..4) == 0 { item(&name) } else { shape(&name, self.rng.u8(1..6), &materials) };
        (new.parent, new.id) =
            (self.any_node().filter(|_| self.rng.u8(..4) > 0), self.has_ids.then(|| number.to_string()));
        if self.rng.u8(..4) == 0 {
            new.extras.push(Box::new(self.probe()));
        }
        self.model.items.insert(number, new.at(number as f32 * 3.0));
        self.model.order.insert(self.rng.usize(..=self.model.order.len()), number);
        self.next_number += 1;
    }

    fn edit(&mut self) {
        let (Some(number), Some(other)) = (self.any_node(), self.any_node()) else { return self.insert() };
        let (action, small, paint) = (self.rng.u8(..23), self.rng.u8(1..6), self.rng.usize(..PAINTS));
        let (name, materials, probe) = (self.name(), self.materials(), self.probe());
        eprintln!("edit {action} of {number}, other {other}, {small} {paint} {name:?} {materials:?} {probe:?}");
        self.history.push(self.model.clone());
        let model = &mut self.model;
        match action {
            0 => model.item(number).name = name,
            1 => model.remove(number),
            2 => model.item(number).position.y = small.into(),
            3 => model.item(number).light = model.item(number).light.xor(Some(small.into())),
            4 => (model.item(number).mesh, model.item(number).materials) = (Some(small), materials),
            5 => model.item(number).mesh = None,
            6 => model.paints[paint].red = f32::from(small) / 8.0,
            7 => model.paints[paint].texture = [None, Some(Err("missing")), Some(Ok(small))][usize::from(small % 3)],
            8 => model.paints[paint].shader = [None, Some("glTF/unlit"), Some("Odd")][usize::from(small % 3)],
            9 => model.paints[paint].name = name,
            10 if model.ancestors(other).all(|above| above != number) => model.item(number).parent = Some(other),
            11 => {
                model.order.retain(|&own| own != number);
                model.order.insert(self.rng.usize(..=model.order.len()), number);
            }
            12 | 13 => model.item(number).extras = vec![Box::new(probe)],
            14 => model.items.values_mut().filter(|_| self.rng.bool()).for_each(|own| own.extras.clear()),
            15 => model.item(number).extras = vec![Box::new(Grabbable::default())],
            16 => model.item(number).is_incomplete ^= true,
            17 | 18 => *model = self.history[self.history.len().saturating_sub(1 + usize::from(small))].clone(),
            19 | 20 => {
                (model.item(number).extras, model.item(number).mesh) = (vec![Box::new(passes::mark()) as _], None)
            }
            _ => self.insert(),
        }
    }
}

fn act_in_both_worlds(twins: &Twins, [number, other]: [usize; 2], rng: &mut Rng) {
    let action = rng.u8(..9);
    eprintln!("action {action} on {number}, other {other}");
    for stage in &twins.0 {
        let Some(slot) = stage.slots_of(number).pop() else { return };
        match action {
            0 => stage.delete_slot(&slot),
            1 => drop(stage.add_slot(&slot, "Mine")),
            2 => stage.set_slot(&slot, "position", resobridge::link::Field::from(Vec3::NEG_ONE)),
            3..6 => stage.slots_of(other).iter().for_each(|parent| _ = stage.move_unless_above(&slot, parent)),
            _ => stage.set_slot(&slot, "tag", resobridge::link::Field::from(format!("was {number}"))),
        }
    }
}

#[test]
fn random_saves_leave_the_world_as_syncs_of_the_whole_scene_do() {
    for_each_seed("0..12", |seed| {
        let (mut editing, mut twins) = (Editing::new(seed), Twins::new());
        for stage in &mut twins.0 {
            probes::register(&mut stage.settings.registry);
            passes::register(&mut stage.settings.registry);
        }
        for _ in 0..STEPS {
            twins.0.iter().for_each(|stage| *stage.model() = editing.model.clone());
            twins.sync();
            if let (Some(number), Some(other), 1) = (editing.any_node(), editing.any_node(), seed % 2) {
                act_in_both_worlds(&twins, [number, other], &mut editing.rng);
            }
            (0..editing.rng.usize(1..3)).for_each(|_| editing.edit());
        }
    });
}

/// Ten groups of ten tiles, which share three meshes and three materials. Tile 55 is number 65.
fn floor() -> (Stage, Runs) {
    let groups = (0..10).map(|group| item(&format!("Group {group}")).at(group as f32));
    let tile = |number: usize| shape(&format!("Tile {number}"), 1 + number as u8 % 3, &[number % 3]).under(number / 10);
    let counted = |item: Item| Item { extras: vec![Box::new(Probe::Counted)], ..item };
    let mut stage = Stage::new(groups.chain((0..100).map(tile)).map(counted));
    let runs = probes::register(&mut stage.settings.registry);
    stage.sync();
    assert_eq!(runs.swap(0, Relaxed), 110);
    (stage, runs)
}

#[test]
fn an_edit_converts_only_its_node_the_groups_above_and_one_user_of_each_asset() {
    let edits: [(&str, Edit); 7] = [
        ("move", |model| model.item(65).position.y = 1.0),
        ("rename", |model| model.item(65).name = "Hearth".to_owned()),
        ("insert", |model| model.add(200, shape("Cup", 2, &[1]).under(5))),
        ("reparent", |model| model.item(65).parent = Some(7)),
        ("repaint", |model| model.item(65).materials = vec![0]),
        ("remove", |model| model.remove(65)),
        ("move and rename a group", |model| *model.item(3) = item("Porch").at(50.0)),
    ];
    let (mut stage, runs) = floor();
    for (name, edit) in edits {
        edit(&mut stage.model());
        runs.store(0, Relaxed);
        assert_ne!(stage.writes(), [""; 0], "{name}");
        assert!(runs.load(Relaxed) <= 12, "{name} converts {runs:?} nodes");
        stage.assert_like_fresh();
    }
}

#[test]
fn a_tile_that_leaves_and_returns_keeps_its_place_among_resting_nodes() {
    let (mut stage, _) = floor();
    let [tile, host, guest] = [65, 20, 100].map(|number| stage.slots_of(number).remove(0));
    stage.move_unless_above(&tile, &host);
    stage.move_unless_above(&guest, &tile);
    let parents = |stage: &Stage| [&tile, &guest].map(|slot| stage.parent_of(slot));
    let whole = stage.model().clone();
    stage.model().remove(65);
    stage.sync();
    assert!(stage.slots_of(65).is_empty());
    assert_eq!(parents(&stage)[1], host);
    *stage.model() = whole;
    stage.sync();
    assert_eq!(parents(&stage), [host, tile.clone()]);
}

#[test]
fn a_conflict_names_the_resting_node_that_the_edit_referred_to() {
    let (mut stage, _) = floor();
    stage.move_unless_above(&stage.slots_of(65)[0], &stage.slots_of(20)[0]);
    stage.model().item(65).parent = Some(7);
    let report = stage.sync();
    let conflict = report.diagnostics.iter().find(|own| own.code == "conflict").unwrap();
    assert!(conflict.message.starts_with("parent was set to Group 1/Tile 10 in the world"), "{conflict}");
    stage.assert_like_fresh();
}

#[test]
fn a_save_without_changes_converts_no_node_but_a_whole_sync_does() {
    let (mut stage, runs) = floor();
    stage.sync();
    assert_eq!(runs.load(Relaxed), 0);
    stage.run(Bridge::sync).unwrap();
    assert_eq!(runs.load(Relaxed), 110);
}

#[test]
fn a_converter_that_reads_the_whole_scene_runs_after_every_save() {
    let (mut stage, _) = floor();
    stage.model().item(20).extras = vec![Box::new(Probe::CountsNodes)];
    stage.sync();
    stage.model().remove(109);
    stage.sync();
    let comment = stage.component("Scene/Group 1/Tile 10/Probe", "Comment");
    assert_eq!(stage.get(&comment, "Text"), resobridge::link::Field::from("110".to_owned()).into());
}

#[test]
fn nodes_that_refer_to_each_other_or_have_a_report_rest_until_one_of_them_changes() {
    let (mut stage, runs) = floor();
    for (number, probe) in [(105, Probe::FollowsSibling), (95, Probe::ShowsParent), (85, Probe::Warns)] {
        stage.model().item(number).extras.push(Box::new(probe));
    }
    stage.sync();
    runs.store(0, Relaxed);
    assert_eq!(reported(&stage.sync(), "probed"), ["Group 7/Tile 75"]);
    assert_eq!(runs.load(Relaxed), 0);
    for (group, name) in [(7, "Porch"), (8, "Hall")] {
        stage.model().item(group).name = name.to_owned();
        assert_eq!(reported(&stage.sync(), "probed"), ["Porch/Tile 75"]);
    }
    stage.model().remove(100);
    stage.sync();
    stage.assert_like_fresh();
}

#[test]
fn a_clip_is_converted_again_only_when_a_node_that_it_moves_changes() {
    let (mut stage, runs) = floor();
    let scene = stage.model().scene();
    let (tile, _) = scene.nodes().find(|(_, node)| node.name == "Tile 95").unwrap();
    let rising = Curve::new(Interpolation::Linear, vec![0.0, 1.0], vec![Vec4::ZERO, Vec4::Y]).unwrap();
    let clip = Clip::new("Rise", vec![Track::new(Target::Node(tile, NodeProperty::Position), rising)]);
    stage.model().item(104).extras.push(Box::new(Animation::new(vec![clip])));
    stage.sync();
    stage.component("Scene/Group 9/Tile 95", "ValueGradientDriver<float3>");
    runs.store(0, Relaxed);
    stage.sync();
    assert_eq!(runs.load(Relaxed), 0);
    stage.model().item(105).name = "Lift".to_owned();
    stage.sync();
    stage.assert_like_fresh();
}
