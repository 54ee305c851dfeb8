//! Rewrites the lines of OBJ and MTL files that `ufbx` would misread.

use std::borrow::Cow;

use crate::names::text;

/// Stands for a space in a texture's name, where `ufbx` would take the words before it for an option's.
pub const SPACE_MARK: &str = "\u{1f}";
const NO_NAME: &str = "Unnamed";

/// The options whose one argument is a word.
const WORD_OPTIONS: [&str; 7] = ["-blendu", "-blendv", "-cc", "-clamp", "-imfchan", "-type", "-colorspace"];
/// The others, with the most numbers that each takes.
const NUMBER_OPTIONS: [(&str, usize); 7] =
    [("-bm", 1), ("-boost", 1), ("-texres", 1), ("-mm", 2), ("-o", 3), ("-s", 3), ("-t", 3)];
/// As `ufbx` spells them. Files have them in any letter case.
const VALUES: [&str; 12] = ["Ka", "Kd", "Ks", "Ke", "Ns", "Ni", "d", "Tr", "Tf", "Pr", "Pm", "illum"];
const MAP_SPELLINGS: [(&str, &str); 6] =
    [("normal", "norm"), ("kn", "norm"), ("opacity", "d"), ("emissive", "Ke"), ("po", "ao"), ("occlusion", "ao")];

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let line_end = if bytes.contains(&b'\n') { b'\n' } else { b'\r' };
    bytes.split(move |&byte| byte == line_end)
}

fn keyword(line: &[u8]) -> &[u8] {
    line.trim_ascii().split(u8::is_ascii_whitespace).next().unwrap_or_default()
}

/// How many numbers a line with this keyword must have.
fn numbers_needed(keyword: &[u8]) -> Option<usize> {
    match keyword {
        b"v" | b"vn" => Some(3),
        b"vt" => Some(2),
        _ => None,
    }
}

fn has_odd_numbers(line: &[u8]) -> bool {
    numbers_needed(keyword(line)).is_some_and(|needed| {
        let line = text(line);
        let words = line.split_ascii_whitespace().skip(1).take_while(|word| !word.starts_with('#'));
        let count = words.map(|word| word.parse::<f32>().map(|_| 1)).sum::<Result<usize, _>>();
        !line.trim_end().ends_with('\\') && !count.is_ok_and(|count| count >= needed)
    })
}

/// What is no number becomes `nan`, which costs only the faces that use it. A UV may leave out its second.
fn with_plain_numbers(line: &[u8]) -> String {
    let (own, needed) = (decimal_points(&text(line)), numbers_needed(keyword(line)).unwrap_or(0));
    let mut words: Vec<&str> = own.split_ascii_whitespace().take_while(|word| !word.starts_with('#')).collect();
    words.iter_mut().skip(1).filter(|word| word.parse::<f32>().is_err()).for_each(|word| *word = "nan");
    words.resize(words.len().max(needed + 1), if keyword(line) == b"vt" { "0" } else { "nan" });
    words.join(" ")
}

/// Whether a face has indices of a kind that the file has no list for. `listed` says so of UVs and of normals.
fn has_stray_indices(line: &[u8], listed: [bool; 2]) -> bool {
    let is_stray = |(index, is_listed): (&[u8], bool)| !is_listed && !index.is_empty();
    let corner_has = |corner: &[u8]| corner.split(|&byte| byte == b'/').skip(1).zip(listed).any(is_stray);
    listed.contains(&false) && keyword(line) == b"f" && line.split(u8::is_ascii_whitespace).any(corner_has)
}

fn without_stray_indices(line: &str, listed: [bool; 2]) -> String {
    let corner = |corner: &str| {
        let kept = corner
            .split('/')
            .zip([true, listed[0], listed[1]])
            .map(|(index, is_kept)| if is_kept { index } else { "" });
        kept.collect::<Vec<_>>().join("/").trim_end_matches('/').to_owned()
    };
    line.split_ascii_whitespace().map(corner).collect::<Vec<_>>().join(" ")
}

pub fn obj(bytes: &[u8]) -> Cow<'_, [u8]> {
    let listed = [b"vt", b"vn"].map(|kind| lines(bytes).any(|line| keyword(line) == kind));
    let is_odd =
        |line: &[u8]| line.trim_ascii() == b"usemtl" || has_odd_numbers(line) || has_stray_indices(line, listed);
    if str::from_utf8(bytes).is_ok() && bytes.contains(&b'\n') && !lines(bytes).any(is_odd) {
        return bytes.into();
    }
    let rewrite = |line| match text(line) {
        _ if has_odd_numbers(line) => with_plain_numbers(line),
        face if has_stray_indices(line, listed) => without_stray_indices(&face, listed),
        other => named(&other, "usemtl").into(),
    };
    lines(bytes).flat_map(|line| (rewrite(line) + "\n").into_bytes()).collect::<Vec<u8>>().into()
}

/// If the file is a bare list of vertices, the same with each as a point.
pub fn cloud(bytes: &[u8]) -> Option<Vec<u8>> {
    let is_bare = |line| matches!(keyword(line), b"" | b"v" | b"vn" | b"o" | b"g" | [b'#', ..]);
    let count = lines(bytes).all(is_bare).then(|| lines(bytes).filter(|line| keyword(line) == b"v").count())?;
    let points = (1..=count).flat_map(|number| format!("\np {number}").into_bytes());
    (count > 0).then(|| bytes.iter().copied().chain(points).chain([b'\n']).collect())
}

pub fn mtl(bytes: &[u8]) -> Vec<u8> {
    let is_from_blender = bytes.starts_with(b"# Blender");
    let joined = lines(bytes).map(|line| text(line.trim_ascii()) + "\n").collect::<String>().replace(" \\\n", " ");
    let rewrite = |line: &str| {
        let (key, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let key = key.to_ascii_lowercase();
        let spelt = |key: &str| VALUES.into_iter().find(|known| known.eq_ignore_ascii_case(key));
        let map =
            key.strip_prefix("map_").or(["bump", "norm", "disp", "decal", "refl"].into_iter().find(|own| *own == key));
        match (map, spelt(&key)) {
            // Blender has its metallic and roughness maps there.
            (Some("refl"), _) if is_from_blender => texture("Pm", rest),
            (Some("ns"), _) if is_from_blender => texture("Pr", rest),
            (Some(map), _) => {
                let usual = MAP_SPELLINGS.into_iter().find(|(other, _)| *other == map).map(|(_, usual)| usual);
                texture(usual.or(spelt(map)).unwrap_or(map), rest)
            }
            (None, Some(key)) => format!("{key} {}\n", decimal_points(rest.trim_start().trim_start_matches("-halo"))),
            (None, None) => format!("{}\n", named(&format!("{key} {rest}"), "newmtl")),
        }
    };
    joined.lines().map(rewrite).collect::<String>().into_bytes()
}

/// A comma is a decimal one, unless it stands between numbers that have points.
fn decimal_points(line: &str) -> String {
    line.replace(", ", " ").replace(',', if line.contains('.') { " " } else { "." })
}

fn named<'a>(line: &'a str, keyword: &str) -> Cow<'a, str> {
    if line.trim_ascii() == keyword { format!("{keyword} {NO_NAME}").into() } else { line.into() }
}

/// A map's line, with its options first and its file's name as one word. Exporters put options after the name too.
fn texture(map: &str, arguments: &str) -> String {
    let mut words = arguments.split_inclusive([' ', '\t']).peekable();
    let (mut options, mut name) = (String::new(), String::new());
    while let Some(word) = words.next() {
        let option = word.trim().to_ascii_lowercase();
        let numbers = NUMBER_OPTIONS.iter().find(|(known, _)| *known == option).map(|(_, most)| *most);
        let is_word_option = WORD_OPTIONS.contains(&option.as_str());
        let is_unknown_option = name.is_empty() && option.starts_with('-') && !option.contains('.');
        if option.starts_with('#') && name.contains('.') {
            break;
        } else if numbers.is_none() && !is_word_option && !is_unknown_option {
            name.push_str(if name.is_empty() { word.trim_start() } else { word });
            continue;
        }
        options += &format!("{option} ");
        for _ in 0..numbers.unwrap_or(if is_word_option { 1 } else { 3 }) {
            while words.next_if(|word| word.trim().is_empty()).is_some() {}
            let is_argument = |word: &&str| is_word_option || decimal_points(word).trim().parse::<f64>().is_ok();
            options
                .extend(words.next_if(is_argument).map(|word| decimal_points(word.trim()).to_ascii_lowercase() + " "));
        }
    }
    let name = name.trim().trim_matches('"');
    let name = name.strip_prefix('\'').and_then(|name| name.strip_suffix('\'')).unwrap_or(name);
    // Exporters write the keyword for a map that the material does not have, alone or with a dot.
    if name.trim_matches('.').is_empty() {
        return String::new();
    }
    let mark = if name.starts_with(['#', '-']) { SPACE_MARK } else { "" };
    format!("map_{map} {options}{mark}{}\n", name.replace(' ', SPACE_MARK))
}
