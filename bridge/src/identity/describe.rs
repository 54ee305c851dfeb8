//! Describes declared objects as entries. Indices stand in for serials here.

use std::sync::Arc;

use glam::Affine3A;
use resobridge_bindings::{Binding, Setting, Step, Target};
use resobridge_link::{Field, Value};
use resobridge_schema::{Content, Shape};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::convert::SetUpTerms;
use crate::ledger::digest::{
    self, Digest, Digests, Hash32, Label, ORDER, PARENT, Serial, element_labels, hash_setting, hash_text, hash32,
    label_of, mix,
};
use crate::ledger::{Entry, Kind, Origin, Progress, Upload};
use crate::snapshot::{Body, ComponentBody, Identity, Index, ROOT, SlotBody, Snapshot, for_each_target};

/// An unnamed list without references that is longer than this is recorded as one value.
const LONGEST_ITEMISED_LIST: usize = 16;

/// The type's hash and the digests of each binding that several components share.
type KnownBindings = FxHashMap<*const Binding, (Hash32, Digests)>;

pub(super) fn entries(snapshot: &Snapshot) -> Vec<Option<Entry>> {
    let (indices, mut known) = (0..snapshot.objects.len(), KnownBindings::default());
    let mut entries: Vec<Option<Entry>> = indices.map(|index| entry(snapshot, index, &mut known)).collect();
    for state in &snapshot.states {
        digest_at(snapshot, &mut entries, state).into_iter().for_each(|digest| *digest = digest.clone().into_initial());
    }
    mark_driven_fields(snapshot, &mut entries);
    // Where the root hangs, and its place among its siblings, are the user's business.
    if let Some(root) = &mut entries[ROOT] {
        (root.members[PARENT].1, root.members[ORDER].1) = (Digest::Driven, Digest::Driven);
    }
    entries
}

fn entry(snapshot: &Snapshot, index: Index, known: &mut KnownBindings) -> Option<Entry> {
    let object = &snapshot.objects[index];
    let origin = match object.identity {
        Identity::Node { stable_id } => Origin::Node { stable_id: stable_id.map(u64::to_le_bytes) },
        Identity::Shared => Origin::Shared,
        Identity::Part { owner, local, scope } => {
            Origin::Part { owner: owner as Serial, local: local.to_le_bytes(), scope }
        }
    };
    let new = |kind, members| Entry::new(index as Serial, origin, kind, members);
    Some(match &object.body {
        Body::Slot(slot) => new(Kind::Slot, slot_digests(slot)),
        Body::Component(component) => {
            let describe = || (hash_text(&component.binding.type_name), component_digests(snapshot, component));
            let (type_hash, members) = match Arc::strong_count(&component.binding) > 1 && component.extras.is_none() {
                true => known.entry(Arc::as_ptr(&component.binding)).or_insert_with(describe).clone(),
                false => describe(),
            };
            let kind = Kind::Component { slot: component.slot as Serial, type_hash };
            let content = component.asset().and_then(|job| job.content_id().ok());
            Entry { upload: content.map(|content| Upload::new(content, "")), ..new(kind, members) }
        }
        Body::Effect(effect) => {
            let grounds = effect.set_up.as_ref().map(|terms| set_up_digests(snapshot, terms));
            new(Kind::Effect(Progress::Waiting), grounds.unwrap_or_default())
        }
        Body::Withdrawn => return None,
    })
}

/// Which slots a set-up goes by, and where they are. Poses are rounded, since each export moves them a little.
fn set_up_digests(snapshot: &Snapshot, terms: &SetUpTerms) -> Digests {
    const STEPS_PER_METRE: f32 = 500.0;
    const STEPS_PER_AXIS: f32 = 50.0;
    // Round numbers are common in models, and would lie right between two steps.
    const BIAS: f32 = 0.137;
    let host = snapshot.find(terms.slot);
    let grounds = || terms.grounds.iter().filter_map(|&key| snapshot.find(key));
    let rounded_pose = |index: Index| {
        let chain = std::iter::successors(Some(index), |&slot| snapshot.container(slot));
        let poses = chain.take_while(|&slot| Some(slot) != host).filter_map(|slot| snapshot.slot(slot));
        let pose = poses.fold(Affine3A::IDENTITY, |below, slot| slot.transform.matrix() * below);
        let axes = [pose.y_axis, pose.z_axis].map(|axis| axis.normalize_or_zero() * STEPS_PER_AXIS);
        axes.into_iter().chain([pose.translation * STEPS_PER_METRE]).flat_map(|own| (own + BIAS).round().to_array())
    };
    let numbers = grounds().flat_map(rounded_pose).map(|steps| steps as i32 as u32);
    let numbers = numbers.chain(terms.settings.iter().map(|setting| setting.to_bits()));
    let links = (0..).zip(grounds().map(|index| Digest::Link(index as Serial)));
    vec![(0, Digest::Value(hash32(numbers.map(u64::from).fold(0, mix)))), (1, Digest::List(links.collect()))].into()
}

fn slot_digests(slot: &SlotBody) -> Digests {
    let digests = [
        slot.parent.map_or(Digest::Null, |parent| Digest::Link(parent as Serial)),
        Digest::of(&Field::Value(Value::String(Some(slot.name.clone())))),
        Digest::of(&slot.transform.position.into()),
        Digest::of(&slot.transform.rotation.into()),
        Digest::of(&slot.transform.scale.into()),
        Digest::of(&slot.active.into()),
        Digest::Order(0),
    ];
    digests.into_iter().enumerate().map(|(label, digest)| (label as Label, digest)).collect()
}

fn component_digests(snapshot: &Snapshot, component: &ComponentBody) -> Digests {
    let members = component.binding.members.iter();
    members
        .map(|(name, setting)| (label_of(name), digest_of(snapshot, setting, component.element_names(name))))
        .collect()
}

fn digest_of(snapshot: &Snapshot, setting: &Setting, element_names: Option<&[String]>) -> Digest {
    match setting {
        Setting::Field(field) => Digest::of(field),
        Setting::Reference(Some(target)) => match snapshot.find(target.object) {
            Some(index) if target.path.is_empty() => Digest::Link(index as Serial),
            Some(index) => Digest::MemberLink(index as Serial, hash32(path_hash(snapshot, index, &target.path))),
            None => Digest::Null,
        },
        Setting::List(elements) => {
            let names = element_names.filter(|names| names.len() == elements.len());
            let mut has_references = false;
            for_each_target(setting, &mut |_| has_references = true);
            if names.is_none() && !has_references && elements.len() > LONGEST_ITEMISED_LIST {
                return Digest::Bulk(elements.len() as u32, hash32(hash_setting(setting)));
            }
            let labels = names.map(element_labels);
            let label = |position: usize| labels.as_ref().map_or(position as Label, |labels| labels[position]);
            let parts = elements.iter().enumerate();
            Digest::List(
                parts.map(|(position, element)| (label(position), digest_of(snapshot, element, None))).collect(),
            )
        }
        Setting::Object(parts) | Setting::Dictionary { entries: parts, .. } => {
            Digest::Object(parts.iter().map(|(name, part)| (label_of(name), digest_of(snapshot, part, None))).collect())
        }
        // Only a null reference is left.
        _ => Digest::Null,
    }
}

/// Elements that go by name keep their hash when they shift.
fn path_hash(snapshot: &Snapshot, object: Index, path: &[Step]) -> u64 {
    let names = match path.first() {
        Some(Step::Member(member)) => snapshot.component(object).and_then(|component| component.element_names(member)),
        _ => None,
    };
    let step_hash = |(depth, step): (usize, &Step)| match step {
        Step::Member(name) => label_of(name).into(),
        Step::Element(position) => {
            let name = names.filter(|_| depth == 1).and_then(|names| names.get(*position));
            name.map_or(*position as u64, |name| xxh3_64(name.as_bytes()))
        }
    };
    path.iter().enumerate().map(step_hash).fold(0, mix)
}

fn mark_driven_fields(snapshot: &Snapshot, entries: &mut [Option<Entry>]) {
    let mut drives: FxHashMap<(&str, &str), bool> = FxHashMap::default();
    for component in (snapshot.node_count..entries.len()).filter_map(|index| snapshot.component(index)) {
        let type_name = &*component.binding.type_name;
        for (name, setting) in &component.binding.members {
            for_each_target(setting, &mut |target| {
                if !target.path.is_empty()
                    && *drives.entry((type_name, name)).or_insert_with(|| holds_drive(type_name, name))
                    && let Some(digest) = digest_at(snapshot, entries, target)
                {
                    *digest = Digest::Driven;
                }
            });
        }
    }
}

fn digest_at<'a>(snapshot: &Snapshot, entries: &'a mut [Option<Entry>], target: &Target) -> Option<&'a mut Digest> {
    let mut parts = &mut entries[snapshot.find(target.object)?].as_mut()?.members;
    for (depth, step) in target.path.iter().enumerate() {
        let position = match step {
            Step::Member(name) => parts.iter().position(|(label, _)| *label == digest::label_of(name))?,
            Step::Element(position) => *position,
        };
        match &mut parts.get_mut(position)?.1 {
            leaf if depth + 1 == target.path.len() => return Some(leaf),
            Digest::List(inner) | Digest::Object(inner) => parts = inner,
            _ => return None,
        }
    }
    None
}

/// Whether a member is a drive, or has one inside. For a member that our schema lacks, the cautious answer is yes.
pub(crate) fn holds_drive(type_name: &str, member: &str) -> bool {
    fn inside(shape: &Shape, depth: usize) -> bool {
        match &shape.content {
            Content::Reference(_) => ["Drive<>", "DriveRef<>"].iter().any(|end| shape.own_type.name().ends_with(end)),
            Content::List(element) | Content::Dictionary(_, element) => inside(element, depth),
            Content::Object if depth < 8 => {
                resobridge_bindings::schema().members(&shape.own_type).iter().any(|part| inside(&part.shape, depth + 1))
            }
            _ => false,
        }
    }
    let schema = resobridge_bindings::schema();
    let found = schema.parse_type(type_name).and_then(|type_ref| schema.member(&type_ref, member));
    found.map_or(true, |member| inside(&member.shape, 0))
}
