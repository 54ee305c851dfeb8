//! Makes equal images and materials from different sources one, as for a kit of models on one atlas.
//!
//! Those that one source keeps apart stay apart, since its maker may mean to change one of them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use resobridge_bridge::{ConvertError, PassContext, Phase, Rank, ScenePass, register_scene_pass};
use resobridge_scene::animation::{Animation, Target};
use resobridge_scene::behaviour::program::Program;
use resobridge_scene::behaviour::{Change, Reaction};
use resobridge_scene::components::OwnMaterials;
use resobridge_scene::{Asset, Editor, Image, Link, LinkMut, Material, NodeId, Property, Scene};

struct ShareAssets;

register_scene_pass!(ShareAssets, Rank::BuiltIn);

impl ScenePass for ShareAssets {
    fn name(&self) -> &str {
        "share-assets"
    }

    fn phase(&self) -> Phase {
        Phase::Late
    }

    fn run(&self, scene: &mut Editor<'_>, _: &mut PassContext<'_>) -> Result<(), ConvertError> {
        if scene.sources().len() > 1 {
            share_images(scene);
            let materials =
                Survey::of(scene).materials.stand_ins(|material| material.is_available.then(|| describe(material)));
            if !materials.is_empty() {
                scene.replace_materials(NodeId::ROOT, |material| materials.get(&Arc::as_ptr(material)).cloned());
            }
        }
        Ok(())
    }
}

fn share_images(scene: &mut Editor<'_>) {
    let mut found = Survey::of(scene).images;
    // Reading a file for its hash is only worth it if another source has an image of that size.
    let mut sources_by_size = BTreeMap::<_, BTreeSet<_>>::new();
    for (image, source) in &found.in_order {
        sources_by_size.entry(image.size.to_array()).or_default().insert(*source);
    }
    found.in_order.retain(|(image, _)| sources_by_size[&image.size.to_array()].len() > 1);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        for share in found.in_order.chunks(found.in_order.len().div_ceil(cores).max(1)) {
            scope.spawn(move || share.iter().for_each(|(image, _)| drop(image.data.content_id())));
        }
    });
    let images = found.stand_ins(|image| {
        let hdr = image.hdr.as_ref().map(Asset::content_id).transpose().ok()?;
        Some((image.data.content_id().ok()?, hdr))
    });
    if images.is_empty() {
        return;
    }
    let replace = |image: &mut Arc<Image>| {
        if let Some(first) = images.get(&Arc::as_ptr(image)) {
            *image = Arc::clone(first);
        }
    };
    scene.replace_materials(NodeId::ROOT, |material| {
        images_of(material).find(|image| images.contains_key(&Arc::as_ptr(image)))?;
        let mut material = Material::clone(material);
        for property in material.properties.values_mut() {
            if let Property::Texture(texture) = property {
                replace(&mut texture.image);
            }
        }
        Some(Arc::new(material))
    });
    for id in scene.subtree(NodeId::ROOT) {
        scene[id].visit_links(|link| {
            if let LinkMut::Image(image) = link {
                replace(image);
            }
        });
    }
}

fn images_of(material: &Material) -> impl Iterator<Item = &Arc<Image>> {
    material.properties.values().filter_map(|property| match property {
        Property::Texture(texture) => Some(&texture.image),
        _ => None,
    })
}

/// Equal for materials that every converter takes for the same. That includes the name, by which one may pick.
fn describe(material: &Material) -> String {
    let mut text = format!("{material:?}");
    for property in material.properties.values() {
        _ = match property {
            Property::Texture(texture) => write!(text, " {:p}", texture.image),
            Property::Cubemap(cubemap) => write!(text, " {:p}", *cubemap),
            _ => Ok(()),
        };
    }
    text
}

/// Images or materials, each with the source of its first user.
struct Found<'a, T> {
    in_order: Vec<(Arc<T>, Option<&'a Path>)>,
    seen: BTreeSet<*const T>,
    /// Those that are changed for some of their users, and so can stand for no other.
    kept_apart: BTreeSet<*const T>,
}

impl<'a, T> Found<'a, T> {
    fn new() -> Self {
        Self { in_order: Vec::new(), seen: BTreeSet::new(), kept_apart: BTreeSet::new() }
    }

    fn add(&mut self, asset: &Arc<T>, source: Option<&'a Path>, is_kept_apart: bool) {
        if self.seen.insert(Arc::as_ptr(asset)) {
            self.in_order.push((Arc::clone(asset), source));
        }
        self.kept_apart.extend(is_kept_apart.then_some(Arc::as_ptr(asset)));
    }

    /// For each that an earlier source has too, that one's. A source's second of a kind goes with another's second.
    fn stand_ins<K: Ord + Clone>(&self, content: impl Fn(&T) -> Option<K>) -> BTreeMap<*const T, Arc<T>> {
        let (mut counts, mut firsts, mut stand_ins) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        for (asset, source) in self.in_order.iter().filter(|(asset, _)| !self.kept_apart.contains(&Arc::as_ptr(asset)))
        {
            let Some(content) = content(asset) else { continue };
            let count: &mut usize = counts.entry((content.clone(), *source)).or_default();
            *count += 1;
            let first = *firsts.entry((content, *count)).or_insert(asset);
            if !Arc::ptr_eq(first, asset) {
                stand_ins.insert(Arc::as_ptr(asset), Arc::clone(first));
            }
        }
        stand_ins
    }
}

struct Survey<'a> {
    materials: Found<'a, Material>,
    images: Found<'a, Image>,
}

impl<'a> Survey<'a> {
    fn of(scene: &'a Scene) -> Self {
        let (mut materials, mut images) = (Found::new(), Found::new());
        for (_, node) in scene.nodes() {
            let (source, own) = (node.source.as_deref(), node.component::<OwnMaterials>());
            let has_own_images = node.components_of::<OwnMaterials>().any(|own| own.with_images);
            for link in node.links() {
                match link {
                    Link::Material(material) => {
                        materials.add(&material, source, own.is_some());
                        images_of(&material).for_each(|image| images.add(image, source, has_own_images));
                    }
                    Link::Image(image) => images.add(&image, source, has_own_images),
                    _ => {}
                }
            }
            let animated = node.components_of::<Animation>().flat_map(Animation::materials);
            let changes = node.components_of::<Reaction>().flat_map(|reaction| &reaction.changes);
            let reacting = changes.filter_map(|change| match change {
                Change::Value(Target::Material(material, _), _) => Some(material),
                _ => None,
            });
            let written = node.components_of::<Program>().flat_map(Program::materials);
            animated.chain(reacting).chain(written).for_each(|material| materials.add(material, source, true));
        }
        Self { materials, images }
    }
}
