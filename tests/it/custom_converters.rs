//! The tutorials, and the program that the one for Rust builds.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{Run, Studio};

/// Its own test runs here.
#[path = "../../examples/garden/main.rs"]
#[expect(dead_code, reason = "its `main` is run as a program")]
mod garden;

/// `cargo test` builds it, unless it is told to build only some targets.
fn example() -> Command {
    let name = format!("examples/garden{}", std::env::consts::EXE_SUFFIX);
    let built = Path::new(env!("CARGO_BIN_EXE_resobridge")).with_file_name(name);
    if built.exists() {
        return Command::new(built);
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--offline", "--example", "garden", "--"]);
    cargo
}

#[test]
fn the_example_is_a_whole_command_line_with_its_own_importer_converters_and_mesh() {
    let studio = Studio::new();
    let mut command = example();
    command.args(["sync", "examples/garden/beds.garden", "--strict", "--url", &studio.world.url()]);
    command.env("RESOBRIDGE_HOME", studio.path("home")).env("RESOBRIDGE_DISCOVERY", "127.0.0.1:0");
    Run::from(command.output().unwrap()).ok();
    assert_eq!(studio.world.violations(), [""; 0]);
    studio.world.read(|world| {
        let sunflower = world.find("Garden/Sunflower").unwrap();
        assert_eq!(sunflower.position().to_array(), [1.0, 0.0, 2.0]);
        assert_eq!(sunflower.member("rotation").unwrap().driver().unwrap().component().unwrap().type_name(), "Spinner");
        let mesh = sunflower.component("MeshRenderer").unwrap().target("Mesh").unwrap().component().unwrap();
        assert!(mesh.asset().is_some());
        assert_eq!(world.components("UnlitMaterial").len(), 1);
    });
}

#[test]
fn the_tutorials_quote_code_that_is_run() {
    let read = |path: &str| fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let scripts =
        ["spin", "star", "glow"].map(|name| read(&format!("test-scenes/script-stars/converters/{name}.rhai")));
    let pages = [
        ("docs/converters.md", "```rust\n", read("examples/garden/main.rs")),
        ("docs/scripts.md", "```rhai\n", scripts.concat()),
    ];
    for (page, fence, code) in pages {
        let text = read(page);
        let blocks: Vec<&str> = text.split(fence).skip(1).filter_map(|rest| rest.split("```").next()).collect();
        assert!(blocks.len() >= 3, "{page}");
        blocks.iter().for_each(|block| assert!(code.contains(block), "{page} differs from its example:\n{block}"));
    }
}
