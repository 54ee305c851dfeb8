//! References, and the IDs that they go by.

use glam::Vec3;
use resobridge_bindings::engine::{IWorldElement, ReferenceList, ValueField, ValueMultiplexer};
use resobridge_link::{Member, Operation};

use super::Probe;
use crate::bench::Bench;
use crate::finding::{Doubt, Finding, ensure};
use crate::requests::{
    Named, add, add_slot, get, get_slot, list, null, reference, remove, remove_slot, update, with_id,
};

pub(super) const PROBES: &[Probe] = &[
    Probe::new(
        "references",
        "a reference to something added earlier holds, a later update closes a cycle, and null clears one",
        "every sync",
        |bench| Box::pin(references(bench)),
    )
    .basic(),
    Probe::new(
        "removed-targets",
        "a reference to something removed reads as null, and keeps its place in its list",
        "noticing what was deleted in the world",
        |bench| Box::pin(removed_targets(bench)),
    ),
    Probe::new(
        "member-ids",
        "a slot's field, a member or a list element takes the ID that it is added with",
        "animation, avatars' faces and other drives",
        |bench| Box::pin(member_ids(bench)),
    ),
    Probe::new(
        "engine-ids",
        "a member that was added without an ID is read with one, which stays and can be referred to",
        "adding an animation or a drive to a scene that is already in the world",
        |bench| Box::pin(engine_ids(bench)),
    ),
    Probe::new(
        "shared-ids",
        "IDs belong to the world: they hold on other connections, and outlive their own",
        "resuming a sync that was cut off, and --parent with an ID",
        |bench| Box::pin(shared_ids(bench)),
    ),
];

fn targets<const N: usize>(ids: [&String; N]) -> [Named; 1] {
    [("References", list(ids.map(|id| reference(id))))]
}

/// Adds the kind of list in which the ledger names what is ours.
fn add_list(bench: &Bench<'_>, id: &str, held: [Named; 1]) -> Operation {
    add::<ReferenceList<IWorldElement>>(&bench.slot, id, held)
}

async fn references(bench: &Bench<'_>) -> Finding {
    let [slot, first, second] = bench.ids();
    let empty = [("References", list([null()]))];
    let operations = [
        bench.add_child(&slot),
        add_list(bench, &first, empty.clone()),
        add_list(bench, &second, targets([&slot, &first])),
        update(&first, targets([&second])),
    ];
    bench.write(operations).await?;
    bench.expect(&second, targets([&slot, &first]), "references to earlier objects did not hold").await?;
    bench.expect(&first, targets([&second]), "the cycle was not closed").await?;
    bench.write([update(&first, empty.clone())]).await?;
    bench.expect(&first, empty, "null did not clear a reference").await?;
    Ok("to a slot, to a component, in a cycle, and cleared".into())
}

async fn removed_targets(bench: &Bench<'_>) -> Finding {
    let [slot, child, field, holder] = bench.ids();
    let operations = [
        bench.add_child(&slot),
        bench.add_below(&slot, &child),
        add::<ValueField<i32>>(&bench.slot, &field, []),
        add_list(bench, &holder, targets([&slot, &child, &field, &bench.slot])),
    ];
    bench.write(operations).await?;
    bench.write([remove_slot(&slot), remove(&field)]).await?;
    let expected = [("References", list([null(), null(), null(), reference(&bench.slot)]))];
    bench.expect(&holder, expected, "the list does not hold three nulls and its last target").await?;
    Ok("a slot, its child and a component each left a null".into())
}

async fn member_ids(bench: &Bench<'_>) -> Finding {
    let [slot, position, table, index, element, holder] = bench.ids();
    let mut sent = bench.child(&slot);
    sent.position = with_id(&position, Vec3::ZERO);
    let named = [("Index", Member::from(0).with_id(&index)), ("Values", list([Member::from(1).with_id(&element)]))];
    let all = targets([&position, &index, &element]);
    let table = add::<ValueMultiplexer<i32>>(&slot, &table, named);
    bench.write([add_slot(sent), table, add_list(bench, &holder, all.clone())]).await?;
    bench.expect(&holder, all, "references to them did not hold").await?;
    Ok("all three could be referred to in the same batch".into())
}

async fn engine_ids(bench: &Bench<'_>) -> Finding {
    let [field, holder] = bench.ids();
    bench.write([add::<ValueField<i32>>(&bench.slot, &field, [])]).await?;
    let read_id = async || {
        let id = bench.read(&field).await?.get("Value").and_then(|member| member.id.clone());
        id.ok_or_else(|| Doubt::Miss("a member was read without an ID".into()))
    };
    let id = read_id().await?;
    ensure!(read_id().await? == id, "a second read gave another ID");
    bench.write([add_list(bench, &holder, targets([&id]))]).await?;
    bench.expect(&holder, targets([&id]), "a reference to it did not hold").await?;
    Ok("the same ID twice, and a reference to it held".into())
}

async fn shared_ids(bench: &Bench<'_>) -> Finding {
    let [slot, field] = bench.ids();
    let other = bench.elsewhere().await?;
    ensure!(
        other.attempt([get_slot(&bench.slot, 0)]).await?.iter().all(Result::is_ok),
        "a new connection cannot use them"
    );
    other.write([other.add_child(&slot), add::<ValueField<i32>>(&slot, &field, [])]).await?;
    other.client.close();
    let reads = bench.elsewhere().await?.attempt([get_slot(&slot, 0), get(&field)]).await?;
    ensure!(reads.iter().all(Result::is_ok), "they ended with the connection that gave them out");
    Ok("a third connection found what a closed one had added".into())
}
