//! `resobridge new`.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::{Args, Subcommand};
use resobridge_rhai::{EXTENSION, FOLDER};

use super::output::{print, say};

#[derive(Subcommand)]
pub enum New {
    /// Write a script that converts the data of this name on any node.
    Converter(Script),
    /// Write a script that converts the materials with the shader of this name.
    Material(Script),
}

#[derive(Args)]
pub struct Script {
    /// Letters, digits, `_` and `-`.
    #[arg(value_parser = name)]
    name: String,
    /// The folder to write it in.
    #[arg(long, value_name = "DIR", default_value = FOLDER)]
    converters: PathBuf,
}

/// The name goes into a path and into code, where these characters mean nothing.
fn name(text: &str) -> Result<String, &'static str> {
    let name = text.strip_suffix(&format!(".{EXTENSION}")).unwrap_or(text);
    let is_plain = !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
    is_plain.then(|| name.to_owned()).ok_or("expected only letters, digits, `_` and `-`")
}

impl New {
    pub fn run(self) -> Result<ExitCode> {
        let (template, usage, script) = match self {
            Self::Converter(script) => {
                (include_str!("templates/converter.rhai"), "give a node the table [node.data.\"__NAME__\"]", script)
            }
            Self::Material(script) => {
                (include_str!("templates/material.rhai"), "give a material `shader = \"__NAME__\"`", script)
            }
        };
        let filled = |text: &str| text.replace("__NAME__", &script.name);
        let path = script.converters.join(format!("{}.{EXTENSION}", script.name));
        fs::create_dir_all(&script.converters)
            .map_err(|error| anyhow!("cannot create the folder: {error}: {}", script.converters.display()))?;
        File::create_new(&path).and_then(|mut file| file.write_all(filled(template).as_bytes())).map_err(|error| {
            match error.kind() {
                ErrorKind::AlreadyExists => {
                    anyhow!("the script exists already; choose another name: {}", path.display())
                }
                _ => anyhow!("cannot write the script: {error}: {}", path.display()),
            }
        })?;
        print(path.display());
        say(format_args!("to use it in a scene file, {}", filled(usage)));
        Ok(ExitCode::SUCCESS)
    }
}
