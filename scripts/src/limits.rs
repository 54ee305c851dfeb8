//! What a script may spend. Each call gets a new thread, which holds its accounts.

use std::cell::Cell;
use std::io::Write;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use rhai::packages::{Package, StandardPackage};
use rhai::{Dynamic, Engine, EvalAltResult, Module, Position};

pub const MAX_FILE_BYTES: u64 = 1 << 20;
pub const MAX_OPERATIONS: u64 = 2_000_000;
pub const MAX_TIME: Duration = Duration::from_secs(10);
const MAX_HANDED_BYTES: usize = 32 << 20;
const MAX_PRINTED_LINES: usize = 100;
/// Enough for the deepest calls, expressions and data that the other limits allow, in a debug build.
const STACK_BYTES: usize = 128 << 20;

pub type Outcome<T> = Result<T, Box<EvalAltResult>>;

thread_local! {
    static STARTED: Instant = Instant::now();
    static HANDED_BYTES: Cell<usize> = const { Cell::new(0) };
    static VARIABLE_READS: Cell<u64> = const { Cell::new(0) };
    static LAST_READ: Cell<u64> = const { Cell::new(u64::MAX) };
    static PRINTED_LINES: Cell<usize> = const { Cell::new(0) };
}

/// It has no way to reach files or the network: the language's only one, `import`, is not compiled in.
pub fn engine(script_name: &str) -> Engine {
    static STANDARD: LazyLock<Arc<Module>> = LazyLock::new(|| StandardPackage::new().as_shared_module());
    let mut engine = Engine::new_raw();
    engine.register_global_module(Arc::clone(&STANDARD));
    engine
        .set_max_operations(MAX_OPERATIONS)
        .set_max_call_levels(24)
        .set_max_expr_depths(64, 64)
        .set_max_variables(128)
        .set_max_string_size(1 << 18)
        .set_max_array_size(100_000)
        .set_max_map_size(10_000)
        .set_fail_on_invalid_map_property(true)
        .disable_symbol("eval")
        .on_progress(|_| STARTED.with(|started| started.elapsed() > MAX_TIME).then_some(Dynamic::UNIT));
    // The time limit cannot interrupt these.
    engine.register_fn("sleep", |_: i64| -> Outcome<()> { Err("a converter cannot sleep".into()) });
    engine.register_fn("sleep", |_: f64| -> Outcome<()> { Err("a converter cannot sleep".into()) });
    let (printer, debugger) = (script_name.to_owned(), script_name.to_owned());
    engine.on_print(move |text| print(&printer, text)).on_debug(move |text, _, _| print(&debugger, text));
    engine
}

fn print(script_name: &str, text: &str) {
    if PRINTED_LINES.replace(PRINTED_LINES.get() + 1) < MAX_PRINTED_LINES {
        let _ = writeln!(std::io::stderr(), "{}", format!("{script_name}: {text}").replace(char::is_control, " "));
    }
}

/// Counts data that leaves the script's own values, where the language's limits no longer see it.
pub fn spend(bytes: usize) -> Outcome<()> {
    HANDED_BYTES.set(HANDED_BYTES.get().saturating_add(bytes));
    if HANDED_BYTES.get() > MAX_HANDED_BYTES {
        return Err(EvalAltResult::ErrorDataTooLarge("What the script declares".into(), Position::NONE).into());
    }
    Ok(())
}

/// Counts a use of a variable, and fails at the one that [`position_of_read`] looks for.
pub fn count_read() -> Outcome<()> {
    VARIABLE_READS.set(VARIABLE_READS.get() + 1);
    if VARIABLE_READS.get() >= LAST_READ.get() { Err("stopped".into()) } else { Ok(()) }
}

pub fn reads() -> u64 {
    VARIABLE_READS.get()
}

/// Rhai drops the position of an error that comes from a limit. A script does the same thing each time, so running it
/// again up to its last use of a variable finds the place.
pub fn position_of_read(read: u64, run: impl FnOnce() -> Outcome<()> + Send) -> Position {
    let stopped = confined(|| {
        LAST_READ.set(read);
        PRINTED_LINES.set(MAX_PRINTED_LINES);
        run()
    });
    stopped.err().map_or(Position::NONE, |error| error.unwrap_inner().position())
}

/// Runs `work` with fresh accounts.
pub fn confined<T: Send>(work: impl FnOnce() -> Outcome<T> + Send) -> Outcome<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| format!("cannot start a thread: {error}"))?;
        thread.join().unwrap_or_else(|_| Err("the interpreter panicked".into()))
    })
}
