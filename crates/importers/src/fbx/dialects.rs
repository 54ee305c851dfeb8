//! Rewrites the lines of OBJ and MTL files that `ufbx` would misread.

use std::borrow::Cow;

/// Stands for a space in a texture's name, where `ufbx` would take the words before it for an option's.
pub const SPACE_MARK: &str = "\u{1f}";
const NO_NAME: &str = "Unnamed";

/// The options whose one argument is a word. The others take numbers.
const WORD_OPTIONS: [&str; 7] = ["-blendu", "-blendv", "-cc", "-clamp", "-imfchan", "-type", "-colorspace"];

pub fn obj(bytes: &[u8]) -> Cow<'_, [u8]> {
    let lines = || bytes.split(|&byte| byte == b'\n');
    if str::from_utf8(bytes).is_ok() && !lines().any(|line| line.trim_ascii() == b"usemtl") {
        return bytes.into();
    }
    lines().flat_map(|line| (named(text(line), "usemtl").into_owned() + "\n").into_bytes()).collect::<Vec<u8>>().into()
}

pub fn mtl(bytes: &[u8]) -> Vec<u8> {
    let is_from_blender = is_from_blender(bytes);
    let rewrite = |line| {
        let line = named(text(line), "newmtl");
        match line.trim().split_once(char::is_whitespace) {
            // Blender has its metallic map there.
            Some(("map_refl" | "refl", rest)) if is_from_blender => format!("map_Pm {}\n", texture(rest)),
            Some((key, rest)) if rest.trim_start().starts_with('-') && is_map(key) => {
                format!("{key} {}\n", texture(rest))
            }
            _ => format!("{line}\n"),
        }
    };
    bytes.split(|&byte| byte == b'\n').map(rewrite).collect::<String>().into_bytes()
}

pub fn is_from_blender(bytes: &[u8]) -> bool {
    bytes.starts_with(b"# Blender")
}

/// The files have no encoding. Latin-1 is right for many that are not UTF-8, and keeps the names of the rest apart.
fn text(line: &[u8]) -> Cow<'_, str> {
    str::from_utf8(line).map_or_else(|_| line.iter().copied().map(char::from).collect(), Cow::Borrowed)
}

fn named<'a>(line: Cow<'a, str>, keyword: &str) -> Cow<'a, str> {
    if line.trim_ascii() == keyword { format!("{keyword} {NO_NAME}").into() } else { line }
}

fn is_map(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    key.starts_with("map_") || ["bump", "norm", "disp", "decal", "refl"].contains(&key.as_str())
}

/// A texture's options, and its file's name as one word.
fn texture(arguments: &str) -> String {
    let (arguments, mut takes_word) = (arguments.trim(), false);
    let mut name = arguments;
    while let Some((word, rest)) = name.split_once([' ', '\t']) {
        let is_argument = takes_word || name != arguments && word.parse::<f64>().is_ok();
        if !is_argument && !word.starts_with('-') {
            break;
        }
        (name, takes_word) = (rest.trim_start(), WORD_OPTIONS.contains(&word));
    }
    format!("{}{}", &arguments[..arguments.len() - name.len()], name.replace(' ', SPACE_MARK))
}
