//! A running `sync --watch --json`.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use serde_json::Value;

use super::PATIENCE;

pub struct Watch {
    pub process: Child,
    reports: Receiver<String>,
    messages: Receiver<String>,
}

fn lines(stream: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        BufReader::new(stream).lines().map_while(Result::ok).try_for_each(|line| sender.send(line).ok())
    });
    receiver
}

impl Watch {
    pub fn start(mut command: Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (reports, messages) = (lines(process.stdout.take().unwrap()), lines(process.stderr.take().unwrap()));
        Self { process, reports, messages }
    }

    /// Waits for the end of the next sync.
    #[track_caller]
    pub fn next_report(&mut self) -> Value {
        match self.reports.recv_timeout(PATIENCE) {
            Ok(line) => serde_json::from_str(&line).unwrap(),
            Err(_) => panic!("no report came: {:#?}", self.messages.try_iter().collect::<Vec<_>>()),
        }
    }

    /// Waits for the last line of the next sync's report on stderr, and returns all the lines up to it.
    pub fn next_messages(&mut self) -> String {
        let mut seen = String::new();
        while !seen.contains(" of video memory") {
            seen += &self.messages.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("no report came: {seen}"));
            seen.push('\n');
        }
        seen
    }

    /// Waits for a line on stderr that contains `text`, and returns it.
    #[track_caller]
    pub fn wait_for_message(&mut self, text: &str) -> String {
        let mut seen = Vec::new();
        while let Ok(line) = self.messages.recv_timeout(PATIENCE) {
            if line.contains(text) {
                return line;
            }
            seen.push(line);
        }
        panic!("no message had {text:?}: {seen:#?}");
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
