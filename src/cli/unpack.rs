//! `resobridge unpack`: the files that the program carries.

use std::fs;
use std::io::{Cursor, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};
use clap::{Args, ValueEnum};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::output::print;

macro_rules! add_on_files {
    ($($name:literal),*) => { &[$(($name, include_bytes!(concat!("../../tools/blender/resobridge/", $name)))),*] };
}

const ADD_ON: &[(&str, &[u8])] = add_on_files!(
    "__init__.py",
    "blender_manifest.toml",
    "handlers.py",
    "ids.py",
    "moves.py",
    "program.py",
    "session.py",
    "tables.py",
    "ui.py"
);

#[derive(Args)]
pub struct Unpack {
    /// Which file.
    what: Supplied,
    /// The file to write, or to replace. Without it, the file gets its usual name in the current folder.
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Supplied {
    /// The engine's types: resonite.schema.
    EngineSchema,
    /// The JSON Schema of scene files, for editors: scene.schema.json.
    SceneSchema,
    /// The add-on, ready to install: resobridge-blender.zip.
    BlenderAddon,
}

impl Unpack {
    pub fn run(self) -> Result<ExitCode> {
        let (usual_name, contents) = match self.what {
            Supplied::EngineSchema => ("resonite.schema", resobridge_bindings::schema().to_string().into()),
            Supplied::SceneSchema => ("scene.schema.json", resobridge_scene_file::JSON_SCHEMA.into()),
            Supplied::BlenderAddon => ("resobridge-blender.zip", add_on()?),
        };
        // It may be the user's own, such as a schema that they dumped.
        let is_in_the_way = self.out.is_none() && fs::read(usual_name).is_ok_and(|present| present != contents);
        ensure!(!is_in_the_way, "another {usual_name} is here already; to replace it, give --out {usual_name}");
        let path = self.out.unwrap_or_else(|| usual_name.into());
        fs::write(&path, contents).map_err(|error| anyhow!("cannot write the file: {error}: {}", path.display()))?;
        print(path.display());
        Ok(ExitCode::SUCCESS)
    }
}

fn add_on() -> Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in ADD_ON {
        archive.start_file(format!("resobridge/{name}"), SimpleFileOptions::default())?;
        archive.write_all(contents)?;
    }
    Ok(archive.finish()?.into_inner())
}
