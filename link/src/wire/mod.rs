//! Every message, member and value of the protocol.

mod data;
mod field;
mod import;
mod member;
mod primitive;
mod reflection;
mod reply;
mod request;
mod slot;
mod strict;
mod structs;
mod time;
mod value;

pub use data::Data;
pub use field::{Field, Playback};
pub use import::{
    Blendshape, BlendshapeFrame, Bone, BoneWeight, Import, JsonBlendshape, JsonBlendshapeFrame, JsonSubmesh, RawMesh,
    Submesh, Triangle, Uv, Vertex,
};
pub use member::{Content, Member, Members};
pub use reflection::{
    ComponentTypeList, EnumDefinition, GenericParameter, MemberDefinition, MethodDefinition, Reflection,
    TypeDefinition, TypeReference, WorkerDefinition,
};
pub use reply::{Reply, ReplyBody, SessionData};
pub use request::{Envelope, Operation, Request};
pub use slot::{Component, ROOT_SLOT_ID, Slot, SlotField};
pub use strict::{Invalid, Received};
pub use structs::{BoundingBox, Color, Color32, ColorProfile, ColorX, Decimal, IntRect, Rect};
pub use time::{DateTime, TimeSpan};
pub use value::{Value, ValueKind};
