//! The task that owns the WebSocket. It reads and writes at the same time, so neither side can block the other.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::{
    SinkExt, StreamExt,
    stream::{SplitSink, SplitStream},
};
use tokio::{
    net::TcpStream,
    sync::{mpsc, oneshot},
    time::{Instant, timeout},
};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{
        Error as SocketError, Message,
        protocol::frame::{
            Frame,
            coding::{Data, OpCode},
        },
    },
};

use super::connection::{CLOSED_HERE, State};
use crate::Reply;

/// Parsed, a reply takes about six times its text.
pub(super) const MAX_REPLY_BYTES: usize = 256 << 20;
/// Masking copies each frame, so a large message goes in pieces. Between them pings are answered.
const FRAME_BYTES: usize = 1 << 20;
/// A longer reply is parsed off the runtime's own threads.
const INLINE_PARSE_BYTES: usize = 1 << 20;
const FAREWELL: Duration = Duration::from_secs(1);

pub(super) type Socket = WebSocketStream<TcpStream>;

pub(super) struct Outgoing {
    pub text: Bytes,
    /// Queued with its request, so that nothing can come between the two.
    pub payload: Option<Bytes>,
    pub written: oneshot::Sender<Written>,
}

pub(super) enum Written {
    At(Instant),
    Stalled,
}

pub(super) async fn run(
    socket: Socket,
    mut outgoing: mpsc::UnboundedReceiver<Outgoing>,
    state: Arc<State>,
    stall_limit: Duration,
) {
    let (sink, stream) = socket.split();
    let mut writer = Writer { sink, state: &state, stall_limit };
    {
        let mut writing = std::pin::pin!(writer.write_all(&mut outgoing));
        // The cause is recorded while `writing` is alive, since dropping it wakes the request being written.
        tokio::select! {
            cause = read_all(stream, &state) => state.close(cause),
            () = &mut writing => {}
            _ = state.closed() => {}
        }
    }
    drop(outgoing);
    timeout(FAREWELL, writer.sink.close()).await.ok();
}

/// Returns why the connection ended.
async fn read_all(mut stream: SplitStream<Socket>, state: &State) -> String {
    loop {
        let text = match stream.next().await {
            Some(Ok(Message::Text(text))) => text,
            Some(Ok(Message::Close(Some(frame)))) => {
                return format!("the world closed it with code {} {}", frame.code, frame.reason).trim_end().to_owned();
            }
            Some(Ok(Message::Close(None))) | None => return "the world closed it".to_owned(),
            Some(Ok(_)) => continue,
            Some(Err(error)) => return describe(&error),
        };
        let parsed = if text.len() <= INLINE_PARSE_BYTES {
            Reply::parse(&text)
        } else {
            match tokio::task::spawn_blocking(move || Reply::parse(&text)).await {
                Ok(parsed) => parsed,
                Err(error) => return error.to_string(),
            }
        };
        match parsed {
            Ok(reply) => state.deliver(reply),
            Err(error) => tracing::warn!(%error, "unreadable reply"),
        }
    }
}

pub(super) fn describe(error: &SocketError) -> String {
    use tokio_tungstenite::tungstenite::error::ProtocolError::{HandshakeIncomplete, ResetWithoutClosingHandshake};
    match error {
        SocketError::Io(error) => error.to_string(),
        SocketError::Protocol(ResetWithoutClosingHandshake | HandshakeIncomplete) => "the other end hung up".to_owned(),
        SocketError::Capacity(_) => format!("a reply is over the limit of {} MiB", MAX_REPLY_BYTES >> 20),
        other => other.to_string(),
    }
}

struct Writer<'a> {
    sink: SplitSink<Socket, Message>,
    state: &'a State,
    stall_limit: Duration,
}

enum WriteError {
    Stalled,
    Socket(SocketError),
}

impl Writer<'_> {
    /// Closes the state before it returns.
    async fn write_all(&mut self, outgoing: &mut mpsc::UnboundedReceiver<Outgoing>) {
        while let Some(Outgoing { text, payload, written }) = outgoing.recv().await {
            let mut result = self.write(Data::Text, text).await;
            if let (Ok(()), Some(payload)) = (&result, payload) {
                result = self.write(Data::Binary, payload).await;
            }
            match result {
                Ok(()) => written.send(Written::At(Instant::now())).ok(),
                Err(WriteError::Socket(error)) => return self.state.close(describe(&error)),
                Err(WriteError::Stalled) => {
                    self.state.close("the world stopped reading".to_owned());
                    written.send(Written::Stalled).ok();
                    return;
                }
            };
        }
        self.state.close(CLOSED_HERE.to_owned());
    }

    async fn write(&mut self, kind: Data, mut rest: Bytes) -> Result<(), WriteError> {
        let mut opcode = kind;
        loop {
            let piece = rest.split_to(rest.len().min(FRAME_BYTES));
            let frame = Message::Frame(Frame::message(piece, OpCode::Data(opcode), rest.is_empty()));
            let sent = timeout(self.stall_limit, self.sink.send(frame)).await.map_err(|_| WriteError::Stalled)?;
            sent.map_err(WriteError::Socket)?;
            if rest.is_empty() {
                return Ok(());
            }
            opcode = Data::Continue;
        }
    }
}
