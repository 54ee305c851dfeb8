//! Images as Unity's import settings shape them, and textures that Unity serialized itself.

use std::sync::Arc;

use glam::{UVec2, Vec2, Vec3};
use image::RgbaImage;
use resobridge_importers::images;
use resobridge_scene::{Asset, AssetError, AssetSource, ContentId, Filter, Image, Pixels, Sampler, Texture, Wrap};

use super::pixels::serialized_pixels;
use super::{Assets, error};
use crate::format::{FileKey, Reference, Value};
use crate::project::Problem;

const SERIALIZED: [&str; 5] = ["asset", "cubemap", "rendertexture", "texture2d", "unity"];
const NORMAL_MAP: i64 = 1;
const CUBE_SHAPE: i64 = 2;

impl Assets {
    pub fn texture(&mut self, reference: Reference, user: &str) -> Texture {
        self.image_as("texture", reference, user)
    }

    /// `what` names it in reports.
    pub fn image_as(&mut self, what: &str, reference: Reference, user: &str) -> Texture {
        let (written, reference) = (reference, self.normalise(reference));
        self.spellings.insert(written, reference);
        if !self.textures.contains_key(&reference) {
            let mut sampler = Sampler::default();
            let (mut texture, problem) = match self.read_texture(reference, &mut sampler) {
                Ok(texture) => (texture, None),
                Err(problem) => {
                    let image = Image::unavailable(self.name(reference), error(&problem));
                    (Texture::new(Arc::new(image)), Some(problem))
                }
            };
            texture.sampler = sampler;
            self.textures.insert(reference, (texture, problem));
        }
        let (texture, problem) = &self.textures[&reference];
        problem.iter().for_each(|problem| self.report.problem(what, problem, user));
        texture.clone()
    }

    /// The image that [`texture`](Self::texture) has given for this reference.
    pub fn known_image(&self, reference: Reference) -> Option<Arc<Image>> {
        self.textures.get(self.spellings.get(&reference)?).map(|(texture, _)| Arc::clone(&texture.image))
    }

    /// The sampler is set even if the picture cannot be read, so that the one in the world keeps its settings.
    fn read_texture(&mut self, reference: Reference, sampling: &mut Sampler) -> Result<Texture, Problem> {
        if reference.is_built_in() {
            return Ok(if matches!(reference.id, 10305 | 10309) { checker() } else { soft_dot() });
        }
        let file = self.locate(reference)?;
        if SERIALIZED.contains(&self.project.extension(file).as_str()) {
            return self.serialized_texture(file, reference.id).inspect(|texture| *sampling = texture.sampler);
        }
        let settings = self.settings(file, "TextureImporter");
        let stored = &settings["textureSettings"];
        let wraps = ["wrapU", "wrapV"].map(|axis| stored[axis].or(&stored["wrapMode"]));
        if wraps.iter().any(|wrap| wrap.int() == Some(3)) {
            self.report
                .approximated("a texture that mirrors once mirrors again and again", self.project.file_name(file));
        }
        *sampling = sampler(wraps, &stored["filterMode"], settings["mipmaps"]["enableMipMap"].flag_or(true));
        self.project.check(file)?;
        let (stored_size, image) = self.project.cached(file, settings.clone(), |reader| {
            let image = match self.project.disk_path(file) {
                Some(path) => images::from_file(path, reader.files),
                None => self.packed_image(file)?,
            };
            Ok((image.size, Arc::new(imported(image, &settings))))
        })?;
        self.stored_sizes.extend((stored_size.min_element() > 0).then_some((file, stored_size)));
        Ok(Texture::new(image))
    }

    fn packed_image(&self, file: FileKey) -> Result<Image, Problem> {
        let name = self.project.file_name(file).to_owned();
        let mut image = images::from_bytes(&name, self.project.read(file)?);
        if let Some(stored) = self.project.stored(file).filter(|_| image.hdr.is_none()) {
            image.data = stored.release(&image.data, move |bytes| images::from_bytes(&name, bytes).data);
        }
        Ok(image)
    }

    fn serialized_texture(&mut self, key: FileKey, id: i64) -> Result<Texture, Problem> {
        let file = self.file(key)?;
        let document = file.document(id).ok_or_else(|| self.lacks(key, "texture"))?;
        let fields = &document.fields;
        let image = self.cached_object(&file, id, || {
            let pixels = match document.class.as_str() {
                "Texture2D" => serialized_pixels(fields, 1),
                "Cubemap" => serialized_pixels(fields, 6),
                class => Err(format!("a {class} holds no picture to convert")),
            };
            Ok(Arc::new(Image::from_pixels(fields["m_Name"].text(), pixels?)))
        })?;
        let mut texture = Texture::new(image);
        let sampling = &fields["m_TextureSettings"];
        let wraps = ["m_WrapU", "m_WrapV"].map(|axis| sampling[axis].or(&sampling["m_WrapMode"]));
        texture.sampler = sampler(wraps, &sampling["m_FilterMode"], fields["m_MipCount"].size() > 1);
        Ok(texture)
    }
}

fn sampler(wraps: [&Value; 2], filter: &Value, mipmaps: bool) -> Sampler {
    let mut sampler = Sampler::default();
    [sampler.wrap_u, sampler.wrap_v] = wraps.map(|wrap| match wrap.int() {
        Some(1) => Wrap::Clamp,
        Some(2 | 3) => Wrap::Mirror,
        _ => Wrap::Repeat,
    });
    sampler.filter = if filter.int() == Some(0) { Filter::Nearest } else { Filter::Smooth };
    sampler.mipmaps = mipmaps;
    sampler
}

/// What the import settings do to the pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Changes {
    size: Option<UVec2>,
    opaque: bool,
    alpha_from_grey: bool,
    flip_green: bool,
    /// Makes a normal map from the brightness.
    bumpiness: Option<f32>,
}

fn imported(image: Image, settings: &Value) -> Image {
    let platforms = settings["platformSettings"].items();
    let platform = |name: &str| platforms.iter().find(|platform| platform["buildTarget"].text() == name);
    let desktop = platform("Standalone").filter(|desktop| desktop["overridden"].flag_or(false));
    let limit = desktop.or(platform("DefaultTexturePlatform")).unwrap_or(settings)["maxTextureSize"].size() as u64;
    let longest = u64::from(image.size.max_element());
    let shrinks = (1..longest).contains(&limit) && settings["textureShape"].int() != Some(CUBE_SHAPE);
    let (is_normal_map, bump) = (settings["textureType"].int() == Some(NORMAL_MAP), &settings["bumpmap"]);
    let changes = Changes {
        size: shrinks.then(|| image.size.map(|side| (u64::from(side) * limit / longest).max(1) as u32)),
        opaque: settings["alphaUsage"].int() == Some(0),
        alpha_from_grey: settings["alphaUsage"].int() == Some(2),
        flip_green: is_normal_map && bump["flipGreenChannel"].flag_or(false),
        bumpiness: (is_normal_map && bump["convertToNormalMap"].flag_or(false))
            .then(|| bump["heightScale"].float_or(0.25)),
    };
    if changes == Changes::default() || image.hdr.is_some() {
        return image;
    }
    Image::new(image.name, changes.size.unwrap_or(image.size), Asset::new(Changed { source: image.data, changes }))
}

struct Changed {
    source: Asset<Pixels>,
    changes: Changes,
}

impl AssetSource<Pixels> for Changed {
    fn content_id(&self) -> Result<ContentId, AssetError> {
        let Changes { size, opaque, alpha_from_grey, flip_green, bumpiness } = self.changes;
        let numbers =
            [size.map_or(0, |size| size.x), size.map_or(0, |size| size.y), bumpiness.map_or(u32::MAX, f32::to_bits)];
        let id = self.source.content_id()?.and(numbers.map(u32::to_le_bytes).as_flattened());
        Ok(id.and(&[opaque, alpha_from_grey, flip_green].map(u8::from)))
    }

    fn load(&self) -> Result<Pixels, AssetError> {
        let (pixels, changes) = (self.source.load()?, self.changes);
        let pixels = if let Some(size) = changes.size { pixels.reduced(size) } else { pixels };
        let mut image = RgbaImage::from_raw(pixels.size().x, pixels.size().y, pixels.into_rgba()).unwrap_or_default();
        if let Some(bumpiness) = changes.bumpiness {
            resobridge_scene::memory::check(image.len())?;
            image = normals_from_heights(&image, bumpiness);
        }
        for pixel in image.as_chunks_mut::<4>().0 {
            pixel[1] = if changes.flip_green { 255 - pixel[1] } else { pixel[1] };
            pixel[3] = if changes.alpha_from_grey { grey(*pixel) } else { pixel[3] | (255 * u8::from(changes.opaque)) };
        }
        Pixels::new(image.dimensions().into(), image.into_raw())
    }
}

fn grey([red, green, blue, _]: [u8; 4]) -> u8 {
    ((u16::from(red) + u16::from(green) + u16::from(blue)) / 3) as u8
}

fn normals_from_heights(heights: &RgbaImage, bumpiness: f32) -> RgbaImage {
    /// Chosen so that Unity's default bumpiness looks about as strong as there.
    const STEEPNESS: f32 = 16.0;
    let (width, height) = heights.dimensions();
    let at = |x: u32, y: u32| f32::from(grey(heights[(x % width, y % height)].0)) / 255.0;
    RgbaImage::from_fn(width, height, |x, y| {
        let slope = Vec2::new(at(x + width - 1, y) - at(x + 1, y), at(x, y + 1) - at(x, y + height - 1));
        let normal = (slope * bumpiness * STEEPNESS).extend(1.0).normalize_or(Vec3::Z);
        (normal * 127.5 + 128.0).extend(255.0).to_array().map(|channel| channel as u8).into()
    })
}

fn generated(name: &str, pixel: impl Fn(u32, u32) -> [u8; 4]) -> Texture {
    Texture::new(Arc::new(Image::from_pixels(name, Pixels::from_fn(UVec2::splat(64), pixel))))
}

/// Stands in for Unity's particle texture.
pub(super) fn soft_dot() -> Texture {
    generated("Default-Particle", |x, y| {
        let nearness = (1.0 - (UVec2::new(x, y).as_vec2() - 31.5).length() / 31.5).max(0.0);
        [255, 255, 255, (nearness * nearness * 255.0) as u8]
    })
}

fn checker() -> Texture {
    generated("Default-Checker", |x, y| if (x < 32) == (y < 32) { [200, 200, 200, 255] } else { [120, 120, 120, 255] })
}
