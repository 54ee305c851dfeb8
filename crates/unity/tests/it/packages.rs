//! `.unitypackage` files.

use std::fs;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use resobridge_importers::{ImportOptions, import};
use resobridge_scene::{Files, Scene};

use crate::{assets, files_below, open, outline};

fn header(size: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_size(size);
    header
}

/// The test project, with every path below `top`.
fn pack(top: &str) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for meta in files_below(&assets()).iter().filter(|file| file.extension().unwrap() == "meta") {
        let (text, asset) = (fs::read_to_string(meta).unwrap(), meta.with_extension(""));
        let guid = &text.split_once("guid: ").unwrap().1[..32];
        let path = format!("{top}/{}\n00", asset.strip_prefix(assets()).unwrap().display());
        let parts = [
            ("asset", fs::read(&asset).unwrap_or_default()),
            ("asset.meta", text.clone().into()),
            ("pathname", path.into()),
        ];
        for (name, bytes) in parts {
            archive.append_data(&mut header(bytes.len() as u64), format!("./{guid}/{name}"), &*bytes).unwrap();
        }
    }
    archive.into_inner().unwrap()
}

fn read(tar: &[u8], entry: Option<&str>) -> Result<Scene, String> {
    let folder = tempfile::tempdir().unwrap();
    let (path, files) = (folder.path().join("Props.UnityPackage"), Files::default());
    let mut encoder = GzEncoder::new(fs::File::create(&path).unwrap(), Compression::fast());
    encoder.write_all(tar).and_then(|()| encoder.finish()).unwrap();
    let mut options = ImportOptions::default();
    options.entry = entry.map(String::from);
    let scene = import(&path, &files, &options).map_err(|error| error.to_string());
    assert_eq!(files.dependencies().into_keys().collect::<Vec<_>>(), [path]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    scene
}

#[test]
fn a_package_gives_the_scene_of_its_folder_and_touches_no_other_file() {
    for top in ["Assets", "../.."] {
        for name in ["World.unity", "Prefabs.unity", "Materials.unity"] {
            let scene = read(&pack(top), Some(&name.to_lowercase())).unwrap();
            assert_eq!(outline(&scene).replace(top, "Assets"), outline(&open(name)));
        }
    }
}

#[test]
fn several_candidates_are_listed() {
    for entry in [None, Some("Nothing")] {
        let message = read(&pack("Assets"), entry).unwrap_err();
        assert!(
            ["--entry", "Assets/World.unity", "Assets/Avatar/Doll.prefab"].iter().all(|part| message.contains(part))
        );
    }
}

#[test]
fn packages_that_are_cut_short_or_claim_too_much_are_refused() {
    assert!(read(&pack("Assets")[..700], None).unwrap_err().contains("cut short"));
    let mut huge = header(1 << 40);
    huge.set_path("asset").unwrap();
    huge.set_cksum();
    assert!(read(huge.as_bytes(), None).unwrap_err().contains("over the limit"));
}
