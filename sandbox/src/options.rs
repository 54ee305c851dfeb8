//! How a sandbox is set up.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

/// How a sandbox is set up. The default suits tests: any free port, no delays, and a log.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The loopback port; 0 picks a free one.
    pub port: u16,
    /// How long each reply other than an import's is held back. Requests are applied at once, so delays overlap.
    pub reply_delay: Duration,
    /// How long each import's reply is held back. At zero, a second import in flight goes unnoticed.
    pub import_delay: Duration,
    /// Whether the engine can open the client's file paths.
    pub files: bool,
    /// Whether vertices, pixels and samples are kept. If not, only their counts are, and image files are not decoded.
    pub keep_assets: bool,
    /// Whether to keep entries for [`take_log`](crate::Sandbox::take_log). Turn it off for long runs and benchmarks.
    pub log: bool,
    /// Whether to keep messages for [`take_recording`](crate::Sandbox::take_recording).
    pub record: bool,
    /// Whether to fill in what is known of the engine: default values, and what avatar set-up does to a rig. Without
    /// it, unset members read as zero and no method does anything.
    pub engine_defaults: bool,
    /// A loopback address to send discovery announcements to.
    pub announce_to: Option<SocketAddr>,
    /// The time between announcements. The first is sent at once.
    pub announce_every: Duration,
    /// The session name in announcements.
    pub name: String,
    /// A copy of the npm package `three` for the preview page. Without one, the browser gets it from a public CDN.
    pub three_folder: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            port: 0,
            reply_delay: Duration::ZERO,
            import_delay: Duration::ZERO,
            files: true,
            keep_assets: true,
            log: true,
            record: false,
            engine_defaults: true,
            announce_to: None,
            announce_every: Duration::from_secs(1),
            name: "Sandbox".into(),
            three_folder: None,
        }
    }
}
