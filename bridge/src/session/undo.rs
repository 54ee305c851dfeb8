//! Takes back in-world edits, or the whole scene.

use resobridge_link::{Operation, ROOT_SLOT_ID};
use resobridge_scene::{Diagnostic, Scene};
use rustc_hash::FxHashSet;

use super::absence::Absence;
use super::restructured::{affected_nodes, wrapped_slots};
use super::{Session, assets, effects};
use crate::error::{Error, Result};
use crate::identity::Pairing;
use crate::ledger::digest::hash_text;
use crate::ledger::{Kind, Ledger, Listings, Progress, Upload, Write};
use crate::members::text_of;
use crate::plan::{Goal, Progressed, Tally, Writer, clear_out, move_up};
use crate::report::Report;
use crate::snapshot::{Index, ROOT, Snapshot, short_type_name};
use crate::world::{Id, SlotExt, World};

/// The objects that reverting `path` concerns: those on and below the slots of that path, and the assets they use.
pub(super) fn scope(snapshot: &Snapshot, path: &str) -> Result<FxHashSet<Index>> {
    let (all, path) = (0..snapshot.objects.len(), path.trim_matches('/'));
    if path.is_empty() {
        return Ok(all.collect());
    }
    let is_named = |index: Index| {
        snapshot.slot(index).is_some_and(|slot| path.ends_with(&slot.name) && snapshot.path(index) == path)
    };
    let mut scope = FxHashSet::default();
    for index in all.clone() {
        if is_named(index) || scope.contains(&snapshot.container(index).unwrap_or(snapshot.owner(index))) {
            scope.insert(index);
        }
    }
    if scope.is_empty() {
        let paths: Vec<String> = all
            .filter(|&index| index != ROOT && snapshot.slot(index).is_some())
            .map(|index| snapshot.path(index))
            .collect();
        let hint = resobridge_schema::nearest(path, paths.iter().map(String::as_str));
        return Err(Error::BadTarget(format!(
            "the scene has no node {path:?}; give its names from below the root, joined by slashes{hint}"
        )));
    }
    // Once for meshes and materials, and once more for the materials' textures.
    for _ in 0..2 {
        let mut used = FxHashSet::default();
        for component in all.clone().filter(|index| scope.contains(index)).filter_map(|index| snapshot.component(index))
        {
            component.for_each_target(|target| {
                used.extend(snapshot.find(target.object).map(|target| snapshot.owner(target)))
            });
        }
        scope
            .extend(all.clone().filter(|&index| {
                snapshot.owner(index) >= snapshot.node_count && used.contains(&snapshot.owner(index))
            }));
    }
    Ok(scope)
}

/// Has refused calls made again, and assets sent again whose URLs are not provably ours.
///
/// What a call has rearranged is spared, and its follow-up runs again.
pub(super) async fn forget_for_revert(goal: &mut Goal, writer: &mut Writer<'_>) -> Progressed<()> {
    let (world, ledger) = (writer.world, &mut *writer.ledger);
    if !affected_nodes(goal, ledger).is_empty() {
        let slots = world.scan(&ledger.location.root, &ledger.location.ledger, false).await?;
        let hierarchy = slots.iter().filter_map(|slot| Some((slot.id(), slot.parent_id()?)));
        goal.reverting = &goal.reverting - &wrapped_slots(goal, ledger, hierarchy);
    }
    let providers =
        assets::jobs(&goal.snapshot).filter(|(index, job)| goal.reverting.contains(index) && job.content_id().is_ok());
    let providers: Vec<_> = providers.filter_map(|(index, _)| goal.pairing.record_of[index]).collect();
    let observed = ledger.observe(world, &providers).await?;
    let forget = |index: Index| {
        let (position, mut entry) = (goal.pairing.record_of[index]?, goal.record(ledger, index)?.entry.clone());
        let url = observed.get(&position).map(|members| text_of(members, "URL").map(hash_text));
        match (entry.kind, entry.upload) {
            (Kind::Effect(Progress::Refused), _) => entry.kind = Kind::Effect(Progress::Waiting),
            (Kind::Effect(Progress::Done), _) => entry.kind = Kind::Effect(Progress::Called),
            (_, Some(upload)) if url.is_some_and(|url| url != Some(upload.url)) => {
                entry.upload = Some(Upload { content: [0; 8], ..upload })
            }
            _ => return None,
        }
        Some(Write::Change { record: position, entry: Some(entry), operations: Vec::new(), object: None })
    };
    let steps =
        (0..goal.snapshot.objects.len()).filter(|index| goal.reverting.contains(index)).filter_map(forget).collect();
    writer.commit(steps).await
}

impl Session {
    pub async fn unload(&mut self, scene: &str) -> Result<Report> {
        while let Err(halt) = self.unload_once(scene).await {
            self.note_setback(halt)?;
        }
        Ok(self.report())
    }

    /// Removes everything but the root, then the root and its listing.
    async fn unload_once(&mut self, scene: &str) -> Progressed<()> {
        let registry = Listings::read(&self.world).await?;
        let mut removals = registry.removal(scene);
        if removals.is_empty() {
            return Err(Absence::of(scene, &registry).error().into());
        }
        self.ledger = None;
        if let Some(location) = registry.find(scene)?
            && let Some(mut ledger) = Ledger::load(&self.world, location, self.failure.take().as_deref()).await?
        {
            ledger.repair(&self.world).await?;
            let nothing = crate::convert::convert(&Scene::new(""), &Default::default(), &Default::default()).snapshot;
            let pairing = Pairing::new(&nothing, &mut ledger);
            let goal = self.goal.insert(Goal::new(nothing, pairing, Vec::new()));
            let mut writer = Writer { world: &self.world, ledger: &mut ledger, tally: &mut self.tally };
            effects::take_down_all(&mut writer).await?;
            let everything = goal.pairing.unwanted(writer.ledger);
            clear_out(&mut writer, everything).await?;
            let last = root_removal(&self.world, &ledger, &mut self.tally).await?;
            // A listing whose root is gone is harmless. One whose root has lost its markers is not.
            let position = if last == ledger.location.root { 0 } else { removals.len() };
            removals.insert(position, Operation::RemoveSlot { slot_id: last.to_string() });
        }
        for removal in removals {
            if self
                .world
                .run("removing the scene", vec![removal.clone()])
                .await?
                .iter()
                .any(std::result::Result::is_err)
            {
                self.world.read("removing the scene", vec![removal]).await?;
            }
        }
        Ok(())
    }
}

/// Moves what is left out of the root, and returns the slot to remove: the root, or only its ledger if it must stay.
async fn root_removal(world: &World, ledger: &Ledger, tally: &mut Tally) -> Result<Id> {
    let Some(root) = world.slot(&ledger.location.root, 0, false).await? else {
        return Ok(Id::clone(&ledger.location.root));
    };
    let types: Vec<&str> = root
        .components
        .iter()
        .filter_map(|component| component.component_type.as_deref())
        .map(short_type_name)
        .collect();
    if !types.is_empty() {
        let message = format!("the root stays because it carries what was added in the world: {}", types.join(", "));
        let remedy = "delete the root in the world if you need none of it";
        tally.diagnostics.push(Diagnostic::warning("slot-kept", message).about(root.name()).remedy(remedy));
        return Ok(Id::clone(&ledger.location.ledger));
    }
    let children: Vec<Id> =
        root.children.iter().map(SlotExt::id).filter(|id| *id != &*ledger.location.ledger).map(Id::from).collect();
    let survivors: Vec<_> = world.slots(&children, 0, false).await?.into_iter().flatten().collect();
    let moves = survivors.iter().map(|survivor| move_up(survivor, &[&root], root.parent_id().unwrap_or(ROOT_SLOT_ID)));
    world.write("moving slots out of the scene", moves.collect()).await?;
    let moved = |name: &str| {
        Diagnostic::note("slot-moved-up", "it is moved out of the scene's root, and keeps its pose").about(name)
    };
    tally.diagnostics.extend(survivors.iter().map(|survivor| moved(survivor.name())));
    tally.counts.removed += 1;
    Ok(Id::clone(&ledger.location.root))
}
