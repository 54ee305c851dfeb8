//! Reading values and fields from a tape.

use serde_json::Value as JsonValue;

use super::{ParseError, Parsed, Token, Wire};

/// `serde_json::Value` recurses when dropped, so opaque values are cut off at serde_json's usual depth.
const MAX_OPAQUE_DEPTH: usize = 128;

static NULL: Token<'static> = Token::Null;

/// One JSON value.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    pub token: &'a Token<'a>,
    contents: &'a [Token<'a>],
    pub strict: bool,
}

impl<'a> Node<'a> {
    pub fn new(tokens: &'a [Token<'a>], strict: bool) -> Self {
        let (token, contents) = tokens.split_first().unwrap_or((&NULL, &[]));
        Self { token, contents, strict }
    }

    /// What a missing field reads as.
    pub fn absent() -> Self {
        Self::new(&[], false)
    }

    pub fn is_null(self) -> bool {
        matches!(self.token, Token::Null)
    }

    /// Whether this is a null that stands for zero.
    pub fn is_blank(self) -> bool {
        self.is_null() && !self.strict
    }

    pub fn text(self) -> Option<&'a str> {
        match self.token {
            Token::Text(text) => Some(text),
            _ => None,
        }
    }

    /// An array's elements, or an object's keys and values in turn.
    pub fn children(self) -> impl Iterator<Item = Node<'a>> {
        let mut rest = self.contents;
        std::iter::from_fn(move || {
            let (token, after) = rest.split_first()?;
            let length = if let Token::Array(length) | Token::Object(length) = token { *length } else { 0 };
            let contents;
            (contents, rest) = after.split_at(length);
            Some(Node { token, contents, strict: self.strict })
        })
    }

    /// An object's entries; none for any other value.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Node<'a>)> {
        let mut children = if matches!(self.token, Token::Object(_)) { self } else { Self::absent() }.children();
        std::iter::from_fn(move || Some((children.next()?.text()?, children.next()?)))
    }

    pub fn get(self, key: &str) -> Option<Node<'a>> {
        self.entries().find(|(name, _)| *name == key).map(|(_, value)| value)
    }

    /// Reads an object's fields. When strict, a field that `read` did not ask for is an error.
    pub fn object<T>(self, read: impl FnOnce(&mut Object<'a>) -> Parsed<T>) -> Parsed<T> {
        if !matches!(self.token, Token::Object(_)) && !self.is_blank() {
            return Err(self.expected("an object"));
        }
        let mut object = Object { node: self, taken: 0 };
        let value = read(&mut object)?;
        if self.strict {
            for (index, (key, _)) in self.entries().enumerate() {
                if object.taken & bit(index) == 0 && key != "$type" {
                    return Err(ParseError::new(format_args!("the engine would silently drop the field '{key}'")));
                }
            }
        }
        Ok(value)
    }

    #[cold]
    pub fn expected(self, wanted: &str) -> ParseError {
        let found = match self.token {
            Token::Array(_) => "an array".to_owned(),
            Token::Object(_) => "an object".to_owned(),
            _ => self.to_json().to_string(),
        };
        ParseError::new(format_args!("expected {wanted}, got {found:.60}"))
    }

    pub fn to_json(self) -> JsonValue {
        self.to_json_within(MAX_OPAQUE_DEPTH)
    }

    fn to_json_within(self, levels: usize) -> JsonValue {
        match self.token {
            Token::Bool(value) => (*value).into(),
            Token::Unsigned(value) => (*value).into(),
            Token::Signed(value) => (*value).into(),
            Token::Float(value) => (*value).into(),
            Token::Text(value) => value.as_ref().into(),
            Token::Array(_) if levels > 0 => self.children().map(|item| item.to_json_within(levels - 1)).collect(),
            Token::Object(_) if levels > 0 => {
                self.entries().map(|(key, item)| (key, item.to_json_within(levels - 1))).collect()
            }
            _ => JsonValue::Null,
        }
    }
}

/// A JSON object that remembers which fields were asked for.
pub(crate) struct Object<'a> {
    pub node: Node<'a>,
    taken: u64,
}

/// No wire type has 64 fields, so whatever lies beyond counts as not asked for.
fn bit(index: usize) -> u64 {
    if index < 64 { 1 << index } else { 0 }
}

impl<'a> Object<'a> {
    pub fn tag(&self) -> Parsed<&'a str> {
        self.node.get("$type").and_then(Node::text).ok_or_else(|| ParseError::new("'$type' is missing"))
    }

    /// Reads a field that may be missing if its type allows that.
    pub fn field<T: Wire>(&mut self, key: &str) -> Parsed<T> {
        self.read(key, T::OPTIONAL, T::read)
    }

    /// Reads a field that the engine would zero if it were missing.
    pub fn required<T: Wire>(&mut self, key: &str) -> Parsed<T> {
        self.read(key, false, T::read)
    }

    pub fn read<T>(&mut self, key: &str, optional: bool, read: impl FnOnce(Node<'a>) -> Parsed<T>) -> Parsed<T> {
        let node = match self.node.entries().enumerate().find(|(_, (name, _))| *name == key) {
            Some((index, (_, node))) => {
                self.taken |= bit(index);
                node
            }
            None if optional || !self.node.strict => Node::absent(),
            None => return Err(ParseError::new(format_args!("'{key}' is missing"))),
        };
        read(node).map_err(|error| error.within(key))
    }
}
