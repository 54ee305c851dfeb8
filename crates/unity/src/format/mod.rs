//! Unity's serialized files. Text and binary give the same objects.

mod binary;
mod text;
mod value;
mod yaml;

use smol_str::SmolStr;

pub(crate) use text::parse_meta;
pub(crate) use value::{FileKey, Guid, Reference, Target, Value};

/// One object of a file.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Document {
    /// Such as `GameObject`.
    pub class: SmolStr,
    pub id: i64,
    /// It only stands for an object inside a prefab instance.
    pub stripped: bool,
    pub fields: Value,
}

/// A place in a file that could not be taken as it is.
#[derive(Clone, Debug)]
pub(crate) struct Damage {
    /// The document that it lies in.
    pub id: Option<i64>,
    pub cause: String,
    pub is_conflict: bool,
}

/// What could be read of a file.
#[derive(Debug, Default)]
pub(crate) struct Serialized {
    pub documents: Vec<Document>,
    pub damage: Vec<Damage>,
}

/// Reads a file in either form. References inside it are marked with `file`.
pub(crate) fn parse(bytes: &[u8], file: FileKey) -> Result<Serialized, String> {
    let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
    let parsed = match bytes {
        [] => return Err("the file is empty".into()),
        _ if binary::recognises(bytes) => binary::parse(bytes, file)?,
        _ => text::parse(&String::from_utf8_lossy(bytes), file)?,
    };
    match parsed.damage.first() {
        _ if !parsed.documents.is_empty() => Ok(parsed),
        Some(damage) => Err(damage.cause.clone()),
        None => Err("it holds no Unity objects".into()),
    }
}
