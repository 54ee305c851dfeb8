//! A PLY file, as text or binary.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    resobridge_fuzz::read("input.ply", bytes, None);
});
