//! Results go to stdout, and everything else to stderr. Names from files and worlds never control the terminal.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use indicatif::HumanBytes;
use resobridge_bridge::{PlannedChange, Report};
use resobridge_scene::{Diagnostic, Severity};
use serde::Serialize;

/// How many objects a grouped diagnostic names.
const NAMED_OBJECTS: usize = 3;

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

/// Findings that differ only in their object make one line.
pub fn say_diagnostics(diagnostics: &[Diagnostic]) {
    let mut groups: BTreeMap<_, Vec<&Diagnostic>> = BTreeMap::new();
    for diagnostic in diagnostics {
        groups.entry((diagnostic.severity, &diagnostic.code, &diagnostic.message)).or_default().push(diagnostic);
    }
    for group in groups.values() {
        let objects: Vec<&str> = group.iter().filter_map(|diagnostic| diagnostic.object.as_deref()).collect();
        let mut line = group[0].clone();
        line.object = match objects.split_at_checked(NAMED_OBJECTS) {
            Some((named, rest)) if !rest.is_empty() => Some(format!("{} and {} more", named.join(", "), rest.len())),
            _ => (!objects.is_empty()).then(|| objects.join(", ")),
        };
        say(line);
    }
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
}

impl Reporting {
    pub fn show(self, report: &Report) -> ExitCode {
        say_diagnostics(&report.diagnostics);
        match &report.plan {
            _ if self.json => print_json(report),
            Some(plan) => print_plan(plan),
            None => {}
        }
        say(summary(report));
        self.exit_code(report.worst())
    }

    pub fn exit_code(self, worst: Option<Severity>) -> ExitCode {
        let limit = if self.strict { Severity::Warning } else { Severity::Error };
        if worst >= Some(limit) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

pub fn summary(report: &Report) -> String {
    let counts = report.counts;
    let parts = [
        (counts.slots_added, "slot", "added"),
        (counts.components_added, "component", "added"),
        (counts.updated, "object", "updated"),
        (counts.removed, "object", "removed"),
        (counts.uploads, "asset", "uploaded"),
    ];
    let done: Vec<String> = parts
        .iter()
        .filter(|(number, ..)| *number > 0)
        .map(|(number, noun, verb)| format!("{} {verb}", count(*number, noun)))
        .collect();
    let outcome = match &report.plan {
        Some(plan) => format!("dry run, {} planned", count(plan.len(), "change")),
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
