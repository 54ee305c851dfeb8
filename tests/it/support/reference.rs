//! The independent reference world, for tests that are ignored unless `../shared` is there.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

pub fn shared(relative: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(relative);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

pub struct ReferenceWorld {
    pub url: String,
    process: Child,
}

impl ReferenceWorld {
    pub fn start(flags: &[&str]) -> Self {
        let mut process = Command::new("python3")
            .arg(shared("reference/server.py"))
            .args(flags)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { url, process }
    }

    /// `/tree`, `/stats`, `/drop` or `/reload`.
    pub fn get(&self, path: &str) -> String {
        let host = self.url.trim_start_matches("ws://");
        let mut stream = TcpStream::connect(host.replace("localhost", "127.0.0.1")).unwrap();
        write!(stream, "GET {path} HTTP/1.1\r\nHost: {host}\r\n\r\n").unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response.split_once("\r\n\r\n").unwrap().1.to_owned()
    }

    /// How many writes and imports it has had. It must have seen no violation.
    #[track_caller]
    pub fn writes(&self) -> u64 {
        let stats: Value = serde_json::from_str(&self.get("/stats")).unwrap();
        assert_eq!(stats["violations"], serde_json::json!([]));
        let is_write =
            |kind: &str| ["add", "update", "remove", "call", "imports"].iter().any(|start| kind.starts_with(start));
        stats["counts"]
            .as_object()
            .unwrap()
            .iter()
            .filter(|(kind, _)| is_write(kind))
            .map(|(_, count)| count.as_u64().unwrap())
            .sum()
    }
}

impl Drop for ReferenceWorld {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
