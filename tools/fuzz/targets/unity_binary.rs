//! A prefab in Unity's binary form.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let name = |part| format!("{}/{part}", "1".repeat(32));
    resobridge_fuzz::read_unity_files([(name("asset"), bytes), (name("pathname"), b"Main.prefab")]);
});
