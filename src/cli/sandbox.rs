//! `resobridge sandbox`, and what `sync --sandbox` shares with it.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use resobridge_sandbox::{Options, Sandbox};

use super::output::{print, say};
use super::{preview, unless_interrupted};

#[derive(Args)]
pub struct Serve {
    /// The port to listen on. Without it, a free one.
    #[arg(long)]
    port: Option<u16>,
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
        options.port = self.port.unwrap_or_default();
        options.reply_delay = Duration::from_millis(self.reply_ms.into());
        options.import_delay = Duration::from_millis(self.import_ms.into());
        options.files = !self.no_files;
        options.keep_assets = !self.discard_assets;
        options.real_time = true;
        options.three_folder = preview::three_folder()?;
        let world = Sandbox::start(options)?;
        unless_interrupted(async {
            print(world.url());
            say(format_args!("preview at {}; press Ctrl-C to stop", world.preview_url()));
            std::future::pending::<()>().await
        })
        .await;
        conclude(&world, true).map(|()| ExitCode::SUCCESS)
    }
}

/// Nobody reads the log of a sandbox on the command line, and it would only grow.
pub fn long_running(mut options: Options) -> Options {
    options.log = false;
    options
}

/// The world of `sync --sandbox`.
pub fn embed() -> Result<Arc<Sandbox>> {
    let mut options = long_running(Options::default());
    options.real_time = true;
    options.three_folder = preview::three_folder()?;
    Ok(Arc::new(Sandbox::start(options)?))
}

/// Prints the tree, and fails if a request was one that the engine might refuse or misread.
pub fn conclude(world: &Sandbox, prints_tree: bool) -> Result<()> {
    if prints_tree {
        print(world.tree());
    }
    let violations = world.violations();
    ensure!(
        violations.is_empty(),
        "the sandbox got requests that Resonite might refuse:\n  {}",
        violations.join("\n  ")
    );
    Ok(())
}
