//! Phase 1 and the pairing: from a reading of the source to the goal.

use std::borrow::Cow;
use std::sync::Arc;

use resobridge_scene::Scene;
use tracing::{Instrument, info_span};

use super::{Request, Session, assets, discard, effects, engine, pull, undo};
use crate::SceneOptions;
use crate::convert::{self, Conversion, Footprints};
use crate::error::{Error, Result};
use crate::identity::{Known, Pairing};
use crate::ledger::Ledger;
use crate::plan::Goal;
use crate::rest::{Memo, Pass, Waking};
use crate::snapshot::{Body, ROOT, Snapshot};
use crate::source::Loaded;
use crate::staging::Staged;

/// What a goal was made from.
pub(super) struct Reading {
    pub loaded: Loaded,
    pub options: SceneOptions,
}

impl Session {
    /// For a dry run or a real one. It lets go of `loaded` before the pairing, which takes the most memory.
    pub(super) async fn convert(
        &mut self,
        request: &Request,
        loaded: Loaded,
        options: &mut SceneOptions,
        ledger: &mut Ledger,
    ) -> Result<Goal> {
        let recordings = request.only_changes.then_some(&mut self.recordings);
        let stage = || Staged::with_recordings(&loaded.scene, &loaded.registry, options, Some(ledger), recordings);
        let mut staged = info_span!("passes").in_scope(stage)?;
        self.tally.diagnostics.extend(staged.usage_note.take());
        let (mut notes, reset) = (std::mem::take(&mut staged.diagnostics), staged.nodes_to_reset());
        let scene = match staged.scene {
            Cow::Borrowed(_) => Arc::clone(&loaded.scene),
            Cow::Owned(scene) => Arc::new(scene),
        };
        let job = Job { request, loaded: &loaded, scene: &scene, options, is_update: staged.is_update };
        let may_rest = request.only_changes && !self.is_fresh && reset.is_empty() && !ledger.has_offers();
        let memo = self.memo.take().filter(|_| may_rest);
        // Only a watch needs it once it is converted.
        let kept = request.only_changes.then(|| Arc::clone(&scene));
        let of_changes = match memo.and_then(|memo| Waking::of(*memo, &scene, &loaded.registry, options)) {
            Some(waking) => self.goal_of_changes(job, waking, ledger).await?,
            None => None,
        };
        let (mut goal, footprints, waking) = match of_changes {
            Some((goal, footprints, waking)) => (goal, footprints, Some(waking)),
            None => {
                let Conversion { snapshot, diagnostics, footprints } = self.convert_whole(job).await?;
                drop((scene, loaded));
                let pairing = self.pair_whole(&snapshot, request, ledger).await?;
                (Goal::new(snapshot, pairing, diagnostics), footprints, None)
            }
        };
        goal.diagnostics.append(&mut notes);
        if let Some(path) = &request.revert {
            goal.reverting = undo::scope(&goal.snapshot, path)?;
        }
        if !reset.is_empty() {
            let objects = 0..goal.snapshot.objects.len();
            goal.reverting.extend(objects.filter(|&index| reset.contains(&goal.snapshot.owner(index))));
        }
        self.pass = kept.map(|scene| Box::new(Pass { scene, options: options.clone(), footprints, waking }));
        Ok(goal)
    }

    async fn pair_whole(&mut self, snapshot: &Snapshot, request: &Request, ledger: &mut Ledger) -> Result<Pairing> {
        ledger.wake_all();
        let may_have_lost_pages = self.is_fresh && ledger.may_have_lost_pages();
        pull::settle_offers(snapshot, ledger);
        if !may_have_lost_pages {
            let known = Known::default();
            return Pairing::find(snapshot, ledger, &known, &self.world).instrument(info_span!("pair")).await;
        }
        // A watch still knows what it sent last, so the save that it is sending is not taken for edits in the world.
        if let Some(previous) = self.last_snapshot(request, ledger).await? {
            self.replace_lost_pages(&previous, ledger).await?;
        }
        self.replace_lost_pages(snapshot, ledger).await
    }

    /// `None` if it takes the whole scene after all.
    async fn goal_of_changes(
        &mut self,
        job: Job<'_>,
        mut waking: Waking,
        ledger: &mut Ledger,
    ) -> Result<Option<(Goal, Footprints, Waking)>> {
        let next_serial = ledger.head.next_serial;
        // Once more, with the siblings that need new sort keys.
        for _ in 0..2 {
            let conversion = info_span!("convert").in_scope(|| waking.convert(&job.loaded.registry, job.options));
            let Some(conversion) = conversion else { break };
            let Conversion { snapshot, mut diagnostics, footprints } = self.complete(job, conversion).await?;
            waking.put_to_rest(ledger);
            diagnostics.extend(waking.resting_reports(ledger));
            let known = waking.known();
            let pairing = Pairing::find(&snapshot, ledger, &known, &self.world).instrument(info_span!("pair")).await?;
            let goal = Goal::new(snapshot, pairing, diagnostics);
            if goal.pairing.reordered.is_empty()
                && waking.is_borne_out_by(&goal.pairing, &footprints)
                && effects::are_all_done(&goal, ledger)
            {
                return Ok(Some((goal, footprints, waking)));
            }
            ledger.head.next_serial = next_serial;
            if goal.pairing.reordered.is_empty() {
                break;
            }
            waking.rouse(&goal.pairing.reordered);
        }
        Ok(None)
    }

    async fn convert_whole(&mut self, job: Job<'_>) -> Result<Conversion> {
        let conversion =
            info_span!("convert").in_scope(|| convert::convert(job.scene, &job.loaded.registry, job.options));
        self.complete(job, conversion).await
    }

    async fn complete(&mut self, job: Job<'_>, mut conversion: Conversion) -> Result<Conversion> {
        let snapshot = &mut conversion.snapshot;
        if let Some(cause) = snapshot.refusal.take().filter(|_| job.is_update) {
            return Err(Error::Source(cause.into()));
        }
        if let (Some(name), Body::Slot(root)) = (&job.request.name, &mut snapshot.objects[ROOT].body) {
            root.name.clone_from(name);
        }
        conversion.diagnostics.extend(engine::prune(&mut self.support, &self.world.client, snapshot).await?);
        assets::hash_sources(snapshot);
        Ok(conversion)
    }

    /// That of the last goal that was reached.
    async fn last_snapshot(&mut self, request: &Request, ledger: &Ledger) -> Result<Option<Snapshot>> {
        let Some(Reading { loaded, mut options }) = self.reached.take().map(|reading| *reading) else {
            return Ok(None);
        };
        let Ok(staged) = Staged::new(&loaded.scene, &loaded.registry, &mut options, Some(ledger)) else {
            return Ok(None);
        };
        let job = Job { request, loaded: &loaded, scene: &staged.scene, options: &options, is_update: false };
        Ok(Some(self.convert_whole(job).await?.snapshot))
    }

    /// Keeps of the goal, reached or not, what lets the next one leave out resting nodes.
    pub(super) fn leave_goal(&mut self, goal: Goal) {
        if let Some((pass, ledger)) = self.pass.take().zip(self.ledger.as_ref()) {
            self.memo = Memo::after(*pass, &goal, ledger).map(Box::new);
        }
        discard(goal);
    }
}

#[derive(Clone, Copy)]
struct Job<'a> {
    request: &'a Request,
    loaded: &'a Loaded,
    /// As the passes left it.
    scene: &'a Scene,
    options: &'a SceneOptions,
    is_update: bool,
}
