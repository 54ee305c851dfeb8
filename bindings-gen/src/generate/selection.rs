//! `components.txt`: which components a folder is for.

use resobridge_schema::{Kind, TypeDef, nearest};

use super::catalog::Catalog;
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
) -> Result<String, Error> {
    for addition in additions {
        let addition = addition.split_whitespace().collect::<Vec<_>>().join(" ");
        matching(&addition, catalog).map_err(|reason| Error::invalid("the chosen components", reason))?;
        if !list.lines().any(|line| line.trim() == addition) {
            let gap = if list.is_empty() || list.ends_with('\n') { "" } else { "\n" };
            list += &format!("{gap}{addition}\n");
        }
    }
    Ok(list)
}

pub fn chosen<'a>(list: &str, place: &str, catalog: &'a Catalog) -> Result<Vec<&'a TypeDef>, Error> {
    let lines = (1..).zip(list.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let mut chosen = Vec::new();
    for (number, line) in lines {
        let found = matching(line, catalog).map_err(|reason| Error::invalid(format!("{place}, line {number}"), reason));
        chosen.extend(found?);
    }
    Ok(chosen)
}

fn matching<'a>(line: &str, catalog: &'a Catalog) -> Result<Vec<&'a TypeDef>, String> {
    let components = || catalog.schema.types().filter(|own| own.kind == Kind::Component && !own.is_abstract);
    if line.eq_ignore_ascii_case("all") {
        return Ok(components().collect());
    }
    let Some((_, path)) = line.split_once(' ').filter(|(word, _)| word.eq_ignore_ascii_case("category")) else {
        return catalog.resolve(line).map(|definition| vec![definition]).map_err(|error| error.to_string());
    };
    let path = path.trim().trim_matches('/');
    let listed: Vec<_> = components().filter(|own| catalog.is_or_was_in(own, path)).collect();
    if listed.is_empty() {
        let hint = nearest(path, components().map(|own| own.category.as_str()));
        return Err(format!("no component is listed directly in the category {path:?}{hint}"));
    }
    Ok(listed)
}
