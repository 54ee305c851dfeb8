//! Names a component on a node, or something reached from it: `Light#2.Intensity`, `MeshRenderer.Materials[0]->`.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    /// A type's name without namespaces, with or without generic arguments; or `Slot`.
    pub component: String,
    /// Counts from 1 among the node's components that `component` fits.
    pub number: usize,
    pub hops: Vec<Hop>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hop {
    /// `.Name`
    Member(String),
    /// `[0]`, or a dictionary's `[key]`.
    Element(String),
    /// `->`: on to what the reference points at.
    Follow,
}

impl Address {
    pub fn new(component: String, number: usize) -> Self {
        Self { component, number, hops: Vec::new() }
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let malformed =
            || format!("{text:?} is not like `Light`, `Light#2.Intensity` or `MeshRenderer.Materials[0]->`");
        let (head, mut rest) = text.split_at(text.find(['.', '[', '-']).unwrap_or(text.len()));
        let (component, number) = head.split_once('#').unwrap_or((head, "1"));
        let number = number.parse().ok().filter(|&number| number > 0 && !component.is_empty()).ok_or_else(malformed)?;
        let mut address = Self::new(component.replace(' ', ""), number);
        while !rest.is_empty() {
            let (hop, after) = if let Some(after) = rest.strip_prefix("->") {
                (Hop::Follow, after)
            } else if let Some(inside) = rest.strip_prefix('[') {
                inside
                    .split_once(']')
                    .map(|(key, after)| (Hop::Element(key.to_owned()), after))
                    .ok_or_else(malformed)?
            } else {
                let name = rest.strip_prefix('.').unwrap_or(rest);
                let (name, after) = name.split_at(name.find(['.', '[', '-']).unwrap_or(name.len()));
                (
                    Some(name)
                        .filter(|name| !name.is_empty())
                        .map(|name| Hop::Member(name.to_owned()))
                        .ok_or_else(malformed)?,
                    after,
                )
            };
            address.hops.push(hop);
            rest = after;
        }
        Ok(address)
    }

    /// Whether a component whose type has this short spelling counts.
    pub fn fits(&self, short_type: &str) -> bool {
        short_type == self.component || short_type.split('<').next() == Some(&self.component)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.component)?;
        if self.number > 1 {
            write!(f, "#{}", self.number)?;
        }
        self.hops.iter().enumerate().try_for_each(|(index, hop)| match hop {
            Hop::Member(name) if index > 0 && self.hops[index - 1] == Hop::Follow => f.write_str(name),
            Hop::Member(name) => write!(f, ".{name}"),
            Hop::Element(key) => write!(f, "[{key}]"),
            Hop::Follow => f.write_str("->"),
        })
    }
}

/// A wire type name without assemblies and namespaces.
pub fn short(type_name: &str) -> String {
    type_name.parse::<resobridge_schema::TypeRef>().map_or_else(|_| type_name.to_owned(), |parsed| parsed.short())
}
