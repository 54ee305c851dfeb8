//! The announced world that this machine last synced to, so that the next command need not wait to hear of it.

use std::path::Path;
use std::time::Duration;

use resobridge_link::{Client, Endpoint, Timeouts};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::hash_cache::replace_file;
use crate::ledger::{Head, Listings};
use crate::world::World;

const FILE: &str = "last-world-1.json";
/// Listening takes longer than this, and always works.
const PATIENCE: Duration = Duration::from_secs(2);

/// Its JSON is a stored format.
#[doc(hidden)]
#[derive(Serialize, Deserialize)]
pub struct LastWorld {
    pub name: String,
    pub port: u16,
    /// That of a scene's copy in it. Another world may get the port, and nothing else identifies a world.
    token: String,
}

impl LastWorld {
    /// Without the note, the next command only takes longer.
    pub(crate) fn remember(home: &Path, name: &str, port: u16, token: &str) {
        let json =
            serde_json::to_vec(&Self { name: name.to_owned(), port, token: token.to_owned() }).unwrap_or_default();
        if !std::fs::read(home.join(FILE)).is_ok_and(|noted| noted == json) {
            let _ = replace_file(&home.join(FILE), &json);
        }
    }

    /// The last world, if it has the `wanted` name and is still on its port.
    pub async fn still_open(home: &Path, wanted: Option<&str>) -> Option<Self> {
        let last: Self = serde_json::from_slice(&std::fs::read(home.join(FILE)).ok()?).ok()?;
        let is_wanted = wanted.is_none_or(|wanted| wanted == last.name);
        (is_wanted && matches!(tokio::time::timeout(PATIENCE, last.has_copy()).await, Ok(Ok(true)))).then_some(last)
    }

    async fn has_copy(&self) -> Result<bool> {
        let client = Client::connect(&Endpoint::local(self.port), &Timeouts::default()).await?;
        let world = World { client, turn: None };
        let ledgers: Vec<_> = Listings::read(&world).await?.scenes().filter_map(|listing| listing.ledger).collect();
        let slots = world.slots(&ledgers, 0, true).await?;
        let components = slots.iter().flatten().flat_map(|slot| &slot.components);
        Ok(components.filter_map(|component| Head::read(component).ok()).any(|head| head.token == self.token))
    }
}
