//! Times syncs of generated scenes against a sandbox in its own process, beside a floor and a baseline.
//!
//! `cargo bench --bench sync -- [nodes] [assets] [scaling] [largest] [memory] [clips]` runs some of the cases. Memory is
//! read from `/proc`, so those figures need Linux.

mod commands;
mod processes;
mod references;
mod scenes;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use processes::{Server, Watch};
use references::Floor;

const RUNS: usize = 3;
const RENDERERS: usize = 50_000;

fn main() -> Result<()> {
    let chosen: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let cases = [
        ("nodes", nodes as fn(&Path) -> Result<()>),
        ("assets", assets),
        ("scaling", commands::scaling),
        ("largest", commands::largest),
        ("memory", memory),
        ("clips", clips),
    ];
    for (name, case) in cases.into_iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|own| own == name))
    {
        println!("\n== {name}");
        case(tempfile::tempdir()?.path())?;
    }
    Ok(())
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// The medians of figures that are measured together, so that a busy moment hits them all alike.
fn medians<const N: usize>(mut measure: impl FnMut() -> Result<[f64; N]>) -> Result<[f64; N]> {
    let samples = (0..RUNS).map(|_| measure()).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|figure| median(samples.iter().map(|run| run[figure]).collect())))
}

fn nodes(folder: &Path) -> Result<()> {
    let scene = scenes::renderers(folder, RENDERERS, 0.0)?;
    let recording = references::record(&scene)?;
    let [first, floor, baseline, bytes, moved, moved_bytes, sandbox_cpu] = medians(|| {
        scenes::renderers(folder, RENDERERS, 0.0)?;
        let server = Server::start()?;
        let mut watch = Watch::start(&scene, &server, &["--raw-imports"])?;
        let (first, bytes, sandbox_cpu) = (watch.next_sync()?, server.text_bytes()?, server.cpu_seconds()?);
        std::thread::sleep(Duration::from_millis(500));
        scenes::renderers(folder, RENDERERS, 1.0)?;
        let (moved, moved_bytes) = (watch.next_sync()?, server.text_bytes()? - bytes);
        drop((watch, server));
        let (floor, baseline) = (recording.replay(&Server::start()?)?, recording.baseline(&Server::start()?, &[])?);
        Ok([first, floor, baseline, bytes, moved, moved_bytes, sandbox_cpu])
    })?;
    println!(
        "first sync {first:.2} s, floor {floor:.2} s ({:.2} x), baseline {baseline:.2} s ({:.1} x as fast)",
        first / floor,
        baseline / first
    );
    println!("{:.0} bytes per node; the sandbox used {sandbox_cpu:.2} s of CPU", bytes / RENDERERS as f64);
    println!("one node moved {moved:.3} s (1/{:.1} of the first sync), {moved_bytes} bytes", first / moved);
    Ok(())
}

fn assets(folder: &Path) -> Result<()> {
    let scene = scenes::textured(folder, 200, 100, scenes::Picture::Photo)?;
    let (recording, images) = (references::record(&scene)?, references::images(&scene)?);
    let [raw, own_cpu, sandbox_cpu, restart, files, decoding, sending, sandbox, baseline] = medians(|| {
        let server = Server::start()?;
        let mut watch = Watch::start(&scene, &server, &["--raw-imports"])?;
        let (raw, own_cpu, sandbox_cpu) = (watch.next_sync()?, watch.cpu_seconds_once_idle()?, server.cpu_seconds()?);
        drop(watch);
        let Floor { decoding, sending, sandbox } = Floor::measure(&recording, &images)?;
        let (imports, started) = (server.imports()?, Instant::now());
        processes::sync_again(&scene, &server)?;
        let restart = started.elapsed().as_secs_f64();
        anyhow::ensure!(server.imports()? == imports, "the restart uploaded something");
        let files = Watch::start(&scene, &Server::start()?, &[])?.next_sync()?;
        let baseline = recording.baseline(&Server::start()?, &images)?;
        Ok([raw, own_cpu, sandbox_cpu, restart, files, decoding, sending, sandbox, baseline])
    })?;
    let (floor_cpu, cores) = (decoding + sending + sandbox, references::cores());
    let floor = floor_cpu / cores as f64;
    println!(
        "floor {floor:.2} s: the CPU of decoding {decoding:.2} s, sending {sending:.2} s and the sandbox {sandbox:.2} s, \
         over {cores} cores; baseline {baseline:.2} s"
    );
    for (name, time) in [("raw imports", raw), ("file imports", files)] {
        println!(
            "{name} {time:.2} s ({:.2} x the floor, {:.1} x as fast as the baseline)",
            time / floor,
            baseline / time
        );
    }
    println!(
        "raw imports used {own_cpu:.2} s of CPU, and the sandbox {sandbox_cpu:.2} s ({:.2} x the floor's)",
        (own_cpu + sandbox_cpu) / floor_cpu
    );
    println!("restart {restart:.3} s (1/{:.0} of the first sync)", raw / restart);
    Ok(())
}

fn memory(folder: &Path) -> Result<()> {
    let (scene, server) = (scenes::textured(folder, 64, 64, scenes::Picture::Huge)?, Server::start()?);
    let mut watch = Watch::start(&scene, &server, &["--raw-imports"])?;
    println!("4 GiB of decoded textures {:.1} s, peak {:.0} MB", watch.next_sync()?, watch.peak_megabytes()?);
    Ok(())
}

fn clips(folder: &Path) -> Result<()> {
    let server = Server::start()?;
    let mut watch = Watch::start(&scenes::dance(folder, 0.6)?, &server, &[])?;
    println!("ten minutes of 60 bones {:.1} s, peak {:.0} MB", watch.next_sync()?, watch.peak_megabytes()?);
    scenes::dance(folder, 0.59)?;
    println!("every key changed {:.1} s, peak {:.0} MB", watch.next_sync()?, watch.peak_megabytes()?);
    Ok(())
}
