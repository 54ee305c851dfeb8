//! Encoding a batch, and matching its replies to its operations.

use bytes::Bytes;
use serde::ser::{SerializeMap, Serializer};

use super::{check_safe, next_message_id, outcome, wrong_kind};
use crate::{Operation, Refusal, Reply, ReplyBody, codec::Fields};

/// What became of one operation. One that the world did not answer, or that could not be sent, counts as refused.
pub type Outcome = Result<ReplyBody, Refusal>;

/// Operations in their wire form, for [`Client::send_batch`](super::Client::send_batch).
#[derive(Debug)]
pub struct Batch {
    /// `None` if there is nothing to send.
    pub(super) text: Option<Bytes>,
    pub(super) checklist: Checklist,
}

#[derive(Debug)]
pub(super) struct Checklist {
    pub id: u64,
    expected: Vec<Expected>,
}

#[derive(Debug)]
enum Expected {
    Success,
    Slot,
    Component,
    NotSent(String),
}

impl Batch {
    /// The world stands still while a batch runs, so a larger one is not sent.
    pub const MAX_OPERATIONS: usize = 5000;

    /// Serializes operations. One that cannot be sent is left out, and refused in the outcomes.
    pub fn encode<'a>(operations: impl IntoIterator<Item = &'a Operation>) -> Self {
        let id = next_message_id();
        let mut text = format!(r#"{{"$type":"dataModelOperationBatch","messageId":"{id}","operations":["#).into_bytes();
        let mut expected = Vec::new();
        for (index, operation) in operations.into_iter().enumerate() {
            let start = text.len();
            expected.push(match (append(operation, id, index, &mut text), operation) {
                (Ok(()), Operation::GetSlot { .. }) => Expected::Slot,
                (Ok(()), Operation::GetComponent { .. }) => Expected::Component,
                (Ok(()), _) => Expected::Success,
                (Err(error), _) => {
                    text.truncate(start);
                    Expected::NotSent(format!("not sent: {error}"))
                }
            });
        }
        let text = text.pop_if(|last| *last == b',').map(|_| {
            text.extend(b"]}");
            text.into()
        });
        Self { text, checklist: Checklist { id, expected } }
    }

    /// The number of operations.
    pub fn len(&self) -> usize {
        self.checklist.len()
    }

    /// Whether it has no operations.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// Appends an operation and a comma.
fn append(operation: &Operation, batch_id: u64, index: usize, text: &mut Vec<u8>) -> serde_json::Result<()> {
    check_safe(operation).map_err(serde::ser::Error::custom)?;
    let mut json = serde_json::Serializer::new(&mut *text);
    let mut map = json.serialize_map(None)?;
    operation.write_fields(&mut map)?;
    map.serialize_entry("messageId", &format_args!("{batch_id}.{index}"))?;
    map.end()?;
    text.push(b',');
    Ok(())
}

impl Checklist {
    pub fn len(&self) -> usize {
        self.expected.len()
    }

    pub fn outcomes(self, replies: Vec<Reply>) -> Vec<Outcome> {
        let prefix = format!("{}.", self.id);
        let mut answers: Vec<Option<Outcome>> = vec![None; self.len()];
        for reply in replies {
            let index = reply.source_message_id.as_ref().and_then(|id| id.strip_prefix(&prefix)?.parse::<usize>().ok());
            match index.and_then(|index| answers.get_mut(index)) {
                Some(answer @ None) => *answer = Some(outcome(reply)),
                _ => tracing::warn!(id = reply.source_message_id, error = reply.error_info, "stray reply in a batch"),
            }
        }
        self.expected.into_iter().zip(answers).map(|(expected, answer)| expected.check(answer)).collect()
    }
}

impl Expected {
    fn check(self, answer: Option<Outcome>) -> Outcome {
        match (self, answer) {
            (Self::NotSent(cause), _) => Err(Refusal::new(cause)),
            (_, None) => Err(Refusal::new("the world did not answer this operation")),
            (Self::Slot, Some(Ok(body))) if !matches!(body, ReplyBody::SlotData { .. }) => Err(wrong_kind(&body)),
            (Self::Component, Some(Ok(body))) if !matches!(body, ReplyBody::ComponentData { .. }) => {
                Err(wrong_kind(&body))
            }
            (_, Some(outcome)) => outcome,
        }
    }
}
