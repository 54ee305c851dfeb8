//! What a bridge connects to, and how.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use resobridge_link::{Discovery, Endpoint, Timeouts};

use crate::{Registry, SceneOptions};

/// How a [`Bridge`](crate::Bridge) works.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// The world's address.
    pub endpoint: Endpoint,
    /// The world's name. With it, a watch finds the world again when it comes back on another port.
    pub world_name: Option<String>,
    /// Where a watch listens for worlds' announcements, if at all.
    pub discovery: Option<SocketAddr>,
    /// The scene's identity and the name of its root, in place of the source's.
    pub name: Option<String>,
    /// What shapes the result. The world remembers these.
    pub options: SceneOptions,
    /// The ID or path of a copy to take over.
    pub adopt: Option<String>,
    /// The converters.
    pub registry: Registry,
    /// The folder for caches. Without one, nothing is kept between runs.
    pub home: Option<PathBuf>,
    /// Whether to let the engine open unmodified images itself, if it can.
    pub file_imports: bool,
    /// How long to wait for the world.
    pub timeouts: Timeouts,
    /// How often a command starts again after losing its connection.
    pub retries: u32,
    /// The pause before the first of those, which then grows.
    pub retry_pause: Duration,
}

impl Settings {
    /// The defaults, with every registered converter and no cache.
    pub fn new(endpoint: Endpoint) -> Self {
        Self {
            endpoint,
            world_name: None,
            discovery: Some(Discovery::DEFAULT_ADDRESS),
            name: None,
            options: SceneOptions::default(),
            adopt: None,
            registry: Registry::discover(),
            home: None,
            file_imports: true,
            timeouts: Timeouts::default(),
            retries: 3,
            retry_pause: Duration::from_millis(250),
        }
    }
}
