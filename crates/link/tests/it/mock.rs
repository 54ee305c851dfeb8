//! A server on loopback whose every move a test makes itself.

use std::{
    io::ErrorKind,
    net::{Ipv4Addr, Ipv6Addr},
};

use futures_util::{SinkExt, StreamExt};
use resobridge_link::{Client, Endpoint, Operation, Timeouts};
use serde_json::{Value as Json, json};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio_tungstenite::{
    WebSocketStream, accept_hdr_async_with_config,
    tungstenite::{
        Message,
        handshake::server::{Request, Response},
        protocol::WebSocketConfig,
    },
};

/// Binds one free port on 127.0.0.1 and, if the machine has it, ::1. The client may try both, so both must be ours.
pub fn reserve_port() -> (u16, Vec<TcpSocket>) {
    loop {
        let v4 = TcpSocket::new_v4().unwrap();
        v4.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
        let port = v4.local_addr().unwrap().port();
        match TcpSocket::new_v6().and_then(|v6| v6.bind((Ipv6Addr::LOCALHOST, port).into()).map(|()| v6)) {
            Err(error) if error.kind() == ErrorKind::AddrInUse => {}
            v6 => return (port, [v4].into_iter().chain(v6).collect()),
        }
    }
}

pub struct Server {
    listener: TcpListener,
    pub port: u16,
    _other_address: Vec<TcpSocket>,
}

impl Server {
    pub fn new() -> Self {
        let (port, mut sockets) = reserve_port();
        Self { listener: sockets.remove(0).listen(16).unwrap(), port, _other_address: sockets }
    }

    pub fn on_ipv6() -> Option<Self> {
        let (port, mut sockets) = reserve_port();
        let listener = sockets.split_off(1).pop()?.listen(16).unwrap();
        Some(Self { listener, port, _other_address: sockets })
    }

    /// Like the engine, answers HTTP 400 to any Host but its own.
    pub async fn accept(&self) -> Option<Peer> {
        let check_host = |request: &Request, response: Response| {
            if request.headers()["Host"] == format!("localhost:{}", self.port) {
                Ok(response)
            } else {
                Err(Response::builder().status(400).body(None).unwrap())
            }
        };
        let stream = self.listener.accept().await.unwrap().0;
        let config = WebSocketConfig::default().max_message_size(None);
        accept_hdr_async_with_config(stream, check_host, Some(config)).await.ok().map(Peer)
    }

    pub async fn greet(&self) -> Peer {
        let mut peer = self.accept().await.unwrap();
        let request = peer.request().await;
        assert_eq!(request["$type"], "requestSessionData");
        let session = json!({"$type": "sessionData", "resoniteVersion": "2026.1", "resoniteLinkVersion": "0.13.1.0"});
        peer.send(success(&request, session)).await;
        peer
    }
}

pub struct Peer(pub WebSocketStream<TcpStream>);

impl Peer {
    pub async fn message(&mut self) -> Message {
        self.0.next().await.unwrap().unwrap()
    }

    pub async fn request(&mut self) -> Json {
        let Message::Text(text) = self.message().await else { panic!("expected a text message") };
        serde_json::from_str(&text).unwrap()
    }

    pub async fn send(&mut self, text: impl ToString) {
        self.0.send(Message::text(text.to_string())).await.unwrap();
    }
}

pub fn success(request: &Json, mut reply: Json) -> Json {
    reply["sourceMessageId"] = request["messageId"].clone();
    reply["success"] = true.into();
    reply
}

/// A reply that shows which `removeSlot` it answers.
pub fn echo(request: &Json) -> Json {
    success(request, json!({"$type": "newEntityId", "entityId": request["slotId"]}))
}

pub fn remove(slot_id: &str) -> Operation {
    Operation::RemoveSlot { slot_id: slot_id.into() }
}

pub async fn connected(adjust: impl FnOnce(&mut Timeouts)) -> (Client, Peer) {
    let mut timeouts = Timeouts::default();
    adjust(&mut timeouts);
    let server = Server::new();
    let endpoint = Endpoint::local(server.port);
    let (client, peer) = tokio::join!(Client::connect(&endpoint, &timeouts), server.greet());
    (client.unwrap(), peer)
}

/// Forwards a free loopback port to `port`, as an SSH tunnel would.
pub fn forwarder(port: u16) -> u16 {
    let server = Server::new();
    let entrance = server.port;
    tokio::spawn(async move {
        let Server { listener, _other_address, .. } = server;
        while let Ok((mut near, _)) = listener.accept().await {
            let mut far = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
            tokio::spawn(async move { tokio::io::copy_bidirectional(&mut near, &mut far).await });
        }
    });
    entrance
}
