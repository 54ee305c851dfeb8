//! A server on loopback whose every move a test makes itself.

use futures_util::{SinkExt, StreamExt};
use resobridge_link::{Client, Endpoint, Operation, Timeouts};
use serde_json::{Value as Json, json};
use tokio::net::{TcpListener, TcpStream};
use tokio_tungstenite::{
    WebSocketStream, accept_hdr_async_with_config,
    tungstenite::{
        Message,
        handshake::server::{Request, Response},
        protocol::WebSocketConfig,
    },
};

pub struct Server {
    listener: TcpListener,
    pub port: u16,
}

impl Server {
    pub async fn bind(ip: &str) -> std::io::Result<Self> {
        let listener = TcpListener::bind((ip, 0)).await?;
        Ok(Self { port: listener.local_addr()?.port(), listener })
    }

    pub async fn new() -> Self {
        Self::bind("127.0.0.1").await.unwrap()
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
    let server = Server::new().await;
    let endpoint = Endpoint::local(server.port);
    let (client, peer) = tokio::join!(Client::connect(&endpoint, &timeouts), server.greet());
    (client.unwrap(), peer)
}

/// Forwards a free loopback port to `port`, as an SSH tunnel would.
pub async fn forwarder(port: u16) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let entrance = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let mut far = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
            tokio::spawn(async move { tokio::io::copy_bidirectional(&mut near, &mut far).await });
        }
    });
    entrance
}
