//! One field, one writer. The engine refuses a second drive of a field, so all but the strongest are taken off here.

use std::collections::BTreeMap;
use std::sync::Arc;

use resobridge_bindings::{Binding, Key, Setting, Step, Target, schema};
use resobridge_scene::Diagnostic;
use resobridge_schema::{Content, Shape};
use rustc_hash::{FxHashMap, FxHashSet};

use super::effect::Amendment;
use crate::snapshot::{Body, Identity, Index, Scope, Snapshot, for_each_target};

/// Decides between converters that want to drive the same field. The later variant wins, and among equals the first to
/// declare its drive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Precedence {
    /// What plays by itself, such as a clip.
    Background,
    /// What built-in converters make that answers to users, such as a face or a spring.
    #[default]
    Normal,
    /// What the user asked for by a converter of their own, or in a scene file.
    Explicit,
}

/// One reference that writes a field.
#[derive(Clone)]
struct Drive {
    driver: Index,
    /// Where the reference is in the driver.
    path: Vec<Step>,
    precedence: Precedence,
}

struct Defeat {
    winner: Drive,
    loser: Drive,
}

/// Returns a warning for each drive that lost to one that does something else.
pub(super) fn settle(snapshot: &mut Snapshot, precedences: &FxHashMap<Scope, Precedence>) -> Vec<Diagnostic> {
    let (mut warnings, mut defeats) = (Vec::new(), Vec::new());
    for (field, mut drives) in rivals(snapshot, precedences) {
        drives.sort_by_key(|drive| std::cmp::Reverse(drive.precedence));
        let Some((winner, losers)) = drives.split_first() else { continue };
        let binding = |drive: &Drive| snapshot.component(drive.driver).map(|component| &component.binding);
        for loser in losers {
            if binding(loser) != binding(winner) {
                warnings.push(warning(snapshot, &field, winner.driver, loser.driver));
            }
            defeats.push(Defeat { winner: winner.clone(), loser: loser.clone() });
        }
    }
    for Defeat { loser, .. } in &defeats {
        snapshot.reported.push(loser.driver);
        if let Body::Component(component) = &mut snapshot.objects[loser.driver].body {
            release(Arc::make_mut(&mut component.binding), &loser.path);
        }
    }
    correct_follow_ups(snapshot, &defeats);
    warnings
}

/// The drives of each field that more than one reference leads to, in the order of their declaration.
fn rivals(snapshot: &Snapshot, precedences: &FxHashMap<Scope, Precedence>) -> BTreeMap<Target, Vec<Drive>> {
    let components = || (0..snapshot.objects.len()).filter_map(|index| Some((index, snapshot.component(index)?)));
    let (mut seen, mut repeated) = (FxHashSet::default(), FxHashSet::default());
    for (_, component) in components() {
        component.for_each_target(|target| {
            if !target.path.is_empty() && !seen.insert(target) && snapshot.find(target.object).is_some() {
                repeated.insert(target);
            }
        });
    }
    let mut rivals = BTreeMap::<Target, Vec<Drive>>::new();
    for (driver, component) in components().filter(|_| !repeated.is_empty()) {
        let Identity::Part { scope, .. } = snapshot.objects[driver].identity else { continue };
        for (name, setting) in &component.binding.members {
            let mut is_involved = false;
            for_each_target(setting, &mut |target| is_involved |= repeated.contains(target));
            let shape = || schema().member(&schema().parse_type(&component.binding.type_name).ok()?, name).ok();
            let Some(member) = is_involved.then(shape).flatten() else { continue };
            let is_amended = snapshot.unrevised.get(&driver).is_some_and(|first| first.get(name) != Some(setting));
            let declared = precedences.get(&scope).copied().unwrap_or_default();
            let precedence = if is_amended { Precedence::Explicit } else { declared };
            for_each_drive(setting, &member.shape, &mut vec![Step::Member(name.clone())], &mut |field, path| {
                rivals.entry(field.clone()).or_default().push(Drive { driver, path: path.to_vec(), precedence });
            });
        }
    }
    rivals
}

fn for_each_drive(setting: &Setting, shape: &Shape, path: &mut Vec<Step>, visit: &mut impl FnMut(&Target, &[Step])) {
    let mut enter = |step: Step, setting: &Setting, shape: &Shape| {
        path.push(step);
        for_each_drive(setting, shape, path, visit);
        path.pop();
    };
    match (setting, &shape.content) {
        (Setting::Reference(Some(field)), _) => {
            let is_drive = ["Drive<>", "DriveRef<>"].iter().any(|end| shape.own_type.name().ends_with(end));
            if is_drive && !field.path.is_empty() {
                visit(field, path);
            }
        }
        (Setting::List(elements), Content::List(inner)) => {
            elements.iter().enumerate().for_each(|(index, element)| enter(Step::Element(index), element, inner));
        }
        (Setting::Dictionary { entries, .. }, Content::Dictionary(_, inner)) => {
            entries.iter().for_each(|(key, entry)| enter(Step::Member(key.clone()), entry, inner));
        }
        (Setting::Object(parts), _) => {
            for (name, part) in parts {
                if let Ok(member) = schema().member(&shape.own_type, name) {
                    enter(Step::Member(name.clone()), part, &member.shape);
                }
            }
        }
        _ => {}
    }
}

/// Makes the reference at `path` null, if the binding sets it.
fn release(binding: &mut Binding, path: &[Step]) {
    let [Step::Member(first), rest @ ..] = path else { return };
    let Some((_, member)) = binding.members.iter_mut().find(|(name, _)| name == first) else { return };
    let reference = rest.iter().try_fold(member, |setting, step| match (setting, step) {
        (Setting::List(elements), Step::Element(index)) => elements.get_mut(*index),
        (Setting::Object(parts) | Setting::Dictionary { entries: parts, .. }, Step::Member(name)) => {
            parts.iter_mut().find(|(own, _)| own == name).map(|(_, part)| part)
        }
        _ => None,
    });
    if let Some(Setting::Reference(target)) = reference {
        *target = None;
    }
}

/// A follow-up may link a component again as its converter declared it, since the call may have taken its fields. It is
/// the winners that are to be linked then.
fn correct_follow_ups(snapshot: &mut Snapshot, defeats: &[Defeat]) {
    if defeats.is_empty() {
        return;
    }
    let keys: FxHashMap<Index, Key> = snapshot.indices.iter().map(|(key, index)| (*index, *key)).collect();
    let correction = |Defeat { winner, loser }: &Defeat| {
        let mut link = Binding::clone(&snapshot.component(winner.driver)?.binding);
        link.members.retain(|(name, _)| matches!(&winner.path[0], Step::Member(member) if member == name));
        Some((*keys.get(&loser.driver)?, loser.path.clone(), *keys.get(&winner.driver)?, link))
    };
    let has_effects = snapshot.objects.iter().any(|object| matches!(object.body, Body::Effect(_)));
    let corrections: Arc<[_]> = defeats.iter().filter(|_| has_effects).filter_map(correction).collect();
    for object in &mut snapshot.objects {
        let Body::Effect(effect) = &mut object.body else { continue };
        let (Some(follow_up), corrections) = (effect.follow_up.take(), Arc::clone(&corrections)) else { continue };
        effect.follow_up = Some(Box::new(move |world| {
            follow_up(world);
            let mut links = Vec::new();
            for amendment in &mut world.amendments {
                let Amendment::Set { component, binding } = amendment else { continue };
                for (_, path, winner, link) in corrections.iter().filter(|(loser, ..)| loser == component) {
                    release(binding, path);
                    links.push((*winner, link));
                }
            }
            links.dedup();
            let set = |(component, link): (Key, &Binding)| Amendment::Set { component, binding: link.clone() };
            world.amendments.extend(links.into_iter().map(set));
        }));
    }
}

fn warning(snapshot: &Snapshot, field: &Target, winner: Index, loser: Index) -> Diagnostic {
    let step = |step: &Step| match step {
        Step::Member(name) => format!(".{name}"),
        Step::Element(index) => format!("[{index}]"),
    };
    let name: String = field.path.iter().map(step).collect();
    let (name, winner, loser) = (name.trim_start_matches('.'), snapshot.describe(winner), snapshot.describe(loser));
    Diagnostic::warning("field-contested", format!("its {name} is driven by {winner}, so {loser} does not drive it"))
        .about(snapshot.find(field.object).map(|index| snapshot.describe(index)).unwrap_or_default())
        .remedy("a field takes one drive; leave one of them out, or give it another target")
}
