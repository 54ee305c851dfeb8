//! The `--help` of the program and of each of its commands.

use std::process::Command;
use std::sync::LazyLock;

use crate::support::Run;

/// A command comes before its subcommands.
pub static HELP: LazyLock<Vec<Help>> = LazyLock::new(|| walk(Vec::new()));

pub struct Help {
    /// Such as `types`, `show`.
    pub command: Vec<String>,
    text: String,
}

fn walk(command: Vec<String>) -> Vec<Help> {
    let output = Command::new(env!("CARGO_BIN_EXE_resobridge")).args(&command).arg("--help").output().unwrap();
    let help = Help { command, text: Run::from(output).ok().stdout };
    let names = help.section("Commands:").filter_map(|line| line.split(' ').next()).filter(|name| *name != "help");
    let below: Vec<Help> = names.flat_map(|name| walk([&help.command[..], &[name.to_owned()]].concat())).collect();
    std::iter::once(help).chain(below).collect()
}

pub fn starts_with_command(text: &str) -> bool {
    let first = text.split(' ').next();
    first == Some("resobridge") || HELP.iter().any(|help| help.command.first().map(String::as_str) == first)
}

impl Help {
    /// That of the command with which these arguments start.
    pub fn of(arguments: &[String]) -> &'static Self {
        HELP.iter().rfind(|help| arguments.starts_with(&help.command)).unwrap()
    }

    fn section(&self, heading: &'static str) -> impl Iterator<Item = &str> {
        let lines = self.text.lines().skip_while(move |line| *line != heading).skip(1);
        lines.take_while(|line| line.is_empty() || line.starts_with(' ')).map(str::trim).filter(|line| !line.is_empty())
    }

    pub fn examples(&self) -> impl Iterator<Item = &str> {
        self.section("Examples:")
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        let options = self.text.lines().map(str::trim).filter(|line| line.starts_with('-'));
        options.flat_map(|line| line.split([' ', '[']).take(2)).any(|word| word == flag)
    }
}
