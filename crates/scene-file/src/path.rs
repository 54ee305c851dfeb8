//! Paths of node names, such as `Table/Leg#2`.
//!
//! `#2` picks the second sibling of that name. A backslash takes the meaning from a `/`, `#`, `@`, `.` or backslash.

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
