//! The program's allocator.

/// A large scene is rebuilt from many small allocations on every save.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// mimalloc takes address space a GiB at a time and never gives it back. A `ulimit` counts all of that, so under one of
/// 2 GB the largest image would never fit.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the options must be set before the first allocation, which comes before `main`")]
mod arenas {
    use std::ffi::{c_int, c_long};

    /// Places in `mi_option_t`, which only ever grows at its end.
    const ARENA_RESERVE: c_int = 23;
    const ARENA_MAX_OBJECT_SIZE: c_int = 45;
    const ARENA_KIB: c_long = 128 << 10;
    /// Anything larger gets a mapping of its own, which ends with it.
    const LARGEST_OBJECT_KIB: c_long = 96 << 10;

    unsafe extern "C" {
        // It only writes to a static table, and checks the index.
        safe fn mi_option_set(option: c_int, value: c_long);
    }

    extern "C" fn keep_small() {
        mi_option_set(ARENA_RESERVE, ARENA_KIB);
        mi_option_set(ARENA_MAX_OBJECT_SIZE, LARGEST_OBJECT_KIB);
    }

    #[used]
    #[unsafe(link_section = ".init_array")]
    static AT_START: extern "C" fn() = keep_small;
}
