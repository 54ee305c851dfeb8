//! Engine text as Rust identifiers, literals and comments. Nothing else of a schema reaches the generated code.

use heck::{ToSnakeCase, ToUpperCamelCase};
use resobridge_bindings::generated::VALUE_TYPES;

pub const HARMONICS: [&str; 4] = [
    "[Elements.Core]Elements.Core.SphericalHarmonicsL1<>",
    "[Elements.Core]Elements.Core.SphericalHarmonicsL2<>",
    "[Elements.Core]Elements.Core.SphericalHarmonicsL3<>",
    "[Elements.Core]Elements.Core.SphericalHarmonicsL4<>",
];

const KEYWORDS: &str = "Self abstract as async await become box break const continue crate do dyn else enum extern \
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct \
    super trait true try type typeof unsafe unsized use virtual where while yield";

/// Rust's prelude, which importing all bindings must not hide, and the names that generated code relies on.
const TAKEN_TYPE_NAMES: &str = "AsMut AsRef Box Clone Copy Default Drop Eq Err Extend Fn FnMut FnOnce From Future Into \
    IntoIterator Iterator None Ok Option Ord PartialEq PartialOrd Result Send Sized Some String Sync ToOwned ToString \
    TryFrom TryInto Unpin Vec DictionaryKey EnumType Field FieldValue Is NotNull Playback Primitive ReferenceType Refers \
    TextValue TypeName Uri ValueType Wider";

/// The Rust name of an engine type that is written by hand rather than generated.
pub fn hand_written(name: &str) -> Option<&'static str> {
    match name {
        "string" => Some("String"),
        "Uri" => Some("Uri"),
        "Type" => Some("TypeName"),
        "Nullable<>" => Some("Option"),
        _ => match HARMONICS.iter().find(|harmonics| **harmonics == name) {
            Some(harmonics) => harmonics.trim_end_matches("<>").rsplit('.').next(),
            None => VALUE_TYPES.iter().find(|(kind, _)| kind.name() == name).map(|(_, rust)| *rust),
        },
    }
}

/// Whether no generated type may be called `rust`.
pub fn is_taken_type_name(rust: &str) -> bool {
    TAKEN_TYPE_NAMES.split(' ').any(|taken| taken == rust)
        || VALUE_TYPES.iter().any(|(_, taken)| *taken == rust)
        || HARMONICS.iter().any(|harmonics| hand_written(harmonics) == Some(rust))
        || is_parameter_name(rust)
}

/// Whether `name` is like `T` or `A0`.
pub fn is_parameter_name(name: &str) -> bool {
    let mut letters = name.chars();
    letters.next().is_some_and(|first| first.is_ascii_uppercase()) && letters.all(|rest| rest.is_ascii_digit())
}

pub fn camel_case(name: &str) -> String {
    identifier(ascii_words(name).to_upper_camel_case(), "Unnamed", "N")
}

pub fn snake_case(name: &str) -> String {
    // `Texture2D` is one word to a reader.
    let words = ["1", "2", "3", "4"].iter().fold(ascii_words(name).to_snake_case() + "_", |words, digit| {
        words.replace(&format!("{digit}_d_"), &format!("_{digit}d_"))
    });
    identifier(words.trim_matches('_').replace("__", "_"), "unnamed", "n")
}

/// Whether `text` is at most `max_segments` ASCII identifiers joined by `::`.
pub fn is_path(text: &str, max_segments: usize) -> bool {
    let is_identifier = |word: &str| {
        word.starts_with(|first: char| !first.is_ascii_digit())
            && word.chars().all(|c| c == '_' || c.is_ascii_alphanumeric())
    };
    text.split("::").all(is_identifier) && text.split("::").count() <= max_segments
}

pub fn literal(text: &str) -> String {
    format!("\"{}\"", text.escape_default())
}

/// Text that stays inside one pair of backticks on one line of a comment.
pub fn code_span(text: &str) -> String {
    format!("`{}`", text.replace(|c: char| c == '`' || !(c == ' ' || c.is_ascii_graphic()), "?"))
}

fn ascii_words(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

fn identifier(cased: String, fallback: &str, before_digit: &str) -> String {
    if cased.is_empty() {
        fallback.to_owned()
    } else if cased.starts_with(|first: char| first.is_ascii_digit()) {
        format!("{before_digit}{cased}")
    } else if KEYWORDS.split(' ').any(|keyword| keyword == cased) {
        cased + "_"
    } else {
        cased
    }
}
