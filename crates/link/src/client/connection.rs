//! The requests in flight on one socket, and their clocks.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use bytes::Bytes;
use tokio::{
    sync::{mpsc, oneshot, watch},
    time::{Instant, timeout},
};

use super::socket::{self, Outgoing, Socket, Written};
use super::{Timeouts, outcome};
use crate::{Error, Reply, ReplyBody};

pub(super) const CLOSED_HERE: &str = "this program closed it";

#[derive(Debug)]
pub(super) struct Connection {
    queue: mpsc::UnboundedSender<Outgoing>,
    timeouts: Timeouts,
    pub state: Arc<State>,
}

/// What callers share with the task that owns the socket.
#[derive(Debug)]
pub(super) struct State {
    ledger: Mutex<Ledger>,
    close_cause: watch::Sender<Option<String>>,
}

#[derive(Debug)]
struct Ledger {
    waiting: BTreeMap<u64, oneshot::Sender<Reply>>,
    /// When the oldest request in flight was last answered. Younger ones are merely queueing as long as that happens.
    advanced: Instant,
}

impl Connection {
    pub fn start(socket: Socket, timeouts: &Timeouts) -> Self {
        let ledger = Ledger { waiting: BTreeMap::new(), advanced: Instant::now() };
        let state = Arc::new(State { ledger: Mutex::new(ledger), close_cause: watch::Sender::new(None) });
        let (queue, outgoing) = mpsc::unbounded_channel();
        tokio::spawn(socket::run(socket, outgoing, Arc::clone(&state), timeouts.request));
        Self { queue, timeouts: timeouts.clone(), state }
    }

    /// Queues a request at once. Dropping the future does not withdraw it.
    pub fn send(
        &self,
        step: &str,
        id: u64,
        text: Bytes,
        payload: Option<Bytes>,
        limit: Duration,
    ) -> impl Future<Output = Result<ReplyBody, Error>> + Send + use<> {
        let mebibytes = (text.len() + payload.as_ref().map_or(0, Bytes::len)) >> 20;
        let limit = limit.saturating_add(self.timeouts.per_mebibyte.saturating_mul(mebibytes as u32));
        let stall_limit = self.timeouts.request;
        let (answer, mut reply) = oneshot::channel();
        let (written, writing) = oneshot::channel();
        let ticket = Ticket { id, state: Arc::clone(&self.state), _keeps_open: self.queue.clone() };
        self.state.ledger().waiting.insert(id, answer);
        // If the connection has closed, this drops `written`, which the future reports.
        if self.state.close_cause().is_none() {
            self.queue.send(Outgoing { text, payload, written }).ok();
        }

        let step = step.to_owned();
        async move {
            let lost = |step| Error::Disconnected { step, cause: ticket.state.close_cause().unwrap_or_default() };
            let mut since = match writing.await {
                Ok(Written::At(instant)) => instant,
                Ok(Written::Stalled) => return Err(Error::Timeout { step, limit: stall_limit }),
                Err(_) => return Err(lost(step)),
            };
            loop {
                match timeout(limit.saturating_sub(since.elapsed()), &mut reply).await {
                    Ok(Ok(reply)) => return outcome(reply).map_err(|refusal| Error::Refused { step, refusal }),
                    Ok(Err(_)) => return Err(lost(step)),
                    Err(_) => match ticket.advanced() {
                        advanced if advanced > since => since = advanced,
                        _ => return Err(Error::Timeout { step, limit }),
                    },
                }
            }
        }
    }
}

/// A request's place among those in flight.
struct Ticket {
    id: u64,
    state: Arc<State>,
    _keeps_open: mpsc::UnboundedSender<Outgoing>,
}

impl Ticket {
    fn advanced(&self) -> Instant {
        self.state.ledger().advanced
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.state.ledger().waiting.remove(&self.id);
    }
}

impl State {
    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn deliver(&self, reply: Reply) {
        let id = reply.source_message_id.as_ref().and_then(|id| id.parse::<u64>().ok());
        let mut ledger = self.ledger();
        let is_oldest = ledger.waiting.keys().next() == id.as_ref();
        match id.and_then(|id| ledger.waiting.remove(&id)) {
            Some(answer) => {
                if is_oldest {
                    ledger.advanced = Instant::now();
                }
                answer.send(reply).ok();
            }
            None if id.is_some() && reply.success => tracing::debug!(id, "a reply that nothing waits for"),
            None => tracing::warn!(id = reply.source_message_id, error = reply.error_info, "stray reply"),
        }
    }

    /// Fails every request in flight. The first cause given is the one reported.
    pub fn close(&self, cause: String) {
        self.close_cause.send_modify(|first| {
            first.get_or_insert(cause);
        });
        self.ledger().waiting.clear();
    }

    pub fn close_cause(&self) -> Option<String> {
        self.close_cause.borrow().clone()
    }

    pub async fn closed(&self) -> String {
        self.close_cause.subscribe().wait_for(Option::is_some).await.ok();
        self.close_cause().unwrap_or_default()
    }
}
