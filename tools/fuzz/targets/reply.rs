//! What a world sends: replies and announcements. Also requests, as the sandbox reads them.

#![no_main]

use std::net::Ipv4Addr;
use std::time::Instant;

use resobridge_link::{Reply, Request, WorldList};

libfuzzer_sys::fuzz_target!(|text: &str| {
    WorldList::default().record(text.as_bytes(), Ipv4Addr::LOCALHOST.into(), Instant::now());
    Request::parse_strict(text).ok();
    let Some(Ok(written)) = Reply::parse(text).ok().map(|reply| serde_json::to_string(&reply)) else { return };
    assert_eq!(serde_json::to_string(&Reply::parse(&written).unwrap()).unwrap(), written);
});
