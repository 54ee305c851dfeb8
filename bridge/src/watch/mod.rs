//! Follows a scene's files and its world for as long as it is asked to.

mod finder;
mod saves;

use std::convert::Infallible;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use self::finder::Finder;
pub(crate) use self::saves::Watcher;
use crate::Bridge;
use crate::bridge::Extent;
use crate::error::{Error, Result};
use crate::report::{Event, Report};
use crate::session::discard;
use crate::source::Loaded;

const RECONNECT: Duration = Duration::from_secs(1);

impl Bridge {
    /// Syncs now and after every save, through lost connections and restarted worlds, until the future is dropped.
    ///
    /// Each sync is reported to the observer as [`Event::Synced`]. Only an error that waiting cannot cure ends it.
    pub async fn watch(&mut self) -> Result<Infallible> {
        let (mut watcher, mut finder) = (Watcher::new(self.source.edits())?, Finder::new(&self.settings));
        self.hashes.keep_imports();
        let mut started = Instant::now();
        let first = match self.load(self.settings.options.clone()).await {
            Err(mistake @ Error::BadTarget(_)) => return Err(mistake),
            first => first,
        };
        let mut loaded: Option<Loaded> = first.inspect_err(|error| self.tell(Event::SourceUnreadable(error))).ok();
        watcher.follow(&self.files);
        let (mut is_behind, mut is_disconnected) = (true, false);
        loop {
            if let Some(loaded) = loaded.as_mut().filter(|_| is_behind) {
                match self.catch_up(loaded, Extent::Changes, Some(&mut watcher)).await {
                    Ok(report) => {
                        (is_behind, is_disconnected) = (false, false);
                        self.tell(Event::Synced(&Report { duration: started.elapsed(), ..report }));
                    }
                    Err(error @ Error::Link(_)) if !is_disconnected => {
                        is_disconnected = true;
                        self.tell(Event::Disconnected(&error));
                    }
                    Err(Error::Link(_)) => {}
                    Err(error @ Error::Refused { .. }) => {
                        (is_behind, is_disconnected) = (false, false);
                        self.tell(Event::Refused(&error));
                    }
                    Err(error @ Error::Source(_)) => {
                        is_behind = false;
                        self.tell(Event::SourceUnreadable(&error));
                    }
                    Err(error) => return Err(error),
                }
            }
            watcher.follow(&self.files);
            let client = self.session.as_ref().map(|(_, session)| session.world.client.clone());
            tokio::select! {
                Some(recent) = Watcher::next_save(Some(&mut watcher), &self.files) => {
                    started = Instant::now();
                    let options = loaded.as_ref().map_or(&self.settings.options, |loaded| &loaded.options).clone();
                    if let Some(newer) = self.reload(options, recent, Some(&mut watcher)).await {
                        discard(loaded.replace(newer));
                        is_behind = true;
                    }
                }
                Some(error) = async { Some(client.as_ref()?.closed().await) } => {
                    (self.session, is_behind, is_disconnected) = (None, true, true);
                    self.tell(Event::Disconnected(&error.into()));
                }
                endpoint = finder.moved(&self.settings, client.as_ref(), !is_disconnected) => self.settings.endpoint = endpoint,
                () = sleep(RECONNECT), if is_disconnected => started = Instant::now(),
            }
        }
    }
}
