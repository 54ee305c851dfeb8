//! Paths of node names, such as `Table/Leg#2`.
//!
//! `#2` picks the second sibling of that name. A backslash takes the meaning from a `/`, `#`, `@`, `.` or backslash.

use resobridge_scene::{Editor, NodeId};
use resobridge_schema::nearest;

/// Following and spelling paths in a tree.
pub trait Paths {
    /// The node that `path` leads to, or why there is none.
    fn find(&self, from: NodeId, path: &str) -> Result<NodeId, String>;

    /// The path that [`find`](Self::find) follows from `top` down to `id`.
    fn path_between(&self, top: NodeId, id: NodeId) -> String;
}

impl Paths for Editor<'_> {
    fn find(&self, from: NodeId, path: &str) -> Result<NodeId, String> {
        segments(path).into_iter().try_fold(from, |at, segment| match segment {
            Segment::Here => Ok(at),
            Segment::Up => self[at].parent().ok_or_else(|| format!("{path:?} leads out of the file")),
            Segment::Child { name, number } => {
                let named = |name: String| self.children(at).filter(move |&child| self[child].name == name);
                let literal = number.and_then(|number| named(format!("{name}#{number}")).next());
                let counted = || named(name.clone()).nth(number.unwrap_or(1).checked_sub(1)?);
                counted().or(literal).ok_or_else(|| explain_absence(self, from, at, path, &name))
            }
        })
    }

    fn path_between(&self, top: NodeId, id: NodeId) -> String {
        let segment = |id: NodeId| {
            let siblings = self[id].parent().into_iter().flat_map(|parent| self.children(parent));
            let earlier = siblings.take_while(|&sibling| sibling != id);
            let name = &self[id].name;
            spell(name, 1 + earlier.filter(|&sibling| self[sibling].name == *name).count())
        };
        let mut segments: Vec<String> = self.ancestors(id).take_while(|&id| id != top).map(segment).collect();
        segments.reverse();
        if segments.is_empty() { ".".to_owned() } else { segments.join("/") }
    }
}

fn explain_absence(tree: &Editor<'_>, from: NodeId, reached: NodeId, path: &str, name: &str) -> String {
    let hint = nearest(name, tree.children(reached).map(|child| tree[child].name.as_str()));
    let namesake = || tree.subtree(from).into_iter().find(|&id| tree[id].name == name);
    match hint.names().is_empty().then(namesake).flatten() {
        Some(elsewhere) => format!("there is no node {path:?} (did you mean {}?)", tree.path_between(from, elsewhere)),
        None => format!("there is no node {path:?}{hint}"),
    }
}

/// One step of a path.
#[derive(Debug, PartialEq, Eq)]
pub enum Segment {
    Here,
    Up,
    /// `number` counts from 1.
    Child {
        name: String,
        number: Option<usize>,
    },
}

/// Whether `path` starts from the node that names it.
pub fn is_relative(path: &str) -> bool {
    path.is_empty() || matches!(path.split('/').next(), Some("." | ".."))
}

/// Splits at the first `mark` that no backslash escapes.
pub fn split_once(text: &str, mark: char) -> (&str, Option<&str>) {
    let mut letters = text.char_indices();
    while let Some((index, letter)) = letters.next() {
        if letter == '\\' {
            letters.next();
        } else if letter == mark {
            return (&text[..index], Some(&text[index + mark.len_utf8()..]));
        }
    }
    (text, None)
}

pub fn segments(path: &str) -> Vec<Segment> {
    let (mut found, mut rest) = (Vec::new(), Some(path));
    while let Some(text) = rest {
        let segment;
        (segment, rest) = split_once(text, '/');
        let (name, suffix) = split_once(segment, '#');
        let number = suffix.and_then(|digits| digits.parse().ok());
        found.push(match segment {
            "" | "." => Segment::Here,
            ".." => Segment::Up,
            _ => Segment::Child { name: unescape(if number.is_some() { name } else { segment }), number },
        });
    }
    found
}

/// The segment for the sibling that is the `number`th with this name.
pub fn spell(name: &str, number: usize) -> String {
    let mut text = String::new();
    for letter in name.chars() {
        if "\\/#@".contains(letter) || matches!(name, "." | "..") {
            text.push('\\');
        }
        text.push(letter);
    }
    if number > 1 || name.is_empty() { format!("{text}#{number}") } else { text }
}

fn unescape(text: &str) -> String {
    let (mut plain, mut letters) = (String::new(), text.chars().peekable());
    while let Some(letter) = letters.next() {
        plain.push(letters.next_if(|next| letter == '\\' && "\\/#@.".contains(*next)).unwrap_or(letter));
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_survives_being_spelt() {
        for name in ["", ".", "..", "a/b", "No #2", "me@home", "back\\", "Cube.001", "椅子"] {
            for number in [1, 3] {
                let [Segment::Child { name: read, number: read_number }] = &segments(&spell(name, number))[..] else {
                    panic!("{name:?} is not one child")
                };
                assert_eq!((read.as_str(), read_number.unwrap_or(1)), (name, number));
            }
        }
    }
}
