//! Fits text to the width of a report.

pub const WIDTH: usize = 120;

/// Starts each line that continues another.
const INDENT: &str = "    ";

pub const INNER_WIDTH: usize = WIDTH - INDENT.len();

pub fn length(text: &str) -> usize {
    text.chars().count()
}

/// Joins clauses with spaces. Lines break between clauses where they can, and never inside a word, such as a path.
pub fn wrap<'a>(clauses: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for (row, text) in clauses.into_iter().flat_map(|clause| clause.lines().enumerate()) {
        let stays_whole = length(text) <= if lines.is_empty() { WIDTH } else { INNER_WIDTH };
        let pieces = if stays_whole { vec![text] } else { text.split(' ').collect() };
        for (column, piece) in pieces.into_iter().enumerate() {
            match lines.last_mut() {
                Some(line) if (row == 0 || column > 0) && length(line) + 1 + length(piece) <= WIDTH => {
                    *line = format!("{line} {piece}");
                }
                Some(_) => lines.push(format!("{INDENT}{piece}")),
                None => lines.push(piece.to_owned()),
            }
        }
    }
    lines
}

pub fn clip_end(text: &str, width: usize) -> String {
    if length(text) <= width {
        return text.to_owned();
    }
    let start: String = text.chars().take(width - 1).collect();
    format!("{}…", start.rsplit_once(' ').map_or(&*start, |(words, _)| words))
}

/// Takes the middle out of each word that no line can hold, such as an address.
pub fn clip_words(text: &str) -> String {
    let clip = |word: &str| match length(word.trim_end()).checked_sub(INNER_WIDTH - 1) {
        Some(excess @ 1..) => {
            let (start, end) = (word.chars().take(INNER_WIDTH / 2), word.chars().skip(INNER_WIDTH / 2 + excess + 1));
            start.chain(['…']).chain(end).collect()
        }
        _ => word.to_owned(),
    };
    text.split_inclusive([' ', '\n']).map(clip).collect()
}

/// The end of a path says the most.
pub fn clip_start(path: &str, width: usize) -> String {
    if length(path) <= width {
        return path.to_owned();
    }
    let end: String = path.chars().skip(length(path) + 1 - width).collect();
    format!("…{}", end.find('/').map_or(&*end, |slash| &end[slash..]))
}

/// As many of `names` as there is room for but at least one, and how many more make up `total`.
pub fn list_within(mut names: impl Iterator<Item = String>, total: usize, room: usize) -> Option<String> {
    let ended = |list: &str, named: usize| match total - named {
        0 => list.to_owned(),
        rest => format!("{list} and {rest} more"),
    };
    let (mut list, mut named) = (names.next()?, 1);
    for name in names {
        let longer = format!("{list}, {name}");
        if length(&ended(&longer, named + 1)) > room {
            break;
        }
        (list, named) = (longer, named + 1);
    }
    Some(ended(&list, named))
}
