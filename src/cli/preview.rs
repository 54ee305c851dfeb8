//! The sandbox's page, as the commands that serve it set it up and keep it informed.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use resobridge_bridge::{Event, Report};
use resobridge_sandbox::Sandbox;
use resobridge_scene::{Diagnostic, Severity};

use super::output::summary;

const THREE_VARIABLE: &str = "RESOBRIDGE_THREE";
const THREE_ENTRY: &str = "build/three.module.js";

/// The copy of three.js that the user names, or else the one that a release archive has beside the program.
pub fn three_folder() -> Result<Option<PathBuf>> {
    let Some(chosen) = std::env::var_os(THREE_VARIABLE).filter(|folder| !folder.is_empty()).map(PathBuf::from) else {
        let beside = std::env::current_exe().ok().map(|program| program.with_file_name("three"));
        return Ok(beside.filter(|folder| folder.join(THREE_ENTRY).is_file()));
    };
    ensure!(
        chosen.join(THREE_ENTRY).is_file(),
        "{THREE_VARIABLE} must name the folder of the npm package three, but {} has no {THREE_ENTRY}",
        chosen.display()
    );
    Ok(Some(chosen))
}

pub fn show_report(world: &Sandbox, report: &Report) {
    world.show_status(&summary(report), &report.diagnostics);
}

pub fn show_event(world: &Sandbox, event: &Event<'_>) {
    match event {
        Event::Connected { .. } => world.show_status("sending the scene", &[]),
        Event::Synced(report) => show_report(world, report),
        Event::SourceUnreadable(error) => {
            let cause = Diagnostic::new(Severity::Error, "source-unreadable", error.to_string());
            world.show_status("the world stays as it is until the next save", &[cause]);
        }
        _ => {}
    }
}
