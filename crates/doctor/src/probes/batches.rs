//! How batches run and fail.

use resobridge_bindings::engine::ValueField;
use resobridge_link::{Operation, Outcome};

use super::Probe;
use crate::bench::Bench;
use crate::finding::{Finding, ensure};
use crate::redact::redact;
use crate::requests::{add, get, get_slot, remove, remove_slot, text, update, update_slot};

/// The most that a sync puts in one batch.
const LARGE_BATCH: usize = 4000;

pub(super) const PROBES: &[Probe] = &[
    Probe::new(
        "batch-order",
        "a batch runs in order, and can use the IDs that it gave out earlier",
        "every sync",
        |bench| Box::pin(order(bench)),
    )
    .basic(),
    Probe::new(
        "batch-failure",
        "a batch goes on after a failing operation, undoes nothing, and says which one failed",
        "syncing while things are deleted in the world, and resuming a sync that was cut off",
        |bench| Box::pin(failure(bench)),
    ),
    Probe::new(
        "large-batch",
        "a batch of 4000 operations is run and answered whole",
        "scenes of more than a few hundred objects",
        |bench| Box::pin(large(bench)),
    ),
    Probe::new(
        "not-found",
        "a request about something that is gone fails with \"ID … not found\"",
        "syncing after something was deleted in the world",
        |bench| Box::pin(not_found(bench)),
    ),
];

async fn order(bench: &Bench<'_>) -> Finding {
    let [parent, child, field] = bench.ids();
    let adds = [bench.add_child(&parent), bench.add_below(&parent, &child), add::<ValueField<i32>>(&child, &field, [])];
    let updates = [1, 2].map(|number: i32| update(&field, [("Value", number.into())]));
    bench.write([&adds[..], &updates].concat()).await?;
    bench.expect(&field, [("Value", 2.into())], "the last write did not win").await?;
    Ok("2 slots, a component and 2 writes took effect in order".into())
}

async fn failure(bench: &Bench<'_>) -> Finding {
    let [before, absent, after] = bench.ids();
    let outcomes = bench.attempt([bench.add_child(&before), remove_slot(&absent), bench.add_child(&after)]).await?;
    let successes: Vec<bool> = outcomes.iter().map(Outcome::is_ok).collect();
    ensure!(successes == [true, false, true], "of a good, a bad and a good operation, success was {successes:?}");
    let children = bench.read_slot(&bench.slot, 0).await?.children.len();
    ensure!(children == 2, "{children} of the 2 slots around the failure exist");
    Ok("the operations before and after a failure took effect".into())
}

/// It removes what it adds, so nobody sees it.
async fn large(bench: &Bench<'_>) -> Finding {
    let round = |_| {
        let [slot, field] = bench.ids();
        let rename = update_slot(&slot, |slot| slot.name = text("renamed"));
        [bench.add_child(&slot), add::<ValueField<i32>>(&slot, &field, []), rename, remove_slot(&slot)]
    };
    let operations: Vec<Operation> = (0..LARGE_BATCH / 4).flat_map(round).collect();
    let started = std::time::Instant::now();
    let done = bench.attempt(operations).await?.iter().filter(|outcome| outcome.is_ok()).count();
    ensure!(done == LARGE_BATCH, "{done} of {LARGE_BATCH} operations succeeded");
    Ok(format!("answered in {} ms", started.elapsed().as_millis()))
}

async fn not_found(bench: &Bench<'_>) -> Finding {
    let [slot, field, orphan] = bench.ids();
    bench.write([bench.add_child(&slot), add::<ValueField<i32>>(&slot, &field, [])]).await?;
    bench.write([remove(&field), remove_slot(&slot)]).await?;
    let requests = [
        get_slot(&slot, 0),
        update_slot(&slot, |slot| slot.name = text("gone")),
        remove_slot(&slot),
        get(&field),
        update(&field, [("Value", 1.into())]),
        remove(&field),
        add::<ValueField<i32>>(&slot, &orphan, []),
    ];
    let count = requests.len();
    for request in requests {
        let kind = request.kind();
        for outcome in bench.attempt([request]).await? {
            match outcome {
                Ok(_) => ensure!(kind.starts_with("remove"), "{kind} succeeded"),
                Err(refusal) => ensure!(refusal.is_not_found(), "{kind} said: {}", redact(refusal)),
            }
        }
    }
    Ok(format!("{count} kinds of request were understood"))
}
