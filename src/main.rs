//! The `resobridge` command.

/// A large scene is rebuilt from many small allocations on every save.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    resobridge::run()
}
