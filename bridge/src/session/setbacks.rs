//! There is one way to deal with anything that goes wrong: forget the mirror, load the ledger again, and go on.

use std::collections::BTreeMap;

use resobridge_scene::{Diagnostic, Severity};

use super::{Request, Session};
use crate::SceneOptions;
use crate::error::{Error, Result};
use crate::plan::{Goal, Halt, Progressed};
use crate::source::Loaded;

/// How many refusals in a row end a sync.
const MAX_SETBACKS: usize = 8;

/// How often the engine may object to one object before the rest is synced without it.
const MAX_OBJECTIONS: usize = 2;

impl Session {
    /// Starts again for as long as there is hope.
    pub(super) async fn persevere(
        &mut self,
        mut outcome: Progressed<()>,
        request: &Request,
        loaded: &Loaded,
        options: &SceneOptions,
    ) -> Result<()> {
        while let Err(halt) = outcome {
            self.note_setback(halt)?;
            outcome = match self.load_ledger(request, loaded).await {
                Ok(()) => Box::pin(self.try_structure(request, loaded, options.clone())).await,
                Err(error) => Err(error.into()),
            };
        }
        Ok(())
    }

    pub(super) fn note_setback(&mut self, halt: Halt) -> Result<()> {
        self.ledger = None;
        self.setbacks += 1;
        match halt {
            Halt::Refused(failure) => {
                tracing::debug!(cause = failure.cause, "the world refused an operation");
                // The next goal is of the whole scene, where objects have other indices than among the waking nodes.
                let is_whole = self.pass.as_ref().is_none_or(|pass| pass.waking.is_none());
                for (index, cause) in failure.objections.iter().filter(|_| is_whole) {
                    let (count, last_cause) = self.objections.entry(*index).or_default();
                    (*count, *last_cause) = (*count + 1, cause.clone());
                    // Giving up on an object is progress.
                    if *count == MAX_OBJECTIONS {
                        self.setbacks = 0;
                    }
                }
                let error = Error::refused("sending changes", &failure.cause);
                self.failure = Some(failure);
                if self.setbacks < MAX_SETBACKS { Ok(()) } else { Err(error) }
            }
            Halt::NeedsWholeScene => Ok(()),
            Halt::Error(Error::Refused { .. }) if self.setbacks < MAX_SETBACKS => Ok(()),
            Halt::Error(error) => Err(error),
        }
    }

    pub(super) fn freeze_refused(&self, goal: &mut Goal) {
        let refused: BTreeMap<_, _> =
            self.objections.iter().filter(|(_, (count, _))| *count >= MAX_OBJECTIONS).collect();
        for (&index, (_, cause)) in refused {
            goal.pairing.frozen.insert(index);
            goal.diagnostics.push(
                Diagnostic::new(Severity::Error, "refused", format!("the world refuses it: {cause}"))
                    .about(goal.snapshot.describe(index)),
            );
        }
    }
}
