use std::fmt::{self, Display, Formatter};

use super::{FORMAT, FORMAT_VERSION, KINDS, plain_field, plain_reference};
use crate::type_ref::HOME;
use crate::{Content, Schema, Shape, TypeDef, TypeRef};

impl Display for Schema {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{FORMAT} {FORMAT_VERSION}\nresonite {}\nlink {}", self.resonite_version(), self.link_version())?;
        self.types().try_for_each(|definition| write!(f, "\n{definition}"))
    }
}

/// The type's block in a schema file.
impl Display for TypeDef {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let kind = KINDS.iter().find(|(_, kind)| *kind == self.kind).map_or("", |(word, _)| word);
        let marks = words([("abstract", self.is_abstract), ("flags", self.is_flags)]);
        writeln!(f, "{kind} {}{marks}", spelt(&TypeRef::new(&self.name)))?;
        if !self.category.is_empty() {
            writeln!(f, " category {}", self.category)?;
        }
        for parameter in &self.parameters {
            let marks = words([
                ("covariant", parameter.is_covariant),
                ("class", parameter.needs_class),
                ("struct", parameter.needs_struct),
                ("enum", parameter.needs_enum),
            ]);
            let bounds: String = parameter.bounds.iter().map(|bound| format!(" is {}", spelt(bound))).collect();
            writeln!(f, " parameter {}{marks}{bounds}", parameter.name)?;
        }
        self.base.iter().try_for_each(|base| writeln!(f, " base {}", spelt(base)))?;
        self.interfaces.iter().try_for_each(|interface| writeln!(f, " is {}", spelt(interface)))?;
        self.members.iter().try_for_each(|member| writeln!(f, " member {} {}", member.name, shape(&member.shape)))?;
        for method in &self.methods {
            write!(f, " method {}", method.name)?;
            method.parameters.iter().try_for_each(|(name, type_ref)| write!(f, " {name} {}", spelt(type_ref)))?;
            let marks = words([("static", method.is_static), ("async", method.is_async)]);
            writeln!(f, " -> {}{marks}", spelt(&method.returns))?;
        }
        self.values.iter().try_for_each(|(name, number)| writeln!(f, " value {name} {number}"))
    }
}

fn words<const N: usize>(marks: [(&str, bool); N]) -> String {
    marks.iter().filter(|(_, holds)| *holds).flat_map(|(word, _)| [" ", word]).collect()
}

fn shape(Shape { own_type, content }: &Shape) -> String {
    let own = spelt(own_type);
    match content {
        Content::Field(value) if *own_type == plain_field(value) => format!("field {}", spelt(value)),
        Content::Field(value) => format!("field {} as {own}", spelt(value)),
        Content::Reference(target) if *own_type == plain_reference(target) => format!("ref {}", spelt(target)),
        Content::Reference(target) => format!("ref {} as {own}", spelt(target)),
        Content::Array(value) => format!("array {} as {own}", spelt(value)),
        Content::List(element) => format!("list {own} of {}", shape(element)),
        Content::Dictionary(key, element) => format!("dictionary {own} from {} to {}", spelt(key), shape(element)),
        Content::Object => format!("object {own}"),
        Content::Playback => format!("playback {own}"),
        Content::Empty => format!("empty {own}"),
    }
}

fn spelt(type_ref: &TypeRef) -> String {
    type_ref.spell(&|part| match part.name().strip_prefix(HOME) {
        _ if part.is_parameter() => format!("${}", part.name()),
        Some(rest) => format!("~{rest}"),
        None => part.name().to_owned(),
    })
}
