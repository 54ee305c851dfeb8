use std::time::Duration;

use resobridge_link::{Client, Endpoint, Error, SessionData, Timeouts};

use crate::mock::{Server, forwarder, reserve_port};

#[test]
fn addresses_parse_as_people_type_them() {
    for text in ["4000", " 4000\r\n", "localhost:4000", "ws://localhost:4000", "WS://LocalHost:4000/"] {
        assert_eq!(text.parse(), Ok(Endpoint::local(4000)), "{text:?}");
    }
    for (text, tunnelled) in [("ws://127.0.0.1:1", false), ("ws://[::1]:2", false), ("ws://headless.example:3", true)] {
        let endpoint: Endpoint = text.parse().unwrap();
        assert_eq!((endpoint.to_string().as_str(), endpoint.may_be_tunnelled()), (text, tunnelled));
    }
    for (text, cause) in [
        ("", "port from 1"),
        ("0", "port from 1"),
        ("65536", "port from 1"),
        ("ws://localhost", "port from 1"),
        ("wss://localhost:1", "only ws://"),
        ("ws://localhost:1/world", "follow the port"),
        ("ws://a b:1", "host"),
        (":1", "host"),
    ] {
        assert!(text.parse::<Endpoint>().unwrap_err().to_string().contains(cause), "{text:?}");
    }
}

#[tokio::test]
async fn either_loopback_address_is_reached_under_any_spelling() {
    // Some machines have no IPv6.
    for server in [Some(Server::new()), Server::on_ipv6()].into_iter().flatten() {
        for host in ["localhost", "127.0.0.1", "[::1]"] {
            let (endpoint, timeouts) = (format!("ws://{host}:{}", server.port).parse().unwrap(), Timeouts::default());
            let (client, _peer) = tokio::join!(Client::connect(&endpoint, &timeouts), server.greet());
            assert_eq!(client.unwrap().session().resonite_version, "2026.1");
        }
    }
}

#[tokio::test]
async fn a_tunnel_needs_the_engine_port() {
    let (server, timeouts) = (Server::new(), Timeouts::default());
    let endpoint = Endpoint::local(forwarder(server.port));
    let (client, _) = tokio::join!(Client::connect(&endpoint, &timeouts), server.accept());
    let message = client.unwrap_err().to_string();
    assert!(message.contains("HTTP 400") && message.contains("--engine-port"), "{message}");

    let endpoint = endpoint.with_engine_port(server.port);
    let (client, _peer) = tokio::join!(Client::connect(&endpoint, &timeouts), server.greet());
    assert!(client.unwrap().endpoint().may_be_tunnelled());
}

#[tokio::test]
async fn a_dropped_first_request_is_retried() {
    let (server, timeouts) = (Server::new(), Timeouts::default());
    let endpoint = Endpoint::local(server.port);
    let (client, _peer) = tokio::join!(Client::connect(&endpoint, &timeouts), async {
        server.accept().await.unwrap().request().await;
        server.greet().await
    });
    assert!(!client.unwrap().is_closed());
}

#[tokio::test]
async fn a_silent_world_is_given_up_on() {
    let (server, mut timeouts) = (Server::new(), Timeouts::default());
    (timeouts.greeting, timeouts.attempts) = (Duration::from_millis(20), 2);
    let endpoint = Endpoint::local(server.port);
    let (client, _peers) =
        tokio::join!(Client::connect(&endpoint, &timeouts), async { (server.accept().await, server.accept().await) });
    assert!(matches!(client, Err(Error::Connect { cause, .. }) if cause.contains("did not answer within 20ms")));
}

#[tokio::test]
async fn a_closed_port_says_how_to_enable_the_link() {
    let (port, _not_listening) = reserve_port();
    let endpoint = Endpoint::local(port);
    let message = Client::connect(&endpoint, &Timeouts::default()).await.unwrap_err().to_string();
    assert!(message.contains(&endpoint.to_string()) && message.contains("Enable ResoniteLink"), "{message}");
}

#[test]
fn other_protocol_versions_get_a_warning() {
    let warning = |version: &str| SessionData::new(String::new(), version.into(), String::new()).version_warning();
    assert_eq!((warning("0.13.1.0"), warning("0.13.0.0")), (None, None));
    assert!(warning("0.9.2.0").unwrap().contains("update Resonite"));
    for version in ["0.13.2.0", "0.100.0", "1.0", ""] {
        assert!(warning(version).unwrap().contains("update resobridge"), "{version}");
    }
}
