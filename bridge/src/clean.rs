//! Empties the attics of a whole world.

use std::sync::Arc;
use std::time::Instant;

use resobridge_link::Client;

use crate::error::{Error, Result};
use crate::ledger::{Ledger, Listings};
use crate::plan::{self, Halt, Tally, Writer};
use crate::turn::Turn;
use crate::world::World;
use crate::{Report, Settings};

/// Destroys what syncs have parked in the world, with its in-world edits. What anything in the world still refers to
/// stays, and so does whatever is not ours. It reads the whole world.
pub async fn clean(settings: &Settings) -> Result<Report> {
    let started = Instant::now();
    let world = World { client: Client::connect(&settings.endpoint, &settings.timeouts).await?, turn: None };
    let (mut tally, mut attics) = (Tally::default(), Vec::new());
    for scene in Listings::read(&world).await?.identities() {
        let turn = Arc::new(Turn::begin(&world.client, &scene, || ()).await?);
        let world = World { turn: Some(Arc::clone(&turn)), ..world.clone() };
        let outcome = loop {
            match clean_scene(&world, &scene, &mut tally).await {
                Err(Error::Overtaken) => turn.wait().await?,
                outcome => break outcome,
            }
        };
        attics.extend(turn.end_with(outcome).await?);
    }
    plan::clean_abandoned(&world, &attics, &mut tally).await?;
    let Tally { counts, diagnostics, .. } = tally;
    Ok(Report { scene: "the attic".to_owned(), counts, diagnostics, duration: started.elapsed(), ..Report::default() })
}

/// Returns the tag of the scene's attic, if the scene is still there.
async fn clean_scene(world: &World, scene: &str, tally: &mut Tally) -> Result<Option<String>> {
    let Some(location) = Listings::read(world).await?.get(scene).and_then(|own| own.location()) else {
        return Ok(None);
    };
    let Some(mut ledger) = Ledger::load(world, location, None).await? else { return Ok(None) };
    ledger.repair(world).await?;
    plan::clean(&mut Writer { world, ledger: &mut ledger, tally }).await.map(Some).map_err(|halt| match halt {
        Halt::Error(error) => error,
        Halt::Refused(failure) => Error::refused("emptying the attic", failure.cause),
        Halt::NeedsWholeScene => unreachable!("nothing rests in a ledger that was just loaded"),
    })
}
