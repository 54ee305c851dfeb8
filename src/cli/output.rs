//! Results go to stdout, and everything else to stderr. Names from files and worlds never control the terminal.

mod entry;
mod lines;
mod news;
mod rank;
mod screen;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use indicatif::HumanBytes;
use resobridge_bridge::{PlannedChange, Report};
use resobridge_sandbox::Status;
use resobridge_scene::{Diagnostic, Severity};
use serde::Serialize;

use self::news::Standing;

pub fn printable(text: impl Display) -> String {
    text.to_string().replace(|character: char| character.is_control() && character != '\n', "\u{fffd}")
}

/// A closed pipe is not an error: the reader has what it wanted.
pub fn print(text: impl Display) {
    let _ = writeln!(io::stdout(), "{}", printable(text).trim_end());
}

pub fn say(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

pub fn print_json(value: &impl Serialize) {
    let _ = writeln!(io::stdout(), "{}", serde_json::to_string(value).unwrap_or_default());
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Every finding, with all its objects and details.
pub fn say_diagnostics(diagnostics: &[Diagnostic]) {
    entry::entries(diagnostics, usize::MAX).iter().flat_map(entry::Entry::complete).for_each(say);
}

/// The findings for the preview page: ranked as for the screen, but not cut.
pub fn page_status(summary: String, diagnostics: &[Diagnostic]) -> Status {
    let entries = entry::entries(diagnostics, screen::KINDS_APART);
    let findings = entries.iter().map(entry::Entry::for_the_page).collect();
    Status { summary, is_sending: false, findings, advice: screen::first_advice(&entries) }
}

pub fn print_plan(plan: &[PlannedChange]) {
    for change in plan {
        let members =
            if change.members.is_empty() { String::new() } else { format!(": {}", change.members.join(", ")) };
        print(format_args!("{:<8} {}{members}", format!("{:?}", change.action).to_lowercase(), change.object));
    }
}

/// How a command that changes the world tells of it.
#[derive(Clone, Copy, clap::Args)]
pub struct Reporting {
    /// Exit with 1 if there is any warning.
    #[arg(long)]
    strict: bool,
    /// Print the result on stdout as one line of JSON. A watch prints one for each sync.
    #[arg(long)]
    pub json: bool,
    #[arg(from_global)]
    verbose: bool,
}

impl Reporting {
    pub fn show(self, report: &Report) -> ExitCode {
        self.show_with(report, || match self.verbose {
            true => say_diagnostics(&report.diagnostics),
            false => self.say_findings(&for_the_screen(report)),
        });
        self.exit_code(report.worst())
    }

    /// The findings, ranked and cut to a screen unless `--verbose` asks for all.
    pub fn say_findings(self, diagnostics: &[Diagnostic]) {
        if self.verbose {
            say_diagnostics(diagnostics)
        } else {
            screen::fit(diagnostics, Vec::new()).iter().for_each(say)
        }
    }

    fn show_with(self, report: &Report, say_findings: impl FnOnce()) {
        report.plan.iter().filter(|_| !self.json).for_each(|plan| print_plan(plan));
        say_findings();
        environment_offer(report).into_iter().filter(|_| !self.verbose).for_each(say);
        if self.json {
            print_json(report);
        }
        // Programs read this line, so only an estimate at its end may go on the next.
        let summary = summary(report);
        match summary.rfind("; about ").filter(|_| summary.ends_with("video memory")) {
            Some(end) if lines::length(&summary) > lines::WIDTH => {
                say(format_args!("{}\n   {}", &summary[..=end], &summary[end + 1..]));
            }
            _ => say(summary),
        }
    }

    pub fn exit_code(self, worst: Option<Severity>) -> ExitCode {
        let limit = if self.strict { Severity::Warning } else { Severity::Error };
        if worst >= Some(limit) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

/// Tells of each sync of a watch what is new or resolved since the one before.
pub struct RunningReport {
    reporting: Reporting,
    standing: Standing,
}

impl RunningReport {
    pub fn new(reporting: Reporting) -> Self {
        Self { reporting, standing: Standing::default() }
    }

    pub fn show(&mut self, report: &Report) {
        let news = self.standing.advance(&for_the_screen(report));
        self.reporting.show_with(report, || match self.reporting.verbose {
            true => say_diagnostics(&report.diagnostics),
            false => news.iter().for_each(say),
        });
    }
}

fn is_left_out_environment(finding: &Diagnostic) -> bool {
    finding.code == "environment-left-out"
}

fn for_the_screen(report: &Report) -> Vec<Diagnostic> {
    report.diagnostics.iter().filter(|finding| !is_left_out_environment(finding)).cloned().collect()
}

/// As a note it would be the first thing cut from a full screen, and would come again with every sync.
fn environment_offer(report: &Report) -> Option<String> {
    let notes = report.diagnostics.iter().filter(|finding| is_left_out_environment(finding));
    let parts: Vec<&str> = notes.flat_map(Diagnostic::details).map(String::as_str).collect();
    (!parts.is_empty() && (report.is_first_sync || report.plan.is_some()))
        .then(|| format!("--environment brings what would change the whole world: its {}.", parts.join(", ")))
}

pub fn summary(report: &Report) -> String {
    let counts = report.counts;
    let parts = [
        (counts.slots_added, "slot", "added"),
        (counts.components_added, "component", "added"),
        (counts.updated, "object", "updated"),
        (counts.removed, "object", "removed"),
        (counts.returned, "object", "brought back"),
        (counts.uploads, "asset", "uploaded"),
    ];
    let mut done: Vec<String> = parts
        .iter()
        .filter(|(number, ..)| *number > 0)
        .map(|(number, noun, verb)| format!("{} {verb}", count(*number, noun)))
        .collect();
    let refused = report.diagnostics.iter().filter(|diagnostic| rank::is_refusal(diagnostic)).count();
    done.extend((refused > 0).then(|| format!("{} refused by the world", count(refused, "change"))));
    let outcome = match &report.plan {
        Some(plan) => format!("dry run, {} planned", count(plan.len(), "change")),
        None if done.is_empty() && report.worst() == Some(Severity::Error) => "nothing was sent".to_owned(),
        None if done.is_empty() => "nothing to send".to_owned(),
        None => done.join(", "),
    };
    let memory = match report.video_memory_bytes {
        0 => String::new(),
        bytes => format!("; about {} of video memory", HumanBytes(bytes)),
    };
    let is_script = |name: &&str| name.to_lowercase().ends_with(&format!(".{}", resobridge_rhai::EXTENSION));
    let scripts: Vec<&str> = report.converters.iter().map(String::as_str).filter(is_script).collect();
    let scripts = if scripts.is_empty() { String::new() } else { format!("; ran {}", scripts.join(", ")) };
    format!("{}: {outcome} in {:.2} s{memory}{scripts}", report.scene, report.duration.as_secs_f64())
}
