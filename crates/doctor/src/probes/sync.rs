//! A real sync, from a glTF file to an unloaded scene.

use glam::Vec3;
use resobridge_bridge::{Counts, Report};
use resobridge_link::{Content, Operation, ReplyBody, Slot, Value};
use resobridge_scene::Severity;

use super::{Probe, SYNC};
use crate::bench::{Bench, STEP};
use crate::finding::{Doubt, Finding, Result, ensure};
use crate::redact::redact;
use crate::requests::{id_of, subtree, text, text_of, update_slot};
use crate::scenes::trial::{self, ADDED, MOVED, MOVED_TO, Trial};

pub(super) const PROBES: &[Probe] = &[Probe::new(
    SYNC,
    "a small textured model can be sent, found again, edited and unloaded",
    "everything",
    |bench| Box::pin(round_trip(bench)),
)
.basic()];

/// Each step has a bridge of its own, which knows only what the world tells it.
async fn round_trip(bench: &Bench<'_>) -> Finding {
    let (trial, place) = prepare(bench).await?;
    let read = async || read_place(bench, &place).await;

    trial.save(false)?;
    checked("the first sync", trial.bridge().sync().await?)?;
    check_model(&read().await?, 1)?;
    let again = checked("the second sync", trial.bridge().sync().await?)?;
    ensure!(again == Counts::default(), "a second sync of the same file sent changes");

    trial.save(true)?;
    checked("the sync of an edit", trial.bridge().sync().await?)?;
    let edited = read().await?;
    check_model(&edited, 2)?;
    let position = |name| subtree(&edited).find(|slot| text_of(&slot.name) == name)?.position.as_ref();
    let is_at = |name, expected: Vec3| position(name).is_some_and(|found| found.value.abs_diff_eq(expected, 1e-3));
    ensure!(is_at(MOVED, MOVED_TO) && is_at(ADDED, Vec3::ZERO), "an edit did not arrive");
    let after = checked("the sync after an edit", trial.bridge().sync().await?)?;
    ensure!(after == Counts::default(), "a sync after the edit sent changes again");

    checked("unloading", trial.bridge().unload().await?)?;
    ensure!(read().await?.children.is_empty(), "unloading left part of the scene");
    bench.workspace.has_trial.set(false);
    Ok("sent, left alone when unchanged, edited and unloaded".into())
}

/// A scene that goes under the probe's slot, and that slot's name.
pub(super) async fn prepare(bench: &Bench<'_>) -> Result<(Trial, String)> {
    let workspace = bench.workspace;
    // An earlier attempt may have left a slot of the probe's name.
    let place = format!("{SYNC} {}", bench.slot);
    bench.write([update_slot(&bench.slot, |slot| slot.name = text(&place))]).await?;
    workspace.has_trial.set(true);
    trial::unload(&workspace.settings).await?;
    Ok((Trial::new(&workspace.settings, format!("{}/{place}", workspace.name()))?, place))
}

pub(super) fn checked(step: &str, report: Report) -> Result<Counts> {
    match report.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error) {
        Some(error) => Err(Doubt::Miss(format!("{step} failed ({}): {}", error.code, redact(&error.message)))),
        None => Ok(report.counts),
    }
}

/// Goes by name, since a sync can work in a world that does not keep IDs.
pub(super) async fn read_place(bench: &Bench<'_>, name: &str) -> Result<Slot> {
    let gone = || Doubt::Miss("the slot that holds the model is gone".into());
    let top = bench.workspace.find().await?.ok_or_else(gone)?;
    let top = bench.read_slot(id_of(&top), 1).await?;
    let slot_id = id_of(top.children.iter().find(|slot| text_of(&slot.name) == name).ok_or_else(gone)?).to_owned();
    let reply = bench.client.request(STEP, Operation::GetSlot { slot_id, depth: -1, include_component_data: true });
    ReplyBody::into_slot(reply.await?).ok_or_else(gone)
}

fn check_model(place: &Slot, renderers: usize) -> Result<()> {
    ensure!(place.children.len() == 1, "there are {} copies of the model", place.children.len());
    let is_set = |content: &Content| match content {
        Content::List(elements) => elements.first().is_some_and(|first| first.content != Content::Reference(None)),
        other => ![Content::Reference(None), Value::Uri(None).into()].contains(other),
    };
    let count = |type_name: &str, member: &str| {
        let components = subtree(place).flat_map(|slot| &slot.components);
        let of_type = components.filter(|own| own.component_type.as_ref().is_some_and(|own| own.ends_with(type_name)));
        of_type.filter(|own| own.members.get(member).is_some_and(|member| is_set(&member.content))).count()
    };
    let parts = [
        (".MeshRenderer", "Mesh", renderers),
        (".MeshRenderer", "Materials", renderers),
        (".PBS_Metallic", "AlbedoTexture", 1),
        (".StaticMesh", "URL", 1),
        (".StaticTexture2D", "URL", 1),
    ];
    for (type_name, member, expected) in parts {
        ensure!(count(type_name, member) == expected, "the model arrived without its {}.{member}", &type_name[1..]);
    }
    Ok(())
}
