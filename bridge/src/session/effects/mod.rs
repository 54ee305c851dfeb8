//! Runs once-only effects. The ledger learns of a call in the very batch that makes it, so no cut can repeat one.

mod follow_up;
mod set_up;
mod take_down;

use resobridge_bindings::{MethodCall, Target};
use resobridge_link::{Component, Operation};
use resobridge_scene::Diagnostic;
use rustc_hash::FxHashMap;

use self::follow_up::{amend, id_now};
use self::set_up::SetUp;
pub(super) use self::take_down::{take_down_all, take_down_outdated};
use crate::Effect;
use crate::error::Result;
use crate::ledger::{Entry, Kind, Ledger, Progress, Write};
use crate::plan::{Goal, Halt, Progressed, Writer};
use crate::snapshot::{Body, Index};
use crate::world::{World, random_prefix};

const STEP: &str = "following up a method call";

pub(super) async fn run(goal: &mut Goal, writer: &mut Writer<'_>) -> Progressed<()> {
    let mut findings = Vec::new();
    for (index, effect, progress) in declared(goal, writer.ledger) {
        if progress != Progress::Done {
            findings.extend(carry_out(goal, writer, index, effect, progress).await?);
        }
    }
    goal.diagnostics.append(&mut findings);
    Ok(())
}

/// Whether no call is to be made, followed up or taken back. Those may concern any node.
pub(super) fn are_all_done(goal: &Goal, ledger: &Ledger) -> bool {
    let is_done = |(index, wanted): (Index, &Entry)| {
        let entry = goal.record(ledger, index).map(|record| &record.entry);
        entry.is_some_and(|own| {
            (own.kind, own.state) == (Kind::Effect(Progress::Done), wanted.state) && own.members == wanted.members
        })
    };
    let wanted = goal.pairing.wanted.iter().enumerate().filter_map(|(index, wanted)| Some((index, wanted.as_ref()?)));
    wanted.filter(|(_, wanted)| wanted.is_effect()).all(is_done)
}

/// The effects that the ledger knows of, and how far each has come.
fn declared<'g>(goal: &'g Goal, ledger: &Ledger) -> Vec<(Index, &'g Effect, Progress)> {
    let known = |index: Index| match (&goal.snapshot.objects[index].body, goal.record(ledger, index)?.entry.kind) {
        (Body::Effect(effect), Kind::Effect(progress)) => Some((index, &**effect, progress)),
        _ => None,
    };
    let is_effect = |index: &Index| matches!(goal.snapshot.objects[*index].body, Body::Effect(_));
    (goal.snapshot.node_count..goal.snapshot.objects.len()).filter(is_effect).filter_map(known).collect()
}

/// Returns why the effect is still not done, if the user has to know.
async fn carry_out(
    goal: &Goal,
    writer: &mut Writer<'_>,
    index: Index,
    effect: &Effect,
    mut progress: Progress,
) -> Progressed<Option<Diagnostic>> {
    let world = writer.world;
    let mut set_up = SetUp::read(goal, world, writer.ledger, index, effect).await?;
    let has_ended = match &set_up {
        Some(set_up) => set_up.has_ended(world).await?,
        None => false,
    };
    if progress == Progress::Waiting && !has_ended {
        // What the call needs may have been deleted in the world. It is made once that is back.
        let Some(call) = call_operation(goal, world, writer.ledger, &effect.call).await? else { return Ok(None) };
        if let Some(set_up) = &mut set_up {
            set_up.begin(world, writer.ledger).await?;
        }
        world.write("preparing a method call", scaffolding(goal, world, writer.ledger, effect).await?).await?;
        make_call(goal, writer, index, call).await?;
        progress = Progress::Called;
    }
    // A set-up may take effect although its reply is a refusal.
    let is_over = match &set_up {
        Some(set_up) => has_ended || set_up.wait(world).await?,
        None => progress == Progress::Called,
    };
    if !is_over {
        return Ok(Some(unfinished(effect, progress).about(goal.snapshot.path(index))));
    }
    writer.tally.diagnostics.extend(amend(goal, world, writer.ledger, effect).await?);
    if let Some(set_up) = set_up {
        set_up.conclude(world, writer.ledger).await?;
    }
    advance(goal, writer, index, Progress::Done, Vec::new()).await?;
    Ok(None)
}

fn unfinished(effect: &Effect, progress: Progress) -> Diagnostic {
    let method = &effect.call.method;
    if progress == Progress::Refused {
        let remedy = effect.remedy.as_deref().unwrap_or("`resobridge revert` tries again");
        return Diagnostic::warning("call-refused", format!("the engine refused to run {method}")).remedy(remedy);
    }
    Diagnostic::warning("set-up-unfinished", format!("the engine has not finished {method}"))
        .remedy("sync again in a moment; if this stays, `resobridge revert` starts it anew")
}

async fn make_call(goal: &Goal, writer: &mut Writer<'_>, index: Index, call: Operation) -> Progressed<()> {
    let mut outcome = advance(goal, writer, index, Progress::Called, vec![call]).await;
    if let Err(Halt::Refused(failure)) = &mut outcome {
        let causes = failure.objections.drain(..).map(|(_, cause)| Diagnostic::note("call-refused", cause));
        writer.tally.diagnostics.extend(causes);
    }
    outcome
}

async fn advance(
    goal: &Goal,
    writer: &mut Writer<'_>,
    index: Index,
    progress: Progress,
    operations: Vec<Operation>,
) -> Progressed<()> {
    let Some((position, record)) = goal.pairing.record_of[index].zip(goal.record(writer.ledger, index)) else {
        return Ok(());
    };
    let mut entry = Entry { kind: Kind::Effect(progress), ..record.entry.clone() };
    if let Some(wanted) = &goal.pairing.wanted[index]
        && (!operations.is_empty() || record.entry.kind != Kind::Effect(Progress::Called))
    {
        entry.members.clone_from(&wanted.members);
    }
    writer.commit(vec![Write::Change { record: position, entry: Some(entry), operations, object: Some(index) }]).await
}

/// Leaves out what an earlier attempt has added.
async fn scaffolding(goal: &Goal, world: &World, ledger: &Ledger, effect: &Effect) -> Result<Vec<Operation>> {
    let mut operations = Vec::new();
    for (slot, binding) in &effect.scaffolding {
        let Some(host) = id_now(goal, world, ledger, &FxHashMap::default(), slot.target()).await? else { continue };
        if !set_up::carries(world, &host, &binding.type_name).await? {
            let data = Component::new(random_prefix(), binding.type_name.clone(), binding.to_members(&mut |_| None));
            operations.push(Operation::AddComponent { container_slot_id: host, data });
        }
    }
    Ok(operations)
}

fn targets_of(call: &MethodCall) -> Vec<Target> {
    let mut targets = Vec::new();
    let _ = call.to_operation(&mut |target| {
        targets.push(target.clone());
        Some(String::new())
    });
    targets
}

/// `None` if the receiver or an argument does not exist.
async fn call_operation(goal: &Goal, world: &World, ledger: &Ledger, call: &MethodCall) -> Result<Option<Operation>> {
    let mut ids = FxHashMap::default();
    for target in targets_of(call) {
        let id = id_now(goal, world, ledger, &FxHashMap::default(), &target).await?;
        ids.extend(id.map(|id| (target, id)));
    }
    Ok(call.to_operation(&mut |target| ids.get(target).cloned()))
}
