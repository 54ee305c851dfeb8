//! The command line. Commands get their results from the library as data, and only format them.

mod access;
mod assets;
mod bindings;
mod clean;
mod completions;
mod doctor;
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
mod shape;
mod sync;
mod target;
mod types;
mod unpack;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{Parser, Subcommand};
use resobridge_bridge::Error;
use resobridge_importers::{ImportError, remove_unpacked_archives};
use tokio::signal::ctrl_c;

macro_rules! examples {
    ($($line:literal),+) => { concat!("Examples:" $(, "\n  resobridge ", $line)+) };
}

/// Some systems give the main thread only 1 MiB.
const STACK_BYTES: usize = 16 << 20;

/// As for the mistakes that the parser of arguments finds.
const WRONG_USAGE: u8 = 2;

/// An idle thread keeps its free memory to itself. A watch's imports would take turns on many, and fill each.
const IDLE_THREAD_LIFE: Duration = Duration::from_millis(50);

/// What shells report for a program that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// Puts local 3D content into a running Resonite world, and keeps it in sync.
#[derive(Parser)]
#[command(name = "resobridge", version)]
#[command(after_help = examples!("sync chair.glb --sandbox", "sync chair.glb --watch --url 41234"))]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print every finding, and log what goes on inside for a bug report.
    #[arg(long, short, global = true)]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Put a scene into a world, or update the copy that is there.
    #[command(after_help = examples!("sync chair.glb --sandbox", "sync chair.glb --watch --url 41234", "sync chair.glb --as prop --at 0,1,2 --url 41234"))]
    Sync(Box<sync::Sync>),
    /// List what was edited in the world, and what the next sync would do.
    #[command(after_help = examples!("status chair.glb --url 41234"))]
    Status(edits::Status),
    /// Write what was edited in the world into the scene file.
    #[command(after_help = examples!("pull lobby.scene.toml --dry-run --url 41234", "pull lobby.scene.toml Chair --url 41234"))]
    Pull(scene_files::Pull),
    /// Undo what was edited or deleted in the world.
    #[command(after_help = examples!("revert chair.glb --url 41234"))]
    Revert(edits::Revert),
    /// Remove a scene and its assets from a world. What others added to it stays.
    #[command(after_help = examples!("unload chair.glb --url 41234"))]
    Unload(edits::Unload),
    /// Empty a world's attic, where syncs park what has left the source. What is still in use stays.
    #[command(after_help = examples!("clean --url 41234"))]
    Clean(clean::Clean),
    /// Turn an instance in a scene file into plain nodes.
    #[command(after_help = examples!("detach lobby.scene.toml \"Left crate\""))]
    Detach(scene_files::Detach),
    /// Save a node of a scene file as a new scene file, and leave an instance of that.
    #[command(after_help = examples!("extract lobby.scene.toml Chair parts/chair.scene.toml"))]
    Extract(scene_files::Extract),
    /// Show which converter takes what, and what is lost. Needs no world.
    #[command(after_help = examples!("inspect chair.glb"))]
    Inspect(inspect::Inspect),
    /// Convert a scene, and write the resulting world as glTF. Needs no world.
    #[command(after_help = examples!("export lobby.scene.toml -o lobby.glb"))]
    Export(export::Export),
    /// List a scene's assets with their sizes and users, or make a sheet of thumbnails. Needs no world.
    #[command(after_help = examples!("assets chair.glb --html assets.html"))]
    Assets(assets::Assets),
    /// Write a converter script to start from.
    #[command(subcommand, after_help = examples!("new converter spinner", "new material hologram"))]
    New(new::New),
    /// List the worlds that announce themselves.
    #[command(after_help = examples!("worlds"))]
    Worlds(target::Worlds),
    /// Check that a world behaves as resobridge assumes. The report is safe to paste into a bug report.
    #[command(after_help = examples!("doctor --url 41234", "doctor --calibration --url 41234", "doctor --remove-calibration --url 41234"))]
    Doctor(doctor::Doctor),
    /// Serve an embedded world. The first line printed is its address.
    #[command(after_help = examples!("sandbox"))]
    Sandbox(sandbox::Serve),
    /// Look up the engine's types.
    #[command(subcommand, after_help = examples!("types find spinner", "types show MeshRenderer"))]
    Types(types::Types),
    /// Read the engine's types from a world, or turn them into Rust.
    #[command(subcommand, after_help = examples!("bindings dump --out my.schema --url 41234", "bindings generate --out src/engine --component AudioZitaReverb"))]
    Bindings(bindings::Bindings),
    /// Write out a file that the program carries: a schema, or the Blender add-on.
    #[command(after_help = examples!("unpack blender-addon", "unpack scene-schema --out scene.schema.json"))]
    Unpack(unpack::Unpack),
    /// Print a script that completes commands and flags in your shell.
    #[command(after_help = examples!("completions powershell"))]
    Completions(completions::Completions),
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
            Self::Clean(command) => command.run().await,
            Self::Inspect(command) => command.run(),
            Self::Export(command) => command.run().await,
            Self::Assets(command) => command.run(),
            Self::New(command) => command.run(),
            Self::Worlds(command) => command.run().await,
            Self::Doctor(command) => command.run().await,
            Self::Sandbox(command) => command.run().await,
            Self::Types(command) => command.run(),
            Self::Bindings(command) => command.run().await,
            Self::Unpack(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}

/// Runs the command line with the process's arguments. The status is 0 when done, 1 on failure, 2 for wrong usage.
pub fn run() -> ExitCode {
    let outcome = match std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run_here) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(error) => Err(error.into()),
    };
    outcome.unwrap_or_else(|error| {
        output::say(format_args!("error: {error}"));
        if is_wrong_usage(&error) { ExitCode::from(WRONG_USAGE) } else { ExitCode::FAILURE }
    })
}

/// Whether an argument names nothing, which only the scene or the world could tell.
fn is_wrong_usage(error: &anyhow::Error) -> bool {
    match error.downcast_ref() {
        Some(Error::BadTarget(_)) => true,
        Some(Error::Source(cause)) => matches!(cause.downcast_ref(), Some(ImportError::WrongEntry { .. })),
        _ => false,
    }
}

fn run_here() -> Result<ExitCode> {
    let cli = Cli::parse();
    if cli.verbose {
        let level = tracing_subscriber::filter::LevelFilter::DEBUG;
        let _ = tracing_subscriber::fmt().with_max_level(level).with_writer(std::io::stderr).try_init();
    }
    let runtime =
        tokio::runtime::Builder::new_multi_thread().enable_all().thread_keep_alive(IDLE_THREAD_LIFE).build()?;
    let outcome = runtime.block_on(cli.command.run());
    // Decoders that are still running have nobody left to work for.
    runtime.shutdown_background();
    remove_unpacked_archives();
    outcome
}

/// Runs `work` to its end, or gives `None` at Ctrl-C. A second Ctrl-C ends the process, even in mid-conversion.
async fn unless_interrupted<T>(work: impl Future<Output = T>) -> Option<T> {
    let insisting = tokio::spawn(async {
        if ctrl_c().await.is_ok() && ctrl_c().await.is_ok() {
            std::process::exit(INTERRUPTED);
        }
    });
    let outcome = tokio::select! {
        biased;
        Ok(()) = ctrl_c() => None,
        outcome = work => Some(outcome),
    };
    insisting.abort();
    outcome
}
