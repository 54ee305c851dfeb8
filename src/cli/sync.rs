//! `resobridge sync`.

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use resobridge_link::Endpoint;
use resobridge_sandbox::{Options, Sandbox};

use super::output::{Reporting, say};
use super::progress::Progress;
use super::scene::{SceneArgs, Shape};
use super::target::Target;
use super::{sandbox, unless_interrupted};
use crate::video_server::VideoServer;

#[derive(Args)]
pub struct Sync {
    #[command(flatten)]
    scene: SceneArgs,
    /// Keep syncing as the scene's files are saved, until Ctrl-C.
    #[arg(long)]
    watch: bool,
    /// Use an embedded world instead of Resonite, and print its tree.
    #[arg(long, group = "target")]
    sandbox: bool,
    /// Print what would be done, and change nothing.
    #[arg(long, conflicts_with_all = ["watch", "adopt"])]
    dry_run: bool,
    /// Take over a copy of the scene, such as one spawned from the inventory: its root's ID or path.
    #[arg(long, value_name = "SLOT")]
    adopt: Option<String>,
    /// Send images and sounds decoded, and never ask the engine to open our files.
    #[arg(long)]
    raw_imports: bool,
    /// Serve the scene's video files while watching. Only users on this computer can see them.
    #[arg(long, requires = "watch")]
    serve_videos: bool,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    shape: Shape,
}

impl Sync {
    pub async fn run(mut self) -> Result<ExitCode> {
        let embedded = self.sandbox.then(|| Sandbox::start(sandbox::long_running(Options::default()))).transpose()?;
        let mut settings = match &embedded {
            Some(world) => self.target.settings_for(Endpoint::local(world.port())),
            None => self.target.settings().await?,
        };
        settings.discovery = settings.discovery.filter(|_| embedded.is_none());
        settings.options = self.shape.options();
        settings.adopt.clone_from(&self.adopt);
        settings.file_imports = !self.raw_imports;
        if self.serve_videos {
            self.scene.videos = Some(VideoServer::start().await.context("cannot serve the videos")?);
        }
        let mut bridge = self.scene.bridge(settings, Progress::new(self.reporting, self.watch));
        let exit_code = if self.watch {
            say(format_args!("watching {}; press Ctrl-C to stop", self.scene.scene.display()));
            unless_interrupted(bridge.watch()).await.transpose()?;
            ExitCode::SUCCESS
        } else {
            let outcome =
                unless_interrupted(async { if self.dry_run { bridge.dry_run().await } else { bridge.sync().await } })
                    .await;
            drop(bridge);
            self.reporting.show(&outcome.context("interrupted; the next sync finishes the work")??)
        };
        embedded.map_or(Ok(exit_code), |world| {
            sandbox::conclude(&world, !self.reporting.json && !self.dry_run).map(|()| exit_code)
        })
    }
}
