//! What a script may spend. Each call gets a new thread, which holds its accounts.

use std::cell::Cell;
use std::io::Write;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use rhai::packages::{Package, StandardPackage};
use rhai::{Array, Dynamic, Engine, EvalAltResult, ImmutableString, Module, Position};

pub const MAX_FILE_BYTES: u64 = 1 << 20;
pub const MAX_OPERATIONS: u64 = 2_000_000;
pub const MAX_TIME: Duration = Duration::from_secs(10);
/// How far the process may grow during a call. Rhai's own limits are for each value, and miss keys and closures.
pub const MAX_MEMORY_BYTES: usize = 512 << 20;
const MEMORY_CHECK_EVERY: Duration = Duration::from_millis(2);
const MAX_TEXT_BYTES: usize = 1 << 18;
const MAX_ELEMENTS: usize = 100_000;
const MAX_HANDED_BYTES: usize = 32 << 20;
const MAX_PRINTED_LINES: usize = 100;
/// Enough for the deepest calls, expressions and data that the other limits allow, in a debug build.
const STACK_BYTES: usize = 128 << 20;

pub type Outcome<T> = Result<T, Box<EvalAltResult>>;

thread_local! {
    static STARTED: Instant = Instant::now();
    /// When memory was last looked at, and what was in use the first time. A short call never looks.
    static MEMORY: Cell<(Duration, Option<usize>)> = const { Cell::new((Duration::ZERO, None)) };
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
        .set_max_string_size(MAX_TEXT_BYTES)
        .set_max_array_size(MAX_ELEMENTS)
        .set_max_map_size(10_000)
        .set_fail_on_invalid_map_property(true)
        .disable_symbol("eval")
        .on_progress(|_| is_spent().then_some(Dynamic::UNIT));
    // Rhai's own could each take gigabytes in one step.
    engine
        .register_fn("pad", pad)
        .register_fn("replace", |text: &mut ImmutableString, old: &str, new: &str| replace(text, old, new));
    engine.register_fn("replace", |text: &mut ImmutableString, old: char, new: &str| {
        replace(text, &old.to_string(), new)
    });
    // The time limit cannot interrupt these.
    engine.register_fn("sleep", |_: i64| -> Outcome<()> { Err("a converter cannot sleep".into()) });
    engine.register_fn("sleep", |_: f64| -> Outcome<()> { Err("a converter cannot sleep".into()) });
    let (printer, debugger) = (script_name.to_owned(), script_name.to_owned());
    engine.on_print(move |text| print(&printer, text)).on_debug(move |text, _, _| print(&debugger, text));
    engine
}

/// Whether the call is out of time or memory.
fn is_spent() -> bool {
    let (elapsed, (checked, first)) = (STARTED.with(Instant::elapsed), MEMORY.get());
    if elapsed < checked + MEMORY_CHECK_EVERY {
        return false;
    }
    let used = memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem);
    MEMORY.set((elapsed, first.or(Some(used))));
    elapsed > MAX_TIME || used.saturating_sub(first.unwrap_or(used)) > MAX_MEMORY_BYTES
}

fn too_large(what: &str) -> Box<EvalAltResult> {
    EvalAltResult::ErrorDataTooLarge(what.into(), Position::NONE).into()
}

fn pad(list: &mut Array, length: i64, element: Dynamic) -> Outcome<()> {
    if length > MAX_ELEMENTS as i64 {
        return Err(too_large("Size of array"));
    }
    while (list.len() as i64) < length {
        if is_spent() {
            return Err(EvalAltResult::ErrorTerminated(Dynamic::UNIT, Position::NONE).into());
        }
        list.push(element.clone());
    }
    Ok(())
}

fn replace(text: &mut ImmutableString, old: &str, new: &str) -> Outcome<()> {
    if text.matches(old).count().saturating_mul(new.len()) > MAX_TEXT_BYTES {
        return Err(too_large("Length of string"));
    }
    *text = text.replace(old, new).into();
    Ok(())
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
        return Err(too_large("What the script declares"));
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
