//! The sandbox and the sync, each in a process of its own.

use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use wait4::{ResUse, Wait4};

/// About a frame of the engine.
pub const REPLY_DELAY: Duration = Duration::from_millis(8);
pub const IMPORT_DELAY: Duration = Duration::from_millis(50);
/// A process that has had nothing to run for this long has finished its work.
const IDLE: Duration = Duration::from_millis(40);
const LOOK_EVERY: Duration = Duration::from_millis(5);

/// The CPU time of all of a process's threads, those that have ended too.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "`/proc` has it only in ticks of 10 ms, or without the threads that have ended")]
pub fn cpu_seconds_of(process: u32) -> Result<f64> {
    let (process, mut clock, mut time) = (process.try_into()?, 0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: each call only writes to the variable that it is given.
    let is_read =
        unsafe { libc::clock_getcpuclockid(process, &mut clock) == 0 && libc::clock_gettime(clock, &mut time) == 0 };
    ensure!(is_read, "the process has no CPU clock");
    Ok(time.tv_sec as f64 + time.tv_nsec as f64 / 1e9)
}

#[cfg(not(target_os = "linux"))]
pub fn cpu_seconds_of(_: u32) -> Result<f64> {
    anyhow::bail!("measuring CPU time needs Linux")
}

fn peak_megabytes_of(process: u32) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no peak")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0 / 1e6)
}

struct Process {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Process {
    fn start(command: &mut Command) -> Result<Self> {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        Ok(Self { lines: BufReader::new(child.stdout.take().context("no stdout")?).lines(), child })
    }

    fn line(&mut self) -> Result<String> {
        Ok(self.lines.next().context("the process ended")??)
    }

    /// Whether a thread is running, or waiting for a core.
    fn is_busy(&self) -> Result<bool> {
        let threads = std::fs::read_dir(format!("/proc/{}/task", self.child.id()))?.flatten();
        let mut states = threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("stat")).ok());
        Ok(states.any(|state| state.contains(") R ")))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Server {
    process: Process,
    pub url: String,
}

impl Server {
    pub fn start() -> Result<Self> {
        Self::with_delays(REPLY_DELAY, IMPORT_DELAY)
    }

    pub fn with_delays(reply: Duration, import: Duration) -> Result<Self> {
        let [reply, import] = [reply, import].map(|delay| delay.as_millis().to_string());
        let arguments = ["sandbox", "--discard-assets", "--reply-ms", &reply, "--import-ms", &import];
        let mut process = Process::start(Command::new(env!("CARGO_BIN_EXE_resobridge")).args(arguments))?;
        Ok(Self { url: process.line()?, process })
    }

    fn count(&self, name: &str) -> Result<f64> {
        let host = self.url.trim_start_matches("ws://");
        let (mut stream, mut response) = (TcpStream::connect(host)?, String::new());
        write!(stream, "GET /stats HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n")?;
        stream.read_to_string(&mut response)?;
        let stats: Value = serde_json::from_str(response.split_once("\r\n\r\n").context("no body")?.1)?;
        ensure!(stats["violations"] == serde_json::json!([]), "violations: {}", stats["violations"]);
        stats["counts"][name].as_f64().context("no such count")
    }

    pub fn text_bytes(&self) -> Result<f64> {
        self.count("textBytes")
    }

    pub fn imports(&self) -> Result<f64> {
        self.count("imports")
    }

    pub fn cpu_seconds(&self) -> Result<f64> {
        cpu_seconds_of(self.process.child.id())
    }
}

fn command(name: &str, scene: &Path, server: &Server) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_resobridge"));
    command.arg(name).arg(scene).args(["--url", &server.url, "--json", "--discovery", "127.0.0.1:0"]);
    command.env("RESOBRIDGE_HOME", scene.with_file_name(server.url.replace([':', '/'], "")));
    command
}

fn sync_command(scene: &Path, server: &Server) -> Command {
    let mut command = command("sync", scene, server);
    command.args(["--as", "world"]);
    command
}

/// Of a whole process.
pub struct Cost {
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// At its peak.
    pub megabytes: f64,
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.2} s, {:.2} s of CPU, {:.0} MB", self.seconds, self.cpu_seconds, self.megabytes)
    }
}

/// Runs a command to its end. Also gives the first line that it prints.
pub fn run(name: &str, scene: &Path, server: &Server, flags: &[&str]) -> Result<(Cost, Value)> {
    let started = Instant::now();
    let mut child = command(name, scene, server).args(flags).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let stdout = child.stdout.take().context("no stdout")?;
    let reading = std::thread::spawn(move || std::io::read_to_string(stdout));
    // The peak that `wait4` gives starts from this process's own.
    let mut megabytes = 0.0;
    while !reading.is_finished() {
        megabytes = peak_megabytes_of(child.id()).unwrap_or(megabytes);
        std::thread::sleep(LOOK_EVERY);
    }
    let output = reading.join().ok().context("no output")??;
    let ResUse { status, rusage } = child.wait4()?;
    ensure!(status.success(), "{name} failed: {output}");
    let cpu_seconds = (rusage.utime + rusage.stime).as_secs_f64();
    let cost = Cost { seconds: started.elapsed().as_secs_f64(), cpu_seconds, megabytes };
    Ok((cost, serde_json::from_str(output.lines().next().context("no output")?)?))
}

pub fn sync_again(scene: &Path, server: &Server) -> Result<()> {
    ensure!(sync_command(scene, server).output()?.status.success(), "the sync failed");
    Ok(())
}

pub struct Watch(Process);

impl Watch {
    /// It has no cache yet, as each server gets a home of its own.
    pub fn start(scene: &Path, server: &Server, flags: &[&str]) -> Result<Self> {
        Process::start(sync_command(scene, server).arg("--watch").args(flags)).map(Self)
    }

    /// Seconds from starting to read the source to the last acknowledgement.
    pub fn next_sync(&mut self) -> Result<f64> {
        serde_json::from_str::<Value>(&self.0.line()?)?["seconds"].as_f64().context("no time")
    }

    /// Its CPU time so far. It goes on freeing memory after a report, so this waits for that.
    pub fn cpu_seconds_once_idle(&self) -> Result<f64> {
        loop {
            let before = cpu_seconds_of(self.0.child.id())?;
            std::thread::sleep(IDLE);
            if !self.0.is_busy()? && cpu_seconds_of(self.0.child.id())? == before {
                return Ok(before);
            }
        }
    }

    pub fn peak_megabytes(&self) -> Result<f64> {
        peak_megabytes_of(self.0.child.id())
    }
}
