//! Two worlds, of which the first is sent only the changes and the second the whole scene.

use resobridge::sandbox::Sandbox;
use resobridge::{Bridge, Report};

use crate::stage::Stage;

pub struct Twins(pub [Stage; 2]);

impl Twins {
    pub fn new() -> Self {
        Self([Stage::new([]), Stage::new([])])
    }

    #[track_caller]
    pub fn sync(&mut self) {
        let [changes, whole] = &mut self.0;
        let reports = [changes.run(Bridge::sync_changes).unwrap(), whole.run(Bridge::sync).unwrap()];
        assert_alike([&changes.world, &whole.world], &reports);
    }
}

#[track_caller]
pub fn assert_alike(worlds: [&Sandbox; 2], reports: &[Report; 2]) {
    let [own, expected] = worlds.map(crate::lines::of);
    let only_in =
        |one: &[String], other: &[String]| Vec::from_iter(one.iter().filter(|line| !other.contains(line)).cloned());
    assert!(own == expected, "extra {:#?}, missing {:#?}", only_in(&own, &expected), only_in(&expected, &own));
    let [own, expected] = worlds.map(sort_keys);
    assert_eq!(own, expected);
    let [own, expected] = reports.each_ref().map(summary);
    assert_eq!(own, expected);
}

/// Those in the attic too.
fn sort_keys(sandbox: &Sandbox) -> Vec<(String, Option<i64>)> {
    let mut keys: Vec<_> = sandbox.read(|world| {
        let slots = world.root().walk().filter(|slot| !slot.is_marker());
        slots.map(|slot| (slot.path(), slot.member("orderOffset").and_then(|key| key.get()))).collect()
    });
    keys.sort();
    keys
}

fn summary(report: &Report) -> impl PartialEq + std::fmt::Debug {
    let mut diagnostics: Vec<String> = report.diagnostics.iter().map(|own| format!("{own:?}")).collect();
    diagnostics.sort();
    (report.counts, report.video_memory_bytes, report.converters.clone(), diagnostics)
}
