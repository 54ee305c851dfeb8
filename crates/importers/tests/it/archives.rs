use std::io::{Cursor, Write};

use resobridge_importers::{ImportError, ImportOptions, import};
use resobridge_scene::{Files, NodeId, Scene};
use zip::write::SimpleFileOptions;

use crate::support::{codes, first_renderer, png, saved};

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn open(archive: &[u8], entry: Option<&str>) -> Result<Scene, ImportError> {
    let (folder, files, mut options) = (saved(&[("kit.zip", archive)]), Files::default(), ImportOptions::default());
    options.entry = entry.map(String::from);
    let scene = import(&folder.path().join("kit.zip"), &files, &options);
    assert_eq!(Vec::from_iter(files.dependencies().into_keys()), [folder.path().join("kit.zip")]);
    scene
}

fn obj(name: &str) -> Vec<u8> {
    format!("o {name}\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl Oak\nf 1 2 3\n").into_bytes()
}

fn shown(scene: &Scene) -> &str {
    &scene[scene[NodeId::ROOT].children()[0]].name
}

#[test]
fn a_model_in_an_inner_archive_finds_the_outer_ones_textures() {
    let inner = zip(&[("a.obj", &obj("Chair")), ("a.mtl", b"newmtl Oak\nmap_Kd oak.jpg\n")]);
    let outer = zip(&[("source/a.zip", &inner), (r"textures\oak.png", &png([7; 3])), ("__MACOSX/._a.obj", b"")]);
    let scene = open(&outer, None).unwrap();
    let image = first_renderer(&scene).materials[0].texture("baseColorTexture").unwrap().image.clone();
    let unpacked = image.data.file().unwrap().path().to_owned();
    drop(scene);
    assert_eq!(image.data.load().unwrap().rgba()[0], 7);
    drop(image);
    assert!(!unpacked.exists());
}

#[test]
fn what_was_unpacked_stays_while_its_record_does() {
    let (folder, files) = (
        saved(&[("kit.zip", &zip(&[("a.obj", &obj("Stool")), ("a.mtl", b"newmtl Oak\nmap_Kd gone.png\n")]))]),
        Files::default(),
    );
    let scene = import(&folder.path().join("kit.zip"), &files, &ImportOptions::default()).unwrap();
    let missing = first_renderer(&scene).materials[0]
        .texture("baseColorTexture")
        .unwrap()
        .image
        .data
        .load()
        .unwrap_err()
        .to_string();
    let model = std::path::Path::new(missing.rsplit(": ").next().unwrap()).with_file_name("a.obj");
    assert!(model.exists());
    drop(files);
    assert!(!model.exists());
}

#[test]
fn the_best_format_is_taken_and_equals_are_offered() {
    let scene = open(&zip(&[("a.stl", b""), ("a.obj", &obj("Chair"))]), None).unwrap();
    assert_eq!((shown(&scene), codes(&scene)), ("Chair", vec!["model-chosen"]));
    let kit = zip(&[("OBJ/chair.obj", &obj("Chair")), ("OBJ/table.obj", &obj("Table"))]);
    assert_eq!(shown(&open(&kit, Some("TABLE")).unwrap()), "Table");
    for entry in [None, Some("sofa")] {
        let error = open(&kit, entry).unwrap_err();
        assert!(
            matches!(&error, ImportError::WrongEntry { cause, .. } if cause.contains("\n  OBJ/table.obj")),
            "{error}"
        );
    }
    assert!(open(&zip(&[("a.max", b"")]), None).unwrap_err().to_string().contains("holds no model"));
}

#[test]
fn an_archive_neither_writes_nor_reads_outside_itself() {
    let outside = saved(&[("secret.png", &png([1; 3]))]);
    let library = format!("newmtl Oak\nmap_Kd {}\n", outside.path().join("secret.png").display());
    let escape = format!("../../{}/new.txt", outside.path().file_name().unwrap().display());
    let scene = open(&zip(&[("a.obj", &obj("Chair")), ("a.mtl", library.as_bytes()), (&escape, b"")]), None).unwrap();
    assert_eq!(codes(&scene), ["entry-skipped", "outside-project"]);
    assert!(!outside.path().join("new.txt").exists());
    assert!(first_renderer(&scene).materials[0].texture("baseColorTexture").unwrap().image.data.load().is_err());
}

#[test]
fn sizes_are_limited_and_must_be_true() {
    let archive = zip(&[("a.obj", &obj("Chair"))]);
    // The directory's entry has the unpacked size 24 bytes after its signature.
    let at = archive.windows(4).position(|own| own == b"PK\x01\x02").unwrap() + 24;
    for (size, cause) in [(600_u32 << 20, "100 times its size"), (2 << 30, "limit of 1 GiB"), (5, "damaged")] {
        let mut claiming = archive.clone();
        claiming[at..at + 4].copy_from_slice(&size.to_le_bytes());
        assert!(open(&claiming, None).unwrap_err().to_string().contains(cause), "{cause}");
    }
    assert!(open(&archive[..archive.len() - 30], None).unwrap_err().to_string().contains("cut short"));
}
