//! Tells what a sync would do, without doing it.

use super::edits::Findings;
use super::{Request, Session, assets, status};
use crate::SceneOptions;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::account::Account;
use crate::plan::{self, Goal};
use crate::report::{Action, PlannedChange, Report, Status};
use crate::source::Loaded;

impl Session {
    /// What a sync would do. Call [`Self::find_copy`] first.
    pub async fn dry_run(&mut self, request: &Request, loaded: Loaded, mut options: SceneOptions) -> Result<Report> {
        let mut ledger = self.ledger.take().unwrap_or_else(Ledger::imagined);
        let mut goal = self.convert(request, loaded, &mut options, &mut ledger).await?;
        let plan = self.preview(&mut goal, &mut ledger).await?;
        self.goal = Some(goal);
        Ok(Report { plan: Some(plan), ..self.report() })
    }

    async fn preview(&mut self, goal: &mut Goal, ledger: &mut Ledger) -> Result<Vec<PlannedChange>> {
        let mut plan = plan::preview(goal, &self.world, ledger, &mut self.tally).await?;
        let mut unreadable = Vec::new();
        for (index, job, content) in assets::outdated(goal, ledger) {
            match content {
                Ok(_) => plan.push(PlannedChange {
                    action: Action::Upload,
                    object: goal.snapshot.path(index),
                    members: Vec::new(),
                }),
                Err(error) if error.is_reported() => {}
                Err(error) => unreadable.push(job.unreadable(&error)),
            }
        }
        goal.diagnostics.append(&mut unreadable);
        Ok(plan)
    }

    /// Call [`Self::find_copy`] first.
    pub async fn status(&mut self, request: &Request, loaded: Loaded, mut options: SceneOptions) -> Result<Status> {
        let mut ledger = self.ledger.take().ok_or_else(|| self.absence.error())?;
        let mut goal = self.convert(request, loaded, &mut options, &mut ledger).await?;
        let findings = Findings::read(&goal, &self.world, &mut ledger, &mut self.defaults).await?;
        let edits = status::edits(&findings, &goal, &ledger, &Account::read_all(&self.world, &ledger).await?);
        Ok(Status { edits, pending: self.preview(&mut goal, &mut ledger).await? })
    }
}
