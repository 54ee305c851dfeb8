//! `resobridge clean`

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use super::output::Reporting;
use super::target::Target;

#[derive(Args)]
pub struct Clean {
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    target: Target,
}

impl Clean {
    pub async fn run(self) -> Result<ExitCode> {
        let report = resobridge_bridge::clean(&self.target.settings().await?).await?;
        Ok(self.reporting.show(&report))
    }
}
