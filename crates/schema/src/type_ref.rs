//! Type names: their structure, and their spellings.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::Error;

const MAX_DEPTH: usize = 32;
const MAX_LENGTH: usize = 4096;
const NULLABLE: &str = "Nullable<>";

/// The qualifier of most engine types.
pub(crate) const HOME: &str = "[FrooxEngine]FrooxEngine.";

/// A type with its generic arguments, or a generic parameter. It displays as the wire spelling.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeRef {
    name: Arc<str>,
    arguments: Vec<TypeRef>,
    is_parameter: bool,
}

impl TypeRef {
    /// The type without arguments whose definition is called `name`.
    pub fn new(name: &str) -> Self {
        Self::generic(name, Vec::new())
    }

    /// An instance of the open generic `name`, such as `[FrooxEngine]FrooxEngine.ValueCopy<>`.
    pub fn generic(name: &str, arguments: Vec<TypeRef>) -> Self {
        Self { name: name.into(), arguments, is_parameter: false }
    }

    /// A generic parameter, such as `T`.
    #[doc(hidden)]
    pub fn parameter(name: &str) -> Self {
        Self { is_parameter: true, ..Self::new(name) }
    }

    /// The name of the definition (the open form for generics) or of the parameter.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The generic arguments, those of enclosing types first. An open generic has none.
    pub fn arguments(&self) -> &[TypeRef] {
        &self.arguments
    }

    /// Whether this stands for a generic parameter.
    pub fn is_parameter(&self) -> bool {
        self.is_parameter
    }

    /// The `T` of a `T?`.
    pub fn nullable_of(&self) -> Option<&TypeRef> {
        self.arguments.first().filter(|_| self.name() == NULLABLE)
    }

    /// The spelling without assemblies and namespaces, such as `IAssetProvider<Mesh>`.
    pub fn short(&self) -> String {
        self.spell(&|part| unqualified(part.name()).to_owned())
    }

    /// Replaces each parameter for which `argument_for` has an answer.
    #[doc(hidden)]
    pub fn substitute<'a>(&self, argument_for: &impl Fn(&str) -> Option<&'a TypeRef>) -> TypeRef {
        if self.is_parameter {
            return argument_for(&self.name).unwrap_or(self).clone();
        }
        let arguments = self.arguments.iter().map(|argument| argument.substitute(argument_for)).collect();
        Self { name: self.name.clone(), arguments, is_parameter: false }
    }

    /// How many names the spelling holds.
    pub(crate) fn size(&self) -> usize {
        1 + self.arguments.iter().map(Self::size).sum::<usize>()
    }

    pub(crate) fn spell(&self, name_of: &impl Fn(&TypeRef) -> String) -> String {
        if let Some(inner) = self.nullable_of() {
            return inner.spell(name_of) + "?";
        }
        let mut arguments = self.arguments.iter();
        let mut text = String::new();
        for piece in name_of(self).split_inclusive(['<', ',']) {
            text += piece;
            if let Some(argument) = piece.ends_with(['<', ',']).then(|| arguments.next()).flatten() {
                text += &argument.spell(name_of);
            }
        }
        text
    }

    /// Parses `text`, leaving it to `build` to say what each name with its arguments means.
    pub(crate) fn parse_with(text: &str, build: Build) -> Result<Self, Error> {
        let mut parser = Parser { text, rest: text, build };
        if text.len() > MAX_LENGTH {
            return Err(parser.malformed("it is longer than 4096 bytes"));
        }
        let parsed = parser.type_ref(0)?;
        if parser.rest.trim().is_empty() { Ok(parsed) } else { Err(parser.malformed("text follows the type")) }
    }
}

impl fmt::Display for TypeRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spell(&|part| part.name().to_owned()))
    }
}

/// Reads a spelling without asking whether its types exist; [`Schema::parse_type`](crate::Schema::parse_type) asks.
impl FromStr for TypeRef {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse_with(text, &|name, arguments| Ok(Self::generic(name, arguments)))
    }
}

/// A definition's name without its assembly and namespace.
pub(crate) fn unqualified(name: &str) -> &str {
    name.rsplit(['.', ']']).next().unwrap_or(name)
}

type Build<'a> = &'a dyn Fn(&str, Vec<TypeRef>) -> Result<TypeRef, Error>;

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    build: Build<'a>,
}

impl<'a> Parser<'a> {
    fn type_ref(&mut self, depth: usize) -> Result<TypeRef, Error> {
        if depth >= MAX_DEPTH {
            return Err(self.malformed("generics nest more than 32 deep"));
        }
        let mut name = self.word().to_owned();
        if name.is_empty() {
            return Err(self.malformed("a name is missing"));
        }
        let mut arguments = Vec::new();
        let mut has_blank = false;
        while self.take('<') {
            name.push('<');
            loop {
                if self.rest.trim_start().starts_with([',', '>']) {
                    has_blank = true;
                } else {
                    arguments.push(self.type_ref(depth + 1)?);
                }
                if !self.take(',') {
                    break;
                }
                name.push(',');
            }
            if !self.take('>') {
                return Err(self.malformed("a `>` is missing"));
            }
            name.push('>');
            if self.rest.starts_with('+') {
                name += self.word();
            }
        }
        if has_blank && (depth > 0 || !arguments.is_empty()) {
            return Err(self.malformed("a generic argument is missing"));
        }
        let parsed = (self.build)(&name, arguments)?;
        Ok(if self.take('?') { TypeRef::generic(NULLABLE, vec![parsed]) } else { parsed })
    }

    fn word(&mut self) -> &'a str {
        let (word, rest) = self.rest.split_at(self.rest.find(['<', '>', ',', '?']).unwrap_or(self.rest.len()));
        self.rest = rest;
        word.trim()
    }

    fn take(&mut self, mark: char) -> bool {
        self.rest.trim_start().strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn malformed(&self, reason: &'static str) -> Error {
        Error::MalformedType { text: self.text.chars().take(200).collect(), reason }
    }
}
