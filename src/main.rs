//! The `resobridge` command.

fn main() -> std::process::ExitCode {
    resobridge::run()
}
