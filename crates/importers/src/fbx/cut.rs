//! Recognises files that an exporter has not finished writing. `ufbx` reads many of them as smaller scenes.

const BINARY_MAGIC: &[u8] = b"Kaydara FBX Binary";
const BINARY_HEADER_BYTES: usize = 27;
/// From this version on, the numbers that start a record have 64 bits.
const WIDE_VERSION: usize = 7500;

/// Fails if an FBX file, which `ufbx` has read, ends inside a block or before the links between its objects.
pub fn check_fbx(bytes: &[u8]) -> Result<(), String> {
    let sections = if bytes.starts_with(BINARY_MAGIC) { binary_sections(bytes) } else { text_sections(bytes)? };
    let has = |name: &[u8]| sections.contains(&name);
    if has(b"Objects") && !has(b"Connections") {
        return Err("the file is cut short, before the connections between its objects (export it again)".into());
    }
    Ok(())
}

/// The names of the outermost records. Each starts with the offset of its end, two more numbers, and its name.
fn binary_sections(bytes: &[u8]) -> Vec<&[u8]> {
    let is_big_endian = bytes.get(22).is_some_and(|&flag| flag != 0);
    let number = |at: usize, width: usize| {
        let digits = bytes.get(at..)?.get(..width)?;
        let append = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        usize::try_from(if is_big_endian { digits.iter().fold(0, append) } else { digits.iter().rfold(0, append) }).ok()
    };
    let width = if number(23, 4) >= Some(WIDE_VERSION) { 8 } else { 4 };
    let next = |&at: &usize| number(at, width).filter(|&end| end > at && end <= bytes.len());
    let name = |at: usize| bytes.get(at + 3 * width + 1..)?.get(..number(at + 3 * width, 1)?);
    std::iter::successors(Some(BINARY_HEADER_BYTES), next).filter_map(name).collect()
}

fn text_sections(bytes: &[u8]) -> Result<Vec<&[u8]>, String> {
    let (mut sections, mut depth, mut is_quoted) = (Vec::new(), 0_usize, false);
    for line in bytes.split(|&byte| byte == b'\n') {
        if depth == 0 && !is_quoted {
            sections.extend(line.split(|&byte| byte == b':').next().map(<[u8]>::trim_ascii));
        }
        for byte in line {
            match byte {
                b'"' => is_quoted = !is_quoted,
                _ if is_quoted => {}
                b';' => break,
                b'{' => depth += 1,
                b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
    }
    if depth > 0 {
        Err("the file is cut short, with a brace still open (export it again)".into())
    } else {
        Ok(sections)
    }
}

/// Fails if an OBJ file stops in the middle of a face or a vertex.
pub fn check_obj(bytes: &[u8]) -> Result<(), String> {
    let last_line = bytes.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let words: Vec<&[u8]> = last_line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect();
    let numbers = |corner: &[u8]| corner.split(|&byte| byte == b'/').filter(|number| !number.is_empty()).count();
    let is_cut = match words.as_slice() {
        [b"f", first, _, .., last] => last.first() != Some(&b'#') && numbers(last) < numbers(first),
        [b"f", ..] | [b"v" | b"vn"] | [b"v" | b"vn", _] | [b"v" | b"vn", _, _] => true,
        _ => false,
    };
    if is_cut { Err("the file is cut short, in the middle of a line (export it again)".into()) } else { Ok(()) }
}

/// Whether an OBJ file starts an object or lists vertices after its last face. Only loose points look the same.
pub fn obj_ends_early(bytes: &[u8]) -> bool {
    let keyword = |line| <[u8]>::trim_ascii(line).split(u8::is_ascii_whitespace).next();
    let from_the_end = bytes.rsplit(|&byte| byte == b'\n').filter_map(keyword);
    let mut after_elements = from_the_end.take_while(|word| !matches!(*word, b"f" | b"l" | b"p"));
    after_elements.any(|word| matches!(word, b"o" | b"v" | b"vt" | b"vn"))
}
