//! One script: what it says about itself, and calls into it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use resobridge_bridge::{ConvertError, Stage};
use resobridge_scene::Files;
use rhai::{AST, CallFnOptions, Dynamic, Engine, EvalAltResult, FuncArgs, Position, Scope};

use crate::limits::{self, MAX_FILE_BYTES, MAX_MEMORY_BYTES, MAX_OPERATIONS, MAX_TIME, Outcome};
use crate::{api, generate, sources, values};

/// After this many calls that never end, a script is not called again until the scene is read anew.
const MAX_OVERRUNS: usize = 3;

/// The functions that the bridge calls, and their parameters.
const HOOKS: [(&str, &[&str]); 3] =
    [("convert", &["source", "context"]), ("accepts", &["source"]), ("score", &["material"])];

/// What a script takes.
#[derive(Default)]
pub struct Header {
    pub entry: Option<String>,
    pub suppresses: Vec<String>,
    pub stage: Stage,
    pub shaders: Vec<String>,
    pub has_accepts: bool,
    pub has_score: bool,
}

pub struct Script {
    pub name: String,
    pub header: Header,
    program: Result<(Engine, AST), ConvertError>,
    overruns: AtomicUsize,
}

impl Script {
    pub fn read(name: String, path: &Path, files: &Files) -> Self {
        let text = read_text(path, files).map_err(|cause| ConvertError::new(format!("{name}: {cause}")));
        let compiled = text
            .as_ref()
            .map_err(Clone::clone)
            .and_then(|text| limits::confined(|| compile(&name, text)).map_err(|error| explain(&name, *error)));
        let (header, program) = match compiled {
            Ok((header, engine, ast)) => (header, Ok((engine, ast))),
            Err(error) => (Header::salvage(&text.unwrap_or_default()), Err(error)),
        };
        Self { name, header, program, overruns: AtomicUsize::new(0) }
    }

    /// Why it cannot run at all.
    pub fn fault(&self) -> Option<&ConvertError> {
        self.program.as_ref().err()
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
            return Err(ConvertError::new(format!("{}: not run, as it ran too long {MAX_OVERRUNS} times", self.name)));
        }
        let run = || -> Outcome<Dynamic> {
            let options = CallFnOptions::new().eval_ast(false);
            engine.call_fn_with_options(options, &mut Scope::new(), ast, function, arguments.clone())
        };
        let mut reads = 0;
        let outcome = limits::confined(|| read(run().inspect_err(|_| reads = limits::reads())?));
        outcome.map_err(|mut error| {
            self.overruns.fetch_add(is_overrun(error.unwrap_inner()).into(), Ordering::Relaxed);
            if error.is_system_exception() && reads > 0 {
                // A loop that never ends is found early on, well within the time limit.
                let last_read = if is_overrun(&error) && reads > 1000 { reads / 4 } else { reads };
                error.set_position(limits::position_of_read(last_read, || run().map(drop)));
            }
            explain(&self.name, *error)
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
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

fn compile(name: &str, text: &str) -> Outcome<(Header, Engine, AST)> {
    let mut engine = limits::engine(name);
    api::register(&mut engine);
    sources::register(&mut engine);
    generate::register(&mut engine);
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

impl Header {
    fn read(constants: &BTreeMap<String, Dynamic>, ast: &AST) -> Outcome<Self> {
        let names = |constant: &str| -> Outcome<Vec<String>> {
            let Some(value) = constants.get(constant) else { return Ok(Vec::new()) };
            let list = if value.is_array() { value.clone() } else { vec![value.clone()].into() };
            values::read(&list, &format!("{constant} is a name in quotes, or a list of them"))
        };
        let name = |constant: &str| -> Outcome<Option<String>> {
            constants
                .get(constant)
                .map(|value| values::read(value, &format!("{constant} is a name in quotes")))
                .transpose()
        };
        let functions: Vec<_> = ast.iter_functions().map(|function| (function.name, function.params.len())).collect();
        let has = |hook: &str| functions.iter().any(|(name, _)| *name == hook);
        for (hook, parameters) in HOOKS {
            if (hook == "convert" || has(hook)) && !functions.contains(&(hook, parameters.len())) {
                return Err(format!("expected `fn {hook}({})`", parameters.join(", ")).into());
            }
        }
        let header = Self {
            entry: name("ENTRY")?,
            suppresses: names("SUPPRESSES")?,
            stage: match name("STAGE")?.as_deref() {
                None | Some("main") => Stage::Main,
                Some("late") => Stage::Late,
                Some("last") => Stage::Last,
                Some(other) => return Err(format!("STAGE is \"main\", \"late\" or \"last\", not {other:?}").into()),
            },
            shaders: names("SHADERS")?,
            has_accepts: has("accepts"),
            has_score: has("score"),
        };
        match (header.entry.is_some(), header.takes_materials()) {
            (true, true) => Err("a script takes components (ENTRY) or materials (SHADERS, score), not both".into()),
            (false, false) => Err("expected `const ENTRY`, `const SHADERS` or `fn score(material)`".into()),
            _ => Ok(header),
        }
    }

    /// What a script that does not compile seems to take, so that no other converter replaces its earlier work.
    fn salvage(text: &str) -> Self {
        let code: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.starts_with("//")).collect();
        let code = code.join("\n");
        let names = |constant: &str| -> Vec<String> {
            let rest = code.split_once(constant).map_or("", |(_, rest)| rest);
            let statement =
                [";", "\nconst ", "\nfn "].iter().fold(rest, |rest, end| rest.split(end).next().unwrap_or(rest));
            statement.split('"').skip(1).step_by(2).map(str::to_owned).collect()
        };
        Self {
            entry: names("ENTRY").into_iter().next(),
            suppresses: names("SUPPRESSES"),
            shaders: names("SHADERS"),
            has_score: code.contains("fn score"),
            ..Self::default()
        }
    }

    pub fn takes_materials(&self) -> bool {
        self.has_score || !self.shaders.is_empty()
    }
}

fn is_overrun(error: &EvalAltResult) -> bool {
    matches!(error, EvalAltResult::ErrorTooManyOperations(_) | EvalAltResult::ErrorTerminated(..))
}

/// The innermost cause, at the innermost line that is known.
fn explain(script_name: &str, mut error: EvalAltResult) -> ConvertError {
    let mut position = Position::NONE;
    loop {
        position = error.take_position().or_else(position);
        let cause = match error {
            EvalAltResult::ErrorInFunctionCall(_, _, inner, _) => {
                error = *inner;
                continue;
            }
            EvalAltResult::ErrorRuntime(thrown, _) => thrown.to_string(),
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
