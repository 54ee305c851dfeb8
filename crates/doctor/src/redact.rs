//! Makes text from the world safe to share.
//!
//! No pattern can tell a user's or a session's name from other words, so only words known to be harmless are kept.

use std::fmt::Display;

const GAP: &str = "…";
const MAX_WORDS: usize = 40;

const HARMLESS: &str = "a access actively added adding address allowed already an and answer any are argument arguments \
    array as asset assign assigned at audio bad batch be because been between bounds but by call can can't cannot \
    channel clip closed collection component components configured connect connection contains convert could couldn't \
    create cubemap data decode definition denied destroyed dictionaries dictionary did dimensions directory does \
    doesn't drive driven element elements empty enum error exception exist exists expected failed failure field file \
    find for format found from generic get given got handshake has have host http id implemented import in index \
    input instance invalid invoke is it its key lacks large length list load locked long lost machine made many \
    markers member members mesh message method mismatch missing must name no not null object of on one only open \
    operation or out outside parameter parent parse part path payload permission process protected range raw read \
    reason reference refused refuses removed removing reply request reset resolve response root scene scene's sending \
    sent set size slot static such supported sync target texture that the this timed timeout to too type unable \
    unexpected unknown unreadable unsupported update use used uv valid value was were when which while with world \
    write";

/// The text with each run of other words as one gap. The log has it whole.
pub(crate) fn redact(text: impl Display) -> String {
    let text = text.to_string();
    tracing::debug!(text, "left out of the report in part");
    let mut words: Vec<&str> = text.split_whitespace().map(|word| if is_harmless(word) { word } else { GAP }).collect();
    words.dedup_by(|later, earlier| *later == GAP && *earlier == GAP);
    words.truncate(MAX_WORDS);
    words.join(" ")
}

fn is_harmless(word: &str) -> bool {
    let bare = word.trim_end_matches(['.', ',', ':', ';']);

    is_listed(bare)
        || bare.strip_prefix("System.").unwrap_or(bare).strip_suffix("Exception").is_some_and(has_harmless_parts)
}

fn is_listed(word: &str) -> bool {
    HARMLESS.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// Whether a name such as `NullReference` is made of harmless words.
fn has_harmless_parts(name: &str) -> bool {
    let mut end = name.len();
    name.rmatch_indices(char::is_uppercase)
        .all(|(start, _)| is_listed(&name[start..std::mem::replace(&mut end, start)]))
        && end == 0
}

/// The numbers at the start of a version.
pub(crate) fn version(text: &str) -> &str {
    let end = text.find(|character: char| !character.is_ascii_digit() && character != '.').unwrap_or(text.len());
    if (1..=24).contains(&end) { &text[..end] } else { GAP }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_harmless_words_are_kept() {
        let cases = [
            (r"Could not find file 'C:\Users\Ada Byron\a.png'.", "Could not find file …"),
            ("Could not open /home/ada/a.png: access denied", "Could not open … access denied"),
            ("local://x7kq/a.meshx is not an asset of Adas Lounge", "… is not an asset of …"),
            ("cannot connect to ada-pc.local:41234 or 192.168.1.7", "cannot connect to … or …"),
            ("System.NullReferenceException: at Ada.Mods", "System.NullReferenceException: at …"),
            ("AdaException adaNullException U-Ada 誰か", "…"),
        ];
        for (text, expected) in cases {
            assert_eq!(redact(text), expected);
        }
        assert_eq!(["2026.9.18.7+ada", "ada"].map(version), ["2026.9.18.7", "…"]);
    }
}
