//! The `resobridge` command.

mod allocator;

fn main() -> std::process::ExitCode {
    resobridge::run()
}
