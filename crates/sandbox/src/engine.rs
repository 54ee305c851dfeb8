//! Answers clients' requests, and keeps the record of them.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use resobridge_bindings::schema;
use resobridge_link::{Envelope, Import, Invalid, Operation, Received, Reply, ReplyBody, Request, SessionData};
use tokio::sync::watch;

use crate::error::{Error, Result, require};
use crate::faults::Faults;
use crate::preview::Notices;
use crate::refusals::Refusals;
use crate::{Asset, Counts, Entry, Objection, Options, Quirk, Recorded, World, reflection};

const LINK_VERSION: &str = "0.13.1.0";
const BATCH: &str = "dataModelOperationBatch";
const MAX_BATCH: usize = 5000;
/// However long nobody looked, catching up takes no more steps than this.
const CATCH_UP_STEPS: u32 = 100;

/// What the server's thread and the sandbox's owner share.
pub(crate) struct Shared {
    pub options: Options,
    engine: Mutex<Engine>,
    pub activity: Condvar,
    pub changes: watch::Sender<u64>,
    /// Grows, under the engine's lock, whenever all connections are cut.
    pub cuts: watch::Sender<u64>,
    pub holds_imports: watch::Sender<bool>,
}

pub(crate) struct Engine {
    pub world: World,
    pub faults: Faults,
    pub counts: Counts,
    pub notices: Notices,
    pub refusals: Refusals,
    pub log: Option<Vec<Entry>>,
    pub recording: Option<Vec<Recorded>>,
    /// Grows with everything that happens.
    pub events: u64,
    /// Grows when the world may have changed.
    pub changes: u64,
    /// When the world's clock last caught up with the real one, if it follows that.
    caught_up: Option<Instant>,
}

impl Shared {
    pub fn new(options: Options) -> Self {
        let engine = Engine {
            world: World::new(&options),
            faults: Faults::default(),
            counts: Counts::default(),
            notices: Notices::default(),
            refusals: Refusals::default(),
            log: options.log.then(Vec::new),
            recording: options.record.then(Vec::new),
            events: 0,
            changes: 0,
            caught_up: options.real_time.then(Instant::now),
        };
        Self {
            options,
            engine: Mutex::new(engine),
            activity: Condvar::new(),
            changes: watch::Sender::new(0),
            cuts: watch::Sender::new(0),
            holds_imports: watch::Sender::new(false),
        }
    }

    /// A test that fails while it looks at the world poisons the lock, and leaves the world intact.
    pub fn lock(&self) -> MutexGuard<'_, Engine> {
        self.engine.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes something, and wakes whoever waits.
    pub fn update<T>(&self, change: impl FnOnce(&mut Engine) -> T) -> T {
        let mut engine = self.lock();
        let outcome = change(&mut engine);
        engine.events += 1;
        self.changes.send_if_modified(|seen| std::mem::replace(seen, engine.changes) != engine.changes);
        self.activity.notify_all();
        outcome
    }

    /// Acts in the running world, which has reacted by the time this returns.
    pub fn play<T>(&self, act: impl FnOnce(&mut World) -> T) -> T {
        self.update(|engine| {
            engine.catch_up();
            engine.world.refresh();
            let outcome = act(&mut engine.world);
            engine.world.refresh();
            engine.changes += 1;
            outcome
        })
    }

    /// Looks at the running world.
    pub fn watch<T>(&self, look: impl FnOnce(&mut World) -> T) -> T {
        let mut engine = self.lock();
        engine.catch_up();
        engine.world.refresh();
        look(&mut engine.world)
    }

    pub fn drop_connections(&self) {
        self.update(|_| self.cuts.send_modify(|cuts| *cuts += 1));
    }

    pub fn reload(&self) {
        self.update(|engine| {
            self.cuts.send_modify(|cuts| *cuts += 1);
            engine.world.reload();
            engine.changes += 1;
        });
    }
}

impl Engine {
    pub fn catch_up(&mut self) {
        if let Some(last) = &mut self.caught_up {
            let before = std::mem::replace(last, Instant::now());
            let written = self.world.members_written();
            self.world.advance(*last - before, CATCH_UP_STEPS);
            // The preview follows a member by itself once a revision has shown it.
            self.changes += u64::from(self.world.members_written() != written);
        }
    }

    /// An import comes with what became of its data, which is worked out beforehand and without the lock.
    pub fn answer(&mut self, received: &Received, imported: Option<Result<Asset>>) -> Reply {
        self.catch_up();
        let reply = match received {
            Received::Request(Envelope { message_id, body: Request::Operation(operation), .. }) => {
                self.perform(message_id, operation)
            }
            Received::Request(Envelope { message_id, body, .. }) => {
                let outcome = match (body, imported) {
                    (Request::SessionData, _) => {
                        let version = schema().resonite_version().to_owned();
                        Ok(ReplyBody::SessionData(SessionData::new(version, LINK_VERSION.into(), "0".into())))
                    }
                    (Request::Reflection(request), _) => reflection::answer(request, &self.world.gaps),
                    (Request::Import(import), Some(asset)) => self.import(import, asset),
                    _ => Err(Error::violation("unknown request")),
                };
                self.conclude(body.kind(), Some(message_id), outcome, None)
            }
            Received::Batch(batch) => {
                let outcome = self.batch(&batch.body);
                self.conclude(BATCH, Some(&batch.message_id), outcome, None)
            }
            Received::Invalid(invalid) => self.refuse(invalid),
            _ => self.conclude("", None, Err(Error::violation("unknown request")), None),
        };
        self.world.settle();
        reply
    }

    fn batch(&mut self, operations: &[Result<Envelope<Operation>, Invalid>]) -> Result<ReplyBody> {
        let is_bearable = operations.len() <= MAX_BATCH || !self.world.is_strict;
        require!(is_bearable, "over {MAX_BATCH} operations at once freeze the world");
        let mut responses = Vec::with_capacity(operations.len());
        for operation in self.faults.quirks.running_order(operations) {
            let reply = match operation {
                Ok(Envelope { message_id, body, .. }) => self.perform(message_id, body),
                Err(invalid) => self.refuse(invalid),
            };
            let stops = !reply.success && self.faults.quirks.has(Quirk::StopsBatchesAtAFailure);
            responses.push(reply);
            if stops {
                break;
            }
        }
        Ok(ReplyBody::BatchResponse { responses })
    }

    fn perform(&mut self, message_id: &String, operation: &Operation) -> Reply {
        let outcome = self.operate(operation);
        let entry = outcome.is_err().then(|| Entry::of_operation(operation, &self.world)).flatten();
        let object = entry.map(|entry| entry.path).filter(|path| !path.is_empty());
        self.conclude(operation.kind(), Some(message_id), outcome, object)
    }

    pub fn object(&mut self, objection: Objection) {
        if self.refusals.add(objection) {
            self.notify_page();
        }
    }

    pub fn clear_objections(&mut self) {
        if !std::mem::take(&mut self.refusals.standing).is_empty() {
            self.notify_page();
        }
    }

    /// Has the page fetch its notices again.
    pub fn notify_page(&mut self) {
        self.changes += 1;
        self.notices.revision = self.changes;
    }

    fn operate(&mut self, operation: &Operation) -> Result<ReplyBody> {
        let operation = &*self.faults.quirks.misread(operation);
        let is_described = self.log.is_some() || !self.faults.filters.is_empty();
        let entry = is_described.then(|| Entry::of_operation(operation, &self.world)).flatten();
        let is_nth = is_write(operation.kind()) && self.faults.write.strikes();
        if is_nth || entry.as_ref().is_some_and(|entry| self.faults.filters.iter_mut().any(|picks| picks(entry))) {
            self.world.spend_ids_of(operation);
            return Err(Error::failure("The operation failed"));
        }
        if let Operation::RemoveSlot { slot_id } = operation
            && self.faults.quirks.has(Quirk::KeepsRemovedChildren)
        {
            self.world.orphan_children(slot_id);
        }
        let body = self.apply(operation)?;
        if let Some(log) = &mut self.log {
            log.extend(entry);
        }
        Ok(body)
    }

    /// Applies an operation, whoever it comes from.
    pub fn apply(&mut self, operation: &Operation) -> Result<ReplyBody> {
        self.changes += u64::from(!operation.kind().starts_with("get"));
        self.world.apply(operation)
    }

    fn import(&mut self, import: &Import, asset: Result<Asset>) -> Result<ReplyBody> {
        let is_nth = self.faults.import.strikes();
        let asset = asset?;
        if is_nth || self.faults.quirks.refuses(import) {
            return Err(Error::failure("Import failed"));
        }
        self.counts.imports += 1;
        if let Some(log) = &mut self.log {
            log.push(Entry::of_import(import, &asset));
        }
        Ok(ReplyBody::AssetData { asset_url: self.world.add_asset(asset) })
    }

    fn refuse(&mut self, invalid: &Invalid) -> Reply {
        invalid.ids.iter().for_each(|id| self.world.spend(id));
        self.conclude(&invalid.kind, invalid.message_id.as_ref(), Err(Error::violation(&invalid.error)), None)
    }

    fn conclude(
        &mut self,
        kind: &str,
        message_id: Option<&String>,
        outcome: Result<ReplyBody>,
        object: Option<String>,
    ) -> Reply {
        // A request without an ID is read as having an empty one.
        let message_id = message_id.filter(|id| !id.is_empty());
        self.counts.add_request(kind);
        self.counts.writes += u64::from(is_write(kind));
        let reply = match outcome {
            Ok(body) => Reply::ok(message_id.cloned(), body),
            Err(error) => {
                self.counts.failed += 1;
                if matches!(error, Error::Violation(_)) {
                    self.object(Objection { cause: format!("{kind}: {error}"), object, is_refused: true });
                }
                Reply::failure(message_id.cloned(), error.to_string())
            }
        };
        self.faults.quirks.misreport(reply)
    }
}

fn is_write(kind: &str) -> bool {
    ["add", "update", "remove"].iter().any(|verb| kind.starts_with(verb))
}
