//! `components.txt`: which components a folder is for.

use resobridge_schema::{Error as SchemaError, Kind, TypeDef, nearest};

use super::catalog::Catalog;
use super::lock::Lock;
use crate::Error;

pub const NEW_LIST: &str = "\
# The components that get Rust types. Whatever they mention comes along.
#
# A line is a component's name, `category PATH` for those listed directly in that category, or `all`.

";

/// `list` with a line for each of `additions` that it lacks.
pub fn extended<'a>(
    mut list: String,
    additions: impl Iterator<Item = &'a str>,
    catalog: &Catalog,
    lock: &Lock,
) -> Result<String, Error> {
    for addition in additions {
        let addition = addition.split_whitespace().collect::<Vec<_>>().join(" ");
        matching(&addition, catalog, lock).map_err(|(Mismatch::Absent(reason) | Mismatch::Unusable(reason))| {
            Error::invalid("the chosen components", reason)
        })?;
        if !list.lines().any(|line| line.trim() == addition) {
            let gap = if list.is_empty() || list.ends_with('\n') { "" } else { "\n" };
            list += &format!("{gap}{addition}\n");
        }
    }
    Ok(list)
}

/// Also gives a warning for each line that names nothing in this schema, since the engine may have dropped it.
pub fn chosen<'a>(
    list: &str,
    place: &str,
    catalog: &'a Catalog,
    lock: &Lock,
) -> Result<(Vec<&'a TypeDef>, Vec<String>), Error> {
    let lines = (1..).zip(list.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let (mut chosen, mut warnings) = (Vec::new(), Vec::new());
    for (number, line) in lines {
        let place = format!("{place}, line {number}");
        match matching(line, catalog, lock) {
            Ok(found) => chosen.extend(found),
            Err(Mismatch::Absent(reason)) => warnings.push(format!("{place}: {reason}, so it gets no binding")),
            Err(Mismatch::Unusable(reason)) => return Err(Error::invalid(place, reason)),
        }
    }
    Ok((chosen, warnings))
}

enum Mismatch {
    Absent(String),
    Unusable(String),
}

/// Of several namesakes, a name means the one that the folder has.
fn named<'a>(name: &str, catalog: &'a Catalog, lock: &Lock) -> Result<&'a TypeDef, Mismatch> {
    let schema = &catalog.schema;
    schema.resolve(name).and_then(|found| schema.definition(&found)).or_else(|error| match &error {
        SchemaError::UnknownType { .. } => Err(Mismatch::Absent(error.to_string())),
        SchemaError::AmbiguousType { candidates, .. } => {
            let known = candidates.iter().find(|candidate| lock.types.contains_key(*candidate));
            known.and_then(|known| schema.get(known)).ok_or_else(|| Mismatch::Unusable(error.to_string()))
        }
        _ => Err(Mismatch::Unusable(error.to_string())),
    })
}

fn matching<'a>(line: &str, catalog: &'a Catalog, lock: &Lock) -> Result<Vec<&'a TypeDef>, Mismatch> {
    let components = || catalog.schema.types().filter(|own| own.kind == Kind::Component && !own.is_abstract);
    if line.eq_ignore_ascii_case("all") {
        return Ok(components().collect());
    }
    let Some((_, path)) = line.split_once(' ').filter(|(word, _)| word.eq_ignore_ascii_case("category")) else {
        return named(line, catalog, lock).map(|definition| vec![definition]);
    };
    let path = path.trim().trim_matches('/');
    let listed: Vec<_> = components().filter(|own| own.category.eq_ignore_ascii_case(path)).collect();
    if listed.is_empty() {
        let hint = nearest(path, components().map(|own| own.category.as_str()));
        return Err(Mismatch::Absent(format!("no component is listed directly in the category {path:?}{hint}")));
    }
    Ok(listed)
}
