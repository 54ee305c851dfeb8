//! A JSON document as a flat list of tokens.

use std::{borrow::Cow, fmt};

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{Node, ParseError, Parsed, descend};

/// The engine's own limit on nesting.
const MAX_DEPTH: usize = 4096;

pub(crate) enum Token<'a> {
    Null,
    Bool(bool),
    Unsigned(u64),
    Signed(i64),
    Float(f64),
    Text(Cow<'a, str>),
    /// Followed by this many tokens of elements.
    Array(usize),
    /// Followed by this many tokens of keys and values.
    Object(usize),
}

pub(crate) struct Tape<'a>(Vec<Token<'a>>);

impl<'a> Tape<'a> {
    pub fn parse(text: &'a str) -> Parsed<Self> {
        Self::record(text, None)
    }

    /// Offers `take` each element of the array in the top object's field `key`, leniently, as soon as it is read. Those
    /// that it takes are left off the tape, which so stays small enough for the processor's cache.
    pub fn parse_draining(text: &'a str, key: &str, mut take: impl FnMut(Node<'_>) -> bool) -> Parsed<Self> {
        Self::record(text, Some(Drain { key, take: &mut take }))
    }

    fn record(text: &'a str, drain: Option<Drain<'_>>) -> Parsed<Self> {
        let mut json = serde_json::Deserializer::from_str(text);
        json.disable_recursion_limit();
        let mut recorder = Recorder { tokens: Vec::new(), depth: 0, drain };
        json.deserialize_any(&mut recorder).and_then(|()| json.end()).map_err(ParseError::new)?;
        Ok(Self(recorder.tokens))
    }

    pub fn strict(&self) -> Node<'_> {
        Node::new(&self.0, true)
    }

    pub fn lenient(&self) -> Node<'_> {
        Node::new(&self.0, false)
    }
}

impl<'de> Deserialize<'de> for Tape<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut recorder = Recorder { tokens: Vec::new(), depth: 0, drain: None };
        deserializer.deserialize_any(&mut recorder)?;
        Ok(Self(recorder.tokens))
    }
}

struct Drain<'a> {
    key: &'a str,
    take: &'a mut dyn FnMut(Node<'_>) -> bool,
}

struct Recorder<'de, 'a> {
    tokens: Vec<Token<'de>>,
    depth: usize,
    drain: Option<Drain<'a>>,
}

impl<'de> Recorder<'de, '_> {
    fn push<E>(&mut self, token: Token<'de>) -> Result<(), E> {
        self.tokens.push(token);
        Ok(())
    }

    fn nest<E: de::Error>(
        &mut self,
        opening: fn(usize) -> Token<'de>,
        contents: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.depth == MAX_DEPTH {
            return Err(E::custom(format_args!("nested more than {MAX_DEPTH} levels deep")));
        }
        let start = self.tokens.len();
        self.tokens.push(Token::Null);
        self.depth += 1;
        descend(|| contents(self))?;
        self.depth -= 1;
        self.tokens[start] = opening(self.tokens.len() - start - 1);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Recorder<'de, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Recorder<'de, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.push(Token::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.push(Token::Bool(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.push(Token::Unsigned(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.push(Token::Signed(value))
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.push(Token::Float(value))
    }

    fn visit_borrowed_str<E>(self, value: &'de str) -> Result<(), E> {
        self.push(Token::Text(Cow::Borrowed(value)))
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        self.push(Token::Text(Cow::Owned(value.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<(), A::Error> {
        let is_key = |drain: &Drain<'_>| matches!(self.tokens.last(), Some(Token::Text(key)) if key == drain.key);
        let is_drained = self.depth == 1 && self.drain.as_ref().is_some_and(is_key);
        self.nest(Token::Array, |recorder| {
            let mut start = recorder.tokens.len();
            while seq.next_element_seed(&mut *recorder)?.is_some() {
                let Recorder { tokens, drain, .. } = &mut *recorder;
                if is_drained && drain.as_mut().is_some_and(|drain| (drain.take)(Node::new(&tokens[start..], false))) {
                    tokens.truncate(start);
                }
                start = tokens.len();
            }
            Ok(())
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        self.nest(Token::Object, |recorder| {
            while map.next_key_seed(&mut *recorder)?.is_some() {
                map.next_value_seed(&mut *recorder)?;
            }
            Ok(())
        })
    }
}
