//! A picture in any format. DDS, KTX2, TIFF, PSD and the rows of a PNG go through code of our own.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    resobridge_fuzz::decode(&resobridge_importers::images::from_bytes("input", bytes.to_vec().into()));
});
