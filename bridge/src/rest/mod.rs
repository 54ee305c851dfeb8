//! Lets a save cost what it changes.
//!
//! A node *rests* if it and all else that its converters read are as they were at the last sync, and the ledger holds
//! just what they declared. It is left out of the snapshot, and its records out of the pairing. All later steps then work
//! on a small scene as they would on the whole. Where that might not give the whole scene's result, nothing rests.

mod alignment;
mod memo;
mod ties;
mod waking;

pub(crate) use self::memo::{Memo, Pass};
pub(crate) use self::waking::Waking;
