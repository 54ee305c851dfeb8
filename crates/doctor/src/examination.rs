//! Runs the probes, so that none can stop the others or the removal of the temporary slot.

use std::pin::pin;
use std::time::{Duration, Instant};

use resobridge_bridge::Settings;
use resobridge_link::Timeouts;

use crate::finding::{Doubt, Finding};
use crate::probes::{Assumption, CLEAN_UP, CONNECTION, LEFTOVERS, Probe, RECIPES, SYNC, probes};
use crate::report::{Report, Row, Verdict};
use crate::workspace::Workspace;

/// Everything that the doctor asks is small.
const PATIENCE: Duration = Duration::from_secs(15);

/// How long an interrupted probe gets to finish, so that none of its writes arrives after the removal.
const GRACE: Duration = Duration::from_secs(2);

const REMOVAL_ATTEMPTS: u32 = 3;
const RETRY_PAUSE: Duration = Duration::from_millis(200);

/// Probes the world that `settings` name. Once `stop` is ready, it only removes its slot and reports.
pub async fn examine(settings: Settings, stop: impl Future<Output = ()>) -> Report {
    examine_only(settings, stop, |_| true).await
}

/// The same, with only the probes whose names are `wanted`.
pub async fn examine_only(
    mut settings: Settings,
    stop: impl Future<Output = ()>,
    wanted: impl Fn(&str) -> bool,
) -> Report {
    let started = Instant::now();
    if settings.timeouts == Timeouts::default() {
        let timeouts = &mut settings.timeouts;
        (timeouts.request, timeouts.import, timeouts.greeting, timeouts.attempts) = (PATIENCE, PATIENCE, PATIENCE, 2);
    }
    let (workspace, mut stop) = (Workspace::new(settings), pin!(stop));
    let (turn, mut interrupted) = tokio::select! {
        biased;
        () = &mut stop => (None, true),
        turn = workspace.take_turn() => (turn, false),
    };
    let mut rows = Vec::new();
    let mut is_reachable = true;
    let steps = [Step::Connect, Step::Sweep].into_iter().chain(probes().map(Step::Probe));
    for step in steps.filter(|step| !matches!(step, Step::Probe(probe) if !wanted(probe.assumption.name))) {
        let assumption = step.assumption();
        let obstacle = match step {
            _ if interrupted => Some("interrupted"),
            _ if !is_reachable => Some("the world is out of reach"),
            Step::Sweep if turn.is_none() => {
                Some("without a lock file, a leftover cannot be told from a running doctor")
            }
            _ if [SYNC, RECIPES].contains(&assumption.name) && !basics_hold(&rows) => {
                Some("not tried, since it might not unload again")
            }
            _ => None,
        };
        if let Some(obstacle) = obstacle {
            rows.push(row(assumption, Err(Doubt::NotObserved(obstacle.into()))));
            continue;
        }
        let mut running = pin!(step.run(&workspace, &mut is_reachable));
        let finding = tokio::select! {
            biased;
            () = &mut stop => {
                interrupted = true;
                let finding = tokio::time::timeout(GRACE, running).await;
                finding.unwrap_or_else(|_| Err(Doubt::NotObserved("interrupted".into())))
            }
            finding = &mut running => finding,
        };
        rows.push(row(assumption, finding));
    }
    if interrupted {
        // The connection may be stuck behind an import.
        workspace.hang_up();
    }
    rows.push(row(&CLEAN_UP, remove(&workspace).await));
    Report {
        resobridge: env!("CARGO_PKG_VERSION"),
        system: std::env::consts::OS,
        basic_sync_works: basics_hold(&rows),
        interrupted,
        seconds: started.elapsed().as_secs_f64(),
        probes: rows,
    }
}

#[derive(Clone, Copy)]
enum Step {
    Connect,
    Sweep,
    Probe(&'static Probe),
}

impl Step {
    fn assumption(self) -> &'static Assumption {
        match self {
            Self::Connect => &CONNECTION,
            Self::Sweep => &LEFTOVERS,
            Self::Probe(probe) => &probe.assumption,
        }
    }

    /// One dropped connection is forgiven.
    async fn run(self, workspace: &Workspace, is_reachable: &mut bool) -> Finding {
        let mut finding = self.attempt(workspace, is_reachable).await;
        if matches!(finding, Err(Doubt::Dropped)) {
            workspace.hang_up();
            finding = self.attempt(workspace, is_reachable).await;
        }
        if matches!(finding, Err(Doubt::Dropped | Doubt::Silent(_))) {
            workspace.hang_up();
        }
        finding
    }

    async fn attempt(self, workspace: &Workspace, is_reachable: &mut bool) -> Finding {
        let client = workspace.client().await;
        *is_reachable = client.is_ok();
        client?;
        match self {
            Self::Connect => Ok("it answers".into()),
            Self::Sweep => workspace.sweep().await,
            Self::Probe(probe) => (probe.run)(&workspace.bench(probe.assumption.name).await?).await,
        }
    }
}

/// Tries again on new connections, unless the world takes long to fail.
async fn remove(workspace: &Workspace) -> Finding {
    let started = Instant::now();
    let mut finding = workspace.remove().await;
    for attempt in 1..REMOVAL_ATTEMPTS {
        if matches!(finding, Ok(_) | Err(Doubt::NotObserved(_))) || started.elapsed() >= 2 * PATIENCE {
            break;
        }
        workspace.hang_up();
        tokio::time::sleep(RETRY_PAUSE * attempt).await;
        finding = workspace.remove().await;
    }
    finding
}

fn basics_hold(rows: &[Row]) -> bool {
    rows.iter().all(|row| !row.basic || row.verdict == Verdict::Holds)
}

fn row(assumption: &Assumption, finding: Finding) -> Row {
    let (verdict, seen) = match finding {
        Ok(seen) => (Verdict::Holds, seen),
        Err(Doubt::Miss(seen) | Doubt::Silent(seen)) => (Verdict::Miss, seen),
        Err(Doubt::Dropped) => (Verdict::Miss, "the connection dropped each time".into()),
        Err(Doubt::NotObserved(reason)) => (Verdict::NotObserved, reason),
    };
    let &Assumption { name: probe, assumed, affects, basic } = assumption;
    Row { probe, verdict, assumed, seen, affects, basic }
}
