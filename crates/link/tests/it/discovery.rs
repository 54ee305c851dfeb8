use std::{
    net::{Ipv4Addr, UdpSocket},
    time::{Duration, Instant},
};

use resobridge_link::{Discovery, Endpoint, WorldList};
use serde_json::json;

fn datagram(name: &str, id: &str, port: i32) -> Vec<u8> {
    json!({"sessionName": name, "sessionID": id, "linkPort": port}).to_string().into_bytes()
}

#[test]
fn worlds_are_renamed_closed_and_forgotten() {
    let (mut list, start) = (WorldList::default(), Instant::now());
    let at = |seconds| start + Duration::from_secs(seconds);
    for (seconds, name, id, port) in
        [(0, "Old", "1", 10), (0, "Quiet", "2", 20), (5, "Shut", "3", 30), (10, "Zoo", "1", 10), (10, "Shut", "3", -1)]
    {
        assert!(list.record(&datagram(name, id, port), Ipv4Addr::LOCALHOST.into(), at(seconds)));
    }
    let names = |seconds| list.open_at(at(seconds)).into_iter().map(|world| world.name).collect::<Vec<_>>();
    assert_eq!(names(24), ["Quiet", "Zoo"]);
    assert_eq!(names(25), ["Zoo"]);
}

#[tokio::test]
async fn junk_is_skipped() {
    let mut discovery = Discovery::bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let sender = UdpSocket::bind("127.0.0.1:0").unwrap();
    let junk = [vec![0xFF], b"null".into(), datagram("A", "", 1), datagram("B", "b", 0), datagram("C", "c", 70_000)];
    for datagram in junk.into_iter().chain([datagram("工房", "S-1", 4000)]) {
        sender.send_to(&datagram, discovery.local_addr().unwrap()).unwrap();
    }
    discovery.heard().await.unwrap();
    let worlds = discovery.listen(Duration::from_millis(1)).await.unwrap();
    let [world] = &worlds[..] else { panic!("{worlds:?}") };
    assert_eq!((world.name.as_str(), &world.endpoint), ("工房", &Endpoint::local(4000)));
}

#[tokio::test]
async fn the_port_is_shared() {
    let address = Discovery::bind("127.0.0.1:0".parse().unwrap()).unwrap().local_addr().unwrap();
    let _first = Discovery::bind(address).unwrap();
    assert_eq!(Discovery::bind(address).unwrap().local_addr().unwrap(), address);
}
