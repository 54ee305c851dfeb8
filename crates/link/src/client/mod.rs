//! A pipelined connection to one world.

mod batch;
mod connection;
mod dial;
mod reflection;
mod socket;

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use bytes::Bytes;
use tokio::sync::Semaphore;

pub use batch::{Batch, Outcome};
use connection::Connection;

use crate::{Endpoint, Envelope, Error, Import, Operation, ROOT_SLOT_ID, Refusal, ReplyBody, Request, SessionData};

/// How long to wait for a world.
///
/// A reply's clock starts once its request is written, and starts again while older requests are being answered.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timeouts {
    /// For opening the socket, per address.
    pub connect: Duration,
    /// For the reply to the first request.
    pub greeting: Duration,
    /// How often to connect to a world that drops or ignores the first request.
    pub attempts: u32,
    /// For a reply, and for the world to take in more of what is being sent.
    pub request: Duration,
    /// For the reply to an import. When it passes, the connection is closed.
    pub import: Duration,
    /// Added for each MiB of a request and its payload.
    pub per_mebibyte: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self {
            connect: Duration::from_secs(10),
            greeting: Duration::from_secs(30),
            attempts: 3,
            request: Duration::from_secs(60),
            import: Duration::from_secs(120),
            per_mebibyte: Duration::from_secs(1),
        }
    }
}

/// A connection to a world. Clones share it, and it closes when the last one is dropped.
///
/// Any number of requests may be in flight, and the world may run them in any order: put dependent operations in one
/// batch, or await the earlier reply. Each call takes a `step`, such as "reading the scene", for its errors.
#[derive(Clone, Debug)]
pub struct Client(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    connection: Connection,
    endpoint: Endpoint,
    session: SessionData,
    timeouts: Timeouts,
    import_turn: Arc<Semaphore>,
}

impl Client {
    /// Connects and asks for the session data, trying again if the world drops that first request.
    pub async fn connect(endpoint: &Endpoint, timeouts: &Timeouts) -> Result<Self, Error> {
        let (connection, session) = dial::connect(endpoint, timeouts).await?;
        tracing::info!(%endpoint, resonite = session.resonite_version, link = session.resonite_link_version, "connected");
        let (endpoint, timeouts, import_turn) = (endpoint.clone(), timeouts.clone(), Arc::new(Semaphore::new(1)));
        Ok(Self(Arc::new(Inner { connection, endpoint, session, timeouts, import_turn })))
    }

    /// What it is connected to.
    pub fn endpoint(&self) -> &Endpoint {
        &self.0.endpoint
    }

    /// What the world said on connecting. Show the user its [`SessionData::version_warning`].
    pub fn session(&self) -> &SessionData {
        &self.0.session
    }

    /// Sends one request and returns what a successful reply carries.
    ///
    /// For a batch prefer [`Client::batch`], which checks each operation's reply.
    pub async fn request(&self, step: &str, request: impl Into<Request>) -> Result<ReplyBody, Error> {
        let request = request.into();
        let checked = match &request {
            Request::Import(import) => {
                let asset_url = self.import(step, import.clone(), Bytes::new()).await?;
                return Ok(ReplyBody::AssetData { asset_url });
            }
            Request::Operation(operation) => check_safe(operation),
            Request::Batch(operations) => operations.iter().try_for_each(|operation| check_safe(&operation.body)),
            _ => Ok(()),
        };
        checked.map_err(|cause| invalid(step, cause))?;
        let (id, text) = encode(step, request)?;
        self.0.connection.send(step, id, text, None, self.0.timeouts.request).await
    }

    /// Runs operations in order and returns one outcome for each. A failure does not stop those after it.
    ///
    /// More than a few thousand go as several batches, one after another.
    pub async fn batch(&self, step: &str, operations: Vec<Operation>) -> Result<Vec<Outcome>, Error> {
        let mut outcomes = Vec::with_capacity(operations.len());
        for operations in operations.chunks(Batch::MAX_OPERATIONS) {
            outcomes.extend(self.send_batch(step, Batch::encode(operations)).await?);
        }
        Ok(outcomes)
    }

    /// Starts sending a batch at once, before the result is awaited, so that the next can be encoded meanwhile.
    #[doc(hidden)]
    pub fn send_batch(
        &self,
        step: &str,
        batch: Batch,
    ) -> impl Future<Output = Result<Vec<Outcome>, Error>> + Send + use<> {
        let Batch { text, checklist } = batch;
        let reply = match checklist.len() {
            count if count > Batch::MAX_OPERATIONS => {
                Err(invalid(step, format!("a batch of {count} operations would freeze the world")))
            }
            _ => Ok(text.map(|text| self.0.connection.send(step, checklist.id, text, None, self.0.timeouts.request))),
        };
        async move {
            let Some(reply) = reply? else { return Ok(checklist.outcomes(Vec::new())) };
            let replies =
                if let ReplyBody::BatchResponse { responses } = reply.await? { responses } else { Vec::new() };
            Ok(checklist.outcomes(replies))
        }
    }

    /// Creates an asset and returns its URL. The payload is empty for an import that has none.
    ///
    /// Imports take turns, since the engine may not allow two in flight on one connection.
    pub async fn import(&self, step: &str, import: Import, payload: Bytes) -> Result<String, Error> {
        let expected = import.payload_len();
        let (size, described) = (payload.len() as u64, expected.unwrap_or(0));
        if size != described {
            return Err(invalid(step, format!("its payload has {size} bytes, but it describes {described}")));
        }
        if size > i32::MAX as u64 {
            return Err(invalid(step, format!("its payload has {size} bytes, and the engine takes less than 2 GiB")));
        }
        let (id, text) = encode(step, import.into())?;
        let turn = Arc::clone(&self.0.import_turn).acquire_owned().await;
        let reply = self.0.connection.send(step, id, text, expected.map(|_| payload), self.0.timeouts.import);

        // The turn lasts until the world has answered, even if the caller stops waiting.
        let client = self.clone();
        let finished = tokio::spawn(async move {
            let reply = reply.await;
            if matches!(reply, Err(Error::Timeout { .. })) {
                client.0.connection.state.close("an import was never answered".to_owned());
            }
            drop(turn);
            reply
        });
        match finished.await.map_err(|error| Error::Disconnected { step: step.into(), cause: error.to_string() })?? {
            ReplyBody::AssetData { asset_url } if !asset_url.is_empty() => Ok(asset_url),
            other => Err(unexpected(step, &other)),
        }
    }

    /// Ends the connection for every clone. Requests in flight fail with [`Error::Disconnected`].
    pub fn close(&self) {
        self.0.connection.state.close(connection::CLOSED_HERE.to_owned());
    }

    /// Whether the connection has ended.
    pub fn is_closed(&self) -> bool {
        self.0.connection.state.close_cause().is_some()
    }

    /// Waits until the connection ends, and returns the [`Error::Disconnected`] that says why.
    pub async fn closed(&self) -> Error {
        Error::Disconnected { step: "waiting".to_owned(), cause: self.0.connection.state.closed().await }
    }
}

/// Unique in this process, so that a message can be encoded before its connection is chosen.
fn next_message_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

fn encode(step: &str, request: Request) -> Result<(u64, Bytes), Error> {
    let id = next_message_id();
    let text = serde_json::to_vec(&Envelope::new(id.to_string(), request)).map_err(|error| invalid(step, error))?;
    Ok((id, text.into()))
}

fn check_safe(operation: &Operation) -> Result<(), &'static str> {
    match operation {
        Operation::GetSlot { slot_id, depth: ..0, .. } if slot_id == ROOT_SLOT_ID => {
            Err("reading the whole world at once would freeze it; give a depth")
        }
        _ => Ok(()),
    }
}

fn invalid(step: &str, cause: impl ToString) -> Error {
    Error::Invalid { step: step.to_owned(), cause: cause.to_string() }
}

fn wrong_kind(body: &ReplyBody) -> Refusal {
    Refusal::new(format!("the reply, a '{}', lacks what was asked for", body.kind()))
}

fn unexpected(step: &str, body: &ReplyBody) -> Error {
    Error::Refused { step: step.to_owned(), refusal: wrong_kind(body) }
}

fn outcome(reply: crate::Reply) -> Outcome {
    if reply.success {
        Ok(reply.body)
    } else {
        Err(Refusal::new(reply.error_info.unwrap_or_else(|| "no reason was given".to_owned())))
    }
}
