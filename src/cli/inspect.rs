//! `resobridge inspect`.

use std::collections::BTreeMap;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use indicatif::HumanBytes;
use resobridge_bridge::{ComponentChoice, Inspection, MaterialChoice, inspect};
use resobridge_scene::Files;

use super::output::{count, print, print_json, say_diagnostics};
use super::scene::Offline;

#[derive(Args)]
pub struct Inspect {
    #[command(flatten)]
    offline: Offline,
}

impl Inspect {
    pub fn run(self) -> Result<ExitCode> {
        let (scene, registry) = self.offline.load(&Files::default())?;
        let inspection = inspect(&scene, &registry, &self.offline.shape.options());
        if self.offline.reporting.json {
            print_json(&inspection);
        } else {
            print_tables(&inspection);
        }
        say_diagnostics(&inspection.diagnostics);
        Ok(self.offline.reporting.exit_code(inspection.diagnostics.iter().map(|diagnostic| diagnostic.severity).max()))
    }
}

fn print_tables(inspection: &Inspection) {
    let mut takers = BTreeMap::<_, usize>::new();
    inspection.sources.iter().for_each(|source| *takers.entry((&source.kind, fate(source))).or_default() += 1);
    let outcome = |edited| if edited { "edited the scene" } else { "changed nothing" };
    section("Passes", inspection.passes.iter().map(|pass| format!("{}: {}", pass.name, outcome(pass.edited))));
    section("Components", takers.iter().map(|((kind, fate), number)| format!("{number} x {kind}: {fate}")));
    section("Materials", inspection.materials.iter().map(material_lines));
    section(
        "Assets",
        inspection.assets.iter().map(|asset| {
            let (sent, kept) = (HumanBytes(asset.decoded_bytes), HumanBytes(asset.video_memory_bytes));
            format!("{:?} {:?}: {sent} decoded, {kept} of video memory", asset.kind, asset.name)
        }),
    );
    let (cost, memory) = (&inspection.cost, HumanBytes(inspection.cost.video_memory_bytes));
    let (slots, components) = (count(inspection.slots, "slot"), count(inspection.components, "component"));
    print(format_args!("{slots}, {components}, about {memory} of video memory"));
    let (elements, calls) = (count(cost.synced_elements, "synced element"), count(cost.draw_calls, "draw call"));
    print(format_args!("about {elements}, up to {calls}, {} with shadows", count(cost.lights_with_shadows, "light")));
}

fn section(title: &str, lines: impl ExactSizeIterator<Item = String>) {
    if lines.len() > 0 {
        print(title);
        lines.for_each(|line| print(format_args!("  {line}")));
    }
}

fn fate(source: &ComponentChoice) -> String {
    let suppressed = || source.suppressed_by.as_ref().map(|suppressor| format!("suppressed by {suppressor}"));
    source.converter.clone().or_else(suppressed).unwrap_or_else(|| "no converter".to_owned())
}

fn material_lines(material: &MaterialChoice) -> String {
    let winner = match &material.converter {
        Some(converter) if material.exact => format!("{converter}, by shader name"),
        Some(converter) => format!("{converter}, a guess"),
        None => "no converter".to_owned(),
    };
    let scores = material.scores.iter().map(|(converter, score)| format!("\n    score: {converter} {score:.2}"));
    let losses = material.losses.iter().map(|loss| format!("\n    lost: {loss}"));
    format!("{:?} ({}): {winner}{}", material.name, material.shader, scores.chain(losses).collect::<String>())
}
