//! What two machines rely on to take turns.

use resobridge_link::ReplyBody;

use super::Probe;
use crate::bench::Bench;
use crate::finding::{Finding, Result, ensure};
use crate::requests::{add_slot, get_slot, id_of, text, text_of, update_slot};

/// A race is only lost now and then.
const RACES: usize = 8;

pub(super) const PROBES: &[Probe] = &[
    Probe::new(
        "turns",
        "of two batches that each add a slot and read their siblings, exactly the later one sees the other's",
        "two machines that sync one scene at the same moment, which could double it",
        |bench| Box::pin(turns(bench)),
    ),
    Probe::new(
        "tags",
        "a slot's tag is read with it, and a change to it shows on other connections",
        "every update, waiting for another machine, and finding a registry that was renamed or moved",
        |bench| Box::pin(tags(bench)),
    )
    .basic(),
];

/// Adds `own` as a claim is added, and tells whether `other` was there already.
async fn comes_second(bench: &Bench<'_>, own: &str, other: &str) -> Result<bool> {
    let mut claim = bench.child(own);
    claim.is_persistent = Some(false.into());
    let parent = bench.write([add_slot(claim), get_slot(&bench.slot, 0)]).await?.pop().and_then(ReplyBody::into_slot);
    let has = |id: &str| parent.iter().flat_map(|parent| &parent.children).any(|child| id_of(child) == id);
    ensure!(has(own), "a read did not show the slot that its batch had added");
    Ok(has(other))
}

async fn turns(bench: &Bench<'_>) -> Finding {
    let elsewhere = bench.elsewhere().await?;
    for _ in 0..RACES {
        let [here, there] = bench.ids();
        let (one, other) =
            tokio::try_join!(comes_second(bench, &here, &there), comes_second(&elsewhere, &there, &here))?;
        ensure!(one != other, "{} saw the other's slot", if one { "each" } else { "neither" });
    }
    Ok(format!("{RACES} races between two connections had one winner each"))
}

async fn tags(bench: &Bench<'_>) -> Finding {
    let ([slot], elsewhere) = (bench.ids(), bench.elsewhere().await?);
    let mut data = bench.child(&slot);
    data.tag = text("first");
    bench.write([add_slot(data)]).await?;
    ensure!(
        text_of(&elsewhere.read_slot(&slot, 0).await?.tag) == "first",
        "the tag that it was added with was not read"
    );
    bench.write([update_slot(&slot, |slot| slot.tag = text("second"))]).await?;
    ensure!(text_of(&elsewhere.read_slot(&slot, 0).await?.tag) == "second", "the changed tag was not read");
    Ok("as added, and as changed".into())
}
