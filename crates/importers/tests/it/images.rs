use std::io::Cursor;

use glam::UVec2;
use image::{ImageFormat, Rgb, RgbImage};
use resobridge_importers::images;
use resobridge_scene::{ContentId, Files, Image};

/// 3 x 2 pixels: red above blue.
pub fn picture(format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let pixels = RgbImage::from_fn(3, 2, |_, y| Rgb(if y == 0 { [255, 0, 0] } else { [0, 0, 255] }));
    pixels.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn with_file<T>(name: &str, bytes: &[u8], check: impl FnOnce(Image) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    check(images::from_file(&folder.path().join(name), &Files::default()))
}

#[test]
fn lossless_formats_decode_top_row_first() {
    for name in ["a.png", "a.webp", "a.TGA", "a.bmp", "a.gif", "a.tif"] {
        let bytes = picture(ImageFormat::from_path(name).unwrap());
        let check = |image: Image| {
            assert_eq!((image.name.as_str(), image.size), (name, UVec2::new(3, 2)));
            assert_eq!(image.data.content_id(), Ok(ContentId::of(&bytes)));
            let expected = [[[255, 0, 0, 255]; 3], [[0, 0, 255, 255]; 3]];
            assert_eq!(image.data.load().unwrap().rgba(), expected.as_flattened().as_flattened(), "{name}");
        };
        with_file(name, &bytes, check);
        check(images::from_bytes(name, bytes.clone().into()));
    }
}

#[test]
fn the_engine_is_offered_only_complete_and_rightly_named_files() {
    let (png, jpeg) = (picture(ImageFormat::Png), picture(ImageFormat::Jpeg));
    let offered_and_loads = |name, bytes| with_file(name, bytes, |i| (i.data.file().is_some(), i.data.load().is_ok()));
    assert_eq!(offered_and_loads("a.PNG", &png), (true, true));
    assert_eq!(offered_and_loads("a.jpeg", &jpeg), (true, true));
    assert_eq!(offered_and_loads("a.png", &jpeg), (false, true));
    assert_eq!(offered_and_loads("a.png", &png[..png.len() - 30]), (false, false));
    assert_eq!(offered_and_loads("a.jpg", &jpeg[..jpeg.len() - 4]), (false, false));
    let with_trailer = [&jpeg[..], b"camera data"].concat();
    assert_eq!(offered_and_loads("a.jpg", &with_trailer), (false, true));
}

#[test]
fn unusable_files_name_the_cause() {
    let mut huge = Vec::new();
    RgbImage::new(16_385, 2).write_to(&mut Cursor::new(&mut huge), ImageFormat::Png).unwrap();
    let stub = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n";
    for (bytes, cause) in [(&huge[..], "16385 x 2"), (stub, "Git LFS"), (b"", "empty"), (b"<html>", "not PNG")] {
        let error = with_file("a.png", bytes, |image| image.data.content_id().unwrap_err().to_string());
        assert!(error.contains(cause) && error.ends_with("a.png"), "{error}");
    }
}

#[test]
fn corrupt_images_never_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    for name in ["a.png", "a.jpg", "a.webp", "a.tga", "a.bmp", "a.gif", "a.tif"] {
        let original = picture(ImageFormat::from_path(name).unwrap());
        for _ in 0..200 {
            let mut bytes = original.clone();
            bytes[random.usize(..original.len())] = random.u8(..);
            let image = images::from_bytes(name, bytes.into());
            assert!(image.size.max_element() <= 16_384);
            if image.size.element_product() < 10_000 {
                drop(image.data.load());
            }
        }
    }
}

#[test]
fn a_ktx2_level_cannot_claim_more_than_its_picture_needs() {
    let mut bytes = b"\xABKTX 20\xBB\r\n\x1A\n".to_vec();
    bytes.extend([0_u32, 1, 8, 4].map(u32::to_le_bytes).as_flattened());
    bytes.resize(96, 0);
    bytes.extend((1_u64 << 45).to_le_bytes());
    let image = images::from_bytes("", bytes.into());
    assert_eq!(image.size, UVec2::new(8, 4));
    assert!(image.data.load().unwrap_err().to_string().contains("more than one picture"));
}

#[test]
fn hdr_formats_keep_what_is_brighter_than_white() {
    // Radiance stores mantissas over 256 and a shared exponent over 128.
    let radiance = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 1\n\x80\x40\x00\x84\x80\x80\x80\x80".to_vec();
    let expected = [8.0, 4.0, 0.0, 1.0, 0.5, 0.5, 0.5, 1.0];
    let mut exr = Cursor::new(Vec::new());
    image::Rgba32FImage::from_raw(1, 2, expected.to_vec()).unwrap().write_to(&mut exr, ImageFormat::OpenExr).unwrap();
    for (name, bytes) in [("a.hdr", radiance), ("a.EXR", exr.into_inner())] {
        with_file(name, &bytes, |image| {
            assert_eq!(image.hdr.unwrap().load().unwrap().rgba(), expected, "{name}");
            assert_eq!(image.data.load().unwrap().rgba(), [255, 255, 0, 255, 188, 188, 188, 255], "{name}");
        });
    }
    let huge = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 8192 +X 16384\n";
    let error = with_file("a.hdr", huge, |image| image.data.content_id().unwrap_err().to_string());
    assert!(error.contains("16384 x 8192"), "{error}");
}

fn rgba(bytes: Vec<u8>) -> Vec<u8> {
    images::from_bytes("", bytes.into()).data.load().unwrap().into_rgba()
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn plain_ktx2_with_and_without_compression() {
    use std::io::Write;
    // One pixel, by Vulkan's number for its format. An empty descriptor follows the index of levels.
    let ktx2 = |format: u32, scheme: u32, data: &[u8]| {
        let header = words(&[format, 1, 1, 1, 0, 0, 1, 1, scheme, 104, 4, 0, 0, 0, 0, 0, 0]);
        [b"\xABKTX 20\xBB\r\n\x1A\n", &header[..], &words(&[108, 0, data.len() as u32, 0, 4, 0, 4]), data].concat()
    };
    let mut deflated = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    deflated.write_all(&[255, 0, 0, 255]).unwrap();
    for (format, scheme, data) in [
        (43, 0, vec![255, 0, 0, 255]),
        (23, 0, vec![255, 0, 0]),
        (50, 0, vec![0, 0, 255, 255]),
        (97, 0, vec![0, 0x3C, 0, 0, 0, 0, 0, 0x3C]),
        (131, 0, vec![0, 0xF8, 0, 0, 0, 0, 0, 0]),
        (43, 2, b"\x28\xB5\x2F\xFD\x20\x04\x21\0\0\xFF\0\0\xFF".into()),
        (43, 3, deflated.finish().unwrap()),
    ] {
        assert_eq!(rgba(ktx2(format, scheme, &data)), [255, 0, 0, 255], "{format}");
    }
    // A descriptor whose numbers overflow is not needed for the pixels.
    let mut damaged = ktx2(43, 0, &[&[0, 0, 0, 0, 2, 0, 24, 0][..], &[255; 20]].concat());
    damaged[52] = 28;
    assert_eq!(rgba(damaged), [0; 4]);
}

#[test]
fn grey_and_wide_dds() {
    let dds = |format: [u32; 7], data: &[u8]| {
        [b"DDS ", &words(&[124, 0x1007, 1, 1])[..], &[0; 56], &words(&[32]), &words(&format), &[0; 20], data].concat()
    };
    assert_eq!(rgba(dds([0x2_0001, 0, 16, 0xFF, 0, 0, 0xFF00], &[9, 70])), [9, 9, 9, 70]);
    let extended = [4, u32::from_le_bytes(*b"DX10"), 0, 0, 0, 0, 0];
    let floats = [2, 3, 0, 1, 0].into_iter().chain([1.0, 0.5, 0.0, 0.2].map(f32::to_bits));
    assert_eq!(rgba(dds(extended, &words(&Vec::from_iter(floats)))), [255, 188, 0, 51]);
}

#[test]
fn tiffs_of_rarer_kinds() {
    // Two pixels in a row. Each tag has one short value: 258 bits, 262 meaning, 274 orientation, 277 samples, 338 alpha.
    let tiff = |own: &[(u32, u32)], data: &[u8]| {
        let mut tags = [&[(256, 2), (257, 1), (273, 8), (278, 1), (279, data.len() as u32)], own].concat();
        tags.sort_unstable();
        let entries: Vec<u8> = tags.iter().flat_map(|&(tag, value)| words(&[tag | 3 << 16, 1, value])).collect();
        [b"II*\0", &words(&[8 + data.len() as u32])[..], data, &[tags.len() as u8, 0], &entries, &[0; 4]].concat()
    };
    assert_eq!(
        rgba(tiff(&[(258, 8), (262, 1), (277, 2), (338, 2)], &[9, 70, 200, 255])),
        [9, 9, 9, 70, 200, 200, 200, 255]
    );
    assert_eq!(rgba(tiff(&[(258, 8), (262, 1), (277, 2), (338, 1)], &[51, 51, 0, 0])), [255, 255, 255, 51, 0, 0, 0, 0]);
    assert_eq!(rgba(tiff(&[(258, 4), (262, 0)], &[0x0A])), [255, 255, 255, 255, 85, 85, 85, 255]);
    assert_eq!(rgba(tiff(&[(258, 8), (262, 1), (274, 2)], &[1, 2])), [2, 2, 2, 255, 1, 1, 1, 255]);
    let floats = words(&[0.2_f32.to_bits(), 7.0_f32.to_bits()]);
    assert_eq!(rgba(tiff(&[(258, 32), (262, 1), (339, 3)], &floats)), [51, 51, 51, 255, 255, 255, 255, 255]);
}

#[test]
fn pngs_of_every_depth_and_kind() {
    use image::DynamicImage;
    let mut random = fastrand::Rng::with_seed(2);
    let noise =
        DynamicImage::from(image::ImageBuffer::from_fn(7, 5, |_, _| image::Rgba([0; 4].map(|_| random.u16(..)))));
    let narrow =
        [noise.to_luma8().into(), noise.to_luma_alpha8().into(), noise.to_rgb8().into(), noise.to_rgba8().into()];
    let wide = [noise.to_luma16().into(), noise.to_luma_alpha16().into(), noise.to_rgb16().into(), noise];
    for picture in [narrow, wide].iter().flatten() {
        let mut bytes = Cursor::new(Vec::new());
        picture.write_to(&mut bytes, ImageFormat::Png).unwrap();
        assert_eq!(rgba(bytes.into_inner()), picture.to_rgba8().into_raw(), "{:?}", picture.color());
    }
}

#[test]
fn an_interlaced_png_with_a_palette() {
    use std::io::Write;
    // Adam7 stores 2 x 2 pixels as the top left one, the top right one, and the lower row. Each index has two bits.
    let mut rows = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    rows.write_all(&[0, 0b0000_0000, 0, 0b0100_0000, 0, 0b1011_0000]).unwrap();
    let mut bytes = b"\x89PNG\r\n\x1A\n".to_vec();
    let data = [&b"IDAT"[..], &rows.finish().unwrap()].concat();
    for chunk in [&b"IHDR\0\0\0\x02\0\0\0\x02\x02\x03\0\0\x01"[..], b"PLTEabcdefghijkl", b"tRNSxy", &data, b"IEND"] {
        let mut crc = flate2::Crc::new();
        crc.update(chunk);
        bytes.extend([&(chunk.len() as u32 - 4).to_be_bytes(), chunk, &crc.sum().to_be_bytes()].concat());
    }
    assert_eq!(rgba(bytes), b"abcxdefyghi\xFFjkl\xFF");
}

/// Two rows of grey, each a strip with a 9-bit code for each byte, lowest bit first. After 255 codes the table has 512
/// entries, and they take 10 bits: one code later than in TIFF 5.
fn old_lzw_tiff(rows: [&[u8]; 2]) -> Vec<u8> {
    let [first, second] = rows.map(|row| {
        let codes = [256].into_iter().chain(row.iter().map(|&byte| u16::from(byte))).chain([257]).enumerate();
        let bits = codes.flat_map(|(place, code)| (0..9 + u16::from(place > 255)).map(move |bit| code >> bit & 1));
        let byte = |bits: &[u16]| bits.iter().rfold(0, |byte, &bit| byte << 1 | bit as u8);
        Vec::from_iter(Vec::from_iter(bits).chunks(8).map(byte))
    });
    let (width, length) = (rows[0].len() as u32, first.len() as u32);
    let (offsets, lengths) = (8 | (8 + length) << 16, length | length << 16);
    let tags = [(256, width), (257, 2), (258, 8), (259, 5), (262, 1), (273, offsets), (278, 1), (279, lengths)];
    let entries = tags.map(|(tag, values)| words(&[tag | 3 << 16, 1 + u32::from(values > 0xFFFF), values])).concat();
    [b"II*\0", &words(&[8 + 2 * length])[..], &first, &second, &[8, 0], &entries, &[0; 4]].concat()
}

#[test]
fn lzw_from_before_tiff_5() {
    let mut random = fastrand::Rng::with_seed(3);
    let greys: Vec<u8> = (0..600).map(|_| random.u8(..)).collect();
    let file = old_lzw_tiff([&greys[..300], &greys[300..]]);
    assert_eq!(rgba(file.clone()), Vec::from_iter(greys.iter().flat_map(|&grey| [grey, grey, grey, 255])));
    for (place, byte) in (0..file.len()).flat_map(|place| [(place, 0), (place, 0xFF)]) {
        let mut damaged = file.clone();
        damaged[place] = byte;
        drop(images::from_bytes("", damaged.into()).data.load());
    }
}
