//! The order in which steps lead to one another.

use super::{Program, Step, StepId};

impl Step {
    /// The steps that it runs before it returns.
    pub fn inner(&self) -> Vec<StepId> {
        match self {
            Self::Sequence(steps) => steps.clone(),
            Self::If { then, otherwise, .. } => vec![*then, *otherwise],
            Self::While { body, .. } => vec![*body],
            Self::Assign(..) | Self::Set(..) | Self::Wait { .. } => Vec::new(),
        }
    }

    /// The steps that it runs, now or later.
    pub fn following(&self) -> Vec<StepId> {
        if let Self::Wait { then, .. } = self { vec![*then] } else { self.inner() }
    }
}

impl Program {
    /// Every step, each after its [inner](Step::inner) ones. `None` if a step runs itself, and so would never return.
    pub fn inside_out(&self) -> Option<Vec<StepId>> {
        Some(self.ends_first(Step::inner)).filter(|order| order.len() == self.steps.len())
    }

    /// For each step, whether it leads to waits that start one another again.
    pub fn leads_to_a_cycle(&self) -> Vec<bool> {
        let mut leads_to_a_cycle = vec![true; self.steps.len()];
        self.ends_first(Step::following).into_iter().for_each(|step| leads_to_a_cycle[step.0] = false);
        leads_to_a_cycle
    }

    /// Kahn's algorithm. Steps that lead to a cycle, or to a step that does not exist, are left out.
    fn ends_first(&self, following: impl Fn(&Step) -> Vec<StepId>) -> Vec<StepId> {
        let (mut open, mut callers) = (vec![0; self.steps.len()], vec![Vec::new(); self.steps.len()]);
        for (index, step) in self.steps.iter().enumerate() {
            for next in following(step) {
                open[index] += 1;
                callers.get_mut(next.0).into_iter().for_each(|callers| callers.push(index));
            }
        }
        let mut order: Vec<StepId> = (0..open.len()).filter(|&index| open[index] == 0).map(StepId).collect();
        let mut done = 0;
        while let Some(&StepId(step)) = order.get(done) {
            for &caller in &callers[step] {
                open[caller] -= 1;
                order.extend((open[caller] == 0).then_some(StepId(caller)));
            }
            done += 1;
        }
        order
    }
}
