//! New images made from the channels of others.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use glam::UVec2;
use resobridge_scene::{Asset, AssetError, AssetSource, Color, ContentId, Image, Pixels, memory};

/// One channel of a [`Repack`]: a constant, or `scale` x an image's channel + `offset`, with values from 0 to 1.
#[derive(Clone, Debug)]
pub struct Channel {
    source: Option<(Arc<Image>, usize)>,
    scale: f32,
    offset: f32,
    is_srgb: bool,
    /// Stands for the source's values while it cannot be read.
    if_missing: u8,
}

impl Channel {
    /// The same value everywhere.
    pub fn constant(value: f32) -> Self {
        Self { source: None, scale: 0.0, offset: value, is_srgb: false, if_missing: u8::MAX }
    }

    /// The red, green, blue and alpha of `image`.
    pub fn split(image: &Arc<Image>) -> [Self; 4] {
        [0, 1, 2, 3].map(|index| Self { source: Some((Arc::clone(image), index)), scale: 1.0, ..Self::constant(0.0) })
    }

    /// Multiplies the value so far.
    #[must_use]
    pub fn times(self, factor: f32) -> Self {
        Self { scale: self.scale * factor, offset: self.offset * factor, ..self }
    }

    /// Adds to the value so far.
    #[must_use]
    pub fn plus(self, term: f32) -> Self {
        Self { offset: self.offset + term, ..self }
    }

    /// Says that the source and the result are stored as sRGB. The arithmetic is done on their linear values.
    #[must_use]
    pub fn srgb(self) -> Self {
        Self { is_srgb: true, ..self }
    }

    /// What the image's channel is taken to hold while it cannot be read. That is 1 unless this says otherwise.
    #[must_use]
    pub fn if_missing(self, value: f32) -> Self {
        Self { if_missing: (value * 255.0).round() as u8, ..self }
    }

    /// Whether no image has a say in it.
    pub fn is_constant(&self) -> bool {
        self.source.is_none()
    }

    /// Which channel of `image` it follows, if any.
    fn index_in(&self, image: &Arc<Image>) -> Option<usize> {
        self.source.as_ref().filter(|(source, _)| Arc::ptr_eq(source, image)).map(|(_, index)| *index)
    }

    fn apply(&self, stored: u8) -> u8 {
        let input = f32::from(stored) / 255.0;
        let input = if self.is_srgb { Color::linear_from_srgb(input) } else { input };
        let output = (input * self.scale + self.offset).clamp(0.0, 1.0);
        (255.0 * if self.is_srgb { Color::srgb_from_linear(output) } else { output }).round() as u8
    }

    /// The result for each value of the source.
    fn table(&self) -> [u8; 256] {
        std::array::from_fn(|stored| self.apply(stored as u8))
    }

    fn identity(&self) -> (Option<(*const Image, usize)>, u32, u32, bool, u8) {
        let source = self.source.as_ref().map(|(image, index)| (Arc::as_ptr(image), *index));
        (source, self.scale.to_bits(), self.offset.to_bits(), self.is_srgb, self.if_missing)
    }
}

impl PartialEq for Channel {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Channel {}

impl Hash for Channel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

/// A recipe for an image. It is as large as its largest input; smaller ones are stretched.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Repack {
    purpose: String,
    channels: [Channel; 4],
}

impl Repack {
    /// An image with these red, green, blue and alpha channels. `purpose`, such as "occlusion", is part of its name.
    pub fn new(purpose: impl Into<String>, channels: [Channel; 4]) -> Self {
        Self { purpose: purpose.into(), channels }
    }

    /// The lazy result. Its name leaves the factors out, so that it stays the same texture when they are edited.
    pub(crate) fn image(&self) -> Image {
        let inputs = self.inputs();
        let names: Vec<&str> = inputs.iter().map(|image| image.name.as_str()).filter(|name| !name.is_empty()).collect();
        let name =
            if names.is_empty() { self.purpose.clone() } else { format!("{} ({})", names.join(" + "), self.purpose) };
        let size = inputs.iter().map(|image| image.size).reduce(UVec2::max).unwrap_or(UVec2::ONE);
        let mut image = Image::new(name, size, Asset::new(Repacked { recipe: self.clone(), skips_unreadable: false }));
        image.is_baked = inputs.iter().any(|input| input.is_baked);
        image
    }

    /// The result with a plain value for each input that cannot be read.
    pub(crate) fn stand_in(&self) -> Image {
        if self.inputs().len() < 2 || self.inputs().iter().all(|image| image.size == UVec2::ZERO) {
            let pixel = self.without_inputs();
            return Image::from_pixels("missing texture", Pixels::from_fn(UVec2::splat(4), move |_, _| pixel));
        }
        let mut image = self.image();
        image.data = Asset::new(Repacked { recipe: self.clone(), skips_unreadable: true });
        image
    }

    fn without_inputs(&self) -> [u8; 4] {
        self.channels.each_ref().map(|channel| channel.apply(channel.if_missing))
    }

    pub(crate) fn inputs(&self) -> Vec<&Arc<Image>> {
        let mut inputs: Vec<&Arc<Image>> = Vec::new();
        for (image, _) in self.channels.iter().filter_map(|channel| channel.source.as_ref()) {
            if !inputs.iter().any(|known| Arc::ptr_eq(known, image)) {
                inputs.push(image);
            }
        }
        inputs
    }
}

struct Repacked {
    recipe: Repack,
    skips_unreadable: bool,
}

impl AssetSource<Pixels> for Repacked {
    fn content_id(&self) -> Result<ContentId, AssetError> {
        let start = ContentId::of(if self.skips_unreadable { b"stand-in" } else { b"repack" });
        self.recipe.channels.iter().try_fold(start, |id, channel| {
            let id = id.and(&channel.table());
            let Some((image, index)) = &channel.source else { return Ok(id) };
            match image.data.content_id() {
                Err(_) if self.skips_unreadable => Ok(id.and(&[channel.if_missing])),
                content => Ok(id.and(content?.as_bytes()).and(&[*index as u8])),
            }
        })
    }

    fn load(&self) -> Result<Pixels, AssetError> {
        // Only one input is held whole. The largest comes last, so that it can become the result.
        let mut inputs = self.recipe.inputs();
        inputs.sort_by_key(|image| image.size.as_u64vec2().element_product());
        let (mut planes, mut last) = (Vec::new(), None);
        for image in inputs {
            if let Some((image, pixels)) = last.take() {
                planes.extend(self.planes(image, &pixels)?);
            }
            last = match image.data.load() {
                Err(_) if self.skips_unreadable => None,
                pixels => Some((image, pixels?)),
            };
        }
        let size = planes.iter().map(|plane| plane.size).fold(UVec2::ONE, UVec2::max);
        let (size, mut rgba) = match last {
            Some((image, pixels)) if pixels.size().cmpge(size).all() => (pixels.size(), self.in_place(image, pixels)),
            last => {
                let size = last.as_ref().map_or(size, |(_, pixels)| size.max(pixels.size()));
                planes.extend(last.map_or(Ok(Vec::new()), |(image, pixels)| self.planes(image, &pixels))?);
                let plain = self.recipe.without_inputs();
                (size, Pixels::try_from_fn(size, |_, _| plain)?.into_rgba())
            }
        };
        planes.iter().for_each(|plane| self.stretch(plane, size, rgba.as_chunks_mut().0));
        Pixels::new(size, rgba)
    }
}

/// One channel of an input.
struct Plane<'a> {
    image: &'a Arc<Image>,
    index: usize,
    size: UVec2,
    values: Vec<u8>,
}

impl Repacked {
    /// The channels of `image` that the recipe uses.
    fn planes<'a>(&self, image: &'a Arc<Image>, pixels: &Pixels) -> Result<Vec<Plane<'a>>, AssetError> {
        let is_used = |index: &usize| self.recipe.channels.iter().any(|own| own.index_in(image) == Some(*index));
        let plane = |index: usize| {
            let mut values = memory::reserved(pixels.rgba().len() / 4)?;
            values.extend(pixels.rgba().as_chunks::<4>().0.iter().map(|pixel| pixel[index]));
            Ok(Plane { image, index, size: pixels.size(), values })
        };
        (0..4).filter(is_used).map(plane).collect()
    }

    /// The result as it is if `image` is the only input that can be read.
    fn in_place(&self, image: &Arc<Image>, pixels: Pixels) -> Vec<u8> {
        let from = self.recipe.channels.each_ref().map(|channel| channel.index_in(image));
        let [r, g, b, a] = std::array::from_fn(|output| match from[output] {
            Some(_) => self.recipe.channels[output].table(),
            None => [self.recipe.without_inputs()[output]; 256],
        });
        let (from, mut rgba) = (from.map(Option::unwrap_or_default), pixels.into_rgba());
        for pixel in rgba.as_chunks_mut::<4>().0 {
            let stored = |output: usize| usize::from(pixel[from[output]]);
            *pixel = [r[stored(0)], g[stored(1)], b[stored(2)], a[stored(3)]];
        }
        rgba
    }

    /// Fills the channels of `output` that come from `plane`.
    fn stretch(&self, plane: &Plane<'_>, size: UVec2, output: &mut [[u8; 4]]) {
        let (width, height) = (size.x as usize, size.y as usize);
        let (input_width, input_height) = (plane.size.x as usize, plane.size.y as usize);
        let columns: Vec<usize> = (0..width).map(|x| x * input_width / width).collect();
        let channels = self.recipe.channels.iter().enumerate();
        for (place, channel) in channels.filter(|(_, channel)| channel.index_in(plane.image) == Some(plane.index)) {
            let table = channel.table();
            for (y, row) in output.chunks_exact_mut(width).enumerate() {
                let input_row = &plane.values[y * input_height / height * input_width..];
                for (pixel, &x) in row.iter_mut().zip(&columns) {
                    pixel[place] = table[usize::from(input_row[x])];
                }
            }
        }
    }
}
