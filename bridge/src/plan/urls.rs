//! Tells a URL that a user set from one that saving the world rewrote.
//!
//! A save gives every provider a cloud URL, and a user's asset may have one too. But a user changes few providers.

use std::collections::BTreeMap;

use crate::error::Result;
use crate::ledger::digest::hash_text;
use crate::ledger::{Ledger, RecordIndex};
use crate::members::text_of;
use crate::world::{World, is_from_this_load};

const SAVED_SCHEME: &str = "resdb:";

/// How many other providers are asked whether the world has been saved.
const WITNESSES: usize = 8;

/// A provider's URL that is not the one that we set.
pub(crate) enum OtherUrl {
    SetByUser(String),
    /// Most likely the world was saved.
    Unexplained(String),
}

/// Those of `records` that are providers with another URL than we gave them.
pub(crate) async fn others(
    world: &World,
    ledger: &mut Ledger,
    records: &[RecordIndex],
) -> Result<BTreeMap<RecordIndex, OtherUrl>> {
    let mut changed = changed_urls(world, ledger, records).await?.0;
    if changed.is_empty() {
        return Ok(BTreeMap::new());
    }
    let providers = ledger.records().filter(|(_, record)| record.entry.upload.is_some() && record.id.is_some());
    let witnesses: Vec<RecordIndex> = providers.map(|(index, _)| index).take(WITNESSES).collect();
    let (rewritten, intact) = changed_urls(world, ledger, &witnesses).await?;
    let looks_saved = rewritten.values().filter(|url| url.starts_with(SAVED_SCHEME)).count() > intact + 1;
    changed.retain(|_, url| !url.is_empty());
    let judge = |(index, url): (RecordIndex, String)| {
        let may_be_saved = looks_saved || !ledger.id(index).is_some_and(|id| is_from_this_load(id));
        let is_unexplained = may_be_saved && url.starts_with(SAVED_SCHEME);
        (index, if is_unexplained { OtherUrl::Unexplained(url) } else { OtherUrl::SetByUser(url) })
    };
    Ok(changed.into_iter().map(judge).collect())
}

/// The URLs that differ, and how many do not.
async fn changed_urls(
    world: &World,
    ledger: &mut Ledger,
    records: &[RecordIndex],
) -> Result<(BTreeMap<RecordIndex, String>, usize)> {
    let uploaded = |&index: &RecordIndex| Some((index, ledger.get(index)?.entry.upload?.url));
    let (providers, hashes): (Vec<RecordIndex>, Vec<_>) = records.iter().filter_map(uploaded).unzip();
    let observed = ledger.observe(world, &providers).await?;
    let changed = providers.into_iter().zip(hashes).filter_map(|(index, sent)| {
        let url = text_of(observed.get(&index)?, "URL").unwrap_or_default();
        (hash_text(url) != sent).then(|| (index, url.to_owned()))
    });
    let changed: BTreeMap<_, _> = changed.collect();
    let intact = observed.len() - changed.len();
    Ok((changed, intact))
}
