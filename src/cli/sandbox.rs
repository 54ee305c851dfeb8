//! `resobridge sandbox`, and what `sync --sandbox` shares with it.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use resobridge_sandbox::{Objection, Options, Sandbox};
use resobridge_scene::ContentId;

use super::output::{print, say};
use super::preview::{self, Preview};
use super::unless_interrupted;

/// The ports that are picked by name. Systems give out none of these as a free one.
const USUAL_PORTS: std::ops::Range<u16> = 20_000..30_000;
const USUAL_TRIES: u16 = 8;

#[derive(Args)]
pub struct Serve {
    /// The port to listen on. Without it, one that stays the same for this folder, where it can.
    #[arg(long)]
    port: Option<u16>,
    /// Refuse flawed requests that the engine accepts, and exit with 1 if anything was refused.
    #[arg(long)]
    strict: bool,
    /// Delay each reply, as the engine's frames do.
    #[arg(long, value_name = "MS", default_value_t = 0)]
    reply_ms: u16,
    /// Delay each import's reply.
    #[arg(long, value_name = "MS", default_value_t = 0)]
    import_ms: u16,
    /// Refuse file imports, as an engine on another machine does.
    #[arg(long)]
    no_files: bool,
    /// Check assets, then forget their data.
    #[arg(long)]
    discard_assets: bool,
}

impl Serve {
    pub async fn run(self) -> Result<ExitCode> {
        let mut options = long_running(Options::default());
        options.strict = self.strict;
        options.reply_delay = Duration::from_millis(self.reply_ms.into());
        options.import_delay = Duration::from_millis(self.import_ms.into());
        options.files = !self.no_files;
        options.keep_assets = !self.discard_assets;
        let world = start(options, Path::new("."), self.port)?;
        unless_interrupted(async {
            print(world.url());
            say(format_args!("preview at {}; press Ctrl-C to stop", world.preview_url()));
            std::future::pending::<()>().await
        })
        .await;
        let outcome = conclude(&world, true);
        (if self.strict { outcome } else { excuse(outcome) }).map(|()| ExitCode::SUCCESS)
    }
}

/// Nobody reads the log of a sandbox on the command line, and it would only grow.
pub fn long_running(mut options: Options) -> Options {
    options.log = false;
    options
}

/// The world of `doctor --sandbox`.
pub fn embed() -> Result<Arc<Sandbox>> {
    start(long_running(Options::default()), Path::new("."), Some(0)).map(Arc::new)
}

/// The world of `sync --sandbox`.
pub fn embed_scene(scene: &Path, port: Option<u16>) -> Result<Arc<Preview>> {
    start(long_running(Options::default()), scene, port).map(Preview::new)
}

/// Without a port, it tries those that go with `subject`, so that a browser's tab finds it again after a restart.
fn start(mut options: Options, subject: &Path, port: Option<u16>) -> Result<Sandbox> {
    options.real_time = true;
    options.three_folder = preview::three_folder()?;
    let subject = subject.canonicalize().unwrap_or_else(|_| subject.to_owned());
    let [high, low, ..] = *ContentId::of(subject.as_os_str().as_encoded_bytes()).as_bytes();
    let first = USUAL_PORTS.start + u16::from_be_bytes([high, low]) % (USUAL_PORTS.end - USUAL_PORTS.start);
    let start_on = |port| {
        let mut options = options.clone();
        options.port = port;
        Sandbox::start(options)
    };
    let usual = (first..first + USUAL_TRIES).filter(|_| port.is_none()).find_map(|port| start_on(port).ok());
    Ok(usual.map_or_else(|| start_on(port.unwrap_or_default()), Ok)?)
}

/// Prints the tree, and fails if a request was one that the engine might refuse or misread, and still may be.
pub fn conclude(world: &Sandbox, prints_tree: bool) -> Result<()> {
    if prints_tree {
        print(world.tree());
    }
    let line = |Objection { cause, object, .. }: Objection| match object {
        Some(object) => format!("\n  {object}: {cause}"),
        None => format!("\n  {cause}"),
    };
    let lines: String = world.objections().into_iter().map(line).collect();
    ensure!(lines.is_empty(), "the sandbox got requests that Resonite might refuse or misread:{lines}");
    Ok(())
}

/// Ctrl-C is how a command that serves is meant to end, so what it has met is only told.
pub fn excuse(conclusion: Result<()>) -> Result<()> {
    conclusion.err().into_iter().for_each(say);
    Ok(())
}
