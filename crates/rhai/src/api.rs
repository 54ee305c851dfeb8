//! The `context` of a script, which notes what is asked for and where.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use glam::Vec3;
use resobridge_bridge::{TextureRole, Usage};
use resobridge_material_converters::Look;
use resobridge_scene::{AudioClip, Cubemap, Link, Material, Mesh, NodeId, SourceComponent, Texture, Transform};
use rhai::{Array, Dynamic, Engine, Map, NativeCallContext, Position};
use serde_json::Value;

use crate::attach;
use crate::limits::{Outcome, spend};
use crate::sources::Node;
use crate::values::{read, read_rotation, to_json};

/// What a request costs of a call's budget, beside its texts and values.
const REQUEST_BYTES: usize = 1024;

/// Each `usize` is the index of an earlier request.
pub enum Request {
    OwnSlot,
    SlotOf(NodeId),
    Member(usize, String),
    Element(usize, usize),
    Declared(NodeId, String),
    Add { slot: usize, key: String, type_name: String, members: Members },
    AddSlot { parent: usize, key: String, name: String, transform: Transform },
    Set(usize, Members),
    Remove(usize),
    Texture(Texture, TextureRole),
    Cubemap(Arc<Cubemap>),
    Audio(Arc<AudioClip>),
    Mesh(Arc<Mesh>),
    Material(Arc<Material>),
    Look(Box<Look>),
    Draw { key: String, mesh: Arc<Mesh>, materials: Vec<Arc<Material>> },
    Attach(NodeId, Vec<Box<dyn SourceComponent>>),
    Flux { key: String, nodes: Members },
    Once { key: String, receiver: Receiver, method: String, arguments: Members },
    Warn(String),
}

/// What a method is called on.
pub enum Receiver {
    Object(usize),
    Type(String),
}

pub struct Members {
    pub values: Value,
    /// How many handles are among them.
    pub handles: usize,
}

impl Members {
    fn read(members: Map) -> Outcome<Self> {
        let mut handles = 0;
        Ok(Self { values: to_json(&members.into(), &mut handles)?, handles })
    }
}

/// What the fields of the component being converted lead to.
pub type Links = Arc<BTreeMap<String, Link>>;

#[derive(Clone)]
pub struct Context {
    node: Node,
    usage: Usage,
    links: Links,
    requests: Arc<Mutex<Vec<(Position, Request)>>>,
}

/// Stands for what one request gives.
#[derive(Clone)]
pub struct Handle {
    pub index: usize,
    context: Context,
}

/// The index of the first request, which is always for the own slot.
const OWN_SLOT: usize = 0;

impl Context {
    pub fn new(node: Node, usage: Usage, links: Links) -> Self {
        Self { node, usage, links, requests: Arc::new(Mutex::new(vec![(Position::NONE, Request::OwnSlot)])) }
    }

    pub fn requests(&self) -> MutexGuard<'_, Vec<(Position, Request)>> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn ask(&self, call: &NativeCallContext<'_>, request: Request) -> Outcome<Handle> {
        spend(REQUEST_BYTES)?;
        let mut requests = self.requests();
        requests.push((call.call_position(), request));
        Ok(Handle { index: requests.len() - 1, context: self.clone() })
    }

    fn add(
        &self,
        call: &NativeCallContext<'_>,
        slot: usize,
        key: &str,
        type_name: &str,
        members: Map,
    ) -> Outcome<Handle> {
        self.ask(
            call,
            Request::Add { slot, key: kept(key)?, type_name: kept(type_name)?, members: Members::read(members)? },
        )
    }
}

fn kept(text: &str) -> Outcome<String> {
    spend(text.len()).map(|()| text.to_owned())
}

fn role(name: &str) -> Outcome<TextureRole> {
    match name {
        "color" => Ok(TextureRole::Color),
        "data" => Ok(TextureRole::Data),
        "normal" => Ok(TextureRole::Normal),
        "lookup" => Ok(TextureRole::Lookup),
        _ => Err(format!("a texture's role is \"color\", \"data\", \"normal\" or \"lookup\", not {name:?}").into()),
    }
}

fn transform(pose: &Map) -> Outcome<Transform> {
    let mut transform = Transform::IDENTITY;
    for (key, value) in pose {
        match key.as_str() {
            "position" => transform.position = read::<[f32; 3]>(value, "a position is [x, y, z]")?.into(),
            "rotation" => transform.rotation = read_rotation(value)?,
            "scale" if value.is_array() => transform.scale = read::<[f32; 3]>(value, "a scale is [x, y, z]")?.into(),
            "scale" => transform.scale = Vec3::splat(read(value, "a scale is a number, or [x, y, z]")?),
            _ => return Err(format!("a pose has a position, a rotation and a scale, but no `{key}`").into()),
        }
    }
    Ok(transform)
}

type Call<'a> = NativeCallContext<'a>;

pub fn register(engine: &mut Engine) {
    engine
        .register_type_with_name::<Handle>("Handle")
        .register_fn("member", |call: Call, of: &mut Handle, name: &str| -> Outcome<Handle> {
            of.context.ask(&call, Request::Member(of.index, kept(name)?))
        })
        .register_fn("element", |call: Call, of: &mut Handle, index: i64| -> Outcome<Handle> {
            let index = usize::try_from(index).map_err(|_| "a list's elements count from 0")?;
            of.context.ask(&call, Request::Element(of.index, index))
        });
    engine
        .register_type_with_name::<Context>("Context")
        .register_get("node", |context: &mut Context| context.node.clone())
        .register_get("root", |context: &mut Context| Node { id: context.node.top, ..context.node.clone() })
        .register_get("usage", |context: &mut Context| format!("{:?}", context.usage).to_lowercase())
        .register_get("slot", |context: &mut Context| Handle { index: OWN_SLOT, context: context.clone() })
        .register_fn("slot_of", |call: Call, context: &mut Context, node: Node| {
            context.ask(&call, Request::SlotOf(node.id))
        })
        .register_fn("declared", |call: Call, context: &mut Context, node: Node, type_name: &str| -> Outcome<Handle> {
            context.ask(&call, Request::Declared(node.id, kept(type_name)?))
        })
        .register_fn("link", |context: &mut Context, field: &str| {
            context.node.linked(context.links.get(&format!("/{}", field.strip_prefix('/').unwrap_or(field))))
        })
        .register_fn("warn", |call: Call, context: &mut Context, message: &str| -> Outcome<()> {
            context.ask(&call, Request::Warn(kept(message)?)).map(drop)
        });
    register_declarations(engine);
    register_assets(engine);
    register_behaviour(engine);
}

fn register_declarations(engine: &mut Engine) {
    engine
        .register_fn("add", |call: Call, context: &mut Context, key: &str, type_name: &str, members: Map| {
            context.add(&call, OWN_SLOT, key, type_name, members)
        })
        .register_fn(
            "add_to",
            |call: Call, context: &mut Context, slot: Handle, key: &str, type_name: &str, members: Map| {
                context.add(&call, slot.index, key, type_name, members)
            },
        )
        .register_fn(
            "add_slot",
            |call: Call, context: &mut Context, parent: Handle, key: &str, name: &str, pose: Map| -> Outcome<Handle> {
                let (key, name, transform) = (kept(key)?, kept(name)?, transform(&pose)?);
                context.ask(&call, Request::AddSlot { parent: parent.index, key, name, transform })
            },
        )
        .register_fn("set", |call: Call, context: &mut Context, component: Handle, members: Map| -> Outcome<()> {
            context.ask(&call, Request::Set(component.index, Members::read(members)?)).map(drop)
        })
        .register_fn("declare", |call: Call, context: &mut Context, look: Look| {
            context.ask(&call, Request::Look(Box::new(look)))
        })
        .register_fn("remove", |call: Call, context: &mut Context, component: Handle| {
            context.ask(&call, Request::Remove(component.index)).map(drop)
        });
}

fn register_behaviour(engine: &mut Engine) {
    fn once(
        call: &Call,
        context: &Context,
        [key, method]: [&str; 2],
        receiver: Receiver,
        arguments: Map,
    ) -> Outcome<()> {
        let (key, method, arguments) = (kept(key)?, kept(method)?, Members::read(arguments)?);
        context.ask(call, Request::Once { key, receiver, method, arguments }).map(drop)
    }
    engine
        .register_fn("attach", |call: Call, context: &mut Context, node: Node, tables: Map| -> Outcome<()> {
            context.ask(&call, Request::Attach(node.id, attach::components(&node, tables)?)).map(drop)
        })
        .register_fn("flux", |call: Call, context: &mut Context, key: &str, nodes: Map| -> Outcome<()> {
            context.ask(&call, Request::Flux { key: kept(key)?, nodes: Members::read(nodes)? }).map(drop)
        })
        .register_fn(
            "once",
            |call: Call, context: &mut Context, key: &str, of: Handle, method: &str, arguments: Map| {
                once(&call, context, [key, method], Receiver::Object(of.index), arguments)
            },
        )
        .register_fn("once", |call: Call, context: &mut Context, key: &str, of: &str, method: &str, arguments: Map| {
            once(&call, context, [key, method], Receiver::Type(kept(of)?), arguments)
        });
}

fn register_assets(engine: &mut Engine) {
    engine
        .register_fn("texture", |call: Call, context: &mut Context, texture: Texture, usage: &str| -> Outcome<Handle> {
            context.ask(&call, Request::Texture(texture, role(usage)?))
        })
        // A material's absent texture is a null reference.
        .register_fn("texture", |_: &mut Context, (): (), usage: &str| role(usage).map(drop))
        .register_fn("cubemap", |call: Call, context: &mut Context, cubemap: Arc<Cubemap>| {
            context.ask(&call, Request::Cubemap(cubemap))
        })
        .register_fn("audio", |call: Call, context: &mut Context, clip: Arc<AudioClip>| {
            context.ask(&call, Request::Audio(clip))
        })
        .register_fn("mesh", |call: Call, context: &mut Context, mesh: Arc<Mesh>| {
            context.ask(&call, Request::Mesh(mesh))
        })
        .register_fn("material", |call: Call, context: &mut Context, material: Arc<Material>| {
            context.ask(&call, Request::Material(material))
        })
        .register_fn(
            "draw",
            |call: Call, context: &mut Context, key: &str, mesh: Arc<Mesh>, materials: Array| -> Outcome<Handle> {
                let materials: Option<Vec<Arc<Material>>> = materials.into_iter().map(Dynamic::try_cast).collect();
                let count = mesh.submeshes.len();
                let materials = materials.filter(|materials| materials.len() == count);
                let materials =
                    materials.ok_or_else(|| format!("expected {count} material(s), one for each submesh"))?;
                context.ask(&call, Request::Draw { key: kept(key)?, mesh, materials })
            },
        );
}
