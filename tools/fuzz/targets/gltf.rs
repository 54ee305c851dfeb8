//! A `.gltf` or `.glb`, with its accessors, compressed buffers, pictures and animations.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    resobridge_fuzz::read("input.glb", &with_true_lengths(bytes), None);
});

/// `JSON \0 binary` becomes a `.glb`, so that a change in length does not spoil the container. The rest stays as it is.
fn with_true_lengths(bytes: &[u8]) -> Vec<u8> {
    let Some(end) = bytes.iter().position(|byte| *byte == 0).filter(|_| bytes.starts_with(b"{")) else {
        return bytes.to_vec();
    };
    let chunk = |kind: &[u8], data: &[u8]| {
        let length = data.len().next_multiple_of(4);
        [&(length as u32).to_le_bytes(), kind, data, &b"   "[..length - data.len()]].concat()
    };
    let chunks = [chunk(b"JSON", &bytes[..end]), chunk(b"BIN\0", &bytes[end + 1..])].concat();
    [b"glTF\x02\0\0\0".as_slice(), &(chunks.len() as u32 + 12).to_le_bytes(), &chunks].concat()
}
