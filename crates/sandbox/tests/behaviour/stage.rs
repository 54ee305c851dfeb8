//! Building a world in few words.
//!
//! A slot's name is its ID, and `id.Member` names a member, as `id.List[0]` does an element. Members are written as
//! bare JSON: a list of numbers for a vector, and a string for a reference or an enum.

use std::ops::Deref;
use std::time::Duration;

use glam::{Quat, Vec3};
use resobridge_bindings::schema;
use resobridge_link::{Component, Content, Field, Member, Members, Operation, ReplyBody, Slot, Value, ValueKind};
use resobridge_sandbox::{Error, MemberView, Options, Sandbox, Visitor, World};
use resobridge_schema::{self as types, Shape, TypeRef};
pub use serde_json::{Value as Json, json};

pub struct Stage(Sandbox);

impl Deref for Stage {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Stage {
    pub fn new() -> Self {
        Self(Sandbox::start(Options::default()).unwrap())
    }

    pub fn slot(&self, name: &str, parent: &str) {
        self.placed(name, parent, Vec3::ZERO, Quat::IDENTITY);
    }

    pub fn placed(&self, name: &str, parent: &str, position: Vec3, rotation: Quat) {
        let mut data = Slot::new(name);
        (data.name, data.parent) = (Some(Some(name.to_owned()).into()), Some(Some(parent.to_owned()).into()));
        (data.position, data.rotation) = (Some(position.into()), Some(rotation.into()));
        self.apply(&Operation::AddSlot { data }).unwrap();
    }

    pub fn change_slot(&self, name: &str, change: impl FnOnce(&mut Slot)) {
        let mut data = Slot::new(name);
        change(&mut data);
        self.apply(&Operation::UpdateSlot { data }).unwrap();
    }

    #[track_caller]
    pub fn add(&self, slot: &str, id: &str, type_name: &str, members: Json) {
        let type_ref = schema().resolve(type_name).unwrap();
        let data = Component::new(id, type_ref.to_string(), self.members(&type_ref, Some(id), &members));
        self.apply(&Operation::AddComponent { container_slot_id: slot.into(), data }).unwrap();
    }

    /// Adds to the root.
    #[track_caller]
    pub fn put(&self, id: &str, type_name: &str, members: Json) {
        self.add("Root", id, type_name, members);
    }

    /// Adds a `ValueField` to the root.
    pub fn field(&self, id: &str, kind: &str, value: Json) {
        self.put(id, &format!("ValueField<{kind}>"), json!({ "Value": value }));
    }

    #[track_caller]
    pub fn write(&self, id: &str, members: Json) {
        let spelling = self.read(|world| world.by_id(id).unwrap().component().unwrap().full_type_name());
        let members = self.members(&schema().parse_type(spelling).unwrap(), None, &members);
        self.apply(&Operation::UpdateComponent { data: Component::update(id, members) }).unwrap();
    }

    /// A slot with a collider `NAME box` and a button `NAME button`.
    pub fn button(&self, name: &str) {
        self.slot(name, "Root");
        self.add(name, &format!("{name} box"), "BoxCollider", json!({ "Size": [1, 1, 1] }));
        self.add(name, &format!("{name} button"), "TouchButton", json!({ "AcceptRemoteTouch": true }));
    }

    /// A player of silence that lasts this long.
    pub fn player(&self, id: &str, seconds: usize) {
        use tokio_tungstenite::tungstenite::{Message, client};
        let request = json!({
            "$type": "importAudioClipRawData", "messageId": "m",
            "sampleCount": seconds * 8000, "sampleRate": 8000, "channelCount": 1,
        });
        let stream = std::net::TcpStream::connect(("127.0.0.1", self.port())).unwrap();
        let (mut socket, _) = client(self.url(), stream).unwrap();
        socket.send(Message::text(request.to_string())).unwrap();
        socket.send(Message::binary(vec![0; seconds * 8000 * 4])).unwrap();
        let reply: Json = serde_json::from_str(socket.read().unwrap().to_text().unwrap()).unwrap();
        self.put("silence", "StaticAudioClip", json!({ "URL": reply["assetURL"] }));
        self.put(id, "AudioClipPlayer", json!({ "Clip": "silence" }));
    }

    pub fn wait(&self, seconds: f64) {
        self.advance(Duration::from_secs_f64(seconds));
    }

    /// What a client reads in a component's member.
    pub fn got(&self, id: &str, member: &str) -> Content {
        let reply = self.apply(&Operation::GetComponent { component_id: id.into() }).unwrap();
        let ReplyBody::ComponentData { data } = reply else { panic!("{reply:?}") };
        data.members[member].content.clone()
    }

    /// What a client reads in a `ValueField`.
    #[track_caller]
    pub fn value<T: for<'v> TryFrom<&'v Value>>(&self, id: &str) -> T {
        let Content::Field(Field::Value(value)) = self.got(id, "Value") else { panic!("{id} holds no value") };
        T::try_from(&value).ok().unwrap()
    }

    fn members(&self, owner: &TypeRef, path: Option<&str>, given: &Json) -> Members {
        let members = given.as_object().unwrap().iter().map(|(name, json)| {
            let shape = schema().member(owner, name).unwrap().shape;
            (name.clone().into(), self.member(&shape, path.map(|path| format!("{path}.{name}")), json))
        });
        members.collect()
    }

    fn member(&self, shape: &Shape, path: Option<String>, json: &Json) -> Member {
        let content = match &shape.content {
            types::Content::Field(held) => Content::Field(field(held, json)),
            types::Content::Reference(_) => Content::Reference(json.as_str().map(|name| self.id(name))),
            types::Content::List(element) => {
                let path = |index| path.as_ref().map(|path| format!("{path}[{index}]"));
                let elements = json.as_array().unwrap().iter().enumerate();
                Content::List(elements.map(|(index, json)| self.member(element, path(index), json)).collect())
            }
            _ => Content::SyncObject(self.members(&shape.own_type, path.as_deref(), json)),
        };
        let mut member = Member::new(content);
        member.id = path;
        member
    }

    fn id(&self, name: &str) -> String {
        match name.rsplit_once('.') {
            Some((owner, member)) if self.read(|world| world.by_id(name).is_none()) => {
                self.member_id(owner, member).unwrap()
            }
            _ => name.to_owned(),
        }
    }
}

fn field(held: &TypeRef, json: &Json) -> Field {
    let Some(kind) = ValueKind::from_name(held.name()) else {
        return Field::Enum(json.as_str().unwrap().to_owned().into());
    };
    let parts = json.as_array().map(|parts| ["x", "y", "z", "w"].into_iter().zip(parts.clone()).collect());
    Value::from_json(kind, parts.as_ref().unwrap_or(json)).unwrap().into()
}

/// Valid until a reload.
pub fn member<'w>(world: &'w World, id: &str) -> MemberView<'w> {
    world.by_id(id).unwrap().member().unwrap()
}

/// What a user has in a `ValueField`.
pub fn seen<T: for<'v> TryFrom<&'v Value>>(user: &Visitor, id: &str) -> T {
    user.sees(|world| member(world, &format!("{id}.Value")).get().unwrap())
}

pub fn is_active(user: &Visitor, slot: &str) -> bool {
    user.sees(|world| world.find(slot).unwrap().member("isActive").unwrap().get().unwrap())
}

pub fn turn(degrees: f32) -> Quat {
    Quat::from_rotation_y(degrees.to_radians())
}

#[track_caller]
pub fn assert_near(actual: f32, expected: f32) {
    assert!((actual - expected).abs() < 1e-3, "{actual} is not {expected}");
}

#[track_caller]
pub fn assert_at(actual: Vec3, expected: [f32; 3]) {
    assert!(actual.abs_diff_eq(expected.into(), 1e-3), "{actual} is not {expected:?}");
}

#[track_caller]
pub fn assert_refused(outcome: Result<(), Error>, words: &str) {
    let reason = outcome.unwrap_err().to_string();
    assert!(reason.contains(words), "{reason}");
}
