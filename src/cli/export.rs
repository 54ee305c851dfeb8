//! `resobridge export`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use indicatif::HumanBytes;
use resobridge_bridge::{Bridge, Settings};
use resobridge_link::Endpoint;
use resobridge_sandbox::{Options, Sandbox};
use resobridge_scene::Files;

use super::output::{print_json, say};
use super::scene::Offline;
use super::{sandbox, unless_interrupted};

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    offline: Offline,
    /// The file to write.
    #[arg(long, short, value_name = "FILE.glb", value_parser = glb_path)]
    output: PathBuf,
}

impl Export {
    pub async fn run(self) -> Result<ExitCode> {
        let output = self.output.display();
        let files = Files::default();
        let (scene, registry) = self.offline.load(&files)?;
        let is_output = |path: &PathBuf| same_file::is_same_file(path, &self.output).unwrap_or(false);
        ensure!(
            !files.dependencies().keys().any(is_output),
            "the scene is made from {output}, and an export loses things. Choose another name"
        );

        let world = Sandbox::start(sandbox::long_running(Options::default()))?;
        let mut settings = Settings::new(Endpoint::local(world.port()));
        settings.discovery = None;
        settings.registry = registry;
        settings.options = self.offline.shape.options();
        // The sandbox takes some image files on trust, and would have no pixels for them.
        settings.file_imports = false;
        let mut bridge = Bridge::new(scene, settings);
        let mut report = unless_interrupted(bridge.sync()).await.context("interrupted; nothing was written")??;
        sandbox::conclude(&world, false)?;

        let export = world.read(resobridge_export::Export::of)?;
        std::fs::write(&self.output, &export.glb).map_err(|error| anyhow!("cannot write {output}: {error}"))?;
        report.diagnostics.extend(export.diagnostics);
        self.offline.reporting.say_findings(&report.diagnostics);
        if self.offline.reporting.json {
            print_json(&report);
        }
        say(format_args!("wrote {output} ({})", HumanBytes(export.glb.len() as u64)));
        Ok(self.offline.reporting.exit_code(report.worst()))
    }
}

fn glb_path(text: &str) -> Result<PathBuf, &'static str> {
    let is_glb = |path: &PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("glb"));
    Some(PathBuf::from(text)).filter(is_glb).ok_or("only binary glTF is written, so the name must end in .glb")
}
