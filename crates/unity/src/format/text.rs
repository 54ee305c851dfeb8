//! Serialized files as text: a list of YAML documents, which a merge may have left conflicts in.

use std::borrow::Cow;

use memchr::{memchr_iter, memmem};

use super::yaml::Parser;
use super::{Damage, Document, FileKey, Serialized, Value};
use crate::limits::OBJECTS;

const HEADER: &str = "--- !u!";
const CONFLICT: &str = "<<<<<<<";
/// Further damage in a file is not listed.
const MAX_DAMAGE: usize = 1000;

/// Reads every document. One that cannot be read is left out and noted.
pub(super) fn parse(text: &str, file: FileKey) -> Result<Serialized, String> {
    let (text, conflicts) = keep_our_side(text);
    let starts: Vec<usize> = line_starts(&text, HEADER).take(OBJECTS.most() as usize + 1).chain([text.len()]).collect();
    if starts.len() as u64 - 1 > OBJECTS.most() {
        return Err(OBJECTS.refusal("the file"));
    }
    let mut parser = Parser::new(file);
    let mut lines = LineCounter::default();
    let mut conflicts = conflicts.into_iter().peekable();
    let mut parsed = Serialized::default();
    for range in starts.windows(2) {
        let (header, body) = text[range[0]..range[1]].split_once('\n').unwrap_or_default();
        let mut words = header.split_ascii_whitespace().skip(2);
        let id = words.next().and_then(|word| word.strip_prefix('&')?.parse().ok());
        let stripped = words.next() == Some("stripped");
        while let Some(offset) = conflicts.next_if(|offset| *offset <= range[1]) {
            let cause = format!("there is a merge conflict at line {}", lines.at(&text, offset));
            parsed.damage.push(Damage { id, cause, is_conflict: true });
        }
        let document = parser.whole(body).and_then(|value| match (id, value.fields()) {
            (Some(id), [(class, fields)]) => {
                Ok(Document { class: class.clone(), id, stripped, fields: fields.clone() })
            }
            _ => Err("an object needs a header and one class name".into()),
        });
        parser.check_count()?;
        match document {
            Ok(document) => parsed.documents.push(document),
            Err(_) if parsed.damage.len() >= MAX_DAMAGE => {}
            Err(cause) => {
                let line = lines.at(&text, range[1] - body.len() + parser.at.min(body.len()));
                parsed.damage.push(Damage { id, cause: format!("line {line}: {cause}"), is_conflict: false });
            }
        }
    }
    Ok(parsed)
}

/// Reads a `.meta` file, and says whether it has a merge conflict.
pub(crate) fn parse_meta(bytes: &[u8], file: FileKey) -> Result<(Value, bool), String> {
    let text = String::from_utf8_lossy(bytes);
    let (text, conflicts) = keep_our_side(text.trim_start_matches('\u{feff}'));
    let mut parser = Parser::new(file);
    let value = parser.whole(&text);
    let value = value.map_err(|cause| format!("line {}: {cause}", LineCounter::default().at(&text, parser.at)))?;
    Ok((value, !conflicts.is_empty()))
}

fn line_starts<'a>(text: &'a str, prefix: &'a str) -> impl Iterator<Item = usize> + 'a {
    memmem::find_iter(text.as_bytes(), prefix).filter(|&at| at == 0 || text.as_bytes()[at - 1] == b'\n')
}

/// Blanks the markers and the incoming side of each merge conflict, and gives the offsets of the conflicts.
fn keep_our_side(text: &str) -> (Cow<'_, str>, Vec<usize>) {
    if line_starts(text, CONFLICT).next().is_none() {
        return (text.into(), Vec::new());
    }
    let (mut kept, mut conflicts, mut theirs) = (String::new(), Vec::new(), false);
    for line in text.lines() {
        match line.get(..CONFLICT.len()) {
            Some(CONFLICT) => conflicts.extend((conflicts.len() < MAX_DAMAGE).then_some(kept.len())),
            Some("=======" | "|||||||") => theirs = true,
            Some(">>>>>>>") => theirs = false,
            _ if theirs => {}
            _ => kept.push_str(line),
        }
        kept.push('\n');
    }
    (kept.into(), conflicts)
}

/// Gives line numbers for nearby offsets without counting from the top each time.
#[derive(Default)]
struct LineCounter {
    offset: usize,
    breaks: usize,
}

impl LineCounter {
    fn at(&mut self, text: &str, offset: usize) -> usize {
        let offset = offset.min(text.len());
        let between = memchr_iter(b'\n', &text.as_bytes()[self.offset.min(offset)..self.offset.max(offset)]).count();
        self.breaks = if offset < self.offset { self.breaks - between } else { self.breaks + between };
        self.offset = offset;
        self.breaks + 1
    }
}
