//! How a sandbox is set up.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

/// How a sandbox is set up. The default suits tests: any free port, and no delays.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The loopback port; 0 picks a free one.
    pub port: u16,
    /// How long each reply other than an import's is held back. Requests are applied at once, so delays overlap.
    pub reply_delay: Duration,
    /// How long each import's reply is held back. At zero, a second import in flight goes unnoticed.
    pub import_delay: Duration,
    /// Whether a request that the engine accepts is refused all the same if it has a flaw, such as a field that the
    /// engine would drop, no `messageId`, a list that is too short, or a size that stalls the world.
    pub strict: bool,
    /// Whether the engine can open the client's file paths.
    pub files: bool,
    /// Whether vertices, pixels and samples are kept. If not, only their counts are, and image files are not decoded.
    pub keep_assets: bool,
    /// Whether to keep entries for [`take_log`](crate::Sandbox::take_log). Turn it off for long runs and benchmarks.
    #[doc(hidden)]
    pub log: bool,
    /// Whether to keep messages for [`take_recording`](crate::Sandbox::take_recording).
    #[doc(hidden)]
    pub record: bool,
    /// Whether members that were never set hold the engine's defaults, where those are known. If not, they are zero.
    pub engine_defaults: bool,
    /// Whether `CreateBipedAvatar` rearranges a rig as the engine is known to. If not, the call is only recorded.
    pub avatar_setup: bool,
    /// Whether a client reads a driven member as its driver has it. If not, it reads what was written.
    #[doc(hidden)]
    pub driven_reads: bool,
    /// Whether the world's clock follows the real one. If not, only [`advance`](crate::Sandbox::advance) moves it.
    pub real_time: bool,
    /// A loopback address to send discovery announcements to.
    #[doc(hidden)]
    pub announce_to: Option<SocketAddr>,
    /// The time between announcements. The first is sent at once.
    #[doc(hidden)]
    pub announce_every: Duration,
    /// The session name in announcements.
    #[doc(hidden)]
    pub name: String,
    /// A copy of the npm package `three` for the preview page. Without one, the browser gets it from a public CDN.
    #[doc(hidden)]
    pub three_folder: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            port: 0,
            reply_delay: Duration::ZERO,
            import_delay: Duration::ZERO,
            strict: true,
            files: true,
            keep_assets: true,
            log: true,
            record: false,
            engine_defaults: true,
            avatar_setup: true,
            driven_reads: true,
            real_time: false,
            announce_to: None,
            announce_every: Duration::from_secs(1),
            name: "Sandbox".into(),
            three_folder: None,
        }
    }
}
