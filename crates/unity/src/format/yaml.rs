//! Unity's dialect of YAML. General parsers refuse some of its strings, and are far slower.

use std::borrow::Cow;

use memchr::{memchr, memchr3};
use smol_str::SmolStr;

use super::{FileKey, Guid, Target, Value};
use crate::limits::{FIELD_NESTING, VALUES};

/// The column once the text has run out.
const END: isize = -1;

type Parsed<T> = Result<T, Cow<'static, str>>;

pub(super) struct Parser<'a> {
    text: &'a str,
    pub at: usize,
    /// The column of `at`, between values.
    column: isize,
    file: FileKey,
    /// The fields and items of the collections that are open, so that each is allocated once.
    fields: Vec<(SmolStr, Value)>,
    items: Vec<Value>,
    /// The values of all documents so far.
    count: u64,
}

impl<'a> Parser<'a> {
    pub fn new(file: FileKey) -> Self {
        Self { text: "", at: 0, column: 0, file, fields: Vec::new(), items: Vec::new(), count: 0 }
    }

    pub fn whole(&mut self, text: &'a str) -> Parsed<Value> {
        (self.text, self.at) = (text, 0);
        self.fields.clear();
        self.items.clear();
        self.find_content();
        let value = self.block(END, 0)?;
        if self.column == END { Ok(value) } else { Err("the indentation is wrong".into()) }
    }

    pub fn check_count(&self) -> Result<(), String> {
        if self.count > VALUES.most() { Err(VALUES.refusal("the file")) } else { Ok(()) }
    }

    /// Comes before each field or item of a collection at this depth.
    fn admit(&mut self, depth: usize) -> Parsed<()> {
        self.count += 1;
        if depth as u64 >= FIELD_NESTING.most() {
            return Err(FIELD_NESTING.refusal("an object").into());
        }
        Ok(self.check_count()?)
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
            return Err("there is text after the end of a value".into());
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
        if self.is_at_item() {
            return self.sequence(depth);
        }
        let (column, first) = (self.column, self.fields.len());
        let Some(mut key) = self.key() else { return self.inline(parent, depth) };
        loop {
            self.admit(depth)?;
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
            self.admit(depth)?;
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
            let start = self.at;
            let line = self.take_line();
            // Unity would have quoted a text with this in it.
            if line.split_once(": ").is_some_and(|(name, _)| name.starts_with("m_") && !name.contains(' ')) {
                self.at = start;
                return Err("the indentation is wrong, or a colon above has no plain space after it".into());
            }
            text.to_mut().push_str(line);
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
            b'"' | b'\'' => self.quoted().map(Value::Text),
            b'[' => {
                let first = self.items.len();
                while self.has_entry(b']')? {
                    self.admit(depth)?;
                    let item = self.flow(depth + 1)?;
                    self.items.push(item);
                }
                Ok(Value::List(self.items.drain(first..).collect()))
            }
            b'{' => {
                let first = self.fields.len();
                while self.has_entry(b'}')? {
                    self.admit(depth)?;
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
            return Err("a bracket is not closed".into());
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
