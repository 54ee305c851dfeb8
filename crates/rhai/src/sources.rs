//! What a script sees of the scene.

use std::sync::Arc;

use resobridge_material_converters::Look;
use resobridge_scene::components::{
    AudioSource, Beam, Brightness, Camera, Collider, Generic, Grabbable, Light, MeshRenderer, Mirror, Particles,
    Projection, ReflectionProbe, Shape, SkinnedMeshRenderer, Skybox, SpawnPoint, Text, Video, VideoLocation,
};
use resobridge_scene::{AudioClip, Cubemap, Link, Material, Mesh, NodeId, Property, Scene, SourceComponent, Texture};
use rhai::{Array, Dynamic, Engine, Map};
use serde_json::json;

use crate::values::{color, from_json, numbers};

/// A kind of component that a script can take.
pub trait Source: SourceComponent {
    fn describe(&self) -> Dynamic;
}

/// Calls `$each!` with every built-in [`Source`], whose kind is its type's name.
macro_rules! built_in_sources {
    ($each:ident) => {
        $each!(
            AudioSource,
            Camera,
            Collider,
            Grabbable,
            Light,
            MeshRenderer,
            Mirror,
            Particles,
            ReflectionProbe,
            SkinnedMeshRenderer,
            Skybox,
            SpawnPoint,
            Text,
            Video
        )
    };
}
pub(crate) use built_in_sources;

pub fn is_built_in(kind: &str) -> bool {
    macro_rules! names {
        ($($kind:ident),*) => { [$(stringify!($kind)),*] };
    }
    built_in_sources!(names).contains(&kind)
}

/// `None` for a kind that scripts cannot read.
pub fn describe(component: &dyn SourceComponent) -> Option<Dynamic> {
    macro_rules! first {
        ($($kind:ident),*) => { None$(.or_else(|| component.downcast::<$kind>().map(Source::describe)))* };
    }
    built_in_sources!(first).or_else(|| component.downcast::<Generic>().map(Source::describe))
}

fn with<const N: usize>(map: Dynamic, entries: [(&str, Dynamic); N]) -> Dynamic {
    let mut map = map.try_cast::<Map>().unwrap_or_default();
    map.extend(entries.map(|(key, value)| (key.into(), value)));
    map.into()
}

impl Source for Generic {
    fn describe(&self) -> Dynamic {
        from_json(&self.fields)
    }
}

impl Source for MeshRenderer {
    fn describe(&self) -> Dynamic {
        let materials: Array = self.materials.iter().cloned().map(Dynamic::from).collect();
        let assets = [("mesh", Dynamic::from(Arc::clone(&self.mesh))), ("materials", materials.into())];
        with(from_json(&json!({ "enabled": self.enabled })), assets)
    }
}

impl Source for SkinnedMeshRenderer {
    fn describe(&self) -> Dynamic {
        with(self.renderer.describe(), [("weights", numbers(&self.weights))])
    }
}

impl Source for Light {
    fn describe(&self) -> Dynamic {
        let (beam, angle) = match self.beam {
            Beam::Directional => ("directional", None),
            Beam::Spot { full_angle_radians } => ("spot", Some(full_angle_radians.to_degrees())),
            _ => ("point", None),
        };
        let (intensity, is_photometric) = match self.brightness {
            Brightness::Photometric(intensity) => (intensity, true),
            Brightness::Engine(intensity) => (intensity, false),
            _ => (1.0, false),
        };
        from_json(&json!({
            "type": beam, "angle": angle, "intensity": intensity, "photometric": is_photometric,
            "color": color(self.color), "range": self.range, "shadows": self.shadows, "enabled": self.enabled,
            "backward": self.aim != Default::default(),
        }))
    }
}

impl Source for Camera {
    fn describe(&self) -> Dynamic {
        let (field_of_view, height) = match self.projection {
            Projection::Perspective { vertical_fov_radians } => (Some(vertical_fov_radians.to_degrees()), None),
            Projection::Orthographic { half_height } => (None, Some(half_height * 2.0)),
            _ => (None, None),
        };
        from_json(&json!({
            "field_of_view": field_of_view, "height": height, "near": self.near, "far": self.far,
            "backward": self.aim != Default::default(),
        }))
    }
}

impl Source for Collider {
    fn describe(&self) -> Dynamic {
        let of_mesh = |shape: &str, mesh: &Arc<Mesh>| {
            with(from_json(&json!({ "shape": shape })), [("mesh", Dynamic::from(Arc::clone(mesh)))])
        };
        let long =
            |shape: &str, radius, height| from_json(&json!({ "shape": shape, "radius": radius, "height": height }));
        let shape = match &self.shape {
            Shape::Box { size } => from_json(&json!({ "shape": "box", "size": size.to_array() })),
            Shape::Sphere { radius } => from_json(&json!({ "shape": "sphere", "radius": radius })),
            Shape::Capsule { radius, height } => long("capsule", *radius, *height),
            Shape::Cylinder { radius, height } => long("cylinder", *radius, *height),
            Shape::Mesh(mesh) => of_mesh("mesh", mesh),
            Shape::Convex(mesh) => of_mesh("convex", mesh),
            _ => from_json(&json!({ "shape": "other" })),
        };
        let offset = numbers(&self.offset.to_array());
        with(shape, [("offset", offset), ("trigger", self.is_trigger.into()), ("enabled", self.enabled.into())])
    }
}

impl Source for Text {
    fn describe(&self) -> Dynamic {
        from_json(&json!({ "text": self.text, "size": self.size, "color": color(self.color), "enabled": self.enabled }))
    }
}

impl Source for AudioSource {
    fn describe(&self) -> Dynamic {
        let settings = json!({
            "volume": self.speaker.volume, "playing": self.playback.playing, "looping": self.playback.looping,
            "speed": self.playback.speed, "enabled": self.enabled,
        });
        with(from_json(&settings), [("clip", self.clip.clone().map_or(Dynamic::UNIT, Dynamic::from))])
    }
}

impl Source for Grabbable {
    fn describe(&self) -> Dynamic {
        from_json(&json!({ "scalable": self.scalable, "enabled": self.enabled }))
    }
}

impl Source for SpawnPoint {
    fn describe(&self) -> Dynamic {
        from_json(&json!({ "radius": self.radius }))
    }
}

impl Source for Mirror {
    fn describe(&self) -> Dynamic {
        from_json(&json!({
            "normal": self.normal.to_array(), "resolution": self.resolution, "tint": color(self.tint),
            "enabled": self.enabled,
        }))
    }
}

impl Source for Video {
    fn describe(&self) -> Dynamic {
        let url = if let VideoLocation::Url(url) = &self.location { Some(url) } else { None };
        from_json(&json!({
            "url": url, "screen": self.screen.map(|size| size.to_array()), "volume": self.speaker.volume,
            "playing": self.playback.playing, "looping": self.playback.looping, "enabled": self.enabled,
        }))
    }
}

impl Source for Particles {
    fn describe(&self) -> Dynamic {
        let settings = json!({
            "rate": self.rate, "max_count": self.max_count, "lifetime": self.lifetime, "speed": self.speed,
            "size": self.size, "color": self.color.map(color), "gravity": self.gravity, "enabled": self.enabled,
        });
        with(from_json(&settings), [("material", self.material.clone().map_or(Dynamic::UNIT, Dynamic::from))])
    }
}

impl Source for ReflectionProbe {
    fn describe(&self) -> Dynamic {
        from_json(&json!({
            "size": self.size.to_array(), "offset": self.offset.to_array(), "intensity": self.intensity,
            "resolution": self.resolution, "enabled": self.enabled,
        }))
    }
}

impl Source for Skybox {
    fn describe(&self) -> Dynamic {
        with(Dynamic::UNIT, [("material", Dynamic::from(Arc::clone(&self.material)))])
    }
}

#[derive(Clone)]
pub struct Node {
    pub scene: Arc<Scene>,
    pub id: NodeId,
    /// The root, as far as the script can tell.
    pub top: NodeId,
}

impl Node {
    fn data(&self) -> &resobridge_scene::Node {
        &self.scene[self.id]
    }

    fn other(&self, id: NodeId) -> Dynamic {
        Dynamic::from(Self { id, ..self.clone() })
    }

    pub fn parent_of(&self, id: NodeId) -> Option<NodeId> {
        self.scene[id].parent().filter(|_| id != self.top)
    }

    fn path(&mut self) -> String {
        if self.top == NodeId::ROOT {
            return self.scene.path(self.id);
        }
        let below_top = self.scene.ancestors(self.id).take_while(|&id| id != self.top);
        let path = below_top.map(|id| self.scene[id].name.clone()).reduce(|inner, outer| format!("{outer}/{inner}"));
        path.unwrap_or_else(|| self.data().name.clone())
    }

    /// What a link leads to, or `()` if it leads nowhere that the script can see.
    pub fn linked(&self, link: Option<&Link>) -> Dynamic {
        match link {
            Some(Link::Node(id)) if self.scene.ancestors(*id).any(|above| above == self.top) => self.other(*id),
            Some(Link::Material(material)) => Dynamic::from(Arc::clone(material)),
            Some(Link::Mesh(mesh)) => Dynamic::from(Arc::clone(mesh)),
            Some(Link::Image(image)) => Dynamic::from(Texture::new(Arc::clone(image))),
            Some(Link::Cubemap(cubemap)) => Dynamic::from(Arc::clone(cubemap)),
            Some(Link::AudioClip(clip)) => Dynamic::from(Arc::clone(clip)),
            _ => Dynamic::UNIT,
        }
    }

    fn link(&mut self, kind: &str, field: &str) -> Dynamic {
        let generic = self.data().components_of::<Generic>().find(|generic| generic.name == kind);
        self.linked(generic.and_then(|generic| generic.link(field)))
    }

    fn find(&mut self, path: &str) -> Dynamic {
        self.follow(self.id, path).map_or(Dynamic::UNIT, |id| self.other(id))
    }

    pub fn follow(&self, from: NodeId, path: &str) -> Option<NodeId> {
        let step = |id: NodeId, name: &str| match name {
            "." => Some(id),
            ".." => self.parent_of(id),
            _ => self.scene[id].children().iter().copied().find(|child| self.scene[*child].name == name),
        };
        path.split('/').try_fold(from, step)
    }

    fn component(&mut self, kind: &str) -> Dynamic {
        let mut fitting = self.data().components.iter().filter(|component| component.kind() == kind);
        fitting.find_map(|component| describe(component.as_ref())).unwrap_or_default()
    }
}

fn property(property: &Property) -> Dynamic {
    match property {
        Property::Bool(flag) => (*flag).into(),
        Property::Float(number) => f64::from(*number).into(),
        Property::Vector(vector) => numbers(&vector.to_array()),
        Property::Color(value) => from_json(&color(*value)),
        Property::Text(text) => text.clone().into(),
        Property::Texture(texture) => Dynamic::from(texture.clone()),
        Property::Cubemap(cubemap) => Dynamic::from(Arc::clone(cubemap)),
        _ => Dynamic::UNIT,
    }
}

pub fn register(engine: &mut Engine) {
    engine.register_fn("get", |map: &mut Map, key: &str, default: Dynamic| {
        map.get(key).filter(|value| !value.is_unit()).cloned().unwrap_or(default)
    });
    engine
        .register_type_with_name::<Node>("Node")
        .register_get("name", |node: &mut Node| node.data().name.clone())
        .register_get("path", Node::path)
        .register_get("active", |node: &mut Node| node.data().active)
        .register_get("position", |node: &mut Node| numbers(&node.data().transform.position.to_array()))
        .register_get("rotation", |node: &mut Node| numbers(&node.data().transform.rotation.to_array()))
        .register_get("scale", |node: &mut Node| numbers(&node.data().transform.scale.to_array()))
        .register_get("parent", |node: &mut Node| node.parent_of(node.id).map_or(Dynamic::UNIT, |id| node.other(id)))
        .register_get("children", |node: &mut Node| -> Array {
            node.data().children().iter().map(|id| node.other(*id)).collect()
        })
        .register_fn("find", Node::find)
        .register_fn("link", Node::link)
        .register_fn("component", Node::component);
    engine
        .register_type_with_name::<Arc<Material>>("Material")
        .register_get("name", |material: &mut Arc<Material>| material.name.clone())
        .register_get("shader", |material: &mut Arc<Material>| material.shader.clone())
        .register_get("look", |material: &mut Arc<Material>| Look::of(material))
        .register_get("properties", |material: &mut Arc<Material>| -> Map {
            material.properties.iter().map(|(name, value)| (name.into(), property(value))).collect()
        })
        .register_fn("get", |material: &mut Arc<Material>, name: &str, default: Dynamic| {
            material.properties.get(name).map_or(default, property)
        });
    engine.register_type_with_name::<Arc<Cubemap>>("Cubemap").register_type_with_name::<Arc<AudioClip>>("Sound");
    engine
        .register_type_with_name::<Texture>("Texture")
        .register_get("name", |texture: &mut Texture| texture.image.name.clone())
        .register_get("offset", |texture: &mut Texture| numbers(&texture.transform.translation.to_array()))
        .register_get("scale", |texture: &mut Texture| {
            numbers(&texture.transform.to_scale_angle_translation().0.to_array())
        });
    engine
        .register_type_with_name::<Arc<Mesh>>("Mesh")
        .register_get("name", |mesh: &mut Arc<Mesh>| mesh.name.clone())
        .register_get("size", |mesh: &mut Arc<Mesh>| {
            mesh.bounds.map_or(Dynamic::UNIT, |b| numbers(&b.size().to_array()))
        })
        .register_get("centre", |mesh: &mut Arc<Mesh>| {
            mesh.bounds.map_or(Dynamic::UNIT, |bounds| numbers(&bounds.centre().to_array()))
        });
}
