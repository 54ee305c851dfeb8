//! `resobridge doctor`.

use std::io::{IsTerminal, stdin, stdout};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::Args;
use resobridge_bridge::{Error, Settings};
use resobridge_doctor::{Report, Row, Verdict, calibration, examine};
use resobridge_sandbox::Sandbox;
use resobridge_scene::Severity;

use super::output::{print, print_json, say, say_diagnostics, summary};
use super::target::Target;
use super::{INTERRUPTED, sandbox, unless_interrupted};

#[derive(Args)]
pub struct Doctor {
    /// Instead of probing, leave a labelled scene in which to judge by eye what cannot be read back.
    #[arg(long)]
    calibration: bool,
    /// Remove that scene.
    #[arg(long, conflicts_with_all = ["calibration", "sandbox"])]
    remove_calibration: bool,
    /// Use an embedded world instead of Resonite.
    #[arg(long, group = "target")]
    sandbox: bool,
    /// Print the result on stdout as one line of JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: Target,
}

impl Doctor {
    pub async fn run(self) -> Result<ExitCode> {
        let embedded = self.sandbox.then(sandbox::embed).transpose()?;
        let settings = self.target.settings_or_embedded(embedded.as_deref()).await?;
        let is_well = if self.calibration || self.remove_calibration {
            self.calibrate(settings, embedded.as_deref()).await?
        } else {
            self.examine(settings).await
        };
        embedded.iter().try_for_each(|world| sandbox::conclude(world, false))?;
        Ok(if is_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    async fn examine(&self, settings: Settings) -> bool {
        say("examining the world under a temporary slot");
        let stop = async {
            until_interrupted().await;
            say("removing the temporary slot; press Ctrl-C again to leave that to the next run");
            tokio::spawn(async {
                until_interrupted().await;
                std::process::exit(INTERRUPTED);
            });
        };
        let report = examine(settings, stop).await;
        if self.json {
            print_json(&report);
        } else {
            print(table(&report));
        }
        report.basic_sync_works
    }

    async fn calibrate(&self, settings: Settings, embedded: Option<&Sandbox>) -> Result<bool> {
        let mut bridge = calibration(settings).context("cannot write the calibration scene to the temporary folder")?;
        let work = async { if self.calibration { bridge.sync().await } else { bridge.unload().await } };
        let report = match unless_interrupted(work).await.context("interrupted; run it again to finish")? {
            Err(Error::NotInWorld { .. }) => bail!("the world holds no calibration scene"),
            outcome => outcome?,
        };
        say_diagnostics(&report.diagnostics);
        if self.json {
            print_json(&report);
        }
        match embedded {
            _ if self.remove_calibration => say("the calibration scene is removed"),
            None => say(format_args!(
                "{}\nThe board stands 2 m from the world's origin, towards -Z, and can be grabbed. Each panel says \
                 what a correct result looks like.\n`resobridge doctor --remove-calibration` removes it.",
                summary(&report)
            )),
            Some(_) if self.json => {}
            Some(world) => {
                print(world.tree());
                if stdin().is_terminal() && stdout().is_terminal() && std::env::var_os("CI").is_none() {
                    say(format_args!("showing it at {}; press Ctrl-C to stop", world.preview_url()));
                    until_interrupted().await;
                }
            }
        }
        Ok(report.worst() < Some(Severity::Error))
    }
}

async fn until_interrupted() {
    unless_interrupted(std::future::pending::<()>()).await;
}

fn table(report: &Report) -> String {
    let width = report.probes.iter().map(|row| row.probe.len()).max().unwrap_or(0);
    let lines = |row: &Row| {
        let verdict = match row.verdict {
            Verdict::Holds => "holds",
            Verdict::Miss => "MISS",
            Verdict::NotObserved => "not observed",
        };
        let further = |label: &str, text: &str| format!("{:indent$}{label}: {text}\n", "", indent = width + 16);
        let affects = if row.verdict == Verdict::Holds { String::new() } else { further("affects", row.affects) };
        format!("{verdict:<12}  {:<width$}  {}\n{}{affects}", row.probe, row.assumed, further("seen", &row.seen))
    };
    let having = |verdict| report.probes.iter().filter(move |row| row.verdict == verdict);
    let causes: Vec<&str> = having(Verdict::Miss).filter(|row| row.basic).map(|row| row.probe).collect();
    let conclusion = match causes.as_slice() {
        _ if report.basic_sync_works => "A basic sync works.".to_owned(),
        [] if report.interrupted => "Interrupted before a basic sync was tried.".to_owned(),
        [] => "A basic sync could not be tried.".to_owned(),
        causes => format!("A basic sync would not work; see {}.", causes.join(", ")),
    };
    let [held, missed, unseen] = [Verdict::Holds, Verdict::Miss, Verdict::NotObserved].map(|own| having(own).count());
    format!(
        "resobridge {} on {}\n\n{}\n{held} held, {missed} missed and {unseen} not observed, in {:.1} s. {conclusion}",
        report.resobridge,
        report.system,
        report.probes.iter().map(lines).collect::<String>(),
        report.seconds,
    )
}
