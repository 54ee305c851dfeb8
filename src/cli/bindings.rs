//! `resobridge bindings`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::Subcommand;
use resobridge_bindings_gen::{Options, dump, generate};
use resobridge_link::Client;
use resobridge_schema::Schema;

use super::output::{count, say};
use super::target::Target;

#[derive(Subcommand)]
pub enum Bindings {
    /// Write a world's types to a schema file.
    Dump {
        /// The schema file to write.
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        #[command(flatten)]
        target: Target,
    },
    /// Turn a schema into Rust. Needs no world.
    Generate {
        /// The schema file to read, instead of the one that the program carries.
        #[arg(long, value_name = "FILE")]
        schema: Option<PathBuf>,
        /// The folder of the module to write.
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// Generate every component, ProtoFlux included.
        #[arg(long)]
        all: bool,
        /// Write nothing, and fail if the folder differs from what would be written.
        #[arg(long)]
        check: bool,
        /// A component to add to those that the folder has. Repeat it for several.
        #[arg(long = "component", value_name = "NAME")]
        components: Vec<String>,
        /// The path by which your crate reaches resobridge's bindings.
        #[arg(long, value_name = "PATH")]
        runtime: Option<String>,
    },
}

impl Bindings {
    pub async fn run(self) -> Result<ExitCode> {
        let (warnings, summary) = match self {
            Self::Dump { out, target } => {
                let settings = target.settings().await?;
                let dump = dump(&Client::connect(&settings.endpoint, &settings.timeouts).await?).await?;
                fs::write(&out, dump.schema.to_string())
                    .map_err(|error| anyhow!("cannot write {}: {error}", out.display()))?;
                (
                    dump.warnings,
                    format!(
                        "{} of Resonite {}",
                        count(dump.schema.types().count(), "type"),
                        dump.schema.resonite_version()
                    ),
                )
            }
            Self::Generate { schema: path, out, all, check, components, runtime } => {
                let dumped = path.as_deref().map(read_schema).transpose()?;
                let mut options = Options::new(out);
                (options.all, options.check, options.components, options.runtime) = (all, check, components, runtime);
                let generated = generate(dumped.as_ref().unwrap_or_else(|| resobridge_bindings::schema()), &options)?;
                let summary = format!(
                    "{}, {} changed",
                    count(generated.components, "component"),
                    count(generated.changed.len(), "file")
                );
                (generated.warnings, summary)
            }
        };
        warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
        say(summary);
        Ok(ExitCode::SUCCESS)
    }
}

fn read_schema(path: &Path) -> Result<Schema> {
    let unreadable = |error: &dyn std::fmt::Display| anyhow!("cannot read {}: {error}", path.display());
    fs::read_to_string(path).map_err(|error| unreadable(&error))?.parse().map_err(|error| unreadable(&error))
}
