//! `resobridge types`.

mod topics;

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
    /// List the types whose names contain some text, and the recipe for a thing such as a seat or a door.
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
                let (found, topic) = (schema.find(&name.replace(' ', "")), topics::about(&name));
                ensure!(
                    !found.is_empty() || topic.is_some(),
                    "no type of Resonite {} has {name:?} in its name",
                    schema.resonite_version()
                );
                let mut lines: Vec<String> = found.into_iter().map(str::to_owned).collect();
                // Last, where it stays on the screen after a long list.
                if let Some(topic) = topic {
                    lines.extend((!lines.is_empty()).then(String::new));
                    lines.push(format!("On a node of a scene file:  {}", topic.recipe));
                    lines.push(format!("The engine's types for it:  {}", topic.types.join(", ")));
                    lines.push("More recipes:               docs/behaviour.md".to_owned());
                }
                print(lines.join("\n"));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
