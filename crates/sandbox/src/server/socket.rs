//! One client's websocket.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::SinkExt;
use resobridge_link::{Envelope, Import, Invalid, Received, Reply, Request};
use serde::Serialize;
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::Message;

use super::inbox::Inbox;
use crate::assets::Payload;
use crate::engine::Shared;
use crate::error::{Error, Result};
use crate::{Asset, Objection, Quirk, Recorded};

type Outbox = mpsc::UnboundedSender<Message>;

pub(super) struct Connection {
    shared: Arc<Shared>,
    number: u64,
    /// How many cuts there had been when it opened.
    cuts: u64,
    imports_in_flight: Arc<AtomicUsize>,
}

enum Verdict {
    Answer(Reply),
    Ignore,
    Cut,
}

impl Connection {
    pub fn open(shared: Arc<Shared>) -> Self {
        let (number, cuts) = shared.update(|engine| {
            engine.counts.connections += 1;
            if engine.faults.quirks.has(Quirk::ForgetsIdsOnConnecting) {
                engine.world.reset_ids();
            }
            (engine.events, *shared.cuts.borrow())
        });
        Self { shared, number, cuts, imports_in_flight: Arc::default() }
    }

    pub async fn run(self, stream: TcpStream, already_read: Vec<u8>) {
        let (inbox, mut sink) = Inbox::open(stream, already_read).await;
        let (outbox, mut replies) = mpsc::unbounded_channel();
        let write = async {
            while let Some(reply) = replies.recv().await
                && sink.send(reply).await.is_ok()
            {}
        };
        let mut cuts = self.shared.cuts.subscribe();
        tokio::select! {
            biased;
            _ = cuts.wait_for(|cuts| *cuts != self.cuts) => {}
            () = write => {}
            outcome = self.read(inbox, outbox) => if let Err(error) = outcome {
                let cause = format!("unreadable message: {error}");
                self.shared.update(|engine| engine.object(Objection { cause, object: None, is_refused: true }));
            }
        }
    }

    /// Returns when the connection is to end.
    async fn read(&self, mut inbox: Inbox, outbox: Outbox) -> Result<()> {
        while let Some(message) = inbox.next().await {
            let Message::Text(text) = message else {
                return Err(Error::violation("a binary message arrived without its request"));
            };
            let mut received = Request::parse_strict(&text).map_err(Error::violation)?;
            if !self.shared.options.strict {
                received = self.forgiven(received, &text);
            }
            let (import, has_payload) = match &received {
                Received::Request(Envelope { body: Request::Import(import), .. }) => {
                    (Some(import), import.payload_len().is_some())
                }
                Received::Invalid(invalid) => (None, invalid.has_payload()),
                _ => (None, false),
            };
            let overlaps = self.imports_in_flight.load(Ordering::Relaxed) > 0;
            let mut payload = None;
            if has_payload {
                let options = &self.shared.options;
                let wanted = import.filter(|import| options.record || Asset::reads_payload(import, options));
                let Some(read) = inbox.payload(wanted.and_then(Import::payload_len)).await? else { break };
                payload = Some(read);
            }
            let imported = match import {
                Some(_) if overlaps => Some(Err(Error::violation("two imports in flight on one connection"))),
                Some(import) => Some(self.import(import, payload.clone().unwrap_or_default()).await),
                None => None,
            };
            let payload_bytes = payload.as_ref().map_or(0, |payload| payload.length);
            let message = Recorded { connection: self.number, text, payload: payload.map(|payload| payload.data) };
            match self.judge(message, payload_bytes, &received, imported) {
                Verdict::Answer(reply) => self.send(&reply, import.is_some(), &outbox),
                Verdict::Ignore => {}
                Verdict::Cut => break,
            }
            // Lets the reply out, and other connections in, however much more is waiting here.
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    /// Reads a flawed request again as the engine does, which drops unknown fields and zeroes missing ones.
    fn forgiven(&self, received: Received, text: &str) -> Received {
        let flaws: Vec<&Invalid> = match &received {
            Received::Invalid(invalid) => vec![invalid],
            Received::Batch(batch) => batch.body.iter().filter_map(|operation| operation.as_ref().err()).collect(),
            _ => Vec::new(),
        };
        let lenient = (!flaws.is_empty()).then(|| serde_json::from_str::<Envelope>(text).ok()).flatten();
        let Some(Envelope { message_id, body, .. }) = lenient else { return received };
        self.shared.update(|engine| {
            // To leave out the ID costs a client nothing but the reply's address.
            for flaw in flaws.iter().filter(|flaw| flaw.message_id.is_some()) {
                let cause = format!("{}: {}", flaw.kind, flaw.error);
                engine.object(Objection { cause, object: None, is_refused: false });
            }
        });
        match body {
            Request::Batch(all) => Received::Batch(Envelope::new(message_id, all.into_iter().map(Ok).collect())),
            body => Received::Request(Envelope::new(message_id, body)),
        }
    }

    async fn import(&self, import: &Import, payload: Payload) -> Result<Asset> {
        if import.payload_len().is_some() {
            return Asset::import(import, &payload, &self.shared.options);
        }
        let (import, shared) = (import.clone(), self.shared.clone());
        let reading = tokio::task::spawn_blocking(move || Asset::import(&import, &payload, &shared.options));
        reading.await.map_err(Error::failure)?
    }

    fn judge(
        &self,
        message: Recorded,
        payload_bytes: u64,
        received: &Received,
        imported: Option<Result<Asset>>,
    ) -> Verdict {
        self.shared.update(|engine| {
            // What was already buffered at a cut must not reach a reloaded world.
            if *self.shared.cuts.borrow() != self.cuts || engine.faults.cut_before.strikes() {
                return Verdict::Cut;
            }
            engine.counts.messages += 1;
            engine.counts.text_bytes += message.text.len() as u64;
            engine.counts.payload_bytes += payload_bytes;
            if let Some(recording) = &mut engine.recording {
                recording.push(message);
            }
            if engine.faults.is_silent {
                return Verdict::Ignore;
            }
            let failed_before = engine.counts.failed;
            let reply = engine.answer(received, imported);
            let is_fatal =
                engine.counts.failed > failed_before && std::mem::take(&mut engine.faults.cuts_after_failure);
            if engine.faults.cut_after.strikes() || is_fatal { Verdict::Cut } else { Verdict::Answer(reply) }
        })
    }

    /// A send fails only once the connection is over.
    fn send(&self, reply: &Reply, is_import: bool, outbox: &Outbox) {
        let message = serialize(reply);
        let options = &self.shared.options;
        let delay = if is_import { options.import_delay } else { options.reply_delay };
        if delay.is_zero() && !(is_import && *self.shared.holds_imports.borrow()) {
            return drop(outbox.send(message));
        }
        let (outbox, in_flight) = (outbox.clone(), self.imports_in_flight.clone());
        let (elapsed, mut holds) = (tokio::time::sleep(delay), self.shared.holds_imports.subscribe());
        in_flight.fetch_add(is_import.into(), Ordering::Relaxed);
        tokio::spawn(async move {
            elapsed.await;
            drop(holds.wait_for(|holds| !(*holds && is_import)).await);
            in_flight.fetch_sub(is_import.into(), Ordering::Relaxed);
            drop(outbox.send(message));
        });
    }
}

fn serialize(reply: &Reply) -> Message {
    let mut json = Vec::new();
    if let Err(error) = reply.serialize(&mut serde_json::Serializer::with_formatter(&mut json, EngineEscapes)) {
        return serialize(&Reply::failure(reply.source_message_id.clone(), error.to_string()));
    }
    Message::text(String::from_utf8(json).unwrap_or_default())
}

/// Escapes as much as the engine does, so that a client cannot count on borrowing strings.
struct EngineEscapes;

impl serde_json::ser::Formatter for EngineEscapes {
    fn write_string_fragment<W: ?Sized + io::Write>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        let is_plain = |byte: u8| byte.is_ascii() && !matches!(byte, b'<' | b'>' | b'+' | b'\'' | b'&');
        if fragment.bytes().all(is_plain) {
            return writer.write_all(fragment.as_bytes());
        }
        fragment.encode_utf16().try_for_each(|unit| match u8::try_from(unit) {
            Ok(byte) if is_plain(byte) => writer.write_all(&[byte]),
            _ => write!(writer, "\\u{unit:04X}"),
        })
    }
}
