//! No sync is final: what leaves the source is parked, and takes up its slot, edits and references when it returns.
//!
//! Entries say that an object has left before it is moved, and that it is back only after it has been. The head says
//! meanwhile that the attic is unsettled, so that the sync after a cut looks at all of it again.

mod boxes;
mod clean;
mod forget;
mod leaving;
mod notes;
mod park;
mod shelves;
mod tidy;
mod unpark;
mod unused;

pub(crate) use self::clean::{clean, clean_abandoned, clear_out};
pub(super) use self::park::{Revisit, park, preview};
pub(super) use self::unpark::unpark;
use super::{Progressed, Writer};

/// It has to be acknowledged before the first entry changes.
async fn unsettle(writer: &mut Writer<'_>) -> Progressed<()> {
    if !std::mem::replace(&mut writer.ledger.head.is_attic_unsettled, true) {
        writer.ledger.write_head(writer.world).await?;
    }
    Ok(())
}
