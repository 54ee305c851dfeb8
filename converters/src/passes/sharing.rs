//! Makes equal images and materials from different sources one, as for a kit of models on one atlas.
//!
//! Those that one source keeps apart stay apart, since its maker may mean to change one of them.

use std::hash::Hash;
use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt, HashSet};
use resobridge_bridge::{ConvertError, PassContext, Phase, Rank, ScenePass, register_scene_pass};
use resobridge_scene::animation::{Animation, Target};
use resobridge_scene::behaviour::program::Program;
use resobridge_scene::behaviour::{Change, Reaction};
use resobridge_scene::components::{MeshRenderer, OwnMaterials};
use resobridge_scene::{Asset, Editor, Image, Link, LinkMut, Material, Node, NodeId, Property, Scene};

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
        if scene.sources().len() < 2 {
            return Ok(());
        }
        let Survey { mut materials, images, with_images } = Survey::of(scene);
        let images = equal_images(images);
        // Each node is changed once, and to a material that was there before, so that a watch finds it unchanged.
        let retextured = materials.replace(|material| with_stand_ins(material, &images));
        // The name counts too, since a converter may pick by it.
        let stand_ins = materials.stand_ins(|material| material.is_available.then(|| material.likeness()));
        if !stand_ins.is_empty() || !retextured.is_empty() {
            scene.replace_materials(NodeId::ROOT, |material| {
                let retextured = retextured.get(&Arc::as_ptr(material));
                stand_ins.get(&Arc::as_ptr(retextured.unwrap_or(material))).or(retextured).cloned()
            });
        }
        for id in with_images.into_iter().filter(|_| !images.is_empty()) {
            scene[id].visit_links(|link| {
                if let LinkMut::Image(image) = link {
                    replace_image(image, &images);
                }
            });
        }
        Ok(())
    }
}

/// By the address of what each stands in for.
type StandIns<T> = HashMap<*const T, Arc<T>>;

fn equal_images(mut found: Found<Image>) -> StandIns<Image> {
    // Reading a file for its hash is only worth it if another source has an image of that size.
    let mut sources_by_size = HashMap::<_, HashSet<_>>::default();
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
    found.stand_ins(|image| {
        let hdr = image.hdr.as_ref().map(Asset::content_id).transpose().ok()?;
        Some((image.data.content_id().ok()?, hdr))
    })
}

fn replace_image(image: &mut Arc<Image>, stand_ins: &StandIns<Image>) {
    if let Some(first) = stand_ins.get(&Arc::as_ptr(image)) {
        *image = Arc::clone(first);
    }
}

/// `None` if none of its images has a stand-in.
fn with_stand_ins(material: &Material, images: &StandIns<Image>) -> Option<Material> {
    if images.is_empty() || !images_of(material).any(|image| images.contains_key(&Arc::as_ptr(image))) {
        return None;
    }
    let mut material = material.clone();
    for property in material.properties.values_mut() {
        if let Property::Texture(texture) = property {
            replace_image(&mut texture.image, images);
        }
    }
    Some(material)
}

fn images_of(material: &Material) -> impl Iterator<Item = &Arc<Image>> {
    material.properties.values().filter_map(|property| match property {
        Property::Texture(texture) => Some(&texture.image),
        _ => None,
    })
}

/// Images or materials, each with the number of its first user's source.
struct Found<T> {
    in_order: Vec<(Arc<T>, usize)>,
    seen: HashSet<*const T>,
    /// Those that are changed for some of their users, and so can stand for no other.
    kept_apart: HashSet<*const T>,
}

impl<T> Found<T> {
    fn new() -> Self {
        Self { in_order: Vec::new(), seen: HashSet::default(), kept_apart: HashSet::default() }
    }

    /// Returns whether it is new.
    fn add(&mut self, asset: &Arc<T>, source: usize, is_kept_apart: bool) -> bool {
        let is_new = self.seen.insert(Arc::as_ptr(asset));
        if is_new {
            self.in_order.push((Arc::clone(asset), source));
        }
        self.kept_apart.extend(is_kept_apart.then_some(Arc::as_ptr(asset)));
        is_new
    }

    /// Puts what `replace` makes of each in its place, and returns those.
    fn replace(&mut self, replace: impl Fn(&T) -> Option<T>) -> StandIns<T> {
        let mut replaced = StandIns::default();
        for (asset, _) in &mut self.in_order {
            let Some(new) = replace(asset).map(Arc::new) else { continue };
            if self.kept_apart.remove(&Arc::as_ptr(asset)) {
                self.kept_apart.insert(Arc::as_ptr(&new));
            }
            replaced.insert(Arc::as_ptr(asset), Arc::clone(&new));
            *asset = new;
        }
        replaced
    }

    /// For each that an earlier source has too, that one's. A source's second of a kind goes with another's second.
    fn stand_ins<K: Eq + Hash>(&self, content: impl Fn(&T) -> Option<K>) -> StandIns<T> {
        let (mut kinds, mut counts) = (HashMap::new(), HashMap::with_capacity(self.in_order.len()));
        let (mut firsts, mut stand_ins) = (HashMap::new(), HashMap::with_capacity(self.in_order.len()));
        for (asset, source) in self.in_order.iter().filter(|(asset, _)| !self.kept_apart.contains(&Arc::as_ptr(asset)))
        {
            let Some(content) = content(asset) else { continue };
            let new_kind = kinds.len();
            let kind = *kinds.entry(content).or_insert(new_kind);
            let count: &mut usize = counts.entry((kind, *source)).or_default();
            *count += 1;
            let first = *firsts.entry((kind, *count)).or_insert(asset);
            if !Arc::ptr_eq(first, asset) {
                stand_ins.insert(Arc::as_ptr(asset), Arc::clone(first));
            }
        }
        stand_ins
    }
}

struct Survey {
    materials: Found<Material>,
    images: Found<Image>,
    /// The nodes that have images outside materials.
    with_images: Vec<NodeId>,
}

impl Survey {
    fn of(scene: &Scene) -> Self {
        let mut survey = Self { materials: Found::new(), images: Found::new(), with_images: Vec::new() };
        let (mut numbers, mut last) = (HashMap::<Option<&Path>, usize>::default(), None);
        for (id, node) in scene.nodes() {
            // Hashing a path is slow, and neighbours mostly share theirs.
            let (address, new_number) = (node.source.as_ref().map(Arc::as_ptr), numbers.len());
            last.take_if(|(other, _)| *other != address);
            let number = || (address, *numbers.entry(node.source.as_deref()).or_insert(new_number));
            survey.add_node(id, node, last.get_or_insert_with(number).1);
        }
        survey
    }

    fn add_node(&mut self, id: NodeId, node: &Node, source: usize) {
        if let [only] = &*node.components
            && let Some(renderer) = only.downcast::<MeshRenderer>()
        {
            return renderer.materials.iter().for_each(|material| self.add_material(material, source, false, false));
        }
        let has_own = node.component::<OwnMaterials>().is_some();
        let has_own_images = node.components_of::<OwnMaterials>().any(|own| own.with_images);
        for link in node.links() {
            match link {
                Link::Material(material) => self.add_material(&material, source, has_own, has_own_images),
                Link::Image(image) => {
                    self.images.add(&image, source, has_own_images);
                    self.with_images.push(id);
                }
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
        animated.chain(reacting).chain(written).for_each(|material| self.add_material(material, source, true, false));
    }

    fn add_material(&mut self, material: &Arc<Material>, source: usize, is_own: bool, has_own_images: bool) {
        if self.materials.add(material, source, is_own) || has_own_images {
            images_of(material).for_each(|image| _ = self.images.add(image, source, has_own_images));
        }
    }
}
