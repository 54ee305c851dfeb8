//! Someone who types in what a page says, with a folder and a world of their own.

use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, UdpSocket};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use regex_lite::Regex;
use resobridge::sandbox::{Options, Sandbox};
use tokio::net::TcpSocket;

use super::help::Help;
use super::{files, read};
use crate::custom_converters::example;
use crate::support::{PATIENCE, Studio};

/// Commands that neither this test nor `.ci/run` runs.
const EXCEPTIONS: [&str; 5] = [
    // It is the check.
    ".ci/run",
    // Benchmarks take minutes, and clippy compiles them.
    "cargo bench",
    // The fuzzer takes minutes to install and to build, and then runs for ten more.
    "cargo install --locked cargo-fuzz",
    "python3 tools/fuzz/seed.py",
    "cargo fuzz run",
];

/// In the manual, nothing listens on this port. Any other is the world's.
const CLOSED_PORT: &str = "41999";

static DURATION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r" in \d+\.\d+ s").unwrap());
static PORT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"localhost:\d+").unwrap());
static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""([^"\n]+)""#).unwrap());
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[A-Z_]{3,}\b").unwrap());

pub struct Reader {
    studio: Studio,
    /// Holds a port without listening on it.
    closed: TcpSocket,
    last_output: String,
    unused_scripts: Vec<String>,
}

impl Reader {
    pub fn new() -> Self {
        let closed = TcpSocket::new_v4().unwrap();
        closed.bind(SocketAddr::from(([127, 0, 0, 1], 0))).unwrap();
        Self { studio: Studio::new(), closed, last_output: String::new(), unused_scripts: Vec::new() }
    }

    /// Runs a line, which must print what is `shown`. It must succeed, unless that includes an error.
    pub fn run(&mut self, line: &str, shown: &str) -> Result<(), String> {
        let words = split(line)?;
        let (program, arguments) = match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [] => return Ok(()),
            ["resobridge", ..] => (self.studio.command(&[]), &words[1..]),
            ["cargo", "run", "--", ..] => (self.studio.command(&[]), &words[3..]),
            ["cargo", "run", "--example", "garden", "--", ..] => (self.garden(), &words[5..]),
            _ => return is_run_elsewhere(&words),
        };
        println!("command: {line}");
        let succeeded = self.execute(program, arguments.to_vec())?;
        if succeeded == shown.lines().any(|line| line.starts_with("error")) {
            return Err(format!("`{line}` {}:\n{}", if succeeded { "succeeded" } else { "failed" }, self.last_output));
        }
        self.printed(shown).map_err(|fault| format!("`{line}` {fault}"))
    }

    /// Runs a command that is named in a sentence. Of one that is not spelt out, only the name is checked.
    pub fn mention(&mut self, line: &str) -> Result<(), String> {
        let words = split(line)?;
        let (command, rest) = words[1..].split_at(Help::of(&words[1..]).command.len());
        match rest.first() {
            Some(word) if command.is_empty() && !word.starts_with('-') && !PLACEHOLDER.is_match(word) => {
                Err(format!("`{line}` names no command"))
            }
            Some(_) if !rest.iter().any(|word| PLACEHOLDER.is_match(word)) => self.run(line, ""),
            _ => Ok(()),
        }
    }

    /// Syncs the scene that a command expects to find in the world.
    pub fn prepare(&mut self, line: &str) -> Result<(), String> {
        match &split(line)?[..] {
            [_, command, scene, ..] if ["status", "pull", "revert", "unload"].contains(&command.as_str()) => {
                self.run(&format!("resobridge sync {scene:?}"), "")
            }
            _ => Ok(()),
        }
    }

    /// The last command printed these lines in this order, among others. `...` stands for any text.
    pub fn printed(&self, shown: &str) -> Result<(), String> {
        excerpt(shown, &self.last_output).map_err(|line| format!("did not print\n{line}\nbut\n{}", self.last_output))
    }

    pub fn holds(&self, file: &str, shown: &str) -> Result<(), String> {
        files::provide(&self.studio, file);
        let text = std::fs::read_to_string(self.studio.path(file)).map_err(|error| format!("{file}: {error}"))?;
        excerpt(shown, &text).map_err(|line| format!("{file} lacks\n{line}"))
    }

    /// Saves a scene file under the name in its first comment, and syncs it into a world of its own without a warning.
    pub fn scene_file(&mut self, text: &str) -> Result<(), String> {
        let name = name_in(text, "# ", ".scene.toml").unwrap_or("example.scene.toml");
        let version = if text.lines().any(|line| line.starts_with("version = ")) { "" } else { "version = 1\n" };
        QUOTED.captures_iter(text).for_each(|quoted| files::provide(&self.studio, &quoted[1]));
        self.studio.save(name, [version, text].concat());
        let flags = ["sync", name, "--sandbox", "--strict"].map(String::from);
        if self.execute(self.studio.command(&[]), flags.into())? { Ok(()) } else { Err(self.last_output.clone()) }
    }

    /// Saves a script under the name in its first comment. A later sync must say that it ran, and not that it failed.
    pub fn script(&mut self, text: &str) -> Result<(), String> {
        let name = name_in(text, "// converters/", ".rhai").ok_or("a script starts with `// converters/NAME.rhai`")?;
        self.studio.save(&format!("converters/{name}"), text);
        self.unused_scripts.push(name.to_owned());
        Ok(())
    }

    pub fn unused_scripts(&self) -> impl Iterator<Item = &String> {
        self.unused_scripts.iter()
    }

    fn garden(&self) -> Command {
        let mut command = example();
        command.envs(self.studio.command(&[]).get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.current_dir(super::repository());
        command
    }

    /// Whether it succeeded. A command that goes on until Ctrl-C is stopped once it has done its first job.
    fn execute(&mut self, mut program: Command, mut arguments: Vec<String>) -> Result<bool, String> {
        arguments.iter().for_each(|argument| files::provide(&self.studio, argument));
        let _announcing = self.aim(&mut arguments);
        let (watches, serves) =
            (arguments.iter().any(|word| word == "--watch"), Help::of(&arguments).command == ["sandbox"]);

        let (pipe, writer) = std::io::pipe().unwrap();
        program.args(&arguments).stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer);
        let mut process = program.spawn().unwrap();
        drop(program);
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            BufReader::new(pipe).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });

        self.last_output.clear();
        let succeeded = loop {
            let line = match lines.recv_timeout(PATIENCE) {
                Ok(line) => line,
                Err(RecvTimeoutError::Disconnected) => break process.wait().unwrap().success(),
                Err(RecvTimeoutError::Timeout) => break false,
            };
            self.last_output += &format!("{line}\n");
            if watches && line.starts_with("error") {
                break false;
            }
            if watches && (DURATION.is_match(&line) || line.starts_with('{')) || serves && line.contains("Ctrl-C") {
                break true;
            }
        };
        let _ = process.kill();
        process.wait().unwrap();

        let summary = self.last_output.lines().find(|line| DURATION.is_match(line)).unwrap_or_default();
        self.unused_scripts.retain(|name| !summary.contains(name) || self.last_output.contains("-failed]"));
        match &self.studio.world.violations()[..] {
            [] => Ok(succeeded),
            violations => Err(violations.join("\n")),
        }
    }

    /// Points a command at a sandbox. For `--world`, that is a new one which announces itself on loopback.
    fn aim(&self, arguments: &mut Vec<String>) -> Option<Sandbox> {
        let (help, port) = (Help::of(arguments), self.studio.world.port());
        let mut announcing = None;
        let mut more = Vec::new();
        for index in 1..arguments.len() {
            arguments[index] = match (arguments[index - 1].as_str(), &arguments[index]) {
                ("--url", url) => {
                    let start = url.trim_end_matches(|letter: char| letter.is_ascii_digit());
                    let closed = self.closed.local_addr().unwrap().port();
                    format!("{start}{}", if url.ends_with(CLOSED_PORT) { closed } else { port })
                }
                ("--engine-port", _) => port.to_string(),
                ("--port", _) => "0".to_owned(),
                ("--world", name) => {
                    let address = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
                    let mut options = Options::default();
                    (options.announce_to, options.announce_every) = (Some(address), Duration::from_millis(50));
                    options.name = name.clone();
                    announcing = Some(Sandbox::start(options).unwrap());
                    more = vec!["--discovery".to_owned(), address.to_string()];
                    continue;
                }
                _ => continue,
            };
        }
        let lacks = |flags: &[&str]| !arguments.iter().any(|word| flags.contains(&word.as_str()));
        if help.has_flag("--url") && lacks(&["--url", "--world", "--sandbox"]) {
            more = vec!["--url".to_owned(), port.to_string()];
        } else if help.command == ["worlds"] && lacks(&["--listen"]) {
            more = vec!["--listen".to_owned(), "0.1".to_owned()];
        }
        arguments.extend(more);
        announcing
    }
}

/// Output that is sent to a file is not compared.
fn split(line: &str) -> Result<Vec<String>, String> {
    let words = shlex::split(line).ok_or_else(|| format!("a quote is left open in `{line}`"))?;
    Ok(words.into_iter().take_while(|word| word != ">" && word != ">>").collect())
}

fn name_in<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    text.lines().next()?.strip_prefix(start).filter(|name| name.ends_with(end))
}

/// A line of `.ci/run` has these words in this order, with anything for a placeholder.
fn is_run_elsewhere(words: &[String]) -> Result<(), String> {
    let line = words.join(" ");
    let in_ci = read(".ci/run").replace("=$(", " ").lines().filter_map(shlex::split).any(|found| {
        let mut found = found.iter();
        words.iter().all(|word| found.any(|other| other == word || PLACEHOLDER.is_match(word)))
    });
    if in_ci || EXCEPTIONS.iter().any(|start| line.starts_with(start)) {
        Ok(())
    } else {
        Err(format!(".ci/run does not run `{line}`"))
    }
}

/// Fails with the first line that is not found. Times, ports and the system's path separator may differ.
fn excerpt<'a>(shown: &'a str, real: &str) -> Result<(), &'a str> {
    let general = |line: &str| PORT.replace_all(&DURATION.replace_all(line, " in TIME"), "PORT").replace('\\', "/");
    let mut real = real.lines().map(general);
    shown.lines().filter(|line| !["", "..."].contains(&line.trim())).try_for_each(|line| {
        let parts: Vec<String> = general(line).split("...").map(regex_lite::escape).collect();
        let pattern = Regex::new(&format!("^{} *$", parts.join(".*"))).unwrap();
        if real.any(|line| pattern.is_match(&line)) { Ok(()) } else { Err(line) }
    })
}
