//! The example of a program with its own importer and converters.

use std::path::Path;
use std::process::Command;

use crate::support::{Run, Studio};

/// Its own test runs here.
#[path = "../../examples/garden/main.rs"]
#[expect(dead_code, reason = "its `main` is run as a program")]
mod garden;

/// `cargo test` builds it, unless it is told to build only some targets.
pub fn example() -> Command {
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
