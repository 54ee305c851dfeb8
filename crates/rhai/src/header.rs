//! What a script says about itself.

use std::collections::BTreeMap;

use resobridge_bridge::Stage;
use rhai::{AST, Dynamic};

use crate::limits::Outcome;
use crate::values;

/// What a script takes.
#[derive(Default)]
pub struct Header {
    pub entry: Option<String>,
    pub suppresses: Vec<String>,
    pub stage: Stage,
    pub shaders: Vec<String>,
    pub has_accepts: bool,
    pub accepts_with_node: bool,
    pub has_score: bool,
    /// For a script that does not compile: whether its text shows that failing on its `entry` keeps all that it did.
    pub can_fail_alone: bool,
}

impl Header {
    pub fn read(constants: &BTreeMap<String, Dynamic>, ast: &AST) -> Outcome<Self> {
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
        let parameters = |hook: &str| ast.iter_functions().find(|own| own.name == hook).map(|own| own.params);
        let has = |hook: &str| parameters(hook).is_some();
        let takes =
            |hook: &str, count: usize| ast.iter_functions().any(|own| own.name == hook && own.params.len() == count);
        let is_for_components = constants.contains_key("ENTRY");
        let accepts_with_node = is_for_components && takes("accepts", 2);
        if !takes("convert", 2) {
            return Err("expected `fn convert(source, context)`".into());
        }
        if has("score") && !takes("score", 1) {
            return Err("expected `fn score(material)`".into());
        }
        if has("accepts") && !takes("accepts", 1) && !accepts_with_node {
            return Err("expected `fn accepts(material)`, or with an ENTRY `fn accepts(source, node)`".into());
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
            accepts_with_node,
            has_score: has("score"),
            can_fail_alone: false,
        };
        let names_materials = header.has_score || !header.shaders.is_empty();
        // Otherwise a forgotten ENTRY would have it fail on every material.
        let picks_materials = parameters("accepts").is_some_and(|names| names != ["source"]);
        match (is_for_components, names_materials) {
            (true, true) => Err("a script takes components (ENTRY) or materials (SHADERS, score), not both".into()),
            (false, false) if !picks_materials => {
                Err("expected `const ENTRY`, `const SHADERS`, `fn accepts(material)` or `fn score(material)`".into())
            }
            _ => Ok(header),
        }
    }

    /// What a script that does not compile seems to take, so that no other converter replaces its earlier work.
    pub fn salvage(text: &str) -> Self {
        let code: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.starts_with("//")).collect();
        let code = code.join("\n");
        let names = |constant: &str| -> Vec<String> {
            let rest = code.split_once(constant).map_or("", |(_, rest)| rest);
            let statement =
                [";", "\nconst ", "\nfn "].iter().fold(rest, |rest, end| rest.split(end).next().unwrap_or(rest));
            statement.split('"').skip(1).step_by(2).map(str::to_owned).collect()
        };
        let entry = names("ENTRY").into_iter().next();
        let is_whole = code.contains("fn convert")
            && code.trim_end().ends_with('}')
            && code.matches('{').count() == code.matches('}').count();
        Self {
            can_fail_alone: entry.is_some() && is_whole && !changes_others(&code),
            entry,
            suppresses: names("SUPPRESSES"),
            shaders: names("SHADERS"),
            has_score: code.contains("fn score"),
            ..Self::default()
        }
    }

    pub fn takes_materials(&self) -> bool {
        self.has_score || !self.shaders.is_empty() || self.has_accepts && self.entry.is_none()
    }
}

/// Whether the text may change what other converters declared. Such changes lapse when a script fails.
pub fn changes_others(text: &str) -> bool {
    ["set(", "remove(", "attach("].iter().any(|call| text.contains(call))
}
