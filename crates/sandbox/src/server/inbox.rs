//! The messages that arrive on one websocket.

use std::io::Cursor;

use futures_util::StreamExt;
use futures_util::stream::{SplitSink, SplitStream};
use resobridge_scene::memory;
use tokio::io::{AsyncReadExt, Chain, Join};
use tokio::net::TcpStream;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::mpsc;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use super::pieces::Pieces;
use crate::assets::Payload;
use crate::error::{Result, require};

/// The largest array that .NET can hold.
const MAX_MESSAGE_BYTES: usize = i32::MAX as usize;

type Socket = WebSocketStream<Join<Pieces<Chain<Cursor<Vec<u8>>, OwnedReadHalf>>, OwnedWriteHalf>>;

pub(super) struct Inbox {
    messages: SplitStream<Socket>,
    are_last: mpsc::UnboundedReceiver<bool>,
}

impl Inbox {
    pub async fn open(stream: TcpStream, already_read: Vec<u8>) -> (Self, SplitSink<Socket, Message>) {
        let limit = Some(MAX_MESSAGE_BYTES);
        let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
        let (reading, writing) = stream.into_split();
        let (pieces, are_last) = Pieces::new(Cursor::new(already_read).chain(reading));
        let socket = WebSocketStream::from_raw_socket(tokio::io::join(pieces, writing), Role::Server, Some(config));
        let (sink, messages) = socket.await.split();
        (Self { messages, are_last }, sink)
    }

    /// The next text message or binary piece. Reading on past a close lets its answer out.
    pub async fn next(&mut self) -> Option<Message> {
        loop {
            let message = self.messages.next().await?.ok()?;
            if message.is_text() || message.is_binary() {
                return Some(message);
            }
        }
    }

    /// Reads a payload, and keeps it if it should have `wanted_bytes`. `None` if the connection ends first.
    pub async fn payload(&mut self, wanted_bytes: Option<u64>) -> Result<Option<Payload>> {
        let mut kept =
            wanted_bytes.and_then(|bytes| memory::reserved(bytes.min(MAX_MESSAGE_BYTES as u64) as usize).ok());
        let mut length = 0;
        while let Some(message) = self.next().await {
            require!(message.is_binary(), "a request arrived between an import and its payload");
            let piece = message.into_data();
            length += piece.len() as u64;
            require!(length <= MAX_MESSAGE_BYTES as u64, "a payload of 2 GiB or more arrived");
            kept = kept.filter(|data| length <= data.capacity() as u64);
            kept.iter_mut().for_each(|data: &mut Vec<u8>| data.extend_from_slice(&piece));
            if self.are_last.try_recv() != Ok(false) {
                return Ok(Some(Payload { length, data: kept.unwrap_or_default().into() }));
            }
        }
        Ok(None)
    }
}
