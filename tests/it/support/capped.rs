//! The binary under a memory cap, for input that must be refused before memory is spent on it.

use std::process::Command;
use std::time::{Duration, Instant};

use super::{Run, Studio};

const CAP_KIB: u64 = 2_000_000;
/// A release build on an idle machine takes a second or two at most.
const SLOWEST: Duration = Duration::from_secs(60);

impl Studio {
    /// Runs a command with 2 GB of memory on Linux, and without a cap elsewhere. It must end soon, and not by a crash.
    /// Give `--url` to reach the test's world.
    #[track_caller]
    pub fn run_capped(&self, arguments: &[&str]) -> Run {
        self.run_capped_at(CAP_KIB, arguments)
    }

    /// Like [`run_capped`](Self::run_capped), with another cap.
    #[track_caller]
    pub fn run_capped_at(&self, cap_kib: u64, arguments: &[&str]) -> Run {
        let plain = self.command(arguments);
        let mut command = if cfg!(target_os = "linux") { capped(&plain, cap_kib) } else { plain };
        let started = Instant::now();
        let run = Run::from(command.output().unwrap());
        assert!(started.elapsed() < SLOWEST, "it took {:?}: {}", started.elapsed(), run.stderr);
        assert!(run.code.is_some() && !run.stderr.contains("panicked"), "it crashed: {}", run.stderr);
        run
    }
}

fn capped(plain: &Command, cap_kib: u64) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("ulimit -d {cap_kib} && exec \"$@\""), "sh"]);
    shell.arg(plain.get_program()).args(plain.get_args()).current_dir(plain.get_current_dir().unwrap());
    shell.envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell
}
