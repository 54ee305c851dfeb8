//! Behaving as another engine might, to test what finds that out.

use std::borrow::Cow;

use resobridge_link::{Import, Operation, Reply};

use crate::Sandbox;

const SHORT_BATCH: usize = 1000;

/// A behaviour that no rewriting of single operations or replies can give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Quirk {
    /// A batch runs from its last operation to its first.
    ReversesBatches,
    /// Nothing in a batch runs after an operation that fails.
    StopsBatchesAtAFailure,
    /// Only the first thousand operations of a batch run.
    CutsBatchesShort,
    /// Every ID is forgotten whenever a client connects.
    ForgetsIdsOnConnecting,
    /// The children of a removed slot leave the hierarchy, but live on.
    KeepsRemovedChildren,
}

type Rewrite<T> = Box<dyn FnMut(&mut T) + Send>;
type ImportFilter = Box<dyn FnMut(&Import) -> bool + Send>;

#[derive(Default)]
pub(crate) struct Quirks {
    chosen: Vec<Quirk>,
    operations: Option<Rewrite<Operation>>,
    replies: Option<Rewrite<Reply>>,
    imports: Option<ImportFilter>,
}

impl Quirks {
    pub fn has(&self, quirk: Quirk) -> bool {
        self.chosen.contains(&quirk)
    }

    pub fn running_order<'a, T>(&self, batch: &'a [T]) -> Vec<&'a T> {
        let limit = if self.has(Quirk::CutsBatchesShort) { SHORT_BATCH } else { batch.len() };
        let running = batch.iter().take(limit);
        if self.has(Quirk::ReversesBatches) { running.rev().collect() } else { running.collect() }
    }

    pub fn misread<'a>(&mut self, operation: &'a Operation) -> Cow<'a, Operation> {
        let mut operation = Cow::Borrowed(operation);
        self.operations.iter_mut().for_each(|rewrite| rewrite(operation.to_mut()));
        operation
    }

    pub fn misreport(&mut self, mut reply: Reply) -> Reply {
        self.replies.iter_mut().for_each(|rewrite| rewrite(&mut reply));
        reply
    }

    pub fn refuses(&mut self, import: &Import) -> bool {
        self.imports.as_mut().is_some_and(|picks| picks(import))
    }
}

/// Each lasts until [`clear_faults`](Self::clear_faults). The closures must not use the sandbox.
#[doc(hidden)]
impl Sandbox {
    /// Takes on a behaviour.
    pub fn add_quirk(&self, quirk: Quirk) {
        self.shared.lock().faults.quirks.chosen.push(quirk);
    }

    /// Changes each of the clients' operations before it is applied.
    pub fn rewrite_operations(&self, rewrite: impl FnMut(&mut Operation) + Send + 'static) {
        self.shared.lock().faults.quirks.operations = Some(Box::new(rewrite));
    }

    /// Changes each reply before it is sent, those within a batch's too.
    pub fn rewrite_replies(&self, rewrite: impl FnMut(&mut Reply) + Send + 'static) {
        self.shared.lock().faults.quirks.replies = Some(Box::new(rewrite));
    }

    /// Fails every import that `filter` picks.
    pub fn fail_imports_where(&self, filter: impl FnMut(&Import) -> bool + Send + 'static) {
        self.shared.lock().faults.quirks.imports = Some(Box::new(filter));
    }
}
