//! `resobridge pull`, `detach` and `extract`: the commands that write scene files.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use resobridge_scene::Diagnostic;
use resobridge_scene_file::{self as scene_file, Changes, Destination, PullOptions};

use super::edits::Copy;
use super::output::{count, print, print_json, say};

#[derive(Args)]
pub struct Pull {
    /// Write an instance's edits into its scene file or prototype, so that all its instances get them.
    #[arg(long)]
    to_base: bool,
    /// List what would be pulled, and write no file.
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    copy: Copy,
    /// Only this node, what is below it and the assets they use: its names from below the root, joined by slashes.
    #[arg(help_heading = None)]
    path: Option<String>,
}

impl Pull {
    pub async fn run(self) -> Result<ExitCode> {
        let (reporting, mut bridge) = (self.copy.reporting, self.copy.bridge().await?);
        let destination = if self.to_base { Destination::Base } else { Destination::Scene };
        let options = PullOptions { destination, path: self.path.unwrap_or_default(), is_dry_run: self.dry_run };
        let pull = scene_file::Pull::run(&mut bridge, &self.copy.scene.scene, &options).await?;
        drop(bridge);
        pull.files.iter().filter(|_| !self.dry_run).for_each(|path| say_written(path));
        if reporting.json {
            let files: Vec<_> = pull.files.iter().map(|path| path.to_string_lossy()).collect();
            print_json(&serde_json::json!({ "pulled": pull.pulled, "files": files, "diagnostics": pull.diagnostics }));
        } else {
            pull.pulled.iter().for_each(print);
        }
        reporting.say_findings(&pull.diagnostics);
        say(format_args!("{} {}", count(pull.pulled.len(), "edit"), if self.dry_run { "to pull" } else { "pulled" }));
        Ok(reporting.exit_code(pull.diagnostics.iter().map(|found: &Diagnostic| found.severity).max()))
    }
}

#[derive(Args)]
pub struct Detach {
    /// The scene file.
    scene: PathBuf,
    /// The instance: its names from below the root, joined by slashes.
    node: String,
}

impl Detach {
    pub fn run(self) -> Result<ExitCode> {
        save(&scene_file::detach(&self.scene, &self.node)?)
    }
}

#[derive(Args)]
pub struct Extract {
    /// The scene file.
    scene: PathBuf,
    /// The node to extract: its names from below the root, joined by slashes.
    node: String,
    /// The new scene file, such as parts/lamp.scene.toml.
    out: PathBuf,
}

impl Extract {
    pub fn run(self) -> Result<ExitCode> {
        save(&scene_file::extract(&self.scene, &self.node, &self.out)?)
    }
}

fn save(changes: &Changes) -> Result<ExitCode> {
    changes.save()?;
    changes.files().for_each(|(path, _)| say_written(path));
    Ok(ExitCode::SUCCESS)
}

fn say_written(path: &Path) {
    say(format_args!("wrote {}", path.display()));
}
