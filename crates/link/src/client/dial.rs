//! Opening a connection.

use std::{net::SocketAddr, time::Duration};

use tokio::{
    net::TcpStream,
    time::{sleep, timeout},
};
use tokio_tungstenite::{
    client_async_with_config,
    tungstenite::{Error as SocketError, protocol::WebSocketConfig},
};

use super::socket::{MAX_REPLY_BYTES, Socket, describe};
use super::{Connection, Timeouts, encode, unexpected};
use crate::{Endpoint, Error, ReplyBody, Request, SessionData};

const RETRY_PAUSE: Duration = Duration::from_millis(250);

/// How far an attempt got, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Unreachable,
    Rejected,
    Dropped,
}

struct Failure {
    stage: Stage,
    cause: String,
}

impl Stage {
    fn because(self, cause: impl ToString) -> Failure {
        Failure { stage: self, cause: cause.to_string() }
    }

    fn remedy(self, endpoint: &Endpoint) -> &'static str {
        match self {
            Self::Unreachable if endpoint.may_be_tunnelled() => {
                "Resonite listens only on its own machine: check that a tunnel or forwarded port leads there"
            }
            Self::Unreachable => {
                "In a world that you host, choose Dashboard > Session > Settings > Enable ResoniteLink \
                 and use the port shown there, which differs each time"
            }
            Self::Rejected => {
                "Check that this is the ResoniteLink port. Through a tunnel, give the port that Resonite itself shows \
                 with --engine-port"
            }
            Self::Dropped => "Check that this is the ResoniteLink port and that the world is running, then try again",
        }
    }
}

pub(super) async fn connect(endpoint: &Endpoint, timeouts: &Timeouts) -> Result<(Connection, SessionData), Error> {
    let mut attempt = 1;
    loop {
        let greeted = match open(endpoint, timeouts.connect).await {
            Ok(socket) => greet(socket, timeouts).await.map_err(|error| Stage::Dropped.because(error)),
            Err(failure) => Err(failure),
        };
        match greeted {
            Ok(greeted) => return Ok(greeted),
            // A link that was only just enabled may drop its first connection, and be away for a moment after.
            Err(Failure { stage, cause })
                if (stage == Stage::Dropped || attempt > 1) && attempt < timeouts.attempts =>
            {
                tracing::debug!(cause, "connecting again");
                sleep(RETRY_PAUSE * attempt).await;
                attempt += 1;
            }
            Err(Failure { stage, cause }) => {
                let cause = if attempt > 1 { format!("{cause}, on the last of {attempt} attempts") } else { cause };
                return Err(Error::Connect { endpoint: endpoint.clone(), cause, remedy: stage.remedy(endpoint) });
            }
        }
    }
}

async fn greet(socket: Socket, timeouts: &Timeouts) -> Result<(Connection, SessionData), Error> {
    const STEP: &str = "asking for its version";
    let connection = Connection::start(socket, timeouts);
    let (id, text) = encode(STEP, Request::SessionData)?;
    match connection.send(STEP, id, text, None, timeouts.greeting).await? {
        ReplyBody::SessionData(session) => Ok((connection, session)),
        other => Err(unexpected(STEP, &other)),
    }
}

/// Tries each of the endpoint's addresses, and reports the failure that got furthest.
async fn open(endpoint: &Endpoint, limit: Duration) -> Result<Socket, Failure> {
    let addresses = timeout(limit, endpoint.addresses()).await.unwrap_or_else(|elapsed| Err(elapsed.into()));
    let mut furthest: Option<Failure> = None;
    for address in addresses.map_err(|error| Stage::Unreachable.because(error))? {
        match open_at(address, endpoint.engine_port(), limit).await {
            Ok(socket) => return Ok(socket),
            Err(failure) if furthest.as_ref().is_none_or(|best| failure.stage > best.stage) => furthest = Some(failure),
            Err(_) => {}
        }
    }
    Err(furthest.unwrap_or_else(|| Stage::Unreachable.because("the host has no address")))
}

async fn open_at(address: SocketAddr, engine_port: u16, limit: Duration) -> Result<Socket, Failure> {
    let stream = timeout(limit, TcpStream::connect(address)).await.unwrap_or_else(|elapsed| Err(elapsed.into()));
    let stream = stream.map_err(|error| Stage::Unreachable.because(error))?;
    stream.set_nodelay(true).map_err(|error| Stage::Dropped.because(error))?;

    // The URL only supplies the Host header, and the engine accepts no other.
    let url = format!("ws://localhost:{engine_port}/");
    let config =
        WebSocketConfig::default().max_message_size(Some(MAX_REPLY_BYTES)).max_frame_size(Some(MAX_REPLY_BYTES));
    match timeout(limit, client_async_with_config(url, stream, Some(config))).await {
        Ok(Ok((socket, _))) => Ok(socket),
        Ok(Err(SocketError::Http(response))) => {
            Err(Stage::Rejected.because(format_args!("it answered HTTP {}", response.status())))
        }
        Ok(Err(error)) => Err(Stage::Dropped.because(describe(&error))),
        Err(_) => Err(Stage::Dropped.because(format_args!("no WebSocket handshake within {limit:.0?}"))),
    }
}
