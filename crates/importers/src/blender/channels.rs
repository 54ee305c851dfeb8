//! One image from the channels of several, as a material's nodes combine them.

use std::array;
use std::sync::Arc;

use glam::{UVec2, Vec3};
use image::RgbaImage;
use resobridge_scene::{Asset, AssetError, AssetSource, Color, ContentId, Diagnostic, Image, Pixels};

use super::description::{Channel, Component, entry};

const LUMINANCE: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);

struct Combined {
    channels: [Option<(Channel, Arc<Image>)>; 4],
    size: UVec2,
}

/// A missing image is reported and leaves its channel full, unless all are missing.
pub fn combine(
    given: &[Option<Channel>; 4],
    images: &[Arc<Image>],
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Image, String> {
    let (mut channels, mut missing): ([_; 4], Vec<&Arc<Image>>) = Default::default();
    for (channel, given) in channels.iter_mut().zip(given) {
        let Some(given) = given else { continue };
        match entry(images, given.image)? {
            image if image.size == UVec2::ZERO => missing.push(image),
            image => *channel = Some((*given, Arc::clone(image))),
        }
    }
    let Some(size) = channels.iter().flatten().map(|(_, image)| image.size).reduce(UVec2::max) else {
        return Ok(Image::clone(entry(&missing, 0)?));
    };
    let errors = missing.iter().filter_map(|image| image.data.content_id().err()).filter(|error| !error.is_reported());
    diagnostics.extend(errors.map(|error| Diagnostic::warning("texture-unreadable", error.to_string())));
    Ok(Image::new("", size, Asset::new(Combined { channels, size })))
}

impl AssetSource<Pixels> for Combined {
    fn content_id(&self) -> Result<ContentId, AssetError> {
        self.channels.iter().try_fold(ContentId::of(b"Blender's channels"), |id, channel| {
            let Some((own, image)) = channel else { return Ok(id.and(&[])) };
            let recipe = [own.channel as u8, own.from_srgb.into(), own.to_srgb.into()];
            Ok(id
                .and(image.data.content_id()?.as_bytes())
                .and(&recipe)
                .and(bytemuck::bytes_of(&[own.factor, own.bias])))
        })
    }

    fn load(&self) -> Result<Pixels, AssetError> {
        let mut rgba = Pixels::try_from_fn(self.size, |_, _| [u8::MAX; 4])?.into_rgba();
        let mut last: Option<(usize, RgbaImage)> = None;
        for (index, own) in self.channels.iter().enumerate() {
            let Some((channel, image)) = own else { continue };
            let decoded = last.take().filter(|(known, _)| *known == channel.image).map(|(_, pixels)| pixels);
            let pixels = decoded.map_or_else(|| self.stretched(image), Ok)?;
            let convert = converter(*channel);
            let pairs = rgba.as_chunks_mut::<4>().0.iter_mut().zip(pixels.as_raw().as_chunks().0);
            pairs.for_each(|(target, source)| target[index] = convert(source));
            last = Some((channel.image, pixels));
        }
        Pixels::new(self.size, rgba)
    }
}

impl Combined {
    fn stretched(&self, image: &Image) -> Result<RgbaImage, AssetError> {
        crate::images::resized(image.data.load()?, self.size)
    }
}

fn converter(channel: Channel) -> impl Fn(&[u8; 4]) -> u8 {
    let decode = |value: f32| if channel.from_srgb { Color::linear_from_srgb(value) } else { value };
    let linear: [f32; 256] = array::from_fn(|byte| decode(byte as f32 / 255.0));
    let encode = move |value: f32| {
        let value = (value * channel.factor + channel.bias).clamp(0.0, 1.0);
        (if channel.to_srgb { Color::srgb_from_linear(value) } else { value } * 255.0).round() as u8
    };
    let bytes = linear.map(encode);
    move |pixel| match channel.channel {
        Component::Grey => encode(Vec3::from(array::from_fn(|index| linear[usize::from(pixel[index])])).dot(LUMINANCE)),
        own => bytes[usize::from(pixel[own as usize])],
    }
}
