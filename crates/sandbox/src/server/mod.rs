//! The thread that listens on the sandbox's port.

mod announce;
mod http;
mod inbox;
mod pieces;
mod socket;

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::oneshot;

use crate::Error;
use crate::engine::Shared;
use announce::Announcer;

/// Dropping a reply of the greatest depth recurses once for each level.
const STACK_BYTES: usize = 16 << 20;
const ACCEPT_RETRY: Duration = Duration::from_millis(50);

pub(crate) struct Server {
    pub port: u16,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    pub fn start(shared: &Arc<Shared>, port: u16) -> Result<Self, Error> {
        if let Some(address) = shared.options.announce_to.filter(|address| !address.ip().is_loopback()) {
            return Err(Error::NotLoopback(address));
        }
        Self::listen(shared.clone(), port).map_err(|cause| Error::Listen { port, cause })
    }

    fn listen(shared: Arc<Shared>, port: u16) -> io::Result<Self> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port();
        let announcer = Announcer::new(&shared.options, port)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _context = runtime.enter();
            TcpListener::from_std(listener)?
        };
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("sandbox".into()).stack_size(STACK_BYTES).spawn(move || {
            runtime.spawn(accept(listener, port, shared));
            if let Some(announcer) = announcer {
                runtime.spawn(announcer.run());
            }
            // The sender is dropped rather than used.
            let _ = runtime.block_on(stopped);
        })?;
        Ok(Self { port, running: Some((stop, thread)) })
    }

    /// By the time this returns, every socket is closed.
    pub fn stop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            // A panic there has already been printed.
            let _ = thread.join();
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}

async fn accept(listener: TcpListener, port: u16, shared: Arc<Shared>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(tokio::spawn(http::serve(stream, port, shared.clone()))),
            // Most likely the process is out of file handles for now.
            Err(_) => tokio::time::sleep(ACCEPT_RETRY).await,
        }
    }
}
