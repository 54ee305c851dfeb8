//! Empties the attics of a whole world.

use std::time::Instant;

use resobridge_link::Client;

use crate::error::{Error, Result};
use crate::ledger::{Ledger, Listings};
use crate::lock::SceneLock;
use crate::plan::{self, Halt, Tally, Writer};
use crate::world::World;
use crate::{Report, Settings};

/// Destroys what syncs have parked in the world, with its in-world edits. What anything in the world still refers to
/// stays, and so does whatever is not ours. It reads the whole world.
pub async fn clean(settings: &Settings) -> Result<Report> {
    let started = Instant::now();
    let world = World { client: Client::connect(&settings.endpoint, &settings.timeouts).await? };
    let (mut tally, mut attics) = (Tally::default(), Vec::new());
    for scene in Listings::read(&world).await?.identities() {
        let _lock = SceneLock::acquire(settings.endpoint.engine_port(), &scene, || ()).await?;
        let Some(location) = Listings::read(&world).await?.find(&scene)? else { continue };
        let Some(mut ledger) = Ledger::load(&world, location, None).await? else { continue };
        ledger.repair(&world).await?;
        let cleaned = plan::clean(&mut Writer { world: &world, ledger: &mut ledger, tally: &mut tally }).await;
        attics.push(cleaned.map_err(|halt| match halt {
            Halt::Error(error) => error,
            Halt::Refused(failure) => Error::refused("emptying the attic", failure.cause),
        })?);
    }
    plan::clean_abandoned(&world, &attics, &mut tally).await?;
    let Tally { counts, diagnostics } = tally;
    Ok(Report { scene: "the attic".to_owned(), counts, diagnostics, duration: started.elapsed(), ..Report::default() })
}
