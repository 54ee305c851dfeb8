//! The port: who is let in, the HTTP pages, delays and announcements.

use std::net::UdpSocket;
use std::time::{Duration, Instant};

use resobridge_link::{Client, Endpoint, Operation, Slot, Timeouts};
use resobridge_sandbox::{Error, Options, Sandbox};
use serde_json::{Value, json};

use crate::peer::*;

const UPGRADE: &str = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n";

#[tokio::test]
async fn the_real_client_works_from_async_code() {
    let sandbox = Sandbox::start(Options::default()).unwrap();
    let client = Client::connect(&Endpoint::local(sandbox.port()), &Timeouts::default()).await.unwrap();
    let add = client.request("adding", Operation::AddSlot { data: Slot::new("a") });
    let (changes, reply) = tokio::join!(sandbox.changed(0), add);
    assert!(changes > 0 && reply.is_ok());
    assert_eq!(sandbox.tree(), "Root\n  Slot\n");
    drop(sandbox);
    client.closed().await;
}

#[test]
fn other_hosts_and_origins_are_refused() {
    let (sandbox, _peer) = start();
    let port = sandbox.port();
    for (request, more) in [("GET /", UPGRADE), ("GET /tree", "")] {
        let status = |header: &str| http(port, request, &format!("{more}{header}\r\n")).0;
        assert_eq!(status(&format!("Host: 127.0.0.1:{port}")), 400);
        assert_eq!(status("Host: localhost"), 400);
        for header in
            ["Origin: https://example.com", "Origin: null", "Origin: http://localhost", "Sec-Fetch-Site: same-site"]
        {
            assert_eq!(status(header), 403, "{header}");
        }
    }
    assert_eq!(http(port, "GET /tree", &format!("Origin: http://localhost:{port}\r\n")), (200, "Root\n".into()));
}

#[test]
fn only_tools_can_drop_and_reload() {
    let (sandbox, mut peer) = start();
    let port = sandbox.port();
    for request in ["GET /drop", "GET /reload"] {
        for header in ["User-Agent: Mozilla/5.0", "Sec-Fetch-Site: none", &format!("Origin: http://localhost:{port}")] {
            assert_eq!(http(port, request, &format!("{header}\r\n")).0, 403);
        }
    }
    peer.ok(add_slot("a", "Root"));
    assert_eq!(http(port, "GET /drop", "").0, 200);
    assert_eq!((peer.receive(), sandbox.slot_id("a")), (None, Some("a".into())));
    assert_eq!(http(port, "POST /reload", "").0, 200);
    assert_eq!(sandbox.slot_id("a").unwrap(), "Reso_1");
}

#[test]
fn a_link_from_another_site_opens_the_page_and_nothing_else() {
    let (sandbox, _peer) = start();
    let status = |request, destination| {
        let headers =
            format!("Sec-Fetch-Site: cross-site\r\nSec-Fetch-Mode: navigate\r\nSec-Fetch-Dest: {destination}\r\n");
        http(sandbox.port(), request, &headers).0
    };
    assert_eq!(status("GET /?time=1", "document"), 200);
    assert_eq!([status("GET /", "iframe"), status("GET /world", "document"), status("POST /", "document")], [403; 3]);
}

#[test]
fn counts_and_recording() {
    let (sandbox, mut peer) = start_with(|options| options.record = true);
    let writes = batch([add_slot("a", "Root"), add_slot("a", "Root")]);
    peer.ok(writes.clone());
    peer.import(texture(1, 1), vec![1, 2, 3, 4]);
    let texts = [writes.to_string(), texture(1, 1).to_string()];
    let recording = sandbox.take_recording();
    let recorded: Vec<_> = recording.iter().map(|message| (message.text(), message.payload())).collect();
    assert_eq!(recorded, [(&*texts[0], None), (&*texts[1], Some(&[1, 2, 3, 4][..]))]);
    let counts = json!({
        "addSlot": 2, "dataModelOperationBatch": 1, "importTexture2DRawData": 1, "connections": 1, "messages": 2,
        "writes": 2, "imports": 1, "failed": 1, "textBytes": texts.concat().len(), "payloadBytes": 4,
    });
    let stats: Value = serde_json::from_str(&http(sandbox.port(), "GET /stats", "").1).unwrap();
    assert_eq!(stats, json!({ "counts": counts, "violations": ["addSlot: ID 'a' is already in use"] }));
}

#[test]
fn replies_are_escaped_as_the_engine_does() {
    let (_sandbox, mut peer) = start();
    peer.send(add_slot("<é😀+", "Root").to_string());
    assert!(peer.receive_text().unwrap().contains(r#""\u003C\u00E9\uD83D\uDE00\u002B""#));
}

#[test]
fn replies_wait_for_their_delay() {
    let delay = Duration::from_millis(40);
    let (_sandbox, mut peer) = start_with(|options| (options.reply_delay, options.import_delay) = (delay, delay * 3));
    let start = Instant::now();
    peer.ok(add_slot("a", "Root"));
    assert!(start.elapsed() >= delay);
    peer.import(texture(1, 1), vec![0; 4]);
    assert!(start.elapsed() >= delay * 4);
}

#[test]
fn announcements_give_the_port_and_then_the_end() {
    let listener = UdpSocket::bind("127.0.0.1:0").unwrap();
    listener.set_read_timeout(Some(PATIENCE)).unwrap();
    let (sandbox, _peer) = start_with(|options| {
        (options.announce_to, options.announce_every) = (listener.local_addr().ok(), PATIENCE * 2);
    });
    let hear = || {
        let mut datagram = [0; 512];
        let length = listener.recv(&mut datagram).unwrap();
        serde_json::from_slice::<Value>(&datagram[..length]).unwrap()
    };
    let open = hear();
    assert_eq!((&open["sessionName"], &open["linkPort"]), (&json!("Sandbox"), &json!(sandbox.port())));
    drop(sandbox);
    assert_eq!(hear(), with(open, json!({ "linkPort": -1 })));
}

#[test]
fn a_taken_port_is_an_error() {
    let (sandbox, _peer) = start();
    let mut options = Options::default();
    options.port = sandbox.port();
    assert!(matches!(Sandbox::start(options), Err(Error::Listen { .. })));
}
