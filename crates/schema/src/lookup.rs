//! From what a person or a message writes to a type of the schema.

use std::fmt;

use crate::type_ref::{HOME, unqualified};
use crate::{Error, Schema, TypeDef, TypeRef};

const MAX_SUGGESTIONS: usize = 3;
const MAX_LISTED_CHOICES: usize = 12;
const MIN_SIMILARITY: f64 = 0.6;

/// Names to try instead. It displays as the tail of an error message, or as nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hint(Vec<String>);

impl Hint {
    /// The names, likeliest first.
    pub fn names(&self) -> &[String] {
        &self.0
    }

    pub(crate) fn nearest_or_all(name: &str, choices: Vec<&str>) -> Self {
        match nearest(name, choices.iter().copied()) {
            near if !near.0.is_empty() || choices.len() > MAX_LISTED_CHOICES => near,
            _ => Self(choices.into_iter().map(str::to_owned).collect()),
        }
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_slice() {
            [] => Ok(()),
            [only] => write!(f, " (did you mean {only}?)"),
            [others @ .., last] => write!(f, " (did you mean {} or {last}?)", others.join(", ")),
        }
    }
}

/// The few `candidates` that `name` is likeliest to be a misspelling of.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Hint {
    let plain = |text: &str| text.to_lowercase().replace(['_', '<', '>', ','], "");
    let name = plain(name);
    let mut scored: Vec<(f64, &str)> = Vec::new();
    for candidate in candidates {
        let other = plain(candidate);
        // Lengths alone rule out most candidates, and comparing is what takes the time.
        if name.len().min(other.len()) as f64 >= MIN_SIMILARITY * name.len().max(other.len()) as f64 {
            scored.push((strsim::normalized_damerau_levenshtein(&name, &other), candidate));
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    scored.dedup();
    let floor = scored.first().map_or(0.0, |(best, _)| best - 0.1).max(MIN_SIMILARITY);
    let close = scored.into_iter().take(MAX_SUGGESTIONS).filter(|(score, _)| *score >= floor);
    Hint(close.map(|(_, candidate)| candidate.to_owned()).collect())
}

impl Schema {
    /// Reads a wire spelling, all of whose types must exist. An open generic such as `…ValueCopy<>` comes back
    /// without arguments; constraints are left to [`check_concrete`](Self::check_concrete).
    pub fn parse_type(&self, text: &str) -> Result<TypeRef, Error> {
        TypeRef::parse_with(text, &|name, arguments| {
            let definition = self.get_spelt(name).ok_or_else(|| self.unknown(name))?;
            Ok(TypeRef::generic(&definition.name, arguments))
        })
    }

    /// Reads a type as a person writes it: like [`parse_type`](Self::parse_type), but assemblies, namespaces and
    /// letter case may be left out as long as one type fits best, as in `ValueCopy<float3>` or `UIX.Text`.
    pub fn resolve(&self, text: &str) -> Result<TypeRef, Error> {
        TypeRef::parse_with(text, &|name, arguments| Ok(TypeRef::generic(self.full_name(name)?, arguments)))
    }

    /// The definition of a type; for a generic instance, that of its open form.
    pub fn definition(&self, type_ref: &TypeRef) -> Result<&TypeDef, Error> {
        self.get(type_ref.name()).ok_or_else(|| self.unknown(type_ref.name()))
    }

    /// The names of the definitions that contain `fragment` in any letter case, sorted.
    pub fn find(&self, fragment: &str) -> Vec<&str> {
        let fragment = fragment.trim().to_lowercase();
        self.names().filter(|name| name.to_lowercase().contains(&fragment)).collect()
    }

    /// Also knows the qualified spelling of the engine's own primitives, such as `[Elements.Core]Elements.Core.float3`.
    fn get_spelt(&self, name: &str) -> Option<&TypeDef> {
        self.get(name).or_else(|| name.starts_with("[Elements.").then(|| self.get(unqualified(name))).flatten())
    }

    fn full_name(&self, name: &str) -> Result<&str, Error> {
        if let Some(definition) = self.get_spelt(name).or_else(|| self.get(&[HOME, name].concat())) {
            return Ok(&definition.name);
        }
        let fits: Vec<_> = self.names().filter_map(|full| Some((misfit(full, name)?, full))).collect();
        let least = fits.iter().map(|(misfit, _)| misfit).min().ok_or_else(|| self.unknown(name))?;
        let mut best: Vec<_> = fits.iter().filter(|(misfit, _)| misfit == least).map(|(_, full)| *full).collect();
        // Some ProtoFlux components share their name with the runtime's own class, which cannot be attached.
        if best.iter().any(|full| full.starts_with("[ProtoFluxBindings]")) {
            best.retain(|full| !full.starts_with("[ProtoFlux."));
        }
        match best.as_slice() {
            [only] => Ok(only),
            _ => Err(Error::AmbiguousType {
                name: name.to_owned(),
                candidates: best.into_iter().map(str::to_owned).collect(),
            }),
        }
    }

    fn unknown(&self, name: &str) -> Error {
        let mut hint = nearest(unqualified(name), self.names().map(unqualified));
        if hint.0.first().is_some_and(|near| near == unqualified(name)) {
            // The name is right and its qualifier is not, so only the full spelling helps.
            let namesakes = self.names().filter(|full| unqualified(full) == unqualified(name));
            hint = Hint(namesakes.take(MAX_SUGGESTIONS).map(str::to_owned).collect());
        }
        Error::UnknownType { name: name.to_owned(), hint }
    }
}

/// How badly `name` abbreviates `full`, if it does: wrong case, then missing `<>`, then a foreign namespace.
fn misfit(full: &str, name: &str) -> Option<(bool, bool, bool)> {
    let lacks_brackets = full.ends_with('>') && !name.ends_with('>');
    let compared = if lacks_brackets { full.rsplit_once('<')?.0 } else { full };
    let (qualifier, tail) = compared.split_at_checked(compared.len().checked_sub(name.len())?)?;
    let fits = tail.eq_ignore_ascii_case(name) && (qualifier.is_empty() || qualifier.ends_with([']', '.', '+']));
    fits.then_some((tail != name, lacks_brackets, !qualifier.is_empty() && qualifier != HOME))
}
