use std::collections::BTreeSet;
use std::iter::Peekable;
use std::str::{FromStr, SplitAsciiWhitespace};

use super::{FORMAT, FORMAT_VERSION, KINDS, plain_field, plain_reference};
use crate::type_ref::HOME;
use crate::{Content, Error, Member, Method, Parameter, Schema, Shape, TypeDef, TypeRef};

const MAX_COLLECTION_DEPTH: usize = 16;

impl FromStr for Schema {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut lines = lines(text);
        let mut header = |key: &str| {
            let (line, text) = lines.next().unwrap_or((1, ""));
            let reason = format!("expected `{key} VERSION`; a schema file is what `resobridge bindings dump` writes");
            text.strip_prefix(key).map(|value| (line, value.trim())).ok_or(Error::Syntax { line, reason })
        };
        let (line, version) = header(FORMAT)?;
        if version != FORMAT_VERSION {
            let reason =
                format!("this resobridge reads format {FORMAT_VERSION}, not {version:?}; dump the schema again");
            return Err(Error::Syntax { line, reason });
        }
        let (resonite_version, link_version) = (header("resonite")?.1, header("link")?.1);
        Ok(Self::new(resonite_version, link_version, read_types(lines)?))
    }
}

/// Reads one type's block of a schema file.
impl FromStr for TypeDef {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let [definition] = <[Self; 1]>::try_from(read_types(lines(text))?)
            .map_err(|_| Error::Syntax { line: 1, reason: "expected exactly one type".to_owned() })?;
        Ok(definition)
    }
}

/// The numbered lines that are neither blank nor comments.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let numbered = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim_ascii));
    numbered.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

pub(crate) fn read_types<'a>(lines: impl Iterator<Item = (usize, &'a str)>) -> Result<Vec<TypeDef>, Error> {
    let mut types: Vec<TypeDef> = Vec::new();
    let mut names = BTreeSet::new();
    for (number, text) in lines {
        let mut line = Line { number, words: text.split_ascii_whitespace().peekable() };
        let keyword = line.word()?;
        if let Some((_, kind)) = KINDS.iter().find(|(word, _)| *word == keyword) {
            let mut definition = TypeDef::new(expanded(line.word()?), *kind);
            (definition.is_abstract, definition.is_flags) = (line.take("abstract"), line.take("flags"));
            if !names.insert(definition.name.clone()) {
                return Err(line.error(format!("{} is defined twice", definition.name)));
            }
            types.push(definition);
        } else {
            let definition = types.last_mut().ok_or_else(|| line.error(format!("expected a type, got {keyword:?}")))?;
            line.declaration(keyword, definition)?;
        }
        if let Some(extra) = line.words.next() {
            return Err(line.error(format!("unexpected {extra:?}")));
        }
    }
    Ok(types)
}

fn expanded(name: &str) -> String {
    name.strip_prefix('~').map_or_else(|| name.to_owned(), |rest| [HOME, rest].concat())
}

struct Line<'a> {
    number: usize,
    words: Peekable<SplitAsciiWhitespace<'a>>,
}

impl<'a> Line<'a> {
    fn declaration(&mut self, keyword: &str, definition: &mut TypeDef) -> Result<(), Error> {
        match keyword {
            "member" => definition.members.push(Member::new(self.word()?, self.shape(0)?)),
            "category" => definition.category = self.words.by_ref().collect::<Vec<_>>().join(" "),
            "parameter" => definition.parameters.push(self.parameter()?),
            "base" => definition.base = Some(self.supertype()?),
            "is" => definition.interfaces.push(self.supertype()?),
            "method" => definition.methods.push(self.method()?),
            "value" => {
                let (name, number) = (self.word()?, self.word()?);
                let number = number.parse().map_err(|_| self.error(format!("{number:?} is not a whole number")))?;
                definition.values.push((name.to_owned(), number));
            }
            _ => return Err(self.error(format!("unknown keyword {keyword:?}"))),
        }
        Ok(())
    }

    fn parameter(&mut self) -> Result<Parameter, Error> {
        let mut parameter = Parameter {
            name: self.word()?.to_owned(),
            is_covariant: self.take("covariant"),
            needs_class: self.take("class"),
            needs_struct: self.take("struct"),
            needs_enum: self.take("enum"),
            bounds: Vec::new(),
        };
        while self.take("is") {
            parameter.bounds.push(self.type_ref()?);
        }
        Ok(parameter)
    }

    fn method(&mut self) -> Result<Method, Error> {
        let name = self.word()?;
        let mut parameters = Vec::new();
        while !self.take("->") {
            parameters.push((self.word()?.to_owned(), self.type_ref()?));
        }
        let method = Method::new(name, parameters, self.type_ref()?);
        Ok(Method { is_static: self.take("static"), is_async: self.take("async"), ..method })
    }

    fn shape(&mut self, depth: usize) -> Result<Shape, Error> {
        if depth > MAX_COLLECTION_DEPTH {
            return Err(self.error(format!("collections nest more than {MAX_COLLECTION_DEPTH} deep")));
        }
        let (kind, first) = (self.word()?, self.type_ref()?);
        Ok(match kind {
            "field" => Shape::new(self.own_type(|| plain_field(&first))?, Content::Field(first)),
            "ref" => Shape::new(self.own_type(|| plain_reference(&first))?, Content::Reference(first)),
            "array" => Shape::new(self.after("as")?.type_ref()?, Content::Array(first)),
            "list" => Shape::new(first, Content::List(Box::new(self.after("of")?.shape(depth + 1)?))),
            "dictionary" => {
                let key = self.after("from")?.type_ref()?;
                Shape::new(first, Content::Dictionary(key, Box::new(self.after("to")?.shape(depth + 1)?)))
            }
            "object" => Shape::new(first, Content::Object),
            "playback" => Shape::new(first, Content::Playback),
            "empty" => Shape::new(first, Content::Empty),
            _ => return Err(self.error(format!("unknown kind of member {kind:?}"))),
        })
    }

    fn own_type(&mut self, usual: impl FnOnce() -> TypeRef) -> Result<TypeRef, Error> {
        if self.take("as") { self.type_ref() } else { Ok(usual()) }
    }

    fn supertype(&mut self) -> Result<TypeRef, Error> {
        let supertype = Some(self.type_ref()?).filter(|supertype| !supertype.is_parameter());
        supertype.ok_or_else(|| self.error("a parameter cannot be a base or an interface".to_owned()))
    }

    fn type_ref(&mut self) -> Result<TypeRef, Error> {
        let parsed = TypeRef::parse_with(self.word()?, &|name, arguments| match name.strip_prefix('$') {
            Some(_) if name.contains('<') => {
                Err(Error::MalformedType { text: name.to_owned(), reason: "a parameter takes no arguments" })
            }
            Some(parameter) => Ok(TypeRef::parameter(parameter)),
            None => Ok(TypeRef::generic(&expanded(name), arguments)),
        });
        parsed.map_err(|error| self.error(error.to_string()))
    }

    fn word(&mut self) -> Result<&'a str, Error> {
        self.words.next().ok_or_else(|| self.error("the line ends too early".to_owned()))
    }

    fn take(&mut self, word: &str) -> bool {
        self.words.next_if_eq(&word).is_some()
    }

    fn after(&mut self, word: &str) -> Result<&mut Self, Error> {
        if self.take(word) { Ok(self) } else { Err(self.error(format!("expected `{word}`"))) }
    }

    fn error(&self, reason: String) -> Error {
        Error::Syntax { line: self.number, reason }
    }
}
