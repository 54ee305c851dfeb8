//! Reports the addresses that a scene hands to the engine. We never open one, but each visitor's Resonite may.

use std::collections::BTreeMap;

use resobridge_bindings::Setting;
use resobridge_link::{Field, Value};
use resobridge_scene::Diagnostic;

use crate::snapshot::{Index, Snapshot};

/// Further addresses are only counted.
const NAMED: usize = 20;

pub(super) fn report(snapshot: &mut Snapshot) -> Vec<Diagnostic> {
    let (mut users, mut holders) = (BTreeMap::<&str, Index>::new(), Vec::new());
    for index in 0..snapshot.objects.len() {
        for (_, setting) in snapshot.component(index).into_iter().flat_map(|component| &component.binding.members) {
            for_each_address(setting, &mut |address| {
                users.entry(address).or_insert(index);
                holders.push(index);
            });
        }
    }
    let note = |message| Diagnostic::note("external-address", message);
    let named = users.iter().take(NAMED).map(|(address, user)| {
        note(format!("Resonite may open {address:?} on each visitor's computer")).about(snapshot.describe(*user))
    });
    let rest = (users.len() > NAMED).then(|| note(format!("Resonite may open {} more addresses", users.len() - NAMED)));
    let notes = named.chain(rest).collect();
    snapshot.reported.append(&mut holders);
    notes
}

fn for_each_address<'a>(setting: &'a Setting, visit: &mut impl FnMut(&'a str)) {
    let values = match setting {
        Setting::Field(Field::Value(value) | Field::Nullable(_, Some(value))) => std::slice::from_ref(value),
        Setting::Field(Field::Array(_, values)) => values,
        Setting::List(elements) => return elements.iter().for_each(|element| for_each_address(element, visit)),
        Setting::Object(members) | Setting::Dictionary { entries: members, .. } => {
            return members.iter().for_each(|(_, member)| for_each_address(member, visit));
        }
        _ => return,
    };
    for value in values {
        if let Value::Uri(Some(address)) = value {
            visit(address);
        }
    }
}
