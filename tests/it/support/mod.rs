//! A folder, a world and the binary, for one test.

mod capped;
mod model;
mod reference;
mod watch;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

use resobridge::sandbox::{Options, Sandbox};
use serde_json::Value;
use tempfile::TempDir;

pub use self::model::{Model, png};
pub use self::reference::{ReferenceWorld, shared};
pub use self::watch::Watch;

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub fn test_scene(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("test-scenes").join(relative)
}

pub struct Studio {
    pub world: Sandbox,
    folder: TempDir,
}

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    /// With each wrapped entry of a report on one line again.
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr).replace("\n    ", " "),
        }
    }
}

impl Run {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl Studio {
    pub fn new() -> Self {
        Self::with(Options::default())
    }

    pub fn with(options: Options) -> Self {
        Self { world: Sandbox::start(options).unwrap(), folder: tempfile::tempdir().unwrap() }
    }

    /// A path in the test's folder, which is the binary's working directory.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Saves as editors do: by writing another file and renaming it.
    pub fn save(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path("saving.tmp"), contents).unwrap();
        std::fs::rename(self.path("saving.tmp"), self.path(name)).unwrap();
    }

    /// The binary, with a home of its own and listening on loopback only. `RESOBRIDGE` names another build.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let program = std::env::var_os("RESOBRIDGE").unwrap_or_else(|| env!("CARGO_BIN_EXE_resobridge").into());
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.folder.path());
        command.env("RESOBRIDGE_HOME", self.path("home")).env("RESOBRIDGE_DISCOVERY", "127.0.0.1:0");
        // Lock files go with the folder.
        command.env("TMPDIR", self.folder.path());
        command
    }

    /// Runs a command that needs no world.
    pub fn run_offline(&self, arguments: &[&str]) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs a command against the test's world, which must see no violation.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Run {
        let run = self.run_offline(&[arguments, &["--url", &self.world.url()]].concat());
        assert_eq!(self.world.violations(), [""; 0], "{}", run.stderr);
        run
    }

    /// Syncs a scene, which must succeed.
    #[track_caller]
    pub fn sync(&self, scene: impl AsRef<Path>, flags: &[&str]) -> Run {
        self.run(&[&["sync", scene.as_ref().to_str().unwrap()], flags].concat()).ok()
    }

    /// Starts `sync --watch`, and waits for its first sync, whose writes are then forgotten.
    pub fn watch(&self, scene: &str, flags: &[&str]) -> Watch {
        // A new folder beside a model whose texture is missing would count as a save.
        std::fs::create_dir_all(self.path("home")).unwrap();
        let url = self.world.url();
        let mut watch =
            Watch::start(self.command(&[&["sync", scene, "--watch", "--json", "--url", &url], flags].concat()));
        watch.next_report();
        self.world.take_log();
        watch
    }

    /// The writes and imports since the last call: those to the scene as text, and how many went to markers.
    #[track_caller]
    pub fn take_writes(&self) -> (Vec<String>, usize) {
        assert_eq!(self.world.violations(), [""; 0]);
        let (markers, others): (Vec<_>, Vec<_>) = self.world.take_log().into_iter().partition(|entry| entry.is_marker);
        (others.iter().map(ToString::to_string).collect(), markers.len())
    }
}
