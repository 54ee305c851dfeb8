//! Bump maps. Exporters put both heights and normals in that slot, and only the pixels tell which.

use glam::Vec3;
use resobridge_scene::{Asset, AssetError, Image, Pixels, memory};

/// By how many pixels' widths white stands above black.
const DEPTH_PIXELS: f32 = 4.0;

/// The normal map of a grey image. `None` for one that has colours, as a normal map does, or that cannot be read.
pub(crate) fn normals_from_heights(image: &Image) -> Option<Image> {
    let content = image.data.content_id().ok()?;
    super::survey::of(image)?.is_grey.then(|| {
        let heights = image.data.clone();
        let normals = Asset::computed(content.and(b"normals from heights"), move || slopes(heights.load()?));
        Image::new(&image.name, image.size, normals)
    })
}

/// Green points up the image, and the edges wrap round.
fn slopes(heights: Pixels) -> Result<Pixels, AssetError> {
    let (size, mut reds) = (heights.size(), memory::reserved(heights.rgba().len() / 4)?);
    reds.extend(heights.into_rgba().into_iter().step_by(4));
    let height = |x: u32, y: u32| {
        let index = (y % size.y) as usize * size.x as usize + (x % size.x) as usize;
        f32::from(reds[index]) / 255.0 * DEPTH_PIXELS
    };
    Pixels::try_from_fn(size, |x, y| {
        let (leftwards, downwards) =
            (height(x + size.x - 1, y) - height(x + 1, y), height(x, y + 1) - height(x, y + size.y - 1));
        let normal = Vec3::new(leftwards / 2.0, downwards / 2.0, 1.0).normalize();
        (normal * 127.5 + 127.5).extend(255.0).round().to_array().map(|value| value as u8)
    })
}
