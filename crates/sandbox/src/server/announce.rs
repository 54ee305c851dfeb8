//! Discovery announcements.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use serde_json::json;

use crate::Options;

/// Announces a session until it is dropped, and then that the session has closed.
pub(super) struct Announcer {
    socket: UdpSocket,
    address: SocketAddr,
    interval: Duration,
    name: String,
    session_id: String,
    port: u16,
}

impl Announcer {
    pub fn new(options: &Options, port: u16) -> io::Result<Option<Self>> {
        let Some(address) = options.announce_to else { return Ok(None) };
        Ok(Some(Self {
            socket: UdpSocket::bind((address.ip(), 0))?,
            address,
            interval: options.announce_every,
            name: options.name.clone(),
            session_id: format!("S-{:032x}", fastrand::u128(..)),
            port,
        }))
    }

    pub async fn run(self) {
        loop {
            self.send(self.port.into());
            tokio::time::sleep(self.interval).await;
        }
    }

    fn send(&self, link_port: i32) {
        let datagram = json!({ "sessionName": self.name, "sessionID": self.session_id, "linkPort": link_port });
        // It is no fault if nobody listens.
        let _ = self.socket.send_to(datagram.to_string().as_bytes(), self.address);
    }
}

impl Drop for Announcer {
    fn drop(&mut self) {
        self.send(-1);
    }
}
