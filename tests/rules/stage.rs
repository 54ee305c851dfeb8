//! An editable source, a world, and a user who acts in it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use resobridge::bindings::engine::Comment;
use resobridge::glam::{UVec2, Vec2, Vec3, Vec4};
use resobridge::link::{Component, Content, Endpoint, Member, Members, Operation, ReplyBody, Slot};
use resobridge::sandbox::{Options, Sandbox};
use resobridge::scene::components::{Beam, Brightness, Light, MeshRenderer, SkinnedMeshRenderer};
use resobridge::scene::{
    AssetError, BlendShapeDeltas, Color, Files, Image, Material, Mesh, MeshData, MeshPart, Node, NodeId, Pixels,
    Property, SameAssets, Scene, SourceComponent, Texture,
};
use resobridge::{
    Bridge, ComponentConverter, Context, ConvertError, Error, Rank, Registry, Report, SceneOptions, Settings, Source,
    SourceError, Usage,
};
use tokio::runtime::Runtime;

pub const ENGINE: &str = "[FrooxEngine]FrooxEngine.";

/// One node of the source.
#[derive(Clone, Debug, Default)]
pub struct Item {
    pub name: String,
    pub id: Option<String>,
    pub parent: Option<usize>,
    pub position: Vec3,
    /// The height of its triangles, which makes its mesh unlike others.
    pub mesh: Option<u8>,
    /// Indices into [`Model::paints`], one for each submesh.
    pub materials: Vec<usize>,
    pub shapes: Vec<(&'static str, f32)>,
    pub light: Option<f32>,
    pub is_incomplete: bool,
    pub extras: Vec<Box<dyn SourceComponent>>,
}

#[derive(Clone, Debug, Default)]
pub struct Paint {
    pub name: String,
    pub red: f32,
    /// The grey of a texture, or why it is missing.
    pub texture: Option<Result<u8, &'static str>>,
    pub shader: Option<&'static str>,
}

#[derive(Clone, Debug, Default)]
pub struct Model {
    /// By a number that the bridge never sees.
    pub items: BTreeMap<usize, Item>,
    /// Siblings come in this order.
    pub order: Vec<usize>,
    pub paints: Vec<Paint>,
    pub is_unreadable: bool,
}

impl Model {
    pub fn add(&mut self, number: usize, item: Item) {
        self.items.insert(number, item);
        self.order.push(number);
    }

    pub fn item(&mut self, number: usize) -> &mut Item {
        self.items.get_mut(&number).unwrap()
    }

    pub fn ancestors(&self, number: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(number), |number| self.items[number].parent)
    }

    /// Removes a node with everything below it.
    pub fn remove(&mut self, number: usize) {
        let gone: Vec<usize> =
            self.order.iter().copied().filter(|&other| self.ancestors(other).any(|above| above == number)).collect();
        self.order.retain(|other| !gone.contains(other));
        self.items.retain(|other, _| !gone.contains(other));
    }

    pub fn scene(&self) -> Scene {
        let materials: Vec<Arc<Material>> = self.paints.iter().map(|paint| Arc::new(material(paint))).collect();
        let mut scene = Scene::new("Scene");
        let mut pending = vec![(None, NodeId::ROOT)];
        while let Some((parent, parent_node)) = pending.pop() {
            for &number in self.order.iter().filter(|number| self.items[number].parent == parent) {
                pending.push((Some(number), scene.add(parent_node, node(number, &self.items[&number], &materials))));
            }
        }
        scene
    }
}

fn material(paint: &Paint) -> Material {
    let color = Property::Color(Color::Linear(Vec4::new(paint.red, 0.0, 0.0, 1.0)));
    let material =
        Material::new(&paint.name, paint.shader.unwrap_or("glTF/pbrMetallicRoughness")).with("baseColorFactor", color);
    let image = match paint.texture {
        None => return material,
        Some(Ok(grey)) => Image::from_pixels(&paint.name, Pixels::from_fn(UVec2::ONE, |_, _| [grey, grey, grey, 255])),
        Some(Err(cause)) => Image::unavailable(&paint.name, AssetError::new(cause)),
    };
    material.with("baseColorTexture", Property::Texture(Texture::new(Arc::new(image))))
}

fn node(number: usize, item: &Item, materials: &[Arc<Material>]) -> Node {
    let mut node = Node::new(&item.name).with(Number(number));
    (node.stable_id, node.incomplete) = (item.id.clone(), item.is_incomplete);
    node.transform.position = item.position;
    node.components.extend(item.extras.iter().cloned());
    if let Some(intensity) = item.light {
        node.add(Light::new(Beam::Point, Brightness::Engine(intensity)));
    }
    if let Some(height) = item.mesh {
        let mut part = MeshPart::triangles(vec![Vec3::ZERO, Vec3::Y * f32::from(height), Vec3::X], vec![0, 1, 2]);
        part.uvs = vec![vec![Vec2::ZERO; 3]];
        part.blend_shapes = vec![BlendShapeDeltas::default(); item.shapes.len()];
        let mut mesh = Mesh::from_data("", MeshData::new(vec![part; item.materials.len()]));
        mesh.blend_shapes = item.shapes.iter().map(|(name, _)| name.to_string()).collect();
        let renderer =
            MeshRenderer::new(Arc::new(mesh), item.materials.iter().map(|&index| materials[index].clone()).collect());
        if item.shapes.is_empty() {
            node.add(renderer);
        } else {
            let mut skinned = SkinnedMeshRenderer::new(renderer, Vec::new());
            skinned.weights = item.shapes.iter().map(|(_, weight)| *weight).collect();
            node.add(skinned);
        }
    }
    node
}

/// Becomes a comment by which a test can find a node. Pairing does not look at the values of a node's components.
#[derive(Clone, Debug, PartialEq)]
struct Number(usize);

impl SourceComponent for Number {
    fn kind(&self) -> &str {
        "Number"
    }

    fn is_same_as(&self, earlier: &dyn SourceComponent, _: &mut SameAssets<'_>) -> bool {
        earlier.downcast() == Some(self)
    }
}

struct NumberConverter;

impl ComponentConverter for NumberConverter {
    type Source = Number;

    fn name(&self) -> &str {
        "number"
    }

    fn convert(&self, source: &Number, context: &mut Context<'_>) -> Result<(), ConvertError> {
        context.add("number", Comment::new().text(source.0.to_string()));
        Ok(())
    }
}

struct Editable(Arc<Mutex<Model>>);

impl Source for Editable {
    fn key(&self) -> Vec<u8> {
        b"editable".to_vec()
    }

    fn load(&self, _: &Files, _: &SceneOptions, _: &mut Registry) -> Result<Arc<Scene>, SourceError> {
        let model = self.0.lock().unwrap();
        if model.is_unreadable { Err("half written".into()) } else { Ok(Arc::new(model.scene())) }
    }
}

pub fn item(name: &str) -> Item {
    Item { name: name.to_owned(), ..Item::default() }
}

pub fn shape(name: &str, mesh: u8, materials: &[usize]) -> Item {
    Item { mesh: Some(mesh), materials: materials.to_vec(), ..item(name) }
}

impl Item {
    pub fn under(self, parent: usize) -> Self {
        Self { parent: Some(parent), ..self }
    }

    pub fn at(self, x: f32) -> Self {
        Self { position: Vec3::X * x, ..self }
    }
}

pub struct Stage {
    pub world: Sandbox,
    pub settings: Settings,
    pub runtime: Runtime,
    model: Arc<Mutex<Model>>,
    bridge: Option<Bridge>,
}

impl Stage {
    /// Items are numbered from 0. There are three paints, the last with a texture.
    pub fn new(items: impl IntoIterator<Item = Item>) -> Self {
        let paint = |name: &str, red, texture| Paint { name: name.to_owned(), red, texture, shader: None };
        let paints = vec![paint("Oak", 0.25, None), paint("Brass", 0.5, None), paint("Cloth", 1.0, Some(Ok(9)))];
        let mut model = Model { paints, ..Model::default() };
        items.into_iter().enumerate().for_each(|(number, item)| model.add(number, item));
        let world = Sandbox::start(Options::default()).unwrap();
        let mut settings = Settings::new(Endpoint::local(world.port()));
        (settings.retries, settings.retry_pause, settings.discovery) = (0, Duration::ZERO, None);
        settings.options.usage = Some(Usage::World);
        settings.registry.add_component_converter(NumberConverter, Rank::User);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        Self { world, settings, runtime, model: Arc::new(Mutex::new(model)), bridge: None }
    }

    /// Like [`Self::new`], after a first sync.
    pub fn synced(items: impl IntoIterator<Item = Item>) -> Self {
        let mut stage = Self::new(items);
        stage.sync();
        stage.world.take_log();
        stage
    }

    /// A table with a cup and a lamp on it, and a rug.
    pub fn room() -> Self {
        let lamp = Item { light: Some(1.0), ..item("Lamp").under(0).at(2.0) };
        Self::synced([shape("Table", 1, &[0]).at(1.0), shape("Cup", 2, &[0, 1]).under(0), lamp, shape("Rug", 3, &[2])])
    }

    pub fn model(&self) -> MutexGuard<'_, Model> {
        self.model.lock().unwrap()
    }

    /// Forgets everything that is not in the world, and takes up changed settings.
    pub fn restart(&mut self) {
        self.bridge = None;
    }

    pub fn reload(&mut self) {
        self.restart();
        self.world.reload();
    }

    pub fn new_bridge(&self) -> Bridge {
        Bridge::new(Editable(self.model.clone()), self.settings.clone())
    }

    #[track_caller]
    pub fn run<T>(&mut self, command: impl AsyncFnOnce(&mut Bridge) -> Result<T, Error>) -> Result<T, Error> {
        let mut bridge = self.bridge.take().unwrap_or_else(|| self.new_bridge());
        let outcome = self.runtime.block_on(command(&mut bridge));
        self.bridge = Some(bridge);
        assert_eq!(self.world.violations(), [""; 0]);
        outcome
    }

    #[track_caller]
    pub fn sync(&mut self) -> Report {
        self.run(Bridge::sync_changes).unwrap()
    }

    /// Syncs, and returns the writes and imports other than to markers.
    #[track_caller]
    pub fn writes(&mut self) -> Vec<String> {
        self.world.take_log();
        self.sync();
        self.world.take_log().iter().filter(|entry| !entry.is_marker).map(ToString::to_string).collect()
    }

    /// A sync writes nothing at all, also from another process.
    #[track_caller]
    pub fn assert_settled(&mut self) {
        self.world.take_log();
        for _ in 0..2 {
            self.sync();
            assert_eq!(self.world.take_log().iter().map(ToString::to_string).collect::<Vec<_>>(), [""; 0]);
            self.restart();
        }
    }

    /// The world is what a first sync of the source as it is now would give, but for its order.
    #[track_caller]
    pub fn assert_like_fresh(&self) {
        let mut fresh = Self::new([]);
        *fresh.model() = self.model().clone();
        fresh.settings.registry = self.settings.registry.clone();
        fresh.sync();
        self.assert_lines(&fresh.lines(), "unlike a fresh copy");
    }

    #[track_caller]
    pub fn assert_lines(&self, expected: &[String], occasion: &str) {
        let lines = self.lines();
        let only_in = |one: &[String], other: &[String]| {
            one.iter().filter(|line| !other.contains(line)).cloned().collect::<Vec<_>>()
        };
        assert!(
            lines == expected,
            "{occasion}: extra {:#?}, missing {:#?}",
            only_in(&lines, expected),
            only_in(expected, &lines)
        );
    }

    pub fn lines(&self) -> Vec<String> {
        crate::lines::of(&self.world)
    }
}

/// What a user does in the world. Paths start below the world's root.
impl Stage {
    #[track_caller]
    pub fn slot(&self, path: &str) -> String {
        self.world.slot_id(path).unwrap_or_else(|| panic!("no {path} in\n{}", self.world.tree()))
    }

    #[track_caller]
    pub fn component(&self, path: &str, type_name: &str) -> String {
        self.world
            .component_id(path, type_name)
            .unwrap_or_else(|| panic!("no {type_name} on {path} in\n{}", self.world.tree()))
    }

    /// The first slot whose tag starts so.
    pub fn marker(&self, tag: &str) -> String {
        self.world.read(|world| {
            world.root().walk().find(|slot| slot.tag().is_some_and(|own| own.starts_with(tag))).unwrap().id()
        })
    }

    /// The slots in the scene that carry an item's number.
    pub fn slots_of(&self, number: usize) -> Vec<String> {
        self.world.read(|world| {
            let comments = world.components("Comment").into_iter();
            let own = comments
                .filter(|comment| comment.member("Text").and_then(|text| text.text()) == Some(&number.to_string()));
            let originals = own.filter(|comment| !comment.slot().ancestors().any(|slot| slot.tag() == Some("copy")));
            let originals = originals.filter(|comment| !crate::lines::is_parked(comment.slot()));
            originals.map(|comment| comment.slot().id()).collect()
        })
    }

    #[track_caller]
    pub fn set_slot(&self, id: &str, name: &str, value: impl Into<Member>) {
        let mut data = Slot::new(id);
        data.set_member(name, value.into()).unwrap();
        self.world.apply(&Operation::UpdateSlot { data }).unwrap();
    }

    /// Returns whether it moved. The engine puts no slot below itself.
    pub fn move_unless_above(&self, id: &str, parent: &str) -> bool {
        let is_outside = self.world.read(|world| world.by_id(id).unwrap().slot().walk().all(|own| own.id() != parent));
        if is_outside {
            self.set_slot(id, "parent", reference(parent));
        }
        is_outside
    }

    pub fn parent_of(&self, id: &str) -> String {
        self.world.read(|world| world.by_id(id).unwrap().slot().parent().unwrap().id())
    }

    #[track_caller]
    pub fn set(&self, component: &str, name: &'static str, value: impl Into<Member>) {
        let data = Component::update(component, Members::from_iter([(name.into(), value.into())]));
        self.world.apply(&Operation::UpdateComponent { data }).unwrap();
    }

    pub fn add_slot(&self, parent: &str, name: &str) -> String {
        let mut data = Slot::default();
        (data.parent, data.name) = (Some(Some(parent.to_owned()).into()), Some(Some(name.to_owned()).into()));
        self.added(&Operation::AddSlot { data })
    }

    pub fn add_component(&self, slot: &str, type_name: &str) -> String {
        let mut data = Component::default();
        data.component_type = Some(format!("{ENGINE}{type_name}"));
        self.added(&Operation::AddComponent { container_slot_id: slot.to_owned(), data })
    }

    /// Adds a component that refers to `target`.
    pub fn add_reference(&self, slot: &str, target: &str) -> String {
        let id = self.add_component(slot, &format!("ReferenceField<{ENGINE}IWorldElement>"));
        self.set(&id, "Reference", reference(target));
        id
    }

    fn added(&self, operation: &Operation) -> String {
        let ReplyBody::NewEntityId { entity_id } = self.world.apply(operation).unwrap() else { panic!("no ID") };
        entity_id
    }

    pub fn delete_slot(&self, id: &str) {
        self.world.apply(&Operation::RemoveSlot { slot_id: id.to_owned() }).unwrap();
    }

    pub fn delete_component(&self, id: &str) {
        self.world.apply(&Operation::RemoveComponent { component_id: id.to_owned() }).unwrap();
    }

    #[track_caller]
    pub fn member(&self, component: &str, name: &str) -> Member {
        let reply = self.world.apply(&Operation::GetComponent { component_id: component.to_owned() }).unwrap();
        reply.into_component().unwrap().members[name].clone()
    }

    #[track_caller]
    pub fn get(&self, component: &str, name: &str) -> Content {
        self.member(component, name).content
    }

    #[track_caller]
    pub fn elements(&self, component: &str, name: &str) -> Vec<Member> {
        let Content::List(elements) = self.get(component, name) else { panic!("not a list") };
        elements
    }

    #[track_caller]
    pub fn position(&self, id: &str) -> Vec3 {
        self.world.read(|world| world.by_id(id).unwrap().slot().position())
    }
}

pub fn reference(target: &str) -> Content {
    Content::Reference(Some(target.to_owned()))
}

/// The objects of the report's diagnostics that have this code.
pub fn reported<'a>(report: &'a Report, code: &str) -> Vec<&'a str> {
    let matching = report.diagnostics.iter().filter(|diagnostic| diagnostic.code == code);
    matching.map(|diagnostic| diagnostic.object.as_deref().unwrap_or_default()).collect()
}
