//! `resobridge sync`.

use std::io::{IsTerminal, stderr, stdin, stdout};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::Args;

use super::output::{Reporting, say};
use super::progress::Progress;
use super::scene::SceneArgs;
use super::shape::Shape;
use super::target::Target;
use super::{sandbox, unless_interrupted};
use crate::editor::Editor;
use crate::video_server::VideoServer;
use crate::wrong_path;

#[derive(Args)]
pub struct Sync {
    #[command(flatten)]
    scene: SceneArgs,
    /// Keep syncing as the scene's files are saved, until Ctrl-C.
    #[arg(long)]
    watch: bool,
    /// Use an embedded world instead of Resonite: print its tree, and show it in a browser.
    #[arg(long, group = "target")]
    sandbox: bool,
    /// The embedded world's port. Without it, one that stays the same for this scene, where it can.
    #[arg(long, requires = "sandbox", conflicts_with_all = ["url", "world"])]
    port: Option<u16>,
    /// Print what would be done, and change nothing.
    #[arg(long, conflicts_with_all = ["watch", "adopt"])]
    dry_run: bool,
    /// Take over a copy of the scene, such as one spawned from the inventory: its root's ID or path.
    #[arg(long, value_name = "SLOT")]
    adopt: Option<String>,
    /// Load this storage too. Repeat it for several. A first sync without it loads all, and with it only these.
    #[arg(long = "storage", value_name = "NAME")]
    storages: Vec<String>,
    /// Send images and sounds decoded, and never ask the engine to open our files.
    #[arg(long)]
    raw_imports: bool,
    /// Serve the scene's video files while watching. Only users on this computer can see them.
    #[arg(long, requires = "watch")]
    serve_videos: bool,
    /// Take unsaved edits from stdin, and stop at its end. The Blender add-on uses this.
    #[arg(long, requires = "watch", hide = true)]
    live: bool,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    shape: Shape,
}

impl Sync {
    pub async fn run(mut self) -> Result<ExitCode> {
        if let Some(mistake) = wrong_path::explain(&std::path::absolute(&self.scene.scene)?) {
            bail!(mistake);
        }
        let preview = self.sandbox.then(|| sandbox::embed_scene(&self.scene.scene, self.port)).transpose()?;
        let embedded = preview.as_ref().map(|preview| &preview.world);
        let mut settings = self.target.settings_or_embedded(embedded).await?;
        settings.discovery = settings.discovery.filter(|_| embedded.is_none());
        settings.options = self.shape.options();
        settings.options.load_storages.clone_from(&self.storages);
        settings.adopt.clone_from(&self.adopt);
        settings.file_imports = !self.raw_imports;
        if self.serve_videos {
            self.scene.videos = Some(VideoServer::start().await.context("cannot serve the videos")?);
        }
        self.scene.editor = self.live.then(Editor::on_stdin);
        let progress = Progress::new(self.reporting, self.watch).with_preview(preview.clone());
        let mut bridge = self.scene.bridge(settings, progress);
        let lingers = self.lingers();
        if let Some(world) = embedded.filter(|_| self.watch || lingers) {
            say(format_args!("preview at {}", world.preview_url()));
        }
        let report = if self.watch {
            say(format_args!("watching {}; press Ctrl-C to stop", self.scene.scene.display()));
            let watch = async {
                tokio::select! {
                    outcome = bridge.watch() => outcome.map(drop),
                    Some(()) = Editor::closed(self.scene.editor.as_deref()) => Ok(()),
                }
            };
            unless_interrupted(watch).await.transpose()?;
            None
        } else {
            let outcome =
                unless_interrupted(async { if self.dry_run { bridge.dry_run().await } else { bridge.sync().await } })
                    .await;
            drop(bridge);
            let report = outcome.context("interrupted; the next sync finishes the work")??;
            preview.iter().for_each(|preview| preview.show_report(&report));
            Some(report)
        };
        // The tree goes first, or it would push the report off the screen.
        let concluded = embedded.map(|world| sandbox::conclude(world, !self.reporting.json && !self.dry_run));
        let concluded = if self.watch { concluded.map(sandbox::excuse) } else { concluded };
        let exit_code = report.map_or(ExitCode::SUCCESS, |report| self.reporting.show(&report));
        concluded.transpose()?;
        let Some(world) = embedded else { return Ok(exit_code) };
        if lingers {
            unless_interrupted(async {
                say(format_args!("still showing {}; press Ctrl-C to stop", world.preview_url()));
                std::future::pending::<()>().await
            })
            .await;
        }
        Ok(exit_code)
    }

    /// Whether a person is there to look at the preview after a single sync. A script must get its exit status.
    fn lingers(&self) -> bool {
        let is_attended = stdin().is_terminal() && stdout().is_terminal() && stderr().is_terminal();
        is_attended && !self.watch && !self.dry_run && !self.reporting.json && std::env::var_os("CI").is_none()
    }
}
