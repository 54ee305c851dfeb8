//! Reading, moving and removing slots.

use glam::{Quat, Vec3};
use resobridge_bindings::EngineType;
use resobridge_bindings::engine::{
    BoxCollider, Grabbable, Light, MeshCollider, MeshRenderer, ObjectRoot, PbsMetallic, SkinnedMeshRenderer,
    StaticMesh, StaticTexture2D, ValueField,
};
use resobridge_link::{Outcome, Slot};

use super::Probe;
use crate::bench::Bench;
use crate::finding::{Finding, ensure};
use crate::requests::{add, add_slot, differing, get, get_slot, id_of, remove_slot, text, text_of, update_slot};

pub(super) const PROBES: &[Probe] = &[
    Probe::new(
        "reading",
        "a read goes as deep as asked, and names the slots below that and each component's type",
        "finding a scene again: every sync would add another copy",
        |bench| Box::pin(reading(bench)),
    )
    .basic(),
    Probe::new(
        "moving",
        "a slot that is given a parent and a pose takes both, and keeps its ID and children",
        "every sync",
        |bench| Box::pin(moving(bench)),
    )
    .basic(),
    Probe::new(
        "removing",
        "removing a slot destroys everything below it",
        "removed nodes and unloaded scenes, parts of which would linger",
        |bench| Box::pin(removing(bench)),
    ),
    Probe::new(
        "companions",
        "the engine adds nothing of its own beside the most common components",
        "removing nodes: the addition is taken for a user's work, and the slot stays",
        |bench| Box::pin(companions(bench)),
    ),
];

async fn reading(bench: &Bench<'_>) -> Finding {
    let [child, grandchild, field] = bench.ids();
    let field = add::<ValueField<String>>(&child, &field, []);
    bench.write([bench.add_child(&child), bench.add_below(&child, &grandchild), field]).await?;
    let top = bench.read_slot(&bench.slot, 1).await?;
    let child = top.children.iter().find(|slot| id_of(slot) == child && !slot.is_reference_only);
    ensure!(child.is_some_and(|child| text_of(&child.parent) == bench.slot), "depth 1 did not give the child in full");
    let is_stub = |slot: &Slot| slot.is_reference_only && id_of(slot) == grandchild && text_of(&slot.name) == "probe";
    ensure!(child.is_some_and(|child| child.children.iter().any(is_stub)), "the level below came without ID or name");
    let mut types = child.iter().flat_map(|child| &child.components).filter_map(|own| own.component_type.as_deref());
    ensure!(types.any(|own| own == ValueField::<String>::type_name()), "a component's type is spelt otherwise");
    Ok("a child in full, a named stub below it, and its component's type".into())
}

async fn moving(bench: &Bench<'_>) -> Finding {
    let [slot, child, parent] = bench.ids();
    let mut destination = bench.child(&parent);
    (destination.position, destination.scale) = (Some(Vec3::X.into()), Some(Vec3::splat(2.0).into()));
    bench.write([bench.add_child(&slot), bench.add_below(&slot, &child), add_slot(destination)]).await?;
    let mut sent = Slot::default();
    (sent.parent, sent.position) = (text(&parent), Some(Vec3::Y.into()));
    (sent.rotation, sent.scale) = (Some(Quat::IDENTITY.into()), Some(Vec3::ONE.into()));
    let expected = sent.members();
    bench
        .write([update_slot(&slot, |slot| {
            sent.id = slot.id.take();
            *slot = sent;
        })])
        .await?;
    let moved = bench.read_slot(&slot, 0).await?;
    let wrong = differing(&expected, &moved.members());
    ensure!(wrong.is_empty(), "after a move it has another {}", wrong.join(", "));
    ensure!(moved.children.iter().any(|own| id_of(own) == child), "its child did not come along");
    Ok("it moved under a shifted and scaled parent as told".into())
}

async fn removing(bench: &Bench<'_>) -> Finding {
    let [slot, child, field] = bench.ids();
    bench
        .write([bench.add_child(&slot), bench.add_below(&slot, &child), add::<ValueField<i32>>(&child, &field, [])])
        .await?;
    bench.write([remove_slot(&slot)]).await?;
    let reads = bench.attempt([get_slot(&slot, 0), get_slot(&child, 0), get(&field)]).await?;
    ensure!(reads.iter().all(Outcome::is_err), "the slot, its child or the child's component can still be read");
    Ok("its child and the child's component went with it".into())
}

/// Types that act on the whole world as they are attached, such as a sky, must not be tried.
async fn companions(bench: &Bench<'_>) -> Finding {
    let [slot] = bench.ids();
    let mut hidden = bench.child(&slot);
    hidden.is_active = Some(false.into());
    let adds = [
        add::<MeshRenderer>,
        add::<SkinnedMeshRenderer>,
        add::<MeshCollider>,
        add::<BoxCollider>,
        add::<Light>,
        add::<PbsMetallic>,
        add::<StaticMesh>,
        add::<StaticTexture2D>,
        add::<Grabbable>,
        add::<ObjectRoot>,
    ];
    bench.write([add_slot(hidden)]).await?;
    bench.write(adds.map(|add| add(&slot, &bench.workspace.next_id(), []))).await?;
    let found = bench.read_slot(&slot, 0).await?;
    bench.write([remove_slot(&slot)]).await?;
    let (added, components, children) = (adds.len(), found.components.len(), found.children.len());
    ensure!((components, children) == (added, 0), "{added} components became {components}, and {children} child slots");
    Ok(format!("{added} components came alone"))
}
