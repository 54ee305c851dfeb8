//! The largest assets that the limits allow, under a memory cap: each arrives, or is left out alone.

use std::io::Write;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use resobridge_sandbox::Options;
use serde_json::json;

use crate::support::{Model, Run, Studio};

const SIDE: u32 = 16_384;
const NO_MEMORY: &str = "not enough memory";

/// Clear RGBA pixels. One compressed row is repeated, since compressing them all would take minutes.
fn clear_png(width: u32, height: u32) -> Vec<u8> {
    let chunk = |body: Vec<u8>| {
        let mut crc = flate2::Crc::new();
        crc.update(&body);
        [&(body.len() as u32 - 4).to_be_bytes()[..], &body, &crc.sum().to_be_bytes()].concat()
    };
    let (row_bytes, mut row) = (1 + 4 * width, DeflateEncoder::new(Vec::new(), Compression::default()));
    row.write_all(&vec![0; row_bytes as usize]).and_then(|()| row.flush()).unwrap();
    let adler = (row_bytes * height % 65_521) << 16 | 1;
    let header = [&b"IHDR"[..], &width.to_be_bytes(), &height.to_be_bytes(), &[8, 6, 0, 0, 0]].concat();
    let data = [&b"IDAT\x78\x01"[..], &row.get_ref().repeat(height as usize), &[3, 0], &adler.to_be_bytes()].concat();
    [b"\x89PNG\r\n\x1A\n".into(), chunk(header), chunk(data), chunk(b"IEND".into())].concat()
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The start of a file of each format, at the largest size. Memory is asked for before the pixels are read.
fn largest_images() -> [(&'static str, Vec<u8>); 10] {
    let (side, sides) = (SIDE.to_be_bytes(), words(&[SIDE << 16 | SIDE]));
    let tags = [(256, SIDE), (257, SIDE), (258, 8), (262, 1), (273, 8), (278, SIDE), (279, 1)];
    let tags = tags.map(|(tag, value)| words(&[tag | 3 << 16, 1, value])).concat();
    let mut jpeg = std::io::Cursor::new(Vec::new());
    image::RgbImage::new(8, 8).write_to(&mut jpeg, image::ImageFormat::Jpeg).unwrap();
    let mut jpeg = jpeg.into_inner();
    let frame = jpeg.windows(2).position(|marker| marker == b"\xFF\xC0").unwrap();
    jpeg[frame + 5..][..4].copy_from_slice(&[&side[2..], &side[2..]].concat());
    let dxt1 = words(&[32, 4, u32::from_le_bytes(*b"DXT1")]);
    let ktx = words(&[43, 1, SIDE, SIDE, 0, 0, 1, 1, 0, 104, 4, 0, 0, 0, 0, 0, 0, 108, 0, 1 << 30, 0, 1 << 30, 0, 4]);
    [
        ("a.png", clear_png(SIDE, SIDE)),
        ("a.jpg", jpeg),
        ("a.gif", [&b"GIF89a"[..], &sides, &[0x80, 0, 0], &[0; 6], b",\0\0\0\0", &sides, &[0, 2, 0], b";"].concat()),
        ("a.tga", [&[0, 0, 2][..], &[0; 9], &sides, &[32, 8]].concat()),
        ("a.bmp", [&b"BM"[..], &words(&[0, 0, 54, 40, SIDE, SIDE, 24 << 16 | 1]), &[0; 24]].concat()),
        ("a.tif", [&b"II*\0\x08\0\0\0\x07\0"[..], &tags, &[0; 4]].concat()),
        ("a.psd", [&b"8BPS\0\x01\0\0\0\0\0\0\0\x03"[..], &side, &side, &[0, 8, 0, 3], &[0; 14]].concat()),
        ("a.dds", [&b"DDS "[..], &words(&[124, 0x1007, SIDE, SIDE]), &[0; 56], &dxt1, &[0; 40]].concat()),
        ("a.ktx2", [&b"\xABKTX 20\xBB\r\n\x1A\n"[..], &ktx].concat()),
        ("a.hdr", b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 4096 +X 8192\n".into()),
    ]
}

/// A world that keeps no pixels.
fn studio() -> Studio {
    let mut options = Options::default();
    options.keep_assets = false;
    Studio::with(options)
}

fn texture_sizes(studio: &Studio) -> Vec<(u32, u32)> {
    studio.world.read(|world| {
        let providers = world.components("StaticTexture2D");
        providers.iter().filter_map(|own| own.asset()?.texture().map(|image| (image.width, image.height))).collect()
    })
}

#[track_caller]
fn assert_lacks_memory(run: &Run, name: &str) {
    assert!(run.stderr.lines().any(|line| line.contains(name) && line.contains(NO_MEMORY)), "{name}: {}", run.stderr);
}

#[test]
fn the_largest_png_is_sent_within_two_gigabytes() {
    let studio = studio();
    Model::saved(&studio);
    studio.save("rug.png", clear_png(SIDE, SIDE));
    studio.run_capped(&["sync", "room.gltf", "--raw-imports", "--url", &studio.world.url()]).ok();
    assert_eq!(texture_sizes(&studio), [(SIDE, SIDE)]);
}

#[test]
fn an_image_of_any_format_that_does_not_fit_costs_only_itself() {
    for (name, bytes) in largest_images() {
        let (studio, mut model) = (studio(), Model::new());
        model.json["images"][0]["uri"] = name.into();
        model.save(&studio);
        // A file that is too short for its size is refused for that.
        studio.save(name, [bytes, vec![0; 1 << 20]].concat());
        let arguments = ["sync", "room.gltf", "--raw-imports", "--url", &studio.world.url()];
        assert_lacks_memory(&studio.run_capped_at(500_000, &arguments).ok(), name);
        assert!(studio.world.read(|world| world.components("StaticMesh").iter().all(|mesh| mesh.asset().is_some())));
    }
}

#[test]
fn a_mesh_that_does_not_fit_costs_only_itself() {
    const VERTICES: u64 = 30_000_000;
    let studio = studio();
    let mut room: serde_json::Value = serde_json::from_str(&Model::saved(&studio).text()).unwrap();
    std::fs::File::create(studio.path("zeros.bin")).unwrap().set_len(3 * VERTICES).unwrap();
    for (list, entry) in [
        ("buffers", json!({"uri": "zeros.bin", "byteLength": 3 * VERTICES})),
        ("bufferViews", json!({"buffer": 1, "byteLength": 3 * VERTICES})),
        ("accessors", json!({"bufferView": 1, "componentType": 5121, "type": "VEC3", "count": VERTICES})),
    ] {
        room[list].as_array_mut().unwrap().push(entry);
    }
    room["meshes"][1] = json!({"name": "Dune", "primitives": [{"attributes": {"POSITION": 3}}]});
    studio.save("room.gltf", room.to_string());
    assert_lacks_memory(&studio.run_capped(&["sync", "room.gltf", "--url", &studio.world.url()]).ok(), "Dune");
    assert!(studio.world.read(|world| world.components("StaticMesh").iter().any(|mesh| mesh.asset().is_some())));
}
