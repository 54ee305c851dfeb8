//! `resobridge types`.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Subcommand;

use super::output::print;

#[derive(Subcommand)]
pub enum Types {
    /// Show a type's members, methods or values.
    Show {
        /// A full or short name, such as MeshRenderer or 'ValueCopy<float3>'.
        name: String,
    },
    /// List the types whose names contain some text.
    Find {
        /// In any letter case.
        name: String,
    },
}

impl Types {
    pub fn run(self) -> Result<ExitCode> {
        let schema = resobridge_bindings::schema();
        match self {
            Self::Show { name } => print(schema.describe(&schema.resolve(&name)?)?),
            Self::Find { name } => {
                let found = schema.find(&name.replace(' ', ""));
                ensure!(
                    !found.is_empty(),
                    "no type of Resonite {} has {name:?} in its name",
                    schema.resonite_version()
                );
                print(found.join("\n"));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
