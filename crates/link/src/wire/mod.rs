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
pub use import::{Blendshape, BlendshapeFrame, Bone, Import, RawMesh, Submesh};
pub use member::{Content, Member, Members};
pub use reply::{ReplyBody, SessionData};
pub use request::{Operation, Request};
pub use slot::{Component, ROOT_SLOT_ID, Slot, SlotField};
pub use structs::{BoundingBox, Color, Color32, ColorProfile, ColorX, Decimal, IntRect, Rect};
pub use time::{DateTime, TimeSpan};
pub use value::{Value, ValueKind};
// For servers, and for generating bindings.
#[doc(hidden)]
pub use {
    import::{BoneWeight, JsonBlendshape, JsonBlendshapeFrame, JsonSubmesh, Triangle, Uv, Vertex},
    reflection::{
        ComponentTypeList, EnumDefinition, GenericParameter, MemberDefinition, MethodDefinition, Reflection,
        TypeDefinition, TypeReference, WorkerDefinition,
    },
    reply::Reply,
    request::Envelope,
    strict::{Invalid, Received},
};
