//! Lists what was done to the scene in the world.

use rustc_hash::FxHashSet;

use super::edits::{Findings, is_deleted};
use crate::ledger::Ledger;
use crate::ledger::account::Account;
use crate::members::show;
use crate::plan::Goal;
use crate::report::{Edit, EditKind};

/// Of what was added, only the topmost, and nothing that the engine added for a set-up.
pub(super) fn edits(findings: &Findings, goal: &Goal, ledger: &Ledger, accounts: &[Account]) -> Vec<Edit> {
    let made: FxHashSet<&str> = accounts.iter().flat_map(Account::made).map(|(id, _)| &**id).collect();
    let added = || findings.added.iter().filter(|object| !made.contains(object.id.as_str()));
    let foreign: FxHashSet<&str> = added().map(|object| object.id.as_str()).collect();
    let topmost = added().filter(|object| !foreign.contains(object.container.as_str()));
    let mut edits: Vec<Edit> = topmost.map(|object| whole(EditKind::Added, findings.describe(object))).collect();
    let name_of = |id: &str| goal.name_target(ledger, id);
    for index in 0..goal.snapshot.objects.len() {
        if is_deleted(goal, ledger, index) {
            edits.push(whole(EditKind::Deleted, goal.snapshot.describe(index)));
        }
        for edit in findings.edits.get(&index).into_iter().flatten() {
            let kind = if edit.is_conflict { EditKind::Conflict } else { EditKind::Edited };
            let in_world = findings.live(goal, ledger, index).and_then(|live| live.get(&edit.name));
            edits.push(Edit {
                member: Some(edit.name.to_string()),
                in_world: in_world.map(|member| show(member, &name_of)),
                in_source: edit.in_source.as_ref().map(|member| show(member, &name_of)),
                ..whole(kind, goal.snapshot.describe(index))
            });
        }
    }
    edits
}

fn whole(kind: EditKind, object: String) -> Edit {
    Edit { kind, object, member: None, in_world: None, in_source: None }
}
