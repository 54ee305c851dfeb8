//! Cubemaps on their way to the engine: six faces in Direct3D's orientation, with mipmaps.

use std::f32::consts::{PI, TAU};

use bytes::Bytes;
use glam::{UVec2, Vec2, Vec3, Vec4};
use resobridge_link::{ColorProfile, Import};
use resobridge_scene::{AssetError, ContentId, Cubemap, memory};

use super::picture::{Picture, encode, resample};

/// The longest side of an HDR face, which then makes a payload of 512 MiB. Other faces may be twice as long.
const MAX_HDR_SIDE: u32 = 2048;

/// The link wants +X, +Y, +Z, -X, -Y, -Z, and sources count +X, -X, +Y, -Y, +Z, -Z.
const SENT_ORDER: [usize; 6] = [0, 2, 4, 1, 3, 5];

/// For each face: the direction of its centre, of its right edge and of its lower edge.
const AXES: [[Vec3; 3]; 6] = [
    [Vec3::X, Vec3::NEG_Z, Vec3::NEG_Y],
    [Vec3::NEG_X, Vec3::Z, Vec3::NEG_Y],
    [Vec3::Y, Vec3::X, Vec3::Z],
    [Vec3::NEG_Y, Vec3::X, Vec3::NEG_Z],
    [Vec3::Z, Vec3::X, Vec3::NEG_Y],
    [Vec3::NEG_Z, Vec3::NEG_X, Vec3::NEG_Y],
];

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Separate,
    Panorama,
    WideCross,
    TallCross,
    Row,
    Column,
}

/// How the images are arranged, and the side of a face in them.
fn layout(sizes: &[UVec2]) -> Result<(Layout, u32), AssetError> {
    let [size] = *sizes else {
        return Ok((Layout::Separate, sizes.iter().map(|size| size.max_element()).max().unwrap_or(0).max(1)));
    };
    let grids = [(Layout::WideCross, 4, 3), (Layout::TallCross, 3, 4), (Layout::Row, 6, 1), (Layout::Column, 1, 6)];
    let grid = grids.into_iter().find(|&(_, columns, rows)| size == UVec2::new(columns, rows) * (size.x / columns));
    let panorama = (size.x / 2 == size.y).then_some((Layout::Panorama, size.x / 4));
    let (layout, side) = grid.map(|(layout, columns, _)| (layout, size.x / columns)).or(panorama).ok_or_else(|| {
        let UVec2 { x, y } = size;
        AssetError::new(format!("{x} x {y} pixels are not a panorama (2:1), a cross (4:3, 3:4) or a strip (6:1, 1:6)"))
    })?;
    Ok((layout, side.max(1)))
}

pub(super) fn is_hdr(cubemap: &Cubemap) -> bool {
    cubemap.images().iter().any(|image| image.hdr.is_some())
}

fn sent_side(full: u32, is_hdr: bool, max_size: Option<u32>) -> Result<u32, AssetError> {
    let (side, limit) = (full.min(max_size.unwrap_or(full)), if is_hdr { MAX_HDR_SIDE } else { 2 * MAX_HDR_SIDE });
    let message =
        || format!("its faces of {side} pixels are over the limit of {limit} (--max-texture-size reduces them)");
    if side > limit { Err(AssetError::new(message())) } else { Ok(side) }
}

/// The side that is sent, going by the images' headers.
fn expected_side(cubemap: &Cubemap, max_size: Option<u32>) -> Result<u32, AssetError> {
    let sizes: Vec<UVec2> = cubemap.images().iter().map(|image| image.size).collect();
    sent_side(layout(&sizes)?.1, is_hdr(cubemap), max_size)
}

pub(super) fn content_id(cubemap: &Cubemap, max_size: Option<u32>) -> Result<ContentId, AssetError> {
    let mut id = ContentId::of(b"cubemap");
    for image in cubemap.images() {
        id = id.and(image.data.content_id()?.as_bytes());
    }
    Ok(id.and(&expected_side(cubemap, max_size)?.to_le_bytes()))
}

pub(super) fn payload_bytes(cubemap: &Cubemap, max_size: Option<u32>) -> u64 {
    // Six faces, and a third more for the mipmaps.
    u64::from(expected_side(cubemap, max_size).unwrap_or(0)).pow(2) * 8 * if is_hdr(cubemap) { 16 } else { 4 }
}

pub(super) fn load(cubemap: &Cubemap, max_size: Option<u32>) -> Result<(Import, Bytes), AssetError> {
    let (is_hdr, images) = (is_hdr(cubemap), cubemap.images());
    // Separate faces are decoded one at a time, since each may be as large as any image.
    let whole = if let [image] = images { Some(Picture::load(image, is_hdr)?) } else { None };
    let sizes: Vec<_> = images.iter().map(|image| whole.as_ref().map_or(image.size, Picture::size)).collect();
    let (layout, full) = layout(&sizes)?;
    let size = sent_side(full, is_hdr, max_size)?;
    let import = if is_hdr {
        Import::CubemapRawDataHdr { size, mip_maps: true }
    } else {
        Import::CubemapRawData { size, mip_maps: true, color_profile: ColorProfile::Srgb }
    };
    let mut payload = memory::zeroed(import.payload_len().unwrap_or(0) as usize)?;
    for (place, face) in SENT_ORDER.into_iter().enumerate() {
        let mut pixels = match &whole {
            Some(picture) => face_pixels(picture, layout, face, full, size)?,
            None => face_pixels(&Picture::load(&images[face], is_hdr)?, layout, face, full, size)?,
        };
        // Each level holds all six faces.
        let mut level_start = 0;
        for side in (0..=size.ilog2()).map(|level| size >> level) {
            let length = pixels.len() * if is_hdr { 16 } else { 4 };
            encode(pixels.iter().copied(), is_hdr, &mut payload[level_start + place * length..]);
            level_start += SENT_ORDER.len() * length;
            pixels = square(UVec2::splat(side), (side / 2).max(1), |at| pixels[(at.y * side + at.x) as usize])?;
        }
    }
    Ok((import, payload.into()))
}

/// A picture of `from` pixels with sides of `side`.
fn square(from: UVec2, side: u32, pixel: impl Fn(UVec2) -> Vec4) -> Result<Vec<Vec4>, AssetError> {
    let mut pixels = memory::reserved((side as usize).pow(2))?;
    pixels.extend(resample(from, UVec2::splat(side), pixel));
    Ok(pixels)
}

/// One face, which is `full` pixels wide in the source, at `size`.
fn face_pixels(picture: &Picture, layout: Layout, face: usize, full: u32, size: u32) -> Result<Vec<Vec4>, AssetError> {
    let from = UVec2::splat(full);
    let cell = match layout {
        Layout::Separate => return square(picture.size(), size, |place| picture.pixel(place)),
        Layout::Panorama => return square(from, size, |place| look_up(picture, face, place, full)),
        Layout::TallCross if face == 5 => {
            // Unfolded downwards, the back is upside down.
            return square(from, size, |place| picture.pixel(UVec2::new(2, 4) * full - 1 - place));
        }
        Layout::WideCross | Layout::TallCross => [[2, 1], [0, 1], [1, 0], [1, 2], [1, 1], [3, 1]][face],
        Layout::Row => [face as u32, 0],
        Layout::Column => [0, face as u32],
    };
    square(from, size, |place| picture.pixel(UVec2::from(cell) * full + place))
}

fn look_up(panorama: &Picture, face: usize, place: UVec2, side: u32) -> Vec4 {
    let (from_centre, [centre, right, down]) = ((place.as_vec2() + 0.5) / side as f32 * 2.0 - 1.0, AXES[face]);
    let direction = (centre + right * from_centre.x + down * from_centre.y).normalize();
    let fraction = Vec2::new(0.5 + direction.x.atan2(direction.z) / TAU, direction.y.clamp(-1.0, 1.0).acos() / PI);
    panorama.blend_around(fraction * panorama.size().as_vec2())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use resobridge_scene::{Asset, HdrPixels, Image, Pixels};

    use super::*;

    fn image(width: u32, height: u32, pixel: impl Fn(u32, u32) -> [u8; 4]) -> Arc<Image> {
        Arc::new(Image::from_pixels("sky", Pixels::from_fn(UVec2::new(width, height), pixel)))
    }

    fn sent(cubemap: &Cubemap) -> Vec<[u8; 4]> {
        let (import, payload) = load(cubemap, None).unwrap();
        assert_eq!(import.payload_len(), Some(payload.len() as u64));
        payload.as_chunks().0.to_vec()
    }

    /// Where each face's top left pixel was in the image.
    fn corners(columns: u32, rows: u32) -> Vec<[u8; 2]> {
        let cubemap = Cubemap::from_image(image(columns * 3, rows * 3, |x, y| [x as u8, y as u8, 0, 255]));
        sent(&cubemap).iter().step_by(9).take(6).map(|pixel| [pixel[0], pixel[1]]).collect()
    }

    #[test]
    fn crosses_and_strips_are_cut_into_the_links_order() {
        assert_eq!(corners(4, 3), [[6, 3], [3, 0], [3, 3], [0, 3], [3, 6], [9, 3]]);
        assert_eq!(corners(3, 4), [[6, 3], [3, 0], [3, 3], [0, 3], [3, 6], [5, 11]]);
        assert_eq!(corners(6, 1), [[0, 0], [6, 0], [12, 0], [3, 0], [9, 0], [15, 0]]);
        assert_eq!(corners(1, 6), [[0, 0], [0, 6], [0, 12], [0, 3], [0, 9], [0, 15]]);
    }

    #[test]
    fn a_panorama_of_directions_gives_each_corner_its_direction() {
        let panorama = image(128, 64, |x, y| {
            let (east, down) = (((x as f32 + 0.5) / 128.0 - 0.5) * TAU, (y as f32 + 0.5) / 64.0 * PI);
            let direction = [east.sin() * down.sin(), down.cos(), east.cos() * down.sin(), 1.0];
            direction.map(|value| (value * 127.0 + 128.0) as u8)
        });
        let pixels = sent(&Cubemap::from_image(panorama));
        let signs = |index: usize| [0, 1, 2].map(|axis| if pixels[index][axis] > 128 { '+' } else { '-' });
        let corner_of_faces =
            |offset: usize| (0..6).map(|face| String::from_iter(signs(face * 1024 + offset))).collect::<Vec<_>>();
        // Direct3D's table of cube faces.
        assert_eq!(corner_of_faces(0), ["+++", "-+-", "-++", "-+-", "--+", "++-"]);
        assert_eq!(corner_of_faces(31), ["++-", "++-", "+++", "-++", "+-+", "-+-"]);
    }

    #[test]
    fn one_hdr_face_makes_all_linear_and_keeps_its_brightness() {
        let sun = Asset::computed(ContentId::of(b"sun"), || HdrPixels::new(UVec2::ONE, vec![40.0, 2.0, 0.5, 1.0]));
        let mut faces = [(); 6].map(|()| image(1, 1, |_, _| [188, 0, 255, 255]));
        faces[2] = Arc::new(Image::from_hdr("sun", UVec2::ONE, sun));
        let values: Vec<f32> = sent(&Cubemap::from_faces("", faces)).into_iter().map(f32::from_le_bytes).collect();
        assert!((values[0] - 0.503).abs() < 0.001);
        assert_eq!(values[4..8], [40.0, 2.0, 0.5, 1.0]);
    }

    #[test]
    fn large_faces_are_refused_unless_they_are_reduced() {
        for (is_hdr, limit) in [(false, 4096), (true, 2048)] {
            assert_eq!(sent_side(limit, is_hdr, None), Ok(limit));
            assert!(sent_side(limit + 1, is_hdr, None).unwrap_err().to_string().contains(&format!("limit of {limit}")));
            assert_eq!(sent_side(limit + 1, is_hdr, Some(512)), Ok(512));
        }
    }

    #[test]
    fn other_proportions_are_refused_before_decoding() {
        let error = content_id(&Cubemap::from_image(image(5, 5, |_, _| [0; 4])), None).unwrap_err();
        assert!(error.to_string().starts_with("5 x 5 pixels are not a panorama"), "{error}");
    }
}
