//! Reading requests as the least forgiving engine would, for servers that check their clients.

use super::request::BATCH;
use super::{Envelope, Operation, Request};
use crate::codec::{Node, ParseError, Tape, Wire};

/// A strictly read request.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "requests are not stored in bulk")]
pub enum Received {
    /// A valid request other than a batch.
    Request(Envelope),
    /// A batch, with each operation judged alone.
    Batch(Envelope<Vec<Result<Envelope<Operation>, Invalid>>>),
    /// A request that is wrong as a whole.
    Invalid(Invalid),
}

/// A request or operation that the engine would refuse or silently misread.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Invalid {
    /// Its `messageId`, if it has one.
    pub message_id: Option<String>,
    /// Its `$type`, or nothing.
    pub kind: String,
    /// What is wrong.
    pub error: ParseError,
    /// The IDs that it would have given out: those on its members and, if it adds something, that thing's own.
    pub ids: Vec<String>,
}

impl Invalid {
    fn new(request: Node<'_>, error: ParseError) -> Self {
        let text = |key: &str| request.get(key).and_then(Node::text).map(str::to_owned);
        let kind = text("$type").unwrap_or_default();
        let mut pending: Vec<Node<'_>> = match request.get("data") {
            Some(data) if kind.starts_with("add") => vec![data],
            data => data.into_iter().flat_map(Node::children).collect(),
        };
        let mut ids = Vec::new();
        while let Some(node) = pending.pop() {
            ids.extend(node.get("id").and_then(Node::text).map(str::to_owned));
            pending.extend(node.children());
        }
        Self { message_id: text("messageId"), kind, error, ids }
    }

    /// Whether a binary message follows it all the same.
    #[doc(hidden)]
    pub fn has_payload(&self) -> bool {
        self.kind.starts_with("import") && self.kind.contains("RawData")
    }
}

impl Request {
    /// Reads a request and objects to unknown fields, incomplete values, missing IDs and wrong forms of number.
    ///
    /// Fails only for text that is not a JSON object with a `$type`.
    #[doc(hidden)]
    pub fn parse_strict(text: &str) -> Result<Received, ParseError> {
        let tape = Tape::parse(text)?;
        let request = tape.strict();
        let received = match request.get("$type").and_then(Node::text) {
            None => return Err(ParseError::new("'$type' is missing")),
            Some(BATCH) => request.object(|batch| {
                let judge = |node: Node<'_>| Ok(Envelope::read(node).map_err(|error| Invalid::new(node, error)));
                let message_id = batch.field("messageId")?;
                let body = batch.read("operations", false, |node| node.elements(judge))?;
                Ok(Received::Batch(Envelope { message_id, body }))
            }),
            Some(_) => Envelope::read(request).map(Received::Request),
        };
        Ok(received.unwrap_or_else(|error| Received::Invalid(Invalid::new(request, error))))
    }
}
