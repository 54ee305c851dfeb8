//! `resobridge status`, `revert` and `unload`: the commands about a copy that is already in a world.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use resobridge_bridge::{Bridge, Edit, EditKind, Error};
use resobridge_scene::Severity;

use super::output::{Reporting, count, print, print_json, print_plan, say};
use super::progress::Progress;
use super::scene::SceneArgs;
use super::target::Target;

#[derive(Args)]
pub struct Copy {
    #[command(flatten)]
    pub scene: SceneArgs,
    #[command(flatten)]
    pub reporting: Reporting,
    #[command(flatten)]
    target: Target,
}

impl Copy {
    /// The bridge's progress bar lasts as long as the bridge does.
    pub async fn bridge(&self) -> Result<Bridge> {
        Ok(self.scene.bridge(self.target.settings().await?, Progress::new(self.reporting, false)))
    }
}

#[derive(Args)]
pub struct Status {
    /// Changes nothing: every edit is found without it.
    #[arg(long = "thorough", hide_short_help = true)]
    _thorough: bool,
    #[command(flatten)]
    copy: Copy,
}

impl Status {
    pub async fn run(self) -> Result<ExitCode> {
        let status = self.copy.bridge().await?.status().await?;
        if self.copy.reporting.json {
            print_json(&status);
        } else {
            status.edits.iter().map(line).for_each(print);
            if !status.pending.is_empty() {
                print("the next sync would:");
                print_plan(&status.pending);
            }
        }
        let conflicts = status.edits.iter().filter(|edit| edit.kind == EditKind::Conflict).count();
        say(format_args!("{} in the world, {}", count(status.edits.len(), "edit"), count(conflicts, "conflict")));
        Ok(self.copy.reporting.exit_code((conflicts > 0).then_some(Severity::Warning)))
    }
}

fn line(edit: &Edit) -> String {
    let value =
        edit.member.as_ref().zip(edit.in_world.as_ref()).map(|(member, value)| format!(": {member} is {value}"));
    let source = edit.in_source.as_ref().map(|value| format!("; the source has {value}"));
    let kind = format!("{:?}", edit.kind).to_lowercase();
    format!("{kind:<8} {}{}{}", edit.object, value.unwrap_or_default(), source.unwrap_or_default())
}

#[derive(Args)]
pub struct Revert {
    #[command(flatten)]
    copy: Copy,
    /// Only this node, what is below it and the assets they use: its names from below the root, joined by slashes.
    #[arg(help_heading = None)]
    path: Option<String>,
}

impl Revert {
    pub async fn run(self) -> Result<ExitCode> {
        let report = self.copy.bridge().await?.revert(self.path.as_deref()).await?;
        Ok(self.copy.reporting.show(&report))
    }
}

#[derive(Args)]
pub struct Unload {
    /// Remove only this storage, and sync the rest. Repeat it for several.
    #[arg(long = "storage", value_name = "NAME")]
    storages: Vec<String>,
    #[command(flatten)]
    copy: Copy,
}

impl Unload {
    pub async fn run(self) -> Result<ExitCode> {
        let mut settings = self.copy.target.settings().await?;
        let bridge = |settings| self.copy.scene.bridge(settings, Progress::new(self.copy.reporting, false));
        if !self.storages.is_empty() {
            settings.options.unload_storages = self.storages;
            let report = bridge(settings).sync().await?;
            return Ok(self.copy.reporting.show(&report));
        }
        let name = self.copy.scene.scene.to_string_lossy().into_owned();
        let by_path = bridge(settings.clone()).unload().await;
        let mut report = match by_path {
            Err(Error::NotInWorld { others, .. }) if others.contains(&name) && !self.copy.scene.scene.exists() => {
                settings.name = Some(name);
                bridge(settings).unload().await?
            }
            outcome => outcome?,
        };
        report.scene = self.copy.scene.scene.display().to_string();
        Ok(self.copy.reporting.show(&report))
    }
}
