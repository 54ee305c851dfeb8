//! The text files of a Unity project, through prefab expansion and components.
//!
//! The input is a list of files. Each is a form feed, a GUID, its path, a line end and its content. A path that ends
//! in `.meta` gives the `.meta` of that GUID.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let files = bytes.split(|byte| *byte == b'\x0C').filter_map(|file| {
        let (line, content) = file.split_at(file.iter().position(|byte| *byte == b'\n')?);
        let (guid, path) = line.split_at_checked(32)?;
        let name = |part| format!("{}/{part}", String::from_utf8_lossy(guid));
        Some(match path.ends_with(b".meta") {
            true => vec![(name("asset.meta"), &content[1..])],
            false => vec![(name("asset"), &content[1..]), (name("pathname"), path)],
        })
    });
    resobridge_fuzz::read_unity_files(files.flatten());
});
