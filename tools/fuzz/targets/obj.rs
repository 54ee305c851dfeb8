//! An OBJ file, a zero and its MTL file.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |byte| *byte == 0);
    let obj = parts.next().unwrap_or_default();
    resobridge_fuzz::save("input.mtl", parts.next().unwrap_or_default());
    resobridge_fuzz::read("input.obj", obj, None);
});
