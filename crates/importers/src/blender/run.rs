//! One run of Blender. The script is the same for every file, and gets its paths as arguments.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use resobridge_scene::{Diagnostic, Files, as_typed};
use serde::Deserialize;

use super::{Export, Format};

const SCRIPT: &str = include_str!("export.py");
const MODULES: [(&str, &str); 2] =
    [("blend_libraries.py", include_str!("blend_libraries.py")), ("outside.py", include_str!("outside.py"))];
const POLL: Duration = Duration::from_millis(20);
/// How many of Blender's last lines are quoted when it stops without a reason.
const QUOTED_LINES: usize = 3;

/// Both paths are absolute.
#[derive(PartialEq, Eq)]
pub struct Job {
    pub blender: PathBuf,
    pub source: PathBuf,
    pub format: Format,
    /// The files and folders that Blender may read. `None` if it may read any.
    pub places: Option<Vec<PathBuf>>,
}

/// What the script tells.
#[derive(Default, Deserialize)]
struct Report {
    #[serde(flatten)]
    files: Used,
    misshapen: Vec<String>,
    losses: Vec<Loss>,
    error: Option<String>,
}

/// The other files that an export is made from.
#[derive(Default, Deserialize)]
pub struct Used {
    pub inputs: Vec<PathBuf>,
    /// Those that it needs and may not read.
    pub withheld: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Loss {
    code: String,
    about: String,
    message: String,
    remedy: String,
}

impl Job {
    /// The other files that the export reads, which are wanted after a failure too, and its result.
    pub fn run(&self, limit: Duration) -> (Used, Result<Export, String>) {
        let mut report = Report::default();
        let outcome = self.export(limit, &mut report);
        (report.files, outcome)
    }

    fn export(&self, limit: Duration, report: &mut Report) -> Result<Export, String> {
        let cannot_run = |error| format!("cannot run Blender at {}: {error}", self.blender.display());
        let folder = tempfile::Builder::new().prefix("resobridge-blender-").tempdir().map_err(cannot_run)?;
        let folder = folder.path();
        let output = folder.join(if self.format == Format::Glb { "scene.glb" } else { "scene.fbx" });
        let status = self.start(folder, &output).and_then(|child| wait(child, limit)).map_err(cannot_run)?;
        if let Ok(json) = fs::read(folder.join("report.json")) {
            *report = serde_json::from_slice(&json).unwrap_or_default();
        }
        let status =
            status.ok_or_else(|| format!("Blender did not finish in {} s and was stopped", limit.as_secs()))?;
        if let Some(error) = report.error.take() {
            return Err(error);
        }
        if !(status.success() && output.exists()) {
            return Err(format!(
                "{} ended ({status}) without an export, saying {:?} (a file from a newer Blender needs that version)",
                self.blender.display(),
                last_lines(&folder.join("log.txt"))
            ));
        }
        let diagnostics = report
            .losses
            .drain(..)
            .map(|loss| Diagnostic::warning(loss.code, loss.message).about(loss.about).remedy(loss.remedy));
        let bytes = Files::default().read(&output).map_err(|error| error.to_string())?;
        let (withheld, misshapen) = (report.files.withheld.clone(), report.misshapen.clone());
        Ok(Export { bytes, diagnostics: diagnostics.collect(), withheld, misshapen })
    }

    fn start(&self, folder: &Path, output: &Path) -> io::Result<Child> {
        let (script, log) = (folder.join("export.py"), File::create(folder.join("log.txt"))?);
        fs::write(&script, SCRIPT)?;
        MODULES.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
        let places = self.places.as_ref().map(|places| Vec::from_iter(places.iter().map(|place| as_typed(place))));
        fs::write(folder.join("places.json"), serde_json::to_vec(&places)?)?;
        let mut command = Command::new(&self.blender);
        command.args(["--background", "--factory-startup", "--disable-autoexec", "-noaudio"]);
        command.args(["--python-exit-code", "1", "--python"]).arg(script).arg("--").arg(&self.source).arg(output);
        // A distribution's Blender takes its libraries from the first Python on PATH, which must be its neighbour
        // rather than a virtual environment.
        let path = std::env::var_os("PATH").unwrap_or_default();
        let beside = self.blender.canonicalize()?.parent().map(Path::to_owned);
        if let Ok(path) = std::env::join_paths(beside.into_iter().chain(std::env::split_paths(&path))) {
            command.env("PATH", path);
        }
        // Crash logs go with the folder.
        command.env("TMPDIR", folder).current_dir(folder);
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()
    }
}

/// `None` if the child had to be stopped.
fn wait(mut child: Child, limit: Duration) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    while started.elapsed() < limit {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(POLL);
    }
    child.kill()?;
    child.wait().map(|_| None)
}

fn last_lines(log: &Path) -> String {
    let log = fs::read(log).unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    let lines: Vec<&str> = log.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    lines[lines.len().saturating_sub(QUOTED_LINES)..].join(" ")
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_hangs_is_stopped() {
        let child = Command::new("sleep").arg("1000").spawn().unwrap();
        let started = Instant::now();
        assert_eq!(wait(child, Duration::from_millis(50)).unwrap(), None);
        assert!(started.elapsed() < Duration::from_secs(500));
    }
}
