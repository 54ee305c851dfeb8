//! Starting, stopping and watching a sandbox.

use std::fmt;
use std::mem::take;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::engine::Shared;
use crate::server::Server;
use crate::{Counts, Entry, Error, Options, Recorded, TreeStyle, World};

/// A world served on a loopback port from a thread of its own. It stops when dropped.
pub struct Sandbox {
    pub(crate) shared: Arc<Shared>,
    server: Mutex<Server>,
}

impl Sandbox {
    /// Starts an empty world, which accepts connections by the time this returns.
    pub fn start(options: Options) -> Result<Self, Error> {
        let shared = Arc::new(Shared::new(options));
        let server = Server::start(&shared, shared.options.port)?.into();
        Ok(Self { shared, server })
    }

    /// The port that it listens on, or last did.
    pub fn port(&self) -> u16 {
        self.server().port
    }

    /// `ws://localhost:PORT`
    pub fn url(&self) -> String {
        format!("ws://localhost:{}", self.port())
    }

    /// Cuts every connection. What they sent and was not yet applied is lost.
    #[doc(hidden)]
    pub fn drop_connections(&self) {
        self.shared.drop_connections();
    }

    /// Saves and reopens the world. Connections are cut, every ID and asset URL changes, and whatever is not
    /// persistent is lost, as are assets that nothing uses and what each user had for itself.
    pub fn reload(&self) {
        self.shared.reload();
    }

    /// Closes the port and every connection. The world stays, for reading or a [`restart`](Self::restart).
    #[doc(hidden)]
    pub fn stop(&self) {
        self.server().stop();
    }

    /// Stops, [reloads](Self::reload) and listens on `port`; 0 picks a free one other than the last.
    #[doc(hidden)]
    pub fn restart(&self, port: u16) -> Result<(), Error> {
        let mut server = self.server();
        server.stop();
        self.reload();
        let mut next = Server::start(&self.shared, port)?;
        if port == 0 && next.port == server.port {
            next = Server::start(&self.shared, port)?;
        }
        *server = next;
        Ok(())
    }

    /// Looks at the world, which stands still meanwhile. `look` must not use the sandbox itself.
    ///
    /// A driven member holds what was last sent for it. A [`Visitor`](crate::Visitor) sees its driven value.
    pub fn read<T>(&self, look: impl FnOnce(&World) -> T) -> T {
        look(&self.shared.lock().world)
    }

    /// The hierarchy with component types, without markers.
    pub fn tree(&self) -> String {
        self.read(|world| world.tree(TreeStyle::OUTLINE))
    }

    /// The hierarchy with every member that was written, without markers.
    pub fn detailed_tree(&self) -> String {
        self.read(|world| world.tree(TreeStyle::DETAILED))
    }

    /// Each request so far that the engine would refuse or might misread. A correct client causes none.
    pub fn violations(&self) -> Vec<String> {
        self.shared.lock().refusals.all.clone()
    }

    /// How much clients have sent since the start or the last [`take_counts`](Self::take_counts).
    #[doc(hidden)]
    pub fn counts(&self) -> Counts {
        self.shared.lock().counts.clone()
    }

    /// The counts, which start again from zero.
    #[doc(hidden)]
    pub fn take_counts(&self) -> Counts {
        take(&mut self.shared.lock().counts)
    }

    /// The writes, calls and imports that succeeded since this was last asked, oldest first. Needs [`Options::log`].
    #[doc(hidden)]
    pub fn take_log(&self) -> Vec<Entry> {
        self.shared.lock().log.as_mut().map(take).unwrap_or_default()
    }

    /// The messages handled since this was last asked, oldest first. Needs [`Options::record`].
    #[doc(hidden)]
    pub fn take_recording(&self) -> Vec<Recorded> {
        self.shared.lock().recording.as_mut().map(take).unwrap_or_default()
    }

    /// A number that grows whenever the world may have changed.
    #[doc(hidden)]
    pub fn changes(&self) -> u64 {
        *self.shared.changes.borrow()
    }

    /// Waits until [`changes`](Self::changes) is past `seen`, and returns it.
    #[doc(hidden)]
    pub async fn changed(&self, seen: u64) -> u64 {
        self.shared.changes.subscribe().wait_for(|changes| *changes > seen).await.map_or(seen, |changes| *changes)
    }

    /// Blocks until `condition` holds, and tells whether it did in time. The condition may use the sandbox to look,
    /// and is tried again after each connection, message or edit.
    #[must_use]
    pub fn wait_until(&self, timeout: Duration, mut condition: impl FnMut() -> bool) -> bool {
        let start = Instant::now();
        loop {
            let seen = self.shared.lock().events;
            if condition() {
                return true;
            }
            let Some(left) = timeout.checked_sub(start.elapsed()) else { return false };
            drop(self.shared.activity.wait_timeout_while(self.shared.lock(), left, |engine| engine.events == seen));
        }
    }

    fn server(&self) -> MutexGuard<'_, Server> {
        self.server.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Sandbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sandbox").field("port", &self.port()).finish_non_exhaustive()
    }
}
