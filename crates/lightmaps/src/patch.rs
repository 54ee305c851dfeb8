//! Reading a body's part of the source's lightmap.

use glam::{UVec2, Vec2, Vec3, Vec4};
use resobridge_scene::{AssetError, Color, HdrPixels, Image, Texture};

/// A mean is taken from this many texels along each side at most.
const MOST_SAMPLES: u32 = 256;
/// With more neighbours than this, nobody's patch is trimmed.
const MOST_NEIGHBOURS: usize = 5000;

/// A texel with less than this share of the mean is taken to be on a face that nobody sees.
const HIDDEN_SHARE: f32 = 0.2;

pub(crate) struct Atlas(HdrPixels);

impl Atlas {
    pub fn load(image: &Image) -> Result<Self, AssetError> {
        if let Some(hdr) = &image.hdr {
            return hdr.load().map(Self);
        }
        let pixels = image.data.load()?;
        let linear = |rgba: &[u8; 4]| Color::Srgb(Vec4::from(rgba.map(f32::from)) / 255.0).to_linear().to_array();
        let mut values = resobridge_scene::memory::reserved(pixels.rgba().len())?;
        values.extend(pixels.rgba().as_chunks().0.iter().flat_map(linear));
        HdrPixels::new(pixels.size(), values).map(Self)
    }

    pub fn size(&self) -> Vec2 {
        self.0.size().as_vec2()
    }

    /// Counted from the bottom left.
    fn texel(&self, place: Vec2) -> Vec4 {
        let (size, place) = (self.0.size(), place.as_uvec2().min(self.0.size() - 1));
        Vec4::from(self.0.rgba().as_chunks().0[(size.y - 1 - place.y) as usize * size.x as usize + place.x as usize])
    }

    pub fn filtered(&self, uv: Vec2) -> Vec3 {
        let place = (uv * self.size() - 0.5).max(Vec2::ZERO);
        let (corner, share) = (place.floor(), place - place.floor());
        let row = |start: Vec2| self.texel(start).lerp(self.texel(start + Vec2::X), share.x);
        row(corner).lerp(row(corner + Vec2::Y), share.y).truncate()
    }

    /// The mean light on `own`. Unused texels are clear in some files, and black in others.
    pub fn mean(&self, own: &Texture, neighbours: &[&Texture]) -> Vec3 {
        let (min, extent) = (own.transform.translation, trimmed(own, neighbours));
        let count = (extent * self.size()).as_uvec2().clamp(UVec2::ONE, UVec2::splat(MOST_SAMPLES));
        let places = (0..count.y).flat_map(|y| (0..count.x).map(move |x| UVec2::new(x, y).as_vec2() + 0.5));
        let texels = places.map(|place| self.texel((min + extent * place / count.as_vec2()) * self.size()));
        let used: Vec<Vec3> = texels.filter(|texel| texel.w > 0.0).map(Vec4::truncate).collect();
        let mean_above = |least: f32| {
            let sum: Vec4 = used.iter().filter(|own| own.element_sum() > least).map(|own| own.extend(1.0)).sum();
            sum.truncate() / sum.w.max(1.0)
        };
        mean_above(HIDDEN_SHARE * mean_above(0.0).element_sum())
    }
}

/// UVs need not fill their square, and a bake packs others into the rest. So a patch ends where another begins in it.
fn trimmed(own: &Texture, neighbours: &[&Texture]) -> Vec2 {
    let whole = own.transform.transform_vector2(Vec2::ONE);
    let mut share = Vec2::ONE;
    for other in neighbours.iter().filter(|_| neighbours.len() <= MOST_NEIGHBOURS) {
        let start = (other.transform.translation - own.transform.translation) / whole;
        let end = start + other.transform.transform_vector2(Vec2::ONE) / whole;
        let axis = start.max_position();
        if start[axis] > 0.1
            && start.cmplt(share).all()
            && end.cmpgt(Vec2::splat(0.1)).all()
            && start.min_element() > -0.1
        {
            share[axis] = start[axis];
        }
    }
    whole * share
}
