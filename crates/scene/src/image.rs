//! Images, and how materials sample them.

use std::sync::Arc;

use glam::{Affine2, U64Vec4, UVec2};

use crate::{Asset, AssetError, AssetSource, ContentId, HdrPixels, memory};

/// Decoded RGBA bytes with straight alpha, top row first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pixels {
    size: UVec2,
    rgba: Vec<u8>,
}

impl Pixels {
    /// Fails unless there are four bytes for each of at least one pixel.
    pub fn new(size: UVec2, rgba: Vec<u8>) -> Result<Self, AssetError> {
        if rgba.is_empty() || u128::from(size.x) * u128::from(size.y) * 4 != rgba.len() as u128 {
            return Err(AssetError::new(format!("{} bytes are not an image of {} x {}", rgba.len(), size.x, size.y)));
        }
        Ok(Self { size, rgba })
    }

    /// An image whose pixel at each column and row is what `pixel` returns. A size of 0 counts as 1.
    pub fn from_fn(size: UVec2, pixel: impl Fn(u32, u32) -> [u8; 4]) -> Self {
        let size = size.max(UVec2::ONE);
        let places = (0..size.y).flat_map(|y| (0..size.x).map(move |x| (x, y)));
        Self { size, rgba: places.flat_map(|(x, y)| pixel(x, y)).collect() }
    }

    /// Like [`from_fn`](Self::from_fn), for a size that a file decides: fails if there is not enough memory.
    pub fn try_from_fn(size: UVec2, pixel: impl Fn(u32, u32) -> [u8; 4]) -> Result<Self, AssetError> {
        let size = size.max(UVec2::ONE);
        let mut pixels = memory::reserved(size.x as usize * size.y as usize)?;
        (0..size.y).for_each(|y| pixels.extend((0..size.x).map(|x| pixel(x, y))));
        Ok(Self { size, rgba: pixels.into_flattened() })
    }

    /// The picture at no more than `size`, in the same memory. Each pixel is the mean of those that it covers.
    #[must_use]
    pub fn reduced(mut self, size: UVec2) -> Self {
        let (from, to) = (self.size, size.clamp(UVec2::ONE, self.size));
        if to == from {
            return self;
        }
        let edges = |from: u32, to: u32| -> Vec<usize> {
            (0..=u64::from(to)).map(|place| (place * u64::from(from)).div_ceil(to.into()) as usize).collect()
        };
        let (columns, pixels) = (edges(from.x, to.x), self.rgba.as_chunks_mut::<4>().0);
        let mut sums = vec![U64Vec4::ZERO; to.x as usize];
        for (y, rows) in edges(from.y, to.y).windows(2).enumerate() {
            for row in pixels.chunks_exact(from.x as usize).take(rows[1]).skip(rows[0]) {
                for (sum, span) in sums.iter_mut().zip(columns.windows(2)) {
                    row[span[0]..span[1]].iter().for_each(|pixel| *sum += U64Vec4::from(pixel.map(u64::from)));
                }
            }
            // This row lies before every row that is still to be read.
            for ((pixel, sum), span) in pixels[y * to.x as usize..].iter_mut().zip(&mut sums).zip(columns.windows(2)) {
                let count = ((span[1] - span[0]) * (rows[1] - rows[0])) as u64;
                *pixel = ((std::mem::take(sum) + count / 2) / count).as_u8vec4().to_array();
            }
        }
        self.rgba.truncate(to.x as usize * to.y as usize * 4);
        // Shrinking may copy, so it is only done where that takes little.
        if self.rgba.len() <= self.rgba.capacity() / 4 && memory::check(self.rgba.len()).is_ok() {
            self.rgba.shrink_to_fit();
        }
        Self { size: to, ..self }
    }

    /// Width and height.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// The bytes.
    pub fn rgba(&self) -> &[u8] {
        &self.rgba
    }

    /// The bytes, without a copy.
    pub fn into_rgba(self) -> Vec<u8> {
        self.rgba
    }
}

/// A picture that is decoded only when it has to be sent.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Image {
    /// Its name or file name in the source. May be empty.
    pub name: String,
    /// Width and height from the file's header, or zero if that cannot be read.
    pub size: UVec2,
    /// The lazy pixels.
    pub data: Asset<Pixels>,
    /// The same picture without the limit of white, if the source has that.
    pub hdr: Option<Asset<HdrPixels>>,
    /// Whether another program takes long to make it. Such images are sent last, one at a time.
    pub is_baked: bool,
}

impl Image {
    /// An image whose pixels come from `data`.
    pub fn new(name: impl Into<String>, size: UVec2, data: Asset<Pixels>) -> Self {
        Self { name: name.into(), size, data, hdr: None, is_baked: false }
    }

    /// An image whose pixels can be brighter than white. Its plain pixels are those, cut off at white.
    pub fn from_hdr(name: impl Into<String>, size: UVec2, hdr: Asset<HdrPixels>) -> Self {
        Self { hdr: Some(hdr.clone()), ..Self::new(name, size, Asset::new(CutOff(hdr))) }
    }

    /// An image that is already in memory.
    pub fn from_pixels(name: impl Into<String>, pixels: Pixels) -> Self {
        let content_id = ContentId::of(pixels.rgba()).and(&pixels.size.x.to_le_bytes());
        Self::new(name, pixels.size, Asset::computed(content_id, move || Ok(pixels.clone())))
    }

    /// An image that is missing or broken.
    pub fn unavailable(name: impl Into<String>, error: AssetError) -> Self {
        Self::new(name, UVec2::ZERO, Asset::unavailable(error))
    }
}

struct CutOff(Asset<HdrPixels>);

impl AssetSource<Pixels> for CutOff {
    fn content_id(&self) -> Result<ContentId, AssetError> {
        self.0.content_id()
    }

    fn load(&self) -> Result<Pixels, AssetError> {
        self.0.load()?.to_srgb()
    }
}

/// What lies outside UV 0..1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// The image again.
    #[default]
    Repeat,
    /// The edge pixels.
    Clamp,
    /// The image, flipped each time.
    Mirror,
}

/// How an image is magnified.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// As the viewer's settings say.
    #[default]
    Smooth,
    /// Visible pixels.
    Nearest,
}

/// How an image is sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Sampler {
    /// Along u.
    pub wrap_u: Wrap,
    /// Along v.
    pub wrap_v: Wrap,
    /// Magnification.
    pub filter: Filter,
    /// Whether distant surfaces use smaller copies.
    pub mipmaps: bool,
}

impl Default for Sampler {
    fn default() -> Self {
        Self { wrap_u: Wrap::Repeat, wrap_v: Wrap::Repeat, filter: Filter::Smooth, mipmaps: true }
    }
}

/// An image as one material property uses it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Texture {
    /// The picture.
    pub image: Arc<Image>,
    /// Wrapping and filtering.
    pub sampler: Sampler,
    /// Which of the mesh's UV sets it follows.
    pub uv_set: usize,
    /// From the mesh's UVs to the image's, both with their origin at the bottom left.
    pub transform: Affine2,
}

impl Texture {
    /// The image on the first UV set, repeating and untransformed.
    pub fn new(image: Arc<Image>) -> Self {
        Self { image, sampler: Sampler::default(), uv_set: 0, transform: Affine2::IDENTITY }
    }
}
