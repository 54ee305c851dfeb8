//! What a scene costs the world that holds it.

use resobridge_bindings::{Setting, schema};
use resobridge_link::{Field, Slot};
use resobridge_scene::ContentId;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::assets::AssetJob;
use crate::snapshot::{Snapshot, short_type_name};

/// Estimates of what the engine has to keep in step and to draw, without our markers.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Cost {
    /// Slots, components, their members and the elements of their lists. Each user who joins is sent them all.
    pub synced_elements: usize,
    /// One for each material of each renderer, with all of them in view and nothing batched.
    pub draw_calls: usize,
    /// Each draws what it reaches once more.
    pub lights_with_shadows: usize,
    /// Equal content counts once, however many providers have it.
    pub video_memory_bytes: u64,
}

impl Cost {
    pub(crate) fn of(snapshot: &Snapshot) -> Self {
        let indices = || 0..snapshot.objects.len();
        let slots = indices().filter_map(|index| snapshot.slot(index)).count();
        let synced_elements = slots * (1 + Slot::MEMBER_NAMES.len());
        let mut cost = Self { synced_elements, video_memory_bytes: video_memory_bytes(snapshot), ..Self::default() };
        let mut member_counts = FxHashMap::default();
        for binding in indices().filter_map(|index| Some(&snapshot.component(index)?.binding)) {
            let count = || schema().parse_type(&binding.type_name).map_or(0, |own| schema().members(&own).len());
            let inner: usize = binding.members.iter().map(|(_, setting)| elements_in(setting)).sum();
            cost.synced_elements += 1 + *member_counts.entry(&binding.type_name).or_insert_with(count) + inner;
            match (short_type_name(&binding.type_name), binding.get("Materials"), binding.get("ShadowType")) {
                (name, Some(Setting::List(all)), _) if name.ends_with("Renderer") => cost.draw_calls += all.len(),
                ("Light", _, Some(Setting::Field(Field::Enum(kind)))) if kind != "None" => {
                    cost.lights_with_shadows += 1
                }
                _ => {}
            }
        }
        cost
    }
}

fn elements_in(setting: &Setting) -> usize {
    match setting {
        Setting::List(elements) => elements.iter().map(|element| 1 + elements_in(element)).sum(),
        Setting::Object(parts) | Setting::Dictionary { entries: parts, .. } => {
            parts.iter().map(|(_, part)| 1 + elements_in(part)).sum()
        }
        _ => 0,
    }
}

/// What one asset takes.
#[derive(Clone, Copy)]
pub(crate) struct VideoMemory {
    content: Option<ContentId>,
    bytes: u64,
}

impl VideoMemory {
    pub fn of(job: &AssetJob) -> Self {
        Self { content: job.content_id().ok(), bytes: job.video_memory_bytes() }
    }
}

pub(crate) fn video_memory_bytes(snapshot: &Snapshot) -> u64 {
    let mut seen = FxHashSet::default();
    let jobs = (snapshot.node_count..snapshot.objects.len()).filter_map(|index| snapshot.component(index)?.asset());
    let assets = jobs.map(VideoMemory::of).chain(snapshot.resting_assets.iter().copied());
    assets.filter(|asset| asset.content.is_none_or(|content| seen.insert(content))).map(|asset| asset.bytes).sum()
}
