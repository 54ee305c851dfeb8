//! Letting a scene read files outside its project.

use std::io::{IsTerminal, stderr, stdin};
use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, ValueHint};
use resobridge_scene::Withheld;

use super::output::say;
use crate::FileSource;
use crate::consent::{Ask, Consent};

/// How many of a folder's files the question names.
const NAMED_FILES: usize = 20;

#[derive(Args)]
pub struct Access {
    /// Let the scene read this folder, which is outside its project. Remembered on this machine. Repeat it for several.
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, value_parser = PathBufValueParser::new().try_map(folder))]
    allow_folder: Vec<PathBuf>,
}

impl Access {
    pub fn grant(&self, source: FileSource) -> FileSource {
        let is_attended = stdin().is_terminal() && stderr().is_terminal();
        let consent = Consent { home: home(), ask: is_attended.then_some(ask as Ask) };
        self.allow_folder.iter().fold(source, FileSource::with_allowed_folder).with_consent(consent)
    }
}

fn ask(scene: &Path, withheld: &[Withheld]) -> Option<bool> {
    // A name must not pass for a line of the question.
    let line = |path: &Path| path.to_string_lossy().replace('\n', " ");
    say(format_args!("{} uses files outside its project:", line(scene.file_name().unwrap_or_default().as_ref())));
    for folder in withheld {
        say(format_args!("  {}", line(folder.shown_folder().as_ref())));
        folder.names.iter().take(NAMED_FILES).for_each(|name| say(format_args!("    {}", line(name))));
        match folder.names.len() {
            0 => say("    whatever it needs from this folder"),
            1..=NAMED_FILES => {}
            count => say(format_args!("    and {} more", count - NAMED_FILES)),
        }
    }
    say("Everyone in the world gets what is sent. Let it read from there, now and later? [y/N]");
    let answer = stdin().lines().next()?.ok()?;
    Some(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

pub fn folder(path: PathBuf) -> Result<PathBuf, &'static str> {
    if path.is_dir() { Ok(path) } else { Err("there is no such folder") }
}

/// The folder for what is kept on this machine.
pub fn home() -> Option<PathBuf> {
    let chosen = std::env::var_os("RESOBRIDGE_HOME").filter(|home| !home.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("resobridge")))
}
