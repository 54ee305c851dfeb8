//! Types as a person reads them.

use std::fmt;

use crate::{Content, Error, Kind, Method, Parameter, Schema, Shape, TypeRef};

impl Schema {
    /// A page about a type: what it is, what it can stand in for, and its members, methods or values.
    pub fn describe(&self, type_ref: &TypeRef) -> Result<String, Error> {
        let definition = self.definition(type_ref)?;
        let is_open = type_ref.arguments().is_empty();
        if !is_open {
            self.check_concrete(type_ref)?;
        }
        let instance = if is_open { definition.self_type() } else { type_ref.clone() };
        let abstractness = if definition.is_abstract { "abstract " } else { "" };
        let mut lines = vec![type_ref.to_string(), format!("  kind: {abstractness}{}", definition.kind)];
        if !definition.category.is_empty() {
            lines.push(format!("  category: {}", definition.category));
        }
        lines.extend(definition.parameters.iter().map(|parameter| format!("  parameter {parameter}")));
        let supertypes = self.supertypes(&instance);
        let is_interface = |parent: &&TypeRef| self.get(parent.name()).is_some_and(|own| own.kind == Kind::Interface);
        let (interfaces, bases): (Vec<_>, Vec<_>) = supertypes.iter().skip(1).partition(is_interface);
        for (label, parents) in [("bases", bases), ("interfaces", interfaces)] {
            if !parents.is_empty() {
                let names: Vec<_> = parents.into_iter().map(TypeRef::short).collect();
                lines.push(format!("  {label}: {}", names.join(", ")));
            }
        }

        let members = self.members(&instance);
        let width = members.iter().map(|member| member.name.chars().count()).max().unwrap_or(0);
        let members = members.iter().map(|member| format!("{:width$}  {}", member.name, member.shape)).collect();
        let methods = self.methods(&instance).iter().map(ToString::to_string).collect();
        let values = definition.values.iter().map(|(name, number)| format!("{name} = {number}")).collect();
        let values_label = if definition.is_flags { "flags" } else { "values" };
        let sections: [(&str, Vec<String>); 3] = [("members", members), ("methods", methods), (values_label, values)];
        for (label, rows) in sections.into_iter().filter(|(_, rows)| !rows.is_empty()) {
            lines.push(format!("{label}:"));
            lines.extend(rows.into_iter().map(|row| format!("  {row}")));
        }
        Ok(lines.join("\n") + "\n")
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Component => "component",
            Self::SyncObject => "sync object",
            Self::Enum => "enum",
            Self::Interface => "interface",
            Self::Struct => "struct",
            Self::Class => "class",
        })
    }
}

/// What the member holds, such as `list of reference to IAssetProvider<Material>`.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.content {
            Content::Field(value) if self.is_output() => write!(f, "output of {}", value.short()),
            Content::Field(value) => f.write_str(&value.short()),
            Content::Array(value) => write!(f, "{}[]", value.short()),
            Content::Reference(target) => write!(f, "reference to {}", target.short()),
            Content::List(element) => write!(f, "list of {element}"),
            Content::Dictionary(key, element) => write!(f, "dictionary from {} to {element}", key.short()),
            Content::Object => write!(f, "object {}", self.own_type.short()),
            Content::Playback => f.write_str("playback"),
            Content::Empty => write!(f, "{} (holds nothing)", self.own_type.short()),
        }
    }
}

/// The name and the constraints, such as `T: class, IWorldElement`.
impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keywords = [("class", self.needs_class), ("struct", self.needs_struct), ("enum", self.needs_enum)];
        let keywords = keywords.into_iter().filter(|(_, holds)| *holds).map(|(word, _)| word.to_owned());
        let limits: Vec<_> = keywords.chain(self.bounds.iter().map(TypeRef::short)).collect();
        write!(f, "{}: {}", self.name, if limits.is_empty() { "any type".to_owned() } else { limits.join(", ") })
    }
}

/// The signature, such as `void AdjustVolume(float ratio)`.
impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let inputs: Vec<_> = self.parameters.iter().map(|(name, of)| format!("{} {name}", of.short())).collect();
        let (scope, manner) = (if self.is_static { "static " } else { "" }, if self.is_async { "async " } else { "" });
        write!(f, "{scope}{manner}{} {}({})", self.returns.short(), self.name, inputs.join(", "))
    }
}
