//! A Blender that stays running and answers one request at a time. It ends when this program does.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

macro_rules! scripts {
    ($($name:ident)*) => {
        &[$((concat!(stringify!($name), ".py"), include_str!(concat!("scripts/", stringify!($name), ".py")))),*]
    };
}

const SCRIPTS: &[(&str, &str)] = scripts!(
    as_unity atlas baking blend_libraries clips curves drawing export graphs images instances layouts lighting lightmaps
    materials morphs motion opening optics outside placing properties rendering report shapes showing surfaces terms
    worker
);
/// How many of Blender's last lines are quoted when it stops without a reason.
const QUOTED_LINES: usize = 3;

/// A place for one worker, which is started when it is first needed.
pub struct Post(Mutex<Option<Worker>>);

impl Post {
    pub const fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// The answer, and the bytes that go with it.
    pub fn ask<T: DeserializeOwned>(
        &self,
        blender: &Path,
        request: &impl Serialize,
        limit: Duration,
    ) -> Result<(T, Bytes), String> {
        let mut post = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let running = post.take().filter(|worker| worker.program == blender).and_then(Worker::if_running);
        let cannot_run = |error| format!("cannot run Blender at {}: {error}", blender.display());
        let mut worker = running.map_or_else(|| Worker::start(blender), Ok).map_err(cannot_run)?;
        worker.send(request);
        worker.wait(limit)?;
        let (json, data) = worker.collect().map_err(|error| format!("cannot read Blender's answer: {error}"))?;
        *post = Some(worker);
        let answer = serde_json::from_slice(&json).map_err(|error| format!("cannot read Blender's answer: {error}"))?;
        Ok((answer, data))
    }
}

struct Worker {
    program: PathBuf,
    process: Child,
    lines: Receiver<String>,
    /// The worker removes it as it ends.
    folder: TempDir,
}

impl Worker {
    fn start(program: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("resobridge-blender-").rand_bytes(12).tempdir()?;
        SCRIPTS.iter().try_for_each(|(name, text)| fs::write(folder.path().join(name), text))?;
        let mut command = Command::new(program);
        command.args(["--background", "--factory-startup", "--disable-autoexec", "-noaudio"]);
        command.args(["--python-exit-code", "1", "--python"]).arg(folder.path().join("worker.py"));
        // A distribution's Blender takes its libraries from the first Python on PATH, which must be its neighbour
        // rather than a virtual environment.
        let path = env::var_os("PATH").unwrap_or_default();
        let beside = program.canonicalize()?.parent().map(Path::to_owned);
        if let Ok(path) = env::join_paths(beside.into_iter().chain(env::split_paths(&path))) {
            command.env("PATH", path);
        }
        // Crash logs go with the folder.
        command.env("TMPDIR", folder.path()).current_dir(folder.path());
        Self::spawn(command, folder)
    }

    fn spawn(mut command: Command, folder: TempDir) -> io::Result<Self> {
        let ((output, writer), (sender, lines)) = (io::pipe()?, channel());
        let process = command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
        thread::spawn(move || {
            let mut printed = BufReader::new(output).split(b'\n').map_while(Result::ok);
            printed.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).trim().to_owned()))
        });
        Ok(Self { program: command.get_program().into(), process, lines, folder })
    }

    fn if_running(mut self) -> Option<Self> {
        matches!(self.process.try_wait(), Ok(None)).then_some(self)
    }

    /// One that has ended is found out by waiting for it.
    fn send(&mut self, request: &impl Serialize) {
        let line = serde_json::to_string(request).unwrap_or_default() + "\n";
        self.process.stdin.iter_mut().for_each(|input| _ = input.write_all(line.as_bytes()));
    }

    fn wait(&mut self, limit: Duration) -> Result<(), String> {
        let (end, mut last) = (Instant::now() + limit, VecDeque::new());
        loop {
            match self.lines.recv_timeout(end.saturating_duration_since(Instant::now())) {
                Ok(line) if self.folder.path().file_name().is_some_and(|name| *name == *line) => return Ok(()),
                Ok(line) => {
                    last.extend(Some(line).filter(|line| !line.is_empty()));
                    last.drain(..last.len().saturating_sub(QUOTED_LINES));
                }
                Err(RecvTimeoutError::Timeout) => {
                    return Err(format!("Blender did not finish in {} s and was stopped", limit.as_secs()));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    let status =
                        self.process.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
                    return Err(format!(
                        "{} ended ({status}) without an export, saying {:?} (a file from a newer Blender needs that \
                         version)",
                        self.program.display(),
                        Vec::from(last).join(" ")
                    ));
                }
            }
        }
    }

    fn collect(&self) -> io::Result<(Vec<u8>, Bytes)> {
        let take = |name: &str| {
            let path = self.folder.path().join(name);
            fs::read(&path).and_then(|bytes| fs::remove_file(&path).map(|()| bytes))
        };
        Ok((take("answer.json")?, take("data.bin").unwrap_or_default().into()))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    fn worker(script: &str) -> Worker {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        Worker::spawn(command, tempfile::tempdir().unwrap()).unwrap()
    }

    #[test]
    fn a_program_that_hangs_is_stopped_and_one_that_ends_is_quoted() {
        assert!(worker("exec sleep 1000").wait(Duration::from_millis(50)).unwrap_err().contains("did not finish"));
        let message = worker("echo out of memory >&2; exit 3").wait(Duration::from_secs(100)).unwrap_err();
        assert!(message.contains("out of memory") && message.contains('3'), "{message}");
    }
}
