//! Leaves out what the connected engine does not have, so that the rest can be synced.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::Arc;

use resobridge_bindings::{Binding, Gap, Setting, Support};
use resobridge_link::Client;
use resobridge_scene::Diagnostic;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::error::Result;
use crate::snapshot::{Body, Snapshot};

pub(super) async fn prune(support: &mut Support, client: &Client, snapshot: &mut Snapshot) -> Result<Vec<Diagnostic>> {
    let mut types = FxHashSet::default();
    types.extend(
        (snapshot.node_count..snapshot.objects.len())
            .filter_map(|index| Some(&*snapshot.component(index)?.binding.type_name)),
    );
    support.learn(client, &Vec::from_iter(types)).await?;
    let (mut gaps, mut supported_layouts) = (BTreeSet::new(), FxHashSet::default());
    for (index, object) in snapshot.objects.iter_mut().enumerate().skip(snapshot.node_count) {
        let Body::Component(component) = &mut object.body else { continue };
        let layout = flat_layout(&component.binding);
        if layout.is_some_and(|layout| supported_layouts.contains(&layout)) {
            continue;
        }
        let mut found = support.trim(Arc::make_mut(&mut component.binding));
        supported_layouts.extend(layout.filter(|_| found.is_empty()));
        if found.iter().any(|gap| matches!(gap, Gap::Type(_))) {
            object.body = Body::Withdrawn;
        }
        snapshot.reported.extend((!found.is_empty()).then_some(index));
        gaps.append(&mut found);
    }
    if !gaps.is_empty() {
        snapshot.withdraw_unused_shared();
    }
    Ok(gaps.iter().map(|gap| Diagnostic::warning("engine-lacks", format!("{gap}, so it is left out"))).collect())
}

/// A hash of the type and the members' names, unless members have members of their own.
fn flat_layout(binding: &Binding) -> Option<u64> {
    binding.members.iter().try_fold(FxBuildHasher.hash_one(&binding.type_name), |hash, (name, setting)| {
        let content = if let Setting::List(elements) = setting { elements.first() } else { Some(setting) };
        (!matches!(content, Some(Setting::Object(_) | Setting::Dictionary { .. })))
            .then(|| FxBuildHasher.hash_one((hash, name)))
    })
}
