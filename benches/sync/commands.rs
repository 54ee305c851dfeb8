//! What each command costs as a scene grows.

use std::path::Path;

use anyhow::{Context, Result};
use resobridge::glam::Vec3;
use resobridge::link::{Client, Operation, Slot, Timeouts};

use crate::processes::{Cost, Server, run};
use crate::{RUNS, median, scenes};

const COMMANDS: [&str; 5] = ["sync", "re-sync", "status", "pull", "unload"];

pub fn scaling(folder: &Path) -> Result<()> {
    let runs = (0..RUNS).map(|_| Ok([costs(folder, 10_000)?, costs(folder, 100_000)?])).collect::<Result<Vec<_>>>()?;
    let typical = |size: usize, command: usize| {
        let of = |figure: fn(&Cost) -> f64| median(runs.iter().map(|run| figure(&run[size][command])).collect());
        Cost {
            seconds: of(|own| own.seconds),
            cpu_seconds: of(|own| own.cpu_seconds),
            megabytes: of(|own| own.megabytes),
        }
    };
    for (command, name) in COMMANDS.into_iter().enumerate() {
        let (small, large) = (typical(0, command), typical(1, command));
        let (time, memory) = (large.seconds / small.seconds, large.megabytes / small.megabytes);
        println!("{name:8}10,000 nodes {small}; 100,000 {large}: {time:.1} x the time, {memory:.1} x the memory");
    }
    let (sync, status) = (typical(1, 0), typical(1, 2));
    let (cpu, memory) = (status.cpu_seconds / sync.cpu_seconds, status.megabytes / sync.megabytes);
    println!("status takes {cpu:.2} x a first sync's CPU, and {memory:.2} x its memory");
    Ok(())
}

pub fn largest(folder: &Path) -> Result<()> {
    // With its groups, the second is just under the limit.
    for nodes in [500_000, 990_000] {
        COMMANDS.iter().zip(costs(folder, nodes)?).for_each(|(name, cost)| println!("{name:8}{nodes} nodes {cost}"));
    }
    Ok(())
}

/// A pull needs a scene file, so all commands get one whose base is the model.
fn costs(folder: &Path, nodes: usize) -> Result<[Cost; 5]> {
    scenes::renderers(folder, nodes, 0.0)?;
    let (scene, server) = (folder.join("world.scene.toml"), Server::start()?);
    std::fs::write(&scene, "version = 1\nbase = \"scene.gltf\"\n")?;
    let (sync, report) = run("sync", &scene, &server, &["--as", "world"])?;
    let again = run("sync", &scene, &server, &[])?.0;
    move_a_group(&server, report["root_id"].as_str().context("no root")?)?;
    let [status, pull, unload] = ["status", "pull", "unload"].map(|command| run(command, &scene, &server, &[]));
    anyhow::ensure!(std::fs::read_to_string(&scene)?.contains("position"), "nothing was pulled");
    Ok([sync, again, status?.0, pull?.0, unload?.0])
}

fn move_a_group(server: &Server, root: &str) -> Result<()> {
    tokio::runtime::Runtime::new()?.block_on(async {
        let client = Client::connect(&server.url.parse()?, &Timeouts::default()).await?;
        let read = Operation::GetSlot { slot_id: root.to_owned(), depth: 0, include_component_data: false };
        let root = client.batch("reading", vec![read]).await?.remove(0)?.into_slot().context("no root")?;
        let is_first = |slot: &&Slot| slot.name.as_ref().is_some_and(|name| name.value.as_deref() == Some("Group 0"));
        let mut data =
            Slot::new(root.children.iter().find(is_first).and_then(|own| own.id.clone()).context("no group")?);
        data.position = Some(Vec3::Y.into());
        client.batch("moving", vec![Operation::UpdateSlot { data }]).await?.remove(0)?;
        Ok(())
    })
}
