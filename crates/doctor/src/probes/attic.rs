//! What parking and letting go rely on.

use resobridge_link::{Component, Members, Operation, ROOT_SLOT_ID};

use super::Probe;
use crate::bench::Bench;
use crate::finding::{Finding, ensure};
use crate::requests::{add_slot, id_of, remove_slot, text, text_of, update_slot};

const BLOCK: &str = "[FrooxEngine]FrooxEngine.AssetOptimizationBlock";

pub(super) const PROBES: &[Probe] = &[
    Probe::new(
        "parking",
        "a slot that is moved under an inactive slot which is not saved, and back, keeps its ID and its own flags",
        "what leaves the source and returns: it could come back inactive, or not be saved",
        |bench| Box::pin(parking(bench)),
    ),
    Probe::new(
        "merge-block",
        "AssetOptimizationBlock can be added, and adds nothing else",
        "equal materials, which a save of the world may merge; a sync parts them again when one changes",
        |bench| Box::pin(merge_block(bench)),
    ),
    Probe::new(
        "world-assets",
        "a slot can be moved under the world's Assets slot, if it has one",
        "assets that a scene no longer needs: the sync would fail to let them go",
        |bench| Box::pin(world_assets(bench)),
    ),
];

async fn parking(bench: &Bench<'_>) -> Finding {
    let [slot, attic] = bench.ids();
    let mut hidden = bench.child(&attic);
    (hidden.is_active, hidden.is_persistent) = (Some(false.into()), Some(false.into()));
    let mut parked = bench.child(&slot);
    (parked.is_active, parked.is_persistent) = (Some(true.into()), Some(true.into()));
    bench.write([add_slot(hidden), add_slot(parked)]).await?;
    for parent in [&attic, &bench.slot] {
        bench.write([update_slot(&slot, |slot| slot.parent = text(parent))]).await?;
    }
    let back = bench.read_slot(&slot, 0).await?;
    let is_on = |flag: Option<bool>| flag == Some(true);
    ensure!(is_on(back.is_active.map(|flag| flag.value)), "it came back inactive");
    ensure!(is_on(back.is_persistent.map(|flag| flag.value)), "it came back as not to be saved");
    Ok("it came back active and to be saved".into())
}

async fn merge_block(bench: &Bench<'_>) -> Finding {
    let [slot, block] = bench.ids();
    let data = Component::new(&block, BLOCK, Members::new());
    bench.write([bench.add_child(&slot), Operation::AddComponent { container_slot_id: slot.clone(), data }]).await?;
    let found = bench.read_slot(&slot, 0).await?.components.len();
    ensure!(found == 1, "one component became {found}");
    Ok("it came alone; whether it blocks merging only shows when a world is saved".into())
}

async fn world_assets(bench: &Bench<'_>) -> Finding {
    let top = bench.read_slot(ROOT_SLOT_ID, 0).await?.children;
    let Some(assets) = top.iter().find(|slot| text_of(&slot.name) == "Assets") else {
        return Ok("this world has none, so such assets wait in the attic".into());
    };
    let [slot] = bench.ids();
    let mut unsaved = bench.child(&slot);
    unsaved.is_persistent = Some(false.into());
    bench.write([add_slot(unsaved), update_slot(&slot, |slot| slot.parent = text(id_of(assets)))]).await?;
    let moved = bench.read_slot(&slot, 0).await;
    bench.write([remove_slot(&slot)]).await?;
    ensure!(text_of(&moved?.parent) == id_of(assets), "it stayed where it was");
    Ok("it moved there".into())
}
