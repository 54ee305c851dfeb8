//! Tells which assets of one reading of a source are those of the reading before.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::{Asset, AudioClip, Cubemap, Image, Link, Material, Mesh, Property, Texture};

/// Compares assets with those of an earlier scene. See [`SourceComponent::is_same_as`](crate::SourceComponent::is_same_as).
///
/// Two users of one `Arc` share one object in the world, so each asset is the same as at most one earlier one.
#[derive(Default)]
pub struct SameAssets<'a> {
    /// Assets go by their addresses.
    earlier_of: HashMap<usize, usize>,
    later_of: HashMap<usize, usize>,
    differing: HashSet<(usize, usize)>,
    is_in_doubt: Option<&'a dyn Fn(&Material) -> bool>,
    goes_by_address: bool,
}

impl<'a> SameAssets<'a> {
    /// Takes each material that `is_in_doubt` for a changed one.
    #[doc(hidden)]
    pub fn doubting(is_in_doubt: &'a dyn Fn(&Material) -> bool) -> Self {
        Self { is_in_doubt: Some(is_in_doubt), ..Self::default() }
    }

    /// Takes an asset for the same only if it is the very same [`Arc`].
    pub(crate) fn by_address() -> Self {
        Self { goes_by_address: true, ..Self::default() }
    }

    /// For the address of each earlier asset that was found again, its address now.
    #[doc(hidden)]
    pub fn into_later_addresses(self) -> HashMap<usize, usize> {
        self.later_of
    }

    /// Whether both have the same description and data.
    pub fn mesh(&mut self, now: &Arc<Mesh>, earlier: &Arc<Mesh>) -> bool {
        self.pair(now, earlier, |_| {
            if Arc::ptr_eq(now, earlier) {
                return true;
            }
            let Mesh { name, submeshes, blend_shapes, bones, bind_poses, bounds, data, primitive } = &**now;
            (name, submeshes, blend_shapes, bones)
                == (&earlier.name, &earlier.submeshes, &earlier.blend_shapes, &earlier.bones)
                && (bind_poses, bounds, primitive) == (&earlier.bind_poses, &earlier.bounds, &earlier.primitive)
                && has_same_data(data, &earlier.data)
        })
    }

    /// Whether both have the same name, shader and properties.
    pub fn material(&mut self, now: &Arc<Material>, earlier: &Arc<Material>) -> bool {
        self.pair(now, earlier, |this| {
            let Material { name, shader, properties, changed, bundles, is_available } = &**now;
            (name, shader, changed, bundles, is_available)
                == (&earlier.name, &earlier.shader, &earlier.changed, &earlier.bundles, &earlier.is_available)
                && properties.keys().eq(earlier.properties.keys())
                && properties.values().zip(earlier.properties.values()).all(|(own, other)| this.property(own, other))
                && !this.is_in_doubt.is_some_and(|is_in_doubt| is_in_doubt(now))
        })
    }

    /// Whether both have the same name and pixels.
    pub fn image(&mut self, now: &Arc<Image>, earlier: &Arc<Image>) -> bool {
        self.pair(now, earlier, |_| {
            let Image { name, size, data, hdr, is_baked } = &**now;
            (name, size, is_baked, hdr.is_some())
                == (&earlier.name, &earlier.size, &earlier.is_baked, earlier.hdr.is_some())
                && has_same_data(data, &earlier.data)
                && hdr.iter().zip(&earlier.hdr).all(|(own, other)| has_same_data(own, other))
        })
    }

    /// Whether both sample the same image in the same way.
    pub fn texture(&mut self, now: &Texture, earlier: &Texture) -> bool {
        let Texture { image, sampler, uv_set, transform } = now;
        (sampler, uv_set, transform) == (&earlier.sampler, &earlier.uv_set, &earlier.transform)
            && self.image(image, &earlier.image)
    }

    /// Whether both have the same name and images.
    pub fn cubemap(&mut self, now: &Arc<Cubemap>, earlier: &Arc<Cubemap>) -> bool {
        self.pair(now, earlier, |this| {
            (&now.name, now.images().len()) == (&earlier.name, earlier.images().len())
                && now.images().iter().zip(earlier.images()).all(|(own, other)| this.image(own, other))
        })
    }

    /// Whether both have the same name and samples.
    pub fn audio_clip(&mut self, now: &Arc<AudioClip>, earlier: &Arc<AudioClip>) -> bool {
        self.pair(now, earlier, |_| {
            let AudioClip { name, value_count, data } = &**now;
            (name, value_count) == (&earlier.name, &earlier.value_count) && has_same_data(data, &earlier.data)
        })
    }

    /// Whether both lead to the same asset, or to the node with the same ID.
    pub fn link(&mut self, now: &Link, earlier: &Link) -> bool {
        match (now, earlier) {
            (Link::Node(own), Link::Node(other)) => own == other,
            (Link::Material(own), Link::Material(other)) => self.material(own, other),
            (Link::Mesh(own), Link::Mesh(other)) => self.mesh(own, other),
            (Link::Image(own), Link::Image(other)) => self.image(own, other),
            (Link::Cubemap(own), Link::Cubemap(other)) => self.cubemap(own, other),
            (Link::AudioClip(own), Link::AudioClip(other)) => self.audio_clip(own, other),
            _ => false,
        }
    }

    fn property(&mut self, now: &Property, earlier: &Property) -> bool {
        match (now, earlier) {
            (Property::Bool(own), Property::Bool(other)) => own == other,
            (Property::Float(own), Property::Float(other)) => own.to_bits() == other.to_bits(),
            (Property::Vector(own), Property::Vector(other)) => own == other,
            (Property::Color(own), Property::Color(other)) => own == other,
            (Property::Text(own), Property::Text(other)) => own == other,
            (Property::Texture(own), Property::Texture(other)) => self.texture(own, other),
            (Property::Cubemap(own), Property::Cubemap(other)) => self.cubemap(own, other),
            _ => false,
        }
    }

    fn pair<T>(&mut self, now: &Arc<T>, earlier: &Arc<T>, are_equal: impl FnOnce(&mut Self) -> bool) -> bool {
        let (now, earlier) = (Arc::as_ptr(now).addr(), Arc::as_ptr(earlier).addr());
        if self.goes_by_address {
            return now == earlier;
        }
        if let Some(&known) = self.earlier_of.get(&now) {
            return known == earlier;
        }
        if self.later_of.contains_key(&earlier) || self.differing.contains(&(now, earlier)) {
            return false;
        }
        let are_equal = are_equal(self);
        if are_equal {
            self.earlier_of.insert(now, earlier);
            self.later_of.insert(earlier, now);
        } else {
            self.differing.insert((now, earlier));
        }
        are_equal
    }
}

fn has_same_data<T: 'static>(now: &Asset<T>, earlier: &Asset<T>) -> bool {
    now.is_clone_of(earlier) || now.content_id() == earlier.content_id()
}
