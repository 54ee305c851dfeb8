//! The command line. Commands get their results from the library as data, and only format them.

mod assets;
mod bindings;
mod edits;
mod export;
mod inspect;
mod new;
mod output;
mod preview;
mod progress;
mod sandbox;
mod scene;
mod scene_files;
mod sync;
mod target;
mod types;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Puts local 3D content into a running Resonite world, and keeps it in sync.
#[derive(Parser)]
#[command(name = "resobridge", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log what goes on inside, for a bug report.
    #[arg(long, short, global = true)]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Put a scene into a world, or update the copy that is there.
    Sync(sync::Sync),
    /// List what was edited in the world, and what the next sync would do.
    Status(edits::Status),
    /// Write what was edited in the world into the scene file.
    Pull(scene_files::Pull),
    /// Undo what was edited or deleted in the world.
    Revert(edits::Revert),
    /// Remove a scene and its assets from a world. What others added to it stays.
    Unload(edits::Unload),
    /// Turn an instance in a scene file into plain nodes.
    Detach(scene_files::Detach),
    /// Save a node of a scene file as a new scene file, and leave an instance of that.
    Extract(scene_files::Extract),
    /// Show which converter takes what, and what is lost. Needs no world.
    Inspect(inspect::Inspect),
    /// Convert a scene, and write the resulting world as glTF. Needs no world.
    Export(export::Export),
    /// List a scene's assets with their sizes and users, or make a sheet of thumbnails. Needs no world.
    Assets(assets::Assets),
    /// Write a converter script to start from.
    #[command(subcommand)]
    New(new::New),
    /// List the worlds that announce themselves.
    Worlds(target::Worlds),
    /// Serve an embedded world. The first line printed is its address.
    Sandbox(sandbox::Serve),
    /// Look up the engine's types.
    #[command(subcommand)]
    Types(types::Types),
    /// Read the engine's types from a world, or turn them into Rust.
    #[command(subcommand)]
    Bindings(bindings::Bindings),
}

impl Command {
    async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Sync(command) => command.run().await,
            Self::Status(command) => command.run().await,
            Self::Pull(command) => command.run().await,
            Self::Detach(command) => command.run(),
            Self::Extract(command) => command.run(),
            Self::Revert(command) => command.run().await,
            Self::Unload(command) => command.run().await,
            Self::Inspect(command) => command.run(),
            Self::Export(command) => command.run().await,
            Self::Assets(command) => command.run(),
            Self::New(command) => command.run(),
            Self::Worlds(command) => command.run().await,
            Self::Sandbox(command) => command.run().await,
            Self::Types(command) => command.run(),
            Self::Bindings(command) => command.run().await,
        }
    }
}

/// Runs the command line with the process's arguments. The status is 0 when done, 1 on failure, 2 for wrong usage.
pub fn run() -> ExitCode {
    let cli = Cli::parse();
    if cli.verbose {
        let level = tracing_subscriber::filter::LevelFilter::DEBUG;
        let _ = tracing_subscriber::fmt().with_max_level(level).with_writer(std::io::stderr).try_init();
    }
    let outcome = tokio::runtime::Runtime::new().map_err(anyhow::Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(cli.command.run());
        // Decoders that are still running have nobody left to work for.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| {
        output::say(format_args!("error: {error}"));
        ExitCode::FAILURE
    })
}

/// Runs `work` to its end, or gives `None` at Ctrl-C.
async fn unless_interrupted<T>(work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        Ok(()) = tokio::signal::ctrl_c() => None,
        outcome = work => Some(outcome),
    }
}
