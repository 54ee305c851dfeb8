//! One script: reading it, and calls into it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use resobridge_bridge::ConvertError;
use resobridge_scene::Files;
use rhai::{AST, CallFnOptions, Dynamic, Engine, EvalAltResult, FuncArgs, Position, Scope};

use crate::header::{Header, changes_others};
use crate::limits::{self, MAX_FILE_BYTES, MAX_MEMORY_BYTES, MAX_OPERATIONS, MAX_TIME, Outcome};
use crate::reach::Reach;
use crate::{api, explain, generate, look, sources};

/// Why a broken script keeps the whole scene from being updated.
pub const UNTIL_REPAIRED: &str = "what it did in the world cannot be told from what is left of it: repair or delete it";

/// After this many calls that never end, a script is not called again until the scene is read anew.
const MAX_OVERRUNS: usize = 3;

pub struct Script {
    /// Its converter's, which worlds remember.
    pub name: String,
    /// What messages call it.
    pub label: String,
    pub reach: Arc<Reach>,
    pub header: Header,
    program: Result<(Engine, AST), ConvertError>,
    text: String,
    overruns: AtomicUsize,
    has_lost_a_helper: AtomicBool,
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Several models may have a script of one name, so theirs go with the model's folder.
pub fn label_of(path: &Path, reach: &Reach) -> String {
    let parts = path.ancestors().take(if reach.bundle().is_some() { 3 } else { 1 });
    parts.map(name_of).reduce(|inner, outer| format!("{outer}/{inner}")).unwrap_or_default()
}

impl Script {
    pub fn read(path: &Path, reach: &Arc<Reach>, files: &Files) -> Self {
        let label = label_of(path, reach);
        let text = read_text(path, files).map_err(|cause| located(&label, Position::NONE, &cause));
        let compiled = text.as_ref().map_err(Clone::clone).and_then(|text| {
            limits::confined(|| compile(&label, reach, text)).map_err(|error| explain(&label, *error, None))
        });
        let text = text.unwrap_or_default();
        let (header, program) = match compiled {
            Ok((header, engine, ast)) => (header, Ok((engine, ast))),
            Err(error) => (Header::salvage(&text), Err(error)),
        };
        let (overruns, has_lost_a_helper) = Default::default();
        Self {
            name: name_of(path),
            label,
            reach: Arc::clone(reach),
            header,
            program,
            text,
            overruns,
            has_lost_a_helper,
        }
    }

    /// Why it cannot run at all.
    pub fn fault(&self) -> Option<&ConvertError> {
        self.program.as_ref().err()
    }

    /// Whether a call has shown that its end is missing, and its failing would undo what it did to others' work.
    pub fn is_cut_short(&self) -> bool {
        self.has_lost_a_helper.load(Ordering::Relaxed) && (self.header.has_accepts || changes_others(&self.text))
    }

    /// Whether it may give nodes components, which other converters take.
    pub fn attaches(&self) -> bool {
        self.text.contains("attach(")
    }

    /// Calls one of its functions. `read` takes what is needed from the result.
    pub fn call<T: Send>(
        &self,
        function: &str,
        arguments: impl FuncArgs + Clone + Sync,
        read: impl FnOnce(Dynamic) -> Outcome<T> + Send,
    ) -> Result<T, ConvertError> {
        let (engine, ast) = self.program.as_ref().map_err(Clone::clone)?;
        if self.overruns.load(Ordering::Relaxed) >= MAX_OVERRUNS {
            return Err(ConvertError::new(format!("{}: not run, as it ran too long {MAX_OVERRUNS} times", self.label)));
        }
        let run = || -> Outcome<Dynamic> {
            let options = CallFnOptions::new().eval_ast(false);
            engine.call_fn_with_options(options, &mut Scope::new(), ast, function, arguments.clone())
        };
        let mut reads = 0;
        let outcome = limits::confined(|| read(run().inspect_err(|_| reads = limits::reads())?));
        outcome.map_err(|mut error| {
            self.overruns.fetch_add(is_overrun(error.unwrap_inner()).into(), Ordering::Relaxed);
            if let EvalAltResult::ErrorFunctionNotFound(signature, _) = error.unwrap_inner() {
                self.has_lost_a_helper.fetch_or(explain::is_lost_helper(signature, &self.text), Ordering::Relaxed);
            }
            if error.is_system_exception() && reads > 0 {
                // A loop that never ends is found early on, well within the time limit.
                let last_read = if is_overrun(&error) && reads > 1000 { reads / 4 } else { reads };
                error.set_position(limits::position_of_read(last_read, || run().map(drop)));
            }
            explain(&self.label, *error, Some(ast))
        })
    }
}

fn read_text(path: &Path, files: &Files) -> Result<String, String> {
    let file = files.open(path).map_err(|error| error.to_string())?;
    if file.size() > MAX_FILE_BYTES {
        return Err(format!("the script is over the limit of {} MiB", MAX_FILE_BYTES >> 20));
    }
    let bytes = file.read().map_err(|error| error.to_string())?;
    let text = str::from_utf8(&bytes).map_err(|_| "the script is not UTF-8 text; save it as that")?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    if text.trim().is_empty() { Err("the script is empty".to_owned()) } else { Ok(text) }
}

pub fn engine(label: &str, reach: &Reach) -> Engine {
    let mut engine = limits::engine(label);
    api::register(&mut engine);
    sources::register(&mut engine);
    generate::register(&mut engine, reach.bundle().cloned());
    look::register(&mut engine);
    engine
}

fn compile(label: &str, reach: &Reach, text: &str) -> Outcome<(Header, Engine, AST)> {
    let mut engine = engine(label, reach);
    let ast = engine.compile(text)?;
    let mut scope = Scope::new();
    engine.run_ast_with_scope(&mut scope, &ast)?;
    let constants: BTreeMap<String, Dynamic> =
        scope.iter().filter(|(_, is_constant, _)| *is_constant).map(|(name, _, value)| (name.into(), value)).collect();
    let header = Header::read(&constants, &ast)?;
    // In plain Rhai, functions cannot see the constants around them.
    #[allow(deprecated, reason = "it marks an interface that may change, not one that is going")]
    engine.on_var(move |name, _, context| {
        limits::count_read()?;
        Ok(constants.get(name).filter(|_| !context.scope().contains(name)).cloned())
    });
    Ok((header, engine, ast))
}

fn is_overrun(error: &EvalAltResult) -> bool {
    matches!(error, EvalAltResult::ErrorTooManyOperations(_) | EvalAltResult::ErrorTerminated(..))
}

/// The innermost cause, at the innermost line that is known.
fn explain(script_name: &str, mut error: EvalAltResult, script: Option<&AST>) -> ConvertError {
    let mut position = Position::NONE;
    loop {
        position = error.take_position().or_else(position);
        let cause = match error {
            EvalAltResult::ErrorInFunctionCall(_, _, inner, _) => {
                error = *inner;
                continue;
            }
            EvalAltResult::ErrorRuntime(thrown, _) => thrown.to_string(),
            EvalAltResult::ErrorFunctionNotFound(signature, _) => explain::missing_function(&signature, script),
            EvalAltResult::ErrorDotExpr(ref message, _) => {
                explain::missing_property(message).unwrap_or_else(|| error.to_string())
            }
            _ if is_overrun(&error) => {
                let (seconds, mebibytes) = (MAX_TIME.as_secs(), MAX_MEMORY_BYTES >> 20);
                format!(
                    "it ran too long or took too much memory: the limit is {MAX_OPERATIONS} steps, {seconds} s or {mebibytes} MiB"
                )
            }
            _ => error.to_string(),
        };
        return located(script_name, position, &cause);
    }
}

pub fn located(script_name: &str, position: Position, cause: &str) -> ConvertError {
    let line = position.line().map(|line| format!(":{line}")).unwrap_or_default();
    ConvertError::new(format!("{script_name}{line}: {cause}"))
}
