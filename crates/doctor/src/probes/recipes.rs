//! Syncs one of each recipe of behaviour, writes its state as a press would, and reads what that should drive.

use glam::{Quat, Vec3};
use resobridge_link::{ColorX, Component, Content, Member, Operation, Slot};

use super::drives::watch;
use super::sync::{checked, prepare, read_place};
use super::{Probe, RECIPES};
use crate::bench::Bench;
use crate::finding::{Doubt, Finding, ensure};
use crate::requests::{elements_of, id_of, subtree, text_of, update, update_slot, value_of};

pub(super) const PROBES: &[Probe] = &[Probe::new(
    RECIPES,
    "in each recipe of behaviour, the driven field follows a state that is written",
    "the recipes named",
    |bench| Box::pin(operate(bench)),
)];

const LEADER_MOVED_TO: Vec3 = Vec3::new(-0.2, 0.0, -0.4);
/// The scene is a hundredth of its size, so the engine's rounding counts a hundredfold.
const TOLERANCE: f32 = 0.01;

/// Each recipe, and whether the scene shows its result. `None` if a part of it cannot be found.
#[expect(clippy::type_complexity, reason = "it is a table")]
const RESULTS: [(&str, fn(&Slot) -> Option<bool>); 12] = [
    ("switch", |scene| is_active(scene, "Lamp").map(|is_on| !is_on)),
    ("material swap", |scene| {
        let drawn = elements_of(&component(scene, "Signal", "MeshRenderer")?.members, "Materials").first()?;
        let green = &component(scene, "Material: Green", "UnlitMaterial")?.id;
        Some(drawn.content == Content::Reference(green.clone()))
    }),
    ("blend", |scene| Some(named(scene, "Balloon")?.scale.as_ref()?.value.abs_diff_eq(Vec3::splat(1.75), TOLERANCE))),
    ("threshold", |scene| is_active(scene, "Limit")),
    ("slider", |scene| Some(value_of::<f32>(&component(scene, "Slider track", "Slider")?.members, "Value")? > 0.7)),
    ("door", |scene| Some(rotation(scene, "Hinge")?.angle_between(Quat::IDENTITY) > TOLERANCE)),
    ("two states", |scene| value_of(&component(scene, "Both", "MeshRenderer")?.members, "Enabled")),
    ("state for each user", |scene| is_active(scene, "Private")),
    ("menu item", |scene| {
        let color: ColorX = value_of(&component(scene, "Hat", "ContextMenuItemSource")?.members, "Color")?;
        Some(is_active(scene, "Cone")? && color.r < color.g)
    }),
    ("constraint", |scene| is_at(scene, "Follower", LEADER_MOVED_TO + Vec3::Y * 0.12)),
    ("weighted constraint (ProtoFlux)", |scene| is_at(scene, "Halfway", LEADER_MOVED_TO / 2.0 + Vec3::X * 0.15)),
    ("aim", |scene| Some((rotation(scene, "Pointer")? * Vec3::Z).abs_diff_eq(Vec3::NEG_Z, TOLERANCE))),
];

async fn operate(bench: &Bench<'_>) -> Finding {
    let (trial, place) = prepare(bench).await?;
    trial.save_recipes()?;
    checked("the sync", trial.bridge().sync().await?)?;
    let read = async || read_place(bench, &place).await;
    // Drivers get their time first, so that only the writes can explain a result.
    let before = watch(read, |scene| RESULTS.iter().all(|(_, shows)| shows(scene) == Some(false))).await?;
    bench.write(presses(&before).ok_or_else(|| Doubt::Miss("a state did not arrive".into()))?).await?;
    let works =
        |after: &Slot, shows: fn(&Slot) -> Option<bool>| (shows(&before), shows(after)) == (Some(false), Some(true));
    let after = watch(read, |after| RESULTS.iter().all(|(_, shows)| works(after, *shows))).await?;
    checked("unloading", trial.bridge().unload().await?)?;
    bench.workspace.has_trial.set(false);
    let failed: Vec<&str> = RESULTS.iter().filter(|(_, shows)| !works(&after, *shows)).map(|(name, _)| *name).collect();
    ensure!(failed.len() < RESULTS.len(), "none did, as in a world that runs no behaviour");
    ensure!(failed.is_empty(), "these did not: {}", failed.join(", "));
    Ok(format!("these did: {}", RESULTS.map(|(name, _)| name).join(", ")))
}

/// The link cannot press a button, so these are the writes that presses would make.
fn presses(scene: &Slot) -> Option<Vec<Operation>> {
    let write = |state: &str, (holder, member): (&str, &'static str), value: Member| {
        Some(update(component(scene, &format!("State: {state}"), holder)?.id.as_deref()?, [(member, value)]))
    };
    let shared = ("ValueField", "Value");
    let writes = [
        write("Lamp", shared, false.into()),
        write("Colour", shared, "Go".into()),
        write("Level", shared, 0.75_f32.into()),
        write("Open", shared, true.into()),
        write("First", shared, true.into()),
        write("Second", shared, true.into()),
        write("Mine", ("ValueUserOverride", "Default"), true.into()),
        write("Cone", shared, true.into()),
        Some(update_slot(id_of(named(scene, "Leader")?), |slot| slot.position = Some(LEADER_MOVED_TO.into()))),
    ];
    writes.into_iter().collect()
}

fn named<'s>(scene: &'s Slot, name: &str) -> Option<&'s Slot> {
    subtree(scene).find(|slot| text_of(&slot.name) == name)
}

fn component<'s>(scene: &'s Slot, slot: &str, type_name: &str) -> Option<&'s Component> {
    let is_of_type = |own: &str| own.split('<').next().is_some_and(|bare| bare.ends_with(&format!(".{type_name}")));
    named(scene, slot)?.components.iter().find(|own| own.component_type.as_deref().is_some_and(is_of_type))
}

fn is_active(scene: &Slot, name: &str) -> Option<bool> {
    Some(named(scene, name)?.is_active.as_ref()?.value)
}

fn rotation(scene: &Slot, name: &str) -> Option<Quat> {
    Some(named(scene, name)?.rotation.as_ref()?.value)
}

fn is_at(scene: &Slot, name: &str, position: Vec3) -> Option<bool> {
    Some(named(scene, name)?.position.as_ref()?.value.abs_diff_eq(position, TOLERANCE))
}
