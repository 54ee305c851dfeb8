//! Finding worlds by the datagrams that they broadcast.

use std::{
    collections::BTreeMap,
    io,
    net::{IpAddr, Ipv4Addr, SocketAddr},
    time::{Duration, Instant},
};

use socket2::{Domain, Socket, Type};
use tokio::net::UdpSocket;

use crate::Endpoint;

const EXPIRY: Duration = Duration::from_secs(25);
/// Anyone on the network can announce, so the list has a limit.
const MAX_WORLDS: usize = 1024;

records! {
    /// What a linked world broadcasts every 10 seconds.
    pub struct Announcement with new {
        /// May change.
        session_name: String = "sessionName",
        /// Constant while the world runs.
        session_id: String = "sessionID",
        /// Negative once the link is closed.
        link_port: i32 = "linkPort",
    }
}

/// A world whose link is open.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AnnouncedWorld {
    /// The session's name, which may hold rich text tags.
    pub name: String,
    /// The session's ID.
    pub session_id: String,
    /// Its port on this machine. The engine accepts no other host, whatever `source` is.
    pub endpoint: Endpoint,
    /// Where the announcement came from: often this machine's own network address, but it may be a neighbour's.
    pub source: IpAddr,
}

/// The worlds that have announced themselves lately.
#[derive(Clone, Debug, Default)]
pub struct WorldList {
    by_session: BTreeMap<String, (AnnouncedWorld, Instant)>,
}

impl WorldList {
    /// Takes in a datagram, and says whether it was an announcement.
    pub fn record(&mut self, datagram: &[u8], source: IpAddr, now: Instant) -> bool {
        let Ok(Announcement { session_name: name, session_id, link_port }) = serde_json::from_slice(datagram) else {
            return false;
        };
        self.by_session.retain(|_, (_, heard)| now.duration_since(*heard) < EXPIRY);
        let has_room = self.by_session.len() < MAX_WORLDS || self.by_session.contains_key(&session_id);
        match u16::try_from(link_port) {
            _ if session_id.is_empty() => return false,
            _ if link_port < 0 => self.by_session.remove(&session_id),
            Ok(port @ 1..) if has_room => {
                let world = AnnouncedWorld { name, session_id, endpoint: Endpoint::local(port), source };
                self.by_session.insert(world.session_id.clone(), (world, now))
            }
            _ => return false,
        };
        true
    }

    /// The worlds heard in the 25 seconds before `now` that have not closed, by name.
    pub fn open_at(&self, now: Instant) -> Vec<AnnouncedWorld> {
        let fresh = self.by_session.values().filter(|(_, heard)| now.duration_since(*heard) < EXPIRY);
        let mut worlds: Vec<_> = fresh.map(|(world, _)| world.clone()).collect();
        worlds.sort_by(|a, b| a.name.cmp(&b.name));
        worlds
    }
}

/// Listens for announcements.
#[derive(Debug)]
pub struct Discovery {
    socket: UdpSocket,
    list: WorldList,
}

impl Discovery {
    /// Where to listen for real worlds.
    pub const DEFAULT_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::UNSPECIFIED), 12512);

    /// Starts listening, sharing the port with other programs. Needs a Tokio runtime.
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
        // Asked for any free port, a sharing socket could be given another listener's.
        if address.port() != 0 {
            socket.set_reuse_address(true)?;
            #[cfg(target_vendor = "apple")]
            socket.set_reuse_port(true)?;
        }
        socket.set_nonblocking(true)?;
        socket.bind(&address.into())?;
        Ok(Self { socket: UdpSocket::from_std(socket.into())?, list: WorldList::default() })
    }

    /// The address that it listens on.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// Waits for the next announcement, skipping junk. Safe to cancel.
    pub async fn heard(&mut self) -> io::Result<()> {
        let mut datagram = vec![0; 1 << 16];
        loop {
            let (length, source) = self.socket.recv_from(&mut datagram).await?;
            if self.list.record(&datagram[..length], source.ip(), Instant::now()) {
                return Ok(());
            }
        }
    }

    /// The worlds known to be open now, by name.
    pub fn worlds(&self) -> Vec<AnnouncedWorld> {
        self.list.open_at(Instant::now())
    }

    /// Listens for so long, then lists the open worlds. In 12 seconds, every world is heard once.
    pub async fn listen(&mut self, duration: Duration) -> io::Result<Vec<AnnouncedWorld>> {
        let mut end = std::pin::pin!(tokio::time::sleep(duration));
        loop {
            tokio::select! {
                () = &mut end => return Ok(self.worlds()),
                heard = self.heard() => heard?,
            }
        }
    }
}
