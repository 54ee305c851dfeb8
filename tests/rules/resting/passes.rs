//! A pass runs again only when what it read has changed.

use std::sync::atomic::Ordering::Relaxed;

use resobridge::scene::components::Generic;
use resobridge::scene::{Diagnostic, Editor, Node};
use resobridge::{Bridge, ConvertError, PassContext, Rank, Registry, ScenePass};

use super::probes::Runs;
use crate::stage::{Item, Stage, item, reported, shape};

/// Gives each marked node a sign that names its children, and moves the first of them under that.
struct Signs(Runs);

impl ScenePass for Signs {
    fn name(&self) -> &str {
        "signs"
    }

    fn run(&self, scene: &mut Editor<'_>, context: &mut PassContext<'_>) -> Result<(), ConvertError> {
        self.0.fetch_add(1, Relaxed);
        for id in scene.nodes_with::<Generic>() {
            scene[id].take::<Generic>();
            let children: Vec<_> = scene.children(id).collect();
            let names: Vec<&str> = children.iter().map(|&child| scene[child].name.as_str()).collect();
            let sign = scene.add(id, Node::new(format!("Sign of {}", names.join(" and "))));
            children
                .first()
                .into_iter()
                .try_for_each(|&first| scene.reparent(first, sign))
                .map_err(ConvertError::new)?;
            context.report(Diagnostic::note("signed", "it has a sign").about(scene.path(id)));
        }
        Ok(())
    }
}

pub fn register(registry: &mut Registry) -> Runs {
    let runs = Runs::default();
    registry.add_scene_pass(Signs(runs.clone()), Rank::User);
    runs
}

pub fn mark() -> Generic {
    Generic::new("sign", serde_json::Value::Null)
}

fn street() -> (Stage, Runs) {
    let shop = Item { extras: vec![Box::new(mark())], ..item("Shop") };
    let mut stage = Stage::new([shop, item("Bread").under(0), item("Milk").under(0), shape("Bench", 1, &[0])]);
    let runs = register(&mut stage.settings.registry);
    stage.sync();
    (stage, runs)
}

#[test]
fn a_save_elsewhere_keeps_the_edits_and_reports_without_a_run() {
    let (mut stage, runs) = street();
    stage.model().item(3).position.y = 1.0;
    assert_eq!(reported(&stage.sync(), "signed"), ["Shop"]);
    assert_eq!(runs.load(Relaxed), 1);
    assert_eq!(stage.position(&stage.slot("Scene/Bench")).y, 1.0);
    stage.slot("Scene/Shop/Sign of Bread and Milk/Bread");
    stage.run(Bridge::sync).unwrap();
    assert_eq!(runs.load(Relaxed), 2);
}

#[test]
fn a_change_to_a_node_that_it_read_or_a_new_mark_runs_it() {
    let (mut stage, _) = street();
    stage.model().item(2).name = "Tea".to_owned();
    stage.sync();
    stage.slot("Scene/Shop/Sign of Bread and Tea");
    stage.model().item(3).extras = vec![Box::new(mark())];
    assert_eq!(reported(&stage.sync(), "signed"), ["Shop", "Bench"]);
    stage.assert_like_fresh();
}
