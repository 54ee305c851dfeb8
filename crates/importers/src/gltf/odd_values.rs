//! Reading JSON in which some values are not what glTF says. Each is left out, and the rest is read.

use std::collections::BTreeMap;

use resobridge_scene::Diagnostic;
use resobridge_scene::limits::{Limit, NODES};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use serde_path_to_error::Segment;

use super::Result;
use super::json::{Document, Int};

/// An entry is read again after each of its odd values.
const READ_AGAIN: Limit = Limit::bytes(1 << 30);
const SHOWN_PLACES: usize = 1000;

/// Where values were left out, as JSON pointers.
#[derive(Default)]
pub struct OddValues {
    places: Vec<String>,
    bytes_read_again: u64,
}

impl OddValues {
    pub fn note(&mut self, place: String) {
        if self.places.len() < SHOWN_PLACES {
            self.places.push(place);
        }
    }

    pub fn into_diagnostic(self) -> Option<Diagnostic> {
        let message = "values that glTF does not allow, or that refer to nothing, are left out";
        (!self.places.is_empty()).then(|| Diagnostic::warning("value-ignored", message).listing(self.places))
    }

    /// Entries keep their places in the file's lists, since others refer to them by index.
    pub fn document(&mut self, text: &str) -> Result<Document> {
        let fields: Fields<'_> = serde_json::from_str(text).map_err(|error| format!("invalid glTF JSON: {error}"))?;
        Ok(Document {
            asset: self.field(&fields, "asset")?,
            extensions_used: self.list(&fields, "extensionsUsed")?,
            extensions_required: self.list(&fields, "extensionsRequired")?,
            extensions: self.field(&fields, "extensions")?,
            scene: self.field(&fields, "scene")?,
            scenes: self.list(&fields, "scenes")?,
            nodes: self.list(&fields, "nodes")?,
            meshes: self.list(&fields, "meshes")?,
            skins: self.list(&fields, "skins")?,
            cameras: self.list(&fields, "cameras")?,
            materials: self.list(&fields, "materials")?,
            textures: self.list(&fields, "textures")?,
            samplers: self.list(&fields, "samplers")?,
            images: self.list(&fields, "images")?,
            accessors: self.list(&fields, "accessors")?,
            buffer_views: self.list(&fields, "bufferViews")?,
            buffers: self.list(&fields, "buffers")?,
            animations: self.list(&fields, "animations")?,
        })
    }

    fn field<T: DeserializeOwned + Default>(&mut self, fields: &Fields<'_>, name: &str) -> Result<T> {
        fields.get(name).map_or_else(|| Ok(T::default()), |text| self.entry(text.get(), &format!("/{name}")))
    }

    fn list<T: DeserializeOwned + Default>(&mut self, fields: &Fields<'_>, name: &str) -> Result<Vec<T>> {
        let Some(text) = fields.get(name).map(|text| text.get()).filter(|text| *text != "null") else {
            return Ok(Vec::new());
        };
        let Ok(entries) = serde_json::from_str::<Vec<&RawValue>>(text) else {
            self.note(format!("/{name}"));
            return Ok(Vec::new());
        };
        if name == "nodes" && entries.len() as u64 > NODES.most() {
            return Err(NODES.refusal("it"));
        }
        entries.iter().enumerate().map(|(index, text)| self.entry(text.get(), &format!("/{name}/{index}"))).collect()
    }

    fn entry<T: DeserializeOwned + Default>(&mut self, text: &str, place: &str) -> Result<T> {
        if let Ok(sound) = serde_json::from_str(text) {
            return Ok(sound);
        }
        let value = serde_json::from_str(text).map_err(|error| format!("invalid glTF JSON at {place}: {error}"))?;
        let mended = self.mend(value, text.len(), place);
        READ_AGAIN.check("what must be read again for its odd values", self.bytes_read_again)?;
        Ok(mended.unwrap_or_default())
    }

    /// `None` if what it cannot do without is odd.
    pub fn read<T: DeserializeOwned>(&mut self, value: &Value, place: &str) -> Option<T> {
        T::deserialize(value).ok().or_else(|| self.mend(value.clone(), value.to_string().len(), place))
    }

    fn mend<T: DeserializeOwned>(&mut self, mut value: Value, bytes: usize, place: &str) -> Option<T> {
        remove_nulls(&mut value);
        while self.bytes_read_again <= READ_AGAIN.most() {
            self.bytes_read_again += bytes as u64;
            let error = match serde_path_to_error::deserialize(&value) {
                Ok(sound) => return Some(sound),
                Err(error) => error,
            };
            let step = |segment: &Segment| match segment {
                Segment::Seq { index } => Some(format!("/{index}")),
                Segment::Map { key } => Some(format!("/{}", key.replace('~', "~0").replace('/', "~1"))),
                _ => None,
            };
            let pointer: String = error.path().iter().map_while(step).collect();
            // Exporters written in C# put -1 where there is nothing.
            if value.pointer(&pointer).is_none_or(|odd| *odd != -1) {
                self.note(format!("{place}{pointer}"));
            }
            leave_out(&mut value, &pointer)?;
        }
        None
    }
}

type Fields<'a> = BTreeMap<String, &'a RawValue>;

/// A field that is null is as good as absent.
fn remove_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(remove_nulls),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.iter_mut().filter(|(name, _)| *name != "extras").for_each(|(_, field)| remove_nulls(field));
        }
        _ => {}
    }
}

fn leave_out(value: &mut Value, pointer: &str) -> Option<()> {
    let (parent, last) = pointer.rsplit_once('/')?;
    match value.pointer_mut(parent)? {
        Value::Object(fields) => drop(fields.remove(&last.replace("~1", "/").replace("~0", "~"))?),
        Value::Array(items) => {
            let index = last.parse().ok().filter(|&index: &usize| index < items.len())?;
            match gap(parent.rsplit('/').next()?).filter(|gap| *gap != items[index]) {
                Some(gap) => items[index] = gap,
                None => drop(items.remove(index)),
            }
        }
        _ => return None,
    }
    Some(())
}

/// What holds an odd item's place in a list whose items are known by their places.
fn gap(list: &str) -> Option<Value> {
    let nothing = Int::NOTHING.0;
    match list {
        "joints" => Some(json!(nothing)),
        "samplers" => Some(json!({"input": nothing, "output": nothing})),
        "targets" => Some(json!({})),
        "weights" | "min" | "max" | "translation" | "rotation" | "scale" | "matrix" => Some(Value::Null),
        _ => None,
    }
}

/// Makes JSON of what `printf` and Python write: `nan` and `Infinity` as numbers, and raw bytes or a path's
/// backslashes in strings.
pub fn tidy(text: &str) -> String {
    let (mut tidied, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(first) = rest.chars().next() {
        let ends_word = |letter: char| letter.is_whitespace() || ",:[]{}\"".contains(letter);
        let length = if ends_word(first) { first.len_utf8() } else { rest.find(ends_word).unwrap_or(rest.len()) };
        let word;
        (word, rest) = rest.split_at(length);
        let is_spelt = |name: &&str| word.to_ascii_lowercase().contains(name);
        let is_no_number =
            ["nan", "inf", "#ind"].iter().any(is_spelt) || word.parse().is_ok_and(|number: f64| number.is_infinite());
        tidied.push_str(if is_no_number { "null" } else { word });
        if first == '"' {
            rest = tidy_string(rest, &mut tidied);
        }
    }
    tidied
}

/// Copies up to and including the closing quote, and gives what follows.
fn tidy_string<'a>(mut rest: &'a str, tidied: &mut String) -> &'a str {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    while let Some(letter) = rest.chars().next() {
        let is_pair = || rest.get(6..).and_then(unit).is_some_and(|low| (0xDC00..0xE000).contains(&low));
        let (length, replacement) = match (letter, unit(rest)) {
            (_, Some(0xD800..0xDC00)) if is_pair() => (12, None),
            (_, Some(0xD800..0xE000)) => (6, Some("\u{fffd}")),
            (_, Some(_)) => (6, None),
            ('\\', None) if rest[1..].starts_with(['"', '\\', '/', 'b', 'f', 'n', 'r', 't']) => (2, None),
            ('\\', None) => (1, Some(r"\\")),
            (..' ', None) => (1, Some(" ")),
            _ => (letter.len_utf8(), None),
        };
        tidied.push_str(replacement.unwrap_or(&rest[..length]));
        rest = &rest[length..];
        if letter == '"' {
            break;
        }
    }
    rest
}
