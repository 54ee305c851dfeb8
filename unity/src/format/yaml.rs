//! Unity's dialect of YAML. General parsers refuse its headers and some of its strings, and are far slower.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr3, memmem};
use smol_str::SmolStr;

use super::{Damage, Document, FileKey, Guid, MAX_NESTING, Serialized, Target, Value};

const HEADER: &str = "--- !u!";
const CONFLICT: &str = "<<<<<<<";
/// The column once the text has run out.
const END: isize = -1;

type Parsed<T> = Result<T, &'static str>;

/// Reads every document. One that cannot be read is left out and noted.
pub(super) fn parse(text: &str, file: FileKey) -> Serialized {
    let (text, conflicts) = keep_our_side(text);
    let starts: Vec<usize> = line_starts(&text, HEADER).chain([text.len()]).collect();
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
            _ => Err("an object needs a header and one class name"),
        });
        match document {
            Ok(document) => parsed.documents.push(document),
            Err(cause) => {
                let line = lines.at(&text, range[1] - body.len() + parser.at.min(body.len()));
                parsed.damage.push(Damage { id, cause: format!("line {line}: {cause}"), is_conflict: false });
            }
        }
    }
    parsed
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
            Some(CONFLICT) => conflicts.push(kept.len()),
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

struct Parser<'a> {
    text: &'a str,
    at: usize,
    /// The column of `at`, between values.
    column: isize,
    file: FileKey,
    /// The fields and items of the collections that are open, so that each is allocated once.
    fields: Vec<(SmolStr, Value)>,
    items: Vec<Value>,
}

impl<'a> Parser<'a> {
    fn new(file: FileKey) -> Self {
        Self { text: "", at: 0, column: 0, file, fields: Vec::new(), items: Vec::new() }
    }

    fn whole(&mut self, text: &'a str) -> Parsed<Value> {
        (self.text, self.at) = (text, 0);
        self.fields.clear();
        self.items.clear();
        self.find_content();
        let value = self.block(END, 0)?;
        if self.column == END { Ok(value) } else { Err("the indentation is wrong") }
    }

    fn peek(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(b'\n')
    }

    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn line_end(&self) -> usize {
        memchr(b'\n', self.rest()).map_or(self.text.len(), |length| self.at + length)
    }

    fn skip_spaces(&mut self) {
        while matches!(self.peek(0), b' ' | b'\t' | b'\r') {
            self.at += 1;
        }
    }

    /// From the start of a line, moves to the next text. Returns how many blank lines it passed.
    fn find_content(&mut self) -> usize {
        let mut blank_lines = 0;
        while self.at < self.text.len() {
            let start = self.at;
            self.skip_spaces();
            if self.peek(0) != b'\n' && !(self.at == start && matches!(self.peek(0), b'#' | b'%')) {
                self.column = (self.at - start) as isize;
                return blank_lines;
            }
            self.at = self.line_end() + 1;
            blank_lines += 1;
        }
        (self.at, self.column) = (self.text.len(), END);
        blank_lines
    }

    fn finish_line(&mut self) -> Parsed<()> {
        self.skip_spaces();
        if !matches!(self.peek(0), b'\n' | b'#') {
            return Err("there is text after the end of a value");
        }
        self.at = self.line_end() + 1;
        self.find_content();
        Ok(())
    }

    fn is_at_item(&self) -> bool {
        self.peek(0) == b'-' && self.peek(1).is_ascii_whitespace()
    }

    /// The value that starts a line or follows a dash, inside a collection at column `parent`.
    fn block(&mut self, parent: isize, depth: usize) -> Parsed<Value> {
        if depth > MAX_NESTING {
            return Err("fields are nested too deeply");
        }
        if self.is_at_item() {
            return self.sequence(depth);
        }
        let (column, first) = (self.column, self.fields.len());
        let Some(mut key) = self.key() else { return self.inline(parent, depth) };
        loop {
            self.skip_spaces();
            let value = if self.peek(0) == b'\n' {
                self.finish_line()?;
                let is_nested = self.column > column || (self.column == column && self.is_at_item());
                if is_nested { self.block(column, depth + 1)? } else { Value::Text(SmolStr::default()) }
            } else {
                self.inline(column, depth)?
            };
            self.fields.push((key, value));
            if self.column != column || self.is_at_item() {
                return Ok(Value::Map(self.fields.drain(first..).collect()));
            }
            key = self.key().ok_or("a name and a colon are expected")?;
        }
    }

    fn sequence(&mut self, depth: usize) -> Parsed<Value> {
        let (column, first) = (self.column, self.items.len());
        while self.column == column && self.is_at_item() {
            let dash = self.at;
            self.at += 1;
            self.skip_spaces();
            self.column += (self.at - dash) as isize;
            if self.peek(0) == b'\n' {
                self.finish_line()?;
            }
            let is_filled = self.column > column;
            let item = if is_filled { self.block(column, depth + 1)? } else { Value::Text(SmolStr::default()) };
            self.items.push(item);
        }
        Ok(Value::List(self.items.drain(first..).collect()))
    }

    /// Takes `name:`, if that comes next.
    fn key(&mut self) -> Option<SmolStr> {
        let start = self.at;
        let key = match self.peek(0) {
            b'{' | b'[' => None,
            b'"' | b'\'' => self.quoted().ok().filter(|_| self.peek(0) == b':'),
            _ => {
                while self.peek(0) != b'\n' && !(self.peek(0) == b':' && self.peek(1).is_ascii_whitespace()) {
                    self.at += 1;
                }
                (self.peek(0) == b':').then(|| self.text[start..self.at].into())
            }
        };
        self.at = if key.is_some() { self.at + 1 } else { start };
        key
    }

    /// A scalar or a bracketed collection, up to the next line that is not part of it.
    fn inline(&mut self, parent: isize, depth: usize) -> Parsed<Value> {
        if matches!(self.peek(0), b'{' | b'[' | b'"' | b'\'') {
            let value = self.flow(depth)?;
            return self.finish_line().map(|()| value);
        }
        let mut text = Cow::Borrowed(self.take_line());
        loop {
            let blank_lines = self.find_content();
            if self.column <= parent {
                return Ok(Value::Text(text.as_ref().into()));
            }
            push_fold(text.to_mut(), blank_lines);
            text.to_mut().push_str(self.take_line());
        }
    }

    fn take_line(&mut self) -> &'a str {
        let end = self.line_end();
        let line = self.text[self.at..end].trim_ascii_end();
        self.at = end + 1;
        line
    }

    /// Skips white space across lines, and returns how many line breaks it held.
    fn skip_white(&mut self) -> usize {
        let mut breaks = 0;
        while let Some(byte) = self.rest().first().filter(|byte| byte.is_ascii_whitespace()) {
            breaks += usize::from(*byte == b'\n');
            self.at += 1;
        }
        breaks
    }

    fn flow(&mut self, depth: usize) -> Parsed<Value> {
        self.skip_white();
        match self.peek(0) {
            _ if depth > MAX_NESTING => Err("fields are nested too deeply"),
            b'"' | b'\'' => self.quoted().map(Value::Text),
            b'[' => {
                let first = self.items.len();
                while self.has_entry(b']')? {
                    let item = self.flow(depth + 1)?;
                    self.items.push(item);
                }
                Ok(Value::List(self.items.drain(first..).collect()))
            }
            b'{' => {
                let first = self.fields.len();
                while self.has_entry(b'}')? {
                    let key = self.key().ok_or("a name and a colon are expected")?;
                    let value = self.flow(depth + 1)?;
                    self.fields.push((key, value));
                }
                let pointer = self.pointer(&self.fields[first..])?;
                let fields = self.fields.drain(first..);
                Ok(pointer.unwrap_or_else(|| Value::Map(fields.collect())))
            }
            _ => {
                let start = self.at;
                self.at += memchr3(b',', b'}', b']', self.rest()).ok_or("a bracket is not closed")?;
                Ok(Value::Text(self.text[start..self.at].trim_ascii_end().into()))
            }
        }
    }

    /// Steps over an opening bracket or a comma, or over `close` if the collection ends here.
    fn has_entry(&mut self, close: u8) -> Parsed<bool> {
        self.skip_white();
        // In ASCII each opening bracket is two before its partner.
        if self.peek(0) == b',' || self.peek(0) == close - 2 {
            self.at += 1;
            self.skip_white();
        } else if self.peek(0) != close {
            return Err("a bracket is not closed");
        }
        let is_closed = self.peek(0) == close;
        self.at += usize::from(is_closed);
        Ok(!is_closed)
    }

    fn pointer(&self, fields: &[(SmolStr, Value)]) -> Parsed<Option<Value>> {
        let Some(((_, id), rest)) = fields.split_first().filter(|((key, _), _)| key == "fileID") else {
            return Ok(None);
        };
        let target = match rest.iter().find(|(key, _)| key == "guid") {
            Some((_, guid)) => Target::External(Guid::parse(guid.text()).ok_or("a GUID is not 32 hex digits")?),
            None => Target::Local(self.file),
        };
        Ok(Some(Value::pointer(id.int().ok_or("a fileID is not a whole number")?, target)))
    }

    fn quoted(&mut self) -> Parsed<SmolStr> {
        let quote = self.peek(0);
        let mut text = String::new();
        self.at += 1;
        loop {
            let length = memchr3(quote, b'\n', if quote == b'"' { b'\\' } else { quote }, self.rest());
            let run = &self.text[self.at..self.at + length.ok_or("a quote is not closed")?];
            self.at += run.len();
            text.push_str(if self.peek(0) == b'\n' { run.trim_ascii_end() } else { run });
            match (self.peek(0), self.peek(1)) {
                (b'\n', _) => push_fold(&mut text, self.skip_white().saturating_sub(1)),
                (b'\\', b'\r' | b'\n') => {
                    self.at += 1;
                    self.skip_white();
                }
                (b'\\', _) => text.push(self.escape().ok_or("a backslash is followed by no valid escape")?),
                (b'\'', b'\'') => {
                    text.push('\'');
                    self.at += 2;
                }
                _ => {
                    self.at += 1;
                    return Ok(text.into());
                }
            }
        }
    }

    fn escape(&mut self) -> Option<char> {
        let first = self.escaped_code()?;
        if (0xD800..0xDC00).contains(&first) && self.rest().starts_with(b"\\u") {
            let pair = [first as u16, self.escaped_code()? as u16];
            return char::decode_utf16(pair).next().map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER));
        }
        Some(char::from_u32(first).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    fn escaped_code(&mut self) -> Option<u32> {
        const LETTERS: &[u8] = b"0abtnvfre \"/\\N_LP";
        const CODES: [u32; 17] = [0, 7, 8, 9, 10, 11, 12, 13, 27, 32, 34, 47, 92, 0x85, 0xA0, 0x2028, 0x2029];
        let digits = match self.peek(1) {
            b'x' => 2,
            b'u' => 4,
            b'U' => 8,
            _ => 0,
        };
        let code = match digits {
            0 => CODES[memchr(self.peek(1), LETTERS)?],
            _ => u32::from_str_radix(self.text.get(self.at + 2..self.at + 2 + digits)?, 16).ok()?,
        };
        self.at += 2 + digits;
        Some(code)
    }
}

/// A line break inside a scalar is a space, unless blank lines follow it: then each of them is a newline.
fn push_fold(text: &mut String, blank_lines: usize) {
    text.extend(std::iter::repeat_n(if blank_lines == 0 { ' ' } else { '\n' }, blank_lines.max(1)));
}
