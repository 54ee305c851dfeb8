//! The tar inside a `.unitypackage`. Its checksums are put right, since they would stop nearly every input.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut archive = bytes.to_vec();
    for block in archive.chunks_exact_mut(512).filter(|block| block[257..].starts_with(b"ustar")) {
        let mut header = tar::Header::from_byte_slice(block).clone();
        header.set_cksum();
        block.copy_from_slice(header.as_bytes());
    }
    resobridge_fuzz::read_package(&archive);
});
