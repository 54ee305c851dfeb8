//! A `.zip`, and the model in it.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    resobridge_fuzz::read("input.zip", bytes, None);
});
