//! Sprites: parts of images, with a scale, a pivot and borders.

use std::sync::Arc;

use glam::{UVec2, Vec2, Vec4};
use resobridge_scene::components::{Picture, Rectangle};
use resobridge_scene::{Asset, Image, Pixels, Texture, Wrap};

use super::Assets;
use crate::format::{Reference, Value};

const SHEET: i64 = 2;
const CUSTOM_PIVOT: usize = 9;

#[derive(Clone)]
pub(crate) struct Sprite {
    /// Its natural size is in metres.
    pub picture: Picture,
    /// As a fraction of its size.
    pub pivot: Vec2,
}

impl Assets {
    pub fn sprite(&mut self, reference: Reference, user: &dyn Fn() -> String) -> Sprite {
        if let Some(known) = self.sprites.get(&reference) {
            return known.clone();
        }
        let sprite =
            if reference.is_built_in() { built_in(reference.id) } else { self.read_sprite(reference, &user()) };
        self.sprites.entry(reference).or_insert(sprite).clone()
    }

    fn read_sprite(&mut self, reference: Reference, user: &str) -> Sprite {
        let texture = self.texture(Reference { id: super::MAIN_TEXTURE, ..reference }, user);
        let file = self.locate(reference).ok();
        let settings = file.map(|file| self.settings(file, "TextureImporter")).unwrap_or_default();
        let whole =
            file.and_then(|file| self.stored_sizes.get(&file)).map_or(Vec2::splat(100.0), |size| size.as_vec2());
        let entry = sheet_entry(&settings, reference.id).filter(|_| settings["spriteMode"].int() == Some(SHEET));
        let (pixels, borders, alignment, pivot) = match entry {
            Some(entry) => (rectangle(&entry["rect"], whole), &entry["border"], &entry["alignment"], &entry["pivot"]),
            None => (
                Rectangle { min: Vec2::ZERO, size: whole },
                &settings["spriteBorder"],
                &settings["alignment"],
                &settings["spritePivot"],
            ),
        };
        let size = pixels.size.max(Vec2::ONE);
        let mut picture = Picture::new(Some(texture));
        picture.region = Rectangle { min: pixels.min / whole, size: size / whole };
        picture.borders = (borders.vec4() / size.extend(size.x).extend(size.y)).clamp(Vec4::ZERO, Vec4::ONE);
        picture.natural_size = size / settings["spritePixelsToUnits"].float_or(100.0).max(1e-3);
        Sprite { picture, pivot: pivot_at(alignment.size(), pivot) }
    }
}

/// The texture with what lies within the picture's borders cleared.
pub(crate) fn hollow(mut texture: Texture, picture: &Picture) -> Texture {
    let (source, [left, bottom, right, top]) = (texture.image.data.clone(), picture.borders.into());
    let inner = Rectangle { min: Vec2::new(left, bottom), size: 1.0 - Vec2::new(left + right, bottom + top) };
    let (inner, Ok(id)) = (picture.region.part(inner), source.content_id()) else { return texture };
    let data = Asset::computed(id.and(format!("without {inner:?}").as_bytes()), move || {
        let pixels = source.load()?;
        let (size, mut rgba) = (pixels.size(), pixels.into_rgba());
        let places = (0..size.y).flat_map(|y| (0..size.x).map(move |x| (x, y)));
        for ((x, y), [.., alpha]) in places.zip(rgba.as_chunks_mut::<4>().0) {
            let at = (UVec2::new(x, size.y - 1 - y).as_vec2() + 0.5) / size.as_vec2();
            if at.cmpge(inner.min).all() && at.cmple(inner.max()).all() {
                *alpha = 0;
            }
        }
        Pixels::new(size, rgba)
    });
    texture.image = Arc::new(Image::new(format!("{} (border)", texture.image.name), texture.image.size, data));
    texture
}

/// `{x, y, width, height}`
pub(crate) fn rectangle(fields: &Value, usual_size: Vec2) -> Rectangle {
    let size = Vec2::new(fields["width"].float_or(usual_size.x), fields["height"].float_or(usual_size.y));
    Rectangle { min: fields.vec2_or(Vec2::ZERO), size }
}

/// Newer files give each sprite its ID, and older ones have a table of names.
fn sheet_entry(settings: &Value, id: i64) -> Option<&Value> {
    let sprites = settings["spriteSheet"]["sprites"].items();
    let has_id = |entry: &&Value| entry["first"].fields().iter().any(|(_, own)| own.int() == Some(id));
    let listed = settings["internalIDToNameTable"].items().iter().find(has_id).map(|entry| &entry["second"]);
    let name = listed.or(settings["fileIDToRecycleName"].get(&id.to_string()));
    let by_name = || sprites.iter().find(|sprite| Some(sprite["name"].text()) == name.map(Value::text));
    sprites.iter().find(|sprite| sprite["internalID"].int() == Some(id)).or_else(by_name)
}

/// 0 is the centre, and 1 to 8 go round it by rows from the top left.
fn pivot_at(alignment: usize, custom: &Value) -> Vec2 {
    let cell = match alignment {
        0 => 4,
        1..=4 => alignment - 1,
        CUSTOM_PIVOT.. => return custom.vec2_or(Vec2::splat(0.5)),
        _ => alignment,
    };
    Vec2::new((cell % 3) as f32 / 2.0, 1.0 - (cell / 3) as f32 / 2.0)
}

/// Stands in for the sprites of Unity's stock controls, which are in no project.
fn built_in(id: i64) -> Sprite {
    const SIDE: u32 = 64;
    const METRES: f32 = 0.16;
    const BORDER: f32 = 0.3125;
    /// From a point within -1..1 to how far outside the shape it is.
    type Outline = fn(Vec2) -> f32;
    let (name, grey, outline, border): (_, u8, Outline, _) = match id {
        10901 => ("Checkmark", 50, |at| stroke(at, [[-0.5, 0.0], [-0.15, -0.38], [0.52, 0.42]]), 0.0),
        10913 => ("Knob", 255, |at| at.length() - 0.88, 0.0),
        10915 => ("DropdownArrow", 50, |at| stroke(at, [[-0.4, 0.2], [0.0, -0.2], [0.4, 0.2]]), 0.0),
        10907 => ("Background", 225, rounded_square, BORDER),
        _ => ("UISprite", 255, rounded_square, BORDER),
    };
    let pixels = Pixels::from_fn(UVec2::splat(SIDE), |x, y| {
        let at = (UVec2::new(x, SIDE - 1 - y).as_vec2() + 0.5) / SIDE as f32 * 2.0 - 1.0;
        [grey, grey, grey, ((0.5 - outline(at) * SIDE as f32 / 2.0).clamp(0.0, 1.0) * 255.0) as u8]
    });
    let mut texture = Texture::new(Arc::new(Image::from_pixels(name, pixels)));
    (texture.sampler.wrap_u, texture.sampler.wrap_v) = (Wrap::Clamp, Wrap::Clamp);
    let mut picture = Picture::new(Some(texture));
    (picture.borders, picture.natural_size) = (Vec4::splat(border), Vec2::splat(METRES));
    Sprite { picture, pivot: Vec2::splat(0.5) }
}

fn rounded_square(at: Vec2) -> f32 {
    (at.abs() - 0.55).max(Vec2::ZERO).length() - 0.4
}

fn stroke(at: Vec2, points: [[f32; 2]; 3]) -> f32 {
    let [first, bend, last] = points.map(Vec2::from);
    let from_arm = |end: Vec2| {
        let along = ((at - bend).dot(end - bend) / end.distance_squared(bend)).clamp(0.0, 1.0);
        at.distance(bend.lerp(end, along))
    };
    from_arm(first).min(from_arm(last)) - 0.12
}
